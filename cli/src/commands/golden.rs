pub mod add;
mod check;
mod report;
mod review;

use std::collections::btree_map::{BTreeMap, Entry};
use std::process::ExitCode;

use crate::call::settings::Settings;
use crate::config::context::Context;
use crate::golden::{self, Golden, Selection, Verdict};

/// Record outputs, and check that their results stay as approved
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  squelch golden check\n  squelch golden review --name pytest")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    Check(check::Args),
    Add(add::Args),
    Review(review::Args),
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    match args.action {
        Action::Check(args) => check::run(context, &args),
        Action::Add(args) => add::run(context, args),
        Action::Review(args) => review::run(context, &args),
    }
}

fn judge(context: &Context, selection: &Selection) -> anyhow::Result<Vec<(Golden, Verdict)>> {
    let goldens = selection.open(context)?;
    let mut settings = BTreeMap::new();
    for golden in &goldens {
        if let Entry::Vacant(vacant) = settings.entry(golden.skipped_layer) {
            let context = context.without_layer(golden.skipped_layer);
            vacant.insert(Settings::defaults(&context, crate::library::load_strictly(&context)?));
        }
    }
    let verdicts = golden::in_parallel(&goldens, |golden| Verdict::of(golden, &settings[&golden.skipped_layer]));
    goldens.into_iter().zip(verdicts).map(|(golden, verdict)| Ok((golden, verdict?))).collect()
}
