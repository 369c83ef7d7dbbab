//! Spells a retrieval for whoever is to make it, so that it works when followed literally.

use std::path::Path;

use serde_json::{Value, json};
use squelch_engine::command::join;

use super::{IdKind, Store};
use crate::config::context::Context;
use crate::config::installed;
use crate::config::keys::DATA_DIR;
use crate::noisegate;

// What a model calls the retrieval tools.
pub const INSPECT: &str = "squelch_inspect";
pub const SEARCH: &str = "squelch_search";
pub const STATUS: &str = "squelch_status";

pub enum Caller {
    Shell {
        /// The program and its global flags, as shell text.
        program: String,
        /// The flag that names the store, if it is not the default one.
        folder: Vec<String>,
    },
    Tool,
    /// A tool that the host offers only through `tool_call`.
    DeferredTool,
    /// The tool that is answering, however the model reached it.
    SameTool,
    /// A person who types `/squelch` in a chat.
    Slash,
}

impl Caller {
    /// With `shares_path`, the reader's shell has this process's PATH, so a bare name may do.
    pub fn shell(context: &Context, store: &Store, shares_path: bool) -> Self {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let name = context.program();
        let this = std::env::current_exe().ok().filter(|path| path.exists());
        let is_on_path = |this: &Path| {
            let found = which::which_in_global(name, context.var("PATH")).ok().and_then(|mut found| found.next());
            found.filter(|path| path.is_absolute()).and_then(|path| path.canonicalize().ok())
                == this.canonicalize().ok()
        };
        let mut program = match installed::own_data_dir().and(context.user_data_dir()) {
            // Hosts allow hints by this very spelling.
            Some(data) => installed::shell_word(&installed::binary_in(&data), context.home_dir().as_deref()),
            None => {
                join(&[this.filter(|this| !(shares_path && is_on_path(this))).map_or(name.into(), |this| text(&this))])
            }
        };
        let mut folder = Vec::new();
        let is_named = store.is_chosen && noisegate::artifact_folder(context).is_none();
        let profile = context.profile.as_ref().filter(|_| !is_named);
        if let Some(home) = profile.and_then(|home| std::path::absolute(home).ok()) {
            program += &format!(" {}", join(&["--hermes-home".into(), text(&home)]));
        } else if is_named || context.path(&DATA_DIR).is_some() {
            folder = vec!["--artifact-dir".into(), text(store.root())];
        }
        Self::Shell { program, folder }
    }

    /// The caller of a retrieval command, who is to run another like it.
    pub fn of_command(context: &Context, kind: IdKind) -> std::io::Result<Self> {
        Ok(Self::shell(context, &Store::of(context, kind)?, true))
    }

    pub fn inspect(&self, id: &str, first: u64, last: u64, column: Option<usize>) -> String {
        let mut words = vec![id.into(), first.to_string(), last.to_string()];
        let mut arguments = json!({"evidence_id": id, "start_line": first, "end_line": last});
        if let Some(column) = column {
            words.extend(["--column".into(), column.to_string()]);
            arguments["start_column"] = column.into();
        }
        self.spell("inspect", words, INSPECT, &arguments)
    }

    pub fn inspect_path(&self, id: &str, path: &str) -> String {
        let words = vec![id.into(), "--path".into(), path.into()];
        self.spell("inspect", words, INSPECT, &json!({"evidence_id": id, "path": path}))
    }

    pub fn search(&self, phrase: &str, id: &str) -> String {
        self.spell("search", vec![phrase.into(), id.into()], SEARCH, &json!({"evidence_id": id, "query": phrase}))
    }

    pub fn cat(&self, id: &str) -> String {
        self.spell("cat", vec![id.into()], INSPECT, &json!({"evidence_id": id}))
    }

    pub(super) fn spell(&self, command: &str, words: Vec<String>, tool: &str, arguments: &Value) -> String {
        match self {
            Self::Shell { program, folder } => {
                format!("{program} {}", join(&[&[command.into()][..], folder, &words].concat()))
            }
            Self::Tool => {
                let pairs = arguments.as_object().into_iter().flatten().map(|(key, value)| format!("{key}={value}"));
                format!("{tool}({})", pairs.collect::<Vec<_>>().join(", "))
            }
            Self::DeferredTool => format!("tool_call(name=\"{tool}\", arguments={arguments})"),
            Self::SameTool => format!("call {tool} again with {arguments}"),
            Self::Slash => format!("/squelch {command} {}", words.join(" ")),
        }
    }
}
