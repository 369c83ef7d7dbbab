use std::fs;

use serde_json::{Value, json};
use squelch::hosts::hermes::PLUGIN_FILES;
use squelch::install::yaml;

use super::{CONFIG, assert_refused, file_names, read, snapshot};
use crate::support::{Sandbox, feed, repository};

const INSTALL: &[&str] = &["install", "hermes"];
const UNINSTALL: &[&str] = &["uninstall", "hermes"];
const BACKUP: &str = ".hermes/config.yaml.squelch.bak";
const SHIM: &str = ".hermes/plugins/squelch/__init__.py";
const BINARY: &str = ".hermes/plugin-data/squelch/bin/squelch";
const RECEIPT: &str = ".hermes/plugin-data/squelch/install.json";
const MINE: &str = "\u{feff}# mine\r\nmodel: x  # why\r\nplugins:\r\n  enabled: ~\r\n  disabled: [a, squelch]\r\n";

fn with_config(text: &str) -> Sandbox {
    let sandbox = Sandbox::default();
    sandbox.write(CONFIG, text);
    sandbox
}

fn config(sandbox: &Sandbox) -> Value {
    yaml::read(&read(sandbox, CONFIG)).unwrap()
}

#[test]
fn install_enables_the_plugin_once_and_uninstall_restores_every_byte() {
    let sandbox = with_config(MINE);
    let said = sandbox.run(INSTALL, "").ok().stdout;
    let expected =
        "\u{feff}# mine\r\nmodel: x  # why\r\nplugins:\r\n  enabled:\r\n    - squelch\r\n  disabled: [a]\r\n";
    assert_eq!(read(&sandbox, CONFIG), expected);
    assert_eq!(read(&sandbox, BACKUP), MINE);
    assert!(said.contains("stored") && said.contains("rewritten"), "{said}");
    for (name, text) in PLUGIN_FILES {
        assert_eq!(read(&sandbox, &format!(".hermes/plugins/squelch/{name}")), *text);
    }
    let pong = feed(sandbox.program(sandbox.home().join(BINARY)).args(["hook", "hermes"]), r#"{"event": "ping"}"#);
    assert_eq!(pong.json()["result"]["version"], env!("CARGO_PKG_VERSION"));

    let installed = snapshot(&sandbox);
    assert!(sandbox.run(&["install-hermes"], "").ok().stdout.starts_with("Nothing to change."));
    assert_eq!(snapshot(&sandbox), installed);

    sandbox.write(".hermes/plugin-data/squelch/memory.db", "mine");
    sandbox.write(".hermes/plugins/squelch/__pycache__/hooks.cpython-311.pyc", "");
    sandbox.run(UNINSTALL, "").ok();
    assert_eq!(read(&sandbox, CONFIG), MINE);
    assert_eq!(file_names(&sandbox), [CONFIG, ".hermes/plugin-data/squelch/memory.db"]);
    assert!(!sandbox.home().join(".hermes/plugins/squelch").exists());
    assert_eq!(sandbox.run(UNINSTALL, "").ok().stdout, "Nothing to change.\n");
}

#[test]
fn every_switch_that_an_install_names_is_a_setting() {
    for host in ["hermes", "codex"] {
        let said = Sandbox::default().run(&["install", host, "--dry-run"], "").ok().stdout;
        let switches: Vec<_> = said.lines().filter_map(|line| line.split_once(" Off: ")?.1.split_once('=')).collect();
        assert!(switches.len() >= 2, "{said}");
        for (variable, value) in switches {
            let setting =
                squelch::config::keys::ALL.iter().find(|setting| setting.variable() == variable).expect(variable);
            assert!(setting.kind.parse(value).is_some(), "{variable}={value}");
        }
    }
}

#[test]
fn a_dry_run_shows_the_changes_and_makes_none() {
    let sandbox = with_config("api_key: keep-me-out\n");
    let before = snapshot(&sandbox);
    let flags =
        ["install-hermes", "--dry-run", "--memory", "--package", ".", "--installer", "uv", "--hermes", "/bin/sh"];
    let said = sandbox.run(&flags, "").ok().stdout;
    assert!(
        said.contains("+     - squelch") && said.contains("Would write") && !said.contains("keep-me-out"),
        "{said}"
    );
    let report = sandbox.run(&["install", "hermes", "--dry-run", "--json"], "").ok().json();
    assert_eq!((&report["dry_run"], &report["steps"][0]["action"]), (&json!(true), &json!("copy_binary")));
    assert_eq!(snapshot(&sandbox), before);

    sandbox.run(INSTALL, "").ok();
    let installed = snapshot(&sandbox);
    assert!(sandbox.run(&["uninstall", "hermes", "--dry-run"], "").ok().stdout.contains("Would remove"));
    assert_eq!(snapshot(&sandbox), installed);
}

#[test]
fn what_cannot_be_done_safely_changes_nothing() {
    assert_refused(&with_config("plugins: [unclosed\n"), INSTALL, "config.yaml was left alone: it cannot be parsed");
    assert_refused(&with_config("plugins:\n  enabled: a\n"), INSTALL, "add \"squelch\" to the list `plugins.enabled`");
    let sandbox = Sandbox::default();
    assert_refused(&sandbox, &["install-hermes", "--hermes", "/no/such/hermes"], "there is no program");
    sandbox.write(CONFIG, b"\xff\xfea\0:\0");
    assert_refused(&sandbox, INSTALL, "not UTF-8");
}

#[cfg(unix)]
#[test]
fn a_linked_config_stays_a_link_with_its_mode_and_a_read_only_one_stays_as_it_is() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let sandbox = Sandbox::default();
    let target = sandbox.write("dotfiles/hermes.yaml", "a: 1\n");
    fs::create_dir(sandbox.home().join(".hermes")).unwrap();
    symlink("../dotfiles/hermes.yaml", sandbox.home().join(CONFIG)).unwrap();
    fs::set_permissions(&target, PermissionsExt::from_mode(0o444)).unwrap();
    assert_refused(&sandbox, INSTALL, "read-only");

    fs::set_permissions(&target, PermissionsExt::from_mode(0o640)).unwrap();
    sandbox.run(INSTALL, "").ok();
    let mode = |name| sandbox.home().join(name).metadata().unwrap().permissions().mode() & 0o777;
    assert!(sandbox.home().join(CONFIG).is_symlink() && read(&sandbox, "dotfiles/hermes.yaml").contains("squelch"));
    assert_eq!([CONFIG, BACKUP, RECEIPT, ".hermes/plugin-data/squelch"].map(mode), [0o640, 0o600, 0o600, 0o700]);
}

