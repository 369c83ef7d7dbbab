use squelch_engine::protect::Recognised;

use super::{lines, reason, request};

const UNKNOWN: Recognised = Recognised { by_command: false, as_tool: false, by_output: false };
const KNOWN: Recognised = Recognised { by_command: true, as_tool: true, by_output: false };

fn shape_of(output: &str, recognised: Recognised, exit_code: Option<i32>) -> Option<String> {
    reason(&request("./script", exit_code), recognised, output).map(|code| code.replace("_passthrough", ""))
}

#[track_caller]
fn assert_shapes(expected: Option<&str>, outputs: &[String]) {
    for output in outputs {
        assert_eq!(shape_of(output, UNKNOWN, Some(0)).as_deref(), expected, "{output:.300}");
        assert_eq!(shape_of(&coloured(output), UNKNOWN, Some(0)).as_deref(), expected, "in colour: {output:.300}");
    }
}

/// Every word in a colour of its own.
fn coloured(text: &str) -> String {
    text.split(' ').map(|word| format!("\x1b[1;34m{word}\x1b[0m")).collect::<Vec<_>>().join(" ")
}

fn chatter(count: usize) -> String {
    lines(count, |index| format!("step {index} is done"))
}

fn diff() -> String {
    "--- a/f\n+++ b/f\n@@ -1,50 +1,50 @@\n".to_owned() + &lines(50, |index| format!("-old {index}\n+new {index}"))
}

fn name(index: usize) -> &'static str {
    ["ada", "grace", "linus torvalds", "ken", "margaret"][index % 5]
}

#[test]
fn diffs_and_patches() {
    let coloured = "\x1b[1mdiff --git a/f b/f\x1b[m\n".into();
    let context = "*** a\n--- b\n***************\n*** 1 ****\n! x\n".into();
    assert_shapes(
        Some("diff"),
        &[diff(), diff().replace('\n', "\r\n"), chatter(900) + &diff(), coloured, context, "3,4c3\n< x".into()],
    );
    assert_shapes(Some("patch"), &["*** Begin Patch\n*** Update File: f\n@@ -1 +1 @@\n-a\n+b\n*** End Patch".into()]);
    assert_shapes(None, &["--- FAIL: TestX\n+ make\n@@ hello\n1a2\nrun diff --git a b\n".into()]);
}

#[test]
fn a_diff_quoted_by_a_failure_is_evidence() {
    let is_exact = |output: String, recognised, exit_code| shape_of(&output, recognised, exit_code).is_some();
    assert!(!is_exact(diff() + &chatter(6), KNOWN, Some(1)));
    assert!(!is_exact(diff() + &chatter(6), KNOWN, None));
    assert!(is_exact(diff() + &chatter(6), KNOWN, Some(0)));
    assert!(is_exact(diff() + &chatter(4), KNOWN, Some(1)));

    assert!(!is_exact(chatter(10) + &diff(), UNKNOWN, Some(1)));
    assert!(!is_exact(diff() + &chatter(200), UNKNOWN, Some(1)));
    assert!(is_exact(chatter(9) + &diff(), UNKNOWN, Some(1)));
    assert!(is_exact(chatter(200) + &diff(), UNKNOWN, None));
}

