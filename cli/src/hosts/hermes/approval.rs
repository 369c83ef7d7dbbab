//! Whether a rewrite leaves Hermes' permission verdict as it was.

use std::io::ErrorKind;

use serde::Deserialize;
use yaml_rust2::{Yaml, YamlLoader};

use super::event::HostFacts;
use super::outcome::Outcome;
use crate::config::context::Context;

/// The checks of Hermes that take note of each form of a command; `None` if they could not be asked.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Flags {
    original: Option<Vec<String>>,
    rewritten: Option<Vec<String>>,
}

/// A rewrite stands only if no check notices either form, since then both get the same verdict in every mode.
pub fn check(context: &Context, host: &HostFacts, flags: &Flags) -> Result<(), Outcome> {
    let (Some(original), Some(rewritten)) = (&flags.original, &flags.rewritten) else {
        return Err(Outcome::ApprovalsUnreadable);
    };
    if !original.is_empty() || !rewritten.is_empty() {
        return Err(Outcome::Flagged);
    }
    // Hermes takes a file that it cannot parse for one with no lists, so its silence proves nothing.
    let config = read_config(context).ok_or(Outcome::ApprovalsUnreadable)?;
    let approvals = &config["approvals"];
    let is_list = |node: &Yaml| is_absent(node) || node.is_array();
    if !(is_absent(approvals) || approvals.is_hash())
        || !is_list(&approvals["deny"])
        || !is_list(&config["command_allowlist"])
    {
        return Err(Outcome::ApprovalsUnreadable);
    }
    let shell_hooks = &config["hooks"]["pre_tool_call"];
    if host.edits_in_place && !is_absent(shell_hooks) && !shell_hooks.as_vec().is_some_and(Vec::is_empty) {
        return Err(Outcome::ShellHook);
    }
    Ok(())
}

fn read_config(context: &Context) -> Option<Yaml> {
    let text = match crate::system::text::read(&context.profile.as_ref()?.join("config.yaml")) {
        Ok(text) => text,
        Err(error) if error.kind() == ErrorKind::NotFound => return Some(Yaml::Null),
        Err(_) => return None,
    };
    let mut documents = YamlLoader::load_from_str(&text).ok()?;
    let config = documents.pop().unwrap_or(Yaml::Null);
    (documents.is_empty() && (config.is_hash() || is_absent(&config))).then_some(config)
}

fn is_absent(node: &Yaml) -> bool {
    node.is_badvalue() || node.is_null()
}
