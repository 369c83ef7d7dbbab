//! The settings and rules in force for one call, resolved once.

use std::sync::{Arc, OnceLock};

use squelch_engine::protect::is_paged_tool;
use squelch_engine::rule::word_matches;
use squelch_engine::{Catalog, Level, Limits, Mode};

use crate::config::context::Context;
use crate::config::{Setting, Source, keys};
use crate::conversation::Conversations;
use crate::library::{self, Library};

/// Cheap to clone; the clones share their rules.
#[derive(Clone)]
pub struct Settings {
    pub context: Arc<Context>,
    pub mode: Mode,
    /// Whether a switch or a broken settings file forbids compaction, whatever mode a flag asks for.
    pub is_switched_off: bool,
    pub limits: Limits,
    pub level: Level,
    /// False if someone has asked for a budget, which then binds every kind of output.
    pub may_stretch: bool,
    pub report: ReportSettings,
    pub conversations: Conversations,
    excluded_tools: Vec<String>,
    /// Most outputs fit, and need none.
    rules: Arc<OnceLock<Library>>,
}

#[derive(Clone, Copy)]
pub struct ReportSettings {
    /// Only a longer output becomes a report.
    pub min_size: u64,
    pub max_chars: usize,
    pub max_percent: u64,
    pub head_lines: usize,
    pub tail_lines: usize,
}

impl Settings {
    pub fn resolve(context: &Context) -> Self {
        let size = |setting: &Setting| context.number(setting).map(|n| usize::try_from(n).unwrap_or(usize::MAX));
        let given = |setting: &Setting| size(setting).filter(|_| context.resolve(setting).source != Source::Default);
        let is_switched_off = context.config_file().is_broken()
            || !context.flag(&keys::ENABLED)
            || [&keys::DISABLE, &keys::BYPASS, &keys::RAW].iter().any(|switch| context.flag(switch));
        let mut settings = Self {
            context: Arc::new(context.clone()),
            mode: match context.text(&keys::MODE).as_deref() {
                _ if is_switched_off => Mode::Off,
                Some("off") => Mode::Off,
                Some("head_tail") => Mode::HeadTail,
                _ => Mode::Auto,
            },
            is_switched_off,
            limits: Limits {
                head_lines: size(&keys::HEAD_LINES),
                tail_lines: size(&keys::TAIL_LINES),
                ..Limits::default()
            },
            level: if context.text(&keys::LEVEL).as_deref() == Some("lean") { Level::Lean } else { Level::Careful },
            may_stretch: true,
            report: ReportSettings {
                min_size: context.number(&keys::REPORT_MIN_SIZE).unwrap_or_default(),
                max_chars: size(&keys::REPORT_MAX_CHARS).unwrap_or(usize::MAX),
                max_percent: context.number(&keys::REPORT_MAX_PERCENT).unwrap_or(100).min(100),
                head_lines: size(&keys::REPORT_HEAD_LINES).unwrap_or_default(),
                tail_lines: size(&keys::REPORT_TAIL_LINES).unwrap_or_default(),
            },
            conversations: Conversations::of(context),
            excluded_tools: context.list(&keys::EXCLUDED_TOOLS),
            rules: Arc::default(),
        };
        settings.set_budget(given(&keys::MAX_CHARS), given(&keys::MAX_LINES));
        settings
    }

    /// These rules under the default settings, whatever the user has set, so that a result is the same everywhere.
    pub fn defaults(context: &Context, rules: Library) -> Self {
        Self::resolve(&context.without_settings()).with_rules(rules)
    }

    /// The user's settings, to see what rules would do. While Squelch is switched off, the default ones.
    pub fn for_trials(context: &Context) -> Self {
        match Self::resolve(context) {
            settings if settings.mode == Mode::Off => {
                Self { context: settings.context, ..Self::resolve(&context.without_settings()) }
            }
            settings => settings,
        }
    }

    pub fn with_rules(&self, rules: Library) -> Self {
        Self { rules: Arc::new(rules.into()), ..self.clone() }
    }

    pub fn set_budget(&mut self, max_chars: Option<usize>, max_lines: Option<usize>) {
        self.limits.max_chars = max_chars.unwrap_or(self.limits.max_chars);
        self.limits.max_lines = max_lines.unwrap_or(self.limits.max_lines);
        self.may_stretch &= max_chars.or(max_lines).is_none();
    }

    pub fn catalog(&self) -> &Catalog {
        &self.rules.get_or_init(|| library::load(&self.context)).catalog
    }

    /// One line for a broken settings file and, if the rules were needed, for each rule file.
    pub fn warnings(&self) -> Vec<String> {
        let of_rules = self.rules.get().into_iter().flat_map(|rules| rules.warnings.iter().cloned());
        self.context.config_file().warning().into_iter().chain(of_rules).collect()
    }

    /// Whether the large results of this tool, which is no shell, are paged.
    pub fn pages_tool(&self, tool: &str) -> bool {
        self.level == Level::Lean && !self.excludes(tool) && is_paged_tool(self.catalog(), tool)
    }

    /// Whether the user wants this tool's results left alone.
    pub fn excludes(&self, tool: &str) -> bool {
        self.excluded_tools.iter().any(|glob| word_matches(glob, tool))
    }
}
