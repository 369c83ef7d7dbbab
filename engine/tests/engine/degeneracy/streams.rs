use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use squelch_engine::degeneracy::{Finding, Report, Stream, Verdict, check_text};

use super::{SENTENCE, samples};

static SAMPLES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let kinds = [("legit", "clean"), ("degenerate", "loop"), ("near", "near")];
    let texts = kinds.into_iter().flat_map(|(folder, verdict)| samples::of(folder, verdict)).map(|(_, text)| text);
    texts.filter(|text| text.len() < 100_000).collect()
});

/// Feeds `text` in chunks whose sizes, in characters, cycle through `sizes`.
fn fed(text: &str, sizes: &[usize]) -> (Option<Finding>, Report) {
    let (mut stream, mut rest) = (Stream::default(), text);
    for &size in sizes.iter().cycle() {
        let (chunk, later) = rest.split_at(rest.char_indices().nth(size).map_or(rest.len(), |(at, _)| at));
        stream.push(chunk);
        rest = later;
        if rest.is_empty() {
            break;
        }
    }
    (stream.flagged().cloned(), stream.finish())
}

fn part() -> impl Strategy<Value = String> {
    prop_oneof![
        4 => (0..SAMPLES.len()).prop_map(|index| SAMPLES[index].clone()),
        4 => ("[ab0-9 \r\n.,:=#'\"{}/*\\\\é的十😀\u{feff}-]{1,24}", 1..60usize).prop_map(|(unit, copies)| unit.repeat(copies)),
        1 => (3000..4000usize).prop_map(|copies| "é好 😀".repeat(copies)),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn chunking_changes_nothing(parts in prop::collection::vec(part(), 1..4), sizes in prop::collection::vec(0..90usize, 0..8)) {
        let text = parts.concat();
        let (flagged, report) = fed(&text, &[usize::MAX]);
        prop_assert_eq!(&fed(&text, &[sizes, vec![1]].concat()), &(flagged.clone(), report.clone()));
        prop_assert!(flagged.is_none() || report.verdict() == Verdict::Loop);
        prop_assert!(report.finding.as_ref().is_none_or(|finding| text.get(finding.bytes.clone()).is_some()));
        prop_assert!(check_text(&text).verdict() < Verdict::Loop || report.verdict() == Verdict::Loop);
    }
}

#[test]
fn a_loop_is_flagged_when_its_twelfth_line_ends() {
    let mut stream = Stream::default();
    stream.push(SENTENCE.repeat(12).trim_end());
    assert_eq!(stream.flagged(), None);
    stream.push("\n");
    assert_eq!(stream.flagged().map(|finding| finding.repeats), Some(12));
    stream.push(&SENTENCE.repeat(1000));
    assert_eq!(stream.finish().finding.map(|finding| finding.repeats), Some(1012));
}
