//! The `lean` level: pages and folds, with the store and the conversation behind them.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use squelch::conversation::{ConversationId, Topic};
use squelch_engine::Level;

use super::*;

fn source(lines: std::ops::Range<usize>) -> String {
    lines.map(|number| format!("let value_{number} = compute({number});\n")).collect()
}

fn hits(count: usize) -> String {
    (0..count).map(|index| format!("src/file_{}.rs:{index}:price = {index};\n", index / 40)).collect()
}

struct Session {
    sandbox: Sandbox,
    settings: Settings,
    delivery: Delivery,
    id: ConversationId,
}

impl Session {
    fn new() -> Self {
        let sandbox = Sandbox::default();
        let mut settings = settings(&sandbox);
        settings.level = Level::Lean;
        let delivery = Delivery { storage: Storage::Evidence { owner: None, hint: Hint::Tool }, ..Delivery::default() };
        Self { sandbox, settings, delivery, id: ConversationId::new("host", "one", "").unwrap() }
    }

    fn call(&self, call: ToolCall, output: &str) -> Compaction {
        let call = ToolCall { conversation: Some(self.id.clone()), ..call };
        pipeline::draft(&self.settings, &call, &self.delivery, output.as_bytes()).commit()
    }

    /// `None` if the output stands.
    fn run(&self, command: &str, output: &str) -> Option<String> {
        let call = ToolCall { command: command.into(), status: Some(Status::Exit(0)), ..ToolCall::default() };
        self.call(call, output).text().map(String::from)
    }

