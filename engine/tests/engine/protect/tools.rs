use squelch_engine::protect::{Recognised, ToolPolicy, tool_policy};
use squelch_engine::rule::{Layer, Rule};
use squelch_engine::{Catalog, Request};

use super::reason;
use crate::CATALOG;

#[test]
fn only_terminal_tools_are_compacted() {
    let verdict =
        |tool: &str| reason(&Request { tool: Some(tool.into()), ..Request::default() }, Recognised::default(), "x");
    for tool in
        ["terminal", "process", "process_manage", "read_terminal", "browser_console", "Bash", "run_shell_command"]
    {
        assert_eq!(verdict(tool), None, "{tool}");
    }
    for tool in
        ["read_file", "patch", "execute_code", "mcp__a__terminal", "web_search", "lcm_grep", "tool_call", "new_tool"]
    {
        assert_eq!(verdict(tool).as_deref(), Some("protected_tool"), "{tool}");
    }
}

#[test]
fn the_firewall_may_take_outside_tools_but_not_readers_or_our_own() {
    for tool in ["read_file", "skill_view", "hindsight_recall", "squelch_inspect", "mcp__squelch__squelch_search"] {
        assert_eq!(tool_policy(&CATALOG, tool), ToolPolicy::Protected, "{tool}");
    }
    for tool in ["mcp_github_list_issues", "web_extract", "browser_snapshot"] {
        assert_eq!(tool_policy(&CATALOG, tool), ToolPolicy::Unknown, "{tool}");
    }
}

#[test]
fn editors_give_up_only_their_diagnostics() {
    let ToolPolicy::Diagnostics { fields } = tool_policy(&CATALOG, "write_file") else { panic!() };
    assert!(fields.contains(&"lsp_diagnostics".into()) && !fields.contains(&"output".into()));
}

#[test]
fn a_later_rule_decides() {
    let source = "schema = 1\nversion = 1\nid = 'mine'\ndescription = 'Mine'\n\
                  [tools]\nprotected = ['process']\ncompact = [{ names = ['ci_*'], fields = ['log'] }]";
    let rule = Rule::parse("mine.toml".into(), Layer::User, source.into()).unwrap();
    let catalog = Catalog::embedded(squelch_rules::FILES).overlay(vec![rule]);
    assert_eq!(tool_policy(&catalog, "process"), ToolPolicy::Protected);
    assert_eq!(tool_policy(&catalog, "ci_run"), ToolPolicy::Compact { fields: vec!["log".into()] });
    assert_eq!(tool_policy(&catalog, "tool_call"), ToolPolicy::Wrapper);
}
