//! Searches for the keywords that wake a secret's pattern, in any case.

use std::sync::atomic::{AtomicUsize, Ordering};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use once_cell::sync::OnceCell;

/// The faster finder takes as long to build as a whole short run, which it wins back over about this many bytes.
const BYTES_BEFORE_FASTER: usize = 512 << 10;

pub struct Keywords {
    words: Vec<Box<[u8]>>,
    first: AhoCorasick,
    faster: OnceCell<Option<AhoCorasick>>,
    searched_bytes: AtomicUsize,
}

impl Keywords {
    pub fn new(words: &[&[u8]]) -> Option<Self> {
        let words: Vec<_> = words.iter().map(|&word| word.into()).collect();
        let first = finder(&words, AhoCorasickKind::ContiguousNFA)?;
        Some(Self { words, first, faster: OnceCell::new(), searched_bytes: 0.into() })
    }

    pub fn finder_for(&self, text: &[u8]) -> &AhoCorasick {
        if self.searched_bytes.fetch_add(text.len(), Ordering::Relaxed) < BYTES_BEFORE_FASTER {
            return &self.first;
        }
        self.faster.get_or_init(|| finder(&self.words, AhoCorasickKind::DFA)).as_ref().unwrap_or(&self.first)
    }
}

fn finder(words: &[Box<[u8]>], kind: AhoCorasickKind) -> Option<AhoCorasick> {
    AhoCorasick::builder().ascii_case_insensitive(true).kind(Some(kind)).build(words).ok()
}
