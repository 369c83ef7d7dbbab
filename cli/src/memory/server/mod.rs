//! The AgentMemory backend.

mod bridge;
mod capture;
mod client;
mod endpoint;
mod repair;

use serde_json::{Value, json};

pub use bridge::Bridge;
use client::{Client, invalid_response};
pub use endpoint::{DEFAULT_URL, Endpoint};

use super::error::{Code, Result};
use super::identity::Scope;
use super::profile::Profile;
use super::record::{Backend, Draft, Layer, MAX_RESULTS, Query, Record, Session, Turn, name_of, title_of};
use crate::config::context::Context;

pub struct Server {
    client: Client,
}

impl Server {
    pub fn new(context: &Context, profile: &Profile) -> Result<Self> {
        Ok(Self { client: Client::new(context, profile)? })
    }

    pub fn warning(&self) -> Option<String> {
        self.client.warning.clone()
    }

    /// A memory as the server stores it.
    fn stored(&self, id: &str) -> Result<Value> {
        Ok(self.client.get(&["memories", id], &[])?["memory"].take())
    }

    fn delete(&self, record: &Record) -> Result<()> {
        let body = match record.layer {
            Layer::Memory => json!({"memoryId": record.id}),
            Layer::Observation => json!({"sessionId": record.session_id, "observationIds": [record.id]}),
        };
        self.client.post(&["forget"], &body).map(drop)
    }
}

impl Backend for Server {
    fn endpoint(&self) -> &str {
        self.client.endpoint.base()
    }

    fn save(&self, scope: &Scope, draft: &Draft) -> Result<Record> {
        let Draft { content, kind, concepts, files } = draft;
        let body = scoped(scope, json!({"content": content, "type": kind, "concepts": concepts, "files": files}));
        let memory = self.client.post(&["remember"], &body)?["memory"].take();
        let record = record(&memory)?;
        self.restore_foreign_predecessor(scope, &memory).map_err(|error| {
            let id = &record.id;
            error
                .code
                .because(format!("saved as {id}, but a similar memory of another identity may be hidden: {error}"))
        })?;
        Ok(record)
    }

    fn replace(&self, scope: &Scope, id: &str, draft: &Draft) -> Result<Record> {
        // Version 0.9.29 would fork a superseded record. If this look fails, `evolve` itself says what is wrong.
        let earlier = match self.stored(id) {
            Err(error) if error.code == Code::Unavailable => return Err(error),
            found => found.unwrap_or_default(),
        };
        if earlier["isLatest"] == false {
            return Err(Code::Conflict.because(format!("another client has already replaced {id}")));
        }
        let body = json!({"memoryId": id, "newContent": draft.content});
        let evolved = self.client.post(&["evolve"], &body)?["memory"].take();
        self.reindex_if_stale(scope, &earlier, &evolved)?;
        record(&evolved)
    }

    fn capture(&self, session: &mut Session, turn: &Turn) -> Result<()> {
        self.capture_turn(session, turn)
    }

    fn end(&self, session: &Session) -> Result<()> {
        session
            .open_as
            .iter()
            .try_for_each(|id| self.client.post(&["session", "end"], &json!({"sessionId": id})).map(drop))
    }

    /// Always by `search`: in 0.9.29 `smart-search` ignores the project, and its expansion drops saved memories.
    fn search(&self, scope: &Scope, query: &Query) -> Result<Vec<Record>> {
        let mut body = scoped(scope, json!({"query": query.text, "limit": query.limit, "includeLessons": false}));
        if let Some(layer) = query.layer {
            // That version ignores the layer too, so ask for enough to filter here.
            body["targetLayer"] = name_of(layer).into();
            body["limit"] = MAX_RESULTS.into();
        }
        let reply = self.client.post(&["search"], &body)?;
        let found = list(&reply, "results")?.iter().map(|result| &result["observation"]);
        let mut records: Vec<Record> =
            found.filter(|item| !is_foreign(scope, item)).map(record).collect::<Result<_>>()?;
        records.retain(|record| query.layer.is_none_or(|layer| layer == record.layer));
        records.truncate(query.limit);
        Ok(records)
    }

    /// The server deletes any id that it is given, so the scope is checked here.
    fn forget(&self, scope: &Scope, ids: &[String]) -> Result<()> {
        let own = self.export(scope)?;
        let find = |id: &String| own.iter().find(|record| record.id == *id).ok_or_else(|| scope.lacks(id));
        ids.iter().map(find).collect::<Result<Vec<_>>>()?.into_iter().try_for_each(|record| self.delete(record))
    }

    fn export(&self, scope: &Scope) -> Result<Vec<Record>> {
        let is_own = |item: &&Value| item["project"] == scope.project && item["agentId"] == scope.agent_id;
        let identity = ("agentId", scope.agent_id.as_str());
        let memories = self.client.get(&["memories"], &[identity, ("latest", "true")])?;
        let mut records: Vec<Record> =
            list(&memories, "memories")?.iter().filter(is_own).map(record).collect::<Result<_>>()?;
        for session in list(&self.client.get(&["sessions"], &[identity])?, "sessions")?.iter().filter(is_own) {
            let session = ("sessionId", session["id"].as_str().unwrap_or_default());
            for observation in list(&self.client.get(&["observations"], &[session, identity])?, "observations")? {
                records.push(record(observation)?);
            }
        }
        records.sort_by(|left, right| left.created_at.cmp(&right.created_at));
        Ok(records)
    }
}

fn scoped(scope: &Scope, mut body: Value) -> Value {
    body["project"] = json!(scope.project);
    body["agentId"] = json!(scope.agent_id);
    body
}

fn is_foreign(scope: &Scope, item: &Value) -> bool {
    let differs = |field: &str, own: &str| item[field].as_str().is_some_and(|theirs| theirs != own);
    differs("project", &scope.project) || differs("agentId", &scope.agent_id)
}

fn list<'a>(reply: &'a Value, field: &str) -> Result<&'a Vec<Value>> {
    reply[field].as_array().ok_or_else(|| invalid_response(&format!("it has no list of {field}")))
}

/// Reads both of the server's shapes: a memory, and an observation.
fn record(item: &Value) -> Result<Record> {
    let text = |fields: &[&str]| fields.iter().find_map(|field| item[field].as_str()).unwrap_or_default().to_owned();
    let strings = |field: &str| serde_json::from_value(item[field].clone()).unwrap_or_default();
    let id = item["id"].as_str().ok_or_else(|| invalid_response("a record has no id"))?;
    let (layer, content, title) = (Layer::of_id(id), text(&["content", "narrative", "title"]), text(&["title"]));
    // A captured turn's title is only the label that it was sent under.
    let is_label = title.is_empty() || title.starts_with(capture::LABEL);
    Ok(Record {
        id: id.into(),
        layer,
        kind: text(&["type"]),
        title: if is_label { title_of(&content) } else { title },
        content,
        concepts: strings("concepts"),
        files: strings("files"),
        created_at: text(&["createdAt", "timestamp"]),
        session_id: (layer == Layer::Observation).then(|| text(&["sessionId"])),
    })
}
