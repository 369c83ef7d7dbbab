//! Sets up the Hermes plugin, and with it the memory provider and the MCP server.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::names::{DISABLED, ENABLED, MCP_ENTRY, NAME, PROVIDER};
use super::rivals;
use crate::config::context::{Context, profile_data_dir};
use crate::hosts::hermes::plugin_files::PLUGIN_FILES;
use crate::hosts::host::Setup;
use crate::install::edit::Edit;
use crate::install::files::{self, Files, as_text};
use crate::install::receipt::Receipt;
use crate::install::settings::{SettingsFile, Syntax};
use crate::install::{Plan, effects_note};
use crate::memory::profile::VARIABLES;
use crate::memory::setup::{BackendKind, Choice};
use crate::memory::{self, SKILLS};

/// One profile's home.
pub struct Profile(pub PathBuf);

impl Profile {
    /// The memory backend comes apart from the plan, to be saved before the plan is applied.
    pub fn install(
        &self,
        context: &Context,
        options: &Setup,
        launcher: &str,
    ) -> anyhow::Result<(Plan, Option<Choice>)> {
        let (mut plan, mut receipt, mut config) = (Plan::default(), self.receipt()?, self.config()?);
        config.edit_recording(&Edit::Add(ENABLED, NAME.into()), &mut receipt.settings)?;
        config.edit(&Edit::Drop(DISABLED, NAME.into()))?;
        let choice = options.memory.then(|| self.select_memory(context, options, &mut config, &mut receipt));
        let choice = choice.transpose()?;
        if let Some(entry) = self.rehomed_mcp_entry(&config) {
            config.edit(&Edit::Set(MCP_ENTRY, entry))?;
        }
        let mcp = options.with_mcp.then(|| self.backend(context, &config, choice.as_ref())).transpose()?;
        if let Some(backend) = mcp {
            self.register_mcp(backend, options.force, &mut config, &mut receipt)?;
        }

        files::copy_binary(&self.binary(), &mut plan)?;
        files::install(&self.0, &shipped_files(has_memory(&config)), options.force, &mut receipt, &mut plan)?;
        let advice = super::successors::advice(&self.0, &config.document);
        let rivals = rivals::find(&self.0, &config.document, launcher);
        config.save(&mut plan, &mut receipt.settings)?;
        receipt.save(&self.receipt_path(), &mut plan)?;
        self.explain(context, choice.as_ref(), mcp, &mut plan);
        advice.into_iter().for_each(|advice| plan.note(advice));
        if !rivals.is_empty() {
            let names = rivals.iter().map(|rival| format!("{:?}", rival.name)).collect::<Vec<_>>().join(", ");
            plan.note(format!("Warning: Squelch would compete with {names}; take that out of `plugins.enabled`."));
        }
        Ok((plan, choice))
    }

    pub fn uninstall(&self) -> anyhow::Result<Plan> {
        let (mut plan, mut receipt, mut config) = (Plan::default(), self.receipt()?, self.config()?);
        let record = &mut receipt.settings;
        config.restore(record)?;
        config.edit(&Edit::Drop(ENABLED, NAME.into()))?;
        if has_memory(&config) {
            config.unset(PROVIDER, record)?;
        }
        if mcp_home(&config).is_some() {
            config.unset(MCP_ENTRY, record)?;
        }
        config.prune(record)?;
        config.save(&mut plan, record)?;

        let cache = self.plugin_dir().join("__pycache__");
        for compiled in std::fs::read_dir(&cache).into_iter().flatten().flatten() {
            plan.remove(&compiled.path());
        }
        plan.tidy.push(cache);
        files::uninstall(&self.0, &shipped_files(true), &mut receipt, &mut plan)?;
        plan.remove(&self.binary());
        plan.remove(&self.receipt_path());
        plan.tidy.extend(self.binary().ancestors().skip(1).take_while(|&folder| folder != self.0).map(PathBuf::from));
        if !plan.steps.is_empty() {
            let data = profile_data_dir(&self.0);
            plan.note(format!("Any evidence, statistics and memories stay in {}.", data.display()));
            plan.note("Restart Hermes, and its gateway if one runs, to unload the plugin.");
        }
        Ok(plan)
    }

    pub(super) fn plugin_dir(&self) -> PathBuf {
        self.0.join("plugins").join(NAME)
    }

    /// Where the plugin looks for the binary.
    pub(super) fn binary(&self) -> PathBuf {
        crate::config::installed::binary_in(&profile_data_dir(&self.0))
    }

    pub(super) fn config(&self) -> anyhow::Result<SettingsFile> {
        SettingsFile::open(&self.0.join("config.yaml"), Syntax::Yaml)
    }

    pub(super) fn receipt(&self) -> anyhow::Result<Receipt> {
        Receipt::load(&self.receipt_path())
    }

    pub(super) fn context(&self, context: &Context) -> Context {
        Context { profile: Some(self.0.clone()), ..context.clone() }
    }

    pub(super) fn receipt_path(&self) -> PathBuf {
        profile_data_dir(&self.0).join("install.json")
    }

