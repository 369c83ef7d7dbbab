//! Finds the secrets in one line. A pattern is compiled when a keyword first wakes it.

use std::ops::Range;

use once_cell::sync::OnceCell;
use regex::bytes::{Regex, RegexBuilder};

use super::keywords::Keywords;
use super::look::Look;
use super::visible::{INVISIBLE, Visible};
use super::{Found, MASK, Secret, Strength};
use crate::rule::automaton::Automaton;

/// A block whose end never comes stops after this many lines. The longest private keys have about 200.
const MAX_BLOCK_LINES: usize = 400;
/// A block also stops after this many lines in a row with nothing to mask: its opening was only quoted.
const MAX_IDLE_LINES: usize = 5;
/// How far past a secret `unless` may look. A bound keeps a long line with many matches linear.
const UNLESS_SIGHT: usize = 64;
/// A spared value may hold the next label, so this much of its end is searched again. This bound has the same purpose.
const RETRIED_BYTES: usize = 64;

pub fn compile(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern).unicode(false).build()
}

struct Pattern {
    source: String,
    compiled: OnceCell<Option<Regex>>,
    /// Most lines hold no secret, and this form says so at a fraction of the cost.
    quick: OnceCell<Option<Automaton>>,
}

impl Pattern {
    fn new(source: impl Into<String>) -> Self {
        Self { source: source.into(), compiled: OnceCell::new(), quick: OnceCell::new() }
    }

    fn may_match(&self, line: &[u8]) -> bool {
        let quick = self.quick.get_or_init(|| Automaton::lazy(&self.source));
        quick.as_ref().is_none_or(|quick| quick.find_end(line, true) != Ok(None))
    }

    fn regex(&self) -> Option<&Regex> {
        self.compiled.get_or_init(|| compile(&self.source).ok()).as_ref()
    }

    fn find(&self, text: &[u8], from: usize) -> Option<Range<usize>> {
        Some(self.regex()?.find_at(text, from)?.range())
    }
}

struct Shape {
    pattern: Pattern,
    unless: Option<Pattern>,
    until: Option<Pattern>,
    inside: Pattern,
    finds: Found,
}

impl Shape {
    fn new(secret: &Secret, finds: Found) -> Self {
        Self {
            pattern: Pattern::new(secret.pattern.as_str()),
            unless: secret.unless.as_ref().map(|unless| Pattern::new(format!("^(?:{})", unless.as_str()))),
            until: secret.until.as_deref().map(Pattern::new),
            inside: Pattern::new(secret.inside.as_deref().unwrap_or(".+")),
            finds,
        }
    }

    /// The matches of one of the shape's patterns that look like a secret and are not spared.
    fn hits(&self, pattern: &Pattern, text: &[u8], spares: impl Fn(&Range<usize>) -> bool) -> Vec<Hit> {
        let Some(regex) = pattern.may_match(text).then(|| pattern.regex()).flatten() else { return Vec::new() };
        let (mut hits, mut groups, mut from) = (Vec::new(), regex.capture_locations(), 0);
        while let Some(whole) = (from <= text.len()).then(|| regex.captures_read_at(&mut groups, text, from)).flatten()
        {
            let mut named = regex.capture_names().enumerate().skip(1);
            let group = named.find_map(|(index, name)| groups.get(index).map(|(start, end)| (start..end, name)));
            let (secret, name) = group.unwrap_or((whole.range(), None));
            let next = if Look::of_group(name).fits(&text[secret.clone()]) && !spares(&secret) {
                hits.push(Hit { start: whole.start(), secret: secret.clone(), found: self.finds, is_in_block: false });
                secret.end
            } else {
                secret.start.max(secret.end.saturating_sub(RETRIED_BYTES))
            };
            from = next.max(whole.start() + 1);
        }
        hits
    }

    fn spares(&self, text: &[u8], secret: &Range<usize>) -> bool {
        let seen = &text[secret.start..text.len().min(secret.end + UNLESS_SIGHT)];
        self.unless.as_ref().and_then(Pattern::regex).is_some_and(|unless| unless.is_match(seen))
    }
}

pub struct Hit {
    /// Where the match starts, label included.
    pub start: usize,
    pub secret: Range<usize>,
    pub found: Found,
    /// Whether it is one line of a secret that has several.
    pub is_in_block: bool,
}

/// A block that was opened on an earlier line.
#[derive(Clone, Copy)]
pub struct OpenBlock {
    shape: usize,
    lines: usize,
    idle_lines: usize,
}

pub struct Shapes {
    shapes: Vec<Shape>,
    /// What only looks like a secret. These are tried only on a line with a guess, and so need no keywords.
    harmless: Vec<Shape>,
    /// The keywords, followed by the invisible marks. `None` wakes every shape on every line.
    wakers: Option<Keywords>,
    shape_of_keyword: Vec<usize>,
    without_keywords: Vec<usize>,
}

