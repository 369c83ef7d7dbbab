//! The folder of records: private, written atomically, and safe under concurrent writers.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::bail;
use serde::Serialize;

use super::journal::Row;
use super::record::{Header, sha256};
use super::{Content, Health, Id, IdKind, Origin, Record};
use crate::config::context::Context;
use crate::config::keys::{ARTIFACT_DIR, MAX_RECORD_MB, MAX_STORE_MB, RETENTION_DAYS};
use crate::noisegate;
use crate::system::private_fs;

const MEGABYTE: u64 = 1_000_000;
/// The part of a record's size limit that is left for its header.
const HEADER_BYTES: u64 = 16 * 1024;
/// A larger file is not read: no setting in sensible use produces one, and it would have to fit in memory.
const MAX_FILE_BYTES: u64 = 1_000 * MEGABYTE;
/// How long a writer waits for the others before it gives its result without a hint.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Store {
    pub(super) root: PathBuf,
    /// Whether the folder is not Squelch's own. Its mode is then the user's to set, and its artifacts never expire.
    pub(super) is_chosen: bool,
    /// 0 for no expiry.
    pub(super) retention_days: u64,
    pub(super) max_bytes: u64,
    max_record_bytes: u64,
}

/// A record as its folder lists it.
pub struct Entry {
    pub id: Id,
    pub bytes: u64,
    pub modified: SystemTime,
}

/// How much a store holds, as `artifacts stats --json` prints it.
#[derive(Serialize)]
pub struct Usage {
    pub artifacts: usize,
    pub total_size_bytes: u64,
    pub folder: String,
}

impl Store {
    /// The store for one kind of record. A profile's evidence stays in the profile, whatever folder is set.
    pub fn of(context: &Context, kind: IdKind) -> io::Result<Self> {
        let chosen = context.path(&ARTIFACT_DIR).filter(|_| kind == IdKind::Artifact || context.profile.is_none());
        Self::at(
            context,
            chosen.or_else(|| noisegate::own_artifact_folder(context).filter(|_| kind == IdKind::Artifact)),
        )
    }

    /// The store to read a record from. An artifact is found in either default folder, whichever name wrote it.
    pub fn holding(context: &Context, id: &Id) -> io::Result<Self> {
        let usual = Self::of(context, id.kind())?;
        let defaults =
            noisegate::artifact_folder(context).filter(|_| id.kind() == IdKind::Artifact && !usual.path(id).exists());
        let mut others = defaults.into_iter().flat_map(|folder| [Some(folder), None]);
        let holding = others.find_map(|folder| Self::at(context, folder).ok().filter(|store| store.path(id).exists()));
        Ok(holding.unwrap_or(usual))
    }

    /// Without a folder, Squelch's own.
    fn at(context: &Context, folder: Option<PathBuf>) -> io::Result<Self> {
        let own = context.data_dir().map(|data| data.join("evidence"));
        let root =
            folder.or(own.clone()).ok_or_else(|| io::Error::other("there is no home folder to hold the store"))?;
        let megabytes = |setting| context.number(setting).unwrap_or_default().saturating_mul(MEGABYTE);
        Ok(Self {
            is_chosen: Some(&root) != own.as_ref(),
            // Without a trailing slash, which would make a link look like its target.
            root: std::path::absolute(root)?.components().collect(),
            retention_days: context
                .number(&RETENTION_DAYS)
                .filter(|_| !context.config_file().is_broken())
                .unwrap_or_default(),
            max_bytes: megabytes(&MAX_STORE_MB),
            max_record_bytes: megabytes(&MAX_RECORD_MB),
        })
    }

