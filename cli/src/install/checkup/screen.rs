//! What `doctor` found, for a person: the verdict, then each host with what needs doing there.

use std::io::{self, Write};

use super::report::{Check, Level, Report, Section, SettingRow};

/// What is shown besides.
#[derive(Clone, Copy)]
pub struct Detail {
    pub checks: bool,
    pub settings: bool,
}

impl Report {
    pub fn print(&self, out: &mut impl Write, detail: Detail) -> io::Result<()> {
        let count = |level| self.sections.iter().map(|section| section.at(level).count()).sum::<usize>();
        let verdict = match (self.healthy, self.sections.iter().any(|section| section.is_in_doubt)) {
            (false, _) => "Not healthy",
            (true, true) => "In doubt",
            (true, false) => "Healthy",
        };
        writeln!(out, "{verdict}. Problems: {}. Warnings: {}.\n", count(Level::Problem), count(Level::Warning))?;
        self.sections.iter().try_for_each(|section| section.print(out, detail.checks))?;
        match detail {
            Detail { settings: true, .. } => {}
            Detail { checks: true, .. } => return Ok(()),
            _ => return writeln!(out, "\n--verbose shows every check, and --settings each setting with its source."),
        }
        let width = self.settings.iter().map(|row| row.key.len()).max().unwrap_or_default();
        writeln!(out, "\nSettings")?;
        let print =
            |SettingRow { key, value, source, .. }: &SettingRow| writeln!(out, "  {key:width$}  {value}  ({source})");
        self.settings.iter().try_for_each(print)
    }
}

impl Section {
    fn print(&self, out: &mut impl Write, is_verbose: bool) -> io::Result<()> {
        let to_do: Vec<_> = self.at(Level::Problem).chain(self.at(Level::Warning)).collect();
        if !is_verbose && !self.installed && !self.found && to_do.is_empty() {
            return Ok(());
        }
        let version = self.version.as_ref().map(|version| format!(" {version}")).unwrap_or_default();
        let place = self.path.as_ref().filter(|_| is_verbose || self.is_one_of_several);
        let place = place.map(|path| format!(" ({})", path.display())).unwrap_or_default();
        let state = match () {
            () if !self.found && !self.installed => String::new(),
            () if !self.installed => format!(": Squelch is not in it; `squelch install {}` sets it up", self.name),
            () if self.is_broken() => ": broken".into(),
            () if self.is_in_doubt => ": in doubt".into(),
            () => ": works".into(),
        };
        writeln!(out, "{}{version}{place}{state}", self.title)?;
        for Check { level, message } in if is_verbose { self.checks.iter().collect() } else { to_do } {
            let label = match level {
                Level::Info => "",
                Level::Ok => "ok",
                Level::Warning => "warning",
                Level::Problem => "problem",
            };
            writeln!(out, "  {label:7}  {message}")?;
        }
        Ok(())
    }
}
