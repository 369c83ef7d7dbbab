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
        with_fields.chain(bare).for_each(|name| check_glob(name, name, problems));
    }
}
