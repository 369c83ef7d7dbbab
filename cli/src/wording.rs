//! Numbers as a reader wants them.

/// `18042` as `18,042`.
pub fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// `1 line`, `2 lines`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// A command as a marker names it: on one line, and short.
pub fn quoted(command: &str) -> String {
    const MAX_CHARS: usize = 60;
    let words = command.trim().trim_end_matches("2>&1").split_whitespace().collect::<Vec<_>>().join(" ");
    let shown: String = words.chars().filter(|char| !char.is_control()).take(MAX_CHARS).collect();
    format!("`{shown}{}`", if words.chars().count() > MAX_CHARS { "…" } else { "" })
}
