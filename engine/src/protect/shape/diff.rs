//! Unified, context and plain diffs, and V4A patches.

use super::{Ending, Recognised};

/// Lines that stand between the files of a diff.
const FILE_HEADERS: [&[u8]; 12] = [
    b"diff ",
    b"index ",
    b"Index: ",
    b"=====",
    b"new ",
    b"old ",
    b"deleted ",
    b"similarity ",
    b"rename ",
    b"copy ",
    b"Binary files ",
    b"Only in ",
];
/// A failing tool that says no more than this beside a diff, such as a format check, ran in order to show the diff.
const FEW_OTHER_LINES: u64 = 5;

/// A run that prints more than this before its first diff was doing other work.
const MAX_PREAMBLE_LINES: u64 = 10;

#[derive(Default)]
pub struct Diff {
    lines_inside: u64,
    lines_outside: u64,
    lines_before: u64,
    is_inside: bool,
    /// The start that the next line must have for the last one to have opened a diff.
    awaited: Option<&'static [u8]>,
    has_diff: bool,
    has_patch: bool,
}

impl Diff {
    pub fn line(&mut self, line: &[u8]) {
        let Some(&first) = line.first() else { return };
        if self.awaited.take().is_some_and(|start| line.starts_with(start)) {
            (self.has_diff, self.is_inside) = (true, true);
        }
        match first {
            b'd' if line.starts_with(b"diff --git ") => (self.has_diff, self.is_inside) = (true, true),
            b'@' if is_hunk_header(line) && !(self.has_patch && self.is_inside) => {
                (self.has_diff, self.is_inside) = (true, true)
            }
            b'*' if line.starts_with(b"*** Begin Patch") => (self.has_patch, self.is_inside) = (true, true),
            b'*' if line == b"***************" => self.awaited = Some(b"*** "),
            b'-' if line.starts_with(b"--- ") => self.awaited = Some(b"+++ "),
            b'0'..=b'9' => self.awaited = first_line_of_change(line),
            _ => {}
        }
        self.is_inside = self.is_inside
            && (b" +-@\\*!<>".contains(&first)
                || self.awaited.is_some()
                || FILE_HEADERS.iter().any(|start| line.starts_with(start)));
        *if self.is_inside { &mut self.lines_inside } else { &mut self.lines_outside } += 1;
        self.lines_before += u64::from(self.lines_inside == 0);
    }

    pub fn is_diff(&self, recognised: Recognised, ending: Ending) -> bool {
        self.has_diff && !self.is_evidence(recognised, ending)
    }

    pub fn is_patch(&self, recognised: Recognised, ending: Ending) -> bool {
        self.has_patch && !self.is_evidence(recognised, ending)
    }

    /// Whether a run that failed only quotes the diff.
    fn is_evidence(&self, recognised: Recognised, ending: Ending) -> bool {
        let says_more = self.lines_outside > FEW_OTHER_LINES;
        let does_other_work = self.lines_outside > self.lines_inside || self.lines_before > MAX_PREAMBLE_LINES;
        says_more
            && match ending {
                Ending::Succeeded => false,
                Ending::Failed => recognised.by_command || recognised.by_output || does_other_work,
                Ending::Unknown => recognised.by_command || (recognised.by_output && does_other_work),
            }
    }
}

/// `@@ -1,5 +1,6 @@`, with more `@` in the diff of a merge.
fn is_hunk_header(line: &[u8]) -> bool {
    let marks = line.iter().take_while(|&&byte| byte == b'@').count();
    marks >= 2 && matches!(line[marks..], [b' ', b'-', b'0'..=b'9', ..])
}

/// How the line after a plain diff's `3,5c3` starts.
fn first_line_of_change(line: &[u8]) -> Option<&'static [u8]> {
    let in_range = |byte: &u8| byte.is_ascii_digit() || *byte == b',';
    let (action, after) = line[line.iter().position(|byte| !in_range(byte))?..].split_first()?;
    match action {
        _ if after.is_empty() || !after.iter().all(in_range) => None,
        b'a' => Some(b">"),
        b'c' | b'd' => Some(b"<"),
        _ => None,
    }
}
