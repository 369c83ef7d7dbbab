//! Registers the hook command with Claude Code, Codex or Gemini CLI.

use std::path::PathBuf;

use anyhow::Context as _;
use serde_json::{Value, json};
use squelch_engine::command;

use super::edit::{self, Edit};
use super::json::Dialect;
use super::plan::Plan;
use super::receipt::{Receipt, SettingsRecord};
use super::settings::{SettingsFile, Syntax};
use super::{disk, files, notes};
use crate::context::Context;

/// Gemini CLI withholds a result when its hook exits with 2 or more, as a shell does if the binary is gone.
const NEVER_FAILS: &str = if cfg!(windows) { "" } else { " || true" };

/// Where and how a host lists its hooks.
pub struct HookFile {
    /// The host as the command line names it.
    pub name: &'static str,
    pub title: &'static str,
    /// The host's name for its shell tool.
    pub tool: &'static str,
    /// Replaces a command's output.
    pub after: Hook,
    /// Puts a command behind `squelch wrap`, where the host needs that.
    pub before: Option<Hook>,
    pub settings_file: fn(&Context) -> Option<PathBuf>,
    pub settings_allow_comments: bool,
    /// Thirty seconds, in the host's unit.
    pub hook_timeout: u64,
    /// The setting, and its value, with which the host runs no hook at all.
    pub hooks_switch: Option<(&'static [&'static str], bool)>,
    /// An event with a successful command's output, for `doctor`.
    pub sample_response: fn(&str) -> Value,
}

pub struct Hook {
    pub event: &'static str,
    /// What the installer tells the user.
    pub note: &'static str,
}

impl HookFile {
    pub fn hooks(&self) -> impl Iterator<Item = &Hook> {
        std::iter::once(&self.after).chain(&self.before)
    }
}

pub struct Hooks {
    pub(super) file: &'static HookFile,
    pub(super) settings_path: PathBuf,
    /// Holds the binary and the receipts of all these hosts.
    data_dir: PathBuf,
}

impl Hooks {
    pub fn find(context: &Context, file: &'static HookFile) -> anyhow::Result<Self> {
        let paths = (file.settings_file)(context).zip(context.user_data_dir());
        let (settings_path, data_dir) = paths.context("cannot find your home folder; set HOME")?;
        Ok(Self { file, settings_path, data_dir })
    }

    pub fn install(&self, context: &Context, wrap: bool) -> anyhow::Result<Plan> {
        let file = self.file;
        anyhow::ensure!(!wrap || file.before.is_some(), "{} needs no --wrap: its hook sees all output", file.title);
        let (mut plan, mut receipt, mut settings) = (Plan::default(), self.receipt()?, self.settings()?);
        let command = self.command()?;
        let rewrite_switch = wrap.then_some("install again without --wrap");
        plan.note(notes::effects(context, file.title, "SQUELCH_HOSTS_EVIDENCE=false", rewrite_switch));
        for hook in file.hooks() {
            let is_wanted = wrap || hook.event == file.after.event;
            let is_current = self.registered(&settings, hook.event) == [command.as_str()];
            if is_wanted && !is_current {
                self.unregister(&mut settings, hook.event)?;
                self.register(&mut settings, hook.event, &command, &mut receipt.settings)?;
            } else if !is_wanted && !self.registered(&settings, hook.event).is_empty() {
                self.unregister(&mut settings, hook.event)?;
                plan.note("Commands are no longer wrapped. Install with --wrap to keep wrapping them.");
            }
            if is_wanted {
                plan.note(hook.note);
            }
        }
        settings.prune(&receipt.settings)?;
        files::copy_binary(&self.binary(), &mut plan)?;
        settings.save(&mut plan, &mut receipt.settings)?;
        receipt.save(&self.receipt_path(), &mut plan)?;
        Ok(plan)
    }

