//! A line pattern, loaded or compiled only once a line has passed its gate.

use std::ops::Range;

use memchr::memmem::Finder;
use once_cell::sync::OnceCell;
use regex_automata::Input;
use regex_automata::meta::{self, Regex};
use squelch_gate::{Anchor, Gate, Prepared, SIZE_LIMIT, nfa, parse, required_literals};

use super::automaton::Automaton;
use super::{Problems, Text};

/// Steps that a pattern with look-around may take on one line. Ordinary ones need a few for each byte.
pub const BACKTRACK_LIMIT: usize = 100_000;

/// A pattern could not be run to its end, so nothing is known about the line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct GaveUp;

/// What a pattern says of its lines by having a group of that name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    /// `status`: a part of the run failed, for a reason that other lines give.
    Status,
    /// `screen`: the program starts to draw its screen anew.
    Screen,
    /// `test`: the line names the test that an error belongs to.
    Test,
    /// `flaky`: the line names a test that failed and then passed.
    Flaky,
    /// `fix`: the line is the tool's own suggestion.
    Fix,
    /// `marker`: an earlier cut left the line.
    Marker,
    /// `once`: a result states this prefix once, and shows its lines without it.
    Once,
}

const MARKS: [(&str, Mark); 7] = [
    ("status", Mark::Status),
    ("screen", Mark::Screen),
    ("test", Mark::Test),
    ("flaky", Mark::Flaky),
    ("fix", Mark::Fix),
    ("marker", Mark::Marker),
    ("once", Mark::Once),
];

/// The groups whose text counts.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    Key,
    Cause,
    Name,
    File,
    Line,
}

/// In the order of [`Part`].
const GROUPS: [&str; 5] = ["key", "cause", "name", "file", "line"];

pub(crate) struct Pattern {
    source: Box<str>,
    /// Its place among [`super::RuleFile::patterns`].
    pub index: usize,
    pub gate: Gate,
    /// Which of [`GROUPS`] it has.
    groups: [bool; GROUPS.len()],
    pub mark: Option<Mark>,
    stored: Option<(&'static [u8], Anchor)>,
    /// `None` inside if the pattern needs Unicode mode or look-around.
    automaton: OnceCell<Option<Automaton>>,
    general: OnceCell<Option<General>>,
    /// Every match holds one of these. Empty if nothing is known.
    literals: OnceCell<Vec<Finder<'static>>>,
}

/// For what an automaton cannot do.
enum General {
    Plain(Regex),
    LookAround(fancy_regex::Regex),
}

impl Pattern {
    pub fn new(source: &str, index: usize) -> Self {
        Self::prepared(source, index, Prepared { gate: Gate::of(source), dfa: None }, &[])
    }

    pub fn prepared(source: &str, index: usize, Prepared { gate, dfa }: Prepared, dfas: &'static [u8]) -> Self {
        let names = || source.match_indices('<').map(|(at, _)| source.split_at(at));
        let opens = |wanted: &str| {
            let is_wanted = |name: &str| name[1..].strip_prefix(wanted).is_some_and(|rest| rest.starts_with('>'));
            names().any(|(before, name)| before.ends_with(['?', 'P']) && is_wanted(name))
        };
        let groups = GROUPS.map(opens);
        let mark = MARKS.into_iter().find_map(|(name, mark)| opens(name).then_some(mark));
        let (automaton, general, literals) = Default::default();
        let stored = dfa.and_then(|(start, anchor)| Some((dfas.get(start..)?, anchor)));
        Self { source: source.into(), index, gate, groups, mark, stored, automaton, general, literals }
    }

    pub(super) fn check(source: &Text, problems: &mut Problems) {
        if nfa(source).is_some() {
            return;
        }
        if let Err(error) = General::new(source, meta::Config::new()) {
            let fix = "write it in single quotes, with `\\` before any of `.+*?()[]{}|^$` that is meant literally";
            problems.add(source, format!("bad pattern: {error}"), fix);
        }
    }

    /// Where the first match ends. With `any`, it may be where some other match does.
    pub fn find_end(&self, line: &[u8], any: bool) -> Result<Option<usize>, GaveUp> {
        match self.automaton().map(|automaton| automaton.find_end(line, any)) {
            Some(Ok(end)) => Ok(end),
            _ => self.general()?.find_end(line),
        }
    }

