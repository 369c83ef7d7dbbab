//! Writes the rule that keeps some lines of a command's output, or all of it, and runs it to see that it does.

use std::ops::Range;

use anyhow::{Context as _, ensure};
use squelch_engine::rule::{Layer, RuleFile, SCHEMA};

use super::destination::Destination;
use super::likeness::FEW_LINES;
use super::target::Target;
use super::trial::Trial;
use super::wish::Wish;
use super::{example, quoted};
use crate::call::compaction::Delivered;
use crate::call::settings::Settings;
use crate::golden::Case;
use crate::library::{self, Proposal};

/// Other rules may skip a time or a task's name at the start of a line, and no pattern sees that. It has so many words.
const MAX_PREFIX_WORDS: usize = 6;

/// An output, and what the rules in force make of it.
pub struct Mender<'a> {
    pub settings: &'a Settings,
    pub destination: &'a Destination,
    pub case: &'a Case,
    pub output: &'a str,
    pub lines: &'a [String],
    pub before: &'a Trial,
}

/// A rule file that is known to work, and is not yet written.
pub struct Mend {
    pub id: String,
    /// The program, as a golden's name gives it.
    pub program: String,
    pub text: String,
    /// The file that it adds to.
    pub old: Option<String>,
    pub after: Trial,
    /// The lines that stayed without it, and no longer do.
    pub lost: Vec<usize>,
}

