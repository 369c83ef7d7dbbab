//! Prepares what will be stored, and the result that names it. Nothing here touches the store.

use std::io::{self, Read};

use squelch_engine::redact::{Found, Strength, redact};
use squelch_engine::{Analysis, Reason, Status};

use super::draft::{Draft, Pending};
use super::folding::Repeats;
use super::hidden::{self, Hidden};
use super::hint::{self, Hints};
use super::job::Job;
use super::layout::{Addition, Layout, Rendered};
use super::masking;
use super::parts::Spans;
use super::reruns::Run;
use super::secrets::Secrets;
use crate::call::compaction::{Compaction, Refusal, Stored};
use crate::call::{Hint, Storage};
use crate::config::keys;
use crate::evidence::{self, Content, Excerpt, IdKind, Origin, Store};
use crate::render::report::Retrieval;
use crate::system::spool::Spool;
use crate::system::text;

/// The most output that is stored when the result is urgent. More would take longer to redact than a host waits.
const URGENT_BYTES: u64 = 32_000_000;
/// No reader takes in a longer output, and the copy of one may have been thinned, so that it cannot stand.
const STANDING_BYTES: u64 = 32_000_000;

pub struct Keeping<'a> {
    pub job: &'a Job<'a>,
    pub original: &'a Spool,
    pub earlier: Option<&'a Spool>,
    /// `None` if the output is one segment.
    pub spans: Option<&'a Spans<'a>>,
    pub notes: Vec<String>,
    pub repeats: Option<Repeats>,
    pub capture_limit: Option<u64>,
    pub is_urgent: bool,
}

impl<'a> Keeping<'a> {
    pub fn draft(mut self, mut analyses: Vec<Analysis<'a>>) -> io::Result<Draft> {
        let mut hidden = self.spans.map(|spans| hidden::find(self.job, spans, self.original)).unwrap_or_default();
        let mut plain = self.layout().render(&analyses, &Retrieval::default(), &hidden.without_hints)?;
        let mut runs = std::mem::take(&mut hidden.runs);
        let (several, noted) = (plain.segments.iter().filter(|segment| segment.is_cut()).count() > 1, self.notes.len());
        for (index, (command, status)) in self.commands() {
            let run = Run::of(self.job, command, status, &analyses[index]);
            self.notes.extend(plain.segments[index].is_cut().then(|| run.marker(self.job, several)).flatten());
            runs.push(run);
        }
        let secrets = self.secrets(&plain)?;
        if secrets.has_dropped {
            // Masks change the length of lines, so only a new plan is sure to keep the budget.
            analyses.clear();
            analyses = self.analyse(&Secrets::without_dropped(self.job, self.text(), plain.chars())?)?;
        }
        if secrets.has_dropped || self.notes.len() > noted {
            let unmasked = plain;
            plain = self.layout().render(&analyses, &Retrieval::default(), &hidden.without_hints)?;
            plain.measure_like(&unmasked);
        }
        Ok(self.with_storage(&analyses, plain, hidden, secrets)?.of_runs(runs))
    }

    /// They are looked for only where a result or a record depends on them.
    fn secrets(&self, plain: &Rendered) -> io::Result<Secrets> {
        let Job { delivery, settings, .. } = self.job;
        let is_stored = matches!(delivery.storage, Storage::Evidence { .. });
        if !plain.is_cut() || self.is_too_urgent() || (!is_stored && delivery.host_shows.shows_all(plain.chars())) {
            return Ok(Secrets::default());
        }
        // UTF-16 may shrink to half. Anything longer cannot be stored whole, and is not worth a copy.
        let may_fit = |store: Store| self.original.len() / 2 <= store.record_limit();
        let wants_copy = is_stored && Store::of(&settings.context, IdKind::Evidence).is_ok_and(may_fit);
        Secrets::find(self.job, self.text(), plain.chars(), wants_copy)
    }

    fn is_too_urgent(&self) -> bool {
        self.is_urgent && self.original.len() > URGENT_BYTES
    }