#[test]
fn the_home_is_the_one_that_hermes_would_use() {
    let sandbox = Sandbox::default();
    for profile in [".hermes/profiles/coder", ".hermes/profiles/writer", "data/profiles/ops"] {
        sandbox.write(&format!("{profile}/SOUL.md"), "");
    }
    let home_for = |variable: &str, flags: &[&str]| {
        let mut command = sandbox.command(&["install", "hermes", "--dry-run", "--json"]);
        let report = feed(command.args(flags).env("HERMES_HOME", variable), "").ok().json();
        let binary = report["steps"][0]["path"].as_str().unwrap().to_owned();
        let home = binary.strip_suffix("/plugin-data/squelch/bin/squelch").unwrap();
        home.split_once(sandbox.home().file_name().unwrap().to_str().unwrap()).unwrap().1.to_owned()
    };
    assert_eq!(home_for("", &[]), "/.hermes");
    assert_eq!(home_for("~/data/", &[]), "/data");
    assert_eq!(home_for("data", &["--profile", "ops"]), "/data/profiles/ops");
    sandbox.write(".hermes/active_profile", "coder\n");
    assert_eq!(home_for("", &[]), "/.hermes/profiles/coder");
    assert_eq!(home_for("", &["-p", "default"]), "/.hermes");
    assert_eq!(home_for("~/.hermes/profiles/writer", &[]), "/.hermes/profiles/writer");
    assert_eq!(home_for("data", &["--hermes-home", ".hermes"]), "/.hermes");
    for name in ["typo", "..", ""] {
        assert_refused(&sandbox, &["install", "hermes", "--profile", name], "there is no Hermes profile");
    }
}

