//! Masks secrets without moving any line.

mod stream;

pub use stream::{Redactor, Sighting, WINDOW};

use crate::rule::Catalog;
use crate::rule::secret::Visible;
pub use crate::rule::secret::{Found, MASK, Strength};

/// The shapes of a rule whose id starts with this are guesses. Those of any other rule are certain.
const GUESSING_RULES: &str = "secret-labels";
/// The shapes of a rule whose id starts with this mask nothing. They overrule a guess at what they match.
pub const SPARING_RULES: &str = "not-secrets";

/// `text` as it may be stored, with every known shape of secret masked. Each line keeps its number.
pub fn redact(catalog: &Catalog, text: &str) -> String {
    redact_with(catalog, Strength::Everything, text)
}

/// Each line keeps its number.
pub fn redact_with(catalog: &Catalog, strength: Strength, text: &str) -> String {
    let mut masked = Vec::with_capacity(text.len());
    let mut redactor = Redactor::with_strength(catalog, strength);
    redactor.push(text.as_bytes(), &mut masked);
    redactor.finish(&mut masked);
    // Patterns match bytes, so a user's pattern may end inside a character.
    String::from_utf8(masked).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// A line as the patterns see it: without colour codes, control bytes or zero-width characters.
pub fn visible(line: &[u8]) -> std::borrow::Cow<'_, [u8]> {
    Visible::of(line).text
}
