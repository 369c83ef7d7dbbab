//! A text of any size, held as repeated blocks.

use std::io::{self, Write};
use std::sync::Arc;

pub const MB: usize = 1_000_000;

#[derive(Clone, Default)]
pub struct Input(Vec<Arc<[u8]>>);

impl Input {
    pub fn of(text: impl AsRef<[u8]>) -> Self {
        Self::default().then(text)
    }

    pub fn then(mut self, text: impl AsRef<[u8]>) -> Self {
        self.0.push(text.as_ref().into());
        self
    }

    /// Adds whole copies of `unit`, as many as fit in `bytes`.
    pub fn fill(mut self, unit: impl AsRef<[u8]>, bytes: usize) -> Self {
        let unit = unit.as_ref();
        let (copies, per_block) = (bytes / unit.len(), MB.div_ceil(unit.len()));
        self.0.extend(std::iter::repeat_n(Arc::from(unit.repeat(per_block)), copies / per_block));
        self.then(unit.repeat(copies % per_block))
    }

    /// `middle` between two halves made of `unit`.
    pub fn around(middle: impl AsRef<[u8]>, unit: impl AsRef<[u8]>, bytes: usize) -> Self {
        Self::default().fill(&unit, bytes / 2).then(middle).fill(&unit, bytes / 2)
    }

    pub fn size(&self) -> usize {
        self.blocks().map(<[u8]>::len).sum()
    }

    pub fn blocks(&self) -> impl Iterator<Item = &[u8]> {
        self.0.iter().map(|block| &block[..])
    }

    pub fn write_to(&self, out: &mut impl Write) -> io::Result<()> {
        self.blocks().try_for_each(|block| out.write_all(block))
    }
}
