use super::*;

/// The exit status of `rules check`, and each finding as `kind file:line`.
fn check(sandbox: &Sandbox, args: &[&str]) -> (i32, Vec<String>) {
    let run = sandbox.run(&[&["rules", "check", "--json"], args].concat(), "");
    let describe = |finding: &Value| {
        let file = Path::new(finding["path"].as_str().unwrap()).file_name().unwrap().display();
        format!("{} {file}:{}", finding["kind"].as_str().unwrap(), finding["line"])
    };
    (run.code.unwrap(), run.json()["findings"].as_array().unwrap().iter().map(describe).collect())
}

fn add_golden(sandbox: &Sandbox, name: &str, command: &str) {
    sandbox.run(&["golden", "add", name, "--command", command], log()).ok();
}

#[test]
fn every_bad_pattern_is_shown_with_its_place_and_a_fix() {
    let sandbox = Sandbox::default();
    sandbox.write("acme.toml", rule("acme", "steps").replace("150:", "(150:").replace("baked", "[baked"));
    assert_eq!(check(&sandbox, &["acme.toml"]), (1, vec!["invalid acme.toml:9".into(), "invalid acme.toml:13".into()]));
    let text = sandbox.run(&["rules", "check", "acme.toml"], "").stdout;
    assert_has(&text, &["--> acme.toml:9:", "match = '^step (150:'", "^^", "fix: ", "2 errors"]);
    assert!(!text.contains('\x1b'));
}

#[test]
fn unknown_keys_newer_schemas_and_odd_files_are_refused_clearly() {
    let sandbox = Sandbox::default();
    for (text, cause) in [
        (bare("acme", "descripton = 'x'").into_bytes(), "descripton"),
        ("schema = 99\nversion = 1\nid = 'acme'\nnovelty = true\n".into(), "newer"),
        (bare("acme", "use = ['no-such-rule']").into_bytes(), "no-such-rule"),
        (bare("acme", "use = ['acme']").into_bytes(), "acme.toml:4"),
        (Vec::new(), "schema"),
        ("id = \"é".into(), "acme.toml:1"),
        (b"\xff\0\x1b[2J".into(), "acme.toml:1"),
    ] {
        sandbox.write("acme.toml", text);
        let run = sandbox.run(&["rules", "check", "acme.toml"], "");
        assert_eq!(run.code, Some(1), "{cause}: {run:?}");
        assert_has(&run.stdout, &[cause]);
        assert!(!run.stdout.contains('\x1b'));
    }
    assert_eq!(sandbox.run(&["rules", "check", "absent.toml"], "").code, Some(2));
}

#[test]
fn a_pattern_that_no_golden_reaches_is_dead() {
    let sandbox = Sandbox::default();
    install(&sandbox, USER, "acme.toml", rule("acme", "steps"));
    add_golden(&sandbox, "other--build", "other");
    assert_eq!(check(&sandbox, &[]), (0, vec!["untested acme.toml:3".into()]));
    add_golden(&sandbox, "acme--build", "acme");
    assert_eq!(check(&sandbox, &[]), (0, vec![]));
    install(&sandbox, USER, "acme.toml", rule("acme", "steps").replace("150:", "950:"));
    assert_eq!(check(&sandbox, &[]), (1, vec!["dead_pattern acme.toml:9".into()]));
}

#[test]
fn a_rule_that_takes_another_tools_golden_collides_until_that_is_approved() {
    let sandbox = Sandbox::default();
    add_golden(&sandbox, "other--build", "other");
    install(&sandbox, USER, "acme.toml", rule("acme", "steps").replace("argv = [\"acme\"]", "sniff = [\"acme 4.2\"]"));
    assert_eq!(check(&sandbox, &[]), (1, vec!["collision acme.toml:5".into()]));
    assert_has(&sandbox.run(&["rules", "check"], "").stdout, &["other--build"]);
    sandbox.run(&["golden", "review", "--accept"], "").ok();
    assert_eq!(check(&sandbox, &[]), (0, vec![]));
}

#[test]
fn rules_with_one_id_or_one_command_collide_but_an_override_does_not() {
    let sandbox = Sandbox::default();
    install(&sandbox, USER, "a.toml", rule("acme", "steps"));
    sandbox.write("override.toml", rule("acme", "steps"));
    assert_eq!(check(&sandbox, &["override.toml"]), (0, vec![]));
    install(&sandbox, USER, "b.toml", rule("acme", "steps"));
    assert_eq!(check(&sandbox, &[]), (1, vec!["collision a.toml:3".into(), "collision b.toml:3".into()]));
    install(&sandbox, USER, "b.toml", rule("rival", "steps"));
    assert_eq!(check(&sandbox, &[]), (1, vec!["collision a.toml:6".into(), "collision b.toml:6".into()]));
}

#[test]
fn naming_a_file_hides_the_faults_of_the_others() {
    let sandbox = Sandbox::default();
    install(&sandbox, USER, "mine.toml", rule("acme", "steps"));
    install(&sandbox, USER, "theirs.toml", "id =");
    assert_eq!(check(&sandbox, &[&format!("{USER}/mine.toml")]), (0, vec![]));
    assert_eq!(check(&sandbox, &[USER]), (1, vec!["invalid theirs.toml:1".into()]));
}

#[test]
fn a_project_is_checked_before_it_is_trusted() {
    let sandbox = Sandbox::default();
    install(&sandbox, PROJECT, "acme.toml", rule("acme", "steps"));
    assert_eq!(check(&sandbox, &[]), (0, vec!["untrusted acme.toml:null".into()]));
    install(&sandbox, &format!("other/{PROJECT}"), "generic.toml", bare("generic", ""));
    assert_eq!(check(&sandbox, &["other/.squelch/rules"]), (1, vec!["refused generic.toml:3".into()]));
}

#[test]
fn the_schema_names_every_key_that_the_built_in_rules_use() {
    let schema = Sandbox::default().run(&["rules", "schema"], "").ok().json();
    assert_eq!(schema["additionalProperties"], false);
    for (path, _, text, _) in squelch_rules::FILES {
        for key in text.parse::<toml::Table>().unwrap().keys() {
            assert!(schema["properties"].get(key).is_some(), "{path}: {key}");
        }
    }
}
