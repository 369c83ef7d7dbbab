//! Hermes' memory provider: the meaning of each call that the shim forwards.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Deserialize;
use serde_json::{Value, json};

use super::caller::Caller;
use super::error::{Code, Error, Result};
use super::mirror::{self, NativeWrite};
use super::profile::{self, AGENT_ID, Profile};
use super::record::{Session, Turn};
use super::store::Store;
use super::{REQUIRE_HTTPS_VARIABLE, identity, origin, prompt, setup, tools, wizard};
use crate::config::context::Context;

#[derive(Deserialize)]
struct Request {
    #[serde(flatten)]
    call: Call,
    /// From Hermes' secret scope; `None` if that could not be read.
    variables: Option<BTreeMap<String, String>>,
    /// The home that the secret scope belongs to, where Hermes says.
    secret_home: Option<PathBuf>,
    require_https: Option<String>,
    start: Option<Start>,
    /// The digest of the configuration that the session began with. The shim keeps it, so it outlives this process.
    pinned: Option<String>,
    author: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "method", rename_all = "snake_case")]
enum Call {
    Describe,
    Status,
    Questions,
    SaveAnswers(wizard::Answers),
    Initialize,
    Tool { name: String, arguments: Value },
    Prefetch { query: String },
    PreCompress { contents: Vec<Value> },
    SyncTurn { session: String, user: String, assistant: String },
    MemoryWrite(NativeWrite),
    EndSessions { keep: Option<String> },
}

/// What Hermes said when it initialised the provider.
#[derive(Deserialize)]
struct Start {
    hermes_home: PathBuf,
    platform: String,
    agent_context: String,
    /// The session's folder, else the terminal's.
    workspace: Option<PathBuf>,
    process_cwd: Option<PathBuf>,
}

#[derive(Default)]
struct Notes {
    pinned: Option<String>,
    warnings: Vec<String>,
}

/// The memory provider that one process serves. The shim gives each of its providers a process of its own.
#[derive(Default)]
pub struct Providers {
    /// Server sessions that were started and not yet ended, each with its Hermes session's id.
    open: Mutex<Vec<(String, Session)>>,
}

impl Providers {
    /// Answers the hook event `memory` with `{value, failure, pinned, warnings}`.
    pub fn handle(&self, context: &Context, arguments: &Value) -> anyhow::Result<Value> {
        let request = Request::deserialize(arguments)?;
        let mut context = context.clone();
        if let Some(policy) = &request.require_https {
            context.vars.insert(REQUIRE_HTTPS_VARIABLE.into(), Some(policy.clone()));
        }
        let mut notes = Notes::default();
        let (value, failure) = match self.answer(&context, &request, &mut notes) {
            Ok(value) => (value, None),
            Err(error) => failed(&request.call, error),
        };
        Ok(json!({"value": value, "failure": failure, "pinned": notes.pinned, "warnings": notes.warnings}))
    }

    fn answer(&self, context: &Context, request: &Request, notes: &mut Notes) -> Result<Value> {
        let is_paused = context.config_file().is_broken();
        match &request.call {
            Call::Describe => Ok(json!({"tools": tools::schemas(), "guidance": prompt::GUIDANCE})),
            // The provider stays in place, to work again once the file is fixed. The model hears of it only if it asks.
            Call::Status if is_paused => Ok(json!({"problem": context.config_file().warning()})),
            Call::Initialize | Call::Prefetch { .. } if is_paused => {
                notes.warnings.extend(context.config_file().warning());
                Ok(Value::Null)
            }
            Call::Status => {
                let profile = request.profile(context)?;
                let store = Store::open(context, &profile)?;
                notes.warnings.extend(store.warning.clone());
                Ok(json!({"in use": setup::summary(&profile)?}))
            }
            Call::Questions => Ok(wizard::questions(&request.profile(context)?)),
            Call::SaveAnswers(answers) => {
                wizard::save(&Profile::new(context, BTreeMap::new())?, answers).map(|()| Value::Null)
            }
            Call::Initialize => Bound::new(context, request, notes).map(|_| Value::Null),
            Call::Tool { name, arguments } => {
                let bound = Bound::new(context, request, notes)?;
                tools::call(&bound.store, &bound.caller, name, arguments)
            }
            Call::Prefetch { query } => Bound::new(context, request, notes)?.recall(query),
            Call::PreCompress { contents } => {
                let bound = Bound::new(context, request, notes)?;
                bound.recall(&prompt::compression_query(&bound.store, contents))
            }
            Call::SyncTurn { session, user, assistant } => {
                let turn = Turn { user: user.clone(), assistant: assistant.clone() };
                self.capture(&Bound::new(context, request, notes)?, session, &turn).map(|()| Value::Null)
            }
            Call::MemoryWrite(write) => {
                let Bound { store, caller, home, origin, .. } = Bound::new(context, request, notes)?;
                caller.check_write()?;
                notes.warnings.extend(mirror::apply(&store, &home, &origin, &caller.scope(None, None)?, write)?);
                Ok(Value::Null)
            }
            Call::EndSessions { .. } if self.open().is_empty() => Ok(Value::Null),
            Call::EndSessions { keep } => {
                self.end_sessions(&Bound::new(context, request, notes)?.store, keep.as_deref()).map(|()| Value::Null)
            }
        }
    }

