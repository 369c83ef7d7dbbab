//! What the agent's own filter hid of a test, build or install.

use std::io::{self, BufReader, Read, Seek};

use squelch_engine::redact::{Found, Strength, redact};
use squelch_engine::{Analysis, Frame, Piece, Plan, Role, Status, ansi};

use super::draft::Pending;
use super::hint::{self, Hints};
use super::job::Job;
use super::layout::Addition;
use super::masking;
use super::parts::{Spans, take_lines};
use super::reruns::Run;
use crate::call::{Piped, Storage, ToolCall};
use crate::display::wording::{counted, quoted};
use crate::evidence::{Content, IdKind, Origin, Store};
use crate::system::spool::Spool;
use crate::system::text;

/// A filter that lets more through than this hides nothing that the ranker would not.
const MAX_FILTERED_BYTES: usize = 1 << 20;
/// The agent asked for little, so an addition has at most this many characters, markers and all.
const MAX_ADDED_CHARS: usize = 2_000;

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
            let filtered = String::from_utf8_lossy(&ansi::strip(&filtered)).into_owned();
            // A last line that the filter did not end is shared with the next command.
            let after_segment = index + usize::from(span.ends_mid_line);
            Pipe { job, piped, filtered, after_segment }.add_to(&mut hidden).ok();
        }
    }
    hidden
}

struct Pipe<'a> {
    job: &'a Job<'a>,
    piped: &'a Piped,
    /// What the filter printed, without colour.
    filtered: String,
    after_segment: usize,
}

impl Pipe<'_> {
    fn add_to(&self, hidden: &mut Hidden) -> io::Result<()> {
        let Some(verdict) = self.failure() else { return Ok(()) };
        // The host would have dropped these lines, so certain secrets are masked in them.
        let (whole, _) = masking::copy(self.job.settings.catalog(), Strength::Certain, self.copy()?)?;
        let status = self.piped.status.clone().filter(|_| !self.piped.is_cut_short);
        let call = ToolCall {
            command: self.piped.command.clone(),
            status,
            parts: Vec::new(),
            lines_before: 0,
            ..self.job.call.clone()
        };
        let mut job = Job { line: self.job.line, ..Job::new(self.job.settings, &call, self.job.delivery) };
        // Only an output that does not fit is ranked, and the ranking says which lines matter.
        job.limits.max_chars = job.limits.max_chars.min(whole.len() as usize * 3 / 4);
        job.options.reading_chars = None;
        let analysis = job.analyse(whole.reader())?;
        let plan = analysis.plan(&Frame::default());
        let run = Run::of(&job, &call.command, call.status.as_ref(), &analysis);
        let (since, repeated) = (run.marker(&job, false), run.repeated_failures(&job));
        hidden.runs.push(run);
        if whole.len() <= self.filtered.len() as u64 || !self.hides_cause(&plan) {
            return Ok(());
        }

        let brand = job.settings.context.brand.name();
        let record = self.record(&job, &analysis, &plan);
        let way_back = record.as_ref().map(|(_, words)| words);
        let (plain, hinted) = if let Some(count) = repeated {
            let said =
                format!("{brand}: {verdict}, with {} that its last run had too", counted(count as u64, "failure"));
            (format!("[{said}]\n"), format!("[{said}{}]\n", way_back.map(|it| format!("; {it}")).unwrap_or_default()))
        } else {
            let of = counted(plan.input.lines, "line");
            let heading = format!("[{brand}: {verdict}; `{}` hid this, of {of}:]\n", self.piped.filter);
            let since = since.map(|marker| marker + "\n").unwrap_or_default();
            let hint = way_back.map(|words| format!("[{brand}: {words}]\n")).unwrap_or_default();
            let framing = [&heading, &since, &hint].map(|text| text.chars().count()).iter().sum();
            let Some(lines) = self.needed_lines(&analysis, &whole, framing) else { return Ok(()) };
            (format!("{heading}{lines}{since}"), format!("{heading}{lines}{since}{hint}"))
        };
        hidden.without_hints.push(Addition { after_segment: self.after_segment, text: plain });
        hidden.with_hints.push(Addition { after_segment: self.after_segment, text: hinted });
        hidden.records.extend(record.map(|(record, _)| record));
        Ok(())
    }

    fn copy(&self) -> io::Result<impl Read> {
        let mut file = &*self.piped.output;
        file.rewind().map(|()| text::decoded(file))
    }

    /// What went wrong, if anything is known to have.
    fn failure(&self) -> Option<String> {
        let command = quoted(&self.piped.command);
        let ending = |status: &Status| status.code().map_or("failed".into(), |code| format!("exited {code}"));
        match (&self.piped.status, &self.job.status) {
            (Some(Status::Exit(0)), _) => None,
            // Its status may be due to that alone.
            (Some(_), _) if self.piped.is_cut_short => Some(format!("{command} failed or was ended by its filter")),
            (Some(own), _) => Some(format!("{command} {}", ending(own))),
            (None, Some(Status::Exit(0))) => None,
            (None, _) if !self.piped.stops_line || self.piped.is_cut_short => None,
            (None, Some(line)) => Some(format!("the line {} at {command}", ending(line))),
            (None, None) => Some(format!("{command} has not finished")),
        }
    }

    fn was_shown(&self, line: &str) -> bool {
        self.filtered.contains(line.trim())
    }

    /// Where no line is known as an error, any line may hold the cause. Of a job that was cut short, only an error does.
    fn hides_cause(&self, plan: &Plan) -> bool {
        let mut errors = plan.lines().filter(|line| line.role == Role::Error).peekable();
        match (errors.peek(), self.piped.is_cut_short) {
            (None, is_cut_short) => !is_cut_short,
            (Some(_), true) => errors.all(|line| !self.was_shown(&line.text)),
            (Some(_), false) => errors.any(|line| !self.was_shown(&line.text)),
        }
    }

    /// The lines that the filter hid and that are needed to act.
    fn needed_lines(&self, analysis: &Analysis, whole: &Spool, framing: usize) -> Option<String> {
        let budget = self.job.limits.max_chars;
        let room = MAX_ADDED_CHARS.min(budget).saturating_sub(framing);
        let brand = self.job.settings.context.brand;
        if whole.len() <= budget as u64 {
            let all = io::read_to_string(text::unicode(whole.reader())).ok()?;
            let all = ansi::strip_str(&all);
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

    /// The record of what the command printed, and the words that lead to it.
    fn record(&self, job: &Job, analysis: &Analysis, plan: &Plan) -> Option<(Pending, String)> {
        let Storage::Evidence { owner, hint } = &job.delivery.storage else { return None };
        let store = Store::of(&job.settings.context, IdKind::Evidence).ok()?;
        let (whole, found) = masking::copy(job.settings.catalog(), Strength::Everything, self.copy().ok()?).ok()?;
        let kept = plan.lines().map(|line| line.number).collect();
        let excerpt = masking::excerpt(whole, kept, plan.input.lines, store.record_limit()).ok()?;
        let is_partial = excerpt.is_partial() || self.piped.is_cut_short;
        let origin =
            Origin::new(&redact(job.settings.catalog(), &self.piped.command), &plan.class, job.status.as_ref());
        let content = Content::evidence(excerpt, origin, owner.as_deref()).ok()?;
        let range = hint::example_range(std::iter::once((analysis, plan)), 0);
        let words = Hints::new(job, &store, *hint).masked(found != Found::Nothing).way_back(
            content.id.as_str(),
            range,
            is_partial,
        );
        Some((Pending { store, content }, words))
    }
}
