//! Terminal escapes and reduction, with the built-in rules.

#![no_main]

use squelch_engine::{Note, Piece, Treatment};
use squelch_fuzz::promises::{is_shown_form, reduce_and_check};
use squelch_fuzz::{CATALOG, Run};

/// Whole sequences that a terminal shows nothing for.
const INVISIBLE: [&str; 6] =
    ["\x1b[1;31m", "\x1b[m", "\x1b(B", "\x1b]8;;file:///a\x1b\\", "\x1b]0;title\x07", "\x1b[38;2;1;2;3m"];

squelch_fuzz::fuzz_target!(|input: &[u8]| {
    let Some(run) = Run::read(input) else { return };
    if run.variant % 4 == 0 {
        return shows_what_was_painted(&run);
    }
    let plan = reduce_and_check(&CATALOG, &run);
    if serde_json::from_slice::<serde_json::Value>(run.output).is_ok_and(|json| json.is_object() || json.is_array()) {
        assert_eq!(plan.text(), None, "JSON was cut");
    }
});

/// Starts from plain text and adds the escapes, so the right answer is known to the byte.
fn shows_what_was_painted(run: &Run) {
    let plain = String::from_utf8_lossy(run.output).replace(['\x1b', '\r'], "");
    let (stride, mut invisible) = (usize::from(run.variant) / 4 + 1, INVISIBLE.iter().cycle());
    let mut painted = String::new();
    for (index, character) in plain.chars().enumerate() {
        if index % stride == 0 {
            painted.extend(invisible.next().copied());
        }
        if character == '\n' && index % 2 == 0 {
            painted.push('\r');
        }
        painted.push(character);
    }
    let plan = reduce_and_check(&CATALOG, &Run { output: painted.as_bytes(), request: run.request.clone(), ..*run });
    let lines: Vec<&str> = plain.split('\n').collect();
    let mut prefix = "";
    for piece in plan.pieces().iter().filter(|_| plan.treatment == Treatment::Ranked) {
        match piece {
            Piece::Note(Note::Prefix(stated)) => prefix = stated,
            Piece::Line(line) => {
                let expected = lines[line.number as usize - 1];
                assert!(is_shown_form(&line.text, expected.as_bytes(), prefix), "{line:?} is not {expected:?}");
            }
            _ => {}
        }
    }
}
