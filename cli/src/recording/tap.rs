//! Stands in front of a filter and copies what a job pipes into it.

use std::io::{self, Write};
use std::path::Path;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{ioctl_fionread, read, retry_on_intr};

use super::files::{Copy, create_file};
use super::folder::{cut_short_flag, pipe_copy};
use super::relay::Unbuffered;

const READ_BYTES: usize = 64 << 10;
/// The least that a pipe can hold.
const PAGE_BYTES: usize = 4 << 10;
/// With less than this in a pipe, no writer is waiting for room.
const NEVER_FULL_BYTES: u64 = if cfg!(target_os = "linux") { 32 << 10 } else { 8 << 10 };
/// Asks only whether the other end has closed. macOS ignores a request for no event at all.
const CLOSING: PollFlags = PollFlags::RDBAND;

/// Passes stdin on to stdout. It ends as soon as the filter does, so that the job's next write fails as it would have.
///
/// `in_step` is for a filter that may stop early: the job then gets no further ahead of it than it would unaided.
pub fn tap(folder: &Path, step: usize, in_step: bool) -> io::Result<()> {
    let (job, filter) = (io::stdin(), io::stdout());
    let mut copy = Copy::create(pipe_copy(folder, step));
    let mut buffer = vec![0; if in_step { PAGE_BYTES } else { READ_BYTES }];
    #[cfg(target_os = "linux")]
    if in_step {
        rustix::pipe::fcntl_setpipe_size(&filter, PAGE_BYTES).ok();
    }
    loop {
        if in_step {
            retry_on_intr(|| poll(&mut [PollFd::new(&filter, PollFlags::OUT)], None))?;
        }
        let mut ends = [PollFd::new(&job, PollFlags::IN), PollFd::new(&filter, CLOSING)];
        retry_on_intr(|| poll(&mut ends, None))?;
        if !ends[1].revents().is_empty() {
            break;
        }
        let length = retry_on_intr(|| read(&job, &mut buffer[..]))?;
        if length == 0 {
            return Ok(());
        }
        copy.add(&buffer[..length]);
        if Unbuffered(&filter).write_all(&buffer[..length]).is_err() {
            break;
        }
    }
    let has_ended = poll(&mut [PollFd::new(&job, CLOSING)], Some(&Timespec::default())) == Ok(1);
    if !has_ended {
        create_file(&cut_short_flag(folder, step)).ok();
    }
    // Emptying a full pipe would let through a write that was to fail.
    if let Ok(waiting @ 1..) = ioctl_fionread(&job)
        && (has_ended || waiting < NEVER_FULL_BYTES)
    {
        buffer.resize(waiting as usize, 0);
        let length = read(&job, &mut buffer[..])?;
        copy.add(&buffer[..length]);
    }
    Ok(())
}
