use super::*;

fn store(sandbox: &Sandbox, command: &str) {
    sandbox.run(&["reduce", "--store", "--command", command, "--exit-code", "1"], log() + command).ok();
}

#[test]
fn a_rule_is_tried_on_every_stored_output_without_being_adopted() {
    let sandbox = Sandbox::default();
    ["acme build", "acme docs", "oven"].iter().for_each(|command| store(&sandbox, command));
    sandbox.write("acme.toml", rule("acme", "steps"));
    let report = sandbox.run(&["rules", "try", "acme.toml"], "").ok().stdout;
    assert_has(&report, &["acme docs: loses", &format!("+{FACT}"), "Of 3 stored outputs, 2 would change"]);
    assert!(!reduce(&sandbox, &[]).stdout.contains(FACT));

    let in_force = install(&sandbox, USER, "acme.toml", rule("acme", "steps"));
    assert_has(&sandbox.run(&["rules", "try", "acme.toml"], "").ok().stdout, &["0 would change"]);
    assert_has(&sandbox.run(&["rules", "try", in_force.to_str().unwrap()], "").ok().stdout, &["2 would change"]);

    sandbox.write("acme.toml", "id =");
    let broken = sandbox.run(&["rules", "try", "acme.toml"], "");
    assert_eq!(broken.code, Some(2));
    assert_has(&broken.stderr, &["acme.toml:1", "nothing was tried"]);
}

#[test]
fn a_project_s_edit_is_compared_with_the_text_that_was_trusted() {
    let sandbox = Sandbox::default();
    store(&sandbox, "acme build");
    install(&sandbox, PROJECT, "acme.toml", rule("acme", "steps"));
    sandbox.run(&["rules", "trust"], "").ok();
    assert_has(&sandbox.run(&["rules", "try"], "").stderr, &["name the file"]);

    install(&sandbox, PROJECT, "acme.toml", rule("acme", "steps").replace("150", "151"));
    let change = &sandbox.run(&["rules", "try", "--json"], "").ok().json()["changed"][0];
    assert_eq!((&change["lost"], &change["gained"]), (&1.into(), &1.into()));
    assert_has(change["before"].as_str().unwrap(), &[FACT]);
}
