//! Clearing old results, through the events that a plugin sends.

use serde_json::{Value, json};

use crate::support::{Sandbox, feed, repository};

const DATA: &str = ".local/share/squelch";

fn source(name: &str) -> String {
    (0..250).map(|line| format!("total = {name}_rate(total)  # step {line}\n")).collect()
}

fn result(tool: &str, arguments: Value, text: &str) -> Value {
    json!({"id": "same", "tool": tool, "age": 10, "arguments": arguments, "text": text, "chars": text.len()})
}

fn read(path: &str) -> Value {
    result("read", json!({"path": path}), &source(path.split('.').next().unwrap()))
}

/// Enough to be worth clearing after a pause.
fn reads() -> Vec<Value> {
    ["alpha.py", "gamma.py", "delta.py"].map(read).into()
}

struct Plugin(Sandbox);

impl Plugin {
    fn new() -> Self {
        let sandbox = Sandbox::default();
        sandbox.write(".config/squelch/config.toml", "[history]\nclear = true\n");
        Self(sandbox)
    }

    fn ask(&self, event: &Value, idle: &str) -> Value {
        let mut command = self.0.command(&["hook", "pi", "--serve"]);
        command.env("SQUELCH_HISTORY_IDLE_SECONDS", idle).env("SQUELCH_HOSTS_TIMEOUT_MS", "600000");
        feed(&mut command, event.to_string()).ok().json()
    }

    /// What stands for each result, as the bridge finds out.
    fn request(&self, results: &[Value], is_after_pause: bool, follows_user: bool) -> Vec<Option<String>> {
        let outline = |it: &Value| json!({"id": it["id"], "tool": it["tool"], "age": it["age"], "chars": it["chars"]});
        let mut event = json!({"event": "history", "session_id": "s", "replied": 1.7e9, "follows_user": follows_user});
        event["results"] = results.iter().map(outline).collect();
        let mut answer = self.ask(&event, if is_after_pause { "0" } else { "9000000000" });
        if !answer["due"].is_null() {
            (event["due"], event["results"]) = (answer["due"].take(), results.into());
            answer = Some(self.ask(&event, "0")).filter(Value::is_object).unwrap_or(answer);
        }
        serde_json::from_value(answer["markers"].take()).unwrap_or(vec![None; results.len()])
    }

    fn cleared(&self, results: &[Value]) -> Vec<bool> {
        self.request(results, true, false).iter().map(Option::is_some).collect()
    }

    fn follow(&self, marker: &str) -> crate::support::Run {
        let (_, hint) = marker.strip_suffix(']').unwrap().rsplit_once("like this: ").unwrap();
        feed(self.0.program("sh").args(["-c", hint]), "")
    }
}

#[test]
fn results_go_only_after_a_pause_or_in_bulk_at_a_message() {
    let many: Vec<Value> = (0..20).map(|number| read(&format!("part{number}.py"))).collect();
    for (results, is_after_pause, follows_user, goes) in [
        (reads(), true, false, true),
        (reads()[..1].into(), true, true, false),
        (reads(), false, true, false),
        (many.clone(), false, false, false),
        (many, false, true, true),
    ] {
        let markers = Plugin::new().request(&results, is_after_pause, follows_user);
        assert!(markers.iter().all(|marker| marker.is_some() == goes), "{is_after_pause} {follows_user} {markers:?}");
    }
    let off = Plugin(Sandbox::default());
    assert_eq!(off.cleared(&reads()), [false; 3]);
    assert!(!off.0.home().join(DATA).exists());
}

#[test]
fn what_is_recent_small_or_an_instruction_stays() {
    let (text, mut recent) = (source("kept"), read("recent.py"));
    recent["age"] = 9.into();
    let shell = |command: &str| result("bash", json!({"command": command}), &text);
    let staying = [
        recent,
        result("read", json!({"path": "short.py"}), &text[..900]),
        result("skill", json!({}), &text),
        result(
            "read",
            json!({"path": "app/a.py"}),
            &format!("{text}\n[Subdirectory context discovered: app]\nBe brief."),
        ),
        result("read", json!({"path": "/shop/again.py"}), &text),
        result("read", json!({"path": "again.py"}), "File unchanged since last read."),
        read("/shop/AGENTS.md"),
        read(r"C:\me\.pi\skills\release\notes.md"),
        read("docs/plans/cart.md"),
        shell("cd app && cat 'CLAUDE.md'; ls"),
    ];
    let going = [read("src/skills/plan.rs"), shell("cat README.md"), result("webfetch", json!({"url": "x"}), &text)];
    let cleared = Plugin::new().cleared(&[&staying[..], &going].concat());
    assert_eq!(cleared, [vec![false; staying.len()], vec![true; going.len()]].concat());
}

