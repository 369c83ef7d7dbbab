//! Opens, decodes and measures text.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read};
use std::path::Path;

use anyhow::Context as _;
use encoding_rs_io::DecodeReaderBytesBuilder;
use squelch_engine::Size;

use crate::system::spool::CHUNK;

/// A command's input: the file, or stdin without one or for `-`.
pub fn open(file: Option<&Path>) -> anyhow::Result<BufReader<Box<dyn Read>>> {
    let reader: Box<dyn Read> = match file.filter(|path| path.as_os_str() != "-") {
        None => Box::new(io::stdin().lock()),
        Some(path) => {
            let opened = if path.is_dir() { Err(ErrorKind::IsADirectory.into()) } else { File::open(path) };
            Box::new(opened.with_context(|| format!("cannot read {}", path.display()))?)
        }
    };
    Ok(BufReader::with_capacity(CHUNK, reader))
}

/// Turns what a byte order mark announces into UTF-8, and drops the mark. Other bytes pass as they are.
pub fn decoded(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// The same with U+FFFD for what is not UTF-8. Each read gives whole characters.
pub fn unicode(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().encoding(Some(encoding_rs::UTF_8)).bom_override(true).build(bytes)
}

/// A file's text as editors and shells really save it, with LF line ends.
pub fn read(path: &Path) -> io::Result<String> {
    Ok(io::read_to_string(unicode(File::open(path)?))?.replace("\r\n", "\n"))
}

/// One read, which a signal does not end.
pub fn read_chunk(reader: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
    loop {
        match reader.read(buffer) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            read => return read,
        }
    }
}

/// Hands over all of the input as it arrives.
pub fn each_chunk(mut reader: impl Read, mut take: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
    let mut buffer = vec![0; CHUNK];
    while let length @ 1.. = read_chunk(&mut reader, &mut buffer)? {
        take(&buffer[..length])?;
    }
    Ok(())
}

/// Adds up to `Size::of` the whole text, wherever its chunks end.
#[derive(Default)]
pub struct Meter {
    chars: u64,
    newlines: u64,
    unended: bool,
    /// The last character so far, which the next chunk may complete.
    last: Vec<u8>,
}

impl Meter {
    pub fn push(&mut self, chunk: &[u8]) {
        let Some(&end) = chunk.last() else { return };
        self.unended = end != b'\n';
        let is_start = |byte: &u8| byte & 0xc0 != 0x80;
        let (completion, rest) = chunk.split_at(chunk.iter().position(is_start).unwrap_or(chunk.len()));
        self.last.extend_from_slice(completion);
        if rest.is_empty() && self.last.len() < 4 {
            return;
        }
        let mut last_three = rest.len().saturating_sub(3)..rest.len();
        let (whole, last) = rest.split_at(last_three.rfind(|&at| rest[at] >= 0xc0).unwrap_or(rest.len()));
        for part in [&std::mem::replace(&mut self.last, last.to_vec()), whole] {
            self.count(part);
        }
    }

    fn count(&mut self, part: &[u8]) {
        let size = Size::of(part);
        self.chars += size.chars;
        self.newlines += size.lines - u64::from(part.last().is_some_and(|&byte| byte != b'\n'));
    }

    pub fn size(&self) -> Size {
        let held_newlines = self.last.iter().filter(|&&byte| byte == b'\n').count() as u64;
        Size {
            chars: self.chars + Size::of(&self.last).chars,
            lines: self.newlines + held_newlines + u64::from(self.unended),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn the_meter_agrees_with_the_whole_text(
            text in prop::collection::vec(prop::sample::select(&b"a\n\xc3\xa9\xe2\x82\xf0\x9f\xff"[..]), 0..24),
            step in 1..6usize,
        ) {
            let mut meter = Meter::default();
            text.chunks(step).for_each(|chunk| meter.push(chunk));
            prop_assert_eq!(meter.size(), Size::of(&text));
        }
    }
}
