//! A line pattern, compiled only once enough lines have passed its gate.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

use memchr::memmem::Finder;
use once_cell::sync::OnceCell;
use regex::bytes::{Regex, RegexBuilder};
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::util::pool::Pool;
use regex_automata::{Anchored, Input};
use regex_syntax::hir::{Hir, Look};
use squelch_gate::{Gate, Match, parse, required_literals};

use super::walker::{MakeCache, Walker};
use super::{Problems, Text};

/// Steps that a pattern with look-around may take on one line. Ordinary ones need a few for each byte.
pub const BACKTRACK_LIMIT: usize = 100_000;
/// What a pattern may spend on its backtracker in all. Compiling it takes about as long.
const EFFORT_BEFORE_COMPILING: u32 = 20_000;
/// Bytes of compiled pattern. It stops `(a{1000}){1000}` from taking the memory and the start-up time.
const SIZE_LIMIT: usize = 2 << 20;
/// Bytes of states that one pattern may remember while it runs.
const CACHE_LIMIT: usize = 256 << 10;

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
}

pub(crate) struct Pattern {
    source: Box<str>,
    /// Its place among [`super::RuleFile::patterns`].
    pub index: usize,
    pub gate: Gate,
    pub has_groups: bool,
    pub mark: Option<Mark>,
    effort_left: AtomicU32,
    /// `None` inside if the pattern needs Unicode mode or look-around.
    automaton: OnceCell<Option<Box<Automaton>>>,
    general: OnceCell<Option<General>>,
    /// Every match holds one of these. Empty if nothing is known.
    literals: OnceCell<Vec<Finder<'static>>>,
}

/// One automaton costs a tenth of a whole `Regex` to build, and can tell where a match ends.
struct Automaton {
    dfa: DFA,
    anchored: Anchored,
    /// A pattern that is tied to the line's end alone is run from there, so that it need not read the whole line.
    is_reversed: bool,
    caches: Pool<Cache, MakeCache>,
}

enum General {
    Plain(Regex),
    LookAround(fancy_regex::Regex),
}

impl Pattern {
    pub fn new(source: &str, index: usize, gate: Gate) -> Self {
        let has_groups = source.contains("<key>") || source.contains("<cause>");
        let marks = [("<status>", Mark::Status), ("<screen>", Mark::Screen), ("<test>", Mark::Test)];
        let opens = |name: &str| source.match_indices(name).any(|(at, _)| source[..at].ends_with(['?', 'P']));
        let mark = marks.into_iter().find_map(|(name, mark)| opens(name).then_some(mark));
        let (automaton, general, literals) = Default::default();
        let effort_left = EFFORT_BEFORE_COMPILING.into();
        Self { source: source.into(), index, gate, has_groups, mark, effort_left, automaton, general, literals }
    }

    pub(super) fn check(source: &Text, problems: &mut Problems) {
        if parse(source, false).is_ok_and(|pattern| nfa(&pattern, false).is_some()) {
            return;
        }
        if let Err(error) = General::new(source) {
            let fix = "write it in single quotes, with `\\` before any of `.+*?()[]{}|^$` that is meant literally";
            problems.add(source, format!("bad pattern: {error}"), fix);
        }
    }

    /// Where the first match ends. With `any`, it may be where some other match does.
    pub fn find_end(&self, line: &[u8], any: bool) -> Result<Option<usize>, GaveUp> {
        if let Some(found) = self.find_uncompiled(line) {
            return Ok(found.map(|found| found.end));
        }
        if let Some(automaton) = self.automaton() {
            let input = Input::new(line).anchored(automaton.anchored).earliest(any || automaton.is_reversed);
            let mut cache = automaton.caches.get();
            let found = match automaton.is_reversed {
                true => automaton.dfa.try_search_rev(&mut cache, &input).map(|start| start.map(|_| line.len())),
                false => automaton.dfa.try_search_fwd(&mut cache, &input).map(|end| end.map(|end| end.offset())),
            };
            if let Ok(end) = found {
                return Ok(end);
            }
        }
        self.general()?.find_end(line)
    }

