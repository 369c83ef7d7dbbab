//! The outline of JSON: the keys and array lengths past the page, and the elements that stand out.

mod prose;
mod siblings;
mod survey;

use std::collections::BTreeSet;

use self::prose::Prose;
use self::survey::Survey;
use super::room::{Room, clip};
use crate::plan::{Counting, JsonValue, Outline, Piece};
use crate::text::json::{Kind, Parser, Position};

/// Text that is JSON for this long is a broken or truncated document, and not a log that opens with a bracket.
const MIN_VALID_BYTES: u64 = 500;
/// How far into the document a string that ends the page is quoted.
const STRING_REACH: usize = 4_000;
/// Deeper parts are named only while the outline is shorter than this.
const ENOUGH_PARTS: usize = 24;

/// A value that the outline may name.
struct Part {
    path: String,
    kind: Kind,
    count: u64,
    preview: String,
    depth: usize,
    /// Whether it stands in no array.
    is_member: bool,
    start: Position,
    end: Position,
}

/// An element that reports an error, or differs from its siblings.
struct Finding {
    path: String,
    line: u64,
    end: u64,
    preview: String,
    remark: String,
}

pub struct JsonOutline<'c> {
    parser: Parser,
    survey: Survey<'c>,
    prose: Prose,
    documents: u64,
}

impl<'c> JsonOutline<'c> {
    pub fn new(error_words: Vec<&'c str>, page_bytes: usize, lines_before: u64) -> Self {
        let survey = Survey::new(error_words, page_bytes);
        Self { parser: Parser::new(lines_before), survey, prose: Prose::default(), documents: 0 }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        self.parser.push(chunk, &mut |token, at| self.survey.token(token, at));
        if self.starts_as_json() || !self.parser.is_broken() {
            self.prose.push(chunk);
        }
    }

    /// Whether its strings hold a text that somebody wrote, such as the body of an issue.
    pub fn holds_prose(&mut self) -> bool {
        self.starts_as_json() && self.prose.is_wanted(self.survey.hits.lines())
    }

    pub fn starts_as_json(&self) -> bool {
        self.parser.valid_bytes() >= MIN_VALID_BYTES
    }

    /// `None` unless the text was whole JSON.
    pub fn finish(mut self) -> Option<Self> {
        self.documents = self.survey.finish();
        (self.parser.is_whole() && !self.survey.has_overlong_path()).then_some(self)
    }

    /// The first line of the text that follows the documents.
    pub fn trailer(&self) -> Option<u64> {
        self.parser.trailer
    }

    /// Where to end a page that has room for `bytes`: after the outermost value that ends in its second half.
    pub fn page_end(&self, bytes: usize) -> Option<usize> {
        let bytes = bytes as u64;
        let within = self.survey.ends.iter().rev().filter(|(offset, _)| *offset <= bytes);
        let late = within.clone().filter(|(offset, _)| *offset >= bytes / 2).min_by_key(|(_, depth)| *depth);
        late.or(within.clone().next()).map(|&(offset, _)| offset as usize)
    }

    /// The path of a value that is worth reading, and that no page shows.
    pub fn example_path(&self, page_bytes: usize) -> Option<String> {
        let findings = self.survey.errors.iter().chain(&self.survey.odd_ones);
        let found = findings.filter(|finding| finding.end > page_bytes as u64).map(|finding| finding.path.clone());
        let arrays = self.survey.parts.iter().filter(|part| part.kind == Kind::Array && part.count > 0);
        let last_element =
            arrays.max_by_key(|part| part.count).map(|part| format!("{}[{}]", part.path, part.count - 1));
        let last_member = self.survey.parts.iter().rfind(|part| part.depth == 2).map(|part| part.path.clone());
        let last_document = (self.documents > 1).then(|| format!("[{}]", self.documents - 1));
        // A path with quotes would need escapes, which differ from host to host.
        let mut paths = found.chain(last_document).chain(last_element).chain(last_member).chain([String::new()]);
        paths.find(|path| !path.contains('"') && !self.parser.is_loose).map(|path| self.spelt(&path))
    }

