//! Runs a host's hooks and shell as the host would, on a sample project in a scratch folder, with default settings.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, PipeReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context as _, ensure};
use serde_json::Value;
use tempfile::TempDir;

use crate::config::context::Context;
use crate::config::keys;
use crate::install::program;
use crate::system::deadline;

/// Twice a hook's own deadline, so that only what hangs reaches it.
const DEADLINE: Duration = Duration::from_secs(20);
const ERROR_LINE: &str = "error: the sample log has one fault in its middle";
/// A command whose output is [`log`].
pub const COMMAND: &str = "make test";
/// Without a recording this stays whole, since it starts with a read.
pub const CHAIN: &str = "cat notes.txt && sh test.sh";

pub fn log() -> String {
    let steps =
        |numbers: std::ops::Range<u32>| numbers.map(|step| format!("checking step {step}\n")).collect::<String>();
    format!("{}{ERROR_LINE}\n{}", steps(0..500), steps(500..1000))
}

fn notes() -> String {
    (0..40).map(|note| format!("note {note} stays exact\n")).collect()
}

/// The shell that a host takes: the first of `named` that is bash or zsh, or else the system's own.
pub fn usual_shell(named: impl IntoIterator<Item = Option<String>>) -> PathBuf {
    let mut named = named.into_iter().flatten().map(PathBuf::from);
    let fallback = if cfg!(target_os = "macos") { "zsh" } else { "bash" };
    named.find(|shell| shell.ends_with("bash") || shell.ends_with("zsh")).unwrap_or(fallback.into())
}

pub struct Trial<'a> {
    context: &'a Context,
    folder: TempDir,
}

impl<'a> Trial<'a> {
    /// [`CHAIN`] ends with `exit_code`.
    pub fn new(context: &'a Context, exit_code: i32) -> anyhow::Result<Self> {
        let trial = Self { context, folder: tempfile::tempdir().context("cannot make a temporary folder")? };
        trial.write("notes.txt", &notes())?;
        trial.write("test.log", &log())?;
        trial.write("test.sh", &format!("cat test.log\nexit {exit_code}\n"))?;
        Ok(trial)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(&self, name: &str, text: &str) -> io::Result<PathBuf> {
        let path = self.folder().join(name);
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        fs::write(&path, text).map(|()| path)
    }

    /// It has the host's variables, and keeps Squelch away from the user's settings and data.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.envs(self.context.vars.iter().filter_map(|(name, value)| Some((name, value.as_ref()?))));
        for variable in keys::ALL.iter().flat_map(|setting| setting.variables()) {
            command.env_remove(variable);
        }
        for variable in ["XDG_CONFIG_HOME", "XDG_CACHE_HOME", "APPDATA", "LOCALAPPDATA", &keys::DATA_DIR.variable()] {
            command.env(variable, self.folder());
        }
        command.current_dir(self.folder()).stdin(Stdio::null()).stderr(Stdio::null());
        command
    }

    /// Runs a line from a host's settings in `shell`, or on Windows in PowerShell.
    pub fn registered(&self, shell: &str, line: &str) -> Command {
        let powershell = || if which::which("pwsh").is_ok() { "pwsh" } else { "powershell" };
        let mut command = self.command(if cfg!(windows) { powershell() } else { shell });
        command.args(if cfg!(windows) { &["-NoProfile", "-Command"][..] } else { &["-c"] }).arg(line);
        command
    }

    /// What a hook answers to an event. Null if it says nothing.
    pub fn ask(&self, mut hook: Command, event: &Value) -> anyhow::Result<Value> {
        hook.stdin(File::open(self.write("event.json", &event.to_string())?)?);
        Ok(serde_json::from_str(&self.printed_into("reply.json", hook, false)?).unwrap_or_default())
    }

    /// What a command prints into a file of this name, with its errors if `has_errors`.
    pub fn printed_into(&self, name: &str, mut command: Command, has_errors: bool) -> anyhow::Result<String> {
        let path = self.write(name, "")?;
        let file = File::options().append(true).open(&path)?;
        if has_errors {
            command.stderr(file.try_clone()?);
        }
        program::wait(&mut start(command.stdout(file))?, DEADLINE).ok().with_context(hung)?;
        Ok(String::from_utf8_lossy(&fs::read(path)?).into())
    }

    /// What a shell prints into a pipe, with its errors.
    pub fn piped(&self, mut shell: Command) -> anyhow::Result<String> {
        let (output, shell_end) = io::pipe()?;
        let _running = Running(start(shell.stderr(shell_end.try_clone()?).stdout(shell_end))?);
        drop(shell);
        Ok(deadline::within(DEADLINE, || io::read_to_string(output)).ok().with_context(hung)??)
    }

    /// Starts the lasting process that a plugin would.
    pub fn serve(&self, binary: &Path, host: &str) -> anyhow::Result<Server> {
        let (replies, server_end) = io::pipe()?;
        let child =
            start(self.command(binary).args(["hook", host, "--serve"]).stdin(Stdio::piped()).stdout(server_end));
        Ok(Server { running: Running(child?), replies: Some(BufReader::new(replies)) })
    }
}

pub struct Server {
    running: Running,
    replies: Option<BufReader<PipeReader>>,
}

impl Server {
    pub fn ask(&mut self, event: &Value) -> anyhow::Result<Value> {
        let (mut stdin, mut replies) = self.running.0.stdin.take().zip(self.replies.take()).with_context(hung)?;
        let event = format!("{event}\n");
        let exchange = move || {
            let mut line = String::new();
            (_, _) = (stdin.write_all(event.as_bytes()), replies.read_line(&mut line));
            (stdin, replies, line)
        };
        let (stdin, replies, line) = deadline::within(DEADLINE, exchange).ok().with_context(hung)?;
        (self.running.0.stdin, self.replies) = (Some(stdin), Some(replies));
        serde_json::from_str(&line).ok().context("it gave no reply")
    }
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.stdin = None;
        program::wait(&mut self.0, Duration::from_secs(1)).ok();
    }
}

fn start(command: &mut Command) -> anyhow::Result<Child> {
    command.spawn().with_context(|| format!("{} cannot be run", command.get_program().display()))
}

fn hung() -> String {
    format!("it did not end within {} seconds", DEADLINE.as_secs())
}

/// One line that says what came back for [`log`].
pub fn judge_reply(reply: &Value) -> anyhow::Result<String> {
    ensure!(!reply.is_null(), "it gave no reply");
    let (reply, length) = (reply.to_string(), log().len());
    ensure!(reply.contains(ERROR_LINE) && reply.len() < length, "it did not compact a sample log");
    Ok(format!("round trip: a log of {length} characters came back in a reply of {}, with its error", reply.len()))
}

/// The same for [`CHAIN`].
pub fn judge_chain(shell: &Path, result: &str) -> anyhow::Result<String> {
    let is_right = result.contains(&notes()) && result.contains(ERROR_LINE) && result.len() < log().len();
    ensure!(is_right, "a sample test run in {} was not compacted", shell.display());
    Ok(format!("shell route: in {}, a recorded chain kept its read exact and its error", shell.display()))
}
