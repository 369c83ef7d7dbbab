//! Notes where each command of a line starts and how it ends, and copies what a filter hides, while the line runs.
//!
//! The shell runs a marked form of the line: the same text, with calls of two shell functions put in. No program is
//! wrapped and output flows as it would have. Afterwards a hook reads the notes and decides what the model is shown.

// Without Unix there is no plan, and so nothing that writes a recording.
#![cfg_attr(not(unix), allow(dead_code, unused_imports))]

mod desk;
mod folder;
mod marked;
mod notes;
mod plan;
#[cfg(unix)]
mod relay;
#[cfg(unix)]
mod tap;

pub use desk::{Desk, digest};
pub use folder::{Recording, create_file, is_private_folder, open_file, open_private_folder};
pub use marked::Marks;
pub use plan::{Need, Plan};
#[cfg(unix)]
pub use tap::tap;
