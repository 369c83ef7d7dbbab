//! Starts a program as the calling shell would have.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind, PipeWriter, Read};
use std::path::{Path, PathBuf};
use std::process::Child;

use rustix::io::Errno;

use crate::wrap::Program;

/// As much of a file as the kernel reads for its `#!` line.
const FIRST_LINE_BYTES: u64 = 256;

/// One pipe takes both streams, which keeps them in the order in which they were written.
pub fn start(program: &Program, output: &PipeWriter) -> io::Result<Child> {
    let spawn =
        |start: &[&OsStr]| program.command(start).stdout(output.try_clone()?).stderr(output.try_clone()?).spawn();
    spawn(&[&program.argv[0]]).or_else(|error| {
        let Some((file, line)) = first_line(&program.argv[0]) else { return Err(error) };
        match line.strip_prefix("#!") {
            Some(interpreter) if error.kind() == ErrorKind::NotFound => {
                let cause = if interpreter.ends_with('\r') { "; its first line ends in CRLF" } else { "" };
                Err(io::Error::new(ErrorKind::NotFound, format!("bad interpreter {interpreter:?}{cause}")))
            }
            _ if Errno::from_io_error(&error) == Some(Errno::NOEXEC) && !line.contains('\0') => {
                spawn(&[script_shell().as_ref(), file.as_ref()])
            }
            _ => Err(error),
        }
    })
}

fn first_line(program: &OsStr) -> Option<(PathBuf, String)> {
    let file = if program.as_encoded_bytes().contains(&b'/') { program.into() } else { which::which(program).ok()? };
    let mut start = Vec::new();
    File::open(&file).ok()?.take(FIRST_LINE_BYTES).read_to_end(&mut start).ok()?;
    Some((file, String::from_utf8_lossy(&start).split('\n').next()?.into()))
}

/// Bash runs a script without `#!` itself. zsh, dash and programs such as `env` hand it to `sh`.
fn script_shell() -> PathBuf {
    let is_named = |shell: &Path, name: &str| shell.file_name().is_some_and(|found| found == name);
    // bash and zsh put the program that they start in `_`.
    let started = std::env::var_os("_").and_then(|program| std::fs::canonicalize(program).ok());
    let is_from_either = started.is_some() && started == std::env::current_exe().and_then(std::fs::canonicalize).ok();
    // A shell gives its own process to its last command, and then only `SHELL` is left to go by.
    let parent = std::fs::read_link(format!("/proc/{}/exe", std::os::unix::process::parent_id())).ok();
    let mut shells = parent.into_iter().chain(std::env::var_os("SHELL").map(PathBuf::from));
    let caller = shells.find(|shell| is_named(shell, "bash") || is_named(shell, "zsh"));
    let bash = caller.or_else(|| which::which("bash").ok()).filter(|shell| is_from_either && is_named(shell, "bash"));
    bash.unwrap_or_else(|| "/bin/sh".into())
}
