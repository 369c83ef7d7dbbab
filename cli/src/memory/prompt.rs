//! The text that reaches a model without its asking: static guidance, and recall for a turn or a compression.

use serde_json::Value;

use super::error::Result;
use super::identity::Scope;
use super::record::{Layer, Query, Record, first_chars, one_line};
use super::relevance::Subject;
use super::store::{MAX_QUERY_CHARS, Store};

/// It never varies, so it stays in the prompt cache.
pub const GUIDANCE: &str = "# Memory\n\
    You have a memory that lasts across conversations, scoped to this project and this user. Matching memories are \
    added to each turn. Call memory_recall for the full text of others, and memory_search to list titles. Call \
    memory_save for decisions, preferences and hard-won facts, never for secrets or tool output. A result with \
    \"success\": false means that memory did not answer, not that nothing is known.";

/// Automatic recall is paid for on every later request, so its count, each entry and the whole are bounded.
const RESULTS: usize = 5;
/// A search ranks a rare word above a real match, so more are fetched than are shown.
const CANDIDATES: usize = 20;
const TITLE_CHARS: usize = 200;
const TEXT_CHARS: usize = 1000;
const TOTAL_CHARS: usize = 6000;
/// The end of a transcript says what the work is about now.
const COMPRESSION_MESSAGES: usize = 5;

/// The memories that really match `text`, or nothing. A search is more generous, since its caller judges the results.
pub fn recall(store: &Store, scope: &Scope, text: &str) -> Result<String> {
    let Some(subject) = Subject::of(first_chars(text.trim(), MAX_QUERY_CHARS)) else { return Ok(String::new()) };
    let found = store.search(scope, &Query { text: text.into(), limit: CANDIDATES, layer: None })?;
    let records: Vec<Record> = found.into_iter().filter(|record| subject.matches(record)).take(RESULTS).collect();
    if records.is_empty() {
        return Ok(String::new());
    }
    let mut block = String::from("Recalled from earlier conversations, best match first:");
    for line in records.iter().map(entry) {
        if block.chars().count() + line.chars().count() <= TOTAL_CHARS {
            block += &line;
        }
    }
    Ok(block)
}

/// One line, so that no memory can pose as another entry or as a heading.
fn entry(record: &Record) -> String {
    let title = one_line(&record.title, TITLE_CHARS);
    let text = one_line(&record.content, TEXT_CHARS);
    let heading = if text.starts_with(title.trim_end_matches('…')) { String::new() } else { format!("{title}: ") };
    let origin = match record.layer {
        Layer::Memory => "saved",
        Layer::Observation => "said",
    };
    format!("\n- ({origin} {}) {heading}{text}", record.date())
}

/// What to recall before a compression. Each content is a string or a list of parts.
pub fn compression_query(store: &Store, contents: &[Value]) -> String {
    let recent = &contents[contents.len().saturating_sub(COMPRESSION_MESSAGES)..];
    let parts =
        recent.iter().flat_map(|content| content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice));
    let texts: Vec<&str> = parts.filter_map(|part| part.as_str().or(part["text"].as_str())).collect();
    let text = store.redacted(&texts.join("\n"));
    text.chars().skip(text.chars().count().saturating_sub(MAX_QUERY_CHARS)).collect()
}
