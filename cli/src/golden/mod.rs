//! Recorded outputs and their approved results.

mod case;
mod record;
mod store;
mod verdict;

use std::num::NonZero;

pub use case::{Case, FORMAT, Kind, PINNED};
pub use record::{MAX_SAMPLE_BYTES, read_sample, record};
pub use store::{Golden, Selection, default_folder, default_folders};
pub use verdict::{Breach, Change, Verdict};

/// `work` on each item, in order, spread over the machine's cores.
pub fn in_parallel<'i, I: Sync, O: Send>(items: &'i [I], work: impl Fn(&'i I) -> O + Sync) -> Vec<O> {
    let threads = std::thread::available_parallelism().map_or(1, NonZero::get);
    std::thread::scope(|scope| {
        let shares = items.chunks(items.len().div_ceil(threads).max(1));
        let workers: Vec<_> = shares.map(|share| scope.spawn(|| share.iter().map(&work).collect::<Vec<_>>())).collect();
        let results = workers.into_iter().map(|worker| worker.join());
        results.flat_map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}
