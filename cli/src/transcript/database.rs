//! Opens a host's SQLite database so that no file is made or changed, even while the host has it open.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, Row};

use super::Skip;

pub(super) const MAGIC: &[u8] = b"SQLite format 3\0";
/// The byte of the header that is 2 in a database with a write-ahead log.
const JOURNAL_KIND_AT: usize = 18;
/// A host holds its lock for one write. One that is held longer will not be released soon.
const PATIENCE: Duration = Duration::from_millis(500);

pub struct Database(Connection);

impl std::ops::Deref for Database {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.0
    }
}

impl Database {
    /// Even a read-only connection makes the log and its index where they are missing, and writes to the index.
    pub(super) fn open(path: &Path) -> Result<Self, Skip> {
        let path = path.canonicalize()?;
        let mut header = [0; JOURNAL_KIND_AT + 1];
        File::open(&path)?.read_exact(&mut header)?;
        let has = |suffix: &str| {
            let mut name = path.clone().into_os_string();
            name.push(suffix);
            Path::new(&name).exists()
        };
        match (header[JOURNAL_KIND_AT] == 2, has("-wal"), has("-shm")) {
            (false, ..) => Self::connect(&path, "mode=ro", "NORMAL"),
            // Nobody has it open, and the file holds everything.
            (true, false, _) => Self::connect(&path, "immutable=1", "NORMAL"),
            (true, true, true) => Self::connect(&path, "readonly_shm=1", "NORMAL"),
            // Either its owner keeps it locked, or the log was copied without its index, which is then built in memory.
            (true, true, false) => match Self::connect(&path, "readonly_shm=1", "NORMAL") {
                Err(Skip::Unreadable(_)) if cfg!(unix) => Self::connect(&path, "vfs=unix-none", "EXCLUSIVE"),
                opened => opened,
            },
        }
    }

    fn connect(path: &Path, option: &str, locking: &str) -> Result<Self, Skip> {
        let mut uri = String::from("file:");
        for &byte in path.as_os_str().as_encoded_bytes() {
            match byte {
                b'/' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => uri.push(byte.into()),
                _ => uri += &format!("%{byte:02X}"),
            }
        }
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let connection = Connection::open_with_flags(format!("{uri}?{option}"), flags)?;
        connection.busy_timeout(PATIENCE)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.pragma_update(None, "locking_mode", locking)?;
        connection.pragma_update(None, "temp_store", "MEMORY")?;
        // A lock shows only at the first read.
        connection.query_row("SELECT count(*) FROM sqlite_schema", [], |_| Ok(()))?;
        Ok(Self(connection))
    }

    /// The first column of each row.
    pub fn names(&self, query: &str, parameters: impl rusqlite::Params) -> rusqlite::Result<Vec<String>> {
        self.prepare(query)?.query_map(parameters, |row| row.get(0))?.collect()
    }
}

/// A column's text; empty if the row has no such column, as in an older schema, or no text in it.
pub fn text_of<'r>(row: &'r Row, column: &str) -> Cow<'r, str> {
    super::json::lossy(row.get_ref(column).ok().and_then(|value| value.as_bytes().ok()).unwrap_or_default())
}

impl From<rusqlite::Error> for Skip {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => Self::Locked,
            _ => Self::Unreadable(error.to_string()),
        }
    }
}
