//! Codex's start-up file in real shells. `setsid` stands for Codex, which starts each shell in a session of its own.

#![cfg(target_os = "linux")]

use serde_json::json;

use super::{BUDGET, follow_hint, reply};
use crate::reduce::{ERROR, log};
use crate::support::{Run, Sandbox, feed};

fn installed() -> Sandbox {
    installed_for("text(await tools.exec_command({cmd: load('line'), yield_time_ms: 30000}))")
}

fn installed_for(script: &str) -> Sandbox {
    let sandbox = Sandbox::default();
    sandbox.run(&["install", "codex"], "").ok();
    for name in ["codex", "other"] {
        std::os::unix::fs::symlink("/usr/bin/setsid", sandbox.home().join(name)).unwrap();
    }
    let call = json!({"type": "custom_tool_call", "call_id": "c", "name": "exec", "input": script});
    let record = json!({"type": "response_item", "payload": call});
    sandbox.write(".codex/sessions/2026/01/01/rollout-s.jsonl", format!("{record}\n"));
    sandbox.write("build.log", log(900));
    sandbox.write(
        "Makefile",
        "test:\n\t@cat build.log; exit 1\nslow:\n\t@head -2 build.log; sleep 1; sed 1,2d build.log\n",
    );
    sandbox
}

fn run_as(sandbox: &Sandbox, parent: &str, argv: &[&str], variables: &[(&str, &str)]) -> Run {
    let mut command = sandbox.program(sandbox.home().join(parent));
    command.envs([("BASH_ENV", "~/.codex/squelch.sh"), ("SHLVL", "1"), ("CODEX_TOOL_CALL_ID", "exec-1")]);
    command.envs([("CODEX_SESSION_ID", "s"), ("CODEX_THREAD_ID", "s")]).envs(variables.iter().copied());
    feed(command.args(["--fork", "--wait"]).args(argv), "")
}

fn run(sandbox: &Sandbox, line: &str) -> Run {
    run_as(sandbox, "codex", &["bash", "-c", line], &[])
}

#[test]
fn a_failure_is_compacted_in_each_shell_and_nothing_else_about_the_shell_changes() {
    let sandbox = installed();
    let about = r#"echo "$0 $- $# $SHLVL ${BASH_ENV-unset}"; sh -c 'env | grep -i squelch'; missing"#;
    for (shell, flags) in [("bash", "-c"), ("bash", "-lc"), ("zsh", "-c"), ("zsh", "-lc")] {
        let failed = run_as(&sandbox, "codex", &[shell, flags, "make test"], &[]);
        assert!(failed.code == Some(2) && failed.stdout.contains(ERROR) && failed.stdout.len() <= BUDGET, "{failed:?}");
        assert!(follow_hint(&sandbox, &failed.stdout).contains("Compiling"));
        let bare = feed(sandbox.program(shell).env("SHLVL", "1").args([flags, about]), "");
        let ours = run_as(&sandbox, "codex", &[shell, flags, about], &[]);
        assert_eq!((ours.code, ours.stdout), (bare.code, bare.stdout + &bare.stderr));
    }
}

#[test]
fn the_line_is_found_behind_the_shell_that_restores_a_snapshot() {
    let sandbox = installed();
    for outer in ["bash", "zsh"] {
        for start in ["__CODEX_SNAPSHOT_OVERRIDE_0=; set -eu", "true ~/.codex/shell_snapshots/1.sh"] {
            let run = |line| run_as(&sandbox, "codex", &[outer, "-c", &format!("{start}\nexec bash -c '{line}'")], &[]);
            let failed = run("make test");
            assert!(failed.code == Some(2) && failed.stdout.contains(ERROR) && failed.stdout.len() <= BUDGET);
            assert!(run("cat build.log").ok().stdout == log(900));
        }
    }
}

#[test]
fn only_a_shell_that_codex_itself_started_is_touched() {
    let sandbox = installed();
    let whole = |run: Run| assert!(run.stdout == log(900), "{run:?}");
    whole(run_as(&sandbox, "other", &["bash", "-c", "make test"], &[]));
    whole(run_as(&sandbox, "codex", &["sh", "-c", "bash -c 'make test' | cat"], &[]));
    whole(run_as(&sandbox, "codex", &["bash", "-c", "make test"], &[("CODEX_THREAD_ID", "")]));
    whole(run_as(&sandbox, "codex", &["bash", "-c", "make test"], &[("CODEX_THREAD_ID", "unrecorded")]));
    whole(run_as(&sandbox, "codex", &["bash", "-c", "make test"], &[("SQUELCH_ENABLED", "false")]));
    assert_eq!(run(&sandbox, "./codex -fw bash -c 'make test' 2>&- | wc -l").stdout, "900\n");
}

