//! Records that a move left under an identity which nobody has any more.

use rusqlite::{Connection, OptionalExtension};

use super::{Embedded, delete, id_of, insert, records};
use crate::memory::error::{Code, Result};
use crate::memory::identity::Scope;
use crate::memory::record::Record;

impl Embedded {
    /// The identity derived from a home that last wrote to the project before the scope's own began, as after a move.
    /// The move may have renamed the project too, so an identity with no records at all is shown the fullest scope.
    pub fn predecessor(&self, scope: &Scope) -> Result<Option<Scope>> {
        self.read(|connection| {
            let mut read = connection.prepare(
                "SELECT agent_id FROM shelves JOIN records ON shelf = shelves.id \
                 WHERE project = ?1 AND (agent_id = ?2 OR agent_id GLOB 'hermes-*') \
                     AND EXISTS (SELECT 1 FROM shelves WHERE project = ?1 AND agent_id <> ?2 AND records > 0) \
                 GROUP BY agent_id ORDER BY iif(agent_id = ?2, min(position), max(position))",
            )?;
            let in_order: Vec<String> = read
                .query_map([&scope.project, &scope.agent_id], |row| row.get(0))?
                .collect::<rusqlite::Result<_>>()?;
            if let Some(agent_id) = in_order.into_iter().take_while(|identity| *identity != scope.agent_id).last() {
                return Ok(Some(Scope { agent_id, ..scope.clone() }));
            }
            let fullest = "SELECT project, agent_id FROM shelves WHERE agent_id GLOB 'hermes-*' AND records > 0 \
                AND NOT EXISTS (SELECT 1 FROM shelves WHERE agent_id = ? AND records > 0) ORDER BY records DESC";
            let read = |row: &rusqlite::Row| Ok(Scope { project: row.get(0)?, agent_id: row.get(1)? });
            Ok(connection.query_row(fullest, [&scope.agent_id], read).optional()?)
        })
    }

    /// Gives all of one identity's records, in every project, to another, and returns their number.
    pub fn adopt(&self, from: &str, to: &str) -> Result<usize> {
        if self.read(|connection| Ok(projects(connection, from)?))?.is_empty() {
            return Err(Code::NotFound.because(format!("the identity {from} has no records")));
        }
        let mut moved = 0;
        self.write(|connection| {
            for project in projects(connection, from)? {
                let [from, to] =
                    [from, to].map(|identity| Scope { project: project.clone(), agent_id: identity.into() });
                for record in records(connection, &from)? {
                    delete(connection, &from, &record.id)?;
                    insert(connection, &to, &Record { id: id_of(&to, record.layer, &record.content), ..record })?;
                    moved += 1;
                }
            }
            Ok(())
        })?;
        Ok(moved)
    }
}

fn projects(connection: &Connection, identity: &str) -> rusqlite::Result<Vec<String>> {
    let mut read = connection.prepare("SELECT DISTINCT project FROM shelves WHERE agent_id = ? AND records > 0")?;
    read.query_map([identity], |row| row.get(0))?.collect()
}