    /// False only if no line of `text` can match.
    pub fn may_match_in(&self, text: &[u8]) -> bool {
        let literals = self.literals.get_or_init(|| {
            let Ok(pattern) = parse(&self.source, false) else { return Vec::new() };
            required_literals(&pattern).into_iter().map(|literal| Finder::new(literal).into_owned()).collect()
        });
        literals.is_empty() || literals.iter().any(|literal| literal.find(text).is_some())
    }

    #[inline]
    pub fn has_group(&self, part: Part) -> bool {
        self.groups[part as usize]
    }

    /// What a group took in a line that is known to match.
    pub fn group(&self, part: Part, line: &[u8]) -> Option<Range<usize>> {
        let name = self.has_group(part).then_some(GROUPS[part as usize])?;
        match self.general().ok()? {
            General::Plain(regex) => {
                let mut groups = regex.create_captures();
                regex.captures(line, &mut groups);
                Some(groups.get_group_by_name(name)?.range())
            }
            General::LookAround(regex) => Some(regex.captures(valid_start(line)).ok()??.name(name)?.range()),
        }
    }

    #[inline]
    fn automaton(&self) -> Option<&Automaton> {
        let stored = || self.stored.and_then(|(bytes, anchor)| Automaton::stored(bytes, anchor));
        self.automaton.get_or_init(|| stored().or_else(|| Automaton::lazy(&self.source))).as_ref()
    }

    fn general(&self) -> Result<&General, GaveUp> {
        let build = || {
            // Beside an automaton it only finds groups, so what makes a search fast is not worth building.
            let searches = self.automaton().is_none();
            General::new(&self.source, meta::Config::new().hybrid(searches).auto_prefilter(searches)).ok()
        };
        self.general.get_or_init(build).as_ref().ok_or(GaveUp)
    }
}

impl General {
    fn new(source: &str, config: meta::Config) -> Result<Self, String> {
        use regex_syntax::ast::ErrorKind::{UnsupportedBackreference, UnsupportedLookAround};
        match parse(source, false).or_else(|_| parse(source, true)).map_err(|error| *error) {
            Ok(pattern) => {
                let config = config.utf8_empty(false).nfa_size_limit(Some(SIZE_LIMIT));
                let regex = Regex::builder().configure(config).build_from_hir(&pattern);
                regex.map(Self::Plain).map_err(|error| match error.size_limit() {
                    Some(limit) => format!("compiled, it would take more than {limit} bytes"),
                    None => error.to_string(),
                })
            }
            Err(regex_syntax::Error::Parse(error)) => match error.kind() {
                UnsupportedLookAround | UnsupportedBackreference => {
                    let regex = fancy_regex::RegexBuilder::new(source).backtrack_limit(BACKTRACK_LIMIT).build();
                    regex.map(Self::LookAround).map_err(|error| error.to_string())
                }
                kind => Err(kind.to_string()),
            },
            Err(regex_syntax::Error::Translate(error)) => Err(error.kind().to_string()),
            Err(error) => Err(error.to_string()),
        }
    }