    pub fn uninstall(&self) -> anyhow::Result<Plan> {
        let (mut plan, mut receipt, mut settings) = (Plan::default(), self.receipt()?, self.settings()?);
        settings.restore(&receipt.settings)?;
        self.file.hooks().try_for_each(|hook| self.unregister(&mut settings, hook.event))?;
        settings.prune(&receipt.settings)?;
        settings.save(&mut plan, &mut receipt.settings)?;
        plan.remove(&self.receipt_path());
        let mut receipts = std::fs::read_dir(self.receipts()).into_iter().flatten().flatten();
        if receipts.all(|receipt| receipt.path() == self.receipt_path()) {
            plan.remove(&self.binary());
            plan.tidy.extend([self.receipts(), self.data_dir.join("bin"), self.data_dir.clone()]);
        }
        if !plan.steps.is_empty() {
            plan.note(format!("Any evidence and statistics stay. Restart {} to unload the hook.", self.file.title));
        }
        Ok(plan)
    }

    pub(super) fn binary(&self) -> PathBuf {
        files::binary_in(&self.data_dir)
    }

    pub(super) fn settings(&self) -> anyhow::Result<SettingsFile> {
        let dialect = if self.file.settings_allow_comments { Dialect::Comments } else { Dialect::Strict };
        SettingsFile::open(&self.settings_path, Syntax::Json(dialect))
    }

    /// A host can have several settings folders, so the name includes which one this is.
    pub(super) fn receipt_path(&self) -> PathBuf {
        let which = disk::digest(self.settings_path.as_os_str().as_encoded_bytes());
        self.receipts().join(format!("{}-{}.json", self.file.name, &which[..8]))
    }

    pub(super) fn command(&self) -> anyhow::Result<String> {
        let binary = command::join(&[files::as_text(&self.binary())?.into()]);
        Ok(format!("{binary} hook {}{NEVER_FAILS}", self.file.name))
    }

    /// Squelch's commands among the hooks for `event`.
    pub(super) fn registered<'a>(&self, settings: &'a SettingsFile, event: &str) -> Vec<&'a str> {
        let hooks =
            edit::items(&settings.document, &["hooks", event]).iter().flat_map(|group| edit::items(group, &["hooks"]));
        hooks.filter(|hook| self.is_ours(hook)).filter_map(|hook| hook["command"].as_str()).collect()
    }

    /// Wherever the binary is, so that an entry from another data folder is replaced and not doubled.
    pub(super) fn is_ours(&self, hook: &Value) -> bool {
        let command = hook["command"].as_str().unwrap_or_default();
        let program =
            command.strip_suffix(NEVER_FAILS).unwrap_or(command).strip_suffix(&format!(" hook {}", self.file.name));
        let name = program.and_then(|program| program.trim_matches(['\'', '"']).rsplit(['/', '\\']).next());
        matches!(name, Some("squelch" | "squelch.exe"))
    }

    fn register(
        &self,
        settings: &mut SettingsFile,
        event: &str,
        command: &str,
        record: &mut SettingsRecord,
    ) -> anyhow::Result<()> {
        let hook = json!({"type": "command", "command": command, "timeout": self.file.hook_timeout});
        let group = json!({"matcher": self.file.tool, "hooks": [hook]});
        settings.edit_recording(&Edit::Add(&["hooks", event], group), record)
    }

    /// The user's own hooks stay, also those that share a group with ours.
    fn unregister(&self, settings: &mut SettingsFile, event: &str) -> anyhow::Result<()> {
        let path = ["hooks", event];
        for mut group in edit::items(&settings.document, &path).to_vec() {
            let (ours, others): (Vec<_>, Vec<_>) =
                edit::items(&group, &["hooks"]).iter().cloned().partition(|hook| self.is_ours(hook));
            if !ours.is_empty() {
                settings.edit(&Edit::Drop(&path, group.clone()))?;
            }
            if !ours.is_empty() && !others.is_empty() {
                group["hooks"] = others.into();
                settings.edit(&Edit::Add(&path, group))?;
            }
        }
        Ok(())
    }

    fn receipts(&self) -> PathBuf {
        self.data_dir.join("installs")
    }

    fn receipt(&self) -> anyhow::Result<Receipt> {
        Receipt::load(&self.receipt_path())
    }
}
