//! Plays the conversations of one transcript, and says what each result came to.

use std::collections::VecDeque;
use std::sync::LazyLock;

use regex::Regex;
use squelch_engine::redact::redact;
use squelch_engine::{Plan, Reason, Size, Treatment};

use super::PerLevel;
use super::levels::Levels;
use super::masked::masked;
use super::names::{LostLead, Names, key};
use super::progress::Progress;
use super::topic::{Purpose, Purposes, Topic};
use crate::call::compaction::Compaction;
use crate::call::settings::Settings;
use crate::stats::{WhyWhole, program_without_rule};
use crate::transcript::{Event, Listener, Shown, Skip, Speaker, ToolKind};

/// Conversations of one file that are followed at once: a main agent and the subagents that run beside it.
const MAX_OPEN: usize = 16;
/// Enough of a command to redact and show the start of.
const LABEL_CHARS: usize = 500;

static MARKER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^\[(?:squelch|noisegate)[: ].*\]\r?$").expect("is valid"));

pub enum Finding {
    Result(Played),
    Lost {
        fingerprint: u64,
        label: String,
        lead: LostLead,
    },
    /// Names that the model wrote without having seen them, and so could have guessed elsewhere too.
    Guessed(Vec<u64>),
    Skipped(Skip),
}

pub struct Played {
    pub fingerprint: u64,
    /// Tells this conversation from the others in its file.
    pub conversation: u64,
    pub is_shell: bool,
    pub topic: Topic,
    pub chars: u64,
    /// Whether Squelch had compacted it when it was recorded.
    pub was_compacted: bool,
    /// The size of what each level made of it; `None` where it stands.
    pub shortened: PerLevel<Option<u64>>,
    pub run: Option<Run>,
    /// Why `careful` leaves it whole, if it is over the budget.
    pub wall: Option<WhyWhole>,
    /// The program that printed it, if it was cut without a rule.
    pub program: Option<String>,
    /// The command or tool, if there is something to tell about this result.
    pub label: String,
}

/// A run of a test, build or install.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Run {
    Fresh,
    /// The same work as just before under another filter, with no edit between.
    Repeated {
        after_own_filter: bool,
    },
}

/// One result in full.
pub struct Capture {
    pub host: &'static str,
    pub tool: String,
    pub command: Option<String>,
    pub exit_code: Option<i32>,
    pub output: String,
    pub results: Option<PerLevel<Compaction>>,
}

pub struct Player<'a> {
    pub settings: &'a Settings,
    pub host: &'static str,
    pub progress: &'a Progress,
    pub purposes: &'a mut Purposes,
    pub tell: &'a mut dyn FnMut(Finding),
    /// The fingerprint of a result to capture.
    pub wanted: Option<u64>,
    pub captured: Option<Capture>,
    pub open: Open,
}

/// The conversations that are being followed, the latest first.
#[derive(Default)]
pub struct Open(VecDeque<Conversation>);

struct Conversation {
    name: String,
    levels: Levels,
    /// A result is known by its fingerprint and label.
    names: Names<(u64, String)>,
    /// The last test or build and the key of its line, unless something may have changed its outcome since.
    last_run: Option<(Purpose, u64)>,
}

impl Listener for Player<'_> {
    fn hear(&mut self, name: &str, event: Event) {
        let mut conversation = self.take(name);
        match event {
            Event::Wrote(speaker, text) => {
                let mut guessed = Vec::new();
                conversation.names.wrote(speaker, text, &mut guessed, |(fingerprint, label), lead| {
                    (self.tell)(Finding::Lost { fingerprint: *fingerprint, label: label.clone(), lead });
                });
                if !guessed.is_empty() {
                    (self.tell)(Finding::Guessed(guessed));
                }
                conversation.last_run.take_if(|_| speaker == Speaker::User);
            }
            Event::Result { fingerprint, tool, shown } => self.play(&mut conversation, fingerprint, tool, &shown),
            Event::Compaction => {
                conversation.levels.forget();
                conversation.names.forget_recent();
            }
        }
        self.open.0.push_front(conversation);
    }

    fn skipped(&mut self, skip: Skip) {
        (self.tell)(Finding::Skipped(skip));
    }

    fn advanced(&mut self, bytes: u64) {
        self.progress.advance(bytes);
    }
}

