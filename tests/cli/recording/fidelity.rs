//! A recorded line prints the same bytes and ends the same way.

use std::os::unix::process::CommandExt;
use std::time::Duration;

use super::*;

#[track_caller]
fn assert_alike(project: &Project, shell: &Path, line: &str, marks: Marks) -> Ran {
    let (unaided, recorded) = (project.unaided(shell, line, marks), project.recorded(shell, line, marks));
    let case = format!("{} {marks:?}: {line}", shell.display());
    assert_eq!((recorded.text(), recorded.status), (unaided.text(), unaided.status), "{case}");
    assert_eq!(recorded.output, unaided.output, "{case}");
    recorded
}

#[test]
fn output_status_and_shell_state_are_those_of_the_unaided_line() {
    let project = Project::new();
    let lines = [
        "cat notes.txt; make test; echo \"status $?\"",
        "make test && echo yes || echo \"no $?\"; make ok || echo no && echo \"yes $?\"",
        "! make test && cat notes.txt; ! make ok; echo $?; ! make ok",
        "cd sub && export FOO='a b' && make ok; BAR=1; echo \"${PWD##*/} $FOO $BAR $# $!\"",
        "set -e; make test && echo no; ! make ok; cat notes.txt; make test; echo unreached",
        "set -eu; cat notes.txt; make test && echo no",
        "set -C -a; IFS=3; make test 2>&1 | tail -2; env | grep -c squelch; make ok",
        "cat <<A && make read <<-'B'; make ok # why\n$HOME\nA\n\t$HOME\n\tB\nno_such_program\nmake test;",
        "cat notes.txt &&\n  make \\\n ok &&\n  exit 7; echo unreached",
        "make bytes; cat notes.txt; make bytes | tail -1",
        "(cd sub && make test 2>&1 | tail -2; exit 5); echo \"$? ${PWD##*/}\"; { cd sub; make ok; } 2>&1; make ok",
        "make test 2>&1 | grep -v 5 | sort -r | head -3; make ok | grep absent",
        "make test >log 2>&1; make ok | tail -1 >>log; echo \"[$(make ok | tail -1)]\"; cat log; make ok",
        "for n in 1 2; do make ok; done; if make test; then :; fi; cat notes.txt; wait",
        "make ok; cat notes.txt; kill -TERM $$",
    ];
    for (shell, marks) in every_way() {
        for line in lines {
            assert!(!assert_alike(&project, &shell, line, marks).parts.is_empty(), "{line}");
        }
    }
}

#[test]
fn a_pipeline_s_statuses_are_unchanged() {
    let project = Project::new();
    let lines = [
        "make test 2>&1 | tail -1; echo \"$? ${PIPESTATUS[*]} ${pipestatus[*]}\"; cat notes.txt",
        "cd . && make test |& grep absent | tail -1 || echo no; echo \"${PIPESTATUS[*]} ${pipestatus[*]}\"",
        "set -o pipefail; make test 2>&1 | tail -1; echo $?; make ok | tail -1; echo $?; make ok | grep absent",
        "set -eo pipefail; make test 2>&1 | tail -1; echo unreached",
    ];
    for (shell, marks) in every_way().filter(|(shell, _)| !shell.ends_with("dash")) {
        for line in lines {
            assert_alike(&project, &shell, line, marks);
        }
    }
}

#[test]
fn head_still_ends_its_producer_at_the_next_write() {
    let project = Project::new();
    for shell in shells() {
        for line in ["make endless | head -2", "make late | head -1"] {
            let ran = project.recorded(&shell, line, Marks::ByOffset);
            assert!(ran.status.success() && ["again\nagain\n", "first\n"].contains(&ran.text().as_str()));
            assert_eq!(ran.parts[0].piped.as_ref().unwrap().status, None, "losing the reader is no failure");
            assert!(!project.path("finished").exists());
        }
    }
}

