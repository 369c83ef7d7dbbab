//! Finds what keeps Codex from running hooks that are registered.

use serde_json::{Value, json};

use super::config;
use crate::config::context::Context;
use crate::install::checkup::Section;
use crate::install::hooks::Hooks;
use crate::install::settings::{SettingsFile, Syntax};
use crate::install::{disk, edit};

/// What the hooks add to the start-up file.
const LOSS: &str = "Squelch then misses compactions, and a model with direct tools has no fallback";
const REQUIREMENTS: &str = "/etc/codex/requirements.toml";

pub fn hooks(context: &Context, hooks: &Hooks, section: &mut Section) -> anyhow::Result<()> {
    let layers = config::layers(context);
    let switches = layers.iter().flat_map(|(path, file)| {
        ["hooks", "codex_hooks"].map(|key| Some((path, key, file.get(&["features", key])?.as_bool()?)))
    });
    if let Some((path, key, false)) = switches.flatten().next() {
        section.fail(format!("`features.{key}` is false in {}, so no hook runs. {LOSS}", path.display()));
    }
    let required = SettingsFile::open(REQUIREMENTS.as_ref(), Syntax::Toml);
    if required.is_ok_and(|file| file.document["allow_managed_hooks_only"] == true) {
        section.fail(format!("{REQUIREMENTS} allows only an administrator's hooks. {LOSS}"));
    }
    let user = SettingsFile::open(&hooks.installation.path.with_file_name(config::FILE), Syntax::Toml)?;
    let listed = hooks.settings()?;
    let (mut untrusted, mut disabled) = (Vec::new(), Vec::new());
    for (event, label) in [("PostToolUse", "post_tool_use"), ("PostCompact", "post_compact")] {
        for (group_index, group) in edit::items(&listed.document, &["hooks", event]).iter().enumerate() {
            for (index, hook) in edit::items(group, &["hooks"]).iter().enumerate().filter(|(_, it)| hooks.is_ours(it)) {
                let key = format!("{}:{label}:{group_index}:{index}", hooks.installation.path.display());
                let state = &user.document["hooks"]["state"][key];
                if state["enabled"] == false {
                    disabled.push(event);
                } else if state["trusted_hash"] != trust_hash(label, group, hook) {
                    untrusted.push(event);
                }
            }
        }
    }
    for (events, state) in [(untrusted, "not trusted yet"), (disabled, "switched off")] {
        if !events.is_empty() {
            section.warn(format!("{}: {state}; see /hooks in Codex. {LOSS}", events.join(" and ")));
        }
    }
    Ok(())
}

/// What Codex records when the user trusts a hook. A changed hook needs trust again.
fn trust_hash(label: &str, group: &Value, hook: &Value) -> String {
    let hook = json!({"async": false, "command": hook["command"], "timeout": hook["timeout"], "type": "command"});
    let mut identity = json!({"event_name": label, "hooks": [hook]});
    if let Some(matcher) = group.get("matcher") {
        identity["matcher"] = matcher.clone();
    }
    format!("sha256:{}", disk::digest(identity.to_string().as_bytes()))
}
