//! Finds goldens on disk, and reads and writes their files.

use std::fs;
use std::io::ErrorKind;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use squelch_engine::rule::Layer;

use super::{Case, Kind, PINNED, Verdict};
use crate::config::context::Context;
use crate::library::PROJECT_FOLDER;

pub(super) const CASE: &str = "case.json";
pub(super) const OUTPUT: &str = "output.txt";
pub(super) const RESULT: &str = "result.txt";

pub struct Golden {
    pub name: String,
    pub folder: PathBuf,
    pub case: Case,
    /// The layer whose rules have no say in it. The user's own goldens belong to no project, and what `keep` pinned in a
    /// project must hold for the whole team.
    pub skipped_layer: Option<Layer>,
}

/// Holds the goldens of the user's own rules, which belong to no project.
fn personal_folder(context: &Context) -> Option<PathBuf> {
    Some(context.config_dir()?.join("golden"))
}

/// Those of the default folder and the personal one that hold goldens.
pub fn default_folders(context: &Context) -> Vec<PathBuf> {
    [default_folder(context)].into_iter().chain(personal_folder(context)).filter(|it| holds_goldens(it)).collect()
}

/// `./golden` if it holds cases, or else `golden` in the nearest `.squelch`. It may not exist yet.
pub fn default_folder(context: &Context) -> PathBuf {
    let here = context.current_dir().unwrap_or_default();
    let shared = here.join("golden");
    let nearest = here.ancestors().map(|folder| folder.join(PROJECT_FOLDER)).find(|folder| folder.is_dir());
    let folder = if holds_goldens(&shared) {
        shared
    } else {
        nearest.unwrap_or_else(|| here.join(PROJECT_FOLDER)).join("golden")
    };
    folder.strip_prefix(&here).map_or_else(|_| folder.clone(), PathBuf::from)
}

fn holds_goldens(folder: &Path) -> bool {
    let mut cases = Vec::new();
    collect(folder, &mut cases).is_ok() && cases.iter().any(|case| case.join(CASE).exists())
}

/// Which goldens a command works on.
#[derive(clap::Args)]
pub struct Selection {
    /// Folders of goldens, or single goldens [default: ./golden or .squelch/golden, and your own]
    #[arg(value_name = "DIR")]
    pub folders: Vec<PathBuf>,
    /// Only goldens with this name or tool (the part before `--`); may be a glob, and may be repeated
    #[arg(short, long = "name", value_name = "NAME")]
    pub names: Vec<String>,
}

impl Selection {
    /// In name order. Finding none is an error, so that a mistyped name cannot pass for a success.
    pub fn open(&self, context: &Context) -> anyhow::Result<Vec<Golden>> {
        let default =
            Some(default_folders(context)).filter(|it| !it.is_empty()).unwrap_or(vec![default_folder(context)]);
        let mut cases = Vec::new();
        for folder in if self.folders.is_empty() { &default[..] } else { &self.folders } {
            let before = cases.len();
            // Nobody named the default folder, so it is only empty if it is not there.
            if !self.folders.is_empty() || folder.exists() {
                collect(folder, &mut cases)
                    .with_context(|| format!("cannot read goldens from {}", folder.display()))?;
            }
            anyhow::ensure!(
                cases.len() > before,
                "{} holds no golden; `squelch golden add` records one",
                folder.display()
            );
        }
        cases.sort();
        cases.dedup();

        let mut wanted = vec![self.names.is_empty(); cases.len()];
        for name in &self.names {
            let glob = globset::Glob::new(name)?.compile_matcher();
            let matches =
                |case: &str| glob.is_match(case) || case.split_once("--").is_some_and(|(tool, _)| glob.is_match(tool));
            let hits: Vec<usize> = (0..cases.len()).filter(|&index| matches(&name_of(&cases[index]))).collect();
            anyhow::ensure!(!hits.is_empty(), "no golden has the name or tool `{name}`");
            hits.into_iter().for_each(|index| wanted[index] = true);
        }
        let personal = personal_folder(context);
        let open = |(folder, _): (PathBuf, _)| {
            let golden = Golden::open(folder)?;
            let skipped_layer = match personal.as_ref().is_some_and(|personal| golden.folder.starts_with(personal)) {
                true => Some(Layer::Project),
                false => (golden.case.origin == PINNED).then_some(Layer::User),
            };
            Ok(Golden { skipped_layer, ..golden })
        };
        cases.into_iter().zip(wanted).filter(|(_, wanted)| *wanted).map(open).collect()
    }
}

impl Golden {
    pub fn open(folder: PathBuf) -> anyhow::Result<Self> {
        let path = folder.join(CASE);
        let case = crate::system::text::read(&path).map_err(Into::into).and_then(|text| Case::parse(&text));
        Ok(Self {
            name: name_of(&folder),
            case: case.with_context(|| format!("cannot read {}", path.display()))?,
            folder,
            skipped_layer: None,
        })
    }

    pub fn output(&self) -> anyhow::Result<Vec<u8>> {
        let path = self.folder.join(OUTPUT);
        let mut bytes = Vec::new();
        let read = fs::File::open(&path).and_then(|file| crate::system::text::decoded(file).read_to_end(&mut bytes));
        read.with_context(|| format!("cannot read {}", path.display()))?;
        Ok(bytes)
    }

    /// `None` if no result has been approved.
    pub fn approved(&self) -> anyhow::Result<Option<String>> {
        let path = self.folder.join(RESULT);
        match crate::system::text::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => read.map(Some).with_context(|| format!("cannot read {}", path.display())),
        }
    }

    /// Makes a result and its rules the approved ones, unless it breaks what the case demands.
    pub fn approve(&self, verdict: &Verdict) -> anyhow::Result<()> {
        if let Some(breach) = verdict.breaches.first() {
            anyhow::bail!("cannot approve {}: {breach}", self.name);
        }
        let write = |name: &str, text: &str| {
            let path = self.folder.join(name);
            replace(&path, text).with_context(|| format!("cannot write {}", path.display()))
        };
        if self.case.kind == Kind::Noisy {
            write(RESULT, &verdict.result)?;
        }
        if self.case.approved_rules() != Some(&verdict.rules) {
            write(CASE, &Case { rules: Some(verdict.rules.clone()), ..self.case.clone() }.to_json())?;
        }
        Ok(())
    }
}

/// Atomic, so that a full disk cannot empty a case. The file gets the mode of the output that it describes.
fn replace(path: &Path, text: &str) -> std::io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    std::io::Write::write_all(&mut file, text.as_bytes())?;
    fs::set_permissions(file.path(), fs::metadata(path.with_file_name(OUTPUT))?.permissions())?;
    file.persist(path)?;
    Ok(())
}

/// Either file is enough, so that a golden which has lost the other is reported and not passed over.
fn is_case(folder: &Path) -> bool {
    folder.join(CASE).exists() || folder.join(OUTPUT).exists()
}

fn collect(folder: &Path, cases: &mut Vec<PathBuf>) -> std::io::Result<()> {
    if folder.join(CASE).exists() {
        cases.push(folder.into());
        return Ok(());
    }
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if is_case(&entry.path()) {
            cases.push(entry.path());
        } else if entry.file_type()?.is_dir() && !entry.file_name().as_encoded_bytes().starts_with(b".") {
            collect(&entry.path(), cases)?;
        }
    }
    Ok(())
}

fn name_of(folder: &Path) -> String {
    let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.into());
    folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
