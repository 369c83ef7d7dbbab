//! Folding leaves out only what was shown, byte for byte, and recently.

use squelch_engine::fold::{RECENT_BYTES, RECENT_CALLS, Shown};
use squelch_engine::{Piece, Spelling};

fn source(lines: std::ops::Range<usize>) -> String {
    lines.map(|number| format!("let value_{number} = compute({number});\n")).collect()
}

fn after(results: &[&str]) -> Shown {
    let mut shown = Shown::default();
    results.iter().for_each(|result| shown.remember("cat a.rs", result, &[]));
    shown
}

fn folded(shown: &Shown, text: &str) -> Option<String> {
    Some(shown.fold(text, 0)?.pieces.iter().map(|piece| Spelling::default().line(piece) + "\n").collect())
}

#[test]
fn a_run_keeps_its_ends_and_names_the_earlier_command() {
    let marker = "[squelch: lines 2-59 cut; 58 lines exactly as shown earlier by `cat a.rs`]\n";
    assert_eq!(
        folded(&after(&[&source(0..100)]), &source(40..120)).unwrap(),
        source(40..41) + marker + &source(99..120)
    );
}

#[test]
fn a_line_that_differs_by_one_byte_is_shown() {
    let shown = after(&[&source(0..100)]);
    for changed in ["compute(51);", "compute(50); ", "compute(50);\r", "Compute(50);"] {
        let text = folded(&shown, &source(0..100).replace("compute(50);", changed)).unwrap();
        assert!(text.contains(&format!("let value_50 = {changed}\n")), "{text}");
    }
    let reversed: String = source(0..100).split_inclusive('\n').rev().collect();
    assert_eq!(folded(&shown, &reversed), None);
}

#[test]
fn asking_again_gives_everything_even_a_few_calls_later() {
    for between in 0..3 {
        let mut shown = after(&[&source(0..100)]);
        let fold = shown.fold(&source(0..100), 0).unwrap();
        shown.remember("cat a.rs", "the ends and a marker", &[fold]);
        (0..between).for_each(|_| shown.remember("pwd", "/home\n", &[]));
        assert_eq!(folded(&shown, &source(0..100)), None);
        assert_eq!(folded(&shown, &source(30..80)), None);
    }
}

#[test]
fn only_recent_results_count() {
    let mut shown = after(&[&source(0..100)]);
    shown.pass(RECENT_BYTES - source(0..100).len() as u64);
    assert!(folded(&shown, &source(0..100)).is_some());
    shown.pass(1);
    assert_eq!(folded(&shown, &source(0..100)), None);

    let mut shown = after(&[&source(0..100)]);
    (0..RECENT_CALLS).for_each(|_| shown.remember("true", "", &[]));
    assert_eq!(folded(&shown, &source(0..100)), None);
}

#[test]
fn a_command_stays_one_short_line_in_its_marker() {
    let mut shown = Shown::default();
    shown.remember(&format!("cd {} &&\ncat\x1b a.rs", "folder/".repeat(50)), &source(0..100), &[]);
    let pieces = shown.fold(&source(0..100), 7).unwrap().pieces;
    let Piece::Gap(gap) = &pieces[1] else { panic!("{pieces:?}") };
    let marker = Spelling::default().line(&pieces[1]);
    assert!(gap.first == 9 && marker.ends_with("&& cat a.rs`]") && marker.len() < 160, "{marker}");
}

#[test]
fn the_stored_form_is_bounded_and_a_later_version_is_refused() {
    let mut shown = Shown::default();
    (0..100).for_each(|call| shown.remember("seq", &format!("{call}\n").repeat(2_000), &[]));
    let stored = serde_json::to_string(&shown).unwrap();
    assert!(stored.len() < 200_000);
    assert_eq!(serde_json::from_str::<Shown>(&stored).unwrap(), shown);
    assert!(serde_json::from_str::<Shown>(&stored.replace(r#""version":"1""#, r#""version":"2""#)).is_err());
}
