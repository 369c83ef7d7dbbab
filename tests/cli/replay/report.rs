use serde_json::json;

use super::{Chat, build_log, replay};
use crate::support::Sandbox;

fn uses_a_cut_name() -> Chat {
    Chat::default().run("./pack", &build_log()).run("ls bundle_450.bin", "")
}

#[test]
fn the_saving_is_what_the_hook_would_have_given() {
    let sandbox = Sandbox::default();
    uses_a_cut_name().call("Read", json!({}), &build_log()).save(&sandbox, "a");
    let found = replay(&sandbox, &[]);
    let event = json!({"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": "./pack"},
                       "tool_response": {"stdout": build_log(), "stderr": ""}});
    let reply = sandbox.run(&["hook", "claude-code"], event.to_string()).json();
    let result = reply["hookSpecificOutput"]["updatedToolOutput"]["stdout"].as_str().unwrap();
    let size = build_log().len();
    assert_eq!(
        found["levels"]["careful"],
        json!({"saved_chars": size - result.len(), "results": 1, "lost_leads": 1, "bill_share": null})
    );
    assert_eq!(
        [&found["shell_chars"], &found["tool_chars"], &found["chars_by_topic"]["reads"]],
        [size, 2 * size, size]
    );

    Chat::default().run("./pack", &(build_log() + result)).save(&sandbox, "a");
    let found = replay(&sandbox, &[]);
    assert_eq!([&found["already_compacted"], &found["levels"]["careful"]["results"]], [1, 0]);
}

#[test]
fn a_name_is_lost_only_if_the_model_must_have_taken_it_from_the_cut() {
    let packed = || Chat::default().run("./pack", &build_log());
    let waits = |calls| (0..calls).fold(packed(), |chat, _| chat.run("pwd", "/shop"));
    let mut compacted = packed();
    compacted.records.push(json!({"type": "system", "subtype": "compact_boundary"}));
    for (chat, lost) in [
        (waits(4), 1),
        (waits(5), 0),
        (compacted, 0),
        (packed().run("ls", "bundle_450.bin"), 0),
        (packed().say("user", json!("open bundle_450.bin")), 0),
        (Chat::default().run("ls", "bundle_450.bin").run("./pack", &build_log()), 0),
    ] {
        let sandbox = Sandbox::default();
        chat.say("assistant", json!("Now bundle_450.bin.")).save(&sandbox, "a");
        assert_eq!(replay(&sandbox, &[])["levels"]["careful"]["lost_leads"], lost);
        Chat { name: "b", ..Chat::default() }.run("touch bundle_450.bin", "").save(&sandbox, "guessed");
        assert_eq!(replay(&sandbox, &[])["levels"]["careful"]["lost_leads"], 0);
    }
}

#[test]
fn a_run_counts_as_repeated_only_if_nothing_but_its_filter_changed() {
    let ran = || Chat::default().run("cd app && pytest -q 2>&1 | tail -3", "1 failed");
    for (chat, again, repeated) in [
        (ran(), "pytest -q | grep FAILED", 1),
        (ran().run("cat app.py", "pass"), "pytest -q", 1),
        (ran().call("Edit", json!({}), "done"), "pytest -q", 0),
        (ran().run("git stash", ""), "pytest -q", 0),
        (ran(), "pytest -q test_app.py", 0),
    ] {
        let sandbox = Sandbox::default();
        chat.run(again, "1 failed").save(&sandbox, "a");
        assert_eq!(replay(&sandbox, &[])["runs"]["repeated"], repeated, "{again}");
    }
}

