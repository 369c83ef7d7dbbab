//! The results that models got, over several stores, the newest first.

use std::cmp::Reverse;
use std::io;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::journal::{self, Row};
use super::{Id, IdKind, Store};

/// One result. What is `None` was not kept by the release that stored it.
pub struct Listed {
    pub id: Id,
    /// Milliseconds since the epoch.
    pub at: i64,
    /// How many later results have the same record.
    pub back: usize,
    pub host: Option<String>,
    pub project: Option<String>,
    pub command: String,
    pub exit_code: Option<i32>,
    /// In characters; in bytes where `after` is not known.
    pub before: u64,
    pub after: Option<u64>,
    pub came_back: Option<bool>,
}

#[derive(Default)]
pub struct Filter {
    pub host: Option<String>,
    pub project: Option<Project>,
    pub came_back: bool,
}

/// Either the name of a project's folder, or a folder at or above it.
pub struct Project {
    pub name: PathBuf,
    pub folder: Option<PathBuf>,
}

impl Filter {
    fn admits(&self, row: &Row) -> bool {
        let is_in = |wanted: &Project| {
            let project = Path::new(&*row.project);
            project.file_name() == Some(wanted.name.as_os_str())
                || wanted.folder.as_ref().is_some_and(|folder| project.starts_with(folder))
        };
        self.host.as_ref().is_none_or(|host| *host == row.host)
            && self.project.as_ref().is_none_or(is_in)
            && (row.came_back || !self.came_back)
    }
}

/// A row that has no host stands for a record that its store's journal does not list.
pub fn history(stores: &[Store], filter: &Filter, most: usize) -> io::Result<Vec<Listed>> {
    let journals: Vec<String> = stores.iter().map(Store::journal).collect();
    let mut rows = Vec::new();
    for (store, journal) in stores.iter().zip(&journals) {
        rows.extend(results(store, journal, filter)?.into_iter().rev().map(|row| (store, row)));
    }
    rows.sort_by_key(|(_, row)| Reverse(row.at));
    let (mut later, mut listed) = (FxHashMap::<&str, usize>::default(), Vec::new());
    for (store, row) in &rows {
        if listed.len() == most {
            break;
        }
        let back = *later.entry(&row.id).and_modify(|count| *count += 1).or_default();
        listed.extend(filter.admits(row).then(|| list(store, row, back)).flatten());
    }
    Ok(listed)
}

/// Each result of one store, marked if the agent read its record before the same output came again.
fn results<'j>(store: &Store, journal: &'j str, filter: &Filter) -> io::Result<Vec<Row<'j>>> {
    let mut unlisted: FxHashMap<String, (Id, bool)> =
        store.ids()?.into_iter().map(|id| (id.as_str().into(), (id, false))).collect();
    let (mut results, mut latest) = (Vec::<Row>::new(), FxHashMap::default());
    for row in journal::rows(journal) {
        match (row.came_back, latest.get(&row.id)) {
            (true, Some(&index)) => results.get_mut(index).into_iter().for_each(|it: &mut Row| it.came_back = true),
            (true, None) => unlisted.get_mut(&*row.id).into_iter().for_each(|(_, came_back)| *came_back = true),
            (false, known) if known.is_some() || unlisted.remove(&*row.id).is_some() => {
                latest.insert(row.id.clone(), results.len());
                results.push(row);
            }
            (false, _) => {}
        }
    }
    for (name, (id, came_back)) in unlisted.into_iter().filter(|(_, (id, _))| id.kind() == IdKind::Evidence) {
        let mut row = Row::default();
        (row.id, row.came_back) = (name.into(), came_back);
        if let Some(modified) = filter.admits(&row).then(|| store.modified(&id)).flatten() {
            row.at = jiff::Timestamp::try_from(modified).unwrap_or_default().as_millisecond();
            results.push(row);
        }
    }
    Ok(results)
}

fn list(store: &Store, row: &Row, back: usize) -> Option<Listed> {
    let id: Id = row.id.parse().ok()?;
    if !row.host.is_empty() {
        return store.modified(&id).map(|_| Listed::of(id, row, back));
    }
    let (header, text_bytes) = store.header(&id)?;
    let came_back = row.came_back.then_some(true);
    Some(match Row::of(&id, &header.origin) {
        Some(own) => Listed { came_back, ..Listed::of(id.clone(), &own, back) },
        None => {
            let (command, exit_code) = (header.origin.title().into(), header.origin.exit_code);
            Listed { command, exit_code, before: text_bytes, after: None, came_back, ..Listed::of(id, row, back) }
        }
    })
}

impl Listed {
    fn of(id: Id, row: &Row, back: usize) -> Self {
        let known = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        Self {
            id,
            at: row.at,
            back,
            host: known(&row.host),
            project: known(&row.project),
            command: row.command.to_string(),
            exit_code: row.exit_code,
            before: row.before,
            after: Some(row.after),
            came_back: Some(row.came_back),
        }
    }
}
