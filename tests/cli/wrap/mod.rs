#![cfg(unix)]

mod leftovers;
mod scripts;
mod signals;

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};

use crate::reduce::{ERROR, log, metadata};
use crate::support::{BINARY, Run, Sandbox, feed};

/// `wrap`'s arguments for a script that stands for some tool. Its name is all that the rules see.
fn tool<'a>(sandbox: &Sandbox, flags: &[&'a str], script: &str) -> Vec<&'a str> {
    sandbox.write("build.log", log(900));
    sandbox.write("tool.sh", script);
    [&["wrap", "--command", "./tool"], flags, &["--", "sh", "tool.sh"]].concat()
}

fn wrap(sandbox: &Sandbox, flags: &[&str], script: &str) -> Run {
    sandbox.run(&tool(sandbox, flags, script), "")
}

fn start(sandbox: &Sandbox, flags: &[&str], script: &str) -> Child {
    let mut command = sandbox.command(&tool(sandbox, flags, script));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// The screen's end of a new terminal, and the program's.
pub fn terminal() -> (File, File) {
    use std::os::fd::FromRawFd;
    use std::ptr::null_mut;

    let (mut screen, mut terminal) = (0, 0);
    // SAFETY: `openpty` fills both descriptors, and nothing else owns them.
    unsafe {
        assert_eq!(libc::openpty(&mut screen, &mut terminal, null_mut(), null_mut(), null_mut()), 0);
        (File::from_raw_fd(screen), File::from_raw_fd(terminal))
    }
}

#[test]
fn the_result_and_the_status_are_the_commands() {
    let run = wrap(&Sandbox::default(), &["--metadata"], "cat build.log >&2; exit 3");
    assert_eq!(run.code, Some(3));
    assert!(run.stdout.contains(ERROR) && run.stdout.ends_with("[squelch: exit 3]\n") && run.stdout.len() <= 4000);
    let keys = metadata(&run);
    assert_eq!((keys["source"].as_str(), keys["capture_truncated"].as_bool()), (Some("wrap"), Some(false)));
}

#[test]
fn streams_merge_in_order_and_stdin_is_inherited() {
    let sandbox = Sandbox::default();
    let run = sandbox.run(&tool(&sandbox, &[], "echo 1; echo 2 >&2; cat; echo 4 >&2; exit 1"), "3\n");
    assert_eq!((run.code, run.stdout.as_str(), run.stderr.as_str()), (Some(1), "1\n2\n3\n4\n", ""));
}

#[test]
fn arguments_reach_the_program_untouched() {
    let run = Sandbox::default().run(&["wrap", "printf", "%s|", "a b", "$HOME", "*", "", "--raw", "--", "--help"], "");
    assert_eq!(run.ok().stdout, "a b|$HOME|*||--raw|--|--help|");
}

#[test]
fn the_wrapped_command_selects_the_protection() {
    let sandbox = Sandbox::default();
    sandbox.write("a file", log(9000));
    assert!(sandbox.run(&["wrap", "--", "cat", "a file"], "").ok().stdout == log(9000));
}

#[test]
fn a_program_that_cannot_start_gets_the_shells_status() {
    let sandbox = Sandbox::default();
    let script = sandbox.write("script", "echo ran");
    for (program, code, cause) in [("missing", 127, "command not found"), ("./script", 126, "permission denied")] {
        let run = sandbox.run(&["wrap", "--", program], "");
        assert_eq!((run.code, run.stderr), (Some(code), format!("squelch wrap: {cause}: {program}\n")));
    }
    assert_eq!(sandbox.run(&["wrap", "--"], "").code, Some(2));
    std::fs::set_permissions(script, PermissionsExt::from_mode(0o755)).unwrap();
    assert_eq!(sandbox.run(&["wrap", "--", "./script"], "").ok().stdout, "ran\n");
}

#[test]
fn raw_passes_every_byte_while_the_command_runs() {
    for flag in ["--raw", "--full"] {
        let sandbox = Sandbox::default();
        let mut child =
            start(&sandbox, &[flag, "--metadata"], r"printf '\377\303'; read go; printf '\251'; cat build.log");
        let mut first = [0; 2];
        child.stdout.as_mut().unwrap().read_exact(&mut first).unwrap();
        assert_eq!(&first, b"\xff\xc3");
        let output = child.wait_with_output().unwrap();
        assert!(output.stdout == [b"\xa9", log(900).as_bytes()].concat());
        let keys: serde_json::Value = serde_json::from_slice(&output.stderr).unwrap();
        assert_eq!(
            (keys["mode"].as_str(), keys["output_chars"].as_u64()),
            (Some("raw"), Some(log(900).len() as u64 + 2))
        );
    }
}

#[test]
fn a_capture_limit_is_marked_and_hides_no_error() {
    let sandbox = Sandbox::default();
    assert_eq!(wrap(&sandbox, &["--max-capture-bytes", "5"], "printf abcé").stdout, "abcé");
    assert_eq!(
        wrap(&sandbox, &["--max-capture-bytes", "4"], "printf abcé").stdout,
        "abc\n[squelch: capture truncated]\n"
    );
    let run = wrap(&sandbox, &["--max-capture-bytes", "1000", "--metadata"], "cat build.log");
    assert!(run.stdout.contains(ERROR) && run.stdout.ends_with("[squelch: capture truncated]\n"), "{}", run.stdout);
    assert_eq!(metadata(&run)["capture_truncated"], true);
}

#[test]
fn a_closed_stdout_reaches_the_command() {
    let script = "{ \"$0\" wrap --raw yes; echo \"status $?\" >&2; } | head -c 1";
    assert_eq!(feed(Sandbox::default().program("sh").args(["-c", script, BINARY]), "").stderr, "status 141\n");
}

#[test]
fn batches_come_while_a_server_runs() {
    let sandbox = Sandbox::default();
    let mut child = start(&sandbox, &["--batch", "1"], "echo ready; read go; cat build.log; read go; exit 5");
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "ready");
    writeln!(child.stdin.as_mut().unwrap()).unwrap();
    let batch: Vec<String> =
        lines.by_ref().take_while(|line| !line.ends_with("this batch is line 2 of the output]")).collect();
    assert!(batch.iter().any(|line| line == ERROR) && batch.len() < 160, "{batch:?}");
    assert_eq!(child.wait().unwrap().code(), Some(5));
}

