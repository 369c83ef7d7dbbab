//! Undoes the cut that Hermes makes before any hook runs, where it kept the full text in a file.

use std::io::Read;
use std::ops::Range;
use std::path::Path;

use serde_json::Value;
use squelch_engine::plan::Loss;

use crate::config::context::Context;
use crate::envelope::Recovered;

/// The line that Hermes puts in place of the middle of a long output starts and ends with these.
const CUT: [&str; 2] = ["\n\n... [OUTPUT TRUNCATED - ", " total] ...\n\n"];
/// The last line of a file that holds only the start of the output.
const CAP: [&str; 2] = ["\n... [spill capped at ", " chars] ..."];
/// The shell's report of its folder, which Hermes strips from the result but not from the file.
const FOLDER_MARK: &str = "\n__HERMES_CWD_";
/// Hermes writes at most 5,000,000 characters, of at most four bytes each.
const MAX_FILE_BYTES: u64 = 32 << 20;
/// How much of a capped file's end must be found in the result's tail for the two to be joined.
const OVERLAP_BYTES: usize = 200;

/// What stands behind the `output` of a terminal result, if Hermes cut it.
pub fn recover(context: &Context, result: &Value) -> Option<Recovered> {
    let shown = result["output"].as_str()?;
    let host = "Hermes";
    let Some(cut) = find(shown, CUT) else {
        // The log of a background process comes a page at a time.
        let total = result["total_lines"].as_u64().filter(|&total| total > shown.lines().count() as u64 + 1)?;
        let loss = Some(Loss::AllButPart { host, lines: total });
        return Some(Recovered { field: "output", text: None, loss, parts: Vec::new() });
    };
    let Some(mut text) = read(context, result) else {
        let omitted = shown[cut.start + CUT[0].len()..].split(' ').next()?;
        let loss = Some(Loss::MiddleChars { host, chars: omitted.into() });
        return Some(Recovered { field: "output", text: None, loss, parts: Vec::new() });
    };
    let Some(cap) = find(&text, CAP).filter(|cap| text[cap.end..].trim().is_empty()) else {
        if let Some(mark) = text.rfind(FOLDER_MARK).filter(|&mark| !text[mark..].trim().contains('\n')) {
            text.truncate(mark);
        }
        return Some(Recovered { field: "output", text: Some(text), loss: None, parts: Vec::new() });
    };
    let kept: Option<u64> = text[cap.clone()].replace(|c: char| !c.is_ascii_digit(), "").parse().ok();
    text.truncate(cap.start);
    let missing = result["output_total_chars"].as_u64().zip(kept).map(|(total, kept)| total.saturating_sub(kept));
    let tail = &shown[cut.end..];
    let loss = match missing.and_then(|missing| continuation(&text, tail, missing)) {
        Some(rest) => {
            text += rest;
            None
        }
        None => {
            text += &shown[cut.start..];
            Some(Loss::AllButEnds { host })
        }
    };
    Some(Recovered { field: "output", text: Some(text), loss, parts: Vec::new() })
}

/// The last place where `text` has a line made of `start`, anything, and `end`.
fn find(text: &str, [start, end]: [&str; 2]) -> Option<Range<usize>> {
    let from = text.rfind(start)?;
    let length = text[from + start.len()..].find(end)?;
    let to = from + start.len() + length;
    (!text[from + start.len()..to].contains('\n')).then_some(from..to + end.len())
}

/// Reads only from Hermes' own folder for such files, so that no result can have another file shown.
fn read(context: &Context, result: &Value) -> Option<String> {
    let folder = context.profile.as_ref()?.join("cache").join("terminal-output").canonicalize().ok()?;
    let path = Path::new(result["full_output_path"].as_str()?).canonicalize().ok()?;
    let about = path.metadata().ok()?;
    if !path.starts_with(folder) || !about.is_file() || about.len() > MAX_FILE_BYTES {
        return None;
    }
    let mut bytes = Vec::new();
    std::fs::File::open(path).ok()?.take(MAX_FILE_BYTES).read_to_end(&mut bytes).ok()?;
    String::from_utf8(bytes).ok()
}

/// The part of `tail` that follows `start`, if they overlap. About `missing` characters are expected.
fn continuation<'a>(start: &str, tail: &'a str, missing: u64) -> Option<&'a str> {
    let expected = usize::try_from(missing).ok().filter(|&missing| missing <= tail.chars().count())?;
    let overlap = &start[start.ceil_char_boundary(start.len().saturating_sub(OVERLAP_BYTES))..];
    let rests = tail.match_indices(overlap).map(|(at, _)| &tail[at + overlap.len()..]);
    rests.min_by_key(|rest| rest.chars().count().abs_diff(expected))
}
