//! Holds bytes for later, in memory while they are few and then in a file without a name.

use std::fs::File;
use std::io::{self, Read, Seek, Write};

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
            self.memory = with_full_room(&self.memory);
        }
        match &mut self.file {
            Some(file) => file.write_all(bytes)?,
            None => self.memory.extend_from_slice(bytes),
        }
        self.len += bytes.len() as u64;
        Ok(())
    }

    /// Hands over everything, from the start, in chunks.
    pub fn replay(&self, mut take: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        let Some(mut file) = self.file.as_ref() else { return self.memory.chunks(CHUNK).try_for_each(take) };
        file.rewind()?;
        let (mut buffer, mut left) = (vec![0; CHUNK], self.len);
        while left > 0 {
            let chunk = &mut buffer[..left.min(CHUNK as u64) as usize];
            file.read_exact(chunk)?;
            take(chunk)?;
            left -= chunk.len() as u64;
        }
        Ok(())
    }
}

/// Faulting 10 MB in page by page takes a fifth of the time that compacting it does, so huge pages are asked for.
fn with_full_room(held: &[u8]) -> Vec<u8> {
    let mut memory: Vec<u8> = Vec::with_capacity(MEMORY);
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let skipped = memory.as_ptr().align_offset(HUGE_PAGE).min(MEMORY);
        let start = memory.as_mut_ptr().wrapping_add(skipped).cast();
        // SAFETY: the range lies within the allocation, and this advice changes none of its content.
        unsafe { libc::madvise(start, (MEMORY - skipped) / HUGE_PAGE * HUGE_PAGE, libc::MADV_HUGEPAGE) };
    }
    memory.extend_from_slice(held);
    memory
}

fn unlinked_file() -> io::Result<File> {
    crate::private_fs::survive_size_limit();
    // `/tmp` is often memory itself, which `/var/tmp` is not.
    if cfg!(unix) && std::env::var_os("TMPDIR").is_none() {
        return tempfile::tempfile_in("/var/tmp").or_else(|_| tempfile::tempfile());
    }
    tempfile::tempfile()
}
