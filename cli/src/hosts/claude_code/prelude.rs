//! The line that Claude Code's shell runs before each command, by way of `CLAUDE_ENV_FILE`.
//!
//! It runs after the permission check, so the verdict is about the model's own command. The script around it is no
//! promised interface: wherever it has another shape, nothing is done.

use std::path::Path;

use squelch_engine::command;

use super::handover::Handover;
use crate::hosts::event::Event;
use crate::hosts::host_files::text_or_empty;
use crate::private_fs;

/// The last command of the line. What follows it in the script is Claude Code's.
const END: &str = "; : squelch-prelude-ends";
/// A command may change these, but not where Squelch keeps things.
const PINNED: [&str; 5] = ["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "SQUELCH_DATA_DIR"];
/// Matches a script whose command has several parts. It is spelled so that it does not match itself.
const HAS_CHAIN: &str = r"*\&\&\ eval\ \'*[\;\|$'\n']*\ pwd\ -P* | *\&\&\ eval\ \'*\&\&*\&\&\ pwd\ -P*";

/// Puts the line into the file that Claude Code names at a session's start, in place of an earlier one.
pub fn write(event: &Event) -> Option<()> {
    let path = event.context().var("CLAUDE_ENV_FILE")?;
    let text = text_or_empty(Path::new(&path))?;
    let line = line(event)?;
    let lines = text.lines().filter(|line| !line.ends_with(END)).chain([line.as_str()]);
    private_fs::write(Path::new(&path), lines.map(|line| format!("{line}\n")).collect::<String>().as_bytes()).ok()
}

/// It is one line, so that the shell's messages keep their numbers, and starts no process for a short, plain command.
fn line(event: &Event) -> Option<String> {
    let context = event.context();
    let word = |text: &str| command::join(&[text.into()]);
    let pinned = PINNED.map(|name| format!("{name}={}", word(&context.var(name).unwrap_or_default()))).join(" ");
    let binary = word(std::env::current_exe().ok()?.to_str()?);
    let handover = Handover::of(event)?;
    let session = [handover.folder().to_str()?, event.text("session_id"), event.text("transcript_path")];
    let session = session.map(word).join(" ");
    let budget = event.settings.limits.max_chars.min(i32::MAX as usize);
    let script = r#""${BASH_EXECUTION_STRING:-${ZSH_EXECUTION_STRING-}}""#;
    let is_short =
        format!(r#"IFS= read -r __squelch_at </proc/self/fdinfo/1 && [ "${{__squelch_at##*[!0-9]}}" -le {budget} ]"#);
    let line = [
        r#"if [ -z "${__squelch_cwd-}" ]; then __squelch_cwd=$PWD __squelch_rest="#.into(),
        format!(
            r#"__squelch() {{ {pinned} {binary} record claude-code -- {session} "$__squelch_cwd" {script} "$@"; }}"#
        ),
        format!(r#"__squelch_exit() {{ [ -z "$__squelch_rest" ] && {is_short} || __squelch "$@" 0>&1 >/dev/null; }}"#),
        r#"trap '{ __squelch_exit "$?" "${BASH_COMMAND:+${BASH_COMMAND:0:4}}" || :; } 2>/dev/null' EXIT"#.into(),
        format!(
            r#"case {script} in {HAS_CHAIN}) __squelch_rest=$(__squelch 0>&2 2>/dev/null) || __squelch_rest=;; esac"#
        ),
        r#"case $__squelch_rest in ?*) eval "$__squelch_rest"; exit;; esac; fi"#.into(),
    ];
    Some(line.join("; ") + END).filter(|line| !line.contains('\n'))
}

/// What the shell has yet to run once the line has run. It starts with the line's end.
pub fn rest_of(script: &str) -> Option<&str> {
    Some(script.split_once(END)?.1).filter(|rest| rest.starts_with('\n'))
}
