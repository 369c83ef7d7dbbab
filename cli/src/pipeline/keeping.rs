//! Prepares what will be stored, and the result that names it. Nothing here touches the store.

use std::io;

use squelch_engine::redact::{Redactor, redact};
use squelch_engine::{Analysis, Catalog, Piece, Plan, Reducer};

use super::draft::{Pending, Storage};
use super::hint::{self, Hints};
use super::layout::{Layout, Rendered, Retrieval};
use super::text::Transcoder;
use super::{Draft, Hint, Job, Keep, Spool};
use crate::context::Context;
use crate::evidence::{self, Content, Excerpt, Id, IdKind, Origin, Store};
use crate::stats::Saving;

/// The most output that is stored when the result is urgent. More would take longer to redact than a host waits.
const URGENT_BYTES: u64 = 32_000_000;

/// Why the full text is not stored although that was asked for.
#[derive(Clone, Debug)]
pub enum Refusal {
    TooLarge {
        cap: u64,
    },
    Secret,
    /// The budget has no room for the hint.
    NoRoom,
    Error(String),
}

impl Refusal {
    pub fn code(&self) -> &'static str {
        match self {
            Self::TooLarge { .. } => "too_large",
            Self::Secret => "secret_detected",
            Self::NoRoom => "recovery_notice_too_long",
            Self::Error(_) => "artifact_error",
        }
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self::Error(error.to_string())
    }
}

pub struct Keeping<'a> {
    pub context: &'a Context,
    pub job: &'a Job,
    pub catalog: &'a Catalog,
    pub layout: &'a Layout<'a>,
    pub original: &'a Spool,
    pub capture_limit: Option<u64>,
    pub is_urgent: bool,
}

impl<'a> Keeping<'a> {
    pub fn draft(&self, analysis: Analysis<'a>) -> Draft {
        let mut plain = self.layout.result(&analysis, &Retrieval::default());
        if plain.text.is_none() {
            return Draft::unchanged(self.context, self.job, plain.plan, None);
        }
        let saving = Saving::new(self.catalog, self.job, &plain.plan);
        let prepared = match &self.job.keep {
            Keep::Nothing => None,
            Keep::Evidence { owner, hint } => Some(self.evidence(analysis, &mut plain, owner.as_deref(), *hint)),
            Keep::Artifact => {
                let prepared = self.artifact(&analysis);
                let refusal = prepared.as_ref().err().cloned().unwrap_or(Refusal::Error(String::new()));
                let noted = self.layout.result(&analysis, &hint::no_artifact(self.layout.brand(), refusal.code()));
                plain = if noted.text.is_some() { noted } else { plain };
                Some(prepared)
            }
        };
        let (result, storage) = match prepared {
            None => (plain, Storage::NotAsked),
            Some(Err(refusal)) => (plain, Storage::Refused { refusal, size: self.original.len() }),
            Some(Ok((result, store, content))) => {
                (result, Storage::Pending(Box::new(Pending { store, content, without_hint: plain })))
            }
        };
        Draft::compacted(self.context, self.job, self.layout.request.status.clone(), result, storage, saving)
    }

