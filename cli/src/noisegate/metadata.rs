//! The keys of `--metadata`, which are Noisegate's, in sorted order.

use std::io::Write;

use serde_json::{Value, json};
use squelch_engine::protect::Ground;
use squelch_engine::{Brand, Mode, Outcome, Piece, Reason, Role, Size};

use crate::call::compaction::{Compaction, Refusal, Stored};
use crate::call::{Delivery, Storage, ToolCall};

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
    match &plan.outcome {
        Outcome::Unchanged(reason) => {
            keys["mode"] = "passthrough".into();
            keys["reason"] = result.fault.map_or(reason.code(), |fault| format!("fail_open:{}", fault.name())).into();
            if *reason == Reason::NoGain && !plan.rules.is_empty() {
                keys["attempted_reducer"] = plan.class.clone().into();
            }
        }
        Outcome::Compacted(_) => {
            keys["mode"] = mode_name(mode).into();
            let known = [
                ("tool_name", delivery.tool_name(call).map(Value::from)),
                ("source", Some(delivery.source.clone()).filter(|source| !source.is_empty()).map(Value::from)),
                ("exit_code", result.status.as_ref().and_then(|status| status.code()).map(Value::from)),
                ("rule", plan.rules.first().filter(|_| plan.brand == Brand::Squelch).cloned().map(Value::from)),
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
    match &plan.outcome {
        Outcome::Unchanged(Reason::Limit(_)) => "error".into(),
        Outcome::Unchanged(Reason::Exact(exact)) => match exact.ground() {
            Ground::BypassMarker => "bypass".into(),
            Ground::ProtectedTool => exact.reason.clone(),
            _ => format!("protected_{}", exact.reason.trim_end_matches("_passthrough")),
        },
        Outcome::Unchanged(reason) => reason.code(),
        Outcome::Compacted(_) if mode == Mode::HeadTail => "generic_head_tail".into(),
        Outcome::Compacted(_) if plan.class != "generic" => plan.class.clone(),
        Outcome::Compacted(_) if shows(Role::Error) => "generic_critical".into(),
        Outcome::Compacted(_) if shows(Role::Warning) => "generic_diagnostic".into(),
        Outcome::Compacted(_) => "generic_head_tail".into(),
    }
}

fn storage(result: &Compaction) -> Option<Value> {
    match &result.stored {
        Stored::NotAsked => None,
        Stored::Record { id, sha256, bytes } => {
            Some(json!({"stored": true, "id": id, "sha256": sha256, "size_bytes": bytes}))
        }
        Stored::Refused { refusal, bytes } => {
            let mut keys = json!({"stored": false, "reason": refusal_code(refusal), "size_bytes": bytes});
            if let Refusal::TooLarge { cap } = refusal {
                keys["size_cap"] = (*cap).into();
            }
            Some(keys)
        }
    }
}

pub fn refusal_code(refusal: &Refusal) -> &'static str {
    match refusal {
        Refusal::TooLarge { .. } => "too_large",
        Refusal::Secret => "secret_detected",
        Refusal::OutOfReach => "out_of_reach",
        Refusal::NoRoom => "recovery_notice_too_long",
        Refusal::Error(_) => "artifact_error",
    }
}

/// Writes warnings, and the line of `--metadata`, to stderr. Its errors must not cost the result or the status.
pub fn print_diagnostics(brand: Brand, warnings: &[String], metadata: Option<&Metadata>) {
    let warnings = warnings.iter().map(|warning| format!("{}: {warning}", brand.name()));
    for line in warnings.chain(metadata.and_then(|keys| serde_json::to_string(keys).ok())) {
        writeln!(std::io::stderr(), "{line}").ok();
    }
}
