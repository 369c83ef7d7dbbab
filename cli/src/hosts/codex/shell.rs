//! Takes the place of the shell that Codex started for a command, and starts that shell again behind `wrap`.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use rustix::fs::{FileType, fstat};

use super::audience::Audience;
use super::home::{self, OWN_BASH_ENV};
use crate::call::host_view::HostView;
use crate::call::settings::Settings;
use crate::call::{Delivery, Hint, Storage, ToolCall};
use crate::config::context::Context;
use crate::config::keys;
use crate::conversation::ConversationId;
use crate::hosts::sandbox;
use crate::recording::{self, Marks, Need, Plan, Recording};
use crate::wrap::{Program, Watched};

/// How the start-up file hands over the shell, its flags and the line.
const HANDED: [&str; 3] = ["SQUELCH_CODEX_SHELL", "SQUELCH_CODEX_FLAGS", "SQUELCH_CODEX_LINE"];

pub fn run(context: &Context) -> anyhow::Result<ExitCode> {
    let [Some(shell), Some(flags), Some(line)] = HANDED.map(std::env::var_os) else {
        anyhow::bail!("only the start-up file that `squelch install codex` writes can use this command");
    };
    let ours = HANDED.into_iter().chain([OWN_BASH_ENV]).map(|name| (name, None));
    // Without the start-up file's name, no shell below this one comes here.
    let mut variables: Vec<_> = ours.chain([("BASH_ENV", context.var(OWN_BASH_ENV))]).collect();
    let place = sandbox::writable_place(context);
    let settings = Settings::resolve(place.as_ref().unwrap_or(context));
    let command = line.to_str().filter(|_| !settings.is_switched_off && writes_to_codex());
    let Some((command, mut audience)) = command.and_then(|command| Some((command, Audience::of(context, command)?)))
    else {
        let (argv, variables) = (&[shell, flags, line], &variables);
        return Err(Program { argv, variables }.command(&[&argv[0]]).exec().into());
    };
    let stores = context.flag(&keys::HOSTS_EVIDENCE);
    let call = ToolCall {
        conversation: conversation(context),
        command: command.into(),
        cwd: context.current_dir(),
        loss: (stores && place.is_none()).then_some(squelch_engine::plan::Loss::ReadOnlySandbox),
        ..ToolCall::default()
    };
    let sent = audience.max_tokens().map_or(u64::MAX, |tokens| tokens.saturating_mul(home::TOKEN_BYTES));
    let shown = audience.shown_chars();
    let sent = sent.min(shown);
    let delivery = Delivery {
        storage: if stores { Storage::Evidence { owner: None, hint: Hint::Shell } } else { Storage::Nothing },
        source: home::NAME.into(),
        host_shows: HostView::ends(shown, 50).then_cuts(sent, sent),
        ..Delivery::default()
    };
    let (recording, pipe) = (record(&settings, command, place.as_ref()), std::io::pipe());
    let marked = recording.as_ref().zip(pipe.as_ref().ok()).and_then(|(recording, (_, shell_end))| {
        let marked = recording.marked(command, &std::env::current_exe().ok()?, shell_end)?;
        let (marks, (script, variable)) = (Marks::new(recording, shell_end).ok()?, marked.for_new_shell()?);
        variables.extend(variable.map(|(name, value)| (name, Some(value))));
        Some(((recording, marks), script))
    });
    let (recording, script) = marked.unzip();
    let program = Program { argv: &[shell, flags, script.map_or(line, OsString::from)], variables: &variables };
    let Ok(pipe) = pipe else { return Err(program.command(&[&program.argv[0]]).exec().into()) };
    let direct_call = audience.direct_call();
    let on_change =
        &|| _ = place.as_ref().zip(direct_call.as_deref()).map(|(place, id)| super::answered::note(place, id));
    let watched =
        Watched { settings: &settings, call: &call, delivery: &delivery, watcher: &mut audience, on_change, recording };
    Ok(watched.run(&program, pipe))
}

/// False for a command that asked for a terminal, and for a shell that some program started to read its output.
fn writes_to_codex() -> bool {
    let is_pipe = fstat(std::io::stdout()).is_ok_and(|out| FileType::from_raw_mode(out.st_mode) == FileType::Fifo);
    let parent = std::os::unix::process::parent_id();
    let is_parent_codex = || {
        let name = std::fs::read_to_string(format!("/proc/{parent}/comm"));
        parent == 1 || name.ok().is_none_or(|name| name.starts_with(home::NAME))
    };
    is_pipe && is_parent_codex()
}

/// A subagent is a thread of its own in its parent's session. Older releases name only the thread.
fn conversation(context: &Context) -> Option<ConversationId> {
    let session = context.var("CODEX_SESSION_ID").or_else(|| context.var("CODEX_THREAD_ID"))?;
    let agent = context.var("CODEX_THREAD_ID").filter(|thread| *thread != session);
    ConversationId::new(home::NAME, &session, &agent.unwrap_or_default())
}

/// For a chain or a pipe that gains by one.
fn record(settings: &Settings, line: &str, place: Option<&Context>) -> Option<Recording> {
    // A lone command need not wait for the rules to load.
    let plan = line.contains([';', '&', '|', '\n']).then(|| Plan::of(settings.catalog(), line, Need::Parts))??;
    let root =
        place.map_or_else(|| sandbox::passing_folder(&settings.context), Context::data_dir)?.join(recording::FOLDER);
    recording::open_private_folder(&root, Duration::ZERO).ok()?;
    // Process ids repeat from one sandbox to the next.
    Recording::create(&root.join(recording::digest(&format!("{:?}", SystemTime::now()))), plan).ok()
}