    /// If the output holds a secret, `plain` is planned again from the redacted text, like the result itself.
    fn evidence(
        &self,
        mut analysis: Analysis<'a>,
        plain: &mut Rendered,
        owner: Option<&str>,
        hint: Hint,
    ) -> Result<(Rendered, Store, Content), Refusal> {
        if self.is_urgent && self.original.len() > URGENT_BYTES {
            return Err(Refusal::TooLarge { cap: URGENT_BYTES });
        }
        let store = Store::of(self.context, IdKind::Evidence)?;
        let hints = Hints::new(self.context, self.job, &store, hint);
        let input = plain.plan.input;
        let widest = hints.evidence(Id::evidence(&"0".repeat(64)).as_str(), (input.lines, input.lines), false);
        let limit = store.record_limit().min(self.capture_limit.unwrap_or(u64::MAX));

        let mut plan = self.layout.plan(&analysis, &widest);
        let (mut excerpt, has_secret) = self.excerpt(&plan, limit)?;
        if excerpt.is_empty() {
            return Err(Refusal::Error(format!("a record may hold {limit} bytes, which is too few for a line")));
        }
        if has_secret {
            // Masks change the length of lines, so only a new plan is sure to keep the budget.
            drop(analysis);
            let mut reducer = Reducer::new(self.catalog, &self.layout.request);
            self.redacted(&mut |text| {
                reducer.push(text);
                Ok(())
            })?;
            analysis = reducer.finish(self.layout.request.status.clone());
            let masked = Plan { input, ..self.layout.plan(&analysis, &Retrieval::default()) };
            if !masked.pieces().is_empty() {
                *plain = self.layout.render(masked, &Retrieval::default());
            }
            plan = Plan { input, ..self.layout.plan(&analysis, &widest) };
            if excerpt.is_partial() {
                drop(excerpt);
                excerpt = self.excerpt(&plan, limit)?.0;
            }
        }

        let origin =
            Origin::new(&redact(self.catalog, &self.job.request.command), &plan, self.layout.request.status.as_ref());
        let is_partial = excerpt.is_partial() || self.job.loss.is_some();
        let content = Content::evidence(excerpt, origin, owner)?;
        let retrieval = hints.evidence(content.id.as_str(), hint::example_range(&plan), is_partial);
        let result = self.layout.render(plan, &retrieval);
        let is_smaller = result.text.as_ref().is_some_and(|text| (text.chars().count() as u64) < input.chars);
        if is_smaller { Ok((result, store, content)) } else { Err(Refusal::NoRoom) }
    }

    /// The redacted text, whole if it has at most `limit` bytes, and whether a secret was masked.
    fn excerpt(&self, plan: &Plan, limit: u64) -> io::Result<(Excerpt, bool)> {
        // UTF-16 may shrink to half.
        if self.original.len() / 2 <= limit {
            let mut whole = Spool::default();
            let copied = self.redacted(&mut |text| match whole.len() + text.len() as u64 <= limit {
                true => whole.push(text),
                false => Err(io::ErrorKind::QuotaExceeded.into()),
            });
            match copied {
                Err(error) if error.kind() == io::ErrorKind::QuotaExceeded => {}
                copied => return Ok((Excerpt::whole(whole, plan.input.lines), copied?)),
            }
        }
        let kept = plan
            .pieces()
            .iter()
            .filter_map(|piece| if let Piece::Line(line) = piece { Some(line.number) } else { None });
        let mut selection = evidence::Selection::new(kept.collect(), plan.input.lines, limit);
        let has_secret = self.redacted(&mut |text| selection.push(text))?;
        Ok((selection.finish()?, has_secret))
    }

    /// Hands over the output as redacted UTF-8, and says whether it held a secret.
    fn redacted(&self, take: &mut dyn FnMut(&[u8]) -> io::Result<()>) -> io::Result<bool> {
        let (mut transcoder, mut redactor) = (Transcoder::default(), Redactor::new(self.catalog));
        let mut masked = Vec::new();
        self.original.replay(|chunk| {
            masked.clear();
            transcoder.push(chunk, &mut |text| redactor.push(text, &mut masked));
            take(&masked)
        })?;
        masked.clear();
        transcoder.finish(&mut |text| redactor.push(text, &mut masked));
        let has_secret = redactor.finish(&mut masked);
        take(&masked).map(|()| has_secret)
    }

    fn artifact(&self, analysis: &Analysis) -> Result<(Rendered, Store, Content), Refusal> {
        let store = Store::of(self.context, IdKind::Artifact)?;
        let caps = [self.context.number(&evidence::ARTIFACT_SIZE_CAP), self.capture_limit];
        let cap = caps.into_iter().flatten().fold(store.artifact_limit(), u64::min);
        if self.original.len() > cap {
            return Err(Refusal::TooLarge { cap });
        }
        if self.redacted(&mut |_| Ok(()))? {
            return Err(Refusal::Secret);
        }
        let content = Content::artifact(self.original)?;
        let hints = Hints::new(self.context, self.job, &store, Hint::Shell);
        let result = self.layout.result(analysis, &hints.artifact(content.id.as_str(), &content.sha256));
        if result.text.is_some() { Ok((result, store, content)) } else { Err(Refusal::NoRoom) }
    }
}
