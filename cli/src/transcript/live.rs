//! Reads the end of a transcript that its host is still writing, with one JSON record to a line.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::Path;

use serde_json::Value;

const BUFFER_BYTES: usize = 64 << 10;

pub struct Live {
    file: BufReader<File>,
    /// Where the next record starts.
    offset: u64,
}

impl Live {
    pub fn from_start(path: &Path) -> io::Result<Self> {
        Ok(Self { file: BufReader::with_capacity(BUFFER_BYTES, File::open(path)?), offset: 0 })
    }

    /// Starts at the first whole record in the last `bytes`, since a transcript can grow to gigabytes.
    pub fn tail(path: &Path, bytes: u64) -> io::Result<Self> {
        let mut live = Self::from_start(path)?;
        if let Some(before) = live.file.get_ref().metadata()?.len().saturating_sub(bytes).checked_sub(1) {
            live.offset = live.file.seek(SeekFrom::Start(before))? + live.file.skip_until(b'\n')? as u64;
        }
        Ok(live)
    }

    pub fn is_at_start(&self) -> bool {
        self.offset == 0
    }

    /// The records so far whose line is `wanted`. That spares parsing the others. A damaged one is passed over.
    pub fn records(self, wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = Value> {
        self.file.split(b'\n').map_while(Result::ok).filter_map(move |line| {
            let line = String::from_utf8_lossy(&line);
            wanted(&line).then(|| serde_json::from_str(&line).ok())?
        })
    }

    /// Hands over each line that is new. False if the last is still being written. One that `take` refuses comes again.
    pub fn catch_up(&mut self, mut take: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<bool> {
        let mut line = Vec::new();
        self.file.seek(SeekFrom::Start(self.offset))?;
        while self.file.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            take(&line)?;
            self.offset += line.len() as u64;
            line.clear();
        }
        Ok(line.is_empty())
    }
}
