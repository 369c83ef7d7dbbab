use squelch_engine::command::classify;

use crate::CATALOG;

fn invocations(line: &str) -> Vec<String> {
    classify(&CATALOG, &line.into()).invocations.iter().map(|invocation| invocation.argv.join(" ")).collect()
}

#[test]
fn finds_the_program_behind_wrappers() {
    for line in [
        ".venv/bin/pytest -q",
        "A=1 'pytest.exe' -q 2>&1",
        "sudo -nEu root B=2 pytest -q",
        "env -u A -i B=2 timeout -s KILL 5m nice -n 5 pytest -q",
        "env -S 'pytest -q'",
        "uv run --with a --frozen python3.12 -X dev -m pytest -q",
        "python -mpytest -q",
        "coverage run -m pytest -q",
        "bash -euo pipefail -c 'cd a && pytest -q'",
        "bash -s x <<EOF\npytest -q\nEOF",
        "ssh -p 22 host 'cd a;' pytest -q",
        "docker compose -f a.yml exec -T -e A=1 web pytest -q",
        "docker run --rm -v a:b --name x image pytest -q",
        "kubectl -n a exec pod -c main -- pytest -q",
        "xargs -n 1 pytest -q",
        "find . -name x -exec pytest -q \\;",
        "fd -e py --exec=pytest -q",
        "npx -y -p a pytest -q",
        "/opt/squelch wrap --store --owner S1 -- pytest -q",
    ] {
        assert_eq!(invocations(line).last().unwrap(), "pytest -q", "{line}");
    }
}

#[test]
fn lists_in_order_the_programs_that_may_be_heard() {
    assert_eq!(invocations("a | sudo b | c; d"), ["a", "sudo b", "b", "c", "d"]);
    assert_eq!(invocations("a >x 2>&1; b &>x; c >x; d $(e)"), ["c", "d $(e)"]);
    assert_eq!(invocations("echo $(a)"), ["echo $(a)", "a"]);
    assert_eq!(invocations("command -v a"), ["command -v a"]);
}

#[test]
fn knows_when_the_status_may_hide_a_failure() {
    for line in [
        "a | tail",
        "a || true",
        "a; echo $?",
        "a && cd x; b",
        "! a",
        "a &",
        "sh -c 'a | b'",
        "for x in 1 2; do a; done",
    ] {
        assert!(classify(&CATALOG, &line.into()).masks_status, "{line}");
    }
    for line in ["a", "a;", "a && b", "cd x; . env; a 2>&1", "cd x || exit\na", "echo y | a", "(a)", "a $(b | c)"] {
        assert!(!classify(&CATALOG, &line.into()).masks_status, "{line}");
    }
}
