//! What a recording says about a line's commands.

use squelch_engine::intercept;

use super::*;

const FAILURE: &str = "1\n2\n3\nerror: it broke\n4\n5\n6\n7\n8\n9\n";

#[test]
fn each_command_that_ran_has_its_own_output_and_status() {
    let project = Project::new();
    let line =
        "cd . && cat <<EOF && make test && echo skipped || (cat notes.txt; make read <notes.txt; exit 4)\nedit\nEOF";
    for (shell, way) in every_way() {
        let expected = [
            ("cat <<EOF\nedit\nEOF", "edit\n", Some(0)),
            ("make test", FAILURE, Some(2)),
            ("cat notes.txt", "one\ntwo\n", Some(0)),
            ("make read <notes.txt", "one\ntwo\n", Some(0)),
        ];
        assert_eq!(project.recorded(&shell, line, way).pieces(), expected, "{shell:?} {way:?}");
        let stopped = project.recorded(&shell, "cat notes.txt; make test || exit; cat notes.txt", way);
        assert_eq!(stopped.pieces(), [expected[2], expected[1]]);
    }
}

#[test]
fn a_filtered_job_leaves_a_copy_and_its_own_status() {
    let project = Project::new();
    for (shell, way) in every_way() {
        let own_status = (!shell.ends_with("dash")).then_some(Status::Exit(2));
        for (line, filter) in [
            ("make test 2>&1 | tail -1", "tail"),
            ("(cd sub; make test 2>&1 | tee log | grep absent); echo done", "grep"),
            ("make test 2>&1 | tail -1; echo $PIPESTATUS; cat notes.txt", "tail"),
        ] {
            let piped = project.recorded(&shell, line, way).parts.remove(0).piped.unwrap();
            assert_eq!((piped.command.as_str(), piped.filter.as_str()), ("make test 2>&1", filter));
            assert_eq!(piped.status, own_status, "{shell:?} {line}");
            assert!(!piped.stops_line, "{shell:?} {line}");
            assert_eq!(copied(&piped), FAILURE);
        }
    }
}

#[test]
fn only_a_job_whose_lines_reach_the_reader_as_they_are_is_copied() {
    for line in [
        "make test | tail -3 >log",
        "make test | tail -3 | python3 report.py",
        "make test | tee log",
        "make test | grep -c error",
        "make test | sed \"s/$PW/***/\" | tail",
        "make test | sed -n 's/token=.*//p'",
        "make test | grep -v \"$PW\"",
        "make test | grep -iv secret | tail",
        "make test | tail -9 | grep --invert-match secret",
        "make test | grep -P '^(?!.*secret)'",
        "make test | grep $FLAGS error",
        "make test | rg -r '***' secret",
        "make test | grep -o 'E[0-9]*' | sort | uniq -c",
        "make test | awk '{print $1}' | head",
        "make test | cut -c1-9 | tail",
        "make test | tail | cat -n",
        "make -n | head",
        "git log | head",
        "for n in 1 2; do make test | tail -3; done",
        "echo \"$(make test | tail -3)\"",
    ] {
        let steps = intercept::outline(&CATALOG, &line.into()).map(|outline| outline.steps).unwrap_or_default();
        assert!(steps.iter().all(|step| step.pipe.is_none()), "{line}");
    }
    for line in [
        "docker exec app pytest | tail",
        "(cd a && npm test) 2>&1 | tee log | tail -n 9",
        "time cargo test | head",
        "go test ./... 2>&1 | grep -E -A5 \"^(FAIL|ok)$\" | head -40",
    ] {
        assert!(intercept::outline(&CATALOG, &line.into()).unwrap().steps[0].pipe.is_some(), "{line}");
    }
}

#[test]
fn a_task_that_may_wait_or_ask_is_copied_but_not_wrapped() {
    let is_copied = |job| {
        intercept::outline(&CATALOG, &format!("{job} | tail").into()).is_some_and(|it| it.steps[0].pipe.is_some())
    };
    for job in ["npx vitest", "yarn workspace web test", "npm run web:build", "pixi run test", "./test-unit.sh"] {
        assert!(is_copied(job) && intercept::rewrite(&CATALOG, &job.into(), &["wrap".into()]).is_err(), "{job}");
    }
    assert!(is_copied("npm test -- --watchAll=false"));
    for other in ["npm test -- --watchAll", "npm run web:test:watch", "npm run dev", "yarn why test", "ls build"] {
        assert!(!is_copied(other), "{other}");
    }
}

#[test]
fn a_line_is_left_alone_if_marks_could_change_it_mislead_or_gain_nothing() {
    for line in [
        "server & cat a; make test",
        "exec >log; cat a; make test",
        "cat a; make test |& tail",
        "cat a; make &>>log; make test",
        "set -ex; cat a; make test",
        "set -e; cat a; make test",
        "set; make test",
        "make test; cat <<EOF\nline\\\nEOF\ncat a",
        "make test; cat <<EOF\nnever closed",
        "make test; echo ${_##*/}; cat a",
        "make test; echo $BASH_COMMAND `cat a`",
        "make && cat x && pgrep -f absent",
        "make test; sudo pkill -f server",
        "make test | tail; code=${PIPESTATUS[0]}",
        "while make test; do cat a; done; cat b",
        "make test; \"$NEXT\"",
        "cat a; ls",
        "trap 'cat log' EXIT; cat a; make test",
        "show() { cat a; }; show; make test",
        "text=$(cat a); make test; echo \"$text\"",
        "make test; cat a >/dev/stdout",
        "cat a; make test > >(tee log)",
        "mkdir a && cd $_ && make test; cat a",
        "make test | tail; cat ${PIPESTATUS[0]}.log",
        "cat a; make test \\",
        "cat a; NOISEGATE_BYPASS=1 make test",
        "cat a; make test; (",
        "cd a && make test",
        "cat a; grep b c",
    ] {
        assert!(Plan::of(&CATALOG, line, Need::Parts).is_none(), "{line}");
    }
    assert!(Plan::of(&CATALOG, "cd a && make test", Need::WholeOutput).is_some());
}

#[test]
fn notes_that_do_not_fit_the_output_give_no_parts() {
    let (project, line) = (Project::new(), "cat notes.txt; make test");
    let length = project.capture(project.prepare(Path::new("bash"), line, Way::IntoFile).unwrap(), Way::IntoFile);
    let (length, recording) = (length.output.len() as u64, project.recording(line).read());
    assert_eq!((recording.parts(length, None).len(), recording.parts(length - 1, None).len()), (2, 0));
    assert_eq!(recording.parts(length + 1, None)[2].command.as_str(), line, "no one command printed it");

    project.0.write("empty.sh", ": >output");
    assert!(
        project.recorded(Path::new("bash"), "make test; sh empty.sh; cat notes.txt", Way::IntoFile).parts.is_empty()
    );
}

#[test]
fn a_link_in_a_recording_is_not_followed() {
    let (project, line) = (Project::new(), "make test | tail -1");
    let ran = project.capture(project.prepare(Path::new("bash"), line, Way::IntoFile).unwrap(), Way::IntoFile);
    let (recording, length) = (project.recording(line), ran.output.len() as u64);
    let copy = recording.folder().join("pipe-1");
    fs::remove_file(&copy).unwrap();
    symlink(project.path("notes.txt"), copy).unwrap();
    assert!(recording.read().parts(length, None)[0].piped.is_none());
}
