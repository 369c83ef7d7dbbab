//! Standard output, with the limit of `--max-capture-bytes` on what passes through unchanged.

use std::io::{self, Write};

pub struct Outlet<W> {
    out: W,
    room: u64,
    is_mid_line: bool,
    /// The start of the output, if it was printed before its fate was known.
    ahead: Vec<u8>,
}

impl<W: Write> Outlet<W> {
    pub fn new(out: W, limit: Option<u64>) -> Self {
        Self { out, room: limit.unwrap_or(u64::MAX), is_mid_line: false, ahead: Vec::new() }
    }

    pub fn write_ahead(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.ahead.extend_from_slice(bytes);
        self.put(bytes)?;
        self.out.flush()
    }

    /// On a line of its own, and without the first lines if those were written ahead.
    pub fn write_result(&mut self, result: &[u8]) -> io::Result<()> {
        let alike = result.iter().zip(std::mem::take(&mut self.ahead)).take_while(|&(&new, old)| new == old).count();
        let known = memchr::memrchr(b'\n', &result[..alike]).map_or(0, |end| end + 1);
        if self.is_mid_line {
            self.put(b"\n")?;
        }
        self.put(&result[known..])?;
        self.out.flush()
    }

    fn put(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.is_mid_line = bytes.last().map_or(self.is_mid_line, |&byte| byte != b'\n');
        self.out.write_all(bytes)
    }
}

impl<W: Write> Write for Outlet<W> {
    /// Past the limit, bytes are dropped rather than refused, so that the command runs to its end.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let length = bytes.len();
        let bytes = &bytes[self.ahead.drain(..length.min(self.ahead.len())).len()..];
        let room = usize::try_from(self.room).unwrap_or(usize::MAX);
        if bytes.len() <= room {
            self.room -= bytes.len() as u64;
            self.put(bytes)?;
        } else {
            self.room = 0;
            self.put(&bytes[..(0..=room).rev().take(4).find(|&at| bytes[at] & 0xc0 != 0x80).unwrap_or(room)])?;
        }
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
