//! A result before and after its evidence and statistics are written.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};

use squelch_engine::{Plan, Status};

use super::Job;
use super::intake::Fault;
use super::keeping::Refusal;
use super::layout::Rendered;
use super::metadata::{self, Metadata};
use crate::context::Context;
use crate::evidence::{Content, Store};
use crate::stats::{self, Saving};

/// A result whose evidence and statistics are not yet written, so that dropping it leaves nothing behind.
pub struct Draft {
    /// `None` if the original stands.
    pub text: Option<String>,
    pub plan: Plan,
    /// One line for each settings or rule file that was skipped.
    pub warnings: Vec<String>,
    pub(super) context: Context,
    pub(super) job: Job,
    pub(super) storage: Storage,
    pub(super) fault: Option<Fault>,
    saving: Option<Saving>,
}

pub(super) enum Storage {
    NotAsked,
    Refused { refusal: Refusal, size: u64 },
    Pending(Box<Pending>),
}

pub(super) struct Pending {
    pub store: Store,
    pub content: Content,
    /// The result to give if storing fails.
    pub without_hint: Rendered,
}

pub struct Compaction {
    /// `None` if the original stands.
    pub text: Option<String>,
    pub plan: Plan,
    /// The id under which the full text was stored.
    pub stored: Option<String>,
    /// The keys of `--metadata`.
    pub metadata: Metadata,
    /// The draft's warnings, and one more if storing failed.
    pub warnings: Vec<String>,
}

impl Draft {
    pub(super) fn unchanged(context: &Context, job: &Job, plan: Plan, fault: Option<Fault>) -> Self {
        let (context, job) = (context.clone(), job.clone());
        Self { text: None, plan, warnings: Vec::new(), context, job, storage: Storage::NotAsked, fault, saving: None }
    }

    pub(super) fn compacted(
        context: &Context,
        job: &Job,
        status: Option<Status>,
        result: Rendered,
        storage: Storage,
        saving: Saving,
    ) -> Self {
        let mut draft = Self::unchanged(context, job, result.plan, None);
        draft.job.request.status = status;
        Self { text: result.text, storage, saving: Some(saving), ..draft }
    }

    /// The keys of `--metadata`, as they will be if storing succeeds.
    pub fn metadata(&self) -> Metadata {
        metadata::of(self)
    }

    /// Whether [`Self::commit`] will try to store the full text.
    pub fn will_store(&self) -> bool {
        matches!(self.storage, Storage::Pending(_))
    }

    /// Stores and counts. If storing fails, the text comes back without a hint.
    pub fn commit(mut self) -> Compaction {
        let stored = self.store();
        if let Storage::Refused { refusal: Refusal::Error(cause), .. } = &self.storage {
            self.warnings.push(format!("the full text was not stored: {cause}"));
        }
        if let (Some(saving), Some(text)) = (&self.saving, &self.text) {
            stats::record(&self.context, saving, text, stored.is_some());
        }
        Compaction { metadata: self.metadata(), text: self.text, plan: self.plan, stored, warnings: self.warnings }
    }

    fn store(&mut self) -> Option<String> {
        let Storage::Pending(pending) = &self.storage else { return None };
        let put = catch_unwind(AssertUnwindSafe(|| pending.store.put(&pending.content)));
        let Err(error) = put.unwrap_or_else(|_| Err(io::Error::other("internal error"))) else {
            return Some(pending.content.id.to_string());
        };
        Rendered { plan: self.plan, text: self.text } = pending.without_hint.clone();
        self.storage = Storage::Refused { refusal: error.into(), size: pending.content.text_bytes() };
        None
    }
}
