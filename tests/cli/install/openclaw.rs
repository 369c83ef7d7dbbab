use super::{doctor, messages, read};
use crate::support::Sandbox;

const FILE: &str = ".openclaw/openclaw.json";

#[test]
fn json5_keeps_its_form_and_comes_back_after_later_edits() {
    let sandbox = Sandbox::default();
    let mine = "{\n  // mine\n  tools: { codeMode: false },\n  plugins: {\n    allow: ['voice'],\n  },\n}\n";
    sandbox.write(FILE, mine);
    assert!(!sandbox.run(&["install", "openclaw"], "").ok().stdout.contains("Warning"));
    assert!(sandbox.run(&["doctor"], "").ok().stdout.starts_with("Healthy."));
    let installed = read(&sandbox, FILE);
    assert!(installed.contains("// mine") && installed.contains(r#"['voice', "squelch"]"#), "{installed}");
    sandbox.write(FILE, format!("// later\n{installed}"));
    sandbox.run(&["uninstall", "openclaw"], "").ok();
    assert_eq!(read(&sandbox, FILE), format!("// later\n{mine}"));
}

#[test]
fn doctor_finds_what_keeps_the_plugin_from_working() {
    let sandbox = Sandbox::default();
    assert!(sandbox.run(&["install", "openclaw"], "").ok().stdout.contains("Warning: a model in Code Mode"));
    assert!(sandbox.run(&["doctor"], "").ok().stdout.starts_with("In doubt."));
    for (plugins, tools, problem) in [
        ("allow: ['voice']", "", "not enabled"),
        ("deny: ['squelch']", "", "keeps the plugin from loading"),
        ("", "codeMode: {enabled: true}", "Code Mode"),
    ] {
        sandbox.write(
            FILE,
            format!("{{plugins: {{entries: {{squelch: {{enabled: true}}}}, {plugins}}}, tools: {{{tools}}}}}"),
        );
        assert!(messages(&doctor(&sandbox), "problem").contains(problem), "{problem}");
    }
}
