//! Drafts a commented rule from a sample of a tool's output.

use std::fmt::{self, Write};

use anyhow::{Context as _, bail};
use regex::{Regex, RegexSet};
use squelch_engine::command::classify;
use squelch_engine::protect::{Protection, Recognised};
use squelch_engine::redact::{MASK, redact};
use squelch_engine::rule::{Layer, Rule, SCHEMA};
use squelch_engine::{Catalog, Request, Status, Template};

use super::target::Target;
use super::trial::{Trial, plain_lines};
use super::{example, likeness, only_keeps, ordinary, quoted};
use crate::call::ToolCall;
use crate::call::settings::Settings;
use crate::config::context::Context;
use crate::library::{self, Proposal};

/// A kind of line is proposed as noise from this many lines on. Fewer cost less than the marker for them.
pub const MIN_NOISE_LINES: u64 = 5;
/// Tables of noise in a draft; a longer draft would not get read.
pub const MAX_NOISE_TABLES: usize = 12;
/// Each costs a pass over the sample.
const MAX_TEMPLATES_TRIED: usize = 100;
/// The lines after a message that are taken to belong to it.
const DIAGNOSTIC_LINES: usize = 8;
const MAX_ERROR_TABLES: usize = 3;
/// Tables for lines that the draft would lose without them. Past this, a table of noise goes instead.
const MAX_RESCUES: usize = 8;
/// Short enough to leave a label valid.
const LABEL_WORD_LETTERS: std::ops::RangeInclusive<usize> = 3..=20;

pub struct Draft {
    pub id: String,
    /// The pattern for `when.argv`.
    pub argv: String,
    pub noise: Vec<Template>,
    errors: Vec<Template>,
    /// The pattern and an example of each kind of line that stays without a rule, and needs a table to stay with it.
    rescued: Vec<(String, String)>,
    /// Set if only so the program's output is still read as a report.
    is_runner: bool,
    sample_lines: usize,
}

impl Draft {
    /// Without an `id`, the rule is named after the tool, and never after a rule that it would replace.
    pub fn new(context: &Context, call: &ToolCall, id: Option<String>, sample: &str) -> anyhow::Result<Self> {
        let settings = Settings::for_trials(context);
        let (catalog, command) = (settings.catalog(), &call.command);
        let target = match &Target::all_in(catalog, command)[..] {
            [only] => only.clone(),
            [] => bail!("found no program in `{command}`; give --command the tool's name and arguments"),
            several => {
                let programs: Vec<&str> = several.iter().map(|target| target.words[0].as_str()).collect();
                bail!("`{command}` runs {}; give --command only the tool's own part", programs.join(", "))
            }
        };
        // A value that every line repeats stands in a pattern as it is.
        let sample = redact(catalog, sample);
        let lines = plain_lines(&sample);
        let templates = squelch_engine::templates(catalog, sample.as_bytes()).into_iter();
        let templates = templates.filter(|template| template.alarming || !template.example.contains(MASK));
        let (errors, calm): (Vec<_>, Vec<_>) = templates.partition(|template| template.alarming);
        let frequent = calm.into_iter().filter(|template| template.count >= MIN_NOISE_LINES);
        let mut draft = Self {
            id: id.unwrap_or_else(|| free_id(catalog, &target)),
            argv: target.pattern(),
            noise: noise(frequent, &errors, &lines),
            errors: errors.into_iter().filter(|it| !it.example.contains(MASK)).take(MAX_ERROR_TABLES).collect(),
            rescued: Vec::new(),
            is_runner: false,
            sample_lines: lines.len(),
        };
        draft.make_harmless(&settings, call, &sample, &lines).map(|()| draft)
    }

    /// Runs the draft on its sample, and changes it until all that it loses is ordinary noise.
    fn make_harmless(
        &mut self,
        settings: &Settings,
        call: &ToolCall,
        sample: &str,
        lines: &[String],
    ) -> anyhow::Result<()> {
        let statuses =
            call.status.clone().map_or(vec![None, Some(Status::Exit(0)), Some(Status::Exit(1))], |it| vec![Some(it)]);
        let calls: Vec<ToolCall> = statuses.into_iter().map(|status| ToolCall { status, ..call.clone() }).collect();
        let run = |settings: &Settings| calls.iter().map(|call| Trial::of(settings, call, sample.as_bytes())).collect();
        let without: Vec<Trial> = run(settings);
        // Gives a line that is lost, unless a few more tables keep all such lines.
        let settle = |draft: &mut Self| loop {
            let proposal = Proposal { path: "the draft".into(), layer: Layer::User, text: draft.to_string() };
            let rules = library::with(&settings.context, &[proposal]).context("cannot draft a rule")?;
            let with: Vec<Trial> = run(&settings.with_rules(rules));
            let lost = without.iter().zip(&with).flat_map(|(without, with)| draft.harm(without, with, lines));
            let lost: Vec<&str> = lost.map(|number| lines[number - 1].trim()).collect();
            if lost.is_empty() || !draft.rescue(&lost, lines) {
                return anyhow::Ok(lost.first().copied());
            }
        };
        if settle(self)?.is_none() {
            return Ok(());
        }
        let tables = std::mem::take(&mut self.noise);
        self.rescued.clear();
        if settle(self)?.is_some() {
            (self.is_runner, self.rescued) = (true, Vec::new());
        }
        if let Some(line) = settle(self)? {
            bail!("any rule for `{}` would lose lines that stay without one, such as: {}", self.argv, example(line));
        }
        for table in tables {
            let rescued = self.rescued.len();
            self.noise.push(table);
            if settle(self)?.is_some() {
                self.noise.pop();
                self.rescued.truncate(rescued);
            }
        }
        Ok(())
    }

