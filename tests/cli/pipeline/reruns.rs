use squelch::conversation::runs::{MAX_FAILURES, MAX_RUNS, Runs};
use squelch::conversation::{ConversationId, MAX_FILES, Topic};

use super::*;
use crate::support::repository;

/// A run of 2,000 tests, in which these fail.
fn pytest(failing: impl IntoIterator<Item = usize>) -> String {
    let failing: Vec<usize> = failing.into_iter().collect();
    let verdict = |test| if failing.contains(&test) { "FAILED" } else { "PASSED" };
    let each = |line: &dyn Fn(usize) -> String| failing.iter().map(|&test| line(test)).collect::<String>();
    format!(
        "============================= test session starts ==============================\n{}\n\
         =================================== FAILURES ===================================\n{}\
         =========================== short test summary info ============================\n{}\
         ===================== {} failed, {} passed in 1.20s ======================\n",
        (0..2_000).map(|test| format!("test_cart.py::test_{test} {} [ 50%]\n", verdict(test))).collect::<String>(),
        each(&|test| format!(
            "________________________________ test_{test} ________________________________\n\n    def test_{test}():\n\
             >       assert total({test}) == 0\nE       assert {test} == 0\n\ntest_cart.py:{test}: AssertionError\n"
        )),
        each(&|test| format!("FAILED test_cart.py::test_{test} - assert {test} == 0\n")),
        failing.len(),
        2_000 - failing.len(),
    )
}

fn id(agent: &str) -> Option<ConversationId> {
    ConversationId::new("host", "session", agent)
}

fn run() -> ToolCall {
    let (command, cwd, status) = ("pytest -v".into(), Some("/project".into()), Some(Status::Exit(1)));
    ToolCall { conversation: id(""), command, cwd, status, ..ToolCall::default() }
}

fn marker(sandbox: &Sandbox, call: &ToolCall, output: &str) -> Option<String> {
    play(sandbox, call, output).text()?.lines().find(|line| line.contains("since the last run")).map(Into::into)
}

#[test]
fn a_second_run_says_what_changed_and_shows_the_new_failure() {
    let (sandbox, edited) = (Sandbox::default(), pytest((103..132).chain([1_500])));
    assert_eq!(marker(&sandbox, &run(), &pytest(100..132)), None);
    let text = || play(&sandbox, &run(), &edited).text().unwrap().into_owned();
    let (second, third, fourth) = (text(), text(), text());
    assert!(second.contains("\n[squelch: since the last run: 3 fixed, 1 new, 29 unchanged]\n"), "{second}");
    assert!(second.contains("assert 1500 == 0") && second.chars().count() <= 4_000, "{second}");
    assert!(third.contains("0 fixed, 0 new, 30 unchanged") && third == fourth, "{third}");
}

#[test]
fn only_a_finished_run_of_the_same_command_folder_and_agent_is_compared() {
    let output = pytest(100..132);
    for other in [
        ToolCall { conversation: id("subagent"), ..run() },
        ToolCall { conversation: None, ..run() },
        ToolCall { cwd: Some("/other".into()), ..run() },
        ToolCall { command: "pytest -v tests".into(), ..run() },
        ToolCall { status: Some(Status::Exit(124)), ..run() },
        ToolCall { status: None, ..run() },
    ] {
        let sandbox = Sandbox::default();
        play(&sandbox, &run(), &output);
        assert_eq!(marker(&sandbox, &other, &output), None, "{other:?}");
    }
}

#[test]
fn nothing_is_said_after_a_short_run_a_compaction_or_damage() {
    let output = pytest(100..132);
    let between: [&dyn Fn(&Sandbox); 3] = [
        &|sandbox| drop(play(sandbox, &run(), "1 error in 0.01s\n")),
        &|sandbox| settings(sandbox).conversations.forget(&id("").unwrap()),
        &|sandbox| settings(sandbox).conversations.update(&id("").unwrap(), Topic::Runs, |_| b"{\"ver".into()),
    ];
    for event in between {
        let sandbox = Sandbox::default();
        play(&sandbox, &run(), &output);
        event(&sandbox);
        assert_eq!(marker(&sandbox, &run(), &output), None);
        assert!(marker(&sandbox, &run(), &output).is_some());
    }
}

#[test]
fn failures_that_gave_way_to_other_ones_are_not_called_fixed() {
    let sandbox = Sandbox::default();
    play(&sandbox, &run(), pytest(100..132));
    assert_eq!(marker(&sandbox, &run(), &pytest([7])), None);
}

