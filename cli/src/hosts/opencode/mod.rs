//! OpenCode shows the end of a long output and saves the whole to a file. A plugin may replace any result.

mod transcript;

use super::host_files::{bare_mode, host_folder};
use super::plugin::{Plugin, ShellResult, Shown};
use crate::recording::Need;

pub const OPENCODE: Plugin = Plugin {
    name: "opencode",
    title: "OpenCode",
    folder: |context| Some(host_folder(context, "XDG_CONFIG_HOME", ".config")?.join("opencode")),
    file: "plugins/squelch.js",
    source: include_str!("plugin.js"),
    allows_hints: true,
    clears: true,
    transcripts: &transcript::READER,
    split,
    // OpenCode stops reading when the shell exits, and so on a busy machine can miss either end of an output.
    need: Need::WholeOutput,
    obstacle: |context| bare_mode(context, &["OPENCODE_PURE"]),
};

/// The text is a notice if the output was cut, then the output, then why the command was ended if it was.
fn split(result: ShellResult) -> Option<Shown> {
    let notice = result.saved_to.map(|path| format!("...output truncated...\n\nFull output saved to: {path}\n\n"));
    let text = result.text.strip_prefix(&notice.unwrap_or_default())?;
    let (output, foot) = match result.exit_code {
        Some(0) => (text, String::new()),
        // OpenCode itself never tells the model.
        Some(code) => (text, format!("\n\nExit code {code}")),
        None => {
            let (shown, reason) = text.split_at(text.rfind("\n\n<shell_metadata>\n").unwrap_or(text.len()));
            (shown, reason.into())
        }
    };
    Some(Shown { output, saved_to: result.saved_to, foot })
}
