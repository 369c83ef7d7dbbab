use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::process::ExitCode;

use super::stored;
use crate::config::context::Context;
use crate::evidence::{self, Caller, Case, Folder, Query};

/// Find a phrase in stored output, with its record and line number
#[derive(clap::Args)]
#[command(after_help = "Exits 1 if nothing matches.\n\n\
                        Examples:\n  squelch search 'connection refused'\n  \
                        squelch search --regex 'E[0-9]{4}' ev_1a2b3c4d5e6f7a8b --context 2")]
pub struct Args {
    /// The text to find; case is ignored unless it has a capital letter
    phrase: String,
    /// Search only this record, which may be `last` [default: all, the newest first]
    id: Option<String>,
    /// Take the phrase as a regular expression
    #[arg(long, short = 'e')]
    regex: bool,
    /// Always ignore case
    #[arg(long, short = 'i')]
    ignore_case: bool,
    /// Never ignore case
    #[arg(long, short = 's', conflicts_with = "ignore_case")]
    case_sensitive: bool,
    /// Lines to show on each side of a match, at most 10
    #[arg(long, short = 'C', value_name = "N", default_value_t = 0)]
    context: usize,
    /// The most matches to show
    #[arg(long, value_name = "N", default_value = "50")]
    limit: NonZeroUsize,
    /// Pass over the first N matches
    #[arg(long, value_name = "N", default_value_t = 0)]
    skip: usize,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    folder: Folder,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let context = &args.folder.context(context);
    let (place, id) = args.id.map(|id| stored::locate(context, &id)).transpose()?.unzip();
    let places = place.map_or_else(|| stored::places(context), |place| vec![place]);
    let query = Query {
        phrase: args.phrase,
        id,
        is_regex: args.regex,
        case: match (args.ignore_case, args.case_sensitive) {
            (true, _) => Case::Ignored,
            (_, true) => Case::Exact,
            _ => Case::Smart,
        },
        context_lines: args.context,
        skip: args.skip,
        max_matches: args.limit.get(),
        max_bytes: evidence::SHELL_ANSWER_BYTES,
    };
    let found = evidence::search(&places, &query, None)?;
    let mut out = io::stdout().lock();
    if args.json {
        writeln!(out, "{}", serde_json::to_string(&found)?)?;
    } else {
        out.write_all(found.text(context, &query, &Caller::of_command(context, query.kind())?).as_bytes())?;
    }
    Ok(if found.shown > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
