//! What Squelch does in a command's own shell. No hook may replace a failure, so a long result is made here.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::io::Errno;
use serde_json::json;
use squelch_engine::{Status, command};

use super::handover::{Ended, Handover};
use super::output::{SHOWN_OF_FAILURE, shown_of_success};
use super::output_file::OutputFile;
use super::{NAME, caller, prelude};
use crate::config::keys;
use crate::context::Context;
use crate::deadline;
use crate::hosts::event::{Decoded, Event, Surround};
use crate::hosts::wrapping;
use crate::pipeline::{self, Draft};
use crate::recording::{Marks, Need, Plan, Recording};

/// Claude Code writes a call to its transcript a moment after starting it.
const TRANSCRIPT_DELAY: Duration = Duration::from_millis(300);

/// Called before a command, and with an exit code after it. Stdin is the shell's output file.
#[derive(clap::Args)]
pub struct Shell {
    handover: PathBuf,
    session: String,
    transcript: PathBuf,
    cwd: String,
    script: String,
    exit_code: Option<i32>,
    /// The start of the last command that bash ran
    last_command: Option<String>,
}

impl Shell {
    /// After any fault it has printed nothing and changed nothing.
    pub fn run(self, context: &Context) {
        let (context, patience) = (context.clone(), context.duration(&keys::HOSTS_TIMEOUT));
        if self.exit_code.is_none() {
            if let Ok(Some(script)) = deadline::within(patience, move || self.marked_script(context)) {
                io::stdout().write_all(script.as_bytes()).ok();
            }
        } else if let Ok(Some(result)) = deadline::within(patience, move || self.draft(context)) {
            result.deliver();
        }
    }

    /// What the shell is to run in place of the rest of its script.
    fn marked_script(&self, context: Context) -> Option<String> {
        let rest = prelude::rest_of(&self.script)?;
        let (line, word) = command::evaluated_line(rest)?;
        let event = Event::new(NAME, context, json!({"cwd": self.cwd}))?;
        let plan = Plan::of(event.settings.catalog(), &line, Need::Parts)?;
        let (output, handover) = (OutputFile::behind(io::stdin())?, Handover::at(self.handover.clone()));
        handover.open().ok()?;
        let recording = Recording::create(&handover.recording_folder(&output.task), &plan).ok()?;
        let marked = recording.marked_line(&plan, &std::env::current_exe().ok()?, Marks::ByOffset)?;
        Some(format!("{}{}{}", &rest[..word.start], command::join(&[marked]), &rest[word.end..]))
    }

    fn draft(self, context: Context) -> Option<Outcome> {
        let (output, handover) = (OutputFile::behind(io::stdin())?, Handover::at(self.handover.clone()));
        let (line, _) = command::evaluated_line(prelude::rest_of(&self.script)?)?;
        let is_background = handover.take_background(&output.task);
        // When a signal ends bash, its trap sees the status of some earlier command.
        let has_run_out = self.last_command.as_deref().is_none_or(|last| ["", "pwd ", "exit"].contains(&last));
        let exit_code = self.exit_code.filter(|code| *code != 0 || has_run_out);
        let mut ended =
            Ended { task: output.task.clone(), line: line.clone(), exit_code, origin: json!({"cwd": self.cwd}) };
        let mut draft_for = |agent: Option<String>| {
            if let Some(agent) = agent {
                ended.origin = json!({"cwd": self.cwd, "session_id": self.session, "agent_id": agent});
            }
            let is_final = output.is_image() || wrapping::is_wrapped(&ended.line);
            (!is_final).then(|| draft(&context, &handover, &ended, &output.file, output.length))?
        };
        let find_agent = || caller::find(&self.transcript, &line).filter(|_| !is_background);
        let agent = find_agent();
        let is_unknown = agent.is_none() && !is_background;
        let mut draft = draft_for(agent);
        if is_unknown
            && draft.as_ref().is_some_and(|draft| draft.result.bytes.is_some())
            && let Some(agent) = deadline::poll(TRANSCRIPT_DELAY, find_agent)
        {
            draft = draft_for(Some(agent));
        }
        Some(Outcome { is_sandboxed: is_sandboxed(&context), handover, ended, output, draft, is_background })
    }
}

struct Outcome {
    handover: Handover,
    ended: Ended,
    output: OutputFile,
    draft: Option<Draft>,
    is_background: bool,
    is_sandboxed: bool,
}

impl Outcome {
    fn deliver(self) {
        let Self { handover, ended, output, draft, is_background, is_sandboxed } = self;
        let recording = handover.recording(&ended.task, &ended.line);
        // What stays as it is, the hook can count, unless it would take a chain for one command.
        let Some(draft) = draft.filter(|draft| draft.result.bytes.is_some() || recording.is_some()) else {
            return recording.into_iter().for_each(Recording::discard);
        };
        if !is_background {
            handover.leave_answered(&ended).ok();
        }
        let leave = || from_start(&output.file, output.length).and_then(|text| handover.leave_unstored(&ended, text));
        let result = if is_sandboxed && leave().is_ok() {
            draft.result.text().map(String::from)
        } else {
            let result = pipeline::deliver(vec![draft], |results| results[0].text().map(String::from));
            recording.into_iter().for_each(Recording::discard);
            result
        };
        if let Some(result) = result {
            output.replace(&result).ok();
        }
    }
}

/// Stores and counts what commands in the sandbox could not. The same output gives the same record as it did there.
pub fn store_for_sandbox(context: &Context, handover: &Handover) {
    for (ended, output) in handover.take_unstored() {
        let length = output.metadata().map_or(0, |about| about.len());
        draft(context, handover, &ended, &output, length).map(Draft::commit);
        handover.recording(&ended.task, &ended.line).into_iter().for_each(Recording::discard);
    }
}

fn draft(context: &Context, handover: &Handover, ended: &Ended, output: &File, length: u64) -> Option<Draft> {
    let event = Event::new(NAME, context.clone(), ended.origin.clone())?;
    let mut call = event.call(&ended.line, ended.exit_code.map(Status::Exit));
    let recording = handover.recording(&ended.task, &ended.line);
    call.parts = recording.map(|recording| recording.parts(length, call.status.as_ref())).unwrap_or_default();
    let host_shows = if ended.exit_code == Some(0) { shown_of_success(length) } else { SHOWN_OF_FAILURE };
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
