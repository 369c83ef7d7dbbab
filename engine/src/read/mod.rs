//! Reads an output once, as a stream, into state of a bounded size.
//!
//! Bytes become plain lines (`splitter`), rules are selected (`selection`) and label them (`labeller`), lines are
//! joined into errors and warnings (`scanner`) and counted by kind (`groups`), and those that may be wanted are held
//! (`pool`).

pub(crate) mod groups;
pub(crate) mod labeller;
pub(crate) mod line;
mod matcher;
mod memo;
pub(crate) mod pool;
mod record;
pub(crate) mod scanner;
pub(crate) mod selection;
mod sniffer;
pub(crate) mod splitter;
pub(crate) mod template;
pub(crate) mod terminal;
mod thinning;
mod threads;
pub(crate) mod tokens;
pub(crate) mod tone;
