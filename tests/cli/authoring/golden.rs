use std::fs;

use squelch::golden::MAX_SAMPLE_BYTES;

use super::*;
use crate::support::{feed, repository};

const CASE: &str = ".squelch/golden/acme--build";

fn add(sandbox: &Sandbox, name: &str, more: &[&str], output: impl AsRef<[u8]>) -> Run {
    sandbox.run(&[&["golden", "add", name, "--command", "acme build", "--exit-code", "1"], more].concat(), output)
}

/// A rule, and an approved golden that needs it.
fn approved() -> Sandbox {
    let sandbox = Sandbox::default();
    install(&sandbox, USER, "acme.toml", rule("acme", "steps"));
    add(&sandbox, "acme--build", &["--must-keep", FACT], log()).ok();
    sandbox
}

fn read(sandbox: &Sandbox, file: &str) -> String {
    fs::read_to_string(sandbox.home().join(CASE).join(file)).unwrap()
}

fn edit_case(sandbox: &Sandbox, key: &str, value: impl Into<Value>) {
    let mut case: Value = serde_json::from_str(&read(sandbox, "case.json")).unwrap();
    case[key] = value.into();
    sandbox.write(&format!("{CASE}/case.json"), case.to_string());
}

#[track_caller]
fn assert_fails(run: &Run, code: i32, parts: &[&str]) {
    assert_eq!(run.code, Some(code), "{run:?}");
    assert_has(if code == 1 { &run.stdout } else { &run.stderr }, parts);
}

fn check(sandbox: &Sandbox) -> Run {
    sandbox.run(&["golden", "check"], "")
}

#[test]
fn add_approves_what_reduce_prints() {
    let sandbox = approved();
    assert_eq!(read(&sandbox, "output.txt"), log());
    assert_eq!(read(&sandbox, "result.txt"), reduce(&sandbox, &[]).stdout);
    assert_eq!(serde_json::from_str::<Value>(&read(&sandbox, "case.json")).unwrap()["rules"][0], "acme");
    assert_has(&check(&sandbox).ok().stdout, &["1 passed"]);
}

#[test]
fn add_masks_secrets_in_every_file() {
    let sandbox = Sandbox::default();
    let body = "a1B2c3D4e5F6".repeat(3);
    let token = ["gh", "p_", &body].concat();
    let line = format!("error: {token} was refused");
    let args = ["golden", "add", "acme--build", "--command", &format!("acme --token {token}"), "--must-keep", &line];
    let run = sandbox.run(&args, log() + &line).ok();
    for text in
        ["output.txt", "case.json", "result.txt"].map(|file| read(&sandbox, file)).into_iter().chain([run.stdout])
    {
        assert!(text.contains("was refused") && !text.contains(&body), "{text}");
    }
}

#[test]
fn add_gives_the_same_result_for_a_log_in_any_encoding() {
    let sandbox = approved();
    let clean = read(&sandbox, "result.txt");
    for bytes in encodings(&log()) {
        sandbox.write("build.log", bytes);
        add(&sandbox, "acme--build", &["build.log", "--force"], "").ok();
        assert_eq!(read(&sandbox, "result.txt"), clean);
    }
}

#[test]
fn add_refuses_bad_input_and_writes_nothing() {
    let sandbox = approved();
    assert_fails(&add(&sandbox, "acme--build", &[], "other"), 2, &["--force"]);
    assert_fails(&add(&sandbox, "../outside", &[], log()), 2, &["use letters"]);
    assert_fails(&add(&sandbox, "new", &[], ""), 2, &["stdin is empty"]);
    assert_fails(&add(&sandbox, "new", &["absent.log"], ""), 2, &["absent.log"]);
    assert_fails(&add(&sandbox, "new", &["--must-keep", "never printed"], log()), 2, &["is not in the output"]);
    assert_fails(&add(&sandbox, "new", &["--must-keep", " "], log()), 2, &["blank"]);
    assert_eq!(fs::read_dir(sandbox.home().join(".squelch/golden")).unwrap().count(), 1);
    assert_eq!(read(&sandbox, "output.txt"), log());
}

#[test]
fn a_sample_may_be_as_large_as_the_limit() {
    let sandbox = Sandbox::default();
    let path = sandbox.write("large.log", "x");
    let file = fs::File::options().write(true).open(&path).unwrap();
    file.set_len(MAX_SAMPLE_BYTES).unwrap();
    assert_eq!(squelch::golden::read_sample(Some(&path)).unwrap().len() as u64, MAX_SAMPLE_BYTES);
    file.set_len(MAX_SAMPLE_BYTES + 1).unwrap();
    assert_fails(&add(&sandbox, "new", &["large.log"], ""), 2, &["larger than"]);
}

