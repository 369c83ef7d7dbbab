//! Holds bytes for later, in memory while they are few and then in a file without a name.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

/// The most bytes held in memory. Two spools and the engine together stay well under 64 MB.
pub const MEMORY: usize = 10 * 1024 * 1024;
/// Past this, all of the memory is set aside at once.
const SMALL: usize = 512 * 1024;
/// The size of one read, here and from every source.
pub const CHUNK: usize = 64 * 1024;

#[derive(Default)]
pub struct Spool {
    memory: Vec<u8>,
    /// Private and unlinked, so that not even `kill -9` leaves it behind.
    file: Option<File>,
    len: u64,
}

impl Spool {
    pub fn len(&self) -> u64 {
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
        self.len += bytes.len() as u64;
        Ok(())
    }

    /// Reads everything, from the start.
    pub fn reader(&self) -> impl Read {
        Reader { spool: self, offset: 0 }
    }

    /// Hands over everything, from the start, in chunks.
    pub fn replay(&self, mut take: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        if self.file.is_none() {
            return self.memory.chunks(CHUNK).try_for_each(take);
        }
        let (mut reader, mut buffer) = (self.reader(), vec![0; CHUNK]);
        while let length @ 1.. = reader.read(&mut buffer)? {
            take(&buffer[..length])?;
        }
        Ok(())
    }
}

struct Reader<'s> {
    spool: &'s Spool,
    offset: u64,
}

impl Read for Reader<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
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
    crate::private_fs::survive_size_limit();
    // `/tmp` is often memory itself, which `/var/tmp` is not.
    if cfg!(unix) && std::env::var_os("TMPDIR").is_none() {
        return tempfile::tempfile_in("/var/tmp").or_else(|_| tempfile::tempfile());
    }
    tempfile::tempfile()
}
