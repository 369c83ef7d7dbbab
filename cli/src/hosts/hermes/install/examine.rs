//! Examines the plugin in one Hermes profile.

use std::collections::BTreeMap;

use super::names::{DISABLED, ENABLED, MCP_ENTRY, NAME};
use super::profile::{Profile, has_memory, shipped_files};
use super::{rivals, trials};
use crate::config::context::{Context, profile_data_dir};
use crate::config::env_file;
use crate::config::{Source, keys};
use crate::hosts::host_files::bare_mode;
use crate::install::checkup::trial::Trial;
use crate::install::checkup::{self, Section};
use crate::install::files::{self, State};
use crate::install::{disk, edit};
use crate::memory;
use crate::system::text;

const INSTALL: &str = "run `squelch install hermes`";

pub fn examine(context: &Context, hermes: &Profile, launcher: &str) -> Section {
    Section::new("hermes", "Hermes", Some(&hermes.0)).with(|section| {
        let has_folder = hermes.plugin_dir().join("plugin.yaml").exists() || hermes.binary().exists();
        let lists_us = |document, list| edit::items(document, list).iter().any(|name| name == NAME);
        let config = hermes.config();
        if !has_folder && !config.as_ref().is_ok_and(|config| lists_us(&config.document, ENABLED)) {
            section.not_installed();
            return Ok(());
        }
        let config = config.as_ref().map_err(|error| anyhow::anyhow!("{error:#}"))?;
        match (lists_us(&config.document, ENABLED), lists_us(&config.document, DISABLED)) {
            (_, true) => section.fail(format!("the plugin is in `plugins.disabled`; {INSTALL}")),
            (false, _) => section.fail(format!("the plugin is not in `plugins.enabled`; {INSTALL}")),
            (true, _) => section.pass("the plugin is enabled"),
        }
        if has_memory(config) {
            match memory::checkup::examine(&hermes.context(context)) {
                Ok(Some(backend)) => section.inform(format!("memory: {backend}")),
                Ok(None) => section.inform("memory: no backend is chosen yet"),
                Err(error) => section.fail(format!("memory is unusable: {error}")),
            }
        }
        checkup::examine_data_folder(section, &profile_data_dir(&hermes.0));
        if hermes.rehomed_mcp_entry(config).is_some() {
            section.fail(format!("the MCP server is that of another home; {INSTALL}"));
        } else if config.get(MCP_ENTRY).is_some() {
            section.inform("the MCP server is registered");
        }
        bare_mode(context, &["HERMES_SAFE_MODE"]).into_iter().for_each(|why| section.fail(why));
        examine_variables(section, hermes, context);
        section.installed_at = disk::last_change(&[hermes.binary(), hermes.receipt_path()]);
        if !has_folder && rivals::is_entry_point(NAME, launcher) {
            section.inform("it is loaded from a Python package in Hermes' environment");
        } else {
            examine_files(section, hermes, has_memory(config))?;
            let (trial, binary) = (Trial::new(context, 2)?, hermes.binary());
            checkup::examine_binary(section, &trial, &binary)?;
            section.try_out("the hook", || trials::try_hook(&trial, &binary));
            if cfg!(unix) {
                section.try_out("the shell route", || trials::try_shell(&trial, &binary));
            }
        }
        for rival in rivals::find(&hermes.0, &config.document, launcher) {
            if rival.is_compactor { section.fail(rival.advice) } else { section.warn(rival.advice) }
        }
        Ok(())
    })
}

fn examine_files(section: &mut Section, hermes: &Profile, with_skills: bool) -> anyhow::Result<()> {
    let receipt = hermes.receipt()?;
    for (name, text) in shipped_files(with_skills) {
        match files::state(&hermes.0, &name, Some(&text), &receipt)? {
            State::Current => {}
            State::Missing if name.starts_with("skills/") => section.warn(format!("{name} is missing; {INSTALL}")),
            State::Missing => section.fail(format!("{name} is missing; {INSTALL}")),
            State::Outdated => section.doubt(format!("{name} is from another release; {INSTALL}")),
            State::Custom => section.doubt(format!("{name} differs from the file that Squelch wrote")),
        }
    }
    Ok(())
}

/// Hermes loads the profile's `.env` over its environment, so settings there differ from those in this shell.
fn examine_variables(section: &mut Section, hermes: &Profile, context: &Context) {
    let text = text::read(&hermes.0.join(".env")).unwrap_or_default();
    let vars: BTreeMap<_, _> = env_file::assignments(&text).map(|(name, value)| (name, Some(value))).collect();
    let is_from_file = |source: &Source| matches!(source, Source::Variable(name) if vars.contains_key(name));
    let context = Context { vars: vars.clone(), ..context.clone() };
    checkup::examine_switch(section, &context, ".env");
    for setting in keys::ALL {
        let resolved = context.resolve(setting);
        if is_from_file(&resolved.source) {
            section.inform(format!(".env: {} is {} ({})", setting.key, resolved.value, resolved.source));
        }
        for ignored in resolved.ignored.iter().filter(|ignored| vars.contains_key(&ignored.variable)) {
            section.warn(format!(".env: {}", checkup::describe_ignored(ignored)));
        }
    }
}
