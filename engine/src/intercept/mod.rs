//! What may be done to a shell line before it runs: marks between its steps, or a wrapper before its commands.

mod outline;
mod plain;
mod rewrite;

pub use outline::{Outline, Pipe, Start, Step, outline};
pub use rewrite::{Refusal, rewrite};
