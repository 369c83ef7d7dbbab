//! What may happen to the results of each of a host's tools.

use crate::rule::{Catalog, Section, ToolFields, Tools, any_matches};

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

impl Tools {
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
