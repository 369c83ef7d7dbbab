//! One `[[protect]]` entry of a rule file.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{ArgvPattern, Problems, Text, check_glob};

/// Something that stays byte for byte. Any one of `argv`, `markers`, `starts` and `shape` is enough.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Protect {
    /// The kind of output, such as `file_read`.
    pub(crate) class: Text,
    /// The reason that `--metadata` gives; by default the class and `_passthrough`.
    pub(crate) reason: Option<Text>,
    /// Commands whose output stays exact.
    #[serde(default)]
    pub(crate) argv: Vec<Text>,
    /// Commands that `argv` does not mean.
    #[serde(default)]
    pub(crate) unless: Vec<Text>,
    /// The command counts only if its arguments or its here-document hold one of these texts.
    #[serde(default)]
    pub(crate) mentions: Vec<Text>,
    /// A script that holds one of these texts and none of `prints` only writes a file, and does not count.
    #[serde(default)]
    pub(crate) writes: Vec<Text>,
    /// Texts by which a script may print. One that is called with just a plain string, as in `print("done")`, is none.
    #[serde(default)]
    pub(crate) prints: Vec<Text>,
    /// Behind a pipe and with at most this many operands, the command only passes on another's output.
    pub(crate) filter_operands: Option<usize>,
    /// The command does not count if each of its operands matches one of these globs.
    #[serde(default)]
    pub(crate) unless_files: Vec<Text>,
    /// Texts that protect an output when they stand near its start or that of its command.
    #[serde(default)]
    pub(crate) markers: Vec<Text>,
    /// Texts with which a protected output starts.
    #[serde(default)]
    pub(crate) starts: Vec<Text>,
    /// A form by which a protected output is known.
    pub(crate) shape: Option<Shape>,
    /// Texts that show the rows of a `table`, `json` or `document` shape to be the lines of a log.
    #[serde(default)]
    pub(crate) log_marks: Vec<Text>,
    /// Texts that show a line of a `document` shape to be source code.
    #[serde(default)]
    pub(crate) code_marks: Vec<Text>,
    /// With this key, the command's output is an answer: whole up to the reading size, and past it treated so.
    pub(crate) when_large: Option<WhenLarge>,
    /// The answer counts only if the command did not fail.
    #[serde(default)]
    pub(crate) unless_failed: bool,
    /// Shapes that do not make a paged answer exact.
    #[serde(default)]
    pub(crate) despite: Vec<Shape>,
    /// Globs for the names of folders that hold other people's packages, such as `node_modules` or `pkg/mod`. A page of any
    /// listing shows the files outside them first.
    #[serde(default)]
    pub(crate) dependency_folders: Vec<Text>,
    /// The same for folders of build output and caches, which do not count in a listing of a dependency.
    #[serde(default)]
    pub(crate) build_folders: Vec<Text>,
    /// What the `lean` level does to such output. Without this key, it may fold the output and never pages it.
    pub(crate) at_lean: Option<AtLean>,
    /// Keys and values by which an element of a `json` shape reports an error.
    #[serde(default)]
    pub(crate) error_words: Vec<Text>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub(crate) enum WhenLarge {
    /// One page and an outline of the rest.
    Paged,
    /// Like any other output.
    Ranked,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "snake_case")]
pub(crate) enum AtLean {
    /// Neither paged nor folded.
    Untouched,
    /// Paged only if the output has a shape that is paged, such as JSON.
    ByShape,
    Paged,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Shape {
    Diff,
    /// Source code, settings or prose.
    Document,
    Help,
    Json,
    /// A V4A patch.
    Patch,
    Table,
}

impl Protect {
    pub(super) fn check(&self, problems: &mut Problems) {
        self.argv.iter().chain(&self.unless).for_each(|pattern| ArgvPattern::check(pattern, problems));
        let folders = || self.dependency_folders.iter().chain(&self.build_folders);
        self.unless_files.iter().for_each(|glob| check_glob(glob, glob, problems));
        folders().for_each(|glob| glob.split('/').for_each(|name| check_glob(name, glob, problems)));
        if let Some(glob) = folders().next().filter(|_| self.when_large != Some(WhenLarge::Paged)) {
            problems.add(glob, "folders are named for paged answers", "set `when_large` to \"paged\", or remove them");
        }
        for name in std::iter::once(&self.class).chain(&self.reason) {
            if name.is_empty() || !name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_')) {
                problems.add(name, "a name has only small letters, digits and `_`", "write it like \"file_read\"");
            }
        }
        for text in
            [&self.mentions, &self.writes, &self.prints, &self.markers, &self.starts, &self.log_marks, &self.code_marks]
                .into_iter()
                .flatten()
        {
            if text.is_empty() {
                problems.add(text, "an empty text is found everywhere", "remove it");
            }
        }
        let narrows = self.filter_operands.is_some()
            || [&self.unless, &self.mentions, &self.unless_files].iter().any(|list| !list.is_empty());
        if self.argv.is_empty() && self.markers.is_empty() && self.starts.is_empty() && self.shape.is_none() {
            problems.add(&self.class, "this entry protects nothing", "add `argv`, `markers`, `starts` or `shape`");
        } else if self.argv.is_empty() && narrows {
            let message = "`unless`, `mentions`, `filter_operands` and `unless_files` only narrow `argv`";
            problems.add(&self.class, message, "add `argv`, or remove them");
        }
        if let Some(text) = self.writes.iter().chain(&self.prints).next()
            && [&self.mentions, &self.writes, &self.prints].iter().any(|list| list.is_empty())
        {
            problems.add(text, "`writes` and `prints` together narrow `mentions`", "give all three, or remove these");
        }
        if let Some(mark) = self.code_marks.first().filter(|_| self.shape != Some(Shape::Document)) {
            problems.add(mark, "`code_marks` only widens a shape", "set `shape` to \"document\", or remove it");
        }
        let has_rows = matches!(self.shape, Some(Shape::Document | Shape::Json | Shape::Table));
        if let Some(mark) = self.log_marks.first().filter(|_| !has_rows) {
            problems.add(
                mark,
                "`log_marks` only narrows a shape",
                "set `shape` to \"document\", \"json\" or \"table\", or remove it",
            );
        }
        self.check_paging(problems);
    }

    fn check_paging(&self, problems: &mut Problems) {
        let is_for_exact = self.at_lean.is_some() || self.shape.is_some() || self.markers.len() + self.starts.len() > 0;
        if self.when_large.is_some() && is_for_exact {
            let message = "an answer is known by its command, and is not exact";
            problems.add(&self.class, message, "remove `when_large`, or `at_lean`, `markers`, `starts` and `shape`");
        }
        if self.unless_failed && self.when_large.is_none() {
            problems.add(&self.class, "exact output stays whatever the status", "remove `unless_failed`");
        }
        if !self.despite.is_empty() && self.when_large != Some(WhenLarge::Paged) {
            problems.add(&self.class, "`despite` is for paged answers", "set `when_large` to \"paged\", or remove it");
        }
        if let Some(word) = self.error_words.first().filter(|_| self.shape != Some(Shape::Json)) {
            problems.add(word, "`error_words` is for JSON", "set `shape` to \"json\", or remove it");
        }
    }
}
