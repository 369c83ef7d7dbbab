//! Plays the conversations of one transcript, and says what each result came to.

use std::collections::VecDeque;
use std::path::Path;

use once_cell::unsync::OnceCell;
use squelch_engine::command::ShellLine;
use squelch_engine::redact::redact;
use squelch_engine::{Plan, Reason, Size, Treatment};

use super::PerLevel;
use super::bill::{Basis, Prices};
use super::given::{self, Cuts, Given, Return};
use super::levels::Levels;
use super::masked::masked;
use super::meter::{Meter, Priced};
use super::names::{LostLead, Names, REACH, key};
use super::numbers::Numbered;
use super::progress::Progress;
use super::topic::{Purpose, Purposes, Topic};
use super::trial::Trial;
use crate::call::compaction::Compaction;
use crate::call::settings::Settings;
use crate::clearing::Policy;
use crate::config::context::Context;
use crate::evidence::Id;
use crate::stats::{WhyWhole, program_without_rule};
use crate::transcript::{Event, Listener, Request, Shown, Skip, Speaker, ToolKind};

/// Conversations of one file that are followed at once: a main agent and the subagents that run beside it.
const MAX_OPEN: usize = 16;
/// Enough of a command to redact and show the start of.
const LABEL_CHARS: usize = 500;

pub enum Finding {
    Result(Played),
    Request(Priced),
    Lost {
        source: Source,
        lead: LostLead,
        /// What the call to get the name back would have cost. A call that was really made is in the bill already.
        turn: Option<(Basis, f64)>,
    },
    /// Names that the model wrote without having seen them, and so could have guessed elsewhere too.
    Guessed(Vec<u64>),
    Skipped(Skip),
}

/// A result from which names were cut.
#[derive(Clone)]
pub struct Source {
    pub conversation: u64,
    pub fingerprint: u64,
    pub label: String,
    was_given: bool,
}

pub struct Played {
    pub fingerprint: u64,
    /// Tells this conversation from the others in its file.
    pub conversation: u64,
    pub is_shell: bool,
    pub topic: Topic,
    pub chars: u64,
    /// Set if Squelch had compacted it: the record that it names, and the size of the output if that still exists.
    pub given: Option<(Option<Id>, Option<u64>)>,
    pub came_back: Option<Return>,
    /// The size of what each level made of it; `None` where it stands.
    pub shortened: PerLevel<Option<u64>>,
    pub run: Option<Run>,
    /// Why `careful` leaves it whole, if it is over the budget.
    pub why_whole: Option<WhyWhole>,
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
    /// What the model really got, if Squelch had compacted it, and the numbers of the lines that this has.
    pub given: Option<(String, Vec<usize>)>,
    /// Whether Squelch had compacted it, and `output` is only that result.
    pub is_record_gone: bool,
}

pub struct Player<'a> {
    pub settings: &'a Settings,
    pub prices: Prices,
    pub host: &'static str,
    pub path: &'a Path,
    pub progress: &'a Progress,
    pub purposes: &'a mut Purposes,
    pub tell: &'a mut dyn FnMut(Finding),
    /// A result to capture. Only its conversation is played then.
    pub wanted: Option<&'a Numbered>,
    pub state: State,
}

#[derive(Default)]
pub struct State {
    /// The conversations that are being followed, the latest first.
    open: VecDeque<Conversation>,
    places: OnceCell<Vec<Context>>,
    captured: Option<Capture>,
    results_since_capture: usize,
}

struct Conversation {
    name: String,
    levels: Levels,
    names: Names<Source>,
    meter: Meter,
    trial: Trial,
    cuts: Cuts,
    /// The last test or build and the key of its line, unless something may have changed its outcome since.
    last_run: Option<(Purpose, u64)>,
}

impl Listener for Player<'_> {
    fn hear(&mut self, name: &str, event: Event) {
        let mut conversation = self.take(name);
        match event {
            Event::Reply { id, .. } if conversation.meter.is_replying(id) => {}
            Event::Reply { id, fingerprint, time } => {
                self.close_request(&mut conversation);
                if conversation.meter.is_overfull() {
                    conversation.forget();
                }
                conversation.meter.open(id, fingerprint, time);
                conversation.trial.request(self.settings, &mut conversation.meter);
            }
            Event::Counted(tokens) => conversation.meter.count(tokens),
            Event::Wrote(speaker, text) => self.wrote(&mut conversation, speaker, text),
            Event::Result { fingerprint, request, shown } => self.play(&mut conversation, fingerprint, request, &shown),
            Event::Compaction => {
                self.close_request(&mut conversation);
                conversation.forget();
            }
        }
        self.state.open.push_front(conversation);
    }

    fn follows(&self, name: &str) -> bool {
        self.wanted.is_none_or(|wanted| wanted.conversation == key(name) && self.state.results_since_capture < REACH)
    }

    fn skipped(&mut self, skip: Skip) {
        (self.tell)(Finding::Skipped(skip));
    }

    fn advanced(&mut self, bytes: u64) {
        self.progress.advance(bytes);
    }
}

