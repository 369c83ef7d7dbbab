use std::collections::HashSet;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::Context as _;
use serde_json::json;
use similar::{Algorithm, DiffTag};
use squelch_engine::ansi::strip_str;
use squelch_engine::{Gap, Piece, Spelling};

use super::stored;
use crate::authoring::trial::Trial;
use crate::call::compaction::Delivered;
use crate::call::settings::Settings;
use crate::config::context::Context;
use crate::display::beside::{Beside, LEGEND};
use crate::display::colour::{Colour, TITLE, printable};
use crate::display::time;
use crate::display::wording::{counted, grouped};
use crate::evidence::{Folder, Origin, Recalled};
use crate::noisegate::metadata::print_diagnostics;

/// Print the result that the model got, with its secrets masked
#[derive(clap::Args)]
#[command(after_help = "`squelch log` lists the ids, and `squelch keep` mends a result that lost a line.\n\n\
    Examples:\n  squelch show last\n  squelch show ev_1a2b3c4d5e6f7a8b --diff")]
pub struct Args {
    /// The id of a record, or `last` for the newest
    id: String,
    /// Set the result beside its original, line by line
    #[arg(long)]
    diff: bool,
    /// If the same output came several times, go back so many from the latest
    #[arg(long, value_name = "N", default_value_t = 0)]
    back: usize,
    /// Print one JSON object
    #[arg(long, conflicts_with = "diff")]
    json: bool,
    #[command(flatten)]
    folder: Folder,
}

/// What is known of a result.
struct Shown {
    text: String,
    /// The lines that stayed.
    delivered: Option<Delivered>,
    /// Set if the text is not the very one that the model got.
    doubt: Option<String>,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let mut record = stored::recall(&args.folder.context(context), &args.id)?;
    let (id, kept) = (record.id.clone(), record.earlier.len() + 1);
    if let Some(index) = args.back.checked_sub(1) {
        let results = counted(kept as u64, "result");
        let earlier = record.earlier.get(index).with_context(|| format!("{id} keeps only its latest {results}"))?;
        record.origin = earlier.clone();
    }
    let shown = Shown::of(context, &record);

    let mut out = BufWriter::new(io::stdout().lock());
    if args.json {
        writeln!(out, "{:#}", json(&record, &shown))?;
    } else if args.diff {
        write_beside(&mut out, Colour::for_stdout(context), &record, &shown)?;
    } else if io::stdout().is_terminal() {
        strip_str(&shown.text).lines().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
    } else {
        out.write_all(shown.text.as_bytes())?;
    }
    out.flush()?;
    if !args.json && !args.diff {
        print_diagnostics(context, shown.doubt.as_slice(), None);
    }
    Ok(ExitCode::SUCCESS)
}

impl Shown {
    fn of(context: &Context, record: &Recalled) -> Self {
        let Origin { given, delivered, .. } = &record.origin;
        let cause = match given.as_ref().map(|given| &given.text) {
            Some(Some(text)) => return Self { text: text.clone(), delivered: delivered.clone(), doubt: None },
            Some(None) => "The record had no room for the result",
            None => "The release that stored this record did not keep the result",
        };
        let (text, delivered, instead) = match delivered {
            Some(delivered) => (
                from_numbers(&String::from_utf8_lossy(&record.text), delivered),
                delivered.clone(),
                "These are the lines that the model got; what its markers said is not known.",
            ),
            None => {
                let Trial { text, delivered, .. } =
                    Trial::of(&Settings::for_trials(context), &record.call(), &record.text);
                (text, delivered, "This is what today's rules make of the output; the model may have got other lines.")
            }
        };
        Self { text, delivered: Some(delivered), doubt: Some(format!("{cause}. {instead}")) }
    }
}

/// The lines that stayed, with a bare marker for each gap.
fn from_numbers(original: &str, delivered: &Delivered) -> String {
    let original = strip_str(original);
    let (lines, mut text, mut next) = (original.lines().collect::<Vec<_>>(), String::new(), delivered.lines_before + 1);
    for number in delivered.kept_lines().chain([lines.len() as u64 + 1]) {
        if next < number {
            text += &Spelling::default().line(&Piece::Gap(Gap { first: next, last: number - 1, tallies: Vec::new() }));
            text.push('\n');
        }
        text.extend(lines.get(number as usize - 1).into_iter().flat_map(|line| [line, "\n"]));
        next = number + 1;
    }
    text
}

