//! What the agent's own filter hid of a test, build or install.

use std::fs::File;
use std::io::{self, BufReader};

use squelch_engine::redact::{Strength, redact};
use squelch_engine::{Analysis, Frame, Piece, Plan, Role, Size, Status, ansi};

use super::draft::Pending;
use super::hint::{self, Hints};
use super::job::Job;
use super::layout::Addition;
use super::masking;
use super::parts::{Spans, take_lines};
use super::reruns::Run;
use crate::call::{Piped, Storage, ToolCall};
use crate::evidence::{Content, IdKind, Origin, Store};
use crate::spool::Spool;
use crate::text;
use crate::wording::{counted, quoted};

/// A filter that lets more through than this hides nothing that the ranker would not.
const MAX_FILTERED_BYTES: usize = 1 << 20;
/// However much of the budget the filter's own lines take, an addition may have this many characters.
const LEAST_ROOM: usize = 2_000;

#[derive(Default)]
pub struct Hidden {
    pub with_hints: Vec<Addition>,
    pub without_hints: Vec<Addition>,
    pub records: Vec<Pending>,
    pub runs: Vec<Run>,
}

/// A pipe whose copy cannot be read adds nothing, and the agent has what it asked for.
pub fn find(job: &Job, spans: &Spans, original: &Spool) -> Hidden {
    let (mut hidden, mut output) = (Hidden::default(), BufReader::new(original.reader()));
    for (index, span) in spans.0.iter().enumerate() {
        let (piped, mut filtered) = (span.part.and_then(|part| part.piped.as_ref()), Vec::new());
        let keep = |chunk: &[u8]| {
            if piped.is_some() && filtered.len() <= MAX_FILTERED_BYTES {
                filtered.extend_from_slice(chunk);
            }
        };
        if take_lines(&mut output, span.lines, keep).is_err() {
            break;
        }
        if let Some(piped) = piped.filter(|_| filtered.len() <= MAX_FILTERED_BYTES) {
            let filtered_chars = Size::of(&filtered).chars as usize;
            let filtered = String::from_utf8_lossy(&ansi::strip(&filtered)).into_owned();
            // A last line that the filter did not end is shared with the next command.
            let after_segment = index + usize::from(span.ends_mid_line);
            Pipe { job, piped, filtered, filtered_chars, after_segment }.add_to(&mut hidden).ok();
        }
    }
    hidden
}

struct Pipe<'a> {
    job: &'a Job<'a>,
    piped: &'a Piped,
    /// What the filter printed, without colour.
    filtered: String,
    /// Its size as the model gets it, colour and all.
    filtered_chars: usize,
    after_segment: usize,
}

