use std::io::{self, Write};
use std::process::ExitCode;

use serde_json::json;

use crate::context::Context;
use crate::evidence::{self, Caller, Folder, Id, Lines, Store};
use crate::stats;

/// Print a range of lines from stored output
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  squelch inspect ev_1a2b3c4d5e6f7a8b 120 160\n  squelch inspect ev_1a2b3c4d5e6f7a8b --path '.items[3]'"
)]
pub struct Args {
    /// The id that a result names
    id: String,
    /// The first line, or a range such as 120-160 [default: 1]
    #[arg(value_name = "N", allow_negative_numbers = true)]
    first: Option<String>,
    /// The last line [default: N + 99]
    #[arg(value_name = "M", allow_negative_numbers = true)]
    last: Option<String>,
    /// In place of lines, print the value at this path in JSON, such as .items[3].name or .items[10:20]
    #[arg(long, value_name = "PATH", conflicts_with_all = ["first", "numbered", "column"])]
    path: Option<String>,
    /// Put its number before each line
    #[arg(long, short = 'n')]
    numbered: bool,
    /// Start at this byte of the first line
    #[arg(long, value_name = "N")]
    column: Option<usize>,
    /// Stop after this many bytes and say how to go on; 0 for no limit
    #[arg(long, value_name = "N", default_value_t = evidence::SHELL_ANSWER_BYTES)]
    max_bytes: usize,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    folder: Folder,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let context = &args.folder.context(context);
    let id: Id = args.id.parse()?;
    // No line number starts as a path does, so the flag may be left out.
    let bare_path = args.first.as_ref().filter(|first| first.starts_with(['.', '[', '$']) && args.last.is_none());
    let (first, last) =
        evidence::parse_range(args.first.as_deref().filter(|_| bare_path.is_none()), args.last.as_deref())?;
    let wanted = Lines {
        first,
        last,
        column: args.column,
        numbered: args.numbered,
        max_bytes: if args.max_bytes == 0 { usize::MAX } else { args.max_bytes },
    };
    let record = Store::holding(context, &id)?.read(&id, None)?;
    let caller = Caller::of_command(context, id.kind())?;
    let answer = match args.path.as_ref().or(bare_path) {
        Some(path) => evidence::inspect_path(context, &record, path, wanted.max_bytes, &caller)?.into(),
        None => evidence::inspect(context, &record, &wanted, &caller)?,
    };
    stats::count_retrieval(context, stats::Retrieval::Inspect);

    let mut out = io::stdout().lock();
    if args.json {
        let not_stored: Vec<_> = record.extent.missing().collect();
        let text = String::from_utf8_lossy(&answer);
        writeln!(
            out,
            "{}",
            json!({"id": id, "total_lines": record.extent.lines, "not_stored": not_stored, "text": text})
        )?;
    } else {
        out.write_all(&answer)?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
