//! Colour for people at a terminal, and text that cannot drive one.

use std::io::IsTerminal;

use anstyle::{AnsiColor, Style};

use crate::config::context::Context;

pub const BAD: Style = AnsiColor::Red.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const PLACE: Style = AnsiColor::Cyan.on_default();
pub const TITLE: Style = Style::new().bold();

#[derive(Clone, Copy)]
pub struct Colour {
    pub enabled: bool,
}

impl Colour {
    pub fn for_stdout(context: &Context) -> Self {
        let forced = context.var("CLICOLOR_FORCE").is_some_and(|value| value != "0");
        let terminal = std::io::stdout().is_terminal() && context.var("TERM").as_deref() != Some("dumb");
        Self { enabled: context.var("NO_COLOR").is_none() && (forced || terminal) }
    }

    pub fn paint(self, style: Style, line: &str) -> String {
        let line = printable(line);
        if self.enabled { format!("{style}{line}{style:#}") } else { line }
    }
}

/// `text` on one line, with its control characters spelt out.
pub fn printable(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && character != '\t' {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line
}
