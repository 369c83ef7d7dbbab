//! Claims lines by where they stand: around an error, or at either end.

use super::causes::{Class, Group};
use super::{FEW, Kind, Need, Ranker, Reach, Situation, Terms, Tier, Why};
use crate::text::tokens::{Kind as TokenKind, Tokens};

/// Where no rule knows an error's extent, these lines above and below it are taken for its own: at first, and in all.
const CLOSE: (usize, usize) = (2, 4);
const WIDE: (usize, usize) = (8, 16);
/// A shorter name is found by chance.
const MIN_NAME_BYTES: usize = 6;
const MAX_MENTIONS: usize = 3;

impl Ranker<'_, '_> {
    /// The end of a failure that no rule explains is as good a guess as any error in it.
    pub(super) fn claim_closing(&mut self, lines: usize, tier: Tier) {
        if self.run.situation == Situation::Failure && self.request.limits.tail_lines.is_none() {
            self.claim_end(self.all().rev(), lines, Why::Tail, Terms(tier, Reach::Budget, Need::Possible));
        }
    }

    /// Claims so many lines from an end, each beside the one before. Repeats use the allowance up quickly.
    pub(super) fn claim_end(&mut self, indices: impl Iterator<Item = usize>, lines: usize, why: Why, terms: Terms) {
        let (mut used, mut routine, mut last) = (0, 0, None);
        for index in indices {
            if used >= lines {
                break;
            }
            // A rule's errors are claimed on their merits, wherever they stand.
            let finding = self.lines[index].finding.map(|finding| &self.reading.findings[finding]);
            let is_ranked = finding.is_some_and(|it| {
                it.title.diagnostic.is_some_and(|it| it.is_ruled) || Some(it.title.number) < self.run.passed_at
            });
            if matches!(self.lines[index].kind, Kind::Blank | Kind::Noise | Kind::Passed) {
                continue;
            }
            let is_routine = (self.is_routine(index) || self.lines[index].kind == Kind::Repeat)
                && !(self.run.situation == Situation::Failure && self.is_in_short_list(index));
            used += if is_routine { 1 + lines / 6 } else { 1 };
            routine += usize::from(is_routine);
            if !is_ranked
                && (!is_routine || routine <= if self.run.situation == Situation::Failure { FEW / 2 } else { 1 })
            {
                self.claim([index], why, terms, last.replace(index));
            }
        }
    }

    /// Whether the lines that are like it end soon on both sides.
    fn is_in_short_list(&self, index: usize) -> bool {
        let is_alike = |other: &usize| {
            (self.is_routine(*other) || self.lines[*other].kind == Kind::Repeat) && self.reading.pool.follows(*other)
        };
        let above = (0..index).rev().take(3 * FEW).take_while(is_alike).count();
        above + (index..self.lines.len()).take(3 * FEW).take_while(is_alike).count() < 3 * FEW
    }

    /// The ends as the request asks for them: plain lines, noise or not.
    pub(super) fn claim_asked_ends(&mut self, head: Option<usize>, tail: Option<usize>) {
        let (limits, count) = (&self.request.limits, self.lines.len());
        let [head, tail] =
            [limits.head_lines.or(head), limits.tail_lines.or(tail)].map(|lines| lines.unwrap_or(0).min(count));
        let terms = Terms(Tier::Rest, Reach::Budget, Need::None);
        for distance in 0..head.max(tail) {
            if distance < tail {
                self.offer(
                    super::Wish::Lines(vec![count - 1 - distance]),
                    Why::Tail,
                    terms,
                    (distance > 0).then(|| count - distance),
                );
            }
            if distance < head {
                self.offer(super::Wish::Lines(vec![distance]), Why::Head, terms, distance.checked_sub(1));
            }
        }
    }

