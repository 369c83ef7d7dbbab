//! OpenClaw's folder and its `openclaw.json`, in which a plugin with middleware must be enabled by name.

use std::path::PathBuf;

use anyhow::Context as _;
use serde_json::Value;

use crate::config::context::Context;
use crate::hosts::host_files::expanded;
use crate::install::Plan;
use crate::install::checkup::Section;
use crate::install::edit::{self, Edit, KeyPath};
use crate::install::json::Dialect;
use crate::install::receipt::SettingsRecord;
use crate::install::settings::{SettingsFile, Syntax};

pub const ID: &str = "squelch";
const ENABLED: KeyPath = &["plugins", "entries", ID, "enabled"];
/// If it names any plugin, no other is loaded.
const ALLOWED: KeyPath = &["plugins", "allow"];
const CODE_MODE: &str =
    "a model in Code Mode, as most large ones are by default, gets its output whole; set `tools.codeMode` to false";

pub fn folder(context: &Context) -> Option<PathBuf> {
    let usual = || {
        let profile = context.var("OPENCLAW_PROFILE").filter(|name| !name.eq_ignore_ascii_case("default"));
        let home = context.var("OPENCLAW_HOME").unwrap_or("~".into());
        format!("{home}/.openclaw{}", profile.map(|name| format!("-{name}")).unwrap_or_default())
    };
    expanded(context, &context.var("OPENCLAW_STATE_DIR").unwrap_or_else(usual))
}

pub fn path(context: &Context) -> Option<PathBuf> {
    let named = context.var("OPENCLAW_CONFIG_PATH").and_then(|path| expanded(context, &path));
    named.or_else(|| Some(folder(context)?.join("openclaw.json")))
}

pub fn enable(context: &Context, plan: &mut Plan, record: &mut SettingsRecord) -> anyhow::Result<()> {
    let mut settings = open(context)?;
    settings.edit_recording(&Edit::Set(ENABLED, true.into()), record)?;
    if !edit::items(&settings.document, ALLOWED).is_empty() {
        settings.edit_recording(&Edit::Add(ALLOWED, ID.into()), record)?;
    }
    if code_mode(&settings.document) != false {
        plan.note(format!("Warning: {CODE_MODE}."));
    }
    settings.save(plan, record)
}

pub fn withdraw(context: &Context, plan: &mut Plan, record: &mut SettingsRecord) -> anyhow::Result<()> {
    let mut settings = open(context)?;
    settings.restore(record)?;
    settings.edit(&Edit::Remove(&ENABLED[..ENABLED.len() - 1]))?;
    settings.edit(&Edit::Drop(ALLOWED, ID.into()))?;
    settings.prune(record)?;
    settings.save(plan, record)
}

pub fn examine(context: &Context, section: &mut Section) -> anyhow::Result<()> {
    let settings = open(context)?.document;
    let allowed = edit::items(&settings, ALLOWED);
    if edit::lookup(&settings, ENABLED) != Some(&true.into()) || !(allowed.is_empty() || allowed.contains(&ID.into())) {
        section.fail(format!("the plugin is not enabled in openclaw.json; {}", section.install_again()));
    }
    if settings["plugins"]["enabled"] == false || edit::items(&settings, &["plugins", "deny"]).contains(&ID.into()) {
        section.fail("`plugins.enabled` or `plugins.deny` in openclaw.json keeps the plugin from loading");
    }
    match code_mode(&settings) {
        Value::Bool(false) => {}
        Value::Bool(true) => section.fail(CODE_MODE),
        _ => section.doubt(CODE_MODE),
    }
    Ok(())
}

/// True, false, or anything else if it depends on the model.
fn code_mode(settings: &Value) -> Value {
    match &settings["tools"]["codeMode"] {
        Value::Object(options) => options.get("enabled").cloned().unwrap_or(false.into()),
        value => value.clone(),
    }
}

fn open(context: &Context) -> anyhow::Result<SettingsFile> {
    SettingsFile::open(&path(context).context("cannot find your home folder; set HOME")?, Syntax::Json(Dialect::JSON5))
}
