//! Sets `level` in Squelch's own settings, and leaves every other byte of the file as it is.

use anyhow::{Context as _, ensure};
use toml::de::DeTable;

use super::plan::{Action, Plan};
use super::{disk, edit};
use crate::config::keys::LEVEL;
use crate::context::Context;

pub fn set_level(context: &Context, level: &str, plan: &mut Plan) -> anyhow::Result<()> {
    let file = context.config_file();
    let path = file.path.as_ref().context("there is no home folder to hold the settings")?;
    let left_alone = |cause: &str| format!("{} was left alone: {cause}", path.display());
    ensure!(file.error.is_none(), left_alone(file.error.as_deref().unwrap_or_default()));
    let before = disk::read(path)?.map(String::from_utf8).transpose().context(left_alone("it is not UTF-8 text"))?;
    let (mark, text) = edit::split_bom(before.as_deref().unwrap_or_default());

    let line = format!("{} = \"{level}\"", LEVEL.key);
    let mut after = text.to_owned();
    match DeTable::parse(text)?.get_ref().get(LEVEL.key) {
        Some(value) if value.get_ref().as_str() == Some(level) => {}
        Some(value) if value.get_ref().is_table() => anyhow::bail!(left_alone("`level` is a table there")),
        Some(value) => after.replace_range(value.span(), &format!("\"{level}\"")),
        // Only above the first table is a key at the top level.
        None => after.insert_str(0, &[line.as_str(), if text.contains("\r\n") { "\r\n" } else { "\n" }].concat()),
    }
    if after != text {
        let after = [mark, &after].concat();
        plan.push(path, Action::Edit { before, after, diff: vec![format!("+ {line}")] });
    }
    plan.note(format!("The level is {level} in every host, unless {} says otherwise.", LEVEL.variable()));
    Ok(())
}
