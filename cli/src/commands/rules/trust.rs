use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context as _;
use serde::Serialize;
use serde_json::json;
use squelch_engine::rule::Layer;

use super::{counted, findings};
use crate::authoring::check::{Source, Sources, check};
use crate::config::context::Context;
use crate::display::colour::{Colour, TITLE, printable};
use crate::display::difference;
use crate::library::trust::Trust;
use crate::library::{self, PROJECT_FOLDER};

/// Lines shown around each edit.
const CONTEXT_LINES: usize = 3;

/// Show what changed in this project's .squelch/rules, and let them load as they read now
#[derive(clap::Args)]
#[command(
    after_help = "A rule decides what an agent sees, so read the files first. An edited or added file does not load \
    until you run this again.\nExits 1, and changes nothing, if a file is broken or does what a project may not.\n\n\
    Examples:\n  squelch rules trust --dry-run\n  squelch rules trust\n  squelch rules trust --revoke"
)]
pub struct Args {
    /// A folder of the project [default: the working folder]
    #[arg(value_name = "DIR")]
    project: Option<PathBuf>,
    /// Only show what changed since you last trusted them
    #[arg(long, conflicts_with = "revoke")]
    dry_run: bool,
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
    if args.revoke { revoke(&context, &folder, args.json) } else { grant(&context, &folder, args) }
}

fn grant(context: &Context, folder: &Path, args: &Args) -> anyhow::Result<ExitCode> {
    let sources = Sources::gather(context, &[folder.into()], false)?;
    let mut faults = check(&sources, &[])?;
    faults.retain(|finding| finding.fault.keeps_from_loading());
    let files: Vec<&Source> = sources.under_check().filter(|file| file.layer == Layer::Project).collect();
    let changes = Change::all(&Trust::read(context, folder).unwrap_or_default(), &files);
    let is_granted = faults.is_empty() && !args.dry_run;
    if is_granted {
        let texts: Vec<_> = files.iter().map(|file| (file.name.as_str(), file.text.as_str())).collect();
        Trust::grant(context, folder, &texts)?;
    }

    let (mut out, colour) = (std::io::stdout().lock(), Colour::for_stdout(context));
    if args.json {
        let report = json!({
            "folder": folder.display().to_string(),
            "trusted": files.iter().filter(|_| is_granted).map(|file| &file.name).collect::<Vec<_>>(),
            "changes": changes,
            "findings": faults.iter().map(findings::json).collect::<Vec<_>>(),
        });
        writeln!(out, "{report:#}")?;
    } else if !faults.is_empty() {
        findings::write(&mut out, colour, &faults)?;
        writeln!(out, "Nothing new was trusted: {} in {}.", counted(faults.len(), "error"), folder.display())?;
    } else {
        changes.iter().try_for_each(|change| change.write(&mut out, colour))?;
        if is_granted {
            writeln!(out, "Trusted {} in {}:", counted(files.len(), "rule file"), folder.display())?;
            for file in files {
                writeln!(out, "  {}{}", printable(&file.name), if file.trusted { " (unchanged)" } else { "" })?;
            }
        } else if changes.is_empty() {
            writeln!(out, "Nothing has changed in {} since you trusted it.", folder.display())?;
        } else {
            writeln!(out, "Nothing new was trusted. `squelch rules try` shows what this would do to stored outputs.")?;
        }
    }
    Ok(if faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// A file that is not as it was last trusted.
#[derive(Serialize)]
struct Change {
    name: String,
    kind: &'static str,
    /// `None` for a new file, and where an earlier release kept only a hash.
    before: Option<String>,
    after: Option<String>,
}

impl Change {
    fn all(trust: &Trust, files: &[&Source]) -> Vec<Self> {
        let change = |name: &str, kind, after: Option<&String>| Self {
            name: name.into(),
            kind,
            before: trust.text_of(name).map(String::from),
            after: after.cloned(),
        };
        let kind = |file: &Source| if trust.names().any(|name| name == file.name) { "edited" } else { "new" };
        let present =
            files.iter().filter(|file| !file.trusted).map(|file| change(&file.name, kind(file), Some(&file.text)));
        let removed = trust.names().filter(|name| files.iter().all(|file| file.name != *name));
        present.chain(removed.map(|name| change(name, "removed", None))).collect()
    }

    fn write(&self, out: &mut impl Write, colour: Colour) -> std::io::Result<()> {
        let is_blind = self.kind == "edited" && self.before.is_none();
        let remark = if is_blind { "; the text that you trusted was not kept, so this is all of it" } else { "" };
        writeln!(out, "{}", colour.paint(TITLE, &format!("{} is {}{remark}:", self.name, self.kind)))?;
        let [before, after] = [&self.before, &self.after].map(|text| text.as_deref().unwrap_or_default());
        difference::write(out, colour, before, after, CONTEXT_LINES)?;
        writeln!(out)
    }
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
