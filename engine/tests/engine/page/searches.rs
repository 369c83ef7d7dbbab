use std::collections::BTreeMap;

use squelch_engine::Level::{Careful, Lean};

use super::*;

fn hits(files: usize, each: usize) -> String {
    lines(files * each, |index| {
        let file = index / each;
        format!("src/part_{}/file_{file}.rs:{}:    let total = price(order, {index});", file % 9, index % each + 1)
    })
}

/// The count that the outline gives for each path.
fn counted_hits(result: &str) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for marker in result.lines().filter_map(|line| line.strip_prefix("[squelch: from output line ")?.strip_suffix(']'))
    {
        let (start, paths) = marker.split_once(": ").unwrap();
        let folder = start.split_once(", under ").map_or("", |(_, folder)| folder);
        for (count, path) in paths.split(", ").map(|path| path.split_once(" in ").unwrap()) {
            counts.insert(format!("{folder}{path}"), count.split(' ').next().unwrap().parse().unwrap());
        }
    }
    counts
}

#[test]
fn every_file_past_the_page_is_named_with_its_count() {
    let output = hits(50, 20) + "src/last.rs:3:    unit_price_cents\ngrep: src/locked: Permission denied\n";
    let text = result(Lean, "cd api && grep -rn price src | head -2000", &output).unwrap();
    assert!(output.starts_with(page_of(&text)) && text.len() <= READING_CHARS);
    let counts = counted_hits(&text);
    for file in 5..50 {
        assert_eq!(counts.get(&format!("src/part_{}/file_{file}.rs", file % 9)), Some(&20), "{file} in {text}");
    }
    assert!(text.contains("Permission denied") && text.contains("only the cut lines name unit_price_cents"), "{text}");
    assert_eq!(result(Careful, "grep -rn price src", &output), None);
}

#[test]
fn where_files_are_too_many_every_folder_is_named() {
    let text = result(Lean, "rg -n price", &hits(9_000, 1)).unwrap();
    let counts = counted_hits(&text);
    assert_eq!(counts.len(), 9, "{text}");
    assert_eq!(counts.values().sum::<usize>() + page_of(&text).lines().count(), 9_000);
}

#[test]
fn hits_under_headings_and_with_context_are_counted_too() {
    let block = |file| {
        format!("src/file_{file}.rs\n")
            + &lines(30, |n| format!("{}-let before = 1;\n{}:let price = 2;\n--", 3 * n + 1, 3 * n + 2))
    };
    let text = result(Lean, "rg --heading -n -B1 price", &lines(40, block)).unwrap();
    assert_eq!(counted_hits(&text).get("src/file_39.rs"), Some(&30), "{text}");
}

#[test]
fn a_number_in_an_outline_is_called_a_line_of_the_output() {
    let text = result(Lean, "rg -n price", &(hits(40, 20) + "src/ip.go:97:price\n")).unwrap();
    let outline: Vec<_> = text.lines().filter(|line| line.starts_with("[squelch") && line.contains("src/")).collect();
    assert!(outline.iter().all(|line| line.starts_with("[squelch: from output line ")), "{text}");
    assert!(outline.iter().any(|line| line.contains(" in src/ip.go")), "{text}");
}

#[test]
fn the_identifiers_of_cut_hits_are_named_although_they_hold_no_match() {
    let output = hits(50, 20) + "src/last.rs:3:    price(rounding.halfEven, 1.25, total)\n";
    let text = result(Lean, "rg -n price", &output).unwrap();
    assert!(text.contains("[squelch: only the cut lines name rounding.halfEven]"), "{text}");
}

#[test]
fn lines_that_the_agent_picked_out_of_a_log_stay_whole() {
    let picked = lines(900, |index| format!("{}:step {index} went wrong", index * 3 + 1));
    assert_eq!(result(Lean, "./ci-log 7 | grep -n wrong", &picked), None);
    assert!(result(Lean, "find . -name '*.rs' | xargs grep -n price", &hits(50, 20)).is_some());
}

#[test]
fn a_minified_line_is_cut_around_its_match() {
    for before in [0, 3_000, 65_400, 300_000] {
        let line =
            format!("dist/app.min.js:1:{}x=é&&fetchToken(9){}", "js=1;".repeat(before / 5), "b=2;".repeat(9_000));
        let output = format!("{line}\nsrc/auth.js:4:fetchToken()\n");
        let text = result(Lean, "rg -n -t js 'fetchtoken\\(' -i dist src", &output).unwrap();
        assert!(text.starts_with("dist/app.min.js:1:") && text.contains("x=é&&fetchToken(9)b=2;"), "{text}");
        assert!(text.contains("…\nsrc/auth.js:4:fetchToken()\n[squelch: 1 line of over") && text.len() < 600, "{text}");
    }
}

#[test]
fn what_is_too_large_to_store_streams_through() {
    let output = hits(50, 20);
    for (storable, is_paged) in [(output.len(), true), (output.len() - 1, false)] {
        let request =
            squelch_engine::Request { level: Lean, storable_bytes: Some(storable as u64), ..request("rg price", 0) };
        let mut reducer = Reducer::new(&CATALOG, &request);
        output.as_bytes().chunks(1_000).for_each(|chunk| reducer.push(chunk));
        assert_eq!(reducer.exact().is_none(), is_paged);
        assert_eq!(reducer.finish(None).plan(&Frame::default()).text().is_some(), is_paged);
    }
}

#[test]
fn reads_diffs_and_what_asks_to_be_whole_are_never_paged() {
    let output = hits(50, 20);
    for command in [
        "cat hits.txt",
        "grep -n '' hits.txt",
        "rg -n '^' hits.txt",
        "grep -v '^#' hits.txt",
        "rg price; sed -n 1,90p a.rs",
        "git diff | grep price",
        "SQUELCH_RAW=1 rg price",
        "squelch search price",
        "curl https://example.com/hits.txt",
    ] {
        assert_eq!(result(Lean, command, &output), None, "{command}");
    }
    for command in ["rg -n price . -g '*.rs'", "grep -rn price . docs", "grep -rn price src | grep -v test"] {
        assert!(result(Lean, command, &output).is_some(), "{command}");
    }
    let log = lines(2_000, |step| format!("step {step} went well"));
    assert_eq!(result(Lean, "./build.sh; rg price", &log), None);
    let diff =
        "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1,2000 @@\n".to_owned() + &lines(2_000, |n| format!("+line {n}"));
    assert_eq!(result(Lean, "gh api repos/a/b/pulls/1", &diff), None);
}