    fn capture(&self, bound: &Bound, hermes_session: &str, turn: &Turn) -> Result<()> {
        bound.caller.check_write()?;
        let scope = bound.caller.scope(None, None)?;
        let id = identity::session_id(&bound.origin, &scope.agent_id, hermes_session);
        // The session leaves the list while it is in use, so that no lock is held across a request.
        let known = self.open().extract_if(.., |(_, open)| open.id == id && open.scope == scope).next();
        let workspace = bound.workspace.to_string_lossy().into_owned();
        let mut session = known.map_or(Session { id, scope, workspace, open_as: None }, |(_, session)| session);
        let outcome = bound.store.capture(&mut session, turn);
        if session.open_as.is_some() {
            self.open().push((hermes_session.into(), session));
        }
        outcome
    }

    /// Sessions that could not be ended stay listed, and the next end, switch or shutdown tries them again.
    fn end_sessions(&self, store: &Store, keep: Option<&str>) -> Result<()> {
        loop {
            let next = self.open().extract_if(.., |(hermes_session, _)| Some(hermes_session.as_str()) != keep).next();
            let Some(entry) = next else { return Ok(()) };
            if let Err(error) = store.end(&entry.1) {
                self.open().push(entry);
                return Err(error);
            }
        }
    }

    fn open(&self) -> MutexGuard<'_, Vec<(String, Session)>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The value that Hermes gets in place of an answer, and the failure to log.
fn failed(call: &Call, error: Error) -> (Value, Option<String>) {
    match (call, error.code) {
        (Call::Tool { .. }, _) => (error.to_json(), None),
        // Doing nothing is what these turns are meant to do.
        (_, Code::NoIdentity | Code::ReadOnlyContext) => (Value::Null, None),
        (Call::Prefetch { .. }, _) => {
            (format!("Memory could not be searched for this turn: {error}").into(), Some(error.message))
        }
        _ => (Value::Null, Some(error.message)),
    }
}

impl Request {
    fn profile(&self, context: &Context) -> Result<Profile> {
        let missing = || Code::InvalidConfiguration.because("Hermes gave no secret scope for this profile");
        let profile = Profile::new(context, self.variables.clone().ok_or_else(missing)?)?;
        if let Some(home) = &self.secret_home {
            same_home(context, &profile, home, "Hermes' secret scope")?;
        }
        Ok(profile)
    }
}

fn same_home(context: &Context, active: &Profile, home: &Path, owner: &str) -> Result<()> {
    if profile::resolve(context, home)? == active.home {
        return Ok(());
    }
    Err(Code::ConfigurationChanged.because(format!("{owner} belongs to another profile than the active one")))
}

/// An initialised provider whose profile, backend and identity are still those that it began with.
struct Bound<'a> {
    store: Store<'a>,
    caller: Caller,
    home: PathBuf,
    origin: PathBuf,
    workspace: PathBuf,
}

impl<'a> Bound<'a> {
    fn new(context: &'a Context, request: &Request, notes: &mut Notes) -> Result<Self> {
        let early = || Code::InvalidConfiguration.because("the memory provider has not been initialised");
        let start = request.start.as_ref().ok_or_else(early)?;
        let profile = request.profile(context)?;
        same_home(context, &profile, &start.hermes_home, "this session")?;
        let store = Store::open(context, &profile)?;

        let current = identity::digest(&[store.endpoint(), profile.variable(AGENT_ID).unwrap_or_default()]);
        if request.pinned.as_ref().is_some_and(|pinned| *pinned != current) {
            let why = "the memory backend, its URL or the identity changed; start a new session";
            return Err(Code::ConfigurationChanged.because(why));
        }
        notes.pinned = Some(current);
        notes.warnings.extend(store.warning.clone());

        let origin = origin::of(&profile)?;
        let launched_in = start.process_cwd.as_ref().filter(|_| identity::is_local(&start.platform));
        let workspace = start.workspace.as_ref().or(launched_in).unwrap_or(&origin).clone();
        let mut caller = Caller::new(context, &profile, &workspace, &start.platform, request.author.as_deref())?;
        // Hermes 0.19 calls every context primary, and tells the others only by their platform.
        caller.may_write = start.agent_context == "primary" && !matches!(&*start.platform, "cron" | "subagent");
        Ok(Self { store, caller, home: profile.home, origin, workspace })
    }

    fn recall(&self, text: &str) -> Result<Value> {
        prompt::recall(&self.store, &self.caller.scope(None, None)?, text).map(Value::from)
    }
}
