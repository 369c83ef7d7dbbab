//! OpenCode shows the end of a long output and saves the whole to a file. A plugin may replace any result.

pub mod transcript;

use std::path::PathBuf;

use super::host::About;
use super::host_files::{bare_mode, host_folder, project_folders};
use super::plugin::{Plugin, ShellResult, Shown};
use crate::config::context::Context;
use crate::install::checkup::trial::usual_shell;
use crate::install::rivals::Place;
use crate::recording::Need;

pub const OPENCODE: Plugin = Plugin {
    name: "opencode",
    about: About { title: "OpenCode", program: "opencode", oldest: "1.19.5" },
    folder: |context| folder(context, "opencode"),
    file: "plugins/squelch.js",
    source: concat!("const UNLISTED = \"allow\";\n", include_str!("plugin.js")),
    allows_hints: true,
    clears: true,
    transcripts: &transcript::READER,
    split,
    // OpenCode stops reading when the shell exits, and so on a busy machine can miss either end of an output.
    need: Need::WholeOutput,
    shell: |context| usual_shell([context.var("SHELL")]),
    rival_places: |context| rival_places(context, "opencode"),
    obstacle: |context| bare_mode(context, &["OPENCODE_PURE"]),
};

/// `name` is OpenCode's, or that of a fork.
pub fn folder(context: &Context, name: &str) -> Option<PathBuf> {
    Some(host_folder(context, "XDG_CONFIG_HOME", ".config")?.join(name))
}

pub fn rival_places(context: &Context, name: &str) -> Vec<Place> {
    let projects = project_folders(context);
    let own: Vec<_> = projects.iter().map(|it| it.join(format!(".{name}"))).chain(folder(context, name)).collect();
    let files =
        own.iter().chain(&projects).flat_map(|it| ["json", "jsonc"].map(|end| it.join(name).with_extension(end)));
    let folders = own.iter().flat_map(|folder| ["plugin", "plugins"].map(|name| Place::Folder(folder.join(name))));
    files.map(|path| Place::Plugins(path, &["plugin"])).chain(folders).collect()
}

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
