#![cfg(unix)]

use serde_json::Value;

use super::{assert_refused, file_names, read};
use crate::support::{Sandbox, feed};

const CONFIG: &str = ".codex/config.toml";

fn variables(sandbox: &Sandbox) -> toml::Value {
    let config: toml::Table = read(sandbox, CONFIG).trim_start_matches('\u{feff}').parse().unwrap();
    config["shell_environment_policy"]["set"].clone()
}

#[test]
fn any_layout_of_the_config_keeps_its_comments_and_comes_back_after_later_edits() {
    for before in [
        "# mine\nmodel = 'o3' # why\n\n[tui]\ntheme = 'dark'\n",
        "\u{feff}# mine\r\n[shell_environment_policy]\r\ninherit = 'core' # why\r\n",
        "# mine\n[shell_environment_policy]\nset = { CI = '1' } # why\n",
        "# mine\nshell_environment_policy = { inherit = 'all' } # why\n",
        "# mine\nshell_environment_policy.inherit = 'all' # why\n[tui]\n",
        "# mine\n[shell_environment_policy.set]\nBASH_ENV = \"~/own\" # why\nSHLVL = '1'\n",
    ] {
        let sandbox = Sandbox::default();
        sandbox.write(CONFIG, before);
        sandbox.run(&["install", "codex"], "").ok();
        let installed = read(&sandbox, CONFIG);
        assert!(installed.contains("# mine") && installed.contains("# why"), "{installed}");
        assert_eq!(installed.matches('\n').count() == installed.matches("\r\n").count(), before.contains('\r'));
        let set = variables(&sandbox);
        assert_eq!((set["BASH_ENV"].as_str(), set["SHLVL"].as_str()), (Some("~/.codex/squelch.sh"), Some("1")));
        assert_eq!(
            set.get("SQUELCH_BASH_ENV").and_then(toml::Value::as_str),
            before.contains("own").then_some("~/own")
        );
        assert!(sandbox.run(&["install", "codex"], "").ok().stdout.starts_with("Nothing to change."));

        // Codex itself writes to the file, so the backup is soon out of date.
        let later = if before.contains('\r') { "[notice]\r\nseen = true\r\n" } else { "[notice]\nseen = true\n" };
        sandbox.write(CONFIG, installed + later);
        sandbox.run(&["uninstall", "codex"], "").ok();
        let visible = |text: String| text.replace([' ', '\n'], "");
        assert_eq!(visible(read(&sandbox, CONFIG)), visible(format!("{before}{later}")));
    }
}

#[test]
fn an_uninstall_restores_each_file_byte_for_byte() {
    let sandbox = Sandbox::default();
    let files = [(CONFIG, "model='o3'"), (".zshenv", "[[ -o interactive ]] || return")];
    files.iter().for_each(|(name, text)| _ = sandbox.write(name, text));
    sandbox.run(&["install", "codex"], "").ok();
    assert!(read(&sandbox, ".zshenv").lines().next().unwrap().ends_with("# Squelch in Codex"));
    sandbox.run(&["uninstall", "codex"], "").ok();
    assert_eq!(file_names(&sandbox), [CONFIG, ".zshenv"]);
    assert_eq!(files.map(|(name, _)| read(&sandbox, name)), files.map(|(_, text)| text));
}

#[test]
fn a_bash_env_of_the_environment_is_carried_over_but_never_left_behind() {
    let sandbox = Sandbox::default();
    let run = |args: &[&str]| feed(sandbox.command(args).env("BASH_ENV", sandbox.home().join("own")), "").ok().stdout;
    sandbox.run(&["install", "codex"], "").ok();
    assert!(run(&["doctor"]).contains("do not read your own BASH_ENV"));
    run(&["install", "codex"]);
    assert_eq!(variables(&sandbox)["SQUELCH_BASH_ENV"].as_str(), Some("~/own"));
    sandbox.write(CONFIG, format!("model = 'o3'\n{}", read(&sandbox, CONFIG)));
    run(&["uninstall", "codex"]);
    assert_eq!(read(&sandbox, CONFIG).trim(), "model = 'o3'");
}

#[test]
fn a_broken_config_is_named_and_nothing_is_changed() {
    let sandbox = Sandbox::default();
    sandbox.write(CONFIG, "model = 'o3'\nkey = \n");
    assert_refused(&sandbox, &["install", "codex"], "at line 2");
    sandbox.write(CONFIG, "shell_environment_policy = 'all'\n");
    assert_refused(&sandbox, &["install", "codex"], "`shell_environment_policy` is not a mapping");
}

#[test]
fn the_rewriting_hook_of_an_earlier_install_goes() {
    let sandbox = Sandbox::default();
    let group =
        r#"[{"matcher": "Bash", "hooks": [{"type": "command", "command": "/old/bin/squelch hook codex || true"}]}]"#;
    sandbox.write(".codex/hooks.json", format!(r#"{{"hooks": {{"PreToolUse": {group}, "PostToolUse": {group}}}}}"#));
    sandbox.run(&["install", "codex"], "").ok();
    let hooks = serde_json::from_str::<Value>(&read(&sandbox, ".codex/hooks.json")).unwrap()["hooks"].take();
    let counts = ["PreToolUse", "PostToolUse", "PostCompact"].map(|event| hooks[event].as_array().map_or(0, Vec::len));
    assert_eq!(counts, [0, 1, 1]);
    assert!(!hooks.to_string().contains("/old/"));
}

#[test]
fn doctor_finds_what_keeps_either_route_from_running() {
    let sandbox = Sandbox::default();
    sandbox.run(&["install", "codex"], "").ok();
    let installed = read(&sandbox, CONFIG);
    let key = |event| format!("[hooks.state.'{}/.codex/hooks.json:{event}:0:0']", sandbox.home().display());
    // As Codex 0.177.3 computes them.
    let trusted = format!(
        "{installed}{}\ntrusted_hash = 'sha256:{}'\n{}\ntrusted_hash = 'sha256:{}'\n",
        key("post_tool_use"),
        "29d6023ee297ff69703bd38aed0ddd04161ead6163e3d1e122fd253fb901a833",
        key("post_compact"),
        "df3e2ed274afb9854f4fba023aa4477e6601c91db46feedf17d54ccb68d515a1",
    );
    for (config, code, finding) in [
        (trusted.clone(), 0, "Warnings: 0"),
        (installed.clone(), 0, "PostToolUse and PostCompact: not trusted yet"),
        (trusted.replacen("sha256:", "sha256:0", 1), 0, "PostToolUse: not trusted yet"),
        (format!("{trusted}enabled = false\n"), 0, "PostCompact: switched off"),
        (format!("features.hooks = false\n{trusted}"), 1, "`features.hooks` is false"),
        (format!("[shell_environment_policy]\ninclude_only = ['PATH', 'sh*']\n{trusted}"), 1, "drops BASH_ENV"),
        (trusted.replace("squelch.sh", "other.sh"), 1, "does not name squelch.sh"),
    ] {
        sandbox.write(CONFIG, config);
        let run = feed(&mut sandbox.command(&["doctor"]), "");
        assert!(run.code == Some(code) && run.stdout.contains(finding), "{finding}: {}", run.stdout);
    }
}
