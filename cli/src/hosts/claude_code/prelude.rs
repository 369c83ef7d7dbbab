//! The line that Claude Code's shell runs before each command, by way of `CLAUDE_ENV_FILE`, and the file that it reads.
//!
//! It runs after the permission check, so the verdict is about the model's own command. The script around it is no
//! promised interface: wherever it has another shape, nothing is done.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use squelch_engine::command;

use super::session_folder::SessionFolder;
use crate::hosts::event::Event;
use crate::hosts::host_files::text_or_empty;
use crate::recording::fill;
use crate::system::private_fs;

/// The last word of the line. What follows it in the script is Claude Code's.
const END: &str = "squelch-prelude-ends";
/// A command may change these, but not where Squelch keeps things.
const PINNED: [&str; 5] = ["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "SQUELCH_DATA_DIR"];

/// What a command's shell is not told by Claude Code.
#[derive(Deserialize, Serialize)]
pub struct Session {
    pub id: String,
    pub transcript: PathBuf,
    pub folder: PathBuf,
}

/// Puts the line into the file that Claude Code names at a session's start, in place of an earlier one.
pub fn write(event: &Event) -> Option<()> {
    let path = PathBuf::from(event.context().var("CLAUDE_ENV_FILE")?);
    // A sandboxed command can read this folder, and cannot write to it.
    let prelude = path.with_file_name("squelch.bash");
    private_fs::write(&prelude, text(event)?.as_bytes()).ok()?;
    // It is one line, so that the shell's messages keep their numbers. Claude Code makes it part of every shell's
    // arguments, where `pkill -f` would find the project's name.
    let prelude = word(&prelude).filter(|word| !word.contains('\n'))?;
    let line = format!(
        r#"if {{ [ -z "${{__squelch_cwd-}}" ] && [ -r {prelude} ] && . {prelude}; }} 2>/dev/null; then eval "$__squelch_rest"; exit; fi # {END}"#
    );
    let others = text_or_empty(&path)?;
    let lines = others.lines().filter(|line| !line.ends_with(END)).chain([line.as_str()]);
    private_fs::write(&path, lines.map(|line| format!("{line}\n")).collect::<String>().as_bytes()).ok()
}

fn text(event: &Event) -> Option<String> {
    let folder = SessionFolder::of(event).filter(|folder| folder.open().is_ok())?;
    let (id, transcript) = (event.text("session_id").into(), event.text("transcript_path").into());
    let session = serde_json::to_string(&Session { id, transcript, folder: folder.path().into() }).ok()?;
    let pinned = |name| format!("{name}={}", command::join(&[event.context().var(name).unwrap_or_default()]));
    let values = [
        ("BINARY", word(&std::env::current_exe().ok()?)?),
        ("BUDGET", event.settings.limits.max_chars.min(i32::MAX as usize).to_string()),
        ("PINNED", PINNED.map(pinned).join(" ")),
        ("SESSION", command::join(&[session])),
        ("TRAPS", word(&folder.traps_file())?),
    ];
    Some(fill(include_str!("prelude.sh"), &values))
}

fn word(path: &Path) -> Option<String> {
    Some(command::join(&[path.to_str()?.into()]))
}

/// What the shell has yet to run once the line has run. It starts with the line's end.
pub fn rest_of(script: &str) -> Option<&str> {
    Some(script.split_once(END)?.1).filter(|rest| rest.starts_with('\n'))
}
