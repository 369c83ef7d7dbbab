use std::io::Write;
use std::process::ExitCode;

use anyhow::Context as _;

use crate::config::context::Context;
use crate::library::{self, Assembly};

/// Print the file of a rule in force
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squelch rules show pytest > my-pytest.toml")]
pub struct Args {
    /// The rule's id, as `squelch rules list` gives it
    id: String,
    /// Print the file's text, layer and path as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(context: &Context, args: &Args) -> anyhow::Result<ExitCode> {
    let survey = library::survey(context);
    super::warn(&survey.warnings())?;
    let rule = survey.catalog.get(&args.id).with_context(|| absence(&survey, &args.id))?;
    let source = rule.source().with_context(|| format!("{} changed while it was read", rule.path))?;
    if args.json {
        let mut report = super::list::describe(&survey, rule);
        report["source"] = source.into();
        writeln!(std::io::stdout(), "{report:#}")?;
    } else {
        std::io::stdout().write_all(source.as_bytes())?;
    }
    Ok(ExitCode::SUCCESS)
}

fn absence(survey: &Assembly, id: &str) -> String {
    if let Some(disabled) = survey.replaced.iter().rfind(|rule| rule.id == id) {
        return format!("the rule `{id}` is disabled by {}", disabled.by);
    }
    let ids: Vec<&str> = survey.catalog.rules().iter().map(|rule| rule.id()).collect();
    match similar::get_close_matches(id, &ids, 1, 0.6).first() {
        Some(close) => format!("no rule has the id `{id}`; did you mean `{close}`?"),
        None => format!("no rule has the id `{id}`; `squelch rules list` names them all"),
    }
}
