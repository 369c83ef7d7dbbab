//! A secret reaches the model if the host would have shown it, and never reaches a record.

use squelch_engine::Level;

use super::*;

fn token(number: usize) -> String {
    format!("{}{number:04}Xv3Lm7Rt1Kp5Wd9Hn2Bc", ["gh", "p_"].concat())
}

fn in_host(sandbox: &Sandbox, host_shows: HostView, output: &str) -> Compaction {
    let storage = Storage::Evidence { owner: None, hint: Hint::Tool };
    let call = ToolCall { command: "make test".into(), status: Some(Status::Exit(2)), ..ToolCall::default() };
    let delivery = Delivery { storage, host_shows, ..Delivery::default() };
    pipeline::draft(&settings(sandbox), &call, &delivery, output.as_bytes()).commit()
}

#[test]
fn a_kept_line_is_masked_only_where_the_host_would_have_dropped_it() {
    let failure = |number, what| format!("error: {what} refused {}\n", token(number));
    // Characters are counted, not bytes.
    let (head, middle, tail) =
        ("é".repeat(600) + "\n" + &failure(0, "the hub"), failure(1, "a proxy"), failure(2, "ssh"));
    let output = [head, steps("before", 900), middle, steps("after", 900), tail].concat();
    for (view, shown) in [
        (HostView::default(), [true, true, true]),
        (HostView::ends(2_000, 50), [true, false, true]),
        (HostView::start(1_000), [true, false, false]),
        (HostView::end(1_000), [false, false, true]),
        (HostView::ends(10_000, 50).within(22_000), [true, true, false]),
    ] {
        let sandbox = Sandbox::default();
        let result = in_host(&sandbox, view, &output);
        let text = result.text().unwrap();
        assert_eq!([0, 1, 2].map(|number| text.contains(&token(number))), shown, "{view:?}: {text}");
        assert_eq!(text.matches(" refused ").count(), 3, "{text}");
        assert!(text.contains("all output is kept, with secrets masked;"), "{text}");
        assert_eq!(stored(&sandbox, &result).matches("refused [REDACTED]").count(), 3);
    }
}

#[test]
fn what_the_host_would_have_dropped_is_masked_without_a_record_too() {
    let output = format!("{}error: refused {}\n{}", steps("before", 900), token(1), steps("after", 900));
    let delivery = Delivery { host_shows: HostView::start(2_000), ..Delivery::default() };
    let draft = pipeline::draft(&settings(&Sandbox::default()), &ToolCall::default(), &delivery, output.as_bytes());
    assert!(draft.result.text().unwrap().contains("error: refused [REDACTED]\n"));
}

#[test]
fn a_secret_in_a_line_that_is_cut_is_quoted_once() {
    let (sandbox, secrets) = (Sandbox::default(), [token(1), "DB_PASSWORD=swordfish".into()]);
    let lines = secrets.each_ref().map(|secret| format!("compiling with {secret} for now\n")).concat();
    let output = [steps("first", 900), lines.repeat(20), steps("last", 900)].concat();
    let result = |flags: &[&str]| {
        let args = [&["wrap", "--store", "--mode=head_tail", "--command=make"], flags, &["cat"]].concat();
        sandbox.run(&args, &output).ok().stdout
    };
    let (text, record) = (result(&[]), sandbox.run(&["cat", "last"], "").ok().stdout);
    assert!(text.chars().count() <= 4_000, "{text}");
    assert!(secrets.iter().all(|secret| text.matches(secret).count() == 1 && !record.contains(secret)), "{text}");
    assert!(text.contains(&format!("line 901, masked in the record: compiling with {} for now ]", token(1))), "{text}");

    let unseen = result(&["--host-shows=9000"]);
    assert!(unseen.contains(" ev_") && secrets.iter().all(|secret| !unseen.contains(secret)), "{unseen}");
}

#[test]
fn secrets_that_no_quote_can_stand_in_for_keep_the_output_whole() {
    let many: String = (0..200).map(|number| format!("compiling with {}\n", token(number))).collect();
    let key = format!("-----BEGIN {0} KEY-----\nXv3Lm7Rt1Kp5Wd9Hn2Bc\n-----END {0} KEY-----\n", "PRIVATE");
    for secrets in [many, key] {
        let (sandbox, output) = (Sandbox::default(), steps("first", 50) + &secrets + &failing_build());
        for view in [HostView::default(), HostView::ends(40_000, 50)] {
            let result = in_host(&sandbox, view, &output);
            assert!(result.bytes.is_none() && result.id().is_none() && result.reason().is_some());
        }
        assert!(in_host(&sandbox, HostView::end(40_000), &output).text().unwrap().contains(ERROR));
    }
}

#[test]
fn a_page_leaves_a_cursor_in_the_record_and_a_key_in_the_result() {
    let sandbox = Sandbox::default();
    let cursor = format!("eyJ{}", "Xv3Lm7Rt1Kp5Wd9Hn2Bc".repeat(16));
    let item = |number| serde_json::json!({"Name": format!("job-{number}"), "State": "done"});
    let mut items: Vec<_> = (0..900).map(item).collect();
    items[450]["ApiKey"] = token(1).into();
    let document = serde_json::json!({"Jobs": items, "NextToken": cursor});
    let mut settings = settings(&sandbox);
    settings.level = Level::Lean;
    let delivery = Delivery { storage: Storage::Evidence { owner: None, hint: Hint::Tool }, ..Delivery::default() };
    let call = ToolCall { command: "aws batch list-jobs".into(), ..ToolCall::default() };
    for output in [format!("{document:#}"), document.to_string()] {
        let result = pipeline::draft(&settings, &call, &delivery, output.as_bytes()).commit();
        let (text, record) = (result.text().unwrap(), stored(&sandbox, &result));
        assert!(record.contains(&cursor) && !record.contains(&token(1)) && text.contains(&token(1)), "{text}");
    }
}
