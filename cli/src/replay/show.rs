//! One replayed result beside its original.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};
use squelch_engine::ansi::strip_str;
use squelch_engine::{Piece, Size};

use super::PerLevel;
use super::levels::NAMES;
use super::names::LostLead;
use super::player::Capture;
use crate::call::compaction::Compaction;
use crate::conversation::names::names;
use crate::display::beside::{Beside, LEGEND};
use crate::display::colour::{BAD, Colour, TITLE, printable};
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
    pub(super) fn new(number: usize, path: &Path, call: Capture, leads: &[LostLead]) -> Self {
        let lost: PerLevel<Vec<String>> = std::array::from_fn(|level| {
            leads.iter().filter(|lead| lead.is_lost[level]).map(|lead| lead.name.clone()).collect()
        });
        let changed = call.results.iter().flatten().position(|result| result.bytes.is_some());
        let level = lost.iter().position(|names| !names.is_empty()).or(changed).unwrap_or_default();
        Self { number, path: path.into(), call, lost, level }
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
            "given": self.call.given.as_ref().map(|(text, _)| text),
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
            _ if let Some((text, _)) = &self.call.given => {
                writeln!(out, "Squelch gave the model {}.\n{LEGEND}", grouped(text.chars().count() as u64))?;
            }
            _ if self.call.is_record_gone => writeln!(out, "Squelch gave this, and its record is gone.")?,
            (Some(text), _) => {
                writeln!(
                    out,
                    "At {} the model would get {}.",
                    NAMES[self.level],
                    grouped(text.chars().count() as u64)
                )?;
                writeln!(out, "{LEGEND}")?;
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

    fn write_lines(&self, out: &mut dyn Write, colour: Colour) -> io::Result<()> {
        let text = self.result(self.level).and_then(Compaction::text);
        let mark = |line: &str| {
            let mut lost = self.lost[self.level].iter().filter(|lost| names(line).any(|name| name == *lost)).peekable();
            lost.peek()?;
            Some(lost.fold(line.to_owned(), |line, name| line.replace(name, &format!("»{name}«"))))
        };
        let original = &self.call.output;
        let result = self.call.given.as_ref().map(|(text, _)| text.as_str()).or(text.as_deref()).unwrap_or(original);
        Beside { original, result, kept: &self.kept_lines(), mark: &mark }.write(out, colour)
    }

    /// The number of each line that stays, with its text if a plan gives one.
    fn kept_lines(&self) -> Vec<(usize, Option<&str>)> {
        if let Some((_, numbers)) = &self.call.given {
            return numbers.iter().map(|&number| (number, None)).collect();
        }
        let Some(result) = self.result(self.level).filter(|result| result.bytes.is_some()) else {
            return (1..=self.call.output.lines().count()).map(|number| (number, None)).collect();
        };
        let pieces = result.segments.iter().flat_map(|segment| segment.pieces());
        pieces
            .filter_map(|piece| if let Piece::Line(line) = piece { Some(line) } else { None })
            .map(|line| (line.number as usize, Some(line.text.as_str())))
            .collect()
    }
}
