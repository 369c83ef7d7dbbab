//! Turns the large results of tools that the user has listed into reports.

use std::fmt::Write;

use serde_json::Value;
use squelch_engine::command::word_matches;
use squelch_engine::protect::{ToolPolicy, tool_policy};

use super::conversation;
use super::event::Event;
use crate::call::{Delivery, Format, Storage};
use crate::config::keys;
use crate::envelope::{self, Compacted, Subject, ToolResult};
use crate::pipeline;
use crate::settings::Settings;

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
pub fn report(settings: &Settings, event: &Event, result: &ToolResult) -> Option<Compacted> {
    let context = &settings.context;
    let listed = context.list(&keys::FIREWALL_TOOLS);
    if !context.flag(&keys::FIREWALL_ENABLED) || listed.is_empty() {
        return None;
    }
    let size = result.text.chars().count() as u64;
    if size <= settings.report.min_size {
        return None;
    }
    let (tool, _) = envelope::unwrap_call(settings.catalog(), result.tool, result.arguments)?;
    if !listed.iter().any(|glob| word_matches(glob, &tool))
        || settings.excludes(&tool)
        || tool_policy(settings.catalog(), &tool) != ToolPolicy::Unknown
        || IMAGE_SIGNS.iter().chain(&REPORT_SIGNS).any(|sign| result.text.contains(sign))
    {
        return None;
    }
    let text = as_lines(result.text);
    let storage = conversation::evidence_storage(context, event);
    if holds_base64(&text) || !matches!(storage, Storage::Evidence { .. }) {
        return None;
    }
    // Unfolding may have made the text longer than the result, which is what the report has to beat.
    let mut settings = settings.clone();
    settings.limits.max_chars = usize::try_from(size.saturating_mul(settings.report.max_percent) / 100).ok()?;
    let delivery = Delivery {
        storage,
        format: Format::Report,
        source: "hermes".into(),
        tool_label: Some(tool),
        host_shows: Some(size),
        ..Delivery::default()
    };
    let draft = pipeline::draft(&settings, &result.call, &delivery, text.as_bytes());
    let (report, warnings) = pipeline::deliver(vec![draft], |reports| {
        let report = reports.first().filter(|report| report.id().is_some())?;
        Some((report.text()?.into_owned(), report.warnings.clone()))
    })?;
    Some(Compacted { text: report, subject: Subject { call: result.call.clone(), text }, warnings })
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
