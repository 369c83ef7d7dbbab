//! Sorts an output's secrets by whether the host would have shown them. That depends on no plan.
//!
//! A record masks them all. So those that the host would have shown must be in the result, and no other certain one may.

use std::collections::HashSet;
use std::io::{self, Read};
use std::ops::Range;

use squelch_engine::redact::{Found, Sighting, Strength};
use squelch_engine::{Note, Plan, ansi};

use super::job::Job;
use super::masking;
use crate::system::spool::Spool;

/// No result holds more, and each is looked for in it.
const MAX_SHOWN: usize = 1_000;
/// A quote has this many bytes of the line on each side. A reader knows the secret by them, and so does a host's redaction.
const CONTEXT_BYTES: usize = 80;
/// A shorter secret may be an ordinary word too, so it is known by what stands before it.
const DISTINCT_BYTES: usize = 20;

#[derive(Default)]
pub struct Secrets {
    pub are_found: bool,
    /// Whether a certain one stands where the host would have dropped it.
    pub has_dropped: bool,
    /// Whether the host would have shown what quotes cannot stand in for: too many, or a key of several lines.
    pub are_unquotable: bool,
    /// The first place of each that the host would have shown.
    shown: Vec<Shown>,
}

struct Shown {
    text: String,
    line: u64,
    quote: String,
}

impl Secrets {
    /// `length` is the output's, in characters. Only a secret in `cut_lines` may need a quote.
    /// `copy` gets the output with every secret masked.
    pub fn find(
        job: &Job,
        output: impl Read,
        length: u64,
        cut_lines: &[Range<u64>],
        mut copy: Option<&mut Spool>,
    ) -> io::Result<Self> {
        let (mut secrets, mut known) = (Self::default(), HashSet::new());
        let note = |secret: &Sighting| {
            if !job.delivery.host_shows.shows(&secret.chars, length) {
                secrets.has_dropped |= secret.found == Found::Certain;
            } else if !cut_lines.iter().any(|lines| lines.contains(&(job.call.lines_before + secret.line))) {
            } else if secret.is_partial || secrets.shown.len() == MAX_SHOWN {
                secrets.are_unquotable = true;
            } else {
                secrets.shown.extend(
                    Some(Shown::of(secret, job.call.lines_before)).filter(|shown| known.insert(shown.text.clone())),
                );
            }
            true
        };
        let keep = |text: &[u8]| copy.as_mut().map_or(Ok(()), |copy| copy.push(text));
        let found = masking::stream_judged(job.settings.catalog(), Strength::Everything, output, note, keep)?;
        Ok(Self { are_found: found != Found::Nothing, ..secrets })
    }

    /// The output from which a result is made.
    pub fn without_dropped(job: &Job, output: impl Read, length: u64) -> io::Result<Spool> {
        let mut masked = Spool::default();
        let is_dropped = |secret: &Sighting| !job.delivery.host_shows.shows(&secret.chars, length);
        masking::stream_judged(job.settings.catalog(), Strength::Certain, output, is_dropped, |it| masked.push(it))?;
        Ok(masked)
    }

    /// A marker for each secret that the host would have shown, and that no line of `plans` has.
    pub fn quotes(&self, plans: &[Plan]) -> Vec<Note> {
        let is_kept = |shown: &Shown| {
            plans.iter().flat_map(Plan::lines).any(|it| plain(it.text.as_bytes()).contains(&shown.text))
        };
        let missing = self.shown.iter().filter(|shown| !is_kept(shown));
        missing.map(|shown| Note::Secret { line: shown.line, quote: shown.quote.clone() }).collect()
    }

    pub fn forget_quotes(&mut self) {
        self.shown.clear();
    }
}

impl Shown {
    fn of(sighting: &Sighting, lines_before: u64) -> Self {
        let Sighting { before, secret, after, .. } = *sighting;
        let before = plain(&before[before.len().saturating_sub(CONTEXT_BYTES)..]);
        let (secret, after) = (plain(secret), plain(&after[..after.len().min(CONTEXT_BYTES)]));
        // Neither end may be half of a character or of a redrawn line.
        let before = before.rsplit(['\r', char::REPLACEMENT_CHARACTER]).next().unwrap_or_default().trim_start();
        let after = after.split(['\r', '\n', char::REPLACEMENT_CHARACTER]).next().unwrap_or_default().trim_end();
        let label = before.ceil_char_boundary((before.len() + secret.len()).saturating_sub(DISTINCT_BYTES));
        let text = format!("{}{secret}", &before[label..]);
        Self { text, line: lines_before + sighting.line, quote: format!("{before}{secret}{after}") }
    }
}

fn plain(text: &[u8]) -> String {
    String::from_utf8_lossy(&ansi::strip(text)).into_owned()
}
