//! A tool's result as a plugin passes it on.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use squelch_engine::Status;

use crate::hosts::event::{Decoded, Event, Surround};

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
        Some(Decoded {
            call: self.event.call(self.event.payload["command"].as_str()?, Some(status)),
            output: match saved_to {
                Some(path) => Box::new(file_ending_with(Path::new(path), shown)?),
                None => Box::new(shown.as_bytes()),
            },
            host_shows: self.text.chars().count() as u64,
            surround: Surround { head: String::new(), foot },
        })
    }

    /// An error, or a result that the host has cut and can page itself, is left alone.
    pub fn of_other_tool(&self) -> Option<Decoded<'e>> {
        let is_whole = self.event.payload["is_error"] != true && self.saved_to.is_none();
        is_whole.then(|| self.event.of_tool(self.event.text("tool"), self.text, Surround::default()))
    }
}

/// Any other file is not this output, or another plugin has changed the result and must not be undone.
fn file_ending_with(path: &Path, shown: &str) -> Option<File> {
    let length = path.metadata().ok().filter(|about| about.is_file())?.len();
    let (mut file, mut end) = (File::open(path).ok()?, Vec::new());
    file.seek(SeekFrom::Start(length.saturating_sub(shown.len() as u64 + SLACK_BYTES))).ok()?;
    file.read_to_end(&mut end).ok()?;
    file.rewind().ok()?;
    let shown = shown.trim_end();
    (!shown.is_empty() && String::from_utf8_lossy(&end).trim_end().ends_with(shown)).then_some(file)
}
