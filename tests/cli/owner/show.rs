use super::*;

#[test]
fn it_prints_what_the_model_got_even_after_the_rules_have_changed() {
    let sandbox = Sandbox::default();
    let first = call(&sandbox, sandbox.home(), "acme build", &log());
    run(&sandbox, &["keep", "last", LOST]).ok();
    let shown = run(&sandbox, &["show", "last"]).ok();
    assert_eq!((shown.stdout.trim_end(), shown.stderr.as_str()), (first.trim_end(), ""));

    let second = call(&sandbox, sandbox.home(), "acme build", &log());
    assert_ne!(first, second);
    assert_eq!(
        run(&sandbox, &["show", "last", "--json"]).json()["result"].as_str().unwrap().trim_end(),
        second.trim_end()
    );
    assert_eq!(run(&sandbox, &["show", "last", "--back", "1"]).stdout.trim_end(), first.trim_end());
    assert_has(&run(&sandbox, &["show", "last", "--back", "2"]).stderr, &["only its latest 2 results"]);
}

#[test]
fn the_diff_numbers_what_stayed_was_cut_or_was_shortened_in_a_chain() {
    let sandbox = Sandbox::default();
    let long = format!("error: {}\n", "no oven is warm ".repeat(600));
    chain(&sandbox, &[("cat a.c", "int a;\nint b;\n"), ("acme build", &(log() + &long))]);
    let diff = run(&sandbox, &["show", "last", "--diff"]).ok().stdout;
    let cut = format!("    80 - {LOST}\n");
    assert_has(
        &diff,
        &["$ cat a.c; acme build", "     2   int b;\n", &cut, "   404   error: undefined", "+ [squelch: "],
    );
    assert_has(&diff, &["   405 - error: no oven", "   405 + error: no oven"]);
}

#[test]
fn no_secret_that_the_model_saw_is_stored_even_without_its_label() {
    let sandbox = Sandbox::default();
    let (token, word) = (["gh", "p_", &"a1B2c3D4e5F6".repeat(3)].concat(), "postgres");
    let secret = "Zq8Lm2Vx9Rt4Wy7Kp3Nd";
    let output = log()
        .replace("baked target 200 ", &format!("DB_PASSWORD={word}\n\"password\":\n  \"{secret}\"\nbaked target 200 "))
        + &format!("error: {word} refused the login\nerror: {token} has expired\n");
    let reduce = ["reduce", "--store", "--exit-code", "1", "--command", &format!("acme build --token {token}")];
    assert_has(&sandbox.run(&reduce, output).ok().stdout, &[&token, secret, "DB_PASSWORD=postgres"]);

    let shown = run(&sandbox, &["show", "last"]).ok().stdout;
    assert_has(
        &shown,
        &["error: [REDACTED] has expired", "DB_PASSWORD=[REDACTED]", "error: postgres refused the login"],
    );
    for (path, bytes) in files(sandbox.home()) {
        let text = String::from_utf8_lossy(&bytes);
        assert!(![&token[4..16], &secret[..8], "=postgres"].iter().any(|it| text.contains(it)), "{}", path.display());
    }
}

#[test]
fn records_of_earlier_releases_open_and_say_what_is_not_known() {
    let sandbox = Sandbox::default();
    adopt(&sandbox, "evidence-v1");
    adopt(&sandbox, "evidence-v1-delivered");
    let bare = run(&sandbox, &["show", "ev_b3399beafb5e2be9"]).ok();
    assert_has(&bare.stdout, &["error: DB_PASSWORD=[REDACTED]"]);
    assert_has(&bare.stderr, &["did not keep the result", "today's rules"]);

    let numbered = run(&sandbox, &["show", "ev_210d9a567aa62ada"]).ok();
    assert!(numbered.stdout.starts_with("int a;\ncompiling unit_1.o\n[squelch: lines 3-249 cut]\n"), "{numbered:?}");
    assert_has(&numbered.stderr, &["what its markers said is not known"]);
    let diff = run(&sandbox, &["show", "ev_210d9a567aa62ada", "--diff"]).ok().stdout;
    assert_has(&diff, &["is not known", "     2   compiling unit_1.o", "     3 - compiling unit_2.o"]);

    assert_has(
        &run(&sandbox, &["keep", "ev_210d9a567aa62ada", "unit_120.o"]).ok().stdout,
        &["[\"make test\"]", "+compiling unit_120.o"],
    );
}
