//! The built-in rules against the project's goldens.

use crate::support::{Run, Sandbox, repository};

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
fn every_built_in_pattern_is_reached_and_no_rules_collide() {
    let run = with_goldens(&["rules", "check", "--built-in", "--golden"]).ok();
    assert!(run.stdout.starts_with(&format!("Checked {} rule files", squelch_rules::FILES.len())), "{}", run.stdout);
    // A rule that no golden exercises is only a warning for users.
    assert!(run.stdout.ends_with(": 0 errors, 0 warnings.\n"), "{}", run.stdout);
}