#[test]
fn a_terminal_shows_progress_and_ends_clean() {
    let (screen, terminal) = terminal();
    let sandbox = Sandbox::default();
    let mut command = sandbox.command(&tool(&sandbox, &[], r"printf 'one\n\033[31mlinking\n'; read go; exit 0"));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(terminal.try_clone().unwrap());
    let child = command.spawn().unwrap();
    let mut draws = BufReader::new(screen).split(b'\r').map(|draw| String::from_utf8(draw.unwrap()).unwrap());
    let draw = draws.find(|draw| draw.contains("2 lines")).unwrap();
    assert!(draw.starts_with("squelch: running") && draw.ends_with("  linking\x1b[K"), "{draw:?}");
    assert_eq!(child.wait_with_output().unwrap().stdout, b"one\n\x1b[31mlinking\n");
    (&terminal).write_all(b"prompt\r").unwrap();
    assert_eq!(draws.find(|draw| draw.ends_with("prompt")).unwrap(), "\x1b[Kprompt");
}

#[test]
fn a_negative_capture_limit_is_refused_and_the_tool_is_the_terminal() {
    let sandbox = Sandbox::default();
    assert_eq!(wrap(&sandbox, &["--max-capture-bytes", "-1"], "true").code, Some(2));
    assert_eq!(crate::reduce::metadata(&wrap(&sandbox, &["--metadata"], "cat build.log"))["tool_name"], "terminal");
}

#[test]
fn output_is_not_lost_when_it_stands_because_storing_failed() {
    let sandbox = Sandbox::default();
    sandbox.write(".local/share/squelch/evidence", "a file in the folder's place");
    assert!(wrap(&sandbox, &["--store", "--host-shows", "100000"], "cat build.log").ok().stdout == log(900));
}

/// The limit on file sizes stands for a disk that is too small for the whole output.
#[test]
fn a_huge_output_needs_a_bounded_file_and_keeps_its_numbers_and_the_surroundings_of_its_error() {
    let sandbox = Sandbox::default();
    let noise = |lines| format!("yes \"$(printf 'step %020000d' 0)\" | head -n {lines}");
    sandbox.write("tool.sh", format!("{}; cat build.log; {}; exit 3", noise(1000), noise(4000)));
    let line = "ulimit -f 70000; exec \"$0\" wrap --store --command ./tool -- sh tool.sh";
    sandbox.write("build.log", log(900));
    let run = feed(sandbox.program("bash").args(["-c", line, BINARY]), "");
    assert!(run.code == Some(3) && run.stdout.len() <= 4000, "{} bytes; {}", run.stdout.len(), run.stderr);
    assert!(run.stdout.contains(ERROR) && run.stdout.contains("saved only in part"), "{}", run.stdout);
    let id = regex::Regex::new(r"ev_\w+").unwrap().find(&run.stdout).unwrap().as_str();
    let around = sandbox.run(&["inspect", id, "1450", "1452"], "").ok().stdout;
    assert!(["unit 450 ", ERROR, "unit 452 "].iter().all(|line| around.contains(line)), "{around}");
}

#[test]
fn an_error_that_comes_after_the_copy_was_thinned_keeps_its_surroundings_through_later_thinnings() {
    let sandbox = Sandbox::default();
    let noise = "yes \"$(printf 'step %020000d' 0)\" | head -n 4000";
    sandbox.write("tool.sh", format!("{noise}; cat build.log; {noise}; exit 3"));
    sandbox.write("build.log", log(900));
    let result = sandbox.run(&["wrap", "--store", "--command", "./tool", "--", "sh", "tool.sh"], "").stdout;
    let id = regex::Regex::new(r"ev_\w+").unwrap().find(&result).unwrap().as_str();
    let around = sandbox.run(&["inspect", id, "4450", "4452"], "").ok().stdout;
    assert!(["unit 450 ", ERROR, "unit 452 "].iter().all(|line| around.contains(line)), "{around}");
}
