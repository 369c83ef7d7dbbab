//! Holds bytes for later, in memory while they are few and then in a file without a name.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

/// The most bytes held in memory. Two spools and the engine together stay well under 64 MB.
pub const MEMORY: usize = 10 * 1024 * 1024;
/// Past this, all of the memory is set aside at once, since doubling would overshoot it.
const SMALL: usize = 512 * 1024;
/// The size of one read, here and from every source.
pub const CHUNK: usize = 64 * 1024;
/// Stands for each line that was dropped, and for the lost part of one, so that the others keep their numbers.
const DROPPED: &[u8] = b"[not kept]\n";

#[derive(Default)]
pub struct Spool {
    memory: Vec<u8>,
    /// Private and unlinked, so that not even `kill -9` leaves it behind.
    file: Option<File>,
    len: u64,
    dropped_bytes: u64,
    /// In order.
    holes: Vec<Hole>,
    /// How many each whole or begun [`CHUNK`] of the held bytes has, so that lines are found without reading them all.
    line_ends: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Hole {
    /// The bytes that are held before it.
    at: u64,
    line_ends: u64,
}

impl Spool {
    /// Of all that was pushed.
    pub fn len(&self) -> u64 {
        self.len + self.dropped_bytes
    }

    pub fn held_len(&self) -> u64 {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// After an error the spool still holds what it held before, and takes no more.
    pub fn push(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.file.is_none() && self.memory.len() + bytes.len() > MEMORY {
            let mut file = unlinked_file()?;
            file.write_all(&self.memory)?;
            (self.file, self.memory) = (Some(file), Vec::new());
        }
        if self.file.is_none() && self.memory.len() + bytes.len() > SMALL.max(self.memory.capacity()) {
            self.memory.reserve_exact(MEMORY - self.memory.len());
        }
        match &mut self.file {
            Some(file) => file.write_all(bytes)?,
            None => self.memory.extend_from_slice(bytes),
        }
        let (first, rest) = bytes.split_at(bytes.len().min((chunk_end(self.len) - self.len) as usize));
        for part in std::iter::once(first).chain(rest.chunks(CHUNK)) {
            let index = (self.len / CHUNK as u64) as usize;
            self.line_ends.resize(index + 1, 0);
            self.line_ends[index] += memchr::memchr_iter(b'\n', part).count() as u32;
            self.len += part.len() as u64;
        }
        Ok(())
    }

    /// Reads everything, from the start, with a stand-in for each line that was dropped.
    pub fn reader(&self) -> impl Read {
        Reader { spool: self, offset: 0, holes: &self.holes, filled: 0 }
    }

    /// Reads only what is held.
    pub fn held(&self) -> impl Read {
        Reader { spool: self, offset: 0, holes: &[], filled: 0 }
    }

    /// Where the lines with these numbers, which are sorted, start in what is held. A dropped one starts at its hole.
    pub fn find_lines(&self, numbers: &[u64]) -> io::Result<Vec<u64>> {
        self.find(numbers, &self.holes)
    }

    /// The same for numbers that count only what is held.
    pub fn find_held_lines(&self, numbers: &[u64]) -> io::Result<Vec<u64>> {
        self.find(numbers, &[])
    }

    fn find(&self, numbers: &[u64], holes: &[Hole]) -> io::Result<Vec<u64>> {
        let (mut buffer, mut holes) = (vec![0; CHUNK], holes.iter().peekable());
        let (mut starts, mut at, mut number) = (Vec::new(), 0, 1);
        while starts.len() < numbers.len() && at < self.len {
            number += holes.next_if(|hole| hole.at == at).map_or(0, |hole| hole.line_ends);
            let end = holes.peek().map_or(self.len, |hole| hole.at).min(chunk_end(at));
            let last = number + self.count_line_ends(at..end, &mut buffer)?;
            if numbers[starts.len()] <= last {
                let later = memchr::memchr_iter(b'\n', self.read(at..end, &mut buffer)?).map(|end| at + end as u64 + 1);
                for (start, number) in std::iter::once(at).chain(later).zip(number..) {
                    while numbers.get(starts.len()).is_some_and(|&wanted| wanted <= number) {
                        starts.push(start);
                    }
                }
            }
            (at, number) = (end, last);
        }
        Ok(starts)
    }

    /// Drops what is held outside `ranges`, which are sorted and apart. After an error nothing has changed.
    pub fn keep_only(&mut self, ranges: &[Range<u64>]) -> io::Result<()> {
        let (mut thin, mut holes, mut buffer) = (Self::default(), self.holes.iter().peekable(), vec![0; CHUNK]);
        let mut at = 0;
        while at < self.len {
            let range = ranges.get(ranges.partition_point(|range| range.end <= at)).unwrap_or(&(u64::MAX..u64::MAX));
            let is_kept = range.start <= at;
            let next_hole = holes.peek().map_or(self.len, |hole| hole.at);
            let end = next_hole.min(if is_kept { range.end } else { range.start }).min(chunk_end(at));
            match is_kept {
                true => thin.push(self.read(at..end, &mut buffer)?)?,
                false => thin.drop_lines(self.count_line_ends(at..end, &mut buffer)?),
            }
            at = end;
            holes.next_if(|hole| hole.at == at).into_iter().for_each(|hole| thin.drop_lines(hole.line_ends));
        }
        *self = Self { dropped_bytes: self.len() - thin.len, ..thin };
        Ok(())
    }

    fn read<'b>(&self, range: Range<u64>, buffer: &'b mut [u8]) -> io::Result<&'b [u8]> {
        let part = &mut buffer[..(range.end - range.start) as usize];
        Reader { spool: self, offset: range.start, holes: &[], filled: 0 }.read_exact(part).map(|()| &*part)
    }

