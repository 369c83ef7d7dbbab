//! Proposes edited texts. A proposal may be wrong in an odd layout; the caller reads each one back.

use std::ops::Range;

use serde_json::Value;

use super::render;
use super::tree::{Entry, Node, Shape};

/// Replacements that do not overlap, in the order of the text.
pub type Splices = Vec<(Range<usize>, String)>;

#[derive(Clone, Copy)]
pub struct Source<'a>(pub &'a str);

impl Source<'_> {
    /// `None` if the ranges overlap or run backwards.
    pub fn spliced(self, splices: &Splices) -> Option<String> {
        let (mut text, mut at) = (String::new(), 0);
        for (range, replacement) in splices {
            text += self.0.get(at..range.start)?;
            text += replacement;
            at = Some(range.end).filter(|&end| end >= range.start)?;
        }
        Some(text + self.0.get(at..)?)
    }

    /// The places for a new entry in `mapping`, best first.
    pub fn insert_entry(self, mapping: Option<&Node>, is_root: bool, key: &str, value: &Value) -> Vec<Splices> {
        let at_end = |indent| self.lines_at(self.0.len(), &render::block_entry(key, value, indent));
        match mapping {
            Some(node @ Node { shape: Shape::Mapping { flow: true, entries }, .. }) => {
                let last = entries.last().map(|entry| entry.value.end);
                vec![vec![self.append_to_flow(node, last, render::inline_entry(key, value))]]
            }
            Some(node @ Node { shape: Shape::Mapping { .. }, .. }) => {
                let indent = self.column(node.start);
                let lines = render::block_entry(key, value, indent);
                let places = [self.next_line(node.end), self.line_start(node.start)];
                let beside = places.map(|at| self.lines_at(at, &lines));
                is_root.then(|| at_end(indent)).into_iter().chain(beside).map(|splice| vec![splice]).collect()
            }
            Some(null) if null.start < null.end => {
                // libyaml allows tabs in the blank lines after a value, but not once the value is gone.
                let blanks_end = self.0.len() - self.0[null.end..].trim_ascii_start().len();
                vec![vec![(null.start..blanks_end, self.0[null.end..blanks_end].replace('\t', " ")), at_end(0)]]
            }
            Some(null) => {
                let before_end_marker = self.lines_at(null.start, &render::block_entry(key, value, 0));
                vec![vec![at_end(0)], vec![before_end_marker]]
            }
            None => vec![vec![at_end(0)]],
        }
    }

    pub fn replace_value(self, entry: &Entry, in_flow: bool, value: &Value) -> Splices {
        let old = &entry.value;
        let below = if in_flow { Vec::new() } else { render::block(value, self.column(entry.key.start) + 2) };
        let inline = if below.is_empty() { format!(" {}", render::inline(value)) } else { String::new() };
        let is_block = matches!(old.shape, Shape::List { flow: false, .. } | Shape::Mapping { flow: false, .. });
        let mut splices = if is_block {
            vec![(entry.colon..entry.colon, inline), self.delete_lines(old.start..old.end)]
        } else if below.is_empty() && old.start < old.end {
            vec![(old.start..old.end, render::inline(value))]
        } else {
            vec![(entry.colon..old.end, inline)]
        };
        if !below.is_empty() {
            splices.push(self.lines_at(self.next_line(old.end), &below));
        }
        splices
    }

    pub fn append_item(self, list: &Node, item: &Value) -> Splices {
        match &list.shape {
            Shape::List { flow: true, items } => {
                vec![self.append_to_flow(list, items.last().map(|last| last.end), render::inline(item))]
            }
            _ => {
                let lead = &self.0[self.line_start(list.start)..list.start];
                let indent = &lead[..lead.len() - lead.trim_start().len()];
                let dash = if lead.trim() == "-" { lead.into() } else { format!("{indent}- ") };
                vec![self.lines_at(self.next_line(list.end), &[dash + &render::inline(item)])]
            }
        }
    }

    /// Deletes the child at `span` from the collection that is `owner`'s value.
    pub fn delete_child(self, owner: Option<&Entry>, collection: &Node, span: Range<usize>) -> Splices {
        let (flow, spans, empty): (_, Vec<_>, _) = match &collection.shape {
            Shape::List { flow, items } => (*flow, items.iter().map(|item| item.end).collect(), " []"),
            Shape::Mapping { flow, entries } => (*flow, entries.iter().map(|entry| entry.value.end).collect(), " {}"),
            _ => return Vec::new(),
        };
        if flow {
            return self.delete_from_flow(spans.into_iter().rfind(|&end| end <= span.start), span);
        }
        // A block collection without children would read as null.
        let emptied = owner.filter(|_| spans.len() == 1).map(|owner| (owner.colon..owner.colon, empty.into()));
        emptied.into_iter().chain([self.delete_lines(span)]).collect()
    }

    fn append_to_flow(self, collection: &Node, last_end: Option<usize>, text: String) -> (Range<usize>, String) {
        match last_end {
            // After a key without a value, libyaml refuses a comma that touches the colon.
            Some(end) if self.0[..end].ends_with(':') => (end..end, format!(" , {text}")),
            Some(end) => (end..end, format!(", {text}")),
            None => (collection.start + 1..collection.start + 1, text),
        }
    }

    fn delete_from_flow(self, previous_end: Option<usize>, span: Range<usize>) -> Splices {
        let comma_before = previous_end.and_then(|end| self.comma_after(end));
        let ranges = match (comma_before, self.comma_after(span.end)) {
            (Some(comma), _) if self.0.get(comma + 1..span.start).is_some_and(|gap| gap.trim().is_empty()) => {
                return vec![(comma..span.end, String::new())];
            }
            (_, Some(comma)) => {
                let spaces = self.0[comma + 1..].bytes().take_while(|&byte| byte == b' ').count();
                vec![span, comma..comma + 1 + spaces]
            }
            (Some(comma), None) => vec![comma..comma + 1, span],
            (None, None) => vec![span],
        };
        ranges.into_iter().map(|range| (range, String::new())).collect()
    }

    fn comma_after(self, mut at: usize) -> Option<usize> {
        loop {
            at = self.0.len() - self.0[at..].trim_start().len();
            if !self.0[at..].starts_with('#') {
                return self.0[at..].starts_with(',').then_some(at);
            }
            at = self.next_line(at);
        }
    }

    /// Inserts whole lines at the start of a line, or after a last line that has no line end.
    fn lines_at(self, at: usize, lines: &[String]) -> (Range<usize>, String) {
        let newline = self.newline();
        let text = lines.join(newline);
        (at..at, if self.line_start(at) == at { text + newline } else { format!("{newline}{text}") })
    }

    fn delete_lines(self, span: Range<usize>) -> (Range<usize>, String) {
        let (mut start, end) = (self.line_start(span.start), self.next_line(span.end));
        if self.line_start(end) != end {
            start = self.0[..start].strip_suffix(self.newline()).map_or(start, str::len);
        }
        (start..end, String::new())
    }

    fn newline(self) -> &'static str {
        let first = self.0.find(['\r', '\n']).map_or("", |at| &self.0[at..]);
        ["\r\n", "\r"].into_iter().find(|newline| first.starts_with(newline)).unwrap_or("\n")
    }

    fn line_start(self, at: usize) -> usize {
        self.0[..at].rfind(['\r', '\n']).map_or(0, |end| end + 1)
    }

    fn next_line(self, at: usize) -> usize {
        let Some(end) = self.0[at..].find(['\r', '\n']).map(|length| at + length) else { return self.0.len() };
        end + if self.0[end..].starts_with("\r\n") { 2 } else { 1 }
    }

    fn column(self, at: usize) -> usize {
        self.0[self.line_start(at)..at].chars().count()
    }
}