#[test]
fn a_broken_pipe_ends_a_command_only_if_it_would_have() {
    let sandbox = installed();
    for (setting, status) in [("-", "141"), ("", "1")] {
        let line = "yes 2>/dev/null | head -0; echo ${PIPESTATUS[0]}";
        let script = format!("trap '{setting}' PIPE; ./codex -fw bash -c '{line}'");
        assert_eq!(run_as(&sandbox, "other", &["sh", "-c", &script], &[]).stdout.trim(), status);
    }
}

#[test]
fn a_search_of_the_process_table_does_not_find_squelch() {
    let run = run(&installed(), "grep -al wanted /proc/$PPID/cmdline");
    assert_eq!((run.code, run.stdout.as_str()), (Some(1), ""));
}

#[test]
fn the_hook_neither_folds_nor_counts_what_the_start_up_file_let_through() {
    let sandbox = installed();
    sandbox.write(".config/squelch/config.toml", "level = 'lean'");
    sandbox.write("notes.txt", log(200));
    let response = run(&sandbox, "cat notes.txt").ok().stdout;
    let stats = || sandbox.run(&["stats", "--json"], "").ok().stdout;
    let before = stats();
    let event = json!({
        "hook_event_name": "PostToolUse", "session_id": "s", "tool_name": "Bash",
        "tool_input": {"command": "cat notes.txt"}, "tool_response": response,
    });
    assert!(response == log(200) && reply(&sandbox, "codex", &event).is_null());
    assert_eq!(stats(), before);
}

#[test]
fn the_users_own_file_is_read_once_with_or_without_the_binary() {
    let sandbox = installed();
    sandbox.write("own \" file", "echo read\n");
    for _ in ["with", "without"] {
        for own in ["~/own \" file", "$HOME/own \" file"] {
            let run = run_as(&sandbox, "codex", &["bash", "-c", "echo ran"], &[("SQUELCH_BASH_ENV", own)]);
            assert_eq!(run.ok().stdout, "read\nran\n");
        }
        std::fs::remove_file(sandbox.home().join(".local/share/squelch/bin/squelch")).ok();
    }
}

#[test]
fn a_call_that_ends_before_the_model_looks_has_one_result() {
    let sandbox = installed();
    let result = run(&sandbox, "make slow").ok().stdout;
    assert!(result.contains(ERROR) && result.len() <= BUDGET && result.matches("ev_").count() == 1, "{result}");
    assert_eq!(sandbox.run(&["artifacts", "list"], "").ok().stdout.matches("ev_").count(), 1);
}

/// The model looks at once. `printed` comes in two parts, and the second waits until the first has been passed on.
fn in_two_looks(sandbox: &Sandbox, printed: &str, first_lines: usize) -> String {
    sandbox.write("printed", printed);
    let wait = "until [ -s seen ]; do sleep 0.05; done";
    sandbox.write("test.sh", format!("head -{first_lines} printed; {wait}; sed 1,{first_lines}d printed"));
    run_as(sandbox, "other", &["sh", "-c", "./codex -fw bash -c 'sh test.sh' | tee seen"], &[]).ok().stdout
}

#[test]
fn a_later_look_goes_on_with_the_numbering_and_its_record_has_everything() {
    let sandbox = installed_for("text(await tools.exec_command({cmd: load('line'), yield_time_ms: 250}))");
    let result = in_two_looks(&sandbox, &log(900), 40);
    let (first, later) = result.split_at(log(900).split_inclusive('\n').take(40).map(str::len).sum());
    assert!(log(900).starts_with(first) && later.contains(ERROR) && later.len() <= BUDGET, "{result}");
    let last_cut = later.lines().rfind(|line| line.contains(" cut")).unwrap();
    let end: usize = last_cut.split(['-', ' ']).nth(3).unwrap().parse().unwrap();
    assert!(end > 860, "{last_cut}");
    assert_eq!(sandbox.run(&["cat", "last"], "").ok().stdout, log(900));
}

#[test]
fn the_rest_of_a_document_stays_exact_in_a_later_look() {
    let sandbox = installed_for("text(await tools.exec_command({cmd: load('line'), yield_time_ms: 250}))");
    let document = format!("{:#}\n", json!((0..900).map(|id| json!({"id": id, "state": "open"})).collect::<Vec<_>>()));
    assert!(in_two_looks(&sandbox, &document, 7) == document);
}

