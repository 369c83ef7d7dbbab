//! Tells where the model's replies start in a rollout, and what each took. No record says so, or ties a count to one.

use serde::Deserialize;

use crate::transcript::{Count, Reading, Tokens, parse};

#[derive(Clone, Copy, Default, Deserialize, PartialEq, Eq)]
#[serde(default)]
struct Usage {
    input_tokens: Count,
    cached_input_tokens: Count,
    output_tokens: Count,
}

/// A `token_usage_record` has `usage`. The event `token_count` has `info`, and is repeated whenever a limit changes.
#[derive(Deserialize)]
struct Counts {
    usage: Option<Usage>,
    info: Option<Info>,
}

#[derive(Deserialize)]
struct Info {
    last_token_usage: Usage,
    total_token_usage: Option<Usage>,
}

#[derive(Default)]
pub struct Replies {
    /// Whether the model has been sent nothing since it last wrote.
    is_open: bool,
    has_started: bool,
    counted: Option<Usage>,
    total: Option<Usage>,
}

impl Replies {
    /// `id` is one that only this item has, or empty.
    pub fn model_wrote(&mut self, reading: &mut Reading, id: &str) {
        if !self.is_open {
            self.start(reading, id);
        }
    }

    pub fn model_was_sent(&mut self) {
        self.is_open = false;
    }

    /// Releases differ in whether a count comes before a reply's items, after them, or after their results.
    pub fn count(&mut self, reading: &mut Reading, payload: &str) -> Option<()> {
        let Counts { usage, info } = parse(payload).ok()?;
        let total = info.as_ref().and_then(|info| info.total_token_usage);
        if total.is_some() && std::mem::replace(&mut self.total, total) == total {
            return None;
        }
        let usage = usage.or(info.map(|info| info.last_token_usage)).filter(|usage| usage.input_tokens.0 > 0)?;
        if !self.has_started || self.counted.is_some_and(|counted| counted != usage) {
            self.start(reading, "");
        }
        self.counted = Some(usage);
        reading.counted(Tokens::of_all_input(usage.input_tokens.0, usage.cached_input_tokens.0, usage.output_tokens.0));
        Some(())
    }

    fn start(&mut self, reading: &mut Reading, id: &str) {
        (self.is_open, self.has_started, self.counted) = (true, true, None);
        reading.reply(id);
    }
}
