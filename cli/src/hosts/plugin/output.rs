//! A command's result as a plugin passes it on, and the whole output behind it.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Take};

use serde_json::{Value, json};
use squelch_engine::Status;

use crate::call::host_view::HostView;
use crate::hosts::event::{Decoded, Event, Surround};
use crate::pipeline;
use crate::recording::Finished;

/// What these hosts show for an empty output.
const NO_OUTPUT: &str = "(no output)";
/// These hosts show at most this much of an output.
const MAX_SHOWN_BYTES: usize = 50 << 10;
/// A host can miss only what its pipe and its buffers held.
const MAX_MISSED_BYTES: usize = 512 << 10;

#[derive(Clone, Copy)]
pub struct ShellResult<'e> {
    /// What the model would be sent.
    pub text: &'e str,
    pub exit_code: Option<i32>,
    /// The file that the host says has all of the output.
    pub saved_to: Option<&'e str>,
}

/// The parts of [`ShellResult::text`].
pub struct Shown<'e> {
    /// All of the output, or its end if that was saved to a file.
    pub output: &'e str,
    pub saved_to: Option<&'e str>,
    /// What is to follow a compacted result.
    pub foot: String,
}

pub type Split = for<'e> fn(ShellResult<'e>) -> Option<Shown<'e>>;

pub fn replace(event: &Event, recording: Option<Finished>, split: Split) -> Option<Value> {
    let exit_code = event.payload["exit_code"].as_i64().and_then(|code| code.try_into().ok());
    let text = event.payload["text"].as_str()?;
    let shown = split(ShellResult { text, exit_code, saved_to: event.payload["saved_to"].as_str() })?;
    let printed = if shown.output == NO_OUTPUT { "" } else { shown.output };
    let mut call = event.call(event.payload["command"].as_str()?, Some(exit_code.map_or(Status::Failed, Status::Exit)));
    let recorded = recording.as_ref().and_then(|recording| {
        let mut output = recording.output()?;
        let missed = what_follows(&mut output, printed, shown.saved_to.is_some())?;
        call.parts = recording.parts(output.limit(), exit_code.map(Status::Exit).as_ref());
        Some((output, missed))
    });
    let (output, missed): (Box<dyn Read>, String) = match (recorded, shown.saved_to) {
        (Some((output, missed)), _) => (Box::new(output), missed),
        (None, Some(path)) => {
            let length = std::fs::metadata(path).ok().filter(|about| about.is_file())?.len();
            let mut file = File::open(path).ok()?.take(length);
            what_follows(&mut file, printed, true).filter(|rest| rest.trim().is_empty() && !printed.is_empty())?;
            (Box::new(file), String::new())
        }
        (None, None) => (Box::new(printed.as_bytes()), String::new()),
    };
    let surround = Surround { head: String::new(), foot: shown.foot };
    let host_shows = HostView::end(text.chars().count() as u64);
    let (mut draft, surround) = event.draft(Decoded { call, output, host_shows, surround });
    // These hosts cut nothing after us, so a chain's exact part could flood the context.
    let most_bytes = MAX_SHOWN_BYTES.max(text.len()).max(event.settings.limits.max_chars);
    if draft.result.bytes.as_ref().is_some_and(|bytes| bytes.len() > most_bytes) {
        draft.withdraw();
    }
    pipeline::deliver(vec![draft], |results| encode(&surround, &results[0].text()?)).or_else(|| {
        // An output that stands still gets back the end that the host missed.
        let start = text.strip_suffix(shown.output).filter(|_| (1..=MAX_SHOWN_BYTES).contains(&missed.len()))?;
        Some(json!({"text": format!("{start}{printed}{missed}")}))
    })
}

pub fn encode(surround: &Surround, result: &str) -> Option<Value> {
    Some(json!({"text": surround.around(result)}))
}

/// The rest of `output` after `shown`, which is its start unless the host cut that. `None` if `shown` is not there: it is
/// then of another output, or another plugin has changed it on purpose.
fn what_follows(output: &mut Take<impl Read + Seek>, shown: &str, is_cut: bool) -> Option<String> {
    let length = output.limit();
    let mut bytes = vec![0; length.min((shown.len() + MAX_MISSED_BYTES) as u64) as usize];
    let file = output.get_mut();
    file.seek(SeekFrom::Start(if is_cut { length - bytes.len() as u64 } else { 0 })).ok()?;
    file.read_exact(&mut bytes).and_then(|()| file.rewind()).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let rest = if is_cut { text.rsplit_once(shown)?.1 } else { text.strip_prefix(shown)? };
    Some(rest.into())
}