#[test]
fn add_records_a_case_that_fails_today_without_approving_it() {
    let sandbox = Sandbox::default();
    assert_fails(&add(&sandbox, "acme--build", &["--must-keep", FACT], log()), 1, &["lost a must-survive line"]);
    assert!(!sandbox.home().join(CASE).join("result.txt").exists());
    install(&sandbox, USER, "acme.toml", rule("acme", "steps"));
    assert_fails(&check(&sandbox), 1, &["1 unapproved"]);
    sandbox.run(&["golden", "review"], "a\n").ok();
    check(&sandbox).ok();
}

#[test]
fn review_accepts_only_what_it_is_told_to() {
    let sandbox = approved();
    let before = read(&sandbox, "result.txt");
    install(&sandbox, USER, "acme.toml", rule("acme", "bakes"));
    assert_fails(&check(&sandbox), 1, &["acme--build: changed", "\n-[squelch", "\n+[squelch"]);
    for answers in ["r\n", "q\n", "", "what?\n\n"] {
        assert_fails(&sandbox.run(&["golden", "review"], answers), 1, &["0 accepted"]);
        assert_eq!(read(&sandbox, "result.txt"), before);
    }
    sandbox.run(&["golden", "review"], "what?\na\n").ok();
    assert_has(&read(&sandbox, "result.txt"), &["bakes"]);
    check(&sandbox).ok();
}

#[test]
fn the_loss_of_a_must_survive_line_cannot_be_accepted() {
    let sandbox = approved();
    let before = read(&sandbox, "result.txt");
    install(&sandbox, USER, "acme.toml", rule("acme", "steps").replace("150:", "50:"));
    for args in [&["golden", "review"][..], &["golden", "review", "--accept"]] {
        assert_fails(&sandbox.run(args, "a\n"), 1, &[&format!("lost a must-survive line: {FACT}"), "1 cannot be"]);
        assert_eq!(read(&sandbox, "result.txt"), before);
    }
    // Nor does it help to overwrite the approved result.
    sandbox.write(&format!("{CASE}/result.txt"), reduce(&sandbox, &[]).stdout);
    let report = sandbox.run(&["golden", "check", "--json"], "").json();
    assert_eq!(report["goldens"][0]["changes"], serde_json::json!([]));
    assert_eq!(report["goldens"][0]["breaches"], serde_json::json!([{"kind": "lost", "text": FACT}]));
}

#[test]
fn facts_ignore_colour_and_spacing_but_not_spelling() {
    let sandbox = approved();
    edit_case(&sandbox, "must_keep", ["\x1b[1mstep   150:\x1b[0m\tbaked"]);
    check(&sandbox).ok();
    edit_case(&sandbox, "must_keep", ["step 150: caked"]);
    assert_fails(&check(&sandbox), 1, &["is not in output.txt"]);
}

#[test]
fn the_budget_exactness_and_the_rules_are_asserted() {
    let sandbox = approved();
    edit_case(&sandbox, "rules", ["other"]);
    assert_fails(&check(&sandbox), 1, &["rules were [other], now [acme"]);
    edit_case(&sandbox, "kind", "exact");
    assert_fails(&check(&sandbox), 1, &["an exact output was changed"]);
    edit_case(&sandbox, "command", "cat build.log");
    sandbox.run(&["golden", "review", "--accept"], "").ok();
    edit_case(&sandbox, "kind", "noisy");
    assert_fails(&sandbox.run(&["golden", "review", "--accept"], ""), 1, &["over budget", "0 accepted"]);
}

#[test]
fn goldens_ignore_the_users_limits_and_a_checkouts_line_ends() {
    let sandbox = approved();
    sandbox.write(".config/squelch/config.toml", "max_chars = 120\nmax_lines = 4\n");
    sandbox.write(&format!("{CASE}/result.txt"), read(&sandbox, "result.txt").replace('\n', "\r\n"));
    feed(sandbox.command(&["golden", "check"]).env("SQUELCH_MAX_CHARS", "100").env("NOISEGATE_DISABLE", "1"), "").ok();
}

