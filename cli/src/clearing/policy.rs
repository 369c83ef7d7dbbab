//! What the rules say about clearing, and what that makes of one result.

use std::sync::Arc;

use serde_json::Value;
use squelch_engine::Catalog;
use squelch_engine::rule::{Clear, Section, Text, word_matches};

use crate::call::settings::Settings;
use crate::conversation::fingerprint;

/// A longer result says more than where to look.
const POINTER_BYTES: usize = 1_000;

/// The `[tools.clear]` tables of all rules as one.
pub struct Policy(pub(super) Clear);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Shell,
    Reader,
    Fetcher,
}

/// A result, as far as the choice depends on it.
pub struct Entry {
    /// `None` for one that always stays.
    pub(super) kind: Option<Kind>,
    /// The command, or the tool with what it was asked for.
    pub(super) subject: String,
    /// Equal for calls that do the same.
    pub(super) work: u64,
    /// Equal also for reads of one file that spell its folder or its range differently.
    pub(super) topic: u64,
    pub(super) chars: u64,
    /// Whether it only refers to an earlier result.
    pub(super) is_pointer: bool,
}

impl Entry {
    pub fn may_go(&self) -> bool {
        self.kind.is_some()
    }
}

impl Policy {
    pub fn of(catalog: &Catalog) -> Arc<Self> {
        catalog.derived(|catalog| {
            let tables =
                catalog.with_section(Section::Tools).filter_map(|(_, file)| file.tools.as_ref()?.clear.clone());
            Self(tables.fold(Clear::default(), |all, next| Clear {
                shells: [all.shells, next.shells].concat(),
                readers: [all.readers, next.readers].concat(),
                fetchers: [all.fetchers, next.fetchers].concat(),
                subjects: [all.subjects, next.subjects].concat(),
                asides: [all.asides, next.asides].concat(),
                instructions: [all.instructions, next.instructions].concat(),
                attached: [all.attached, next.attached].concat(),
                pointers: [all.pointers, next.pointers].concat(),
                keep_requests: next.keep_requests.or(all.keep_requests),
                min_chars: next.min_chars.or(all.min_chars),
                min_replaced_chars: next.min_replaced_chars.or(all.min_replaced_chars),
                pause_chars: next.pause_chars.or(all.pause_chars),
                message_chars: next.message_chars.or(all.message_chars),
                names_chars: next.names_chars.or(all.names_chars),
            }))
        })
    }

    /// Without `arguments` and `text`, it errs towards a result that may go.
    pub fn entry(&self, settings: &Settings, tool: &str, arguments: &Value, text: &str, chars: u64) -> Entry {
        let rules = &self.0;
        let kinds = [(Kind::Shell, &rules.shells), (Kind::Reader, &rules.readers), (Kind::Fetcher, &rules.fetchers)];
        let kind = kinds.into_iter().find(|(_, globs)| matches(globs, tool)).map(|(kind, _)| kind);
        let Some(kind) = kind.filter(|_| !settings.excludes(tool)) else {
            return Entry { kind: None, subject: String::new(), work: 0, topic: 0, chars, is_pointer: false };
        };
        let values = rules.subjects.iter().map(|key| &arguments[key]);
        let values = values.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
        let asked = values.filter_map(Value::as_str).collect::<Vec<_>>().join(" ");
        let bearing = arguments.as_object().into_iter().flatten().filter(|(key, _)| !rules.asides.contains(key));
        let mut bearing: Vec<String> = bearing.map(|(key, value)| format!("{key}={value}")).collect();
        bearing.sort();

        let holds = |texts: &[String]| texts.iter().any(|known| text.contains(known));
        let is_large = chars >= self.least_chars(true);
        let stays = !is_large || holds(&rules.attached) || self.names_instructions(&asked);
        Entry {
            kind: (!stays).then_some(kind),
            work: fingerprint(&[tool, &bearing.join("\n")]),
            topic: fingerprint(&[tool, asked.rsplit(['/', '\\']).next().unwrap_or_default()]),
            subject: if kind == Kind::Shell { asked } else { format!("{tool} {asked}") },
            chars,
            is_pointer: text.len() <= POINTER_BYTES && holds(&rules.pointers),
        }
    }

    /// A rule that gives no number clears nothing.
    pub(super) fn least_chars(&self, is_replaced: bool) -> u64 {
        let least = self.0.min_chars.unwrap_or(u64::MAX);
        self.0.min_replaced_chars.filter(|_| is_replaced).map_or(least, |replaced| replaced.min(least))
    }

    fn names_instructions(&self, asked: &str) -> bool {
        let asked = asked.to_lowercase().replace('\\', "/");
        let mut words = asked.split(|letter: char| letter.is_whitespace() || "'\"`;&|<>(){},=:".contains(letter));
        words.any(|word| !word.is_empty() && matches(&self.0.instructions, word))
    }
}

fn matches(globs: &[Text], word: &str) -> bool {
    globs.iter().any(|glob| word_matches(glob, word))
}
