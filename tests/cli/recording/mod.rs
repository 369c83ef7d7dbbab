//! Recorded lines beside unaided ones, in the real shells.

mod fidelity;
mod parts;

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::LazyLock;

use squelch::call::Part;
use squelch::recording::{Desk, Marks, Need, Plan, Recording};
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
  *) seq 3; echo 'error: it broke' >&2; seq 4 9; exit 2 ;;
esac
"#;

struct Project(Sandbox);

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
        let project = Self(sandbox);
        symlink(BINARY, project.binary()).unwrap();
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.home().join(name)
    }

    fn binary(&self) -> PathBuf {
        self.path("it's a $link")
    }

    fn desk_folder(&self) -> PathBuf {
        self.path("the \"desk\"")
    }

    fn program(&self, program: &Path) -> Command {
        let mut command = self.0.program(program);
        command.env("PATH", format!("{}:/usr/bin:/bin", self.path("bin").display())).stdin(Stdio::null());
        command
    }

    /// With `ByOffset` the output goes to a file, and otherwise into a pipe.
    fn capture(&self, mut command: Command, marks: Marks) -> Ran {
        let path = self.path("output");
        let (output, status) = if marks == Marks::ByOffset {
            fs::remove_file(&path).ok();
            let file = File::options().append(true).create(true).open(&path).unwrap();
            let status = command.stdout(file.try_clone().unwrap()).stderr(file).status().unwrap();
            (fs::read(path).unwrap(), status)
        } else {
            let ((mut reader, writer), mut output) = (std::io::pipe().unwrap(), Vec::new());
            let mut child = command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
            drop(command);
            reader.read_to_end(&mut output).unwrap();
            (output, child.wait().unwrap())
        };
        Ran { output, status, parts: Vec::new() }
    }

    fn unaided(&self, shell: &Path, line: &str, marks: Marks) -> Ran {
        let mut command = self.program(shell);
        command.arg("-c").arg(hosted(line));
        self.capture(command, marks)
    }

    /// The command that runs `line` as a host would, and its recording.
    fn prepare(&self, shell: &Path, line: &str, marks: Marks) -> (Command, Recording) {
        let plan = Plan::of(&CATALOG, line, Need::WholeOutput).unwrap_or_else(|| panic!("not recorded: {line}"));
        if marks == Marks::ByOffset {
            let folder = self.desk_folder().join("by offset");
            fs::remove_dir_all(&folder).ok();
            let (recording, mut command) = (Recording::create(&folder, &plan).unwrap(), self.program(shell));
            command.arg("-c").arg(hosted(&recording.marked_line(&plan, &self.binary(), marks).unwrap()));
            return (command, recording);
        }
        let (desk, mut command) = (Desk::at(self.desk_folder()), self.program(Path::new(BINARY)));
        desk.disarm(line);
        desk.arm(&plan, &self.binary()).unwrap();
        command.args(["record", "run"]).arg(self.desk_folder()).arg("--").args([shell, shell]).arg(hosted(line));
        (command, desk.recording(line).unwrap())
    }

    fn recorded(&self, shell: &Path, line: &str, marks: Marks) -> Ran {
        let (command, recording) = self.prepare(shell, line, marks);
        let ran = self.capture(command, marks);
        let parts = recording.parts(ran.output.len() as u64, ran.status.code().map(Status::Exit).as_ref());
        Ran { parts, ..ran }
    }
}

/// A host's script around a line.
fn hosted(line: &str) -> String {
    format!("eval {}\nexit", command::join(&[line.into()]))
}

fn every_way() -> impl Iterator<Item = (PathBuf, Marks)> {
    shells().into_iter().flat_map(|shell| [Marks::InStream, Marks::ByOffset].map(|marks| (shell.clone(), marks)))
}
