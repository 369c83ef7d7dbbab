//! A result as it may be printed. The model would have had the secrets that its host showed, but a screen must not.

use squelch_engine::redact::{MASK, Redactor, Sighting, redact};
use squelch_engine::{Catalog, Piece};

use crate::call::compaction::Compaction;

/// Secrets are found in `output`, since a result may lack the label that gives one away.
pub fn masked(catalog: &Catalog, output: &str, mut result: Compaction) -> Compaction {
    let (mut redactor, mut secrets) = (Redactor::new(catalog), std::collections::BTreeSet::new());
    let mut note = |seen: &Sighting| secrets.insert(String::from_utf8_lossy(seen.secret).into_owned());
    redactor.push_judged(output.as_bytes(), &mut Vec::new(), &mut note);
    redactor.finish_judged(&mut Vec::new(), &mut note);
    let mask = |text: &str| secrets.iter().rev().fold(redact(catalog, text), |text, secret| text.replace(secret, MASK));
    result.bytes = result.text().map(|text| mask(&text).into_bytes());
    for piece in result.segments.iter_mut().flat_map(|plan| &mut plan.pieces) {
        if let Piece::Line(line) = piece {
            line.text = mask(&line.text);
        }
    }
    result
}
