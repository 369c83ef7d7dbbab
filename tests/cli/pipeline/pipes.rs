use squelch::call::Piped;

use super::*;

fn tail(text: &str, count: usize) -> String {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    lines[lines.len().saturating_sub(count)..].concat()
}

pub fn piped(sandbox: &Sandbox, command: &str, printed: &str, code: i32, filtered: &str) -> ToolCall {
    let (mut call, _) = chain(&[(&format!("{command} 2>&1 | tail"), filtered, 0)]);
    let (status, output) = (Some(Status::Exit(code)), sandbox.write("copy", printed));
    call.parts[0].piped =
        Some(Piped { command: command.into(), filter: "tail".into(), status, stops_line: false, output });
    call
}

/// What is added after the last `lines` lines of a build.
fn addition(printed: &str, code: i32, lines: usize) -> String {
    let (sandbox, filtered) = (Sandbox::default(), tail(printed, lines));
    let result = play(&sandbox, &piped(&sandbox, "make test", printed, code, &filtered), &filtered);
    if filtered != printed {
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
        play(&sandbox, &call, "").text().unwrap().into_owned()
    };
    let hung = result(&format!("{}waiting for the lock\n", steps("unit", 3_000)), None, true);
    assert!(hung.starts_with("[squelch: `make test` has not finished; `tail` hid") && hung.contains("lock"), "{hung}");
    let ended = result(&failing_build(), Some(Status::Exit(2)), true);
    assert!(ended.starts_with("[squelch: the line exited 2 at `make test`;") && ended.contains(ERROR), "{ended}");
    for hint in [result(&steps("unit", 3_000), Some(Status::Exit(1)), true), result(&failing_build(), None, false)] {
        assert!(hint.starts_with("[squelch: all output is kept") && hint.lines().count() == 1, "{hint}");
    }
}

#[test]
fn a_cause_is_added_from_a_short_output_too() {
    assert!(addition(&format!("{ERROR}\n{}", steps("after", 4)), 2, 3).contains(ERROR));
}

#[test]
fn where_the_filter_showed_the_cause_one_line_is_added() {
    let added = addition(&format!("{}{ERROR}\n", steps("before", 3_000)), 2, 3);
    assert!(added.starts_with("[squelch: `make test` exited 2; all output is kept") && added.lines().count() == 1);
}

#[test]
fn a_success_gains_a_hint_only_if_much_was_hidden() {
    let added = addition(&steps("unit", 3_000), 0, 3);
    assert!(added.starts_with("[squelch: all output is kept") && added.lines().count() == 1, "{added}");
    assert_eq!(addition(&steps("unit", 30), 0, 3), "");
}

#[test]
fn nothing_is_added_where_nothing_was_hidden_or_the_copy_is_gone() {
    assert_eq!(addition(&format!("{ERROR}\n"), 2, 3), "");
    let sandbox = Sandbox::default();
    let call = piped(&sandbox, "make test", &failing_build(), 2, "last\n");
    std::fs::remove_file(sandbox.home().join("copy")).unwrap();
    assert_eq!(play(&sandbox, &call, "last\n").bytes, None);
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
fn behind_tail_nine_in_ten_failing_goldens_keep_their_facts_within_the_budget() {
    let plain = |text: &str| squelch_engine::ansi::strip_str(text).split_whitespace().collect::<Vec<_>>().join(" ");
    let folders = vec![crate::support::repository().join("golden")];
    let goldens = squelch::golden::Selection { folders, names: Vec::new() }.open(&Context::default()).unwrap();
    let failing =
        goldens.iter().filter(|it| it.case.kind == squelch::golden::Kind::Noisy && it.case.exit_code > Some(0));
    let (sandbox, mut answered) = (Sandbox::default(), Vec::new());
    for golden in failing.step_by(8) {
        let printed = String::from_utf8_lossy(&golden.output().unwrap()).into_owned();
        let filtered = tail(&printed, 20);
        let call = piped(&sandbox, &golden.case.command, &printed, golden.case.exit_code.unwrap(), &filtered);
        let text = play(&sandbox, &call, &filtered).text().map_or(filtered.clone(), Into::into);
        let has_facts = golden.case.must_keep.iter().all(|fact| plain(&text).contains(&plain(fact)));
        answered.push((has_facts && text.chars().count() <= filtered.chars().count() + 4_000, &golden.name));
    }
    let missed: Vec<_> = answered.iter().filter(|(is_answered, _)| !is_answered).collect();
    assert!(answered.len() > 20 && missed.len() * 10 <= answered.len(), "{missed:?}");
}
