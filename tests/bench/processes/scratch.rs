//! A home of its own for the measured programs, so that they run with their default settings.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result};

pub struct Scratch {
    folder: tempfile::TempDir,
    pub squelch: PathBuf,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let binary = std::env::var_os("SQUELCH").unwrap_or_else(|| env!("CARGO_BIN_EXE_squelch").into());
        let built = which::which(&binary).with_context(|| format!("cannot run {}", binary.display()))?;
        // The peers are installed copies too. A file fresh from the linker is cached in small pages, and starts slower.
        let folder = tempfile::tempdir()?;
        let squelch = folder.path().join("squelch");
        std::fs::copy(built, &squelch)?;
        Ok(Self { folder, squelch })
    }

    /// Both `HOME` and the working folder.
    pub fn home(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.home().join(name);
        std::fs::create_dir_all(path.parent().unwrap_or(self.home()))?;
        std::fs::write(&path, content)?;
        Ok(path)
    }

    /// Writes `count` rule files to a folder. `extra` gives more top-level keys for each.
    pub fn write_rules(&self, folder: &str, count: usize, extra: impl Fn(usize) -> String) -> Result<()> {
        for index in 0..count {
            let rule = format!(
                "schema = 1\nversion = 1\nid = 'tool{index}'\ndescription = 'Tool {index}'\n{}\n\
                 [when]\nargv = ['tool{index} check']\nsniff = ['Tool{index} runner v']\n\
                 [[lines]]\nmatch = '^ok{index} +\\S+'\nkeep = 'count'\nlabel = 'passed'\n\
                 [[lines]]\nmatch = '^not ok{index} '\nrole = 'failure'\nwhile = '^(\\s|$)'\n\
                 [[lines]]\nmatch = '^\\d+ checks of tool{index}, \\d+ failed'\nrole = 'verdict'\n",
                extra(index)
            );
            self.write(&format!("{folder}/tool{index}.toml"), rule)?;
        }
        Ok(())
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("HOME", self.home()).env("RTK_TELEMETRY_DISABLED", "1").current_dir(self.home());
        command.envs(["PATH", "TMPDIR"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command
    }
}
