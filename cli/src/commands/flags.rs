//! The flags that `reduce`, `reduce-json`, `wrap` and `explain` share.

use std::path::PathBuf;

use squelch_engine::{Mode, Status};

use crate::call::settings::Settings;
use crate::call::{Delivery, Hint, Storage, ToolCall};
use crate::config::context::Context;
use crate::config::keys;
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
    /// With lean, large searches, JSON and tables are paged too, and stored as with --store [default: careful]
    #[arg(long, value_parser = keys::LEVELS)]
    level: Option<String>,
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
    /// The user's settings, overridden by the flags.
    pub fn settings(&self, context: &Context) -> Settings {
        let mut context = evidence::in_folder(context, self.artifact_dir.as_deref());
        if let Some(cap) = size(self.artifact_size_cap) {
            context.vars.insert(keys::ARTIFACT_SIZE_CAP.variable(), Some(cap.to_string()));
        }
        if self.level.is_some() {
            context.vars.insert(keys::LEVEL.variable(), self.level.clone());
        }
        let mut settings = Settings::resolve(&context);
        settings.mode = match self.mode.filter(|_| !settings.is_switched_off) {
            None => settings.mode,
            Some(ModeFlag::Auto) => Mode::Auto,
            Some(ModeFlag::HeadTail) => Mode::HeadTail,
            Some(ModeFlag::Off) => Mode::Off,
        };
        settings.set_budget(size(self.max_chars), size(self.max_lines));
        settings.limits.head_lines = size(self.head_lines).or(settings.limits.head_lines);
        settings.limits.tail_lines = size(self.tail_lines).or(settings.limits.tail_lines);
        settings
    }

    /// Whether a flag asks for another result than the settings give.
    pub fn change_result(&self) -> bool {
        let sizes = [self.max_chars, self.max_lines, self.head_lines, self.tail_lines];
        self.tool.is_some() || self.mode.is_some() || self.level.is_some() || sizes.iter().any(Option::is_some)
    }

    pub fn call(&self, exit_code: Option<i32>) -> ToolCall {
        ToolCall {
            command: self.command.as_deref().unwrap_or_default().into(),
            tool: self.tool.clone().filter(|tool| !tool.is_empty()),
            status: exit_code.map(Status::Exit),
            ..ToolCall::default()
        }
    }

    /// `source` labels the result unless `--source` does.
    pub fn delivery(&self, context: &Context, source: &str) -> Delivery {
        // A page needs its full text to be stored. A host that names itself has a setting of its own for that.
        let level = self.level.clone().or_else(|| context.text(&keys::LEVEL).filter(|_| self.source.is_none()));
        let storage = if !self.store && (self.store_artifact || context.flag(&keys::ARTIFACTS)) {
            Storage::Artifact
        } else if self.store || level.as_deref() == Some("lean") {
            Storage::Evidence { owner: None, hint: Hint::Shell }
        } else {
            Storage::Nothing
        };
        // A host that names itself may run the hint in a shell with another PATH.
        let shares_path = self.source.is_none();
        Delivery {
            storage,
            source: self.source.as_deref().unwrap_or(source).into(),
            shares_path,
            ..Delivery::default()
        }
    }
}

/// A negative size is ignored, as Noisegate ignores it.
fn size(flag: Option<i64>) -> Option<usize> {
    flag.and_then(|number| usize::try_from(number).ok())
}