impl Shapes {
    /// A shape that finds `Nothing` is one of harmless text.
    pub fn new<'s>(secrets: impl IntoIterator<Item = (&'s Secret, Found)>) -> Self {
        let (harmless, secrets): (Vec<_>, Vec<_>) = secrets.into_iter().partition(|it| it.1 == Found::Nothing);
        let harmless = harmless.into_iter().map(|(secret, finds)| Shape::new(secret, finds)).collect();
        let (mut shapes, mut keywords) = (Vec::new(), Vec::new());
        let (mut shape_of_keyword, mut without_keywords) = (Vec::new(), Vec::new());
        for (index, (secret, finds)) in secrets.into_iter().enumerate() {
            keywords.extend(secret.keywords.iter().map(|keyword| keyword.as_bytes()));
            shape_of_keyword.resize(keywords.len(), index);
            if secret.keywords.is_empty() {
                without_keywords.push(index);
            }
            shapes.push(Shape::new(secret, finds));
        }
        keywords.extend(INVISIBLE);
        let wakers = Keywords::new(&keywords);
        if wakers.is_none() {
            without_keywords = (0..shapes.len()).collect();
        }
        Self { shapes, harmless, wakers, shape_of_keyword, without_keywords }
    }

    /// One or more positions in each line of `lines` that may hold a secret, in order.
    pub fn suspects(&self, lines: &[u8]) -> Vec<usize> {
        let mut places = Vec::new();
        let mut collect = |find: &dyn Fn(&[u8]) -> Option<usize>| {
            let mut from = 0;
            while let Some(at) = lines.get(from..).and_then(find).map(|at| from + at) {
                places.push(at);
                from = memchr::memchr(b'\n', &lines[at..]).map_or(lines.len(), |end| at + end) + 1;
            }
        };
        if let Some(wakers) = self.wakers.as_ref().map(|wakers| wakers.finder_for(lines)) {
            collect(&|text| wakers.find(text).map(|found| found.start()));
        }
        for &shape in &self.without_keywords {
            let pattern = &self.shapes[shape].pattern;
            // Line by line, so that anchors and negated classes mean what they mean in `find`.
            collect(&|text| {
                let mut start = 0;
                memchr::memchr_iter(b'\n', text).chain([text.len()]).find_map(|end| {
                    let line = std::mem::replace(&mut start, end + 1);
                    pattern.may_match(text[line..end].trim_ascii_end()).then_some(line)
                })
            });
        }
        places.sort_unstable();
        places
    }

    /// The secrets of a line, in order of their place.
    pub fn find(&self, line: &[u8], strength: Strength, block: &mut Option<OpenBlock>) -> Vec<Hit> {
        let visible = Visible::of(line);
        let text = visible.text.trim_ascii_end();
        let mut hits = Vec::new();
        if let Some(open) = block.take() {
            *block = self.continue_block(open, text, 0, &mut hits);
        }
        for index in self.woken(text) {
            let shape = &self.shapes[index];
            if shape.finds == Found::Guesses && strength == Strength::Certain {
                continue;
            }
            let found = shape.hits(&shape.pattern, text, |secret| shape.spares(text, secret));
            let Some(until) = &shape.until else {
                hits.extend(found);
                continue;
            };
            // A guess must not end the masking of a private key.
            if block.is_some_and(|open| self.shapes[open.shape].finds > shape.finds) {
                continue;
            }
            let mut closed_at = 0;
            for opening in found {
                let from = opening.secret.end;
                if from < closed_at {
                    continue;
                }
                let Some(end) = until.find(text, from) else {
                    let open = OpenBlock { shape: index, lines: 0, idle_lines: 0 };
                    *block = self.continue_block(open, text, from, &mut hits);
                    break;
                };
                hits.push(Hit { secret: from..end.start, ..opening });
                closed_at = end.end;
            }
        }
        hits.retain(|hit| !hit.secret.is_empty() && !is_masked(text, &hit.secret));
        self.drop_wrong_guesses(text, &mut hits);
        for hit in &mut hits {
            hit.start = visible.source(&(hit.start..hit.start + 1)).start;
            hit.secret = visible.source(&hit.secret);
        }
        hits.sort_unstable_by_key(|hit| hit.secret.start);
        hits
    }

    fn drop_wrong_guesses(&self, text: &[u8], hits: &mut Vec<Hit>) {
        for shape in &self.harmless {
            if hits.iter().all(|hit| hit.found != Found::Guesses) {
                return;
            }
            let spared = shape.hits(&shape.pattern, text, |value| shape.spares(text, value));
            hits.retain(|Hit { secret, found, .. }| {
                let next = spared.partition_point(|value| value.secret.end < secret.end);
                *found != Found::Guesses || spared.get(next).is_none_or(|value| value.secret.start > secret.start)
            });
        }
    }

    fn woken(&self, text: &[u8]) -> Vec<usize> {
        let mut woken = self.without_keywords.clone();
        for found in self.wakers.iter().flat_map(|wakers| wakers.finder_for(text).find_overlapping_iter(text)) {
            let shape = self.shape_of_keyword.get(found.pattern().as_usize());
            woken.extend(shape.filter(|shape| !woken.contains(shape)));
        }
        woken
    }

    fn continue_block(&self, open: OpenBlock, text: &[u8], from: usize, hits: &mut Vec<Hit>) -> Option<OpenBlock> {
        let shape = &self.shapes[open.shape];
        let end = shape.until.as_ref().and_then(|until| until.find(text, from));
        let before = hits.len();
        let body = &text[from..end.as_ref().map_or(text.len(), |end| end.start)];
        let placed = |hit: Hit| Hit {
            start: from + hit.start,
            secret: from + hit.secret.start..from + hit.secret.end,
            is_in_block: true,
            ..hit
        };
        hits.extend(shape.hits(&shape.inside, body, |_| false).into_iter().map(placed));
        let idle_lines = if hits.len() == before { open.idle_lines + 1 } else { 0 };
        let goes_on = end.is_none() && open.lines < MAX_BLOCK_LINES && idle_lines <= MAX_IDLE_LINES;
        goes_on.then_some(OpenBlock { lines: open.lines + 1, idle_lines, ..open })
    }
}

/// Whether an earlier redaction left this. A pattern may stop short of the mask's closing bracket.
fn is_masked(text: &[u8], secret: &Range<usize>) -> bool {
    secret.len() <= MASK.len() && text[secret.start..].starts_with(MASK.as_bytes())
}
