use std::io::Write;
use std::process::ExitCode;

use super::host_name::{self, NamedHost};
use super::offer;
use crate::config::context::Context;
use crate::hosts::Setup;
use crate::hosts::hermes::Hermes;
use crate::install::{Choices, Plan, rivals};
use crate::memory::setup::BackendKind;

/// Set Squelch up in an agent host, or upgrade it there
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  squelch install\n  squelch install claude-code --dry-run\n  squelch install hermes --memory"
)]
pub struct Args {
    /// The host to set up [default: ask about each one on this machine, or list them if there is no terminal]
    #[arg(value_parser = host_name::parser())]
    host: Option<NamedHost>,
    #[command(flatten)]
    choices: Choices,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    hermes: HermesFlags,
}

/// The same as `install hermes`, under Noisegate's name for it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squelch install-hermes --dry-run")]
pub struct HermesArgs {
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    hermes: HermesFlags,
}

/// The flags that every command which sets up or removes a host takes.
#[derive(clap::Args)]
pub(super) struct Reporting {
    /// Show every change, line by line, without making it
    #[arg(long)]
    pub(super) dry_run: bool,
    /// Print the changes as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "Hermes options")]
struct HermesFlags {
    /// The profile to set up [default: the one that `hermes` would use]
    #[arg(long, short, value_name = "NAME")]
    profile: Option<String>,
    /// Replace custom files, another memory provider or a custom MCP entry, after backing them up
    #[arg(long)]
    force: bool,
    /// Also make Squelch the memory provider, and add its skills
    #[arg(long)]
    memory: bool,
    /// Where memories are kept [default: embedded, unless the profile uses an AgentMemory server]
    #[arg(long, requires = "memory")]
    backend: Option<BackendKind>,
    /// Also register `squelch mcp` under mcp_servers; with an AgentMemory server, that bridges its unscoped tools too
    #[arg(long)]
    with_mcp: bool,
    /// The Hermes launcher, whose packages are searched for rival plugins [default: hermes on PATH]
    #[arg(long, value_name = "PATH")]
    hermes: Option<String>,
    /// Accepted for Noisegate's scripts; the plugin needs no Python package
    #[arg(long, value_name = "SPEC")]
    package: Option<String>,
    /// Accepted for Noisegate's scripts; nothing is installed into Hermes' environment
    #[arg(long, value_parser = ["uv", "pip"])]
    installer: Option<String>,
}

impl HermesFlags {
    fn suit_every_host(&self) -> bool {
        *self == Self { force: self.force, ..Self::default() }
    }
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let set_up = |host| install(context, host, &args.choices, args.hermes.clone(), &args.reporting);
    if let Some(host) = args.host {
        return set_up(host);
    }
    anyhow::ensure!(args.hermes.suit_every_host(), "the Hermes options need the host: `squelch install hermes`");
    offer::run(context, args.reporting.json, set_up)
}

pub fn run_hermes(context: &Context, args: HermesArgs) -> anyhow::Result<ExitCode> {
    install(context, &Hermes, &Choices::default(), args.hermes, &args.reporting)
}

fn install(
    context: &Context,
    host: NamedHost,
    choices: &Choices,
    flags: HermesFlags,
    reporting: &Reporting,
) -> anyhow::Result<ExitCode> {
    let apply = host.has_profiles() || flags.suit_every_host();
    anyhow::ensure!(apply, "the Hermes options do not apply to {}; see `squelch install --help`", host.name());
    if let Some(why) = host.why_not_clearing().filter(|_| choices.clear_old) {
        anyhow::bail!("--clear-old does not work in {}: {why}. Nothing was changed.", host.name());
    }
    let HermesFlags { profile, force, memory, backend, with_mcp, hermes: launcher, package, installer } = flags;
    let setup = Setup { dry_run: reporting.dry_run, force, profile, launcher, memory, backend, with_mcp };
    let mut plan = host.install(context, &setup)?;
    plan.notes.extend(rivals::find(context, &host.rival_places(context)).iter().map(|it| format!("Warning: {it}.")));
    choices.set(context, &mut plan)?;
    if package.is_some() || installer.is_some() {
        plan.notes.push("--package and --installer have no effect: this binary is the whole plugin.".into());
    }
    reporting.carry_out(context, &plan)
}

impl Reporting {
    pub(super) fn carry_out(&self, context: &Context, plan: &Plan) -> anyhow::Result<ExitCode> {
        if !self.dry_run {
            plan.apply()?;
        }
        let mut out = std::io::stdout().lock();
        if self.json {
            let mut report = serde_json::to_value(plan)?;
            report["dry_run"] = self.dry_run.into();
            writeln!(out, "{report:#}")?;
        } else if self.dry_run {
            plan.print_proposal(&mut out)?;
        } else {
            plan.print_summary(&mut out, context.home_dir().as_deref())?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
