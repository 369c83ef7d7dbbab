use serde_json::{Value, json};

use super::{Server, record_id};
use crate::envelope::{ERROR, log};

fn behind_firewall(globs: &str) -> Server {
    let mut server = Server::start();
    server.set("SQUELCH_FIREWALL_TOOLS", globs);
    server
}

fn report(server: &mut Server, tool: &str, result: &str) -> Value {
    server.transform(tool, json!({}), result)["result"].take()
}

#[test]
fn a_listed_tool_s_result_becomes_a_report_whose_numbers_work() {
    let mut server = behind_firewall("mcp_ci_*");
    for result in [log(600), json!({"result": log(600)}).to_string(), json!({"job": 7, "log": log(600)}).to_string()] {
        let report = report(&mut server, "mcp_ci_logs", &result);
        let text = report.as_str().unwrap();
        assert!(text.starts_with("=== [SQUELCH: mcp_ci_logs]") && text.chars().count() <= 3_000, "{text}");
        let finding = text.lines().find(|line| line.contains(ERROR)).unwrap_or_else(|| panic!("{text}"));
        let line: u64 = finding.split_whitespace().next().unwrap().parse().unwrap();
        let range = json!({"evidence_id": record_id(&report), "start_line": line, "end_line": line});
        assert!(server.tool("squelch_inspect", range, "s1").contains(ERROR));
    }
    assert_eq!(report(&mut server, "mcp_db_rows", &log(600)), Value::Null);
    assert!(server.transform("tool_call", json!({"name": "mcp_ci_logs"}), &log(600))["result"].is_string());
    assert_eq!(report(&mut Server::start(), "mcp_ci_logs", &log(600)), Value::Null);
}

fn jobs() -> String {
    let rows = (0..900).map(|n| json!({"job": n, "note": if n == 500 { ERROR } else { "passed" }}));
    json!(rows.collect::<Vec<_>>()).to_string()
}

#[test]
fn a_listed_tool_s_json_becomes_a_report_of_a_page_whose_paths_work() {
    let mut server = behind_firewall("mcp_ci_*");
    for result in [jobs(), json!({"result": jobs()}).to_string()] {
        let report = report(&mut server, "mcp_ci_jobs", &result);
        let text = report.as_str().unwrap();
        assert!(text.starts_with("=== [SQUELCH: mcp_ci_jobs]") && text.chars().count() <= 3_000, "{text}");
        assert!(text.contains("an array of 900") && text.contains(r#"[{"job":0,"note":"passed"},"#), "{text}");
        assert!(text.lines().any(|line| line.contains(".[500]") && line.contains(ERROR)), "{text}");
        let path = json!({"evidence_id": record_id(&report), "path": ".[500].note"});
        assert_eq!(server.tool("squelch_inspect", path, "s1").trim_end(), ERROR);
    }
}

#[test]
fn a_star_covers_the_shell_s_json_and_listings_but_not_its_reads_and_logs() {
    let paths: String = (0..400).map(|n| format!("./src/part{}/module_{n}.rs\n", n / 50)).collect();
    let mut server = behind_firewall("*");
    let mut run = |command: &str, output: &str| {
        let result = json!({"output": output, "exit_code": 0}).to_string();
        let reply = server.transform("terminal", json!({"command": command}), &result)["result"].take();
        reply.as_str().map(|text| serde_json::from_str::<Value>(text).unwrap()["output"].as_str().unwrap().to_owned())
    };
    for (command, output, fact) in [("./jobs --json", jobs(), ".[500]"), ("find . -type f", paths, "part7/")] {
        let text = run(command, &output).unwrap();
        assert!(text.starts_with("=== [SQUELCH: terminal]") && text.contains(fact), "{text}");
    }
    assert_eq!(run("cat jobs.json", &jobs()), None);
    assert!(!run("./build.sh", &log(600)).unwrap().starts_with("==="));
}

#[test]
fn the_lean_level_pages_mcp_and_search_tools_but_none_that_reads_a_file() {
    let mut server = Server::start();
    assert_eq!(report(&mut server, "mcp_ci_jobs", &jobs()), Value::Null);
    server.set("SQUELCH_LEVEL", "lean");
    for tool in ["mcp_ci_jobs", "mcp_chat_list_threads", "search_files"] {
        let page = report(&mut server, tool, &jobs());
        assert!(
            page.as_str().is_some_and(|text| text.starts_with(&jobs()[..2_000]) && text.contains(".[500]")),
            "{page}"
        );
    }
    for tool in
        ["read_file", "mcp_fs_read_file", "mcp_github_get_file_contents", "mcp_git_diff", "squelch_inspect", "fetch"]
    {
        assert_eq!(report(&mut server, tool, &jobs()), Value::Null, "{tool}");
    }
}

#[test]
fn pictures_base64_editors_and_our_own_tools_never_become_reports() {
    let mut server = behind_firewall("*");
    for tool in
        ["write_file", "patch", "read_file", "vision_analyze", "squelch_inspect", "squelch_search", "memory_recall"]
    {
        assert_eq!(report(&mut server, tool, &log(600)), Value::Null, "{tool}");
    }
    let digits = "TWFueSBoYW5kcyBtYWtlIGxpZ2h0IHdvcmsu".repeat(40);
    let wrapped = format!("{}\r\n", &digits[..76]).repeat(20);
    for payload in ["data:image/png;base64,AAAA", &digits[..1_000], &wrapped] {
        assert_eq!(report(&mut server, "fetch", &json!({"log": log(600), "file": payload}).to_string()), Value::Null);
    }
    assert!(report(&mut server, "fetch", &json!({"log": log(600), "key": &digits[..999]}).to_string()).is_string());
    assert_eq!(report(&mut server, "fetch", &json!([{"type": "image", "alt": log(600)}]).to_string()), Value::Null);

    let has_report = format!("{}{}", report(&mut server, "fetch", &log(600)).as_str().unwrap(), log(600));
    assert_eq!(report(&mut server, "fetch", &has_report), Value::Null);
}

#[test]
fn each_setting_can_keep_a_result_whole() {
    let text = log(600);
    let mut server = behind_firewall("fetch");
    for (variable, value) in [
        ("SQUELCH_FIREWALL_ENABLED", "false"),
        ("SQUELCH_EXCLUDED_TOOLS", "fetch"),
        ("SQUELCH_HERMES_EVIDENCE", "false"),
        ("SQUELCH_REPORT_MIN_SIZE", &text.len().to_string()),
        ("SQUELCH_REPORT_MAX_REPORT_PERCENT", "1"),
        ("SQUELCH_REPORT_MAX_REPORT_CHARS", "50"),
    ] {
        server.set(variable, value);
        assert_eq!(report(&mut server, "fetch", &text), Value::Null, "{variable}");
        server.set(variable, "");
    }
    server.set("SQUELCH_REPORT_MIN_SIZE", &(text.len() - 1).to_string());
    assert!(report(&mut server, "fetch", &text).is_string());
}

#[test]
fn there_is_no_report_without_evidence() {
    let mut server = behind_firewall("fetch");
    server.sandbox.write("hermes home/plugin-data", "a file in the folder's place");
    assert_eq!(report(&mut server, "fetch", &log(600)), Value::Null);
}
