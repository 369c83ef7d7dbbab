//! A whole envelope: one JSON object that holds a result along with its tool's name and arguments.

use serde_json::{Map, Value, json};
use squelch_engine::{Limits, Mode, Size};

use super::body::{Body, Edit};
use super::cut::{Committed, Cut, Cutter, Origin};
use super::{TERMINAL, hints, identify, json};
use crate::context::Context;
use crate::pipeline::{Job, Metadata, file_warning, mode_name};

const RESULT: &str = "result";
/// The members in which an envelope may set its own limits; the later one wins.
const OPTION_KEYS: [&str; 2] = ["noisegate", "squelch"];
const SIZE_KINDS: [&str; 4] = ["original", "output", "omitted", "saved"];

pub struct Reduced {
    /// `None` if the input stays as it is.
    pub text: Option<String>,
    /// The keys of `--metadata`.
    pub metadata: Metadata,
    /// Files that were skipped, and why the full text was not stored.
    pub warnings: Vec<String>,
}

impl Reduced {
    /// The input stays, unmeasured, because of a limit or a fault.
    pub fn failed(job: &Job, reason: &str) -> Self {
        Self { text: None, metadata: outcome(job, false, reason.into()), warnings: Vec::new() }
    }
}

/// What `--metadata` tells about the fields, whether or not the envelope changes.
#[derive(Default)]
struct FieldNotes {
    /// The metadata of a `result` that is plain text, which has no room for it.
    plain: Option<Metadata>,
    /// The reason of the first field that a limit left as it is.
    limit: Option<String>,
}

/// The keys that every outcome has.
fn outcome(job: &Job, is_compacted: bool, reason: Value) -> Metadata {
    let keys = [
        ("compacted", is_compacted.into()),
        ("reason", reason),
        ("source", job.source.as_str().into()),
        ("version", env!("CARGO_PKG_VERSION").into()),
    ];
    keys.into_iter().map(|(key, value)| (key.into(), value)).collect()
}

/// Never fails: whatever is not a clear envelope of a compactable tool stays as it is.
pub fn reduce(context: &Context, job: &Job, input: &[u8]) -> Reduced {
    let mut notes = FieldNotes::default();
    // Some Windows editors and shells start a file with a byte order mark.
    let text = std::str::from_utf8(input).ok().map(|text| text.strip_prefix('\u{feff}').unwrap_or(text));
    let parsed = text.and_then(|text| Some(Body::of_object(text, json::parse_strictly(text)?)));
    let committed = parsed.as_ref().and_then(|envelope| compact(context, job, envelope, &mut notes));
    let (text, warnings) = committed.map(|committed| (committed.text, committed.warnings)).unzip();

    let mut metadata = Map::new();
    for (key, value) in notes.plain.into_iter().flatten() {
        let is_size = key.split_once('_').is_some_and(|(kind, _)| SIZE_KINDS.contains(&kind));
        metadata.insert(if is_size { format!("field_{key}") } else { key }, value);
    }
    let field_reason = metadata.remove("reason");
    let reason = match (&parsed, &text) {
        (None, _) => "invalid_json".into(),
        (_, Some(_)) => "changed".into(),
        _ if job.request.mode == Mode::Off => "disabled".into(),
        _ => notes.limit.map(Value::from).or(field_reason).unwrap_or("unchanged".into()),
    };
    let before = Size::of(input);
    let after = text.as_ref().map_or(before, |text| Size::of(text.as_bytes()));
    for (unit, before, after) in [("chars", before.chars, after.chars), ("lines", before.lines, after.lines)] {
        let saved = before.saturating_sub(after);
        for (kind, size) in SIZE_KINDS.into_iter().zip([before, after, saved, saved]) {
            metadata.insert(format!("{kind}_{unit}"), size.into());
        }
    }
    let mode = if parsed.is_some() { mode_name(job.request.mode) } else { "unknown" };
    metadata.entry("mode").or_insert(mode.into());
    metadata.extend(outcome(job, text.is_some(), reason));
    metadata.sort_keys();
    Reduced { text, metadata, warnings: warnings.unwrap_or_else(|| file_warning(context).into_iter().collect()) }
}

