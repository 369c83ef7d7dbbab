use squelch::authoring::draft::{MAX_NOISE_TABLES, MIN_NOISE_LINES};

use super::*;

fn new(sandbox: &Sandbox, command: &str, more: &[&str], sample: impl AsRef<[u8]>) -> Run {
    sandbox.run(&[&["rules", "new", "--command", command], more].concat(), sample)
}

fn tables(draft: &Run) -> Vec<toml::Value> {
    let file: toml::Table = draft.stdout.parse().unwrap();
    file.get("lines").and_then(toml::Value::as_array).cloned().unwrap_or_default()
}

#[test]
fn a_saved_draft_cuts_the_noise_keeps_the_error_and_passes_the_check() {
    let sandbox = Sandbox::default();
    assert_has(&new(&sandbox, "acme build -j8", &["--save"], log()).ok().stdout, &["acme.toml", "1 kind of noise"]);
    let result = reduce(&sandbox, &[]).stdout;
    assert_has(&result, &["step lines]", "undefined symbol `frob`"]);
    sandbox.run(&["golden", "add", "acme--build", "--command", "acme build"], log()).ok();
    assert_has(&sandbox.run(&["rules", "check"], "").ok().stdout, &["0 errors, 0 warnings"]);

    let again = new(&sandbox, "acme build", &["--save", "--id", "acme"], log());
    assert_eq!(again.code, Some(2));
    assert_has(&again.stderr, &["acme.toml", "exists"]);
}

#[test]
fn drafts_from_real_output_are_valid_and_have_no_dead_pattern() {
    let sandbox = Sandbox::default();
    for name in ["apt-install--toolchain-ok", "bun-test--many-plus-one"] {
        let output = std::fs::read(crate::support::repository().join("golden").join(name).join("output.txt")).unwrap();
        let draft = new(&sandbox, "acme", &["--id", "acme"], &output).ok();
        assert!(!tables(&draft).is_empty(), "{name}");
        install(&sandbox, USER, "acme.toml", draft.stdout);
        sandbox.run(&["golden", "add", "acme--sample", "--command", "acme", "--force"], output).ok();
        assert_has(&sandbox.run(&["rules", "check"], "").stdout, &["0 errors, 0 warnings"]);
    }
}

#[test]
fn errors_and_secrets_are_never_proposed_as_noise() {
    let token = ["gh", "p_", &"a1B2c3D4e5F6".repeat(3)].concat();
    let sample = log() + &"error: the oven is cold\n".repeat(50) + &format!("using {token}\n").repeat(50);
    let draft = new(&Sandbox::default(), "acme", &[], sample).ok();
    assert_eq!(tables(&draft).len(), 1, "{}", draft.stdout);
    assert!(!draft.stdout.contains(&token));
}

#[test]
fn the_location_under_a_message_is_not_proposed_as_noise() {
    let warnings: String =
        (1..40).map(|line| format!("warning: unused flour\n  --> src/cake.ac:{line}:3\n\n")).collect();
    let draft = new(&Sandbox::default(), "acme", &[], warnings + &log()).ok();
    assert_eq!(tables(&draft).len(), 1, "{}", draft.stdout);
    assert_has(&draft.stdout, &["# 300 of 420 lines"]);
}

#[test]
fn quotes_and_control_characters_in_a_sample_stay_text() {
    let line = "copied ''' and \"\"\" to C:\\x [[lines]] \x7f\x01 # (done";
    let draft =
        new(&Sandbox::default(), "acme", &[], format!("{line}\n").repeat(20) + "error: it's ''' \"\"\" gone\n").ok();
    assert_eq!(tables(&draft).len(), 1, "{}", draft.stdout);
}

#[test]
fn only_frequent_lines_are_proposed_and_only_so_many() {
    let sandbox = Sandbox::default();
    let count = |sample: String| tables(&new(&sandbox, "acme", &[], sample).ok()).len();
    assert_eq!(count("warming the oven\n".repeat(MIN_NOISE_LINES as usize - 1)), 0);
    assert_eq!(count("warming the oven\n".repeat(MIN_NOISE_LINES as usize)), 1);
    let kinds =
        ('g'..).take(MAX_NOISE_TABLES + 1).map(|letter| format!("{letter}oo {letter}um {letter}ix\n").repeat(9));
    assert_eq!(count(kinds.collect()), MAX_NOISE_TABLES);
}

#[test]
fn the_draft_selects_the_tool_behind_wrappers_and_replaces_no_rule() {
    let sandbox = Sandbox::default();
    for (command, id, argv) in [
        ("sudo CI=1 /opt/bin/acme build --all", "acme", "acme build"),
        ("acme --all build", "acme", "acme"),
        ("pytest -v", "pytest-2", "pytest"),
    ] {
        let draft = new(&sandbox, command, &["--json"], log()).ok().json();
        assert_eq!((&draft["id"], &draft["argv"]), (&id.into(), &argv.into()));
    }
    assert_has(&new(&sandbox, "acme build; other", &[], log()).stderr, &["runs acme, other"]);
    assert_has(&new(&sandbox, "acme", &["--save", "--id", "../up"], log()).stderr, &["not a valid name"]);
    assert_has(&new(&sandbox, "acme", &[], "").stderr, &["stdin is empty"]);
}

#[test]
fn a_sample_in_any_encoding_gives_the_same_draft() {
    let sandbox = Sandbox::default();
    let clean = new(&sandbox, "acme", &[], log()).ok().stdout;
    for sample in encodings(&log()) {
        assert_eq!(new(&sandbox, "acme", &[], sample).stdout, clean);
    }
}

#[test]
fn a_draft_that_would_collide_or_never_cut_comes_with_a_warning() {
    let sandbox = Sandbox::default();
    assert_one_warning(&new(&sandbox, "pytest", &[], log()).ok(), &["squelch rules show pytest"]);
    assert_one_warning(&new(&sandbox, "cat build.log", &[], log()).ok(), &["no rule will cut", "`cat`"]);
    assert_eq!(new(&sandbox, "pytest", &["--id", "pytest"], log()).ok().stderr, "");
}

#[test]
fn labels_tell_the_tables_apart() {
    let sample = "[acme] fetch the shard\n".repeat(9) + &"[acme] link it\n".repeat(8);
    let labels = tables(&new(&Sandbox::default(), "acme", &[], sample).ok());
    let labels: Vec<_> = labels.iter().map(|table| table["label"].as_str().unwrap()).collect();
    assert_eq!(labels, ["fetch lines", "link lines"]);
}

#[test]
fn a_draft_loses_no_odd_line_that_stays_without_it_even_in_another_run() {
    let run = |odd: &[(usize, &str)]| -> String {
        let line = |at: usize| {
            let usual = format!("status=200 rows={} took={}ms", at * 37 % 900 + 1, at * 13 % 80 + 10);
            format!("sync table_{at} {}\n", odd.iter().find(|it| it.0 == at).map_or(usual.as_str(), |it| it.1))
        };
        (0..400).map(line).collect()
    };
    let odd = [
        (90, "status=500 rows=7 took=20ms"),
        (200, "status=200 rows=0 took=20ms"),
        (310, "status=200 rows=5 took=9400ms"),
    ];
    for sample in [run(&odd), run(&[])] {
        let sandbox = Sandbox::default();
        new(&sandbox, "acme", &["--save"], sample).ok();
        let result = sandbox.run(&["reduce", "--command", "acme", "--exit-code", "0"], run(&odd)).stdout;
        assert_has(&result, &[odd[0].1, odd[1].1, odd[2].1, " sync lines"]);
    }
}
