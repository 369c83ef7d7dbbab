//! Finds the grounds on which an output stays exact.

mod entry;
mod noise;
mod shape;
mod standalone;
mod tools;

pub(crate) use entry::Entry;
pub(crate) use noise::Noise;
use shape::{Ending, Shapes, is_utf16};
pub use standalone::Protection;
pub use tools::{ToolPolicy, is_paged_tool, tool_policy};

use crate::command::Command;
use crate::plan::{Exact, Ground};
use crate::request::{Request, Status};
use crate::rule::Catalog;
use crate::rule::Shape;
use crate::text::lines::Window;

/// How near the start a bypass marker must stand, in characters, as in Noisegate.
pub const MARKER_WINDOW: usize = 2_000;
/// Enough bytes for that many characters.
const OPENING_BYTES: usize = 4 * MARKER_WINDOW;

/// How a tool's rule was selected, if one was. A project's rules do not count.
#[derive(Clone, Copy, Debug, Default)]
pub struct Recognised {
    pub by_command: bool,
    /// By the command, and not merely as a runner of other programs such as `make`.
    pub as_tool: bool,
    pub by_output: bool,
}

/// A ground for exactness that was found.
pub(crate) struct Protected {
    pub exact: Exact,
    /// Set if it is the output's shape.
    pub shape: Option<Shape>,
    pub is_paged_at_lean: bool,
}

/// Watches one output go by, in bounded memory.
pub(crate) struct Protector<'c> {
    catalog: &'c Catalog,
    decided: Option<Exact>,
    masks_status: bool,
    opening: Vec<u8>,
    shapes: Shapes<'c>,
}

impl<'c> Protector<'c> {
    pub fn new(catalog: &'c Catalog, request: &Request, command: &Command) -> Self {
        let decided = by_marker(catalog, &request.command)
            .or_else(|| by_tool(catalog, request.tool.as_deref()?))
            .or_else(|| by_programs(catalog, command));
        Self { decided, ..Self::by_output_alone(catalog, command) }
    }

    /// For an output whose command is known to ask for exactness, where its shape still matters.
    pub fn by_output_alone(catalog: &'c Catalog, command: &Command) -> Self {
        let shapes = Shapes::new(catalog);
        Self { catalog, decided: None, masks_status: command.masks_status, opening: Vec::new(), shapes }
    }

    /// Takes the bytes as they come, of which only the opening counts.
    pub fn push(&mut self, chunk: &[u8]) {
        if self.decided.is_some() {
            return;
        }
        let room = OPENING_BYTES - self.opening.len();
        self.opening.extend(&chunk[..room.min(chunk.len())]);
        if (1..=chunk.len()).contains(&room) {
            self.decided = self.by_opening();
        }
    }

    /// Takes the same output as plain lines.
    pub fn read(&mut self, window: &Window) {
        self.shapes.read(window);
    }

    /// Set once no later output and no status can lift the protection.
    pub fn decided(&self) -> Option<&Exact> {
        self.decided.as_ref()
    }

    /// Whether nothing more can be decided before the output ends.
    pub fn has_judged_opening(&self) -> bool {
        self.decided.is_none() && self.opening.len() == OPENING_BYTES
    }

    pub fn finish(mut self, recognised: Recognised, status: Option<&Status>) -> Option<Protected> {
        let ending = match status {
            Some(status) if !status.is_success() => Ending::Failed,
            Some(_) if !self.masks_status => Ending::Succeeded,
            _ => Ending::Unknown,
        };
        let unjudged = self.opening.len() < OPENING_BYTES;
        let early = self.decided.take().or_else(|| unjudged.then(|| self.by_opening())?);
        let early = early.map(|exact| Protected { exact, shape: None, is_paged_at_lean: false });
        early.or_else(|| self.shapes.finish(recognised, ending))
    }

    fn by_opening(&self) -> Option<Exact> {
        if is_utf16(&self.opening) {
            let detail = "the output looks like UTF-16 with no byte order mark".into();
            return Some(Exact::without_rule(Ground::Utf16, "generic", "utf16_passthrough", detail));
        }
        let plain = crate::text::ansi::strip(&self.opening);
        let text = String::from_utf8_lossy(&plain);
        by_marker(self.catalog, &text).or_else(|| {
            let text = text.trim_start_matches('\u{feff}').trim_start();
            Entry::exacts(self.catalog).find_map(|entry| {
                let start = entry.protect.starts.iter().find(|start| text.starts_with(start.as_str()))?;
                Some(entry.exact(format!("the output starts with `{}`", start.as_str())))
            })
        })
    }
}

/// The protection that a line has before it runs.
pub(crate) fn by_command(catalog: &Catalog, line: &str, command: &Command) -> Option<Exact> {
    by_marker(catalog, line).or_else(|| by_programs(catalog, command))
}

pub(crate) fn by_marker(catalog: &Catalog, text: &str) -> Option<Exact> {
    let window = &text[..text.char_indices().nth(MARKER_WINDOW).map_or(text.len(), |(index, _)| index)];
    Entry::exacts(catalog).find_map(|entry| {
        let marker = entry.protect.markers.iter().find(|marker| window.contains(marker.as_str()))?;
        Some(Exact {
            ground: Ground::BypassMarker,
            ..entry.exact(format!("the marker `{}` asks for it", marker.as_str()))
        })
    })
}

pub(crate) fn by_tool(catalog: &Catalog, tool: &str) -> Option<Exact> {
    let is_terminal = tool.is_empty() || matches!(tool_policy(catalog, tool), ToolPolicy::Compact { .. });
    let detail = || format!("no rule says that the tool `{tool}` returns terminal output");
    (!is_terminal).then(|| Exact::protected_tool(detail()))
}

pub(crate) fn by_programs(catalog: &Catalog, command: &Command) -> Option<Exact> {
    if let Some(unparsed) = command.unparsed {
        return Some(Exact::without_rule(Ground::Content, "generic", unparsed.code(), unparsed.to_string()));
    }
    let by_rule = Entry::exacts(catalog).find_map(|entry| {
        let run = command.shown.iter().find(|run| entry.protect.covers(run))?;
        Some(entry.exact(format!("the text may hold the output of `{}`", run.argv[0])))
    });
    let detail = || "the shell reads a file into a variable, and prints a variable".into();
    by_rule.or_else(|| {
        command
            .prints_file
            .then(|| Exact::without_rule(Ground::Content, "file_read", "file_read_passthrough", detail()))
    })
}

/// The keys and values by which an element of JSON reports an error.
pub(crate) fn error_words(catalog: &Catalog) -> Vec<&str> {
    Entry::exacts(catalog).flat_map(|entry| &entry.protect.error_words).map(|word| word.as_str()).collect()
}
