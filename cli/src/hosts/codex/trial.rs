//! Runs a failing command as Codex would for a script, for `doctor`.

use std::ffi::CStr;
use std::path::Path;

use serde_json::json;

use super::config::{self, POLICY};
use super::home;
use crate::config::context::Context;
use crate::install::checkup::trial::{self, CHAIN, Trial};
use crate::install::checkup::{self, Section};

pub fn examine_shell(context: &Context, section: &mut Section) {
    let layers = config::layers(context);
    let set = layers.iter().rev().filter_map(|(_, file)| file.get(&[POLICY, "set"]));
    let context = set.fold(context.clone(), |context, variables| context.with_variables(variables));
    checkup::examine_switch(section, &context, &format!("`{POLICY}.set`"));
    // Codex takes the account's shell, whatever `SHELL` says. It passes over one that it does not know, such as fish.
    let own = account_shell();
    if let Some(sh) = own.as_ref().filter(|shell| Path::new(shell).ends_with("sh")) {
        section
            .fail(format!("Codex runs commands in {sh}, which reads no start-up file; choose bash or zsh with `chsh`"));
    }
    section.try_out("the shell route", || try_shell(&Trial::new(&context, 2)?, &trial::usual_shell([own])));
}

fn try_shell(trial: &Trial, shell: &Path) -> anyhow::Result<String> {
    let script = format!("text(await tools.exec_command({}))", json!({"cmd": CHAIN, "yield_time_ms": 30_000}));
    let call = json!({"type": "custom_tool_call", "call_id": "call", "name": "exec", "input": script});
    let record = json!({"type": "response_item", "payload": call});
    trial.write("sessions/2000/01/01/rollout-doctor.jsonl", &format!("{record}\n"))?;
    // The start-up file acts only in a shell that leads a process group, and whose parent has Codex's name.
    let parent = trial.folder().join(home::NAME);
    std::os::unix::fs::symlink(which::which("bash")?, &parent)?;
    let mut command = trial.command(parent);
    command.env("CODEX_HOME", trial.folder()).env("CODEX_THREAD_ID", "doctor").env_remove("CODEX_TOOL_CALL_ID");
    command.args(["-pc", r#"exec 2>/dev/null; set -m; "$@" 2>&1 & wait"#, home::NAME]).arg(shell).args(["-c", CHAIN]);
    trial::judge_chain(shell, &trial.piped(command)?)
}

fn account_shell() -> Option<String> {
    // SAFETY: the entry is null or valid until the next such call, and no other thread of Squelch makes one.
    let shell = unsafe {
        CStr::from_ptr(Some(libc::getpwuid(libc::getuid()).as_ref()?.pw_shell).filter(|shell| !shell.is_null())?)
    };
    shell.to_str().ok().map(String::from)
}
