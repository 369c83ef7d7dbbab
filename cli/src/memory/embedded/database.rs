//! Creating and opening the database file.

use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use rusqlite::{Connection, OpenFlags};

use crate::system::private_fs;

/// The `user_version` that this release reads and writes. How text becomes terms is part of the format.
const VERSION: i64 = 1;
/// A write takes milliseconds, so this outlasts a long queue of other processes, and a caller's deadline outlasts it.
const BUSY_WAIT: Duration = Duration::from_secs(10);

pub fn open(path: &Path) -> Result<Connection> {
    let connection = connect(path)?;
    match connection.pragma_query_value(None, "user_version", |row| row.get(0))? {
        VERSION => {}
        newer if newer > VERSION => bail!("schema {newer} needs a newer Squelch; this one reads {VERSION}"),
        _ => bail!("this is not a Squelch memory database"),
    }
    // A save is on disk before it is acknowledged, and what is forgotten is overwritten.
    connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")?;
    Ok(connection)
}

/// Builds the file under another name, so that no other process sees it half made or with a looser mode.
pub fn create(path: &Path) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    private_fs::create_dir(folder)?;
    let draft = tempfile::Builder::new().prefix(".").suffix(".tmp").tempfile_in(folder)?.into_temp_path();
    private_fs::set_mode(&draft, 0o600)?;
    let connection = connect(&draft)?;
    let schema = include_str!("schema.sql");
    connection.execute_batch(&format!("BEGIN; {schema} PRAGMA user_version = {VERSION}; COMMIT"))?;
    connection.pragma_update(None, "journal_mode", "WAL")?;
    connection.close().map_err(|(_, error)| error)?;
    match draft.persist_noclobber(path) {
        Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(failure.error.into()),
        _ => Ok(()),
    }
}

fn connect(path: &Path) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(BUSY_WAIT)?;
    Ok(connection)
}
