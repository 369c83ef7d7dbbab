//! Settles, before anything is planned, what can be kept of the full text. Nothing here writes to a store.

use std::io::{self, Read};
use std::ops::Range;

use squelch_engine::redact::{Found, Strength, redact};
use squelch_engine::{Analysis, Note, Piece, Plan, Size, WayBack};

use super::draft::Pending;
use super::hint::{self, Hints};
use super::masking;
use super::output::Output;
use super::secrets::Secrets;
use crate::call::compaction::{Delivered, Refusal, Stored};
use crate::call::{Hint, Storage};
use crate::config::keys;
use crate::evidence::{Content, IdKind, Origin, Selection, Store};
use crate::render::report::Retrieval;
use crate::system::spool::Spool;

/// The most output that is stored when the result is urgent. More would take longer to redact than a host waits.
const URGENT_BYTES: u64 = 32_000_000;
/// No reader takes in a longer output, and the copy of one may have been thinned, so that it cannot stand.
const STANDING_BYTES: u64 = 32_000_000;
/// Has the length of every record's id.
pub const ANY_ID: &str = "ev_0000000000000000";

/// What will be kept of the full text, if anything is cut.
pub enum Keep {
    /// Nothing was asked for.
    Nothing,
    Record(Box<Record>),
    Artifact(Box<Pending>),
    Refused(Refusal),
    /// There is not even room to say that it was refused.
    RefusedSilently(Refusal),
}

pub struct Record {
    store: Store,
    hints: Hints,
    owner: Option<String>,
    limit: u64,
    /// All of the text with its secrets masked, unless it is far too long to be stored whole.
    masked: Option<Spool>,
}

impl Keep {
    /// `cut_lines` are the numbers of the lines that may be cut.
    pub fn settle(
        output: &Output,
        input: Size,
        cut_lines: &[Range<u64>],
        has_tests: bool,
    ) -> io::Result<(Self, Secrets)> {
        let job = output.job;
        if output.is_urgent && output.original.len() > URGENT_BYTES {
            let is_asked = !matches!(job.delivery.storage, Storage::Nothing);
            let keep = if is_asked { Self::Refused(Refusal::TooLarge { cap: URGENT_BYTES }) } else { Self::Nothing };
            return Ok((keep, Secrets::default()));
        }
        let dropped_secrets = || match job.delivery.host_shows.shows_all(input.chars) {
            true => Ok(Secrets::default()),
            false => Secrets::find(job, output.text(), input.chars, &[], None),
        };
        let keep = match &job.delivery.storage {
            Storage::Nothing => Self::Nothing,
            Storage::OutOfReach => Self::Refused(Refusal::OutOfReach),
            Storage::Artifact => artifact(output).map_or_else(Self::Refused, |it| Self::Artifact(it.into())),
            Storage::Evidence { owner, hint } => match Store::of(&job.settings.context, IdKind::Evidence) {
                Ok(store) => return Self::record(output, input, cut_lines, store, owner.clone(), *hint, has_tests),
                Err(error) => Self::Refused(error.into()),
            },
        };
        Ok((keep, dropped_secrets()?))
    }

    fn record(
        output: &Output,
        input: Size,
        cut_lines: &[Range<u64>],
        store: Store,
        owner: Option<String>,
        hint: Hint,
        has_tests: bool,
    ) -> io::Result<(Self, Secrets)> {
        let job = output.job;
        let limit = store.record_limit().min(output.capture_limit.unwrap_or(u64::MAX));
        // UTF-16 may shrink to half. Anything longer cannot be stored whole, and is not worth a copy.
        let mut masked = (output.earlier.is_none() && output.original.len() / 2 <= limit).then(Spool::default);
        let mut secrets = Secrets::find(job, output.text(), input.chars, cut_lines, masked.as_mut())?;
        if let Some(earlier) = output.earlier {
            let all = earlier.reader().chain(output.text());
            let (all, found) = masking::copy(job.settings.catalog(), Strength::Everything, all)?;
            (masked, secrets.are_found) = (Some(all), found != Found::Nothing);
        }
        // The other half of the budget is for what went wrong.
        let quotes: Vec<Piece> = secrets.quotes(&[]).into_iter().map(Piece::Note).collect();
        let is_too_much = job.frame().size_of(&quotes).chars > job.request.limits.max_chars as u64 / 2;
        if secrets.are_unquotable || is_too_much {
            if output.original.len() <= STANDING_BYTES {
                return Ok((Self::Refused(Refusal::Secret), Secrets::default()));
            }
            secrets.forget_quotes();
        }
        if !Selection::has_room_for_a_line(limit) && masked.as_ref().is_none_or(|masked| masked.len() > limit) {
            let cause = format!("a record may hold {limit} bytes, which is too few for a line");
            return Ok((Self::Refused(Refusal::Error(cause)), secrets));
        }
        let hints = Hints::new(job, &store, hint, secrets.are_found, has_tests);
        Ok((Self::Record(Record { store, hints, owner, limit, masked }.into()), secrets))
    }

    pub fn is_record(&self) -> bool {
        matches!(self, Self::Record(_))
    }

