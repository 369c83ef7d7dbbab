use std::io::Write;
use std::process::ExitCode;

use crate::context::Context;
use crate::hosts::Host;
use crate::install::hermes::{Hermes, Options};
use crate::install::hooks::Hooks;
use crate::install::{Plan, hermes_home};
use crate::memory::setup::BackendKind;

/// Set Squelch up in an agent host, or upgrade it there
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  squelch install hermes --dry-run\n  squelch install hermes --memory\n  squelch install claude-code --wrap"
)]
pub struct Args {
    /// The host to set up
    host: Host,
    /// Also run test and build commands behind `squelch wrap` (claude-code, codex); permission rules then see that
    #[arg(long)]
    wrap: bool,
    #[command(flatten)]
    reporting: Reporting,
    #[command(flatten)]
    hermes: HermesFlags,
}

/// The flags that every command which sets up or removes a host takes.
#[derive(clap::Args)]
pub(super) struct Reporting {
    /// Show the changes without making them
    #[arg(long)]
    dry_run: bool,
    /// Print the changes as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Hermes options")]
pub(super) struct HermesFlags {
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

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let Some(adapter) = args.host.adapter() else {
        anyhow::ensure!(!args.wrap, "hermes needs no --wrap: its plugin wraps commands unless rewrite.mode is off");
        return install_hermes(context, &args.hermes, &args.reporting);
    };
    let is_plain = args.hermes == HermesFlags { force: args.hermes.force, ..HermesFlags::default() };
    anyhow::ensure!(is_plain, "the Hermes options do not apply to {}; see `squelch install --help`", adapter.name);
    args.reporting.carry_out(&Hooks::find(context, adapter)?.install(context, args.wrap)?)
}

pub(super) fn install_hermes(
    context: &Context,
    flags: &HermesFlags,
    reporting: &Reporting,
) -> anyhow::Result<ExitCode> {
    if let Some(launcher) = &flags.hermes {
        anyhow::ensure!(which::which(launcher).is_ok(), "--hermes: there is no program {launcher:?}");
    }
    let hermes = Hermes(hermes_home::find(context, flags.profile.as_deref())?);
    let options = Options {
        launcher: flags.hermes.as_deref().unwrap_or("hermes"),
        force: flags.force,
        memory: flags.memory,
        backend: flags.backend,
        with_mcp: flags.with_mcp,
    };
    let (mut plan, backend) = hermes.install(context, options)?;
    if flags.package.is_some() || flags.installer.is_some() {
        plan.notes.push("--package and --installer have no effect: this binary is the whole plugin.".into());
    }
    if let Some(backend) = backend.filter(|_| !reporting.dry_run) {
        backend.save()?;
    }
    reporting.carry_out(&plan)
}

impl Reporting {
    pub(super) fn carry_out(&self, plan: &Plan) -> anyhow::Result<ExitCode> {
        if !self.dry_run {
            plan.apply()?;
        }
        let mut out = std::io::stdout().lock();
        if self.json {
            let mut report = serde_json::to_value(plan)?;
            report["dry_run"] = self.dry_run.into();
            writeln!(out, "{report:#}")?;
        } else {
            plan.print(&mut out, self.dry_run)?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
