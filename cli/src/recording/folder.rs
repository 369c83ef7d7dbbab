//! The files of one recording. They hold raw output, so they are private and last only until a hook has read them.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
#[cfg(unix)]
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use squelch_engine::Status;

use super::Plan;
use super::notes::{self, NO_STEP, Note};
use crate::call::{Part, Piped};
use crate::private_fs;

pub(super) const STEPS: &str = "steps";
pub(super) const NOTES: &str = "notes";
pub(super) const CHANNEL: &str = "channel";
pub(super) const OUTPUT: &str = "output";

/// A longer copy is given up, since the folder may be in memory. The output itself flows on.
const MAX_COPY_BYTES: u64 = 512 << 20;
/// What no hook has fetched by then belongs to a host that has gone.
const LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
/// How much of each end of an output must be found in a host's shortened text of it.
const END_BYTES: u64 = 256;

pub struct Recording {
    folder: PathBuf,
    steps: Steps,
}

#[derive(Deserialize, Serialize)]
struct Steps {
    /// Sets this recording's marks apart from anything that a program prints.
    nonce: u64,
    line: String,
    commands: Vec<String>,
    /// For each command, its job and its filter.
    pipes: Vec<Option<(String, String)>>,
}

impl Recording {
    /// Fails if the folder exists. Its parent is made private, and cleared of abandoned recordings.
    pub fn create(folder: &Path, plan: &Plan) -> io::Result<Self> {
        open_private_folder(folder.parent().ok_or(io::ErrorKind::InvalidInput)?)?;
        fs::create_dir(folder).and_then(|()| private_fs::set_mode(folder, 0o700))?;
        let steps = &plan.outline.steps;
        let steps = Steps {
            nonce: std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), folder),
            line: plan.line.clone(),
            commands: steps.iter().map(|step| step.command.clone()).collect(),
            pipes: steps.iter().map(|step| step.pipe.clone().map(|pipe| (pipe.command, pipe.filter))).collect(),
        };
        create_file(&folder.join(STEPS))?.write_all(&serde_json::to_vec(&steps)?)?;
        create_file(&folder.join(NOTES))?;
        Ok(Self { folder: folder.into(), steps })
    }

    /// `None` if there is none, or if it is void.
    pub fn open(folder: &Path) -> Option<Self> {
        let steps = serde_json::from_str(&io::read_to_string(open_file(&folder.join(STEPS))?).ok()?).ok()?;
        Some(Self { folder: folder.into(), steps })
    }

    pub fn discard(self) {
        fs::remove_dir_all(&self.folder).ok();
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn line(&self) -> &str {
        &self.steps.line
    }

    pub(super) fn mark_prefix(&self) -> String {
        format!("squelch-mark-{:016x}:", self.steps.nonce)
    }

    /// Adds a mark's text to the notes, with the place in the output at which it came.
    pub fn note(&self, offset: u64, mark: &[u8]) -> io::Result<()> {
        let mut notes = private_fs::options().append(true).open(self.folder.join(NOTES))?;
        notes.write_all(&[format!("{offset} ").as_bytes(), mark, b"\n"].concat())
    }

    /// The parts of the line's first `length` bytes of output; none if the notes do not fit that.
    /// `status` is the line's, if it has ended.
    pub fn parts(&self, length: u64, status: Option<&Status>) -> Vec<Part> {
        let notes = self.notes().filter(|notes| notes.iter().all(|note| note.offset <= length)).unwrap_or_default();
        let mut parts: Vec<Part> = Vec::new();
        for (index, note) in notes.iter().enumerate() {
            let next = notes.get(index + 1);
            let end = next.map_or(length, |next| next.offset);
            let part = match note.step.checked_sub(1).and_then(|step| self.steps.commands.get(step)) {
                Some(command) => Part {
                    command: command.clone(),
                    end,
                    status: next.map_or_else(|| status.cloned(), |next| Some(Status::Exit(next.status))),
                    piped: self.piped(note.step, next),
                },
                // A process that outlived its command printed this, and any command may have started that.
                None => Part { command: self.steps.line.clone(), end, status: None, piped: None },
            };
            if part.piped.is_some() || end > parts.last().map_or(0, |last| last.end) {
                parts.push(part);
            }
        }
        parts
    }

    fn piped(&self, step: usize, ending: Option<&Note>) -> Option<Piped> {
        let (command, filter) = self.steps.pipes.get(step - 1)?.clone()?;
        let output = pipe_copy(&self.folder, step);
        open_file(&output)?;
        // A job that lost its reader fails for that reason alone.
        let is_cut_short = cut_short_flag(&self.folder, step).exists();
        let is_own_status = |status: &i32| *status == 0 || !is_cut_short;
        let status = ending.and_then(|note| note.first_stage_status).filter(is_own_status).map(Status::Exit);
        Some(Piped { command, filter, status, stops_line: ending.is_none() && !is_cut_short, output })
    }

    fn notes(&self) -> Option<Vec<Note>> {
        notes::parse(&io::read_to_string(open_file(&self.folder.join(NOTES))?).ok()?)
    }

    /// What a `Relay` copied, up to the line's end: a host's own script may print more after that.
    pub fn output(&self) -> Option<io::Take<File>> {
        let file = open_file(&self.folder.join(OUTPUT))?;
        let last = self.notes()?.pop()?;
        let length = if last.step == NO_STEP { last.offset } else { file.metadata().ok()?.len() };
        Some(file.take(length))
    }

    /// What a host has put after the output, in a text that may lack the middle. `None` if it is of another output.
    pub fn rest_of<'a>(&self, shown: &'a str) -> Option<&'a str> {
        let output = self.output()?;
        let length = output.limit();
        let text = |from: u64, to: u64| {
            let mut bytes = vec![0; usize::try_from(to - from).ok()?];
            let mut file = output.get_ref();
            file.seek(SeekFrom::Start(from)).and_then(|_| file.read_exact(&mut bytes)).ok()?;
            Some(String::from_utf8_lossy(&bytes).into_owned())
        };
        if length <= shown.len() as u64
            && let Some(rest) = shown.strip_prefix(&text(0, length)?)
        {
            return Some(rest);
        }
        let (start, end) = (text(0, END_BYTES)?, text(length.checked_sub(END_BYTES)?, length)?);
        // Either may have been cut inside a character.
        let after_start = shown.strip_prefix(start.trim_end_matches(char::REPLACEMENT_CHARACTER))?;
        Some(after_start.rsplit_once(end.trim_start_matches(char::REPLACEMENT_CHARACTER))?.1)
    }
}

