//! A recorded line prints the same bytes and ends the same way.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::time::Duration;

use super::*;

#[track_caller]
fn assert_alike(project: &Project, shell: &Path, line: &str, way: Way) -> Ran {
    let (unaided, recorded) = (project.unaided(shell, line, way), project.recorded(shell, line, way));
    let case = format!("{} {way:?}: {line}", shell.display());
    assert_eq!((recorded.text(), recorded.status), (unaided.text(), unaided.status), "{case}");
    assert_eq!(recorded.output, unaided.output, "{case}");
    recorded
}

#[test]
fn ordinary_chains_are_recorded_and_unchanged() {
    let project = Project::new();
    let lines = [
        "cat notes.txt; make test; echo \"status $?\"",
        "cd sub && export FOO='a b' && make ok; BAR=1; echo \"$FOO $BAR\"; pwd",
        "IFS=3; make test 2>&1 | tail -2; env | grep -ci squelch; make ok",
        "cat <<A && make read <<-'B'; make ok # why\n$HOME\nA\n\t$HOME\n\tB\nno_such_program\nmake test;",
        "cat notes.txt &&\n  make \\\n ok &&\n  exit 7; echo unreached",
        "(cd sub && make test 2>&1 | tail -2; exit 5); echo \"$?\"; { cd sub; make ok; } 2>&1; make ok",
        "make test >log 2>&1; make ok | tail -1 >>log; echo \"[$(make ok | tail -1)]\"; cat log; make ok",
        "make ok; cat notes.txt; sh -c 'kill -TERM $PPID' 2>/dev/null; true",
    ];
    for (shell, way) in every_way() {
        for line in lines {
            assert!(!assert_alike(&project, &shell, line, way).parts.is_empty(), "{line}");
        }
    }
}

#[test]
fn a_pipeline_s_statuses_are_unchanged() {
    let project = Project::new();
    let lines = [
        "make test 2>&1 | tail -1; echo \"$? ${PIPESTATUS[*]} ${pipestatus[*]}\"; cat notes.txt",
        "cd . && make test 2>&1 | grep absent | tail -1 || echo no; echo \"${PIPESTATUS[*]} ${pipestatus[*]}\"",
        "set -o pipefail; make test 2>&1 | tail -1; echo $?; make ok | tail -1; echo $?; make ok | grep absent",
        "set -o pipefail; make big | head -1",
        "make big | head -1; echo \"${PIPESTATUS[*]} ${pipestatus[*]}\"",
    ];
    for (shell, way) in every_way().filter(|(shell, _)| !shell.ends_with("dash")) {
        for line in lines {
            assert_alike(&project, &shell, line, way);
        }
    }
}

#[test]
fn a_shell_with_unusual_options_or_aliases_runs_the_line_as_typed() {
    let project = Project::new();
    let alias = "[ -z \"$BASH\" ] || shopt -s expand_aliases; alias later='true &'";
    for before in ["set -e", "set -x", "set -a", alias] {
        project.0.write("before.sh", before);
        for (shell, way) in every_way().filter(|(_, way)| *way != Way::Direct) {
            let ran = assert_alike(&project, &shell, "cat notes.txt && make test; touch released; later", way);
            assert!(ran.parts.is_empty(), "{before} in {shell:?}");
        }
    }
}

#[test]
fn errexit_from_a_sourced_file_still_stops_the_line() {
    for (shell, way) in every_way().filter(|(_, way)| *way != Way::IntoFile) {
        let project = Project::new();
        project.0.write("strict.sh", "set -e");
        let ran = assert_alike(&project, &shell, ". ./strict.sh; cat notes.txt && make test; touch released", way);
        assert!(ran.status.code() == Some(2) && !project.path("released").exists(), "{shell:?}");
    }
}

#[test]
fn head_still_ends_its_job_where_it_would_have() {
    let project = Project::new();
    for shell in shells() {
        for line in ["make endless | head -2", "make late | head -1", "make big | head -1"] {
            let ran = project.recorded(&shell, line, Way::IntoFile);
            assert!(ran.status.success() && ["again\nagain\n", "first\n", "1\n"].contains(&ran.text().as_str()));
            let piped = ran.parts[0].piped.as_ref().unwrap();
            assert!(piped.is_cut_short && piped.status != Some(Status::Exit(0)), "{shell:?} {line}");
            assert!(!project.path("finished").exists());
        }
    }
}

#[test]
fn the_last_command_still_gets_the_shell_s_own_process() {
    let project = Project::new();
    project.0.write("parent.sh", "cat /proc/$PPID/comm");
    for shell in shells() {
        for line in ["make quiet && cat notes.txt && sh parent.sh", "make quiet; sh parent.sh"] {
            assert_alike(&project, &shell, line, Way::Direct);
        }
    }
}

