use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Audience, TAIL_BYTES};
use crate::config::context::Context;
use crate::wrap::Watcher;

/// Made on 31 December 2026.
const THREAD: &str = "01a2cdfd-0672-7910-b2d0-f1934fcb9b2f";
const PRINTS: &str = "text(await tools.exec_command({cmd: 'make'}))";
const COUNTS: &str = "text((await tools.exec_command({cmd: 'make'})).output.length)";
const COMPUTES: &str = "text(await tools.exec_command({cmd: 'ma' + 'ke'}))";
const DONE: &str = "Script completed\nWall time 0.1 seconds\nOutput:\n";

fn item(payload: Value) -> String {
    format!("{}\n", json!({"type": "response_item", "payload": payload}))
}

fn script(id: &str, source: &str) -> String {
    item(json!({"type": "custom_tool_call", "call_id": id, "name": "exec", "input": source}))
}

fn direct(id: &str, name: &str, arguments: Value) -> String {
    item(json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string()}))
}

fn wait(id: &str, cell: &str) -> String {
    direct(id, "wait", json!({"cell_id": cell}))
}

fn result(id: &str, blocks: &[&str]) -> String {
    let blocks: Vec<_> = blocks.iter().map(|text| json!({"type": "input_text", "text": text})).collect();
    item(json!({"type": "custom_tool_call_output", "call_id": id, "output": blocks}))
}

fn yielded(id: &str, cell: &str) -> String {
    let output = format!("Script running with cell ID {cell}\nWall time 1.0 seconds\nOutput:\n");
    item(json!({"type": "function_call_output", "call_id": id, "output": output}))
}

fn filler(bytes: u64) -> String {
    format!("{}\n", " ".repeat(bytes as usize))
}

struct Session {
    home: TempDir,
    transcript: PathBuf,
}

impl Session {
    fn on(day: &str, records: &[String]) -> Self {
        let home = TempDir::new().unwrap();
        let transcript = home.path().join(format!("sessions/{day}/rollout-time-{THREAD}.jsonl"));
        std::fs::create_dir_all(transcript.parent().unwrap()).unwrap();
        std::fs::create_dir_all(home.path().join("sessions/2027/02/01")).unwrap();
        std::fs::write(&transcript, records.concat()).unwrap();
        Self { home, transcript }
    }

    fn of(records: &[String]) -> Self {
        Self::on("2026/12/31", records)
    }

    fn audience(&self, thread: &str, call: &str) -> Option<Audience> {
        let home = self.home.path().to_str().unwrap();
        let vars = [("CODEX_HOME", home), ("CODEX_THREAD_ID", thread), ("CODEX_TOOL_CALL_ID", call)];
        let vars = vars.into_iter().map(|(name, value)| (name.into(), Some(value.into()))).collect();
        Audience::of(&Context { vars, ..Context::default() }, "make")
    }

    fn append(&self, records: &[String]) {
        File::options().append(true).open(&self.transcript).unwrap().write_all(records.concat().as_bytes()).unwrap();
    }
}

fn compacts(records: &[String]) -> bool {
    Session::of(records).audience(THREAD, "exec-1").is_some()
}

#[test]
fn every_open_script_must_only_print() {
    let after = |earlier: &[String]| compacts(&[script("a", COUNTS), earlier.concat(), script("b", PRINTS)]);
    assert!(!after(&[]));
    assert!(after(&[result("a", &[DONE])]));
    assert!(!after(&[yielded("a", "1")]));
    assert!(!after(&[yielded("a", "1"), wait("w", "1"), yielded("w", "1")]));
    assert!(after(&[yielded("a", "1"), wait("w", "1"), result("w", &[DONE])]));
    assert!(!after(&[yielded("a", "1"), wait("w", "2"), result("w", &["Script failed\nWall time 0.0 seconds"])]));
    assert!(!after(&[result("a", &["from notify", DONE])]));
    // The cell's number is given out again after a restart.
    assert!(after(&[yielded("a", "1"), script("c", PRINTS), yielded("c", "1")]));
}

#[test]
fn a_command_needs_an_open_call_that_accounts_for_it() {
    assert!(compacts(&[script("a", "for (const cmd of ['ls', 'make']) text(await tools.exec_command({cmd}))")]));
    assert!(compacts(&[script("a", COMPUTES)]));
    assert!(!compacts(&[]));
    assert!(!compacts(&[script("a", PRINTS), result("a", &[DONE])]));
    assert!(!compacts(&[script("a", &PRINTS.replace("make", "ls"))]));
    let session = Session::of(&[direct("a", "exec_command", json!({"cmd": "make"}))]);
    assert_eq!(["a", "exec-1"].map(|call| session.audience(THREAD, call).is_some()), [true, false]);
}