impl Player<'_> {
    pub fn finish(mut self) -> Option<Capture> {
        self.close_all_but(0);
        self.state.captured
    }

    fn take(&mut self, name: &str) -> Conversation {
        let open = &mut self.state.open;
        open.iter().position(|known| known.name == name).and_then(|index| open.remove(index)).unwrap_or_else(|| {
            self.close_all_but(MAX_OPEN - 1);
            let (levels, meter) = (Levels::new(self.settings, self.host), Meter::new(self.prices));
            Conversation {
                name: name.into(),
                levels,
                names: Names::default(),
                meter,
                trial: Trial::new(Policy::of(self.settings.catalog())),
                cuts: Cuts::default(),
                last_run: None,
            }
        })
    }

    fn close_all_but(&mut self, latest: usize) {
        for mut conversation in self.state.open.split_off(latest.min(self.state.open.len())) {
            self.close_request(&mut conversation);
        }
    }

    fn close_request(&mut self, conversation: &mut Conversation) {
        if let Some(priced) = conversation.meter.close() {
            (self.tell)(Finding::Request(priced));
        }
    }

    fn wrote(&mut self, conversation: &mut Conversation, speaker: Speaker, text: &str) {
        let (mut guessed, turn) = (Vec::new(), conversation.meter.turn());
        conversation.names.wrote(speaker, text, &mut guessed, |source, lead| {
            (self.tell)(Finding::Lost { source: source.clone(), lead, turn: (!source.was_given).then_some(turn) });
        });
        if !guessed.is_empty() {
            (self.tell)(Finding::Guessed(guessed));
        }
        conversation.meter.wrote(speaker, text);
        conversation.trial.wrote(speaker, text, &mut conversation.meter);
        conversation.last_run.take_if(|_| speaker == Speaker::User);
    }

    fn play(&mut self, conversation: &mut Conversation, fingerprint: u64, request: &Request, shown: &Shown) {
        let (catalog, size, tool) = (self.settings.catalog(), Size::of(shown.output.as_bytes()), &request.tool);
        let (purpose, line) = (self.purposes.of(catalog, shown), ShellLine::from(shown.command.unwrap_or_default()));
        let read = conversation.cuts.read_by(request, &line);
        let places = || &self.state.places.get_or_init(|| given::places(&self.settings.context, self.path))[..];
        let given = read.is_none().then(|| Given::of(shown, places)).flatten();
        let original = given.as_ref().and_then(|given| given.original.as_ref());
        let original_chars = original.map(|original| Size::of(original.text.as_bytes()).chars);
        let came_back = read.or_else(|| {
            conversation.cuts.note(fingerprint, &line, original_chars.unwrap_or(size.chars), given.as_ref())
        });

        let is_ours = read.is_some() || given.is_some();
        let results = if is_ours { None } else { conversation.levels.play(tool, shown) };
        let texts: PerLevel<_> = std::array::from_fn(|level| results.as_ref()?[level].text());
        let shortened = texts.each_ref().map(Option::as_deref);
        let careful = results.as_ref().map(|[careful, ..]| careful);
        let is_whole = !is_ours && texts[0].is_none() && !self.settings.limits.admits(size);
        // A rule may know a log by its lines, where the command is a script of the project's own.
        let is_known_log = purpose.topic == Topic::OtherCommands && careful.is_some_and(is_ranked_by_rule);
        let topic = if is_known_log { Topic::Logs } else { purpose.topic };
        conversation.meter.shown(topic, shown.output, shortened);
        conversation.trial.shown(self.settings, request, shown);

        let is_cut = given.is_some() || texts.iter().any(Option::is_some);
        let length = if is_whole || is_cut { LABEL_CHARS } else { 0 };
        let label: String = shown.command.unwrap_or(tool).chars().take(length).collect();
        let source = Source {
            conversation: key(&conversation.name),
            fingerprint,
            label: label.clone(),
            was_given: given.is_some(),
        };
        let (before, after) = match original {
            Some(original) => (&*original.text, [original.is_ranked().then_some(shown.output), Some(shown.output)]),
            None => (shown.output, shortened),
        };
        conversation.names.shown(before, after, is_cut.then_some(source), came_back.is_some());
        (self.tell)(Finding::Result(Played {
            fingerprint,
            conversation: key(&conversation.name),
            is_shell: shown.kind == ToolKind::Shell,
            topic,
            chars: size.chars,
            given: given.as_ref().map(|given| (given.record.clone(), original_chars)),
            came_back,
            shortened: shortened.map(|text| Some(text?.chars().count() as u64)),
            run: conversation.run(shown, purpose),
            why_whole: is_whole.then(|| why_whole(shown, careful.and_then(Compaction::reason))),
            program: careful.and_then(|result| program_without_rule(catalog, &line, result)),
            label,
        }));

        if self.state.captured.is_some() {
            self.state.results_since_capture += 1;
        } else if self.wanted.is_some_and(|wanted| wanted.fingerprint == fingerprint) {
            let mut again = || conversation.levels.play(tool, &Shown { output: before, ..shown.clone() });
            let results = if original.is_some() { again() } else { results };
            self.state.captured = Some(Capture {
                host: self.host,
                tool: tool.into(),
                command: shown.command.map(|command| redact(catalog, command)),
                exit_code: shown.status.as_ref().and_then(|status| status.code()),
                output: redact(catalog, before),
                results: results.map(|levels| levels.map(|result| masked(catalog, before, result))),
                given: original.map(|original| original.beside(catalog, shown.output)),
                is_record_gone: given.is_some() && original.is_none(),
            });
        }
    }
}

impl Conversation {
    fn forget(&mut self) {
        self.levels.forget();
        self.names.forget_recent();
        self.meter.forget();
        self.trial.forget();
    }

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

fn why_whole(shown: &Shown, reason: Option<&Reason>) -> WhyWhole {
    match (shown.kind, reason) {
        _ if shown.is_for_script => WhyWhole::of_class("used_by_a_script"),
        (ToolKind::Read, _) => WhyWhole::of_class("file_read"),
        (ToolKind::Search, _) => WhyWhole::of_class("source_search"),
        (ToolKind::Shell, Some(reason)) => WhyWhole::of(reason),
        (ToolKind::Shell, None) => WhyWhole::of_class("unknown_command"),
        _ => WhyWhole::of_class("protected_tool"),
    }
}