fn json(record: &Recalled, shown: &Shown) -> serde_json::Value {
    let (origin, given) = (&record.origin, record.origin.given.as_ref());
    json!({
        "id": record.id, "time": given.map(|given| time::universal(given.at)), "host": given.map(|given| &given.host),
        "project": given.map(|given| &given.project), "command": origin.title(), "exit_code": origin.exit_code,
        "result": shown.text, "doubt": shown.doubt,
    })
}

fn write_beside(out: &mut impl Write, colour: Colour, record: &Recalled, shown: &Shown) -> io::Result<()> {
    let (origin, original) = (&record.origin, String::from_utf8_lossy(&record.text));
    let from = origin.given.as_ref().map_or(String::new(), |given| {
        let project = given.project.as_ref().map_or(String::new(), |project| format!(" in {project}"));
        format!(", from {}{project}, {}", given.host, time::Zone::local().minute(given.at))
    });
    writeln!(out, "{}{}", record.id, printable(&from))?;
    format!("$ {}", origin.title()).lines().try_for_each(|line| writeln!(out, "{}", colour.paint(TITLE, line)))?;
    let status = origin.exit_code.map_or(String::new(), |code| format!(" and exit code {code}"));
    let is_piped = origin.given.as_ref().is_some_and(|given| given.piped_in.is_some());
    let before = origin.given.as_ref().filter(|_| !is_piped).map_or(original.chars().count() as u64, |it| it.before);
    let subject = if is_piped { format!("Before its filter, `{}`", printable(&origin.command)) } else { "It".into() };
    write!(out, "{subject} had {}{status}. ", counted(before, "character"))?;
    match (&shown.doubt, &origin.given) {
        (None, Some(given)) => writeln!(out, "The model got {}.", grouped(given.after))?,
        (doubt, _) => writeln!(out, "{}", doubt.as_deref().unwrap_or_default())?,
    }
    if record.is_partial {
        writeln!(out, "The output was too long to store whole, so some lines are empty or shortened here.")?;
    }
    writeln!(out, "{LEGEND}\n")?;

    let (original, result) = (strip_str(&original), strip_str(&shown.text));
    // Which lines a filter let through is not recorded.
    let delivered = shown.delivered.as_ref().filter(|_| !is_piped);
    let kept = pair_up(&original, &result, delivered);
    let first = delivered.map_or(0, |delivered| delivered.lines_before as usize) + 1;
    Beside { original: &original, result: &result, kept: &kept, mark: &|_| None }.write_from(first, out, colour)
}

/// The number of each line that stayed, and its text in the result, where it may be shorter.
fn pair_up<'r>(original: &str, result: &'r str, delivered: Option<&Delivered>) -> Vec<(usize, Option<&'r str>)> {
    let (original, result): (Vec<_>, Vec<_>) =
        (original.lines().map(str::trim_end).collect(), result.lines().collect());
    let trimmed: Vec<&str> = result.iter().map(|line| line.trim_end()).collect();
    let mut numbers: Vec<usize> = match delivered {
        Some(delivered) => delivered.kept_lines().map(|number| number as usize).collect(),
        None => {
            let shown: HashSet<&str> = trimmed.iter().copied().filter(|line| !line.is_empty()).collect();
            (1..=original.len()).filter(|number| shown.contains(original[number - 1])).collect()
        }
    };
    numbers.retain(|number| (1..=original.len()).contains(number));
    let stayed: Vec<&str> = numbers.iter().map(|number| original[number - 1]).collect();
    let is_marker = |line: &str| ["[squelch", "[noisegate"].iter().any(|start| line.starts_with(start));

    let mut pairs = Vec::new();
    for step in similar::capture_diff_slices(Algorithm::Myers, &stayed, &trimmed) {
        let (tag, old, new) = step.as_tag_tuple();
        let lines =
            result[new].iter().filter(|line| tag == DiffTag::Equal || (delivered.is_some() && !is_marker(line)));
        pairs.extend(numbers[old].iter().zip(lines).map(|(number, line)| (*number, Some(*line))));
    }
    pairs
}
