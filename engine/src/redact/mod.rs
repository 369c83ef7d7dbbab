//! Masks secrets without moving any line.

mod secret;
mod shapes;
mod stream;
mod visible;

pub use secret::Secret;
pub use stream::{Redactor, WINDOW};

use crate::rule::Catalog;

/// What stands in the place of a secret.
pub const MASK: &str = "[REDACTED]";

/// `text` with every known shape of secret masked. Each line keeps its number.
pub fn redact(catalog: &Catalog, text: &str) -> String {
    let mut masked = Vec::with_capacity(text.len());
    let mut redactor = Redactor::new(catalog);
    redactor.push(text.as_bytes(), &mut masked);
    redactor.finish(&mut masked);
    // Patterns match bytes, so a user's pattern may end inside a character.
    String::from_utf8(masked).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// A line as the patterns see it: without colour codes, control bytes or zero-width characters.
pub fn visible(line: &[u8]) -> std::borrow::Cow<'_, [u8]> {
    visible::Visible::of(line).text
}
