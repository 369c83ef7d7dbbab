//! The `[tools]` table of a rule file.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Problems, Text, check_glob};

/// Host tools, each named by a glob. A tool that no rule names stays exact.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tools {
    /// Tools that return terminal output.
    #[serde(default)]
    pub(crate) compact: Vec<ToolFields>,
    /// Tools whose results stay exact, except for fields that hold diagnostics.
    #[serde(default)]
    pub(crate) diagnostics: Vec<ToolFields>,
    /// Tools that carry a call to another tool.
    #[serde(default)]
    pub(crate) wrappers: Vec<Text>,
    /// Tools that stay exact even behind the firewall.
    #[serde(default)]
    pub(crate) protected: Vec<Text>,
    /// Tools whose large results the `lean` level pages.
    #[serde(default)]
    pub(crate) paged: Vec<Text>,
    /// Tools that `paged` does not mean.
    #[serde(default)]
    pub(crate) never_paged: Vec<Text>,
    /// Which old results `history.clear` takes out of a conversation.
    pub clear: Option<Clear>,
}

/// The lists of all rules add up, and the last rule that gives a number decides it.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Clear {
    /// Tools that run a shell line.
    pub shells: Vec<Text>,
    /// Tools that read or search what is on this machine.
    pub readers: Vec<Text>,
    /// Tools that bring in a stranger's text, of which a marker quotes nothing.
    pub fetchers: Vec<Text>,
    /// The arguments that say what a call was about.
    pub subjects: Vec<String>,
    /// Arguments that have no bearing on a result.
    pub asides: Vec<String>,
    /// A result stays if a word of its subject, in lower case, matches one of these globs.
    pub instructions: Vec<Text>,
    /// A result stays if it holds one of these texts.
    pub attached: Vec<String>,
    /// A short result with one of these texts refers to an earlier one, which therefore stays.
    pub pointers: Vec<String>,
    /// The results of so many of the latest requests stay.
    pub keep_requests: Option<u64>,
    /// A shorter result stays.
    pub min_chars: Option<u64>,
    /// The same for one that a later result has replaced.
    pub min_replaced_chars: Option<u64>,
    /// After a pause, at least this much must go.
    pub pause_chars: Option<u64>,
    /// At a user's message, at least this much must go.
    pub message_chars: Option<u64>,
    /// The most characters of names that a marker quotes.
    pub names_chars: Option<u64>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ToolFields {
    pub(crate) names: Vec<Text>,
    /// The keys of the result that may be compacted.
    pub(crate) fields: Vec<String>,
}

impl Tools {
    pub(super) fn check(&self, problems: &mut Problems) {
        let with_fields = self.compact.iter().chain(&self.diagnostics).flat_map(|tools| &tools.names);
        let bare = [&self.wrappers, &self.protected, &self.paged, &self.never_paged].into_iter().flatten();
        let cleared = self.clear.iter().flat_map(|it| [&it.shells, &it.readers, &it.fetchers, &it.instructions]);
        with_fields.chain(bare).chain(cleared.flatten()).for_each(|name| check_glob(name, name, problems));
    }
}
