//! Plays saved conversations through the pipeline, to show what Squelch would save and what it would cost.

mod advice;
mod bill;
mod given;
mod json;
mod levels;
mod masked;
mod meter;
mod names;
mod numbers;
mod outcome;
mod player;
mod progress;
mod report;
mod show;
mod tally;
mod topic;
mod trial;

use std::sync::Mutex;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::SystemTime;

use anyhow::Context as _;
use squelch_engine::redact::redact;

pub use bill::Prices;
pub use json::json;
pub use numbers::Numbers;
pub use outcome::Outcome;
pub use report::Report;
pub use show::Comparison;

use crate::call::settings::Settings;
use crate::transcript::{Found, Transcript};
use numbers::Numbered;
use player::{Capture, Finding, Player, State};
use progress::Progress;
use tally::Tally;
use topic::Purposes;

/// A value for each level, the most careful first.
type PerLevel<T> = [T; 2];

/// Each thread holds a record and a few conversations, so more of them would cost more memory than they save time.
const MAX_THREADS: usize = 4;
/// Findings are handed over so many at a time, and so many of those batches may wait in each of so many files.
const BATCH: usize = 256;
const WAITING_BATCHES: usize = 64;
const WAITING_FILES: usize = 32;

pub struct Replay<'a> {
    pub settings: &'a Settings,
    pub prices: Prices,
    pub found: &'a Found,
    pub since: SystemTime,
}

impl Replay<'_> {
    /// Files are played side by side and added up in their order, so the outcome does not depend on timing.
    pub fn run(&self) -> Outcome {
        let transcripts = &self.found.transcripts;
        let progress = Progress::new(&self.settings.context, transcripts.iter().map(|file| file.bytes).sum());
        let mut tally = Tally::default();
        tally.files = transcripts.len() as u64;
        self.found.skipped.iter().for_each(|(path, skip)| tally.skip(skip.clone(), path.clone()));

        let (announce, announced) = sync_channel::<Receiver<Vec<Finding>>>(WAITING_FILES);
        let ahead = Mutex::new(transcripts.iter());
        std::thread::scope(|scope| {
            for _ in 0..std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS) {
                let (announce, ahead, progress) = (announce.clone(), &ahead, &progress);
                let next = move || {
                    let mut ahead = ahead.lock().ok()?;
                    let (transcript, (send, receive)) = (ahead.next()?, sync_channel(WAITING_BATCHES));
                    announce.send(receive).ok().map(|()| (transcript, send))
                };
                scope.spawn(move || self.work(next, progress));
            }
            drop(announce);
            for ((file, transcript), batches) in transcripts.iter().enumerate().zip(announced) {
                batches.into_iter().flatten().for_each(|finding| tally.add(file, transcript, finding));
            }
        });
        Outcome::new(tally, self.settings.catalog())
    }

    fn work<'t>(&self, next: impl Fn() -> Option<(&'t Transcript, SyncSender<Vec<Finding>>)>, progress: &Progress) {
        let mut purposes = Purposes::default();
        while let Some((transcript, send)) = next() {
            let mut batch = Vec::new();
            self.play(transcript, progress, &mut purposes, None, &mut |finding| {
                batch.push(finding);
                if batch.len() == BATCH {
                    send.send(std::mem::take(&mut batch)).ok();
                }
            });
            send.send(batch).ok();
        }
    }

    /// The result with this number, from a second reading of its conversation.
    pub fn compare(&self, numbers: &Numbers, number: usize) -> anyhow::Result<Comparison> {
        let (wanted, mut lost) = (numbers.get(number)?, Vec::new());
        let mut note = |finding| match finding {
            Finding::Lost { source, mut lead, .. } if source.fingerprint == wanted.fingerprint => {
                lead.name = redact(self.settings.catalog(), &lead.name);
                lost.extend(wanted.lost.contains(&names::key(lead.name.as_str())).then_some(lead));
            }
            _ => {}
        };
        let capture = self.found.transcripts.iter().find(|file| file.path == wanted.path).and_then(|transcript| {
            let progress = Progress::new(&self.settings.context, transcript.bytes);
            self.play(transcript, &progress, &mut Purposes::default(), Some(wanted), &mut note)
        });
        let gone = || format!("result {number} is no longer in {}; replay again without --show", wanted.path.display());
        Ok(Comparison::new(number, &wanted.path, capture.with_context(gone)?, &lost))
    }

    fn play(
        &self,
        transcript: &Transcript,
        progress: &Progress,
        purposes: &mut Purposes,
        wanted: Option<&Numbered>,
        tell: &mut dyn FnMut(Finding),
    ) -> Option<Capture> {
        let (settings, prices, host, path) = (self.settings, self.prices, transcript.reader.host, &transcript.path);
        let mut player =
            Player { settings, prices, host, path, progress, purposes, tell, wanted, state: State::default() };
        transcript.read(self.since, &mut player);
        player.finish()
    }
}
