//! Finds a phrase in one record or in all of them.

use std::collections::VecDeque;

use anyhow::{Context as _, ensure};
use regex::bytes::{Regex, RegexBuilder};
use serde::Serialize;
use serde_json::json;
use squelch_engine::plan::Reply;
use squelch_engine::redact::visible;

use super::caller::SEARCH;
use super::inspect::marker;
use super::{Caller, Id, IdKind, Record, Store};
use crate::config::context::Context;

/// The most bytes shown of one line, around its match.
const LINE_BYTES: usize = 300;
/// The most lines of context on each side, which lets one match with its context fit any answer.
const MAX_CONTEXT: usize = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Case {
    /// Ignored unless the phrase has a capital letter.
    #[default]
    Smart,
    Ignored,
    Exact,
}

pub struct Query {
    pub phrase: String,
    /// `None` searches every record, the newest first.
    pub id: Option<Id>,
    pub is_regex: bool,
    pub case: Case,
    pub context_lines: usize,
    /// Matches to pass over, which an earlier answer gave.
    pub skip: usize,
    pub max_matches: usize,
    pub max_bytes: usize,
}

#[derive(Default, Serialize)]
pub struct Found {
    pub lines: Vec<FoundLine>,
    /// Matches in `lines`.
    pub shown: usize,
    /// Matches in all, with the skipped ones.
    pub total: usize,
    pub records_searched: usize,
    /// Records that could not be searched, or not all through.
    #[serde(serialize_with = "in_words")]
    pub warnings: Vec<Reply>,
    #[serde(skip)]
    bytes: usize,
    #[serde(skip)]
    is_full: bool,
}

fn in_words<S: serde::Serializer>(replies: &[Reply], out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(replies.iter().map(Reply::words))
}

#[derive(Serialize)]
pub struct FoundLine {
    pub id: Id,
    pub line: u64,
    pub text: String,
    /// `false` for a line of context.
    pub is_match: bool,
}

/// Searches the store of each of `places`, or for one record, the first. With an `owner`, only that owner's records count.
pub fn search(places: &[Context], query: &Query, owner: Option<&str>) -> anyhow::Result<Found> {
    let (regex, context) = (query.regex()?, places.first().context("there is no store to search")?);
    let mut found = Found::default();
    if let Some(id) = &query.id {
        let record = Store::holding(context, id)?.read(id, owner)?;
        found.add(&record, &regex, query);
        let missing: u64 = record.extent.missing().map(|(first, last)| last - first + 1).sum();
        found.warnings.extend((missing > 0).then(|| Reply::LinesNotStored { lines: missing, id: id.to_string() }));
    } else {
        let mut damaged = Vec::new();
        for (store, entry) in super::entries(&super::stores(places, IdKind::Evidence)?, owner)?.iter().rev() {
            match store.load(&entry.id) {
                Ok(record) => found.add(&record, &regex, query),
                Err(health) => damaged.push(format!("{} {}", entry.id, health.explanation())),
            }
        }
        let records = damaged.len() as u64;
        found.warnings.extend(damaged.into_iter().next().map(|cause| Reply::NotSearched { records, cause }));
    }
    Ok(found)
}

impl Query {
    pub fn kind(&self) -> IdKind {
        self.id.as_ref().map_or(IdKind::Evidence, Id::kind)
    }

    fn regex(&self) -> anyhow::Result<Regex> {
        ensure!(!self.phrase.is_empty(), "the phrase to search for is empty");
        ensure!(!self.phrase.contains('\n'), "the phrase has a line break, but lines are searched one at a time");
        ensure!(self.context_lines <= MAX_CONTEXT, "at most {MAX_CONTEXT} lines of context; inspect a range for more");
        let ignores_case = match self.case {
            Case::Smart => !self.phrase.chars().any(char::is_uppercase),
            Case::Ignored => true,
            Case::Exact => false,
        };
        let pattern = if self.is_regex { self.phrase.clone() } else { regex::escape(&self.phrase) };
        RegexBuilder::new(&pattern).case_insensitive(ignores_case).build().context("invalid regular expression")
    }