impl Mender<'_> {
    /// `None` if a rule already makes sure that they stay.
    pub fn keep(&self, wish: &Wish, is_literal: bool) -> anyhow::Result<Option<Mend>> {
        let missed = wish.missed_by(self.before, self.lines);
        let wanted: Vec<usize> = if missed.is_empty() { wish.lines().collect() } else { missed.clone() };
        let targets = self.targets(&self.before.delivered, |range| wanted.iter().any(|line| range.contains(line)))?;
        let (id, old) = self.file_for(&targets, "");
        let heads = old.clone().map_or_else(|| self.heads(&id, &targets), |old| vec![old]);
        let first = example(&self.lines[wanted[0] - 1]);
        let slack = if missed.is_empty() { 0 } else { FEW_LINES };
        let table = |skipped, is_literal| {
            let patterns = wish.patterns(self.lines, skipped, slack, is_literal)?;
            Some(format!("match = {}\nkeep = \"always\"\n", list(&patterns, true)))
        };
        let forms =
            (0..=MAX_PREFIX_WORDS).map_while(|skipped| Some(vec![table(skipped, is_literal)?, table(skipped, true)?]));
        for mut tables in forms {
            if missed.is_empty() && old.as_ref().is_some_and(|old| tables.iter().any(|table| old.contains(table))) {
                break;
            }
            tables.dedup();
            let mut mends = Vec::new();
            for (narrowness, table) in tables.iter().enumerate() {
                for head in &heads {
                    let text = format!("{}\n\n# Such as: {first}\n[[lines]]\n{table}", head.trim_end());
                    let (mend, settings) = self.run(&id, &targets, text, &old)?;
                    if wish.missed_by(&mend.after, self.lines).is_empty() && self.matches(&settings, &id, head.len()) {
                        mends
                            .push(((!mend.after.is_cut(), self.alarms(&mend.lost), narrowness, mend.lost.len()), mend));
                    }
                }
            }
            // The very numbers of the text may not come again, so they are insisted on only to save an error or the cut.
            if let Some((_, mend)) = mends.into_iter().min_by_key(|(cost, _)| *cost) {
                return Ok(Some(mend));
            }
        }
        // If none is missed, an earlier table keeps them.
        ensure!(missed.is_empty(), "no rule makes those lines stay in this kind of output; `--whole` keeps all of it");
        Ok(None)
    }

    /// For the commands whose output was cut in `delivered`. `None` if a rule exempts them already.
    pub fn whole(&self, delivered: &Delivered) -> anyhow::Result<Option<Mend>> {
        let targets = self.targets(delivered, |_| true)?;
        let (id, old) = self.file_for(&targets, "-whole");
        if old.is_some() && !self.before.is_cut() {
            return Ok(None);
        }
        let text = format!(
            "{}\n[[protect]]\nclass = \"kept_whole\"\nargv = {}\nat_lean = \"untouched\"\n",
            heading(&id, &format!("The output of {} stays whole", names(&targets))),
            list(&argv(&targets), false)
        );
        let (mend, _) = self.run(&id, &targets, text, &None)?;
        ensure!(!mend.after.is_cut(), "a rule for {} does not keep this output whole", names(&targets));
        Ok(Some(mend))
    }

    /// The commands of those cut segments whose lines are wanted.
    fn targets(&self, delivered: &Delivered, is_wanted: impl Fn(Range<usize>) -> bool) -> anyhow::Result<Vec<Target>> {
        let (mut targets, mut next) = (Vec::new(), 1);
        for segment in &delivered.segments {
            let lines = next..next + segment.lines as usize;
            next = lines.end;
            let command = segment.command.as_deref().filter(|_| segment.cut.is_some() && is_wanted(lines));
            for target in Target::all_in(self.settings.catalog(), &command.unwrap_or_default().into()) {
                targets.extend(Some(target).filter(|target| !targets.contains(target)));
            }
        }
        ensure!(!targets.is_empty(), "cannot tell which program printed this; name it with --command");
        Ok(targets)
    }

    /// The id of the rule, and the text of its file if an earlier mend of the same commands has made one.
    fn file_for(&self, targets: &[Target], suffix: &str) -> (String, Option<String>) {
        // A project's rule would replace the user's if they had one id.
        let owner = if self.destination.layer == Layer::Project { "our" } else { "my" };
        let (stem, wanted) = (format!("{owner}-{}{suffix}", targets[0].slug(usize::MAX)), argv(targets));
        let is_for_targets = |id: &str, text: &str| {
            let selects = |file: RuleFile| match file.when {
                Some(when) => when.argv.iter().map(|it| it.as_str()).eq(&wanted) && suffix.is_empty(),
                None => text.contains(&list(&wanted, false)) && !suffix.is_empty(),
            };
            RuleFile::parse(text).is_ok_and(|file| file.id.as_str() == id && !file.disabled && selects(file))
        };
        let mut ids = std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}-{number}")));
        let usable = |id: String| match self.destination.trusted_text(&id).filter(|text| is_for_targets(&id, text)) {
            Some(text) => Some((id, Some(text))),
            None => {
                let is_taken = self.destination.path(&id).symlink_metadata().is_ok();
                (!is_taken && self.settings.catalog().get(&id).is_none()).then_some((id, None))
            }
        };
        ids.find_map(usable).expect("there are more numbers than rules")
    }

    /// The ways to select the commands, first the one that changes least about their other outputs.
    fn heads(&self, id: &str, targets: &[Target]) -> Vec<String> {
        let mut head = heading(id, &format!("Lines that stay in the output of {}", names(targets)));
        head += &format!("\n[when]\nargv = {}\n", list(&argv(targets), false));
        if targets.iter().all(|target| target.is_known) {
            return vec![head];
        }
        vec![format!("{head}runner = true    # so that its reports are still not read as logs\n"), head]
    }

    fn run(
        &self,
        id: &str,
        targets: &[Target],
        text: String,
        old: &Option<String>,
    ) -> anyhow::Result<(Mend, Settings)> {
        let proposal = Proposal { path: self.destination.path(id), layer: self.destination.layer, text };
        let rules = library::with(&self.settings.context, std::slice::from_ref(&proposal));
        let settings = self.settings.with_rules(rules.context("cannot write a valid rule for this text")?);
        let call = self.case.call(self.output.as_bytes());
        let after = Trial::of(&settings, &call, self.output.as_bytes());
        let (lost, program) = (self.before.lost_in(&after, self.lines), targets[0].slug(1));
        Ok((Mend { id: id.into(), program, text: proposal.text, old: old.clone(), after, lost }, settings))
    }

    /// How many of these lines sound like an error or a warning.
    fn alarms(&self, numbers: &[usize]) -> u64 {
        let text: String = numbers.iter().flat_map(|number| [&self.lines[number - 1], "\n"]).collect();
        let templates = squelch_engine::templates(self.settings.catalog(), text.as_bytes());
        templates.iter().filter(|template| template.alarming).map(|template| template.count).sum()
    }

    /// Whether every pattern from `offset` on in the rule's file met a line. A line may also stay by chance.
    fn matches(&self, settings: &Settings, id: &str, offset: usize) -> bool {
        let catalog = settings.catalog();
        let reached = self.case.reached(catalog, self.output.as_bytes());
        let patterns = catalog.get(id).and_then(|rule| rule.file()).map(RuleFile::patterns).unwrap_or_default();
        let mut added = patterns.iter().map(|pattern| pattern.span()).filter(|span| span.start >= offset);
        added.all(|span| reached.contains(&(id.into(), span)))
    }
}

fn heading(id: &str, description: &str) -> String {
    format!("schema = {SCHEMA}\nversion = 1\nid = {}\ndescription = {}\n", quoted(id), quoted(description))
}

fn argv(targets: &[Target]) -> Vec<String> {
    targets.iter().map(Target::pattern).collect()
}

fn names(targets: &[Target]) -> String {
    argv(targets).join(" and ")
}

fn list(texts: &[String], may_be_bare: bool) -> String {
    let items = texts.iter().map(|text| quoted(text)).collect::<Vec<_>>().join(", ");
    if may_be_bare && texts.len() == 1 { items } else { format!("[{items}]") }
}
