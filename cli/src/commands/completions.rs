use std::io::{self, Write};
use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use crate::config::context::Context;

/// Print the completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  source <(squelch completions bash)\n  \
                        squelch completions zsh > ~/.zfunc/_squelch\n  \
                        squelch completions fish > ~/.config/fish/completions/squelch.fish")]
pub struct Args {
    /// The shell that is to load the script
    shell: Shell,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    // The generator panics when a write fails, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), context.program(), &mut script);
    io::stdout().lock().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
