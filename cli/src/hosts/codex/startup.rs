//! Installs the start-up file, and the settings that make bash and zsh read it.

use std::path::{Path, PathBuf};

use serde_json::Value;
use squelch_engine::rule::word_matches;

use super::config::{self, POLICY, variable};
use super::home::{OWN_BASH_ENV, STARTUP_FILE, names_startup_file};
use crate::config::context::Context;
use crate::install::checkup::Section;
use crate::install::edit::{self, Edit};
use crate::install::files::{self, Files};
use crate::install::lines::LINES;
use crate::install::receipt::Receipt;
use crate::install::settings::{SettingsFile, Syntax};
use crate::install::{Installation, Plan};

const SCRIPT: &str = include_str!("startup.sh");
const ZSHENV: &str = ".zshenv";
/// `ZDOTDIR` would do without an edit, but it hides the user's own files and cannot be spelled for any home.
const ZSH_LINE: &str = r#"if [[ ${BASH_ENV-} = */squelch.sh && -r ${BASH_ENV/#\~/$HOME} ]]; then . "${BASH_ENV/#\~/$HOME}"; fi # Squelch in Codex"#;
/// The sandbox forbids asking whether stdin is a socket. A bash at level 0 then takes itself for a remote shell, and
/// skips `BASH_ENV`.
const SHELL_LEVEL: &str = "1";

pub struct Startup<'a> {
    context: &'a Context,
    installation: &'a Installation,
    folder: &'a Path,
}

impl<'a> Startup<'a> {
    pub fn of(context: &'a Context, installation: &'a Installation) -> Self {
        Self { context, installation, folder: installation.path.parent().unwrap_or(&installation.path) }
    }

    pub fn install(&self, force: bool, plan: &mut Plan, receipt: &mut Receipt) -> anyhow::Result<()> {
        files::install(self.folder, &self.files(), force, receipt, plan)?;
        let (mut settings, record) = (self.config()?, receipt.other_settings.entry(config::FILE.into()).or_default());
        let configured = bash_env(&settings).filter(|own| !names_startup_file(own)).map(String::from);
        if let Some(own) = configured.or_else(|| self.missed_bash_env(&settings)) {
            settings.edit_recording(&Edit::Set(&variable(OWN_BASH_ENV), own.into()), record)?;
        }
        settings.edit_recording(&Edit::Set(&variable("BASH_ENV"), self.spelling()?.into()), record)?;
        if settings.get(&variable("SHLVL")).is_none() {
            settings.edit_recording(&Edit::Set(&variable("SHLVL"), SHELL_LEVEL.into()), record)?;
        }
        settings.save(plan, record)?;
        if self.has_zsh()
            && let Err(error) = self.add_zsh_line(plan, receipt)
        {
            plan.note(format!("Warning: {error:#}.\nFor commands in zsh, make this its first line:\n  {ZSH_LINE}"));
        }
        plan.note("In Codex's sandbox, records go to /tmp. In a read-only one, only what Codex would cut is cut.");
        plan.notes.extend(self.skipping_feature().map(|problem| format!("Warning: {problem}.")));
        Ok(())
    }

    pub fn uninstall(&self, plan: &mut Plan, receipt: &mut Receipt) -> anyhow::Result<()> {
        let mut record = receipt.other_settings.remove(config::FILE).unwrap_or_default();
        let mut settings = self.config()?;
        settings.restore(&record)?;
        if bash_env(&settings).is_some_and(names_startup_file) {
            let (key, level) = (variable("BASH_ENV"), variable("SHLVL"));
            // Without a record, the settings came from an install under another home.
            let is_unrecorded = record.written.is_none();
            match settings.get(&variable(OWN_BASH_ENV)).cloned().filter(|_| is_unrecorded) {
                Some(own) => settings.edit(&Edit::Set(&key, own))?,
                None => settings.unset(&key, &record)?,
            }
            settings.edit(&Edit::Remove(&variable(OWN_BASH_ENV)))?;
            let is_ours = is_unrecorded || record.created.contains(&level.join("."));
            if is_ours && settings.get(&level).is_some_and(|level| level == SHELL_LEVEL) {
                settings.edit(&Edit::Remove(&level))?;
            }
            settings.prune(&record)?;
        }
        settings.save(plan, &mut record)?;
        // Without `BASH_ENV` the line does nothing, so a file that cannot be edited may keep it.
        if let Err(error) = self.remove_zsh_line(plan, receipt) {
            plan.note(format!("Warning: {error:#}."));
        }
        files::uninstall(self.folder, &self.files(), receipt, plan)
    }

