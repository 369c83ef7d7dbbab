//! The list of commands in `--help`, grouped by what one wants to do.

use clap::Command;

/// Help shows only what is listed here, which a test checks.
const GROUPS: [(&str, &[&str]); 7] = [
    ("Set it up", &["install", "doctor", "uninstall", "install-hermes"]),
    ("See what it does for you", &["log", "show", "stats", "replay", "explain"]),
    ("Read what was cut", &["inspect", "search", "cat", "artifacts"]),
    ("Compact output yourself", &["wrap", "reduce", "reduce-json", "rewrite"]),
    ("Teach it your tool", &["keep", "rules", "golden"]),
    ("Connect other programs", &["hook", "mcp", "memory", "guard"]),
    ("Learn more", &["help", "man", "completions"]),
];

/// `root` must have been built, so that its commands have their summaries.
pub fn with_grouped_help(root: Command) -> Command {
    let (heading, literal) = (*root.get_styles().get_header(), *root.get_styles().get_literal());
    let width = GROUPS.iter().flat_map(|(_, names)| *names).map(|name| name.len()).max().unwrap_or_default();
    let mut list = String::new();
    for (purpose, names) in GROUPS {
        list += &format!("{heading}{purpose}:{heading:#}\n");
        for command in names.iter().filter_map(|name| root.find_subcommand(name)) {
            let (name, summary) = (command.get_name(), command.get_about().cloned().unwrap_or_default());
            list += &format!("  {literal}{name:width$}{literal:#}  {summary}\n");
        }
        list.push('\n');
    }
    let options = format!("{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    root.help_template(format!("{{about}}\n\n{{usage-heading}} {{usage}}\n\n{list}{options}"))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn every_command_is_in_one_group() {
        let mut root = crate::commands::Cli::command();
        root.build();
        let mut shown: Vec<_> = root.get_subcommands().filter(|it| !it.is_hide_set()).map(|it| it.get_name()).collect();
        let mut grouped = super::GROUPS.map(|(_, names)| names).concat();
        shown.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(grouped, shown);
    }
}
