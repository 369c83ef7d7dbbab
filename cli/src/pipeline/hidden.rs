//! What the agent's own filter hid of a test, build or install.

use super::draft::Pending;
use super::job::Job;
use super::layout::Addition;
use super::parts::Spans;
use crate::spool::Spool;

#[derive(Default)]
pub struct Hidden {
    pub with_hints: Vec<Addition>,
    pub without_hints: Vec<Addition>,
    pub records: Vec<Pending>,
}

pub fn find(_: &Job, _: &Spans, _: &Spool) -> Hidden {
    Hidden::default()
}
