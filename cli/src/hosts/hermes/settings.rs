//! The plugin's settings.

use std::path::PathBuf;
use std::time::Duration;

use crate::config::{Kind, Setting};
use crate::context::Context;

pub const EVIDENCE: Setting =
    Setting::new("hermes.evidence", Kind::Flag, "true", "Keep the redacted full text of what the plugin cuts")
        .also(&["NOISEGATE_ARTIFACTS"]);
pub const EVIDENCE_SCOPE: Setting = Setting::new(
    "hermes.evidence_scope",
    Kind::Choice(&["conversation", "profile"]),
    "conversation",
    "Which records the model's tools can read",
);
pub const TIMEOUT: Setting =
    Setting::new("hermes.timeout_ms", Kind::Number, "10000", "The wait for a reply, and for the hook's first event");

pub const REWRITE_MODE: Setting = Setting::new(
    "rewrite.mode",
    Kind::Choice(&["rewrite", "suggest", "off"]),
    "rewrite",
    "Whether Hermes' commands are wrapped; suggest only logs the wrapped form",
)
.also(&["RTK_HERMES_MODE"]);
pub const REWRITE_TIMEOUT: Setting =
    Setting::new("rewrite.timeout_ms", Kind::Number, "2000", "The most time for deciding one rewrite")
        .also(&["RTK_HERMES_TIMEOUT_MS"]);
pub const PREVIEW_MARKER: Setting =
    Setting::new("rewrite.preview_marker", Kind::Flag, "true", "Start a rewritten command with a mark that shows")
        .also(&["RTK_HERMES_PREVIEW_MARKER"]);
pub const BACKENDS: Setting =
    Setting::new("rewrite.backends", Kind::List, "local", "The terminal backends whose commands are wrapped, or all")
        .also(&["RTK_HERMES_BACKENDS"]);
pub const REMOTE_BINARY: Setting =
    Setting::new("rewrite.remote_binary", Kind::Text, "/usr/local/bin/squelch", "Where other backends have Squelch");
pub const DELEGATE: Setting =
    Setting::new("rewrite.delegate", Kind::Text, "", "An rtk program whose `rewrite` decides in place of the rules");

pub const FIREWALL_TOOLS: Setting =
    Setting::new("firewall.tools", Kind::List, "", "Globs of other Hermes tools whose large results become reports");
pub const FIREWALL_ENABLED: Setting =
    Setting::new("firewall.enabled", Kind::Flag, "true", "Apply firewall.tools at all");

pub const SETTINGS: &[&Setting] = &[
    &EVIDENCE,
    &EVIDENCE_SCOPE,
    &TIMEOUT,
    &REWRITE_MODE,
    &REWRITE_TIMEOUT,
    &PREVIEW_MARKER,
    &BACKENDS,
    &REMOTE_BINARY,
    &DELEGATE,
    &FIREWALL_TOOLS,
    &FIREWALL_ENABLED,
];

/// A timeout. Nothing could meet one of zero, so that stands for the default.
pub(super) fn duration(context: &Context, setting: &Setting) -> Duration {
    let millis = context.number(setting).filter(|&millis| millis > 0).or_else(|| setting.default.parse().ok());
    Duration::from_millis(millis.unwrap_or_default())
}

/// The file that `/squelch off` leaves in a profile. It outlasts a restart of Hermes or of the child.
pub fn off_switch(context: &Context) -> Option<PathBuf> {
    Some(context.data_dir()?.join("off"))
}

/// Whether compaction, the firewall and rewriting are on.
pub(super) fn is_on(context: &Context) -> bool {
    crate::pipeline::request(context).mode != squelch_engine::Mode::Off
        && !off_switch(context).is_some_and(|file| file.exists())
}
