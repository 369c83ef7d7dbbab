//! Promises 2 to 6, on generated output. Promise 1 is tested with the protections.

mod census;
mod encodings;
mod failures;
mod limits;
mod needs;
mod output;
mod ranking;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use squelch_engine::{Frame, Limits, Mode, Piece, Plan, Reducer, Request, Size, Spelling, Status, reduce};

use self::output::{Output, outputs};
use crate::CATALOG;

fn requests() -> impl Strategy<Value = Request> {
    let command =
        prop::sample::select(vec!["", "./build.sh", "pytest -v", "make test 2>&1 | tail -300", "go test ./..."]);
    let status = prop::option::of(prop_oneof![Just(0), 1..130].prop_map(Status::Exit));
    let chars = prop_oneof![Just(4000), 0..200usize, 200..6000usize];
    let lines = prop_oneof![3 => Just(160), 1 => 0..40usize];
    let ends = || prop::option::weighted(0.2, 0..30usize);
    (command, status, chars, lines, ends(), ends(), prop::bool::weighted(0.1)).prop_map(
        |(command, status, max_chars, max_lines, head_lines, tail_lines, blind)| Request {
            command: command.into(),
            mode: if blind { Mode::HeadTail } else { Mode::Auto },
            limits: Limits { max_chars, max_lines, head_lines, tail_lines, ..Limits::default() },
            status,
            ..Request::default()
        },
    )
}

/// A long line may lose either end, or its middle.
fn is_line_of(shown: &str, plain: &str) -> bool {
    let inner = shown.trim_start_matches('…').trim_end_matches('…');
    let has_both_ends =
        shown.split_once('…').is_some_and(|(start, end)| plain.starts_with(start) && plain.ends_with(end));
    shown == plain || (inner.len() < shown.len() && inner.len() < plain.len() && plain.contains(inner)) || has_both_ends
}