#[test]
fn a_name_selects_by_golden_tool_or_glob() {
    let sandbox = approved();
    add(&sandbox, "acme-lint--build", &[], log()).ok();
    install(&sandbox, USER, "acme.toml", rule("acme", "bakes"));
    let accepted = sandbox.run(&["golden", "review", "--accept", "--json", "--name", "acme"], "").ok().json();
    assert_eq!(accepted["accepted"], serde_json::json!(["acme--build"]));
    sandbox.run(&["golden", "check", CASE], "").ok();
    assert_fails(&sandbox.run(&["golden", "check", "-n", "*--build"], ""), 1, &["1 passed, 1 changed"]);
    assert_fails(&sandbox.run(&["golden", "check", "-n", "acm"], ""), 2, &["no golden has the name"]);
}

#[test]
fn a_check_that_cannot_be_made_in_full_is_an_error() {
    assert_fails(&check(&Sandbox::default()), 2, &[".squelch/golden"]);
    let sandbox = approved();
    let broken = install(&sandbox, USER, "broken.toml", "id =");
    assert_fails(&check(&sandbox), 2, &["broken.toml:1"]);
    fs::remove_file(broken).unwrap();
    edit_case(&sandbox, "must_kep", ["x"]);
    assert_fails(&check(&sandbox), 2, &["case.json", "must_kep"]);
    edit_case(&sandbox, "format", 3);
    assert_fails(&check(&sandbox), 2, &["format 3 needs a newer Squelch"]);
    fs::remove_file(sandbox.home().join(CASE).join("case.json")).unwrap();
    assert_fails(&check(&sandbox), 2, &["case.json"]);
}

#[test]
fn diffs_are_coloured_unless_no_color_is_set() {
    let sandbox = approved();
    install(&sandbox, USER, "acme.toml", rule("acme", "bakes"));
    let mut command = sandbox.command(&["golden", "review"]);
    assert_has(&feed(command.env("CLICOLOR_FORCE", "1"), "").stdout, &["\x1b[31m-[squelch", "\x1b[32m+[squelch"]);
    assert!(!feed(command.env("NO_COLOR", "1"), "").stdout.contains('\x1b'));
}

#[test]
fn a_golden_of_each_format_opens() {
    for format in 1..=squelch::golden::FORMAT {
        let folder = repository().join(format!("tests/fixtures/golden-v{format}"));
        let run = Sandbox::default().run(&["golden", "check", folder.to_str().unwrap()], "");
        assert_has(&run.ok().stdout, &["1 passed"]);
    }
}

#[test]
fn an_output_that_comes_back_whole_is_a_kind_of_its_own() {
    let sandbox = Sandbox::default();
    assert_has(&add(&sandbox, "acme--build", &[], "error: no disk\n").ok().stdout, &["comes back whole"]);
    assert_has(&read(&sandbox, "case.json"), &[r#""kind": "whole""#]);
    check(&sandbox).ok();
    sandbox.write(&format!("{CASE}/output.txt"), log());
    assert_fails(&check(&sandbox), 1, &["should come back whole"]);

    sandbox.write(&format!("{CASE}/output.txt"), "error: no disk\n");
    sandbox.write(&format!("{CASE}/result.txt"), "error: no disk\n");
    edit_case(&sandbox, "kind", "noisy");
    assert_fails(&check(&sandbox), 1, &["nothing was cut"]);
    edit_case(&sandbox, "format", 1);
    check(&sandbox).ok();
}

#[test]
fn a_rules_larger_budget_is_honoured_and_a_golden_has_to_allow_it() {
    let sandbox = Sandbox::default();
    let rule = |chars| {
        let tables = format!("[[lines]]\nmatch = '^step'\nkeep = 'must'\n[budget]\nfailure = {{ chars = {chars} }}");
        install(&sandbox, USER, "acme.toml", bare("acme", &format!("[when]\nargv = ['acme']\n{tables}")));
    };
    let output = log().repeat(8);
    rule(30_000);
    let size = sandbox.run(&["reduce", "--command", "acme build", "--exit-code", "1"], &output).ok().stdout.len();
    assert!((25_000..=30_000).contains(&size), "{size}");
    assert_fails(&add(&sandbox, "acme--build", &[], &output), 1, &["over budget", "max_chars"]);
    add(&sandbox, "acme--build", &["--force", "--max-chars", "30000"], &output).ok();
    rule(2_000_000);
    assert_has(&sandbox.run(&["rules", "check"], "").stdout, &["larger than a result can be"]);
}