    /// For trying many lines that are alike. Only a pattern that is tied to an end of the line has one.
    pub fn walker(&self) -> Option<Walker<'_>> {
        let automaton = self.automaton().filter(|automaton| automaton.anchored == Anchored::Yes)?;
        Walker::new(&automaton.dfa, automaton.caches.get(), automaton.is_reversed)
    }

    /// False only if no line of `text` can match.
    pub fn may_match_in(&self, text: &[u8]) -> bool {
        let literals = self.literals.get_or_init(|| {
            let Ok(pattern) = parse(&self.source, false) else { return Vec::new() };
            required_literals(&pattern).into_iter().map(|literal| Finder::new(literal).into_owned()).collect()
        });
        literals.is_empty() || literals.iter().any(|literal| literal.find(text).is_some())
    }

    /// What the group `key` or `cause` took in a line that is known to match.
    pub fn group(&self, name: &str, line: &[u8]) -> Option<Range<usize>> {
        if !self.has_groups || !self.source.contains(name) {
            return None;
        }
        if let Some(found) = self.find_uncompiled(line) {
            return found?.group(name);
        }
        match self.general().ok()? {
            General::Plain(regex) => Some(regex.captures(line)?.name(name)?.range()),
            General::LookAround(regex) => Some(regex.captures(valid_start(line)).ok()??.name(name)?.range()),
        }
    }

    /// `None` once the pattern is worth compiling. Either way gives the same match.
    #[inline]
    fn find_uncompiled(&self, line: &[u8]) -> Option<Option<Match>> {
        let mut effort = Some(self.effort_left.load(Ordering::Relaxed)).filter(|&effort| effort > 0)?;
        let found = self.gate.backtracker()?.find(line, &mut effort);
        self.effort_left.store(effort, Ordering::Relaxed);
        found.ok()
    }

    fn automaton(&self) -> Option<&Automaton> {
        self.automaton.get_or_init(|| Automaton::new(&parse(&self.source, false).ok()?)).as_deref()
    }

    fn general(&self) -> Result<&General, GaveUp> {
        self.general.get_or_init(|| General::new(&self.source).ok()).as_ref().ok_or(GaveUp)
    }
}

fn nfa(pattern: &Hir, reverse: bool) -> Option<thompson::NFA> {
    let config = thompson::Config::new().utf8(false).reverse(reverse).which_captures(WhichCaptures::None);
    thompson::Compiler::new().configure(config.nfa_size_limit(Some(SIZE_LIMIT))).build_from_hir(pattern).ok()
}

impl Automaton {
    fn new(pattern: &Hir) -> Option<Box<Self>> {
        let at_start = pattern.properties().look_set_prefix().contains(Look::Start);
        let is_reversed = !at_start && pattern.properties().look_set_suffix().contains(Look::End);
        let config = DFA::config().cache_capacity(CACHE_LIMIT);
        let dfa = DFA::builder().configure(config).build_from_nfa(nfa(pattern, is_reversed)?).ok()?;
        let template = dfa.clone();
        Some(Box::new(Self {
            dfa,
            anchored: if at_start || is_reversed { Anchored::Yes } else { Anchored::No },
            is_reversed,
            caches: Pool::new(Box::new(move || template.create_cache())),
        }))
    }
}

