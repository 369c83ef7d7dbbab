//! What is the same for every host that runs the user's copy of the binary: that copy, a receipt, and files of our own.

use std::path::{Path, PathBuf};

use anyhow::Context as _;

use super::checkup::Section;
use super::disk;
use super::files::{self, Files, State};
use super::plan::Plan;
use super::receipt::Receipt;
use crate::config::context::Context;
use crate::config::installed::{self, READING_COMMANDS};

/// Gemini CLI withholds a result when its hook exits with 2 or more, as a shell does if the binary is gone.
/// The second ending is for Windows, where a hook may meet PowerShell 5, which has no `||`.
pub(super) const NEVER_FAILS: [&str; 2] = [" || true", "; exit 0"];

pub struct Installation {
    /// The host as the command line names it.
    pub name: &'static str,
    pub title: &'static str,
    /// The host's file that makes it run Squelch.
    pub path: PathBuf,
    /// Holds the binary and the receipts of all these hosts.
    pub data_dir: PathBuf,
    pub home: Option<PathBuf>,
}

impl Installation {
    pub fn find(
        context: &Context,
        name: &'static str,
        title: &'static str,
        path: Option<PathBuf>,
    ) -> anyhow::Result<Self> {
        let (path, data_dir) = path.zip(context.user_data_dir()).context("cannot find your home folder; set HOME")?;
        Ok(Self { name, title, path, data_dir, home: context.home_dir() })
    }

    /// The folder of [`Self::path`].
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub fn binary(&self) -> PathBuf {
        installed::binary_in(&self.data_dir)
    }

    /// The binary as a shell word, spelled as hints spell it.
    pub fn program(&self) -> String {
        installed::shell_word(&self.binary(), self.home.as_deref())
    }

    pub fn hook_command(&self) -> String {
        format!("{} hook {}{}", self.program(), self.name, NEVER_FAILS[usize::from(cfg!(windows))])
    }

    /// `None` if PowerShell would need the binary's path in quotes.
    pub fn powershell_command(&self) -> Option<String> {
        let program = installed::plain_word(&self.binary(), self.home.as_deref())?;
        Some(format!("{program} hook {}{}", self.name, NEVER_FAILS[1]))
    }

    /// What every hint starts with.
    pub fn hint_commands(&self) -> [String; 2] {
        READING_COMMANDS.map(|command| format!("{} {command}", self.program()))
    }

    /// `steps` adds the host's own changes.
    pub fn install(
        &self,
        context: &Context,
        steps: impl FnOnce(&mut Plan, &mut Receipt) -> anyhow::Result<()>,
    ) -> anyhow::Result<Plan> {
        files::as_text(&self.binary())?;
        anyhow::ensure!(
            cfg!(unix) || self.powershell_command().is_some(),
            "hooks and hints run in PowerShell or Git Bash, and no spelling of {} suits both. Give APPDATA a plainer path",
            self.binary().display()
        );
        let (mut plan, mut receipt) = (Plan::default(), self.receipt()?);
        plan.note(effects_note(context, "SQUELCH_HOSTS_EVIDENCE=false", None));
        files::copy_binary(&self.binary(), &mut plan)?;
        steps(&mut plan, &mut receipt)?;
        receipt.save(&self.receipt_path(), &mut plan)?;
        plan.note(format!("Restart {} to load Squelch. `squelch doctor` checks the set-up.", self.title));
        Ok(plan)
    }

    pub fn uninstall(&self, steps: impl FnOnce(&mut Plan, &mut Receipt) -> anyhow::Result<()>) -> anyhow::Result<Plan> {
        let mut plan = Plan::default();
        steps(&mut plan, &mut self.receipt()?)?;
        plan.remove(&self.receipt_path());
        let folder = installed::receipts_in(&self.data_dir);
        let mut receipts = std::fs::read_dir(&folder).into_iter().flatten().flatten();
        if receipts.all(|receipt| receipt.path() == self.receipt_path()) {
            plan.remove(&self.binary());
            plan.tidy.extend([folder, self.data_dir.join("bin"), self.data_dir.clone()]);
        }
        if !plan.steps.is_empty() {
            plan.note(format!("Any evidence and statistics stay. Restart {} to unload Squelch.", self.title));
        }
        Ok(plan)
    }

    /// Tells the user that hints now run without a question, and what makes them.
    pub fn note_allowed_hints(&self, plan: &mut Plan, by: &str) {
        plan.note(format!(
            "So that the model can read what was cut without asking you, {by} allows\n  \
             `{} inspect` and `search`, which only read Squelch's own records.",
            self.program()
        ));
    }

    pub fn has_receipt(&self) -> bool {
        self.receipt_path().exists()
    }

    pub fn receipt(&self) -> anyhow::Result<Receipt> {
        Receipt::load(&self.receipt_path())
    }

    pub fn section(&self) -> Section {
        let mut section = Section::new(self.name, self.title, Some(&self.path));
        section.installed_at = disk::last_change(&[self.receipt_path(), self.binary()]);
        section
    }

    /// Reports each of our files below `folder` that is not as this release writes it.
    pub fn examine_files(&self, section: &mut Section, folder: &Path, files: &Files) -> anyhow::Result<()> {
        let (receipt, install) = (self.receipt()?, section.install_again());
        for (name, text) in files {
            match files::state(folder, name, Some(text), &receipt)? {
                State::Current => section.pass(format!("{name} is in place")),
                State::Missing => section.fail(format!("{name} is missing; {install}")),
                State::Outdated => section.doubt(format!("{name} is from another release; {install}")),
                State::Custom => {
                    section.doubt(format!("{name} differs from the file that Squelch writes; {install} with --force"))
                }
            }
        }
        Ok(())
    }

    /// A host can have several settings folders, so the name includes which one this is.
    fn receipt_path(&self) -> PathBuf {
        let which = disk::digest(self.path.as_os_str().as_encoded_bytes());
        installed::receipts_in(&self.data_dir).join(format!("{}-{}.json", self.name, &which[..8]))
    }
}

/// Tells the user what an install stores and rewrites, and how to switch each off.
///
/// Each switch is given in the words that the user needs; without the second, nothing is rewritten.
pub fn effects_note(context: &Context, evidence_switch: &str, rewrite_switch: Option<&str>) -> String {
    let data = context.data_dir().map(|folder| disk::shown(&folder, context.home_dir().as_deref())).unwrap_or_default();
    let rewriting = rewrite_switch.map_or("No command is rewritten.".into(), |switch| {
        format!("Tests, builds and installs are recorded in their shell, or else rewritten. Off: {switch}")
    });
    format!(
        "Long tool output is compacted. Off: SQUELCH_ENABLED=false\n\
         What was cut is stored, redacted and private, in {data}. Off: {evidence_switch}\n\
         {rewriting}"
    )
}