#[test]
fn json() {
    let document =
        format!("[\n{}  null\n]", lines(200, |index| format!(r#"  {{"é\"]": -{index}.5e3, "level": [true]}},"#)));
    let rows = lines(50, |index| format!(r#"{{"id": {index}}}"#));
    assert_shapes(
        Some("json"),
        &[
            format!("\u{feff} \r\n{document}\r\n"),
            format!("> app@1.0.0 dump\n[warn] slow\n{document}\nDone in 1s\n"),
            document[..document.len() / 2].into(),
            document.replace('\n', ""),
            "[".repeat(100_000) + &"]".repeat(100_000),
            rows,
        ],
    );
    assert_shapes(
        None,
        &[
            lines(50, |index| format!("[{index}/50] Building")),
            lines(50, |index| format!("[{index}] 4242")),
            lines(50, |index| format!(r#"{{"level":"info","msg":"request {index}"}}"#)),
            lines(50, |index| index.to_string()),
            chatter(3) + "{}\n",
        ],
    );
    assert_eq!(shape_of(&(chatter(9) + &document), UNKNOWN, Some(1)), None);
    assert_eq!(shape_of(&(chatter(8) + &document), UNKNOWN, Some(1)).as_deref(), Some("json"));
    assert_eq!(shape_of(&(chatter(8) + &document), KNOWN, Some(1)), None);
}

#[test]
fn tables_and_query_rows() {
    let rows = |header: &str, row: fn(usize) -> String| header.to_owned() + &lines(120, row);
    assert_shapes(
        Some("table"),
        &[
            rows("time,level,text\n", |n| format!("2025-01-01 10:00:{:02},INFO,\"a, b,c {n}\"", n % 60)),
            rows("name,p95\r\n", |n| format!("{},{n}\r", name(n))),
            rows("", |n| format!("{n};{};1,5", name(n))),
            rows("", |n| format!("{n}\t{}\t2025-01-01 10:00:00", name(n))),
            rows("", |n| format!("{n}|{}", name(n))),
            rows("", |n| format!("({n}, '{}', None)", name(n))),
            rows("", |n| format!("{{'id': {n}, 'name': '{}'}}", name(n))),
            rows(" id | name\n----+-----\n", |n| format!("{n:>3} | {}", name(n))) + "(120 rows)\n",
            rows("| a | b |\n|---|---|\n", |n| format!("| {} | x |", name(n))),
            rows("┌───┬───┐\n│ a │ b │\n├───┼───┤\n", |n| {
                format!("│ {n} │ {} │", name(n))
            }),
            rows("Package          Version\n---------------- -------\n", |n| format!("{:16} 1.{n}", name(n))),
            rows("NAME               SIZE\n", |n| format!("{:16} {:>6}", name(n), n * n)),
            rows("Sales by person\n\n", |n| format!("{n:<4}  {:>15}  {:>8}", name(n), n * n)),
            rows("", |n| format!("{n:>4}  {:16}  FAILED  error: {n}", name(n))),
        ],
    );
}

#[test]
fn logs_with_regular_columns_are_not_tables() {
    let logs: [fn(usize) -> String; 10] = [
        |n| format!(r#"10.0.0.{n} - - [01/Jan/2025:10:00:00 +0000] "GET /{n} HTTP/1.1" 200 12 "-" "curl""#),
        |n| format!("2025-01-01 10:00:00  {:16}  handled  {n}", name(n)),
        |n| format!("2025-01-01 10:00:00,{n:03} | INFO | app | started"),
        |n| format!("build\tRun tests\t2025-01-01T10:00:00.{n}Z compiled"),
        |n| format!("web-1  | request {n}"),
        |n| format!("tests/test_a.py::test_{n:<9}  PASSED      [{:3}%]", n / 2),
        |n| format!("ok  \texample/pkg{n}\t0.{n}s"),
        |n| format!("epoch {n:4}  loss 0.{n:03}  accuracy 0.9"),
        |n| format!("│  │  ├─ case {n}"),
        |n| format!("public/page-{n}.html"),
    ];
    assert_shapes(None, &logs.map(|line| lines(120, line)));
    let start_up = " Network shop  Created\n Service db-1  Created\n";
    assert_shapes(None, &[start_up.to_owned() + &lines(120, |n| format!("db-1  | INFO query {n}"))]);
}

#[test]
fn a_table_in_a_tool_s_report_does_not_protect_it() {
    let table = "Name         Stmts   Miss\n".to_owned() + &lines(300, |n| format!("m{n:<9}  {n:>6}  {:>5}", n % 7));
    assert_eq!(shape_of(&(chatter(3) + &table), KNOWN, Some(0)).as_deref(), Some("table"));
    assert_eq!(shape_of(&(chatter(4) + &table), KNOWN, Some(0)), None);
    assert_eq!(shape_of(&table, KNOWN, Some(1)), None);
    assert_eq!(shape_of(&(table + &chatter(100)), UNKNOWN, Some(0)), None);
}

#[test]
fn help_text() {
    let options = lines(40, |index| format!("  -x, --option-{index} VALUE\n        What it does."));
    let commands = lines(40, |index| format!("  {}  Does thing {index}", "run".repeat(index % 3 + 1)));
    assert_shapes(
        Some("help"),
        &[format!("tool 1.0\nusage: tool [-h]\n\n{options}"), format!("USAGE\n  tool CMD\n{commands}")],
    );
    assert_shapes(None, &[format!("Usage: tool\n{options}{}", chatter(300)), chatter(50) + "Usage: tool\n" + &options]);
}

#[test]
fn documents_known_by_their_start() {
    let documents = ["<?xml version=\"1.0\"?>", "\u{feff}\n<!DOCTYPE html>", "---\napiVersion: v1", "#!/bin/sh"];
    assert_shapes(Some("machine_format"), &documents.map(|start| format!("{start}\n{}", chatter(900))));
    assert_shapes(None, &[chatter(1) + "<?xml"]);
}

const PROSE: &str = "# Releasing

A release starts from a clean checkout of the main branch, never from a laptop's working copy.
Tag the commit first, because the build reads its version from the tag.

- Check that the changelog names every change that a user would notice.
- Ask whoever is on call whether a deploy is under way.

If the upload fails halfway, do not tag again. The same files can be sent twice.
An error from the registry usually means that the token has expired.
Announce the release once the mirrors have caught up with it.
Nothing else needs doing, and the old packages stay where they are.
";

fn functions(count: usize) -> String {
    lines(count, |index| format!("def check_{index}(value):\n    raise ValueError(\"error: {index}\")\n"))
}

#[test]
fn source_code_settings_and_prose() {
    let banner = "\n> app@1.0.0 show\n> node show.js\n\n".to_owned();
    assert_shapes(
        Some("document"),
        &[
            functions(100),
            functions(100).replace('\n', "\r\n"),
            banner + include_str!("../../../src/reduce.rs"),
            include_str!("../../../../rules/commands/exact.toml").into(),
            lines(100, |index| format!("OPTION_{index}=on")),
            lines(100, |index| format!("[[package]]\nname = \"p{index}\"\nversion = \"1.{index}\"\n")),
            lines(100, |index| format!("- name: {}\n  port: {index}", name(index))),
            PROSE.into(),
        ],
    );
}

#[test]
fn logs_that_look_written_are_no_documents() {
    for line in [
        "the worker has finished with the next batch of items",
        "from cache: entry N",
        "heartbeat(N)",
        "step=N\nloss=0.N",
        "  creating: dN/\n  inflating: dN/f",
        "- Installing package-N",
        "12:00:01 x_N = 1;",
        "a.c:N:1: warning: unused\n  int x_N;",
        "// noise N",
    ] {
        assert_shapes(None, &[lines(300, |index| line.replace('N', &index.to_string()))]);
    }
    assert_shapes(None, &[functions(50) + &chatter(101), chatter(300) + &functions(300)]);
}

#[test]
fn a_failure_or_a_known_tool_that_quotes_a_document_is_reporting() {
    let is_exact = |output: &str, recognised, exit_code| shape_of(output, recognised, exit_code).is_some();
    assert!(is_exact(&functions(50), UNKNOWN, None) && !is_exact(&functions(50), UNKNOWN, Some(1)));
    assert!(is_exact(&functions(50), KNOWN, Some(0)) && !is_exact(PROSE, KNOWN, Some(0)));

    let reporting = |count| functions(50) + &lines(count, |index| format!("t.py:{index}: AssertionError"));
    assert!(is_exact(&reporting(5), UNKNOWN, Some(0)) && !is_exact(&reporting(6), UNKNOWN, Some(0)));
    assert!(is_exact(&reporting(1), KNOWN, Some(0)) && !is_exact(&reporting(2), KNOWN, Some(0)));
}

#[test]
fn a_document_has_from_8_to_20_000_lines() {
    let is_exact = |count| shape_of(&lines(count, |index| format!("a{index} = 1")), UNKNOWN, Some(0)).is_some();
    assert_eq!([7, 8, 20_000, 20_001].map(is_exact), [false, true, true, false]);
}

#[test]
fn line_numbers_neither_hide_a_document_nor_make_one() {
    for sign in [" | ", ": ", " ", "→"] {
        let numbered = |text: String| -> String {
            text.lines().zip(95..).map(|(line, number)| format!("{number:>4}{sign}{line}\n")).collect()
        };
        assert_shapes(Some("document"), &[numbered(functions(100))]);
        assert_shapes(None, &[numbered(chatter(300)), numbered(lines(300, |index| format!("loss = 0.{index}")))]);
    }
}
