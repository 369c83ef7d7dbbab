use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use anyhow::{Context as _, ensure};
use squelch_engine::Status;
use squelch_engine::command::join;

use super::golden::add::{self, folder_name};
use crate::authoring::draft::Draft;
use crate::call::ToolCall;
use crate::call::settings::Settings;
use crate::config::context::Context;
use crate::config::keys;
use crate::display::colour::{Colour, printable};
use crate::golden::{self, Case, Kind};
use crate::hosts;
use crate::replay::{self, Comparison, Numbers, Prices, Replay, Report};
use crate::transcript::{self, Found, Skip};

const DEFAULT_DAYS: u32 = 30;
/// Fewer bytes of transcripts are replayed in a moment, and so leave nothing in the cache.
const WORTH_REMEMBERING: u64 = 8 << 20;

/// Show, on your own history, what Squelch would save and what it would cost
#[derive(clap::Args)]
#[command(
    after_help = "It changes nothing and uses no network. A long replay notes in the cache where its results are, for --show.\n\n\
    Examples:\n  squelch replay\n  squelch replay --show 1\n  squelch replay --rules-dir my-rules ~/.claude/projects"
)]
pub struct Args {
    /// Transcripts of any host, or folders that hold some [default: where each host keeps yours]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Read only conversations that went on in the last N days [default: 30, or all for a PATH]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    days: Option<u32>,
    /// What a token costs as uncached input, as cached input and as output; only the ratios matter
    #[arg(long, value_name = "UNCACHED,CACHED,OUTPUT", default_value = "1.25,0.1,5")]
    prices: Prices,
    /// Print the result with this number beside its original
    #[arg(long, value_name = "N")]
    show: Option<usize>,
    /// Record that result as a golden, redacted, which must keep the names that were lost
    #[arg(long, value_name = "NAME", requires = "show", value_parser = folder_name)]
    golden: Option<String>,
    /// Print the draft of a rule for that result's command
    #[arg(long, requires = "show", conflicts_with_all = ["golden", "json"])]
    draft_rule: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(writable: &Context, args: &Args) -> anyhow::Result<ExitCode> {
    let context = &Context { is_read_only: true, ..writable.clone() };
    let settings = settings(context)?;
    let days = args.days.or(args.paths.is_empty().then_some(DEFAULT_DAYS));
    let start = |days: u32| SystemTime::now().checked_sub(Duration::from_hours(24) * days);
    let since = days.and_then(start).unwrap_or(SystemTime::UNIX_EPOCH);
    let found = find(context, args, days, since)?;
    let (replay, invocation) =
        (Replay { settings: &settings, prices: args.prices, found: &found, since }, &invocation(context, args));
    let is_long = found.transcripts.iter().map(|file| file.bytes).sum::<u64>() >= WORTH_REMEMBERING;
    let play = || {
        let outcome = replay.run();
        if is_long {
            outcome.numbers(&found).save(writable, invocation);
        }
        outcome
    };
    let numbers =
        || is_long.then(|| Numbers::load(writable, invocation)).flatten().unwrap_or_else(|| play().numbers(&found));

    let mut out = BufWriter::new(io::stdout());
    match (args.show.map(|number| replay.compare(&numbers(), number)).transpose()?, &args.golden) {
        (Some(comparison), Some(name)) => return add_golden(context, name, &comparison, args.json),
        (Some(Comparison { call, .. }), None) if args.draft_rule => {
            let command = call.command.context("a rule is drafted from a command, and this result has none")?;
            let ran =
                ToolCall { command: command.into(), status: call.exit_code.map(Status::Exit), ..ToolCall::default() };
            let text = Draft::new(context, &ran, None, &call.output)?.to_string();
            text.lines().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
        }
        (Some(comparison), None) if args.json => write_json(&mut out, &comparison.json())?,
        (Some(comparison), None) => comparison.write(&mut out, Colour::for_stdout(context))?,
        (None, _) if args.json => write_json(&mut out, &replay::json(&play(), args.prices))?,
        (None, _) => write!(out, "{}", Report { outcome: &play(), days, invocation, settings: &settings })?,
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

/// Figures for a rule that is being tried would mislead if it were skipped, so that is an error.
fn settings(context: &Context) -> anyhow::Result<Settings> {
    if context.rules_dir.is_some() || context.path(&keys::RULES_DIR).is_some() {
        crate::library::load_strictly(context)?;
    }
    let settings = Settings::resolve(context);
    settings.catalog();
    crate::noisegate::metadata::print_diagnostics(context, &settings.warnings(), None);
    Ok(settings)
}

fn find(context: &Context, args: &Args, days: Option<u32>, since: SystemTime) -> anyhow::Result<Found> {
    let readers: Vec<_> = hosts::ALL.iter().map(|host| host.transcripts()).collect();
    let period = days.map_or(String::new(), |days| format!(" from the last {days} days"));
    let names = readers.iter().map(|reader| reader.host).collect::<Vec<_>>().join(", ");
    let mut all = Found::default();
    for path in &args.paths {
        let name = printable(&path.to_string_lossy());
        path.metadata().with_context(|| format!("cannot read {name}"))?;
        let found = transcript::find(path, &readers, since);
        ensure!(!found.is_empty(), "{name} holds no transcript{period}; replay reads those of {names}");
        all.extend(found);
    }
    if args.paths.is_empty() {
        let places = readers.iter().flat_map(|reader| (reader.places)(context));
        places.filter(|place| place.exists()).for_each(|place| all.extend(transcript::find(&place, &readers, since)));
        // Hosts keep other files beside their transcripts.
        all.skipped.retain(|(_, skip)| *skip != Skip::Foreign);
        ensure!(
            !all.is_empty(),
            "found no transcript{period} of {names}; name a PATH, or look further back with --days"
        );
    }
    Ok(all)
}

fn invocation(context: &Context, args: &Args) -> String {
    let text = |path: &PathBuf| path.to_string_lossy().into_owned();
    let flags = [
        ("--hermes-home", context.profile.as_ref().map(text)),
        ("--rules-dir", context.rules_dir.as_ref().map(text)),
        ("--days", args.days.map(|days| days.to_string())),
    ];
    let mut words = vec![context.program().to_owned(), "replay".into()];
    words.extend(flags.into_iter().filter_map(|(flag, value)| Some([flag.into(), value?])).flatten());
    words.extend(args.paths.iter().map(text));
    join(&words)
}

/// JSON escapes only the first block of control characters, and a terminal obeys the second too.
fn write_json(out: &mut impl Write, value: &serde_json::Value) -> io::Result<()> {
    let mut text = String::new();
    for character in format!("{value:#}").chars() {
        match character {
            '\u{7f}'..='\u{9f}' => text += &format!("\\u{:04x}", u32::from(character)),
            _ => text.push(character),
        }
    }
    writeln!(out, "{text}")
}

fn add_golden(context: &Context, name: &str, comparison: &Comparison, json: bool) -> anyhow::Result<ExitCode> {
    let call = &comparison.call;
    let stands = call.results.as_ref().is_none_or(|[careful, ..]| careful.bytes.is_none());
    let case = Case {
        format: Some(golden::FORMAT),
        tool: None,
        host_tool: call.command.is_none().then(|| call.tool.clone()),
        command: call.command.clone().unwrap_or_default(),
        exit_code: call.exit_code,
        parts: Vec::new(),
        max_chars: None,
        kind: if stands { Kind::Exact } else { Kind::Noisy },
        must_keep: comparison.lost_by_default(),
        origin: format!("from a transcript of {}, by `squelch replay`", call.host),
        synthetic: false,
        rules: None,
    };
    let parent = golden::default_folder(context);
    ensure!(!parent.join(name).exists(), "{} exists; choose another name", parent.join(name).display());
    add::record(context, &parent, name, case, &call.output, json)
}
