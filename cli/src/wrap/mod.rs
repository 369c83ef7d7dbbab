//! Runs a command and captures what it prints.

mod batch;
mod capture;
#[cfg(not(unix))]
#[path = "windows.rs"]
mod child;
#[cfg(unix)]
#[path = "unix/mod.rs"]
mod child;
mod outlet;
mod progress;
#[cfg(unix)]
mod watched;

use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;
use std::time::Duration;

use squelch_engine::Status;

use crate::call::settings::Settings;
use crate::call::{Delivery, ToolCall};
use crate::config::context::Context;
use batch::Batches;
use capture::Capture;
use child::Child;
#[cfg(unix)]
pub use watched::{Watched, Watcher};

/// The statuses that a shell gives when it cannot start a program.
const NOT_FOUND: u8 = 127;
const NOT_EXECUTABLE: u8 = 126;
/// Replaces a status of success if the output could not be delivered.
const OUTPUT_LOST: i32 = 2;
/// The silence at which reading stops, once the command has exited and something else holds its output.
/// It is long enough for a logger that the command writes through, as with `exec > >(tee log)`, to get to its next line.
const LATE_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Program<'r> {
    pub argv: &'r [OsString],
    /// Variables that differ from this process's; `None` removes one.
    pub variables: &'r [(&'r str, Option<String>)],
}

#[derive(Default)]
pub struct Options {
    pub raw: bool,
    pub metadata: bool,
    /// How long a batch lasts from its first byte. Without it, there is one result at the end.
    pub batch: Option<Duration>,
    /// The most bytes of one result's output that are printed unchanged or stored.
    pub capture_limit: Option<u64>,
}

/// What one wait for the command's output brings.
enum Event {
    Output(usize),
    /// The deadline has passed, or there is news that may move it.
    Pause,
    End,
}

/// How a command ended, as far as is known when its output does.
#[derive(Clone)]
struct Ending {
    status: Status,
    /// Whether a process that the command left running may still write.
    is_output_open: bool,
}

impl Program<'_> {
    /// `program` with these arguments and variables. It is `argv[0]`, or a shell that is to read that file.
    pub fn command(&self, program: &[&std::ffi::OsStr]) -> std::process::Command {
        let mut command = std::process::Command::new(program[0]);
        command.args(&program[1..]).args(&self.argv[1..]);
        for (name, value) in self.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        #[cfg(unix)]
        crate::system::sigpipe::hand_on(&mut command);
        command
    }
}

/// Call it before any thread is started.
pub fn run(settings: &Settings, call: &ToolCall, delivery: &Delivery, program: Program, options: &Options) -> ExitCode {
    let deliver = |capture: &mut Capture| Batches::new(settings, call, delivery, options).deliver_all(capture);
    conclude(settings, &program, Child::spawn(&program, LATE_PATIENCE), options, deliver)
}

/// Delivers the output, and gives the command's status.
fn conclude(
    settings: &Settings,
    program: &Program,
    child: io::Result<Child>,
    options: &Options,
    deliver: impl FnOnce(&mut Capture) -> io::Result<()>,
) -> ExitCode {
    let context = &settings.context;
    let mut capture = match child {
        Ok(child) => Capture::new(settings, child, options),
        Err(error) => return cannot_start(context, &program.argv[0], &error),
    };
    let delivered = deliver(&mut capture);
    let mut code = capture.finish().code().unwrap_or(1);
    if let Some(error) = delivered.err().filter(|error| error.kind() != ErrorKind::BrokenPipe) {
        writeln!(io::stderr(), "{} wrap: cannot pass the output on: {error}", context.program()).ok();
        code = if code == 0 { OUTPUT_LOST } else { code };
    }
    // A status on Windows has 32 bits, which `ExitCode` cannot carry.
    u8::try_from(code).map_or_else(|_| std::process::exit(code), ExitCode::from)
}

fn cannot_start(context: &Context, program: &OsString, error: &io::Error) -> ExitCode {
    let (cause, code) = match error.kind() {
        ErrorKind::NotFound => (error.get_ref().map_or("command not found".into(), ToString::to_string), NOT_FOUND),
        ErrorKind::PermissionDenied => ("permission denied".into(), NOT_EXECUTABLE),
        _ => (format!("cannot execute ({error})"), NOT_EXECUTABLE),
    };
    writeln!(io::stderr(), "{} wrap: {cause}: {}", context.program(), program.display()).ok();
    ExitCode::from(code)
}
