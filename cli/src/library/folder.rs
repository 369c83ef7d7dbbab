//! Lists the rule files of a folder without opening them.

use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use sha2::{Digest, Sha256};
use squelch_engine::rule::Layer;

/// Hundreds of times the largest built-in rule, and still quick to parse on a hook's path.
pub const MAX_FILE_BYTES: u64 = 1 << 20;
/// Files and folders looked at below one folder, so that pointing at a whole disk cannot stall a hook.
pub const MAX_ENTRIES: usize = 10_000;
/// Levels of subfolders, which also ends a loop of links.
pub const MAX_DEPTH: usize = 4;

/// How long a second edit can leave a file's time as it is, where times have fractions of a second.
const FINE_TICK: Duration = Duration::from_millis(50);
/// The same where they have none; FAT counts in steps of two seconds.
const COARSE_TICK: Duration = Duration::from_secs(2);

pub struct Listed {
    pub path: PathBuf,
    /// Changes with every edit. `None` while the file is so new that an edit could go unseen.
    pub stamp: Option<u64>,
}

pub struct Folder {
    pub layer: Layer,
    pub path: PathBuf,
    /// In path order.
    pub files: Vec<Listed>,
    /// What could not be listed, and why.
    pub faults: Vec<(PathBuf, String)>,
}

impl Folder {
    pub fn list(layer: Layer, path: PathBuf) -> Self {
        let mut folder = Self { layer, path: path.clone(), files: Vec::new(), faults: Vec::new() };
        let mut entries = 0;
        folder.walk(&path, 0, &mut entries, SystemTime::now());
        if entries > MAX_ENTRIES {
            folder.files.clear();
            folder.faults = vec![(path, format!("it holds more than {MAX_ENTRIES} files and folders"))];
        }
        folder.files.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        folder
    }

    /// A folder, or a single file in the place of one.
    pub fn named(layer: Layer, path: &Path) -> Self {
        if path.is_dir() {
            return Self::list(layer, path.into());
        }
        let files = vec![Listed { path: path.into(), stamp: None }];
        Self { layer, path: path.parent().unwrap_or(path).into(), files, faults: Vec::new() }
    }

    /// A file's path below this folder, spelt the same on every system.
    pub fn name_of(&self, file: &Path) -> String {
        let parts = file.strip_prefix(&self.path).unwrap_or(file).iter();
        parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
    }

    fn walk(&mut self, folder: &Path, depth: usize, seen: &mut usize, now: SystemTime) {
        let entries = match fs::read_dir(folder) {
            Ok(entries) if depth <= MAX_DEPTH => entries,
            Ok(_) => return self.faults.push((folder.into(), format!("it is more than {MAX_DEPTH} folders deep"))),
            Err(error) => return self.faults.push((folder.into(), error.to_string())),
        };
        for entry in entries.flatten() {
            *seen += 1;
            if *seen > MAX_ENTRIES {
                return;
            }
            let name = entry.file_name();
            let name = name.as_encoded_bytes();
            // Editors hide their lock files, and the built-in rules share their folder with a crate's manifest.
            if name.starts_with(b".") || name == b"Cargo.toml" {
                continue;
            }
            let is_rule = name.last_chunk::<5>().is_some_and(|end| end.eq_ignore_ascii_case(b".toml"));
            let path = entry.path();
            match entry.metadata().and_then(|found| if found.is_symlink() { fs::metadata(&path) } else { Ok(found) }) {
                Ok(found) if found.is_dir() => self.walk(&path, depth + 1, seen, now),
                Ok(found) if is_rule => {
                    let stamp = is_settled(&found, now).then(|| stamp(name, &found));
                    self.files.push(Listed { path, stamp });
                }
                Err(error) if is_rule => self.faults.push((path, error.to_string())),
                _ => {}
            }
        }
    }
}

fn stamp(name: &[u8], file: &Metadata) -> u64 {
    let mut hasher = DefaultHasher::new();
    (name, file.len(), file.modified().ok()).hash(&mut hasher);
    // These also catch `cp -p` and `touch -r`, which put the old time on new content.
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        (file.ino(), file.ctime(), file.ctime_nsec()).hash(&mut hasher);
    }
    hasher.finish()
}

fn is_settled(file: &Metadata, now: SystemTime) -> bool {
    let Ok(modified) = file.modified() else { return false };
    let fine = modified.duration_since(UNIX_EPOCH).is_ok_and(|time| time.subsec_nanos() != 0);
    let distance = now.duration_since(modified).unwrap_or_else(|ahead| ahead.duration());
    distance > if fine { FINE_TICK } else { COARSE_TICK }
}

/// A rule file's text. A pipe or device is refused unopened, since reading it might never end.
pub fn read(path: &Path) -> io::Result<String> {
    let found = fs::metadata(path)?;
    if !found.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if found.len() > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("it is larger than {MAX_FILE_BYTES} bytes")));
    }
    crate::system::text::read(path)
}

/// SHA-256, in hexadecimal.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    let digits = Sha256::digest(bytes).into_iter().flat_map(|byte| [byte >> 4, byte & 0xf]);
    digits.map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)])).collect()
}