    /// The lines that stay `without` the draft and not `with` it, unless they are noise that only filled the result.
    fn harm(&self, without: &Trial, with: &Trial, lines: &[String]) -> Vec<usize> {
        let noise = RegexSet::new(self.noise.iter().map(|table| &table.pattern)).unwrap_or_default();
        let table_of = |number: usize| noise.matches(&lines[number - 1]).iter().next();
        // Amid its like, a line stays on its own merits. At their ends it is an example, and near other lines context.
        let was_picked = |number: usize| {
            let (table, above, below) = (table_of(number), (1..number).rev(), number + 1..=lines.len());
            let reaches_cut = |side: &mut dyn Iterator<Item = usize>| {
                let mut side = side.skip_while(|&line| without.keeps(line) && table_of(line).is_some()).peekable();
                side.peek().is_some_and(|&line| !without.keeps(line)) && side.any(|line| table_of(line) == table)
            };
            without.is_cut() && reaches_cut(&mut { above }) && reaches_cut(&mut { below })
        };
        without.lost_in(with, lines).into_iter().filter(|&line| table_of(line).is_none() || was_picked(line)).collect()
    }

    /// Adds tables that keep the `lost` lines. False if they are too many, or have tables already.
    fn rescue(&mut self, lost: &[&str], lines: &[String]) -> bool {
        let known = self.rescued.len();
        for line in lost {
            let takes = |(pattern, _): &(String, _)| Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(line));
            match self.rescued.iter().position(takes) {
                Some(index) if index >= known => {}
                None if self.rescued.len() < MAX_RESCUES => {
                    self.rescued.push((likeness::alike(line, lines), (*line).into()))
                }
                _ => return false,
            }
        }
        true
    }

    /// Why the draft may not do what its author expects. `catalog` is without the draft.
    pub fn warnings(&self, catalog: &Catalog, command: &str, sample: &str) -> Vec<String> {
        let claims = |rule: &&Rule| {
            let when = rule.file().and_then(|file| file.when.as_ref());
            rule.id() != self.id
                && !rule.file().is_some_and(only_keeps)
                && when.is_some_and(|when| when.argv.iter().any(|argv| argv.as_str() == self.argv))
        };
        let rivals = catalog.rules().iter().filter(claims).map(|rule| {
            let id = rule.id();
            format!(
                "the rule `{id}` claims `{}` too; to change that one, start from `squelch rules show {id}`",
                self.argv
            )
        });
        let request = Request { command: command.into(), ..Request::default() };
        let mut protection = Protection::new(catalog, &request, &classify(catalog, &request.command));
        protection.push(sample.as_bytes());
        let exact = protection.finish(Recognised { by_command: true, as_tool: true, by_output: false }, None);
        rivals.chain(exact.map(|exact| format!("no rule will cut this sample, because {}", exact.detail))).collect()
    }

    fn write_table(&self, out: &mut impl Write, template: &Template) -> fmt::Result {
        writeln!(
            out,
            "\n# {} of {} lines, such as: {}",
            template.count,
            self.sample_lines,
            example(&template.example)
        )?;
        writeln!(out, "[[lines]]\nmatch = {}\nkeep = \"count\"", quoted(&template.pattern))?;
        label(template, &self.noise).iter().try_for_each(|label| writeln!(out, "label = {}", quoted(label)))
    }
}

