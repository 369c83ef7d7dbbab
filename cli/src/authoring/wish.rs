//! The lines of an output that a person wants kept, found from a text that they hold.

use anyhow::{Context as _, ensure};
use regex::Regex;
use squelch_engine::ansi::strip_str;
use squelch_engine::redact::MASK;

use super::likeness;
use super::trial::Trial;

pub struct Wish {
    /// One for each line of the text that is not blank.
    pub texts: Vec<String>,
    /// The number of each line that holds one of them where it is wanted, and which.
    found: Vec<(usize, usize)>,
}

impl Wish {
    /// A text of several lines must stand in as many lines, one after the other. `None` if no line has the text.
    pub fn find(text: &str, lines: &[String]) -> anyhow::Result<Option<Self>> {
        let text = strip_str(text);
        let wanted: Vec<&str> = text.trim().lines().map(str::trim).collect();
        ensure!(!wanted.is_empty(), "the text to keep is blank");
        ensure!(!wanted.contains(&MASK), "`{MASK}` stands for any secret; add some of the words beside it");
        let exact = wanted.iter().map(|text| Ok((text, Regex::new(&likeness::exact(text, lines))?)));
        let exact = exact.collect::<anyhow::Result<Vec<_>>>().context("the text to keep is too long")?;
        let holds = |window: &[String]| {
            window.iter().zip(&exact).all(|(line, (text, exact))| line.contains(*text) && exact.is_match(line))
        };
        let starts = (1..).zip(lines.windows(wanted.len())).filter(|(_, window)| holds(window));
        let written: Vec<(usize, &str)> = wanted.iter().copied().enumerate().filter(|it| !it.1.is_empty()).collect();
        let at = |(start, _): (usize, _)| written.iter().enumerate().map(move |(index, it)| (start + it.0, index));
        let found: Vec<_> = starts.flat_map(at).collect();
        Ok((!found.is_empty()).then(|| Self { texts: written.iter().map(|it| it.1.into()).collect(), found }))
    }

    pub fn lines(&self) -> impl Iterator<Item = usize> {
        self.found.iter().map(|&(number, _)| number)
    }

    /// The wanted lines that a result lacks, or shortens so far that the text is gone. A page may quote one in a marker.
    pub fn missed_by(&self, trial: &Trial, lines: &[String]) -> Vec<usize> {
        let result = strip_str(&trial.text);
        let has_text: Vec<bool> = self.texts.iter().map(|text| result.contains(text)).collect();
        let stays = |number: usize| trial.keeps(number) || result.contains(lines[number - 1].trim());
        self.found.iter().filter(|&&(number, text)| !has_text[text] || !stays(number)).map(|it| it.0).collect()
    }

    /// The patterns for the texts without their first `skipped` words. `None` if a text has no more, or if the rest
    /// stands in over `slack` more lines than all of it.
    pub fn patterns(&self, lines: &[String], skipped: usize, slack: usize, is_literal: bool) -> Option<Vec<String>> {
        let count = |text: &str| lines.iter().filter(|line| line.contains(text)).count();
        let mut patterns = Vec::new();
        for text in &self.texts {
            let rest = (0..skipped).try_fold(text.as_str(), |rest, _| Some(rest.split_once(' ')?.1.trim_start()));
            let rest = rest.filter(|rest| count(rest) <= count(text) + slack)?;
            let pattern = if is_literal { likeness::exact(rest, lines) } else { likeness::alike(rest, lines) };
            patterns.extend(Some(pattern).filter(|pattern| !patterns.contains(pattern)));
        }
        Some(patterns)
    }
}
