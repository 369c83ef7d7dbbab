//! Follows the tokens of a document, and notes what its outline may name.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::siblings::{MAX_TRAITS, Siblings, Trait};
use super::{Finding, Part};
use crate::page::listed::{is_word, names_file};
use crate::page::paths::Paths;
use crate::page::room::clip;
use crate::text::json::{Kind, Position, Token};

/// Inside an array, only a value of this size is named on its own.
const LARGE_BYTES: u64 = 1_000;
/// The members of one object, and the elements of one array, that are named past the page.
const MAX_NAMED_MEMBERS: usize = 200;
const MAX_NAMED_ELEMENTS: usize = 12;
/// With more parts than this, the deepest are given up.
const MAX_PARTS: usize = 8_192;
const MAX_PATH_BYTES: usize = 1_000;
const MAX_FINDINGS: usize = 200;
/// So many elements of an inner array also count among the traits of the element that holds it.
const INNER_ELEMENTS: u64 = 2;
/// The objects that are named for one and the same error.
const EXAMPLES: u64 = 12;
const PREVIEW_CHARS: usize = 140;
/// A string that is named on its own may be the one that was wanted, such as the text of a comment.
const STRING_CHARS: usize = 250;
const VALUE_CHARS: usize = 60;
const ERROR_CHARS: usize = 160;

/// An object or array that has not ended.
struct Open {
    kind: Kind,
    start: Position,
    path_bytes: usize,
    count: u64,
    named: usize,
    /// Its first scalars, as JSON.
    preview: String,
    /// The start of its first object or array, which stands for it if it has no scalars.
    inner_preview: String,
    /// The first of its members that reports an error.
    error: Option<String>,
    /// The file that it names, and whether it has a line number. With both it is a hit.
    place: (Option<String>, bool),
    /// The key under which it stands.
    key: String,
    /// If it is an element, what it is compared by; if it is an array, those of its elements.
    traits: Vec<(Trait, String)>,
    form: u64,
    siblings: Siblings,
}

/// Several documents in a row count as the elements of one array, which is `open[0]`.
pub struct Survey<'c> {
    error_words: Vec<&'c str>,
    page_bytes: u64,
    open: Vec<Open>,
    path: String,
    key: String,
    max_depth: usize,
    error_counts: BTreeMap<String, u64>,
    /// Where values end within the page's reach, and how deep they lie.
    pub ends: Vec<(u64, usize)>,
    pub parts: Vec<Part>,
    pub errors: Vec<Finding>,
    pub odd_ones: Vec<Finding>,
    /// How many objects report an error, past the page's reach and beyond those in `errors`.
    pub unnamed_errors: u64,
    pub hits: Paths,
}

impl<'c> Survey<'c> {
    pub fn new(error_words: Vec<&'c str>, page_bytes: usize) -> Self {
        let (path, key, error_counts, ends, parts, errors, odd_ones) = Default::default();
        Self {
            error_words,
            page_bytes: page_bytes as u64,
            open: vec![Open::new(Kind::Array, Position::default(), 0, String::new())],
            path,
            key,
            max_depth: usize::MAX,
            error_counts,
            ends,
            parts,
            errors,
            odd_ones,
            unnamed_errors: 0,
            hits: Paths::default(),
        }
    }

    /// Whether it has given up, since every part and finding holds its path.
    pub fn has_overlong_path(&self) -> bool {
        self.path.len() > MAX_PATH_BYTES
    }

    pub fn token(&mut self, token: Token, at: Position) {
        if self.has_overlong_path() {
            return;
        }
        match token {
            Token::Key(key) => key.clone_into(&mut self.key),
            Token::Abandon => {
                self.open.truncate(1);
                self.key.clear();
            }
            Token::Open(kind) => {
                self.extend_path();
                self.open.push(Open::new(kind, at, self.path.len(), std::mem::take(&mut self.key)));
            }
            Token::Scalar { kind, text, bytes } => {
                self.extend_path();
                let start = Position { offset: at.offset - bytes, ..at };
                let mut value = Open::new(kind, start, self.path.len(), std::mem::take(&mut self.key));
                value.preview = text.into();
                self.end(value, at);
            }
            Token::Close => {
                if let Some(value) = self.open.pop() {
                    self.path.truncate(value.path_bytes);
                    self.end(value, at);
                }
            }
        }
    }

