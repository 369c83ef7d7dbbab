//! The user's settings for compaction, and the request that they add up to.

use squelch_engine::command::word_matches;
use squelch_engine::{Limits, Mode, Request};

use crate::config::{Kind, Setting};
use crate::context::Context;

const ENABLED: Setting =
    Setting::new("enabled", Kind::Flag, "true", "Compact output at all").also(&["SQUELCH", "NOISEGATE"]);
const DISABLE: Setting =
    Setting::new("disable", Kind::Flag, "false", "Switch compaction off").also(&["NOISEGATE_DISABLE"]);
const BYPASS: Setting = Setting::new("bypass", Kind::Flag, "false", "The same as disable").also(&["NOISEGATE_BYPASS"]);
const RAW: Setting = Setting::new("raw", Kind::Flag, "false", "The same as disable").also(&["NOISEGATE_RAW"]);
const MODE: Setting =
    Setting::new("mode", Kind::Choice(&["auto", "head_tail", "off"]), "auto", "How the kept lines are chosen");
const MAX_CHARS: Setting = Setting::new("max_chars", Kind::Number, "4000", "The most characters in a result");
const MAX_LINES: Setting = Setting::new("max_lines", Kind::Number, "160", "The most lines in a result");
const HEAD_LINES: Setting =
    Setting::new("head_lines", Kind::Number, "", "Lines kept from the start; unset leaves it to the rule");
const TAIL_LINES: Setting =
    Setting::new("tail_lines", Kind::Number, "", "Lines kept from the end; unset leaves it to the rule");

pub const REPORT_MIN_SIZE: Setting =
    Setting::new("report.min_size", Kind::Number, "6000", "Only a longer output, in characters, becomes a report");
pub const REPORT_MAX_CHARS: Setting =
    Setting::new("report.max_report_chars", Kind::Number, "3000", "The most characters in a report");
pub const REPORT_MAX_PERCENT: Setting =
    Setting::new("report.max_report_percent", Kind::Number, "55", "A report is at most this percent of the output");
pub const REPORT_HEAD_LINES: Setting =
    Setting::new("report.head_lines", Kind::Number, "5", "Lines that a report shows from the start");
pub const REPORT_TAIL_LINES: Setting =
    Setting::new("report.tail_lines", Kind::Number, "5", "Lines that a report shows from the end");
pub(super) const EXCLUDED_TOOLS: Setting =
    Setting::new("excluded_tools", Kind::List, "", "Globs of host tools whose results are never compacted");

pub const SETTINGS: &[&Setting] = &[
    &ENABLED,
    &DISABLE,
    &BYPASS,
    &RAW,
    &MODE,
    &MAX_CHARS,
    &MAX_LINES,
    &HEAD_LINES,
    &TAIL_LINES,
    &EXCLUDED_TOOLS,
    &REPORT_MIN_SIZE,
    &REPORT_MAX_CHARS,
    &REPORT_MAX_PERCENT,
    &REPORT_HEAD_LINES,
    &REPORT_TAIL_LINES,
];

/// A request with the user's settings: limits, mode, and the variables that switch compaction off.
pub fn request(context: &Context) -> Request {
    let defaults = Limits::default();
    let limits = Limits {
        max_chars: size(context, &MAX_CHARS).unwrap_or(defaults.max_chars),
        max_lines: size(context, &MAX_LINES).unwrap_or(defaults.max_lines),
        head_lines: size(context, &HEAD_LINES),
        tail_lines: size(context, &TAIL_LINES),
        ..defaults
    };
    let mode = match context.text(&MODE).as_deref() {
        _ if is_switched_off(context) => Mode::Off,
        Some("off") => Mode::Off,
        Some("head_tail") => Mode::HeadTail,
        _ => Mode::Auto,
    };
    Request { mode, limits, ..Request::default() }
}

/// Whether a switch forbids compaction, whatever mode is asked for.
pub fn is_switched_off(context: &Context) -> bool {
    !context.flag(&ENABLED) || [&DISABLE, &BYPASS, &RAW].iter().any(|switch| context.flag(switch))
}

/// Whether the user wants this tool's results left alone.
pub fn is_excluded(context: &Context, tool: &str) -> bool {
    is_listed(context, &EXCLUDED_TOOLS, tool)
}

/// Whether a setting that lists globs of tools covers this one.
pub fn is_listed(context: &Context, setting: &Setting, tool: &str) -> bool {
    context.list(setting).iter().any(|glob| word_matches(glob, tool))
}

/// Why `config.toml` is not used, if it exists and is not.
pub fn file_warning(context: &Context) -> Option<String> {
    let file = context.config_file();
    Some(format!("skipped {}: {}", file.path.as_ref()?.display(), file.error.as_ref()?))
}

pub(super) fn size(context: &Context, setting: &Setting) -> Option<usize> {
    context.number(setting).map(|number| usize::try_from(number).unwrap_or(usize::MAX))
}
