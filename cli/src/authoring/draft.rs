//! Drafts a commented rule from a sample of a tool's output.

use std::fmt::{self, Write};

use regex::{Regex, RegexSet};
use squelch_engine::command::{Invocation, classify};
use squelch_engine::protect::{Protection, Recognised};
use squelch_engine::redact::redact;
use squelch_engine::rule::{Rule, SCHEMA};
use squelch_engine::{Catalog, Request, Template};

use crate::display::colour::printable;

/// A kind of line is proposed as noise from this many lines on. Fewer cost less than the marker for them.
pub const MIN_NOISE_LINES: u64 = 5;
/// Tables of noise in a draft; a longer draft would not get read.
pub const MAX_NOISE_TABLES: usize = 12;
/// Each costs a pass over the sample.
const MAX_TEMPLATES_TRIED: usize = 100;
/// The lines after a message that are taken to belong to it.
const DIAGNOSTIC_LINES: usize = 8;
const MAX_ERROR_TABLES: usize = 3;
const EXAMPLE_CHARS: usize = 100;
/// Short enough to leave a label valid.
const LABEL_WORD_LETTERS: std::ops::RangeInclusive<usize> = 3..=20;

pub struct Draft {
    pub id: String,
    /// The pattern for `when.argv`.
    pub argv: String,
    pub noise: Vec<Template>,
    errors: Vec<Template>,
    sample_lines: usize,
}

impl Draft {
    /// Without an `id`, the rule is named after the tool, and never after a rule that it would replace.
    pub fn new(catalog: &Catalog, command: &str, id: Option<String>, sample: &str) -> anyhow::Result<Self> {
        let tool = tool_of(catalog, command)?;
        let words = selecting_words(&tool);
        let id = id.unwrap_or_else(|| free_id(catalog, &words));
        // A secret that every line repeats would stand in the pattern as it is.
        let is_safe = |template: &Template| redact(catalog, &template.example) == template.example;
        let templates = squelch_engine::templates(catalog, sample.as_bytes()).into_iter();
        let (errors, calm): (Vec<_>, Vec<_>) = templates.partition(|template| template.alarming);
        let frequent = calm.into_iter().filter(|template| template.count >= MIN_NOISE_LINES);
        Ok(Self {
            id,
            argv: words.iter().map(|word| glob_for(word)).collect::<Vec<_>>().join(" "),
            noise: noise(frequent.filter(is_safe), &errors, sample),
            errors: errors.into_iter().filter(is_safe).take(MAX_ERROR_TABLES).collect(),
            sample_lines: sample.lines().count(),
        })
    }

    /// Why the draft may not do what its author expects. `catalog` is without the draft.
    pub fn warnings(&self, catalog: &Catalog, command: &str, sample: &str) -> Vec<String> {
        let claims = |rule: &&Rule| {
            let when = rule.file().and_then(|file| file.when.as_ref());
            rule.id() != self.id && when.is_some_and(|when| when.argv.iter().any(|argv| argv.as_str() == self.argv))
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
        writeln!(out, "\n# {} of {} lines, such as: {}", template.count, self.sample_lines, example(template))?;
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
            writeln!(out, "#\n# Such as: {}", example(template))?;
            writeln!(out, "# [[lines]]\n# match = {}\n# keep = \"must\"", quoted(&template.pattern))?;
        }

        if self.noise.is_empty() {
            return writeln!(
                out,
                "\n# Nothing is proposed as noise: outside errors and warnings, no kind of line occurs {MIN_NOISE_LINES} times."
            );
        }
        writeln!(
            out,
            "\n# The sample's most frequent lines, proposed as noise: they are cut, and counted under their label."
        )?;
        writeln!(out, "# Delete any table whose lines you might need.")?;
        self.noise.iter().try_for_each(|template| self.write_table(out, template))
    }
}

/// The templates that deserve a table, each with the count of the lines that the table would take.
fn noise(frequent: impl Iterator<Item = Template>, errors: &[Template], sample: &str) -> Vec<Template> {
    let mut untaken = lines_in_diagnostics(errors, sample);
    let tables = frequent.take(MAX_TEMPLATES_TRIED).filter_map(|template| {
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

/// Each line as it shows, and whether it closely follows an error or warning with no blank line between.
fn lines_in_diagnostics(errors: &[Template], sample: &str) -> Vec<(String, bool)> {
    let alarms = RegexSet::new(errors.iter().take(MAX_TEMPLATES_TRIED).map(|error| &error.pattern)).unwrap_or_default();
    let mut reach = 0usize;
    let lines = sample.lines().map(|line| {
        let shown = line.trim_end_matches('\r').rsplit('\r').next().unwrap_or_default();
        let line = squelch_engine::ansi::strip_str(shown).into_owned();
        let follows = reach > 0;
        reach = match alarms.is_match(&line) {
            true => DIAGNOSTIC_LINES,
            false if line.trim().is_empty() => 0,
            false => reach.saturating_sub(1),
        };
        (line, follows)
    });
    lines.collect()
}

/// The one program of a line, behind any wrappers.
fn tool_of(catalog: &Catalog, command: &str) -> anyhow::Result<Invocation> {
    let runs = classify(catalog, &command.into()).invocations;
    let wraps = |index: usize| {
        let inner = runs.get(index + 1).and_then(|next| next.argv.first());
        inner.is_some_and(|program| runs[index].argv.iter().skip(1).any(|word| word.contains(program.as_str())))
    };
    let tools: Vec<&Invocation> = (0..runs.len()).filter(|&index| !wraps(index)).map(|index| &runs[index]).collect();
    match tools[..] {
        [tool] => Ok(tool.clone()),
        [] => anyhow::bail!("found no program in `{command}`; give --command the tool's name and arguments"),
        _ => {
            let programs: Vec<&str> = tools.iter().map(|tool| tool.argv[0].as_str()).collect();
            anyhow::bail!("`{command}` runs {}; give --command only the tool's own part", programs.join(", "))
        }
    }
}

/// The program, and its first argument if that can be a subcommand or the script that it runs.
fn selecting_words(tool: &Invocation) -> Vec<&str> {
    let is_name = |word: &&String| {
        !word.starts_with('-') && word.chars().all(|letter| letter.is_alphanumeric() || "-_:./".contains(letter))
    };
    let first = tool.argv.get(1).filter(is_name).filter(|word| word.contains(char::is_alphabetic));
    [&tool.argv[0]].into_iter().chain(first).map(String::as_str).collect()
}

/// A glob that matches `word`. A pattern has no quoting, so `?` stands for each character that means something in one.
fn glob_for(word: &str) -> String {
    word.replace(|letter: char| !letter.is_alphanumeric() && !"-_:./+".contains(letter), "?")
}

fn free_id(catalog: &Catalog, words: &[&str]) -> String {
    let slug = |text: &str| {
        let parts = text.split(|letter: char| !letter.is_alphanumeric()).filter(|part| !part.is_empty());
        parts.collect::<Vec<_>>().join("-").to_lowercase()
    };
    let (short, long) = (slug(words[0]), slug(&words.join(" ")));
    let numbered = (2..).map(|number| format!("{long}-{number}"));
    let mut candidates = [short, long.clone()].into_iter().chain(numbered);
    candidates.find(|id| !id.is_empty() && catalog.get(id).is_none()).expect("there are more numbers than rules")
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

fn example(template: &Template) -> String {
    let line = printable(template.example.trim());
    line.char_indices().nth(EXAMPLE_CHARS).map_or_else(|| line.clone(), |(end, _)| format!("{}…", &line[..end]))
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}
