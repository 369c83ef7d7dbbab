use serde_json::{Value, json};

use crate::reduce::{ERROR, log};
use crate::support::{Sandbox, feed};

fn explained(sandbox: &Sandbox, flags: &[&str], input: impl AsRef<[u8]>) -> Value {
    sandbox.run(&[&["explain", "--json"], flags].concat(), input).ok().json()
}

#[test]
fn it_keeps_the_lines_that_reduce_keeps_and_accounts_for_all_others() {
    let (sandbox, flags) = (Sandbox::default(), ["--command", "pytest -q", "--exit-code", "1"]);
    let reasons = explained(&sandbox, &flags, log(900));
    let result = sandbox.run(&[&["reduce", "--json"], &flags[..]].concat(), log(900)).ok().json();
    assert_eq!((&reasons["rule"], &result["rule"]), (&json!("pytest"), &json!("pytest")));

    let runs = reasons["lines"].as_array().unwrap();
    let kept: Vec<&Value> = runs.iter().filter(|run| run["kept"] == true).map(|run| &run["first"]).collect();
    let shown: Vec<&Value> =
        result["pieces"].as_array().unwrap().iter().filter_map(|piece| piece.get("line")).collect();
    assert_eq!(kept, shown);
    let lines = runs.iter().flat_map(|run| run["first"].as_u64().unwrap()..=run["last"].as_u64().unwrap());
    assert!(lines.eq(1..=900));

    let text = sandbox.run(&[&["explain"], &flags[..]].concat(), log(900)).ok().stdout;
    assert!(text.contains("pytest (built in, ") && text.contains("the command matches"), "{text}");
    assert!(text.lines().any(|line| line.contains("451 kept") && line.ends_with(ERROR)), "{text}");
}

#[test]
fn it_reads_the_encodings_that_reduce_reads() {
    let (sandbox, marked) = (Sandbox::default(), format!("\u{feff}{}", log(900)));
    let plain = explained(&sandbox, &[], log(900));
    let little = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let big = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [little(&marked), big, marked.into_bytes()] {
        sandbox.write("saved.log", bytes);
        assert_eq!(explained(&sandbox, &["saved.log"], ""), plain);
    }
    assert_eq!(explained(&sandbox, &[], little(&log(900)))["reason"], "utf16_passthrough");
}

#[test]
fn it_says_why_an_output_stays() {
    let sandbox = Sandbox::default();
    let exact = explained(&sandbox, &["--command", "cat build.log"], log(900));
    assert_eq!((&exact["compacted"], &exact["reason"]), (&json!(false), &json!("file_read_passthrough")));
    assert!(exact["rule"].is_string());
    assert_eq!(explained(&sandbox, &[], "short")["reason"], "below_threshold");

    let mut excluded = sandbox.command(&["explain", "--tool", "terminal"]);
    let text = feed(excluded.env("SQUELCH_EXCLUDED_TOOLS", "term*"), log(900)).ok().stdout;
    assert!(text.starts_with("Unchanged") && text.contains("excluded_tools names terminal"), "{text}");
}

#[test]
fn an_unreadable_file_is_named() {
    for name in ["missing.log", "."] {
        let run = Sandbox::default().run(&["explain", name], "");
        assert_eq!(run.code, Some(2));
        assert!(run.stderr.contains(&format!("cannot read {name}: ")), "{}", run.stderr);
    }
}
