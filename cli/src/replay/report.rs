//! A replay's outcome on one screen.

use std::cmp::Reverse;
use std::fmt::{self, Formatter};

use super::bill::{Basis, Bill};
use super::levels::NAMES;
use super::progress::bar;
use super::tally::{GivenCut, Group};
use super::topic::Topic;
use super::{Outcome, advice};
use crate::call::settings::Settings;
use crate::display::colour::printable;
use crate::display::wording::{counted, grouped, percent, share, signed};
use crate::transcript::Skip;

const BAR_WIDTH: usize = 20;
/// Rows in each list. The JSON has them all.
const ROWS: usize = 3;
const COMMAND_WIDTH: usize = 32;
/// A program is worth a rule if it printed at least one in so many characters of all tool output.
const WORTH_A_RULE: u64 = 100;

pub struct Report<'a> {
    pub outcome: &'a Outcome,
    /// The days that were read, if not all.
    pub days: Option<u32>,
    /// The command line that gives this replay again.
    pub invocation: &'a str,
    pub settings: &'a Settings,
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
            self.bill(out)?;
            self.given(out)?;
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
        let bill = self.outcome.tally.bills.counted();
        Topic::ALL.into_iter().try_for_each(|topic| {
            let cost = bill.as_ref().map(|bill| format!(" {:>6} of the bill", share(bill.topic_share(topic))));
            let chars = topics.get(&topic).copied().unwrap_or_default();
            let (bar, share) = (bar(chars, total, BAR_WIDTH), percent(chars.cast_signed(), total));
            writeln!(out, "  {:<20} {bar} {share:>6} {:>12}{}", topic.title(), grouped(chars), cost.unwrap_or_default())
        })
    }

    fn savings(&self, out: &mut Formatter) -> fmt::Result {
        let tally = &self.outcome.tally;
        let further = if self.outcome.given.is_empty() { "" } else { " further" };
        writeln!(out, "\nWhat each level would have saved{further}, of what the hosts really showed")?;
        for (level, (name, totals)) in NAMES.iter().zip(tally.levels).enumerate() {
            let (share, saved) = (percent(totals.saved_chars, tally.tool_chars()), signed(totals.saved_chars));
            let (results, lost) = (counted(totals.results, "result"), grouped(self.outcome.lost_leads(level)));
            writeln!(out, "  {name:<7} {share:>6}  {saved} characters in {results}; {lost} lost a name")?;
        }
        Ok(())
    }

    fn bill(&self, out: &mut Formatter) -> fmt::Result {
        let (bills, hosts) = (&self.outcome.tally.bills, self.hosts());
        let row = |out: &mut Formatter, name: &str, bill: &Bill, clearing: &str| {
            let [results, careful, lean] = [bill.results_share(), bill.level_share(0), bill.level_share(1)].map(share);
            writeln!(out, "  {name:<12} {:>9} {results:>13} {careful:>8} {lean:>7}{clearing}", grouped(bill.requests))
        };
        writeln!(out, "\nShares of the bill, and what comes off once each lost name has cost a turn")?;
        let clearing = if hosts.iter().any(|host| advice::can_clear(host)) { "  clearing old results" } else { "" };
        writeln!(
            out,
            "  {:<12} {:>9} {:>13} {:>8} {:>7}{clearing}",
            "", "requests", "tool results", NAMES[0], NAMES[1]
        )?;
        let mut uncounted = Vec::new();
        for &host in &hosts {
            let (basis, bill) = bills.of_host(host);
            uncounted.extend((basis == Basis::Estimated).then_some(host));
            let clearing = advice::can_clear(host).then(|| {
                format!("  {:>6}, {} fetched back", share(bill.clearing_share()), grouped(bill.clearing.fetches))
            });
            row(
                out,
                &format!("{host}{}", if basis == Basis::Estimated { "*" } else { "" }),
                &bill,
                &clearing.unwrap_or_default(),
            )?;
        }
        if let Some(bill) = bills.counted().filter(|_| hosts.len() - uncounted.len() > 1) {
            row(out, "all counted", &bill, "")?;
        }
        if !uncounted.is_empty() {
            writeln!(out, "  * No token counts are kept for the requests of {}. The shares are", uncounted.join(", "))?;
            writeln!(out, "    estimates from the length of the text, and too high without the system prompt.")?;
        }
        Ok(())
    }

    fn given(&self, out: &mut Formatter) -> fmt::Result {
        let given = &self.outcome.given;
        if given.is_empty() {
            return Ok(());
        }
        let count = |is_it: fn(&&GivenCut) -> bool| given.iter().filter(is_it).count() as u64;
        let sizes = given.iter().filter_map(|cut| Some([cut.original_chars?, cut.chars]));
        let [before, after] = sizes.fold([0, 0], |sum, size| [sum[0] + size[0], sum[1] + size[1]]).map(grouped);
        let (found, gone) = (count(|cut| cut.original_chars.is_some()), count(|cut| cut.original_chars.is_none()));
        writeln!(out, "\nWhat Squelch really did: it compacted {}", counted(given.len() as u64, "result"))?;
        if found > 0 {
            writeln!(out, "  The {} that have a record went from {before} characters to {after}.", grouped(found))?;
        }
        if gone > 0 {
            writeln!(out, "  No record is left of {}, so what was lost there is unknown.", grouped(gone))?;
        }
        let (read, again) = (grouped(count(|cut| cut.was_read)), grouped(count(|cut| cut.was_run_again)));
        let chars = counted(self.outcome.tally.read_back_chars, "character");
        writeln!(out, "  The agent read {read} back ({chars}), and ran {again} again.")?;
        for cut in given.iter().take(ROWS) {
            let size = cut.original_chars.map(|chars| format!("{} to {}, ", grouped(chars), grouped(cut.chars)));
            let then = match (cut.was_read, cut.was_run_again) {
                (true, true) => "read back and run again",
                (true, false) => "read back",
                (false, true) => "run again",
                (false, false) => "not asked for again",
            };
            let (number, command) = (format!("#{}", self.outcome.number(cut.place)), fitted(&cut.label, COMMAND_WIDTH));
            writeln!(out, "  {number:<4} {command:<COMMAND_WIDTH$}  {}{then}", size.unwrap_or_default())?;
        }
        Ok(())
    }

    fn risk(&self, out: &mut Formatter) -> fmt::Result {
        let (losses, tally) = (&self.outcome.losses, &self.outcome.tally);
        let verdict = if losses.is_empty() { "no result".into() } else { counted(losses.len() as u64, "result") };
        let lost = if self.outcome.given.is_empty() { "would have lost" } else { "lost, or would have lost," };
        writeln!(out, "\nThe risk: {verdict} {lost} a name which the model went on to use")?;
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
        let whole = self.outcome.left_whole.iter().map(|(why, group)| (why.to_string(), group));
        self.groups(out, "Long outputs that careful leaves whole, and the largest of each kind", whole)?;
        let programs = self.programs().map(|(program, group)| (program.clone(), group));
        self.groups(out, "The programs that most need a rule", programs)
    }

    fn programs(&self) -> impl Iterator<Item = &(String, Group)> {
        self.outcome.programs.iter().filter(|(_, group)| group.chars * WORTH_A_RULE >= self.outcome.tally.tool_chars())
    }

    /// The most used first.
    fn hosts(&self) -> Vec<&'static str> {
        let calls = &self.outcome.tally.calls;
        let mut hosts: Vec<_> = calls.keys().copied().collect();
        hosts.sort_by_key(|host| Reverse(calls[host]));
        hosts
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
        if outcome.tally.calls.is_empty() {
            return Ok(());
        }
        writeln!(out, "\nNext")?;
        if outcome.numbered_results() > 0 {
            writeln!(out, "  See a result beside its original: {invocation} --show 1")?;
        }
        if let Some((program, Group { largest: Some((_, place, _)), .. })) = self.programs().next() {
            writeln!(out, "  Draft a rule for {program}: {invocation} --show {} --draft-rule", outcome.number(*place))?;
        }
        if !outcome.given.is_empty() {
            writeln!(out, "  See what Squelch has saved so far: squelch stats")?;
        }
        let mut advice = self.hosts().into_iter().flat_map(|host| advice::for_host(outcome, host, self.settings));
        advice.try_for_each(|line| writeln!(out, "  {line}"))
    }
}

/// Text from a transcript, without control characters and in at most `width` characters.
fn fitted(text: &str, width: usize) -> String {
    let text = printable(text);
    if text.chars().count() <= width { text } else { text.chars().take(width - 1).chain(['…']).collect() }
}