#[test]
fn a_custom_file_needs_force_and_comes_back_on_uninstall() {
    let sandbox = Sandbox::default();
    sandbox.write(SHIM, "# mine\n");
    assert_refused(&sandbox, INSTALL, "__init__.py\nAdd --force");
    sandbox.run(&["install", "hermes", "--force"], "").ok();
    assert_eq!(read(&sandbox, &format!("{SHIM}.squelch.bak")), "# mine\n");
    assert_ne!(read(&sandbox, SHIM), "# mine\n");

    let manifest = ".hermes/plugins/squelch/plugin.yaml";
    sandbox.write(manifest, "name: edited\n");
    assert!(sandbox.run(UNINSTALL, "").ok().stdout.contains("Kept"));
    assert_eq!(file_names(&sandbox), [SHIM, manifest]);
    assert_eq!(read(&sandbox, SHIM), "# mine\n");
}

#[test]
fn an_earlier_release_is_upgraded_without_force_and_a_later_one_is_refused() {
    let sandbox = with_config("plugins:\n  enabled: [squelch]\nmemory:\n  provider: squelch\n");
    let receipt = fs::read_to_string(repository().join("tests/fixtures/install/receipt-v1.json")).unwrap();
    sandbox.write(BACKUP, "memory:\n  provider: mem0\n");
    sandbox.write(SHIM, "# an earlier release\n");
    sandbox.write(BINARY, "an earlier binary");
    let retired = sandbox.write(".hermes/plugins/squelch/retired.py", "# retired\n");
    sandbox.write(RECEIPT, receipt.replace("\"schema\": 1", "\"schema\": 2"));
    assert_refused(&sandbox, INSTALL, "needs a newer Squelch");

    sandbox.write(RECEIPT, receipt);
    sandbox.run(INSTALL, "").ok();
    assert!(!retired.exists() && read(&sandbox, SHIM).contains("def register"));
    sandbox.run(&["doctor"], "").ok();
    sandbox.run(UNINSTALL, "").ok();
    assert_eq!(read(&sandbox, CONFIG), "memory:\n  provider: mem0\n");
}

#[test]
fn memory_replaces_another_provider_only_with_force_and_uninstall_keeps_later_edits() {
    let original = "memory:\n  provider: agentmemory # mine\n";
    let sandbox = with_config(original);
    assert_refused(&sandbox, &["install", "hermes", "--memory"], "memory provider \"agentmemory\"");
    let said = sandbox.run(&["install", "hermes", "--memory", "--with-mcp", "--force"], "").ok().stdout;
    assert!(said.contains("an AgentMemory server"), "{said}");
    assert_eq!((&config(&sandbox)["memory"]["provider"], read(&sandbox, BACKUP)), (&json!("squelch"), original.into()));
    for (name, text) in squelch::memory::SKILLS {
        assert_eq!(read(&sandbox, &format!(".hermes/skills/squelch/{name}/SKILL.md")), *text);
    }
    assert!(sandbox.run(INSTALL, "").ok().stdout.starts_with("Nothing to change."));

    sandbox.write(CONFIG, format!("{}added: later\n", read(&sandbox, CONFIG)));
    sandbox.run(UNINSTALL, "").ok();
    assert_eq!(read(&sandbox, CONFIG), format!("{original}added: later\n"));
    assert_eq!(read(&sandbox, BACKUP), original);
    assert!(!sandbox.home().join(".hermes/skills/squelch").exists());
}

