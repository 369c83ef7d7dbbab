//! Why an output that is over the budget was passed whole.

use std::fmt;

use squelch_engine::Reason;

/// Rules name the classes of exact output, so this is an open set.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct WhyWhole(String);

impl WhyWhole {
    pub fn of(reason: &Reason) -> Self {
        match reason {
            Reason::Exact(exact) if exact.class != "generic" => Self::of_class(&exact.class),
            other => Self(other.code().into()),
        }
    }

    pub fn of_class(class: &str) -> Self {
        Self(class.into())
    }

    pub fn code(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for WhyWhole {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(match self.code() {
            "file_read" => "file reads",
            "git_diff" | "patch" => "diffs",
            "source_search" => "searches",
            "json" => "JSON",
            "table" => "tables",
            "document" => "prose or code",
            "protected_tool" => "other tools' results",
            "no_gain" => "not worth cutting",
            "below_threshold" => "short enough to read",
            "disabled" => "Squelch was off",
            "invalid_budget" => "budget too small",
            code => return out.pad(&code.trim_end_matches("_passthrough").replace('_', " ")),
        })
    }
}
