mod formats;

use serde_json::{Value, json};
use squelch::system::spool::MEMORY as SPOOL_MEMORY;

use crate::support::{BINARY, Run, Sandbox, feed};

pub const ERROR: &str = "error: cannot find symbol `frobnicate`";

/// A build log with [`ERROR`] on the line after the first half.
pub fn log(lines: usize) -> String {
    let step = |number: usize| format!("Compiling unit {number} of the project\n");
    (1..=lines).map(|number| if number == lines / 2 + 1 { format!("{ERROR}\n") } else { step(number) }).collect()
}

/// The last line of stderr, which `--metadata` writes.
pub fn metadata(run: &Run) -> Value {
    serde_json::from_str(run.stderr.lines().last().unwrap()).unwrap()
}

#[test]
fn a_file_and_stdin_give_the_same_result() {
    let sandbox = Sandbox::default();
    sandbox.write("build.log", log(900));
    let piped = sandbox.run(&["reduce", "--exit-code", "2"], log(900)).ok();
    assert!(piped.stdout.contains(ERROR) && piped.stdout.contains("exit 2") && piped.stdout.len() <= 4000);
    assert_eq!(piped.stderr, "");
    assert_eq!(sandbox.run(&["reduce", "build.log", "--exit-code", "2"], "").ok().stdout, piped.stdout);
    assert_eq!(sandbox.run(&["reduce", "-", "--exit-code", "2"], log(900)).ok().stdout, piped.stdout);
}

#[test]
fn an_unreadable_file_is_named() {
    for name in ["missing.log", "."] {
        let run = Sandbox::default().run(&["reduce", name], "");
        assert_eq!(run.code, Some(2));
        assert!(run.stderr.contains(&format!("cannot read {name}: ")), "{}", run.stderr);
    }
}

#[test]
fn output_that_fits_touches_neither_rules_nor_disk() {
    let sandbox = Sandbox::default();
    sandbox.write("rules/broken.toml", "not a rule");
    let args = ["reduce", "--store", "--rules-dir", "rules"];
    for input in [&b""[..], b"no newline", b"\xff\xfe\0bad \xc3 bytes\r\n", "é".repeat(4000).as_bytes()] {
        let run = sandbox.run(&args, input).ok();
        assert_eq!((run.bytes.as_slice(), run.stderr.as_str()), (input, ""));
    }
    assert_eq!(sandbox.home().read_dir().unwrap().count(), 1);
    let run = sandbox.run(&args, log(900)).ok();
    assert!(run.stdout.contains(ERROR) && run.stderr.lines().count() == 1 && run.stderr.contains("broken.toml"));
}

#[test]
fn the_limits_are_inclusive() {
    let (sandbox, input) = (Sandbox::default(), log(100));
    let stands = |chars: usize, lines: usize| {
        let args = ["reduce", "--max-chars", &chars.to_string(), "--max-lines", &lines.to_string()];
        sandbox.run(&args, &input).ok().stdout == input
    };
    assert!(stands(input.len(), 100) && !stands(input.len() - 1, 100) && !stands(input.len(), 99));
}

#[test]
fn flags_beat_variables_which_beat_the_file() {
    let sandbox = Sandbox::default();
    sandbox.write(".config/squelch/config.toml", "max_chars = 100000\nmax_lines = 1000\n");
    assert_eq!(sandbox.run(&["reduce"], log(900)).stdout, log(900));
    let with_variable = |args| feed(sandbox.command(args).env("SQUELCH_MAX_LINES", "50"), log(900)).ok().stdout;
    assert!(with_variable(&["reduce"]).lines().count() <= 50);
    assert!(with_variable(&["reduce", "--max-lines", "-1"]).lines().count() <= 50);
    assert_eq!(with_variable(&["reduce", "--max-l", "900"]), log(900));
}

