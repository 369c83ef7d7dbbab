use super::*;

fn column(rows: &[Value], key: &str) -> Value {
    rows.iter().map(|row| row[key].clone()).collect()
}

/// The agent follows a hint, and its host sees that line.
fn come_back(sandbox: &Sandbox, id: &Value) {
    call(sandbox, sandbox.home(), &format!("squelch inspect {} 1 1", id.as_str().unwrap()), "acme 4.2\n");
}

#[test]
fn it_lists_each_result_the_newest_first_and_filters_them() {
    let sandbox = Sandbox::default();
    assert_has(&run(&sandbox, &["log"]).ok().stdout, &["No result has been cut"]);
    let (shop, blog) = (project(&sandbox, "shop"), project(&sandbox, "blog"));
    let below = sandbox.write("shop/src/main.c", "").with_file_name("");
    let result = call(&sandbox, &below, "acme build", &log());
    hook(&sandbox, "pi", &event(&blog, "acme docs", &(log() + "docs\n\nCommand exited with code 1")));

    let rows = listed(&sandbox, &[]);
    assert_eq!(column(&rows, "host"), json!(["pi", "opencode"]));
    assert_eq!(column(&rows, "project"), json!([blog, shop]));
    assert_eq!((&rows[1]["command"], &rows[1]["chars_before"]), (&json!("acme build"), &json!(log().len())));
    assert_eq!(rows[1]["chars_after"], result.strip_suffix("\nExit code 1").unwrap().len());
    let id = rows[1]["id"].as_str().unwrap();
    assert_has(&result, &[id]);
    assert_has(&run(&sandbox, &["log"]).ok().stdout, &["opencode", "shop", "acme build (exit 1)", id]);

    come_back(&sandbox, &rows[1]["id"]);
    for filter in [&["--host", "opencode"][..], &["--project", "shop"], &["--project", "shop/src"], &["--came-back"]] {
        assert_eq!(column(&listed(&sandbox, filter), "id"), json!([id]), "{filter:?}");
    }
    assert_eq!(run_in(&sandbox, &below, &["log", "--project", "--json"]).json()[0]["id"], id);
    assert_eq!(column(&listed(&sandbox, &["-n", "1"]), "host"), json!(["pi"]));
    assert_has(&run(&sandbox, &["log", "--host", "claude"]).stdout, &["The hosts are", "claude-code"]);
}

#[test]
fn the_same_output_twice_is_two_results_and_only_the_one_that_was_read_is_marked() {
    let sandbox = Sandbox::default();
    call(&sandbox, sandbox.home(), "acme build", &log());
    come_back(&sandbox, &listed(&sandbox, &[])[0]["id"]);
    call(&sandbox, sandbox.home(), "acme build -v", &log());
    for own in [&["show", "last"][..], &["cat", "last"], &["inspect", "last", "1", "9"], &["keep", "last", LOST]] {
        run(&sandbox, own).ok();
    }
    let rows = listed(&sandbox, &[]);
    assert_eq!(rows[0]["id"], rows[1]["id"]);
    assert_eq!(column(&rows, "command"), json!(["acme build -v", "acme build"]));
    assert_eq!((column(&rows, "back"), column(&rows, "came_back")), (json!([0, 1]), json!([false, true])));
}

#[test]
fn it_finds_a_hermes_profile_s_results() {
    let sandbox = Sandbox::default();
    let home = sandbox.write(".hermes/config.yaml", "").with_file_name("");
    let reduce = ["reduce", "--store", "--source", "hermes", "--command", "acme build", "--exit-code", "1"];
    let result = sandbox.run(&[&["--hermes-home", home.to_str().unwrap()], &reduce[..]].concat(), log()).ok().stdout;
    assert_eq!(column(&listed(&sandbox, &[]), "host"), json!(["hermes"]));
    assert_eq!(run(&sandbox, &["show", "last"]).ok().stdout, result);
}

#[test]
fn records_of_earlier_releases_are_listed_with_what_they_lack() {
    let sandbox = Sandbox::default();
    adopt(&sandbox, "evidence-v1");
    let row = &listed(&sandbox, &[])[0];
    assert_eq!((&row["command"], &row["id"]), (&json!("make"), &json!("ev_b3399beafb5e2be9")));
    assert!(["host", "project", "chars_after", "came_back"].iter().all(|key| row[key].is_null()));
    assert_has(&run(&sandbox, &["log"]).stdout, &["an earlier release did not keep"]);
    assert!(listed(&sandbox, &["--host", "pi"]).is_empty());
}

#[test]
fn a_frozen_journal_opens_and_a_torn_or_lost_one_loses_no_record() {
    let sandbox = Sandbox::default();
    adopt(&sandbox, "evidence-v1-given");
    let rows = listed(&sandbox, &[]);
    assert_eq!((column(&rows, "host"), column(&rows, "came_back")), (json!(["pi", "codex"]), json!([true, false])));
    assert_has(&run(&sandbox, &["show", "last", "--back", "1", "--diff"]).ok().stdout, &["from codex"]);

    let sandbox = Sandbox::default();
    call(&sandbox, sandbox.home(), "acme one", &log());
    sandbox.write(&format!("{STORE}/.journal"), "\n{\"version\":1,\"id\":\"ev_");
    call(&sandbox, sandbox.home(), "acme two", &(log() + "two\n"));
    assert_eq!(column(&listed(&sandbox, &[]), "command"), json!(["acme two", "acme one"]));
}

#[test]
fn a_purge_leaves_no_trace_of_a_command_and_repeats_cannot_overfill_the_store() {
    let sandbox = Sandbox::default();
    let command = format!("acme build {}", "x".repeat(1_900));
    call(&sandbox, sandbox.home(), &command, &log());
    let journal = std::fs::read_to_string(sandbox.home().join(STORE).join(".journal")).unwrap();
    sandbox.write(&format!("{STORE}/.journal"), journal.repeat(600));
    std::fs::remove_file(sandbox.home().join(STORE).join(".usage")).unwrap();
    sandbox.write(".config/squelch/config.toml", "[evidence]\nmax_store_mb = 1\n");
    call(&sandbox, sandbox.home(), &command, &log());
    let stored = || files(&sandbox.home().join(STORE));
    assert!(stored().iter().map(|(_, bytes)| bytes.len()).sum::<usize>() < 200_000);

    run(&sandbox, &["artifacts", "purge", "0"]).ok();
    assert_eq!(stored(), []);
}
