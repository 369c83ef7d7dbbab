use std::io::{BufRead, BufReader};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::{tool, wrap};
use crate::support::{BINARY, Sandbox, feed};

type Kill = fn(Pid, Signal) -> rustix::io::Result<()>;

const HANG: &str = "cat build.log; echo 'test_slow ...'";

#[track_caller]
fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "the condition never held");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Waits for the script to write a process id to the file `name`.
fn pid(sandbox: &Sandbox, name: &str) -> Pid {
    let read = || std::fs::read_to_string(sandbox.home().join(name)).ok()?.strip_suffix('\n')?.parse().ok();
    eventually(|| read().is_some());
    Pid::from_raw(read().unwrap()).unwrap()
}

/// Starts `wrap` as hosts do, in a group of its own, and waits for the script to write the file `pid`.
fn start(sandbox: &Sandbox, script: &str) -> (Child, Pid) {
    // A test runner in the background, or under `nohup`, hands these down ignored. A caught one is not handed down.
    for signal in [Signal::INT, Signal::QUIT, Signal::HUP] {
        signal_hook::flag::register_conditional_default(signal.as_raw(), std::sync::Arc::new(true.into())).unwrap();
    }
    let mut command = sandbox.command(&tool(sandbox, &[], script));
    let child = command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let wrapper = Pid::from_child(&child);
    pid(sandbox, "pid");
    (child, wrapper)
}

fn finish(child: Child) -> (Option<i32>, String) {
    let output = child.wait_with_output().unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap())
}

/// A container's first process may never reap a zombie.
#[cfg(target_os = "linux")]
fn is_running(pid: Pid) -> bool {
    std::fs::read_to_string(format!("/proc/{}/stat", pid.as_raw_pid())).is_ok_and(|stat| !stat.contains(") Z"))
}

#[test]
fn death_by_a_signal_is_named_whatever_the_size() {
    let sandbox = Sandbox::default();
    let run = wrap(&sandbox, &[], "printf short; kill -KILL $$");
    assert_eq!((run.code, run.stdout.as_str()), (Some(137), "short\n[squelch: exit 137, ended by SIGKILL]\n"));
    let run = wrap(&sandbox, &[], "cat build.log; kill -USR1 $$");
    assert_eq!(run.code, Some(128 + Signal::USR1.as_raw()));
    assert!(run.stdout.ends_with("ended by SIGUSR1]\n") && run.stdout.matches("SIGUSR1").count() == 1);
    let run = wrap(&sandbox, &["--raw"], "printf short; kill -KILL $$");
    assert_eq!((run.stdout.as_str(), run.stderr.as_str()), ("short", "[squelch: exit 137, ended by SIGKILL]\n"));
}

#[test]
fn a_hung_tests_name_survives_each_signal() {
    for (signal, name) in [(Signal::INT, "SIGINT"), (Signal::TERM, "SIGTERM"), (Signal::HUP, "SIGHUP")] {
        let sandbox = Sandbox::default();
        let (child, wrapper) = start(&sandbox, &format!("{HANG}; echo $$ >pid; exec sleep 600"));
        kill_process(wrapper, signal).unwrap();
        let (code, result) = finish(child);
        assert_eq!(code, Some(128 + signal.as_raw()));
        assert!(result.contains("test_slow ...\n") && result.ends_with(&format!("ended by {name}]\n")), "{result}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_kill_ends_the_command_and_leaves_the_output_so_far() {
    let hang = "sh -c 'echo $$ >pid; exec sleep 600'";
    let kills: [(Kill, _); 3] = [(kill_process, ""), (kill_process_group, ""), (kill_process_group, "timeout 600")];
    for (kill, wrapper_with_own_group) in kills {
        let sandbox = Sandbox::default();
        let (child, wrapper) = start(&sandbox, &format!("{HANG}; exec {wrapper_with_own_group} {hang}"));
        kill(wrapper, Signal::KILL).unwrap();
        let (_, result) = finish(child);
        assert!(result.len() <= 4000 && result.contains("frobnicate"), "{result}");
        assert!(result.contains("test_slow ...\n[squelch: exit 137, ended by SIGKILL]\n"), "{result}");
        eventually(|| !is_running(pid(&sandbox, "pid")));
    }
}

#[test]
fn each_signal_arrives_once_whether_sent_to_the_process_or_the_group() {
    let signals = [(Signal::INT, "INT"), (Signal::USR1, "USR1"), (Signal::TERM, "TERM"), (Signal::ALARM, "ALRM")];
    for kill in [kill_process, kill_process_group] {
        let sandbox = Sandbox::default();
        let traps = "for name in INT USR1 TERM ALRM; do trap \"echo $name >>got\" $name; done; trap 'exit 7' WINCH";
        let (mut child, wrapper) = start(&sandbox, &format!("{traps}; : >got; echo $$ >pid; while :; do read x; done"));
        let got = || std::fs::read_to_string(sandbox.home().join("got")).unwrap();
        for (signal, name) in signals {
            kill(wrapper, signal).unwrap();
            eventually(|| got().contains(name));
        }
        // This one is passed on last, so any second copy of another has come before it.
        kill_process(wrapper, Signal::WINCH).unwrap();
        let _stdin = child.stdin.take();
        assert_eq!((finish(child).0, got().as_str()), (Some(7), "INT\nUSR1\nTERM\nALRM\n"));
    }
}

#[test]
fn a_slow_clean_up_runs_to_its_end_while_the_output_so_far_is_already_out() {
    let sandbox = Sandbox::default();
    let trap = "trap 'read go; sleep 2; echo cleaned; exit 7' TERM";
    // The sleeper says when it is ready, since a shell can lose a signal between its fork and its exec.
    let sleeper = "sh -c 'echo $PPID >pid; exec sleep 600'";
    let (mut child, wrapper) = start(&sandbox, &format!("{trap}; {HANG}; {sleeper} & wait"));
    kill_process_group(wrapper, Signal::TERM).unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let first: Vec<_> = lines.by_ref().take_while(|line| line != "[squelch: interrupted by SIGTERM]").collect();
    assert_eq!(first.last().unwrap(), "test_slow ...");
    assert_eq!(child.wait().unwrap().code(), Some(7));
    assert_eq!(lines.collect::<Vec<_>>(), ["cleaned"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_reaches_no_process_that_it_would_have_missed() {
    let daemon = "(setsid sh -c 'echo $$ >other; exec sleep 600' >/dev/null 2>&1 &)";
    let kills: [(Kill, _); 2] = [(kill_process_group, daemon), (kill_process, "sleep 600 & echo $! >other")];
    for (kill, other) in kills {
        let sandbox = Sandbox::default();
        let (child, wrapper) = start(&sandbox, &format!("{other}; echo $$ >pid; exec sleep 600"));
        let other = pid(&sandbox, "other");
        kill(wrapper, Signal::TERM).unwrap();
        assert_eq!((finish(child).0, is_running(other)), (Some(143), true));
        kill_process(other, Signal::KILL).unwrap();
    }
}

#[test]
fn ctrl_c_ends_it_by_the_signal_so_that_a_calling_script_stops_too() {
    let sandbox = Sandbox::default();
    let (mut child, wrapper) = start(&sandbox, "echo $$ >pid; exec sleep 600");
    kill_process_group(wrapper, Signal::INT).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::INT.as_raw()));
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let script = "trap '' HUP; exec \"$0\" wrap -- sh -c 'kill -HUP $PPID $$; echo survived'";
    assert_eq!(feed(Sandbox::default().program("sh").args(["-c", script, BINARY]), "").ok().stdout, "survived\n");
}
