//! Numbers as a reader wants them.

pub use squelch_engine::plan::grouped;

/// `1 line`, `2 lines`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// `text` on one line of at most `most` characters and an ellipsis.
pub fn shortened(text: &str, most: usize) -> String {
    let line = super::colour::printable(text.trim());
    line.char_indices().nth(most).map_or_else(|| line.clone(), |(end, _)| format!("{}…", &line[..end]))
}

pub fn signed(number: i64) -> String {
    format!("{}{}", if number < 0 { "-" } else { "" }, grouped(number.unsigned_abs()))
}

/// `12.5%`.
pub fn percent(part: i64, whole: u64) -> String {
    format!("{:.1}%", part as f64 * 100.0 / whole.max(1) as f64)
}

/// The same for a fraction.
pub fn share(fraction: f64) -> String {
    // Adding zero turns -0.0 into 0.0.
    format!("{:.1}%", (fraction * 1000.0).round() / 10.0 + 0.0)
}
