//! Stands in front of a filter and copies what a job pipes into it.

use std::io::{self, Write};
use std::path::Path;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{ioctl_fionread, read, retry_on_intr};

use super::folder::{Copy, create_file, cut_short_flag, pipe_copy};
use super::relay::Unbuffered;

/// What a pipe holds, so that a job gets little further ahead of `head` than it would unaided.
const READ_BYTES: usize = 64 << 10;
/// A job that has printed all that it had gets this long to end, once its filter has gone.
const LAST_MOMENT: Timespec = Timespec { tv_sec: 0, tv_nsec: 5_000_000 };

/// Passes stdin on to stdout. It ends as soon as the filter does, so that the job's next write fails as it would have.
pub fn tap(folder: &Path, step: usize) -> io::Result<()> {
    let (job, filter) = (io::stdin(), io::stdout());
    let mut copy = Copy::create(pipe_copy(folder, step));
    let mut buffer = vec![0; READ_BYTES];
    loop {
        let mut ends = [PollFd::new(&job, PollFlags::IN), PollFd::new(&filter, PollFlags::empty())];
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
    if poll(&mut [PollFd::new(&job, PollFlags::empty())], Some(&LAST_MOMENT)) != Ok(1) {
        create_file(&cut_short_flag(folder, step)).ok();
    }
    // Unaided, what is waiting in the pipe would have been written too, and then dropped.
    buffer.resize(ioctl_fionread(&job)? as usize, 0);
    let length = if buffer.is_empty() { 0 } else { read(&job, &mut buffer[..])? };
    copy.add(&buffer[..length]);
    Ok(())
}
