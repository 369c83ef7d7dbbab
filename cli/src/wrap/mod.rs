//! Runs a command and captures what it prints.

mod capture;
#[cfg(not(unix))]
#[path = "windows.rs"]
mod child;
#[cfg(unix)]
#[path = "unix.rs"]
mod child;
#[cfg(unix)]
mod family;
mod outlet;
mod progress;

use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;
use std::time::Duration;

use squelch_engine::{Mode, Status};

use crate::call::{Delivery, ToolCall};
use crate::context::Context;
use crate::noisegate::metadata;
use crate::pipeline::{self, Detail};
use crate::settings::Settings;
use capture::Capture;
use child::Child;
use outlet::Outlet;

/// The statuses that a shell gives when it cannot start a program.
const NOT_FOUND: u8 = 127;
const NOT_EXECUTABLE: u8 = 126;
/// Replaces a status of success if the output could not be delivered.
const OUTPUT_LOST: i32 = 2;

pub struct Options {
    pub raw: bool,
    pub metadata: bool,
    /// How often to print a result while the command runs.
    pub batch: Option<Duration>,
    /// The most bytes of one result's output that are printed unchanged or stored.
    pub capture_limit: Option<u64>,
}

/// What one wait for the command's output brings.
enum Event {
    Output(usize),
    Timeout,
    End,
}

/// How a command ended, as far as is known when its output does.
#[derive(Clone)]
struct Ending {
    status: Status,
    /// The signal that was passed on, if the status does not name it.
    interrupted_by: Option<String>,
}

pub fn run(
    settings: &Settings,
    call: &ToolCall,
    delivery: &Delivery,
    argv: &[OsString],
    options: &Options,
) -> ExitCode {
    let context = &settings.context;
    let child = match Child::spawn(argv) {
        Ok(child) => child,
        Err(error) => return cannot_start(context, &argv[0], &error),
    };
    let mut capture = Capture::new(context, child, options);
    let mut delivered = Ok(());
    while delivered.is_ok() && !capture.has_ended() {
        capture.start_batch();
        delivered = deliver(settings, call, delivery, &mut capture, options);
    }
    let mut code = capture.finish().code().unwrap_or(1);
    if let Some(error) = delivered.err().filter(|error| error.kind() != ErrorKind::BrokenPipe) {
        writeln!(io::stderr(), "{} wrap: cannot pass the output on: {error}", context.brand.name()).ok();
        code = if code == 0 { OUTPUT_LOST } else { code };
    }
    // A status on Windows has 32 bits, which `ExitCode` cannot carry.
    u8::try_from(code).map_or_else(|_| std::process::exit(code), ExitCode::from)
}

/// Prints the result of one batch, which is the whole output unless batches were asked for.
fn deliver(
    settings: &Settings,
    call: &ToolCall,
    delivery: &Delivery,
    capture: &mut Capture,
    options: &Options,
) -> io::Result<()> {
    let mut outlet = Outlet::new(io::stdout().lock(), options.capture_limit);
    let detail = if options.metadata && !options.raw { Detail::Reasons } else { Detail::Result };
    let result = pipeline::relay(settings, call, delivery, capture, detail, &mut outlet)?;
    match &result.bytes {
        Some(text) => outlet.write_result(text)?,
        // Raw output may be bound for a file or a parser.
        None if settings.mode == Mode::Off && !capture.is_truncated() => {
            capture.ending_markers().iter().for_each(|marker| drop(writeln!(io::stderr(), "{marker}")));
        }
        None => capture
            .truncation_marker()
            .iter()
            .chain(&capture.ending_markers())
            .try_for_each(|marker| outlet.write_marker(marker))?,
    }
    let metadata = options.metadata.then(|| {
        let mut metadata = if options.raw {
            metadata::of_raw(result.input())
        } else {
            metadata::of(&result, settings.mode, call, delivery)
        };
        metadata.insert("capture_truncated".into(), capture.is_truncated().into());
        metadata.sort_keys();
        metadata
    });
    metadata::print_diagnostics(settings.context.brand, &result.warnings, metadata.as_ref());
    Ok(())
}

fn cannot_start(context: &Context, program: &OsString, error: &io::Error) -> ExitCode {
    let (cause, code) = match error.kind() {
        ErrorKind::NotFound => ("command not found".into(), NOT_FOUND),
        ErrorKind::PermissionDenied => ("permission denied".into(), NOT_EXECUTABLE),
        _ => (format!("cannot execute ({error})"), NOT_EXECUTABLE),
    };
    writeln!(io::stderr(), "{} wrap: {cause}: {}", context.brand.name(), program.display()).ok();
    ExitCode::from(code)
}
