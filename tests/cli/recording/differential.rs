//! Generated lines, run with and without recording, give the same status, output, files and variables.

use std::cell::Cell;
use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::*;

const CASES: u32 = 120;

/// Each ends the same way however the system schedules it.
const JOBS: &[&str] = &["make ok", "make test", "make test 2>&1", "make bytes", "FOO=1 make ok", "make quiet"];
const FILTERS: &[&str] = &[
    "tail -2",
    "grep error:",
    "grep -E 'absent$|^4' 2>&1",
    "tee kept | tail -n 1",
    "grep '^5' | tail -1",
    "grep -v '^5' | tail -1",
    "sed s/^e/E/ | tail -1",
    "tail -1 >log",
];
const OTHERS: &[&str] = &[
    "cat notes.txt",
    "cat absent",
    "true",
    "false",
    "no_such_program",
    "echo \"status $?\"",
    "echo \"${PIPESTATUS:-none} ${pipestatus:-none}\"",
    "echo $A \"${FOO:-unset}\" \\\n continued",
    "A='x y'",
    "A=$(cat absent 2>/dev/null)",
    "export FOO=exported",
    "IFS='\n'",
    "IFS=2",
    "cd sub",
    "touch made",
    "make ok >>log 2>&1",
    "make endless | head -2",
    "make big | head -1",
    "exit",
    "exit 3",
    "echo 'quoted; && | ) }' # a comment\ntrue",
    "cat <<'EOF' >edited && make read <<-END\n$A \\\n) ; &&\nEOF\n\t$A\n\tEND\ntrue",
    "for A in 1 2; do make ok; done",
    "if make test; then echo yes; else echo no; fi",
    "ls no*match",
    "make quiet | grep no*match",
    "later",
    ". ~/state.sh",
    ". ~/errexit.sh",
    ". ~/errexit.sh",
    ". ~/pipefail.sh",
    ". ~/nounset.sh",
    ". ~/allexport.sh",
    ". ~/trap.sh",
    ". ~/redirect.sh",
    ". ~/alias.sh",
];
/// A line with one of these must either stay unrecorded or be right.
const AWKWARD: &[&str] = &[
    "set -e",
    "set -o pipefail",
    "echo ${_##*/}",
    "echo $_ $LINENO",
    "cat <<EOF\nline\\\nEOF\nmake ok\nEOF\ntrue",
    "echo `make ok`",
    "! make ok",
    "trap 'echo bye' EXIT",
    "exec >log",
    "show() { cat notes.txt; }",
    "alias true=false",
    "case a in a) make ok;; esac",
    "pgrep -fc __squelch_mark_[x]",
];
/// What a sourced file or a host's script may have done to the shell.
const STATES: &[(&str, &str)] = &[
    ("plain", ""),
    ("errexit", "set -e"),
    ("pipefail", "(set -o pipefail) 2>/dev/null && set -o pipefail; :"),
    ("nounset", "set -u"),
    ("allexport", "set -a"),
    ("noclobber", "set -C; IFS=0"),
    ("trap", "trap 'echo \"bye $?\"' EXIT"),
    ("redirect", "exec >>~/redirected 2>&1"),
    ("alias", "[ -z \"${BASH-}\" ] || shopt -s expand_aliases; alias later='true &'"),
];
/// Prints the shell's variables. The `_` of the environment is whatever ran last.
const STATE: &str = "echo \"[${A-}] [${IFS-}] $PWD $# $-\"; env | grep -v '^_=' | sort";

fn step() -> impl Strategy<Value = String> {
    let piped = (select(JOBS), select(FILTERS)).prop_map(|(job, filter)| format!("{job} | {filter}"));
    let of = |steps| select(steps).prop_map(String::from);
    let simple = prop_oneof![8 => of(JOBS), 6 => piped, 20 => of(OTHERS), 1 => of(AWKWARD)];
    simple.prop_recursive(2, 6, 2, |inner| {
        prop_oneof![
            6 => inner.clone(),
            1 => list(inner.clone()).prop_map(|list| format!("( {list})")),
            1 => list(inner).prop_map(|list| format!("{{ {list}\n}} 2>&1")),
        ]
    })
}

fn list(step: impl Strategy<Value = String> + Clone) -> impl Strategy<Value = String> {
    let joint = select(&["; ", "\n", " && ", " && ", " &&\n", " || "][..]);
    let rest = prop::collection::vec((joint, step.clone()), 1..5);
    (step, rest).prop_map(|(first, rest)| rest.iter().fold(first, |line, (joint, step)| line + joint + step))
}

/// All that a run leaves behind, in a new project.
fn outcome(state: &str, run: impl FnOnce(&Project) -> Option<Ran>) -> Option<String> {
    let project = Project::new();
    STATES.iter().for_each(|(name, text)| drop(project.0.write(&format!("{name}.sh"), text)));
    for (name, text) in [("before.sh", state), ("state.sh", STATE), ("after.sh", STATE)] {
        project.0.write(name, text);
    }
    let ran = run(&project)?;
    let text = |bytes: &[u8]| {
        bytes.escape_ascii().to_string().replace(&project.0.home().file_name().unwrap().to_string_lossy()[..], "")
    };
    let entries = ["", "sub"].into_iter().flat_map(|folder| project.path(folder).read_dir().unwrap().flatten());
    let files: BTreeMap<_, _> = entries
        .filter(|entry| entry.file_type().unwrap().is_file())
        .map(|entry| (text(entry.path().as_os_str().as_encoded_bytes()), text(&fs::read(entry.path()).unwrap())))
        .filter(|(name, _)| !name.ends_with(".sh"))
        .collect();
    Some(format!("{}: {} {files:?}", ran.status, text(&ran.output)))
}

#[test]
fn a_recorded_line_does_what_the_unaided_one_does() {
    let cases = std::env::var("PROPTEST_CASES").map_or(CASES, |cases| cases.parse().unwrap());
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(22),
        failure_persistence: None,
        max_shrink_iters: 60,
        ..Config::default()
    };
    let state = prop_oneof![Just(STATES[0]), select(STATES)];
    let way = select(&[Way::Direct, Way::Script, Way::IntoFile][..]);
    let recorded = Cell::new(0);
    let verdict = TestRunner::new(config).run(&(list(step().boxed()), state, way), |(line, (_, state), way)| {
        for shell in shells() {
            let Some(ours) = outcome(state, |project| project.try_recorded(&shell, &line, way)) else { return Ok(()) };
            let theirs = outcome(state, |project| Some(project.unaided(&shell, &line, way)));
            prop_assert_eq!(Some(ours), theirs, "in {:?}", shell);
        }
        recorded.set(recorded.get() + 1);
        Ok(())
    });
    verdict.unwrap_or_else(|error| panic!("{error}"));
    assert!(recorded.get() * 3 > cases, "only {} lines were recorded", recorded.get());
}
