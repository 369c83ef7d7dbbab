//! The one stream of plain lines that everything else reads: without colour, overdraw or the middle of a huge line.

mod characters;
mod splitter;
pub(crate) mod terminal;
mod window;

pub use characters::Size;
pub(crate) use characters::count_chars;
pub(crate) use splitter::Splitter;
pub(crate) use window::{ELLIPSIS, LINE_END_BYTES, Loss, Overdrawn, Window};
