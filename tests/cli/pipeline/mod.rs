//! What the pipeline makes of a recorded line, whichever host recorded it.

mod chains;
mod lean;
mod pipes;
mod reruns;
mod secrets;
mod way_back;

use squelch::call::compaction::Compaction;
use squelch::call::host_view::HostView;
use squelch::call::settings::Settings;
use squelch::call::{Delivery, Hint, Part, Storage, ToolCall};
use squelch::config::context::Context;
use squelch::evidence::{IdKind, Store};
use squelch::pipeline;
use squelch_engine::Status;

use crate::support::Sandbox;

const ERROR: &str = "src/ledger.c:88:5: error: 'balance' undeclared (first use in this function)";

fn steps(name: &str, count: usize) -> String {
    (1..=count).map(|step| format!("compiling {name}_{step}.o\n")).collect()
}

/// 6,002 lines, whose one cause is line 3,001.
fn failing_build() -> String {
    format!("{}{ERROR}\n{}make: *** [Makefile:5: test] Error 1\n", steps("before", 3_000), steps("after", 3_000))
}

fn settings(sandbox: &Sandbox) -> Settings {
    let mut context = Context::default().without_settings();
    context.profile = Some(sandbox.home().into());
    Settings::resolve(&context)
}

/// A line of commands, each given with its output and status.
fn chain(commands: &[(&str, &str, i32)]) -> (ToolCall, String) {
    let (mut call, mut output) = (ToolCall::default(), String::new());
    for &(command, printed, code) in commands {
        output += printed;
        call.status = Some(Status::Exit(code));
        call.parts.push(Part {
            command: command.into(),
            end: output.len() as u64,
            status: call.status.clone(),
            piped: None,
        });
    }
    call.command = commands.iter().map(|(command, ..)| *command).collect::<Vec<_>>().join("; ").into();
    (call, output)
}

fn play(sandbox: &Sandbox, call: &ToolCall, output: impl AsRef<[u8]>) -> Compaction {
    let delivery = Delivery { storage: Storage::Evidence { owner: None, hint: Hint::Tool }, ..Delivery::default() };
    pipeline::draft(&settings(sandbox), call, &delivery, output.as_ref()).commit()
}

fn stored(sandbox: &Sandbox, result: &Compaction) -> String {
    let store = Store::of(&settings(sandbox).context, IdKind::Evidence).unwrap();
    let record = store.read(&result.id().unwrap().parse().unwrap(), None).unwrap();
    record.lines().map(|(_, line)| String::from_utf8_lossy(line)).collect()
}
