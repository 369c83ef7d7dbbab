//! What a shell is given in place of its script.

use std::os::fd::AsFd;
use std::path::Path;

use squelch_engine::command::{self, ShellLine};

use super::Recording;
use super::folder::VOID;
use super::plan::{NO_STEP, NOTHING, lone_mark};
use super::relay::stream_name;

const FUNCTIONS: &str = "SQUELCH_FUNCTIONS";

pub struct Marked {
    /// Defines the functions that `script` calls.
    pub functions: String,
    pub script: String,
}

impl Recording {
    /// `script` is the line, or a host's script that ends up in `eval 'LINE'`. The shell must print into `output`.
    pub fn marked(&self, script: &str, binary: &Path, output: impl AsFd) -> Option<Marked> {
        let word = |path: &Path| Some(command::join(&[path.to_str()?.into()]));
        let values = [
            ("BINARY", word(binary)?),
            ("FOLDER", word(self.folder())?),
            ("VOID", word(&self.folder().join(VOID))?),
            ("MARKED", command::join(std::slice::from_ref(&self.plan.marked))),
            ("STREAM", stream_name(output).ok()?),
            // With no name, `alias` would list them all.
            ("PROGRAMS", command::join(&[&["__squelch".into()], &self.plan.programs[..]].concat())),
        ];
        let script = if script == self.line() { self.plan.marked.clone() } else { self.within(script)? };
        Some(Marked { functions: fill(include_str!("marks.sh"), &values), script })
    }

    /// A host's script may have changed the shell, so the choice is made where the line starts.
    /// The last mark sets apart what the script prints afterwards.
    fn within(&self, script: &str) -> Option<String> {
        let (_, eval) = ShellLine::from(script).evaluated_line().filter(|(line, _)| line == self.line())?;
        let (before, original, after) = (&script[..eval.start], &script[eval.clone()], &script[eval.end..]);
        let (is_plain, end) = ("( __squelch_is_plain ) 2>/dev/null", lone_mark(NO_STEP));
        // With no further line end, bash's messages keep their line numbers either way.
        let marked = format!(r#"eval "$(__squelch_marked_line)"; {end}"#);
        Some(format!("{before}if ! {is_plain}; then {original}; elif {NOTHING}; then {marked}; fi{after}"))
    }
}

impl Marked {
    /// The script for `-c`, unless it has become too long, and the variable that the shell needs.
    /// The functions travel in that, since they name paths which `pkill -f` must not find.
    pub fn for_new_shell(self) -> Option<(String, Option<(&'static str, String)>)> {
        // A lone command stays alone, so that the shell still gives it its own process.
        if !self.script.contains("__squelch") {
            return Some((self.script, None));
        }
        // After a `;`, bash would not do that for the last command of an and-list.
        let script = format!(r#"eval "${FUNCTIONS}" && {}"#, self.script);
        let variable = (FUNCTIONS, format!("unset {FUNCTIONS}\n{}", self.functions));
        (script.len().max(variable.1.len()) + FUNCTIONS.len() < command::MAX_COMMAND_BYTES - 1)
            .then_some((script, Some(variable)))
    }
}

/// Puts values in the place of each `@NAME@` of a shell file. What a value holds is not looked at again.
pub fn fill(template: &str, values: &[(&str, String)]) -> String {
    let (mut text, mut rest) = (String::new(), template);
    while let Some((before, after)) = rest.split_once('@') {
        let found = values.iter().find_map(|(name, value)| Some((value, after.strip_prefix(name)?.strip_prefix('@')?)));
        text.extend([before, found.map_or("@", |(value, _)| value)]);
        rest = found.map_or(after, |(_, rest)| rest);
    }
    text + rest
}
