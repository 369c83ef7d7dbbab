use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context as _;

use super::report;
use crate::call::settings::Settings;
use crate::commands::stored;
use crate::config::context::Context;
use crate::display::colour::{Colour, printable};
use crate::golden::{self, Breach, Case, Kind, Verdict};

/// Record an output as a golden, with its secrets masked, and approve today's result
#[derive(clap::Args)]
#[command(
    after_help = "Exits 1, with the case recorded but not approved, if today's result breaks what the case demands.\n\n\
    Examples:\n  squelch golden add acme--link-error last --must-keep frob\n  \
    squelch golden add acme--link-error build.log --command 'acme build' --exit-code 1 \\\n    \
    --must-keep 'undefined symbol'"
)]
pub struct Args {
    /// The golden's folder name, as TOOL--WHAT
    #[arg(value_parser = folder_name)]
    name: String,
    /// The output: a file, the id of a record, or `last` [default: stdin]
    #[arg(value_name = "FILE|ID")]
    file: Option<PathBuf>,
    /// The shell line that printed the output [default: the record's]
    #[arg(long, value_name = "CMD", allow_hyphen_values = true)]
    command: Option<String>,
    /// The command's exit status [default: the record's]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    exit_code: Option<i32>,
    /// Text that must survive in every result; may be repeated
    #[arg(short = 'k', long, value_name = "TEXT", allow_hyphen_values = true)]
    must_keep: Vec<String>,
    /// Demand that the output comes back byte for byte
    #[arg(long)]
    exact: bool,
    /// Let the result have this many characters, for a rule with a larger budget or a page
    #[arg(long, value_name = "N", conflicts_with = "exact")]
    max_chars: Option<usize>,
    /// The host's name for the tool that returned the output
    #[arg(long, value_name = "NAME")]
    host_tool: Option<String>,
    /// Where the output came from, such as the tool's version and the fault
    #[arg(long, value_name = "TEXT", default_value = "recorded with `squelch golden add`")]
    origin: String,
    /// Label the output as written, not captured
    #[arg(long)]
    synthetic: bool,
    /// The folder of goldens [default: ./golden if it holds any, or .squelch/golden]
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
    /// Replace a golden of the same name
    #[arg(long)]
    force: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let parent = args.dir.unwrap_or_else(|| golden::default_folder(context));
    let folder = parent.join(&args.name);
    anyhow::ensure!(args.force || !folder.exists(), "{} exists; pass --force to replace it", folder.display());
    let (known, output) = match stored::recall_if_id(context, args.file.as_deref())? {
        Some(record) => (Case::of_record(&record, args.command), String::from_utf8_lossy(&record.text).into_owned()),
        None => {
            let command = args.command.context(stored::NO_COMMAND)?;
            (Case::new(command, None), golden::read_sample(args.file.as_deref())?)
        }
    };
    let case = Case {
        host_tool: args.host_tool.or(known.host_tool),
        exit_code: args.exit_code.or(known.exit_code),
        max_chars: args.max_chars,
        kind: if args.exact { Kind::Exact } else { Kind::Noisy },
        must_keep: args.must_keep,
        origin: args.origin,
        synthetic: args.synthetic,
        ..known
    };
    record(context, &parent, &args.name, case, &output, args.json)
}

/// Records the golden, approves its result if that breaks no demand, and reports on it.
pub fn record(
    context: &Context,
    parent: &Path,
    name: &str,
    case: Case,
    output: &str,
    json: bool,
) -> anyhow::Result<ExitCode> {
    let settings = Settings::defaults(context, crate::library::load_strictly(context)?);
    let case = Case { tool: name.split_once("--").map(|(tool, _)| tool.into()), ..case };
    let (mut golden, folder) = (golden::record(settings.catalog(), parent, name, case, output)?, parent.join(name));
    let mut verdict = Verdict::of(&golden, &settings)?;
    if let [Breach::NotCut] = verdict.breaches[..] {
        golden = golden::record(settings.catalog(), parent, name, Case { kind: Kind::Whole, ..golden.case }, output)?;
        verdict = Verdict::of(&golden, &settings)?;
    }
    if verdict.breaches.is_empty() {
        golden.approve(&verdict)?;
        verdict.changes.clear();
    }

    let mut out = std::io::stdout().lock();
    if json {
        writeln!(out, "{:#}", report::json(&golden, &verdict))?;
    } else if verdict.passes() {
        if golden.case.kind == Kind::Noisy {
            verdict.result.lines().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
            writeln!(out)?;
        } else if golden.case.kind == Kind::Whole {
            writeln!(out, "The output comes back whole, since a cut would not pay.")?;
        }
        writeln!(out, "Recorded and approved {}. Read output.txt for secrets before you commit it.", folder.display())?;
    } else {
        report::write(&mut out, Colour::for_stdout(context), &golden, &verdict)?;
        writeln!(
            out,
            "\nRecorded {}, but not approved. Correct the rule, then run `squelch golden review`.",
            folder.display()
        )?;
    }
    Ok(if verdict.passes() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

pub fn folder_name(name: &str) -> Result<String, &'static str> {
    let is_plain = name.starts_with(char::is_alphanumeric)
        && name.chars().all(|character| character.is_alphanumeric() || "-_.+".contains(character));
    is_plain
        .then(|| name.into())
        .ok_or("use letters, digits and `-_.+`, as in `acme--link-error`; --dir says where it goes")
}