    pub fn way_back(&self, output: &Output, input: Size) -> WayBack {
        let delivery = &output.job.delivery;
        match self {
            Self::Record(record) if record.masked.as_ref().is_some_and(|it| it.len() <= record.limit) => WayBack::Whole,
            Self::Artifact(_) => WayBack::Whole,
            Self::Nothing | Self::Record(_) => WayBack::Partial,
            // Noisegate's contract is a cut and a notice.
            _ if matches!(delivery.storage, Storage::Artifact) || output.original.len() > STANDING_BYTES => {
                WayBack::Partial
            }
            Self::Refused(Refusal::Secret) => WayBack::Missing,
            _ if delivery.host_shows.shows_all(input.chars) => WayBack::Missing,
            _ => WayBack::Partial,
        }
    }

    /// What to try if the budget has no room for the words about this.
    pub fn with_shorter_notice(&self) -> Option<Self> {
        match self {
            Self::Record(_) | Self::Artifact(_) => Some(Self::Refused(Refusal::NoRoom)),
            Self::Refused(refusal) => Some(Self::RefusedSilently(refusal.clone())),
            Self::Nothing | Self::RefusedSilently(_) => None,
        }
    }

    /// At least as long as what [`Self::prepare`] gives.
    pub fn widest_retrieval(&self, output: &Output, analyses: &[Analysis]) -> Retrieval {
        let lines = output.job.call.lines_before + analyses.iter().map(|analysis| analysis.input().lines).sum::<u64>();
        match self {
            Self::Record(record) => record.hints.evidence(ANY_ID, (lines, lines), false, json_path(output, analyses)),
            Self::Artifact(it) => Hints::new(output.job, &it.store, Hint::Shell, false, false).artifact(&it.content),
            Self::Refused(refusal) if matches!(output.job.delivery.storage, Storage::Artifact) => {
                let note = Note::NoArtifact { reason: refusal.code() };
                Retrieval { id: None, steps: vec![output.job.frame().spelling.marker(&note)], notes: vec![note] }
            }
            _ => Retrieval::default(),
        }
    }

    /// Puts what is to be stored for these plans in front of `records`, and says so.
    pub fn prepare(
        self,
        output: &Output,
        analyses: &[Analysis],
        plans: &[Plan],
        delivered: &Delivered,
        records: &mut Vec<Pending>,
    ) -> io::Result<(Stored, Retrieval)> {
        let (is_cut, mut retrieval) = (plans.iter().any(Plan::is_cut), self.widest_retrieval(output, analyses));
        match self {
            Self::Record(record) if is_cut => {
                let pending;
                (pending, retrieval) = record.of(output, analyses, plans, delivered)?;
                records.insert(0, pending);
            }
            Self::Artifact(pending) if is_cut => records.insert(0, *pending),
            Self::Refused(refusal) | Self::RefusedSilently(refusal) => {
                return Ok((Stored::Refused { refusal, bytes: output.original.len() }, retrieval));
            }
            _ => retrieval = Retrieval::default(),
        }
        let stored = records.first().map_or(Stored::NotAsked, |Pending { content, .. }| Stored::Record {
            id: content.id.to_string(),
            sha256: content.sha256.clone(),
            bytes: content.text_bytes(),
        });
        Ok((stored, retrieval))
    }
}

impl Record {
    fn of(
        self,
        output: &Output,
        analyses: &[Analysis],
        plans: &[Plan],
        delivered: &Delivered,
    ) -> io::Result<(Pending, Retrieval)> {
        let (job, catalog) = (output.job, output.job.settings.catalog());
        let kept = plans.iter().flat_map(Plan::lines).map(|line| line.number).collect();
        let lines = job.call.lines_before + plans.iter().map(|plan| plan.input.lines).sum::<u64>();
        let excerpt = match self.masked {
            Some(masked) => masking::excerpt(masked, kept, lines, self.limit)?,
            None => {
                let mut selection = Selection::new(kept, lines, self.limit);
                masking::stream(catalog, Strength::Everything, output.text(), |text| selection.push(text))?;
                selection.finish()?
            }
        };
        let class = plans.iter().find(|plan| plan.is_cut()).map_or("", |plan| &plan.class);
        let origin =
            Origin::new(&|text| redact(catalog, text), &job.call.command, class, job.status.as_ref(), delivered);
        let is_partial = excerpt.is_partial() || job.call.loss.is_some();
        let content = Content::evidence(excerpt, origin, self.owner.as_deref())?;
        let range = hint::example_range(analyses.iter().zip(plans), job.call.lines_before);
        let retrieval = self.hints.evidence(content.id.as_str(), range, is_partial, json_path(output, analyses));
        Ok((Pending { store: self.store, content }, retrieval))
    }
}

/// A path leads into the whole record, so that has to be the document.
fn json_path(output: &Output, analyses: &[Analysis]) -> Option<String> {
    let mut written = analyses.iter().filter(|analysis| analysis.input().lines > 0);
    let only = written.next().filter(|_| written.next().is_none() && output.earlier.is_none())?;
    only.json_path(&output.job.frame())
}

fn artifact(output: &Output) -> Result<Pending, Refusal> {
    let settings = output.job.settings;
    let store = Store::of(&settings.context, IdKind::Artifact)?;
    let caps = [settings.context.number(&keys::ARTIFACT_SIZE_CAP), output.capture_limit];
    let cap = caps.into_iter().flatten().fold(store.artifact_limit(), u64::min);
    if output.original.len() > cap {
        return Err(Refusal::TooLarge { cap });
    }
    if masking::stream(settings.catalog(), Strength::Everything, output.text(), |_| Ok(()))? != Found::Nothing {
        return Err(Refusal::Secret);
    }
    Ok(Pending { content: Content::artifact(output.original)?, store })
}