fn compact(context: &Context, job: &Job, envelope: &Body, notes: &mut FieldNotes) -> Option<Committed> {
    let top = &envelope.object;
    let result = match &top[RESULT] {
        Value::String(text) => Body::new(text),
        Value::Object(_) => Body::of_object(&envelope.text[json::span(envelope.text, &[RESULT])?], top[RESULT].clone()),
        _ => Body::new("null"),
    };
    let origin = origin(context, top, &result.object)?;
    let mut job = job.clone();
    OPTION_KEYS.iter().for_each(|&key| set_limits(&mut job.request.limits, &top[key], ""));
    let cutter = Cutter { context, job: &job, origin: &origin, recovered: None };
    // Some tools have a text field named `result`, which must not be cut twice.
    let mut others = top.clone();
    others.as_object_mut()?.shift_remove(RESULT);
    let beside = Body::of_object(envelope.text, others);
    let cuts = cutter.draft(&[&result, &beside]);
    notes.limit = cuts.iter().find_map(Cut::limit);
    notes.plain = cuts.iter().find(|cut| cut.is_whole() && cut.draft.text.is_none()).map(|cut| cut.draft.metadata());

    let mode = job.request.mode;
    let committed = cutter.commit(cuts, envelope.text, |[inner, outer]: &[Vec<Edit>; 2]| {
        let mut text = envelope.text.to_string();
        if !inner.is_empty() {
            let new = result.render(context, mode, result.text.into(), inner)?;
            json::replace(&mut text, &[RESULT], &if top[RESULT].is_string() { json!(new).to_string() } else { new })?;
        }
        beside.render(context, mode, text, outer)
    })?;
    let [inner, _] = &committed.edits;
    if let Some(edit) = inner.iter().find(|edit| edit.name.is_empty()) {
        notes.plain = Some(edit.metadata.clone());
    }
    Some(committed)
}

fn origin(context: &Context, top: &Value, result: &Value) -> Option<Origin> {
    let tool = match (hints::tool(top).ok()?, hints::tool(result).ok()?) {
        (Some(tool), _) | (None, Some(tool)) => tool,
        // A bare `name` may be a tool's, so the rest of the payload proves nothing.
        (None, None) if top["name"].is_string() => return None,
        (None, None) => hints::looks_like_terminal(&[top, result]).then_some(TERMINAL)?,
    };
    // Two maps that differ are no obstacle to a direct call, whose commands are all weighed below.
    let given = hints::only_arguments(top).unwrap_or_default();
    let (real_tool, policy, arguments) = identify(context, tool, &given)?;
    let commands = hints::commands_within(&[&json!({"args": arguments}), top, result]);
    let is_wrapped = real_tool != tool.trim();
    let names_other_tool = hints::tool(result).ok()?.is_some_and(|named| named != real_tool && named != tool);
    if names_other_tool || is_wrapped && commands.len() > 1 {
        return None;
    }
    Some(Origin::new(real_tool, policy, commands, hints::status(&[result, top])))
}

/// Only sizes can be set: a payload must not be able to switch storage on or choose its folder.
pub fn set_limits(limits: &mut Limits, options: &Value, prefix: &str) {
    let size = |key: &str| options[format!("{prefix}{key}")].as_u64().and_then(|number| usize::try_from(number).ok());
    limits.max_chars = size("max_chars").unwrap_or(limits.max_chars);
    limits.max_lines = size("max_lines").unwrap_or(limits.max_lines);
    limits.head_lines = size("head_lines").or(limits.head_lines);
    limits.tail_lines = size("tail_lines").or(limits.tail_lines);
    limits.context_lines = size("important_context_lines").or(limits.context_lines);
    limits.max_important_lines = size("max_important_lines").or(limits.max_important_lines);
}
