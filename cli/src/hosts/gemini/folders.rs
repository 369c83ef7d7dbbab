//! Where Gemini CLI keeps its settings, and whether they let hooks run in a project.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::config::context::Context;
use crate::hosts::event::Event;
use crate::hosts::host_files::{host_folder, text_or_empty};
use crate::install::json::{self, Dialect};

const SYSTEM: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/GeminiCli"
} else if cfg!(windows) {
    r"C:\ProgramData\gemini-cli"
} else {
    "/etc/gemini-cli"
};

pub struct Folders<'a> {
    context: &'a Context,
    pub system: PathBuf,
    /// `~/.gemini`.
    pub user: PathBuf,
    pub project: PathBuf,
}

pub fn user_folder(context: &Context) -> Option<PathBuf> {
    Some(host_folder(context, "GEMINI_CLI_HOME", "")?.join(".gemini"))
}

/// `tmp/PROJECT`, which holds the folder of the session's transcript.
pub fn project_temporary_folder(event: &Event) -> Option<PathBuf> {
    let chats = Path::new(event.text("transcript_path")).parent().filter(|chats| chats.ends_with("chats"))?;
    chats.parent().filter(|folder| folder.is_absolute() && folder.is_dir()).map(PathBuf::from)
}

/// A missing file is an empty one. `None` if it cannot be read or parsed.
pub fn read_settings(path: &Path) -> Option<Value> {
    json::read(&text_or_empty(path)?, Dialect::COMMENTS).ok()
}

impl<'a> Folders<'a> {
    pub fn find(context: &'a Context) -> Option<Self> {
        Some(Self { context, system: SYSTEM.into(), user: user_folder(context)?, project: context.current_dir()? })
    }

    /// A later one overrides an earlier one.
    pub fn settings_files(&self) -> Vec<PathBuf> {
        let system = self.named_by("GEMINI_CLI_SYSTEM_SETTINGS_PATH", self.system.join("settings.json"));
        let defaults = self.named_by("GEMINI_CLI_SYSTEM_DEFAULTS_PATH", system.with_file_name("system-defaults.json"));
        vec![defaults, self.user.join("settings.json"), self.project.join(".gemini/settings.json"), system]
    }

    /// A path as a settings file may write it.
    pub fn resolve(&self, path: &str) -> PathBuf {
        let below_home = path.strip_prefix("~/").zip(self.user.parent());
        below_home.map_or_else(|| self.project.join(path), |(rest, home)| home.join(rest))
    }

    /// The value in force, with the file that sets it.
    pub fn setting(&self, pointer: &str) -> Option<(Value, PathBuf)> {
        let mut files = self.settings_files().into_iter().rev();
        files.find_map(|path| Some((read_settings(&path)?.pointer(pointer)?.clone(), path)))
    }

    /// `None` if Gemini CLI has yet to ask the user.
    pub fn is_project_trusted(&self) -> Option<bool> {
        let is = |variable, value| self.context.var(variable).is_some_and(|found| found == value);
        if is("GEMINI_RESTRICTED_MODE", "true") || is("GEMINI_CLI_TRUST_WORKSPACE", "false") {
            return Some(false);
        }
        let asks = self.setting("/security/folderTrust/enabled").is_none_or(|(enabled, _)| enabled != false);
        if !asks || is("GEMINI_CLI_TRUST_WORKSPACE", "true") {
            return Some(true);
        }
        let file = self.named_by("GEMINI_CLI_TRUSTED_FOLDERS_PATH", self.user.join("trustedFolders.json"));
        let (rules, project) = (read_settings(&file)?, self.project.canonicalize().ok()?);
        let covers = |(path, level): &(&String, &Value)| {
            let folder = Path::new(path).ancestors().nth(usize::from(*level == "TRUST_PARENT"));
            folder.and_then(|folder| folder.canonicalize().ok()).is_some_and(|folder| project.starts_with(folder))
        };
        let (_, level) = rules.as_object()?.iter().filter(covers).max_by_key(|(path, _)| path.len())?;
        Some(level != "DO_NOT_TRUST")
    }

    fn named_by(&self, variable: &str, default: PathBuf) -> PathBuf {
        self.context.var(variable).map_or(default, PathBuf::from)
    }
}
