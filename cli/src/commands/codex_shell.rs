use std::ffi::OsString;
use std::process::ExitCode;

use crate::context::Context;
use crate::hosts::codex;

/// Run a command of Codex and compact its output; the start-up file that `install codex` writes calls this
#[derive(clap::Args)]
pub struct Args {
    /// The shell that Codex started
    shell: OsString,
    /// Its flags, such as -lc
    flags: OsString,
    /// The command
    line: OsString,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    codex::shell::run(context, args.shell, args.flags, args.line)
}
