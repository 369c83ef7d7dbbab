//! Takes old results out of a conversation at the moments when that costs little, and leaves a marker for each.
//!
//! [`choice`] and [`marker`] decide, for the hosts and for `replay` alike. [`request`] adds what only a host needs.

mod choice;
mod marker;
mod policy;
mod request;
mod state;
mod storing;

pub use choice::{Held, Moment, choose};
pub use marker::Markers;
pub use policy::{Entry, Policy};
pub use request::{Outline, Request};
pub use state::with_remedy;
