//! A replay's outcome on one screen.

use std::fmt::{self, Formatter};

use super::Outcome;
use super::levels::NAMES;
use super::progress::bar;
use super::tally::Group;
use super::topic::Topic;
use crate::display::colour::printable;
use crate::display::wording::{counted, grouped, percent, signed};
use crate::transcript::Skip;

const BAR_WIDTH: usize = 30;
/// Rows in each list. The JSON has them all.
const ROWS: usize = 3;
const COMMAND_WIDTH: usize = 32;

pub struct Report<'a> {
    pub outcome: &'a Outcome,
    /// The days that were read, if not all.
    pub days: Option<u32>,
    /// The command line that gives this replay again.
    pub invocation: &'a str,
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let tally = &self.outcome.tally;
        let (calls, conversations) = (tally.calls.values().sum(), tally.conversations());
        let period = self.days.map_or(String::new(), |days| format!(" of the last {}", counted(days.into(), "day")));
        write!(out, "Replayed {} in {}{period}", counted(calls, "tool call"), counted(conversations, "conversation"))?;
        let hosts: Vec<&str> = tally.calls.keys().copied().collect();
        writeln!(out, "{}.", if hosts.is_empty() { String::new() } else { format!(" ({})", hosts.join(", ")) })?;
        if calls > 0 {
            self.context(out)?;
            self.savings(out)?;
            self.risk(out)?;
            self.left_whole(out)?;
        }
        self.left_out(out)?;
        self.next_steps(out)
    }
}

