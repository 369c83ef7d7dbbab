//! Has the shell record a line. Only a variable tells it to, so the host judges and shows the line as typed.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::hosts::event::Event;
use crate::recording::{self, Announcements, Finished, Need, Plan};

static ANNOUNCEMENTS: LazyLock<Announcements> = LazyLock::new(Announcements::default);

/// The variables with which the event's command must be run, if it is worth recording.
pub fn arm(event: &Event, need: Need) -> Option<Value> {
    let shell = Path::new(event.text("shell")).file_name()?.to_str()?;
    let variable = match shell {
        "bash" => "BASH_ENV",
        "zsh" => "ZDOTDIR",
        _ => return None,
    };
    let (plan, folder) = (Plan::of(event.settings.catalog(), event.text("command"), need)?, folder(event)?);
    let startup = ANNOUNCEMENTS.announce(&folder, plan, &std::env::current_exe().ok()?).ok()?;
    let ours = if shell == "zsh" { folder } else { startup };
    let mut variables = json!({variable: ours.to_str()?});
    // The start-up file puts the user's own value back.
    if let Some(own) = event.context().var(variable).filter(|own| Path::new(own) != ours) {
        variables[format!("SQUELCH_OWN_{variable}")] = own.into();
    }
    Some(json!({"variables": variables}))
}

pub fn finish(event: &Event) -> Option<Finished> {
    ANNOUNCEMENTS.finish(&folder(event).filter(|_| event.payload["is_armed"] == true)?, event.text("command"))
}

fn folder(event: &Event) -> Option<PathBuf> {
    Some(event.context().data_dir()?.join(recording::FOLDER))
}