#[test]
fn a_command_is_known_again_in_a_chain_or_a_pipe_but_not_after_a_cd() {
    let (sandbox, output) = (Sandbox::default(), pytest(100..132));
    let within = |line: ToolCall| ToolCall { conversation: id(""), cwd: run().cwd, ..line };
    play(&sandbox, &run(), &output);
    let (edit, _) = chain(&[("sed -i s/a/b/ cart.py", "", 0), ("pytest -v", &output, 1)]);
    assert!(marker(&sandbox, &within(edit), &output).is_some());
    let fewer = pipes::piped(&sandbox, "pytest -v", &pytest(100..131), 1, "");
    assert!(marker(&sandbox, &within(fewer), "").is_some());
    let (moved, _) = chain(&[("cd other", "", 0), ("pytest -v", &output, 1)]);
    assert_eq!(marker(&sandbox, &within(moved), &output), None);
}

#[test]
fn a_folder_is_the_same_by_whichever_way_the_line_gets_there() {
    let output = pytest(100..132);
    for (cwd, command, is_same) in [
        ("/project/api", "pytest -v", true),
        ("/project/api", "cd /project/api && pytest -v 2>&1", true),
        ("/project/web", "cd ../api/; pytest -v", true),
        ("/project", "cd web && pytest -v", false),
        ("/project", "pytest -v", false),
        ("/project", "cd api && export SHARD=2 && pytest -v", false),
    ] {
        let sandbox = Sandbox::default();
        play(&sandbox, &ToolCall { command: "cd api && pytest -v".into(), ..run() }, &output);
        let again = ToolCall { cwd: Some(cwd.into()), command: command.into(), ..run() };
        assert_eq!(marker(&sandbox, &again, &output).is_some(), is_same, "{cwd}: {command}");
    }
}

#[test]
fn runs_of_one_line_in_two_folders_are_not_compared_with_each_other() {
    let (sandbox, api, web) = (Sandbox::default(), pytest(100..120), pytest(100..132));
    let (call, output) = chain(&[("pytest -v", &api, 1), ("pytest -v", &web, 1)]);
    let command = "(cd api && pytest -v); (cd web && pytest -v)".into();
    let call = ToolCall { conversation: id(""), cwd: run().cwd, command, ..call };
    assert_eq!([marker(&sandbox, &call, &output), marker(&sandbox, &call, &output)], [None, None]);
}

#[test]
fn a_run_is_outdated_by_one_whose_host_names_the_folder_after_its_cd() {
    let (sandbox, output) = (Sandbox::default(), pytest(100..132));
    let inside = ToolCall { cwd: Some("/project/api".into()), ..run() };
    play(&sandbox, &inside, &output);
    play(&sandbox, &ToolCall { command: "cd api && pytest -v".into(), ..inside.clone() }, "1 error in 0.01s\n");
    assert_eq!(marker(&sandbox, &inside, &output), None);
}

#[test]
fn concurrent_hooks_lose_no_update_and_the_folder_is_bounded_and_private() {
    let sandbox = Sandbox::default();
    let (conversations, main) = (settings(&sandbox).conversations, id("").unwrap());
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| conversations.update(&main, Topic::Runs, |old| [old, b"x"].concat()));
        }
    });
    assert_eq!(conversations.read(&main, Topic::Runs), b"xxxxxxxx");
    for agent in 0..MAX_FILES + 5 {
        conversations.update(&id(&agent.to_string()).unwrap(), Topic::Runs, |_| b"x".into());
    }
    let files: Vec<_> = sandbox.home().join("plugin-data/squelch/conversations").read_dir().unwrap().collect();
    assert_eq!(files.len(), MAX_FILES);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&files[0].as_ref().unwrap().metadata().unwrap()) & 0o777, 0o600);
}

#[test]
fn state_of_each_version_opens_and_stays_bounded() {
    let mut runs = Runs::parse(&std::fs::read(repository().join("tests/fixtures/conversation-runs-v1.json")).unwrap());
    assert_eq!(runs.failures(7), Some([(11, 0), (u64::MAX, 0)].into_iter().collect()));
    let frozen = Runs::parse(&std::fs::read(repository().join("tests/fixtures/conversation-runs-v2.json")).unwrap());
    assert_eq!(frozen.failures(7), Some([(11, 5), (u64::MAX, 1)].into_iter().collect()));
    runs.insert(8, &(0..=MAX_FAILURES as u64).zip(1..).collect());
    assert_eq!(runs.failures(8), None);
    (100..100 + MAX_RUNS as u64).for_each(|key| runs.insert(key, &(0..MAX_FAILURES as u64).zip(1..).collect()));
    assert!(runs.failures(7).is_none() && runs.failures(100).is_some());
}
