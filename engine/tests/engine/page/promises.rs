//! The promises, on generated searches, listings, tables and JSON.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use squelch_engine::{Limits, Size, Spelling};

use super::*;

/// A command, whether its output is exact, and that output. `#` stands for a number that changes from line to line.
fn outputs() -> impl Strategy<Value = (&'static str, bool, String)> {
    let kind = select(vec![
        ("rg -n größe", true, "", "src/a#/b.rs:#:größe = @", ""),
        ("grep -c x *", true, "", "\x1b[35mdir#/f.txt\x1b[m:@\r", ""),
        ("psql -c 'select 1'", true, "id,name\n", "#,@", ""),
        ("./list --json", true, "[\n", "  {\"id\": #, \"name\": \"@\"},", "  {}\n]\n"),
        ("./list --json", true, "", "{\"id\": #, \"error\": \"@\"}", "{\"cut"),
        ("cat notes", true, "", "@ #", ""),
        ("find .", false, "", "./a#/@", "find: gone"),
        ("find . -type f", false, "./a.rs\n", "./dist/#/@", "./b.rs"),
        ("du -a", false, "", "4\t./a#/build/1\n4\t./a#/build/2\n4\t./a#/build/@\n4\t./a#/@", "9\t."),
        ("git log --oneline", false, "", "abcdef# @", ""),
    ]);
    let word = prop_oneof![30 => "[a-zé件 ]{0,40}", 1 => "[a-zé]{9}".prop_map(|word| word.repeat(150))];
    (kind, prop::collection::vec(word, 1..12), 1..700usize, any::<bool>()).prop_map(|(kind, words, count, joined)| {
        let (command, is_exact, start, row, end) = kind;
        let rows = lines(count, |index| row.replace('#', &index.to_string()).replace('@', &words[index % words.len()]));
        let output = [start, &rows, end].concat();
        (command, is_exact, if joined && command.contains("json") { output.replace('\n', "") } else { output })
    })
}

fn budgets() -> impl Strategy<Value = (Limits, Option<usize>)> {
    let given = (0..5_000usize, 0..200usize).prop_map(|(max_chars, max_lines)| Limits {
        max_chars,
        max_lines,
        ..Limits::default()
    });
    prop_oneof![Just((Limits::default(), Some(READING_CHARS))), given.prop_map(|limits| (limits, None))]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(17), failure_persistence: None, ..Default::default() })]

    #[test]
    fn careful_never_changes_exact_content((command, is_exact, output) in outputs(), (limits, reading) in budgets(), code in 0..2) {
        let request = Request { limits, may_stretch: reading.is_some(), ..request(command, code) };
        let plan = plan_in_chunks(&request, output.as_bytes(), usize::MAX);
        prop_assert!(!is_exact || plan.text().is_none());
    }

    #[test]
    fn a_page_accounts_for_every_line_within_its_budget(
        (command, _, output) in outputs(),
        (limits, reading) in budgets(),
        chunk in 1..5_000usize,
    ) {
        let request = Request { limits, level: Level::Lean, may_stretch: reading.is_some(), ..request(command, 0) };
        let plan = plan_in_chunks(&request, output.as_bytes(), usize::MAX);
        prop_assert_eq!(&plan, &plan_in_chunks(&request, output.as_bytes(), chunk));
        let Some(text) = plan.text() else { return Ok(()) };
        let size = Size::of(text.as_bytes());
        prop_assert!(reading.map_or(limits.admits(size), |most| size.chars <= most as u64) && size.chars < plan.input.chars);
        prop_assert_eq!(plan_in_chunks(&request, text.as_bytes(), usize::MAX).text(), None);

        let (input, mut next): (Vec<&str>, u64) = (output.split_terminator('\n').collect(), 1);
        for piece in plan.pieces() {
            match piece {
                Piece::Line(line) => {
                    let whole = input[next as usize - 1];
                    let plain = squelch_engine::ansi::strip_str(whole);
                    let is_real = |part: &str| whole.contains(part) || plain.contains(part);
                    prop_assert!(line.number == next && line.text.split('…').all(is_real), "{:?}", line);
                    next += 1;
                }
                Piece::Gap(gap) => {
                    prop_assert!(gap.first == next && gap.last >= next, "{:?}", gap);
                    next = gap.last + 1;
                }
                marker => prop_assert!(Spelling::default().line(marker).starts_with("[squelch: ") && !Spelling::default().line(marker).contains('\n')),
            }
        }
        prop_assert_eq!(next - 1, input.len() as u64);
    }

    #[test]
    fn any_bytes_are_paged_within_budget_or_stay(
        bytes in prop::collection::vec(prop_oneof![any::<u8>(), select(b"\n\"\\{}[]:,/.-1a".to_vec())], 0..4_000),
        start in select(vec!["", "{\"a\":[", "a/b.c:1:"]),
        command in select(vec!["rg a", "ls", "./x --json"]),
        max_chars in 0..1_500usize,
    ) {
        let limits = Limits { max_chars, ..Limits::default() };
        let request = Request { limits, level: Level::Lean, may_stretch: false, ..request(command, 0) };
        let plan = plan_in_chunks(&request, &[start.as_bytes(), &bytes].concat(), 97);
        prop_assert!(plan.text().is_none_or(|text| request.limits.fits(text.as_bytes())));
    }
}
