//! What is on and what is stored, in sentences for a chat or as JSON.

use serde_json::{Value, json};

use super::{Plugin, or_error};
use crate::call::settings::Settings;
use crate::config::keys;
use crate::display::wording::{counted, grouped};
use crate::evidence::{IdKind, Store};
use crate::hosts::hermes::{rewrite, switch};
use crate::stats::Summary;

pub fn text(settings: &Settings) -> String {
    let context = &*settings.context;
    let state = if switch::is_on(settings) { "on" } else { "off" };
    let saved = Summary::load(std::slice::from_ref(context), None).map(|summary| summary.headline());
    let stored = Store::of(context, IdKind::Evidence).and_then(|store| {
        let usage = store.usage()?;
        let (records, bytes) = (counted(usage.artifacts as u64, "record"), grouped(usage.total_size_bytes));
        Ok(format!("Stored: {records}, {bytes} bytes, {}.", store.policy()))
    });
    let mut lines = vec![
        format!("Squelch {} is {state} for this profile.", env!("CARGO_PKG_VERSION")),
        saved.unwrap_or_else(|error| format!("The statistics cannot be read: {error:#}")),
        stored.unwrap_or_else(|error| format!("The store cannot be read: {error}")),
    ];
    if !context.flag(&keys::HERMES_EVIDENCE) {
        lines.push(format!("What is cut is not stored ({} = false).", keys::HERMES_EVIDENCE.key));
    }
    if context.flag(&keys::FIREWALL_ENABLED) && !context.list(&keys::FIREWALL_TOOLS).is_empty() {
        lines.push(format!("The firewall covers `{}`.", context.list(&keys::FIREWALL_TOOLS).join("`, `")));
    }
    let warnings = context.config_file().warning().into_iter().chain(crate::library::load(context).warnings);
    lines.extend(warnings.map(|warning| format!("Warning: {warning}")));
    lines.join("\n") + "\n\n/squelch help lists the other commands."
}

pub fn json(plugin: &Plugin, settings: &Settings) -> Value {
    let context = &settings.context;
    let usage = Store::of(context, IdKind::Evidence).and_then(|store| store.usage());
    json!({
        "version": env!("CARGO_PKG_VERSION"),
        "binary": plugin.binary.to_string_lossy(),
        "profile": context.profile.as_ref().map(|home| home.to_string_lossy()),
        "on": switch::is_on(settings),
        "rewrite": {
            "mode": rewrite::mode(context),
            "backends": context.list(&keys::BACKENDS),
            "delegate": context.text(&keys::DELEGATE),
        },
        "firewall": {"enabled": context.flag(&keys::FIREWALL_ENABLED), "tools": context.list(&keys::FIREWALL_TOOLS)},
        "evidence": {
            "enabled": context.flag(&keys::HERMES_EVIDENCE),
            "scope": context.text(&keys::HERMES_EVIDENCE_SCOPE),
            "store": or_error(usage.map(|usage| json!(usage)).map_err(Into::into)),
        },
        "skipped_settings": context.config_file().warning(),
        "skipped_rules": crate::library::load(context).warnings,
    })
}
