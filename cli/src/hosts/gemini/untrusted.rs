//! The wrapper in which Gemini CLI sends a tool's result to the model.

/// Attributes may follow.
pub const OPENING_TAG: &str = "<untrusted_context";
pub const CLOSING_TAG: &str = "</untrusted_context>";

/// The wrapper's opening line, what it holds, and its closing line. Older releases have no wrapper.
pub fn unwrap(content: &str) -> Option<(&str, &str, &str)> {
    if !content.starts_with(OPENING_TAG) {
        return Some(("", content, ""));
    }
    let (opening, rest) = content.split_at(content.find('\n')? + 1);
    let (body, closing) = rest.split_at(rest.strip_suffix(CLOSING_TAG)?.strip_suffix('\n')?.len());
    Some((opening, body, closing))
}

pub fn escape(text: &str) -> String {
    text.replace(CLOSING_TAG, "&lt;/untrusted_context&gt;")
}
