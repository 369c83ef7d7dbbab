mod broken;

use squelch::config::{self, Kind, Setting};

use crate::support::{Sandbox, assert_generated, feed, repository};

const FILE: &str = ".config/squelch/config.toml";

fn frozen() -> String {
    std::fs::read_to_string(repository().join("tests/fixtures/config-v1.toml")).unwrap()
}

/// What `doctor` prints after a setting's key.
fn shown(doctor: &str, key: &str) -> String {
    let mut rows = doctor.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    rows.find(|words| words.first() == Some(&key)).unwrap()[1..].join(" ")
}

fn row(setting: &Setting) -> String {
    let code = |words: &[&str]| words.iter().map(|word| format!("`{word}`")).collect::<Vec<_>>().join(", ");
    let values = match setting.kind {
        Kind::Choice(choices) => format!(": {}", code(choices)),
        _ => String::new(),
    };
    let alias = if setting.aliases.is_empty() { String::new() } else { format!(" (also {})", code(setting.aliases)) };
    let default = if setting.default.is_empty() { String::new() } else { code(&[setting.default]) };
    format!("|`{}`|{default}|{}{values}{alias}|\n", setting.key, setting.help)
}

#[test]
fn the_reference_lists_every_setting_as_it_is() {
    let rows: String = config::keys::ALL.iter().copied().map(row).collect();
    let introduction = "[Configuration](../configuration.md) says how to set these. A megabyte is 1,000,000 bytes.";
    let page = format!("# Settings\n\n{introduction}\n\n|Key|Default|Meaning|\n|-|-|-|\n{rows}");
    assert_generated("docs/reference/settings.md", &page);
}

#[test]
fn every_default_is_valid_and_no_two_settings_share_a_variable() {
    let mut variables = std::collections::BTreeSet::new();
    for setting in config::keys::ALL.iter().copied() {
        assert!(setting.default.is_empty() || setting.kind.parse(setting.default).is_some(), "{}", setting.key);
        assert!(variables.insert(setting.variable()), "{}", setting.key);
    }
}

#[test]
fn a_file_of_schema_1_opens() {
    let sandbox = Sandbox::default();
    sandbox.write(FILE, frozen());
    let doctor = sandbox.run(&["doctor", "--settings"], "").stdout;
    for (key, value) in [
        ("max_chars", "2000"),
        ("mode", "head_tail"),
        ("excluded_tools", "[browser_*, process]"),
        ("report.min_size", "9000"),
        ("evidence.retention_days", "7"),
        ("hermes.evidence", "false"),
        ("rewrite.mode", "suggest"),
        ("rewrite.backends", "[local, ssh]"),
        ("guard.home", "~/guard"),
    ] {
        assert_eq!(shown(&doctor, key), format!("{value} (config.toml)"));
    }
    assert!(doctor.contains("Warnings: 0"), "{doctor}");
}

#[test]
fn a_variable_beats_its_alias_which_beats_the_file_unless_it_is_invalid() {
    let sandbox = Sandbox::default();
    sandbox.write(FILE, frozen());
    for (own, alias, expected) in [
        ("rewrite", "off", "rewrite (SQUELCH_REWRITE_MODE)"),
        ("", "off", "off (RTK_HERMES_MODE)"),
        ("maybe", "never", "suggest (config.toml)"),
    ] {
        let mut doctor = sandbox.command(&["doctor", "--settings"]);
        doctor.env("SQUELCH_REWRITE_MODE", own).env("RTK_HERMES_MODE", alias);
        assert_eq!(shown(&feed(&mut doctor, "").stdout, "rewrite.mode"), expected);
    }
}
