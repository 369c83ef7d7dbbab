//! The outline of a search, a listing, a table or any other text.

use std::collections::{BTreeMap, VecDeque};

use super::listed::Listed;
use super::paths::Paths;
use super::room::{Room, clip};
use super::sought::{Names, Sought};
use super::waypoints::{Waypoints, reads};
use crate::plan::{Gap, KeptLine, Piece, Role};

/// With this share of lines that name a path, the text is outlined by its paths.
const MIN_PLACED_PERCENT: u64 = 70;
/// Among such lines, the others are errors, headings and totals. This many of them are shown.
const MAX_STRAYS: usize = 12;
/// The last lines of a text hold its totals or its conclusion.
const END_LINES: usize = 20;
/// They take at most this part of the room for findings.
const END_PERCENT: usize = 60;
/// Those of a listing show how far it goes, and in a sorted one they are the newest or the largest.
const END_ENTRIES: usize = 6;
const LINE_CHARS: usize = 240;

/// What the lines that name no path belong to.
#[derive(Default)]
enum Scope {
    #[default]
    Nothing,
    /// The last line that may be a file's name, and whether it was counted in place of its first hit.
    File(String, bool),
    Folder(String),
}

#[derive(Default)]
pub struct TextOutline {
    /// The bytes for which it is still open whether the page will show them.
    undecided: usize,
    last_line: u64,
    /// The paths of those first lines, one by one; and the counts of all later ones.
    early: Vec<(u64, String)>,
    late: Paths,
    scope: Scope,
    hits: u64,
    placed: u64,
    unplaced: u64,
    early_strays: Vec<KeptLine>,
    late_strays: Vec<KeptLine>,
    end: VecDeque<(u64, String, bool)>,
    waypoints: Waypoints,
    names: Names,
}

impl TextOutline {
    pub fn new(page_bytes: usize, lines_before: u64) -> Self {
        Self { undecided: page_bytes, last_line: lines_before, ..Self::default() }
    }

    pub fn line(&mut self, line: &str, sought: Option<&Sought>) {
        self.last_line += 1;
        let number = self.last_line;
        self.waypoints.line(number, line);
        let place = Listed::of(line);
        if let (Listed::Hit(_, text), Some(sought)) = (&place, sought) {
            self.names.hit(sought, number, &line[..*text], &line[*text..]);
        }
        let is_stray = self.count(line, place);
        if is_stray {
            self.unplaced += 1;
            let stray = || real_line(number, line);
            match self.undecided {
                0 if self.late_strays.len() >= MAX_STRAYS => {}
                0 => self.late_strays.push(stray()),
                _ => self.early_strays.push(stray()),
            }
        }
        let spent = if self.end.len() == END_LINES { self.end.pop_front() } else { None };
        let mut text = spent.map(|(_, text, _)| text).unwrap_or_default();
        line[..line.floor_char_boundary(4 * LINE_CHARS + 4)].clone_into(&mut text);
        self.end.push_back((number, text, is_stray));
        // The page may show a long line shortened, and so reach further than the bytes say.
        self.undecided = self.undecided.saturating_sub(line.len().min(LINE_CHARS) + 1);
    }

    /// Counts the line for its path, and says whether it has none.
    fn count(&mut self, line: &str, place: Listed) -> bool {
        if let (Listed::Numbered, Scope::File(_, is_counted @ true)) = (&place, &mut self.scope) {
            *is_counted = false;
            self.hits += 1;
            return false;
        }
        let path = match (&place, &self.scope) {
            (Listed::Filler, _) => return false,
            (Listed::Folder(folder), _) => {
                self.scope = Scope::Folder(format!("{}/", folder.trim_end_matches('/')));
                return false;
            }
            (Listed::Hit(path, _) | Listed::Entry(path), _) => Some(*path),
            (Listed::Numbered, Scope::File(path, _)) => Some(path.as_str()),
            (Listed::Other, Scope::Folder(path)) if !line.contains(": ") => Some(path.as_str()),
            _ => None,
        };
        let is_stray = path.is_none();
        match path {
            Some(path) if self.undecided > 0 => self.early.push((self.last_line, path.into())),
            Some(path) => self.late.add(path, self.last_line),
            None => {}
        }
        self.placed += u64::from(!is_stray);
        self.hits += u64::from(matches!(place, Listed::Hit(..) | Listed::Numbered));
        let may_name_file = line.len() <= LINE_CHARS && !line.contains([' ', ':']);
        if may_name_file && !matches!(self.scope, Scope::Folder(_)) {
            self.scope = Scope::File(line.into(), !is_stray);
        }
        is_stray
    }

