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
mod pace;
mod progress;

use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use squelch_engine::Status;

use crate::call::{Delivery, ToolCall};
use crate::context::Context;
use crate::settings::Settings;
use batch::Batches;
use capture::Capture;
use child::Child;
#[cfg(unix)]
pub use child::Recorded;
pub use pace::Pace;

/// The statuses that a shell gives when it cannot start a program.
const NOT_FOUND: u8 = 127;
const NOT_EXECUTABLE: u8 = 126;
/// Replaces a status of success if the output could not be delivered.
const OUTPUT_LOST: i32 = 2;

#[derive(Default)]
pub struct Program<'r> {
    pub argv: &'r [OsString],
    /// Variables that differ from this process's; `None` removes one.
    pub variables: &'r [(&'r str, Option<String>)],
    /// Set if the program is a shell that runs a marked line.
    #[cfg(unix)]
    pub recorded: Option<Recorded<'r>>,
}

#[derive(Default)]
pub struct Options {
    pub raw: bool,
    pub metadata: bool,
    pub pace: Pace,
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
        command
    }
}

/// Call it before any thread is started.
pub fn run(settings: &Settings, call: &ToolCall, delivery: &Delivery, program: Program, options: &Options) -> ExitCode {
    let (context, name) = (&settings.context, &program.argv[0]);
    let child = match Child::spawn(program, options.pace.late_patience()) {
        Ok(child) => child,
        Err(error) => return cannot_start(context, name, &error),
    };
    let mut capture = Capture::new(settings, child, options);
    let delivered = Batches::new(settings, call, delivery, options).deliver_all(&mut capture);
    let mut code = capture.finish().code().unwrap_or(1);
    if let Some(error) = delivered.err().filter(|error| error.kind() != ErrorKind::BrokenPipe) {
        writeln!(io::stderr(), "{} wrap: cannot pass the output on: {error}", context.brand.name()).ok();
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
    writeln!(io::stderr(), "{} wrap: {cause}: {}", context.brand.name(), program.display()).ok();
    ExitCode::from(code)
}
