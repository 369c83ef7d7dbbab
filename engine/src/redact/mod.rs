//! Masks secrets without moving any line.

mod keywords;
mod look;
mod secret;
mod shapes;
mod stream;
mod visible;

pub use secret::Secret;
pub use stream::{Redactor, Sighting, WINDOW};

use crate::rule::Catalog;

/// What stands in the place of a secret.
pub const MASK: &str = "[REDACTED]";

/// The shapes of a rule whose id starts with this are guesses. Those of any other rule are certain.
const GUESSING_RULES: &str = "secret-labels";
/// The shapes of a rule whose id starts with this mask nothing. They overrule a guess at what they match.
pub const SPARING_RULES: &str = "not-secrets";

/// How much is masked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strength {
    /// What is certainly a secret. This is for a result, where a wrong guess would cost the model its evidence.
    Certain,
    /// Guesses from a label too. This is for storage, and for text that a host's own redaction never saw.
    Everything,
}

/// The surest thing that was masked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Found {
    Nothing,
    /// [`Strength::Certain`] would leave the text as it is.
    Guesses,
    Certain,
}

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
    visible::Visible::of(line).text
}
