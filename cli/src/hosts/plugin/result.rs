//! A tool's result as a plugin passes it on.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Take};
use std::path::Path;

use squelch_engine::Status;

use super::record;
use crate::hosts::event::{Decoded, Event, Surround};

/// What both hosts show for an empty output.
const NO_OUTPUT: &str = "(no output)";
/// Room for the line ends that a host drops from the end of what it shows.
const SLACK_BYTES: u64 = 64;

pub struct ToolResult<'e> {
    event: &'e Event,
    /// What the model would be sent.
    pub text: &'e str,
    pub exit_code: Option<i32>,
    /// The file that the host says has all of the output.
    pub saved_to: Option<&'e str>,
}

impl<'e> ToolResult<'e> {
    pub fn of(event: &'e Event) -> Option<Self> {
        let exit_code = event.payload["exit_code"].as_i64().and_then(|code| code.try_into().ok());
        Some(Self {
            event,
            text: event.payload["text"].as_str()?,
            exit_code,
            saved_to: event.payload["saved_to"].as_str(),
        })
    }

    /// A command that printed `shown`, or that ended with it if the host saved the whole to a file.
    pub fn of_command(&self, shown: &'e str, saved_to: Option<&str>, foot: String) -> Option<Decoded<'e>> {
        let status = self.exit_code.map_or(Status::Failed, Status::Exit);
        let mut call = self.event.call(self.event.payload["command"].as_str()?, Some(status));
        let is_saved = saved_to.is_some();
        let recorded = record::recording(self.event).and_then(|recording| {
            let mut output = recording.output()?;
            let printed = if shown == NO_OUTPUT && output.limit() == 0 { "" } else { shown };
            let is_same =
                (is_saved || output.limit() <= printed.len() as u64) && ends_with(&mut output, printed).ok()?;
            let ending = self.exit_code.map(Status::Exit);
            is_same.then(|| (recording.parts(output.limit(), ending.as_ref()), output))
        });
        let output: Box<dyn Read> = match (recorded, saved_to) {
            (Some((parts, output)), _) => {
                call.parts = parts;
                Box::new(output)
            }
            (None, Some(path)) => {
                let length = Path::new(path).metadata().ok().filter(|about| about.is_file())?.len();
                let mut file = File::open(path).ok()?.take(length);
                Box::new((!shown.trim().is_empty() && ends_with(&mut file, shown).ok()?).then_some(file)?)
            }
            (None, None) => Box::new(shown.as_bytes()),
        };
        let host_shows = self.text.chars().count() as u64;
        Some(Decoded { call, output, host_shows, surround: Surround { head: String::new(), foot } })
    }

    /// An error, or a result that the host has cut and can page itself, is left alone.
    pub fn of_other_tool(&self) -> Option<Decoded<'e>> {
        let is_whole = self.event.payload["is_error"] != true && self.saved_to.is_none();
        self.event.of_tool(self.event.text("tool"), self.text, Surround::default()).filter(|_| is_whole)
    }
}

/// Any other file is not this output, or another plugin has changed the result and must not be undone.
fn ends_with(output: &mut Take<File>, shown: &str) -> io::Result<bool> {
    let length = output.limit();
    let mut end = vec![0; length.min(shown.len() as u64 + SLACK_BYTES) as usize];
    let file = output.get_mut();
    file.seek(SeekFrom::Start(length - end.len() as u64))?;
    file.read_exact(&mut end)?;
    file.rewind()?;
    Ok(String::from_utf8_lossy(&end).trim_end().ends_with(shown.trim_end()))
}