impl General {
    fn new(source: &str) -> Result<Self, String> {
        use regex_syntax::ast::ErrorKind::{UnsupportedBackreference, UnsupportedLookAround};
        let unicode = parse(source, false).is_err();
        match parse(source, unicode).map_err(|error| *error) {
            Ok(_) => {
                let regex = RegexBuilder::new(source).unicode(unicode).size_limit(SIZE_LIMIT).build();
                regex.map(Self::Plain).map_err(|error| error.to_string())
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
            Self::Plain(regex) => Ok(regex.find(line).map(|found| found.end())),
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
    use squelch_gate::{Backtracker, Pairs, is_indent};

    fn pattern(source: &str) -> Pattern {
        Pattern { effort_left: 0.into(), ..Pattern::new(source, 0, Gate::of(source)) }
    }

    /// Whether the backtracker could tell. What it tells must be what the compiled pattern does.
    fn check_backtracker(compiled: &Pattern, line: &[u8]) -> bool {
        let find = |backtracker: &Backtracker| backtracker.find(line, &mut { EFFORT_BEFORE_COMPILING }).ok();
        let Some(found) = compiled.gate.backtracker().and_then(find) else { return false };
        let case = format!("{} on {}", compiled.source, line.escape_ascii());
        assert_eq!(Ok(found.as_ref().map(|found| found.end)), compiled.find_end(line, false), "{case}");
        for (found, name) in found.iter().flat_map(|found| [(found, "key"), (found, "cause")]) {
            assert_eq!(found.group(name), compiled.group(name, line), "{case}");
        }
        true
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
            let (fast, plain) = (pattern(&source), General::new(&source).unwrap());
            let mut pairs = Pairs::default();
            for line in lines.iter().map(String::as_bytes) {
                pairs.next_line();
                let lead = line.iter().copied().find(|&byte| !is_indent(byte)).unwrap_or(b' ');
                let last = line.iter().copied().rfind(|&byte| !is_indent(byte)).unwrap_or(b' ');
                let gated = fast.gate.admits_first(lead) && fast.gate.admits_rest(line, last, &mut pairs);
                let admitted = gated && fast.may_match_in(line);
                let found = if admitted { fast.find_end(line, false) } else { Ok(None) };
                prop_assert_eq!(found, plain.find_end(line));
            }
        }

        #[test]
        fn a_backtracker_agrees_with_the_compiled_pattern(
            (before, key, after) in (sources(), sources(), sources()),
            times in r"[*+?]?\??",
            lines in prop::collection::vec("[abcé ]{0,9}", 40),
        ) {
            for source in [format!("({before})?(?<key>{key}){times}({after})?"), before, key, after] {
                let compiled = pattern(&source);
                lines.iter().for_each(|line| _ = check_backtracker(&compiled, line.as_bytes()));
            }
        }

        #[test]
        fn a_walker_agrees_with_a_plain_regex(
            source in sources(),
            shared in "[ab ]{0,12}",
            middles in prop::collection::vec("[abcé ]{0,3}", 40),
        ) {
            let (fast, plain) = (pattern(&source), General::new(&source).unwrap());
            let lines = middles.iter().enumerate().map(|(index, middle)| match index / 14 {
                0 => format!("{shared}{middle}"),
                1 => format!("{middle}{shared}"),
                _ => format!("{shared}{middle}{shared}"),
            });
            let lines: Vec<String> = lines.collect();
            let Some(mut walker) = fast.walker() else { return Ok(()) };
            for line in lines.iter().map(String::as_bytes) {
                prop_assert_eq!(walker.matches(line), Some(plain.find_end(line).unwrap().is_some()));
            }
        }
    }

    #[test]
    fn built_in_patterns_have_backtrackers_that_agree_on_the_goldens() {
        let goldens = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../golden")).unwrap();
        let outputs: Vec<_> = goldens.flat_map(|case| std::fs::read(case.unwrap().path().join("output.txt"))).collect();
        // Of lines that differ only in letters and digits, one is enough.
        let form = |line: &[u8]| line.iter().copied().filter(u8::is_ascii_punctuation).take(3).collect::<Vec<_>>();
        let lines = outputs.iter().flat_map(|output| output.split(|&byte| byte == b'\n'));
        let lines: std::collections::BTreeMap<_, _> = lines.map(|line| (form(line), line)).collect();
        let catalog = crate::Catalog::embedded(squelch_rules::FILES);
        let tables = catalog.rules().iter().flat_map(|rule| &rule.compiled().unwrap().tables);
        let (mut tried, mut told) = (0, 0);
        for compiled in tables.flat_map(|table| &table.patterns).map(|built_in| pattern(&built_in.source)) {
            for line in lines.values().filter(|line| compiled.find_end(line, true) != Ok(None)).take(20) {
                (tried, told) = (tried + 1, told + u32::from(check_backtracker(&compiled, line)));
            }
        }
        assert!(tried > 1000 && told * 100 > tried * 95, "{told} of {tried}");
    }

    #[test]
    fn a_pattern_is_compiled_once_its_effort_is_spent() {
        let source = "^(?<key>(a|aa)+)b";
        let fresh = Pattern::new(source, 0, Gate::of(source));
        assert_eq!((fresh.find_end(b"aab", false), fresh.group("key", b"aab")), (Ok(Some(3)), Some(0..2)));
        assert!(fresh.automaton.get().is_none() && fresh.general.get().is_none());
        assert_eq!(fresh.find_end(&[b'a'; 100_000], false), Ok(None));
        assert!(fresh.automaton.get().is_some());
        assert_eq!((fresh.find_end(b"aab", false), fresh.group("key", b"aab")), (Ok(Some(3)), Some(0..2)));
    }

    #[test]
    fn look_around_works_and_gives_up_at_its_limit() {
        assert_eq!(pattern("^a(?!b)").find_end(b"ac", true), Ok(Some(1)));
        assert_eq!(pattern("^a(?!b)").find_end(b"ab", true), Ok(None));
        assert_eq!(pattern("^((?=a)a+)+b").find_end(&[b'a'; 60], true), Err(GaveUp));
    }
}
