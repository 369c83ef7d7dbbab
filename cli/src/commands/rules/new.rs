use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context as _;
use squelch_engine::Catalog;
use squelch_engine::rule::RuleFile;

use crate::authoring::draft::Draft;
use crate::config::context::Context;
use crate::library::{self, PROJECT_FOLDER};

/// Draft a commented rule from a sample of output, with its most frequent lines proposed as noise
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  squelch rules new build.log --command 'acme build' --save\n  \
    acme build 2>&1 | squelch rules new --command 'acme build' > acme.toml")]
pub struct Args {
    /// The sample [default: stdin]
    file: Option<PathBuf>,
    /// The command that printed the sample
    #[arg(long, value_name = "CMD")]
    command: String,
    /// The rule's id [default: the program's name]
    #[arg(long)]
    id: Option<String>,
    /// Write the draft to your own rules folder, where it takes effect at once
    #[arg(long, group = "target")]
    save: bool,
    /// Write the draft to the project's .squelch/rules, where it takes effect once trusted
    #[arg(long, group = "target")]
    project: bool,
    /// Print the draft and where it went as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(context: &Context, args: &Args) -> anyhow::Result<ExitCode> {
    let sample = crate::golden::read_sample(args.file.as_deref())?;
    let catalog = library::load(context).catalog;
    let (draft, text) = checked_draft(&catalog, &args.command, args.id.clone(), &sample)?;
    let path = folder(context, args)?.map(|folder| folder.join(format!("{}.toml", draft.id)));
    if let Some(path) = &path {
        create(path, &text).with_context(|| format!("cannot create {}", path.display()))?;
    }
    for warning in draft.warnings(&catalog, &args.command, &sample) {
        writeln!(std::io::stderr(), "squelch: {warning}")?;
    }

    let mut out = std::io::stdout().lock();
    match path.map(|path| path.display().to_string()) {
        path if args.json => {
            writeln!(
                out,
                "{:#}",
                serde_json::json!({"id": draft.id, "argv": draft.argv, "path": path, "source": text})
            )?;
        }
        Some(path) => {
            writeln!(out, "Wrote {path}, with {} of noise.", super::counted(draft.noise.len(), "kind"))?;
            writeln!(
                out,
                "Read and edit it, then run `squelch rules {}`.",
                if args.project { "trust" } else { "check" }
            )?;
        }
        None => out.write_all(text.as_bytes())?,
    }
    Ok(ExitCode::SUCCESS)
}

/// The draft and its text, which is known to load.
pub fn checked_draft(
    catalog: &Catalog,
    command: &str,
    id: Option<String>,
    sample: &str,
) -> anyhow::Result<(Draft, String)> {
    let draft = Draft::new(catalog, command, id, sample)?;
    let text = draft.to_string();
    if let Err(problems) = RuleFile::parse(&text) {
        let problem = &problems[0];
        anyhow::bail!("cannot draft a rule with {}: {}; {}", &text[problem.span.clone()], problem.message, problem.fix);
    }
    Ok((draft, text))
}

fn folder(context: &Context, args: &Args) -> anyhow::Result<Option<PathBuf>> {
    if args.save {
        return library::user_folder(context).context("there is no home folder to keep rules in").map(Some);
    }
    Ok(args
        .project
        .then(|| library::project_folder(context).unwrap_or_else(|| Path::new(PROJECT_FOLDER).join("rules"))))
}

/// Never replaces a file, which may hold someone's edits.
fn create(path: &Path, text: &str) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    std::fs::File::create_new(path)?.write_all(text.as_bytes())
}
