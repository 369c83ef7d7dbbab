//! What `doctor` found, which is also its JSON.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::Serialize;

use crate::config::{Resolved, Setting, Value};

#[derive(Serialize)]
pub struct Report {
    version: &'static str,
    /// Whether nothing is broken. A warning leaves it true.
    pub healthy: bool,
    pub(super) settings: Vec<SettingRow>,
    pub(super) sections: Vec<Section>,
}

#[derive(Serialize)]
pub struct SettingRow {
    pub(super) key: &'static str,
    variable: String,
    pub(super) value: Value,
    pub(super) source: String,
}

#[derive(Serialize)]
pub struct Section {
    /// `squelch`, or a host as the command line names it.
    pub name: &'static str,
    pub(super) title: String,
    pub path: Option<PathBuf>,
    pub version: Option<String>,
    /// Whether the host is on this machine.
    pub found: bool,
    /// Whether Squelch is in it.
    pub installed: bool,
    /// Whether a warning leaves it open that Squelch does nothing there.
    #[serde(rename = "in_doubt")]
    pub(super) is_in_doubt: bool,
    #[serde(skip)]
    pub installed_at: Option<SystemTime>,
    /// As for Hermes' profiles.
    #[serde(skip)]
    pub is_one_of_several: bool,
    pub(super) checks: Vec<Check>,
}

#[derive(Serialize)]
pub(super) struct Check {
    pub level: Level,
    pub message: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Level {
    Info,
    Ok,
    Warning,
    Problem,
}

impl Report {
    pub fn new(settings: Vec<SettingRow>, sections: Vec<Section>) -> Self {
        let healthy = !sections.iter().any(Section::is_broken);
        Self { version: env!("CARGO_PKG_VERSION"), healthy, settings, sections }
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
        Self {
            name,
            title: title.into(),
            path: path.map(PathBuf::from),
            version: None,
            found: false,
            installed: true,
            is_in_doubt: false,
            installed_at: None,
            is_one_of_several: false,
            checks: Vec::new(),
        }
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

    /// Warns of what may keep Squelch from working.
    pub fn doubt(&mut self, message: impl Into<String>) {
        self.is_in_doubt = true;
        self.warn(message);
    }

    /// Notes how a trial of `route` went. With a problem known, it could only tell of that again, and is not made.
    pub fn try_out(&mut self, route: &str, trial: impl FnOnce() -> anyhow::Result<String>) {
        match (!self.is_broken()).then(trial) {
            Some(Ok(outcome)) => self.pass(outcome),
            Some(Err(error)) => self.fail(format!("{route} does not work: {error:#}; {}", self.install_again())),
            None => {}
        }
    }

    pub fn not_installed(&mut self) {
        self.installed = false;
        self.inform(format!("not installed; `squelch install {}` sets it up", self.name));
    }

    pub fn install_again(&self) -> String {
        format!("run `squelch install {}`", self.name)
    }

    pub fn is_broken(&self) -> bool {
        self.at(Level::Problem).next().is_some()
    }

    pub(super) fn at(&self, level: Level) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(move |check| check.level == level)
    }
}
