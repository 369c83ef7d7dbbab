//! Copies of this process, which cost a fraction of starting the program again. `rustix` has no `fork`.

use std::io;

use rustix::process::Pid;

/// The copy's id in this process, and `None` in the copy. Call it only before any thread is started.
pub fn split() -> io::Result<Option<Pid>> {
    // SAFETY: with one thread, no lock can be held by a thread that the copy lacks.
    match unsafe { libc::fork() } {
        ..0 => Err(io::Error::last_os_error()),
        pid => Ok(Pid::from_raw(pid)),
    }
}

/// Ends a copy that has nothing to say.
pub fn leave() -> ! {
    signal_hook::low_level::exit(0)
}
