//! A result beside its original.

use std::io::{self, Write};
use std::ops::Range;

use squelch_engine::ansi::strip_str;

use super::colour::{BAD, Colour, PLACE, printable};

pub const LEGEND: &str = "Lines after `-` are cut, and lines after `+` are added.";

pub struct Beside<'a> {
    pub original: &'a str,
    pub result: &'a str,
    /// The number of each line that stays, with its text in the result if that may differ.
    pub kept: &'a [(usize, Option<&'a str>)],
    /// Gives a cut line as it is to be pointed out, if it is to be.
    pub mark: &'a dyn Fn(&str) -> Option<String>,
}

impl Beside<'_> {
    /// The result's lines in order, with those of the original that it lacks between them.
    pub fn write(&self, out: &mut dyn Write, colour: Colour) -> io::Result<()> {
        self.write_from(1, out, colour)
    }

    /// For a result that stands only for the original's lines from `first` on.
    pub fn write_from(&self, first: usize, out: &mut dyn Write, colour: Colour) -> io::Result<()> {
        let plain = strip_str(self.original);
        let original: Vec<&str> = plain.lines().collect();
        let mut numbers = self.kept.iter().copied().peekable();
        let mut next = first;
        for line in strip_str(self.result).lines() {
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

    fn write_cut(
        &self,
        out: &mut dyn Write,
        colour: Colour,
        original: &[&str],
        numbers: Range<usize>,
    ) -> io::Result<()> {
        for (number, line) in numbers.filter_map(|number| Some((number, *original.get(number - 1)?))) {
            match (self.mark)(line) {
                None => writeln!(out, "{number:6} - {}", printable(line))?,
                Some(marked) => writeln!(out, "{}", colour.paint(BAD, &format!("{number:6} ! {marked}")))?,
            }
        }
        Ok(())
    }
}
