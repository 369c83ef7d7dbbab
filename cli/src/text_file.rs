//! Reads text files as editors and shells really save them.

use std::path::Path;

/// A file's text without its byte order mark, decoded from UTF-16 if the mark says so, with LF line ends.
pub fn read(path: &Path) -> std::io::Result<String> {
    let bytes = std::fs::read(path)?;
    let (text, _, _) = encoding_rs::UTF_8.decode(&bytes);
    Ok(text.replace("\r\n", "\n"))
}
