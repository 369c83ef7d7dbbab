//! A repository's own rules, and what they may not do even when trusted.

use std::fmt;
use std::path::PathBuf;

use squelch_engine::Catalog;
use squelch_engine::rule::{Section, Summary};

use crate::context::Context;

/// Holds a project's `rules/` and `golden/`.
pub const PROJECT_FOLDER: &str = ".squelch";

/// These decide which commands are rewritten, and which output counts as a terminal's.
const RESERVED: [Section; 3] = [Section::Wrapper, Section::Tools, Section::Rewrite];
/// A project may add these, but not take another layer's away.
const ADDITIVE: [Section; 2] = [Section::Protect, Section::Secret];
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
    /// It replaces or disables the rule with this id, which has this section.
    Guarded(String, Section),
    Fallback,
}

impl Refusal {
    /// Why a project's rule may not be laid over `below`.
    pub(super) fn of(rule: &Summary, below: &Catalog) -> Option<Self> {
        if let Some(section) = RESERVED.into_iter().find(|&section| rule.has(section)) {
            return Some(Self::Section(section));
        }
        let id = rule.id();
        if id == FALLBACK_ID {
            return Some(Self::Fallback);
        }
        let replaced = &below.get(id)?.summary;
        let guarded = ADDITIVE.into_iter().chain(RESERVED).find(|&section| replaced.has(section))?;
        Some(Self::Guarded(id.into(), guarded))
    }

    pub(super) fn fix(&self) -> &'static str {
        match self {
            Self::Section(_) => "remove the section, or move it to a file in your own config folder",
            Self::Guarded(..) | Self::Fallback => "give this rule an id of its own, or move it to your config folder",
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Section(section) => write!(out, "a project's rule cannot have a `{}` section", section.name()),
            Self::Guarded(id, section) => {
                write!(
                    out,
                    "a project's rule cannot replace or disable `{id}`, which has a `{}` section",
                    section.name()
                )
            }
            Self::Fallback => write!(out, "a project's rule cannot replace or disable `{FALLBACK_ID}`"),
        }
    }
}
