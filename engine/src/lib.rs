//! Compacts noisy tool output by declarative rules. This crate does no I/O.

pub mod command;
pub mod degeneracy;
mod plan;
pub mod protect;
pub mod redact;
mod reduce;
mod request;
pub mod rule;

pub use plan::{Brand, Frame, Gap, KeptLine, Outcome, Piece, Plan, Reason, Role, Size, Tally};
pub use reduce::{Analysis, Reducer, reduce};
pub use request::{Limits, Mode, Request, Status};
pub use rule::Catalog;