/// Kept lines and marked ranges are every line of the input, once and in order. Only in a sifted range may lines be
/// missing without a marker of their own.
fn assert_accounts_for(plan: &Plan, output: &Output, before: u64) {
    let (mut next, mut sifted_to) = (before + 1, 0);
    let resume = |next: u64, sifted_to: u64| next.max(sifted_to + 1);
    for piece in plan.pieces() {
        match piece {
            Piece::Line(line) => {
                assert!(
                    line.number == resume(next, sifted_to) || (next..=sifted_to).contains(&line.number),
                    "{line:?}"
                );
                assert!(is_line_of(&line.text, &output.plain[(line.number - before) as usize - 1]), "{line:?}");
                next = line.number + 1;
            }
            Piece::Gap(gap) | Piece::Sifted(gap) => {
                assert!(gap.first == resume(next, sifted_to) && gap.last >= gap.first, "{gap:?} after line {next}");
                assert!(
                    gap.tallies.iter().map(|tally| tally.count).sum::<u64>() <= gap.last + 1 - gap.first,
                    "{gap:?}"
                );
                assert!(Spelling::default().line(piece).contains(&gap.first.to_string()));
                (next, sifted_to) =
                    if matches!(piece, Piece::Gap(_)) { (gap.last + 1, 0) } else { (gap.first, gap.last) };
            }
            Piece::Status(_) | Piece::Note(_) => {}
        }
    }
    assert_eq!(resume(next, sifted_to) - before - 1, output.plain.len() as u64);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_result_is_real_lines_and_markers_for_every_cut(output in outputs(), request in requests()) {
        let plan = reduce(&CATALOG, &request, &output.raw);
        if let Some(text) = plan.text() {
            assert_accounts_for(&plan, &output, 0);
            prop_assert_eq!(text.lines().count(), plan.pieces().len());
            let markers = plan.pieces().iter().filter(|piece| !matches!(piece, Piece::Line(_)));
            prop_assert!(markers.map(|marker| Spelling::default().line(marker)).all(|marker| marker.starts_with("[squelch")));
            let failure = request.status.and_then(|status| status.code()).filter(|&code| code != 0);
            prop_assert_eq!(text.contains("[squelch: exit "), failure.is_some());
            prop_assert!(failure.is_none_or(|code| text.contains(&format!("exit {code}]"))), "{}", text);
        }
    }

    #[test]
    fn a_result_is_within_budget_and_smaller_and_stays_as_it_is(output in outputs(), request in requests()) {
        let (plan, input) = (reduce(&CATALOG, &request, &output.raw), Size::of(&output.raw));
        prop_assert_eq!(plan.input, input);
        if let Some(text) = plan.text() {
            prop_assert!(!request.limits.fits(&output.raw));
            prop_assert!(request.limits.fits(text.as_bytes()) && !text.trim().is_empty());
            prop_assert!(Size::of(text.as_bytes()).chars < input.chars);
            prop_assert_eq!(reduce(&CATALOG, &request, text.as_bytes()).text(), None);
        }
    }

    #[test]
    fn the_default_budget_always_has_room(output in outputs(), status in 0..3) {
        let request = Request { command: "pytest".into(), status: Some(Status::Exit(status)), ..Request::default() };
        let plan = reduce(&CATALOG, &request, &output.raw);
        prop_assert_ne!(plan.reason(), Some(&squelch_engine::Reason::NoRoom));
    }

    #[test]
    fn where_chunks_end_makes_no_difference(output in outputs(), request in requests(), size in 1..300usize) {
        let mut reducer = Reducer::new(&CATALOG, &request);
        output.raw.chunks(size).for_each(|chunk| reducer.push(chunk));
        let plan = reducer.finish(request.status.clone()).plan(&Frame::default());
        prop_assert_eq!(plan, reduce(&CATALOG, &request, &output.raw));
    }

    #[test]
    fn any_bytes_give_a_result_within_budget_or_the_original(
        bytes in prop::collection::vec(prop_oneof![any::<u8>(), prop::sample::select(b"\n\r\x1b[0m\0 e:".to_vec())], 0..3000),
        request in requests(),
        size in 1..50usize,
    ) {
        let mut reducer = Reducer::new(&CATALOG, &request);
        bytes.chunks(size).for_each(|chunk| reducer.push(chunk));
        let plan = reducer.finish(request.status.clone()).plan(&Frame::default());
        prop_assert_eq!(plan.input, Size::of(&bytes));
        prop_assert!(plan.text().is_none_or(|text| request.limits.fits(text.as_bytes())));
    }

    #[test]
    fn lines_before_move_every_number_within_the_budget(output in outputs(), request in requests(), before in 1..1u64 << 40) {
        let mut reducer = Reducer::new(&CATALOG, &Request { lines_before: before, ..request.clone() });
        reducer.push(&output.raw);
        let plan = reducer.finish(request.status.clone()).plan(&Frame::default());
        if let Some(text) = plan.text() {
            assert_accounts_for(&plan, &output, before);
            prop_assert!(request.limits.fits(text.as_bytes()));
        }
    }

    #[test]
    fn reserved_room_and_line_numbers_count_against_the_budget(output in outputs(), request in requests(), overhead in 0..12usize) {
        let frame = Frame { line_overhead: overhead, reserved: Size { chars: 50, lines: 2 }, ..Frame::default() };
        let mut reducer = Reducer::new(&CATALOG, &request);
        reducer.push(&output.raw);
        let plan = reducer.finish(request.status.clone()).plan(&frame);
        if let Some(text) = plan.text() {
            let lines = plan.pieces().iter().filter(|piece| matches!(piece, Piece::Line(_))).count();
            prop_assert!(text.chars().count() + lines * overhead + 50 <= request.limits.max_chars);
            prop_assert!(text.lines().count() + 2 <= request.limits.max_lines);
        }
    }
}
