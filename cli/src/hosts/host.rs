//! What every host provides.

use super::event_loop::Events;
use crate::config::context::Context;
use crate::install::Plan;
use crate::install::checkup::Section;
use crate::memory::setup::BackendKind;
use crate::recording;
use crate::transcript::Reader;

pub trait Host: Sync {
    /// As on the command line.
    fn name(&self) -> &'static str;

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
