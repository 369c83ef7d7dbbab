//! The keys of `--metadata`, which are Noisegate's, in sorted order.

use serde_json::{Value, json};
use squelch_engine::{Brand, Mode, Outcome, Piece, Reason, Role, Size};

use super::draft::Storage;
use super::keeping::Refusal;
use super::{Draft, Keep};

pub type Metadata = serde_json::Map<String, Value>;

pub(super) fn of(draft: &Draft) -> Metadata {
    let (plan, request) = (&draft.plan, &draft.job.request);
    let output = draft.text.as_ref().map_or(plan.input, |text| Size::of(text.as_bytes()));
    let omitted = omitted(draft);
    let mut keys = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "compacted": draft.text.is_some(),
        "command_class": plan.class,
        "reducer": reducer(draft),
        "original_chars": plan.input.chars,
        "original_lines": plan.input.lines,
        "output_chars": output.chars,
        "output_lines": output.lines,
        "omitted_chars": omitted.chars,
        "omitted_lines": omitted.lines,
        "saved_chars": plan.input.chars.saturating_sub(output.chars),
        "saved_lines": plan.input.lines.saturating_sub(output.lines),
    });
    match &plan.outcome {
        Outcome::Unchanged(reason) => {
            keys["mode"] = "passthrough".into();
            keys["reason"] = draft.fault.map_or(reason.code(), |fault| format!("fail_open:{}", fault.name())).into();
            if *reason == Reason::NoGain && !plan.rules.is_empty() {
                keys["attempted_reducer"] = plan.class.clone().into();
            }
        }
        Outcome::Compacted(_) => {
            keys["mode"] = mode_name(request.mode).into();
            let known = [
                ("tool_name", draft.job.tool_name().map(Value::from)),
                ("source", Some(draft.job.source.clone()).filter(|source| !source.is_empty()).map(Value::from)),
                ("exit_code", request.status.as_ref().and_then(|status| status.code()).map(Value::from)),
                ("rule", plan.rules.first().filter(|_| plan.brand == Brand::Squelch).cloned().map(Value::from)),
                (if matches!(draft.job.keep, Keep::Artifact) { "artifact" } else { "evidence" }, storage(draft)),
            ];
            for (key, value) in known {
                value.into_iter().for_each(|value| keys[key] = value);
            }
        }
    }
    sorted(keys)
}

/// The keys of `wrap --raw --metadata`, which measures and decides nothing else.
pub fn raw_metadata(output: Size) -> Metadata {
    sorted(json!({
        "compacted": false,
        "mode": "raw",
        "output_chars": output.chars,
        "output_lines": output.lines,
        "saved_chars": 0,
        "saved_lines": 0,
    }))
}

pub fn mode_name(mode: Mode) -> &'static str {
    match mode {
        Mode::Auto => "auto",
        Mode::HeadTail => "head_tail",
        Mode::Off => "off",
    }
}

fn sorted(mut keys: Value) -> Metadata {
    keys.sort_all_objects();
    if let Value::Object(keys) = keys { keys } else { Metadata::new() }
}

fn omitted(draft: &Draft) -> Size {
    if draft.text.is_none() {
        return Size::default();
    }
    let mut left = draft.plan.input;
    for piece in draft.plan.pieces() {
        if let Piece::Line(line) = piece {
            left.chars = left.chars.saturating_sub(line.text.chars().count() as u64 + 1);
            left.lines = left.lines.saturating_sub(1);
        }
    }
    left
}

fn reducer(draft: &Draft) -> String {
    let plan = &draft.plan;
    let shows = |role: Role| plan.pieces().iter().any(|piece| matches!(piece, Piece::Line(line) if line.role == role));
    match &plan.outcome {
        Outcome::Unchanged(Reason::Limit(_)) => "error".into(),
        Outcome::Unchanged(Reason::Exact(exact)) => match exact.reason.as_str() {
            "bypass_marker" => "bypass".into(),
            "protected_tool" => exact.reason.clone(),
            reason => format!("protected_{}", reason.trim_end_matches("_passthrough")),
        },
        Outcome::Unchanged(reason) => reason.code(),
        Outcome::Compacted(_) if draft.job.request.mode == Mode::HeadTail => "generic_head_tail".into(),
        Outcome::Compacted(_) if plan.class != "generic" => plan.class.clone(),
        Outcome::Compacted(_) if shows(Role::Error) => "generic_critical".into(),
        Outcome::Compacted(_) if shows(Role::Warning) => "generic_diagnostic".into(),
        Outcome::Compacted(_) => "generic_head_tail".into(),
    }
}

fn storage(draft: &Draft) -> Option<Value> {
    match &draft.storage {
        Storage::NotAsked => None,
        Storage::Pending(pending) => {
            let content = &pending.content;
            Some(
                json!({"stored": true, "id": content.id.as_str(), "sha256": content.sha256, "size_bytes": content.text_bytes()}),
            )
        }
        Storage::Refused { refusal, size } => {
            let mut keys = json!({"stored": false, "reason": refusal.code(), "size_bytes": size});
            if let Refusal::TooLarge { cap } = refusal {
                keys["size_cap"] = (*cap).into();
            }
            Some(keys)
        }
    }
}
