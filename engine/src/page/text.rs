//! The outline of a search, a listing, a table or any other text.

use std::collections::{BTreeMap, VecDeque};

use super::listed::Listed;
use super::names::Names;
use super::paths::Paths;
use super::room::{Room, clip};
use super::sought::Sought;
use super::waypoints::{Waypoints, reads};
use crate::plan::{Counting, Gap, KeptLine, Piece, Role};

/// With this share of lines that name a path, the text is outlined by its paths.
pub const MIN_PLACED_PERCENT: u64 = 70;
/// Among such lines, the others are errors, headings and totals. This many of them are quoted.
pub const MAX_STRAYS: usize = 12;
/// The last lines of a text hold its totals or its conclusion.
const END_LINES: usize = 20;
/// They take at most this part of the room for findings.
const END_PERCENT: usize = 60;
/// Those of a listing show how far it goes, and in a sorted one they are the newest or the largest.
const END_ENTRIES: usize = 6;
pub const LINE_CHARS: usize = 240;
/// A marker for fewer lines costs about as much as they do.
pub const MIN_GAP_LINES: u64 = 3;
/// The most that the names in a search's cut hits take.
const NAMES_CHARS: usize = 1_800;
/// In running text they take at most this part of the room for findings.
const NAMES_PERCENT: usize = 35;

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
        match place {
            Listed::Hit(_, text) => self.names.line(sought, number, &line[..text], &line[text..]),
            Listed::Filler => {}
            _ => self.names.line(sought, number, "", line),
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

    pub fn is_of_hits(&self) -> bool {
        self.hits * 2 > self.placed
    }

    /// The last lines, which hold the totals or the conclusion.
    pub fn ending(&self) -> Vec<KeptLine> {
        let entries = match (self.is_of_paths(), self.is_of_hits()) {
            (false, _) => END_LINES,
            (true, true) => 0,
            (true, false) => END_ENTRIES,
        };
        let last = self.end.iter().rev().enumerate();
        let count =
            last.take_while(|(back, (_, text, is_stray))| *is_stray || text.is_empty() || *back < entries).count();
        self.end.range(self.end.len() - count..).map(|(number, text, _)| real_line(*number, text)).collect()
    }

    /// What stands for the lines after `shown`: one gap, the last lines and an outline. `None` if `room` does not hold
    /// a marker. Errors and the last lines may take `for_findings` of it.
    pub fn pieces(&self, shown: u64, errors: &[KeptLine], mut room: Room, for_findings: Room) -> Option<Vec<Piece>> {
        if shown >= self.last_line {
            return Some(Vec::new());
        }
        let gap = |first, last| Piece::Gap(Gap { first, last, tallies: Vec::new() });
        room.take(&[gap(self.last_line - 1, self.last_line)]).then_some(())?;

        // A line out of its place would read as if it followed the page, so a marker quotes it.
        let quote = |line: &KeptLine| reads(line.number, &clip(line.text.trim(), LINE_CHARS));
        let (of_paths, mut for_end) = (self.is_of_paths(), for_findings);
        for_end.fill(errors.iter().filter(|line| line.number > shown).map(quote));
        let ending = self.ending().into_iter().rev().take_while(|line| line.number > shown + MIN_GAP_LINES);
        let mut end = room.fill(for_end.least(for_findings.percent(END_PERCENT)).fill(ending.map(Piece::Line)));
        end.reverse();
        let end_line = self.last_line + 1 - end.len() as u64;

        let strays = self.early_strays.iter().chain(&self.late_strays).filter(|line| of_paths && line.number > shown);
        let last_strays = self.end.iter().filter(|(.., is_stray)| of_paths && *is_stray);
        let last_strays: Vec<_> = last_strays.map(|(number, text, _)| real_line(*number, text)).collect();
        let (mut for_quotes, mut quoted) = (for_findings.less(room.needed_by(&end)), BTreeMap::new());
        let wanted = errors.iter().chain(&last_strays).chain(strays.take(MAX_STRAYS));
        for line in wanted.filter(|line| (shown + 1..end_line).contains(&line.number)) {
            let (number, quote) = (line.number, [quote(line)]);
            if !quoted.contains_key(&number) && for_quotes.take(&quote) && room.take(&quote) {
                quoted.insert(number, quote);
            }
        }

        let for_waypoints = room.least(for_findings);
        let outline = match of_paths {
            true => self.paths_after(shown, room, for_waypoints),
            false => self.waypoints_after(shown, room, for_waypoints),
        };
        Some([vec![gap(shown + 1, end_line - 1)], end, outline, quoted.into_values().flatten().collect()].concat())
    }

    /// Markers that quote the last few lines, from `first` on.
    pub fn quotes_from(&self, first: u64) -> Vec<Piece> {
        let lines = self.end.iter().filter(|(number, text, _)| *number >= first && !text.trim().is_empty());
        lines.map(|(number, text, _)| reads(*number, &clip(text, LINE_CHARS))).collect()
    }

    fn waypoints_after(&self, shown: u64, mut room: Room, for_waypoints: Room) -> Vec<Piece> {
        let mut notes = self.waypoints.outline(shown, for_waypoints);
        room.take(&notes);
        notes.extend(room.fill(self.names.note(shown, for_waypoints.percent(NAMES_PERCENT).chars, room)));
        notes
    }

    fn paths_after(&self, shown: u64, mut room: Room, for_names: Room) -> Vec<Piece> {
        let mut paths = self.late.clone();
        self.early.iter().filter(|(number, _)| *number > shown).for_each(|(number, path)| paths.add(path, *number));
        let mut notes = match self.is_of_hits() {
            true => paths.outline(Counting::Hits, room, room),
            // The names in a listing are the listing itself, for which the page is the better place.
            false => paths.outline(Counting::Lines, room, for_names),
        };
        room.take(&notes);
        let names = self.is_of_hits().then(|| self.names.note(shown, NAMES_CHARS, room));
        notes.extend(room.fill(names.flatten()));
        notes
    }
}

fn real_line(number: u64, line: &str) -> KeptLine {
    KeptLine { number, text: clip(line, LINE_CHARS), role: Role::Other }
}
