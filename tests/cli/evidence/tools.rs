//! The tools that a model calls, and the draft that hosts use.

use std::io::{self, Read};

use serde_json::{Value, json};
use squelch::call::settings::Settings;
use squelch::call::{Delivery, Hint, Storage, ToolCall};
use squelch::config::context::Context;
use squelch::evidence::tools::{call, schemas};
use squelch::pipeline;
use squelch_engine::Reason;
use squelch_engine::plan::Fault;

use super::{files_below, id_in};
use crate::reduce::{ERROR, log};
use crate::support::Sandbox;

/// The context of `--hermes-home` at the sandbox.
pub fn profile(sandbox: &Sandbox) -> Context {
    let mut context = Context::default();
    context.profile = Some(sandbox.home().into());
    context
}

fn wrap(sandbox: &Sandbox, owner: &str, hint: &str, text: &str) -> String {
    let args = ["--hermes-home", ".", "wrap", "--store", "--owner", owner, "--hint", hint, "--command", "make", "cat"];
    sandbox.run(&args, text).ok().stdout
}

#[test]
fn a_tool_hint_gives_arguments_that_work() {
    let sandbox = Sandbox::default();
    let direct = wrap(&sandbox, "me", "tool", &log(900).replace("error", "\x1b[31merror\x1b[0m"));
    let id = id_in(&direct.replace("=\"ev_", " ev_"));
    assert!(
        direct.ends_with(&format!("squelch_inspect(evidence_id=\"{id}\", start_line=409, end_line=448)]\n")),
        "{direct}"
    );
    let answer = call(
        &profile(&sandbox),
        "squelch_inspect",
        &json!({"evidence_id": id, "start_line": "451", "end_line": 451.0}),
        Some("me"),
    );
    assert_eq!(answer.unwrap(), format!("451 | {ERROR}\n"));

    let deferred = wrap(&sandbox, "me", "deferred-tool", &log(900));
    let arguments =
        deferred.split_once("tool_call(name=\"squelch_inspect\", arguments=").unwrap().1.strip_suffix(")]\n").unwrap();
    let answer =
        call(&profile(&sandbox), "squelch_inspect", &serde_json::from_str(arguments).unwrap(), Some("me")).unwrap();
    assert!(answer.starts_with("409 | ") && answer.contains("448 | "), "{answer}");
}

#[test]
fn an_owner_sees_only_its_own_records() {
    let sandbox = Sandbox::default();
    let id = id_in(&wrap(&sandbox, "first", "shell", &log(900)));
    let sees = |owner: Option<&str>| {
        let context = profile(&sandbox);
        let inspected = call(&context, "squelch_inspect", &json!({"evidence_id": id}), owner).is_ok();
        let listed = |tool, arguments: Value| call(&context, tool, &arguments, owner).unwrap().contains(&id);
        [
            inspected,
            listed("squelch_search", json!({"query": "frobnicate", "evidence_id": null})),
            listed("squelch_status", json!({})),
        ]
    };
    assert_eq!([sees(Some("first")), sees(None), sees(Some("second"))], [[true; 3], [true; 3], [false; 3]]);
    wrap(&sandbox, "second", "shell", &log(900));
    assert_eq!([sees(Some("first")), sees(Some("second"))], [[true; 3]; 2]);
    assert_eq!(sandbox.run(&["cat", &id], "").code, Some(2));
}

#[test]
fn answers_are_bounded_and_say_how_to_go_on() {
    let sandbox = Sandbox::default();
    let id = id_in(&wrap(&sandbox, "me", "shell", &log(900)));
    let requests = [
        ("squelch_inspect", json!({"evidence_id": id, "start_line": 1, "end_line": 900})),
        ("squelch_search", json!({"query": "o[ft]", "regex": true})),
    ];
    for (tool, mut arguments) in requests {
        let mut rows = 0;
        loop {
            let answer = call(&profile(&sandbox), tool, &arguments, Some("me")).unwrap();
            assert!(answer.len() < 8000);
            rows += answer.lines().filter(|line| !line.starts_with("[squelch")).count();
            let Some((_, next)) = answer.split_once(&format!("call {tool} again with ")) else { break };
            arguments = serde_json::from_str(next.strip_suffix("]\n").unwrap()).unwrap();
        }
        assert_eq!(rows, 900, "{tool}");
    }
}

#[test]
fn a_missing_or_wrong_argument_is_named() {
    let context = profile(&Sandbox::default());
    for schema in &schemas()[..2] {
        let error = call(&context, schema["name"].as_str().unwrap(), &json!([]), None).unwrap_err().to_string();
        assert!(error.starts_with(schema["parameters"]["required"][0].as_str().unwrap()), "{error}");
    }
    let error = call(&context, "squelch_inspect", &json!({"evidence_id": "ev_0123456789ab", "end_line": -1}), None);
    assert!(error.unwrap_err().to_string().starts_with("end_line must be"));
}

#[test]
fn a_dropped_draft_leaves_nothing() {
    let sandbox = Sandbox::default();
    let delivery = Delivery { storage: Storage::Evidence { owner: None, hint: Hint::Tool }, ..Delivery::default() };
    let draft = || {
        pipeline::draft(&Settings::resolve(&profile(&sandbox)), &ToolCall::default(), &delivery, log(900).as_bytes())
    };
    let promised = draft().result.bytes;
    assert!(promised.is_some() && files_below(sandbox.home()).is_empty());
    let result = draft().commit();
    assert!(result.bytes == promised && result.text().unwrap().contains(result.id().unwrap()));
}

#[test]
fn after_a_panic_the_whole_original_passes() {
    struct PanicsOnce(bool);
    impl Read for PanicsOnce {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            assert!(std::mem::replace(&mut self.0, true), "a fault in the middle of the output");
            Ok(0)
        }
    }
    let (half, mut out) = (log(900), Vec::new());
    let mut source = io::BufReader::new(half.as_bytes().chain(PanicsOnce(false)).chain(half.as_bytes()));
    let (settings, call) = (Settings::resolve(&profile(&Sandbox::default())), ToolCall::default());
    let result =
        pipeline::relay(&settings, &call, &Delivery::default(), &mut source, pipeline::Detail::Result, &mut out)
            .unwrap();
    assert!(result.bytes.is_none() && out == half.repeat(2).as_bytes());
    assert_eq!(result.reason(), Some(&Reason::Fault(Fault::Panic)));
}
