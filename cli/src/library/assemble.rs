//! Lays each folder's rules over the built-in ones.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};

use squelch_engine::Catalog;
use squelch_engine::rule::{Layer, Rule, Summary};

use super::folder::{self, Folder, Listed};
use super::index::{Entry, Index, Verdict};
use super::layers::Layers;
use super::project::Refusal;
use crate::config::context::Context;
use crate::display::colour::printable;

pub struct Assembly {
    pub catalog: Catalog,
    /// The files that take the place of an earlier rule.
    pub replaced: Vec<Replaced>,
    pub skipped: Vec<Skipped>,
}

pub struct Replaced {
    pub id: String,
    /// The layer of the rule that gave way.
    pub layer: Layer,
    /// The file that took its place.
    pub by: String,
    pub disabled: bool,
}

/// A file or folder whose rules are not in force, or not all of them.
pub struct Skipped {
    pub path: PathBuf,
    pub why: Skip,
}

pub enum Skip {
    Unreadable(String),
    Broken {
        line: usize,
        message: String,
    },
    Untrusted,
    /// Edited since it was trusted.
    Changed,
    Refused(Refusal),
    /// The rule applies without the one that it names in `use`.
    UnknownUse(String),
}

impl fmt::Display for Skipped {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.path.display();
        let (check, trust) = (
            "run `squelch rules check`",
            "read it with `squelch rules trust --dry-run`, then run `squelch rules trust`",
        );
        out.write_str(&printable(&match &self.why {
            Skip::Unreadable(error) => format!("skipped {path}: {error}; {check}"),
            Skip::Broken { line, message } => {
                format!("skipped {path}:{line}: {}; {check}", message.lines().next().unwrap_or_default())
            }
            Skip::Untrusted => format!("skipped {path}: it is not trusted; {trust}"),
            Skip::Changed => format!("skipped {path}: it has changed since it was trusted; {trust}"),
            Skip::Refused(refusal) => format!("skipped {path}: {refusal}; {check}"),
            Skip::UnknownUse(id) => format!("skipped `{id}` in the `use` of {path}: no rule has that id; {check}"),
        }))
    }
}

impl Assembly {
    pub fn warnings(&self) -> Vec<String> {
        self.skipped.iter().map(Skipped::to_string).collect()
    }

    fn skip(&mut self, path: &Path, why: Skip) {
        self.skipped.push(Skipped { path: path.into(), why });
    }

    /// The rules of `folder` that may be laid over the catalog.
    fn admit(&mut self, context: &Context, folder: &Folder, layers: &Layers) -> Vec<Rule> {
        let trust = match (folder.layer, &layers.trust) {
            (Layer::Project, Ok(trust)) if !trust.is_empty() => Some(trust),
            (Layer::Project, _) if folder.files.is_empty() => return Vec::new(),
            (Layer::Project, trust) => {
                self.skip(&folder.path, trust.as_ref().err().cloned().map_or(Skip::Untrusted, Skip::Unreadable));
                return Vec::new();
            }
            _ => None,
        };
        for (path, error) in &folder.faults {
            self.skip(path, Skip::Unreadable(error.clone()));
        }
        if folder.files.is_empty() {
            return Vec::new();
        }

        let mut index = Index::open(context, &folder.path);
        let mut rules = Vec::with_capacity(folder.files.len());
        for file in &folder.files {
            let trusted =
                |digest: &str| trust.is_none_or(|trust| trust.digest_of(&folder.name_of(&file.path)) == Some(digest));
            let rule = open(file, folder.layer, &mut index, trusted).and_then(|rule| {
                let refusal = trust.and_then(|_| Refusal::of(&rule, &self.catalog));
                refusal.map_or(Ok(rule), |refusal| Err(Skip::Refused(refusal)))
            });
            match rule {
                Ok(rule) => rules.push(rule),
                Err(Skip::Changed) if trust.is_some_and(|it| it.digest_of(&folder.name_of(&file.path)).is_none()) => {
                    self.skip(&file.path, Skip::Untrusted);
                }
                Err(why) => self.skip(&file.path, why),
            }
        }
        index.save(folder.files.iter().filter_map(|file| file.stamp));
        rules
    }

    fn lay(&mut self, rules: Vec<Rule>) {
        if rules.is_empty() {
            return;
        }
        let below: HashMap<&str, Layer> = self.catalog.rules().iter().map(|rule| (rule.id(), rule.layer)).collect();
        self.replaced.extend(rules.iter().filter_map(|rule| {
            let layer = *below.get(rule.id())?;
            Some(Replaced {
                id: rule.id().into(),
                layer,
                by: rule.path.to_string(),
                disabled: rule.summary.is_disabled(),
            })
        }));
        self.catalog = std::mem::take(&mut self.catalog).overlay(rules);
    }

    /// Built-in rules are left out: one of them lacks a rule only where the user has disabled it.
    fn note_unknown_uses(&mut self) {
        for rule in self.catalog.rules().iter().filter(|rule| rule.layer != Layer::BuiltIn) {
            let unknown = rule.summary.uses().filter(|id| self.catalog.get(id).is_none());
            let path = Path::new(&*rule.path);
            self.skipped.extend(unknown.map(|id| Skipped { path: path.into(), why: Skip::UnknownUse(id.into()) }));
        }
    }
}

pub(super) fn assemble(context: &Context, layers: &Layers) -> Assembly {
    let catalog = Catalog::embedded(squelch_rules::FILES);
    let mut assembly = Assembly { catalog, replaced: Vec::new(), skipped: Vec::new() };
    for folder in &layers.folders {
        let rules = assembly.admit(context, folder, layers);
        assembly.lay(rules);
    }
    assembly.note_unknown_uses();
    assembly
}

/// A file's rule, from the index if it is there. Text whose digest is not `trusted` is never parsed.
fn open(file: &Listed, layer: Layer, index: &mut Index, trusted: impl Fn(&str) -> bool) -> Result<Rule, Skip> {
    let name = file.path.to_string_lossy().into_owned();
    if let Some(Entry { digest, verdict }) = file.stamp.and_then(|stamp| index.get(stamp)).cloned() {
        if !trusted(&digest) {
            return Err(Skip::Changed);
        }
        // The file is read later, if at all, and must then still be the text that was validated and trusted.
        let path = file.path.clone();
        let loader = Box::new(move || folder::read(&path).ok().filter(|text| folder::digest(text) == digest));
        return match verdict {
            Verdict::Valid { summary } => Ok(Rule::summarised(name, layer, Summary(summary.into()), loader)),
            Verdict::Broken { line, message } => Err(Skip::Broken { line, message }),
        };
    }

    let text = folder::read(&file.path).map_err(|error| Skip::Unreadable(error.to_string()))?;
    let digest = folder::digest(&text);
    if !trusted(&digest) {
        return Err(Skip::Changed);
    }
    let (verdict, rule) = match Rule::parse(name, layer, text.clone()) {
        Ok(rule) => (Verdict::Valid { summary: rule.summary.0.to_string() }, Ok(rule)),
        Err(problems) => {
            let (line, message) = (problems[0].line(&text), problems[0].message.clone());
            (Verdict::Broken { line, message: message.clone() }, Err(Skip::Broken { line, message }))
        }
    };
    if let Some(stamp) = file.stamp {
        index.insert(stamp, Entry { digest, verdict });
    }
    rule
}