#[test]
fn a_binary_that_is_empty_or_cut_short_leaves_the_command_to_its_shell() {
    let sandbox = installed();
    for bytes in ["1000000", "0"] {
        let damage = "f=.local/share/squelch/bin/squelch; head -c $0 $f >part && chmod +x part && mv part $f";
        feed(sandbox.program("sh").args(["-c", damage, bytes]), "").ok();
        for shell in ["bash", "zsh"] {
            let run = run_as(&sandbox, "codex", &[shell, "-c", "cat build.log; exit 3"], &[]);
            assert!((run.code, run.stderr.as_str()) == (Some(3), "") && run.stdout == log(900), "{shell} {run:?}");
        }
    }
}

#[test]
fn a_chain_keeps_its_read_exact_across_a_pause() {
    let result = run(&installed(), "cat build.log; sleep 1.5; make test").stdout;
    let rest = result.strip_prefix(&log(900)).expect(&result);
    assert!(rest.contains(ERROR) && rest.len() <= BUDGET, "{rest}");
}

#[test]
fn a_compaction_makes_it_forget_the_last_run() {
    let sandbox = installed();
    let compares = |failing: std::ops::Range<u32>| {
        let outcome = |test| if failing.contains(&test) { "FAILED" } else { "ok" };
        let tests: String = (0..900).map(|test| format!("test cart::total_{test} ... {}\n", outcome(test))).collect();
        sandbox.write(
            "run.log",
            format!("running 900 tests\n{tests}\ntest result: FAILED. 898 passed; 2 failed; 0 ignored\n"),
        );
        sandbox.write("Makefile", "test:\n\t@cat run.log; exit 1\n");
        run(&sandbox, "make test").stdout.contains("since the last run")
    };
    assert_eq!([compares(0..2), compares(1..3)], [false, true]);
    reply(&sandbox, "codex", &json!({"hook_event_name": "PostCompact", "session_id": "s"}));
    assert!(!compares(2..4));
}

#[test]
fn the_hook_leaves_alone_what_the_shell_has_compacted_for_a_direct_call() {
    let sandbox = installed();
    call_directly(&sandbox, "gpt-5.5");
    let run = run_as(&sandbox, "codex", &["bash", "-c", "make test"], &[("CODEX_TOOL_CALL_ID", "c")]);
    assert!(run.stdout.len() <= BUDGET, "{run:?}");
    for (id, is_left_alone) in [("other", false), ("c", true), ("c", false)] {
        let [mut event, _] = super::recorded(&sandbox, "codex", "PostToolUse");
        event["tool_use_id"] = id.into();
        assert_eq!(reply(&sandbox, "codex", &event).is_null(), is_left_alone, "{id}");
    }
}

/// A transcript in which `model` has called the shell directly.
fn call_directly(sandbox: &Sandbox, model: &str) {
    let arguments = json!({"cmd": "make test", "yield_time_ms": 30000}).to_string();
    let call = json!({"type": "function_call", "call_id": "c", "name": "exec_command", "arguments": arguments});
    let (turn, item) = (
        json!({"type": "turn_context", "payload": {"model": model}}),
        json!({"type": "response_item", "payload": call}),
    );
    sandbox.write(".codex/sessions/2026/01/01/rollout-s.jsonl", format!("{turn}\n{item}\n"));
}

#[test]
fn a_codex_that_names_only_the_thread_is_served_too() {
    let sandbox = installed();
    let run = |line| {
        run_as(&sandbox, "codex", &["bash", "-c", line], &[("CODEX_TOOL_CALL_ID", ""), ("CODEX_SESSION_ID", "")])
    };
    assert!(run("make test").stdout.len() <= BUDGET);
    call_directly(&sandbox, "gpt-5.5");
    assert!(run("make test").stdout.len() <= BUDGET);
    assert!(run("make -s test").stdout.starts_with(&log(900)), "no open call has that command");
    let [mut event, _] = super::recorded(&sandbox, "codex", "PostToolUse");
    event["tool_use_id"] = "c".into();
    assert!(reply(&sandbox, "codex", &event).is_null());
}

#[test]
fn with_no_way_back_the_cut_starts_where_codex_would_start_for_that_model() {
    let sandbox = installed();
    sandbox.write(".local/share/squelch/evidence", "a file in the folder's place");
    sandbox.write("build.log", log(600));
    assert!((10_000..40_000).contains(&log(600).len()));
    for (model, is_cut) in [("gpt-5.5", false), ("openai/gpt-6-sol", false), ("gpt-oss:20b", true), ("qwen3", true)] {
        call_directly(&sandbox, model);
        let run = run_as(&sandbox, "codex", &["bash", "-c", "make test"], &[("CODEX_TOOL_CALL_ID", "c")]);
        assert_eq!(run.stdout.len() <= BUDGET, is_cut, "{model}");
    }
}