    /// What stands for the bytes after `shown`. Errors and odd elements may take `for_findings` of the room.
    pub fn notes(&self, head: &[u8], shown: usize, mut room: Room, mut for_findings: Room) -> Vec<Piece> {
        let shown = shown as u64;
        let (mut named, mut left_out) = (BTreeSet::new(), self.survey.unnamed_errors);
        let mut findings = Vec::new();
        for finding in each_remark_once_first(&self.survey.errors).chain(each_remark_once_first(&self.survey.odd_ones))
        {
            let Finding { path, line, end, preview, remark } = finding;
            if *end > shown && named.insert(path) {
                let (path, remark, preview) = (self.spelt(path), remark.clone(), preview.clone());
                let fitting = for_findings.fill([Outline::Odd { path, line: *line, remark, preview }.into()]);
                left_out += u64::from(fitting.is_empty());
                findings.extend(fitting);
            }
        }
        let more = (left_out > 0).then(|| Outline::MoreOdd(left_out).into());
        findings.extend(more);
        let findings = room.fill(findings);

        let documents = (self.documents > 1).then(|| {
            let whole = self.survey.ends.iter().filter(|&&(offset, depth)| depth == 1 && offset <= shown).count();
            Outline::Documents { count: self.documents, shown: whole }.into()
        });
        let mut notes = room.fill(documents);
        notes.extend(room.fill(self.parts(shown, room)));
        notes.extend(room.fill(self.next_string(head, shown, room)));
        notes.extend(self.survey.hits.clone().outline(Counting::Hits, room, room));
        [notes, findings].concat()
    }

    /// Where a long string ends the page early, the room that the page could not use shows its start.
    fn next_string(&self, head: &[u8], shown: u64, room: Room) -> Option<Piece> {
        let next =
            self.survey.parts.iter().find(|part| part.end.offset > shown).filter(|part| part.kind == Kind::String)?;
        let start = next.start.offset as usize;
        let width =
            (room.chars / 2).min(STRING_REACH).checked_sub(start).filter(|&width| width > 2 * next.preview.len())?;
        let text = String::from_utf8_lossy(head.get(start..head.len().min(next.end.offset as usize))?);
        Some(Outline::String { path: self.spelt(&next.path), start: clip(&text, width) }.into())
    }

    /// The outermost parts that end after `shown`, in their order.
    fn parts(&self, shown: u64, mut room: Room) -> Vec<Piece> {
        let mut parts: Vec<&Part> = self.survey.parts.iter().filter(|part| part.end.offset > shown).collect();
        parts.sort_by_key(|part| (part.start.offset >= shown, part.depth, part.start.offset));
        let mut notes = Vec::new();
        for part in parts {
            let is_top = part.depth <= 2 && part.is_member;
            if is_top || notes.len() < ENOUGH_PARTS {
                let note = self.describe(part, shown).into();
                notes.extend(room.fill([note]).into_iter().map(|note| (part.start.offset, note)));
            }
        }
        notes.sort_by_key(|(offset, _)| *offset);
        notes.into_iter().map(|(_, note)| note).collect()
    }

    fn describe(&self, part: &Part, shown: u64) -> Outline {
        let within = part.start.offset..=shown;
        let whole =
            self.survey.ends.iter().filter(|(offset, depth)| *depth == part.depth + 1 && within.contains(offset));
        let value = match part.kind {
            Kind::Array => JsonValue::Array { elements: part.count },
            Kind::Object => JsonValue::Object { keys: part.count },
            _ if part.preview.ends_with('…') => {
                JsonValue::LongString { bytes: part.end.offset - part.start.offset - 2 }
            }
            _ => JsonValue::Short,
        };
        let (path, preview) = (self.spelt(&part.path), part.preview.clone());
        Outline::Value { path, line: part.start.line, value, preview, shown: whole.count() }
    }

    /// As `jq` writes a path. A lone document is not an element of anything.
    fn spelt(&self, path: &str) -> String {
        let path = path.strip_prefix("[0]").filter(|_| self.documents == 1).unwrap_or(path);
        if path.starts_with('.') { path.into() } else { format!(".{path}") }
    }
}

/// One finding for each remark, then the others.
fn each_remark_once_first(findings: &[Finding]) -> impl Iterator<Item = &Finding> {
    let mut made = BTreeSet::new();
    let (firsts, repeats): (Vec<_>, Vec<_>) = findings.iter().partition(|finding| made.insert(&finding.remark));
    firsts.into_iter().chain(repeats)
}
