//! One `[[wrapper]]` entry of a rule file.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{ArgvPattern, Problems, Text, check_glob};

/// A program that runs another command.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Wrapper {
    /// The wrapper, up to its last subcommand.
    pub(crate) argv: Vec<Text>,
    /// Commands that `argv` does not mean.
    #[serde(default)]
    pub(crate) unless: Vec<Text>,
    /// What the words after its options and operands are.
    #[serde(default)]
    pub(crate) runs: Runs,
    /// How many operands come before the command, such as a host's name.
    #[serde(default)]
    pub(crate) operands: usize,
    /// Options that take a value, as globs.
    #[serde(default)]
    pub(crate) value_options: Vec<Text>,
    /// Options whose value is a shell line.
    #[serde(default)]
    pub(crate) line_options: Vec<Text>,
    /// Options whose value is the name of the program to run; its arguments follow.
    #[serde(default)]
    pub(crate) command_options: Vec<Text>,
    /// Options with which no command stands among its arguments.
    #[serde(default)]
    pub(crate) stop_options: Vec<Text>,
    /// Whether it turns its input into the command's arguments.
    #[serde(default)]
    pub(crate) input_as_arguments: bool,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Runs {
    /// A program and its arguments.
    #[default]
    Command,
    /// A shell line, once joined by spaces. Without any, the input is the script.
    Line,
    /// A shell's operands: a line if one of `line_options` was given, or else a script's name.
    Shell,
    /// Anything. A command stands after each of `command_options`, up to a `;` or `+`.
    Actions,
}

impl Wrapper {
    pub(super) fn check(&self, problems: &mut Problems) {
        self.argv.iter().chain(&self.unless).for_each(|pattern| ArgvPattern::check(pattern, problems));
        let options = [&self.value_options, &self.line_options, &self.command_options, &self.stop_options];
        for option in options.into_iter().flatten() {
            check_glob(option, option, problems);
            if !option.trim_start_matches('{').starts_with(['-', '+']) {
                problems.add(option, "an option starts with `-`", "write it as it is typed, such as \"--user\"");
            }
        }
    }
}
