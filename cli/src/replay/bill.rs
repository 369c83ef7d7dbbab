//! What requests cost, in units of a token's plain price, and what shares of that are in question.

use std::collections::BTreeMap;
use std::str::FromStr;

use super::PerLevel;
use super::topic::Topic;

/// What a token costs in each of its three roles. Only the ratios matter.
#[derive(Clone, Copy, serde::Serialize)]
pub struct Prices {
    pub uncached: f64,
    pub cached: f64,
    pub output: f64,
}

impl FromStr for Prices {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let price = |word: &str| word.trim().parse().ok().filter(|price: &f64| (0.0..1e9).contains(price));
        match text.split(',').map(price).collect::<Option<Vec<f64>>>().as_deref() {
            Some(&[uncached, cached, output]) if uncached > 0.0 => Ok(Self { uncached, cached, output }),
            _ => Err("give three numbers, none negative and the first above 0, such as 1.25,0.1,5"),
        }
    }
}

/// Of one request, or of many.
#[derive(Clone, Default)]
pub struct Bill {
    pub requests: u64,
    pub total: f64,
    /// What carrying results cost, in the order of [`Topic::ALL`].
    pub results: [f64; Topic::ALL.len()],
    pub saved: PerLevel<f64>,
    pub clearing: Clearing,
}

/// What clearing old results would have come to.
#[derive(Clone, Copy, Default)]
pub struct Clearing {
    /// What the requests would no longer have paid for the results.
    pub saved: f64,
    pub cache_cost: f64,
    pub fetch_cost: f64,
    pub results: u64,
    pub fetches: u64,
}

impl Clearing {
    fn add(&mut self, other: &Self) {
        self.saved += other.saved;
        self.cache_cost += other.cache_cost;
        self.fetch_cost += other.fetch_cost;
        self.results += other.results;
        self.fetches += other.fetches;
    }
}

impl Bill {
    pub fn add(&mut self, other: &Self) {
        self.requests += other.requests;
        self.total += other.total;
        self.clearing.add(&other.clearing);
        self.results.iter_mut().zip(other.results).for_each(|(sum, cost)| *sum += cost);
        self.saved.iter_mut().zip(other.saved).for_each(|(sum, saved)| *sum += saved);
    }

    pub fn results_share(&self) -> f64 {
        self.share(self.results.iter().sum())
    }

    pub fn topic_share(&self, topic: Topic) -> f64 {
        self.share(self.results[topic as usize])
    }

    pub fn level_share(&self, level: usize) -> f64 {
        self.share(self.saved[level])
    }

    /// Net.
    pub fn clearing_share(&self) -> f64 {
        self.share(self.clearing.saved - self.clearing.cache_cost - self.clearing.fetch_cost)
    }

    pub fn share(&self, part: f64) -> f64 {
        if self.total > 0.0 { part / self.total } else { 0.0 }
    }
}

/// Where the tokens of a request are from.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    Counted,
    /// The length of the conversation, which lacks the system prompt.
    #[default]
    Estimated,
}

#[derive(Default)]
pub struct Bills(BTreeMap<(&'static str, Basis), Bill>);

impl Bills {
    pub fn entry(&mut self, host: &'static str, basis: Basis) -> &mut Bill {
        self.0.entry((host, basis)).or_default()
    }

    /// The estimate serves only if the host counted nothing.
    pub fn of_host(&self, host: &'static str) -> (Basis, Bill) {
        let found = |basis| Some((basis, self.0.get(&(host, basis))?.clone()));
        found(Basis::Counted).or_else(|| found(Basis::Estimated)).unwrap_or_default()
    }

    /// Its counts are of every request, whether that has a count of tokens or not.
    pub fn clearing(&self) -> Clearing {
        let mut sum = Clearing::default();
        self.0.values().for_each(|bill| sum.add(&bill.clearing));
        sum
    }

    /// Of all requests that have counts, if any has.
    pub fn counted(&self) -> Option<Bill> {
        let mut sum = Bill::default();
        self.0.iter().filter(|((_, basis), _)| *basis == Basis::Counted).for_each(|(_, bill)| sum.add(bill));
        (sum.requests > 0).then_some(sum)
    }
}