#[test]
fn a_record_that_is_damaged_or_half_written_is_a_doubt() {
    let other = script("b", PRINTS);
    let half = &other[..other.len() - 9];
    assert!(!compacts(&[script("a", PRINTS), half.into()]));
    assert!(!compacts(&[format!("{half}\n"), script("a", PRINTS)]));
}

#[test]
fn only_the_threads_own_transcript_counts_whatever_the_time_zone() {
    for day in ["2026/12/30", "2027/01/01"] {
        let session = Session::on(day, &[script("a", PRINTS)]);
        let subagent = THREAD.replace("2f", "30");
        assert_eq!([THREAD, &subagent].map(|thread| session.audience(thread, "exec-1").is_some()), [true, false]);
    }
}

#[test]
fn a_long_transcript_is_read_as_far_back_as_an_open_script_lies() {
    let [near, _, far] = TAIL_BYTES.map(filler);
    assert!(compacts(&[script("a", PRINTS), near.clone()]));
    for (first, only_prints) in [(PRINTS, true), (COUNTS, false)] {
        let old = [script("a", first), yielded("a", "1"), near.clone()].concat();
        assert_eq!(compacts(&[old.clone(), wait("w", "1"), script("b", PRINTS)]), only_prints);
        assert_eq!(compacts(&[old.clone(), wait("w", "1"), yielded("w", "1"), script("b", PRINTS)]), only_prints);
        assert_eq!(compacts(&[old, script("b", COMPUTES)]), only_prints);
    }
    assert!(compacts(&[far.clone(), script("a", PRINTS)]));
    assert!(!compacts(&[far, script("a", COMPUTES)]));
}

#[test]
fn later_output_is_compacted_only_while_a_call_that_prints_it_is_waiting() {
    let poll = |id, process: u32, rest| {
        script(id, &format!("text((await tools.write_stdin({{session_id: {process}}})){rest})"))
    };
    let listed =
        item(json!({"type": "message", "content": [{"text": "<command_sessions>running 4711</command_sessions>"}]}));
    for told in [result("a", &[DONE, "id 4711"]), result("a", &[DONE]) + &listed] {
        let session = Session::of(&[script("a", PRINTS)]);
        let mut audience = session.audience(THREAD, "exec-1").unwrap();
        let mut after = |records: &[String]| {
            session.append(records);
            audience.next_look().is_some()
        };
        assert!(after(&[]));
        assert!(!after(&[told]));
        assert!(!after(&[poll("b", 471, "")]));
        assert!(after(&[result("b", &[DONE]), poll("c", 4711, "")]));
        assert!(!after(&[result("c", &[DONE]), poll("d", 4711, ".output.length")]));
        assert!(after(&[result("d", &[DONE]), direct("e", "write_stdin", json!({"session_id": 4711}))]));
        assert!(!after(&[result("e", &["Chunk ID: 1"])]));
    }
}

#[test]
fn output_is_held_only_until_the_earliest_look() {
    let seconds_left = |records: &[String]| {
        let session = Session::on("2026/12/31", &[script("a", PRINTS)]);
        let mut audience = session.audience(THREAD, "exec-1").unwrap();
        session.append(records);
        audience.next_look().map(|look| look.saturating_duration_since(Instant::now()).as_secs_f32().ceil() as u32)
    };
    let poll = |more: &str| {
        let source = format!("text(await tools.write_stdin({{session_id: 7, {more}}}))");
        let now = format!(r#"{{"timestamp":"{}","#, jiff::Timestamp::now());
        [result("a", &[DONE, "session 7"]), script("b", &source).replacen('{', &now, 1)]
    };
    assert!(matches!(seconds_left(&[]), Some(1..=10)));
    assert_eq!(seconds_left(&poll("")[..1]), None);
    assert!(matches!(seconds_left(&poll("chars: '', yield_time_ms: 60_000")), Some(31..=60)));
    assert!(matches!(seconds_left(&poll("yield_time_ms: load('wait')")), Some(0..=5)));
    assert_eq!(seconds_left(&poll(r"chars: '\u0003', yield_time_ms: 60000")), Some(0));
}