    /// Puts the stored lines in the place of each marker that names some.
    fn restored(&self, result: &str) -> String {
        let id = regex::Regex::new("ev_[0-9a-f]+").unwrap().find(result).unwrap().as_str().parse().unwrap();
        let record = Store::of(&self.settings.context, IdKind::Evidence).unwrap().read(&id, None).unwrap();
        let stored: Vec<_> = record.lines().map(|(_, line)| String::from_utf8_lossy(line)).collect();
        let gap = regex::Regex::new(r"^\[squelch: lines? (\d+)(?:-(\d+))? cut").unwrap();
        let restore = |line: &str| match gap.captures(line) {
            Some(found) => {
                let number = |group| found.get(group).map(|number| number.as_str().parse::<usize>().unwrap());
                stored[number(1).unwrap() - 1..number(2).or(number(1)).unwrap()].concat()
            }
            None if line.starts_with("[squelch") => String::new(),
            None => line.into(),
        };
        result.split_inclusive('\n').map(restore).collect()
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(17), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_page_or_a_fold_with_the_stored_text_is_the_original_and_a_read_loses_no_unseen_line(
        calls in prop::collection::vec((0..4, 0..120usize, 1..150usize), 4..10),
    ) {
        let (session, mut seen) = (Session::new(), String::new());
        for (kind, start, length) in calls {
            let (command, output) = match kind {
                0 => ("rg -n price", hits(10 * length)),
                1 => ("./list --json", format!("{:#}\n", json!((start..start + 9 * length).map(|id| json!({"id": id})).collect::<Vec<_>>()))),
                _ => ("sed -n p a.rs", source(start..start + length)),
            };
            let result = session.run(command, &output);
            prop_assert!(result.as_ref().is_none_or(|text| text.len() < output.len() && session.restored(text) == output));
            seen += result.as_ref().unwrap_or(&output);
            prop_assert!(kind < 2 || output.lines().all(|line| seen.contains(line)));
        }
    }
}

#[test]
fn a_second_read_is_folded_and_a_third_is_whole() {
    let session = Session::new();
    for file in [source(0..60), source(1_000..1_900)] {
        assert_eq!(session.run("API_TOKEN=ghp_0123456789abcdefghijABCDEFGHIJ012345 cat a.rs", &file), None);
        let folded = session.run("cat a.rs", &file).unwrap();
        assert!(
            folded.lines().count() == 4 && folded.contains("cat a.rs`]") && !folded.contains("abcdefghij"),
            "{folded}"
        );
        assert_eq!(session.run("cat a.rs", &file), None);
    }
}

#[test]
fn nothing_is_folded_that_the_model_may_not_have() {
    type Change = fn(&mut Session);
    let changes: [Change; 5] = [
        |session| session.id = ConversationId::new("host", "two", "").unwrap(),
        |session| session.id = ConversationId::new("host", "one", "a subagent").unwrap(),
        |session| session.settings.conversations.forget(&session.id),
        |session| pipeline::note_other_text(&session.settings, &session.id, 200_000),
        |session| session.settings.conversations.update(&session.id, Topic::Seen, |state| state[1..].into()),
    ];
    for change in changes {
        let mut session = Session::new();
        session.run("cat a.rs", &source(0..100));
        change(&mut session);
        assert_eq!(session.run("cat a.rs", &source(0..100)), None);
    }

    let mut session = Session::new();
    let paged = session.run("rg -n price", &hits(2_000)).unwrap();
    let cut = &hits(2_000)[hits(1_000).len()..hits(1_100).len()];
    assert!(!paged.contains(cut) && session.run("cat hits.txt", cut).is_none());
    session.delivery.host_shows = HostView::start(2_000);
    session.run("cat a.rs", &source(0..100));
    assert_eq!(session.run("cat a.rs", &source(0..100)), None);
}

#[test]
fn retrievals_raw_requests_and_the_hosts_own_readers_are_never_folded() {
    let (session, file) = (Session::new(), source(0..100));
    session.run("cat a.rs", &file);
    assert_eq!(session.run("squelch inspect ev_0123456789abcdef 1 100", &file), None);
    assert_eq!(session.run("SQUELCH_RAW=1 cat a.rs", &file), None);
    let read = ToolCall { tool: Some("Read".into()), command: "a.rs".into(), ..ToolCall::default() };
    assert_eq!(session.call(read, &file).bytes, None);
}

#[test]
fn without_the_full_text_in_the_store_nothing_exact_changes() {
    let mut session = Session::new();
    session.run("cat a.rs", &source(0..100));
    session.sandbox.write("plugin-data/squelch/evidence", "a file in the folder's place");
    for storage in [session.delivery.storage.clone(), Storage::Nothing] {
        session.delivery.storage = storage;
        assert_eq!(session.run("cat a.rs", &source(0..100)), None);
        assert_eq!(session.run("rg -n price", &hits(2_000)), None);
    }

    let sandbox = Sandbox::default();
    sandbox.write(".config/squelch/config.toml", "level = 'lean'\n[evidence]\nmax_record_mb = 1\n");
    let reduce = |output: &str| sandbox.run(&["reduce", "--command", "rg -n price"], output).ok().stdout;
    assert!(reduce(&hits(2_000)).contains("all output is kept"));
    assert!(reduce(&hits(40_000)) == hits(40_000));
}

#[test]
fn each_part_of_a_chain_gets_its_own_treatment() {
    let (session, file) = (Session::new(), source(0..100));
    session.run("cat a.rs", &file);
    let (call, output) =
        chain(&[("rg -n price", &hits(2_000), 0), ("cat b.rs", &source(500..1_200), 0), ("cat a.rs", &file, 0)]);
    let call = ToolCall { command: "rg -n price; cat b.rs; cat a.rs".into(), ..call };
    let text = session.call(call, &output).text().unwrap().into_owned();
    assert!(text.contains(", 40 in file_49.rs]") && text.contains(&source(500..1_200)), "{text}");
    assert!(
        text.contains("lines 2702-2799 cut; 98 lines exactly as shown") && session.restored(&text) == output,
        "{text}"
    );
}

#[test]
fn state_of_version_1_opens_unless_it_is_stale() {
    let fixture = include_str!("../../fixtures/conversation-seen-v1.json");
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    for (changed, folds) in [(now, true), (now - 3_600, false)] {
        let (session, mut state) = (Session::new(), serde_json::from_str::<Value>(fixture).unwrap());
        state["changed"] = changed.into();
        session.settings.conversations.update(&session.id, Topic::Seen, |_| state.to_string().into());
        assert_eq!(session.run("cat a.rs", &source(0..40)).is_some(), folds);
    }
}

#[test]
fn the_hint_of_a_one_line_document_leads_to_its_values() {
    let sandbox = Sandbox::default();
    let items = (0..900).map(|id| json!({"id": id, "error": (id == 700).then_some("no\nroom")}));
    let output = format!(r#"{{"items":{},"a.b":{{"big":12345678901234567890.10}}}}"#, json!(items.collect::<Vec<_>>()));
    let text = sandbox.run(&["reduce", "--level", "lean", "--command", "./list"], &output).ok().stdout;
    let follow = |text: &str, before: &str| {
        let hint = text
            .lines()
            .find_map(|line| line.split_once(before)?.1.strip_suffix(']'))
            .unwrap_or_else(|| panic!("{text}"));
        crate::support::feed(sandbox.program("sh").args(["-c", hint]), "").ok().stdout
    };
    assert_eq!(follow(&text, "by its path like this: "), "{\"id\":700,\"error\":\"no\\nroom\"}\n");

    let framed = format!("[WARN] old token\n{output}\n[notice] please update\n");
    let framed = sandbox.run(&["reduce", "--level", "lean", "--command", "./list"], &framed).ok().stdout;
    assert_eq!(follow(&framed, "by its path like this: "), "{\"id\":700,\"error\":\"no\\nroom\"}\n");

    let id = regex::Regex::new("ev_[0-9a-f]+").unwrap().find(&text).unwrap().as_str();
    let inspect = |path: &str| sandbox.run(&["inspect", id, "--max-bytes", "100", "--path", path], "");
    for (path, value) in [
        (".items[700].error", "no\nroom\n"),
        ("items[-1].id", "899\n"),
        ("$.items[1:3]", "{\"id\":1,\"error\":null}\n{\"id\":2,\"error\":null}\n"),
        (r#".["a.b"].big"#, "12345678901234567890.10\n"),
    ] {
        assert_eq!(inspect(path).ok().stdout, value);
    }
    assert!(follow(&inspect(".items").ok().stdout, "of 900: ").starts_with("{\"id\":4,"));
    assert!(follow(&inspect(".").ok().stdout, "read one like this: ").starts_with("[{\"id\":0,"));
    for (path, cause) in
        [(".item", r#"the keys are "items", "a.b""#), (".items[900]", "has 900 elements"), (".items[", "bad path")]
    {
        let run = inspect(path);
        assert!(run.code != Some(0) && run.stderr.contains(cause), "{run:?}");
    }
}