    fn find_end(&self, line: &[u8]) -> Result<Option<usize>, GaveUp> {
        match self {
            Self::Plain(regex) => Ok(regex.search_half(&Input::new(line)).map(|end| end.offset())),
            Self::LookAround(regex) => Ok(regex.find(valid_start(line)).map_err(|_| GaveUp)?.map(|found| found.end())),
        }
    }
}

/// The look-around engine reads only UTF-8.
fn valid_start(line: &[u8]) -> &str {
    line.utf8_chunks().next().map_or("", |chunk| chunk.valid())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::rule::compiled::Table;
    use squelch_gate::{Pairs, is_indent};

    fn pattern(source: &str) -> Pattern {
        Pattern::new(source, 0)
    }

    fn plain(source: &str) -> regex::bytes::Regex {
        regex::bytes::RegexBuilder::new(source).unicode(parse(source, false).is_err()).build().unwrap()
    }

    fn check_groups(fast: &Pattern, plain: &regex::bytes::Regex, line: &[u8]) {
        let Some(groups) = plain.captures(line) else { return };
        for (name, part) in [("key", Part::Key), ("cause", Part::Cause)] {
            let expected = groups.name(name).map(|group| group.range());
            assert_eq!(fast.group(part, line), expected, "{} on {}", fast.source, line.escape_ascii());
        }
    }

    fn patterns_of(table: &Table) -> impl Iterator<Item = &Pattern> {
        let ends = table.block.iter().flat_map(|block| [&block.until, &block.through, &block.during]);
        ends.chain([&table.patterns, &table.unless]).flatten()
    }

    fn sources() -> impl Strategy<Value = String> {
        let atom =
            prop::sample::select(vec!["a", "ab", "abc", " ", r"\s", r"\S", "[bc]", ".", "é", "[éa]", r"\b", "$", "^"]);
        let part = atom.prop_map(String::from).prop_recursive(3, 12, 3, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 2..4).prop_map(|parts| parts.concat()),
                prop::collection::vec(inner.clone(), 2..4).prop_map(|parts| format!("({})", parts.join("|"))),
                (inner, r"([*+?]|\{[01],[23]\}|\{2,?\})\??").prop_map(|(part, times)| format!("(?:{part}){times}")),
            ]
        });
        ("\\^?", part, "\\$?").prop_map(|(start, part, end)| start + &part + &end)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn gate_and_automaton_agree_with_a_plain_regex(source in sources(), lines in prop::collection::vec("[abcé \t]{0,7}", 40)) {
            let (fast, plain) = (pattern(&source), plain(&source));
            let mut pairs = Pairs::default();
            for line in lines.iter().map(String::as_bytes) {
                pairs.next_line();
                let lead = line.iter().copied().find(|&byte| !is_indent(byte)).unwrap_or(b' ');
                let last = line.iter().copied().rfind(|&byte| !is_indent(byte)).unwrap_or(b' ');
                let gated = fast.gate.admits_first(lead) && fast.gate.admits_rest(line, last, &mut pairs);
                let admitted = gated && fast.gate.admits_start(line) && fast.may_match_in(line);
                let found = if admitted { fast.find_end(line, false) } else { Ok(None) };
                prop_assert_eq!(found, Ok(plain.find(line).map(|found| found.end())));
            }
        }

        #[test]
        fn groups_agree_with_a_plain_regex(
            (before, key, after) in (sources(), sources(), sources()),
            times in r"[*+?]?\??",
            lines in prop::collection::vec("[abcé ]{0,9}", 40),
        ) {
            let source = format!("({before})?(?<key>{key}){times}({after})?");
            let (fast, plain) = (pattern(&source), plain(&source));
            lines.iter().for_each(|line| check_groups(&fast, &plain, line.as_bytes()));
        }
    }

    #[test]
    fn built_in_patterns_have_stored_automata_that_agree_with_a_plain_regex() {
        let goldens = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../golden")).unwrap();
        let outputs: Vec<_> = goldens.flat_map(|case| std::fs::read(case.unwrap().path().join("output.txt"))).collect();
        // Of lines that differ only in letters and digits, one is enough.
        let form = |line: &[u8]| line.iter().copied().filter(u8::is_ascii_punctuation).take(3).collect::<Vec<_>>();
        let lines = outputs.iter().flat_map(|output| output.split(|&byte| byte == b'\n'));
        let lines: std::collections::BTreeMap<_, _> = lines.map(|line| (form(line), line)).collect();
        let catalog = crate::Catalog::embedded(squelch_rules::FILES);
        let compiled = catalog.rules().iter().map(|rule| rule.compiled().unwrap());
        let (mut all, mut stored, mut matches) = (0, 0, 0);
        for built_in in
            compiled.flat_map(|rule| rule.tables.iter().flat_map(patterns_of).chain(&rule.prefixes).chain(&rule.parts))
        {
            all += 1;
            let Some((bytes, anchor)) = built_in.stored else { continue };
            stored += 1;
            let (automaton, plain) = (Automaton::stored(bytes, anchor).unwrap(), plain(&built_in.source));
            for line in lines.values() {
                let expected = plain.find(line).map(|found| found.end());
                assert_eq!(
                    automaton.find_end(line, false),
                    Ok(expected),
                    "{} on {}",
                    built_in.source,
                    line.escape_ascii()
                );
                if expected.is_some() {
                    matches += 1;
                    check_groups(built_in, &plain, line);
                }
            }
        }
        assert!(matches > 1000 && stored * 100 > all * 95, "{matches} matches, {stored} of {all} stored");
    }

    #[test]
    fn look_around_works_and_gives_up_at_its_limit() {
        assert_eq!(pattern("^a(?!b)").find_end(b"ac", true), Ok(Some(1)));
        assert_eq!(pattern("^a(?!b)").find_end(b"ab", true), Ok(None));
        assert_eq!(pattern("^((?=a)a+)+b").find_end(&[b'a'; 60], true), Err(GaveUp));
    }
}
