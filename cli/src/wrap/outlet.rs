//! Standard output, with the limit of `--max-capture-bytes` on what passes through unchanged.

use std::io::{self, Write};

pub struct Outlet<W> {
    out: W,
    room: u64,
    is_mid_line: bool,
}

impl<W: Write> Outlet<W> {
    pub fn new(out: W, limit: Option<u64>) -> Self {
        Self { out, room: limit.unwrap_or(u64::MAX), is_mid_line: false }
    }

    /// On a line of its own.
    pub fn write_result(&mut self, result: &[u8]) -> io::Result<()> {
        if self.is_mid_line {
            self.put(b"\n")?;
        }
        self.put(result)?;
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
        let room = usize::try_from(self.room).unwrap_or(usize::MAX);
        if bytes.len() <= room {
            self.room -= bytes.len() as u64;
            self.put(bytes)?;
        } else {
            self.room = 0;
            self.put(&bytes[..(0..=room).rev().take(4).find(|&at| bytes[at] & 0xc0 != 0x80).unwrap_or(room)])?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
