//! Waits for something, but not for ever.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

const PAUSE: Duration = Duration::from_millis(1);
/// That of a main thread, since compiling a pattern recurses.
const STACK_BYTES: usize = 8 << 20;

/// Tries until `attempt` gives a value. `None` once `patience` has run out.
pub fn poll<T>(patience: Duration, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let started = Instant::now();
    loop {
        match attempt() {
            None if started.elapsed() < patience => std::thread::sleep(PAUSE),
            outcome => return outcome,
        }
    }
}

/// Does `work` on a thread of its own. One that overruns ends with the process; one that panics is `Disconnected`.
pub fn within<T: Send + 'static>(
    patience: Duration,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, RecvTimeoutError> {
    let (sender, receiver) = mpsc::channel();
    let started = Instant::now();
    // If no thread can be had, the sender is dropped.
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || sender.send(work()).ok()).ok();
    let done = receiver.recv_timeout(patience)?;
    if started.elapsed() < patience { Ok(done) } else { Err(RecvTimeoutError::Timeout) }
}
