//! Reads an output once, as a stream, into a [`Reading`] of a bounded size.
//!
//! Rules are selected (`selection`) and label the plain lines (`labeller`). Lines are joined into diagnostics
//! (`scanner`) and counted by kind (`groups`), and those that may be wanted are held (`pool`). Every diagnostic is
//! entered among the `findings` before its lines can be dropped.

pub(crate) mod ahead;
mod conventions;
mod diagnostic;
pub(crate) mod findings;
mod fingerprint;
pub(crate) mod groups;
mod labeller;
pub(crate) mod line;
mod matcher;
mod memo;
mod overdraw;
pub(crate) mod pool;
mod reading;
pub(crate) mod scanner;
pub(crate) mod selection;
mod sniffer;
mod steps;
mod thinning;
pub(crate) mod tone;
mod writer;

pub(crate) use fingerprint::FailureList;
pub(crate) use reading::Reading;