    pub fn is_of_paths(&self) -> bool {
        self.placed * 100 >= (self.placed + self.unplaced) * MIN_PLACED_PERCENT
    }

    fn is_of_hits(&self) -> bool {
        self.hits * 2 > self.placed
    }

    /// What stands for the lines after `shown`. `None` if `room` does not hold a marker. Real lines may take
    /// `for_findings` of it.
    pub fn pieces(&self, shown: u64, errors: &[KeptLine], mut room: Room, for_findings: Room) -> Option<Vec<Piece>> {
        if shown >= self.last_line {
            return Some(Vec::new());
        }
        // Each line that is shown splits a gap, and no gap has a longer marker than this.
        let widest = Piece::Gap(Gap { first: self.last_line - 1, last: self.last_line, tallies: Vec::new() });
        room.take(std::slice::from_ref(&widest)).then_some(())?;

        let (of_paths, mut for_lines) = (self.is_of_paths(), for_findings);
        let last = self.end.iter().rev().enumerate();
        let entries = if !of_paths {
            END_LINES
        } else if self.is_of_hits() {
            0
        } else {
            END_ENTRIES
        };
        let end = last.filter(|(back, (.., is_stray))| *is_stray || *back < entries).map(|(_, line)| line);
        let strays = self.early_strays.iter().chain(&self.late_strays).filter(|line| of_paths && line.number > shown);
        // In running text, a line out of its place would read as if it followed the page, so a marker quotes it.
        let (errors, quoted) = if of_paths { (errors, &[][..]) } else { (&[][..], errors) };
        let quoted = quoted.iter().filter(|line| line.number > shown);
        let quoted = for_lines.fill(quoted.map(|line| reads(line.number, &clip(line.text.trim(), LINE_CHARS))));
        let quoted = room.fill(quoted);
        if !of_paths {
            for_lines = for_lines.least(for_findings.percent(END_PERCENT));
        }
        let wanted = errors.iter().cloned().chain(end.map(|(number, text, _)| real_line(*number, text)));
        let mut lines = BTreeMap::new();
        for line in wanted.chain(strays.take(MAX_STRAYS).cloned()).filter(|line| line.number > shown) {
            let (number, pieces) = (line.number, [Piece::Line(line), widest.clone()]);
            let joins =
                number == self.last_line || [number - 1, number + 1].iter().any(|near| lines.contains_key(near));
            let taken = &pieces[..if joins { 1 } else { 2 }];
            if lines.contains_key(&number) {
                continue;
            }
            if !room.holds(taken) || !for_lines.take(taken) {
                break;
            }
            room.take(taken);
            lines.insert(number, pieces[0].clone());
        }

        let (mut pieces, mut next) = (Vec::new(), shown + 1);
        for (number, line) in
            lines.into_iter().map(|(number, line)| (number, Some(line))).chain([(self.last_line + 1, None)])
        {
            pieces.extend(
                (next < number).then(|| Piece::Gap(Gap { first: next, last: number - 1, tallies: Vec::new() })),
            );
            pieces.extend(line);
            next = number + 1;
        }
        let for_waypoints = room.least(for_findings);
        pieces.extend(if of_paths {
            self.paths_after(shown, room, for_waypoints)
        } else {
            self.waypoints.outline(shown, for_waypoints)
        });
        pieces.extend(quoted);
        Some(pieces)
    }

    /// Markers that quote the last few lines, from `first` on.
    pub fn quotes_from(&self, first: u64) -> Vec<Piece> {
        let lines = self.end.iter().filter(|(number, text, _)| *number >= first && !text.trim().is_empty());
        lines.map(|(number, text, _)| reads(*number, &clip(text, LINE_CHARS))).collect()
    }

    fn paths_after(&self, shown: u64, mut room: Room, for_names: Room) -> Vec<Piece> {
        let mut paths = self.late.clone();
        self.early.iter().filter(|(number, _)| *number > shown).for_each(|(number, path)| paths.add(path, *number));
        let mut notes = match self.is_of_hits() {
            true => paths.outline("hit", room, room),
            // The names in a listing are the listing itself, for which the page is the better place.
            false => paths.outline("line", room, for_names),
        };
        room.take(&notes);
        notes.extend(room.fill(self.names.note(shown)));
        notes
    }
}

fn real_line(number: u64, line: &str) -> KeptLine {
    KeptLine { number, text: clip(line, LINE_CHARS), role: Role::Other }
}
