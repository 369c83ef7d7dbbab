use std::ffi::OsString;
use std::process::ExitCode;
use std::time::Duration;

use squelch_engine::Mode;

use super::flags::Flags;
use crate::call::host_view::HostView;
use crate::call::{Hint, Storage};
use crate::config::context::Context;
use crate::wrap::{self, Options, Program};

/// Of what a host shows of a long output, this much is taken to be from the start. That is so in Hermes.
const HEAD_PERCENT: u64 = 40;

/// Run a command and compact its output
#[derive(clap::Args)]
#[command(after_help = "Exits with the command's status: 128+N after signal N, 127 if it is missing, \
                        126 if it cannot be run.\n\n\
                        Examples:\n  squelch wrap --store -- pytest -v\n  squelch wrap --batch 5 -- npm run dev")]
pub struct Args {
    /// The program and its arguments; no shell is involved
    #[arg(required = true, trailing_var_arg = true)]
    argv: Vec<OsString>,
    #[command(flatten)]
    flags: Box<Flags>,
    /// Pass every byte through as it comes
    #[arg(long, visible_alias = "full")]
    raw: bool,
    /// Print a compacted batch this often while the command runs
    #[arg(long, value_name = "SECONDS", value_parser = interval, conflicts_with = "raw")]
    batch: Option<Duration>,
    /// The most bytes to print unchanged or to store; errors past them are still found [default: no limit]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    max_capture_bytes: Option<u64>,
    /// The conversation that may retrieve the evidence through a tool
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    owner: Option<String>,
    /// How the reader is told to retrieve the evidence
    #[arg(long, value_enum, default_value_t)]
    hint: Hint,
    /// The most characters that the host shows anyway, from the two ends of a longer output
    #[arg(long, value_name = "N")]
    host_shows: Option<u64>,
}

fn interval(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.01..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("give a number of seconds from 0.01 to 86400")
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let (mut settings, mut call) = (args.flags.settings(context), args.flags.call(None));
    let mut delivery = args.flags.delivery(context, "wrap");
    if args.raw {
        settings.mode = Mode::Off;
    }
    if call.command.is_empty() {
        let words: Vec<String> = args.argv.iter().map(|word| word.to_string_lossy().into_owned()).collect();
        call.command = squelch_engine::command::join(&words).into();
    }
    if let Storage::Evidence { .. } = delivery.storage {
        delivery.storage = Storage::Evidence { owner: args.owner, hint: args.hint };
    }
    delivery.tool_label = Some("terminal".into());
    delivery.host_shows = args.host_shows.map_or_else(HostView::default, |chars| HostView::ends(chars, HEAD_PERCENT));
    let options = Options {
        raw: args.raw,
        metadata: args.flags.metadata,
        batch: args.batch,
        capture_limit: args.max_capture_bytes.filter(|_| !args.raw),
    };
    Ok(wrap::run(&settings, &call, &delivery, Program { argv: &args.argv, ..Program::default() }, &options))
}
