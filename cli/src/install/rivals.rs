//! Finds other compactors in a host's hooks, plugins and rules. Each would cut an output before Squelch, or after it.
//!
//! Their files are read as text and never run.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::edit::{self, KeyPath};
use super::json::Dialect;
use super::settings::{SettingsFile, Syntax};
use crate::config::context::Context;
use crate::system::text;

const NAMES: &str = "rtk|openrtk|tokenjuice|lean-ctx|context-mode";
/// Larger than any hook script, and smaller than a program.
const SCRIPT_BYTES: u64 = 256 << 10;

static NAMED: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(&format!(r"(?:^|[\W_])({NAMES})(?:$|[\W_])")).ok());
/// A script may mention one without running it.
static RUN: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(&format!(r"\b({NAMES})\W{{1,6}}(?:rewrite|hook|pipe|wrap|reduce)")).ok());

/// Where a host takes code from. None of it need exist.
pub enum Place {
    /// A settings file with `hooks`.
    Hooks(PathBuf),
    /// A settings file with a list of plugins, or with a table that switches them on.
    Plugins(PathBuf, KeyPath<'static>),
    /// Whatever lies in it is loaded.
    Folder(PathBuf),
}

/// One sentence for each, with the step that resolves it.
pub fn find(context: &Context, places: &[Place]) -> Vec<String> {
    let mut found: Vec<String> = Vec::new();
    for (name, step) in places.iter().flat_map(|place| place.rivals(context)) {
        let sentence = format!("{name} also cuts output here, and may drop an error before Squelch sees it; {step}");
        if !found.contains(&sentence) {
            found.push(sentence);
        }
    }
    found
}

impl Place {
    fn rivals(&self, context: &Context) -> Vec<(String, String)> {
        match self {
            Self::Hooks(path) => {
                let settings = read(path);
                let events = settings["hooks"].as_object().into_iter().flatten();
                let on_tools = events.filter(|(event, _)| event.to_lowercase().contains("tool"));
                let rival = |(event, hooks)| {
                    let name = commands(hooks).into_iter().find_map(|command| in_command(context, command))?;
                    Some((name, format!("take its {event} hook out of {}", path.display())))
                };
                on_tools.filter_map(rival).collect()
            }
            Self::Plugins(path, key) => {
                let rival = |entry: &str| {
                    let step = format!("take {entry:?} out of `{}` in {}", key.join("."), path.display());
                    Some((first(&NAMED, &below_home(context, entry))?, step))
                };
                edit::lookup(&read(path), key).into_iter().flat_map(enabled).filter_map(rival).collect()
            }
            Self::Folder(folder) => {
                let mut paths: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|it| it.path()).collect();
                paths.sort();
                let is_loaded = |path: &&PathBuf| {
                    path.is_dir()
                        || path.extension().is_some_and(|it| ["js", "mjs", "ts", "md"].iter().any(|own| it == *own))
                };
                let rival = |path: &PathBuf| {
                    let name = first(&NAMED, path.file_name()?.to_str()?).or_else(|| in_script(path))?;
                    Some((name, format!("delete {}", path.display())))
                };
                paths.iter().filter(is_loaded).filter_map(rival).collect()
            }
        }
    }
}

fn read(path: &Path) -> Value {
    let is_toml = path.extension().is_some_and(|extension| extension == "toml");
    let syntax = if is_toml { Syntax::Toml } else { Syntax::Json(Dialect::JSON5) };
    SettingsFile::open(path, syntax).map(|file| file.document).unwrap_or_default()
}

fn commands(hooks: &Value) -> Vec<&str> {
    match hooks {
        Value::Array(items) => items.iter().flat_map(commands).collect(),
        Value::Object(hook) => {
            let own = ["command", "bash", "powershell"].iter().filter_map(|key| hook.get(*key)?.as_str());
            own.chain(hook.get("hooks").into_iter().flat_map(commands)).collect()
        }
        _ => Vec::new(),
    }
}

fn enabled(plugins: &Value) -> Vec<&str> {
    match plugins {
        Value::Array(items) => {
            items.iter().filter_map(|it| it.as_str().or(it[0].as_str()).or(it["source"].as_str())).collect()
        }
        Value::Object(table) => table
            .iter()
            .filter(|(_, on)| **on == true || on["enabled"] == true)
            .map(|(name, _)| name.as_str())
            .collect(),
        _ => Vec::new(),
    }
}

fn in_command(context: &Context, command: &str) -> Option<String> {
    let script = |word: &str| {
        let below = |names: [&str; 2]| names.iter().find_map(|name| word.strip_prefix(name));
        match (below(["~/", "$HOME/"]), below(["$CLAUDE_PROJECT_DIR/", "$GEMINI_PROJECT_DIR/"])) {
            (Some(rest), _) => in_script(&context.home_dir()?.join(rest)),
            (_, rest) => in_script(&context.current_dir()?.join(rest.unwrap_or(word))),
        }
    };
    let unquoted = command.replace(['"', '\'', '{', '}'], "");
    first(&NAMED, &below_home(context, command)).or_else(|| unquoted.split_whitespace().find_map(script))
}

fn in_script(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|about| about.is_file() && about.len() <= SCRIPT_BYTES)?;
    first(&RUN, &text::read(path).ok()?)
}

/// The home's own name says nothing about a program in it.
fn below_home(context: &Context, text: &str) -> String {
    context.home_dir().map_or(text.into(), |home| text.replace(&*home.to_string_lossy(), "~"))
}

fn first(pattern: &Option<Regex>, text: &str) -> Option<String> {
    Some(pattern.as_ref()?.captures(text)?[1].into())
}