    /// The rest of each example, and the lines around those whose extent no rule knows.
    pub(super) fn claim_surroundings(&mut self, groups: &[Group], is_wide: bool) {
        let mut leading: Vec<_> = groups
            .iter()
            .flat_map(|group| {
                group.causes[..self.leading(group, groups).min(2 * FEW)]
                    .iter()
                    .enumerate()
                    .map(move |(turn, cause)| (turn, group, cause[0]))
            })
            .collect();
        leading.sort_by_key(|&(turn, ..)| turn);
        let examples: Vec<_> = leading
            .into_iter()
            .filter_map(|(_, group, finding)| Some((group, finding, self.example(finding)?)))
            .collect();
        let (reach, lines) = if is_wide { (WIDE, FEW..usize::MAX) } else { (CLOSE, 0..FEW) };
        for (group, finding, example) in &examples {
            let terms =
                Terms(Tier::Rest, Reach::Doubt, if group.class <= Class::Alarm { Need::Possible } else { Need::None });
            for &index in example.near.iter().skip(lines.start).take(lines.len()) {
                self.claim([index], Why::Detail, terms, Some(example.title));
            }
            let span = example.title..self.reading.lines_of(example.title).last().unwrap_or(example.title) + 1;
            let diagnostic = self.reading.findings[*finding].title.diagnostic.unwrap_or_default();
            if let Some(asked) = self.request.limits.context_lines {
                self.claim(
                    self.around(span, asked, asked).collect::<Vec<_>>(),
                    Why::Near,
                    Terms(Tier::Example, Reach::Budget, Need::None),
                    Some(example.title),
                );
            } else if (!diagnostic.is_ruled || diagnostic.is_status)
                && !group.is_work
                && (group.class <= Class::Alarm || (group.class == Class::Trouble && (is_wide || self.run.errors == 0)))
            {
                let is_wanted = self.run.situation == Situation::Failure || reach == CLOSE;
                let terms = Terms(Tier::Rest, if is_wanted { Reach::Doubt } else { Reach::Spare }, Need::None);
                self.claim_side(span.end..self.lines.len(), reach.1, terms, example.title);
                self.claim_side((0..span.start).rev(), reach.0, terms, example.title);
            }
        }
    }

    /// The lines on one side of an error, until noise or a run of repeats begins.
    fn claim_side(&mut self, indices: impl Iterator<Item = usize>, most: usize, terms: Terms, mut last: usize) {
        let mut used = 0;
        for index in indices.filter(|&index| !self.reading.line(index).is_blank) {
            if used >= most || matches!(self.lines[index].kind, Kind::Noise | Kind::Passed | Kind::Repeat) {
                break;
            }
            used += if self.in_flood[index] { most.div_ceil(2) } else { 1 };
            self.claim([index], Why::Near, terms, Some(std::mem::replace(&mut last, index)));
        }
    }

    /// An earlier line that names what an error is about may say what became of it.
    pub(super) fn claim_mentions(&mut self, groups: &[Group]) {
        let serious = groups.iter().filter(|group| group.class <= Class::Trouble);
        let examples = serious
            .flat_map(|group| &group.causes[..self.leading(group, groups).min(FEW)])
            .map(|cause| &self.reading.findings[cause[0]]);
        let said = examples.filter_map(|it| {
            Some((self.reading.pool.index_of(it.said_by.unwrap_or(it.title.number))?, it.held.filter(|_| it.is_test)))
        });
        let last = self
            .all()
            .rfind(|&index| self.line(index).wording.is_some())
            .filter(|_| self.run.situation == Situation::Failure);
        let is_open = !self.run.is_known_tool;
        let errors: Vec<_> =
            said.filter(|(_, test)| is_open || test.is_some()).take(FEW).chain(last.map(|last| (last, None))).collect();
        for (error, test) in errors {
            // What a test printed is its own affair.
            let earlier: Vec<usize> = match test {
                Some(title) => self
                    .reading
                    .lines_of(title)
                    .filter(|&index| index < error && !self.line(index).is_place() && self.line(index).keep.is_none())
                    .collect(),
                None => (0..error).collect(),
            };
            let terms = if test.is_some() {
                Terms(Tier::Census, Reach::Stretched, Need::Possible)
            } else {
                Terms(Tier::Rest, Reach::Doubt, Need::Possible)
            };
            let text = self.body(error);
            let names = Tokens::new(text)
                .filter(|token| matches!(token.kind, TokenKind::Name | TokenKind::Quoted | TokenKind::Path));
            for name in names
                .map(|token| bare(&text[token.start..token.end]))
                .filter(|name| name.len() >= MIN_NAME_BYTES)
                .take(FEW / 2)
            {
                let finder = memchr::memmem::Finder::new(name);
                let mentions: Vec<usize> = earlier
                    .iter()
                    .copied()
                    .filter(|&index| finder.find(self.body(index)).is_some())
                    .take(MAX_MENTIONS + 1)
                    .collect();
                for index in mentions
                    .iter()
                    .copied()
                    .filter(|&index| mentions.len() <= MAX_MENTIONS && (test.is_some() || self.is_loose(index)))
                    .collect::<Vec<_>>()
                {
                    self.lines[index].focus = finder.find(self.reading.pool.text(index));
                    self.claim([index], Why::Mentioned, terms, Some(error));
                }
            }
        }
    }
}

/// Without quotes, or the dots that make a path relative.
fn bare(name: &[u8]) -> &[u8] {
    let start = name.iter().position(u8::is_ascii_alphanumeric).unwrap_or(0);
    &name[start..name.iter().rposition(u8::is_ascii_alphanumeric).map_or(start, |last| last + 1)]
}
