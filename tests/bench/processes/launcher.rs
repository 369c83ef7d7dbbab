//! Starts one program and records what it used.
//!
//! The kernel counts the memory of whatever started a process towards that process's peak. The benchmark holds large
//! inputs, so a fresh, small copy of it does the starting.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub const FLAG: &str = "--launch";

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Usage {
    pub wall: Duration,
    /// User and system time. Other load on the machine hardly changes it.
    pub cpu: Duration,
    pub peak_bytes: u64,
    /// `None` after a signal.
    pub code: Option<i32>,
}

#[cfg(unix)]
pub fn launch(report: &Path, cpu_seconds: u32, argv: &[String]) -> Result<()> {
    use std::process::Command;
    use std::time::Instant;

    const RSS_UNIT: u64 = if cfg!(target_os = "macos") { 1 } else { 1024 };

    let limit = libc::rlimit { rlim_cur: cpu_seconds.into(), rlim_max: cpu_seconds.into() };
    // SAFETY: the pointer is to a live `rlimit`.
    anyhow::ensure!(unsafe { libc::setrlimit(libc::RLIMIT_CPU, &limit) } == 0, std::io::Error::last_os_error());
    let mut command = Command::new(&argv[0]);
    command.args(&argv[1..]);
    let start = Instant::now();
    let status = command.status()?;
    let wall = start.elapsed();
    // SAFETY: all zeros are a valid `rusage`, and the pointer is to a live one.
    let used = unsafe {
        let mut used = std::mem::zeroed::<libc::rusage>();
        anyhow::ensure!(libc::getrusage(libc::RUSAGE_CHILDREN, &mut used) == 0, std::io::Error::last_os_error());
        used
    };
    let span = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    let cpu = span(used.ru_utime) + span(used.ru_stime);
    let usage = Usage { wall, cpu, peak_bytes: used.ru_maxrss as u64 * RSS_UNIT, code: status.code() };
    Ok(std::fs::write(report, serde_json::to_vec(&usage)?)?)
}

#[cfg(not(unix))]
pub fn launch(_: &Path, _: u32, _: &[String]) -> Result<()> {
    anyhow::bail!("this benchmark needs a Unix system")
}
