mod attempt;
mod check;
mod findings;
mod list;
mod new;
mod show;
mod trust;

use std::io::Write;
use std::process::ExitCode;

use squelch_engine::rule::RuleFile;

use crate::config::context::Context;

/// List, write, try, check and trust rules
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  squelch rules list\n  squelch rules new build.log --command 'acme build' --save")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    List(list::Args),
    Show(show::Args),
    Check(check::Args),
    New(new::Args),
    Try(attempt::Args),
    /// Print the JSON Schema of a rule file, for editors
    #[command(after_help = "Example:\n  squelch rules schema > squelch-rule.schema.json")]
    Schema {
        /// Has no effect: the schema is always JSON
        #[arg(long)]
        json: bool,
    },
    Trust(trust::Args),
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    match args.action {
        Action::List(args) => list::run(context, &args),
        Action::Show(args) => show::run(context, &args),
        Action::Check(args) => check::run(context, args),
        Action::New(args) => new::run(context, &args),
        Action::Try(args) => attempt::run(context, &args),
        Action::Schema { json: _ } => schema(),
        Action::Trust(args) => trust::run(context, &args),
    }
}

fn schema() -> anyhow::Result<ExitCode> {
    // Draft 7 is the newest that TOML editors read in full.
    let schema = schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<RuleFile>();
    writeln!(std::io::stdout(), "{:#}", schema.as_value())?;
    Ok(ExitCode::SUCCESS)
}

fn warn(warnings: &[String]) -> std::io::Result<()> {
    warnings.iter().try_for_each(|warning| writeln!(std::io::stderr(), "squelch: {warning}"))
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
