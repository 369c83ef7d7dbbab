//! The built-in rules against the project's goldens.

use crate::support::{BINARY, Run, Sandbox, feed, repository};

fn with_goldens(args: &[&str]) -> Run {
    let folder = repository().join("golden");
    Sandbox::default().run(&[args, &[folder.to_str().unwrap()]].concat(), "")
}

#[test]
fn every_golden_gives_its_approved_result_and_keeps_its_facts() {
    let on_disk = std::fs::read_dir(repository().join("golden")).unwrap().flatten().filter(|case| case.path().is_dir());
    let run = with_goldens(&["golden", "check"]).ok();
    assert_eq!(run.stdout, format!("{} passed, 0 changed, 0 unapproved, 0 failed\n", on_disk.count()));
}

#[test]
fn a_copy_of_a_built_in_rule_changes_no_golden() {
    let rules = || ["tools", "common"].map(|kind| repository().join("rules").join(kind).read_dir().unwrap());
    let copies: Vec<_> = rules().into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    // With every other rule copied, a layer could also change which of two goes first.
    for (folder, first, step) in [("copies", 0, 1), ("copies", 0, 2), (".config/squelch/rules", 1, 2)] {
        let sandbox = Sandbox::default();
        sandbox.write("copies/README", "");
        for path in copies.iter().skip(first).step_by(step) {
            sandbox.write(&format!("{folder}/{}", path.file_name().unwrap().display()), std::fs::read(path).unwrap());
        }
        let goldens = repository().join("golden");
        sandbox.run(&["--rules-dir", "copies", "golden", "check", goldens.to_str().unwrap()], "").ok();
    }
}

#[test]
fn every_built_in_pattern_is_reached_and_no_rules_collide() {
    let run = with_goldens(&["rules", "check", "--built-in", "--golden"]).ok();
    assert!(run.stdout.starts_with(&format!("Checked {} rule files", squelch_rules::FILES.len())), "{}", run.stdout);
    // A rule that no golden exercises is only a warning for users.
    assert!(run.stdout.ends_with(": 0 errors, 0 warnings.\n"), "{}", run.stdout);
}

#[test]
fn the_readme_shows_what_its_command_prints() {
    let readme = std::fs::read_to_string(repository().join("README.md")).unwrap();
    let line = readme.lines().find_map(|line| line.strip_prefix("cargo run -q -- ")).unwrap();
    let sandbox = Sandbox::default();
    let mut shell = sandbox.program("sh");
    let run = feed(shell.args(["-c", &format!("\"$0\" {line}"), BINARY]).current_dir(repository()), "").ok();
    assert!(readme.contains(&format!("```text\n{}```", run.stdout)), "{}", run.stdout);
    assert!(readme.replace(',', "").contains(&format!("gets {} characters", run.stdout.chars().count())));
}
