//! Runs programs through the launcher, one after another in rounds.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::input::{Input, MB};
use crate::launcher::{self, Usage};
use crate::scratch::Scratch;

/// A slow program drops out of the rounds once it has used this much. A peer is stopped there.
const CPU_PER_JOB: Duration = Duration::from_secs(10);
/// Stops a run of ours that has gone quadratic.
const CPU_PER_RUN: Duration = Duration::from_secs(120);
/// How long an open, empty stdin stays open.
pub const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub enum Stdin {
    /// Redirected from a file, so that no writer competes for the processor.
    File(PathBuf, Input),
    Pipe(Input),
    OpenAndEmpty,
}

impl Stdin {
    pub fn file(scratch: &Scratch, name: &str, text: &str) -> Result<Self> {
        Ok(Self::File(scratch.write(name, text)?, Input::of(text)))
    }

    pub fn input(&self) -> Input {
        match self {
            Self::File(_, input) | Self::Pipe(input) => input.clone(),
            Self::OpenAndEmpty => Input::default(),
        }
    }
}

pub struct Job<'s> {
    scratch: &'s Scratch,
    program: PathBuf,
    args: Vec<String>,
    pub stdin: Stdin,
}

/// What a run printed.
pub struct Printed {
    /// The first megabyte, which is far more than any result.
    pub start: Vec<u8>,
    pub is_input: bool,
    pub stderr: String,
}

/// The median times and the highest peak of a job's runs, and what the last one printed.
pub struct Measured {
    pub usage: Usage,
    pub printed: Printed,
}

impl<'s> Job<'s> {
    pub fn squelch(scratch: &'s Scratch, args: &[&str], stdin: Stdin) -> Self {
        Self::new(scratch, &scratch.squelch, args, stdin)
    }

    /// `None` unless the program is on `PATH`.
    pub fn peer(scratch: &'s Scratch, program: &str, args: &[&str], stdin: Stdin) -> Option<Self> {
        Some(Self::new(scratch, &which::which(program).ok()?, args, stdin))
    }

    fn new(scratch: &'s Scratch, program: &Path, args: &[&str], stdin: Stdin) -> Self {
        Self { scratch, program: program.into(), args: args.iter().map(|&arg| arg.into()).collect(), stdin }
    }

    pub fn run(&self) -> Result<Measured> {
        let (report, errors) = (self.scratch.home().join("usage.json"), self.scratch.home().join("stderr"));
        let mut command = self.scratch.command(std::env::current_exe()?);
        let cpu = if self.program == self.scratch.squelch { CPU_PER_RUN } else { CPU_PER_JOB };
        command.arg(launcher::FLAG).arg(&report).arg(cpu.as_secs().to_string()).arg(&self.program).args(&self.args);
        command.stdout(Stdio::piped()).stderr(File::create(&errors)?);
        match &self.stdin {
            Stdin::File(path, _) => command.stdin(File::open(path)?),
            Stdin::Pipe(_) | Stdin::OpenAndEmpty => command.stdin(Stdio::piped()),
        };
        let mut child = command.spawn()?;
        let (input, mut stdout) = (self.stdin.input(), child.stdout.take().expect("stdout is piped"));
        let (start, is_input) = std::thread::scope(|scope| {
            let (_reading, read) = mpsc::channel::<()>();
            if let Some(mut pipe) = child.stdin.take() {
                scope.spawn(move || match &self.stdin {
                    // A program may end without reading its input.
                    Stdin::Pipe(input) => input.write_to(&mut pipe).ok(),
                    _ => read.recv_timeout(PATIENCE).ok(),
                });
            }
            compare(&mut stdout, &input)
        })?;
        let launched = child.wait()?;
        let stderr = String::from_utf8_lossy(&std::fs::read(errors)?).into_owned();
        ensure!(launched.success(), "cannot measure {}: {stderr}", self.program.display());
        let usage = serde_json::from_slice(&std::fs::read(report)?)?;
        Ok(Measured { usage, printed: Printed { start, is_input, stderr } })
    }
}

/// Reads to the end. Gives the first megabyte, and whether all of it is `input`.
fn compare(output: &mut impl Read, input: &Input) -> io::Result<(Vec<u8>, bool)> {
    let mut start = Vec::new();
    output.take(MB as u64).read_to_end(&mut start)?;
    let (mut whole, mut piece, mut same) = (start.chain(output), Vec::new(), true);
    for expected in input.blocks().flat_map(|block| block.chunks(1 << 16)) {
        piece.clear();
        (&mut whole).take(expected.len() as u64).read_to_end(&mut piece)?;
        same &= piece == expected;
    }
    same &= io::copy(&mut whole, &mut io::sink())? == 0;
    Ok((start, same))
}

/// Takes turns, so that a change in the machine's load falls on all jobs alike.
pub fn interleave(jobs: &[&Job], rounds: usize) -> Result<Vec<Measured>> {
    let mut runs: Vec<Vec<Measured>> = jobs.iter().map(|_| Vec::new()).collect();
    for round in 0..rounds {
        for turn in 0..jobs.len() {
            let index = (round + turn) % jobs.len();
            let used: Duration = runs[index].iter().map(|run| run.usage.cpu).sum();
            if used < CPU_PER_JOB && runs[index].iter().all(|run| run.usage.code.is_some()) {
                runs[index].push(jobs[index].run()?);
            }
        }
    }
    Ok(runs.into_iter().map(summarise).collect())
}

fn summarise(mut runs: Vec<Measured>) -> Measured {
    let usages: Vec<Usage> = runs.iter().map(|run| run.usage).collect();
    let mut last = runs.pop().expect("every job runs in the first round");
    last.usage.wall = median(usages.iter().map(|usage| usage.wall).collect());
    last.usage.cpu = median(usages.iter().map(|usage| usage.cpu).collect());
    last.usage.peak_bytes = usages.iter().map(|usage| usage.peak_bytes).max().unwrap_or_default();
    last
}

pub fn median<T: Ord + Copy>(mut values: Vec<T>) -> T {
    values.sort_unstable();
    values[values.len() / 2]
}