#[test]
fn every_switch_turns_compaction_off() {
    let sandbox = Sandbox::default();
    let switches =
        [("NOISEGATE", "off"), ("NOISEGATE_DISABLE", "1"), ("NOISEGATE_BYPASS", "Yes"), ("NOISEGATE_RAW", "true")];
    for (name, value) in switches.into_iter().chain([("SQUELCH_ENABLED", "0"), ("SQUELCH_BYPASS", "1")]) {
        let run = feed(sandbox.command(&["reduce", "--mode", "auto", "--debug"]).env(name, value), log(900)).ok();
        assert_eq!((metadata(&run)["reason"].clone(), run.stdout), (json!("disabled"), log(900)), "{name}");
    }
    assert_eq!(sandbox.run(&["reduce", "--mode", "off"], log(900)).stdout, log(900));
    assert_ne!(feed(sandbox.command(&["reduce"]).env("NOISEGATE_DISABLE", "maybe"), log(900)).stdout, log(900));
    let mut excluded = sandbox.command(&["reduce", "--tool", "terminal"]);
    assert_eq!(feed(excluded.env("SQUELCH_EXCLUDED_TOOLS", "term*"), log(900)).stdout, log(900));
}

#[test]
fn metadata_has_noisegates_keys_in_order() {
    let (sandbox, input) = (Sandbox::default(), log(900));
    let run = sandbox.run(&["reduce", "--metadata", "--tool", "terminal", "--exit-code", "1"], &input).ok();
    let keys = metadata(&run);
    let names: Vec<&str> = keys.as_object().unwrap().keys().map(String::as_str).collect();
    let expected = "command_class compacted exit_code mode omitted_chars omitted_lines original_chars original_lines \
                    output_chars output_lines reducer rule saved_chars saved_lines source tool_name version";
    assert_eq!(names.join(" "), expected);
    let kept = run.stdout.lines().filter(|line| !line.starts_with("[squelch")).count();
    assert_eq!((&keys["original_chars"], &keys["omitted_lines"]), (&json!(input.len()), &json!(900 - kept)));
    assert_eq!(keys["saved_chars"], input.len() - run.stdout.chars().count());
    assert_eq!((&keys["source"], &keys["mode"]), (&json!("cli"), &json!("auto")));
}

#[test]
fn metadata_says_why_output_stands() {
    let marked = format!("[noisegate:bypass]\n{}", log(900));
    for (flags, input, reason, reducer) in [
        (["--command", "make"], log(3), "below_threshold", "below_threshold"),
        (["--command", "cat a.log"], log(3), "file_read_passthrough", "protected_file_read"),
        (["--command", "cat a.log"], log(9000), "file_read_passthrough", "protected_file_read"),
        (["--tool", "read_file"], log(900), "protected_tool", "protected_tool"),
        (["--command", "make"], marked, "bypass_marker", "bypass"),
        (["--max-chars", "0"], log(900), "invalid_budget", "invalid_budget"),
    ] {
        let run = Sandbox::default().run(&["reduce", "--metadata", flags[0], flags[1]], &input).ok();
        let keys = metadata(&run);
        assert_eq!([&keys["reason"], &keys["reducer"], &keys["mode"]], [reason, reducer, "passthrough"]);
        assert_eq!((&keys["output_chars"], &keys["saved_lines"]), (&json!(input.len()), &json!(0)));
        assert!(run.stdout == input);
    }
}

#[test]
fn utf16_and_marked_files_read_like_the_clean_one() {
    let (sandbox, clean) = (Sandbox::default(), log(900).replace("project", "projet café 🦀"));
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    let marked = format!("\u{feff}{clean}");
    let expected = sandbox.run(&["reduce", "--store"], &clean).ok().stdout;
    for variant in [marked.clone().into_bytes(), utf16(&marked, u16::to_le_bytes), utf16(&marked, u16::to_be_bytes)] {
        assert_eq!(sandbox.run(&["reduce", "--store"], &variant).stdout, expected);
        assert!(sandbox.run(&["reduce", "--command", "cat f"], &variant).bytes == variant);
    }
    let unmarked = utf16(&log(900), u16::to_le_bytes);
    assert!(sandbox.run(&["reduce"], &unmarked).bytes == unmarked);
    let fits_once_decoded = utf16(&format!("\u{feff}{}", log(100)), u16::to_le_bytes);
    assert!(sandbox.run(&["reduce"], &fits_once_decoded).bytes == fits_once_decoded);
}

