//! Prints the Markdown, and counts what fell short.

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;

use crate::input::{Input, MB};
use crate::launcher::Usage;
use crate::measure::{Job, Stdin};
use crate::scratch::Scratch;

#[derive(Default)]
pub struct Report {
    shortfalls: usize,
}

impl Report {
    pub fn conditions(&self, scratch: &Scratch) -> Result<()> {
        let cores = std::thread::available_parallelism()?;
        let processor = system_fact("/proc/cpuinfo", "model name").unwrap_or_else(|| std::env::consts::ARCH.into());
        let memory = kilobytes("/proc/meminfo", "MemTotal").map_or("unknown".into(), size);
        let load = std::fs::read_to_string("/proc/loadavg").unwrap_or_default();
        let load = load.split_whitespace().next().unwrap_or("unknown");
        self.text(&format!(
            "{cores} cores of {processor}, {memory} of memory, {}, load {load}.",
            std::env::consts::OS
        ))?;

        let nothing = || Stdin::Pipe(Input::default());
        let mut jobs = vec![("squelch", Some(Job::squelch(scratch, &["--version"], nothing())))];
        jobs.extend(["rtk", "noisegate"].map(|name| (name, Job::peer(scratch, name, &["--version"], nothing()))));
        let mut versions = Vec::new();
        for (name, job) in jobs {
            let printed = job.map(|job| job.run()).transpose()?.map(|run| run.printed.start);
            let version = printed.as_deref().map_or("(not on PATH)".into(), String::from_utf8_lossy);
            versions.push(format!("{name} {}", version.trim_start_matches(name).trim()).trim().to_owned());
        }
        self.text(&format!("Programs: {}.", versions.join(", ")))?;
        if let Some(job) = Job::peer(scratch, "true", &[], nothing()) {
            let floor = size(job.run()?.usage.peak_bytes);
            self.text(&format!("Times are medians. Memory is the peak resident size; `true` measures {floor}."))?;
        }
        Ok(())
    }

    pub fn text(&self, line: &str) -> io::Result<()> {
        writeln!(io::stdout(), "{line}")
    }

    pub fn table(&self, title: &str, note: &str, columns: &[&str]) -> io::Result<()> {
        self.text(&format!("\n## {title}\n\n{note}\n\n| {} | Verdict |", columns.join(" | ")))?;
        self.text(&format!("|{}", " --- |".repeat(columns.len() + 1)))
    }

    pub fn row(&mut self, cells: &[&str], verdict: Verdict) -> io::Result<()> {
        self.shortfalls += usize::from(matches!(verdict, Verdict::Missed(_) | Verdict::Wrong(_)));
        let verdict = match verdict {
            Verdict::Met => "met".into(),
            Verdict::NoTarget => String::new(),
            Verdict::NoPeer => "peer not found".into(),
            Verdict::Missed(what) => format!("**missed**: {what}"),
            Verdict::Wrong(fault) => format!("**wrong**: {fault}"),
        };
        self.text(&format!("| {} | {verdict} |", cells.join(" | ")))
    }

    pub fn finish(self) -> Result<ExitCode> {
        self.text(&format!("\nRows missed or wrong: {}.", self.shortfalls))?;
        Ok(if self.shortfalls == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

pub enum Verdict {
    Met,
    NoTarget,
    NoPeer,
    Missed(&'static str),
    Wrong(String),
}

impl Verdict {
    /// Missed for the first target that does not hold.
    pub fn of(targets: &[(&'static str, bool)]) -> Self {
        targets.iter().find(|(_, holds)| !holds).map_or(Self::Met, |(what, _)| Self::Missed(what))
    }
}

pub fn time(span: Duration) -> String {
    match span.as_secs_f64() * 1000.0 {
        millis @ ..10.0 => format!("{millis:.2} ms"),
        millis @ ..1000.0 => format!("{millis:.0} ms"),
        millis => format!("{:.1} s", millis / 1000.0),
    }
}

pub fn size(bytes: u64) -> String {
    match bytes as f64 / MB as f64 {
        megabytes @ ..1.0 => format!("{:.0} KB", megabytes * 1000.0),
        megabytes @ ..20.0 => format!("{megabytes:.1} MB"),
        megabytes @ ..990.0 => format!("{megabytes:.0} MB"),
        megabytes => format!("{:.1} GB", megabytes / 1000.0),
    }
}

pub fn cost(usage: &Usage) -> String {
    format!("{}, {}", time(usage.wall), size(usage.peak_bytes))
}

/// The value of a `name: value` line in one of Linux's status files.
fn system_fact(file: &str, name: &str) -> Option<String> {
    let text = std::fs::read_to_string(file).ok()?;
    Some(text.lines().find(|line| line.starts_with(name))?.split_once(':')?.1.trim().into())
}

/// Such a value in kB, as bytes.
pub fn kilobytes(file: &str, name: &str) -> Option<u64> {
    Some(system_fact(file, name)?.strip_suffix(" kB")?.parse::<u64>().ok()? * 1024)
}
