//! The embedded backend: SQLite with FTS5, in the profile's private data folder.

mod database;
mod rank;
mod stranded;

use std::path::{Path, PathBuf};

use rusqlite::{Connection, Row, TransactionBehavior, params};
use serde_json::json;

use super::error::{Code, Error, Result};
use super::identity::{Scope, digest};
use super::record::{Backend, Draft, Layer, Query, Record, Session, Turn, name_of, now, title_of};
use super::terms;

/// 80 bits of a digest: short enough to type, and too long for two records to meet.
const ID_DIGITS: usize = 20;
const SELECT_RECORDS: &str = "SELECT records.id, type, content, concepts, files, created_at, session_id \
    FROM records JOIN shelves ON shelves.id = shelf";

pub struct Embedded {
    path: PathBuf,
}

impl Embedded {
    pub fn new(data_dir: &Path) -> Self {
        Self { path: data_dir.join("memory.db") }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Fails if the file is there and is not a database that this release reads.
    pub fn check(&self) -> Result<()> {
        self.read(|_| Ok(()))
    }

    /// Saves many memories in one transaction.
    pub fn save_all(&self, scope: &Scope, drafts: &[Draft]) -> Result<()> {
        self.write(|connection| drafts.iter().try_for_each(|draft| insert(connection, scope, &saved(scope, draft))))
    }

    /// Runs `work` on one snapshot. A store that was never written to is empty, and reading does not create it.
    fn read<T: Default>(&self, work: impl FnOnce(&Connection) -> anyhow::Result<T>) -> Result<T> {
        self.explained(|| {
            if !self.path.try_exists()? {
                return Ok(T::default());
            }
            work(&*database::open(&self.path)?.transaction()?)
        })
    }

    fn write(&self, work: impl FnOnce(&Connection) -> anyhow::Result<()>) -> Result<()> {
        self.explained(|| {
            if !self.path.try_exists()? {
                database::create(&self.path)?;
            }
            let mut connection = database::open(&self.path)?;
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            work(&transaction)?;
            Ok(transaction.commit()?)
        })
    }

    fn explained<T>(&self, work: impl FnOnce() -> anyhow::Result<T>) -> Result<T> {
        let storage = |error| Code::Storage.because(format!("{}: {error}", self.path.display()));
        work().map_err(|error| error.downcast::<Error>().unwrap_or_else(storage))
    }
}

impl Backend for Embedded {
    fn endpoint(&self) -> &str {
        "embedded"
    }

    fn save(&self, scope: &Scope, draft: &Draft) -> Result<Record> {
        let record = saved(scope, draft);
        self.write(|connection| insert(connection, scope, &record))?;
        Ok(record)
    }

    fn replace(&self, scope: &Scope, id: &str, draft: &Draft) -> Result<Record> {
        let record = saved(scope, draft);
        self.write(|connection| {
            delete(connection, scope, id)?;
            insert(connection, scope, &record)
        })?;
        Ok(record)
    }

    fn capture(&self, session: &mut Session, turn: &Turn) -> Result<()> {
        let content = format!("{} | {}", turn.user, turn.assistant);
        let mut record = new_record(&session.scope, Layer::Observation, "conversation".into(), &content);
        record.session_id = Some(session.id.clone());
        self.write(|connection| insert(connection, &session.scope, &record))
    }

    /// Every turn is committed as it comes, so there is nothing to complete.
    fn end(&self, _session: &Session) -> Result<()> {
        Ok(())
    }

    fn search(&self, scope: &Scope, query: &Query) -> Result<Vec<Record>> {
        self.read(|connection| {
            let shelves = shelves(connection, scope, query.layer)?;
            let positions = rank::best(connection, &shelves, &terms::of_query(&query.text), query.limit)?;
            let mut read = connection.prepare(&format!("{SELECT_RECORDS} WHERE position = ?"))?;
            positions.iter().map(|position| Ok(read.query_row([position], from_row)?)).collect()
        })
    }

    fn forget(&self, scope: &Scope, ids: &[String]) -> Result<()> {
        self.write(|connection| {
            ids.iter()
                .try_for_each(|id| if delete(connection, scope, id)? { Ok(()) } else { Err(scope.lacks(id).into()) })
        })
    }

