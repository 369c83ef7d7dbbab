use std::io::{Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::ExitCode;

use super::flags::Flags;
use crate::call::Delivery;
use crate::config::context::Context;
use crate::envelope::{self, Reduced};
use crate::noisegate::metadata::print_diagnostics;
use crate::system::text;

/// An envelope is parsed in memory, several times over. A longer one streams through unchanged.
const MAX_ENVELOPE_BYTES: u64 = 64 << 20;

/// Compact the output inside a tool-result envelope
///
/// The envelope names its own tool and command, so --tool, --command and --source are ignored. Anything but a
/// compactable tool's result comes back byte for byte.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squelch reduce-json --metadata < tool-result.json")]
pub struct Args {
    /// The envelope [default: stdin]
    file: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let settings = args.flags.settings(context);
    let delivery = Delivery { source: "reduce-json".into(), shares_path: false, ..args.flags.delivery(context, "") };
    let (mut source, mut stdout) = (text::open(args.file.as_deref())?, std::io::stdout().lock());
    let mut input = Vec::new();
    (&mut source).take(MAX_ENVELOPE_BYTES + 1).read_to_end(&mut input)?;
    let is_too_long = input.len() as u64 > MAX_ENVELOPE_BYTES;
    let reduced = if is_too_long {
        Err("limit:max_envelope_bytes")
    } else {
        catch_unwind(AssertUnwindSafe(|| envelope::reduce(&settings, &delivery, &input))).map_err(|_| "fail_open:panic")
    };
    let reduced = reduced.unwrap_or_else(|reason| Reduced::failed(&delivery, reason));
    stdout.write_all(reduced.text.as_ref().map_or(&input, |text| text.as_bytes()))?;
    if is_too_long {
        std::io::copy(&mut source, &mut stdout)?;
    }
    stdout.flush()?;
    print_diagnostics(context, &reduced.warnings, args.flags.metadata.then_some(&reduced.metadata));
    Ok(ExitCode::SUCCESS)
}