#[test]
fn without_the_binary_or_the_folder_the_line_runs_as_typed() {
    let line = "cat notes.txt; rm -rf it*link the\\ \\\"desk\\\"; make test 2>&1 | tail -2; make test";
    for (shell, marks) in every_way() {
        let (recorded, unaided) =
            (Project::new().recorded(&shell, line, marks), Project::new().unaided(&shell, line, marks));
        assert_eq!((recorded.text(), recorded.status), (unaided.text(), unaided.status));
        assert!(recorded.parts.is_empty());
    }
}

#[test]
fn a_sourced_script_neither_shows_a_mark_nor_gets_one_in_its_file() {
    let project = Project::new();
    project.0.write("trace.sh", "set -x");
    project.0.write("redirect.sh", "exec >log");
    for (shell, marks) in every_way() {
        assert!(!project.recorded(&shell, ". ./trace.sh; make ok; cat notes.txt", marks).text().contains("squelch"));
        project.recorded(&shell, ". ./redirect.sh; make read; cat notes.txt; make read", marks);
        assert_eq!(fs::read_to_string(project.path("log")).unwrap(), "one\ntwo\n");
    }
}

#[test]
fn a_timeout_loses_neither_output_nor_boundaries() {
    for (shell, marks) in every_way() {
        let project = Project::new();
        let (mut command, recording) = project.prepare(&shell, "cat notes.txt; make hang | tail -1; echo no", marks);
        let file = File::options().append(true).create(true).open(project.path("output")).unwrap();
        let mut child = command.stdout(file).stderr(Stdio::null()).process_group(0).spawn().unwrap();
        let parts = || recording.parts(fs::metadata(project.path("output")).unwrap().len(), None);
        let copy = || fs::read_to_string(&parts().last()?.piped.as_ref()?.output).ok();
        squelch::deadline::poll(Duration::from_secs(60), || copy().filter(|copy| copy.ends_with("5\n"))).unwrap();
        rustix::process::kill_process_group(rustix::process::Pid::from_child(&child), rustix::process::Signal::KILL)
            .unwrap();
        child.wait().unwrap();
        assert_eq!(fs::read_to_string(project.path("output")).unwrap(), "one\ntwo\n");
        let ends: Vec<_> = parts().into_iter().map(|part| (part.end, part.status)).collect();
        assert_eq!((ends, copy().unwrap().as_str()), (vec![(8, Some(Status::Exit(0))), (8, None)], "1\n2\n3\n4\n5\n"));
    }
}

#[test]
fn bash_finds_its_line_through_the_start_up_file_and_shows_no_trace_of_it() {
    let project = Project::new();
    let line = "echo \"$0 $SHLVL $- [$BASH_ENV]\"; env | grep -ci squelch; nothing_here; make test";
    let desk = Desk::at(project.desk_folder());
    let run = |script: &str, startup: Option<&Path>| {
        let mut bash = project.program(Path::new("bash"));
        bash.args(["-c", script]).envs(startup.map(|file| ("BASH_ENV", file)));
        let ran = project.capture(bash, Marks::InStream);
        (ran.text(), ran.status.code())
    };
    let script = format!("true\neval {}\nstatus=$?; echo the host; exit $status", command::join(&[line.into()]));
    let plan = Plan::of(&CATALOG, line, Need::Parts).unwrap();
    let startup = desk.arm(&plan, &project.binary()).unwrap();
    assert_eq!(run("echo another line", Some(&startup)), run("echo another line", None));
    let (shown, code) = run(&script, Some(&startup));
    assert_eq!((shown.clone(), code), run(&script, None));

    let recording = desk.recording(line).unwrap();
    assert_eq!(recording.rest_of(&shown), Some("the host\n"));
    assert_eq!(recording.rest_of("the output of another run"), None);
    assert!(desk.arm(&plan, &project.binary()).is_err() && desk.recording(line).is_none(), "twins are not recorded");

    desk.arm(&plan, &project.binary()).unwrap();
    fs::remove_file(project.binary()).unwrap();
    assert_eq!(run(&script, Some(&startup)), (shown, code));
}
