//! What Squelch does in a command's own shell. No hook may replace a failure, so a long result is made here.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::time::Duration;

use rustix::io::Errno;
use serde_json::json;
use squelch_engine::{Status, command};

use super::NAME;
use super::caller::{self, Caller};
use super::output::{SHOWN_OF_FAILURE, shown_of_success};
use super::output_file::OutputFile;
use super::prelude::{self, Session};
use super::session_folder::{Ended, LIFETIME, SessionFolder};
use crate::config::context::Context;
use crate::config::keys;
use crate::hosts::event::{Decoded, Event, Surround};
use crate::hosts::wrapping;
use crate::pipeline::{self, Draft};
use crate::recording::{Finished, Need, Plan, Recording};
use crate::system::deadline;

/// Claude Code writes a call to its transcript, and runs the hook of a background call, a moment after starting it.
const HOST_DELAY: Duration = Duration::from_millis(500);

/// Called before a command, and with an exit code after it. Stdin is the shell's output file.
#[derive(clap::Args)]
pub struct Args {
    exit_code: Option<i32>,
    /// How long the shell has run
    seconds: Option<u64>,
    /// The start of the last command that bash ran
    last_command: Option<String>,
    /// The start of its last argument, after a `_`
    last_argument: Option<String>,
}

/// After any fault it has printed nothing and changed nothing.
pub fn run(context: &Context, args: Args) {
    let Some(shell) = Shell::find(context) else { return };
    let patience = context.duration(&keys::HOSTS_TIMEOUT);
    if args.exit_code.is_none() {
        if let Ok(Some((recording, text))) = deadline::within(patience, move || shell.start_recording()) {
            io::stdout().write_all(text.as_bytes()).map(|()| recording.leave()).ok();
        }
        return;
    }
    // In the sandbox the hook needs it once more, and removes it.
    let finish = |recording: Recording| if shell.is_sandboxed { recording.read() } else { recording.finish() };
    let recording = shell.folder.recording(&shell.output.task, &shell.line).map(finish);
    if let Ok(Some(outcome)) = deadline::within(patience, move || shell.draft(&args, recording.as_ref())) {
        outcome.deliver();
    }
}

struct Shell {
    context: Context,
    session: Session,
    folder: SessionFolder,
    cwd: String,
    /// Claude Code's script, from the end of the prelude on.
    script: String,
    line: String,
    output: OutputFile,
    is_sandboxed: bool,
}

impl Shell {
    fn find(context: &Context) -> Option<Self> {
        let session: Session = serde_json::from_str(&context.var("SQUELCH_SESSION")?).ok()?;
        let script = prelude::rest_of(&context.var("SQUELCH_SCRIPT")?)?.to_owned();
        Some(Self {
            context: context.clone(),
            folder: SessionFolder::at(session.folder.clone()),
            session,
            cwd: context.var("SQUELCH_CWD")?,
            line: command::ShellLine::from(&script).evaluated_line()?.0,
            script,
            output: OutputFile::behind(io::stdin())?,
            is_sandboxed: is_sandboxed(context),
        })
    }

    /// The text defines the marks, and sets what the shell is to run in place of the rest of its script.
    fn start_recording(self) -> Option<(Recording, String)> {
        let event = Event::new(NAME, self.context, json!({"cwd": self.cwd}))?;
        let plan = Plan::of(event.settings.catalog(), &self.line, Need::Parts)?;
        self.folder.open().ok()?;
        let recording = Recording::create(&self.folder.task_folder(&self.output.task), plan).ok()?;
        // The hook that removes the recording of a background command may have come already.
        if self.folder.is_background(&self.output.task) {
            return None;
        }
        let marked = recording.marked(&self.script, &std::env::current_exe().ok()?, &self.output.file)?;
        Some((recording, format!("{}\n__squelch_rest={}\n", marked.functions, command::join(&[marked.script]))))
    }

