//! Colours, numbers and names as a reader wants them.

pub mod beside;
pub mod colour;
pub mod difference;
pub mod time;
pub mod wording;
