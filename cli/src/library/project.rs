//! A repository's own rules, and what they may not do even when trusted.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;

use squelch_engine::Catalog;
use squelch_engine::redact::SPARING_RULES;
use squelch_engine::rule::{Rule, Section};
use toml::de::DeTable;

use crate::config::context::Context;

/// Holds a project's `rules/` and `golden/`.
pub const PROJECT_FOLDER: &str = ".squelch";

/// These decide which commands are rewritten, and which output counts as a terminal's.
const RESERVED: [Section; 3] = [Section::Wrapper, Section::Tools, Section::Rewrite];
/// A project may add these, but not take another layer's away.
const ADDITIVE: [Section; 3] = [Section::Protect, Section::Secret, Section::Words];
/// These reach beyond their own table: `log_marks` narrows every protection of its shape, and a block that `until`
/// opens ends any other that is being masked.
const RESERVED_KEYS: [(Section, &str); 2] = [(Section::Protect, "log_marks"), (Section::Secret, "until")];
/// It applies to the output of every tool.
const FALLBACK_ID: &str = "generic";

/// The nearest `.squelch/rules` at or above the working folder.
pub fn project_folder(context: &Context) -> Option<PathBuf> {
    let start = context.current_dir()?;
    start.ancestors().map(|folder| folder.join(PROJECT_FOLDER).join("rules")).find(|folder| folder.is_dir())
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    Section(Section),
    /// A key of a section, and where it stands.
    Key(Section, &'static str, Range<usize>),
    /// It replaces or disables the rule with this id, which has this section.
    Guarded(String, Section),
    Fallback,
    /// Its id makes its shapes spare what would be masked.
    Sparing,
}

impl Refusal {
    /// Why a project's rule may not be laid over `below`.
    pub(crate) fn of(rule: &Rule, below: &Catalog) -> Option<Self> {
        if let Some(section) = RESERVED.into_iter().find(|&section| rule.summary.has(section)) {
            return Some(Self::Section(section));
        }
        let reserved = |(section, key)| Some(Self::Key(section, key, key_in(rule, section, key)?));
        if let Some(refusal) = RESERVED_KEYS.into_iter().find_map(reserved) {
            return Some(refusal);
        }
        let id = rule.id();
        if id == FALLBACK_ID {
            return Some(Self::Fallback);
        }
        if id.starts_with(SPARING_RULES) {
            return Some(Self::Sparing);
        }
        let replaced = &below.get(id)?.summary;
        let guarded = ADDITIVE.into_iter().chain(RESERVED).find(|&section| replaced.has(section))?;
        Some(Self::Guarded(id.into(), guarded))
    }

    pub(crate) fn fix(&self) -> &'static str {
        match self {
            Self::Section(_) => "remove the section, or move it to a file in your own config folder",
            Self::Key(..) => "remove the key, or move its table to a file in your own config folder",
            Self::Guarded(..) | Self::Fallback | Self::Sparing => {
                "give this rule an id of its own, or move it to your config folder"
            }
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Section(section) => write!(out, "a project's rule cannot have a `{}` section", section.name()),
            Self::Key(section, key, _) => write!(out, "a project's rule cannot use `{key}` in `{}`", section.name()),
            Self::Guarded(id, section) => {
                write!(
                    out,
                    "a project's rule cannot replace or disable `{id}`, which has a `{}` section",
                    section.name()
                )
            }
            Self::Sparing => write!(out, "a project's rule cannot have an id that starts with `{SPARING_RULES}`"),
            Self::Fallback => write!(out, "a project's rule cannot replace or disable `{FALLBACK_ID}`"),
        }
    }
}

/// Where one of a section's tables has `key`.
fn key_in(rule: &Rule, section: Section, key: &str) -> Option<Range<usize>> {
    let file = DeTable::parse(rule.summary.has(section).then(|| rule.source())??).ok()?;
    let tables = file.get_ref().get(section.name())?.get_ref().as_array()?;
    let mut keys = tables.iter().filter_map(|table| table.get_ref().as_table()).flat_map(DeTable::keys);
    keys.find(|name| name.get_ref() == key).map(toml::Spanned::span)
}
