//! Resolves what a terminal would do with one line: colour, other escape sequences and overdraw.

use crate::text::ansi::{ESCAPE, sequence_length};

/// Appends the line's plain text. Of text drawn over itself, the last drawing that is not blank counts.
pub fn append_plain(line: &[u8], out: &mut Vec<u8>) {
    let start = out.len();
    let mut rest = line;
    let mut returned = false;
    while !rest.is_empty() {
        let (text, control) = rest.split_at(memchr::memchr2(ESCAPE, b'\r', rest).unwrap_or(rest.len()));
        if let Some(drawing) = Some(text).filter(|text| !text.is_empty()) {
            if !returned {
                out.extend_from_slice(drawing);
            } else if !drawing.trim_ascii().is_empty() || indents_more(control) {
                out.truncate(start);
                out.extend_from_slice(drawing);
                returned = false;
            }
        }
        let (sequence, after) = control.split_at(sequence_length(control));
        returned |= matches!(sequence, b"\r" | b"\x1b[G" | b"\x1b[0G" | b"\x1b[1G");
        rest = after;
    }
}

/// How some log viewers spell the start of a colour code. It is ordinary text, so a result keeps it.
pub const SPELT_COLOUR: &[u8] = b"^[[";

/// The line without colour codes that are spelt out, for matching.
pub fn without_spelt_colour(line: &[u8], out: &mut Vec<u8>) {
    out.clear();
    let mut rest = line;
    while let Some(at) = memchr::memmem::find(rest, SPELT_COLOUR) {
        let (text, code) = rest.split_at(at + SPELT_COLOUR.len());
        let digits = code.iter().take_while(|byte| byte.is_ascii_digit() || **byte == b';').count();
        let is_colour = code.get(digits) == Some(&b'm');
        out.extend_from_slice(if is_colour { &text[..at] } else { text });
        rest = if is_colour { &code[digits + 1..] } else { code };
    }
    out.extend_from_slice(rest);
}

/// Whether spaces before `control` are the indentation of coloured text, and not a wipe of the line.
fn indents_more(control: &[u8]) -> bool {
    let mut rest = control;
    while rest.first() == Some(&ESCAPE) {
        rest = &rest[sequence_length(rest)..];
    }
    rest.first().is_some_and(|&byte| byte != b'\r')
}

#[cfg(test)]
mod tests {
    #[test]
    fn resolves_colour_links_and_overdraw() {
        for (raw, plain) in [
            ("\x1b[1;31merror\x1b[0m: no", "error: no"),
            ("\x1b]8;;file:///a\x1b\\a.c\x1b]8;;\x07:3", "a.c:3"),
            ("\x1b(B\x1b[mdone\x1b7", "done"),
            (" 10%\r 50%\r100%", "100%"),
            ("100%\r    \r", "100%"),
            ("ended\r\r", "ended"),
            ("wait\x1b[2K\x1b[1Gready", "ready"),
            ("bar\r  \x1b[32mok\x1b[0m", "  ok"),
            ("\x1b]0;never ends error", "0;never ends error"),
            ("cut \x1b[31", "cut 31"),
            ("\x1b", ""),
        ] {
            let mut out = b"kept".to_vec();
            super::append_plain(raw.as_bytes(), &mut out);
            assert_eq!(String::from_utf8(out).unwrap(), format!("kept{plain}"), "{raw:?}");
        }
    }
}
