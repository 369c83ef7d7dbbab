//! Times recall among 100,000 memories, all in one scope: `cargo bench --bench memory`.
//!
//! A recall opens the database, ranks, reads ten records and closes it, as a tool call does. "Cold" adds the start of
//! `squelch memory recall`. The run fails if a median misses the target.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use squelch::config::context::profile_data_dir;
use squelch::memory::embedded::Embedded;
use squelch::memory::identity::Scope;
use squelch::memory::record::{Backend, Draft, Query, first_chars};
use squelch::memory::store::MAX_QUERY_CHARS;

const MEMORIES: usize = 100_000;
const VOCABULARY: usize = 30_000;
const IDEOGRAPHS: usize = 3000;
const RUNS: usize = 31;
const TARGET: Duration = Duration::from_millis(20);

/// Text whose words follow Zipf's law, as real text does. It is the same on every run.
struct Writer(u64);

impl Writer {
    fn rank(&mut self, ranks: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (ranks as f64).powf((self.0 >> 11) as f64 / (1_u64 << 53) as f64) as usize
    }

    fn words(&mut self, count: usize) -> String {
        (0..count).map(|_| format!("word{} ", self.rank(VOCABULARY))).collect()
    }

    fn ideographs(&mut self, count: usize) -> String {
        (0..count).map(|_| ideograph(self.rank(IDEOGRAPHS))).collect()
    }

    /// One memory in five is Chinese, and one in twenty is as long as a captured turn.
    fn memory(&mut self, number: usize) -> Draft {
        let content = match number % 20 {
            0 => format!("The service {}", self.words(300)),
            1..=4 => self.ideographs(40),
            _ => format!("The service {}", self.words(25)),
        };
        Draft { content, ..Draft::default() }
    }
}

fn ideograph(rank: usize) -> char {
    char::from_u32(0x4e00 + rank as u32).unwrap_or('一')
}

fn median(mut run: impl FnMut() -> anyhow::Result<()>) -> anyhow::Result<Duration> {
    let mut times = Vec::new();
    for _ in 0..RUNS {
        let started = Instant::now();
        run()?;
        times.push(started.elapsed());
    }
    times.sort();
    Ok(times[RUNS / 2])
}

fn main() -> anyhow::Result<()> {
    let home = tempfile::tempdir()?;
    let store = Embedded::new(&profile_data_dir(home.path()));
    let scope = Scope { project: "bench".into(), agent_id: "bench".into() };
    let mut writer = Writer(1);
    store.save_all(&scope, &(0..MEMORIES).map(|number| writer.memory(number)).collect::<Vec<_>>())?;

    let queries = [
        ("a rare word", "word20000".to_owned()),
        ("a word in 80% of memories", "service".into()),
        ("five of the commonest words", "service word1 word2 word3 word4".into()),
        ("a question", "what does the service do with word12, word340 and word2500?".into()),
        ("the commonest ideograph", ideograph(1).into()),
        ("a Chinese sentence", writer.ideographs(15)),
        ("common words that never meet", format!("service word1 {}{}", ideograph(1), ideograph(1))),
        ("2,000 characters", first_chars(&writer.words(400), MAX_QUERY_CHARS).into()),
    ];
    let mut out = std::io::stdout();
    writeln!(out, "{MEMORIES} memories, {} MB; medians of {RUNS} runs", store.path().metadata()?.len() >> 20)?;
    let mut slowest = Duration::ZERO;
    for (name, text) in queries {
        let query = Query { text, limit: 10, layer: None };
        let warm = median(|| {
            anyhow::ensure!(!store.search(&scope, &query)?.is_empty(), "{name} found nothing");
            Ok(())
        })?;
        let mut command = Command::new(env!("CARGO_BIN_EXE_squelch"));
        command.env_clear().env("HOME", home.path()).env("HERMES_HOME", home.path()).stdout(Stdio::null());
        command.args(["memory", "recall", "--project", &scope.project, "--agent-id", &scope.agent_id, &query.text]);
        let cold = median(|| {
            anyhow::ensure!(command.status()?.success(), "{name} failed");
            Ok(())
        })?;
        writeln!(out, "{name:<30} {warm:>8.1?}   cold {cold:>8.1?}")?;
        slowest = slowest.max(warm);
    }
    anyhow::ensure!(slowest < TARGET, "the slowest recall took {slowest:.1?}, and the target is {TARGET:?}");
    Ok(())
}
