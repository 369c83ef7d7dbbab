use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use super::flags::Flags;
use crate::call::Format;
use crate::config::context::Context;
use crate::noisegate::metadata;
use crate::pipeline::{self, Detail};
use crate::render::json::JsonResult;
use crate::system::text;

/// Compact a file or stdin to the lines needed to act
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  squelch reduce build.log --command 'make test' --exit-code 2\n  \
                        pytest -v 2>&1 | squelch reduce --command pytest --store")]
pub struct Args {
    /// The output to compact [default: stdin]
    file: Option<PathBuf>,
    /// The command's exit status
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    exit_code: Option<i32>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Rendering,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    #[command(flatten)]
    flags: Box<Flags>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Rendering {
    /// Kept lines and markers
    #[default]
    Text,
    /// Numbered lines in sections, under a summary
    Report,
    /// One object with the text, its pieces and the metadata
    Json,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let (settings, call) = (args.flags.settings(context), args.flags.call(args.exit_code));
    let mut delivery = args.flags.delivery(context, crate::stats::EXPERIMENT);
    delivery.format = if args.format == Rendering::Report { Format::Report } else { Format::Text };
    let as_json = args.json || args.format == Rendering::Json;
    let detail = if as_json || args.flags.metadata { Detail::Reasons } else { Detail::Result };

    let mut source = text::open(args.file.as_deref())?;
    let mut relay =
        |original: &mut dyn Write| pipeline::relay(&settings, &call, &delivery, &mut source, detail, original);
    let describe = |result: &_| metadata::of(result, settings.mode, &call, &delivery);
    let mut out = io::stdout().lock();
    let result = if as_json {
        let mut json = JsonResult::new(&mut out);
        let result = relay(&mut json)?;
        json.finish(&result, &describe(&result))?;
        result
    } else {
        let result = relay(&mut out)?;
        out.write_all(result.bytes.as_deref().unwrap_or_default())?;
        result
    };
    out.flush()?;
    metadata::print_diagnostics(context, &result.warnings, args.flags.metadata.then(|| describe(&result)).as_ref());
    Ok(ExitCode::SUCCESS)
}
