//! `squelch rewrite`, and its lines in real shells.

#[cfg(unix)]
mod shells;

use crate::support::Sandbox;

#[test]
fn prints_the_wrapped_line_and_exits_0() {
    let sandbox = Sandbox::default();
    let line = sandbox.run(&["rewrite", "pytest -k 'a b'"], "").ok().stdout;
    assert!(line.contains(" wrap -- pytest -k 'a b'") && line.ends_with('\n'), "{line}");
    assert_eq!(sandbox.run(&["rewrite", "pytest", "-k", "a b"], "").ok().stdout, line);
}

#[test]
fn prints_nothing_and_exits_1_for_any_other_line() {
    for line in ["cat f", "pytest | tail", "pytest 'x", ""] {
        let run = Sandbox::default().run(&["rewrite", line], "");
        assert_eq!((run.code, run.stdout.as_str(), run.stderr.as_str()), (Some(1), "", ""), "{line}");
    }
}

#[test]
fn says_why_when_asked() {
    let run = Sandbox::default().run(&["rewrite", "--why", "make; git diff"], "");
    assert_eq!((run.code, run.stdout.as_str()), (Some(1), ""));
    assert!(run.stderr.contains("stays exact") && run.stderr.contains("`git`"), "{}", run.stderr);
}

#[test]
fn names_the_limit_that_a_line_passes() {
    let run = Sandbox::default().run(&["rewrite", &"$(".repeat(10_000)], "");
    assert_eq!((run.code, run.stdout.as_str()), (Some(2), ""));
    assert!(run.stderr.contains("limit:command_depth"), "{}", run.stderr);
}

#[test]
fn a_user_rule_marks_a_command_as_safe() {
    let sandbox = Sandbox::default();
    assert_eq!(sandbox.run(&["rewrite", "verify"], "").code, Some(1));
    let rule = "schema = 1\nversion = 1\nid = 'verify'\ndescription = 'Our checks'\n[rewrite]\nargv = ['verify']\n";
    sandbox.write(".config/squelch/rules/verify.toml", rule);
    assert!(sandbox.run(&["rewrite", "verify"], "").ok().stdout.contains("wrap -- verify"));
}
