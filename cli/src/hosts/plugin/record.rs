//! Has the shell record a line. Only a variable tells it to, so the host judges and shows the line as typed.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use squelch_engine::command::join;

use crate::hosts::event::Event;
use crate::private_fs;
use crate::recording::{Desk, Need, Plan, Recording};

/// The variables with which the event's command must be run, if it is worth recording.
pub fn arm(event: &Event, need: Need) -> Option<Value> {
    let context = event.context();
    let shell = Path::new(event.text("shell")).file_name()?.to_str()?;
    let variable = match shell {
        "bash" => "BASH_ENV",
        "zsh" => "ZDOTDIR",
        _ => return None,
    };
    // Ours would displace the user's own.
    if context.var(variable).is_some() {
        return None;
    }
    let plan = Plan::of(event.settings.catalog(), event.text("command"), need)?;
    let (folder, binary) = (folder(event)?, std::env::current_exe().ok()?);
    let mut value = Desk::at(&folder).arm(&plan, &binary).ok()?;
    if shell == "zsh" {
        private_fs::write(&folder.join(".zshenv"), zsh_startup(&folder, &binary)?.as_bytes()).ok()?;
        value = folder;
    }
    Some(json!({"variables": {variable: value.to_str()?}}))
}

pub fn recording(event: &Event) -> Option<Recording> {
    let desk = Desk::at(folder(event).filter(|_| event.payload["is_armed"] == true)?);
    let recording = desk.recording(event.text("command"))?;
    #[cfg(unix)]
    recording.wait_for_relay();
    Some(recording)
}

pub fn disarm(event: &Event) {
    if let Some(folder) = folder(event).filter(|_| event.payload["is_armed"] == true) {
        Desk::at(folder).disarm(event.text("command"));
    }
}

fn folder(event: &Event) -> Option<PathBuf> {
    Some(event.context().data_dir()?.join("recordings"))
}

/// The shell starts anew without `ZDOTDIR`, and so reads the user's own files.
fn zsh_startup(desk: &Path, binary: &Path) -> Option<String> {
    let [desk, binary] = [desk, binary].map(|path| Some(join(&[path.to_str()?.into()])));
    let (desk, binary) = (desk?, binary?);
    Some(format!(
        r#"unset ZDOTDIR
if [[ -n $ZSH_EXECUTION_STRING && -x {binary} && ! -o login && ! -o interactive ]]; then
  exec {binary} record run {desk} -- "$ZSH_ARGZERO" "$ZSH_ARGZERO" "$ZSH_EXECUTION_STRING"
fi
if [[ -r ~/.zshenv ]]; then source ~/.zshenv; fi
"#
    ))
}
