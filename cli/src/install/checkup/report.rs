//! What `doctor` found, as text or JSON.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::config::{Resolved, Setting, Value};

#[derive(Serialize)]
pub struct Report {
    version: &'static str,
    /// Whether nothing is broken. A warning leaves it true.
    pub healthy: bool,
    settings: Vec<SettingRow>,
    sections: Vec<Section>,
}

#[derive(Serialize)]
pub struct SettingRow {
    key: &'static str,
    variable: String,
    value: Value,
    source: String,
}

#[derive(Serialize)]
pub struct Section {
    /// `squelch`, or a host as the command line names it.
    pub name: &'static str,
    title: String,
    path: Option<PathBuf>,
    checks: Vec<Check>,
}

#[derive(Serialize)]
struct Check {
    level: Level,
    message: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Info,
    Ok,
    Warning,
    Problem,
}

impl Report {
    pub fn new(settings: Vec<SettingRow>, sections: Vec<Section>) -> Self {
        let healthy = sections.iter().flat_map(|section| &section.checks).all(|check| check.level != Level::Problem);
        Self { version: env!("CARGO_PKG_VERSION"), healthy, settings, sections }
    }

    /// The verdict and what it rests on come first, and the long list of settings last.
    pub fn print(&self, out: &mut impl Write) -> io::Result<()> {
        let checks =
            || self.sections.iter().flat_map(|section| section.checks.iter().map(move |check| (section, check)));
        let at = |level| checks().filter(move |(_, check)| check.level == level);
        let verdict = if self.healthy { "Healthy" } else { "Not healthy" };
        writeln!(
            out,
            "{verdict}. Problems: {}. Warnings: {}.",
            at(Level::Problem).count(),
            at(Level::Warning).count()
        )?;
        for (section, check) in at(Level::Problem) {
            writeln!(out, "  {}: {}", section.title, check.message)?;
        }
        if checks().all(|(section, check)| section.name == "squelch" || check.level == Level::Info) {
            writeln!(out, "Squelch is in no host yet, so it compacts nothing. Run `squelch install HOST`.")?;
        }
        for section in &self.sections {
            let place = section.path.as_ref().map(|path| format!(" ({})", path.display())).unwrap_or_default();
            writeln!(out, "\n{}{place}", section.title)?;
            for Check { level, message } in &section.checks {
                let label = match level {
                    Level::Info => "",
                    Level::Ok => "ok",
                    Level::Warning => "warning",
                    Level::Problem => "problem",
                };
                writeln!(out, "  {label:7}  {message}")?;
            }
        }
        let width = self.settings.iter().map(|row| row.key.len()).max().unwrap_or_default();
        writeln!(out, "\nSettings")?;
        let print =
            |SettingRow { key, value, source, .. }: &SettingRow| writeln!(out, "  {key:width$}  {value}  ({source})");
        self.settings.iter().try_for_each(print)
    }
}

impl SettingRow {
    pub fn new(setting: &Setting, resolved: Resolved) -> Self {
        Self {
            key: setting.key,
            variable: setting.variable(),
            value: resolved.value,
            source: resolved.source.to_string(),
        }
    }
}

impl Section {
    pub fn new(name: &'static str, title: &str, path: Option<&Path>) -> Self {
        Self { name, title: title.into(), path: path.map(PathBuf::from), checks: Vec::new() }
    }

    /// Runs the checks. An error that ends them is a problem of this section alone.
    pub fn with(mut self, checks: impl FnOnce(&mut Self) -> anyhow::Result<()>) -> Self {
        if let Err(error) = checks(&mut self) {
            self.fail(format!("{error:#}"));
        }
        self
    }

    pub fn inform(&mut self, message: impl Into<String>) {
        self.checks.push(Check { level: Level::Info, message: message.into() });
    }

    pub fn pass(&mut self, message: impl Into<String>) {
        self.checks.push(Check { level: Level::Ok, message: message.into() });
    }

    /// Two settings can share a variable, which is still one mistake.
    pub fn warn(&mut self, message: impl Into<String>) {
        let message = message.into();
        if self.checks.iter().all(|check| check.message != message) {
            self.checks.push(Check { level: Level::Warning, message });
        }
    }

    pub fn fail(&mut self, message: impl Into<String>) {
        self.checks.push(Check { level: Level::Problem, message: message.into() });
    }

    pub fn not_installed(&mut self) {
        self.inform(format!("not installed; `squelch install {}` sets it up", self.name));
    }
}
