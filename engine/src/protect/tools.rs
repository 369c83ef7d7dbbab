//! What may happen to the results of each of a host's tools.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::command::{any_matches, check_glob};
use crate::rule::{Catalog, Problems, Section, Text};

/// What may happen to the results of a host's tool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ToolPolicy {
    /// These fields of its result hold terminal output.
    Compact { fields: Vec<String> },
    /// Only these fields, which hold diagnostics, may be compacted.
    Diagnostics { fields: Vec<String> },
    /// It carries a call to another tool.
    Wrapper,
    /// Named as exact; not even the firewall touches it.
    Protected,
    /// Exact, unless the user puts it behind the firewall.
    Unknown,
}

/// Host tools, each named by a glob. A tool that no rule names stays exact.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tools {
    /// Tools that return terminal output.
    #[serde(default)]
    compact: Vec<ToolFields>,
    /// Tools whose results stay exact, except for fields that hold diagnostics.
    #[serde(default)]
    diagnostics: Vec<ToolFields>,
    /// Tools that carry a call to another tool.
    #[serde(default)]
    wrappers: Vec<Text>,
    /// Tools that stay exact even behind the firewall.
    #[serde(default)]
    protected: Vec<Text>,
    /// Tools whose large results the `lean` level pages.
    #[serde(default)]
    paged: Vec<Text>,
    /// Tools that `paged` does not mean.
    #[serde(default)]
    never_paged: Vec<Text>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ToolFields {
    names: Vec<Text>,
    /// The keys of the result that may be compacted.
    fields: Vec<String>,
}

impl Tools {
    pub(crate) fn check(&self, problems: &mut Problems) {
        let with_fields = self.compact.iter().chain(&self.diagnostics).flat_map(|tools| &tools.names);
        let bare = [&self.wrappers, &self.protected, &self.paged, &self.never_paged].into_iter().flatten();
        with_fields.chain(bare).for_each(|name| check_glob(name, name, problems));
    }

    fn policy(&self, tool: &str) -> Option<ToolPolicy> {
        if any_matches(&self.protected, tool) {
            return Some(ToolPolicy::Protected);
        }
        let fields =
            |list: &[ToolFields]| Some(list.iter().find(|tools| any_matches(&tools.names, tool))?.fields.clone());
        fields(&self.diagnostics)
            .map(|fields| ToolPolicy::Diagnostics { fields })
            .or_else(|| fields(&self.compact).map(|fields| ToolPolicy::Compact { fields }))
            .or_else(|| any_matches(&self.wrappers, tool).then_some(ToolPolicy::Wrapper))
    }
}

/// The last rule that names the tool decides.
pub fn tool_policy(catalog: &Catalog, tool: &str) -> ToolPolicy {
    let policies = catalog.with_section(Section::Tools).filter_map(|(_, file)| file.tools.as_ref()?.policy(tool));
    policies.last().unwrap_or(ToolPolicy::Unknown)
}

/// Whether the `lean` level pages this tool's large results.
pub fn is_paged_tool(catalog: &Catalog, tool: &str) -> bool {
    let all = || catalog.with_section(Section::Tools).filter_map(|(_, file)| file.tools.as_ref());
    all().any(|tools| any_matches(&tools.paged, tool)) && !all().any(|tools| any_matches(&tools.never_paged, tool))
}
