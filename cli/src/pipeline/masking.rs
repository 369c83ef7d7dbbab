//! An output with its secrets masked. Line counts never change.

use std::io::{self, Read};

use squelch_engine::Catalog;
use squelch_engine::redact::{Found, Redactor, Sighting, Strength};

use crate::evidence::{Excerpt, Selection};
use crate::system::spool::Spool;
use crate::system::text;

/// Hands over the masked text as it comes, and says what was found.
pub fn stream(
    catalog: &Catalog,
    strength: Strength,
    output: impl Read,
    take: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<Found> {
    stream_judged(catalog, strength, output, |_| true, take)
}

/// The same, with only those secrets masked for which `masks` is true.
pub fn stream_judged(
    catalog: &Catalog,
    strength: Strength,
    output: impl Read,
    mut masks: impl FnMut(&Sighting) -> bool,
    mut take: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<Found> {
    let (mut redactor, mut masked) = (Redactor::with_strength(catalog, strength), Vec::new());
    text::each_chunk(output, |chunk| {
        masked.clear();
        redactor.push_judged(chunk, &mut masked, &mut masks);
        take(&masked)
    })?;
    masked.clear();
    let found = redactor.finish_judged(&mut masked, &mut masks);
    take(&masked).map(|()| found)
}

pub fn copy(catalog: &Catalog, strength: Strength, output: impl Read) -> io::Result<(Spool, Found)> {
    let mut masked = Spool::default();
    let found = stream(catalog, strength, output, |text| masked.push(text))?;
    Ok((masked, found))
}

/// All of a masked text of `lines` lines if it has at most `limit` bytes; else its ends and what is near `kept`.
pub fn excerpt(masked: Spool, kept: Vec<u64>, lines: u64, limit: u64) -> io::Result<Excerpt> {
    if masked.len() <= limit {
        return Ok(Excerpt::whole(masked, lines));
    }
    let mut selection = Selection::new(kept, lines, limit);
    masked.replay(|chunk| selection.push(chunk))?;
    selection.finish()
}
