//! Names every failing test and every place that needs a fix: each file first, then as many places as fit.

use rustc_hash::{FxHashMap, FxHashSet};

use super::diagnostics::Anchor;
use super::place::{Opening, subject_file};
use super::weights::work as weight;
use super::within::why_of;
use super::{FEW, Form, Need, Ranker, Situation, Why, fading};
use crate::plan::count_chars;
use crate::read::line::Step;
use crate::read::tone::Tone;
use crate::rule::pattern::Mark;
use crate::rule::{Keep, LineRole};
use crate::text::tokens::hash;

/// No result has room for more.
const MAX_ENTRIES: usize = 400;

/// What names one thing to do.
enum Entry {
    /// The line with this index has a place in the file with this hash.
    Place(usize, u64),
    Name(usize),
    /// The line tells of the same error as others, about another id or value.
    Value(usize),
}

impl Ranker<'_, '_> {
    pub(super) fn rank_work(&mut self, anchors: &[Anchor]) {
        let listed = self.rank_lists();
        let is_lint = self.is_lint(anchors);
        let is_due = |anchor: &&Anchor| match anchor.diagnostic.tone {
            Tone::Error => true,
            Tone::Trouble => self.run.situation != Situation::Success || is_lint,
            _ => is_lint,
        };
        let reported = anchors.iter().filter(|anchor| self.is_reported(anchor));
        let tools: FxHashSet<_> = reported.map(|anchor| self.tool_of(anchor.title)).collect();
        let mut due: Vec<&Anchor> = anchors.iter().filter(is_due).collect();
        due.sort_by_key(|anchor| anchor.title);
        let entries = due.iter().filter_map(|anchor| Some((self.entry(anchor)?, why_of(anchor.diagnostic.tone))));
        let entries: Vec<_> = entries.chain(self.loose_places().map(|entry| (entry, Why::Example))).collect();

        let (mut files, mut values, mut places) = (FxHashSet::default(), 0, 0);
        let mut files_of_tool: FxHashMap<_, u64> = FxHashMap::default();
        for (entry, why) in entries {
            let (Entry::Place(index, _) | Entry::Name(index) | Entry::Value(index)) = entry;
            let tool = self.tool_of(index);
            let is_guess = why == Why::Example && self.run.situation != Situation::Failure;
            let need = if is_guess { Need::Possible } else { Need::Certain };
            match entry {
                Entry::Place(index, file) if files.insert((tool, file)) => {
                    let count = files_of_tool.entry(tool).and_modify(|count| *count += 1).or_insert(1);
                    let is_early = *count <= FEW && why == Why::Error && tools.iter().any(|&other| other != tool);
                    self.enlist(index, if is_early { weight::EARLY_FILE } else { weight::FILE }, why, need);
                }
                _ if places > MAX_ENTRIES => {}
                Entry::Place(index, _) => self.enlist(index, weight::PLACE, why, need),
                Entry::Name(index) if self.is_named_in(index, &listed) => {}
                Entry::Name(index) => self.enlist(index, weight::NAME, why, need),
                Entry::Value(index) => {
                    self.enlist(index, weight::VALUE * fading(values, weight::VALUE_HALF), why, Need::Possible);
                    values += 1;
                }
            }
            places += 1;
        }
    }

    /// The rule that found the diagnostic which a line belongs to.
    fn tool_of(&self, index: usize) -> Option<usize> {
        let title = self.reading.pool.find(self.line(index).title, index)?;
        Some(self.reading.table(self.line(title))?.rule)
    }

    /// Warnings are what is to be done if there is no error, and the run failed or has little else to say.
    fn is_lint(&self, anchors: &[Anchor]) -> bool {
        let lines = anchors.iter().flat_map(|anchor| &anchor.lines).filter(|&&index| !self.line(index).is_blank);
        let is_all = || lines.count() as u64 * 2 >= self.reading.written_lines.min(self.scores.len() as u64);
        self.run.errors == 0 && (self.run.situation != Situation::Success || is_all())
    }

    /// A tool's own list of the failures names them without a marker between each two. Gives the text of such lists.
    fn rank_lists(&mut self) -> Vec<u8> {
        let is_listed = |&index: &usize| self.line(index).mark == Some(Mark::Test) && self.line(index).title.is_none();
        let listed: Vec<usize> = (0..self.scores.len()).filter(is_listed).take(MAX_ENTRIES).collect();
        listed.iter().for_each(|&index| self.enlist(index, weight::PLACE, Why::Wanted, Need::Certain));
        listed.iter().flat_map(|&index| self.body(index)).copied().collect()
    }

