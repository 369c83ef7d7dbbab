use serde_json::{Value, json};
use squelch_engine::Level::Lean;

use super::*;

fn sentence(index: usize) -> String {
    const NOUNS: [&str; 9] = ["ledger", "parcel", "coupon", "tenant", "invoice", "gateway", "locale", "shelf", "quota"];
    let noun = |step: usize| NOUNS[index / step % NOUNS.len()];
    format!(
        "The {} must hand its {} to the {} before `close()` runs, or the audit is lost. ",
        noun(1),
        noun(9),
        noun(81)
    )
}

fn author(index: usize) -> Value {
    (0..12).map(|link| (format!("link_{link}"), json!(format!("https://example.com/users/{index}/{link}")))).collect()
}

fn records(count: usize, record: impl Fn(usize) -> Value) -> Value {
    (0..count).map(record).collect()
}

fn from_tool(output: &str) -> Option<String> {
    let request = Request { level: Lean, tool: Some("mcp__tracker__get_ticket".into()), ..request("", 0) };
    plan_in_chunks(&request, output.as_bytes(), 61).text()
}

#[test]
fn prose_stays_whole_whatever_holds_it() {
    let body = |sentences: usize| (0..sentences).map(|index| sentence(index) + "\n").collect::<String>();
    let comment = |index| json!({"by": author(index), "path": "src/a.rs", "line": index, "said": sentence(index)});
    for document in [
        json!({"title": "Close the audit", "body": body(200)}),
        json!({"data": {"threads": records(40, comment)}}),
        json!({"watchers": records(200, author), "fields": [{"text": body(14)}]}),
        json!({"result": json!({"comments": records(40, comment)}).to_string()}),
        json!({"本文": "請求書は監査が終わる前に台帳へ渡してください。".repeat(700)}),
    ] {
        let escaped =
            |letter: char| if letter.is_ascii() { letter.into() } else { format!("\\u{:04x}", letter as u32) };
        let (one_line, indented) = (document.to_string(), format!("{document:#}"));
        let (ascii, cut_short) = (one_line.chars().map(escaped).collect::<String>(), &indented[..indented.len() - 1]);
        for output in [&one_line, &indented, &ascii, cut_short] {
            assert!(output.chars().count() > 13_000);
            for command in ["./ticket.sh", "gh issue view 12 --json body", "curl -s localhost/12 | jq ."] {
                assert_eq!(result(Lean, command, output), None, "{command}");
            }
            assert_eq!(from_tool(output), None);
        }
    }
}

#[test]
fn titles_messages_diffs_and_hits_are_no_prose() {
    let hunk = lines(150, |index| format!("+// {}\n+log(\"step\", {index})", sentence(index)));
    let hit = |index: usize| {
        let text = if index.is_multiple_of(9) { format!("// {}", sentence(index)) } else { "total += 1;".into() };
        json!({"path": "src/a.rs", "line": index, "text": text})
    };
    let message = |id| format!("Job {id} waits until one of the runners in its own pool is free to take it");
    for document in [
        records(400, |id| json!({"id": id, "title": sentence(id).split(" before").next()})),
        records(400, |id| json!({"id": id, "message": message(id)})),
        json!({"hunk": format!("@@ -0,0 +1,300 @@\n{hunk}"), "body": "Done."}),
        records(400, hit),
    ] {
        let output = document.to_string();
        assert!(result(Lean, "./list --json", &output).is_some() && from_tool(&output).is_some(), "{}", &output[..200]);
    }
}