    /// `range` is within one chunk.
    fn count_line_ends(&self, range: Range<u64>, buffer: &mut [u8]) -> io::Result<u64> {
        if range.end - range.start == CHUNK as u64 {
            return Ok(self.line_ends[(range.start / CHUNK as u64) as usize].into());
        }
        Ok(memchr::memchr_iter(b'\n', self.read(range, buffer)?).count() as u64)
    }

    fn drop_lines(&mut self, line_ends: u64) {
        match self.holes.last_mut() {
            Some(hole) if hole.at == self.len => hole.line_ends += line_ends,
            _ => self.holes.push(Hole { at: self.len, line_ends }),
        }
    }

    /// Hands over everything, from the start, in chunks.
    pub fn replay(&self, mut take: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        if self.file.is_none() && self.holes.is_empty() {
            return self.memory.chunks(CHUNK).try_for_each(take);
        }
        let (mut reader, mut buffer) = (self.reader(), vec![0; CHUNK]);
        while let length @ 1.. = reader.read(&mut buffer)? {
            take(&buffer[..length])?;
        }
        Ok(())
    }
}

/// The end of the chunk that the byte at `offset` is in.
fn chunk_end(offset: u64) -> u64 {
    (offset + 1).next_multiple_of(CHUNK as u64)
}

struct Reader<'s> {
    spool: &'s Spool,
    offset: u64,
    /// Those still to come.
    holes: &'s [Hole],
    /// The bytes of stand-ins given for the first of them.
    filled: u64,
}

impl Read for Reader<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if let Some((hole, later)) = self.holes.split_first().filter(|(hole, _)| hole.at == self.offset) {
            // The last stand-in has no line end: what is held after the hole goes on in its line.
            let left = (hole.line_ends + 1) * DROPPED.len() as u64 - 1 - self.filled;
            let length = left.min(out.len() as u64) as usize;
            let stand_ins = DROPPED.iter().cycle().skip((self.filled % DROPPED.len() as u64) as usize);
            out[..length].iter_mut().zip(stand_ins).for_each(|(byte, stand_in)| *byte = *stand_in);
            (self.holes, self.filled) =
                if length as u64 == left { (later, 0) } else { (self.holes, self.filled + length as u64) };
            return Ok(length);
        }
        let before_hole = self.holes.first().map_or(u64::MAX, |hole| hole.at - self.offset);
        let room = before_hole.min(out.len() as u64) as usize;
        let out = &mut out[..room];
        let length = match self.spool.file.as_ref() {
            None => (&self.spool.memory[self.offset as usize..]).read(out)?,
            Some(mut file) => {
                file.seek(SeekFrom::Start(self.offset))?;
                // A write that failed may have left more in the file.
                file.take(self.spool.len - self.offset).read(out)?
            }
        };
        self.offset += length as u64;
        Ok(length)
    }
}

fn unlinked_file() -> io::Result<File> {
    crate::system::private_fs::survive_size_limit();
    // `/tmp` is often memory itself, which `/var/tmp` is not.
    if cfg!(unix) && std::env::var_os("TMPDIR").is_none() {
        return tempfile::tempfile_in("/var/tmp").or_else(|_| tempfile::tempfile());
    }
    tempfile::tempfile()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_keep_their_numbers_through_two_thinnings() {
        let text: String = (1..=60_000).map(|number| format!("line {number}\n")).collect();
        let mut spool = Spool::default();
        text.as_bytes().chunks(100_003).for_each(|part| spool.push(part).unwrap());
        for numbers in [&[7, 20_000, 45_000][..], &[20_000, 45_001]] {
            let ranges: Vec<_> = spool.find_lines(numbers).unwrap().iter().map(|&start| start..start + 40).collect();
            spool.keep_only(&ranges).unwrap();
            let shown = io::read_to_string(spool.reader()).unwrap();
            let lines: Vec<&str> = shown.split('\n').collect();
            assert_eq!(lines.len(), 60_001);
            numbers.iter().for_each(|&number| assert_eq!(lines[number as usize], format!("line {}", number + 1)));
        }
    }
}
