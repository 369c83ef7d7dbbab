use serde_json::json;

use super::{CONFIG, doctor, messages, snapshot};
use crate::support::{Sandbox, feed};

#[test]
fn settings_show_their_sources_and_ignored_values_are_only_warnings() {
    let sandbox = Sandbox::default();
    sandbox.write(".config/squelch/config.toml", "max_lines = 70\nmax_charz = 1\nlevel = \"fast\"\n");
    sandbox.write(".config/squelch/rules/broken.toml", "not toml");
    let variables = [("SQUELCH_MAX_CHARS", "900000"), ("NOISEGATE_ARTIFACTS", "maybe"), ("NOISEGATE_DISABLE", "1")];
    let run = feed(sandbox.command(&["doctor", "--json"]).envs(variables), "");
    let settings = run.json()["settings"].take();
    let row = |key| settings.as_array().unwrap().iter().find(|row| row["key"] == key).unwrap();
    for (key, value, source) in [
        ("max_chars", json!(900_000), "SQUELCH_MAX_CHARS"),
        ("max_lines", json!(70), "config.toml"),
        ("artifacts", json!(false), "default"),
    ] {
        assert_eq!((&row(key)["value"], &row(key)["source"]), (&value, &json!(source)));
    }
    let warnings = messages(&run, "warning");
    for expected in ["NOISEGATE_ARTIFACTS=\"maybe\"", "`max_charz`", "level = \"fast\"", "broken.toml"] {
        assert!(warnings.contains(expected), "{expected}: {warnings}");
    }
    assert!(messages(&run, "problem").contains("switched off"));
    sandbox.run(&["install", "pi"], "").ok();
    let text = feed(sandbox.command(&["doctor", "--settings"]).envs(variables[..2].to_vec()), "").ok().stdout;
    assert!(
        text.contains("900000  (SQUELCH_MAX_CHARS)") && text.starts_with("Healthy. Problems: 0. Warnings: 4.\n"),
        "{text}"
    );
}

#[test]
fn every_installed_host_and_profile_makes_a_round_trip_that_leaves_nothing() {
    let sandbox = Sandbox::default();
    sandbox.write(".hermes/profiles/coder/.env", "export SQUELCH_MAX_LINES='77' # mine\nSQUELCH_MODE=fast\n");
    sandbox.run(&["install", "hermes", "-p", "coder"], "").ok();
    let hosts = ["claude-code", "codex", "gemini", "opencode", "pi", "copilot", "kilo", "openclaw"];
    for host in hosts {
        sandbox.run(&["install", host], "").ok();
    }
    let before = snapshot(&sandbox);
    let run = doctor(&sandbox).ok();
    for name in ["hermes", "claude-code", "codex", "opencode", "pi", "kilo"] {
        assert!(messages(&run, "ok").contains(&format!("{name}: shell route")), "{}", run.stdout);
    }
    for name in ["squelch", "hermes"].iter().chain(&hosts) {
        assert!(messages(&run, "ok").contains(&format!("{name}: round trip")), "{}", run.stdout);
    }
    assert!(messages(&run, "info").contains(".env: max_lines is 77"));
    assert!(messages(&run, "warning").starts_with("hermes: .env: SQUELCH_MODE=\"fast\" is ignored"));
    assert_eq!(snapshot(&sandbox), before);
}

#[test]
fn a_broken_install_is_a_problem_that_installing_again_mends() {
    let sandbox = Sandbox::default();
    let binary = ".hermes/plugin-data/squelch/bin/squelch";
    let answers_only_ping = "#!/bin/sh\necho '{\"result\": {\"version\": \"0.0.1\"}}'\n";
    for (host, file, content, problem) in [
        ("hermes", binary, None, "squelch is missing"),
        ("hermes", binary, Some("#!/bin/sh\nexit 1\n"), "it gave no reply"),
        ("hermes", binary, Some(answers_only_ping), "did not compact"),
        ("hermes", ".hermes/plugins/squelch/__init__.py", None, "__init__.py is missing"),
        ("hermes", CONFIG, Some("plugins: {enabled: [squelch], disabled: [squelch]}"), "in `plugins.disabled`"),
        ("hermes", CONFIG, Some("a: 1"), "not in `plugins.enabled`"),
        ("codex", ".codex/hooks.json", Some("{}"), "hook is gone"),
    ] {
        sandbox.run(&["install", host], "").ok();
        match content {
            // Written by another process: a file that a test thread has open for writing cannot be run.
            Some(content) => drop(feed(sandbox.program("tee").arg(file), content).ok()),
            None => std::fs::remove_file(sandbox.home().join(file)).unwrap(),
        }
        let run = doctor(&sandbox);
        let problems = messages(&run, "problem");
        assert!(run.code == Some(1) && problems.contains(problem) && problems.lines().count() == 1, "{problems}");
        sandbox.run(&["install", host], "").ok();
    }
    doctor(&sandbox).ok();
    sandbox.write(".claude/settings.json", "{\"disableAllHooks\": true}");
    sandbox.run(&["install", "claude-code"], "").ok();
    assert!(messages(&doctor(&sandbox), "problem").contains("`disableAllHooks` is true"));
}

