//! Compares a host's recent transcripts with Squelch's own counts. That finds a dead route whatever has killed it.

use std::cmp::Reverse;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::Value;

use crate::call::settings::Settings;
use crate::config::context::Context;
use crate::config::keys;
use crate::display::wording::counted;
use crate::hosts::host::Host;
use crate::install::checkup::Section;
use crate::transcript::{self, Event, Listener, Shown, Skip, ToolKind, Transcript};
use crate::{pipeline, stats};

const RECENT: Duration = Duration::from_hours(7 * 24);
/// Of the newest transcripts, which takes about a second to read.
const MAX_BYTES: u64 = 64 << 20;
/// No default budget stretches further.
const LARGE_CHARS: usize = 8_000;
/// Claude Code and Copilot CLI show this, with a short preview, in place of a large output.
const PREVIEW_NOTICE: &str = "Output too large";
/// Codex starts an output with this if it has cut it, and the rest may then be a reply in JSON.
const CUT_NOTICE: &str = "Warning: truncated output";
/// A host writes a result to its transcript a moment after Squelch has counted it.
const LAG: Duration = Duration::from_secs(5);
/// Fewer may all be of the kinds that a host keeps from Squelch, such as a command in a terminal.
const BEYOND_CHANCE: usize = 3;

pub fn examine(section: &mut Section, host: &dyn Host, context: &Context) {
    let settings = Settings::resolve(context);
    let Some(installed) = section.installed_at.filter(|_| !settings.is_switched_off) else { return };
    let missed = missed_outputs(host, &settings, installed.max(SystemTime::now() - RECENT));
    if missed.is_empty() {
        return section.pass("no large output in its recent transcripts has passed Squelch by");
    }
    let places = host.data_places(context).into_iter().filter(|place| place.profile.is_none());
    let last_counts = places.chain([context.clone()]).filter_map(|place| stats::last_counted(&place, host.name()));
    let last_count = last_counts.max().filter(|last| *last >= installed);
    let unseen = missed.iter().filter(|at| last_count.is_none_or(|last| **at > last + LAG)).count();
    let (title, outputs) = (host.about().title, |count| counted(count as u64, "large output"));
    let step = format!("restart {title}, run a noisy command there, and check again");
    if context.flag(&keys::STATS_ENABLED) && (last_count.is_none() || unseen >= BEYOND_CHANCE) {
        section.fail(format!(
            "the route is dead: its transcripts have {} that Squelch never saw; {step}",
            outputs(unseen)
        ));
    } else if unseen > 0 || missed.len() >= BEYOND_CHANCE {
        section
            .doubt(format!("its transcripts end with {} that Squelch did not compact; {step}", outputs(missed.len())));
    }
}

/// When each large log went by uncompacted, after the last that was compacted.
fn missed_outputs(host: &dyn Host, settings: &Settings, since: SystemTime) -> Vec<SystemTime> {
    let reader = host.transcripts();
    let places = (reader.places)(&settings.context).into_iter();
    let mut transcripts: Vec<_> =
        places.flat_map(|place| transcript::find(&place, &[reader], since).transcripts).collect();
    transcripts.sort_by_cached_key(|transcript| Reverse(changed(transcript)));
    let mut outputs = Outputs { settings, large_chars: 0, now: since, last_compacted: since, large: Vec::new() };
    let mut bytes = 0;
    for transcript in &transcripts {
        let sizes = [LARGE_CHARS, 2 * settings.limits.max_chars, host.passes_whole_up_to(&transcript.path)];
        (outputs.large_chars, outputs.now) = (sizes.into_iter().max().unwrap_or_default(), changed(transcript));
        transcript.read(since, &mut outputs);
        bytes += transcript.bytes;
        if bytes > MAX_BYTES {
            break;
        }
    }
    outputs.large.into_iter().filter(|at| *at > outputs.last_compacted).collect()
}

fn changed(transcript: &Transcript) -> SystemTime {
    transcript.path.metadata().and_then(|about| about.modified()).unwrap_or(UNIX_EPOCH)
}

struct Outputs<'a> {
    settings: &'a Settings,
    large_chars: usize,
    now: SystemTime,
    last_compacted: SystemTime,
    large: Vec<SystemTime>,
}

impl Listener for Outputs<'_> {
    fn follows(&self, _conversation: &str) -> bool {
        true
    }

    fn at(&mut self, time: &str) {
        self.now = moment(time).unwrap_or(self.now);
    }

    fn hear(&mut self, _: &str, event: Event) {
        let Event::Result { shown: Shown { kind: ToolKind::Shell, output, command, is_for_script, .. }, .. } = event
        else {
            return;
        };
        if self.now <= self.last_compacted || is_for_script {
            return;
        }
        let is_preview = output.lines().take(2).any(|line| line.starts_with(PREVIEW_NOTICE));
        let printed = if is_preview || output.starts_with(CUT_NOTICE) { "" } else { output };
        if output.lines().any(|line| line.starts_with("[squelch")) {
            self.last_compacted = self.now;
        } else if (is_preview || output.len() > self.large_chars)
            && command.is_some_and(|command| !pipeline::is_exact(self.settings, &command.into(), printed.as_bytes()))
        {
            self.large.push(self.now);
        }
    }

    fn skipped(&mut self, _: Skip) {}

    fn advanced(&mut self, _: u64) {}
}

/// Hosts write a time as a date, in seconds, or in milliseconds.
fn moment(json: &str) -> Option<SystemTime> {
    /// As seconds this is centuries away, and as milliseconds decades ago.
    const MILLISECONDS_FROM: f64 = 1e11;
    let time: Value = serde_json::from_str(json).ok()?;
    let date = time.as_str().and_then(|date| date.parse::<jiff::Timestamp>().ok());
    let number = date.map(|date| date.as_millisecond() as f64).or(time.as_f64()).or(time["created"].as_f64())?;
    let seconds = if number > MILLISECONDS_FROM { number / 1000.0 } else { number };
    UNIX_EPOCH.checked_add(Duration::try_from_secs_f64(seconds).ok()?)
}
