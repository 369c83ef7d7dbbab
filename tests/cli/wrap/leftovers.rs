//! Processes that outlive the command and still hold its output.

use super::wrap;
use crate::support::{Sandbox, feed};

const LOSS: &str = "[squelch: the command left a process running; its later output is not shown]\n";

#[test]
fn a_logger_behind_process_substitution_is_read_to_its_end() {
    let sandbox = Sandbox::default();
    let logger = r#"while read -r line; do sleep 0.1; echo "log: $line"; done"#;
    let script = format!("exec > >({logger}) 2>&1; seq 12; echo 'error: the end'; exit 3");
    let run = sandbox.run(&["wrap", "--", "bash", "-c", &script], "");
    let bare = feed(sandbox.program("bash").args(["-c", &script]), "");
    assert!(bare.stdout.ends_with("log: 12\nlog: error: the end\n"));
    assert_eq!((run.code, run.stdout), (bare.code, bare.stdout));
}

#[test]
fn a_quiet_one_lives_on_and_the_loss_is_marked() {
    for (output, last_line) in [("cat build.log", "Compiling unit 900 "), ("echo started", "started\n")] {
        let sandbox = Sandbox::default();
        let script = format!("mkfifo go done; (read x <go; echo late; echo alive >done) & {output}; exit 4");
        let run = wrap(&sandbox, &[], &script);
        assert!(run.code == Some(4) && run.stdout.contains(last_line) && run.stdout.contains(LOSS), "{run:?}");
        let woken = feed(sandbox.program("timeout").args(["60", "sh", "-c", "echo >go; cat done"]), "");
        assert_eq!(woken.stdout, "alive\n");
    }
}

#[test]
fn a_flood_is_cut_off_and_marked() {
    let run = wrap(&Sandbox::default(), &[], "cat build.log; yes \"$(printf %01000d 0)\" & exit 4");
    assert!(run.code == Some(4) && run.stdout.contains("frobnicate") && run.stdout.contains(LOSS), "{run:?}");
}
