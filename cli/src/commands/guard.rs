use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context as _;
use serde::Serialize;
use squelch_engine::degeneracy::{self, DETECTOR_VERSION, RUNAWAY, Report, Stream, THRESHOLDS, Verdict};

use crate::config::context::Context;
use crate::display::colour::printable;
use crate::guard::incident::{self, Incident};
use crate::system::spool::CHUNK;
use crate::system::text;

/// Check text for a repetition loop; exits 1 if it has one
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  squelch guard draft.md\n  generate | squelch guard --stream\n  \
    squelch guard incidents --hermes-home ~/.hermes")]
pub struct Args {
    /// The text to check [default: stdin]
    file: Option<PathBuf>,
    /// Check it as a model's answer, while it arrives, and stop at the first loop
    #[arg(long)]
    stream: bool,
    /// Read a tool call's arguments as JSON, and check every string in them
    #[arg(long, conflicts_with = "stream")]
    arguments: bool,
    /// Print JSON (a verdict always is)
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the loops that the guard has recorded, newest first
    #[command(after_help = "Example:\n  squelch guard incidents --hermes-home ~/.hermes --json")]
    Incidents {
        /// List only the newest N
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Print the detector's version and its frozen thresholds as JSON
    #[command(after_help = "Example:\n  squelch guard thresholds")]
    Thresholds,
}

#[derive(Serialize)]
struct Scored {
    verdict: Verdict,
    explanation: String,
    detector_version: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    argument: Option<String>,
    #[serde(flatten)]
    report: Report,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let out = &mut io::stdout().lock();
    match args.command {
        None => return score(&args, out),
        Some(Command::Incidents { limit }) => list(context, limit, args.json, out)?,
        Some(Command::Thresholds) => {
            let frozen =
                serde_json::json!({"detector_version": DETECTOR_VERSION, "thresholds": THRESHOLDS, "runaway": RUNAWAY});
            writeln!(out, "{frozen:#}")?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn score(args: &Args, out: &mut impl Write) -> anyhow::Result<ExitCode> {
    let file = args.file.as_deref();
    let (report, argument) = if args.stream {
        (watch(file)?, None)
    } else if args.arguments {
        let arguments = serde_json::from_str(&read_all(file)?).context("the arguments are not JSON")?;
        let worst = degeneracy::check_arguments(&arguments);
        (worst.report, Some(worst.path))
    } else {
        (degeneracy::check_text(&read_all(file)?), None)
    };
    let (verdict, mut explanation) = (report.verdict(), report.explanation());
    if !args.stream && report.characters < THRESHOLDS.arguments.min_chars {
        explanation = format!("text of fewer than {} characters is not checked", THRESHOLDS.arguments.min_chars);
    }
    let scored = Scored { verdict, explanation, detector_version: DETECTOR_VERSION, argument, report };
    match writeln!(out, "{}", serde_json::to_string(&scored)?) {
        // The status is the verdict, whether or not anyone reads the text.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(ExitCode::from(u8::from(verdict == Verdict::Loop))),
    }
}

fn watch(file: Option<&Path>) -> anyhow::Result<Report> {
    let mut stream = Stream::default();
    read(file, |text| {
        // Line by line, so that where it stops does not depend on the sizes of the reads.
        text.split_inclusive(['\n', '\r']).try_for_each(|line| {
            stream.push(line);
            if stream.flagged().is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
    })?;
    Ok(stream.finish())
}

fn read_all(file: Option<&Path>) -> anyhow::Result<String> {
    let mut all = String::new();
    read(file, |text| {
        all += text;
        ControlFlow::Continue(())
    })?;
    Ok(all)
}

fn read(file: Option<&Path>, mut take: impl FnMut(&str) -> ControlFlow<()>) -> anyhow::Result<()> {
    let (mut input, mut buffer) = (text::unicode(text::open(file)?), vec![0; CHUNK]);
    while let length @ 1.. = text::read_chunk(&mut input, &mut buffer).context("cannot read the text")?
        && take(&String::from_utf8_lossy(&buffer[..length])).is_continue()
    {}
    Ok(())
}

fn list(context: &Context, limit: Option<usize>, json: bool, out: &mut impl Write) -> anyhow::Result<()> {
    let folder = incident::folder(context)?;
    let paths = incident::files(&folder)?;
    let mut incidents = Vec::new();
    for path in paths.iter().take(limit.unwrap_or(usize::MAX)) {
        match Incident::read(path) {
            Ok(incident) => incidents.push(incident),
            Err(error) => writeln!(io::stderr(), "squelch: skipped {}: {error:#}", path.display())?,
        }
    }
    if json {
        writeln!(out, "{:#}", serde_json::json!({"folder": folder.to_string_lossy(), "incidents": incidents}))?;
    } else if paths.is_empty() {
        let hint = if context.profile.is_none() { " For a Hermes profile's, add --hermes-home DIR." } else { "" };
        writeln!(out, "No incidents in {}.{hint}", folder.display())?;
    } else {
        for Incident { time, verdict, action, tool, reason, .. } in &incidents {
            let (action, source) = (action.name(), tool.as_deref().unwrap_or("model output"));
            writeln!(out, "{}", printable(&format!("{time}  {verdict}  {action:<10}  {source}: {reason}")))?;
        }
    }
    Ok(())
}
