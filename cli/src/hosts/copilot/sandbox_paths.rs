//! Copilot CLI's sandbox holds hooks too, and hides the home from them. Its settings can make folders readable again.

use std::path::Path;

use serde_json::Value;

use crate::config::context::Context;
use crate::install::edit::{Edit, KeyPath};
use crate::install::json::Dialect;
use crate::install::receipt::Receipt;
use crate::install::settings::{SettingsFile, Syntax};
use crate::install::{Installation, Plan};

const READABLE: KeyPath = &["sandbox", "userPolicy", "filesystem", "readonlyPaths"];

pub fn grant(
    context: &Context,
    installation: &Installation,
    folder: &Path,
    plan: &mut Plan,
    receipt: &mut Receipt,
) -> anyhow::Result<()> {
    let mut settings = open(folder)?;
    for path in paths(context, installation) {
        settings.edit_recording(&Edit::Add(READABLE, path), &mut receipt.settings)?;
    }
    plan.note("Copilot CLI's sandbox, if it is on, may read Squelch's data and settings folders.");
    settings.save(plan, &mut receipt.settings)
}

pub fn withdraw(
    context: &Context,
    installation: &Installation,
    folder: &Path,
    plan: &mut Plan,
    receipt: &mut Receipt,
) -> anyhow::Result<()> {
    let mut settings = open(folder)?;
    settings.restore(&receipt.settings)?;
    paths(context, installation).try_for_each(|path| settings.edit(&Edit::Drop(READABLE, path)))?;
    settings.prune(&receipt.settings)?;
    settings.save(plan, &mut receipt.settings)
}

fn open(folder: &Path) -> anyhow::Result<SettingsFile> {
    SettingsFile::open(&folder.join("settings.json"), Syntax::Json(Dialect::LENIENT))
}

fn paths(context: &Context, installation: &Installation) -> impl Iterator<Item = Value> {
    std::iter::once(installation.data_dir.clone()).chain(context.config_dir()).map(|path| {
        let below_home = installation.home.as_ref().and_then(|home| path.strip_prefix(home).ok());
        below_home.map_or(path.clone(), |rest| Path::new("~").join(rest)).to_string_lossy().into()
    })
}
