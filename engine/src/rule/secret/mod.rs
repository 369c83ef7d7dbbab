//! One `[[secret]]` entry of a rule file, and its compiled form, against which its samples are checked.

mod keywords;
mod look;
mod shapes;
mod visible;

use shapes::compile;
pub(crate) use shapes::{Hit, OpenBlock, Shapes};
pub(crate) use visible::Visible;

use super::{Problems, Text};

/// What stands in the place of a secret.
pub const MASK: &str = "[REDACTED]";

/// How much is masked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strength {
    /// What is certainly a secret. This is for a result, where a wrong guess would cost the model its evidence.
    Certain,
    /// Guesses from a label too. This is for storage, and for text that a host's own redaction never saw.
    Everything,
}

/// The surest thing that was masked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Found {
    Nothing,
    /// [`Strength::Certain`] would leave the text as it is.
    Guesses,
    Certain,
}

/// A shape of secret. Patterns match the bytes of one line, without its colour codes.
#[derive(Clone, Debug, serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Secret {
    /// The pattern runs only on lines that hold one of these, in any case. With none, it runs on every line.
    #[serde(default)]
    pub keywords: Vec<Text>,
    /// The first group that takes part in a match is masked; with no such group, the whole match is. A group
    /// whose name starts with `random` or `cryptic` is masked only if its text looks so.
    #[serde(rename = "match")]
    pub pattern: Text,
    /// Spares a match. It is tried at the start of the text to be masked, and sees the rest of the line.
    pub unless: Option<Text>,
    /// Makes `match` the start of a block, which ends here.
    pub until: Option<Text>,
    /// What is masked inside the block, by the same rule of groups. By default, whole lines.
    pub inside: Option<Text>,
    /// Texts in which this shape must find a secret.
    #[serde(default)]
    pub catches: Vec<Text>,
    /// Texts that this shape must leave alone.
    #[serde(default)]
    pub ignores: Vec<Text>,
}

impl Secret {
    pub(super) fn check(&self, problems: &mut Problems) {
        let mut compiles = true;
        for pattern in [Some(&self.pattern), self.unless.as_ref(), self.until.as_ref(), self.inside.as_ref()] {
            let Some(pattern) = pattern else { continue };
            match compile(pattern) {
                Ok(regex) if regex.is_match(b"") => {
                    problems.add(pattern, "this pattern matches empty text", "make it need at least one character");
                }
                Ok(_) => {}
                Err(error) => {
                    compiles = false;
                    let cause = error.to_string();
                    let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
                    let fix = "secret patterns take the syntax of Rust's regex crate; use `unless` for look-around";
                    problems.add(pattern, format!("invalid pattern: {cause}"), fix);
                }
            }
        }
        for keyword in self.keywords.iter().filter(|keyword| keyword.is_empty() || keyword.contains('\n')) {
            problems.add(keyword, "a keyword is part of one line", "give text that every such secret's line holds");
        }
        if let (Some(inside), None) = (&self.inside, &self.until) {
            problems.add(inside, "`inside` needs a block", "add `until`, the pattern that ends the block");
        }
        if compiles {
            self.check_samples(problems);
        }
    }

    fn check_samples(&self, problems: &mut Problems) {
        if self.catches.is_empty() && self.ignores.is_empty() {
            return;
        }
        let shapes = Shapes::new([(self, Found::Certain)]);
        let finds = |sample: &Text| {
            let (mut lines, mut block) = (sample.split_inclusive('\n'), None);
            lines.any(|line| !shapes.find(line.as_bytes(), Strength::Everything, &mut block).is_empty())
        };
        for sample in self.catches.iter().filter(|sample| !finds(sample)) {
            problems.add(
                sample,
                "no secret is found in this sample",
                "widen `match` or `keywords`, or narrow `unless`",
            );
        }
        for sample in self.ignores.iter().filter(|sample| finds(sample)) {
            problems.add(sample, "a secret is found in this sample", "narrow `match`, or add `unless`");
        }
    }
}
