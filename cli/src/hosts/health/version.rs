//! Compares a host's release with the oldest that the live tests run.

use crate::hosts::host::About;
use crate::install::checkup::Section;

pub fn examine(section: &mut Section, About { program, oldest, .. }: About, version: Option<&str>) {
    let parts = |version: &str| version.split('.').map(|part| part.parse().unwrap_or(0)).collect::<Vec<u64>>();
    section.version = version.map(String::from);
    match version {
        Some(version) if parts(version) < parts(oldest) => section
            .doubt(format!("{version} is older than {oldest}, the oldest that Squelch is tested with; update it")),
        Some(version) => section.pass(format!("{version} is no older than {oldest}, which Squelch is tested with")),
        None if which::which(program).is_ok() => section.doubt(format!("`{program} --version` gives no version")),
        None => section.inform(format!("`{program}` is not on PATH, so its version is unknown")),
    }
}
