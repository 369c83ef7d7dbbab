//! Writes new values as YAML.

use serde_json::Value;

use super::tree::plain_value;

/// A value on one line.
pub fn inline(value: &Value) -> String {
    match value {
        Value::String(text) => string(text),
        Value::Array(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        Value::Object(entries) => {
            let entries: Vec<_> = entries.iter().map(|(key, value)| inline_entry(key, value)).collect();
            format!("{{{}}}", entries.join(", "))
        }
        _ => value.to_string(),
    }
}

pub fn inline_entry(key: &str, value: &Value) -> String {
    format!("{}: {}", string(key), inline(value))
}

/// The lines that go below a key; none for a value that belongs on the key's own line.
pub fn block(value: &Value, indent: usize) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().map(|item| format!("{:indent$}- {}", "", inline(item))).collect(),
        Value::Object(entries) => entries.iter().flat_map(|(key, value)| block_entry(key, value, indent)).collect(),
        _ => Vec::new(),
    }
}

pub fn block_entry(key: &str, value: &Value, indent: usize) -> Vec<String> {
    let below = block(value, indent + 2);
    let head = if below.is_empty() { inline_entry(key, value) } else { format!("{}:", string(key)) };
    std::iter::once(format!("{:indent$}{head}", "")).chain(below).collect()
}

/// Only a simple word goes without quotes, so that no text can turn into syntax.
fn string(text: &str) -> String {
    let is_word = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.chars().all(|character| character.is_ascii_alphanumeric() || "_-".contains(character));
    if is_word && plain_value(text.into()).is_string() {
        return text.into();
    }
    let escape = |character: char| match character {
        '"' | '\\' => format!("\\{character}"),
        '\0'..='\x1f' | '\x7f'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
            format!("\\u{:04x}", u32::from(character))
        }
        _ => character.into(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
