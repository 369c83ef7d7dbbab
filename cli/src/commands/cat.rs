use std::io::{self, Write};
use std::process::ExitCode;

use super::stored;
use crate::clearing::with_remedy;
use crate::config::context::Context;
use crate::evidence::{self, Folder, Store};

/// Print all of a stored output
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squelch cat ev_1a2b3c4d5e6f7a8b > build.log")]
pub struct Args {
    /// The id that a result names, or `last` for the newest record
    id: String,
    #[command(flatten)]
    folder: Folder,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let (context, id) = &stored::locate(&args.folder.context(context), &args.id)?;
    let record = Store::holding(context, id)?.read(id, None).map_err(|error| with_remedy(context, id, None, error))?;
    let mut out = io::stdout().lock();
    out.write_all(&evidence::cat(context, &record)?)?;
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