    fn select_memory(
        &self,
        context: &Context,
        options: &Setup,
        config: &mut SettingsFile,
        receipt: &mut Receipt,
    ) -> anyhow::Result<Choice> {
        let previous = provider(config);
        if let Some(other) = previous.filter(|&name| name != NAME && !options.force) {
            anyhow::bail!(
                "this profile uses the memory provider {other:?}, so nothing was changed. \
                 Add --force to replace it; config.yaml is backed up first."
            );
        }
        let choice = memory::setup::choose(&self.context(context), previous, options.backend)?;
        config.edit_recording(&Edit::Set(PROVIDER, NAME.into()), &mut receipt.settings)?;
        Ok(choice)
    }

    /// The backend that this install chooses, or else the one that the profile has.
    fn backend(
        &self,
        context: &Context,
        config: &SettingsFile,
        chosen: Option<&Choice>,
    ) -> anyhow::Result<BackendKind> {
        match chosen {
            Some(choice) => Ok(choice.backend),
            None => Ok(memory::setup::choose(&self.context(context), provider(config), None)?.backend),
        }
    }

    fn mcp_entry(&self, backend: BackendKind) -> anyhow::Result<Value> {
        let (binary, home) = (self.binary(), as_text(&self.0)?);
        let command = as_text(&binary)?;
        Ok(match backend {
            BackendKind::Embedded => json!({"command": command, "args": ["--hermes-home", home, "mcp"]}),
            BackendKind::Server => {
                // Hermes fills these in from its secret scope, so the file holds no credential.
                let env: Value = VARIABLES.into_iter().map(|name| (name, format!("${{{name}}}"))).collect();
                json!({"command": command, "args": ["--hermes-home", home, "mcp", "--bridge"], "env": env})
            }
        })
    }

    /// Our entry as it should be, if it still names the home that the settings were moved or copied from.
    pub(super) fn rehomed_mcp_entry(&self, config: &SettingsFile) -> Option<Value> {
        let former = mcp_home(config).filter(|former| former.canonicalize().ok() != self.0.canonicalize().ok())?;
        let mut entry = config.get(MCP_ENTRY)?.clone();
        entry["command"] = self.binary().to_str()?.into();
        for argument in entry["args"].as_array_mut()?.iter_mut().filter(|it| it.as_str() == former.to_str()) {
            *argument = self.0.to_str()?.into();
        }
        Some(entry)
    }

    fn register_mcp(
        &self,
        backend: BackendKind,
        force: bool,
        config: &mut SettingsFile,
        receipt: &mut Receipt,
    ) -> anyhow::Result<()> {
        let wanted = self.mcp_entry(backend)?;
        if let Some(entry) = config.get(MCP_ENTRY).filter(|entry| !entry.is_null()) {
            // An entry as we wrote it follows the backend, and is nothing for an uninstall to put back.
            if *entry == self.mcp_entry(BackendKind::Embedded)? || *entry == self.mcp_entry(BackendKind::Server)? {
                return config.edit(&Edit::Set(MCP_ENTRY, wanted));
            }
            let is_disabled = entry["enabled"] == false;
            // The user may have added arguments, a timeout or a tool filter to our entry.
            if entry["command"] == wanted["command"] && !is_disabled {
                return Ok(());
            }
            anyhow::ensure!(
                force,
                "`mcp_servers.{NAME}` {}, so nothing was changed. Add --force to replace it; config.yaml is backed up first.",
                if is_disabled { "is switched off" } else { "runs another command" }
            );
        }
        config.edit_recording(&Edit::Set(MCP_ENTRY, wanted), &mut receipt.settings)
    }

    fn explain(&self, context: &Context, memory: Option<&Choice>, mcp: Option<BackendKind>, plan: &mut Plan) {
        let (evidence, rewrite) = ("SQUELCH_HERMES_EVIDENCE=false", "SQUELCH_REWRITE_MODE=off");
        plan.note(effects_note(&self.context(context), evidence, Some(rewrite)));
        if let Some(choice) = memory {
            plan.note(format!(
                "Memory uses {}. It keeps what the model saves and each turn's start. Off: hermes memory off",
                choice.describe()
            ));
        }
        if mcp.is_some() {
            plan.note(
                "On a gateway, any author who can call the MCP tools reaches all evidence and the owner's memories.",
            );
        }
        if mcp == Some(BackendKind::Server) {
            plan.note(
                "With --bridge they can also read and delete the records of every project on the AgentMemory server.",
            );
        }
        plan.note(
            "Restart Hermes, and its gateway if one runs, to load the plugin. `squelch doctor` checks the set-up.",
        );
    }
}

/// The home whose copy of the binary the MCP entry runs. A path that the user has made portable counts as none.
fn mcp_home(config: &SettingsFile) -> Option<&Path> {
    let command = Path::new(config.get(MCP_ENTRY)?["command"].as_str()?);
    command.ancestors().find(|home| home.is_absolute() && Profile(home.into()).binary() == command)
}

fn provider(config: &SettingsFile) -> Option<&str> {
    config.get(PROVIDER).and_then(Value::as_str).map(str::trim).filter(|name| !name.is_empty())
}

pub(super) fn has_memory(config: &SettingsFile) -> bool {
    config.get(PROVIDER).is_some_and(|provider| provider == NAME)
}

pub(super) fn shipped_files(with_skills: bool) -> Files {
    let plugin = PLUGIN_FILES.iter().map(|(name, text)| (format!("plugins/{NAME}/{name}"), (*text).into()));
    let skills = SKILLS.iter().map(|(name, text)| (format!("skills/{NAME}/{name}/SKILL.md"), (*text).into()));
    plugin.chain(skills.filter(|_| with_skills)).collect()
}
