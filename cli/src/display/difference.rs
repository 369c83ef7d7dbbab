//! Two versions of a text, with `-` before the lines that go and `+` before those that come.

use std::io::{self, Write};

use similar::{ChangeTag, TextDiff};

use super::colour::{BAD, Colour, GOOD, PLACE, printable};

/// `context` lines are shown around each change. With `usize::MAX` all are, even if nothing has changed.
pub fn write(out: &mut impl Write, colour: Colour, old: &str, new: &str, context: usize) -> io::Result<()> {
    let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    let diff = TextDiff::from_slices(&old, &new);
    let groups = if context == usize::MAX { vec![diff.ops().to_vec()] } else { diff.grouped_ops(context) };
    for (index, group) in groups.iter().enumerate() {
        if index > 0 {
            writeln!(out, "{}", colour.paint(PLACE, "…"))?;
        }
        for change in group.iter().flat_map(|step| diff.iter_changes(step)) {
            let line = match (change.tag(), change.value()) {
                (ChangeTag::Equal, line) => format!(" {}", printable(line)),
                (ChangeTag::Delete, line) => colour.paint(BAD, &format!("-{line}")),
                (ChangeTag::Insert, line) => colour.paint(GOOD, &format!("+{line}")),
            };
            writeln!(out, "{line}")?;
        }
    }
    Ok(())
}
