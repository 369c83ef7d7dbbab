//! Every setting, in the order of the manual.

use super::setting::{Kind, Setting};

macro_rules! settings {
    ($($name:ident = new $arguments:tt $(.also($aliases:expr))?;)*) => {
        $(pub const $name: Setting = Setting::new $arguments $(.also($aliases))?;)*
        pub const ALL: &[&Setting] = &[$(&$name),*];
    };
}

pub const LEVELS: [&str; 2] = ["careful", "lean"];

/// These only adjust a result or a wait. Any other may be there to keep something from being changed, stored or sent.
pub const TUNING: &[&Setting] = &[
    &LEVEL,
    &MAX_CHARS,
    &MAX_LINES,
    &HEAD_LINES,
    &TAIL_LINES,
    &REPORT_MIN_SIZE,
    &REPORT_MAX_CHARS,
    &REPORT_MAX_PERCENT,
    &REPORT_HEAD_LINES,
    &REPORT_TAIL_LINES,
    &WRAP_PROGRESS,
    &HERMES_TIMEOUT,
    &REWRITE_TIMEOUT,
    &PREVIEW_MARKER,
    &HOSTS_TIMEOUT,
];

settings! {
    DATA_DIR = new("data_dir", Kind::Text, "", "The folder for evidence and statistics outside a Hermes profile");

    ENABLED = new("enabled", Kind::Flag, "true", "Compact output at all").also(&["SQUELCH", "NOISEGATE"]);
    DISABLE = new("disable", Kind::Flag, "false", "Switch compaction off").also(&["NOISEGATE_DISABLE"]);
    BYPASS = new("bypass", Kind::Flag, "false", "The same as disable").also(&["NOISEGATE_BYPASS"]);
    RAW = new("raw", Kind::Flag, "false", "The same as disable").also(&["NOISEGATE_RAW"]);
    MODE = new("mode", Kind::Choice(&["auto", "head_tail", "off"]), "auto", "How the kept lines are chosen");
    LEVEL = new("level", Kind::Choice(&LEVELS), "careful",
        "With lean, large searches, JSON and tables are paged, and lines that were already shown are folded");
    MAX_CHARS = new("max_chars", Kind::Number, "4000", "The most characters in a result");
    MAX_LINES = new("max_lines", Kind::Number, "160", "The most lines in a result");
    HEAD_LINES = new("head_lines", Kind::Number, "", "Lines kept from the start; unset leaves it to the rule");
    TAIL_LINES = new("tail_lines", Kind::Number, "", "Lines kept from the end; unset leaves it to the rule");
    REPORT_MIN_SIZE = new("report.min_size", Kind::Number, "6000",
        "Only a longer output, in characters, becomes a report");
    REPORT_MAX_CHARS = new("report.max_report_chars", Kind::Number, "3000", "The most characters in a report");
    REPORT_MAX_PERCENT = new("report.max_report_percent", Kind::Number, "55",
        "A report is at most this percent of the output");
    REPORT_HEAD_LINES = new("report.head_lines", Kind::Number, "5", "Lines that a report shows from the start");
    REPORT_TAIL_LINES = new("report.tail_lines", Kind::Number, "5", "Lines that a report shows from the end");
    EXCLUDED_TOOLS = new("excluded_tools", Kind::List, "", "Globs of host tools whose results are never compacted");

    RULES_DIR = new("rules_dir", Kind::Text, "", "A folder of rules that overrides all others");

    ARTIFACTS = new("artifacts", Kind::Flag, "false",
        "Keep raw output, as --store-artifact does").also(&["NOISEGATE_ARTIFACTS"]);
    ARTIFACT_DIR = new("artifact_dir", Kind::Text, "",
        "A folder to use as the store").also(&["NOISEGATE_ARTIFACT_DIR"]);
    ARTIFACT_SIZE_CAP = new("artifact_size_cap", Kind::Number, "1000000",
        "The most bytes in a raw artifact").also(&["NOISEGATE_ARTIFACT_SIZE_CAP"]);
    RETENTION_DAYS = new("evidence.retention_days", Kind::Number, "30", "Older records expire; with 0, none does");
    MAX_STORE_MB = new("evidence.max_store_mb", Kind::Number, "100",
        "Past this size of the store, the oldest records go");
    MAX_RECORD_MB = new("evidence.max_record_mb", Kind::Number, "20", "Of a larger output, only parts are stored");

    HISTORY_CLEAR = new("history.clear", Kind::Flag, "false",
        "Replace old tool results by markers, in the hosts that allow it");
    HISTORY_IDLE = new("history.idle_seconds", Kind::Number, "300",
        "After a pause this long, the prompt cache is taken to be gone");

    STATS_ENABLED = new("stats.enabled", Kind::Flag, "true", "Record counts for `squelch stats`");

    WRAP_PROGRESS = new("wrap.progress", Kind::Flag, "true", "Show a progress line on stderr when it is a terminal");

    HERMES_EVIDENCE = new("hermes.evidence", Kind::Flag, "true",
        "Keep the redacted full text of what the plugin cuts").also(&["NOISEGATE_ARTIFACTS"]);
    HERMES_EVIDENCE_SCOPE = new("hermes.evidence_scope", Kind::Choice(&["conversation", "profile"]), "conversation",
        "Which records the model's tools can read");
    HERMES_TIMEOUT = new("hermes.timeout_ms", Kind::Number, "10000",
        "The wait for a reply, and for the hook's first event");
    REWRITE_MODE = new("rewrite.mode", Kind::Choice(&["rewrite", "suggest", "off"]), "rewrite",
        "Whether Hermes' commands are wrapped; suggest only logs the wrapped form").also(&["RTK_HERMES_MODE"]);
    REWRITE_TIMEOUT = new("rewrite.timeout_ms", Kind::Number, "2000",
        "The most time for deciding one rewrite").also(&["RTK_HERMES_TIMEOUT_MS"]);
    PREVIEW_MARKER = new("rewrite.preview_marker", Kind::Flag, "true",
        "Start a rewritten command with a mark that shows").also(&["RTK_HERMES_PREVIEW_MARKER"]);
    BACKENDS = new("rewrite.backends", Kind::List, "local",
        "The terminal backends whose commands are wrapped, or all").also(&["RTK_HERMES_BACKENDS"]);
    REMOTE_BINARY = new("rewrite.remote_binary", Kind::Text, "/usr/local/bin/squelch",
        "Where other backends have Squelch");
    DELEGATE = new("rewrite.delegate", Kind::Text, "", "An rtk program whose `rewrite` decides in place of the rules");
    FIREWALL_TOOLS = new("firewall.tools", Kind::List, "",
        "Globs of other Hermes tools whose large results become reports");
    FIREWALL_ENABLED = new("firewall.enabled", Kind::Flag, "true", "Apply firewall.tools at all");

    HOSTS_TIMEOUT = new("hosts.timeout_ms", Kind::Number, "10000",
        "How long the hook of any host but Hermes may take before the original output stands");
    HOSTS_EVIDENCE = new("hosts.evidence", Kind::Flag, "true",
        "Keep the redacted full text of what is cut in any host but Hermes");

    ALLOW_TOOLS = new("guard.allow_tools", Kind::List, "",
        "Tools whose arguments the loop guard never checks").also(&["DEGENERACY_GUARD_ALLOW_TOOLS"]);
    ASK_NEAR = new("guard.ask_near", Kind::Flag, "false", "Also ask about tool calls whose verdict is `near`");
    GUARD_HOME = new("guard.home", Kind::Text, "",
        "The folder for the loop guard's records, in place of the data folder").also(&["DEGENERACY_GUARD_HOME"]);

    REQUIRE_HTTPS = new("memory.require_https", Kind::Flag, "false",
        "Refuse plain HTTP to a memory server on another machine").also(&["AGENTMEMORY_REQUIRE_HTTPS"]);
    ALLOW_OTHER_IDENTITIES = new("memory.allow_other_identities", Kind::Flag, "false",
        "Let a memory tool name another identity on a gateway or over MCP");
    MCP_BRIDGE = new("memory.mcp_bridge", Kind::Flag, "false",
        "Offer an AgentMemory server's own, unscoped tools over MCP");
}