#[test]
fn the_mcp_entry_runs_and_leaves_other_entries_and_the_users_additions() {
    let sandbox = Sandbox::default();
    let (home, name) = ("a \"b\": #c's", "a \"b\": #c's/config.yaml");
    let install = ["install", "hermes", "--with-mcp", "--hermes-home", home];
    sandbox.write(name, "mcp_servers:\n  other: {command: x}\n  squelch:\n    command: mine\n");
    assert_refused(&sandbox, &install, "runs another command");
    sandbox.run(&[&install[..], &["--force"]].concat(), "").ok();
    let servers = yaml::read(&read(&sandbox, name)).unwrap()["mcp_servers"].take();
    assert_eq!(servers["other"], json!({"command": "x"}));

    let args = servers["squelch"]["args"].as_array().unwrap().iter().map(|arg| arg.as_str().unwrap());
    let params =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params});
    let reply =
        feed(sandbox.program(servers["squelch"]["command"].as_str().unwrap()).args(args), format!("{request}\n"));
    assert_eq!(reply.json()["result"]["serverInfo"]["name"], "squelch");

    sandbox.write(name, format!("{}    timeout: 5\n", read(&sandbox, name).split("plugins:").next().unwrap()));
    sandbox.run(&install, "").ok();
    assert!(read(&sandbox, name).contains("timeout: 5"));
    sandbox.write(name, read(&sandbox, name).replace("timeout: 5", "enabled: false"));
    assert_refused(&sandbox, &install, "is switched off");
    sandbox.run(&["uninstall", "hermes", "--hermes-home", home], "").ok();
    assert_eq!(read(&sandbox, name), "mcp_servers:\n  other: {command: x}\n  squelch:\n    command: mine\n");
}

#[test]
fn the_mcp_entry_bridges_while_the_backend_is_a_server() {
    let sandbox = with_config("model: m\n");
    for (backend, bridges) in [("server", true), ("embedded", false), ("server", true)] {
        let said = sandbox.run(&["install", "hermes", "--memory", "--backend", backend, "--with-mcp"], "").ok().stdout;
        let entry = config(&sandbox)["mcp_servers"]["squelch"].take();
        assert_eq!(entry["args"].as_array().unwrap().contains(&json!("--bridge")), bridges);
        assert_eq!(entry["env"]["AGENTMEMORY_SECRET"] == "${AGENTMEMORY_SECRET}", bridges);
        assert!(said.contains("the owner's memories") && said.contains("every project") == bridges, "{said}");
    }
    assert!(sandbox.run(&["install", "hermes", "--with-mcp"], "").ok().stdout.starts_with("Nothing to change."));
    sandbox.write(CONFIG, format!("{}added: later\n", read(&sandbox, CONFIG)));
    sandbox.run(UNINSTALL, "").ok();
    assert_eq!(read(&sandbox, CONFIG), "model: m\nadded: later\n");
}

#[test]
fn an_mcp_entry_from_another_home_is_a_problem_that_installing_mends() {
    let first = with_config("model: m\n");
    first.run(&["install", "hermes", "--with-mcp"], "").ok();
    let copied = read(&first, CONFIG);
    let second = with_config(&copied);
    assert!(second.run(&["doctor"], "").stdout.contains("the MCP server is that of another home"));
    second.run(INSTALL, "").ok();
    let [from, to] = [&first, &second].map(|sandbox| sandbox.home().to_str().unwrap().to_owned());
    assert_eq!(config(&second), yaml::read(&copied.replace(&from, &to)).unwrap());
    second.run(&["doctor"], "").ok();

    let third = with_config(&copied);
    third.run(UNINSTALL, "").ok();
    assert_eq!(config(&third)["mcp_servers"]["squelch"], json!(null));
}
