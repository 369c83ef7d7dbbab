//! Sets what the user chose in Squelch's own settings. It is theirs from then on, so no uninstall takes it back.

use anyhow::Context as _;

use super::edit::Edit;
use super::plan::Plan;
use super::receipt::SettingsRecord;
use super::settings::{SettingsFile, Syntax};
use crate::config::context::Context;
use crate::config::keys::{HISTORY_CLEAR, LEVEL};

#[derive(clap::Args, Default)]
pub struct Choices {
    /// Set the level for every host; lean also pages large searches and JSON, and folds lines already shown
    #[arg(long, value_parser = crate::config::keys::LEVELS)]
    level: Option<String>,
    /// Replace old tool results by markers when the prompt cache allows, in every host that can
    #[arg(long)]
    pub clear_old: bool,
}

impl Choices {
    pub fn set(&self, context: &Context, plan: &mut Plan) -> anyhow::Result<()> {
        if self.level.is_none() && !self.clear_old {
            return Ok(());
        }
        let path = context.config_file().path.as_ref().context("there is no home folder to hold the settings")?;
        let mut file = SettingsFile::open(path, Syntax::Toml)?;
        if let Some(level) = &self.level {
            file.edit(&Edit::Set(&[LEVEL.key], level.as_str().into()))?;
            plan.note(format!("The level is {level} in every host, unless {} says otherwise.", LEVEL.variable()));
        }
        if self.clear_old {
            file.edit(&Edit::Set(&HISTORY_CLEAR.key.split('.').collect::<Vec<_>>(), true.into()))?;
            plan.note(format!("Old results are cleared in every host that can, until {} is false.", HISTORY_CLEAR.key));
        }
        file.save(plan, &mut SettingsRecord::default())
    }
}
