//! Prices each request of one conversation, and the results that it carries.
//!
//! A cache holds the start of a request. So a result is paid for as uncached as far as it lies in the uncached end.

use std::ops::RangeInclusive;

use super::PerLevel;
use super::bill::{Basis, Bill, Clearing, Prices};
use super::topic::Topic;
use crate::clearing::Moment;
use crate::config::context::Context;
use crate::transcript::{Speaker, Tokens};

/// Holds until the conversation's own counts say better. Providers range from 2.7 to 3.7 on code.
const BYTES_PER_TOKEN: f64 = 3.3;
/// The growth of a request tells the size of its new results in tokens only if they have so many bytes.
const SAMPLE_BYTES: f64 = 8_000.0;
/// Outside these, the host has added or dropped something else as well.
const LIKELY_BYTES_PER_TOKEN: RangeInclusive<f64> = 1.5..=6.0;
/// What the model writes to make one call.
const CALL_TOKENS: f64 = 100.0;
/// Where there are no counts, a cache is taken to last this long.
const CACHE_SECONDS: f64 = 300.0;
/// No context holds more results or bytes, and a transcript that marks no compaction must not grow without end.
const MAX_CARRIED: usize = 5_000;
const MAX_BYTES: f64 = 5e6;

/// A result in the context.
struct Carried {
    topic: Topic,
    bytes: f64,
    /// The part of it that each level takes off.
    saved: PerLevel<f64>,
    /// Known from the first request that carries it.
    start: f64,
    tokens: f64,
    /// The part of it that clearing takes off. It is negative once the result is back beside its marker.
    cleared: f64,
    /// Where it has entered again, if it was fetched.
    start_again: Option<f64>,
}

/// A request whose count may yet come.
struct Open {
    id: String,
    fingerprint: u64,
    tokens: Option<Tokens>,
    /// How many results it carries.
    results: usize,
    pause: Option<f64>,
    follows_user: bool,
    bytes_sent: f64,
    bytes_written: f64,
}

pub struct Priced {
    pub fingerprint: u64,
    pub basis: Basis,
    pub bill: Bill,
}

#[derive(Default)]
struct Window {
    results: Vec<Carried>,
    /// How many of them a request has carried.
    placed: usize,
    bytes: f64,
    /// The tokens of the last request with its reply.
    size: f64,
    /// The same, but never shrinking, since a host may drop old reasoning without a word.
    end: f64,
    /// The results that were cleared or fetched since a request was last priced, the former with their markers' bytes.
    cleared: Vec<(usize, f64)>,
    fetched: Vec<usize>,
}

pub struct Meter {
    prices: Prices,
    basis: Basis,
    context: Window,
    open: Option<Open>,
    time: Option<f64>,
    has_user_written: bool,
    /// The bytes of some results, and their tokens.
    sample: (f64, f64),
}

impl Meter {
    pub fn new(prices: Prices) -> Self {
        let (basis, context, open, time, has_user_written) = Default::default();
        Self {
            prices,
            basis,
            context,
            open,
            time,
            has_user_written,
            sample: (SAMPLE_BYTES, SAMPLE_BYTES / BYTES_PER_TOKEN),
        }
    }

    pub fn is_replying(&self, id: &str) -> bool {
        !id.is_empty() && self.open.as_ref().is_some_and(|open| open.id == id)
    }

    /// The last request must have been closed.
    pub fn open(&mut self, id: &str, fingerprint: u64, time: Option<f64>) {
        let pause = time.zip(self.time).map(|(now, then)| now - then);
        self.time = time.or(self.time);
        self.open = Some(Open {
            id: id.into(),
            fingerprint,
            tokens: None,
            results: self.context.results.len(),
            pause,
            follows_user: std::mem::take(&mut self.has_user_written),
            bytes_sent: self.context.bytes,
            bytes_written: 0.0,
        });
    }

    pub fn count(&mut self, tokens: Tokens) {
        if let Some(open) = &mut self.open {
            (open.tokens, self.basis) = (Some(tokens), Basis::Counted);
        }
    }

    pub fn wrote(&mut self, speaker: Speaker, text: &str) {
        self.context.bytes += text.len() as f64;
        match (speaker, &mut self.open) {
            (Speaker::Model, Some(open)) => open.bytes_written += text.len() as f64,
            (Speaker::Model, None) => {}
            (Speaker::User, _) => self.has_user_written = true,
        }
    }

    /// `shortened` has what each level made of it.
    pub fn shown(&mut self, topic: Topic, output: &str, shortened: PerLevel<Option<&str>>) {
        let bytes = output.len() as f64;
        let saved = shortened.map(|text| text.map_or(0.0, |text| 1.0 - text.len() as f64 / bytes.max(1.0)));
        self.context.bytes += bytes;
        self.context.results.push(Carried {
            topic,
            bytes,
            saved,
            start: 0.0,
            tokens: 0.0,
            cleared: 0.0,
            start_again: None,
        });
    }

    /// Whether the open request is one at which results may be cleared.
    pub fn moment(&self, context: &Context) -> Option<Moment> {
        self.open.as_ref().and_then(|open| Moment::of(context, open.pause, open.follows_user))
    }

    pub fn clear(&mut self, index: usize, marker_bytes: usize) {
        self.context.cleared.push((index, marker_bytes as f64));
    }

