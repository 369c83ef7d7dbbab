//! Finds the transcripts at or below a path, and tells each one's host by its content.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use memchr::memmem;

use super::database::MAGIC;
use super::{Database, Reader, Skip};

/// In a folder, only files with these endings are opened. A file that is named outright may have any.
const EXTENSIONS: [&str; 5] = ["jsonl", "json", "db", "sqlite", "zst"];
const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
/// A host's mark is looked for this far into a file, in two steps, since nearly all have one within the first.
const OPENING_BYTES: [u64; 2] = [4 << 10, 256 << 10];

pub struct Transcript {
    pub path: PathBuf,
    pub reader: &'static Reader,
    pub bytes: u64,
    pub(super) is_database: bool,
}

#[derive(Default)]
pub struct Found {
    /// In the order of their paths.
    pub transcripts: Vec<Transcript>,
    /// Files and folders that may hold transcripts, but could not be opened or are no host's.
    pub skipped: Vec<(PathBuf, Skip)>,
}

impl Found {
    pub fn is_empty(&self) -> bool {
        self.transcripts.is_empty() && self.skipped.iter().all(|(_, skip)| *skip == Skip::Foreign)
    }

    pub fn extend(&mut self, other: Self) {
        self.transcripts.extend(other.transcripts);
        self.skipped.extend(other.skipped);
    }
}

/// Files that have not changed since `since` are left out.
pub fn find(path: &Path, readers: &[&'static Reader], since: SystemTime) -> Found {
    let (mut found, mut visited, mut ahead) = (Found::default(), HashSet::new(), vec![path.to_owned()]);
    while let Some(next) = ahead.pop() {
        let mut visit = || {
            let about = fs::metadata(&next)?;
            let has_ending = next.extension().is_some_and(|ending| EXTENSIONS.iter().any(|known| ending == *known));
            // Links are followed, so one may lead back up.
            if about.is_dir() && visited.insert(next.canonicalize()?) {
                let start = ahead.len();
                ahead.extend(fs::read_dir(&next)?.flatten().map(|entry| entry.path()).filter(|path| path.exists()));
                ahead[start..].sort_unstable_by(|left, right| right.cmp(left));
            } else if about.is_file() && (has_ending || next == path) {
                found.transcripts.extend(recognise(&next, &about, readers, since)?);
            }
            Ok(())
        };
        if let Err(skip) = visit() {
            found.skipped.push((next, skip));
        }
    }
    found
}

fn recognise(
    path: &Path,
    about: &fs::Metadata,
    readers: &[&'static Reader],
    since: SystemTime,
) -> Result<Option<Transcript>, Skip> {
    let (mut file, mut opening) = (File::open(path)?, Vec::new());
    (&mut file).take(OPENING_BYTES[0]).read_to_end(&mut opening)?;
    let is_database = opening.starts_with(MAGIC);
    let reader = if is_database {
        by_tables(path, readers)?
    } else if about.modified()? < since {
        return Ok(None);
    } else if opening.starts_with(ZSTD_MAGIC) {
        return Err(Skip::Unreadable("it is compressed; unpack a copy with `zstd -d`".into()));
    } else if let Some(reader) = by_marks(&mut opening, readers) {
        Some(reader)
    } else {
        file.take(OPENING_BYTES[1]).read_to_end(&mut opening)?;
        by_marks(&mut opening, readers)
    };
    Ok(Some(Transcript { path: path.into(), reader: reader.ok_or(Skip::Foreign)?, bytes: about.len(), is_database }))
}

fn by_tables(path: &Path, readers: &[&'static Reader]) -> Result<Option<&'static Reader>, Skip> {
    let tables = Database::open(path)?.names("SELECT name FROM sqlite_schema WHERE type = 'table'", [])?;
    let has_all = |wanted: &[&str]| wanted.iter().all(|name| tables.iter().any(|table| table == name));
    // A fork has the tables of the host that it comes from, and more.
    let fitting = readers.iter().filter_map(|reader| Some((reader.database.as_ref()?.tables, *reader)));
    Ok(fitting.filter(|(tables, _)| has_all(tables)).max_by_key(|(tables, _)| tables.len()).map(|(_, reader)| reader))
}

/// Quotes inside a JSON string are escaped, so the text of a conversation cannot pass for a mark.
fn by_marks(opening: &mut Vec<u8>, readers: &[&'static Reader]) -> Option<&'static Reader> {
    opening.retain(|byte| !byte.is_ascii_whitespace());
    let first_mark = |reader: &Reader| {
        reader.json.as_ref()?.marks.iter().filter_map(|mark| memmem::find(opening, mark.as_bytes())).min()
    };
    let marked = readers.iter().filter_map(|reader| Some((first_mark(reader)?, *reader)));
    marked.min_by_key(|(at, _)| *at).map(|(_, reader)| reader)
}
