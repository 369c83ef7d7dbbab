//! The words of a text that a model could not come up with by itself.

use std::ops::RangeInclusive;

/// Shorter words are too easily guessed, and longer ones are data.
const NAME_BYTES: RangeInclusive<usize> = 6..=200;

/// The identifiers, file names, hashes and long numbers in a text without colour codes.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    let mut end = 0;
    text.as_bytes().split(|byte| !(byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-'))).filter_map(
        move |word| {
            let start = end;
            end += word.len() + 1;
            let word = (word.len() >= *NAME_BYTES.start()).then(|| &text[start..start + word.len()])?;
            Some(word.trim_matches(['.', '-'])).filter(|word| is_name(word.as_bytes()))
        },
    )
}

fn is_name(word: &[u8]) -> bool {
    NAME_BYTES.contains(&word.len())
        && (word.iter().any(|byte| byte.is_ascii_digit() || matches!(byte, b'_' | b'.'))
            || word.windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_are_the_words_that_prose_would_not_hold() {
        let text = "Ünïcode failed: parseConfig in src/main.rs, see --dry_run. a1b2c3d 12345 1234567 well-known...";
        let found: Vec<_> = super::names(text).collect();
        assert_eq!(found, ["parseConfig", "main.rs", "dry_run", "a1b2c3d", "1234567"]);
    }
}
