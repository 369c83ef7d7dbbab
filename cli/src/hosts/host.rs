//! What every host provides.

use std::path::{Path, PathBuf};

use super::event_loop::Events;
use crate::config::context::Context;
use crate::install::Plan;
use crate::install::checkup::Section;
use crate::install::{program, rivals};
use crate::memory::setup::BackendKind;
use crate::recording;
use crate::transcript::Reader;

pub trait Host: Sync {
    /// As on the command line.
    fn name(&self) -> &'static str;

    fn about(&self) -> About;

    /// Holds the host's settings. It need not exist.
    fn folder(&self, context: &Context) -> Option<PathBuf>;

    /// An editor's or a desktop's copy of a host is not on `PATH`, but has the same folder.
    fn is_here(&self, context: &Context) -> bool {
        which::which(self.about().program).is_ok() || self.folder(context).is_some_and(|folder| folder.is_dir())
    }

    fn version(&self, context: &Context, _: &Setup) -> Option<String> {
        program::version(context, self.about().program)
    }

    /// Where another compactor would be registered.
    fn rival_places(&self, _: &Context) -> Vec<rivals::Place> {
        Vec::new()
    }

    /// How many characters of a log Squelch lets pass, and cannot count, in the conversation of this transcript.
    fn passes_whole_up_to(&self, _transcript: &Path) -> usize {
        0
    }

    /// Answers the events on stdin: decodes each to a `ToolCall`, runs the pipeline, and encodes the reply.
    fn hook(&self, context: &Context, events: Events);

    /// Whether a plugin of ours runs in the host, and sends all its events to one lasting process.
    fn has_plugin(&self) -> bool {
        false
    }

    /// Whether the host has profiles, and so takes the options of [`Setup`] that are about them.
    fn has_profiles(&self) -> bool {
        false
    }

    /// Why the host's old results cannot be cleared. `None` if its hook does that when `history.clear` is on.
    fn why_not_clearing(&self) -> Option<&'static str> {
        Some("it has no hook that can change a result once it has been sent")
    }

    fn install(&self, context: &Context, setup: &Setup) -> anyhow::Result<Plan>;

    fn uninstall(&self, context: &Context, setup: &Setup) -> anyhow::Result<Plan>;

    /// How `replay` finds and reads the host's saved conversations.
    fn transcripts(&self) -> &'static Reader;

    /// A context for each data folder in which the host's evidence and statistics may be, apart from the user's own.
    fn data_places(&self, _: &Context) -> Vec<Context> {
        Vec::new()
    }

    /// Removes the unredacted copies of output that commands of this host have left, or are still making.
    fn remove_recordings(&self, context: &Context) {
        let folders = self.data_places(context).into_iter().chain([context.clone()]).filter_map(|it| it.data_dir());
        folders.for_each(|folder| recording::remove_all(&folder.join(recording::FOLDER)));
    }

    /// What `doctor` says about the host. It changes nothing.
    fn examine(&self, context: &Context, setup: &Setup) -> anyhow::Result<Vec<Section>>;
}

#[derive(Clone, Copy)]
pub struct About {
    pub title: &'static str,
    /// What a user types to start it.
    pub program: &'static str,
    /// The oldest release that the tests run.
    pub oldest: &'static str,
}

/// The flags of `install`, `uninstall` and `doctor`.
#[derive(Clone, Default)]
pub struct Setup {
    pub dry_run: bool,
    pub force: bool,
    pub profile: Option<String>,
    /// The host's own program, if the user named it.
    pub launcher: Option<String>,
    pub memory: bool,
    pub backend: Option<BackendKind>,
    pub with_mcp: bool,
}
