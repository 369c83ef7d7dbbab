//! The installer's YAML edit. An input is a document, and may go on with a zero byte and a value to write.

#![no_main]

use std::collections::HashSet;

use serde_json::Value;
use squelch::install::edit::{Edit, lookup};
use squelch::install::yaml;
use squelch_fuzz::is_subsequence;

const ENABLED: &[&str] = &["plugins", "enabled"];
const PROVIDER: &[&str] = &["memory", "provider"];

squelch_fuzz::fuzz_target!(|input: &str| {
    let (text, value) = input.split_once('\0').unwrap_or((input, "squelch"));
    let Ok(before) = yaml::read(text) else {
        return assert!(yaml::apply(text, &Edit::Remove(PROVIDER)).is_err(), "an unreadable document was edited");
    };
    let second_opinion = read_with_libyaml(text).filter(|_| !may_repeat_anchor(text));
    for edit in [
        Edit::Add(ENABLED, "squelch".into()),
        Edit::Drop(ENABLED, "a".into()),
        Edit::Set(PROVIDER, value.into()),
        Edit::Remove(PROVIDER),
    ] {
        let Some(edited) = yaml::apply(text, &edit).ok().filter(|edited| edited != text) else { continue };
        assert_eq!(yaml::read(&edited), edit.intended(&before), "{edit}: {edited:?}");
        assert_eq!(yaml::apply(&edited, &edit).as_ref(), Ok(&edited), "{edit}: not idempotent");
        if let Some(intended) = second_opinion.as_ref().and_then(|before| edit.intended(before).ok()) {
            assert_eq!(read_with_libyaml(&edited), Some(intended), "{edit}: libyaml differs on {edited:?}");
        }
        if matches!(edit, Edit::Add(..)) && lookup(&before, ENABLED).is_some_and(Value::is_array) {
            assert!(is_subsequence(text.as_bytes(), edited.as_bytes()), "{edit}: text was lost from {edited:?}");
        }
    }
});

/// Hermes reads with PyYAML, whose grammar is libyaml's and not that of our parser.
fn read_with_libyaml(text: &str) -> Option<Value> {
    // Unlike PyYAML, libyaml skips a byte order mark at the start of any line.
    let text = Some(text.strip_prefix('\u{feff}').unwrap_or(text)).filter(|text| !text.contains('\u{feff}'))?;
    let mut document: serde_norway::Value = serde_norway::from_str(text).ok()?;
    document.apply_merge().ok()?;
    // A tag of the user's own comes out as a key, and Hermes refuses such a file anyway.
    let document = serde_json::to_value(document).ok().filter(|document| !document.to_string().contains("{\"!"))?;
    Some(if document.is_null() { serde_json::json!({}) } else { document })
}

/// PyYAML refuses an anchor that is defined twice, and the second reader then mixes up the later ones.
fn may_repeat_anchor(text: &str) -> bool {
    let ends_name = |letter: char| !letter.is_ascii_alphanumeric() && !"-_".contains(letter);
    let mut seen = HashSet::new();
    text.split('&').skip(1).any(|rest| !seen.insert(rest.split(ends_name).next()))
}