impl Pipe<'_> {
    fn add_to(&self, hidden: &mut Hidden) -> io::Result<()> {
        // The host's own redaction never saw this text, so it is masked as strongly as what is stored.
        let copy = text::decoded(File::open(&self.piped.output)?);
        let (whole, _) = masking::copy(self.job.settings.catalog(), Strength::Everything, copy)?;
        let call = ToolCall {
            command: self.piped.command.clone(),
            status: self.piped.status.clone(),
            parts: Vec::new(),
            ..self.job.call.clone()
        };
        let mut job = Job { line: self.job.line, ..Job::new(self.job.settings, &call, self.job.delivery) };
        // Only an output that does not fit is ranked, and the ranking says which lines matter.
        job.limits.max_chars = job.limits.max_chars.min(whole.len() as usize * 3 / 4);
        job.options.reading_chars = None;
        let analysis = job.analyse(whole.reader())?;
        let plan = analysis.plan(&Frame::default());
        let run = Run::of(&job, &call.command, call.status.as_ref(), &analysis);
        let since = run.marker(&job, false);
        hidden.runs.push(run);
        if whole.len() <= self.filtered.len() as u64 {
            return Ok(());
        }

        let brand = job.settings.context.brand.name();
        let failure = self.failure(&plan);
        let is_short = whole.len() <= self.job.limits.max_chars as u64;
        let short = is_short.then(|| io::read_to_string(text::unicode(whole.reader()))).transpose()?;
        let record = self.record(&job, &analysis, &plan, whole);
        let hint = record.as_ref().map(|(_, hint)| format!("[{brand}: {hint}]\n")).unwrap_or_default();
        let (plain, hinted) = match &failure {
            Some(verdict) if self.hides_cause(&plan) => {
                let of = counted(plan.input.lines, "line");
                let heading = format!("[{brand}: {verdict}; `{}` hid this, of {of}:]\n", self.piped.filter);
                let since = since.map(|marker| marker + "\n").unwrap_or_default();
                let framing = [&heading, &since, &hint].map(|text| text.chars().count()).iter().sum();
                match self.needed_lines(&analysis, short.as_deref(), framing) {
                    Some(lines) => (format!("{heading}{lines}{since}"), format!("{heading}{lines}{since}{hint}")),
                    None => self.status_alone(verdict, record.as_ref()),
                }
            }
            Some(verdict) => self.status_alone(verdict, record.as_ref()),
            // A way back is worth its characters only where much was hidden.
            None if self.job.fits(plan.input) => Default::default(),
            None => (String::new(), hint),
        };
        for (additions, text) in [(&mut hidden.without_hints, plain), (&mut hidden.with_hints, hinted)] {
            additions.extend((!text.is_empty()).then_some(Addition { after_segment: self.after_segment, text }));
        }
        hidden.records.extend(record.map(|(record, _)| record));
        Ok(())
    }

    /// What went wrong, if anything is known to have.
    fn failure(&self, plan: &Plan) -> Option<String> {
        let command = quoted(&self.piped.command);
        let ending = |status: &Status| status.code().map_or("failed".into(), |code| format!("exited {code}"));
        match (&self.piped.status, &self.job.status) {
            (Some(own), _) => (!own.is_success()).then(|| format!("{command} {}", ending(own))),
            _ if !self.piped.stops_line => None,
            (_, Some(Status::Exit(0))) => None,
            // That is also the status of a filter that found nothing.
            (_, Some(Status::Exit(1))) if plan.lines().all(|line| line.role != Role::Error) => None,
            (_, Some(line)) => Some(format!("the line {} at {command}", ending(line))),
            (_, None) => Some(format!("{command} has not finished")),
        }
    }

    /// The status goes into the hint, since the filter's own status has replaced it.
    fn status_alone(&self, verdict: &str, record: Option<&(Pending, String)>) -> (String, String) {
        let brand = self.job.settings.context.brand.name();
        let hint = record.map(|(_, hint)| format!("; {hint}")).unwrap_or_default();
        (format!("[{brand}: {verdict}]\n"), format!("[{brand}: {verdict}{hint}]\n"))
    }

    fn was_shown(&self, line: &str) -> bool {
        self.filtered.contains(line.trim())
    }

    /// Where no line is known as an error, any line may hold the cause.
    fn hides_cause(&self, plan: &Plan) -> bool {
        let mut errors = plan.lines().filter(|line| line.role == Role::Error).peekable();
        errors.peek().is_none() || errors.any(|line| !self.was_shown(&line.text))
    }

    /// The lines that the filter hid and that are needed to act. With the filter's own they fit the usual budget.
    /// `short` is the whole output, if that is within the budget.
    fn needed_lines(&self, analysis: &Analysis, short: Option<&str>, framing: usize) -> Option<String> {
        let budget = self.job.limits.max_chars;
        let room = budget.saturating_sub(self.filtered_chars).max(LEAST_ROOM.min(budget));
        let room = room.saturating_sub(framing);
        let brand = self.job.settings.context.brand;
        if let Some(all) = short.map(ansi::strip_str) {
            let lines = self.without_shown_ends(all.lines().map(|line| (line.into(), self.was_shown(line))));
            if lines.as_ref().is_none_or(|lines| lines.chars().count() <= room) {
                return lines;
            }
        }
        // What the filter showed is planned but not repeated, so a plan may be larger than the room.
        let mut max_chars = budget;
        loop {
            let plan = analysis.plan(&Frame { brand, max_chars: Some(max_chars), ..Frame::default() });
            let lines = self.without_shown_ends(plan.pieces().iter().map(|piece| match piece {
                Piece::Line(line) => (line.text.clone(), self.was_shown(&line.text)),
                marker => (marker.text(brand), true),
            }));
            match lines.as_ref().map_or(0, |lines| lines.chars().count().saturating_sub(room)) {
                0 => return lines,
                excess => max_chars = max_chars.min(plan.text().unwrap_or_default().len()).saturating_sub(excess),
            }
        }
    }

    /// Joins lines from the first that tells something new to the last. `None` if none does.
    fn without_shown_ends(&self, lines: impl Iterator<Item = (String, bool)>) -> Option<String> {
        let lines: Vec<(String, bool)> = lines.skip_while(|(_, is_known)| *is_known).collect();
        let last = lines.iter().rposition(|(_, is_known)| !is_known)?;
        Some(lines[..=last].iter().map(|(line, _)| format!("{line}\n")).collect())
    }

    /// The record of all that the command printed, and the words that lead to it.
    fn record(&self, job: &Job, analysis: &Analysis, plan: &Plan, whole: Spool) -> Option<(Pending, String)> {
        let Storage::Evidence { owner, hint } = &job.delivery.storage else { return None };
        let store = Store::of(&job.settings.context, IdKind::Evidence).ok()?;
        let kept = plan.lines().map(|line| line.number).collect();
        let excerpt = masking::excerpt(whole, kept, plan.input.lines, store.record_limit()).ok()?;
        let is_partial = excerpt.is_partial();
        let origin =
            Origin::new(&redact(job.settings.catalog(), &self.piped.command), &plan.class, job.status.as_ref());
        let content = Content::evidence(excerpt, origin, owner.as_deref()).ok()?;
        let range = hint::example_range(std::iter::once((analysis, plan)));
        let words = Hints::new(job, &store, *hint).way_back(content.id.as_str(), range, is_partial);
        Some((Pending { store, content }, words))
    }
}
