//! What Squelch asks of the operating system: files, processes, time, and bytes as text.

pub mod deadline;
#[cfg(unix)]
pub mod fork;
pub mod private_fs;
#[cfg(unix)]
pub mod sigpipe;
pub mod spool;
pub mod state;
pub mod text;
