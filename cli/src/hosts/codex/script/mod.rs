//! Reads the JavaScript with which a model calls Codex's tools in code mode.

mod calls;
mod syntax;
#[cfg(test)]
mod tests;
mod trace;
mod values;

use tree_sitter::Node;

use syntax::Source;

pub const SCRIPT_TOOL: &str = "exec";
/// Gets further output of a script that yielded.
pub const WAIT_TOOL: &str = "wait";
pub const SHELL_TOOLS: &[&str] = &["exec_command", "shell_command", "shell"];
pub const EDIT_TOOL: &str = "apply_patch";
pub const POLL_TOOL: &str = "write_stdin";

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
        match source.key_of_member(callee)?.as_str() {
            EDIT_TOOL => self.edits = true,
            POLL_TOOL => self.polled.push(argument("session_id").and_then(|id| source.text(id).parse().ok())),
            tool if SHELL_TOOLS.contains(&tool) => {
                self.commands.push(argument("cmd").or(argument("command")).and_then(|line| source.string(line)));
            }
            _ => {}
        }
        Some(())
    }
}
