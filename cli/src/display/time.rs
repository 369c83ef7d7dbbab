//! Times, which are kept as milliseconds since the epoch.

use jiff::Timestamp;
use jiff::tz::TimeZone;

pub struct Zone(TimeZone);

impl Zone {
    /// UTC where the system names none.
    pub fn local() -> Self {
        Self(TimeZone::try_system().unwrap_or(TimeZone::UTC))
    }

    /// `2026-03-01 14:05`.
    pub fn minute(&self, at: i64) -> String {
        self.0.to_datetime(timestamp(at)).strftime("%F %H:%M").to_string()
    }
}

/// `2026-03-01T13:05:09.250Z`, for programs.
pub fn universal(at: i64) -> String {
    format!("{:.3}", timestamp(at))
}

fn timestamp(at: i64) -> Timestamp {
    Timestamp::from_millisecond(at).unwrap_or_default()
}
