use std::io::{Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use serde_json::json;

use crate::context::Context;
use crate::envelope;
use crate::pipeline::Flags;

/// An envelope is parsed in memory, several times over. A longer one streams through unchanged.
const MAX_ENVELOPE_BYTES: u64 = 64 << 20;

/// Compact the output inside a tool-result envelope from stdin
///
/// The envelope names its own tool and command, so --tool, --command and --source are ignored. Anything but a
/// compactable tool's result comes back byte for byte.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squelch reduce-json --metadata < tool-result.json")]
pub struct Args {
    #[command(flatten)]
    flags: Flags,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let context = &args.flags.context(context);
    let mut job = args.flags.job(context, "");
    job.source = "reduce-json".into();
    let (mut stdin, mut stdout) = (std::io::stdin().lock(), std::io::stdout().lock());
    let mut input = Vec::new();
    (&mut stdin).take(MAX_ENVELOPE_BYTES + 1).read_to_end(&mut input)?;
    let reduced = if input.len() as u64 > MAX_ENVELOPE_BYTES {
        Err("limit:max_envelope_bytes")
    } else {
        catch_unwind(AssertUnwindSafe(|| envelope::reduce(context, &job, &input))).map_err(|_| "fail_open:panic")
    };
    let text = reduced.as_ref().ok().and_then(|reduced| reduced.text.as_ref());
    stdout.write_all(text.map_or(&input, |text| text.as_bytes()))?;
    if reduced.is_err() {
        std::io::copy(&mut stdin, &mut stdout)?;
    }
    stdout.flush()?;
    if args.flags.metadata {
        let version = env!("CARGO_PKG_VERSION");
        let metadata = reduced.map_or_else(
            |reason| json!({"compacted": false, "reason": reason, "source": job.source, "version": version}),
            |reduced| reduced.metadata.into(),
        );
        writeln!(std::io::stderr(), "{metadata}")?;
    }
    Ok(ExitCode::SUCCESS)
}
