use std::process::Child;
use std::time::{Duration, Instant};

use super::{start, wrap};
use crate::support::{BINARY, Sandbox, feed};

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
fn pid(sandbox: &Sandbox, name: &str) -> i32 {
    let read = || std::fs::read_to_string(sandbox.home().join(name)).ok()?.strip_suffix('\n')?.parse().ok();
    eventually(|| read().is_some());
    read().unwrap()
}

/// Returns whether there is such a process.
fn kill(pid: i32, signal: i32) -> bool {
    // SAFETY: `kill` takes no pointer.
    unsafe { libc::kill(pid, signal) == 0 }
}

fn interrupt(child: Child, signal: i32) -> (Option<i32>, String) {
    assert!(kill(child.id().cast_signed(), signal));
    let output = child.wait_with_output().unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap())
}

/// A test runner in the background, or under `nohup`, would hand these down ignored.
fn stop_ignoring(signal: i32) {
    // SAFETY: this restores the default action.
    unsafe { libc::signal(signal, libc::SIG_DFL) };
}

#[test]
fn death_by_a_signal_is_named_whatever_the_size() {
    let sandbox = Sandbox::default();
    let run = wrap(&sandbox, &[], "printf short; kill -KILL $$");
    assert_eq!((run.code, run.stdout.as_str()), (Some(137), "short\n[squelch: exit 137, ended by SIGKILL]\n"));
    let run = wrap(&sandbox, &[], "cat build.log; kill -USR1 $$");
    assert_eq!(run.code, Some(128 + libc::SIGUSR1));
    assert!(run.stdout.ends_with("ended by SIGUSR1]\n") && run.stdout.matches("SIGUSR1").count() == 1);
    let run = wrap(&sandbox, &["--raw"], "printf short; kill -KILL $$");
    assert_eq!((run.stdout.as_str(), run.stderr.as_str()), ("short", "[squelch: exit 137, ended by SIGKILL]\n"));
}

#[test]
fn a_hung_tests_name_survives_each_signal() {
    for (signal, name) in [(libc::SIGINT, "SIGINT"), (libc::SIGTERM, "SIGTERM"), (libc::SIGHUP, "SIGHUP")] {
        stop_ignoring(signal);
        let sandbox = Sandbox::default();
        let child = start(&sandbox, &[], &format!("{HANG}; echo $$ >pid; exec sleep 600"));
        let command = pid(&sandbox, "pid");
        let (code, result) = interrupt(child, signal);
        assert_eq!(code, Some(128 + signal));
        assert!(
            result.ends_with(&format!("test_slow ...\n[squelch: exit {}, ended by {name}]\n", 128 + signal)),
            "{result}"
        );
        assert!(!kill(command, 0));
    }
}

#[test]
fn a_command_that_handles_the_signal_is_heard() {
    let sandbox = Sandbox::default();
    let child = start(&sandbox, &[], "trap 'echo stopping; touch heard; exit 7' TERM; sleep 600 & echo $$ >pid; wait");
    pid(&sandbox, "pid");
    let (code, result) = interrupt(child, libc::SIGTERM);
    assert!(sandbox.home().join("heard").exists());
    // On a loaded machine the handler may miss the moment at which the result is printed.
    let in_time = code == Some(7) && result == "stopping\n[squelch: interrupted by SIGTERM]\n";
    assert!(in_time || (code == Some(143) && result.contains("SIGTERM")), "{code:?} {result}");
}

#[cfg(target_os = "linux")]
#[test]
fn nothing_outlives_a_signal_even_if_deaf_or_detached() {
    let sandbox = Sandbox::default();
    let script = "trap '' TERM; (setsid sh -c 'echo $$ >detached; exec sleep 600' &); sleep 600 & echo $! >deaf";
    let child = start(&sandbox, &[], &format!("{HANG}; {script}; echo $$ >pid; wait"));
    let family = ["pid", "deaf", "detached"].map(|name| pid(&sandbox, name));
    let (code, result) = interrupt(child, libc::SIGTERM);
    assert!(code == Some(143) && result.contains("test_slow"), "{result}");
    eventually(|| !family.into_iter().any(is_running));
}

#[cfg(target_os = "linux")]
#[test]
fn the_command_dies_with_a_killed_wrapper() {
    let sandbox = Sandbox::default();
    let child = start(&sandbox, &[], "echo $$ >pid; exec sleep 600");
    let command = pid(&sandbox, "pid");
    interrupt(child, libc::SIGKILL);
    eventually(|| !is_running(command));
}

/// A container's first process may never reap a zombie.
#[cfg(target_os = "linux")]
fn is_running(pid: i32) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z"))
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let script = "trap '' HUP; exec \"$0\" wrap -- sh -c 'kill -HUP $PPID $$; echo survived'";
    assert_eq!(feed(Sandbox::default().program("sh").args(["-c", script, BINARY]), "").ok().stdout, "survived\n");
}
