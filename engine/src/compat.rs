//! Noisegate's spelling of markers, for those who call Squelch by that name.

use crate::plan::Gap;
use crate::request::Status;

pub const NAME: &str = "noisegate";

pub fn gap_marker(gap: &Gap) -> String {
    format!("[{NAME}: omitted {} lines]", gap.last - gap.first + 1)
}

pub fn status_marker(status: &Status) -> String {
    format!("[{NAME}: exit_code={}]", status.code().unwrap_or(1))
}
