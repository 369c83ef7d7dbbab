//! The keys of `--metadata`, which are Noisegate's, in sorted order.

use std::io::Write;

use serde_json::{Value, json};
use squelch_engine::plan::Ground;
use squelch_engine::{Mode, Piece, Reason, Role, Size};

use crate::call::compaction::{Compaction, Refusal, Stored};
use crate::call::{Delivery, Storage, ToolCall};
use crate::config::context::Context;

pub type Metadata = serde_json::Map<String, Value>;

pub fn of(result: &Compaction, mode: Mode, call: &ToolCall, delivery: &Delivery) -> Metadata {
    let (plan, input) = (result.plan(), result.input());
    let output = result.bytes.as_deref().map_or(input, Size::of);
    let omitted = omitted(result);
    let mut keys = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "compacted": result.bytes.is_some(),
        "command_class": plan.class,
        "reducer": reducer(result, mode),
        "original_chars": input.chars,
        "original_lines": input.lines,
        "output_chars": output.chars,
        "output_lines": output.lines,
        "omitted_chars": omitted.chars,
        "omitted_lines": omitted.lines,
        "saved_chars": input.chars.saturating_sub(output.chars),
        "saved_lines": input.lines.saturating_sub(output.lines),
    });
    match plan.reason() {
        Some(reason) => {
            keys["mode"] = "passthrough".into();
            keys["reason"] = reason.code().into();
            if *reason == Reason::NoGain && !plan.rules.is_empty() {
                keys["attempted_reducer"] = plan.class.clone().into();
            }
        }
        None => {
            keys["mode"] = mode_name(mode).into();
            let known = [
                ("tool_name", delivery.tool_name(call).map(Value::from)),
                ("source", Some(delivery.source.clone()).filter(|source| !source.is_empty()).map(Value::from)),
                ("exit_code", result.status.as_ref().and_then(|status| status.code()).map(Value::from)),
                ("rule", plan.rules.first().filter(|_| !super::is_in_use(result.spelling)).cloned().map(Value::from)),
                (if matches!(delivery.storage, Storage::Artifact) { "artifact" } else { "evidence" }, storage(result)),
            ];
            for (key, value) in known {
                value.into_iter().for_each(|value| keys[key] = value);
            }
        }
    }
    sorted(keys)
}

/// The keys of `wrap --raw --metadata`, which measures and decides nothing else.
pub fn of_raw(output: Size) -> Metadata {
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

fn omitted(result: &Compaction) -> Size {
    if result.bytes.is_none() {
        return Size::default();
    }
    let mut left = result.plan().input;
    for piece in result.plan().pieces() {
        if let Piece::Line(line) = piece {
            left.chars = left.chars.saturating_sub(line.text.chars().count() as u64 + 1);
            left.lines = left.lines.saturating_sub(1);
        }
    }
    left
}

fn reducer(result: &Compaction, mode: Mode) -> String {
    let plan = result.plan();
    let shows = |role: Role| plan.pieces().iter().any(|piece| matches!(piece, Piece::Line(line) if line.role == role));
    match plan.reason() {
        Some(Reason::Limit(_) | Reason::NoWayBack | Reason::Fault(_)) => "error".into(),
        Some(Reason::Exact(exact)) => match exact.ground {
            Ground::BypassMarker => "bypass".into(),
            Ground::ProtectedTool => exact.code.clone(),
            _ => format!("protected_{}", exact.code.trim_end_matches("_passthrough")),
        },
        Some(reason) => reason.code().into(),
        None if mode == Mode::HeadTail => "generic_head_tail".into(),
        None if plan.class != "generic" => plan.class.clone(),
        None if shows(Role::Error) => "generic_critical".into(),
        None if shows(Role::Warning) => "generic_diagnostic".into(),
        None => "generic_head_tail".into(),
    }
}

fn storage(result: &Compaction) -> Option<Value> {
    match &result.stored {
        Stored::NotAsked => None,
        Stored::Record { id, sha256, bytes } => {
            Some(json!({"stored": true, "id": id, "sha256": sha256, "size_bytes": bytes}))
        }
        Stored::Refused { refusal, bytes } => {
            let mut keys = json!({"stored": false, "reason": refusal.code(), "size_bytes": bytes});
            if let Refusal::TooLarge { cap } = refusal {
                keys["size_cap"] = (*cap).into();
            }
            Some(keys)
        }
    }
}

/// Writes warnings, and the line of `--metadata`, to stderr. Its errors must not cost the result or the status.
pub fn print_diagnostics(context: &Context, warnings: &[String], metadata: Option<&Metadata>) {
    let warnings = warnings.iter().map(|warning| format!("{}: {warning}", context.program()));
    for line in warnings.chain(metadata.and_then(|keys| serde_json::to_string(keys).ok())) {
        writeln!(std::io::stderr(), "{line}").ok();
    }
}
