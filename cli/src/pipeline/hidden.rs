//! What the agent's own filter hid of a test, build or install that failed.

use std::io::{self, BufReader, Read, Seek};

use squelch_engine::plan::{Failure, Hint};
use squelch_engine::redact::{Found, Strength, redact};
use squelch_engine::{Analysis, Frame, KeptLine, Note, Piece, Plan, Role, Status, ansi};

use super::draft::Pending;
use super::hint::{self, Hints};
use super::job::Job;
use super::layout::Addition;
use super::masking;
use super::parts::{Spans, take_lines};
use super::reruns::Run;
use super::storing::ANY_ID;
use crate::call::compaction::Delivered;
use crate::call::{Piped, Storage, ToolCall};
use crate::evidence::{Content, IdKind, Origin, Store};
use crate::system::spool::Spool;
use crate::system::text;

/// A filter that lets more through than this hides nothing that the ranker would not.
const MAX_FILTERED_BYTES: usize = 1 << 20;
/// The agent asked for little, so an addition has at most this many characters, markers and all.
const MAX_ADDED_CHARS: usize = 2_000;

#[derive(Default)]
pub struct Hidden {
    pub additions: Vec<Addition>,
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
        let Some(failure) = self.failure() else { return Ok(()) };
        // The host would have dropped these lines, so certain secrets are masked in them.
        let (whole, _) = masking::copy(self.job.settings.catalog(), Strength::Certain, self.copy()?)?;
        let (command, status) =
            (self.piped.command.clone(), self.piped.status.clone().filter(|_| !self.piped.is_cut_short));
        let call =
            ToolCall { command: command.clone(), status, parts: Vec::new(), lines_before: 0, ..self.job.call.clone() };
        let mut job = Job { line: self.job.line, ..Job::new(self.job.settings, &call, self.job.delivery) };
        // Only an output that does not fit is ranked, and the ranking says which lines matter.
        job.request.limits.max_chars = job.request.limits.max_chars.min(whole.len() as usize * 3 / 4);
        job.request.may_stretch = false;
        let analysis = job.analyse(whole.reader())?;
        let run = Run::of(&job, &call.command, call.status.as_ref(), &analysis);
        let (since, repeated) = (run.since_last(&job, false), run.repeated_failures(&job));
        hidden.runs.push(run);
        if whole.len() <= self.filtered.len() as u64 {
            return Ok(());
        }