impl Report<'_> {
    fn context(&self, out: &mut Formatter) -> fmt::Result {
        let (topics, total) = (&self.outcome.tally.topics, self.outcome.tally.tool_chars());
        writeln!(out, "\nWhere the context went: {} of tool output", counted(total, "character"))?;
        Topic::ALL.into_iter().try_for_each(|topic| {
            let chars = topics.get(&topic).copied().unwrap_or_default();
            let (bar, share) = (bar(chars, total, BAR_WIDTH), percent(chars.cast_signed(), total));
            writeln!(out, "  {:<20} {bar} {share:>6} {:>13}", topic.title(), grouped(chars))
        })
    }

    fn savings(&self, out: &mut Formatter) -> fmt::Result {
        let tally = &self.outcome.tally;
        writeln!(out, "\nWhat each level would have saved, of what the hosts really showed")?;
        for (level, (name, totals)) in NAMES.iter().zip(tally.levels).enumerate() {
            let (share, saved) = (percent(totals.saved_chars, tally.tool_chars()), signed(totals.saved_chars));
            let (results, lost) = (counted(totals.results, "result"), grouped(self.outcome.lost_leads(level)));
            writeln!(out, "  {name:<7} {share:>6}  {saved} characters in {results}; {lost} lost a name")?;
        }
        Ok(())
    }

    fn risk(&self, out: &mut Formatter) -> fmt::Result {
        let (losses, tally) = (&self.outcome.losses, &self.outcome.tally);
        let verdict = if losses.is_empty() { "no result".into() } else { counted(losses.len() as u64, "result") };
        writeln!(out, "\nThe risk: {verdict} would have lost a name which the model went on to use")?;
        for loss in losses.iter().take(ROWS) {
            let names = loss.names(loss.level()).collect::<Vec<_>>().join(", ");
            let (number, command) =
                (format!("#{}", self.outcome.number(loss.place)), fitted(&loss.label, COMMAND_WIDTH));
            writeln!(out, "  {number:<4} {command:<COMMAND_WIDTH$}  {}: {}", NAMES[loss.level()], fitted(&names, 30))?;
        }
        write!(
            out,
            "  Repeated only to see more: {} of {}",
            grouped(tally.reruns),
            counted(tally.runs, "test or build run")
        )?;
        if tally.reruns_after_own_filter > 0 {
            write!(out, ", {} after the agent's own filter", grouped(tally.reruns_after_own_filter))?;
        }
        writeln!(out)
    }

    fn left_whole(&self, out: &mut Formatter) -> fmt::Result {
        let walls = self.outcome.walls.iter().map(|(wall, group)| (wall.to_string(), group));
        self.groups(out, "The biggest walls that careful leaves whole, and the largest of each kind", walls)?;
        let programs = self.outcome.programs.iter().map(|(program, group)| (program.clone(), group));
        self.groups(out, "The programs that most need a rule", programs)
    }

    fn groups<'g>(
        &self,
        out: &mut Formatter,
        title: &str,
        groups: impl Iterator<Item = (String, &'g Group)>,
    ) -> fmt::Result {
        for (index, (name, group)) in groups.take(ROWS).enumerate() {
            if index == 0 {
                writeln!(out, "\n{title}")?;
            }
            let Some((_, place, label)) = &group.largest else { continue };
            let (name, share) =
                (fitted(&name, 20), percent(group.chars.cast_signed(), self.outcome.tally.tool_chars()));
            let (results, number) = (counted(group.results, "result"), self.outcome.number(*place));
            writeln!(out, "  {name:<20} {share:>6} {results:>14}  #{number} {}", fitted(label, COMMAND_WIDTH - 3))?;
        }
        Ok(())
    }

    fn left_out(&self, out: &mut Formatter) -> fmt::Result {
        let tally = &self.outcome.tally;
        let mut notes = Vec::new();
        if tally.already_compacted > 0 {
            notes.push(format!("{} that Squelch had already compacted", counted(tally.already_compacted, "result")));
        }
        if tally.repeated_calls > 0 {
            notes.push(format!("{} saved twice, as by a resumed conversation", counted(tally.repeated_calls, "call")));
        }
        let (mut unknown, mut kinds) = (0, Vec::new());
        for (skip, (count, path)) in &tally.skipped {
            let what = match skip {
                Skip::Unknown(kind) => {
                    unknown += count;
                    kinds.push(kind.as_str());
                    continue;
                }
                Skip::Damaged => counted(*count, "damaged record"),
                Skip::Cut => format!("the end of {} cut off or still being written", counted(*count, "file")),
                Skip::TooLarge => format!("{} too large to read", counted(*count, "record")),
                Skip::Locked => counted(*count, "locked database"),
                Skip::Foreign => format!("{} in no host's format", counted(*count, "file")),
                Skip::Unreadable(error) => format!("{} ({error})", counted(*count, "unreadable file")),
            };
            notes.push(format!("{what}{} {}", if *count > 1 { ", starting with" } else { ":" }, path.display()));
        }
        if unknown > 0 {
            notes.push(format!("{}: {}", counted(unknown, "unknown record"), fitted(&kinds.join(", "), 200)));
        }
        if !notes.is_empty() {
            writeln!(out, "\nNot replayed")?;
        }
        notes.iter().try_for_each(|note| writeln!(out, "  {}", printable(note)))
    }

    fn next_steps(&self, out: &mut Formatter) -> fmt::Result {
        let (outcome, invocation) = (self.outcome, printable(self.invocation));
        let Some((host, _)) = outcome.tally.calls.iter().max_by_key(|(_, calls)| **calls) else { return Ok(()) };
        writeln!(out, "\nNext")?;
        if outcome.numbered_results() > 0 {
            writeln!(out, "  See a result beside its original: {invocation} --show 1")?;
        }
        if let Some((program, Group { largest: Some((_, place, _)), .. })) = outcome.programs.first() {
            writeln!(out, "  Draft a rule for {program}: {invocation} --show {} --draft-rule", outcome.number(*place))?;
        }
        match outcome.tally.already_compacted {
            0 => writeln!(out, "  Start saving: squelch install {host}"),
            _ => writeln!(out, "  See what Squelch has saved so far: squelch stats"),
        }
    }
}

/// Text from a transcript, without control characters and in at most `width` characters.
fn fitted(text: &str, width: usize) -> String {
    let text = printable(text);
    if text.chars().count() <= width { text } else { text.chars().take(width - 1).chain(['…']).collect() }
}
