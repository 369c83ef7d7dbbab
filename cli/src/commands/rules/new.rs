use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, ensure};
use squelch_engine::Status;

use crate::authoring::destination::Destination;
use crate::authoring::draft::Draft;
use crate::call::ToolCall;
use crate::commands::stored;
use crate::config::context::Context;
use crate::evidence::Recalled;
use crate::golden::{self, Case};
use crate::library;

/// Draft a commented rule from a sample of output, with its most frequent lines proposed as noise
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  squelch rules new last > acme.toml && squelch rules try acme.toml\n  \
    squelch rules new build.log --command 'acme build' --save\n  \
    acme build 2>&1 | squelch rules new --command 'acme build' > acme.toml")]
pub struct Args {
    /// The sample: a file, the id of a record, or `last` [default: stdin]
    #[arg(value_name = "FILE|ID")]
    file: Option<PathBuf>,
    /// The command that printed the sample [default: the record's]
    #[arg(long, value_name = "CMD")]
    command: Option<String>,
    /// The command's exit status [default: the record's]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    exit_code: Option<i32>,
    /// The rule's id [default: the program's name]
    #[arg(long)]
    id: Option<String>,
    /// Write the draft to your own rules folder, where it takes effect at once
    #[arg(long, group = "target")]
    save: bool,
    /// Write the draft to the project's .squelch/rules, and trust that one file
    #[arg(long, group = "target")]
    project: bool,
    /// Print the draft and where it went as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(context: &Context, args: &Args) -> anyhow::Result<ExitCode> {
    let record = stored::recall_if_id(context, args.file.as_deref())?;
    let context = &record.as_ref().map_or_else(|| context.clone(), |record| stored::context_of(context, record));
    let (mut call, sample) = match &record {
        Some(record) => sample_of(record, args.command.clone())?,
        None => {
            let command = args.command.as_deref().context(stored::NO_COMMAND)?.into();
            (ToolCall { command, ..ToolCall::default() }, golden::read_sample(args.file.as_deref())?)
        }
    };
    call.status = args.exit_code.map(Status::Exit).or(call.status);
    let draft = Draft::new(context, &call, args.id.clone(), &sample)?;
    let (text, warnings) = (draft.to_string(), draft.warnings(&library::load(context).catalog, &call.command, &sample));
    let destination =
        args.save.then(|| Destination::user(context)).or(args.project.then(|| Destination::project(context)));
    let path = destination.map(|destination| destination?.write(&draft.id, &text, None)).transpose()?;
    super::warn(&warnings)?;

    let mut out = std::io::stdout().lock();
    match path.map(|path| path.display().to_string()) {
        path if args.json => {
            writeln!(
                out,
                "{:#}",
                serde_json::json!({"id": draft.id, "argv": draft.argv, "path": path, "source": text})
            )?;
        }
        Some(path) => {
            writeln!(out, "Wrote {path}, with {} of noise.", super::counted(draft.noise.len(), "kind"))?;
            writeln!(
                out,
                "It is in force. After an edit, run `squelch rules {}`.",
                if args.project { "trust" } else { "check" }
            )?;
        }
        None => out.write_all(text.as_bytes())?,
    }
    Ok(ExitCode::SUCCESS)
}

/// The call and the output of a record. Of a chain, those of the longest command that was cut.
fn sample_of(record: &Recalled, command: Option<String>) -> anyhow::Result<(ToolCall, String)> {
    let case = Case::of_record(record, command);
    let segments = record.origin.delivered.iter().flat_map(|it| &it.segments).filter(|it| it.command.is_some());
    let were_cut = segments.map(|segment| segment.cut.is_some()).chain(std::iter::repeat(false));
    let commands = case.commands(&record.text).into_iter().zip(were_cut);
    let ((request, text), _) =
        commands.max_by_key(|((_, text), was_cut)| (*was_cut, text.len())).context(stored::NO_COMMAND)?;
    ensure!(!request.command.is_empty(), stored::NO_COMMAND);
    let call = ToolCall { command: request.command, status: request.status, ..ToolCall::default() };
    Ok((call, String::from_utf8_lossy(text).into_owned()))
}