#[test]
fn the_next_steps_on_the_screen_run_as_written() {
    let sandbox = Sandbox::default();
    std::fs::rename(uses_a_cut_name().save(&sandbox, "a"), sandbox.home().join("my chat")).unwrap();
    let screen = sandbox.run(&["replay", "my chat"], "").ok();
    assert!(screen.stderr.is_empty() && screen.stdout.contains("careful: bundle_450.bin"), "{screen:?}");
    let follow = |start: &str| {
        let line = screen.stdout.lines().find_map(|line| line.trim().strip_prefix(start)).unwrap();
        let line = line.replacen("squelch", crate::support::BINARY, 1);
        crate::support::feed(sandbox.program("sh").args(["-c", &line]), "").ok().stdout
    };
    let shown = follow("See a result beside its original: ");
    for line in ["   449 - packed bundle_449.bin", "   450 ! packed »bundle_450.bin«", "   900   packed bundle_900.bin"]
    {
        assert!(shown.lines().any(|shown| shown == line), "{shown}");
    }
    assert!(shown.contains("+ [squelch: lines "), "{shown}");
    sandbox.write("rules/pack.toml", follow("Draft a rule for pack: "));
    assert_eq!(replay(&sandbox, &["my chat", "--rules-dir", "rules"])["programs"], json!([]));
    assert!(sandbox.run(&["replay", "my chat", "--show", "2"], "").stderr.contains("there is no result 2"));
}

#[test]
fn a_rule_can_be_tried_before_it_is_adopted() {
    let sandbox = Sandbox::default();
    uses_a_cut_name().save(&sandbox, "a");
    let rule = "schema = 1\nversion = 1\nid = 'pack'\n[when]\nargv = ['pack']\n[[lines]]\nmatch = 'bundle_450'\nkeep = 'must'\n";
    sandbox.write("rules/pack.toml", rule);
    assert_eq!(replay(&sandbox, &["--rules-dir", "rules"])["levels"]["careful"]["lost_leads"], 0);
    sandbox.write("rules/pack.toml", "id =");
    let run = sandbox.run(&["replay", "--rules-dir", "rules"], "");
    assert!(run.code == Some(2) && run.stderr.contains("pack.toml:1"), "{run:?}");
}

#[test]
fn a_result_becomes_a_redacted_golden_that_demands_the_lost_name() {
    let sandbox = Sandbox::default();
    let secret = format!("ghp_{}", "aB3dE6gH9".repeat(4));
    let chat = Chat::default().run(&format!("./pack {secret}"), &format!("using {secret}\n{}", build_log()));
    chat.run("ls bundle_450.bin", "").save(&sandbox, "a");
    let recorded = sandbox.run(&["replay", "--show", "1", "--golden", "pack--bundles"], "");
    assert!(recorded.code == Some(1) && recorded.stdout.contains("not approved"), "{recorded:?}");
    let read = |name| std::fs::read_to_string(sandbox.home().join(".squelch/golden/pack--bundles").join(name)).unwrap();
    assert!(read("case.json").contains("bundle_450.bin") && read("output.txt").ends_with(&build_log()));
    let screens = [&["replay"][..], &["replay", "--show", "1"]].map(|args| sandbox.run(args, "").ok().stdout);
    assert!(!(read("case.json") + &read("output.txt") + &screens.concat()).contains(&secret[..12]));
}

#[test]
fn lean_folds_only_what_the_same_conversation_still_has() {
    let source: String = (1..=90).map(|number| format!("let value_{number} = compute({number});\n")).collect();
    let read = || Chat::default().run("cat a.rs", &source);
    let mut compacted = read();
    compacted.records.push(json!({"type": "system", "subtype": "compact_boundary"}));
    let mut in_subagent = read();
    in_subagent.records.iter_mut().for_each(|record| record["agentId"] = json!("a"));
    let pushed_out = read().call("Read", json!({}), &source.repeat(60));
    for (chat, folded) in [(compacted, 0), (in_subagent, 0), (pushed_out, 0), (read(), 1)] {
        let sandbox = Sandbox::default();
        chat.run("sed -n 1,90p a.rs", &source).save(&sandbox, "a");
        let levels = replay(&sandbox, &[])["levels"].take();
        assert_eq!([&levels["careful"]["results"], &levels["lean"]["results"]], [0, folded]);
        let shown = sandbox.run(&["replay", "--show", "1"], "").stdout;
        assert_eq!(
            shown.contains("     1   let value_1 ") && shown.contains("    45 - let value_45 "),
            folded == 1,
            "{shown}"
        );
    }
}
