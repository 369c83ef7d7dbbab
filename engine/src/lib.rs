//! Compacts noisy tool output by declarative rules. This crate does no I/O.

pub mod command;
pub mod degeneracy;
pub mod explain;
mod fit;
mod frequent;
mod plan;
pub mod protect;
mod rank;
mod read;
pub mod redact;
mod reduce;
mod request;
pub mod rule;

pub use explain::{Explanation, explain};
pub use frequent::{Template, templates};
pub use plan::{Brand, Frame, Gap, KeptLine, Outcome, Piece, Plan, Reason, Role, Size, Tally};
pub use reduce::{Analysis, Reducer, reduce};
pub use request::{Limits, Mode, Request, Status};
pub use rule::Catalog;
