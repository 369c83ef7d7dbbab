use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, bail, ensure};
use serde_json::json;
use squelch_engine::redact::redact;
use squelch_engine::rule::Layer;

use super::stored;
use crate::authoring::destination::Destination;
use crate::authoring::mend::{Mend, Mender};
use crate::authoring::pin;
use crate::authoring::trial::{Trial, plain_lines};
use crate::authoring::wish::Wish;
use crate::call::compaction::{CutKind, Delivered};
use crate::call::settings::Settings;
use crate::config::context::Context;
use crate::config::keys;
use crate::display::colour::{Colour, TITLE, printable};
use crate::display::difference;
use crate::display::wording::{counted, grouped, shortened};
use crate::evidence::{Folder, Recalled};
use crate::golden::Case;
use crate::library::{self, Proposal};
use crate::stats::WhyWhole;

/// Hex digits of a record's id in the name of its golden.
const NAME_DIGITS: usize = 8;

/// Make lines that a result lost stay from the next call on
#[derive(clap::Args)]
#[command(
    after_help = "It writes a rule for that command, checks that it works, and pins it with a golden. To undo it, \
    delete the table and the golden that it names.\n\n\
    Examples:\n  squelch keep last 'cache is stale'\n  squelch keep ev_1a2b3c4d5e6f7a8b --project -- '--frozen is set'\n  \
    squelch keep last --whole"
)]
pub struct Args {
    /// The id of a record, as `squelch log` lists it, or `last` for the newest
    id: String,
    /// Plain text from a line of that output. Lines that differ from it only in a number stay too, unless they are many
    #[arg(allow_hyphen_values = true, required_unless_present = "whole")]
    text: Option<String>,
    /// Never cut the output of that command
    #[arg(long, conflicts_with_all = ["text", "literal"])]
    whole: bool,
    /// Keep only lines with the very numbers of TEXT
    #[arg(long)]
    literal: bool,
    /// Write to the repository's .squelch folder, for the team, and trust that one rule [default: your config folder]
    #[arg(long)]
    project: bool,
    /// The command that printed the output, if the record does not say
    #[arg(long, value_name = "CMD", allow_hyphen_values = true)]
    command: Option<String>,
    /// Show the rule and its effect, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    folder: Folder,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let record = stored::recall(&args.folder.context(context), &args.id)?;
    let context = &stored::context_of(context, &record);
    // A rule for the team must work without the user's own.
    let settings = Settings::for_trials(&context.without_layer(args.project.then_some(Layer::User)));
    let output = String::from_utf8_lossy(&record.text);
    let (lines, case) = (plain_lines(&output), Case::of_record(&record, args.command.clone()));
    let wish = args.text.as_deref().map(|text| find(&settings, &record, text, &lines)).transpose()?;
    if let (Some(tool), "") = (&case.host_tool, case.command.as_str()) {
        bail!(
            "a rule is for a command, and the tool {tool} ran none; the setting {} exempts a tool",
            keys::EXCLUDED_TOOLS.key
        );
    }

    // A record holds only the start of a very long line.
    ensure!(
        case.request().command.simple_commands().is_ok(),
        "cannot read the record's command; name it with --command"
    );

    let destination = if args.project { Destination::project(context)? } else { Destination::user(context)? };
    let before = Trial::of(&settings, &case.call(output.as_bytes()), output.as_bytes());
    let mender = Mender {
        settings: &settings,
        destination: &destination,
        case: &case,
        output: &output,
        lines: &lines,
        before: &before,
    };
    // Today the output may be whole only because this is no conversation, or the host has a level of its own.
    let then = record.origin.delivered.as_ref().filter(|_| !before.is_cut() && args.command.is_none());
    let mend = match &wish {
        Some(wish) if wish.lines().any(|line| is_in_cut(&before.delivered, line)) => mender.keep(wish, args.literal)?,
        Some(_) if then.is_some_and(is_paged_or_folded) => {
            bail!("this output was paged or folded, where no rule picks lines; `--whole` stops that")
        }
        Some(_) => None,
        None if !before.is_cut() && then.is_none() => None,
        None => mender.whole(then.unwrap_or(&before.delivered))?,
    };
    let written = mend.as_ref().filter(|_| !args.dry_run).map(|mend| {
        let case = Case { must_keep: wish.as_ref().map(|wish| wish.texts.clone()).unwrap_or_default(), ..case.clone() };
        save(&mender, mend, case, &record)
    });
    let report = Report {
        mend: mend.as_ref(),
        wish: wish.as_ref(),
        before: &before,
        lines: &lines,
        written: written.transpose()?,
    };

