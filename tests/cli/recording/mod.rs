//! Recorded lines beside unaided ones, in the real shells.

mod differential;
mod fidelity;
mod leftovers;
mod parts;

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::LazyLock;

use squelch::call::{Part, Piped};
use squelch::recording::{Announcements, Need, Plan, Recording};
use squelch_engine::{Catalog, Status, command};

use crate::support::{BINARY, Sandbox, feed, shells};

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| Catalog::embedded(squelch_rules::FILES));

/// Stands for a test run. Its first argument says how it behaves.
const MAKE: &str = r#"#!/bin/sh
case $1 in
  ok) echo "built in ${PWD##*/} with [$FOO]" ;;
  endless) while echo again; do :; done 2>/dev/null ;;
  late) echo first; sleep 0.5; echo second; touch finished ;;
  hang) seq 5; touch started; exec sleep 600 ;;
  bytes) printf 'a\0b\377\r\nno end' ;;
  read) cat ;;
  big) exec seq 20000 ;;
  quiet) ;;
  *) seq 3; echo 'error: it broke' >&2; seq 4 9; exit 2 ;;
esac
"#;

/// How a host runs a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Way {
    /// As the whole script, into a pipe, like Codex, OpenCode and Pi.
    Direct,
    /// By `eval` in a script that goes on, into a pipe, like Hermes.
    Script,
    /// By `eval` in an and-list, into a file, like Claude Code.
    IntoFile,
}

struct Project(Sandbox, Announcements);

struct Ran {
    output: Vec<u8>,
    status: ExitStatus,
    parts: Vec<Part>,
}

impl Ran {
    fn text(&self) -> String {
        String::from_utf8_lossy(&self.output).into_owned()
    }

    /// Each part's command, output and exit code.
    fn pieces(&self) -> Vec<(&str, &str, Option<i32>)> {
        let starts = std::iter::once(0).chain(self.parts.iter().map(|part| part.end as usize));
        let pieces = self.parts.iter().zip(starts).map(|(part, start)| {
            let output = std::str::from_utf8(&self.output[start..part.end as usize]).unwrap();
            (part.command.as_str(), output, part.status.as_ref().and_then(Status::code))
        });
        pieces.collect()
    }
}

impl Project {
    fn new() -> Self {
        let sandbox = Sandbox::default();
        sandbox.write("notes.txt", "one\ntwo\n");
        sandbox.write("sub/keep", "");
        // A child writes it: a file that this process has open for writing while another test forks cannot be run.
        feed(sandbox.program("sh").args(["-c", "mkdir bin && cat >bin/make && chmod +x bin/make"]), MAKE).ok();
        let project = Self(sandbox, Announcements::default());
        symlink(BINARY, project.binary()).unwrap();
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.home().join(name)
    }

    fn binary(&self) -> PathBuf {
        self.path("it's a $link")
    }

    fn folder(&self) -> PathBuf {
        self.path("the \"@FOLDER@\"")
    }

    fn program(&self, program: &Path) -> Command {
        let mut command = self.0.program(program);
        command.env("PATH", format!("{}:/usr/bin:/bin", self.path("bin").display())).stdin(Stdio::null());
        command
    }

    fn output_file(&self) -> File {
        File::options().append(true).create(true).open(self.path("output")).unwrap()
    }

    fn capture(&self, mut command: Command, way: Way) -> Ran {
        let (output, status) = if way == Way::IntoFile {
            let file = self.output_file();
            file.set_len(0).unwrap();
            let status = command.stdout(file.try_clone().unwrap()).stderr(file).status().unwrap();
            (fs::read(self.path("output")).unwrap(), status)
        } else {
            let ((mut reader, writer), mut output) = (std::io::pipe().unwrap(), Vec::new());
            let mut child = command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
            drop(command);
            reader.read_to_end(&mut output).unwrap();
            (output, child.wait().unwrap())
        };
        Ran { output, status, parts: Vec::new() }
    }

    fn shell(&self, shell: &Path, script: &str) -> Command {
        let mut command = self.program(shell);
        command.arg("-c").arg(script);
        command
    }

    fn unaided(&self, shell: &Path, line: &str, way: Way) -> Ran {
        self.capture(self.shell(shell, &hosted(line, way)), way)
    }

    /// The command that runs `line` as a host would, with its recording begun. `None` if the line is not recorded.
    fn prepare(&self, shell: &Path, line: &str, way: Way) -> Option<Command> {
        self.1.finish(&self.folder(), line);
        self.1.announce(&self.folder(), Plan::of(&CATALOG, line, Need::WholeOutput)?, &self.binary()).unwrap();
        if way == Way::IntoFile {
            let marked = self.recording(line).marked(&hosted(line, way), &self.binary(), self.output_file()).unwrap();
            let (script, variable) = marked.for_new_shell().unwrap();
            let mut command = self.shell(shell, &script);
            command.envs(variable);
            return Some(command);
        }
        let mut command = self.program(&self.binary());
        command.args(["record", "run"]).env("SQUELCH_RECORDING", self.folder());
        command
            .envs([("SQUELCH_SHELL", shell), ("SQUELCH_SHELL_NAME", shell)])
            .env("SQUELCH_SCRIPT", hosted(line, way));
        Some(command)
    }

    fn recording(&self, line: &str) -> Recording {
        Recording::open(&self.folder().join(squelch::recording::digest(line))).unwrap()
    }

    fn try_recorded(&self, shell: &Path, line: &str, way: Way) -> Option<Ran> {
        let ran = self.capture(self.prepare(shell, line, way)?, way);
        let (recording, status) = (self.1.finish(&self.folder(), line).unwrap(), ran.status.code().map(Status::Exit));
        Some(Ran { parts: recording.parts(ran.output.len() as u64, status.as_ref()), ..ran })
    }

    fn recorded(&self, shell: &Path, line: &str, way: Way) -> Ran {
        self.try_recorded(shell, line, way).unwrap_or_else(|| panic!("not recorded: {line}"))
    }
}

/// A host's script around a line. Before it and after it, the script reads these files if they are there.
fn hosted(line: &str, way: Way) -> String {
    let [before, after] = ["before", "after"].map(|name| format!("if [ -e ~/{name}.sh ]; then . ~/{name}.sh; fi"));
    let eval = command::join(&["eval".into(), line.into()]);
    match way {
        Way::Direct => line.into(),
        Way::Script => format!("{before}\n{eval}\ncode=$?\n{after}\nexit $code"),
        Way::IntoFile => format!("{before}\ntrue && {eval} </dev/null && {after}"),
    }
}

fn every_way() -> impl Iterator<Item = (PathBuf, Way)> {
    shells().into_iter().flat_map(|shell| [Way::Direct, Way::Script, Way::IntoFile].map(|way| (shell.clone(), way)))
}

fn copied(piped: &Piped) -> String {
    std::io::read_to_string(&*piped.output).unwrap()
}
