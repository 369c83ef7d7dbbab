//! Installs, removes and examines the plugin in Hermes' profiles.

mod examine;
pub mod home;
mod names;
mod profile;
mod rivals;
mod successors;
mod trials;

use profile::Profile;
pub use trials::try_hook;

use crate::config::context::Context;
use crate::hosts::host::Setup;
use crate::install::checkup::Section;
use crate::install::{Plan, program};

pub fn install(context: &Context, setup: &Setup) -> anyhow::Result<Plan> {
    if let Some(launcher) = &setup.launcher {
        anyhow::ensure!(which::which(launcher).is_ok(), "--hermes: there is no program {launcher:?}");
    }
    let (plan, backend) = chosen(context, setup)?.install(context, setup, launcher(setup))?;
    if let Some(backend) = backend.filter(|_| !setup.dry_run) {
        backend.save()?;
    }
    Ok(plan)
}

pub fn uninstall(context: &Context, setup: &Setup) -> anyhow::Result<Plan> {
    chosen(context, setup)?.uninstall()
}

/// Unless a profile is named, this covers the active one and every other that has the plugin.
pub fn examine(context: &Context, setup: &Setup) -> anyhow::Result<Vec<Section>> {
    let active = match chosen(context, setup) {
        Ok(active) => active,
        Err(error) if setup.profile.is_some() => return Err(error),
        Err(error) => {
            let mut section = Section::new("hermes", "Hermes", None);
            section.installed = false;
            section.warn(format!("{error:#}"));
            return Ok(vec![section]);
        }
    };
    let is_named = setup.profile.is_some() || context.profile.is_some();
    let others = home::all(context)?.into_iter().filter(|home| !is_named && *home != active.0);
    let others: Vec<Profile> = others.map(Profile).filter(|other| other.plugin_dir().exists()).collect();
    let profiles = std::iter::once(active).chain(others);
    Ok(profiles.map(|profile| examine::examine(context, &profile, launcher(setup))).collect())
}

/// Asking Hermes comes last, since it then looks for updates.
pub fn version(context: &Context, setup: &Setup) -> Option<String> {
    rivals::packaged_version(launcher(setup)).or_else(|| program::version(context, launcher(setup)))
}

fn chosen(context: &Context, setup: &Setup) -> anyhow::Result<Profile> {
    home::find(context, setup.profile.as_deref()).map(Profile)
}

fn launcher(setup: &Setup) -> &str {
    setup.launcher.as_deref().unwrap_or("hermes")
}