/// A copy of a stream that is either whole or gone.
pub(super) struct Copy {
    path: PathBuf,
    file: Option<File>,
    pub length: u64,
}

impl Copy {
    pub fn create(path: PathBuf) -> Self {
        Self { file: create_file(&path).ok(), path, length: 0 }
    }

    pub fn add(&mut self, bytes: &[u8]) {
        self.length += bytes.len() as u64;
        if self.file.as_mut().is_some_and(|file| self.length > MAX_COPY_BYTES || file.write_all(bytes).is_err()) {
            self.give_up();
        }
    }

    pub fn give_up(&mut self) {
        self.file = None;
        fs::remove_file(&self.path).ok();
    }
}

pub(super) fn pipe_copy(folder: &Path, step: usize) -> PathBuf {
    folder.join(format!("pipe-{step}"))
}

/// Exists if the filter stopped reading before the job had ended.
pub(super) fn cut_short_flag(folder: &Path, step: usize) -> PathBuf {
    folder.join(format!("pipe-{step}-cut-short"))
}

pub fn create_file(path: &Path) -> io::Result<File> {
    private_fs::survive_size_limit();
    private_fs::options().write(true).create_new(true).open(path)
}

/// A sandboxed command can write here, so a link must not make a hook read what that command may not.
pub fn open_file(path: &Path) -> Option<File> {
    let file = private_fs::options().open(path).ok()?;
    let about = file.metadata().ok()?;
    #[cfg(unix)]
    if about.nlink() != 1 {
        return None;
    }
    about.is_file().then_some(file)
}

/// Creates a folder for recordings, or checks that it is the user's alone, and removes abandoned ones from it.
pub fn open_private_folder(folder: &Path) -> io::Result<()> {
    private_fs::create_dir(folder)?;
    if !is_private_folder(folder) {
        return Err(io::Error::other(format!("others can write to {}", folder.display())));
    }
    for entry in fs::read_dir(folder)?.flatten() {
        if entry.metadata().is_ok_and(|about| about.is_dir() && is_older(&about, LIFETIME)) {
            fs::remove_dir_all(entry.path()).ok();
        }
    }
    Ok(())
}

pub fn is_private_folder(folder: &Path) -> bool {
    let Ok(about) = fs::symlink_metadata(folder) else { return false };
    #[cfg(unix)]
    if about.uid() != rustix::process::geteuid().as_raw() || about.mode() & 0o022 != 0 {
        return false;
    }
    about.is_dir()
}

pub(super) fn is_older(file: &fs::Metadata, age: Duration) -> bool {
    file.modified().is_ok_and(|time| time.elapsed().is_ok_and(|elapsed| elapsed > age))
}
