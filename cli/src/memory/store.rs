//! A profile's memory. It applies the limits and masks secrets, so that neither backend ever sees one.

use squelch_engine::command::join;
use squelch_engine::redact::redact;

use super::embedded::Embedded;
use super::error::{Code, Result};
use super::identity::Scope;
use super::origin;
use super::profile::Profile;
use super::record::{Backend, Draft, MAX_RESULTS, Query, Record, Session, Turn, first_chars};
use super::server::Server;
use super::setup::{self, BackendKind, Choice};
use crate::config::context::Context;
use crate::library;

/// Recall returns whole memories, so this bounds what one of them costs a model.
pub const MAX_CONTENT_CHARS: usize = 8000;
/// Keyword ranking gains nothing from a longer query.
pub const MAX_QUERY_CHARS: usize = 2000;
/// The start of a turn says what it was about; the rest is mostly pasted material.
const CAPTURED_USER_CHARS: usize = 500;
const CAPTURED_ASSISTANT_CHARS: usize = 2000;

pub struct Store<'a> {
    context: &'a Context,
    profile: Profile,
    choice: Choice,
    backend: Box<dyn Backend>,
    /// What the user should know about the connection.
    pub warning: Option<String>,
}

impl<'a> Store<'a> {
    /// Checks the configuration, but touches neither the database nor the network.
    pub fn open(context: &'a Context, profile: &Profile) -> Result<Self> {
        if let Some(warning) = context.config_file().warning() {
            return Err(Code::InvalidConfiguration.because(warning));
        }
        let choice = setup::in_force(profile)?;
        let (backend, warning): (Box<dyn Backend>, _) = match choice.backend {
            BackendKind::Embedded => (Box::new(Embedded::new(&profile.data_dir())), None),
            BackendKind::Server => {
                let server = Server::new(context, profile)?;
                let warning = server.warning();
                (Box::new(server), warning)
            }
        };
        Ok(Self { context, profile: profile.clone(), choice, backend, warning })
    }

    pub fn kind(&self) -> BackendKind {
        self.choice.backend
    }

    pub fn endpoint(&self) -> &str {
        self.backend.endpoint()
    }

    pub fn save(&self, scope: &Scope, draft: &Draft) -> Result<Record> {
        let draft = self.prepared(draft)?;
        self.for_writing()?.save(scope, &draft)
    }

    pub fn replace(&self, scope: &Scope, id: &str, draft: &Draft) -> Result<Record> {
        let draft = self.prepared(draft)?;
        self.for_writing()?.replace(scope, id, &draft)
    }

    pub fn capture(&self, session: &mut Session, turn: &Turn) -> Result<()> {
        // Masking comes first, because a secret that was cut in two no longer has its shape.
        let kept = |text: &str, limit| first_chars(&self.redacted(text), limit).to_owned();
        let turn = Turn {
            user: kept(&turn.user, CAPTURED_USER_CHARS),
            assistant: kept(&turn.assistant, CAPTURED_ASSISTANT_CHARS),
        };
        if turn.user.is_empty() && turn.assistant.is_empty() {
            return Ok(());
        }
        self.for_writing()?.capture(session, &turn)
    }

    pub fn end(&self, session: &Session) -> Result<()> {
        self.backend.end(session)
    }

    pub fn search(&self, scope: &Scope, query: &Query) -> Result<Vec<Record>> {
        if query.text.trim().is_empty() {
            return Err(Code::InvalidArgument.because("the query is empty"));
        }
        if !(1..=MAX_RESULTS).contains(&query.limit) {
            return Err(Code::InvalidArgument.because(format!("limit must be from 1 to {MAX_RESULTS}")));
        }
        // An embedded search stores and sends nothing, so it need not pay for compiling the secret patterns.
        let text = match self.kind() {
            BackendKind::Embedded => query.text.clone(),
            BackendKind::Server => self.redacted(&query.text),
        };
        self.backend.search(scope, &Query { text: first_chars(text.trim(), MAX_QUERY_CHARS).into(), ..*query })
    }

    pub fn forget(&self, scope: &Scope, ids: &[String]) -> Result<()> {
        self.backend.forget(scope, ids)
    }

    pub fn export(&self, scope: &Scope) -> Result<Vec<Record>> {
        self.backend.export(scope)
    }

    /// Tells someone who found nothing how to reach records that a move may have left behind.
    pub fn stranded_note(&self, scope: &Scope) -> Result<Option<String>> {
        let predecessor = self.embedded().map(|embedded| embedded.predecessor(scope)).transpose()?.flatten();
        Ok(predecessor.map(|Scope { project, agent_id }| {
            let project = join(&[project]);
            format!(
                "Another identity, {agent_id}, holds earlier records in project {project}. If they are yours, from \
                 before this Hermes home was moved, read them with `squelch memory export --agent-id {agent_id} \
                 --project={project}` or take them over with `squelch memory adopt {agent_id}`."
            )
        }))
    }

    /// Gives every record of the identity `from` to that of `scope`, and returns their number.
    pub fn adopt(&self, from: &str, scope: &Scope) -> Result<usize> {
        let why = "a server's records keep their identity; set AGENTMEMORY_AGENT_ID to use that one";
        self.embedded().ok_or_else(|| Code::InvalidArgument.because(why))?.adopt(from, &scope.agent_id)
    }

    fn embedded(&self) -> Option<Embedded> {
        (self.kind() == BackendKind::Embedded).then(|| Embedded::new(&self.profile.data_dir()))
    }

    pub fn redacted(&self, text: &str) -> String {
        redact(&library::load(self.context).catalog, text.trim())
    }

    /// The first write settles the backend of a profile that was never set up.
    fn for_writing(&self) -> Result<&dyn Backend> {
        self.choice.record()?;
        if self.kind() == BackendKind::Embedded {
            origin::note(&self.profile)?;
        }
        Ok(self.backend.as_ref())
    }

    fn prepared(&self, draft: &Draft) -> Result<Draft> {
        let content = draft.content.trim();
        if content.is_empty() {
            return Err(Code::InvalidArgument.because("there is nothing to save: the content is empty"));
        }
        let labels = draft.concepts.iter().chain(&draft.files).map(String::as_str);
        let size: usize = labels.chain([content]).map(|text| text.chars().count()).sum();
        if size > MAX_CONTENT_CHARS {
            let why = format!("a memory holds {MAX_CONTENT_CHARS} characters, and this has {size}; split it up");
            return Err(Code::InvalidArgument.because(why));
        }
        let each = |items: &[String]| {
            items.iter().map(|item| self.redacted(item)).filter(|item| !item.is_empty()).collect::<Vec<_>>()
        };
        let content = self.redacted(content);
        Ok(Draft { content, kind: draft.kind, concepts: each(&draft.concepts), files: each(&draft.files) })
    }
}
