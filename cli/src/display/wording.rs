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

pub fn signed(number: i64) -> String {
    format!("{}{}", if number < 0 { "-" } else { "" }, grouped(number.unsigned_abs()))
}

/// `12.5%`.
pub fn percent(part: i64, whole: u64) -> String {
    format!("{:.1}%", part as f64 * 100.0 / whole.max(1) as f64)
}
