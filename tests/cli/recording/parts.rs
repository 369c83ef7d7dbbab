//! What a recording says about a line's commands.

use super::*;

const FAILURE: &str = "1\n2\n3\nerror: it broke\n4\n5\n6\n7\n8\n9\n";

#[test]
fn each_command_that_ran_has_its_own_output_and_status() {
    let project = Project::new();
    let line =
        "cd . && cat <<EOF && make test && echo skipped || (cat notes.txt; make read <notes.txt; exit 4)\nedit\nEOF";
    for (shell, marks) in every_way() {
        let expected = [
            ("cat <<EOF\nedit\nEOF", "edit\n", Some(0)),
            ("make test", FAILURE, Some(2)),
            ("cat notes.txt", "one\ntwo\n", Some(0)),
            ("make read <notes.txt", "one\ntwo\n", Some(0)),
        ];
        assert_eq!(project.recorded(&shell, line, marks).pieces(), expected, "{shell:?} {marks:?}");
        let stopped = project.recorded(&shell, "set -e; cat notes.txt; make test; cat notes.txt", marks);
        assert_eq!(stopped.pieces(), [expected[2], expected[1]]);
    }
}

#[test]
fn a_filtered_job_leaves_a_copy_and_its_own_status() {
    let project = Project::new();
    for (shell, marks) in every_way() {
        let own_status = (!shell.ends_with("dash")).then_some(Status::Exit(2));
        for (line, filter) in [
            ("make test 2>&1 | tail -1", "tail"),
            ("(cd sub; make test 2>&1 | sort | grep absent); echo done", "grep"),
            ("make test 2>&1 | tail -1; echo $PIPESTATUS; cat notes.txt", "tail"),
        ] {
            let piped = project.recorded(&shell, line, marks).parts.remove(0).piped.unwrap();
            assert_eq!((piped.command.as_str(), piped.filter.as_str()), ("make test 2>&1", filter));
            assert_eq!(piped.status, own_status, "{shell:?} {line}");
            assert!(!piped.stops_line, "{shell:?} {line}");
            assert_eq!(fs::read_to_string(piped.output).unwrap(), FAILURE);
        }
        let mut stopped = project.recorded(&shell, "set -e; make test 2>&1 | grep absent; echo unreached", marks);
        assert!(stopped.parts.remove(0).piped.unwrap().stops_line, "{shell:?}");
    }
}

#[test]
fn only_a_job_whose_filter_prints_to_the_reader_is_copied() {
    for line in [
        "make test | tail -3 >log",
        "make test | tail -3 | python3 report.py",
        "make test | tee log",
        "make test | grep -c error",
        "make -n | head",
        "git log | head",
        "for n in 1 2; do make test | tail -3; done",
        "echo \"$(make test | tail -3)\"",
    ] {
        let steps = command::outline(&CATALOG, line).map(|outline| outline.steps).unwrap_or_default();
        assert!(steps.iter().all(|step| step.pipe.is_none()), "{line}");
    }
    for line in
        ["docker exec app pytest | tail", "(cd a && npm test) 2>&1 | tee log | sed -n 1,9p", "time cargo test | head"]
    {
        assert!(command::outline(&CATALOG, line).unwrap().steps[0].pipe.is_some(), "{line}");
    }
}

#[test]
fn a_task_that_may_wait_or_ask_is_copied_but_not_wrapped() {
    let is_copied = |job| command::outline(&CATALOG, &format!("{job} | tail")).unwrap().steps[0].pipe.is_some();
    for job in ["npx vitest", "yarn workspace web test", "npm run web:build", "pixi run test", "./test-unit.sh"] {
        assert!(is_copied(job) && command::rewrite(&CATALOG, job, &["wrap".into()]).is_none(), "{job}");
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
        "set -ex; cat a; make test",
        "set; make test",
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
    let project = Project::new();
    let (command, recording) = project.prepare(Path::new("bash"), "cat notes.txt; make test", Marks::ByOffset);
    let length = project.capture(command, Marks::ByOffset).output.len() as u64;
    assert_eq!((recording.parts(length, None).len(), recording.parts(length - 1, None).len()), (2, 0));
    assert_eq!(recording.parts(length + 1, None)[2].command, "cat notes.txt; make test", "no one command printed it");

    // As on a system without /proc, and after something has emptied the file.
    let mut mark = project.program(Path::new(BINARY));
    mark.args(["record", "mark"]).arg(recording.folder()).arg("1 0 0");
    assert!(project.capture(mark, Marks::ByOffset).status.success());
    assert!(recording.parts(length, None).is_empty());
}

#[test]
fn a_link_in_a_recording_is_not_followed() {
    let project = Project::new();
    let (command, recording) = project.prepare(Path::new("bash"), "make test | tail -1", Marks::ByOffset);
    let length = project.capture(command, Marks::ByOffset).output.len() as u64;
    let copy = recording.parts(length, None).remove(0).piped.unwrap().output;
    fs::remove_file(&copy).unwrap();
    symlink(project.path("notes.txt"), copy).unwrap();
    assert!(recording.parts(length, None)[0].piped.is_none());
}