    let mut out = io::stdout().lock();
    if args.json {
        writeln!(out, "{:#}", report.json())?;
    } else {
        report.write(&mut out, Colour::for_stdout(context), &record, destination.layer)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn find(settings: &Settings, record: &Recalled, text: &str, lines: &[String]) -> anyhow::Result<Wish> {
    // The text may have been copied from the agent's screen, with a secret that the record masks.
    let masked = redact(settings.catalog(), text);
    let wish = Wish::find(text, lines)?.map_or_else(|| Wish::find(&masked, lines), |wish| Ok(Some(wish)))?;
    wish.with_context(|| {
        let (text, id) = (shortened(&masked, 200), &record.id);
        format!("`{text}` is not in {id}, so nothing was changed; copy it from `squelch show {id} --diff`")
    })
}

fn is_in_cut(delivered: &Delivered, line: usize) -> bool {
    let mut last = 0;
    let holding = delivered.segments.iter().find(|segment| {
        last += segment.lines;
        line as u64 <= last
    });
    holding.is_some_and(|segment| segment.cut.is_some())
}

fn is_paged_or_folded(delivered: &Delivered) -> bool {
    delivered.segments.iter().flat_map(|segment| &segment.cut).any(|cut| cut.treatment != CutKind::Ranked)
}

/// Writes the golden and then the rule, and gives their paths. If either fails, neither stays.
fn save(mender: &Mender, mend: &Mend, case: Case, record: &Recalled) -> anyhow::Result<[PathBuf; 2]> {
    let Mender { destination, settings, output, .. } = *mender;
    let parent = destination.goldens();
    let context = settings.context.without_layer(settings.context.skipped_layer.or(Some(Layer::Project)));
    let proposal = Proposal { path: destination.path(&mend.id), layer: destination.layer, text: mend.text.clone() };
    let judge = Settings::defaults(&context, library::with(&context, &[proposal])?);
    let stem = format!("{}--keep-{}", mend.program, &record.id.as_str()[3..][..NAME_DIGITS]);
    let mut names = std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}-{number}")));
    let name = names.find(|name| !parent.join(name).exists()).expect("there are more numbers than goldens");
    let write = || {
        let golden = pin::pin(&judge, &parent, &name, Case { tool: Some(mend.program.clone()), ..case }, output)?;
        anyhow::Ok([destination.write(&mend.id, &mend.text, mend.old.as_deref())?, golden])
    };
    let paths = write().inspect_err(|_| _ = std::fs::remove_dir_all(parent.join(&name)))?;
    pin::renew(&judge, &parent, &mend.program).map(|()| paths)
}

struct Report<'a> {
    /// `None` if nothing needs mending.
    mend: Option<&'a Mend>,
    wish: Option<&'a Wish>,
    before: &'a Trial,
    lines: &'a [String],
    /// The rule and the golden.
    written: Option<[PathBuf; 2]>,
}

impl Report<'_> {
    fn json(&self) -> serde_json::Value {
        let path = |index: usize| self.written.as_ref().map(|paths| paths[index].to_string_lossy());
        json!({
            "rule": path(0), "golden": path(1), "source": self.mend.map(|mend| &mend.text),
            "before": self.before.text, "after": self.mend.map_or(&self.before.text, |mend| &mend.after.text),
        })
    }

    fn write(&self, out: &mut impl Write, colour: Colour, record: &Recalled, layer: Layer) -> io::Result<()> {
        let Some(Mend { text, after, lost, .. }) = self.mend else {
            return match &self.before.reason {
                Some(reason) => {
                    writeln!(out, "Today this output stays whole ({}), so nothing was changed.", WhyWhole::of(reason))
                }
                None => writeln!(out, "Today's rules keep that already, so nothing was changed."),
            };
        };
        let (before, title) = (self.before, |text: String| colour.paint(TITLE, &text));
        writeln!(out, "{}", title("The rule:".into()))?;
        text.lines().try_for_each(|line| writeln!(out, "{}", format!("    {}", printable(line)).trim_end()))?;
        let sizes = format!("{} before, and {} after", counted(before.chars(), "character"), grouped(after.chars()));
        writeln!(out, "\n{}", title(format!("The result has {sizes}:")))?;
        match (before.is_cut(), after.is_cut()) {
            (true, true) => difference::write(out, colour, &before.text, &after.text, usize::MAX)?,
            (true, false) => difference::write(out, colour, &before.text, "(the whole output)\n", 0)?,
            (false, _) => writeln!(out, " (the whole output)")?,
        }
        writeln!(out)?;
        if !after.is_cut() {
            if let Some(wish) = self.wish {
                let lines = counted(wish.lines().count() as u64, "line");
                writeln!(
                    out,
                    "That text is in {lines}, which leaves no room for a cut. A longer one may be in fewer."
                )?;
            }
            writeln!(out, "Such an output now stays whole, and its host may cut it to its own limit.")?;
        } else if after.text == before.text {
            writeln!(
                out,
                "Today's rules happen to keep that line in this output. The rule makes sure of it in others."
            )?;
        } else if let Some(first) = lost.first() {
            let (lost, first) = (counted(lost.len() as u64, "other line"), shortened(&self.lines[first - 1], 80));
            writeln!(out, "It costs {lost}, such as: {first}")?;
        }
        if record.origin.given.as_ref().is_some_and(|given| given.piped_in.is_some()) {
            writeln!(
                out,
                "The agent sent this command through a filter. What that hides is added only after a failure."
            )?;
        }
        let Some([rule, golden]) = &self.written else { return writeln!(out, "Nothing was written.") };
        let trusted = if layer == Layer::Project { " and trusted" } else { "" };
        writeln!(out, "Wrote{trusted} {}, which applies from the next call on.", rule.display())?;
        writeln!(out, "Pinned it with {}.", golden.display())?;
        if layer == Layer::Project {
            writeln!(out, "Read its output.txt for secrets before you commit both.")?;
        }
        Ok(())
    }
}
