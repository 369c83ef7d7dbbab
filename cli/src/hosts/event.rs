//! One call of a host's shell tool, and the two things that an adapter can do with it.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::Value;
use squelch_engine::{Status, command};

use super::{Adapter, EVIDENCE};
use crate::context::Context;
use crate::library;
use crate::pipeline::{self, Hint, Job, Keep};

pub struct Event {
    adapter: &'static Adapter,
    pub(super) context: Context,
    pub(super) command: String,
    pub(super) payload: Value,
}

/// What the host knows about an output, and the lines that it puts around it.
#[derive(Default)]
pub(super) struct Outcome {
    pub status: Option<Status>,
    pub head: String,
    pub foot: String,
    /// The most characters that the model would have been sent without Squelch.
    pub host_shows: u64,
}

impl Event {
    /// `None` for any other tool, and while Squelch is switched off.
    pub(super) fn new(adapter: &'static Adapter, mut context: Context, payload: Value) -> Option<Self> {
        let command = payload["tool_input"]["command"].as_str()?.to_owned();
        context.cwd = payload["cwd"].as_str().map(PathBuf::from);
        let is_ours = payload["tool_name"] == adapter.tool && !pipeline::is_switched_off(&context);
        is_ours.then_some(Self { adapter, context, command, payload })
    }

    pub(super) fn fits(&self, output: &str) -> bool {
        pipeline::request(&self.context).limits.fits(output.as_bytes())
    }

    /// The result between the host's own lines, which count against the budget. `None` if the original stands.
    pub(super) fn compact(&self, output: impl Read, outcome: &Outcome) -> Option<String> {
        let mut request = pipeline::request(&self.context);
        request.command = self.command.clone();
        request.status = outcome.status.clone();
        let frame = format!("{}{}", outcome.head, outcome.foot);
        request.limits.max_chars = request.limits.max_chars.checked_sub(frame.chars().count())?;
        request.limits.max_lines = request.limits.max_lines.checked_sub(frame.matches('\n').count())?;
        let job = Job {
            request,
            keep: if self.context.flag(&EVIDENCE) {
                Keep::Evidence { owner: None, hint: Hint::Shell }
            } else {
                Keep::Nothing
            },
            source: self.adapter.name.into(),
            host_shows: Some(outcome.host_shows),
            ..Job::default()
        };
        pipeline::draft(&self.context, &job, output).commit().text
    }

    /// The command behind `squelch wrap`, if it is one that rules mark as safe to wrap.
    pub(super) fn wrapped(&self, host_shows: u64) -> Option<String> {
        // The rewrite is POSIX shell, which a host on Windows may not run.
        if cfg!(windows) {
            return None;
        }
        let binary = std::env::current_exe().ok()?;
        let shows = host_shows.to_string();
        let store = self.context.flag(&EVIDENCE).then_some("--store");
        let flags = store.into_iter().chain(["--source", self.adapter.name, "--host-shows", &shows, "--"]);
        let wrapper: Vec<String> = [binary.to_str()?, "wrap"].into_iter().chain(flags).map(String::from).collect();
        command::rewrite(&library::load(&self.context).catalog, &self.command, &wrapper)
    }

    /// The command's words as typed, then those of each program in it, for permission rules to be tried on.
    pub(super) fn spellings(&self) -> Vec<Vec<String>> {
        let typed = self.command.split(|letter: char| letter.is_whitespace() || ";&|()".contains(letter));
        let typed = typed.filter(|word| !word.is_empty()).map(|word| word.replace(['\'', '"', '\\'], "")).collect();
        let programs = command::classify(&library::load(&self.context).catalog, &self.command).invocations;
        // Those are only the programs whose output is shown, but a rule also applies to the others.
        let simple = command::simple_commands(&self.command).into_iter().flatten().map(|simple| simple.argv);
        std::iter::once(typed).chain(programs.into_iter().map(|program| program.argv)).chain(simple).collect()
    }

    /// The working folder and those above it, any of which may hold a project's settings.
    pub(super) fn project_folders(&self) -> Vec<PathBuf> {
        self.context.current_dir().iter().flat_map(|folder| folder.ancestors()).map(PathBuf::from).collect()
    }
}

impl Outcome {
    pub fn around(&self, result: &str) -> String {
        format!("{}{}{}", self.head, result.strip_suffix('\n').unwrap_or(result), self.foot)
    }
}

/// The folder that `variable` names, or else `name` in the user's home.
pub(super) fn host_folder(context: &Context, variable: &str, name: &str) -> Option<PathBuf> {
    let folder = context.var(variable).map(PathBuf::from).or_else(|| Some(context.home_dir()?.join(name)))?;
    std::path::absolute(folder).ok()
}

/// A file's text, which is empty if there is no such file. `None` if it cannot be read.
pub(super) fn text_or_empty(path: &Path) -> Option<String> {
    use std::io::ErrorKind::{NotADirectory, NotFound};
    match crate::text_file::read(path) {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Some(String::new()),
        result => result.ok(),
    }
}

/// The files in a folder with an extension; none if there is no such folder. `None` if it cannot be read.
pub(super) fn files_in(folder: &Path, extension: &str) -> Option<Vec<PathBuf>> {
    if !folder.is_dir() {
        return Some(Vec::new());
    }
    let paths = std::fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
    Some(paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect())
}
