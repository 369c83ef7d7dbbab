//! What is worked out from a rule file before it meets any output.
//!
//! This is a crate of its own so that `squelch-rules` can do that for the built-in files while it is built. Parsing
//! and compiling their patterns would take half of a short run.

mod gate;
mod nfa;
mod summary;

use serde::{Deserialize, Serialize};

pub use gate::{Gate, Pairs, is_indent, required_literals};
pub use nfa::{Anchor, SIZE_LIMIT, nfa, parse};
pub use summary::{Section, Summary};

/// What is stored for a built-in pattern.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Prepared {
    pub gate: Gate,
    /// Where its dense DFA starts among the stored ones, and how it is run. `None` if that would be too large.
    pub dfa: Option<(usize, Anchor)>,
}
