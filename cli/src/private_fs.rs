//! Files and folders that only their owner can read, whatever the umask.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::path::Path;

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