    fn export(&self, scope: &Scope) -> Result<Vec<Record>> {
        self.read(|connection| Ok(records(connection, scope)?))
    }
}

/// Oldest first.
fn records(connection: &Connection, scope: &Scope) -> rusqlite::Result<Vec<Record>> {
    let mut read =
        connection.prepare(&format!("{SELECT_RECORDS} WHERE project = ? AND agent_id = ? ORDER BY position"))?;
    read.query_map([&scope.project, &scope.agent_id], from_row)?.collect()
}

fn saved(scope: &Scope, draft: &Draft) -> Record {
    let plain = new_record(scope, Layer::Memory, name_of(draft.kind), &draft.content);
    Record { concepts: draft.concepts.clone(), files: draft.files.clone(), ..plain }
}

fn new_record(scope: &Scope, layer: Layer, kind: String, content: &str) -> Record {
    Record {
        id: id_of(scope, layer, content),
        layer,
        kind,
        title: title_of(content),
        content: content.into(),
        concepts: Vec::new(),
        files: Vec::new(),
        created_at: now(),
        session_id: None,
    }
}

/// The id comes from the scope and the text, so saying a thing twice refreshes one record.
fn id_of(scope: &Scope, layer: Layer, content: &str) -> String {
    format!("{}{}", layer.id_prefix(), &digest(&[&scope.project, &scope.agent_id, content])[..ID_DIGITS])
}

fn insert(connection: &Connection, scope: &Scope, record: &Record) -> anyhow::Result<()> {
    delete(connection, scope, &record.id)?;
    let shelf: i64 = connection
        .prepare_cached(
            "INSERT INTO shelves (project, agent_id, layer) VALUES (?, ?, ?) \
             ON CONFLICT DO UPDATE SET records = records RETURNING id",
        )?
        .query_row([&scope.project, &scope.agent_id, &name_of(record.layer)], |row| row.get(0))?;
    let texts = [&record.content].into_iter().chain(&record.concepts).chain(&record.files);
    let terms: Vec<String> =
        texts.flat_map(|text| terms::of_record(text)).map(|term| rank::indexed_form(shelf, &term)).collect();
    connection
        .prepare_cached(
            "INSERT INTO records (id, shelf, type, content, concepts, files, created_at, session_id, terms) \
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        )?
        .execute(params![
            record.id,
            shelf,
            record.kind,
            record.content,
            json!(record.concepts).to_string(),
            json!(record.files).to_string(),
            record.created_at,
            record.session_id,
            terms.join(" "),
        ])?;
    Ok(())
}

/// Whether the scope held such a record.
fn delete(connection: &Connection, scope: &Scope, id: &str) -> rusqlite::Result<bool> {
    let mut statement = connection.prepare_cached(
        "DELETE FROM records WHERE id = ? AND shelf IN (SELECT id FROM shelves WHERE project = ? AND agent_id = ?)",
    )?;
    Ok(statement.execute([id, &scope.project, &scope.agent_id])? > 0)
}

fn shelves(connection: &Connection, scope: &Scope, layer: Option<Layer>) -> rusqlite::Result<Vec<rank::Shelf>> {
    let mut statement = connection.prepare(
        "SELECT id, records, layer = 'memory' FROM shelves \
         WHERE project = ?1 AND agent_id = ?2 AND layer = coalesce(?3, layer)",
    )?;
    let shelf = |row: &Row| Ok(rank::Shelf { id: row.get(0)?, records: row.get(1)?, holds_saved: row.get(2)? });
    statement.query_map(params![scope.project, scope.agent_id, layer.map(name_of)], shelf)?.collect()
}

fn from_row(row: &Row) -> rusqlite::Result<Record> {
    let list = |column: &str| row.get(column).map(|text: String| serde_json::from_str(&text).unwrap_or_default());
    let (id, content): (String, String) = (row.get("id")?, row.get("content")?);
    Ok(Record {
        layer: Layer::of_id(&id),
        id,
        kind: row.get("type")?,
        title: title_of(&content),
        content,
        concepts: list("concepts")?,
        files: list("files")?,
        created_at: row.get("created_at")?,
        session_id: row.get("session_id")?,
    })
}