#[cfg(unix)]
#[test]
fn rivals_are_found_in_folders_and_packages() {
    let sandbox = Sandbox::default();
    let enabled = "[alpha, zeta, packaged, noisegate, rtk-rewrite, degeneracy-guard, harmless, paused]";
    sandbox.write(CONFIG, format!("plugins:\n  enabled: {enabled}\n  disabled: [paused]\n"));
    for name in ["folder-of-alpha", "zeta", "paused", "unlisted"] {
        sandbox.write(&format!(".hermes/plugins/{name}/__init__.py"), "ctx.register_hook('transform_tool_result', f)");
    }
    sandbox.write(".hermes/plugins/folder-of-alpha/plugin.yaml", "name: alpha\n");
    sandbox.write(".hermes/plugins/harmless/__init__.py", "ctx.register_hook('post_tool_call', f)");
    let packages = "venv/lib/python3.12/site-packages";
    sandbox.write(&format!("{packages}/cut-1.dist-info/entry_points.txt"), "[hermes_agent.plugins]\npackaged = cut\n");
    sandbox.write(&format!("{packages}/cut/plugin.py"), "ctx.register_hook('transform_terminal_output', f)");
    let launcher = sandbox.write("bin/hermes", format!("#!{}/venv/bin/python\n", sandbox.home().display()));
    squelch::system::private_fs::set_mode(&launcher, 0o755).unwrap();

    assert!(
        sandbox.run(&["install", "hermes"], "").ok().stdout.contains("compete with \"alpha\", \"zeta\", \"noisegate\"")
    );
    sandbox.write(&format!("{packages}/hermes_agent-0.19.0.dist-info/METADATA"), "");
    let run = sandbox.run(&["doctor", "--json", "--hermes", "bin/hermes"], "");
    assert_eq!((run.code, messages(&run, "problem").lines().count()), (Some(1), 2));
    assert_eq!(run.json()["sections"][1]["version"], "0.19.0");
    let warnings = messages(&run, "warning") + &messages(&run, "problem");
    let expected = [
        "\"alpha\" would win transform_tool_result",
        "\"zeta\" also uses",
        "\"packaged\" would win",
        "\"degeneracy-guard\" guards against loops",
        "\"noisegate\" would win",
        "\"rtk-rewrite\" would win pre_tool_call",
    ];
    assert_eq!(warnings.lines().count(), expected.len(), "{warnings}");
    assert!(warnings.lines().zip(expected).all(|(line, expected)| line.contains(expected)), "{warnings}");
}

#[test]
fn a_damaged_memory_is_a_problem_and_a_data_folder_that_takes_no_file_is_a_warning() {
    let sandbox = Sandbox::default();
    sandbox.run(&["install", "hermes", "--memory"], "").ok();
    sandbox.run(&["memory", "save", "a fact"], "").ok();
    let before = snapshot(&sandbox);
    assert_eq!(messages(&doctor(&sandbox).ok(), "warning"), "");
    assert!(snapshot(&sandbox) == before);

    sandbox.write(".hermes/plugin-data/squelch/memory.db", "not a database");
    let in_the_way = sandbox.write("a-file", "");
    let run = feed(sandbox.command(&["doctor", "--json"]).env("SQUELCH_DATA_DIR", in_the_way.join("data")), "");
    assert_eq!(run.code, Some(1));
    assert!(messages(&run, "problem").starts_with("hermes: memory is unusable"), "{run:?}");
    assert!(messages(&run, "warning").starts_with("squelch: nothing can be stored"), "{run:?}");
}

#[test]
fn the_verdict_says_when_no_host_has_squelch() {
    let sandbox = Sandbox::default();
    let run = sandbox.run(&["doctor"], "");
    assert!(run.code == Some(1) && run.stdout.starts_with("Not healthy.") && run.stdout.contains("in no host yet"));
    sandbox.run(&["install", "claude-code"], "").ok();
    assert!(sandbox.run(&["doctor"], "").ok().stdout.starts_with("Healthy."));
}

#[test]
fn a_variable_with_which_the_host_loads_nothing_is_a_problem() {
    for (host, variable) in [
        ("claude-code", "CLAUDE_CODE_SIMPLE"),
        ("claude-code", "CLAUDE_CODE_SAFE_MODE"),
        ("hermes", "HERMES_SAFE_MODE"),
    ] {
        let sandbox = Sandbox::default();
        sandbox.write(CONFIG, "");
        sandbox.run(&["install", host], "").ok();
        let problems =
            |value| messages(&feed(sandbox.command(&["doctor", "--json"]).env(variable, value), ""), "problem");
        assert!(problems("1").starts_with(&format!("{host}: {variable} is set")));
        assert_eq!(problems("0"), "");
    }
}

#[cfg(unix)]
#[test]
fn a_projects_list_of_variables_that_leaves_ours_out_is_a_problem() {
    let sandbox = Sandbox::default();
    sandbox.run(&["install", "codex"], "").ok();
    sandbox.write("app/.codex/config.toml", "[shell_environment_policy]\ninclude_only = ['PATH', 'SHLVL']\n");
    let run = feed(sandbox.command(&["doctor", "--json"]).current_dir(sandbox.home().join("app")), "");
    assert!(messages(&run, "problem").contains("drops BASH_ENV"), "{run:?}");
}