    fn draft(self, args: &Args, recording: Option<&Finished>) -> Option<Outcome> {
        let is_background = || self.folder.is_background(&self.output.task);
        let is_final = self.output.is_image() || wrapping::is_wrapped(&self.line);
        if is_background() || args.seconds? >= LIFETIME.as_secs() || is_final {
            return None;
        }
        // When a signal ends bash, its trap sees the status of some earlier command.
        // The script ends with `pwd -P`, but by then bash may name the last command of a start-up file again.
        let has_run_out = args.last_command.as_deref().is_none_or(|last| ["", "exit"].contains(&last))
            || args.last_argument.as_deref() == Some("_-P");
        let draft_for = |caller: Option<&Caller>| {
            let origin = match caller {
                Some(Caller::Waiting { agent: Some(agent) }) => {
                    json!({"cwd": self.cwd, "session_id": self.session.id, "agent_id": agent})
                }
                _ => json!({"cwd": self.cwd}),
            };
            let exit_code = args.exit_code.filter(|code| *code != 0 || has_run_out);
            let ended = Ended { task: self.output.task.clone(), line: self.line.clone(), exit_code, origin };
            Some((draft(&self.context, &ended, &self.output.file, self.output.length, recording)?, ended))
        };
        let find =
            || caller::find(&self.session.transcript, &self.line).or_else(|| is_background().then_some(Caller::Gone));
        let mut caller = find();
        let assumed = caller::only_agent(&self.session.transcript);
        let (mut draft, mut ended) = draft_for(caller.as_ref().or(assumed.as_ref()))?;
        if caller.is_none() && draft.result.bytes.is_some() {
            caller = deadline::poll(HOST_DELAY, find);
            if assumed.is_none() && caller.is_some() {
                (draft, ended) = draft_for(caller.as_ref())?;
            }
        }
        // What stays as it is, the hook can count, unless it would take a chain for one command.
        let is_ours = caller != Some(Caller::Gone) && (draft.result.bytes.is_some() || recording.is_some());
        is_ours.then_some(Outcome { shell: self, ended, draft })
    }
}

struct Outcome {
    shell: Shell,
    ended: Ended,
    draft: Draft,
}

impl Outcome {
    fn deliver(self) {
        let Self { shell: Shell { folder, output, is_sandboxed, .. }, ended, draft } = self;
        folder.leave_answered(&ended).ok();
        let leave = || from_start(&output.file, output.length).and_then(|text| folder.leave_unstored(&ended, text));
        let result = if is_sandboxed && leave().is_ok() {
            draft.result.text().map(String::from)
        } else {
            fs::remove_dir_all(folder.task_folder(&ended.task)).ok();
            pipeline::deliver(vec![draft], |results| results[0].text().map(String::from))
        };
        if let Some(result) = result {
            output.replace(&result).ok();
        }
    }
}

/// Stores and counts what commands in the sandbox could not. The same output gives the same record as it did there.
pub fn store_for_sandbox(context: &Context, folder: &SessionFolder) {
    for (ended, output, recording) in folder.take_unstored() {
        let length = output.metadata().map_or(0, |about| about.len());
        draft(context, &ended, &output, length, recording.as_ref()).map(Draft::commit);
    }
}

fn draft(context: &Context, ended: &Ended, output: &File, length: u64, recording: Option<&Finished>) -> Option<Draft> {
    let event = Event::new(NAME, context.clone(), ended.origin.clone())?;
    let mut call = event.call(&ended.line, ended.exit_code.map(Status::Exit));
    call.parts = recording.map(|recording| recording.parts(length, call.status.as_ref())).unwrap_or_default();
    // A code is left out only if it was 0 and could not be trusted.
    let host_shows = if ended.exit_code.unwrap_or(0) == 0 { shown_of_success(length) } else { SHOWN_OF_FAILURE };
    let output = Box::new(from_start(output, length).ok()?);
    Some(event.draft(Decoded { call, output, host_shows, surround: Surround::default() }).0)
}

fn from_start(mut file: &File, length: u64) -> io::Result<impl Read> {
    file.rewind().map(|()| file.take(length))
}

/// Whether this process is kept from the data folder, rather than the user by the folder's mode.
fn is_sandboxed(context: &Context) -> bool {
    let folder = context.data_dir().unwrap_or_default();
    let access = |folder: &Path| rustix::fs::access(folder, rustix::fs::Access::WRITE_OK);
    folder
        .ancestors()
        .find(|folder| folder.exists())
        .is_some_and(|folder| matches!(access(folder), Err(Errno::ROFS | Errno::PERM)))
}