#[test]
fn a_kept_line_in_a_legacy_code_page_keeps_its_bytes() {
    let error = b"error: le fichier caf\xe9.c est introuvable\n";
    let input = [log(400).as_bytes(), error, log(400).as_bytes()].concat();
    let result = Sandbox::default().run(&["reduce", "--store", "--exit-code", "1"], &input).ok().bytes;
    assert!(result.len() < 4_000 && result.windows(error.len()).any(|line| line == error));
}

/// A JSON document of exactly `bytes`, which is known to be exact only at its end.
fn document(bytes: usize) -> String {
    format!("[\"{}\"]", "x".repeat(bytes - 4))
}

#[test]
fn a_document_too_large_for_memory_comes_back_and_leaves_no_file() {
    let (sandbox, input) = (Sandbox::default(), document(SPOOL_MEMORY + 1));
    let run = feed(sandbox.command(&["reduce", "--metadata"]).env("TMPDIR", sandbox.home()), &input).ok();
    assert!(run.stdout == input && !run.stderr.contains("fail_open"), "{}", run.stderr);
    assert_eq!(sandbox.home().read_dir().unwrap().count(), 0);
}

#[test]
fn without_room_to_spill_the_original_passes() {
    let sandbox = Sandbox::default();
    for (bytes, fails_open) in [(SPOOL_MEMORY, false), (SPOOL_MEMORY + 1, true)] {
        let run = feed(sandbox.command(&["reduce", "--metadata"]).env("TMPDIR", "missing"), document(bytes)).ok();
        assert!(run.stdout == document(bytes));
        assert_eq!(metadata(&run)["reason"] == "fail_open:spill_failed", fails_open);
    }
}

#[test]
fn a_closed_stdout_ends_quietly() {
    let sandbox = Sandbox::default();
    sandbox.write("big.log", log(30_000));
    let script = "{ \"$0\" reduce big.log --command 'cat big.log'; echo \"status $?\" >&2; } | head -c 1";
    assert_eq!(feed(sandbox.program("sh").args(["-c", script, BINARY]), "").stderr, "status 0\n");
}

#[cfg(unix)]
#[test]
fn under_noisegates_name_markers_take_its_spelling() {
    let sandbox = Sandbox::default();
    std::os::unix::fs::symlink(BINARY, sandbox.home().join("noisegate")).unwrap();
    let mut command = sandbox.program(sandbox.home().join("noisegate"));
    command.env("PATH", sandbox.home()).args(["reduce", "--store-artifact", "--exit-code", "1", "--metadata"]);
    let run = feed(&mut command, log(900)).ok();
    let id = metadata(&run)["artifact"]["id"].as_str().unwrap().to_owned();
    let hint = format!("[noisegate artifact: id={id}; sha256={}; noisegate cat {id}]", &id[3..19]);
    assert!(run.stdout.ends_with(&format!("[noisegate: exit_code=1]\n{hint}")), "{}", run.stdout);
    assert!(run.stdout.contains("[noisegate: omitted ") && !run.stdout.contains("squelch"));
}

#[test]
fn the_class_is_known_even_with_compaction_off() {
    let run = Sandbox::default().run(&["reduce", "--mode", "off", "--command", "pytest", "--metadata"], log(900));
    assert_eq!((&metadata(&run)["command_class"], &metadata(&run)["reason"]), (&json!("pytest"), &json!("disabled")));
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_stderr_costs_neither_the_result_nor_the_status() {
    for command in ["reduce", "reduce-json"] {
        let script = format!("\"$0\" {command} --metadata 2>/dev/full");
        assert_eq!(feed(Sandbox::default().program("sh").args(["-c", &script, BINARY]), "{}").ok().stdout, "{}");
    }
}
