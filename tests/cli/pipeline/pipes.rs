use squelch::call::Piped;

use super::*;

fn tail(text: &str, count: usize) -> String {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    lines[lines.len().saturating_sub(count)..].concat()
}

pub fn piped(sandbox: &Sandbox, command: &str, printed: &str, code: i32, filtered: &str) -> ToolCall {
    let (mut call, _) = chain(&[(&format!("{command} 2>&1 | tail"), filtered, 0)]);
    let (status, output) =
        (Some(Status::Exit(code)), std::fs::File::open(sandbox.write("copy", printed)).unwrap().into());
    call.parts[0].piped = Some(Piped {
        command: command.into(),
        filter: "tail".into(),
        status,
        stops_line: false,
        is_cut_short: false,
        output,
    });
    call
}

/// What is added after the last `lines` lines of a build.
fn addition(printed: &str, code: i32, lines: usize) -> String {
    let (sandbox, filtered) = (Sandbox::default(), tail(printed, lines));
    let result = play(&sandbox, &piped(&sandbox, "make test", printed, code, &filtered), &filtered);
    if result.bytes.is_some() {
        assert_eq!(stored(&sandbox, &result), printed);
    }
    result.text().map_or(String::new(), |text| text.strip_prefix(&filtered).unwrap().into())
}

#[test]
fn a_hidden_cause_is_added_with_the_real_status() {
    let added = addition(&failing_build(), 2, 3);
    assert!(added.starts_with("[squelch: `make test` exited 2; `tail` hid this, of 6,002 lines:]\n"), "{added}");
    assert!(added.contains(ERROR) && added.contains("all output is kept") && added.len() < 1_500, "{added}");
    assert!(!added.contains("Makefile:5"), "{added}");
}

#[test]
fn a_job_at_which_the_line_stopped_is_shown_though_it_has_no_status() {
    let result = |printed: &str, status, stops_line| {
        let sandbox = Sandbox::default();
        let mut call = ToolCall { status, ..piped(&sandbox, "make test", printed, 0, "") };
        call.parts[0].piped = call.parts[0].piped.take().map(|piped| Piped { status: None, stops_line, ..piped });
        play(&sandbox, &call, "").text().unwrap_or_default().into_owned()
    };
    let hung = result(&format!("{}waiting for the lock\n", steps("unit", 3_000)), None, true);
    assert!(hung.starts_with("[squelch: `make test` has not finished; `tail` hid") && hung.contains("lock"), "{hung}");
    let ended = result(&failing_build(), Some(Status::Exit(2)), true);
    assert!(ended.starts_with("[squelch: the line exited 2 at `make test`;") && ended.contains(ERROR), "{ended}");
    assert_eq!(
        [result(&failing_build(), Some(Status::Exit(0)), true), result(&failing_build(), None, false)],
        ["", ""]
    );
}

#[test]
fn a_cause_is_added_from_a_short_output_too() {
    assert!(addition(&format!("{ERROR}\n{}", steps("after", 4)), 2, 3).contains(ERROR));
}

#[test]
fn nothing_is_added_or_stored_unless_the_job_failed_and_its_cause_was_hidden() {
    assert_eq!(addition(&format!("{}{ERROR}\n", steps("before", 3_000)), 2, 3), "");
    assert_eq!(addition(&failing_build(), 0, 3), "");
    assert_eq!(addition(&format!("{ERROR}\n"), 2, 3), "");
}

#[test]
fn many_causes_are_added_in_two_thousand_characters() {
    let errors: String =
        (0..300).map(|n| format!("src/f{n}.c:{n}:5: error: 'name_{n}' is of kind {}\n", n % 40)).collect();
    let added = addition(&format!("{errors}{}", steps("after", 50)), 2, 1);
    assert!(added.contains("name_0") && added.chars().count() <= 2_000, "{added}");
}

