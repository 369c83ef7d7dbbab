//! When results are printed.

use std::time::Duration;

/// Long enough for a logger that the command writes through, as with `exec > >(tee log)`, to get to its next line.
const LATE_PATIENCE: Duration = Duration::from_secs(1);
/// A watcher would itself have stopped reading about this long after the command's exit.
const WATCHER_LATE_PATIENCE: Duration = Duration::from_millis(100);

/// A watcher's first batch is out before Codex first looks, which is after ten seconds by default.
const FIRST_PERIOD: Duration = Duration::from_secs(8);
/// By then the watcher knows that the command runs, and longer batches compact better.
const LATER_PERIOD: Duration = Duration::from_secs(25);
/// After this much silence the command may be stuck, so a watcher gets a batch that is over the budget.
const LULL: Duration = Duration::from_secs(1);
/// A batch within the budget would go out whole, so it waits longer for more.
const SHORT_BATCH_LULL: Duration = Duration::from_secs(4);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Pace {
    #[default]
    AtEnd,
    Every(Duration),
    /// A host shows the output so far to a model while the command runs, at times that are not known here.
    Watched,
}

impl Pace {
    /// The silence at which reading stops, once the command has exited and something else holds its output.
    pub(super) fn late_patience(self) -> Duration {
        if self == Self::Watched { WATCHER_LATE_PATIENCE } else { LATE_PATIENCE }
    }

    /// How long a batch lasts from its first byte.
    pub(super) fn period(self, is_first: bool) -> Option<Duration> {
        match self {
            Self::AtEnd => None,
            Self::Every(period) => Some(period),
            Self::Watched => Some(if is_first { FIRST_PERIOD } else { LATER_PERIOD }),
        }
    }

    /// The silence that ends a batch.
    pub(super) fn lull(self, is_over_budget: bool) -> Option<Duration> {
        (self == Self::Watched).then_some(if is_over_budget { LULL } else { SHORT_BATCH_LULL })
    }
}
