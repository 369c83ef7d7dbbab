//! Turns the large results of tools that the user has listed into reports.

use std::fmt::Write;

use serde_json::Value;
use squelch_engine::protect::{ToolPolicy, tool_policy};

use super::event::Event;
use super::{conversation, settings};
use crate::context::Context;
use crate::envelope::{self, Call, Compacted, Subject};
use crate::pipeline::{self, Draft, Format, Job, Keep};

/// A hash, a key or a signature is shorter than this; an encoded file is longer.
const MIN_BASE64_RUN: usize = 1_000;
/// Encoders wrap at 60 to 76 columns. A list of shorter words, such as commit ids, is no payload.
const MIN_BASE64_LINE: usize = 60;
/// The ways in which tools and Hermes flag a picture.
const IMAGE_SIGNS: [&str; 6] =
    ["data:image/", "\"_multimodal\"", "\"type\": \"image", "\"type\":\"image", "\\\"type\\\": \\\"image", "MEDIA:"];
/// How our reports start, and those of the firewall that this one replaces.
const REPORT_SIGNS: [&str; 3] = ["=== [SQUELCH: ", "=== [NOISEGATE: ", "=== [DETOX: "];

/// `None` unless the tool is listed and its full text was stored.
pub fn report(context: &Context, event: &Event, call: &Call) -> Option<Compacted> {
    if !context.flag(&settings::FIREWALL_ENABLED) || context.list(&settings::FIREWALL_TOOLS).is_empty() {
        return None;
    }
    let size = call.result.chars().count() as u64;
    if size <= context.number(&pipeline::REPORT_MIN_SIZE)? {
        return None;
    }
    let catalog = crate::library::load(context).catalog;
    let (tool, _) = envelope::unwrap_call(&catalog, call.tool, call.arguments)?;
    if !pipeline::is_listed(context, &settings::FIREWALL_TOOLS, &tool)
        || pipeline::is_excluded(context, &tool)
        || tool_policy(&catalog, &tool) != ToolPolicy::Unknown
        || IMAGE_SIGNS.iter().chain(&REPORT_SIGNS).any(|sign| call.result.contains(sign))
    {
        return None;
    }
    let text = as_lines(call.result);
    let keep = conversation::keep_as_evidence(context, event);
    if holds_base64(&text) || !matches!(keep, Keep::Evidence { .. }) {
        return None;
    }
    // Unfolding may have made the text longer than the result, which is what the report has to beat.
    let percent = context.number(&pipeline::REPORT_MAX_PERCENT)?.min(100);
    let allowed = usize::try_from(size.saturating_mul(percent) / 100).ok()?;
    let mut request = pipeline::request(context);
    request.limits.max_chars = allowed;
    let job = Job {
        request,
        keep,
        format: Format::Report,
        source: "hermes".into(),
        tool_label: Some(tool),
        host_shows: Some(size),
        loss: None,
    };
    let draft = Some(pipeline::draft(context, &job, text.as_bytes())).filter(Draft::will_store)?;
    let compaction = draft.commit();
    compaction.stored?;
    let subject = Subject { request: job.request, text };
    Some(Compacted { text: compaction.text?, subject, warnings: compaction.warnings })
}

/// Most tools answer with one line of JSON, and evidence is read by line, so each value gets a line of its own.
fn as_lines(result: &str) -> String {
    let Some(value) = envelope::parse_strictly(result) else { return result.into() };
    let mut text = String::new();
    unfold(&value, "", &mut text, true);
    text
}

/// JSON inside a string is opened only once, which bounds the work.
fn unfold(value: &Value, path: &str, text: &mut String, open_strings: bool) {
    let label = if path.is_empty() { "result" } else { path };
    match value {
        Value::Object(members) if !members.is_empty() => members.iter().for_each(|(key, member)| {
            unfold(member, &if path.is_empty() { key.clone() } else { format!("{path}.{key}") }, text, open_strings)
        }),
        Value::Array(items) if !items.is_empty() => items
            .iter()
            .enumerate()
            .for_each(|(index, item)| unfold(item, &format!("{label}[{index}]"), text, open_strings)),
        Value::String(string) => {
            let is_container = open_strings && string.trim_start().starts_with(['{', '[']);
            match is_container.then(|| envelope::parse_strictly(string)).flatten() {
                Some(inner) => unfold(&inner, path, text, false),
                None => {
                    let separator = if string.contains('\n') { '\n' } else { ' ' };
                    writeln!(text, "{label} ={separator}{}", string.strip_suffix('\n').unwrap_or(string)).ok();
                }
            }
        }
        scalar => drop(writeln!(text, "{label} = {scalar}")),
    }
}

fn holds_base64(text: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '-' | '_');
    // Rules of dashes and lists of hexadecimal hashes lack one of the two cases.
    let is_encoded = |word: &str| {
        word.len() >= MIN_BASE64_LINE
            && (word.len() >= MIN_BASE64_RUN && word.bytes().all(|byte| byte != b'-')
                || word.bytes().any(|byte| byte.is_ascii_uppercase())
                    && word.bytes().any(|byte| byte.is_ascii_lowercase()))
    };
    let mut run = 0;
    text.lines().flat_map(|line| line.split(|c| !is_digit(c))).any(|word| {
        run = if is_encoded(word) { run + word.len() } else { 0 };
        run >= MIN_BASE64_RUN
    })
}