impl Player<'_> {
    fn take(&mut self, name: &str) -> Conversation {
        let open = &mut self.open.0;
        open.iter().position(|known| known.name == name).and_then(|index| open.remove(index)).unwrap_or_else(|| {
            open.truncate(MAX_OPEN - 1);
            let levels = Levels::new(self.settings, self.host);
            Conversation { name: name.into(), levels, names: Names::default(), last_run: None }
        })
    }

    fn play(&mut self, conversation: &mut Conversation, fingerprint: u64, tool: &str, shown: &Shown) {
        let (catalog, size) = (self.settings.catalog(), Size::of(shown.output.as_bytes()));
        let purpose = self.purposes.of(catalog, shown);
        // A file that is read may quote a marker.
        let was_compacted = !matches!(shown.kind, ToolKind::Read | ToolKind::Edit) && MARKER.is_match(shown.output);
        let results = if was_compacted { None } else { conversation.levels.play(tool, shown) };
        let texts: PerLevel<_> = std::array::from_fn(|level| results.as_ref()?[level].text());
        let is_shortened = texts.iter().any(Option::is_some);

        let careful = results.as_ref().map(|[careful, ..]| careful);
        let is_wall = !was_compacted && texts[0].is_none() && !self.settings.limits.admits(size);
        let wall = is_wall.then(|| wall(shown, careful.and_then(Compaction::reason)));
        // A rule may know a log by its lines, where the command is a script of the project's own.
        let is_known_log = purpose.topic == Topic::OtherCommands && careful.is_some_and(is_ranked_by_rule);
        let line = shown.command.unwrap_or(tool);
        let label: String = line.chars().take(if is_wall || is_shortened { LABEL_CHARS } else { 0 }).collect();
        let source = is_shortened.then(|| (fingerprint, label.clone()));
        conversation.names.shown(shown.output, texts.each_ref().map(Option::as_deref), source);
        (self.tell)(Finding::Result(Played {
            fingerprint,
            conversation: key(&conversation.name),
            is_shell: shown.kind == ToolKind::Shell,
            topic: if is_known_log { Topic::Logs } else { purpose.topic },
            chars: size.chars,
            was_compacted,
            shortened: texts.map(|text| Some(text?.chars().count() as u64)),
            run: conversation.run(shown, purpose),
            wall,
            program: careful.and_then(|result| program_without_rule(catalog, &line.into(), result)),
            label,
        }));
        if self.wanted.take_if(|wanted| *wanted == fingerprint).is_some() {
            self.captured = Some(Capture {
                host: self.host,
                tool: tool.into(),
                command: shown.command.map(|command| redact(catalog, command)),
                exit_code: shown.status.as_ref().and_then(|status| status.code()),
                output: redact(catalog, shown.output),
                results: results.map(|levels| levels.map(|result| masked(catalog, shown.output, result))),
            });
        }
    }
}

impl Conversation {
    fn run(&mut self, shown: &Shown, purpose: Purpose) -> Option<Run> {
        if shown.kind == ToolKind::Edit || matches!(purpose.topic, Topic::OtherCommands) {
            self.last_run = None;
        }
        if purpose.topic != Topic::Logs || shown.is_poll {
            return None;
        }
        let line = key(&shown.command);
        Some(match self.last_run.replace((purpose, line)) {
            Some((last, last_line)) if last.work.is_some() && last.work == purpose.work && last_line != line => {
                Run::Repeated { after_own_filter: last.is_filtered }
            }
            _ => Run::Fresh,
        })
    }
}

fn is_ranked_by_rule(result: &Compaction) -> bool {
    let has_rule = |segment: &Plan| segment.rules.first().is_some_and(|rule| rule != "generic");
    result.segments.iter().any(|segment| segment.treatment == Treatment::Ranked && has_rule(segment))
}

fn wall(shown: &Shown, reason: Option<&Reason>) -> WhyWhole {
    match (shown.kind, reason) {
        _ if shown.is_for_script => WhyWhole::of_class("used_by_a_script"),
        (ToolKind::Read, _) => WhyWhole::of_class("file_read"),
        (ToolKind::Search, _) => WhyWhole::of_class("source_search"),
        (ToolKind::Shell, Some(reason)) => WhyWhole::of(reason),
        (ToolKind::Shell, None) => WhyWhole::of_class("unknown_command"),
        _ => WhyWhole::of_class("protected_tool"),
    }
}
