//! A pattern in the form from which its automaton is built, the same way at build time and at run time.

use regex_automata::nfa::thompson::{self, NFA, WhichCaptures};
use regex_syntax::hir::{Hir, Look};
use serde::{Deserialize, Serialize};

/// Bytes of compiled pattern. It stops `(a{1000}){1000}` from taking the memory and the start-up time.
pub const SIZE_LIMIT: usize = 2 << 20;

/// The end of a line that a pattern is tied to, and is run from, so that it need not read the whole line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Anchor {
    Start,
    End,
    Neither,
}

/// Parses a pattern to match bytes. Without `unicode`, `\w` and `\b` are ASCII: their Unicode forms cost
/// milliseconds to compile.
pub fn parse(source: &str, unicode: bool) -> Result<Hir, Box<regex_syntax::Error>> {
    regex_syntax::ParserBuilder::new().unicode(unicode).utf8(false).build().parse(source).map_err(Box::new)
}

/// `None` if the pattern needs Unicode mode or look-around, or is too large.
pub fn nfa(source: &str) -> Option<(NFA, Anchor)> {
    let pattern = parse(source, false).ok()?;
    let anchor = match pattern.properties() {
        properties if properties.look_set_prefix().contains(Look::Start) => Anchor::Start,
        properties if properties.look_set_suffix().contains(Look::End) => Anchor::End,
        _ => Anchor::Neither,
    };
    let config = thompson::Config::new().utf8(false).reverse(anchor == Anchor::End).which_captures(WhichCaptures::None);
    let nfa = thompson::Compiler::new().configure(config.nfa_size_limit(Some(SIZE_LIMIT))).build_from_hir(&pattern);
    Some((nfa.ok()?, anchor))
}
