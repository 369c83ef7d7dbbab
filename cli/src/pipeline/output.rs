//! What a result is made from.

use std::io::Read;

use squelch_engine::Note;

use super::folding::Repeats;
use super::job::Job;
use super::parts::Spans;
use crate::system::spool::Spool;
use crate::system::text;

/// An output that has ended, with all that is known of it.
pub struct Output<'a> {
    pub job: &'a Job<'a>,
    pub original: &'a Spool,
    /// What the same command printed before, which a record holds too.
    pub earlier: Option<&'a Spool>,
    /// `None` if the output is one segment.
    pub spans: Option<&'a Spans<'a>>,
    /// The markers that end any result of it.
    pub notes: Vec<Note>,
    pub repeats: Option<Repeats>,
    pub capture_limit: Option<u64>,
    pub is_urgent: bool,
}

impl<'a> Output<'a> {
    /// The commands of one line need not agree on an encoding, so only a single output is decoded.
    pub fn text(&self) -> Box<dyn Read + 'a> {
        let bytes = self.original.reader();
        if self.spans.is_some() { Box::new(bytes) } else { Box::new(text::decoded(bytes)) }
    }
}
