//! Exact stays exact.

mod commands;
mod promise;
mod shapes;
mod tools;

use squelch_engine::command::classify;
use squelch_engine::protect::{Protection, Recognised};
use squelch_engine::{Request, Status};

use crate::CATALOG;

fn request(command: &str, exit_code: Option<i32>) -> Request {
    Request { command: command.into(), status: exit_code.map(Status::Exit), ..Request::default() }
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

/// The reason for which an output is protected, which must not depend on how it is cut into chunks.
fn reason(request: &Request, recognised: Recognised, output: &str) -> Option<String> {
    let command = classify(&CATALOG, &request.command);
    let verdicts = [usize::MAX, 1, 7, 4_000].map(|size| {
        let mut protection = Protection::new(&CATALOG, request, &command);
        output.as_bytes().chunks(size).for_each(|chunk| protection.push(chunk));
        let early = protection.decided().cloned();
        let verdict = protection.finish(recognised, request.status.as_ref());
        assert!(early.is_none() || early == verdict);
        verdict
    });
    assert!(verdicts.iter().all(|verdict| *verdict == verdicts[0]), "{verdicts:?}");
    verdicts[0].clone().map(|exact| exact.code)
}
