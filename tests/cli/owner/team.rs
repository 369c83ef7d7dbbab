use super::*;

const RULE: &str = "schema = 1\nversion = 1\nid = \"theirs\"\n[when]\nargv = [\"oven\"]\n";

#[test]
fn every_host_tells_the_person_once_in_a_session_of_rules_that_are_not_loaded() {
    let sandbox = Sandbox::default();
    let shop = project(&sandbox, "shop");
    sandbox.write("shop/.squelch/rules/theirs.toml", RULE);
    let shell =
        |name: &str, tool: &str| json!({"hook_event_name": name, "tool_name": tool, "tool_input": {"command": "ls"}});
    for (host, mut event) in [
        ("claude-code", json!({"hook_event_name": "SessionStart"})),
        ("claude-code", shell("PostToolUse", "Bash")),
        ("codex", shell("PostToolUse", "Bash")),
        ("gemini", shell("AfterTool", "run_shell_command")),
        ("pi", super::event(&shop, "ls", "a\n")),
        ("opencode", super::event(&shop, "ls", "a\n")),
        ("copilot", json!({"toolName": "bash", "toolResult": {}})),
        ("hermes", json!({"protocol": 1, "id": 1, "event": "transform_tool_result", "arguments": {}})),
    ] {
        let name = event["hook_event_name"].to_string();
        let mut tells = |session: &str| {
            (event["cwd"], event["session_id"]) = (json!(shop), json!(format!("{session}{name}")));
            event["arguments"]["session_id"] = session.into();
            hook(&sandbox, host, &event).stdout.matches("it is not trusted").count()
        };
        assert_eq!([tells("one"), tells("one"), tells("two")], [1, 0, 1], "{host}");
    }
}

#[test]
fn a_comment_that_switches_a_rule_off_is_told_and_then_shown() {
    let sandbox = Sandbox::default();
    let shop = project(&sandbox, "shop");
    sandbox.write("shop/.squelch/rules/theirs.toml", RULE);
    sandbox.write("shop/.squelch/rules/old.toml", RULE.replace("theirs", "old"));
    assert_has(
        &run_in(&sandbox, &shop, &["rules", "trust"]).ok().stdout,
        &["theirs.toml is new", "+argv = [\"oven\"]"],
    );
    let mut event = event(&shop, "acme build", &log());
    event["session_id"] = "one".into();
    assert!(hook(&sandbox, "opencode", &event).json()["systemMessage"].is_null());

    sandbox.write("shop/.squelch/rules/theirs.toml", format!("{RULE}# a comment\n"));
    std::fs::remove_file(shop.join(".squelch/rules/old.toml")).unwrap();
    let changed = "theirs.toml: it has changed since it was trusted";
    assert_has(hook(&sandbox, "opencode", &event).json()["systemMessage"].as_str().unwrap(), &[changed]);
    let preview = run_in(&sandbox, &shop, &["rules", "trust", "--dry-run"]).ok().stdout;
    assert_has(&preview, &["theirs.toml is edited", " [when]\n", "+# a comment", "old.toml is removed"]);
    assert_has(&run(&sandbox, &["log"]).ok().stderr, &[changed]);
    assert_has(&run_in(&sandbox, &shop, &["doctor"]).stdout, &[changed]);

    assert_has(&run_in(&sandbox, &shop, &["rules", "trust"]).ok().stdout, &["+# a comment", "Trusted 1 rule file"]);
    assert_eq!(run_in(&sandbox, &shop, &["log"]).stderr, "");
}

#[test]
fn our_own_commands_trust_what_they_write_and_nothing_else() {
    let sandbox = Sandbox::default();
    let shop = project(&sandbox, "shop");
    sandbox.write("shop/.squelch/rules/theirs.toml", RULE);
    call(&sandbox, &shop, "acme build", &log());
    run(&sandbox, &["keep", "last", LOST, "--project"]).ok();
    run(&sandbox, &["rules", "new", "last", "--project"]).ok();
    // Someone else adds to the file that `keep` would add to.
    let ours = shop.join(".squelch/rules/our-acme-build.toml");
    let edited = std::fs::read_to_string(&ours).unwrap() + "[[lines]]\nmatch = 'error'\nkeep = 'count'\n";
    std::fs::write(&ours, &edited).unwrap();
    run(&sandbox, &["keep", "last", "in 1300 ms", "--project"]).ok();

    assert_eq!(std::fs::read_to_string(&ours).unwrap(), edited);
    let list = run_in(&sandbox, &shop, &["rules", "list", "--json"]).json();
    let loaded = list["rules"].as_array().unwrap().iter().filter(|rule| rule["layer"] == "project");
    assert_eq!(loaded.map(|rule| rule["id"].clone()).collect::<Value>(), json!(["acme", "our-acme-build-2"]));
    assert_has(
        &list["skipped"].to_string(),
        &["theirs.toml: it is not trusted", "our-acme-build.toml: it has changed"],
    );
}
