//! The file into which Claude Code has a command print, and which it reads once the shell has ended.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;

use rustix::fs::{OFlags, fcntl_getfl, fcntl_setfl};

/// Claude Code shows such an output as a picture.
const IMAGE: &[u8] = b"data:image/";

pub struct OutputFile {
    pub file: File,
    /// The shell's own descriptor, which cannot read. The sandbox lets nothing else write.
    writer: File,
    /// Claude Code's id for this run of a command.
    pub task: String,
    /// When it was opened. A process that the command left behind may go on writing.
    pub length: u64,
}

impl OutputFile {
    /// `None` for anything but `tasks/ID.output`: the command may have pointed the shell at a file of its own.
    pub fn behind(descriptor: impl AsFd) -> Option<Self> {
        let writer = File::from(descriptor.as_fd().try_clone_to_owned().ok()?);
        let given = writer.metadata().ok().filter(|about| about.is_file())?;
        let (name, way_in) = paths_of(&writer)?;
        let is_task = name.extension()? == "output" && name.parent()?.file_name()? == "tasks";
        let file = is_task.then(|| File::open(way_in))?.ok()?;
        let (opened, task) = (file.metadata().ok()?, name.file_stem()?.to_str()?.into());
        let is_same = (opened.dev(), opened.ino()) == (given.dev(), given.ino());
        is_same.then_some(Self { file, writer, task, length: opened.len() })
    }

    pub fn is_image(&self) -> bool {
        let mut start = [0; IMAGE.len()];
        self.file.read_exact_at(&mut start, 0).is_ok() && start == IMAGE
    }

    /// Refuses if more has been printed since. It writes over the old text, which takes no new room on a full disk.
    pub fn replace(&self, text: &str) -> io::Result<()> {
        if self.file.metadata()?.len() != self.length {
            return Err(io::Error::other("the output is still growing"));
        }
        // While it appends, Linux writes at the end whatever offset is asked for.
        let flags = fcntl_getfl(&self.writer)?;
        fcntl_setfl(&self.writer, flags - OFlags::APPEND)?;
        let written = self.writer.write_all_at(text.as_bytes(), 0);
        fcntl_setfl(&self.writer, flags)?;
        written.and_then(|()| self.writer.set_len(text.len() as u64))
    }
}

/// A file's name, and a path by which it can be opened.
#[cfg(target_vendor = "apple")]
fn paths_of(file: &File) -> Option<(PathBuf, PathBuf)> {
    let name = PathBuf::from(rustix::fs::getpath(file).ok()?.to_str().ok()?);
    Some((name.clone(), name))
}

#[cfg(not(target_vendor = "apple"))]
fn paths_of(file: &File) -> Option<(PathBuf, PathBuf)> {
    let link = PathBuf::from(format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file)));
    Some((link.read_link().ok()?, link))
}
