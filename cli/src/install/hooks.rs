//! Registers the hook command in a settings file of the layout that Claude Code, Codex and Gemini CLI share.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::edit::{self, Edit, KeyPath};
use super::installation::{Installation, NEVER_FAILS};
use super::json::Dialect;
use super::plan::Plan;
use super::receipt::{Receipt, SettingsRecord};
use super::settings::{SettingsFile, Syntax};
use crate::config::context::Context;

/// Where and how a host lists its hooks.
pub struct HookFile {
    /// The host as the command line names it.
    pub name: &'static str,
    pub title: &'static str,
    /// The host's name for its shell tool.
    pub tool: &'static str,
    /// What runs its hooks, outside Windows.
    pub shell: &'static str,
    /// One for each event. The first replaces a command's output.
    pub hooks: &'static [Hook],
    pub allow_list: Option<AllowList>,
    pub settings_file: fn(&Context) -> Option<PathBuf>,
    pub dialect: Dialect,
    /// Thirty seconds, in the host's unit.
    pub hook_timeout: u64,
    /// The setting, and its value, with which the host runs no hook at all.
    pub hooks_switch: Option<(KeyPath<'static>, bool)>,
    /// An event with a successful command's output, for `doctor`.
    pub sample_response: fn(&str) -> Value,
}

pub struct Hook {
    pub event: &'static str,
    pub matcher: Option<&'static str>,
}

/// The list of commands that a host runs unasked, to which the hints are added.
pub struct AllowList {
    pub key: KeyPath<'static>,
    /// The tools that run commands.
    pub tools: &'static [&'static str],
}

impl Hook {
    pub const fn on(event: &'static str, matcher: Option<&'static str>) -> Self {
        Self { event, matcher }
    }
}

pub struct Hooks {
    pub(super) file: &'static HookFile,
    pub installation: Installation,
}

impl Hooks {
    pub fn find(context: &Context, file: &'static HookFile) -> anyhow::Result<Self> {
        Ok(Self {
            file,
            installation: Installation::find(context, file.name, file.title, (file.settings_file)(context))?,
        })
    }

    /// `more` adds the host's other steps and notes.
    pub fn install(
        &self,
        context: &Context,
        more: impl FnOnce(&mut Plan, &mut Receipt) -> anyhow::Result<()>,
    ) -> anyhow::Result<Plan> {
        let file = self.file;
        self.installation.install(context, |plan, receipt| {
            let mut settings = self.settings()?;
            for event in
                self.events(&settings).iter().filter(|event| file.hooks.iter().all(|hook| hook.event != *event))
            {
                self.unregister(&mut settings, event)?;
            }
            file.hooks.iter().try_for_each(|hook| self.register(&mut settings, hook, &mut receipt.settings))?;
            if let Some(list) = &file.allow_list {
                for entry in self.allow_entries(list) {
                    settings.edit_recording(&Edit::Add(list.key, entry), &mut receipt.settings)?;
                }
                self.installation.note_allowed_hints(plan, &format!("`{}`", list.key.join(".")));
            }
            plan.notes.extend(self.unreadable_mark(&settings).map(|problem| format!("Warning: {problem}.")));
            settings.prune(&receipt.settings)?;
            settings.save(plan, &mut receipt.settings)?;
            more(plan, receipt)
        })
    }

    pub fn uninstall(&self, more: impl FnOnce(&mut Plan, &mut Receipt) -> anyhow::Result<()>) -> anyhow::Result<Plan> {
        self.installation.uninstall(|plan, receipt| {
            let mut settings = self.settings()?;
            settings.restore(&receipt.settings)?;
            // Settings that came through dotfiles have no receipt here to say which keys an install made.
            if receipt.settings.written.is_none() {
                let events = self.events(&settings).into_iter().map(|event| format!("hooks.{event}"));
                receipt.settings.created.extend(events.flat_map(|event| [event, "hooks".into()]));
            }
            self.events(&settings).iter().try_for_each(|event| self.unregister(&mut settings, event))?;
            if let Some(list) = &self.file.allow_list {
                self.allow_entries(list)
                    .into_iter()
                    .try_for_each(|entry| settings.edit(&Edit::Drop(list.key, entry)))?;
            }
            settings.prune(&receipt.settings)?;
            settings.save(plan, &mut receipt.settings)?;
            more(plan, receipt)
        })
    }

    pub fn settings(&self) -> anyhow::Result<SettingsFile> {
        SettingsFile::open(&self.installation.path, Syntax::Json(self.file.dialect))
    }

    pub(super) fn unreadable_mark(&self, settings: &SettingsFile) -> Option<String> {
        let (path, title) = (self.installation.path.display(), self.file.title);
        (settings.has_byte_order_mark() && !self.file.dialect.byte_order_mark)
            .then(|| format!("{path} starts with a byte order mark, which {title} cannot read; save it without one"))
    }

    pub(super) fn allow_entries(&self, list: &AllowList) -> Vec<Value> {
        let entries = |tool| self.installation.hint_commands().map(|command| format!("{tool}({command}:*)").into());
        list.tools.iter().flat_map(entries).collect()
    }

    /// Squelch's commands among the hooks for `event`, each with its matcher.
    pub(super) fn registered<'a>(&self, settings: &'a SettingsFile, event: &str) -> Vec<(Option<&'a str>, &'a str)> {
        let of_group = |group: &'a Value| {
            let ours = edit::items(group, &["hooks"]).iter().filter(|hook| self.is_ours(hook));
            ours.filter_map(|hook| Some((group["matcher"].as_str(), hook["command"].as_str()?))).collect::<Vec<_>>()
        };
        edit::items(&settings.document, &["hooks", event]).iter().flat_map(of_group).collect()
    }

    pub(super) fn is_current(&self, settings: &SettingsFile, hook: &Hook) -> bool {
        self.registered(settings, hook.event) == [(hook.matcher, self.installation.hook_command().as_str())]
    }

    /// Wherever the binary is, so that an entry from another data folder or release is replaced and not doubled.
    pub fn is_ours(&self, hook: &Value) -> bool {
        let command = hook["command"].as_str().unwrap_or_default();
        let command = NEVER_FAILS.iter().find_map(|ending| command.strip_suffix(ending)).unwrap_or(command);
        let program = command.strip_suffix(&format!(" hook {}", self.file.name));
        let name = program.and_then(|program| program.trim_matches(['\'', '"']).rsplit(['/', '\\']).next());
        matches!(name, Some("squelch" | "squelch.exe"))
    }

    /// Every event that has a hook of ours, from whichever release.
    pub(super) fn events(&self, settings: &SettingsFile) -> Vec<String> {
        let events = settings.document["hooks"].as_object().into_iter().flatten().map(|(event, _)| event);
        events.filter(|event| !self.registered(settings, event).is_empty()).cloned().collect()
    }

    fn register(&self, settings: &mut SettingsFile, hook: &Hook, record: &mut SettingsRecord) -> anyhow::Result<()> {
        if self.is_current(settings, hook) {
            return Ok(());
        }
        self.unregister(settings, hook.event)?;
        let mut group = hook.matcher.map_or(json!({}), |matcher| json!({"matcher": matcher}));
        let command = self.installation.hook_command();
        group["hooks"] = json!([{"type": "command", "command": command, "timeout": self.file.hook_timeout}]);
        settings.edit_recording(&Edit::Add(&["hooks", hook.event], group), record)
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
}
