use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use squelch_engine::Catalog;

use crate::support::{BINARY, Run, Sandbox, feed, shells};

/// Prints 900 lines, then how it was run.
const NOISY: &str =
    "seq -f 'step %g is done' 900\necho \"error: in ${PWD##*/} with FOO=$FOO and $#: $*\" >&2\nexit 3\n";

struct Project(Sandbox);

impl Project {
    fn new() -> Self {
        let sandbox = Sandbox::default();
        let scripts = [("bin/pytest", "#!/bin/sh\n"), ("app/test.sh", "#!/bin/sh\n"), ("app/build.sh", "")];
        for (name, first_line) in scripts {
            // A child writes it: a file that this process has open for writing while another test forks cannot be run.
            let source = sandbox.write(&format!("{name}.txt"), format!("{first_line}{NOISY}"));
            std::fs::set_permissions(&source, PermissionsExt::from_mode(0o755)).unwrap();
            feed(sandbox.program("cp").arg(source).arg(name), "").ok();
        }
        let project = Self(sandbox);
        symlink(BINARY, project.binary()).unwrap();
        project
    }

    fn binary(&self) -> PathBuf {
        self.0.home().join("it's a $link")
    }

    /// Runs the rewritten `line` after `setup`, in each shell.
    fn run(&self, setup: &str, line: &str) -> Vec<Run> {
        self.run_behind(self.binary().to_str().unwrap(), setup, line)
    }

    fn run_behind(&self, binary: &str, setup: &str, line: &str) -> Vec<Run> {
        let wrapper = [binary, "wrap", "--"].map(String::from);
        let line = squelch_engine::intercept::rewrite(&Catalog::embedded(squelch_rules::FILES), &line.into(), &wrapper)
            .unwrap();
        let script = format!("PATH=$HOME/bin:$PATH\n[ -z \"$BASH\" ] || shopt -s expand_aliases\n{setup}\n{line}\n");
        let script = self.0.write("script", script);
        shells().iter().map(|shell| feed(self.0.program(shell).arg(&script), "")).collect()
    }
}

#[test]
fn the_command_runs_as_asked_and_the_shell_keeps_its_state() {
    let line = "cd app && export A=kept && FOO='1 2' pytest 'a  b' \"$A\" 2>&1; echo \"$? ${PWD##*/} $A [$FOO]\"";
    for run in Project::new().run("", line) {
        assert!(run.stdout.contains("error: in app with FOO=1 2 and 2: a  b kept\n"), "{run:?}");
        assert!(run.stdout.contains("[squelch") && run.stdout.ends_with("\n3 app kept []\n"), "{run:?}");
    }
}

#[test]
fn the_status_steers_the_line() {
    let project = Project::new();
    for (setup, line, code) in [
        ("", "pytest && exit 9", 3),
        ("", "(pytest) || exit 9", 9),
        ("set -e", "pytest; exit 9", 3),
        ("", "! pytest", 0),
    ] {
        project.run(setup, line).iter().for_each(|run| assert_eq!(run.code, Some(code), "{line}: {run:?}"));
    }
}

#[test]
fn a_script_named_by_its_path_is_wrapped() {
    let project = Project::new();
    // The second has no `#!` line, which a shell forgives.
    for line in ["app/test.sh x", "~/app/build.sh x"] {
        for run in project.run("", line) {
            assert!(run.code == Some(3) && run.stdout.contains("[squelch") && run.stdout.contains("1: x"), "{run:?}");
        }
    }
}

#[test]
fn a_function_or_an_alias_runs_in_place_of_the_file() {
    let project = Project::new();
    for setup in ["cd bin; pytest() { echo mine \"$@\"; }", "alias pytest='/bin/echo mine'"] {
        project.run(setup, "pytest -q").iter().for_each(|run| assert_eq!(run.stdout, "mine -q\n", "{setup}"));
    }
}

#[test]
fn the_original_runs_when_the_binary_is_gone() {
    let project = Project::new();
    std::fs::remove_file(project.binary()).unwrap();
    for run in [project.run("set -eu", "pytest 2>&1"), project.run("", "app/test.sh 2>&1")].iter().flatten() {
        assert_eq!((run.code, run.stdout.lines().count(), run.stderr.as_str()), (Some(3), 901, ""));
    }
}

#[test]
fn the_shell_reports_a_missing_program() {
    for run in Project::new().run("", "nose2") {
        assert!(run.code == Some(127) && run.stderr.contains("not found"), "{run:?}");
    }
}

#[test]
fn a_binary_named_without_a_path_is_looked_up() {
    let project = Project::new();
    symlink(BINARY, project.0.home().join("bin/present")).unwrap();
    for (binary, is_wrapped) in [("present", true), ("absent", false)] {
        for run in project.run_behind(binary, "", "pytest") {
            assert_eq!((run.code, run.stdout.contains("[squelch")), (Some(3), is_wrapped), "{run:?}");
        }
    }
}
