//! Holds the start of an output and an outline of all of it, and lays the two out within a budget.

use super::json::JsonOutline;
use super::minified::{LONG_LINE_BYTES, Shortener};
use super::own::{FolderNames, OwnFirst};
use super::room::{Room, clip};
use super::sought::Sought;
use super::text::TextOutline;
use crate::plan::{Gap, KeptLine, Outline, Piece, Role};
use crate::text::lines::Window;

/// Bounds the memory under a huge budget.
const MAX_PAGE_BYTES: usize = 2 << 20;
/// The part of the budget that an outline may take. The page gets what it leaves.
const OUTLINE_PERCENT: usize = 60;
/// The part that errors, totals and odd elements may take, within the outline's.
const FINDINGS_PERCENT: usize = 25;
const PASSES: usize = 6;
/// The line numbers in an outline grow a little when the page does.
const SLACK_CHARS: usize = 48;

pub struct Pager<'c> {
    page_bytes: usize,
    lines_before: u64,
    head: Vec<u8>,
    /// For a search, the same with its over-long lines shortened.
    shortener: Option<Shortener>,
    sought: Option<Sought>,
    text: TextOutline,
    own_first: OwnFirst<'c>,
    json: Option<JsonOutline<'c>>,
}

/// What an outline needs to know, wherever the page ends.
struct Rest<'r> {
    errors: &'r [KeptLine],
    last_line: u64,
    for_findings: Room<'r>,
}

impl<'c> Pager<'c> {
    pub fn new(page_chars: usize, lines_before: u64, folders: FolderNames<'c>) -> Self {
        // A code point takes at most four bytes.
        let page_bytes = page_chars.saturating_add(1).saturating_mul(4).min(MAX_PAGE_BYTES);
        let text = TextOutline::new(page_bytes, lines_before);
        let own_first = OwnFirst::new(folders, page_bytes, lines_before);
        Self { page_bytes, lines_before, head: Vec::new(), shortener: None, sought: None, text, own_first, json: None }
    }

    /// Over-long lines are then cut around what one of these operands matches.
    pub fn expect_hits(&mut self, operands: Vec<String>) {
        (self.shortener, self.sought) = (Some(Shortener::default()), Some(Sought::new(operands)));
    }

    pub fn expect_json(&mut self, error_words: Vec<&'c str>) {
        self.json = Some(JsonOutline::new(error_words, self.page_bytes / 4, self.lines_before));
    }

    /// Takes the bytes as they come.
    pub fn push(&mut self, chunk: &[u8]) {
        self.head.extend(&chunk[..chunk.len().min(self.page_bytes - self.head.len())]);
        if let (Some(shortener), Some(sought)) = (&mut self.shortener, &self.sought) {
            shortener.push(sought, chunk, self.page_bytes);
        }
        self.json.iter_mut().for_each(|json| json.push(chunk));
    }

    /// Takes the same output as plain lines.
    pub fn read(&mut self, window: &Window) {
        for line in window.lines().map(String::from_utf8_lossy) {
            self.text.line(&line, self.sought.as_ref());
            self.own_first.line(&line);
        }
    }

    pub fn starts_as_json(&self) -> bool {
        self.json.as_ref().is_some_and(JsonOutline::starts_as_json)
    }

    pub fn holds_prose(&mut self) -> bool {
        self.json.as_mut().is_some_and(JsonOutline::holds_prose)
    }

    pub fn lists_hits(&self) -> bool {
        self.text.is_of_paths() && self.text.is_of_hits()
    }

    /// For a listing that is crowded with dependencies, the size of the project's own lines.
    pub fn own_bytes(&self) -> Option<usize> {
        self.own_first.own_bytes().filter(|_| self.json.is_none() && !self.text.is_of_hits())
    }

    pub fn lists_paths(&self) -> bool {
        self.text.is_of_paths()
    }

    pub fn finish(mut self) -> Self {
        let is_json = self.starts_as_json();
        self.json = self.json.take().and_then(JsonOutline::finish);
        self.shortener = self.shortener.take().filter(|_| !is_json);
        if let (Some(shortener), Some(sought)) = (&mut self.shortener, &self.sought) {
            shortener.finish(sought);
            self.head = std::mem::take(&mut shortener.text);
        }
        self
    }

    pub fn json_path(&self) -> Option<String> {
        self.json.as_ref()?.example_path(self.page_bytes / 4)
    }

