use std::io::{self, Write};
use std::process::ExitCode;

use serde_json::json;

use super::stored;
use crate::clearing::with_remedy;
use crate::config::context::Context;
use crate::evidence::{self, Caller, Folder, Lines, Store, Wanted};

/// Print a range of lines from stored output, or the lines about a test
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  squelch inspect ev_1a2b3c4d5e6f7a8b 120 160\n  squelch inspect last test_checkout\n  \
    squelch inspect last --path '.items[3]'"
)]
pub struct Args {
    /// The id that a result names, or `last` for the newest record
    id: String,
    /// Lines as `N M` or `N-M`, the 100 from `N`, or a test's name [default: 1]
    #[arg(value_name = "WHAT", allow_negative_numbers = true)]
    what: Vec<String>,
    /// In place of lines, print the value at this path in JSON, such as .items[3].name or .items[10:20]
    #[arg(long, value_name = "PATH", conflicts_with_all = ["what", "numbered", "column"])]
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
    let (context, id) = &stored::locate(&args.folder.context(context), &args.id)?;
    let wanted = args.path.map_or_else(|| Wanted::parse(&args.what), |path| Ok(Wanted::Path(path)))?;
    let max_bytes = if args.max_bytes == 0 { usize::MAX } else { args.max_bytes };
    let form = Lines { column: args.column, numbered: args.numbered, max_bytes, ..Lines::default() };
    let record = Store::holding(context, id)?.read(id, None).map_err(|error| with_remedy(context, id, None, error))?;
    let answer = wanted.answer(context, &record, form, &Caller::of_command(context, id.kind())?)?;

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
