//! Checks a result against its input, without the engine's own reader.

use squelch_engine::{Catalog, Frame, Note, Piece, Plan, Reducer, Size, Status, Treatment, reduce};

use crate::{Run, is_subsequence};

/// Reduces whole and in chunks, and checks the plan.
pub fn reduce_and_check(catalog: &Catalog, run: &Run) -> Plan {
    let Run { request, output, .. } = run;
    let plan = reduce(catalog, request, output);
    let mut reducer = Reducer::new(catalog, request);
    output.chunks(run.chunk_bytes).for_each(|chunk| reducer.push(chunk));
    assert_eq!(reducer.finish(request.status.clone()).plan(&Frame::default()), plan, "chunks change the result");
    assert_eq!(plan.input, Size::of(output), "the input is measured wrongly");

    let Some(text) = plan.text() else { return plan };
    assert!(!request.limits.fits(output), "output that fits was changed");
    assert!(request.limits.fits(text.as_bytes()), "over budget:\n{text}");
    assert!(Size::of(text.as_bytes()).chars < plan.input.chars, "not smaller:\n{text}");
    assert!(!text.trim().is_empty(), "the result is empty");
    assert_eq!(text.matches('\n').count(), plan.pieces().len(), "a piece is not one line:\n{text}");
    assert_eq!(reduce(catalog, request, text.as_bytes()).text(), None, "not idempotent:\n{text}");
    accounts_for_every_line(&plan, output);

    let stated = plan.pieces().iter().filter_map(|piece| match piece {
        Piece::Status(status) => Some(status),
        _ => None,
    });
    let failure: Option<&Status> = request.status.as_ref().filter(|status| !status.is_success());
    assert!(stated.eq(failure), "the status is misstated:\n{text}");
    plan
}

fn accounts_for_every_line(plan: &Plan, output: &[u8]) {
    let lines: Vec<&[u8]> = output.split(|&byte| byte == b'\n').collect();
    // Only in a sifted range may lines be missing without a marker of their own.
    let (mut next, mut sifted_to, mut prefix) = (1, 0, "");
    for piece in plan.pieces() {
        let due = next.max(sifted_to + 1);
        match piece {
            Piece::Line(line) => {
                assert!((next..=due).contains(&line.number), "a line is skipped or repeated");
                let raw = lines[line.number as usize - 1];
                assert!(is_shown_form(&line.text, raw, prefix), "{line:?} is not \"{}\"", raw.escape_ascii());
                // A page shows lines as they came.
                let has_controls = line.text.contains(['\x1b', '\r']);
                assert!(!has_controls || plan.treatment == Treatment::Paged, "{line:?} has terminal controls");
                next = line.number + 1;
                continue;
            }
            Piece::Gap(gap) | Piece::Sifted(gap) => {
                assert!(gap.first == due && gap.last >= due, "{gap:?} where line {due} is due");
                let counted: u64 = gap.tallies.iter().map(|tally| tally.count).sum();
                assert!(counted <= gap.last + 1 - gap.first, "{gap:?} counts more than it cut");
                (next, sifted_to) = if let Piece::Gap(_) = piece { (gap.last + 1, 0) } else { (due, gap.last) };
            }
            Piece::Note(Note::Prefix(stated)) => prefix = stated,
            Piece::Status(_) | Piece::Note(_) => {}
        }
        let marker = squelch_engine::Spelling::default().line(piece);
        assert!(marker.starts_with("[squelch") && !marker.contains(char::is_control), "{marker:?} is no marker");
    }
    assert_eq!(sifted_to.max(next - 1), plan.input.lines, "the last lines are not accounted for");
}

/// A line may lack the `prefix` that a marker has stated, which differs from its own only in digits and spaces.
pub fn is_shown_form(shown: &str, raw: &[u8], prefix: &str) -> bool {
    let counts = |byte: &u8| !byte.is_ascii_digit() && !byte.is_ascii_whitespace();
    let words = |text: &[u8]| {
        String::from_utf8_lossy(&text.iter().copied().filter(counts).collect::<Vec<_>>()).replace('\u{feff}', "")
    };
    let stated = words(prefix.as_bytes());
    let starts =
        (1..=raw.len()).take_while(|&start| !prefix.is_empty() && words(&raw[..start]).len() <= stated.len() + 3);
    is_shown_whole_or_cut(shown, raw)
        || starts
            .filter(|&start| words(&raw[..start]) == stated)
            .any(|start| is_shown_whole_or_cut(shown, &raw[start..]))
}

/// A plain line is shown as it is, or cut with `…`. One with terminal controls may only lose bytes, and keeps a
/// control only if it is shown as it came.
fn is_shown_whole_or_cut(shown: &str, raw: &[u8]) -> bool {
    if raw.contains(&0x1b) || raw.contains(&b'\r') {
        let is_as_it_came = shown.split('…').all(|part| String::from_utf8_lossy(raw).contains(part));
        return (is_as_it_came || !shown.contains(['\x1b', '\r']))
            && is_subsequence(shown.replace(['…', '\u{fffd}'], "").as_bytes(), raw);
    }
    let plain = String::from_utf8_lossy(raw);
    let parts: Vec<&str> = shown.split('…').collect();
    let mut rest = &plain[..];
    let in_order = parts.iter().all(|part| rest.split_once(part).map(|(_, after)| rest = after).is_some());
    shown == plain
        || (parts.len() > 1 && in_order && plain.starts_with(parts[0]) && plain.ends_with(parts[parts.len() - 1]))
}
