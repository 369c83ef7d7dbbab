//! Works out an error's cause while its lines go by.

use rustc_hash::FxHashSet;

use super::fingerprint::{self, FailureList};
use super::groups::Groups;
use super::labeller::{BlockPart, Label};
use super::line::{Diagnostic, Line};
use super::tone::Tone;
use crate::rule::pattern::Mark;
use crate::rule::{Keep, LineRole};
use crate::text::template::{Template, Values};
use crate::text::tokens::{hash, mix};

/// A line that names the place of the diagnostics below it.
#[derive(Clone, Copy)]
pub struct Header {
    pub number: u64,
    /// Its rule's index in the selection.
    pub rule: usize,
    /// The hash of its text, and its fingerprint, which leaves out line numbers.
    pub text: u64,
    pub name: u64,
}

/// Different messages that make up a cause. More would split one cause by the length of its diff.
const MAX_MESSAGES: usize = 6;
/// The messages that tell whether a test fails as it did before.
const MANNER_MESSAGES: usize = 3;
/// Plain lines that stand for the cause of a failure that has no message.
const MAX_PLAIN: usize = 3;
/// Lines that a title such as `Failure:` introduces without indenting them.
const MAX_INTRODUCED: usize = 12;
/// Lines of a message that can stand, not indented, between its first line and its stack.
const MAX_STRAYS: usize = 3;
/// Blank lines in a row that an error can hold when no rule says where it ends.
const MAX_BLANKS: usize = 2;
/// Texts remembered. Past this they are forgotten, and may count as new once more.
const MAX_SEEN: usize = 1 << 17;

/// The error or warning that is being read.
pub struct OpenDiagnostic {
    pub title: u64,
    latest: u64,
    indent: usize,
    /// A rule's block says where it ends; otherwise indentation does.
    is_block: bool,
    blanks: usize,
    /// Lines since its last, which are its own after all if a stack frame follows them.
    pub strays: usize,
    /// The title ends in a colon, so up to this many more lines of its paragraph are what it introduces.
    introduces: usize,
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
    /// Where a test's last message says that it comes from, for runners that print no stack.
    message_place: Option<u64>,
    identity: Option<Identity>,
    /// How it failed: a fingerprint of its first messages.
    manner: u64,
    plain_manner: u64,
}

/// What a failure is known by in other runs.
struct Identity {
    fingerprint: u64,
    /// It is an error's message, to which the file of its first frame is still to be added.
    awaits_place: bool,
    /// It is the failure's own report, and not a line in a list of them.
    is_told: bool,
}

/// Some lines' templates, folded together.
#[derive(Default)]
struct Summary {
    wordings: [u64; MAX_MESSAGES],
    count: usize,
    values: Values,
}

impl Summary {
    fn add(&mut self, template: &Template, limit: usize) {
        if self.count < limit && !self.wordings[..self.count].contains(&template.wording) {
            self.wordings[self.count] = template.wording;
            self.count += 1;
            template.values.as_slice().iter().for_each(|&value| self.values.push(value));
        }
    }

    fn wording(&self) -> u64 {
        self.wordings[..self.count].iter().copied().fold(0, mix)
    }
}

/// The causes seen so far.
#[derive(Default)]
pub struct Causes {
    pub groups: Groups,
    pub failures: FailureList,
    seen: FxHashSet<u64>,
}

impl OpenDiagnostic {
    pub fn new(
        causes: &Causes,
        line: &Line,
        label: &Label,
        template: &Template,
        body: &[u8],
        tone: Tone,
        header: Option<Header>,
    ) -> Self {
        let is_block = label.block_part == BlockPart::Opens;
        let is_named = line.role == Some(LineRole::Failure);
        let is_introduction = !is_block && body.trim_ascii_end().ends_with(b":");
        let is_status = label.mark == Some(Mark::Status);
        let is_ruled = line.role.is_some() && label.is_ruled;
        let is_failure = is_named || (is_ruled && tone == Tone::Error && !is_status && !line.is_noise());
        let identity = (is_failure && !causes.failures.is_incomplete).then(|| Identity {
            fingerprint: fingerprint::combine(fingerprint::of(body), header.map_or(0, |header| header.name)),
            awaits_place: !is_named,
            is_told: line.keep.is_none_or(|keep| keep > Keep::May),
        });
        let mut messages = Summary::default();
        if !is_named {
            messages.add(template, MAX_MESSAGES);
        }
        Self {
            title: line.number,
            latest: line.number,
            indent: label.indent,
            is_block,
            blanks: 0,
            strays: 0,
            introduces: if is_introduction { MAX_INTRODUCED } else { 0 },
            is_introduction,
            diagnostic: Diagnostic { tone, is_ruled, is_status, ..Diagnostic::default() },
            is_named,
            first: *template,
            first_text: mix(hash(body.trim_ascii()), header.map_or(0, |header| header.text)),
            stated_cause: label.cause,
            messages,
            plain: Summary::default(),
            frames: None,
            message_place: None,
            identity,
            // The fingerprint of an error has its message in it.
            manner: u64::from(!is_named),
            plain_manner: 0,
        }
    }