    /// The number of documents.
    pub fn finish(&mut self) -> u64 {
        let root = &mut self.open[0];
        self.odd_ones.splice(..0, std::mem::take(&mut root.siblings).odd_ones(root.count));
        root.count
    }

    fn extend_path(&mut self) {
        let Some(parent) = self.open.last() else { return };
        self.path.truncate(parent.path_bytes);
        let name = self.key.trim_matches('"');
        let is_plain = name.starts_with(|first: char| !first.is_ascii_digit())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        match parent.kind {
            Kind::Array => write!(self.path, "[{}]", parent.count),
            _ if is_plain => write!(self.path, ".{name}"),
            _ => write!(self.path, "[{}]", self.key),
        }
        .ok();
    }

    fn end(&mut self, mut value: Open, at: Position) {
        let depth = self.open.len();
        let is_in_reach = at.offset <= self.page_bytes;
        if is_in_reach {
            self.ends.push((at.offset, depth));
        }
        self.note_part(&value, at);
        self.note_error(&mut value, at);
        self.note_hit(&value);
        // The oddities of a long array count for more than those of the short ones inside it.
        let odd_ones = std::mem::take(&mut value.siblings).odd_ones(value.count);
        if !odd_ones.is_empty() {
            let place = if at.offset - value.start.offset > self.page_bytes / 8 { 0 } else { self.odd_ones.len() };
            self.odd_ones.splice(place..place, odd_ones);
            self.odd_ones.truncate(MAX_FINDINGS);
        }
        self.compare(&mut value, at);

        let error = self.error_in(&value);
        let Some(parent) = self.open.last_mut() else { return };
        parent.count += 1;
        parent.error = parent.error.take().or(error);
        let colon = if value.key.is_empty() { "" } else { ": " };
        if value.is_container() && parent.count == 1 {
            parent.inner_preview = format!("{}{colon}{}", value.key, value.shown());
        } else if !value.is_container() && parent.preview.len() < PREVIEW_CHARS {
            let comma = if parent.preview.is_empty() { "" } else { ", " };
            write!(parent.preview, "{comma}{}{colon}{}", value.key, clip(&value.preview, VALUE_CHARS)).ok();
        }
    }

    fn note_part(&mut self, value: &Open, at: Position) {
        let (depth, bytes) = (self.open.len(), at.offset - value.start.offset);
        let is_in_array = self.open[0].count > 0 || self.open[1..].iter().any(|open| open.kind == Kind::Array);
        let Some(parent) = self.open.last_mut() else { return };
        let most = if parent.kind == Kind::Array { MAX_NAMED_ELEMENTS } else { MAX_NAMED_MEMBERS };
        if (is_in_array && bytes < LARGE_BYTES) || depth > self.max_depth || parent.named >= most {
            return;
        }
        parent.named += usize::from(at.offset > self.page_bytes);
        let (path, kind, count, start) = (self.path.clone(), value.kind, value.count, value.start);
        self.parts.push(Part {
            path,
            kind,
            count,
            preview: value.shown(),
            depth,
            is_member: !is_in_array,
            start,
            end: at,
        });
        while self.parts.len() > MAX_PARTS {
            self.max_depth = self.parts.iter().map(|part| part.depth).max().unwrap_or(1) - 1;
            self.parts.retain(|part| part.depth <= self.max_depth);
        }
    }

    fn note_hit(&mut self, value: &Open) {
        if let (Some(file), true) = &value.place {
            self.hits.add(file, value.start.line);
        }
        let Some((file, has_line)) = self.open.last_mut().map(|parent| &mut parent.place) else { return };
        let text = value.preview.trim_matches('"');
        match value.kind {
            Kind::String if file.is_none() && is_word(text) && names_file(text) => *file = Some(text.into()),
            Kind::Word => *has_line |= value.key.starts_with("\"line"),
            _ => {}
        }
    }

