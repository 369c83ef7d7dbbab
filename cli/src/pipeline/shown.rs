//! A result as its record keeps it. The model had the secrets that its host would have shown, and a record has none.

use std::collections::{BTreeSet, HashSet};
use std::io::{self, Read, Seek};

use squelch_engine::ansi::strip_str;
use squelch_engine::redact::{MASK, Sighting, Strength, redact};

use super::masking;
use super::output::Output;
use crate::system::text;

/// A shortened line or a marker may hold only one end of a secret. From so many bytes on, that is masked too.
const END_BYTES: usize = 6;

/// `None` if `result` has nothing to mask. `has_secrets` says whether the output is known to hold any.
///
/// Secrets are found in what the result was made from, since it may lack the label that gives one away.
pub fn masked(output: &Output, result: &[u8], has_secrets: bool) -> io::Result<Option<String>> {
    let (catalog, call) = (output.job.settings.catalog(), output.job.call);
    let pipes = || call.parts.iter().filter_map(|part| part.piped.as_ref());
    if !has_secrets && pipes().next().is_none() && redact(catalog, &call.command) == *call.command {
        return Ok(None);
    }
    let earlier: Box<dyn Read> = output.earlier.map_or(Box::new(io::empty()), |it| Box::new(it.reader()));
    let mut sources: Vec<Box<dyn Read>> =
        vec![Box::new(earlier.chain(output.text())), Box::new(call.command.as_bytes())];
    for piped in pipes() {
        let mut file = &*piped.output;
        sources.push(file.rewind().map(|()| Box::new(text::decoded(file)))?);
    }

    let result = String::from_utf8_lossy(result);
    let plain = strip_str(&result);
    let (mut doubted, mut secrets): (HashSet<&str>, _) = (plain.lines().map(str::trim_end).collect(), BTreeSet::new());
    for source in sources {
        let note = |seen: &Sighting| {
            let secret = strip_str(&String::from_utf8_lossy(seen.secret)).into_owned();
            if ends(&secret).take(2).any(|end| plain.contains(end)) {
                secrets.insert((secret.len(), secret));
            }
            true
        };
        // A line that the record has just so is safe, even if one of its words is a password elsewhere.
        let clear = |masked: &[u8]| {
            strip_str(&String::from_utf8_lossy(masked)).lines().for_each(|line| _ = doubted.remove(line.trim_end()));
            Ok(())
        };
        masking::stream_judged(catalog, Strength::Everything, source, note, clear)?;
    }
    let mask = |line: &str| match strip_str(line) {
        plain if doubted.contains(plain.trim_end()) => {
            redact(catalog, &secrets.iter().rev().fold(plain.into_owned(), |line, (_, secret)| without(line, secret)))
        }
        _ => line.to_owned(),
    };
    Ok(Some(result.split_inclusive('\n').map(mask).collect()))
}

/// Each start and end of a secret that could give it away, the shortest first. The last is all of it.
fn ends(secret: &str) -> impl DoubleEndedIterator<Item = &str> {
    (END_BYTES.min(secret.len()).max(1)..=secret.len()).flat_map(|length| {
        [&secret[..secret.ceil_char_boundary(length)], &secret[secret.floor_char_boundary(secret.len() - length)..]]
    })
}

fn without(line: String, secret: &str) -> String {
    if line.contains(secret) {
        return line.replace(secret, MASK);
    }
    let has_end = ends(secret).take(2).any(|end| line.contains(end));
    let longest = has_end.then(|| ends(secret).rfind(|end| line.contains(end))).flatten();
    longest.map_or_else(|| line.clone(), |end| line.replace(end, MASK))
}
