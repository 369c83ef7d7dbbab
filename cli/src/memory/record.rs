//! What is stored, what is asked for, and the operations that both backends offer.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::error::Result;
use super::identity::Scope;

/// Bounds an answer's size; the server allows no more either.
pub const MAX_RESULTS: usize = 100;
/// Long enough to tell memories apart in a list; AgentMemory's titles have the same length.
const TITLE_CHARS: usize = 80;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum MemoryType {
    #[default]
    Fact,
    Pattern,
    Preference,
    Architecture,
    Bug,
    Workflow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Layer {
    /// What was saved on purpose
    Memory,
    /// Captured turns of conversation
    Observation,
}

impl Layer {
    pub fn id_prefix(self) -> &'static str {
        match self {
            Self::Memory => "mem_",
            Self::Observation => "obs_",
        }
    }

    /// A server's search results tell their layer in no other way.
    pub fn of_id(id: &str) -> Self {
        if id.starts_with(Self::Memory.id_prefix()) { Self::Memory } else { Self::Observation }
    }
}

/// The name by which a variant is typed, sent and stored.
pub fn name_of(variant: impl ValueEnum) -> String {
    variant.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}

#[derive(Clone, Debug, Default)]
pub struct Draft {
    pub content: String,
    pub kind: MemoryType,
    pub concepts: Vec<String>,
    pub files: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Turn {
    pub user: String,
    pub assistant: String,
}

/// One identity's part in one Hermes session.
#[derive(Clone, Debug)]
pub struct Session {
    pub id: String,
    pub scope: Scope,
    pub workspace: String,
    /// The id of the server session that takes its turns, once one has been started.
    pub open_as: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Query {
    pub text: String,
    pub limit: usize,
    /// `None` searches both.
    pub layer: Option<Layer>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub id: String,
    pub layer: Layer,
    /// Free text, because a server has types of its own.
    #[serde(rename = "type")]
    pub kind: String,
    pub title: String,
    pub content: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub concepts: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    pub created_at: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<String>,
}

impl Record {
    pub fn date(&self) -> &str {
        self.created_at.split('T').next().unwrap_or_default()
    }
}

pub trait Backend {
    /// Keeps the ownership file's entries for different backends apart.
    fn endpoint(&self) -> &str;
    fn save(&self, scope: &Scope, draft: &Draft) -> Result<Record>;
    fn replace(&self, scope: &Scope, id: &str, draft: &Draft) -> Result<Record>;
    fn capture(&self, session: &mut Session, turn: &Turn) -> Result<()>;
    fn end(&self, session: &Session) -> Result<()>;
    /// Best match first.
    fn search(&self, scope: &Scope, query: &Query) -> Result<Vec<Record>>;
    /// Deletes all of `ids`, or none if one of them is not in the scope.
    fn forget(&self, scope: &Scope, ids: &[String]) -> Result<()>;
    /// Oldest first.
    fn export(&self, scope: &Scope) -> Result<Vec<Record>>;
}

pub fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}

pub fn first_chars(text: &str, count: usize) -> &str {
    text.char_indices().nth(count).map_or(text, |(end, _)| &text[..end])
}

/// `text` on one line of at most `limit` characters, without control characters.
pub fn one_line(text: &str, limit: usize) -> String {
    let words = text.split(|character: char| character.is_whitespace() || character.is_control());
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    if line.chars().count() <= limit { line } else { format!("{}…", first_chars(&line, limit.saturating_sub(1))) }
}

pub fn title_of(content: &str) -> String {
    one_line(content, TITLE_CHARS)
}
