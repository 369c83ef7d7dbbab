use squelch::library::{MAX_DEPTH, MAX_ENTRIES, MAX_FILE_BYTES};

use super::*;
use crate::support::feed;

#[test]
fn each_layer_overrides_the_one_before() {
    let sandbox = Sandbox::default();
    assert!(!reduce(&sandbox, &[]).stdout.contains(FACT));
    install(&sandbox, USER, "acme.toml", rule("acme", "by-user"));
    assert!(counted(&reduce(&sandbox, &[]), "by-user"));

    install(&sandbox, PROJECT, "acme.toml", rule("acme", "by-project"));
    sandbox.run(&["rules", "trust"], "").ok();
    assert!(counted(&reduce(&sandbox, &[]), "by-project"));
    assert_eq!(listed(&sandbox, "acme")["overrides"], "user");

    install(&sandbox, "variable", "acme.toml", rule("acme", "by-variable"));
    install(&sandbox, "flag", "acme.toml", rule("acme", "by-flag"));
    for (more, label) in [(&[][..], "by-variable"), (&["--rules-dir", "flag"], "by-flag")] {
        let mut command = sandbox.command(&["reduce", "--command", "acme"]);
        assert!(counted(&feed(command.args(more).env("SQUELCH_RULES_DIR", "variable"), log()), label));
    }
}

#[test]
fn a_built_in_rule_can_be_copied_overridden_and_disabled() {
    let sandbox = Sandbox::default();
    let shown = sandbox.run(&["rules", "show", "pytest"], "").ok().stdout;
    assert!(squelch_rules::FILES.iter().any(|&(_, _, text, _)| text == shown));
    install(&sandbox, USER, "mine.toml", &shown);
    let entry = listed(&sandbox, "pytest");
    assert_eq!((&entry["layer"], &entry["overrides"]), (&"user".into(), &"built-in".into()));

    install(&sandbox, USER, "mine.toml", bare("pytest", "disabled = true"));
    assert!(listed(&sandbox, "pytest").is_null());
    assert_has(&sandbox.run(&["rules", "list"], "").stdout, &["disabled   by", "mine.toml"]);
    assert_has(&sandbox.run(&["rules", "show", "pytest"], "").stderr, &["disabled by", "mine.toml"]);
}

#[test]
fn show_suggests_a_close_id() {
    let run = Sandbox::default().run(&["rules", "show", "pytset"], "");
    assert_eq!(run.code, Some(2));
    assert_has(&run.stderr, &["did you mean `pytest`"]);
}

#[test]
fn a_broken_file_costs_one_warning_and_leaves_the_other_rules_in_force() {
    let sandbox = Sandbox::default();
    install(&sandbox, USER, "acme.toml", rule("acme", "steps"));
    install(&sandbox, USER, "broken.toml", bare("pytest", "[[lines]]\nmatch = '('\n[[lines]]\nmatch = '['"));
    // The second run answers from the cache.
    for _ in 0..2 {
        let run = reduce(&sandbox, &[]);
        assert!(counted(&run, "steps"));
        assert_one_warning(&run, &["broken.toml:5", "squelch rules check"]);
    }
    assert_eq!(listed(&sandbox, "pytest")["layer"], "built-in");
}

#[test]
fn a_missing_rules_dir_is_a_warning_for_reduce_and_an_error_for_check() {
    let sandbox = Sandbox::default();
    assert_one_warning(&reduce(&sandbox, &["--rules-dir", "nowhere"]), &["nowhere"]);
    let check = sandbox.run(&["rules", "check", "--rules-dir", "nowhere"], "");
    assert_eq!(check.code, Some(1));
    assert_has(&check.stdout, &["cannot read nowhere"]);
}

#[test]
fn rule_files_and_config_read_the_same_in_every_encoding() {
    let sandbox = Sandbox::default();
    install(&sandbox, "mine", "acme.toml", rule("acme", "steps"));
    let clean = reduce(&sandbox, &["--rules-dir", "mine"]);
    assert!(counted(&clean, "steps"));
    for (rule, config) in encodings(&rule("acme", "steps")).into_iter().zip(encodings("rules_dir = \"~/mine\"\n")) {
        sandbox.write("mine/acme.toml", rule);
        sandbox.write(".config/squelch/config.toml", config);
        let run = reduce(&sandbox, &[]);
        assert_eq!((run.stdout.as_str(), run.stderr.as_str()), (clean.stdout.as_str(), ""));
    }
}

