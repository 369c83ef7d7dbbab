//! Sends the results of tools other than the shell through the pipeline: as reports for the tools that the user has
//! listed, and as pages at the `lean` level.

use std::fmt::Write;

use serde_json::Value;
use squelch_engine::protect::{ToolPolicy, tool_policy};
use squelch_engine::rule::word_matches;
use squelch_engine::{Level, Treatment};

use super::conversation;
use super::event::Event;
use crate::call::host_view::HostView;
use crate::call::settings::Settings;
use crate::call::{Delivery, Format, ToolCall};
use crate::config::keys;
use crate::envelope::{self, Compacted, Subject, ToolResult};
use crate::pipeline;

/// A hash, a key or a signature is shorter than this; an encoded file is longer.
const MIN_BASE64_RUN: usize = 1_000;
/// Encoders wrap at 60 to 76 columns. A list of shorter words, such as commit ids, is no payload.
const MIN_BASE64_LINE: usize = 60;
/// Hermes moves a longer result to a file, and sends a preview of this size with its notice.
const SAVED_OVER: u64 = 100_000;
const SAVED_PREVIEW: u64 = 1_900;
/// The ways in which tools and Hermes flag a picture.
const IMAGE_SIGNS: [&str; 6] =
    ["data:image/", "\"_multimodal\"", "\"type\": \"image", "\"type\":\"image", "\\\"type\\\": \\\"image", "MEDIA:"];
/// How our reports start, and those of the firewall that this one replaces.
const REPORT_SIGNS: [&str; 3] = ["=== [SQUELCH: ", "=== [NOISEGATE: ", "=== [DETOX: "];

/// `None` unless the tool is listed or the level pages it, and its full text was stored.
pub fn report(settings: &Settings, event: &Event, result: &ToolResult) -> Option<Compacted> {
    let context = &settings.context;
    let listed = if context.flag(&keys::FIREWALL_ENABLED) { context.list(&keys::FIREWALL_TOOLS) } else { Vec::new() };
    if listed.is_empty() && settings.level != Level::Lean {
        return None;
    }
    let (tool, _) = envelope::unwrap_call(settings.catalog(), result.tool, result.arguments)?;
    let (policy, size) = (tool_policy(settings.catalog(), &tool), result.text.chars().count() as u64);
    let is_listed = size > settings.report.min_size && listed.iter().any(|glob| word_matches(glob, &tool));
    let delivery = |format| Delivery {
        storage: conversation::evidence_storage(context, event),
        format,
        source: "hermes".into(),
        tool_label: Some(tool.clone()),
        host_shows: HostView::start(size).then_cuts(SAVED_OVER, SAVED_PREVIEW),
        ..Delivery::default()
    };
    // Whoever lists a tool has asked for its exact output to be paged.
    let lean = |size: u64| {
        let mut lean = settings.clone();
        lean.level = Level::Lean;
        lean.limits.max_chars = (size.saturating_mul(settings.report.max_percent) / 100) as usize;
        lean.limits.max_chars = lean.limits.max_chars.min(settings.report.max_chars);
        lean
    };
    let is_shell = matches!(policy, ToolPolicy::Compact { .. });
    let compacted = match policy {
        _ if settings.excludes(&tool) => None,
        _ if is_shell => is_listed.then(|| report_page_of_shell(&lean(size), &delivery(Format::Report), result))?,
        ToolPolicy::Unknown if is_listed => replace(&lean(size), &result.call, &delivery(Format::Report), result.text),
        _ if settings.pages_tool(&tool) => {
            let call = ToolCall { tool: Some(tool.clone()), ..result.call.clone() };
            replace(settings, &call, &delivery(Format::Text), result.text)
        }
        _ => None,
    };
    if let Some(id) = result.call.conversation.as_ref().filter(|_| compacted.is_none() && !is_shell) {
        pipeline::note_other_text(settings, id, result.text.len());
    }
    compacted
}

/// A shell's JSON, search, table or listing becomes a report. Its logs are compacted as they are without the firewall.
fn report_page_of_shell(settings: &Settings, delivery: &Delivery, result: &ToolResult) -> Option<Compacted> {
    let payload = envelope::parse_strictly(result.text)?;
    let call = ToolCall { command: result.arguments["command"].as_str()?.into(), ..ToolCall::default() };
    let trial = pipeline::draft(settings, &call, delivery, payload["output"].as_str()?.as_bytes()).result;
    let is_page = trial.id().is_some() && trial.segments.iter().all(|segment| segment.treatment == Treatment::Paged);
    is_page.then(|| envelope::compact_result(settings, delivery, result, &|_| None))?
}

fn replace(settings: &Settings, call: &ToolCall, delivery: &Delivery, result: &str) -> Option<Compacted> {
    if settings.limits.fits(result.as_bytes())
        || IMAGE_SIGNS.iter().chain(&REPORT_SIGNS).any(|sign| result.contains(sign))
    {
        return None;
    }
    let text = readable(result);
    if holds_base64(&text) {
        return None;
    }
    let draft = pipeline::draft(settings, call, delivery, text.as_bytes());
    // A draft that stands is not committed, since the model is then given the result and not this text.
    draft.result.id()?;
    let delivered = draft.result.delivered.clone();
    let (report, warnings) = pipeline::deliver(vec![draft], |reports| {
        let report = reports.first().filter(|report| report.id().is_some())?;
        Some((report.text()?.into_owned(), report.warnings.clone()))
    })?;
    Some(Compacted { text: report, subject: Subject { call: call.clone(), text, delivered }, warnings })
}

/// Hermes wraps what a tool returns in one line of JSON. Data stays JSON, and is read by its paths. Texts are taken out
/// of their strings, since they are read by their lines.
fn readable(result: &str) -> String {
    let Some(value) = envelope::parse_strictly(result) else { return result.into() };
    match value.as_object().map(|members| members.values().collect::<Vec<_>>()).as_deref() {
        Some([Value::String(only)]) => only.clone(),
        _ if text_bytes(&value) * 2 > result.len() => {
            let mut text = String::new();
            unfold(&value, "", &mut text);
            text
        }
        _ => result.into(),
    }
}

/// How much of a value is in strings of several lines.
fn text_bytes(value: &Value) -> usize {
    match value {
        Value::Object(members) => members.values().map(text_bytes).sum(),
        Value::Array(items) => items.iter().map(text_bytes).sum(),
        Value::String(text) if text.contains('\n') => text.len(),
        _ => 0,
    }
}

/// Writes `path = value` for each scalar.
fn unfold(value: &Value, path: &str, text: &mut String) {
    let label = if path.is_empty() { "result" } else { path };
    match value {
        Value::Object(members) if !members.is_empty() => members.iter().for_each(|(key, member)| {
            unfold(member, &if path.is_empty() { key.clone() } else { format!("{path}.{key}") }, text)
        }),
        Value::Array(items) if !items.is_empty() => {
            items.iter().enumerate().for_each(|(index, item)| unfold(item, &format!("{label}[{index}]"), text))
        }
        Value::String(string) => {
            let separator = if string.contains('\n') { '\n' } else { ' ' };
            writeln!(text, "{label} ={separator}{}", string.strip_suffix('\n').unwrap_or(string)).ok();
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
