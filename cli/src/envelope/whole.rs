//! A whole envelope: one JSON object that holds a result along with its tool's name and arguments.

use serde_json::{Map, Value, json};
use squelch_engine::{Mode, Size};

use super::body::{Body, Edit, Verbosity};
use super::cut::{Committed, Cut, Cutter, Origin};
use super::identity::{TERMINAL, identify};
use super::{hints, json};
use crate::call::settings::Settings;
use crate::call::{Delivery, ToolCall};
use crate::noisegate::OPTION_NAMES;
use crate::noisegate::metadata::{Metadata, mode_name};

const RESULT: &str = "result";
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
    pub fn failed(delivery: &Delivery, reason: &str) -> Self {
        Self { text: None, metadata: outcome(delivery, false, reason.into()), warnings: Vec::new() }
    }
}

/// What `--metadata` tells about the fields, whether or not the envelope changes.
#[derive(Default)]
struct FieldNotes {
    /// The metadata of a `result` that is plain text, which has no room for it.
    plain: Option<Metadata>,
    /// The reason of the first field that a limit left as it is.
    limit: Option<String>,
    warnings: Vec<String>,
}

/// The keys that every outcome has.
fn outcome(delivery: &Delivery, is_compacted: bool, reason: Value) -> Metadata {
    let keys = [
        ("compacted", is_compacted.into()),
        ("reason", reason),
        ("source", delivery.source.as_str().into()),
        ("version", env!("CARGO_PKG_VERSION").into()),
    ];
    keys.into_iter().map(|(key, value)| (key.into(), value)).collect()
}

/// Never fails: whatever is not a clear envelope of a compactable tool stays as it is.
pub fn reduce(settings: &Settings, delivery: &Delivery, input: &[u8]) -> Reduced {
    let mut notes = FieldNotes::default();
    // Some Windows editors and shells start a file with a byte order mark.
    let text = std::str::from_utf8(input).ok().map(|text| text.strip_prefix('\u{feff}').unwrap_or(text));
    let parsed = text.and_then(|text| Some(Body::of_object(text, json::parse_strictly(text)?)));
    let committed = parsed.as_ref().and_then(|envelope| compact(settings, delivery, envelope, &mut notes));
    let text = committed.map(|committed| committed.text);

    let mut metadata = Map::new();
    for (key, value) in notes.plain.into_iter().flatten() {
        let is_size = key.split_once('_').is_some_and(|(kind, _)| SIZE_KINDS.contains(&kind));
        metadata.insert(if is_size { format!("field_{key}") } else { key }, value);
    }
    let field_reason = metadata.remove("reason");
    let reason = match (&parsed, &text) {
        (None, _) => "invalid_json".into(),
        (_, Some(_)) => "changed".into(),
        _ if settings.mode == Mode::Off => "disabled".into(),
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
    let mode = if parsed.is_some() { mode_name(settings.mode) } else { "unknown" };
    metadata.entry("mode").or_insert(mode.into());
    metadata.extend(outcome(delivery, text.is_some(), reason));
    metadata.sort_keys();
    Reduced {
        text,
        metadata,
        warnings: settings.context.config_file().warning().map_or(notes.warnings, |warning| vec![warning]),
    }
}

fn compact(settings: &Settings, delivery: &Delivery, envelope: &Body, notes: &mut FieldNotes) -> Option<Committed> {
    let top = &envelope.object;
    let result = match &top[RESULT] {
        Value::String(text) => Body::new(text),
        Value::Object(_) => Body::of_object(&envelope.text[json::span(envelope.text, &[RESULT])?], top[RESULT].clone()),
        _ => Body::new("null"),
    };
    let origin = origin(settings, top, &result.object)?;
    let settings = &mut settings.clone();
    OPTION_NAMES.iter().for_each(|&name| set_limits(settings, &top[name], ""));
    let cutter = Cutter { settings, delivery, call: &ToolCall::default(), origin: &origin, recovered: None };
    // Some tools have a text field named `result`, which must not be cut twice.
    let mut others = top.clone();
    others.as_object_mut()?.shift_remove(RESULT);
    let beside = Body::of_object(envelope.text, others);
    let cuts = cutter.draft(&[&result, &beside]);
    notes.limit = cuts.iter().find_map(Cut::limit).map(String::from);
    notes.plain = cuts.iter().find_map(|cut| cut.unchanged_whole(settings));

    let committed = cutter.commit(cuts, envelope.text, &mut notes.warnings, |[inner, outer]: &[Vec<Edit>; 2]| {
        let mut text = envelope.text.to_string();
        if !inner.is_empty() {
            let new = result.render(settings, Verbosity::Full, result.text.into(), inner)?;
            json::replace(&mut text, &[RESULT], &if top[RESULT].is_string() { json!(new).to_string() } else { new })?;
        }
        beside.render(settings, Verbosity::Full, text, outer)
    })?;
    let [inner, _] = &committed.edits;
    if let Some(edit) = inner.iter().find(|edit| edit.name.is_empty()) {
        notes.plain = Some(edit.metadata.clone());
    }
    Some(committed)
}

fn origin(settings: &Settings, top: &Value, result: &Value) -> Option<Origin> {
    let tool = match (hints::tool(top).ok()?, hints::tool(result).ok()?) {
        (Some(tool), _) | (None, Some(tool)) => tool,
        // A bare `name` may be a tool's, so the rest of the payload proves nothing.
        (None, None) if top["name"].is_string() => return None,
        (None, None) => hints::looks_like_terminal(&[top, result]).then_some(TERMINAL)?,
    };
    // Two maps that differ are no obstacle to a direct call, whose commands are all weighed below.
    let given = hints::only_arguments(top).unwrap_or_default();
    let (real_tool, policy, arguments) = identify(settings, tool, &given)?;
    let commands = hints::commands_within(&[&json!({"args": arguments}), top, result]);
    let is_wrapped = real_tool != tool.trim();
    let names_other_tool = hints::tool(result).ok()?.is_some_and(|named| named != real_tool && named != tool);
    if names_other_tool || is_wrapped && commands.len() > 1 {
        return None;
    }
    Some(Origin::new(real_tool, policy, commands, hints::status(&[result, top])))
}

/// Only sizes can be set: a payload must not be able to switch storage on or choose its folder.
pub fn set_limits(settings: &mut Settings, options: &Value, prefix: &str) {
    let size = |key: &str| options[format!("{prefix}{key}")].as_u64().and_then(|number| usize::try_from(number).ok());
    settings.set_budget(size("max_chars"), size("max_lines"));
    let limits = &mut settings.limits;
    limits.head_lines = size("head_lines").or(limits.head_lines);
    limits.tail_lines = size("tail_lines").or(limits.tail_lines);
    limits.context_lines = size("important_context_lines").or(limits.context_lines);
    limits.max_important_lines = size("max_important_lines").or(limits.max_important_lines);
}
