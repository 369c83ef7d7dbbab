use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::Context as _;

use crate::config::context::Context;
use crate::hosts::claude_code::in_shell;
use crate::recording;

/// Tells `marks.sh` that a step was taken.
const TAKEN: u8 = 77;
const FOLDER: &str = "SQUELCH_RECORDING";
/// How `startup.sh` hands over the shell, the name that it was started by, and its script.
const HANDED: [&str; 3] = ["SQUELCH_SHELL", "SQUELCH_SHELL_NAME", "SQUELCH_SCRIPT"];

/// The steps of a recording that a shell cannot take by itself
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    step: Step,
}

#[derive(clap::Subcommand)]
enum Step {
    /// Become the shell that called this, and record its line if a hook has announced it
    Run,
    /// Copy stdin to stdout and into the recording
    Tap {
        step: usize,
        #[arg(long)]
        in_step: bool,
    },
    /// Note the place in the output, if stdout is STREAM
    Mark { stream: String, words: Vec<String> },
    /// Mark the line of Claude Code's shell, or make its result
    ClaudeCode(in_shell::Args),
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let folder = PathBuf::from(std::env::var_os(FOLDER).unwrap_or_default());
    match args.step {
        Step::Run => {
            let [Some(shell), Some(name), Some(script)] = HANDED.map(std::env::var_os) else {
                anyhow::bail!("only Squelch's start-up file can use this command");
            };
            let mut command = Command::new(&shell);
            crate::system::sigpipe::hand_on(&mut command);
            HANDED.into_iter().chain([FOLDER]).for_each(|name| _ = command.env_remove(name));
            let marked = script.to_str().and_then(|script| recording::start_announced(&folder, script, &mut command));
            let error = command.arg0(name).arg("-c").arg(marked.map_or(script, Into::into)).exec();
            return Err(error).with_context(|| format!("cannot run {}", shell.display()));
        }
        Step::ClaudeCode(args) => in_shell::run(context, args),
        Step::Tap { step, in_step } => recording::tap(&folder, step, in_step)?,
        Step::Mark { stream, words } => recording::mark(&folder, &stream, &words.join(" "))?,
    }
    Ok(ExitCode::from(TAKEN))
}