#[test]
fn a_marker_tells_of_its_result_and_leads_back_to_it() {
    let secret = format!("ghp_{}", "aB3dE6gH9".repeat(4));
    let passes: String = (0..60).map(|number| format!("test cart::adds_{number} ... ok\n")).collect();
    let verdict = "test result: FAILED. 60 passed; 1 failed; 0 ignored";
    let log = format!("running 61 tests\n{passes}test cart::total ... FAILED\nusing {secret}\n{verdict}\n");
    let mut run = result("bash", json!({"command": format!("TOKEN={secret} cargo test")}), &log);
    run["exit_code"] = 101.into();
    let plugin = Plugin::new();
    let markers: Vec<String> =
        plugin.request(&[reads(), vec![run, read("alpha.py")]].concat(), true, false).into_iter().flatten().collect();
    for part in ["cargo test` cleared, 64 lines, ", "exit 101", "cart::total ... FAILED", verdict, "secrets masked"] {
        assert!(markers[3].contains(part), "{}", markers[3]);
    }
    assert!(
        markers[0].contains("a later result replaces it") && markers[4].contains("it names alpha_rate;"),
        "{markers:?}"
    );
    assert!(
        markers
            .iter()
            .all(|marker| marker.starts_with("[squelch: ") && !marker.contains(['\n']) && !marker.contains(&secret))
    );
    assert_eq!(plugin.follow(&markers[1]).ok().stdout, source("gamma"));
    assert_eq!(plugin.follow(&markers[3]).ok().stdout, log.replace(&secret, "[REDACTED]"));
    assert_eq!(plugin.0.run(&["stats", "--json"], "").json()["cleared"]["results"], 5);

    std::fs::remove_dir_all(plugin.0.home().join(DATA).join("evidence")).unwrap();
    assert!(plugin.follow(&markers[1]).stderr.contains("It was the result of `read gamma.py`"));
}

#[test]
fn markers_stay_as_they_are_and_a_new_result_is_not_taken_for_an_old_one() {
    let plugin = Plugin::new();
    let first = plugin.request(&reads(), true, false);
    plugin.ask(&json!({"event": "forget", "session_id": "s"}), "0");
    let mut again = read("alpha.py");
    again["age"] = 0.into();
    let later = [reads(), vec![again]].concat();
    assert_eq!(plugin.request(&later, false, false), [first.clone(), vec![None]].concat());
    assert_eq!(plugin.request(&[later, reads()].concat(), true, false)[..3], first);
}

#[test]
fn what_cannot_be_stored_or_remembered_stays() {
    for folder in ["evidence", "cleared"] {
        let plugin = Plugin::new();
        plugin.0.write(&format!("{DATA}/{folder}"), "a file is in the way");
        assert_eq!(plugin.cleared(&reads()), [false; 3], "{folder}");
    }
    let plugin = Plugin::new();
    plugin.0.write(".config/squelch/config.toml", "history.clear = true\nhosts.evidence = false\n");
    assert_eq!(plugin.cleared(&reads()), [false; 3]);
}

#[test]
fn nothing_is_folded_against_a_cleared_result() {
    let plugin = Plugin::new();
    plugin.0.write(".config/squelch/config.toml", "level = 'lean'\nhistory.clear = true\n");
    let cat = json!({"event": "result", "session_id": "s", "tool": "bash", "command": "cat alpha.py", "exit_code": 0,
                     "text": source("alpha")});
    let is_folded = || plugin.ask(&cat, "0").is_object();
    assert_eq!([is_folded(), is_folded(), plugin.cleared(&reads())[0], is_folded()], [false, true, true, false]);
}

#[test]
fn a_rule_can_add_a_tool() {
    let (plugin, text) = (Plugin::new(), source("wiki"));
    let results = [reads(), vec![result("wiki_page", json!({}), &text)]].concat();
    plugin.0.write(
        ".config/squelch/rules/wiki.toml",
        "schema = 1\nversion = 1\nid = 'wiki'\n[tools.clear]\nfetchers = ['wiki_*']\n",
    );
    let markers = plugin.request(&results, true, false);
    assert!(markers.iter().all(Option::is_some) && !markers[3].as_ref().unwrap().contains("wiki_rate"), "{markers:?}");
}

#[test]
fn markers_of_version_1_still_stand() {
    let plugin = Plugin::new();
    plugin.request(&reads(), false, false);
    let file = plugin.0.home().join(DATA).join("cleared").read_dir().unwrap().next().unwrap().unwrap().path();
    std::fs::copy(repository().join("tests/fixtures/cleared-v1.json"), file).unwrap();
    assert_eq!(plugin.request(&reads(), false, false), [None, Some("[squelch: as it was worded then]".into()), None]);
}

#[test]
fn install_sets_it_only_for_a_host_that_can() {
    let sandbox = Sandbox::default();
    for (host, why) in
        [("claude-code", "paid summary"), ("codex", "no hook"), ("gemini", "no hook"), ("copilot", "no hook")]
    {
        let run = sandbox.run(&["install", host, "--clear-old"], "");
        assert!(run.code == Some(2) && run.stderr.contains(why), "{run:?}");
    }
    assert_eq!(sandbox.home().read_dir().unwrap().count(), 0);
    sandbox.run(&["install", "pi", "--clear-old", "--level", "lean"], "").ok();
    let settings = std::fs::read_to_string(sandbox.home().join(".config/squelch/config.toml")).unwrap();
    assert_eq!(settings.parse::<toml::Table>().unwrap(), "level = 'lean'\nhistory.clear = true".parse().unwrap());
}
