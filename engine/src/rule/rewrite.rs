//! The `[rewrite]` table of a rule file.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{ArgvPattern, Problems, Text};

/// Which commands may be put behind `squelch wrap`, and whose output is kept when it is piped into a filter.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rewrite {
    /// Commands that end by themselves and ask no questions.
    #[serde(default)]
    pub(crate) argv: Vec<Text>,
    /// Further tests, checks, builds and installs. They are recorded but never wrapped, since they may wait or ask.
    #[serde(default)]
    pub(crate) recorded: Vec<Text>,
    /// Commands that no list of any rule's `[rewrite]` means.
    #[serde(default)]
    pub(crate) unless: Vec<Text>,
    /// Wrappers that are as safe as the command that they run.
    #[serde(default)]
    pub(crate) through: Vec<Text>,
    /// Commands that select some of the lines that are piped into them, and change none.
    #[serde(default)]
    pub(crate) filters: Vec<Text>,
    /// Commands that may stand before a filter in a pipe, since they pass every line on as it is.
    #[serde(default)]
    pub(crate) relays: Vec<Text>,
    /// The only options that this rule's filters and relays may have, each with its program. If none is given, any.
    #[serde(default)]
    pub(crate) filter_options: Vec<Text>,
    /// Filters that stop reading once they have enough, which ends the command before them.
    #[serde(default)]
    pub(crate) stop_early: Vec<Text>,
    /// Commands that look at other processes, and so would see a recording. A line with one is not recorded.
    #[serde(default)]
    pub(crate) see_processes: Vec<Text>,
}

impl Rewrite {
    pub(super) fn check(&self, problems: &mut Problems) {
        let lists = [&self.argv, &self.recorded, &self.unless, &self.through, &self.filters, &self.relays];
        let more = [&self.filter_options, &self.stop_early, &self.see_processes];
        lists.into_iter().chain(more).flatten().for_each(|argv| ArgvPattern::check(argv, problems));
    }
}
