//! The command line. Each command's flags, help and output live in its own file.

mod artifacts;
mod cat;
mod completions;
mod doctor;
mod explain;
mod flags;
mod golden;
mod groups;
mod guard;
mod hook;
mod host_name;
mod inspect;
mod install;
mod keep;
mod log;
mod man;
mod mcp;
mod memory;
mod offer;
#[cfg(unix)]
mod record;
mod reduce;
mod reduce_json;
mod replay;
mod rewrite;
mod rules;
mod search;
mod show;
mod stats;
mod stored;
mod uninstall;
mod wrap;

use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

use crate::config::context::Context;

/// The status of every error that is not a command's own verdict; clap uses it for usage errors too.
const ERROR: u8 = 2;

/// Protects a coding agent's context from noisy tool output
#[derive(Parser)]
#[command(name = "squelch", version, infer_long_args = true)]
#[command(after_help = "Examples:\n  squelch install\n  squelch doctor\n  squelch wrap -- pytest -v")]
struct Cli {
    /// A folder of rules that overrides all others
    #[arg(long, global = true, value_name = "DIR")]
    rules_dir: Option<PathBuf>,
    /// Use the evidence, statistics and memory of the Hermes profile in this home
    #[arg(long, global = true, value_name = "DIR")]
    hermes_home: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

// Setting up every command's flags would take a fifth of a short run.
#[derive(clap::Subcommand)]
#[command(defer = true)]
enum Command {
    Reduce(reduce::Args),
    Wrap(wrap::Args),
    Rewrite(rewrite::Args),
    Hook(hook::Args),
    Explain(explain::Args),
    ReduceJson(reduce_json::Args),
    Inspect(inspect::Args),
    Search(search::Args),
    Cat(cat::Args),
    Artifacts(artifacts::Args),
    Log(log::Args),
    Show(show::Args),
    Keep(keep::Args),
    Stats(stats::Args),
    Replay(replay::Args),
    Guard(guard::Args),
    Rules(rules::Args),
    Golden(golden::Args),
    Install(install::Args),
    InstallHermes(install::HermesArgs),
    Uninstall(uninstall::Args),
    Doctor(doctor::Args),
    Memory(memory::Args),
    Mcp(mcp::Args),
    Completions(completions::Args),
    Man(man::Args),
    #[cfg(unix)]
    #[command(hide = true)]
    Record(record::Args),
    /// Run a command of Codex and compact its output; the start-up file of `install codex` calls this
    #[cfg(unix)]
    #[command(hide = true)]
    CodexShell,
}

/// Help and errors describe commands that were not named too, so for those all are set up.
fn parse() -> Cli {
    Cli::try_parse().unwrap_or_else(|_| {
        let mut whole = Cli::command();
        whole.build();
        Cli::from_arg_matches(&groups::with_grouped_help(whole).get_matches()).unwrap_or_else(|error| error.exit())
    })
}

pub fn main() -> ExitCode {
    let program = std::path::PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let spelling = squelch_engine::Spelling::of_program(&program.file_stem().unwrap_or_default().to_string_lossy());
    let cli = parse();
    let context = Context { spelling, rules_dir: cli.rules_dir, profile: cli.hermes_home, ..Context::default() };
    run(&context, cli.command).unwrap_or_else(|error| {
        if is_closed_pipe(&error) {
            return ExitCode::SUCCESS;
        }
        writeln!(std::io::stderr(), "{}: {error:#}", spelling.program()).ok();
        ExitCode::from(ERROR)
    })
}

fn run(context: &Context, command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Reduce(args) => reduce::run(context, args),
        Command::Explain(args) => explain::run(context, args),
        Command::Wrap(args) => wrap::run(context, args),
        Command::ReduceJson(args) => reduce_json::run(context, args),
        Command::Rewrite(args) => rewrite::run(context, args),
        Command::Inspect(args) => inspect::run(context, args),
        Command::Search(args) => search::run(context, args),
        Command::Cat(args) => cat::run(context, args),
        Command::Artifacts(args) => artifacts::run(context, args),
        Command::Log(args) => log::run(context, args),
        Command::Show(args) => show::run(context, args),
        Command::Keep(args) => keep::run(context, args),
        Command::Replay(args) => replay::run(context, &args),
        Command::Stats(args) => stats::run(context, args),
        Command::Guard(args) => guard::run(context, args),
        Command::Rules(args) => rules::run(context, args),
        Command::Golden(args) => golden::run(context, args),
        Command::Hook(args) => hook::run(context, args),
        Command::Install(args) => install::run(context, args),
        Command::InstallHermes(args) => install::run_hermes(context, args),
        Command::Uninstall(args) => uninstall::run(context, args),
        Command::Doctor(args) => doctor::run(context, args),
        Command::Memory(args) => memory::run(context, args),
        Command::Mcp(args) => mcp::run(context, args),
        Command::Completions(args) => completions::run(context, args),
        #[cfg(unix)]
        Command::Record(args) => record::run(context, args),
        #[cfg(unix)]
        Command::CodexShell => crate::hosts::codex::shell::run(context),
        Command::Man(args) => man::run(context, args),
    }
}

/// A reader that has seen enough, such as `head`, is no fault.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let kind = |cause: &(dyn std::error::Error + 'static)| match cause.downcast_ref::<std::io::Error>() {
        Some(error) => Some(error.kind()),
        None => cause.downcast_ref::<serde_json::Error>()?.io_error_kind(),
    };
    error.chain().any(|cause| kind(cause) == Some(ErrorKind::BrokenPipe))
}
