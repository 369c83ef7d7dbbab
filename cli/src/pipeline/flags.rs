//! The flags that `reduce`, `reduce-json`, `wrap` and `explain` share.

use std::path::PathBuf;

use squelch_engine::{Mode, Request};

use super::{Hint, Job, Keep, settings};
use crate::context::Context;
use crate::evidence;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct Flags {
    /// The shell line that printed the output
    #[arg(long, value_name = "CMD", allow_hyphen_values = true)]
    pub command: Option<String>,
    /// The host's name for the tool that returned the output
    #[arg(long, value_name = "NAME")]
    pub tool: Option<String>,
    /// A label for the caller, shown in the metadata
    #[arg(long, value_name = "LABEL")]
    pub source: Option<String>,
    /// How the kept lines are chosen [default: auto]
    #[arg(long, value_enum)]
    mode: Option<ModeFlag>,
    /// The most characters in the result [default: 4000]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    max_chars: Option<i64>,
    /// The most lines in the result [default: 160]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    max_lines: Option<i64>,
    /// Lines to keep from the start [default: as the rule says]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    head_lines: Option<i64>,
    /// Lines to keep from the end [default: as the rule says]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    tail_lines: Option<i64>,
    /// Keep the full text, redacted, for `inspect` and `search`
    #[arg(long, conflicts_with = "store_artifact")]
    store: bool,
    /// Keep the raw bytes for `cat`, unless they hold a secret
    #[arg(long)]
    store_artifact: bool,
    /// Use this folder as the store
    #[arg(long, value_name = "DIR")]
    artifact_dir: Option<PathBuf>,
    /// The most bytes in a raw artifact [default: 1000000]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    artifact_size_cap: Option<i64>,
    /// Describe the decision in one JSON line on stderr
    #[arg(long, visible_alias = "debug")]
    pub metadata: bool,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum ModeFlag {
    Auto,
    #[value(name = "head_tail", alias = "head-tail")]
    HeadTail,
    Off,
}

impl Flags {
    /// The context with the store that the flags name. Pass it to `draft`.
    pub fn context(&self, context: &Context) -> Context {
        let mut context = evidence::in_folder(context, self.artifact_dir.as_deref());
        if let Some(cap) = size(self.artifact_size_cap) {
            context.vars.insert(evidence::ARTIFACT_SIZE_CAP.variable(), Some(cap.to_string()));
        }
        context
    }

    /// The user's settings, overridden by the flags.
    pub fn request(&self, context: &Context) -> Request {
        let mut request = settings::request(context);
        request.command = self.command.clone().unwrap_or_default();
        request.tool = self.tool.clone().filter(|tool| !tool.is_empty());
        if !settings::is_switched_off(context) {
            request.mode = match self.mode {
                None => request.mode,
                Some(ModeFlag::Auto) => Mode::Auto,
                Some(ModeFlag::HeadTail) => Mode::HeadTail,
                Some(ModeFlag::Off) => Mode::Off,
            };
        }
        let limits = &mut request.limits;
        limits.max_chars = size(self.max_chars).unwrap_or(limits.max_chars);
        limits.max_lines = size(self.max_lines).unwrap_or(limits.max_lines);
        limits.head_lines = size(self.head_lines).or(limits.head_lines);
        limits.tail_lines = size(self.tail_lines).or(limits.tail_lines);
        request
    }

    /// `source` labels the job unless `--source` does.
    pub fn job(&self, context: &Context, source: &str) -> Job {
        let keep = if self.store {
            Keep::Evidence { owner: None, hint: Hint::Shell }
        } else if self.store_artifact || context.flag(&evidence::ARTIFACTS) {
            Keep::Artifact
        } else {
            Keep::Nothing
        };
        let source = self.source.as_deref().unwrap_or(source).into();
        Job { request: self.request(context), keep, source, ..Job::default() }
    }
}

/// A negative size is ignored, as Noisegate ignores it.
fn size(flag: Option<i64>) -> Option<usize> {
    flag.and_then(|number| usize::try_from(number).ok())
}