    pub fn fetch(&mut self, index: usize) {
        self.context.fetched.push(index);
    }

    pub fn is_overfull(&self) -> bool {
        self.context.results.len() > MAX_CARRIED || self.context.bytes > MAX_BYTES
    }

    /// For a compaction. The last request must have been closed.
    pub fn forget(&mut self) {
        self.context = Window::default();
    }

    /// What one more call would cost now, without its result.
    pub fn turn(&self) -> (Basis, f64) {
        let counted = self.open.as_ref().and_then(|open| open.tokens);
        let size = counted.map_or(self.context.size, |tokens| (tokens.uncached + tokens.cached) as f64);
        (self.basis, size * self.prices.cached + CALL_TOKENS * self.prices.output)
    }

    /// `None` also for a request without a count among others that have one, since that failed.
    pub fn close(&mut self) -> Option<Priced> {
        let open = self.open.take()?;
        let [uncached, cached, output] = match open.tokens {
            Some(Tokens { uncached, cached, output }) => [uncached, cached, output].map(|count| count as f64),
            None if self.basis == Basis::Counted => return None,
            None => self.estimate(&open),
        };
        let (input, prices) = (uncached + cached, self.prices);
        let end = self.place(&open, input);
        (self.context.size, self.context.end) = (input + output, end + output);

        let total = uncached * prices.uncached + cached * prices.cached + output * prices.output;
        let cached_to = end * cached / input;
        let mut bill = Bill { requests: 1, total, clearing: self.apply_clearing(cached_to), ..Bill::default() };
        let results = &self.context.results[..open.results];
        // A host may have dropped results unannounced, and they cannot cost more than the request did.
        let present = (input / results.iter().map(|result| result.tokens).sum::<f64>()).min(1.0);
        for result in results {
            let in_cache = (cached_to - result.start).clamp(0.0, result.tokens);
            let cost = present * (in_cache * prices.cached + (result.tokens - in_cache) * prices.uncached);
            bill.results[result.topic as usize] += cost;
            bill.saved.iter_mut().zip(result.saved).for_each(|(saved, part)| *saved += cost * part);
            bill.clearing.saved += cost * result.cleared;
        }
        self.apply_fetches(input, &mut bill.clearing);
        Some(Priced { fingerprint: open.fingerprint, basis: self.basis, bill })
    }

    /// What the cache held past the first cleared result has to be written again, as far as it stays.
    fn apply_clearing(&mut self, cached_to: f64) -> Clearing {
        let Window { results, cleared, .. } = &mut self.context;
        let (mut first, count) = (f64::MAX, cleared.len() as u64);
        for (index, marker_bytes) in cleared.drain(..) {
            let result = &mut results[index];
            first = first.min(result.start_again.take().unwrap_or(result.start));
            result.cleared = result.cleared.min(0.0) + 1.0 - marker_bytes / result.bytes;
        }
        let later = results.iter().filter(|result| result.start >= first);
        let gone: f64 = later.map(|it| (cached_to - it.start).clamp(0.0, it.tokens) * it.cleared).sum();
        let rewritten = (cached_to - first - gone).max(0.0);
        Clearing {
            cache_cost: rewritten * (self.prices.uncached - self.prices.cached),
            results: count,
            ..Clearing::default()
        }
    }

    /// A fetch costs a turn, and the whole result enters again. From then on it is carried as if it had stayed.
    fn apply_fetches(&mut self, input: f64, clearing: &mut Clearing) {
        let (Window { results, fetched, end, .. }, prices) = (&mut self.context, self.prices);
        for index in fetched.drain(..) {
            let size = (input - results.iter().map(|result| result.tokens * result.cleared).sum::<f64>()).max(0.0);
            let result = &mut results[index];
            (result.cleared, result.start_again) = (result.cleared - 1.0, Some(*end));
            clearing.fetch_cost += size * prices.cached + CALL_TOKENS * prices.output + result.tokens * prices.uncached;
            clearing.fetches += 1;
        }
    }

    fn estimate(&self, open: &Open) -> [f64; 3] {
        let input = (open.bytes_sent / BYTES_PER_TOKEN).max(1.0);
        let cached =
            if open.pause.is_none_or(|pause| pause < CACHE_SECONDS) { self.context.size.min(input) } else { 0.0 };
        [input - cached, cached, open.bytes_written / BYTES_PER_TOKEN]
    }

    /// Puts the results that are new in this request at its end, and says where that is.
    fn place(&mut self, open: &Open, input: f64) -> f64 {
        let Window { results, placed, size, end, .. } = &mut self.context;
        let new = &mut results[std::mem::replace(placed, open.results)..open.results];
        let (bytes, growth) = (new.iter().map(|result| result.bytes).sum::<f64>(), input - *size);
        let is_alone = *size > 0.0 && !open.follows_user;
        if is_alone && bytes >= SAMPLE_BYTES && LIKELY_BYTES_PER_TOKEN.contains(&(bytes / growth)) {
            self.sample = (self.sample.0 + bytes, self.sample.1 + growth);
        }
        let per_byte = self.sample.1 / self.sample.0;
        let mut next = *end + (growth - bytes * per_byte).max(0.0);
        for result in new {
            (result.start, result.tokens) = (next, result.bytes * per_byte);
            next += result.tokens;
        }
        next
    }
}