    /// `errors` are shown even if they stand past the page. `None` if `room` is too small for a line and a marker.
    pub fn pieces(&self, errors: &[KeptLine], lines: u64, page_chars: usize, room: Room) -> Option<Vec<Piece>> {
        if let Some(pieces) = self.own_bytes().and_then(|_| self.own_first.pieces(errors, &self.text.ending(), room)) {
            return Some(pieces);
        }
        let rest = Rest { errors, last_line: self.lines_before + lines, for_findings: room.percent(FINDINGS_PERCENT) };
        let (mut best, mut for_outline): (Option<(Vec<Piece>, usize)>, _) = (None, room.percent(OUTLINE_PERCENT));
        // A longer page leaves less to outline, and so room for a longer page.
        for _ in 0..PASSES {
            let mut for_page = room.less(for_outline);
            for_page.chars = for_page.chars.min(page_chars);
            let Some((page, bytes)) = self.page(for_page) else { break };
            let is_longer = best.as_ref().is_none_or(|(_, shown)| bytes > *shown);
            let Some(outline) = self.outline(&page, bytes, &rest, for_outline).filter(|_| is_longer) else { break };
            for_outline = room.needed_by(&outline);
            for_outline.chars += SLACK_CHARS;
            best = Some(([page, outline].concat(), bytes));
        }
        best.map(|(pieces, _)| pieces).filter(|pieces| room.holds(pieces))
    }

    /// The leading lines, and how many bytes of the head they show.
    fn page(&self, room: Room) -> Option<(Vec<Piece>, usize)> {
        let fitting = self.fitting_bytes(room);
        let line_end = |from: usize| memchr::memchr(b'\n', &self.head[from..]).map(|at| from + at);
        let end = match &self.json {
            // In indented JSON, only a comma follows a value on its line.
            Some(json) => json
                .page_end(fitting.saturating_sub(",\r".len()))
                .map(|end| line_end(end).filter(|&line_end| line_end - end <= ",\r".len()).unwrap_or(end)),
            // Where whole lines leave most of the room empty, the start of the next one fills it.
            None => memchr::memrchr(b'\n', &self.head[..self.head.len().min(fitting + 1)])
                .filter(|&end| end >= fitting / 2 || end + 1 == self.head.len()),
        };
        let end = Some(end.unwrap_or(fitting)).filter(|&end| end > 0)?;
        let mut text = String::from_utf8_lossy(&self.head[..end]).into_owned();
        if line_end(end) != Some(end) {
            text.push('…');
        }
        let lines = text.split('\n').zip(self.lines_before + 1..);
        Some((
            lines
                .map(|(text, number)| Piece::Line(KeptLine { number, text: text.into(), role: Role::Other }))
                .collect(),
            end,
        ))
    }

    /// How much of the head has room, if its last line then ends in an ellipsis.
    fn fitting_bytes(&self, room: Room) -> usize {
        let (mut bytes, mut chars) = (0, room.chars.saturating_sub(1));
        for line in self.head.split_inclusive(|&byte| byte == b'\n').take(room.lines) {
            let text = line.strip_suffix(b"\n").unwrap_or(line);
            let Some(left) = chars.checked_sub(1 + room.line_overhead()) else { break };
            let Some(left) = left.checked_sub(crate::plan::count_chars(text)) else {
                let valid = text.utf8_chunks().next().map_or("", |run| run.valid());
                return bytes + clip(valid, left).trim_end_matches('…').len();
            };
            (bytes, chars) = (bytes + line.len(), left);
        }
        bytes - usize::from(self.head[..bytes].ends_with(b"\n"))
    }

    fn outline(&self, page: &[Piece], bytes: usize, rest: &Rest, mut room: Room) -> Option<Vec<Piece>> {
        let shown = self.lines_before + page.len() as u64;
        let mut cuts = Vec::new();
        if self.head.get(bytes) != Some(&b'\n') {
            let start = memchr::memrchr(b'\n', &self.head[..bytes]).map_or(0, |at| at + 1);
            cuts.push(Outline::LineCut { line: shown, byte: bytes - start }.into());
        }
        let shortened = self.shortener.iter().flat_map(|it| &it.shortened).filter(|&&index| index < page.len()).count();
        if shortened > 0 {
            cuts.push(Outline::LinesShortened { lines: shortened as u64, over_bytes: LONG_LINE_BYTES }.into());
        }
        if self.json.is_some() && shown < rest.last_line {
            cuts.push(Piece::Gap(Gap { first: shown + 1, last: rest.last_line, tallies: Vec::new() }));
        }
        room.take(&cuts).then_some(())?;
        if let Some(first) = self.json.as_ref().and_then(JsonOutline::trailer) {
            cuts.extend(room.fill(self.text.quotes_from(first.max(shown + 1))));
        }
        cuts.extend(match &self.json {
            Some(json) => json.notes(&self.head, bytes, room, rest.for_findings),
            None => self.text.pieces(shown, rest.errors, room, rest.for_findings)?,
        });
        Some(cuts)
    }
}
