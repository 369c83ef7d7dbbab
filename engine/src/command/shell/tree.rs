//! A shell line as it is written.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

pub type Script = Vec<Item>;

/// A pipeline, and what joins it to the next.
pub struct Item {
    /// Where it starts, after any `!` and before any `time`.
    pub start: usize,
    /// All of it, without the bodies of here-documents that follow it.
    pub span: Range<usize>,
    pub negated: bool,
    pub stages: Vec<Stage>,
    pub joint: Joint,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Joint {
    And,
    Or,
    Then,
    Background,
}

pub struct Stage {
    pub span: Range<usize>,
    pub body: Body,
    pub redirects: Vec<Redirect>,
}

pub enum Body {
    Simple(Simple),
    Compound {
        kind: Compound,
        /// The words that it expands itself, such as the list of a `for`.
        words: Vec<Word>,
        scripts: Vec<Script>,
    },
}

#[derive(Default)]
pub struct Simple {
    /// As written, with assignments and redirections.
    pub source: String,
    pub end: usize,
    pub assignments: Vec<Word>,
    pub words: Vec<Word>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Compound {
    /// `{ … }` or `( … )`.
    Group,
    /// A loop, a branch or a test: how often its parts run is unknown.
    Control,
    /// The definition of a function.
    Function,
}

pub enum Redirect {
    Input(Word),
    /// A here-document or here-string. The parser reaches a document's body only at the end of the line.
    /// The span of a body takes in its closing line.
    Document(Arc<OnceLock<Word>>),
    Output {
        stdout: bool,
        stderr: bool,
        target: Word,
    },
    Duplicate {
        descriptor: u32,
        target: Word,
    },
}

#[derive(Default)]
pub struct Word {
    /// Without quotes. Expansions stay as they are written.
    pub text: String,
    pub span: Range<usize>,
    /// Whether it holds a variable or a substitution, other than a status or a sum.
    pub expands: bool,
    /// Each parameter as it is written: `$NAME`, `${…}`, or `$` and the character after it.
    pub parameters: Vec<String>,
    /// Whether it has a form whose end shells may find in different places, such as backquotes.
    pub is_ambiguous: bool,
    /// The commands of `$(…)` and backquotes.
    pub substitutions: Vec<Script>,
    /// The commands of `<(…)` and `>(…)`.
    pub processes: Vec<Script>,
}

impl Redirect {
    pub fn word(&self) -> Option<&Word> {
        match self {
            Self::Input(target) | Self::Output { target, .. } | Self::Duplicate { target, .. } => Some(target),
            Self::Document(body) => body.get(),
        }
    }
}

impl Stage {
    /// Whether it has no redirection but `2>&1`.
    pub fn only_merges_streams(&self) -> bool {
        let merges = |redirect: &Redirect| matches!(redirect, Redirect::Duplicate { descriptor: 2, target } if target.text == "1");
        self.redirects.iter().all(merges)
    }

    /// Every word that the stage expands itself.
    pub fn words(&self) -> impl Iterator<Item = &Word> {
        let (assignments, words) = match &self.body {
            Body::Simple(simple) => (&simple.assignments[..], &simple.words),
            Body::Compound { words, .. } => (&[][..], words),
        };
        assignments.iter().chain(words).chain(self.redirects.iter().filter_map(Redirect::word))
    }
}