    /// What is known before it ends.
    pub fn so_far(&self) -> Diagnostic {
        self.diagnostic
    }

    /// Whether a line that does not continue it may yet turn out to be the rest of its message.
    pub fn may_resume(&self, line: &Line, label: &Label, tone: Tone) -> bool {
        let is_plain = label.table.is_none() && !label.in_block && !line.is_blank && tone == Tone::Calm;
        let is_bare = self.latest == self.title && self.diagnostic.tone == Tone::Error && !self.is_block;
        is_plain && is_bare && self.strays < MAX_STRAYS
    }

    pub fn is_continued_by(&self, line: &Line, label: &Label) -> bool {
        if self.is_block || label.block_part != BlockPart::Outside {
            return label.block_part == BlockPart::Inside;
        }
        if self.strays > 0 {
            return line.is_place();
        }
        if line.is_blank {
            return self.blanks < MAX_BLANKS;
        }
        match line.role {
            Some(LineRole::Detail | LineRole::Frame | LineRole::Library) => true,
            Some(_) => false,
            None => {
                let is_under = label.indent > self.indent || (label.indent == self.indent && self.introduces > 0);
                // Under a test's name, an indented error is the test's message. Elsewhere it is a matter of its own.
                is_under && !line.is_noise() && (line.tone < Tone::Error || self.is_named)
            }
        }
    }

    pub fn add(&mut self, line: &Line, label: &Label, template: &Template, body: &[u8]) {
        self.latest = line.number;
        self.blanks = if line.is_blank { self.blanks + 1 } else { 0 };
        self.introduces = if line.is_blank { 0 } else { self.introduces.saturating_sub(1) };
        self.stated_cause = self.stated_cause.or(label.cause);
        match &mut self.identity {
            Some(identity) if line.mark == Some(Mark::Test) => {
                (identity.fingerprint, identity.awaits_place) = (fingerprint::of(body), false);
            }
            Some(identity) if identity.awaits_place && line.role == Some(LineRole::Frame) => {
                identity.fingerprint = fingerprint::combine(identity.fingerprint, fingerprint::of(body));
                identity.awaits_place = false;
            }
            _ => {}
        }
        if line.role == Some(LineRole::Frame) {
            let frame = hash(body.trim_ascii());
            self.frames = Some((self.frames.map_or(frame, |(first, _)| first), frame));
        } else if line.is_message() {
            if self.identity.is_some() && self.messages.count < MANNER_MESSAGES {
                self.manner = fingerprint::combine(self.manner, fingerprint::of_message(body));
            }
            self.messages.add(template, MAX_MESSAGES);
            self.message_place = template.place.filter(|_| self.is_named).or(self.message_place);
        } else if line.wording.is_some() && !line.is_place() {
            if self.identity.is_some() && self.is_named && self.messages.count == 0 && self.plain.count < MAX_PLAIN {
                self.plain_manner = fingerprint::combine(self.plain_manner, fingerprint::of_message(body));
            }
            self.plain.add(template, MAX_PLAIN);
        }
    }

    pub fn close(mut self, causes: &mut Causes) -> Diagnostic {
        if self.is_named && self.messages.count == 0 {
            std::mem::swap(&mut self.messages, &mut self.plain);
            self.manner = self.plain_manner;
            if self.messages.count == 0 {
                self.messages.add(&self.first, MAX_MESSAGES);
            }
        }
        let wording = mix(self.messages.wording(), if self.is_introduction { self.plain.wording() } else { 0 });
        let cause = mix(self.stated_cause.unwrap_or(wording), self.diagnostic.tone as u64);
        let mut values = Values::default();
        let origin = self.frames.or(self.message_place.map(|place| (place, place)));
        let (first, last) = origin.unwrap_or_default();
        let context = [first, last, self.plain.wording(), self.messages.wording()].map(|value| (value >> 32) as u32);
        context.iter().chain(self.messages.values.as_slice()).for_each(|&value| values.push(value));
        let (group, is_variant) = causes.groups.add(cause, self.title, values.as_slice());
        let ordinal = u32::try_from(group.count).unwrap_or(u32::MAX);

        if causes.seen.len() >= MAX_SEEN {
            causes.seen.clear();
        }
        let text = values.as_slice().iter().fold(mix(cause, self.first_text), |text, &value| mix(text, value.into()));
        // The very same report once more is a recap.
        let identity = self.identity.filter(|_| causes.seen.insert(text));
        let enter = |it: Identity| causes.failures.enter(it.fingerprint, self.manner, it.is_told);
        let (fingerprint, has_frames) = (identity.and_then(enter), self.frames.is_some());
        Diagnostic {
            cause,
            fingerprint,
            ordinal,
            is_variant,
            has_frames,
            origin: origin.map(|(first, last)| [first as u32, last as u32]),
            last: self.latest,
            ..self.diagnostic
        }
    }
}
