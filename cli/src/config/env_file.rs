//! The `.env` file in which Hermes keeps a profile's variables.

/// Each name and value, in order, so that a later line wins when they are collected.
pub fn assignments(text: &str) -> impl Iterator<Item = (String, String)> {
    text.lines().filter_map(assignment)
}

fn assignment(line: &str) -> Option<(String, String)> {
    let line = line.trim();
    let (name, raw) = line.strip_prefix("export ").unwrap_or(line).split_once('=')?;
    let mut characters = raw.trim().chars().peekable();
    let quote = characters.next_if(|&first| first == '"' || first == '\'');
    let mut value = String::new();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (Some('"'), '\\') => value.push(characters.next_if(|&next| next == '"' || next == '\\').unwrap_or('\\')),
            (Some(quote), _) if quote == character => break,
            (None, '#') if value.ends_with(char::is_whitespace) => break,
            _ => value.push(character),
        }
    }
    Some((name.trim().into(), value))
}
