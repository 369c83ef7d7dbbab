//! Finds the Hermes home that `hermes` itself would use.

use std::path::{Path, PathBuf};

use anyhow::Context as _;

use crate::config::context::Context;
use crate::system::text;

/// `--hermes-home` as given; else the named profile, the one in `HERMES_HOME`, or the one chosen by `hermes profile use`.
pub fn find(context: &Context, profile: Option<&str>) -> anyhow::Result<PathBuf> {
    let base = base(context)?;
    let name = match profile {
        Some(name) => name.trim().to_lowercase(),
        None if context.profile.is_some() || is_profile(&base) => return Ok(base),
        None => text::read(&root(&base).join("active_profile")).unwrap_or_default().trim().to_lowercase(),
    };
    match name.as_str() {
        "" | "default" if profile.is_none() => return Ok(base),
        "default" => return Ok(root(&base).into()),
        _ => {}
    }
    let home = root(&base).join("profiles").join(&name);
    let is_name =
        !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter));
    anyhow::ensure!(
        is_name && home.is_dir(),
        "there is no Hermes profile {name:?} in {}; `hermes profile list` shows those that exist",
        root(&base).display()
    );
    Ok(home)
}

/// The default profile's home and every named one's.
pub fn all(context: &Context) -> anyhow::Result<Vec<PathBuf>> {
    let base = base(context)?;
    let named = std::fs::read_dir(root(&base).join("profiles")).into_iter().flatten().flatten();
    let mut homes: Vec<PathBuf> = named.map(|entry| entry.path()).chain([root(&base).into()]).collect();
    homes.sort();
    Ok(homes)
}

fn base(context: &Context) -> anyhow::Result<PathBuf> {
    let variable = || context.var("HERMES_HOME").filter(|home| !home.trim().is_empty()).map(|home| home.trim().into());
    let windows = || context.var("LOCALAPPDATA").filter(|_| cfg!(windows)).map(|data| Path::new(&data).join("hermes"));
    let named = context.profile.clone().or_else(variable).or_else(windows).unwrap_or_else(|| "~/.hermes".into());
    let home = match named.strip_prefix("~") {
        Ok(rest) => context.home_dir().context("cannot find your home folder; set HERMES_HOME")?.join(rest),
        Err(_) => named,
    };
    Ok(std::path::absolute(home)?.components().collect())
}

fn is_profile(home: &Path) -> bool {
    home.parent().is_some_and(|parent| parent.ends_with("profiles"))
}

fn root(home: &Path) -> &Path {
    home.ancestors().nth(2).filter(|_| is_profile(home)).unwrap_or(home)
}
