use std::io::Write;
use std::process::ExitCode;

use serde_json::{Value, json};
use squelch_engine::rule::{Layer, Rule};

use crate::config::context::Context;
use crate::display::colour::printable;
use crate::library::{self, Assembly, layer_name};

/// List the rules in force, and the layer that each comes from
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squelch rules list --json")]
pub struct Args {
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(context: &Context, args: &Args) -> anyhow::Result<ExitCode> {
    let survey = library::survey(context);
    let mut rules: Vec<&Rule> = survey.catalog.rules().iter().collect();
    rules.sort_by_key(|rule| (rule.layer, rule.id()));
    let disabled = survey.replaced.iter().filter(|rule| rule.disabled && survey.catalog.get(&rule.id).is_none());

    let mut out = std::io::stdout().lock();
    if args.json {
        let report = json!({
            "rules": rules.iter().map(|rule| describe(&survey, rule)).collect::<Vec<_>>(),
            "disabled": disabled.map(|rule| json!({"id": rule.id, "by": rule.by})).collect::<Vec<_>>(),
            "skipped": survey.warnings(),
        });
        writeln!(out, "{report:#}")?;
        return Ok(ExitCode::SUCCESS);
    }

    let mut rows = vec![("ID", "LAYER", "DESCRIPTION".to_string())];
    rows.extend(rules.iter().map(|rule| (rule.id(), layer_name(rule.layer), remark(&survey, rule))));
    rows.extend(disabled.map(|rule| (rule.id.as_str(), "disabled", format!("by {}", rule.by))));
    let width = rows.iter().map(|(id, ..)| id.chars().count()).max().unwrap_or_default();
    for (id, layer, remark) in rows {
        writeln!(out, "{}", printable(format!("{id:width$}  {layer:9}  {remark}").trim_end()))?;
    }
    super::warn(&survey.warnings())?;
    Ok(ExitCode::SUCCESS)
}

pub fn describe(survey: &Assembly, rule: &Rule) -> Value {
    let file = rule.file();
    let argv = file.iter().flat_map(|file| &file.when).flat_map(|when| &when.argv);
    json!({
        "id": rule.id(),
        "layer": layer_name(rule.layer),
        "path": rule.path,
        "version": file.map(|file| file.version),
        "description": file.map(|file| &file.description),
        "argv": argv.map(|argv| argv.as_str()).collect::<Vec<_>>(),
        "overrides": overrides(survey, rule),
    })
}

fn overrides(survey: &Assembly, rule: &Rule) -> Option<&'static str> {
    survey.replaced.iter().find(|replaced| replaced.by == rule.path).map(|replaced| layer_name(replaced.layer))
}

fn remark(survey: &Assembly, rule: &Rule) -> String {
    let description = rule.file().map_or("", |file| &file.description);
    let remark = match (rule.layer, overrides(survey, rule)) {
        (Layer::BuiltIn, _) => description.into(),
        (_, None) => format!("{description} ({})", rule.path),
        (_, Some(layer)) => format!("{description} ({}, overrides {layer})", rule.path),
    };
    remark.trim_start().into()
}
