//! A result before and after its evidence and statistics are written.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use squelch_engine::fold::Folded;
use squelch_engine::redact::redact;
use squelch_engine::{Note, Reason};

use super::folding::{self, Passed};
use super::job::Job;
use super::last_run;
use super::reruns::Run;
use crate::call::compaction::{Compaction, Refusal, Stored};
use crate::call::settings::Settings;
use crate::call::{Delivery, ToolCall};
use crate::evidence::{Content, Given, Store};
use crate::stats;

/// A result whose evidence and statistics are not yet written, so that dropping it leaves nothing behind.
pub struct Draft {
    /// As it will be if storing succeeds.
    pub result: Compaction,
    pub call: ToolCall,
    pub delivery: Delivery,
    /// The text that the reply puts before and after the result.
    pub surround: (String, String),
    settings: Settings,
    runs: Vec<Run>,
    records: Vec<Pending>,
    /// The result to give if storing fails; `None` for the original.
    if_unstored: Option<Vec<u8>>,
    /// The result as its records keep it, if it has a secret to mask.
    masked: Option<String>,
    folds: Vec<Folded>,
    /// What the model is given if the original stands.
    pub(super) passed: Passed,
}

/// A record that a result names, and that is not yet in its store.
pub(super) struct Pending {
    pub store: Store,
    pub content: Content,
}

impl Draft {
    pub(super) fn new(job: &Job, result: Compaction) -> Self {
        Self {
            result: Compaction {
                status: job.status.clone(),
                warnings: job.settings.warnings(),
                spelling: job.frame().spelling,
                ..result
            },
            call: job.call.clone(),
            delivery: job.delivery.clone(),
            settings: job.settings.clone(),
            surround: Default::default(),
            runs: Vec::new(),
            records: Vec::new(),
            if_unstored: None,
            masked: None,
            folds: Vec::new(),
            passed: Passed::default(),
        }
    }

    pub(super) fn with(
        self,
        runs: Vec<Run>,
        folds: Vec<Folded>,
        records: Vec<Pending>,
        if_unstored: Option<Vec<u8>>,
        masked: Option<String>,
    ) -> Self {
        Self { runs, folds, records, if_unstored, masked, ..self }
    }

    /// The result without its hint, which names a record and the place of this program.
    pub fn without_hint(&self) -> Option<&[u8]> {
        self.if_unstored.as_ref().or(self.result.bytes.as_ref()).map(Vec::as_slice)
    }

    /// Lets the original stand after all.
    pub fn withdraw(&mut self) {
        self.result.withdraw(&Reason::NoGain);
        self.result.stored = Stored::NotAsked;
        (self.result.closing, self.result.delivered, self.records, self.folds) = Default::default();
    }

    /// Stores and counts. If storing fails, the result comes back without a hint.
    pub fn commit(mut self) -> Compaction {
        self.store();
        self.remember();
        if let Stored::Refused { refusal: Refusal::Error(cause), .. } = &self.result.stored {
            self.result.warnings.push(format!("the full text was not stored: {cause}"));
        }
        stats::record(&self.settings, &self.call, &self.delivery, &self.result);
        self.result
    }

    /// The result, as if it had been given. The conversation remembers it, but nothing is stored or counted.
    pub fn rehearse(self) -> Compaction {
        self.remember();
        self.result
    }

    /// Updates what the conversation has seen.
    fn remember(&self) {
        let known: Vec<_> = self.runs.iter().filter_map(Run::known_failures).collect();
        last_run::remember(&self.settings, &self.call, &known);
        let result = self.result.bytes.as_deref();
        folding::remember(&self.settings, &self.call, &self.delivery, result, &self.passed, &self.folds);
    }

    /// Lets each record tell of the result that names it.
    fn give(&mut self) {
        let Some(text) = self.result.text().filter(|_| !self.records.is_empty()) else { return };
        let mask = |text: &str| redact(self.settings.catalog(), text);
        let mask_path = |path: PathBuf| mask(&path.to_string_lossy());
        let context = &*self.settings.context;
        let context = self.call.cwd.as_ref().map_or_else(|| context.clone(), |folder| context.in_folder(folder));
        let (after, text) = (text.chars().count() as u64, self.masked.take().unwrap_or_else(|| text.into_owned()));
        let text = match &self.surround {
            (head, foot) if head.is_empty() && foot.is_empty() => text,
            (head, foot) => format!("{}{}{}", mask(head), text.strip_suffix('\n').unwrap_or(&text), mask(foot)),
        };
        let given = Given {
            at: jiff::Timestamp::now().as_millisecond(),
            host: mask(&self.delivery.source),
            folder: context.current_dir().map(|folder| mask_path(folder).into()),
            project: context.project_dir().map(mask_path),
            tool: self.call.tool.clone().filter(|_| self.call.command.is_empty()),
            piped_in: None,
            before: self.result.input().chars,
            after,
            text: Some(text),
        };
        let line = mask(&self.call.command);
        self.records.iter_mut().for_each(|record| record.content.give(&given, &line));
    }

    fn store(&mut self) {
        let put = || {
            self.give();
            self.records.iter().try_for_each(|record| record.store.put(&record.content))
        };
        let stored = catch_unwind(AssertUnwindSafe(put)).unwrap_or_else(|_| Err(io::Error::other("internal error")));
        let Err(error) = stored else { return };
        let result = &mut self.result;
        (result.bytes, self.folds) = (self.if_unstored.take(), Vec::new());
        result.closing = std::mem::take(&mut result.closing).into_iter().filter_map(Note::without_record).collect();
        result.stored = Stored::Refused { refusal: error.into(), bytes: self.records[0].content.text_bytes() };
        if result.bytes.is_none() {
            result.withdraw(&Reason::NoWayBack);
        }
    }
}

/// Commits the drafts of one event, and gives the host's reply for them. `None` leaves the host's own result.
///
/// `encode` sees the results in order. If it cannot deliver them, those that were changed are neither stored nor counted.
pub fn deliver<T>(drafts: Vec<Draft>, mut encode: impl FnMut(&[Compaction]) -> Option<T>) -> Option<T> {
    let promised: Vec<Compaction> = drafts.iter().map(|draft| draft.result.clone()).collect();
    let reply = promised.iter().any(|result| result.bytes.is_some()).then(|| encode(&promised)).flatten();
    let reaches_model = |draft: &Draft| reply.is_some() || draft.result.bytes.is_none();
    let results: Vec<Compaction> = drafts.into_iter().filter(reaches_model).map(Draft::commit).collect();
    let is_as_promised =
        |(now, then): (&Compaction, &Compaction)| now.bytes == then.bytes && now.warnings == then.warnings;
    if reply.is_none() || results.iter().zip(&promised).all(is_as_promised) { reply } else { encode(&results) }
}