    fn analyse(&self, text: &Spool) -> io::Result<Vec<Analysis<'a>>> {
        match self.spans {
            Some(spans) => spans.analyse(self.job, text.reader()),
            None => Ok(vec![self.job.analyse(text.reader())?]),
        }
    }

    /// The command and status behind each segment that has one.
    fn commands(&self) -> Vec<(usize, (&'a str, Option<&'a Status>))> {
        let Some(spans) = self.spans else { return vec![(0, (&self.job.call.command, self.job.status.as_ref()))] };
        let parts = spans.0.iter().enumerate().filter_map(|(index, span)| Some((index, span.part?)));
        parts.map(|(index, part)| (index, (part.command.as_str(), part.status.as_ref()))).collect()
    }

    fn with_storage(
        &self,
        analyses: &[Analysis],
        plain: Rendered,
        hidden: Hidden,
        mut secrets: Secrets,
    ) -> io::Result<Draft> {
        let mut records = hidden.records;
        let prepared = match &self.job.delivery.storage {
            _ if !plain.is_cut() || plain.bytes.is_none() => Ok(None),
            Storage::Nothing => Ok(None),
            Storage::OutOfReach => Err(Refusal::OutOfReach),
            Storage::Evidence { owner, hint } => {
                self.evidence(analyses, &plain, &mut secrets, owner.as_deref(), *hint).map(Some)
            }
            Storage::Artifact => self.artifact().map(Some),
        };
        let hinted = prepared.and_then(|prepared| {
            let (record, retrieval) = prepared.unzip();
            if record.is_none() && records.is_empty() {
                return Ok(None);
            }
            let mut hinted =
                self.with_secrets(analyses, &retrieval.unwrap_or_default(), &hidden.with_hints, &secrets)?;
            if hinted.is_cut() != plain.is_cut() {
                return Err(Refusal::NoRoom);
            }
            hinted.measure_like(&plain);
            records.splice(..0, record);
            Ok(Some(hinted))
        });
        Ok(match hinted {
            Ok(None) => Draft::new(self.job, compaction(plain, Stored::NotAsked)),
            Ok(Some(mut hinted)) => {
                let content = &records[0].content;
                let (id, sha256, bytes) = (content.id.to_string(), content.sha256.clone(), content.text_bytes());
                let if_unstored =
                    self.unstored(analyses, plain, &hidden.without_hints, &Refusal::Error(String::new()))?;
                let folds = std::mem::take(&mut hinted.folds);
                let result = compaction(hinted, Stored::Record { id, sha256, bytes });
                Draft::new(self.job, result).storing(records, if_unstored, folds)
            }
            Err(refusal) => {
                let result = self.unstored(analyses, plain, &hidden.without_hints, &refusal)?;
                Draft::new(self.job, compaction(result, Stored::Refused { refusal, bytes: self.original.len() }))
            }
        })
    }

    /// The result with its hint, and with each secret that the host would have shown, since the record has none.
    fn with_secrets(
        &self,
        analyses: &[Analysis],
        retrieval: &Retrieval,
        additions: &[Addition],
        secrets: &Secrets,
    ) -> Result<Rendered, Refusal> {
        let can_stand = self.original.len() <= STANDING_BYTES;
        let mut quotes: Vec<String> = Vec::new();
        // The room for a quote may be taken from a line that holds another secret.
        loop {
            let notes = &[&quotes[..], &self.notes].concat();
            let result = Layout { notes, ..self.layout() }.render(analyses, retrieval, additions)?;
            let Some(bytes) = result.bytes.as_deref().filter(|_| result.is_cut()) else {
                return if quotes.is_empty() { Ok(result) } else { Err(Refusal::Secret) };
            };
            let missing = secrets.missing_from(bytes, self.job.settings.context.brand);
            // The other half of the budget is for what went wrong.
            let chars: usize = quotes.iter().chain(&missing).map(|quote| quote.chars().count() + 1).sum();
            if secrets.are_unquotable || chars > self.job.limits.max_chars / 2 {
                return if can_stand { Err(Refusal::Secret) } else { Ok(result) };
            }
            if missing.is_empty() {
                return Ok(result);
            }
            quotes.extend(missing);
        }
    }

    fn layout(&self) -> Layout<'_> {
        Layout {
            job: self.job,
            original: self.original,
            notes: &self.notes,
            repeats: self.repeats.as_ref(),
            is_stored: true,
        }
    }

    /// The result when the full text was to be stored, and is not.
    fn unstored(
        &self,
        analyses: &[Analysis],
        mut plain: Rendered,
        additions: &[Addition],
        refusal: &Refusal,
    ) -> io::Result<Rendered> {
        let layout = Layout { is_stored: false, ..self.layout() };
        if plain.has_lean_cuts {
            plain = layout.render(analyses, &Retrieval::default(), additions)?;
        }
        if matches!(self.job.delivery.storage, Storage::Artifact) {
            let retrieval = hint::no_artifact(self.job.settings.context.brand, refusal);
            let noted = layout.render(analyses, &retrieval, &[])?;
            return Ok(if noted.bytes.is_some() { noted } else { plain });
        }
        // There would be no way back to something that the host would have shown.
        let loses = matches!(refusal, Refusal::Secret) || self.job.delivery.host_shows.shows_all(plain.chars());
        if plain.is_cut() && loses && self.original.len() <= STANDING_BYTES {
            plain.withdraw(&Reason::Limit("no_way_back"));
        }
        Ok(plain)
    }

    fn evidence(
        &self,
        analyses: &[Analysis],
        plain: &Rendered,
        secrets: &mut Secrets,
        owner: Option<&str>,
        hint: Hint,
    ) -> Result<(Pending, Retrieval), Refusal> {
        if self.is_too_urgent() {
            return Err(Refusal::TooLarge { cap: URGENT_BYTES });
        }
        let (context, catalog) = (&self.job.settings.context, self.job.settings.catalog());
        let store = Store::of(context, IdKind::Evidence)?;
        let limit = store.record_limit().min(self.capture_limit.unwrap_or(u64::MAX));
        if plain.has_lean_cuts && self.original.len() > limit {
            return Err(Refusal::TooLarge { cap: limit });
        }
        if let Some(earlier) = self.earlier {
            let (all, found) = masking::copy(catalog, Strength::Everything, earlier.reader().chain(self.text()))?;
            (secrets.for_record, secrets.are_found) = (Some(all), found != Found::Nothing);
        }
        let excerpt = self.excerpt(plain, secrets.for_record.take(), limit)?;
        if plain.has_lean_cuts && excerpt.is_partial() {
            return Err(Refusal::TooLarge { cap: limit });
        }
        if excerpt.is_empty() {
            return Err(Refusal::Error(format!("a record may hold {limit} bytes, which is too few for a line")));
        }

        let class = &plain.segments.iter().find(|segment| segment.is_cut()).ok_or(Refusal::NoRoom)?.plan.class;
        let origin = Origin::new(&redact(catalog, &self.job.call.command), class, self.job.status.as_ref());
        let is_partial = excerpt.is_partial() || self.job.call.loss.is_some();
        let content = Content::evidence(excerpt, origin, owner)?;
        let range = hint::example_range(
            analyses.iter().zip(plain.segments.iter().map(|segment| &segment.plan)),
            self.job.call.lines_before,
        );
        let (hints, id) = (Hints::new(self.job, &store, hint).masked(secrets.are_found), content.id.as_str());
        let mut retrieval = hints.evidence(id, range, is_partial);
        // A path leads into the whole record, so that has to be the document.
        let mut written = analyses.iter().zip(&plain.segments).filter(|(_, segment)| segment.plan.input.lines > 0);
        if let (Some((analysis, _)), None) = (written.next(), written.next())
            && self.earlier.is_none()
            && let Some(path) = analysis.json_path()
        {
            retrieval = hints.with_path(retrieval, id, &path);
        }
        Ok((Pending { store, content }, retrieval))
    }

    /// What is to be stored, in at most `limit` bytes.
    fn excerpt(&self, result: &Rendered, masked: Option<Spool>, limit: u64) -> io::Result<Excerpt> {
        let kept = result.segments.iter().flat_map(|segment| segment.plan.lines()).map(|line| line.number).collect();
        if let Some(masked) = masked {
            return masking::excerpt(masked, kept, self.job.call.lines_before + result.lines(), limit);
        }
        let mut selection = evidence::Selection::new(kept, result.lines(), limit);
        masking::stream(self.job.settings.catalog(), Strength::Everything, self.text(), |text| selection.push(text))?;
        selection.finish()
    }

    /// The commands of one line need not agree on an encoding, so only a single output is decoded.
    fn text(&self) -> Box<dyn Read + 'a> {
        let bytes = self.original.reader();
        if self.spans.is_some() { Box::new(bytes) } else { Box::new(text::decoded(bytes)) }
    }

    fn artifact(&self) -> Result<(Pending, Retrieval), Refusal> {
        let context = &self.job.settings.context;
        let store = Store::of(context, IdKind::Artifact)?;
        let caps = [context.number(&keys::ARTIFACT_SIZE_CAP), self.capture_limit];
        let cap = caps.into_iter().flatten().fold(store.artifact_limit(), u64::min);
        if self.original.len() > cap {
            return Err(Refusal::TooLarge { cap });
        }
        if masking::stream(self.job.settings.catalog(), Strength::Everything, self.text(), |_| Ok(()))?
            != Found::Nothing
        {
            return Err(Refusal::Secret);
        }
        let content = Content::artifact(self.original)?;
        let retrieval = Hints::new(self.job, &store, Hint::Shell).artifact(content.id.as_str(), &content.sha256);
        Ok((Pending { store, content }, retrieval))
    }
}

fn compaction(rendered: Rendered, stored: Stored) -> Compaction {
    Compaction { bytes: rendered.bytes, stored, ..Compaction::unchanged(rendered.segments) }
}
