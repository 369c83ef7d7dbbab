//! Sets `level` in Squelch's own settings. It is the user's choice from then on, so no uninstall takes it back.

use anyhow::Context as _;

use super::edit::Edit;
use super::plan::Plan;
use super::receipt::SettingsRecord;
use super::settings::{SettingsFile, Syntax};
use crate::config::context::Context;
use crate::config::keys::LEVEL;

pub fn set_level(context: &Context, level: &str, plan: &mut Plan) -> anyhow::Result<()> {
    let path = context.config_file().path.as_ref().context("there is no home folder to hold the settings")?;
    let mut file = SettingsFile::open(path, Syntax::Toml)?;
    file.edit(&Edit::Set(&[LEVEL.key], level.into()))?;
    file.save(plan, &mut SettingsRecord::default())?;
    plan.note(format!("The level is {level} in every host, unless {} says otherwise.", LEVEL.variable()));
    Ok(())
}
