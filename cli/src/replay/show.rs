//! One replayed result beside its original.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};
use squelch_engine::ansi::strip_str;
use squelch_engine::{Piece, Size};

use super::PerLevel;
use super::levels::NAMES;
use super::names::names;
use super::player::Capture;
use super::tally::Loss;
use crate::call::compaction::Compaction;
use crate::display::colour::{BAD, Colour, PLACE, TITLE, printable};
use crate::display::wording::{counted, grouped};
use crate::stats::WhyWhole;

/// Its command and output are redacted.
pub struct Comparison {
    number: usize,
    path: PathBuf,
    pub call: Capture,
    lost: PerLevel<Vec<String>>,
    /// The most careful level that lost a name, or else that changed the result.
    level: usize,
}

impl Comparison {
    pub(super) fn new(number: usize, path: &Path, call: Capture, loss: Option<&Loss>) -> Self {
        let lost =
            std::array::from_fn(|level| loss.iter().flat_map(|loss| loss.names(level)).map(String::from).collect());
        let changed = call.results.iter().flatten().position(|result| result.bytes.is_some());
        Self { number, path: path.into(), call, lost, level: loss.map(Loss::level).or(changed).unwrap_or_default() }
    }

    /// The names that the default level would have lost, and that redaction has left in the output.
    pub fn lost_by_default(&self) -> Vec<String> {
        let output = strip_str(&self.call.output);
        self.lost[0].iter().filter(|name| output.contains(*name)).cloned().collect()
    }

    fn result(&self, level: usize) -> Option<&Compaction> {
        Some(&self.call.results.as_ref()?[level])
    }

    pub fn json(&self) -> Value {
        let levels = NAMES.iter().enumerate().map(|(level, name)| {
            ((*name).into(), json!({"result": self.result(level).and_then(Compaction::text), "lost": self.lost[level]}))
        });
        let Capture { host, tool, command, exit_code, output, .. } = &self.call;
        json!({
            "number": self.number, "path": self.path.to_string_lossy(), "host": host, "tool": tool,
            "command": command, "exit_code": exit_code, "original": output, "levels": levels.collect::<Map<_, _>>(),
        })
    }

    pub fn write(&self, out: &mut dyn Write, colour: Colour) -> io::Result<()> {
        let Capture { host, tool, command, exit_code, output, .. } = &self.call;
        writeln!(out, "Result {}, from {host}: {}", self.number, printable(&self.path.to_string_lossy()))?;
        let title = command.as_ref().map_or(tool.clone(), |command| format!("$ {command}"));
        title.lines().try_for_each(|line| writeln!(out, "{}", colour.paint(TITLE, line)))?;
        let status = exit_code.map_or(String::new(), |code| format!(" and exit code {code}"));
        write!(out, "It had {}{status}. ", counted(Size::of(output.as_bytes()).chars, "character"))?;
        let result = self.result(self.level);
        match (result.and_then(Compaction::text), result.and_then(Compaction::reason)) {
            (Some(text), _) => {
                writeln!(
                    out,
                    "At {} the model would get {}.",
                    NAMES[self.level],
                    grouped(text.chars().count() as u64)
                )?;
                writeln!(out, "Lines after `-` are cut, and lines after `+` are added.")?;
            }
            (None, Some(reason)) => writeln!(out, "Every level leaves it whole ({}).", WhyWhole::of(reason))?,
            (None, None) => writeln!(out, "Every level leaves it whole.")?,
        }
        if !self.lost[self.level].is_empty() {
            let lost = self.lost[self.level].join(", ");
            writeln!(out, "{}", colour.paint(BAD, &format!("Lost, and marked as »name« after `!`: {lost}")))?;
        }
        writeln!(out)?;
        self.write_lines(out, colour)
    }

    /// The result's lines in order, with those of the original that it lacks between them.
    fn write_lines(&self, out: &mut dyn Write, colour: Colour) -> io::Result<()> {
        let plain = strip_str(&self.call.output);
        let original: Vec<&str> = plain.lines().collect();
        let text = self.result(self.level).and_then(Compaction::text);
        let text = text.as_deref().map_or(plain.clone(), strip_str);
        let mut numbers = self.kept_lines().into_iter().peekable();
        let mut next = 1;
        for line in text.lines() {
            let is_it =
                |(number, kept): &(usize, Option<&str>)| kept.or(original.get(number - 1).copied()) == Some(line);
            let Some((number, _)) = numbers.next_if(is_it) else {
                writeln!(out, "{}", colour.paint(PLACE, &format!("{:6} + {line}", "")))?;
                continue;
            };
            // A line that was shortened is shown both ways.
            let is_whole = original.get(number - 1).is_some_and(|whole| whole.trim_end() == line.trim_end());
            self.write_cut(out, colour, &original, next..number + usize::from(!is_whole))?;
            writeln!(out, "{number:6} {} {}", if is_whole { ' ' } else { '+' }, printable(line))?;
            next = number + 1;
        }
        self.write_cut(out, colour, &original, next..original.len() + 1)
    }

    /// The number of each line that stays, with its text if a plan gives one.
    fn kept_lines(&self) -> Vec<(usize, Option<&str>)> {
        let Some(result) = self.result(self.level).filter(|result| result.bytes.is_some()) else {
            return (1..=self.call.output.lines().count()).map(|number| (number, None)).collect();
        };
        let pieces = result.segments.iter().flat_map(|segment| segment.pieces());
        pieces
            .filter_map(|piece| if let Piece::Line(line) = piece { Some(line) } else { None })
            .map(|line| (line.number as usize, Some(line.text.as_str())))
            .collect()
    }

    fn write_cut(
        &self,
        out: &mut dyn Write,
        colour: Colour,
        original: &[&str],
        numbers: std::ops::Range<usize>,
    ) -> io::Result<()> {
        for (number, line) in numbers.filter_map(|number| Some((number, *original.get(number - 1)?))) {
            let mut lost = self.lost[self.level].iter().filter(|lost| names(line).any(|name| name == *lost)).peekable();
            if lost.peek().is_none() {
                writeln!(out, "{number:6} - {}", printable(line))?;
            } else {
                let marked = lost.fold(line.to_owned(), |line, name| line.replace(name, &format!("»{name}«")));
                writeln!(out, "{}", colour.paint(BAD, &format!("{number:6} ! {marked}")))?;
            }
        }
        Ok(())
    }
}