    /// The same search, from after the first `skip` matches.
    fn resumed(&self, caller: &Caller, skip: usize) -> String {
        let mut words = vec!["--skip".into(), skip.to_string()];
        let mut arguments = json!({"query": self.phrase, "skip": skip});
        if self.is_regex {
            words.push("--regex".into());
            arguments["regex"] = true.into();
        }
        if self.context_lines > 0 {
            words.extend(["--context".into(), self.context_lines.to_string()]);
            arguments["context_lines"] = self.context_lines.into();
        }
        match self.case {
            Case::Smart => {}
            Case::Ignored => words.push("--ignore-case".into()),
            Case::Exact => words.push("--case-sensitive".into()),
        }
        words.extend(["--".into(), self.phrase.clone()]);
        if let Some(id) = &self.id {
            words.push(id.to_string());
            arguments["evidence_id"] = id.as_str().into();
        }
        caller.spell("search", words, SEARCH, &arguments)
    }
}

impl Found {
    fn add(&mut self, record: &Record, regex: &Regex, query: &Query) {
        self.records_searched += 1;
        let reach = query.context_lines as u64;
        let mut before: VecDeque<(u64, &[u8])> = VecDeque::new();
        let mut shown_through = 0;
        for (number, raw) in record.lines() {
            let line = visible(raw);
            let line = line.strip_suffix(b"\n").unwrap_or(&line);
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            let found = regex.find(line).map(|found| found.start());
            self.total += usize::from(found.is_some());
            if let Some(at) = found.filter(|_| self.total > query.skip) {
                let needed = (2 * query.context_lines + 1) * LINE_BYTES;
                self.is_full |=
                    self.shown > 0 && (self.shown >= query.max_matches || self.bytes + needed > query.max_bytes);
                if self.is_full {
                    shown_through = 0;
                    continue;
                }
                for (near, raw) in before.drain(..).filter(|(near, _)| near + reach >= number) {
                    self.show(record, near, &visible(raw), None);
                }
                self.show(record, number, line, Some(at));
                shown_through = number + reach;
            } else if number <= shown_through {
                self.show(record, number, line, None);
            } else if reach > 0 && !self.is_full {
                before.drain(..before.len().saturating_sub(query.context_lines - 1));
                before.push_back((number, raw));
            }
        }
    }

    fn show(&mut self, record: &Record, number: u64, line: &[u8], match_at: Option<usize>) {
        let line = line.trim_ascii_end();
        let start = match_at.unwrap_or(0).saturating_sub(LINE_BYTES / 3).min(line.len().saturating_sub(LINE_BYTES));
        let end = line.len().min(start + LINE_BYTES);
        let mut text = String::from_utf8_lossy(&line[start..end]).replace('\r', " ");
        if start > 0 {
            text = format!("…{}", text.trim_start_matches(char::REPLACEMENT_CHARACTER));
        }
        if end < line.len() {
            text = format!("{}…", text.trim_end_matches(char::REPLACEMENT_CHARACTER));
        }
        let line = FoundLine { id: record.id.clone(), line: number, text, is_match: match_at.is_some() };
        self.bytes += line.row().len();
        self.shown += usize::from(line.is_match);
        self.lines.push(line);
    }

    /// One row for each line, as grep prints them, and markers for whatever is not shown.
    pub fn text(&self, context: &Context, query: &Query, caller: &Caller) -> String {
        let mut notes = self.warnings.clone();
        let (seen, total) = (query.skip.saturating_add(self.shown), self.total);
        if total == 0 {
            notes.push(Reply::NoMatch { records: self.records_searched as u64 });
        } else if self.shown == 0 {
            notes.push(Reply::NoFurtherMatch { total });
        } else if seen < total {
            notes.push(Reply::MoreMatches {
                first: query.skip + 1,
                last: seen,
                total,
                command: query.resumed(caller, seen),
            });
        }
        let markers = notes.into_iter().map(|reply| marker(context, reply));
        self.lines.iter().map(FoundLine::row).chain(markers).collect()
    }
}

impl FoundLine {
    fn row(&self) -> String {
        let joint = if self.is_match { ':' } else { '-' };
        format!("{}{joint}{}{joint} {}\n", self.id, self.line, self.text)
    }
}
