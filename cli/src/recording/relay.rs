//! How a mark learns its place in the output.
//!
//! If the shell prints into a file, that is the file's length. If it prints into a pipe, the mark travels with the
//! output, and the process that reads the pipe takes it out again.

use std::fs::{self, File};
use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::time::Duration;

use memchr::memmem::Finder;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{FileType, OFlags, fcntl_setfl, fstat};
use rustix::process::{WaitOptions, setsid, waitpid};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};

use super::Recording;
use super::files::{Copy, is_locked};
use super::folder::{self, NOTES, OUTPUT};
use crate::system::deadline;
use crate::system::fork;

/// More than a pipe can hold. Each read then empties it, and so never splits a mark, which is one write.
const READ_BYTES: usize = 2 << 20;
/// A hook follows a command at once, unless the host has given the call up.
const HOOK_PATIENCE: Duration = Duration::from_secs(20);

/// Tells one pipe or file from every other.
pub(super) fn stream_name(stream: impl AsFd) -> io::Result<String> {
    let about = fstat(stream)?;
    Ok(format!("s{}-{}", about.st_dev, about.st_ino))
}

/// No argument or variable can hold its first byte, so nothing that shows the marked line prints it.
fn mark_start(stream: &str) -> String {
    format!("\0squelch-mark-{stream}:")
}

/// Fails if the shell no longer prints into `stream`, so that no mark gets into a file or a pipe of the user's.
pub fn mark(folder: &Path, stream: &str, text: &str) -> io::Result<()> {
    let (output, about) = (io::stdout(), fstat(io::stdout())?);
    if stream_name(&output)? != stream {
        return Err(io::Error::other("the shell's output has been redirected"));
    }
    match FileType::from_raw_mode(about.st_mode) {
        FileType::RegularFile => folder::note(folder, about.st_size as u64, text.as_bytes()),
        _ => Unbuffered(output).write_all(format!("{}{text}\n", mark_start(stream)).as_bytes()),
    }
}

/// Takes the marks out of what is read from a shell's pipe, and notes them.
pub struct Marks {
    folder: PathBuf,
    start: Finder<'static>,
    /// Bytes of output so far.
    length: u64,
}

impl Marks {
    pub fn new(recording: &Recording, shell_end: impl AsFd) -> io::Result<Self> {
        let start = Finder::new(&mark_start(&stream_name(shell_end)?)).into_owned();
        Ok(Self { folder: recording.folder().into(), start, length: 0 })
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    /// Moves the output of one read to its start, and gives the length of that.
    pub fn take_from(&mut self, read: &mut [u8]) -> usize {
        let (mut kept, mut next) = (0, 0);
        while next < read.len() {
            let start = self.start.find(&read[next..]).map_or(read.len(), |start| next + start);
            let end = memchr::memchr(b'\n', &read[start..]).map_or(read.len(), |end| start + end);
            read.copy_within(next..start, kept);
            kept += start - next;
            if let Some(text) = read.get(start + self.start.needle().len()..end)
                && folder::note(&self.folder, self.length + kept as u64, text).is_err()
            {
                // Notes with one missing would mislead.
                fs::remove_file(self.folder.join(NOTES)).ok();
            }
            next = end + 1;
        }
        self.length += kept as u64;
        kept
    }
}

/// Starts a process that passes a shell's output on to this one's stdout at once, and copies it.
/// It gives back the shell's end of the pipe. This process must have one thread.
pub(super) fn start(recording: &Recording, output: PipeReader, shell_end: PipeWriter) -> io::Result<PipeWriter> {
    let (marks, folder) = (Marks::new(recording, &shell_end)?, File::open(recording.folder())?);
    let (copy, null) = (Copy::create(recording.folder().join(OUTPUT)), File::options().write(true).open("/dev/null")?);
    if let Some(parent) = fork::split()? {
        let ended = rustix::io::retry_on_intr(|| waitpid(Some(parent), WaitOptions::empty()))?;
        let has_started = ended.is_some_and(|(_, status)| status.exit_status() == Some(0));
        return if has_started { Ok(shell_end) } else { Err(io::Error::other("the relay did not start")) };
    }
    // The command must not find a child that it did not start, and a timeout that ends its group must not end the relay.
    match setsid().map_err(io::Error::from).and_then(|_| fork::split()) {
        Ok(None) => {}
        Ok(Some(_)) => fork::leave(),
        Err(_) => signal_hook::low_level::exit(1),
    }
    drop(shell_end);
    (_, _) = (dup2_stdin(&null), dup2_stderr(&null));
    pass_on(output, marks, copy).ok();
    dup2_stdout(&null).ok();
    // The host may have died, and then no hook will remove the copy.
    deadline::poll(HOOK_PATIENCE, || (!is_locked(&folder)).then_some(()));
    folder::remove(recording.folder(), &folder);
    fork::leave()
}

/// Returns once every writer has gone. Whatever has reached the host is in the copy by then.
fn pass_on(output: PipeReader, mut marks: Marks, mut copy: Copy) -> io::Result<()> {
    let (mut buffer, mut is_host_gone) = (vec![0; READ_BYTES], false);
    loop {
        let length = match rustix::io::retry_on_intr(|| rustix::io::read(&output, &mut buffer[..]))? {
            0 => return Ok(()),
            length => marks.take_from(&mut buffer[..length]),
        };
        copy.add(&buffer[..length]);
        if is_host_gone {
            return Ok(());
        }
        // A host may stop reading when the shell exits. One more read completes the copy.
        is_host_gone = Unbuffered(io::stdout()).write_all(&buffer[..length]).is_err();
        if is_host_gone {
            fcntl_setfl(&output, OFlags::NONBLOCK)?;
        }
    }
}

/// Writes at once, also to a descriptor that its owner has made non-blocking.
pub(super) struct Unbuffered<F>(pub F);

impl<F: AsFd> Write for Unbuffered<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match rustix::io::write(&self.0, bytes) {
                Err(rustix::io::Errno::AGAIN) => poll(&mut [PollFd::new(&self.0, PollFlags::OUT)], None)?,
                written => return Ok(written?),
            };
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
