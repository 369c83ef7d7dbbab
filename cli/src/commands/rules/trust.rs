use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context as _;
use serde_json::json;
use squelch_engine::rule::Layer;

use super::{counted, findings};
use crate::authoring::check::{Fault, Source, Sources, check};
use crate::config::context::Context;
use crate::display::colour::{Colour, printable};
use crate::library::trust::Trust;
use crate::library::{self, PROJECT_FOLDER};

/// Let the rules in this project's .squelch/rules load, as they read now
#[derive(clap::Args)]
#[command(
    after_help = "A rule decides what an agent sees, so read the files first. An edited or added file does not load \
    until you run this again.\nExits 1, and changes nothing, if a file is broken or does what a project may not.\n\n\
    Examples:\n  squelch rules trust\n  squelch rules trust --revoke"
)]
pub struct Args {
    /// A folder of the project [default: the working folder]
    #[arg(value_name = "DIR")]
    project: Option<PathBuf>,
    /// Withdraw the trust instead
    #[arg(long)]
    revoke: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(context: &Context, args: &Args) -> anyhow::Result<ExitCode> {
    let start = args.project.clone().or_else(|| context.current_dir()).unwrap_or_default();
    let start = start.canonicalize().with_context(|| format!("cannot find {}", start.display()))?;
    // A --rules-dir would be laid over the project, and could hide its faults.
    let mut context = Context { cwd: Some(start.clone()), rules_dir: None, ..context.clone() };
    context.vars.insert(crate::config::keys::RULES_DIR.variable(), None);
    let folder = library::project_folder(&context)
        .with_context(|| format!("there is no {PROJECT_FOLDER}/rules at or above {}", start.display()))?;
    if args.revoke { revoke(&context, &folder, args.json) } else { grant(&context, &folder, args.json) }
}

fn grant(context: &Context, folder: &Path, as_json: bool) -> anyhow::Result<ExitCode> {
    let sources = Sources::gather(context, &[folder.into()], false)?;
    let mut faults = check(&sources, &[])?;
    faults.retain(|finding| matches!(finding.fault, Fault::Unreadable | Fault::Invalid | Fault::Refused));
    let files: Vec<&Source> =
        sources.under_check().filter(|file| faults.is_empty() && file.layer == Layer::Project).collect();
    if faults.is_empty() {
        let texts: Vec<_> = files.iter().map(|file| (file.name.as_str(), file.text.as_str())).collect();
        Trust::grant(context, folder, &texts)?;
    }

    let mut out = std::io::stdout().lock();
    if as_json {
        let report = json!({
            "folder": folder.display().to_string(),
            "trusted": files.iter().map(|file| &file.name).collect::<Vec<_>>(),
            "findings": faults.iter().map(findings::json).collect::<Vec<_>>(),
        });
        writeln!(out, "{report:#}")?;
    } else if faults.is_empty() {
        writeln!(out, "Trusted {} in {}:", counted(files.len(), "rule file"), folder.display())?;
        for file in files {
            writeln!(out, "  {}{}", printable(&file.name), if file.trusted { " (unchanged)" } else { "" })?;
        }
    } else {
        findings::write(&mut out, Colour::for_stdout(context), &faults)?;
        writeln!(out, "Nothing new was trusted: {} in {}.", counted(faults.len(), "error"), folder.display())?;
    }
    Ok(if faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn revoke(context: &Context, folder: &Path, as_json: bool) -> anyhow::Result<ExitCode> {
    let (revoked, folder) = (Trust::revoke(context, folder)?, folder.display().to_string());
    let report = match (as_json, revoked) {
        (true, _) => format!("{:#}", json!({"folder": folder, "revoked": revoked})),
        (false, true) => format!("The rules in {folder} are no longer trusted."),
        (false, false) => format!("The rules in {folder} were not trusted."),
    };
    writeln!(std::io::stdout(), "{report}")?;
    Ok(ExitCode::SUCCESS)
}
