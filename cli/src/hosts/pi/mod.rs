//! Pi shows the end of a long output and saves the whole to a file. An extension may replace any result.

mod folders;
pub mod transcript;

use super::host::About;
use super::host_files::text_or_empty;
use super::plugin::{Plugin, ShellResult, Shown};
use crate::config::context::Context;
use crate::install::edit;
use crate::install::json::{self, Dialect};
use crate::install::rivals::Place;
use crate::recording::Need;
use folders::folder;

const FILE: &str = "extensions/squelch.js";

pub const PI: Plugin = Plugin {
    name: "pi",
    about: About { title: "Pi", program: "pi", oldest: "1.10.0" },
    folder,
    file: FILE,
    source: include_str!("plugin.js"),
    allows_hints: false,
    clears: true,
    transcripts: &transcript::READER,
    split,
    need: Need::Parts,
    shell: |_| "bash".into(),
    rival_places,
    obstacle,
};

fn rival_places(context: &Context) -> Vec<Place> {
    let places = |folder: std::path::PathBuf| {
        let settings = folder.join("settings.json");
        [Place::Folder(folder.join("extensions")), Place::Plugins(settings, &["packages"])]
    };
    folders::with_settings(context).flat_map(places).collect()
}

/// The text is the output, then a notice if that was cut, then the status unless it is a success.
fn split(result: ShellResult) -> Option<Shown> {
    let text = result.text;
    let status_at = if result.exit_code == Some(0) { text.len() } else { text.rfind("\n\nCommand ")? };
    let (above, status) = text.split_at(status_at);
    // After a timeout, only this notice names the file.
    match above.rsplit_once("\n\n[Showing ").filter(|(_, notice)| notice.ends_with(']') && !notice.contains('\n')) {
        Some((output, notice)) => {
            let (_, path) = notice.strip_suffix(']')?.split_once(". Full output: ")?;
            Some(Shown { output, saved_to: Some(path), foot: status.into() })
        }
        None if result.saved_to.is_some() => None,
        None => Some(Shown { output: above, saved_to: None, foot: status.into() }),
    }
}

/// `pi config` switches an extension off with an entry that starts with `-`, and `!` excludes by pattern.
fn obstacle(context: &Context) -> Option<String> {
    let path = folder(context)?.join("settings.json");
    let settings = json::read(&text_or_empty(&path)?, Dialect::LENIENT).ok()?;
    let excludes_us = |entry: &&str| {
        let pattern = entry.strip_prefix(['-', '!']).map(|pattern| pattern.trim_start_matches("./"));
        let glob = pattern.and_then(|pattern| globset::Glob::new(pattern).ok()).map(|glob| glob.compile_matcher());
        glob.is_some_and(|glob| {
            glob.is_match(FILE) || glob.is_match("squelch.js") || glob.is_match(path.with_file_name(FILE))
        })
    };
    let entry = edit::items(&settings, &["extensions"]).iter().filter_map(|entry| entry.as_str()).find(excludes_us)?;
    Some(format!("{entry:?} under `extensions` in {} keeps the extension from loading", path.display()))
}
