//! The logs that are measured. They are the same on every run.

use std::path::Path;

use anyhow::{Context as _, Result};
use serde::Deserialize;

/// The one line that a generated log must not lose.
pub const ERROR: &str = "error: the ledger volume went read-only";

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }

    pub fn word(&mut self) -> String {
        (0..4 + self.below(6)).map(|_| char::from(b'a' + self.below(26) as u8)).collect()
    }
}

#[derive(Clone, Deserialize)]
pub struct Log {
    pub command: String,
    pub must_keep: Vec<String>,
    #[serde(skip)]
    pub text: String,
}

impl Log {
    pub fn golden(name: &str) -> Result<Self> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../golden").join(name);
        let read = |file| std::fs::read_to_string(folder.join(file)).with_context(|| format!("cannot read {name}"));
        Ok(Self { text: read("output.txt")?, ..serde_json::from_str(&read("case.json")?)? })
    }

    /// 41 KB of `pytest -v` with one failure.
    pub fn pytest() -> Result<Self> {
        Self::golden("pytest--exception-group")
    }

    /// Grows to `bytes` by repeating what lies between the lines that hold `after` and `before`. The tests of each copy
    /// have their own names.
    pub fn grown(self, after: &str, before: &str, bytes: usize) -> Result<Self> {
        let lines: Vec<&str> = self.text.split_inclusive('\n').collect();
        let find = |mark| lines.iter().position(|line| line.contains(mark)).with_context(|| format!("no `{mark}`"));
        let (start, end) = (find(after)? + 1, find(before)?);
        let body = lines[start..end].concat();
        let (mut text, mut random) = (lines[..end].concat(), Random(1));
        while text.len() < bytes {
            text += &body.replace("test_", &format!("test_{}_", random.word()));
        }
        Ok(Self { text: text + &lines[end..].concat(), ..self })
    }

    /// A program that no rule knows, with its error in the middle.
    pub fn unknown(bytes: usize) -> Self {
        let text = format!("{}{ERROR}\n{}", routine(bytes / 2, 1), routine(bytes / 2, 2));
        Self { command: "./worker".into(), must_keep: vec![ERROR.into()], text }
    }
}

/// What a service prints while all is well: a few kinds of line, with values that vary.
pub fn routine(bytes: usize, seed: u64) -> String {
    let (mut text, mut random, mut clock) = (String::new(), Random(seed), 0);
    while text.len() < bytes {
        clock += random.below(40);
        let (id, amount) = (random.below(1 << 30), random.below(900));
        let message = match random.below(20) {
            0 => format!("WARN  [pool] connection {amount} was idle, reopening"),
            1..=3 => format!("DEBUG [cache] stored \"{}\" for {amount}s", random.word()),
            4..=9 => format!("INFO  [http] GET /api/orders/{id} 200 in {amount}ms"),
            10..=12 => format!("INFO  [files] wrote /srv/data/{}/{amount}.csv", random.word()),
            _ => format!("INFO  [queue] job {id:08x} done in {amount}ms"),
        };
        let (minute, second, milli) = (clock / 60_000 % 60, clock / 1000 % 60, clock % 1000);
        text += &format!("2026-03-14 09:{minute:02}:{second:02},{milli:03} {message}\n");
    }
    text
}
