//! What the catalog must know of a rule file without parsing it.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;

/// A part of a rule file that something looks up across all files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Protect,
    Rewrite,
    Secret,
    Tools,
    When,
    Words,
    Wrapper,
}

impl Section {
    pub fn name(self) -> &'static str {
        match self {
            Self::Protect => "protect",
            Self::Rewrite => "rewrite",
            Self::Secret => "secret",
            Self::Tools => "tools",
            Self::When => "when",
            Self::Words => "words",
            Self::Wrapper => "wrapper",
        }
    }
}

/// In the order in which they stand. Their first two letters tell them apart.
const KEYS: [&str; 7] = ["id", "disabled", "section", "use", "program", "tool", "sniff"];

/// Lines of `key value`. Plain text, so that it can be embedded or cached as it is. It is deserialised from a rule file.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "Outline")]
pub struct Summary(pub Cow<'static, str>);

/// The keys of a rule file that go into its summary.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Outline {
    id: String,
    disabled: bool,
    r#use: Vec<String>,
    protect: Vec<IgnoredAny>,
    rewrite: Option<IgnoredAny>,
    secret: Vec<IgnoredAny>,
    tools: Option<IgnoredAny>,
    when: Option<When>,
    words: Option<IgnoredAny>,
    wrapper: Vec<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct When {
    argv: Vec<String>,
    tool: Vec<String>,
    sniff: Vec<String>,
}

impl From<Outline> for Summary {
    fn from(file: Outline) -> Self {
        let mut lines = vec![format!("id {}", file.id)];
        if file.disabled {
            lines.push("disabled true".into());
        }
        let sections = [
            (Section::Protect, !file.protect.is_empty()),
            (Section::Rewrite, file.rewrite.is_some()),
            (Section::Secret, !file.secret.is_empty()),
            (Section::Tools, file.tools.is_some()),
            (Section::When, file.when.is_some()),
            (Section::Words, file.words.is_some()),
            (Section::Wrapper, !file.wrapper.is_empty()),
        ];
        let present = sections.into_iter().filter(|&(_, is_present)| is_present);
        lines.extend(present.map(|(section, _)| format!("section {}", section.name())));
        lines.extend(file.r#use.iter().map(|id| format!("use {id}")));
        let when = file.when.unwrap_or_default();
        let mut programs: Vec<&str> = when.argv.iter().filter_map(|argv| argv.split_whitespace().next()).collect();
        programs.sort_unstable();
        programs.dedup();
        lines.extend(programs.iter().map(|program| format!("program {program}")));
        lines.extend(when.tool.iter().map(|tool| format!("tool {tool}")));
        lines.extend(when.sniff.iter().map(|literal| format!("sniff {literal}")));
        Self(lines.join("\n").into())
    }
}

impl Summary {
    pub fn id(&self) -> &str {
        self.values("id ").next().unwrap_or_default()
    }

    pub fn is_disabled(&self) -> bool {
        self.values("disabled ").next().is_some()
    }

    pub fn has(&self, section: Section) -> bool {
        self.values("section ").any(|name| name == section.name())
    }

    pub fn uses(&self) -> impl Iterator<Item = &str> {
        self.values("use ")
    }

    /// The first word of each `when.argv` pattern.
    pub fn programs(&self) -> impl Iterator<Item = &str> {
        self.values("program ")
    }

    pub fn tools(&self) -> impl Iterator<Item = &str> {
        self.values("tool ")
    }

    pub fn sniffs(&self) -> impl Iterator<Item = &str> {
        self.values("sniff ")
    }

    /// Every start asks this of every rule, so it reads no further than the key's place.
    fn values(&self, key: &'static str) -> impl Iterator<Item = &str> {
        let place = |line: &str| KEYS.iter().position(|key| line.as_bytes().starts_with(&key.as_bytes()[..2]));
        let (text, mut start) = (&*self.0, 0);
        let ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
        let lines = ends.map(move |end| &text[std::mem::replace(&mut start, end + 1)..end]);
        let last = place(key);
        lines.take_while(move |line| place(line) <= last).filter_map(move |line| line.strip_prefix(key))
    }
}
