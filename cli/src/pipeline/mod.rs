//! The one path from an output to its result, for every command and host: reduce, store, count, fail open.

mod draft;
mod explanation;
mod flags;
mod hint;
mod intake;
mod json;
mod keeping;
mod layout;
mod metadata;
mod report;
mod settings;
mod spool;
mod text;

use std::io::{self, BufRead, BufReader, Read, Write};

use squelch_engine::{Request, Status};

pub use draft::{Compaction, Draft};
pub use explanation::{Explained, explain};
pub use flags::Flags;
pub use json::JsonResult;
pub use metadata::{Metadata, mode_name, raw_metadata};
pub use settings::{
    REPORT_MAX_PERCENT, REPORT_MIN_SIZE, SETTINGS, file_warning, is_excluded, is_listed, is_switched_off, request,
};
pub use spool::{CHUNK, MEMORY as SPOOL_MEMORY, Spool};
pub use text::{open, read_text};

use crate::context::Context;

#[derive(Clone, Debug, Default)]
pub struct Job {
    pub request: Request,
    pub keep: Keep,
    pub format: Format,
    /// The entry point, for metadata: `cli`, `wrap`, or a host's name.
    pub source: String,
    /// The tool's name for reports and metadata. Unlike the request's, it has no say in what stays exact.
    pub tool_label: Option<String>,
    /// The most characters that the host would have shown anyway. Savings count only up to this.
    pub host_shows: Option<u64>,
    /// Set if the input is only part of the output: a marker line that says what was lost before it came here.
    pub loss: Option<String>,
}

impl Job {
    fn tool_name(&self) -> Option<&str> {
        self.request.tool.as_deref().or(self.tool_label.as_deref())
    }
}

/// What becomes of the full text.
#[derive(Clone, Debug, Default)]
pub enum Keep {
    #[default]
    Nothing,
    /// Redacted, in the evidence store.
    Evidence { owner: Option<String>, hint: Hint },
    /// Raw, under Noisegate's contract.
    Artifact,
}

/// How the reader of a result can get at the evidence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Hint {
    /// By running `squelch inspect` in a shell
    #[default]
    Shell,
    /// By calling the `squelch_inspect` tool
    Tool,
    /// By calling that tool through the host's `tool_call`
    DeferredTool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Text,
    Report,
}

/// An output, and what is known of it only once it has ended.
pub trait Source: BufRead {
    /// How the command ended, if the request could not say.
    fn status(&self) -> Option<Status> {
        None
    }

    /// Marker lines for the end of a compacted result.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }

    /// The most bytes of the output that may be stored.
    fn capture_limit(&self) -> Option<u64> {
        None
    }

    /// Whether this process may be killed at any moment.
    fn is_urgent(&self) -> bool {
        false
    }

    /// Called before the original is written out.
    fn before_passing_through(&mut self) {}
}

impl<R: Read> Source for BufReader<R> {}

/// How much a caller needs to know about an output that already fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Only that it stands, which takes no rule.
    Result,
    /// Also its class and the first reason that holds, for `--metadata`.
    Reasons,
}

/// Never fails and never panics: on any fault the original stands.
pub fn draft(context: &Context, job: &Job, output: impl Read) -> Draft {
    let mut source = BufReader::with_capacity(CHUNK, output);
    intake::read(context, job, &mut source, Detail::Result, &mut io::sink()).0
}

/// Reads `source` to its end in bounded memory, then stores and counts.
///
/// If the original stands, it is written to `original` as soon as that is certain. Otherwise nothing is written.
pub fn relay(
    context: &Context,
    job: &Job,
    source: &mut dyn Source,
    detail: Detail,
    original: &mut dyn Write,
) -> io::Result<Compaction> {
    let (draft, copied) = intake::read(context, job, source, detail, original);
    copied.map(|()| draft.commit())
}

/// Writes warnings, and the line of `--metadata`, to stderr. Its errors must not cost the result or the status.
pub fn print_diagnostics(context: &Context, warnings: &[String], metadata: Option<&Metadata>) {
    let warnings = warnings.iter().map(|warning| format!("{}: {warning}", context.brand.name()));
    for line in warnings.chain(metadata.and_then(|keys| serde_json::to_string(keys).ok())) {
        writeln!(io::stderr(), "{line}").ok();
    }
}