#[test]
fn failures_that_the_conversation_has_seen_take_one_line() {
    let sandbox = Sandbox::default();
    let added = |failing: u32| {
        let outcome = |test| if test < failing { "FAILED" } else { "ok" };
        let tests: String = (0..900).map(|test| format!("test cart::total_{test} ... {}\n", outcome(test))).collect();
        let printed =
            format!("running 900 tests\n{tests}\ntest result: FAILED. 898 passed; {failing} failed; 0 ignored\n");
        let mut call = piped(&sandbox, "cargo test", &printed, 101, "");
        call.conversation = squelch::conversation::ConversationId::new("test", "s", "");
        play(&sandbox, &call, "").text().unwrap().into_owned()
    };
    let [first, again, worse] = [2, 2, 3].map(added);
    assert!(first.contains("total_1 ... FAILED") && worse.contains("total_2 ... FAILED"), "{first}{worse}");
    assert!(
        again.lines().count() == 1 && again.contains("2 failures that its last run had too; all output"),
        "{again}"
    );
}

#[test]
fn a_job_that_its_filter_ended_is_not_called_wholly_kept() {
    let added = |printed: &str, filtered: &str| {
        let sandbox = Sandbox::default();
        let mut call = piped(&sandbox, "make test", printed, 141, filtered);
        call.parts[0].piped.as_mut().unwrap().is_cut_short = true;
        play(&sandbox, &call, filtered).text().unwrap_or_default().into_owned()
    };
    let hidden = added(&failing_build(), "");
    assert!(hidden.contains(ERROR) && hidden.contains("saved only in part") && !hidden.contains("141"), "{hidden}");
    assert_eq!([added(&steps("unit", 3_000), ""), added(&failing_build(), &format!("{ERROR}\n"))], ["", ""]);
}

#[test]
fn an_added_line_has_no_guessed_mask() {
    let assertion = "AssertionError: token = 'Zq8vN3xLp0Rw7TkB' is not token = 'Hd5sJ9mCy2Ue6FaG'";
    let (sandbox, printed) = (Sandbox::default(), format!("{}{assertion}\n{}", steps("a", 900), steps("b", 900)));
    let result = play(&sandbox, &piped(&sandbox, "make test", &printed, 2, ""), "");
    assert!(result.text().unwrap().contains(assertion), "{:?}", result.text());
    assert!(!stored(&sandbox, &result).contains("Zq8vN3xLp0Rw7TkB"));
}

#[test]
fn an_addition_follows_an_empty_or_unended_output_and_shows_no_secret() {
    let secret = format!("ghp_{}", "a1B2".repeat(9));
    let printed = format!("{}error: {secret} was refused\n{}", steps("before", 900), steps("after", 900));
    for (filtered, start) in [("", "[squelch: `make`"), ("12", "12\n[squelch: `make`")] {
        let sandbox = Sandbox::default();
        let result = play(&sandbox, &piped(&sandbox, "make", &printed, 2, filtered), filtered);
        let text = result.text().unwrap();
        assert!(text.starts_with(start) && text.contains("was refused") && !text.contains(&secret), "{text}");
    }
}

#[test]
fn behind_tail_four_in_five_failing_goldens_keep_their_facts_within_the_budget() {
    let plain = |text: &str| squelch_engine::ansi::strip_str(text).split_whitespace().collect::<Vec<_>>().join(" ");
    let folders = vec![crate::support::repository().join("golden")];
    let goldens = squelch::golden::Selection { folders, names: Vec::new() }.open(&Context::default()).unwrap();
    let failing =
        goldens.iter().filter(|it| it.case.kind == squelch::golden::Kind::Noisy && it.case.exit_code > Some(0));
    let (sandbox, mut answered) = (Sandbox::default(), Vec::new());
    let catalog = squelch_engine::Catalog::embedded(squelch_rules::FILES);
    let is_job = |command: &str| squelch_engine::command::classify(&catalog, &command.into()).job(&catalog).is_some();
    for golden in failing.step_by(8).filter(|golden| is_job(&golden.case.command)) {
        let printed = String::from_utf8_lossy(&golden.output().unwrap()).into_owned();
        let filtered = tail(&printed, 20);
        let call = piped(&sandbox, &golden.case.command, &printed, golden.case.exit_code.unwrap(), &filtered);
        let text = play(&sandbox, &call, &filtered).text().map_or(filtered.clone(), Into::into);
        let has_facts = golden.case.must_keep.iter().all(|fact| plain(&text).contains(&plain(fact)));
        answered.push((has_facts && text.chars().count() <= filtered.chars().count() + 2_001, &golden.name));
    }
    let missed: Vec<_> = answered.iter().filter(|(is_answered, _)| !is_answered).collect();
    assert!(answered.len() > 20 && missed.len() * 5 <= answered.len(), "{missed:?}");
}
