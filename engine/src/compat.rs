//! Noisegate's spelling of markers, for those who call Squelch by that name.

use crate::request::Status;

pub const NAME: &str = "noisegate";

pub fn gap_marker(lines: u64) -> String {
    format!("[{NAME}: omitted {lines} lines]")
}

pub fn status_marker(status: &Status) -> String {
    format!("[{NAME}: exit_code={}]", status.code().unwrap_or(1))
}