    fn is_named_in(&self, index: usize, listed: &[u8]) -> bool {
        let words = self.body(index).split(|byte| b" .:".contains(byte));
        let name = words.filter(|word| word.iter().any(u8::is_ascii_alphabetic)).max_by_key(|word| word.len());
        name.is_some_and(|name| memchr::memmem::find(listed, name).is_some())
    }

    fn entry(&self, anchor: &Anchor) -> Option<Entry> {
        let (title, diagnostic) = (self.line(anchor.title), anchor.diagnostic);
        let is_aside = title.keep.is_some_and(|keep| keep <= Keep::May) || title.step == Step::Passed;
        if is_aside || anchor.is_expected || anchor.is_logged || !diagnostic.new_text || diagnostic.is_status {
            return None;
        }
        let find = |is_it: &dyn Fn(usize) -> bool| anchor.lines.iter().copied().find(|&index| is_it(index));
        if let Some(name) = find(&|index| self.line(index).mark == Some(Mark::Test)) {
            return Some(Entry::Name(name));
        }
        if title.role == Some(LineRole::Failure) {
            return Some(Entry::Name(anchor.title));
        }
        let frame = find(&|index| self.line(index).role == Some(LineRole::Frame));
        let placed = [Some(anchor.title), frame].into_iter().flatten();
        match (
            placed.filter_map(|index| Some((index, Opening::of(self.body(index).trim_ascii())?))).next(),
            title.header,
        ) {
            (Some((index, place)), _) if diagnostic.new_place != Some(false) => {
                Some(Entry::Place(index, hash(place.file)))
            }
            (None, Some(header)) if diagnostic.is_ruled => {
                let header = self.body(self.reading.pool.find(Some(header), anchor.title)?);
                Some(Entry::Place(anchor.title, hash(Opening::of(header).map_or(header, |place| place.file))))
            }
            (None, _) if frame.is_none() && diagnostic.tone == Tone::Error => Some(Entry::Value(anchor.title)),
            _ => None,
        }
    }

    /// A linter that has no rule need not use an alarming word.
    fn loose_places(&self) -> impl Iterator<Item = Entry> {
        let is_lint = self.run.errors == 0 && self.run.passed_at.is_none();
        (0..self.scores.len()).filter(move |_| is_lint).filter_map(|index| {
            let line = self.line(index);
            let is_plain =
                line.title.is_none() && line.table.is_none() && line.keep.is_none() && line.step == Step::None;
            let body = Some(self.body(index)).filter(|_| is_plain)?;
            let first = body.split(|&byte| byte == b' ').find(|word| word.iter().any(u8::is_ascii_alphanumeric))?;
            let placed = Opening::of(body).map(|place| place.file).filter(|file| first.starts_with(file));
            let file = placed.or_else(|| subject_file(body).filter(|_| self.run.situation == Situation::Failure))?;
            Some(Entry::Place(index, hash(file)))
        })
    }

    fn enlist(&mut self, index: usize, value: f32, why: Why, need: Need) {
        if value > self.scores[index].value {
            let body = self.body(index);
            let first_id = || {
                memchr::memmem::find(body, b"::").and_then(|at| Some(at + memchr::memmem::find(&body[at..], b" - ")?))
            };
            let end = Opening::of(body)
                .map(|place| place.end)
                .or_else(first_id)
                .filter(|_| why != Why::Example || self.alike(self.line(index)) > FEW);
            if let Some(end) = end.filter(|_| self.line(index).diagnostic.is_none_or(|found| found.ordinal > 1)) {
                let text = self.reading.pool.text(index);
                // One more for the ellipsis.
                self.scores[index].form = Form::Entry(count_chars(&text[..text.len() - body.len() + end]) + 1);
            }
            // A place on a line of its own belongs to the finding that it is indented under.
            if self.line(index).title.is_none() {
                self.scores[index].heading =
                    self.reading.pool.find(self.line(index).parent, index).filter(|&above| above + 1 == index);
            }
            self.raise(index, value, why);
        }
        self.need(index, need);
    }
}