        let (filter, lines) = (self.piped.filter.clone(), analysis.input().lines);
        let heading = Note::Hidden { command: command.to_string(), failure: failure.clone(), filter, lines };
        let widest_hint = self
            .store()
            .map(|(store, _, hint)| Hints::new(&job, &store, hint, true, true).hint(ANY_ID, (lines, lines), false));
        let framing: Vec<Piece> = [heading.clone()]
            .into_iter()
            .chain(since.clone())
            .chain(widest_hint.map(Note::Hint))
            .map(Piece::Note)
            .collect();
        let most = MAX_ADDED_CHARS.min(self.job.request.limits.max_chars);
        let room = most.saturating_sub(job.frame().size_of(&framing).chars as usize);
        let (plan, needed) = self.needed_lines(&analysis, &whole, room)?;
        if needed.is_empty() || !self.hides_cause(&plan) {
            return Ok(());
        }
        let (record, hint) = self.record(&job, &analysis, &plan).unzip();
        let pieces = match repeated {
            Some(failures) => {
                vec![Piece::Note(Note::HiddenAgain { command: command.to_string(), failure, failures, hint })]
            }
            None => {
                let closing = since.into_iter().chain(hint.map(Note::Hint)).map(Piece::Note);
                [Piece::Note(heading)].into_iter().chain(needed).chain(closing).collect()
            }
        };
        hidden.additions.push(Addition { after_segment: self.after_segment, pieces });
        hidden.records.extend(record);
        Ok(())
    }

    fn copy(&self) -> io::Result<impl Read> {
        let mut file = &*self.piped.output;
        file.rewind().map(|()| text::decoded(file))
    }

    /// What went wrong, if anything is known to have.
    fn failure(&self) -> Option<Failure> {
        match (&self.piped.status, &self.job.status) {
            (Some(Status::Exit(0)), _) | (None, Some(Status::Exit(0))) => None,
            (Some(_), _) if self.piped.is_cut_short => Some(Failure::CutShort),
            (Some(own), _) => Some(Failure::Own(own.clone())),
            (None, _) if !self.piped.stops_line || self.piped.is_cut_short => None,
            (None, Some(line)) => Some(Failure::OfLine(line.clone())),
            (None, None) => Some(Failure::Unfinished),
        }
    }

    fn was_shown(&self, line: &KeptLine) -> bool {
        self.filtered.contains(line.text.trim())
    }

    /// Where no line is known as an error, any line may hold the cause. Of a job that was cut short, only an error does.
    fn hides_cause(&self, plan: &Plan) -> bool {
        let mut errors = plan.lines().filter(|line| line.role == Role::Error).peekable();
        match (errors.peek(), self.piped.is_cut_short) {
            (None, is_cut_short) => !is_cut_short,
            (Some(_), true) => errors.all(|line| !self.was_shown(line)),
            (Some(_), false) => errors.any(|line| !self.was_shown(line)),
        }
    }

    /// The plan, and the lines of it that are to be added. If all that the filter hid has room, that is added instead.
    fn needed_lines(&self, analysis: &Analysis, whole: &Spool, room: usize) -> io::Result<(Plan, Vec<Piece>)> {
        let frame = Frame { spelling: self.job.frame().spelling, ..Frame::default() };
        let added_chars = |pieces: &[Piece]| frame.size_of(self.without_shown_ends(pieces)).chars as usize;
        // What the filter showed is planned but not repeated, so a plan may be larger than the room.
        let most = analysis.budget().max_chars.min(room + self.filtered.len());
        let rendered = |pieces: &[Piece]| (most + added_chars(pieces)).saturating_sub(room);
        let plan = analysis.plan(&Frame { max_chars: Some(most), rendered_chars: Some(&rendered), ..frame });
        let mut all = Vec::new();
        if whole.len() <= self.job.request.limits.max_chars as u64 {
            let text = io::read_to_string(text::unicode(whole.reader()))?;
            let line =
                |(text, number): (&str, u64)| Piece::Line(KeptLine { number, text: text.into(), role: Role::Other });
            all.extend(ansi::strip_str(&text).lines().zip(1..).map(line));
        }
        let pieces = if !all.is_empty() && added_chars(&all) <= room { &all } else { &plan.pieces };
        let needed = self.without_shown_ends(pieces).to_vec();
        Ok((plan, needed))
    }

    /// From the first line or count that tells something new to the last.
    fn without_shown_ends<'p>(&self, pieces: &'p [Piece]) -> &'p [Piece] {
        let is_new = |piece: &Piece| match piece {
            Piece::Line(line) => !self.was_shown(line),
            piece => matches!(piece, Piece::Note(Note::Census(_) | Note::Total(_))),
        };
        pieces
            .iter()
            .position(is_new)
            .zip(pieces.iter().rposition(is_new))
            .map_or(&[], |(first, last)| &pieces[first..=last])
    }

    fn store(&self) -> Option<(Store, Option<&str>, crate::call::Hint)> {
        let Storage::Evidence { owner, hint } = &self.job.delivery.storage else { return None };
        Some((Store::of(&self.job.settings.context, IdKind::Evidence).ok()?, owner.as_deref(), *hint))
    }

    /// The record of what the command printed, and the way to it.
    fn record(&self, job: &Job, analysis: &Analysis, plan: &Plan) -> Option<(Pending, Hint)> {
        let ((store, owner, hint), catalog) = (self.store()?, job.settings.catalog());
        let (whole, found) = masking::copy(catalog, Strength::Everything, self.copy().ok()?).ok()?;
        let kept = plan.lines().map(|line| line.number).collect();
        let excerpt = masking::excerpt(whole, kept, plan.input.lines, store.record_limit()).ok()?;
        let is_partial = excerpt.is_partial() || self.piped.is_cut_short;
        let (command, status) = (&self.piped.command, job.status.as_ref());
        let delivered = Delivered::new(&[Some((command, status))], std::slice::from_ref(plan), 0, Default::default());
        let origin = Origin::new(&|text| redact(catalog, text), command, &plan.class, status, &delivered);
        let content = Content::evidence(excerpt, origin, owner).ok()?;
        let range = hint::example_range(std::iter::once((analysis, plan)), 0);
        let hint = Hints::new(job, &store, hint, found != Found::Nothing, analysis.has_failed_tests()).hint(
            content.id.as_str(),
            range,
            is_partial,
        );
        Some((Pending { store, content }, hint))
    }
}
