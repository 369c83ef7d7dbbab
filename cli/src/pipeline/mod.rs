//! The one path from an output to its result, for every command and host: reduce, store, count, fail open.

mod draft;
mod explaining;
mod folding;
mod hidden;
mod hint;
mod intake;
mod job;
mod last_run;
mod layout;
mod masking;
mod output;
mod overflow;
mod parts;
mod planning;
mod reruns;
mod secrets;
mod shown;
mod storing;

use std::io::{self, BufReader, Read, Write};

use squelch_engine::command::ShellLine;

pub use draft::{Draft, deliver};
pub use explaining::{Earlier, explain};
pub use folding::note_other_text;
pub use intake::{Detail, Source};
use job::Job;

use crate::call::compaction::Compaction;
use crate::call::settings::Settings;
use crate::call::{Delivery, ToolCall};
use crate::system::spool::CHUNK;

/// Never fails and never panics: on any fault the original stands.
pub fn draft(settings: &Settings, call: &ToolCall, delivery: &Delivery, output: impl Read) -> Draft {
    draft_in_detail(settings, call, delivery, output, Detail::Result)
}

pub fn draft_in_detail(
    settings: &Settings,
    call: &ToolCall,
    delivery: &Delivery,
    output: impl Read,
    detail: Detail,
) -> Draft {
    let mut source = BufReader::with_capacity(CHUNK, output);
    intake::read(&Job::new(settings, call, delivery), &mut source, detail, &mut io::sink()).0
}

/// Reads `source` to its end in bounded memory, then stores and counts.
///
/// If the original stands, it is written to `original` as soon as that is certain. Otherwise nothing is written.
pub fn relay(
    settings: &Settings,
    call: &ToolCall,
    delivery: &Delivery,
    source: &mut dyn Source,
    detail: Detail,
    original: &mut dyn Write,
) -> io::Result<Compaction> {
    let (draft, copied) = intake::read(&Job::new(settings, call, delivery), source, detail, original);
    let (unwritten, result) = (copied?, draft.commit());
    // A result that could not be stored may have given way to the original.
    if result.bytes.is_none() {
        unwritten.replay(|chunk| original.write_all(chunk))?;
        original.flush()?;
    }
    Ok(result)
}

/// Whether an output is of a kind that stays as it is.
pub fn is_exact(settings: &Settings, command: &ShellLine, output: impl Read) -> bool {
    let (call, delivery) = (ToolCall { command: command.clone(), ..ToolCall::default() }, Delivery::default());
    Job::new(settings, &call, &delivery).analyse(output).ok().is_none_or(|analysis| analysis.exact().is_some())
}
