//! Shows the findings about rule files, as a compiler would.

use std::io::{self, Write};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde_json::{Value, json};

use crate::authoring::check::Finding;
use crate::display::colour::{Colour, printable};

pub fn write(out: &mut impl Write, colour: Colour, findings: &[Finding]) -> io::Result<()> {
    let renderer = if colour.enabled { Renderer::styled() } else { Renderer::plain() };
    for finding in findings {
        let level = if finding.fault.is_error() { Level::ERROR } else { Level::WARNING };
        let mut group = Group::with_title(level.primary_title(&finding.message));
        if let Some((text, span)) = &finding.place {
            let annotation = AnnotationKind::Primary.span(within(text, span));
            group = group.element(Snippet::source(*text).path(printable(finding.path)).annotation(annotation));
        }
        let group = group.element(Level::HELP.with_name("fix").message(printable(&finding.fix)));
        writeln!(out, "{}\n", renderer.render(&[group]))?;
    }
    Ok(())
}

pub fn json(finding: &Finding) -> Value {
    let before = finding.place.as_ref().map(|(text, span)| &text[..within(text, span).start]);
    json!({
        "kind": finding.fault,
        "level": if finding.fault.is_error() { "error" } else { "warning" },
        "path": finding.path,
        "line": before.map(|before| before.matches('\n').count() + 1),
        "column": before.map(|before| before.chars().rev().take_while(|&character| character != '\n').count() + 1),
        "message": finding.message,
        "fix": finding.fix,
    })
}

/// A syntax error's span can end past the text or inside a character.
fn within(text: &str, span: &Range<usize>) -> Range<usize> {
    text.floor_char_boundary(span.start)..text.ceil_char_boundary(span.end.max(span.start))
}