    pub fn has(&self, id: &Id) -> bool {
        self.path(id).exists()
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The most bytes of text in one evidence record.
    pub fn record_limit(&self) -> u64 {
        self.max_record_bytes.min(self.max_bytes).min(MAX_FILE_BYTES).saturating_sub(HEADER_BYTES)
    }

    /// The most bytes that this store can take in one artifact.
    pub fn artifact_limit(&self) -> u64 {
        if self.is_chosen { MAX_FILE_BYTES } else { self.max_bytes.min(MAX_FILE_BYTES) }
    }

    pub fn put(&self, content: &Content) -> io::Result<()> {
        let created = if self.exists()? { Ok(()) } else { private_fs::create_dir(&self.root) };
        let written = created.and_then(|()| self.write(content));
        written.map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", self.root.display())))
    }

    fn write(&self, content: &Content) -> io::Result<()> {
        private_fs::survive_size_limit();
        let _lock = self.lock()?;
        let path = self.path(&content.id);
        let max_bytes = self.max_record_bytes.min(self.max_bytes);
        let header = content.first_line(self.header(&content.id).map(|(old, _)| old), max_bytes)?;
        let row = content.header.as_ref().and_then(|header| Row::of(&content.id, &header.origin));
        let row = row.map(|row| row.to_bytes()).unwrap_or_default();
        if self.retains(&content.id) {
            let replaced = fs::symlink_metadata(&path).map_or(0, |old| old.len());
            self.make_room(&content.id, (header.len() + row.len()) as u64 + content.text_bytes(), replaced)?;
        }
        let mut file =
            tempfile::Builder::new().prefix(super::retention::TEMP_PREFIX).suffix(".tmp").tempfile_in(&self.root)?;
        private_fs::set_mode(file.path(), 0o600)?;
        file.write_all(&header)?;
        content.write_text(file.as_file_mut())?;
        // The owner comes first, so that a failure here leaves no record that nobody was told of.
        if let Some(owner) = content.owner.as_deref().filter(|owner| !self.is_owner(&content.id, owner)) {
            let mut owners = private_fs::open_for_update(&self.owners_path(&content.id))?;
            io::Seek::seek(&mut owners, io::SeekFrom::End(0))?;
            owners.write_all(format!("{}\n", sha256(owner.as_bytes())).as_bytes())?;
        }
        // Storing the same text again renews the record, and repairs it if it was damaged.
        file.persist(path)?;
        if !row.is_empty() {
            // The way back stands without it.
            self.append(&row).ok();
        }
        Ok(())
    }

    /// With an `owner`, another's record is as unknown as one that never existed.
    pub fn read(&self, id: &Id, owner: Option<&str>) -> anyhow::Result<Record> {
        let found = if self.exists()? { fs::symlink_metadata(self.path(id)).ok() } else { None };
        let Some(found) = found.filter(|_| owner.is_none_or(|owner| self.is_owner(id, owner))) else {
            let place = if owner.is_some() { "this conversation".into() } else { self.root.display().to_string() };
            bail!("record {id} not found in {place}: it is unknown here, or has expired; run the command again");
        };
        if self.has_expired(id, found.modified()?) {
            bail!("record {id} has expired after {} days; run the command again", self.retention_days);
        }
        self.load(id).map_err(|health| anyhow::anyhow!("record {id} {} ({})", health.explanation(), health.code()))
    }

    /// A record, whatever its age.
    pub fn load(&self, id: &Id) -> Result<Record, Health> {
        let mut bytes = Vec::new();
        self.open(id)?.read_to_end(&mut bytes).map_err(|_| Health::Unreadable)?;
        Record::parse(id, bytes)
    }

    /// The number of lines and the origin of evidence, from its header alone.
    pub fn describe(&self, id: &Id) -> Option<(u64, Origin)> {
        self.header(id).map(|(header, _)| (header.extent.lines, header.origin))
    }

    /// The header of evidence, and the bytes of text after it.
    pub(super) fn header(&self, id: &Id) -> Option<(Header, u64)> {
        let file = self.open(id).ok().filter(|_| id.kind() == IdKind::Evidence)?;
        let line = BufReader::new(&file).split(b'\n').next()?.ok()?;
        Some((Header::parse(&line).ok()?, file.metadata().ok()?.len().saturating_sub(line.len() as u64 + 1)))
    }

    /// When a record was last stored. `None` if it is gone or has expired.
    pub(super) fn modified(&self, id: &Id) -> Option<SystemTime> {
        fs::symlink_metadata(self.path(id)).and_then(|it| it.modified()).ok().filter(|&it| !self.has_expired(id, it))
    }

    /// The id of every record, in no order. It asks nothing about any file, and so is quick in a full store.
    pub(super) fn ids(&self) -> io::Result<Vec<Id>> {
        let files = self.exists()?.then(|| fs::read_dir(&self.root)).transpose()?.into_iter().flatten().flatten();
        Ok(files.filter_map(|file| Id::of_file(file.file_name().to_str()?)).collect())
    }

    fn open(&self, id: &Id) -> Result<File, Health> {
        let path = self.path(id);
        let found = fs::symlink_metadata(&path).map_err(|_| Health::Unreadable)?;
        match found.file_type() {
            kind if kind.is_symlink() => Err(Health::Symlink),
            kind if !kind.is_file() => Err(Health::NonRegular),
            _ if found.len() > MAX_FILE_BYTES => Err(Health::TooLarge),
            _ => private_fs::options().open(path).map_err(|_| Health::Unreadable),
        }
    }

    /// Every record, the oldest first.
    pub(super) fn scan(&self) -> io::Result<Vec<Entry>> {
        let entries = self.files()?.filter(|(_, found)| found.is_file()).filter_map(|(name, found)| {
            Some(Entry { id: Id::of_file(&name)?, bytes: found.len(), modified: found.modified().ok()? })
        });
        let mut entries: Vec<Entry> = entries.collect();
        entries.sort_unstable_by(|left, right| (left.modified, &left.id).cmp(&(right.modified, &right.id)));
        Ok(entries)
    }

    /// The records that have not expired, the oldest first. With an `owner`, only that owner's.
    pub fn entries_of(&self, owner: Option<&str>) -> io::Result<Vec<Entry>> {
        let mut entries = self.scan()?;
        entries.retain(|entry| {
            !self.has_expired(&entry.id, entry.modified) && owner.is_none_or(|owner| self.is_owner(&entry.id, owner))
        });
        Ok(entries)
    }

    pub fn usage(&self) -> io::Result<Usage> {
        let entries = self.entries_of(None)?;
        let total_size_bytes = entries.iter().map(|entry| entry.bytes).sum();
        Ok(Usage { artifacts: entries.len(), total_size_bytes, folder: self.root.to_string_lossy().into_owned() })
    }

    /// Everything in the folder, in no order. Links are not followed.
    ///
    /// One at a time: a full store has tens of thousands of files, and a server keeps the memory that a sweep took.
    pub(super) fn files(&self) -> io::Result<impl Iterator<Item = (String, fs::Metadata)>> {
        let folder = self.exists()?.then(|| fs::read_dir(&self.root)).transpose()?;
        let files = folder.into_iter().flatten().flatten();
        Ok(files.filter_map(|file| Some((file.file_name().into_string().ok()?, file.metadata().ok()?))))
    }

    /// Owners are stored as hashes: their names come from hosts, and may say who is talking.
    fn is_owner(&self, id: &Id, owner: &str) -> bool {
        let owners = private_fs::options().open(self.owners_path(id)).and_then(io::read_to_string);
        owners.is_ok_and(|owners| owners.contains(&sha256(owner.as_bytes())))
    }

    pub(super) fn path(&self, id: &Id) -> PathBuf {
        self.root.join(id.file_name())
    }

    pub(super) fn owners_path(&self, id: &Id) -> PathBuf {
        self.root.join(format!("{id}.owners"))
    }

    /// Whether the folder is there. An error if it is not safe to use.
    pub(super) fn exists(&self) -> io::Result<bool> {
        let refuse = |why: &str| Err(io::Error::other(format!("the store {} {why}", self.root.display())));
        let found = match fs::symlink_metadata(&self.root) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
            Err(error) => return refuse(&format!("cannot be opened: {error}")),
            Ok(found) if found.is_symlink() => return refuse("is a symlink; name the folder itself"),
            Ok(found) if !found.is_dir() => return refuse("is not a folder"),
            Ok(found) => found,
        };
        if is_shared(&found) && (self.is_chosen || private_fs::set_mode(&self.root, 0o700).is_err()) {
            return refuse("is open to other users; run `chmod 700` on it");
        }
        Ok(true)
    }

    /// Held by whoever adds or removes a file. The system releases it when its holder dies.
    pub(super) fn lock(&self) -> io::Result<File> {
        // Locking the folder itself leaves no extra file in a folder that Noisegate also uses.
        let file =
            if cfg!(unix) { File::open(&self.root)? } else { private_fs::open_for_update(&self.root.join(".lock"))? };
        private_fs::lock(&file, PATIENCE)?;
        Ok(file)
    }
}

#[cfg(unix)]
fn is_shared(folder: &fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(folder) & 0o077 != 0
}

#[cfg(not(unix))]
fn is_shared(_folder: &fs::Metadata) -> bool {
    false
}