    /// A key that names an error and has a value, or a value that is or starts with such a word.
    fn error_in(&self, value: &Open) -> Option<String> {
        let is_error_word = |word: &str| self.error_words.iter().any(|known| known.eq_ignore_ascii_case(word));
        let is_set = match value.kind {
            Kind::Object | Kind::Array => value.count > 0,
            _ => !["null", "false", "0", "\"\""].contains(&value.preview.as_str()),
        };
        let label = value.preview.trim_matches('"').split(':').next().unwrap_or_default();
        let reports =
            is_set && is_error_word(value.key.trim_matches('"')) || value.kind == Kind::String && is_error_word(label);
        let colon = if value.key.is_empty() { "" } else { ": " };
        reports.then(|| format!("{}{colon}{}", value.key, clip(&value.shown(), ERROR_CHARS)))
    }

    fn note_error(&mut self, value: &mut Open, at: Position) {
        let Some(error) = value.error.take() else { return };
        if at.offset > self.page_bytes {
            let is_full = self.error_counts.len() >= MAX_FINDINGS && !self.error_counts.contains_key(&error);
            let count =
                if is_full { &mut EXAMPLES.clone() } else { self.error_counts.entry(error.clone()).or_default() };
            *count += 1;
            if *count > EXAMPLES {
                self.unnamed_errors += 1;
                return;
            }
        }
        self.errors.push(Finding { remark: format!("reports {error}"), ..value.finding(&self.path, at) });
    }

    /// Makes the value a trait of the nearest element around it, and hands a whole element to its array.
    fn compare(&mut self, value: &mut Open, at: Position) {
        let Some(array) = self.open.iter().rposition(|open| open.kind == Kind::Array) else { return };
        let outer = self.open[..array].iter().rposition(|open| open.kind == Kind::Array);
        if let Some(outer) = outer.filter(|_| self.open[array].count < INNER_ELEMENTS && !value.is_container()) {
            let holder = &mut self.open[outer + 1];
            let member = (Trait::Member(self.path[holder.path_bytes..].into()), clip(&value.preview, VALUE_CHARS));
            holder.traits.extend((holder.traits.len() < MAX_TRAITS - 1).then_some(member));
        }
        let within = self.open.get(array + 1).map_or("", |element| &self.path[element.path_bytes..]);
        let mut hasher = DefaultHasher::new();
        (within, value.kind).hash(&mut hasher);
        let member = (!value.is_container()).then(|| (Trait::Member(within.into()), clip(&value.preview, VALUE_CHARS)));
        let is_element = array + 1 == self.open.len();
        let element = self.open.get_mut(array + 1).unwrap_or(value);
        // A sum, so that the order of the keys does not count.
        element.form = element.form.wrapping_add(hasher.finish());
        element.traits.extend(member.filter(|_| element.traits.len() < MAX_TRAITS - 1));
        if is_element {
            let mut traits = std::mem::take(&mut value.traits);
            traits.insert(0, (Trait::Form, value.form.to_string()));
            self.open[array].siblings.add(traits, || value.finding(&self.path, at));
        }
    }
}

impl Open {
    fn new(kind: Kind, start: Position, path_bytes: usize, key: String) -> Self {
        let (count, named, preview, inner_preview, error, place, traits, form, siblings) = Default::default();
        Self {
            kind,
            start,
            path_bytes,
            count,
            named,
            preview,
            inner_preview,
            error,
            place,
            key,
            traits,
            form,
            siblings,
        }
    }

    fn is_container(&self) -> bool {
        matches!(self.kind, Kind::Object | Kind::Array)
    }

    fn shown(&self) -> String {
        let preview = match self.preview.as_str() {
            "" if self.count > 1 => clip(&format!("{}, …", self.inner_preview), PREVIEW_CHARS),
            "" => clip(&self.inner_preview, PREVIEW_CHARS),
            scalars => clip(scalars, PREVIEW_CHARS),
        };
        match self.kind {
            Kind::Object => format!("{{{preview}}}"),
            Kind::Array => format!("[{preview}]"),
            _ => clip(&self.preview, STRING_CHARS),
        }
    }

    fn finding(&self, path: &str, end: Position) -> Finding {
        Finding {
            path: path.into(),
            line: self.start.line,
            end: end.offset,
            preview: self.shown(),
            remark: String::new(),
        }
    }
}
