//! The goldens that pin what `squelch keep` has mended.

use std::path::{Path, PathBuf};

use squelch_engine::Reason;

use super::trial::Trial;
use crate::call::settings::Settings;
use crate::golden::{self, Breach, Case, Golden, Kind, PINNED, Verdict};

/// Records and approves a golden, of the kind that its result has.
pub fn pin(settings: &Settings, parent: &Path, name: &str, mut case: Case, output: &str) -> anyhow::Result<PathBuf> {
    case.kind = match Trial::of(settings, &case.call(output.as_bytes()), output.as_bytes()).reason {
        None => Kind::Noisy,
        Some(Reason::Exact(_)) => Kind::Exact,
        Some(_) => Kind::Whole,
    };
    (case.origin, case.max_chars, case.rules) = (PINNED.into(), None, None);
    let mut golden = golden::record(settings.catalog(), parent, name, case, output)?;
    let mut verdict = Verdict::of(&golden, settings)?;
    if let [Breach::OverBudget { chars, .. }] = verdict.breaches[..] {
        let case = Case { max_chars: Some(chars as usize), ..golden.case };
        golden = golden::record(settings.catalog(), parent, name, case, output)?;
        verdict = Verdict::of(&golden, settings)?;
    }
    golden.approve(&verdict).map(|()| golden.folder)
}

/// A new mend may change the results that earlier ones pinned for the same program. Those that lose nothing are renewed.
pub fn renew(settings: &Settings, parent: &Path, program: &str) -> anyhow::Result<()> {
    let folders = std::fs::read_dir(parent)?.flatten().map(|entry| entry.path());
    let goldens = folders.filter_map(|folder| Golden::open(folder).ok());
    for golden in goldens.filter(|it| it.case.origin == PINNED && it.case.tool.as_deref() == Some(program)) {
        let verdict = Verdict::of(&golden, settings)?;
        let has_lost = |breach: &Breach| matches!(breach, Breach::Lost { .. } | Breach::NotInOutput { .. });
        if !verdict.passes() && !verdict.breaches.iter().any(has_lost) {
            pin(settings, parent, &golden.name, golden.case.clone(), &String::from_utf8_lossy(&golden.output()?))?;
        }
    }
    Ok(())
}
