//! Reads the JavaScript with which a model calls Codex's tools in code mode.

mod calls;
mod syntax;
#[cfg(test)]
mod tests;
mod trace;
mod values;

use std::time::Duration;

use tree_sitter::Node;

use syntax::Source;

pub const SCRIPT_TOOL: &str = "exec";
/// Gets further output of a script that yielded.
pub const WAIT_TOOL: &str = "wait";
pub const SHELL_TOOLS: &[&str] = &["exec_command", "shell_command", "shell"];
pub const EDIT_TOOL: &str = "apply_patch";
pub const POLL_TOOL: &str = "write_stdin";

/// The arguments that say after how many milliseconds a call returns.
pub const WAIT_KEYS: [&str; 2] = ["yield_time_ms", "timeout_ms"];
pub const MAX_TOKENS_KEY: &str = "max_output_tokens";

/// As the description of Codex's tool gives it.
pub fn start_wait(asked: Option<u64>) -> Duration {
    Duration::from_millis(asked.unwrap_or(10_000).clamp(250, 30_000))
}

/// What a poll writes may be an interrupt, which ends the sandbox and all that is held in it.
pub fn poll_wait(asked: Option<u64>, writes: bool) -> Duration {
    Duration::from_millis(if writes { 0 } else { asked.unwrap_or(0).clamp(5_000, 300_000) })
}

/// What a call does. A direct call counts as a script of one step.
#[derive(Clone, Default)]
pub struct Script {
    /// Whether it is proven to do nothing with a command's output but print it.
    pub only_prints: bool,
    pub edits: bool,
    /// For each place that starts a command, the command. `None` for one that is made at run time.
    pub commands: Vec<Option<String>>,
    /// Likewise the processes from which it gets further output.
    pub polled: Vec<Option<u64>>,
    /// The least time that it lets a command run before it takes the output so far.
    pub start_wait: Option<Duration>,
    /// Likewise for a poll.
    pub poll_wait: Option<Duration>,
    /// The least that it asks to be given of a command's output.
    pub max_tokens: Option<u64>,
    /// Every string that it writes out. A command often comes from a list of them.
    pub strings: Vec<String>,
}

impl Script {
    pub fn running(command: Option<String>) -> Self {
        Self { only_prints: true, commands: vec![command], ..Self::default() }
    }

    pub fn polling(process: Option<u64>) -> Self {
        Self { only_prints: true, polled: vec![process], ..Self::default() }
    }

    pub fn read(text: &str) -> Self {
        let Some(tree) = syntax::parse(text) else { return Self::default() };
        let (source, root) = (Source(text), tree.root_node());
        let mut script = Self { only_prints: trace::only_prints(source, root), ..Self::default() };
        for node in syntax::descendants(root) {
            script.strings.extend(source.string(node));
            script.note_call(source, node);
        }
        script
    }

    pub fn uses_shell(&self) -> bool {
        !self.commands.is_empty() || !self.polled.is_empty()
    }

    fn note_call(&mut self, source: Source, call: Node) -> Option<()> {
        let callee = call.child_by_field_name("function")?;
        callee.child_by_field_name("object").filter(|object| source.text(*object) == "tools")?;
        let argument = |name| source.property(syntax::parts(call.child_by_field_name("arguments")?).next()?, name);
        let object = syntax::parts(call.child_by_field_name("arguments")?).next();
        let is_pair = |part: Node| part.child_by_field_name("key").is_some_and(|key| source.key(key).is_some());
        let is_named = |part: Node| is_pair(part) || ["cmd", "workdir", "session_id"].contains(&source.text(part));
        let is_written_out = object.is_some_and(|it| it.kind() == "object" && syntax::parts(it).all(is_named));
        // A wait that is worked out at run time may be the shortest.
        let asked = WAIT_KEYS.iter().find_map(|key| argument(key)).map(|it| source.text(it).replace('_', "").parse());
        let asked = if is_written_out { asked.map(|asked| asked.unwrap_or(0)) } else { Some(0) };
        let least = |known: Option<Duration>, wait| Some(known.unwrap_or(wait).min(wait));
        match source.key_of_member(callee)?.as_str() {
            EDIT_TOOL => self.edits = true,
            POLL_TOOL => {
                let is_empty = |chars| source.string(chars).is_some_and(|chars| chars.is_empty());
                let writes = !is_written_out || !argument("chars").is_none_or(is_empty);
                self.poll_wait = least(self.poll_wait, poll_wait(asked, writes));
                self.polled.push(argument("session_id").and_then(|id| source.text(id).parse().ok()));
            }
            tool if SHELL_TOOLS.contains(&tool) => {
                self.start_wait = least(self.start_wait, start_wait(asked));
                let tokens = argument(MAX_TOKENS_KEY).and_then(|it| source.text(it).replace('_', "").parse().ok());
                self.max_tokens = self.max_tokens.into_iter().chain(tokens).min();
                self.commands.push(argument("cmd").or(argument("command")).and_then(|line| source.string(line)));
            }
            _ => {}
        }
        Some(())
    }
}
