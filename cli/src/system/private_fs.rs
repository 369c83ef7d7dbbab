//! Files and folders that only their owner can read, whatever the umask.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use crate::system::deadline;

/// Creates a folder and its missing parents with mode `0700`. Refuses a symlink in the folder's place.
pub fn create_dir(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => return Ok(()),
        Ok(_) => return Err(io::Error::other(format!("{} is a link or a file, not a folder", path.display()))),
        Err(_) => {}
    }
    if let Some(parent) = path.parent().filter(|parent| !parent.as_os_str().is_empty() && !parent.is_dir()) {
        create_dir(parent)?;
    }
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)?;
    set_mode(path, 0o700)
}

/// Replaces a file atomically with one of mode `0600`, creating its folder if need be.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    survive_size_limit();
    create_dir(folder)?;
    let mut file = tempfile::Builder::new().prefix(".").suffix(".tmp").tempfile_in(folder)?;
    set_mode(file.path(), 0o600)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

/// Does nothing on Windows, where a user's profile folder is private already.
pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    #[cfg(unix)]
    return fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode));
    #[cfg(not(unix))]
    {
        let _ = (path, mode);
        Ok(())
    }
}

/// Options that create a file with mode `0600` and refuse a symlink in its place.
pub fn options() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    {
        use std::os::unix::fs::OpenOptionsExt;
        // Without O_NONBLOCK, a named pipe in the file's place would block the open for ever.
        options.mode(0o600).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    }
    options.read(true);
    options
}

/// Opens a private file to read and update, creating it if need be.
pub fn open_for_update(path: &Path) -> io::Result<File> {
    survive_size_limit();
    let file = options().write(true).create(true).truncate(false).open(path)?;
    if file.metadata()?.len() == 0 {
        set_mode(path, 0o600)?;
    }
    Ok(file)
}

/// Takes the lock of a file until it is closed. Gives up after `patience`, since its holder may be suspended.
pub fn lock(file: &File, patience: Duration) -> io::Result<()> {
    // Some network file systems have no locks. Writing without one beats never writing.
    let taken = deadline::poll(patience, || (!matches!(file.try_lock(), Err(TryLockError::WouldBlock))).then_some(()));
    taken.ok_or_else(|| io::Error::other("another process holds its lock"))
}

/// Makes a write past `ulimit -f` an error. By default it ends the process, and the output with it.
pub fn survive_size_limit() {
    #[cfg(unix)]
    {
        static ONCE: std::sync::Once = std::sync::Once::new();
        // A handler, unlike ignoring the signal, is not inherited by a wrapped command.
        ONCE.call_once(|| drop(signal_hook::flag::register(libc::SIGXFSZ, std::sync::Arc::default())));
    }
}
