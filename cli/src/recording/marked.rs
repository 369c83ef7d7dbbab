//! Writes the marked form of a line, which bash, zsh and dash read alike.

use std::ops::Range;
use std::path::Path;

use squelch_engine::command::{self, After};

use super::folder::{CHANNEL, NOTES, STEPS};
use super::notes::NO_STEP;
use super::{Plan, Recording};

/// The status of the last pipeline, then that of its first stage where the shell tells it. Dash does not.
const STATUSES: &str = "$? ${PIPESTATUS-${pipestatus-}}";

/// How a mark learns its place in the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marks {
    /// It travels with the output to a `Relay`, which takes it out again.
    InStream,
    /// The shell's output is a regular file, and the mark notes how long that is.
    ByOffset,
}

impl Recording {
    /// The line to run in place of the plan's. `None` if a path is not Unicode.
    pub fn marked_line(&self, plan: &Plan, binary: &Path, marks: Marks) -> Option<String> {
        let word = |path: &Path| Some(command::join(&[path.to_str()?.into()]));
        let (binary, folder) = (word(binary)?, word(self.folder())?);
        // The channel is opened by name, so that no mark can follow a redirection into a file, and also for reading,
        // so that the opening never blocks. Notes with one missing would mislead, so a failure voids the recording.
        let note = match marks {
            Marks::InStream => format!(r#"printf '{}%s\n' "$1" 1<>{folder}/{CHANNEL}"#, self.mark_prefix()),
            Marks::ByOffset => format!(
                r#"IFS= read -r __squelch_at </proc/self/fdinfo/1 && echo "${{__squelch_at##*[!0-9]}} $1" >>{folder}/{NOTES} || {binary} record mark {folder} "$1""#
            ),
        };
        let mut line = format!(
            r#"__squelch_mark() {{ set -- "$1 ${{__squelch_held:-{STATUSES}}}" "$?"; {note} || true >|{folder}/{STEPS} || :; unset __squelch_held __squelch_at; return "$2"; }}; "#
        );
        if plan.outline.steps.iter().any(|step| step.pipe.is_some()) {
            line += &format!(r#"__squelch_tap() {{ {binary} record tap {folder} "$1" 2>/dev/null || cat || :; }}; "#);
        }
        let mut copied = 0;
        for (at, text) in insertions(plan) {
            line += &plan.line[copied..at];
            line += &text;
            copied = at;
        }
        Some(line + &plan.line[copied..])
    }
}

/// None has a line end, so that the shell's messages keep their line numbers.
/// Each mark returns the status that it found, and is never the last of an and-or list, where `set -e` would act on it.
fn insertions(plan: &Plan) -> Vec<(usize, String)> {
    let mut insertions = Vec::new();
    let around = |span: &Range<usize>, before: String, after: &str| [(span.start, before), (span.end, after.into())];
    for (number, step) in (1..).zip(&plan.outline.steps) {
        if step.looks_back {
            // Unlike a command, the word of a `case` leaves `PIPESTATUS` alone.
            let holder = format!(r#"case "${{__squelch_held:={STATUSES}}}" in *) "#);
            insertions.extend(around(&step.span, holder, ";; esac"));
            continue;
        }
        let joint = match step.after {
            After::Anything => "&& :;",
            After::Success => "&&",
            After::Failure => "||",
        };
        insertions.push((step.span.start, format!("{} {joint} ", mark(number))));
        if let Some(pipe) = &step.pipe {
            // Inside the filter's stage, so that the pipeline keeps its number of stages.
            // With braces in place of the brackets, zsh's `set -e` would overlook a failure.
            insertions.extend(around(&pipe.second_stage, format!("( __squelch_tap {number} | "), " )"));
        }
    }
    insertions.extend(plan.outline.ends.iter().map(|&end| (end, format!("; {} && :", mark(NO_STEP)))));
    insertions.sort_by_key(|(at, _)| *at);
    insertions
}

/// The group hides the call from `set -x`, which a sourced script may have left on.
fn mark(step: usize) -> String {
    format!("{{ __squelch_mark {step}; }} 2>/dev/null")
}
