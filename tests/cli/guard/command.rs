use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use super::{SENTENCE, counter, fixture};
use crate::support::Sandbox;

#[test]
fn only_a_loop_exits_1() {
    let sandbox = Sandbox::default();
    for (text, verdict, code) in [(SENTENCE.repeat(40), "loop", 1), (counter(), "near", 0), (String::new(), "clean", 0)]
    {
        for args in [&["guard"][..], &["guard", "-", "--json"], &["guard", "--stream"]] {
            let run = sandbox.run(args, &text);
            assert_eq!((&run.json()["verdict"], run.code), (&json!(verdict), Some(code)), "{args:?}");
        }
    }
}

#[test]
fn a_verdict_is_explained() {
    let sandbox = Sandbox::default();
    let looped = sandbox.run(&["guard"], format!("Notes\n\n{}", SENTENCE.repeat(40))).json();
    assert_eq!(looped["explanation"], "one line repeats 40 times (lines 3-42), and it has no data shape");
    assert_eq!(looped["finding"]["block"], json!([SENTENCE.trim()]));
    let dump = fixture("loops/legit/sql_identical_inserts.txt");
    let spared = sandbox.run(&["guard", dump.to_str().unwrap()], "").ok().json();
    assert_eq!(spared["explanation"], "one line repeats 40 times (lines 1-40), but it has the shape of SQL");
}

#[test]
fn files_are_read_as_editors_save_them() {
    let text = format!("\u{feff}{}", SENTENCE.repeat(18).replace('\n', "\r\n"));
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.into_bytes(), utf16, b"Le caf\xe9 est toujours chaud.\n".repeat(18)] {
        assert_eq!(Sandbox::default().run(&["guard"], bytes).json()["finding"]["repeats"], 18);
    }
}

#[test]
fn arguments_are_searched_for_their_worst_string() {
    let arguments = json!({"edits": [{"text": SENTENCE.repeat(20)}]}).to_string();
    let run = Sandbox::default().run(&["guard", "--arguments"], arguments);
    assert_eq!((&run.json()["argument"], run.code), (&json!("edits[0].text"), Some(1)));
}

#[test]
fn bad_input_is_an_error_that_names_its_cause() {
    for (args, cause) in [(["guard", "absent.txt"], "cannot read absent.txt"), (["guard", "--arguments"], "not JSON")] {
        let run = Sandbox::default().run(&args, "{");
        assert!(run.code == Some(2) && run.stderr.contains(cause) && run.stdout.is_empty(), "{run:?}");
    }
}

#[test]
fn a_stream_is_judged_before_it_ends() {
    let sandbox = Sandbox::default();
    let mut child =
        sandbox.command(&["guard", "--stream"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut still_open = child.stdin.take().unwrap();
    still_open.write_all(SENTENCE.repeat(50).as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((&report["finding"]["repeats"], output.status.code()), (&json!(12), Some(1)));
}

#[test]
fn a_stored_incident_is_listed_and_a_newer_one_is_refused() {
    let sandbox = Sandbox::default();
    assert!(sandbox.run(&["guard", "incidents"], "").ok().stdout.starts_with("No incidents in "));
    let stored = std::fs::read_to_string(fixture("guard/incident-v1.json")).unwrap();
    sandbox.write(".local/share/squelch/incidents/squelch-1.json", &stored);
    sandbox.write(".local/share/squelch/incidents/squelch-2.json", r#"{"schema": 2}"#);
    let run = sandbox.run(&["guard", "incidents"], "").ok();
    assert_eq!(
        run.stdout,
        "2026-03-01T10:00:00Z  loop  asked       write_file: one line repeats 40 times (lines 1-40)\n"
    );
    assert!(run.stderr.contains("squelch-2.json: schema 2 needs a newer Squelch"), "{}", run.stderr);
    let listed = sandbox.run(&["guard", "incidents", "--json"], "").ok().json();
    assert_eq!(listed["incidents"], json!([serde_json::from_str::<Value>(&stored).unwrap()]));
}

#[test]
fn marked_utf_16_scores_as_its_text() {
    let (sandbox, text) = (Sandbox::default(), "The deploy is still running.\n".repeat(40));
    let wide: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(sandbox.run(&["guard"], wide).stdout, sandbox.run(&["guard"], text).stdout);
}
