//! Stands between a shell and a host that reads a pipe: passes the output on at once, copies it, and takes out the marks.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::process::Command;
use std::time::Duration;

use memchr::memmem;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{OFlags, fcntl_setfl};

use super::Recording;
use super::folder::{CHANNEL, Copy, OUTPUT};
use crate::{deadline, private_fs};

/// More than a pipe can hold. Each read then empties the channel, and so never splits a mark, which is one write.
const READ_BYTES: usize = 2 << 20;
/// A relay ends with the shell, unless a daemon that the line started keeps its channel open.
const RELAY_PATIENCE: Duration = Duration::from_millis(250);

pub struct Relay<'r> {
    recording: &'r Recording,
    channel: File,
}

impl Recording {
    /// The relay, and the end of its channel that the shell's stdout and stderr must be.
    pub fn relay(&self) -> io::Result<(Relay<'_>, File)> {
        self.channel().map(|(channel, shell_end)| (Relay { recording: self, channel }, shell_end))
    }

    /// The end to read, and the shell's end.
    pub fn channel(&self) -> io::Result<(File, File)> {
        let path = self.folder().join(CHANNEL);
        let name = std::ffi::CString::new(path.as_os_str().as_encoded_bytes())?;
        // SAFETY: `name` is a string that ends in NUL. Rustix has no such call on macOS.
        if unsafe { libc::mkfifo(name.as_ptr(), 0o600) } != 0 {
            return Err(io::Error::last_os_error());
        }
        let channel = private_fs::options().open(&path)?;
        let shell_end = File::options().write(true).open(&path)?;
        fcntl_setfl(&channel, OFlags::empty())?;
        Ok((channel, shell_end))
    }

    /// For a host that calls its hook without having read to the end. A channel without a reader cannot be opened.
    pub fn wait_for_relay(&self) {
        let open = || private_fs::options().read(false).write(true).open(self.folder().join(CHANNEL));
        deadline::poll(RELAY_PATIENCE, || open().err());
    }

    /// Takes the marks out of one read of the channel, which follows `offset` bytes of output. Gives what is left.
    pub fn take_marks(&self, read: &mut [u8], offset: u64) -> usize {
        let prefix = self.mark_prefix();
        let marks = memmem::Finder::new(&prefix);
        let (mut kept, mut next) = (0, 0);
        while next < read.len() {
            let (output, mark, after) = split_at_mark(&read[next..], &marks);
            let (output, after) = (next..next + output.len(), read.len() - after.len());
            // Notes with one missing would mislead.
            if mark.is_some_and(|mark| self.note(offset + (kept + output.len()) as u64, mark).is_err()) {
                std::fs::remove_file(self.folder().join(super::folder::NOTES)).ok();
            }
            read.copy_within(output.clone(), kept);
            (kept, next) = (kept + output.len(), after);
        }
        kept
    }

    /// Forks a relay to this process's stdout, and points `shell` at it. This process must have one thread.
    pub fn relay_from(&self, shell: &mut Command) -> io::Result<()> {
        let (relay, shell_end) = self.relay()?;
        let shell_errors = shell_end.try_clone()?;
        // SAFETY: with one thread, no lock is held in the child.
        match unsafe { libc::fork() } {
            -1 => Err(io::Error::last_os_error()),
            0 => {
                drop((shell_end, shell_errors));
                // A timeout signals the whole group. The relay ends with its last writer, so that nothing is lost.
                for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM] {
                    // SAFETY: no handler is installed.
                    unsafe { libc::signal(signal, libc::SIG_IGN) };
                }
                relay.run(&mut Unbuffered(io::stdout())).ok();
                std::process::exit(0)
            }
            _ => {
                shell.stdout(shell_end).stderr(shell_errors);
                Ok(())
            }
        }
    }
}

impl Relay<'_> {
    /// Returns once every writer has gone. Whatever has reached `host` is in the recording by then.
    pub fn run(mut self, host: &mut dyn Write) -> io::Result<()> {
        let prefix = self.recording.mark_prefix();
        let marks = memmem::Finder::new(&prefix);
        let mut copy = Copy::create(self.recording.folder().join(OUTPUT));
        let mut buffer = vec![0; READ_BYTES];
        let mut delivered = Ok(());
        loop {
            // A host may stop reading when the shell exits. One more read completes the copy.
            let is_last = delivered.is_err();
            if is_last {
                fcntl_setfl(&self.channel, OFlags::NONBLOCK)?;
            }
            let mut rest = match self.channel.read(&mut buffer) {
                Ok(0) => return delivered,
                Ok(length) => &buffer[..length],
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => return delivered.and(Err(error)),
            };
            while !rest.is_empty() {
                let (output, mark, after) = split_at_mark(rest, &marks);
                copy.add(output);
                if mark.is_some_and(|mark| self.recording.note(copy.length, mark).is_err()) {
                    copy.give_up();
                }
                delivered = delivered.and_then(|()| host.write_all(output));
                rest = after;
            }
            if is_last {
                return delivered;
            }
        }
    }
}

/// What stands before the first mark, that mark's text, and what follows it.
fn split_at_mark<'b>(bytes: &'b [u8], marks: &memmem::Finder) -> (&'b [u8], Option<&'b [u8]>, &'b [u8]) {
    for start in marks.find_iter(bytes) {
        let text = &bytes[start + marks.needle().len()..];
        // `ps` may print the marked line, where the prefix is followed by `%s`.
        if let Some(end) = memchr::memchr(b'\n', text).filter(|_| text[0].is_ascii_digit()) {
            return (&bytes[..start], Some(&text[..end]), &text[end + 1..]);
        }
    }
    (bytes, None, &[])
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
