use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::Context as _;

use crate::context::Context;
use crate::hosts::claude_code;
use crate::recording::{self, Desk, Recording};

/// The steps of a recording that a shell cannot take by itself
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    step: Step,
}

#[derive(clap::Subcommand)]
enum Step {
    /// Become SHELL, running SCRIPT, and record its line if a hook has announced it
    Run { desk: PathBuf, shell: PathBuf, name: OsString, script: OsString },
    /// Copy stdin to stdout and into the recording
    Tap { folder: PathBuf, step: usize },
    /// Note how long the file on stdout is
    Mark { folder: PathBuf, text: String },
    /// Mark the line of Claude Code's shell, or make its result
    ClaudeCode(claude_code::Shell),
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    match args.step {
        Step::Run { desk, shell, name, script } => {
            let mut command = Command::new(&shell);
            let marked = script.to_str().and_then(|script| Desk::at(desk).start(script, &mut command));
            let error = command.arg0(name).arg("-c").arg(marked.map_or(script, OsString::from)).exec();
            return Err(error).with_context(|| format!("cannot run {}", shell.display()));
        }
        Step::ClaudeCode(shell) => shell.run(context),
        Step::Tap { folder, step } => recording::tap(&folder, step)?,
        Step::Mark { folder, text } => {
            let length = rustix::fs::fstat(std::io::stdout())?.st_size;
            Recording::open(&folder).context("there is no recording")?.note(length.try_into()?, text.as_bytes())?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
