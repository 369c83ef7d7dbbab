//! Works out an error's cause while its lines go by.

use rustc_hash::FxHashSet;

use super::groups::Groups;
use super::labeller::{BlockPart, Label};
use super::line::{Diagnostic, Line};
use super::template::{Template, Values};
use super::tokens::{hash, mix};
use super::tone::Tone;
use crate::rule::LineRole;

/// Different messages that make up a cause. More would split one cause by the length of its diff.
const MAX_MESSAGES: usize = 6;
/// Plain lines that stand for the cause of a failure that has no message.
const MAX_PLAIN: usize = 3;
/// Lines that a title such as `Failure:` introduces without indenting them.
const MAX_INTRODUCED: usize = 12;
/// Lines of a message that can stand, not indented, between its first line and its stack.
const MAX_STRAYS: usize = 3;
/// Places, names and texts remembered. Past this they are forgotten, and may count as new once more.
const MAX_SEEN: usize = 1 << 17;

/// The error or warning that is being read.
pub struct OpenDiagnostic {
    pub title: u64,
    pub latest: u64,
    pub writer: Option<u64>,
    pub indent: usize,
    /// A rule's block says where it ends; otherwise indentation does.
    pub is_block: bool,
    pub blanks: usize,
    /// Lines since its last, which are its own after all if a stack frame follows them.
    pub strays: usize,
    /// The title ends in a colon, so up to this many more lines of its paragraph are what it introduces.
    pub introduces: usize,
    is_introduction: bool,
    diagnostic: Diagnostic,
    /// The title names a test, and so says nothing about the cause.
    is_named: bool,
    first: Template,
    first_text: u64,
    stated_cause: Option<u64>,
    messages: Summary,
    plain: Summary,
    /// The innermost frame is the first or the last, depending on the language.
    frames: Option<(u64, u64)>,
}

/// Some lines' templates, folded together.
#[derive(Default)]
struct Summary {
    wordings: [u64; MAX_MESSAGES],
    count: usize,
    names: Option<u64>,
    values: Values,
}

impl Summary {
    fn add(&mut self, template: &Template, limit: usize) {
        if self.count < limit && !self.wordings[..self.count].contains(&template.wording) {
            self.wordings[self.count] = template.wording;
            self.count += 1;
            self.names = template.names.map(|names| mix(self.names.unwrap_or_default(), names)).or(self.names);
            template.values.as_slice().iter().for_each(|&value| self.values.push(value));
        }
    }

    fn wording(&self) -> u64 {
        self.wordings[..self.count].iter().copied().fold(0, mix)
    }
}

/// What can be new about a diagnostic whose cause is not.
enum Facet {
    FirstPlace,
    LastPlace,
    Names,
    Text,
    Body,
}

/// The causes seen so far.
#[derive(Default)]
pub struct Causes {
    pub groups: Groups,
    seen: FxHashSet<u64>,
}

impl OpenDiagnostic {
    pub fn new(
        line: &Line,
        label: &Label,
        template: &Template,
        body: &[u8],
        tone: Tone,
        header_place: Option<u64>,
    ) -> Self {
        let is_block = label.block_part == BlockPart::Opens;
        let is_named = line.role == Some(LineRole::Failure);
        let is_introduction = !is_block && body.trim_ascii_end().ends_with(b":");
        let mut messages = Summary::default();
        if !is_named {
            messages.add(template, MAX_MESSAGES);
        }
        Self {
            title: line.number,
            latest: line.number,
            writer: label.writer,
            indent: label.indent,
            is_block,
            blanks: 0,
            strays: 0,
            introduces: if is_introduction { MAX_INTRODUCED } else { 0 },
            is_introduction,
            diagnostic: Diagnostic { tone, is_ruled: line.role.is_some(), ..Diagnostic::default() },
            is_named,
            first: *template,
            first_text: mix(hash(body.trim_ascii()), header_place.unwrap_or_default()),
            stated_cause: label.cause,
            messages,
            plain: Summary::default(),
            frames: None,
        }
    }

    /// What is known before it ends.
    pub fn so_far(&self) -> Diagnostic {
        self.diagnostic
    }

    /// Whether an indented line of this tone is a matter of its own. Under a test's name it is the test's message.
    pub fn is_ended_by(&self, tone: Tone) -> bool {
        tone == Tone::Error && !self.is_named
    }

    /// Whether a line that does not continue it may yet turn out to be the rest of its message.
    pub fn may_resume(&self, line: &Line, label: &Label, tone: Tone) -> bool {
        let is_plain = label.table.is_none() && !label.in_block && !line.is_blank && tone == Tone::Calm;
        let is_bare = self.latest == self.title && self.diagnostic.tone == Tone::Error && !self.is_block;
        is_plain && is_bare && self.strays < MAX_STRAYS
    }

    pub fn add(&mut self, line: &Line, label: &Label, template: &Template, body: &[u8]) {
        self.latest = line.number;
        self.blanks = if line.is_blank { self.blanks + 1 } else { 0 };
        self.introduces = if line.is_blank { 0 } else { self.introduces.saturating_sub(1) };
        self.stated_cause = self.stated_cause.or(label.cause);
        if line.role == Some(LineRole::Frame) {
            let frame = hash(body.trim_ascii());
            self.frames = Some((self.frames.map_or(frame, |(first, _)| first), frame));
        } else if line.is_message() {
            self.messages.add(template, MAX_MESSAGES);
        } else if line.wording.is_some() && !line.is_place() {
            self.plain.add(template, MAX_PLAIN);
        }
    }

    pub fn close(mut self, causes: &mut Causes) -> Diagnostic {
        if self.is_named && self.messages.count == 0 {
            std::mem::swap(&mut self.messages, &mut self.plain);
            if self.messages.count == 0 {
                self.messages.add(&self.first, MAX_MESSAGES);
            }
        }
        let wording = mix(self.messages.wording(), if self.is_introduction { self.plain.wording() } else { 0 });
        let cause = mix(self.stated_cause.unwrap_or(wording), self.diagnostic.tone as u64);
        let frames = self.frames.or(self.first.place.map(|place| (place, place)));

        let mut values = Values::default();
        let (first, last) = self.frames.unwrap_or_default();
        let context = [first, last, self.plain.wording(), self.messages.wording()].map(|value| (value >> 32) as u32);
        context.iter().chain(self.messages.values.as_slice()).for_each(|&value| values.push(value));
        let (group, is_variant) = causes.groups.add(cause, self.title, values.as_slice());
        let ordinal = u32::try_from(group.count).unwrap_or(u32::MAX);

        if causes.seen.len() >= MAX_SEEN {
            causes.seen.clear();
        }
        let mut is_new = |facet: Facet, value: u64| causes.seen.insert(mix(mix(cause, facet as u64), value));
        let body = values.as_slice().iter().fold(0, |body, &value| mix(body, value.into()));
        Diagnostic {
            cause,
            ordinal,
            is_variant,
            has_frames: self.frames.is_some(),
            new_place: frames.map(|(first, last)| is_new(Facet::FirstPlace, first) & is_new(Facet::LastPlace, last)),
            new_names: self.messages.names.is_some_and(|names| is_new(Facet::Names, names)),
            new_text: is_new(Facet::Text, mix(body, self.first_text)),
            adds_only_name: self.is_named && !is_new(Facet::Body, body),
            ..self.diagnostic
        }
    }
}
