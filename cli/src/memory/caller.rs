//! Works out a caller's scope from the workspace, the profile and the author of the turn.

use std::path::{Path, PathBuf};

use super::error::{Code, Result};
use super::identity::Scope;
use super::profile::{self, AGENT_ID, PROJECT_NAME, Profile};
use super::{identity, origin};
use crate::config::context::Context;
use crate::config::keys::ALLOW_OTHER_IDENTITIES;

/// The server cuts a longer identity, which could make two of them equal.
const MAX_IDENTITY_CHARS: usize = 128;

/// Who is calling: their default scope, and what they may do beyond it.
#[derive(Clone, Debug)]
pub struct Caller {
    project: String,
    agent_id: Option<String>,
    pub may_name_others: bool,
    pub may_write: bool,
}

impl Caller {
    pub fn new(
        context: &Context,
        profile: &Profile,
        workspace: &Path,
        platform: &str,
        author: Option<&str>,
    ) -> Result<Self> {
        let project = match profile.variable(PROJECT_NAME) {
            Some(name) => literal(PROJECT_NAME, name)?,
            None => project_name(context, profile, &profile::resolve(context, workspace)?)?,
        };
        let agent_id = match profile.variable(AGENT_ID) {
            Some(shared) => Some(named_identity(AGENT_ID, shared)?),
            None => identity::agent_id(&origin::of(profile)?, platform, author),
        };
        let may_name_others = identity::is_local(platform) || context.flag(&ALLOW_OTHER_IDENTITIES);
        Ok(Self { project, agent_id, may_name_others, may_write: true })
    }

    /// The profile's owner, in the current folder.
    pub fn owner(context: &Context, profile: &Profile) -> Result<Self> {
        let unknown = || Code::InvalidConfiguration.because("the current folder is gone, so the project is unknown");
        Self::new(context, profile, &context.current_dir().ok_or_else(unknown)?, "cli", None)
    }

    /// The default scope, with the parts that the caller named put in their place.
    pub fn scope(&self, project: Option<&str>, agent_id: Option<&str>) -> Result<Scope> {
        fn given(name: Option<&str>) -> Option<&str> {
            name.map(str::trim).filter(|name| !name.is_empty())
        }
        let project = given(project).map_or_else(|| Ok(self.project.clone()), |name| literal("project", name))?;
        let named = given(agent_id).map(|name| named_identity("agentId", name)).transpose()?;
        if named.is_some() && named != self.agent_id && !self.may_name_others {
            let key = ALLOW_OTHER_IDENTITIES.key;
            let why = format!("another identity's memory is closed here unless `{key}` is set; leave agentId out");
            return Err(Code::ForbiddenIdentity.because(why));
        }
        match named.or_else(|| self.agent_id.clone()) {
            Some(agent_id) => Ok(Scope { project, agent_id }),
            None => Err(Code::NoIdentity.because("this turn has no author, so it has no memory")),
        }
    }

    pub fn check_write(&self) -> Result<()> {
        if self.may_write {
            return Ok(());
        }
        Err(Code::ReadOnlyContext.because("subagent, cron and flush contexts do not write to memory"))
    }
}

fn literal(field: &str, name: &str) -> Result<String> {
    if name.contains('*') {
        return Err(Code::InvalidArgument.because(format!("{field} must be one exact name, not a wildcard")));
    }
    Ok(name.into())
}

fn named_identity(field: &str, name: &str) -> Result<String> {
    if name.encode_utf16().count() > MAX_IDENTITY_CHARS {
        return Err(Code::InvalidArgument.because(format!("{field} is longer than {MAX_IDENTITY_CHARS} characters")));
    }
    literal(field, name)
}

/// The name of the repository's top folder, else of the workspace.
fn project_name(context: &Context, profile: &Profile, workspace: &Path) -> Result<String> {
    let is_checkout = |folder: &&Path| folder.join(".git").is_file() || folder.join(".git/HEAD").exists();
    let top = match workspace.ancestors().find(is_checkout) {
        Some(checkout) => main_checkout(context, checkout).unwrap_or_else(|| checkout.into()),
        None => workspace.into(),
    };
    // Hermes' gateway service works in the home itself, whose name a move may have changed.
    let top = if top == profile.home { origin::of(profile)? } else { top };
    Ok(top.file_name().unwrap_or(top.as_os_str()).to_string_lossy().trim().into())
}

/// The checkout that a linked worktree belongs to. Git's files are read directly, so git need not be installed.
fn main_checkout(context: &Context, worktree: &Path) -> Option<PathBuf> {
    let link = std::fs::read_to_string(worktree.join(".git")).ok()?;
    let own = worktree.join(link.strip_prefix("gitdir:")?.trim());
    let common = std::fs::read_to_string(own.join("commondir")).ok()?;
    let common = profile::resolve(context, &own.join(common.trim())).ok()?;
    common.parent().filter(|_| common.ends_with(".git")).map(Path::to_owned)
}
