//! What a marker tells of a cleared result, so that the model seldom needs the result itself.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};
use squelch_engine::ansi::strip_str;
use squelch_engine::plan::{Cleared, Hint};
use squelch_engine::redact::redact;
use squelch_engine::{Catalog, Limits, Note, Request, Role, Size, Status, reduce};

use super::policy::{Entry, Kind, Policy};
use crate::call::settings::Settings;
use crate::conversation::names::names;

/// The names in a marker take at most one in so many characters of its result.
const CHARS_PER_NAME_CHAR: u64 = 10;
/// A longer name is a hash or a path.
const NAME_BYTES: usize = 40;
const CAUSE_LINES: usize = 4;
const VERDICT_LINES: usize = 2;
const LINE_CHARS: usize = 140;

/// Makes the markers of one request, of which no two spend room on the same name.
pub struct Markers<'a> {
    settings: &'a Settings,
    policy: &'a Policy,
    named: FxHashSet<String>,
}

impl<'a> Markers<'a> {
    pub fn new<'m>(settings: &'a Settings, policy: &'a Policy, earlier: impl Iterator<Item = &'m str>) -> Self {
        Self { settings, policy, named: earlier.flat_map(names).map(String::from).collect() }
    }

    /// `text` is the result as it is stored.
    pub fn make(&mut self, entry: &Entry, text: &str, status: Option<Status>, is_replaced: bool, hint: Hint) -> String {
        let (catalog, size, text) = (self.settings.catalog(), Size::of(text.as_bytes()), strip_str(text));
        let own: String = text.split_inclusive('\n').filter(|line| !line.starts_with("[squelch")).collect();
        let is_shell = entry.kind == Some(Kind::Shell);
        let gist = if is_shell { gist(catalog, &entry.subject, status.clone(), &own) } else { Vec::new() };
        let room = self.policy.0.names_chars.unwrap_or_default().min(entry.chars / CHARS_PER_NAME_CHAR);
        let names = if is_replaced || entry.kind == Some(Kind::Fetcher) { Vec::new() } else { self.names(&own, room) };
        let cleared =
            Cleared { subject: redact(catalog, &entry.subject), size, status, is_replaced, gist, names, hint };
        self.settings.context.spelling.marker(&Note::Cleared(cleared.into()))
    }

    /// The most frequent first, and one of those that differ only in their digits.
    fn names(&mut self, text: &str, mut room: u64) -> Vec<String> {
        let mut found = FxHashMap::default();
        for (place, name) in names(text).enumerate() {
            found.entry(name).or_insert((Reverse(0), place)).0.0 += 1;
        }
        let mut found: Vec<_> = found.into_iter().collect();
        found.sort_unstable_by_key(|(_, order)| *order);
        let (mut shapes, mut chosen) = (FxHashSet::default(), Vec::new());
        for (name, _) in found {
            let is_word = name.len() <= NAME_BYTES && !name.starts_with(|letter: char| letter.is_ascii_digit());
            if !is_word || self.named.contains(name) || !shapes.insert(name.replace(char::is_numeric, "")) {
                continue;
            }
            let Some(left) = room.checked_sub(name.len() as u64 + 1) else { break };
            room = left;
            self.named.insert(name.into());
            chosen.push(name.into());
        }
        chosen
    }
}

/// A log's first causes and its verdict. Any other output has none.
fn gist(catalog: &Catalog, command: &str, status: Option<Status>, output: &str) -> Vec<String> {
    // Only a plan that cuts says what its lines are.
    let max_chars = Limits::default().max_chars.min(output.chars().count() * 3 / 4);
    let request = Request {
        command: command.into(),
        status,
        limits: Limits { max_chars, ..Limits::default() },
        ..Request::default()
    };
    let plan = reduce(catalog, &request, output.as_bytes());
    let of_role = |role| plan.lines().filter(move |line| line.role == role);
    let (mut seen, mut previous, mut errors) = (FxHashSet::default(), None, Vec::new());
    for line in of_role(Role::Error) {
        // A line that follows another may only go on about the same cause.
        let goes_on = previous.replace(line.number) == Some(line.number - 1);
        errors.extend(seen.insert(&line.text).then_some((goes_on, line)));
    }
    errors.sort_by_key(|(goes_on, _)| *goes_on);
    let verdicts: Vec<_> = of_role(Role::Verdict).collect();
    let causes = errors.into_iter().map(|(_, line)| line).take(CAUSE_LINES);
    let mut lines: Vec<_> = causes.chain(verdicts.into_iter().rev().take(VERDICT_LINES)).collect();
    lines.sort_by_key(|line| line.number);
    lines.into_iter().map(|line| short(&line.text)).collect()
}

fn short(line: &str) -> String {
    let words = line.split_whitespace().collect::<Vec<_>>().join(" ");
    if words.chars().count() <= LINE_CHARS { words } else { words.chars().take(LINE_CHARS).chain(['…']).collect() }
}