/// Leaves `path` as a download or a full disk might.
fn damage(path: &Path, bytes: Option<usize>) {
    fs::remove_file(path).unwrap();
    if let Some(bytes) = bytes {
        feed(Command::new("sh").args(["-c", &format!("head -c {bytes} \"$0\" >\"$1\""), BINARY]).arg(path), "").ok();
        fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
    }
}

#[test]
fn with_a_binary_that_is_gone_empty_or_cut_short_the_line_runs_as_typed() {
    let line = "cat notes.txt; make test 2>&1 | tail -2; make test";
    for shell in shells() {
        for bytes in [None, Some(0), Some(1 << 20)] {
            let project = Project::new();
            let unaided = project.unaided(&shell, line, Way::IntoFile);
            let command = project.prepare(&shell, line, Way::IntoFile).unwrap();
            damage(&project.binary(), bytes);
            let recorded = project.capture(command, Way::IntoFile);
            assert_eq!((recorded.text(), recorded.status), (unaided.text(), unaided.status), "{shell:?} {bytes:?}");
            assert!(project.recording(line).read().parts(recorded.output.len() as u64, None).is_empty());
        }
    }
}

#[test]
fn a_sourced_script_neither_shows_a_mark_nor_gets_one_in_its_file() {
    let project = Project::new();
    project.0.write("trace.sh", "set -x");
    project.0.write("redirect.sh", "exec >log");
    for (shell, way) in every_way() {
        assert_alike(&project, &shell, "(. ./trace.sh; make ok; cat notes.txt)", way);
        let ran = project.recorded(&shell, ". ./redirect.sh; make read; cat notes.txt; make read", way);
        assert_eq!((fs::read_to_string(project.path("log")).unwrap().as_str(), ran.parts.len()), ("one\ntwo\n", 0));
    }
}

#[test]
fn a_timeout_loses_neither_output_nor_boundaries() {
    let line = "cat notes.txt; make hang | tail -1; echo no";
    for (shell, way) in every_way() {
        let project = Project::new();
        let mut command = project.prepare(&shell, line, way).unwrap();
        let mut child = command.stdout(project.output_file()).stderr(Stdio::null()).process_group(0).spawn().unwrap();
        let parts = || project.recording(line).read().parts(fs::metadata(project.path("output")).unwrap().len(), None);
        let copy = || Some(copied(parts().last()?.piped.as_ref()?));
        squelch::system::deadline::poll(Duration::from_secs(60), || copy().filter(|copy| copy.ends_with("5\n")))
            .unwrap();
        rustix::process::kill_process_group(rustix::process::Pid::from_child(&child), rustix::process::Signal::KILL)
            .unwrap();
        child.wait().unwrap();
        assert_eq!(fs::read_to_string(project.path("output")).unwrap(), "one\ntwo\n");
        let ends: Vec<_> = parts().into_iter().map(|part| (part.end, part.status)).collect();
        assert_eq!((ends, copy().unwrap().as_str()), (vec![(8, Some(Status::Exit(0))), (8, None)], "1\n2\n3\n4\n5\n"));
    }
}

#[test]
fn a_shell_finds_its_line_through_the_start_up_file_and_shows_no_trace_of_it() {
    let line = "echo \"$0 $SHLVL [$ZDOTDIR]\"; env | grep -ciE 'squelch|bash_env'; nothing_here; make test";
    let script = format!("true\neval {}\ncode=$?; echo the host; exit $code", command::join(&[line.into()]));
    for shell in shells().into_iter().filter(|shell| !shell.ends_with("dash")) {
        let project = Project::new();
        let announce =
            || project.1.announce(&project.folder(), Plan::of(&CATALOG, line, Need::Parts).unwrap(), &project.binary());
        let startup = announce().unwrap();
        let variable = if shell.ends_with("zsh") { ("ZDOTDIR", project.folder()) } else { ("BASH_ENV", startup) };
        let run = |script: &str, is_aided: bool| {
            let mut command = project.shell(&shell, script);
            command.envs(is_aided.then(|| variable.clone()));
            let ran = project.capture(command, Way::Script);
            (ran.text(), ran.status.code())
        };
        assert_eq!(run("echo another line", true), run("echo another line", false));
        let (shown, code) = run(&script, true);
        assert_eq!((shown.clone(), code), run(&script, false));

        let recording = project.recording(line).read();
        assert_eq!(recording.rest_of(&shown), Some("the host\n"));
        assert_eq!(recording.rest_of("the output of another run"), None);
        assert!(announce().is_err() && squelch::recording::folders_in(&project.folder()).count() == 0, "twins");

        announce().unwrap();
        for bytes in [Some(1 << 20), Some(0), None] {
            damage(&project.binary(), bytes);
            assert_eq!(run(&script, true), (shown.clone(), code), "{shell:?} {bytes:?}");
        }
    }
}
