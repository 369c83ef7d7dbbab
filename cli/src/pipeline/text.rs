//! Opens, measures and decodes text that comes in chunks.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::Context as _;
use encoding_rs::{Decoder, Encoding, UTF_8, UTF_16BE, UTF_16LE};
use squelch_engine::Size;

use super::CHUNK;

/// How many bytes decide the encoding.
const SAMPLE: usize = 32;
/// The longest byte order mark.
const MARK: usize = 3;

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

/// Hands over the input as it arrives, after a [`Transcoder`], until it ends or `take` has had enough.
pub fn read_transcoded(mut input: impl BufRead, mut take: impl FnMut(&[u8]) -> ControlFlow<()>) -> io::Result<()> {
    let mut transcoder = Transcoder::default();
    loop {
        let chunk = match input.fill_buf() {
            Ok([]) => break,
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            chunk => chunk?,
        };
        let (length, mut flow) = (chunk.len(), ControlFlow::Continue(()));
        transcoder.push(chunk, &mut |text| flow = take(text));
        if flow.is_break() {
            return Ok(());
        }
        input.consume(length);
    }
    transcoder.finish(&mut |text| _ = take(text));
    Ok(())
}

/// The same as text, with U+FFFD for what is invalid.
pub fn read_text(input: impl BufRead, mut take: impl FnMut(&str) -> ControlFlow<()>) -> io::Result<()> {
    let (mut decoder, mut flow) = (UTF_8.new_decoder_without_bom_handling(), ControlFlow::Continue(()));
    read_transcoded(input, |bytes| {
        flow = take(&decode(&mut decoder, bytes, false));
        flow
    })?;
    if flow.is_continue() {
        _ = take(&decode(&mut decoder, &[], true));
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
        let (whole, last) = rest.split_at(
            rest.iter().rposition(|byte| *byte >= 0xc0).filter(|at| at + 4 > rest.len()).unwrap_or(rest.len()),
        );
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

/// Turns UTF-16 into UTF-8 and drops a byte order mark. Other bytes pass as they are.
pub enum Transcoder {
    Sampling(Vec<u8>),
    Plain,
    Utf16(Decoder),
}

impl Default for Transcoder {
    fn default() -> Self {
        Self::Sampling(Vec::new())
    }
}

impl Transcoder {
    pub fn push(&mut self, chunk: &[u8], take: &mut impl FnMut(&[u8])) {
        match self {
            Self::Plain => take(chunk),
            Self::Utf16(decoder) => take(decode(decoder, chunk, false).as_bytes()),
            Self::Sampling(sample) => {
                sample.extend_from_slice(chunk);
                // Without a NUL only a mark can say UTF-16, so a slow stream is not held up.
                if sample.len() >= SAMPLE || (sample.len() >= MARK && !sample.contains(&0)) {
                    self.decide(take);
                }
            }
        }
    }

    pub fn finish(mut self, take: &mut impl FnMut(&[u8])) {
        self.decide(take);
        if let Self::Utf16(decoder) = &mut self {
            take(decode(decoder, &[], true).as_bytes());
        }
    }

    fn decide(&mut self, take: &mut impl FnMut(&[u8])) {
        let Self::Sampling(sample) = self else { return };
        let sample = std::mem::take(sample);
        let (encoding, mark) =
            Encoding::for_bom(&sample).map_or((unmarked(&sample), 0), |(found, mark)| (Some(found), mark));
        *self = match encoding {
            Some(encoding) if encoding != UTF_8 => Self::Utf16(encoding.new_decoder_without_bom_handling()),
            _ => Self::Plain,
        };
        self.push(&sample[mark..], take);
    }
}

/// Windows tools write UTF-16 to a pipe without a mark; it shows as ASCII with a NUL beside each byte.
fn unmarked(sample: &[u8]) -> Option<&'static Encoding> {
    let pairs = sample.get(..SAMPLE)?.chunks(2);
    let is_text = |byte: u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace() || byte == 0x1b;
    let all = |text: usize| pairs.clone().all(|pair| is_text(pair[text]) && pair[1 - text] == 0);
    all(0).then_some(UTF_16LE).or_else(|| all(1).then_some(UTF_16BE))
}

/// Decodes one chunk, with U+FFFD for what is invalid.
pub fn decode(decoder: &mut Decoder, chunk: &[u8], is_last: bool) -> String {
    let mut text = String::with_capacity(decoder.max_utf8_buffer_length(chunk.len()).unwrap_or_default());
    // With that capacity, one call takes the whole chunk.
    let _ = decoder.decode_to_string(chunk, &mut text, is_last);
    text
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