#[test]
fn only_visible_toml_files_are_rules() {
    let sandbox = Sandbox::default();
    for name in [".#acme.toml", "acme.toml~", "README.md", "toml", ".git/config.toml"] {
        install(&sandbox, USER, name, "not a rule");
    }
    install(&sandbox, USER, "team/ACME.TOML", rule("acme", "steps"));
    let run = reduce(&sandbox, &[]);
    assert!(counted(&run, "steps"));
    assert_eq!(run.stderr, "");
}

#[cfg(unix)]
#[test]
fn links_are_followed_and_a_pipe_is_never_opened() {
    let sandbox = Sandbox::default();
    let target = install(&sandbox, "dotfiles", "acme.toml", rule("acme", "steps"));
    let folder = sandbox.home().join(USER);
    std::fs::create_dir_all(&folder).unwrap();
    std::os::unix::fs::symlink(&target, folder.join("acme.toml")).unwrap();
    assert!(sandbox.program("mkfifo").arg(folder.join("odd\nname.toml")).status().unwrap().success());
    let run = reduce(&sandbox, &[]);
    assert!(counted(&run, "steps"));
    assert_one_warning(&run, &["odd\\nname.toml", "not a regular file"]);

    install(&sandbox, "dotfiles", "acme.toml", rule("acme", "edited"));
    assert!(counted(&reduce(&sandbox, &[]), "edited"));
}

#[test]
fn a_file_may_be_as_large_as_the_limit() {
    let sandbox = Sandbox::default();
    let mut text = rule("acme", "steps");
    text += &"#".repeat(MAX_FILE_BYTES as usize - text.len());
    install(&sandbox, USER, "acme.toml", &text);
    assert!(counted(&reduce(&sandbox, &[]), "steps"));
    install(&sandbox, USER, "acme.toml", text + "#");
    assert_one_warning(&reduce(&sandbox, &[]), &["larger than"]);
}

#[test]
fn folders_may_nest_as_deep_as_the_limit() {
    let sandbox = Sandbox::default();
    install(&sandbox, USER, &("d/".repeat(MAX_DEPTH) + "acme.toml"), rule("acme", "within"));
    install(&sandbox, USER, &("d/".repeat(MAX_DEPTH + 1) + "acme.toml"), rule("acme", "beyond"));
    let run = reduce(&sandbox, &[]);
    assert!(counted(&run, "within"));
    assert_one_warning(&run, &["folders deep"]);
}

#[test]
fn a_folder_may_hold_as_many_entries_as_the_limit() {
    let sandbox = Sandbox::default();
    let path = install(&sandbox, USER, "acme.toml", rule("acme", "steps"));
    let add = |number: usize| std::fs::write(path.with_file_name(number.to_string()), "").unwrap();
    (1..MAX_ENTRIES).for_each(add);
    assert!(counted(&reduce(&sandbox, &[]), "steps"));
    add(0);
    assert_one_warning(&reduce(&sandbox, &[]), &["more than 10000"]);
}

#[test]
fn a_use_that_names_no_rule_costs_one_warning_and_the_rest_of_the_rule_applies() {
    let sandbox = Sandbox::default();
    let using = |id: &str| rule("acme", "steps").replace("[when]", &format!("use = [\"{id}\"]\n[when]"));
    install(&sandbox, USER, "acme.toml", using("shared"));
    // The second run reads the index.
    for run in [reduce(&sandbox, &[]), reduce(&sandbox, &[])] {
        assert_one_warning(&run, &["acme.toml", "`shared`", "rules check"]);
        assert!(counted(&run, "steps"));
    }
    install(&sandbox, "later", "shared.toml", bare("shared", ""));
    assert_eq!(reduce(&sandbox, &["--rules-dir", "later"]).stderr, "");
}

#[test]
fn a_rule_file_of_schema_1_still_applies() {
    let sandbox = Sandbox::default();
    sandbox.write(".config/squelch/rules/acme.toml", include_str!("../../fixtures/rule-v1.toml"));
    let passes = "ok adds up\n".repeat(300);
    let output = format!("suite cart\n{passes}not ok total\n  E12: off by one\n  in cart.acme\n{passes}601 checks\n");
    let run = sandbox.run(&["reduce", "--command", "acme test", "--exit-code", "1"], output).ok();
    let expected = "suite cart\n[squelch: lines 2-301 cut; 300 passed]\nnot ok total\n  E12: off by one\n  in cart.acme\n\
                    [squelch: lines 305-604 cut; 300 passed]\n601 checks\n[squelch: exit 1]\n";
    assert_eq!((run.stdout.as_str(), run.stderr.as_str()), (expected, ""));
}
