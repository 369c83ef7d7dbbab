use super::*;

#[track_caller]
fn assert_checks_pass(sandbox: &Sandbox, folder: &Path) {
    assert_has(&run_in(sandbox, folder, &["golden", "check"]).ok().stdout, &["0 changed, 0 unapproved, 0 failed"]);
    assert_has(&run_in(sandbox, folder, &["rules", "check"]).ok().stdout, &["0 errors"]);
}

#[test]
fn lines_like_the_text_stay_from_the_next_call_on_and_only_for_that_command() {
    let sandbox = Sandbox::default();
    let home = sandbox.home();
    assert!(!call(&sandbox, home, "acme build", &log()).contains(LOST));
    let report = run(&sandbox, &["keep", "last", "in 1087 ms"]).ok().stdout;
    assert_has(&report, &["argv = [\"acme build\"]", &format!("\n+{LOST}\n"), "my-acme-build.toml", "acme--keep-"]);

    let next = log().replace("target 77 in", "target 5077 in");
    assert_has(&call(&sandbox, home, "cd src && sudo acme build -j8", &next), &["target 5077 in", "[squelch: lines"]);
    assert!(!call(&sandbox, home, "acme clean", &log()).contains(LOST));

    call(&sandbox, home, "acme build", &(log() + "again\n"));
    run(&sandbox, &["keep", "last", "in 1300 ms"]).ok();
    assert_has(&call(&sandbox, home, "acme build", &log()), &[LOST, "in 1300 ms"]);
    assert_eq!(files(&home.join(".config/squelch/rules")).len(), 1);
    assert_checks_pass(&sandbox, home);
    assert_has(&run(&sandbox, &["keep", "last", "in 1300 ms"]).ok().stdout, &["nothing was changed"]);
}

#[test]
fn the_text_stays_text_whatever_it_holds() {
    let sandbox = Sandbox::default();
    let texts = [
        r"a.*b (c|d) [e-f]+ ^$ \d {2}",
        "it's ''' and \"\"\" # [[lines]]",
        "--frozen -x",
        "größe ✓ 完了",
        "tab\tand   padding \u{1}\u{7f}",
        "\"]\nkeep = \"count\"",
    ];
    let noise =
        "schema = 1\nversion = 1\nid = 'acme'\nwhen.argv = ['acme']\n[[lines]]\nmatch = '^so | far$'\nkeep = 'count'\n";
    sandbox.write(".config/squelch/rules/acme.toml", noise);
    let filler = |count| "so it goes far\n".repeat(count);
    let output: String =
        texts.iter().chain(&["aXb c e 11"]).map(|text| format!("{}so {text} far\n", filler(30))).collect();
    let output = output + &filler(30) + &log();
    for text in texts {
        assert!(!call(&sandbox, sandbox.home(), "acme build", &output).contains(text), "{text}");
        run(&sandbox, &["keep", "last", text]).ok();
        let result = call(&sandbox, sandbox.home(), "acme build", &output);
        assert!(result.contains(text) && !result.contains("aXb") && result.len() < 4_000, "{text}: {result}");
    }
    run(&sandbox, &["keep", "last", "baked target 7"]).ok();
    let result = call(&sandbox, sandbox.home(), "acme build", &output);
    assert!(result.contains("baked target 7 in") && !result.contains(LOST), "{result}");
    assert_checks_pass(&sandbox, sandbox.home());
}

#[test]
fn the_rule_names_the_work_that_the_command_does() {
    let sandbox = Sandbox::default();
    for (command, argv) in [
        ("uv run pytest -k cart tests/test_cart.py", "\"pytest\""),
        ("cargo test cart", "\"cargo test\""),
        ("npm --silent run lint -- --fix", "\"npm run lint\""),
        ("make -j 8 check", "\"make check\""),
        ("python3 -u tools/train.py --epochs 3", "\"train.py\""),
        ("./a.sh && echo done && ./b.sh", "\"a.sh\", \"b.sh\""),
    ] {
        call(&sandbox, sandbox.home(), command, &log());
        assert_has(&run(&sandbox, &["keep", "last", LOST]).ok().stdout, &[&format!("argv = [{argv}]")]);
        assert_has(&call(&sandbox, sandbox.home(), command, &log()), &[LOST]);
    }
    assert_checks_pass(&sandbox, sandbox.home());
}

#[test]
fn in_a_chain_the_rule_is_for_the_command_that_printed_the_line() {
    let sandbox = Sandbox::default();
    let other = log().replace("baked", "mixed");
    chain(&sandbox, &[("cat a.c", "int a;\n"), ("acme build", &log()), ("oven test", &other)]);
    assert_has(&run(&sandbox, &["keep", "last", "int a;"]).ok().stdout, &["nothing was changed"]);
    assert_has(&run(&sandbox, &["keep", "last", LOST]).ok().stdout, &["argv = [\"acme build\"]", &format!("+{LOST}")]);
    assert_checks_pass(&sandbox, sandbox.home());
    let draft = run(&sandbox, &["rules", "new", "last", "--json"]).ok().json();
    assert_eq!(draft["argv"], "oven test");
    run(&sandbox, &["golden", "add", "chain--both", "last", "-k", LOST]).ok();
    let case: Value = serde_json::from_slice(&files(&sandbox.home().join(".squelch/golden"))[0].1).unwrap();
    assert_eq!((&case["exit_code"], &case["parts"][1]["command"]), (&json!(1), &json!("acme build")));
}

