use serde_json::{Value, json};
use squelch_engine::Level::{Careful, Lean};

use super::*;

fn document() -> Value {
    let item = |id| match id {
        410 => json!({"id": id, "name": "pod-410", "status": {"phase": "Pending"}, "error": null}),
        520 => json!({"id": id, "name": "pod-520", "status": {"phase": "Running"}, "error": "disk is full"}),
        630 => json!({"id": id, "status": {"phase": "Running"}, "error": null}),
        _ => json!({"id": id, "name": format!("pod-{id}"), "status": {"phase": "Running"}, "error": null}),
    };
    json!({"kind": "List", "items": (0..700).map(item).collect::<Vec<_>>(), "next": "page-2", "odd key": {"tags": [1, 2, 3]}})
}

#[test]
fn whole_leading_values_are_followed_by_keys_lengths_and_what_stands_out() {
    for output in [format!("{}\n", document()), format!("{:#}\n", document())] {
        for command in ["./pods.sh", "kubectl get pods -o json", "curl -s localhost/pods | jq ."] {
            let text = result(Lean, command, &output).unwrap();
            let page = page_of(&text).trim_end().trim_end_matches('…');
            assert!(
                output.starts_with(page) && page.trim_end_matches(',').ends_with('}') && page.len() > 3_000,
                "{text}"
            );
            let whole = page.matches("\"id\"").count();
            for fact in [
                &format!("is an array of 700; {whole} shown whole"),
                r#"is "page-2""#,
                r#".["odd key"].tags at output line"#,
                r#"differs in .status.phase = "Pending" (1 of 700)"#,
                r#"reports "error": "disk is full"; it starts {"id": 520"#,
                ".items[630] at output line",
            ] {
                assert!(text.contains(fact), "{fact} in {text}");
            }
            assert_eq!(text.matches(".items[").count(), 3, "{text}");
        }
        assert_eq!(result(Careful, "./pods.sh", &output), None);
        assert_eq!(result(Lean, "cat pods.json", &output), None);
    }
}

#[test]
fn a_finding_s_line_is_where_its_element_starts() {
    let output = format!("> pods@1.0.0 list\n\n{:#}\n", document());
    let text = result(Lean, "npm run list", &output).unwrap();
    let line: usize =
        text.split(".items[520] at output line ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    assert_eq!(output.lines().nth(line).unwrap().trim(), r#""id": 520,"#);
}

#[test]
fn documents_in_a_row_are_the_elements_of_one_array() {
    let output = lines(900, |id| json!({"id": id, "result": if id == 800 { "failed" } else { "passed" }}).to_string());
    let text = result(Lean, "./export --jsonl", &output).unwrap();
    assert!(text.contains("a row of 900 documents") && text.contains(".[800] at output line 801 reports"), "{text}");
}

#[test]
fn broken_or_truncated_json_is_paged_as_text() {
    let (one_line, indented) = (document().to_string(), format!("{:#}", document()));
    let too_deep = format!("{}{}", "[0,1,2,3,".repeat(4_000), "]".repeat(4_000));
    let long_key = format!("{{\"{}\":{one_line}}}", "k".repeat(2_000));
    for output in [
        &one_line[..30_000],
        &indented[..30_000],
        &indented.replacen("\"id\": 300,", "\"id\" 300 oops", 1),
        &too_deep,
        &long_key,
    ] {
        let text = result(Lean, "./pods --json", output).unwrap();
        let page = page_of(&text).trim_end().trim_end_matches('…');
        assert!(output.starts_with(page) && page.len() > 3_000 && !text.contains("is an array"), "{text}");
    }
}

#[test]
fn text_around_a_document_leaves_its_outline_whole() {
    let headers = lines(14, |index| format!("X-Part-{index}: yes\r"));
    for (before, after) in [(&*headers, "HTTP 200"), ("[WARN] old token\n[1/2] wait\n", "[notice] please update")] {
        let text = result(Lean, "curl -si localhost/pods", &format!("{before}{}\n\n{after}\n", document())).unwrap();
        assert!(text.starts_with(before) && text.contains(&format!("reads: {after}]")), "{text}");
        assert!(text.contains("is an array of 700") && text.contains(": .items[520] at output line"), "{text}");
    }
}

#[test]
fn what_is_nested_is_compared_and_quoted() {
    let pod = |id| json!({"meta": {"name": format!("web-{id}")}, "containers": [{"ready": id != 450}]});
    let output = json!({"items": (0..600).map(pod).collect::<Vec<_>>(), "errors": [{"message": "partial"}]});
    let text = result(Lean, "./pods --json", &output.to_string()).unwrap();
    let odd = r#".items[450] at output line 1 differs in .containers[0].ready = false (1 of 600); it starts {"#;
    assert!(text.contains(odd) && text.contains(r#"reports "errors": [{"message": "partial"}]"#), "{text}");
}

#[test]
fn hits_in_json_are_counted_by_file() {
    let hit = |index| json!({"path": format!("src/part_{}.py", index / 20), "line": index, "content": "self.total"});
    let output = json!({"matches": (0..400).map(hit).collect::<Vec<_>>()});
    let text = result(Lean, "./search --json", &output.to_string()).unwrap();
    assert!(text.contains("under src/: 20 hits in part_0.py"), "{text}");
    (1..20).for_each(|part| assert!(text.contains(&format!(", 20 in part_{part}.py")), "{text}"));
}