impl fmt::Display for Draft {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "# Drafted by `squelch rules new`. After each edit, run `squelch rules check`.")?;
        writeln!(out, "schema = {SCHEMA}\nversion = 1\nid = {}", quoted(&self.id))?;
        writeln!(out, "description = {}", quoted(&format!("The output of {}", self.argv)))?;
        writeln!(out, "\n[when]\n# Globs: the first word is the program, and the others must be among its arguments.")?;
        writeln!(out, "argv = [{}]", quoted(&self.argv))?;
        if self.is_runner {
            writeln!(out, "# Without this, its reports would be read as logs, and lose lines.\nrunner = true")?;
        }
        writeln!(
            out,
            "# Text that only this tool prints also finds it behind `make` or a script.\n# sniff = [\"...\"]"
        )?;

        writeln!(
            out,
            "\n# The first table that matches a line wins, and lines that none matches are ranked as usual."
        )?;
        writeln!(out, "# So lines that must stay go here, above the noise:")?;
        if self.errors.is_empty() {
            writeln!(out, "#\n# [[lines]]\n# match = '^Summary: '\n# keep = \"must\"")?;
        }
        for template in &self.errors {
            writeln!(out, "#\n# Such as: {}", example(&template.example))?;
            writeln!(out, "# [[lines]]\n# match = {}\n# keep = \"must\"", quoted(&template.pattern))?;
        }
        for (pattern, line) in &self.rescued {
            writeln!(out, "\n# This stays without a rule: {}", example(line))?;
            writeln!(out, "[[lines]]\nmatch = {}\nkeep = \"must\"", quoted(pattern))?;
        }

        if self.noise.is_empty() {
            return writeln!(
                out,
                "\n# Nothing is proposed as noise: no kind of line occurs {MIN_NOISE_LINES} times and can go without loss."
            );
        }
        writeln!(
            out,
            "\n# The sample's most frequent lines, proposed as noise: they are cut, and counted under their label."
        )?;
        writeln!(
            out,
            "# Each takes only the values that are usual in the sample. Delete any table whose lines you might need."
        )?;
        self.noise.iter().try_for_each(|template| self.write_table(out, template))
    }
}

/// The templates that deserve a table, each with the count of the lines that the table would take.
fn noise(frequent: impl Iterator<Item = Template>, errors: &[Template], lines: &[String]) -> Vec<Template> {
    let mut untaken = lines_in_diagnostics(errors, lines);
    let tables = frequent.take(MAX_TEMPLATES_TRIED).filter_map(|template| {
        let left: Vec<&str> = untaken.iter().map(|(line, _)| *line).collect();
        let template = Template { pattern: ordinary::narrowed(&template.pattern, &left), ..template };
        let pattern = Regex::new(&template.pattern).ok()?;
        let taken: Vec<_> = untaken.iter().filter(|(line, _)| pattern.is_match(line)).collect();
        // A pattern can be wider than its template, and a message's location or source line is as frequent as it is.
        let takes_error = errors.iter().any(|error| pattern.is_match(&error.example));
        let is_detail = taken.iter().filter(|(_, in_diagnostic)| *in_diagnostic).count() * 2 > taken.len();
        let count = taken.len() as u64;
        (count >= MIN_NOISE_LINES && !takes_error && !is_detail).then(|| {
            untaken.retain(|(line, _)| !pattern.is_match(line));
            Template { count, ..template }
        })
    });
    tables.take(MAX_NOISE_TABLES).collect()
}

/// Each line, and whether it closely follows an error or warning with no blank line between.
fn lines_in_diagnostics<'l>(errors: &[Template], lines: &'l [String]) -> Vec<(&'l str, bool)> {
    let alarms = RegexSet::new(errors.iter().take(MAX_TEMPLATES_TRIED).map(|error| &error.pattern)).unwrap_or_default();
    let mut reach = 0usize;
    let lines = lines.iter().map(String::as_str).map(|line| {
        let follows = reach > 0;
        reach = match alarms.is_match(line) {
            true => DIAGNOSTIC_LINES,
            false if line.trim().is_empty() => 0,
            false => reach.saturating_sub(1),
        };
        (line, follows)
    });
    lines.collect()
}

fn free_id(catalog: &Catalog, target: &Target) -> String {
    let (short, long) = (target.slug(1), target.slug(usize::MAX));
    let numbered = (2..).map(|number| format!("{long}-{number}"));
    let mut candidates = [short, long.clone()].into_iter().chain(numbered);
    candidates.find(|id| catalog.get(id).is_none()).expect("there are more numbers than rules")
}

/// The first word that all the template's lines share, and if possible no other table's.
fn label(template: &Template, tables: &[Template]) -> Option<String> {
    let words = template.example.split(|letter: char| !letter.is_ascii_alphanumeric());
    let shared = words.filter(|word| {
        LABEL_WORD_LETTERS.contains(&word.len())
            && word.chars().all(char::is_alphabetic)
            && template.pattern.contains(word)
    });
    let word = shared.min_by_key(|word| tables.iter().filter(|table| table.pattern.contains(word)).count())?;
    Some(format!("{} lines", word.to_lowercase()))
}