    pub fn examine(&self, section: &mut Section) -> anyhow::Result<()> {
        const INSTALL: &str = "run `squelch install codex`";
        self.installation.examine_files(section, self.folder, &self.files())?;
        let settings = self.config()?;
        let layers = config::layers(self.context);
        match layers.iter().find_map(|(path, file)| Some((path, bash_env(file)?))) {
            Some((_, value)) if value == self.spelling()? => section.pass(format!("bash reads {STARTUP_FILE}")),
            Some((path, _)) if *path != self.folder.join(config::FILE) => {
                section.fail(format!("{} sets its own BASH_ENV, so nothing is compacted here", path.display()));
            }
            _ => section.fail(format!("`{POLICY}.set.BASH_ENV` does not name {STARTUP_FILE}; {INSTALL}")),
        }
        self.skipping_feature().into_iter().for_each(|problem| section.fail(problem));
        if settings.get(&variable("SHLVL")).is_none() {
            section
                .doubt(format!("`{POLICY}.set.SHLVL` is gone, so bash may skip that file in the sandbox; {INSTALL}"));
        }
        let list = layers.iter().find_map(|(_, file)| file.get(&[POLICY, "include_only"])?.as_array());
        let passed: Vec<_> = list.into_iter().flatten().filter_map(Value::as_str).collect();
        for name in ["BASH_ENV", "SHLVL"] {
            if !passed.is_empty() && !passed.iter().any(|glob| word_matches(&glob.to_uppercase(), name)) {
                section.fail(format!("`{POLICY}.include_only` drops {name}, so nothing is compacted; add it there"));
            }
        }
        if self.missed_bash_env(&settings).is_some() {
            section.warn(format!("commands in Codex do not read your own BASH_ENV; {INSTALL}"));
        }
        let has_line = |file: SettingsFile| edit::items(&file.document, LINES).contains(&ZSH_LINE.into());
        if self.has_zsh() && !self.zshenv().is_ok_and(has_line) {
            section.warn(format!("{ZSHENV} lacks Squelch's line, so commands in zsh are not compacted; {INSTALL}"));
        }
        Ok(())
    }

    /// With it, Codex starts bash with `-p`, which reads no `BASH_ENV`.
    fn skipping_feature(&self) -> Option<String> {
        const KEY: [&str; 2] = ["features", "shell_snapshot_v2"];
        let mut layers = config::layers(self.context).into_iter();
        let (path, is_on) = layers.find_map(|(path, file)| Some((path, file.get(&KEY)?.as_bool()?)))?;
        is_on.then(|| {
            format!("`{}` makes the shell skip {STARTUP_FILE}; set it to false in {}", KEY.join("."), path.display())
        })
    }

    fn add_zsh_line(&self, plan: &mut Plan, receipt: &mut Receipt) -> anyhow::Result<()> {
        let mut zshenv = self.zshenv()?;
        zshenv.edit(&Edit::Add(LINES, ZSH_LINE.into()))?;
        zshenv.save(plan, receipt.other_settings.entry(ZSHENV.into()).or_default())
    }

    fn remove_zsh_line(&self, plan: &mut Plan, receipt: &mut Receipt) -> anyhow::Result<()> {
        let (mut zshenv, mut record) = (self.zshenv()?, receipt.other_settings.remove(ZSHENV).unwrap_or_default());
        zshenv.restore(&record)?;
        zshenv.edit(&Edit::Drop(LINES, ZSH_LINE.into()))?;
        zshenv.save(plan, &mut record)
    }

    fn files(&self) -> Files {
        [(STARTUP_FILE.into(), SCRIPT.replace("@PROGRAM@", &self.installation.program()))].into()
    }

    /// Codex's setting takes the place of the environment's, which no command can see any more.
    fn missed_bash_env(&self, settings: &SettingsFile) -> Option<String> {
        let own = self.context.var("BASH_ENV").filter(|own| !names_startup_file(own))?;
        settings.get(&variable(OWN_BASH_ENV)).is_none().then(|| self.portable(own.as_ref()).display().to_string())
    }

    fn spelling(&self) -> anyhow::Result<String> {
        let path = self.portable(&self.folder.join(STARTUP_FILE));
        let text = files::as_text(&path)?;
        anyhow::ensure!(!text.contains(['$', '`', '\\']), "bash would expand {text}; give CODEX_HOME a plainer name");
        Ok(text.into())
    }

    /// Bash expands a leading `~` in `BASH_ENV`, so settings that are shared work under another home.
    fn portable(&self, path: &Path) -> PathBuf {
        let below_home = self.installation.home.as_ref().and_then(|home| path.strip_prefix(home).ok());
        below_home.map_or(path.into(), |rest| Path::new("~").join(rest))
    }

    fn config(&self) -> anyhow::Result<SettingsFile> {
        SettingsFile::open(&self.folder.join(config::FILE), Syntax::Toml)
    }

    fn has_zsh(&self) -> bool {
        which::which("zsh").is_ok()
    }

    fn zshenv(&self) -> anyhow::Result<SettingsFile> {
        let folder = self.context.var("ZDOTDIR").map(PathBuf::from).or_else(|| self.installation.home.clone());
        SettingsFile::open(&folder.unwrap_or_default().join(ZSHENV), Syntax::Lines)
    }
}

fn bash_env(settings: &SettingsFile) -> Option<&str> {
    settings.get(&variable("BASH_ENV"))?.as_str()
}
