//! A summary for a person: as tables for a terminal, and as lists for a chat, where columns would not line up.

use std::cmp::Reverse;
use std::fmt::{self, Formatter};

use super::day::{Counts, Followed, Seen, Totals};
use super::{Summary, WhyWhole};
use crate::config::keys;
use crate::display::colour::printable;
use crate::display::wording::{counted, grouped, percent, signed};

/// Rows in each table, and in each list of a chat. The JSON has them all.
const ROWS: usize = 10;
const CHAT_ROWS: usize = 5;
/// The first column is at least this wide.
const NAME_WIDTH: usize = 20;

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "{}", self.headline())?;
        let of_seen = |(name, seen): (&String, &Seen)| {
            let counts = [seen.results, seen.baseline_chars, seen.result_chars, seen.read_back_chars];
            let [results, before, after, read_back] = counts.map(grouped);
            [name.clone(), results, before, after, read_back, share_saved(seen)]
        };
        let heads = |first| [first, "Results", "Before", "After", "Read back", "Saved"];
        table(out, heads("Host"), self.sources.iter().map(of_seen))?;
        let mut projects: Vec<_> = self.projects.iter().collect();
        projects.sort_by_key(|(_, seen)| Reverse(seen.baseline_chars));
        table(out, heads("Project"), projects.into_iter().map(of_seen))?;
        let whole = self.whole().map(|(why, seen)| {
            [why.to_string(), grouped(seen.results), grouped(seen.baseline_chars), self.share(seen)]
        });
        table(out, ["Passed whole", "Results", "Characters", "Of all"], whole)?;
        let rules = self.rules().map(|(rule, totals, followed)| {
            let counts =
                [totals.results, totals.baseline_chars, totals.result_chars, followed.inspected, followed.rerun];
            let [results, before, after, inspected, rerun] = counts.map(grouped);
            [rule.clone(), results, before, after, inspected, rerun]
        });
        table(out, ["Cut by rule", "Results", "Before", "After", "Inspected", "Run again"], rules)?;
        table(out, heads("Day (UTC)"), self.seen_by_day.iter().rev().map(of_seen))?;
        write!(out, "\n{}", self.footer())
    }
}

impl Summary {
    pub fn for_chat(&self) -> String {
        let whole = self.whole().map(|(why, seen)| {
            format!("{why}: {}, {} of all output", counted(seen.results, "result"), self.share(seen))
        });
        let rules = self.rules().map(|(rule, totals, Followed { inspected, rerun })| {
            let (results, saved) = (counted(totals.results, "result"), signed(totals.saved()));
            format!("{rule}: {results}, {saved} characters saved; {inspected} inspected, {rerun} run again")
        });
        let lists = list("Passed whole although over the budget:", whole) + &list("Cut by rule:", rules);
        format!("{}\n{lists}\n{}", self.headline(), self.footer())
    }

    /// What was saved of everything seen, in a sentence or two.
    pub fn headline(&self) -> String {
        let mut sentences = Vec::new();
        if !self.is_recording {
            sentences.push(format!("Recording is switched off ({} = false).", keys::STATS_ENABLED.key));
        }
        let Seen { results, compacted, baseline_chars, added_chars, read_back_chars, .. } = self.seen;
        if results > 0 {
            let (share, saved) = (share_saved(&self.seen), signed(self.seen.saved()));
            let (all, cut, results) = (grouped(baseline_chars), grouped(compacted), counted(results, "result"));
            sentences.push(format!("Saved {share} of all output seen: {saved} of {all} characters."));
            if added_chars.max(read_back_chars) > 0 {
                let (added, read_back) = (grouped(added_chars), grouped(read_back_chars));
                sentences.push(format!(
                    "That is net of {added} that Squelch added and {read_back} that the agent read back."
                ));
            }
            sentences.push(format!("Compacted {cut} of {results}."));
        } else if self.total.results == 0 {
            sentences
                .push("No output has been compacted yet. `squelch replay` shows what your history would give.".into());
        } else {
            sentences.push(format!("Compacted {}.", counted(self.total.results, "result")));
        }
        if self.cleared_results > 0 {
            let (results, chars) = (counted(self.cleared_results, "old result"), grouped(self.cleared_chars));
            sentences.push(format!(
                "Apart from that, cleared {results}: {chars} characters that later requests did not carry."
            ));
        }
        sentences.join("\n")
    }

    fn footer(&self) -> String {
        let (stored, retrieved) = (counted(self.stored, "time"), counted(self.retrieved(), "time"));
        let ways = if self.retrievals.is_empty() { String::new() } else { format!(" ({})", listed(&self.retrievals)) };
        let mut text = format!("Evidence: stored {stored}, retrieved {retrieved}{ways}\n");
        if !self.generic_programs.is_empty() {
            text += &format!("Fell to the generic rule: {}\n", listed(&self.generic_programs));
        }
        text
    }

    fn whole(&self) -> impl ExactSizeIterator<Item = (WhyWhole, &Seen)> {
        let mut whole: Vec<_> = self.whole.iter().map(|(code, seen)| (WhyWhole::of_class(code), seen)).collect();
        whole.sort_by_key(|(_, seen)| Reverse(seen.baseline_chars));
        whole.into_iter()
    }

    fn rules(&self) -> impl ExactSizeIterator<Item = (&String, &Totals, Followed)> {
        let mut rules: Vec<_> = self.rules.iter().collect();
        rules.sort_by_key(|(_, totals)| Reverse(totals.saved()));
        rules.into_iter().map(|(rule, totals)| (rule, totals, self.followed.get(rule).copied().unwrap_or_default()))
    }

    fn share(&self, part: &Seen) -> String {
        percent(part.baseline_chars.cast_signed(), self.seen.baseline_chars)
    }
}

/// Text that was only added or read back is a share of nothing.
fn share_saved(seen: &Seen) -> String {
    if seen.baseline_chars == 0 { "none".into() } else { percent(seen.saved(), seen.baseline_chars) }
}

fn table<const N: usize>(
    out: &mut Formatter,
    heads: [&str; N],
    rows: impl ExactSizeIterator<Item = [String; N]>,
) -> fmt::Result {
    let count = rows.len();
    if count == 0 {
        return Ok(());
    }
    writeln!(out)?;
    let rows: Vec<_> = std::iter::once(heads.map(String::from)).chain(rows.take(ROWS)).collect();
    let width = rows.iter().map(|row| row[0].chars().count()).fold(NAME_WIDTH, usize::max);
    for row in rows {
        write!(out, "{:<width$}", printable(&row[0]))?;
        row[1..].iter().try_for_each(|cell| write!(out, " {cell:>11}"))?;
        writeln!(out)?;
    }
    if count > ROWS { writeln!(out, "and {} more; --json has them all", count - ROWS) } else { Ok(()) }
}

fn list(title: &str, items: impl Iterator<Item = String>) -> String {
    let items: String = items.take(CHAT_ROWS).map(|item| format!("- {item}\n")).collect();
    if items.is_empty() { items } else { format!("\n{title}\n{items}") }
}

/// The most frequent first.
fn listed(counts: &Counts) -> String {
    let mut counts: Vec<_> = counts.iter().collect();
    counts.sort_by_key(|(_, count)| Reverse(**count));
    counts.iter().take(ROWS).map(|(name, count)| format!("{name} {}", grouped(**count))).collect::<Vec<_>>().join(", ")
}
