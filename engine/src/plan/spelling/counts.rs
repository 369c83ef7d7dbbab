//! The words for what is counted. A number in brackets is always a count, and one after a colon a line.

use crate::failures::Changes;
use crate::plan::{Census, FileCount, Noun, Tally, Total};

impl Noun {
    pub fn words(self, count: u64) -> String {
        let noun = match self {
            Self::FailedTest => "failed test",
            Self::Error => "error",
            Self::FlakyTest => "flaky test",
            Self::LoggedError => "logged error",
            Self::Warning => "warning",
            Self::Change => "change",
            Self::Message => "message",
        };
        format!("{noun}{}", if count == 1 { "" } else { "s" })
    }
}

pub fn tallies(tallies: &[Tally]) -> String {
    tallies.iter().map(|tally| format!("{} {}", tally.count, tally.label)).collect::<Vec<_>>().join(", ")
}

pub fn census(Census { noun, count, cause, is_alike, values, other_values, files }: &Census) -> String {
    let words = noun.words(*count);
    let mut text = match (cause, noun) {
        (Some(cause), Noun::FailedTest | Noun::FlakyTest) => format!("{count} more {words} with {cause}"),
        (Some(cause), _) => format!("{count} more {cause} {words}"),
        (None, _) => format!("{count} more {}{words}", if *is_alike { "such " } else { "" }),
    };
    if !values.is_empty() {
        text += &format!(": {}", named(values, *other_values, "other values"));
    } else if *other_values > 0 {
        text += ", with other values";
    }
    text + &places(files, "; in ")
}

pub fn total(Total { noun, count, file_count, files, under, unshown, other_unshown }: &Total) -> String {
    let mut text = format!("{count} {} in all", noun.words(*count));
    if *file_count > 0 {
        text += &format!(", in {}", super::counted(*file_count, if *noun == Noun::Change { "place" } else { "file" }));
    }
    if !under.is_empty() {
        text += &format!(" under {under}");
    }
    text += &places(files, ": ");
    match (unshown.is_empty(), other_unshown) {
        (true, 0) => text,
        (true, count) => format!("{text}; no example is shown for {count}"),
        (false, _) => format!("{text}; no example is shown of {}", named(unshown, *other_unshown, "other causes")),
    }
}

fn named(tallies: &[Tally], others: u64, noun: &str) -> String {
    let named = tallies.iter().map(|tally| format!("{} ({})", tally.label, tally.count));
    named.chain((others > 0).then(|| format!("{noun} ({others})"))).collect::<Vec<_>>().join(", ")
}

fn places(files: &[FileCount], opening: &str) -> String {
    let has_lists = files.iter().any(|file| file.tests.len() + file.lines.len() > 1);
    let line =
        |same: &[u64]| if same.len() == 1 { same[0].to_string() } else { format!("{} ({})", same[0], same.len()) };
    let name =
        |same: &[String]| if same.len() == 1 { same[0].clone() } else { format!("{} ({})", same[0], same.len()) };
    let names = |tests: &[String]| tests.chunk_by(|a, b| a == b).map(name).collect::<Vec<_>>().join(", ");
    let place = |FileCount { path, count, lines, tests }: &FileCount| match (path.as_str(), &lines[..], &tests[..]) {
        ("", _, []) => format!("other places ({count})"),
        ("", _, tests) => names(tests),
        (path, [], []) if path.ends_with('/') => format!("other files in {path} ({count})"),
        (path, [], []) => format!("{path} ({count})"),
        (path, lines, []) => {
            format!("{path}:{}", lines.chunk_by(|a, b| a == b).map(line).collect::<Vec<_>>().join(","))
        }
        (path, _, tests) => format!("{path} ({count}): {}", names(tests)),
    };
    let places: Vec<String> = files.iter().map(place).collect();
    if places.is_empty() {
        String::new()
    } else {
        opening.to_owned() + &places.join(if has_lists { "; " } else { ", " })
    }
}

pub fn changes(&Changes { fixed, new, unchanged, different, still }: &Changes) -> String {
    let rest = [(different, "failing differently"), (unchanged, "unchanged"), (still, "still failing")];
    let rest = rest.into_iter().filter(|&(count, _)| count > 0).map(|(count, words)| format!(", {count} {words}"));
    format!("{fixed} fixed, {new} new{}", rest.collect::<String>())
}
