//! Notes where each command of a line starts and how it ends, and copies what a filter hides, while the line runs.
//!
//! The shell runs a marked form of the line: the same text, with a subshell put in before each command. No program is
//! wrapped and output flows as it would have. Afterwards the recording is finished, and its parts go to the pipeline.

// Without Unix there is no plan, and so nothing that writes a recording.
#![cfg_attr(not(unix), allow(dead_code, unused_imports))]

mod announced;
mod files;
mod finished;
mod folder;
mod plan;
#[cfg(unix)]
mod relay;
#[cfg(unix)]
mod shell;
#[cfg(unix)]
mod tap;

pub use announced::{Announcements, FOLDER};
pub use files::{create_file, digest, folders_in, is_private_folder, open_file, open_private_folder, remove_all};
pub use finished::Finished;
pub use folder::Recording;
pub use plan::{Need, Plan};
#[cfg(unix)]
pub use {
    announced::start_announced,
    relay::{Marks, mark},
    shell::{Marked, fill},
    tap::tap,
};