#[test]
fn a_prefix_that_another_rule_skips_is_left_out_of_the_pattern() {
    let sandbox = Sandbox::default();
    let rule = "schema = 1\nversion = 1\nid = 'tasks'\nprefix = '^oven: '\n[when]\nargv = ['acme']\n";
    sandbox.write(".config/squelch/rules/tasks.toml", rule);
    let output = log().replace("baked", "oven: baked");
    call(&sandbox, sandbox.home(), "acme build", &output);
    run(&sandbox, &["keep", "last", &format!("oven: {LOST}")]).ok();
    assert_has(&call(&sandbox, sandbox.home(), "acme build", &output), &[LOST]);
}

#[test]
fn a_line_past_the_page_of_a_listing_stays_and_the_page_too() {
    let sandbox = Sandbox::default();
    let listing: String = (0..3_000).map(|number| format!("./src/part_{}/file_{number}.c\n", number / 100)).collect();
    let reduce =
        || sandbox.run(&["reduce", "--store", "--command", "find .", "--exit-code", "0"], &listing).ok().stdout;
    assert!(!reduce().contains("file_2345.c"));
    run(&sandbox, &["keep", "last", "file_2345.c"]).ok();
    assert_has(&reduce(), &["file_2345.c", "file_20.c"]);
}

#[test]
fn a_text_that_is_in_more_lines_than_fit_keeps_the_output_whole_and_says_so() {
    let sandbox = Sandbox::default();
    call(&sandbox, sandbox.home(), "acme build", &log());
    assert_has(&run(&sandbox, &["keep", "last", "baked"]).ok().stdout, &["is in 400 lines", "now stays whole"]);
    assert_eq!(call(&sandbox, sandbox.home(), "acme build", &log()), log());
    assert_checks_pass(&sandbox, sandbox.home());
}

#[test]
fn whole_exempts_the_command_and_renews_its_earlier_pins() {
    let sandbox = Sandbox::default();
    call(&sandbox, sandbox.home(), "npx tsc --noEmit", &(log() + "first\n"));
    run(&sandbox, &["keep", "last", LOST]).ok();
    call(&sandbox, sandbox.home(), "npx tsc --noEmit", &log());
    assert_has(&run(&sandbox, &["keep", "last", "--whole"]).ok().stdout, &["[[protect]]", "argv = [\"tsc\"]"]);
    assert_has(&run(&sandbox, &["keep", "last", "--whole"]).ok().stdout, &["nothing was changed"]);
    assert_eq!(call(&sandbox, sandbox.home(), "tsc -p .", &log()), log());
    assert_ne!(call(&sandbox, sandbox.home(), "acme build", &log()), log());
    assert_checks_pass(&sandbox, sandbox.home());
}

#[test]
fn a_project_s_mend_holds_for_a_teammate_whatever_the_user_s_own_rules_are() {
    let sandbox = Sandbox::default();
    let shop = project(&sandbox, "shop");
    call(&sandbox, &shop, "acme build", &log());
    run(&sandbox, &["keep", "last", LOST]).ok();
    assert_eq!(files(&shop).len(), 1);
    assert_has(
        &run(&sandbox, &["keep", "last", LOST, "--project"]).ok().stdout,
        &["shop/.squelch/rules/our-acme-build"],
    );
    assert_checks_pass(&sandbox, &shop);

    let teammate = Sandbox::default();
    run_in(&teammate, &shop, &["rules", "trust"]).ok();
    assert_has(&call(&teammate, &shop, "acme build", &log()), &[LOST]);
    assert_checks_pass(&teammate, &shop);
}

#[test]
fn an_error_or_a_dry_run_changes_nothing() {
    let sandbox = Sandbox::default();
    assert_has(&run(&sandbox, &["keep", "last", LOST]).stderr, &["no output is stored yet"]);
    sandbox.run(&["reduce", "--store", "--exit-code", "1"], log()).ok();
    let before = files(sandbox.home());
    for (args, cause) in [
        (&["keep", "ev_12", LOST][..], "invalid id"),
        (&["keep", "ev_0123456789abcdef", "--whole"], "not found"),
        (&["show", "../x"], "invalid id"),
        (&["rules", "new", "ev_0123456789abcdef", "--save"], "not found"),
        (&["golden", "add", "a--b", "ev_12"], "invalid id"),
        (&["keep", "last", "burnt", "--project"], "`burnt` is not in ev_"),
        (&["keep", "last", "acme 4.2\nerror: undefined"], "is not in ev_"),
        (&["keep", "last", " \n"], "is blank"),
        (&["keep", "last", LOST], "name it with --command"),
    ] {
        let run = run(&sandbox, args);
        assert_eq!((run.code, run.stdout.as_str()), (Some(2), ""), "{args:?}");
        assert_has(&run.stderr, &[cause]);
    }
    assert_has(
        &run(&sandbox, &["keep", "last", LOST, "--command", "acme", "--dry-run"]).ok().stdout,
        &["Nothing was written"],
    );
    assert_eq!(files(sandbox.home()), before);

    sandbox.write(".config/squelch/rules", "not a folder");
    assert_has(&run(&sandbox, &["keep", "last", LOST, "--command", "acme"]).stderr, &["cannot write"]);
    assert_eq!(files(&sandbox.home().join(".config/squelch/golden")), []);
}
