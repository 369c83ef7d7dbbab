use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use super::{counted, findings};
use crate::authoring::check::{Sources, check};
use crate::config::context::Context;
use crate::display::colour::Colour;
use crate::golden::{self, Golden, Selection};

/// Report bad patterns, dead patterns and collisions, each with its place and a fix
#[derive(clap::Args)]
#[command(after_help = "Exits 1 if it finds an error.\n\n\
    Examples:\n  squelch rules check\n  squelch rules check acme.toml --golden tests/golden")]
pub struct Args {
    /// Rule files, or folders of them [default: your own, the project's, and those of --rules-dir]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The goldens to try the rules on; may be repeated [default: ./golden or .squelch/golden, and your own]
    #[arg(long, value_name = "DIR")]
    golden: Vec<PathBuf>,
    /// Check the built-in rules too
    #[arg(long)]
    built_in: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let sources = Sources::gather(context, &args.paths, args.built_in)?;
    let goldens = goldens(context, args.golden)?;
    let found = check(&sources, &goldens)?;
    let files = sources.under_check().count();
    let errors = found.iter().filter(|finding| finding.fault.is_error()).count();

    let mut out = std::io::stdout().lock();
    if args.json {
        let findings: Vec<_> = found.iter().map(findings::json).collect();
        let report =
            serde_json::json!({"ok": errors == 0, "files": files, "goldens": goldens.len(), "findings": findings});
        writeln!(out, "{report:#}")?;
    } else if files == 0 && found.is_empty() {
        writeln!(out, "No rule files of your own to check; --built-in checks those that Squelch ships with.")?;
    } else {
        findings::write(&mut out, Colour::for_stdout(context), &found)?;
        let (files, against) = (counted(files, "rule file"), counted(goldens.len(), "golden"));
        let (errors, warnings) = (counted(errors, "error"), counted(found.len() - errors, "warning"));
        writeln!(out, "Checked {files} against {against}: {errors}, {warnings}.")?;
        if goldens.is_empty() {
            writeln!(out, "Dead patterns show only against goldens; `squelch golden add` records one.")?;
        }
    }
    Ok(if errors == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// A folder that was named must hold goldens; the default one need not.
fn goldens(context: &Context, folders: Vec<PathBuf>) -> anyhow::Result<Vec<Golden>> {
    if folders.is_empty() && golden::default_folders(context).is_empty() {
        return Ok(Vec::new());
    }
    Selection { folders, names: Vec::new() }.open(context)
}
