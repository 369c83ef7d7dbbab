//! The whole path that a line of a listing names, also where a heading or a tree's branches hold its folders.

use crate::page::listed::{MAX_PATH_BYTES, is_rooted, is_word};
use crate::page::paths::SEPARATORS;

const BRANCHES: [&str; 4] = ["├─", "└─", "|--", "`--"];
/// A row with this many words has a mode, an owner, a size and a date before its name.
const ROW_WORDS: usize = 7;

#[derive(Debug, PartialEq, Eq)]
pub enum Entry<'p> {
    Path(&'p str),
    /// The folder whose names follow, with a separator at its end.
    Heading(&'p str),
    /// A blank line or a subtotal, which goes with the line before it.
    Filler,
    /// As in `find: ‘./x’: Permission denied`.
    Message,
    /// A title or a total.
    Other,
}

#[derive(Default)]
pub struct Entries {
    path: String,
    /// For each open branch of a tree, its column and where its name ends in `path`.
    branches: Vec<(usize, usize)>,
    /// How much of `path` is the heading in force.
    heading: Option<usize>,
    follows_text: bool,
}

impl Entries {
    pub fn read(&mut self, line: &str) -> Entry<'_> {
        let line = line.trim_end();
        let follows_text = std::mem::replace(&mut self.follows_text, !line.is_empty());
        if line.is_empty() {
            self.heading = None;
            return Entry::Filler;
        }
        if line.len() > MAX_PATH_BYTES {
            return Entry::Other;
        }
        if line.contains(": ") {
            return Entry::Message;
        }
        if let Some(folder) = line.strip_suffix(':').filter(|name| !follows_text || is_word(name)) {
            self.start(folder.trim_end_matches(SEPARATORS));
            self.path.push('/');
            self.heading = Some(self.path.len());
            return Entry::Heading(&self.path);
        }
        let line = line.split_once(" -> ").map_or(line, |(link, _)| link);
        if let Some(at) = BRANCHES.iter().find_map(|branch| line.find(branch)) {
            self.branch(line[..at].chars().count() + 1, &line[at..]);
        } else if let Some(heading) = self.heading {
            let Some(name) = name_in_row(line) else { return Entry::Filler };
            self.path.replace_range(heading.., name);
        } else {
            let Some(path) = path_in_row(line) else { return Entry::Other };
            self.start(path);
        }
        Entry::Path(self.path.trim_end_matches(SEPARATORS))
    }

    fn start(&mut self, path: &str) {
        path.clone_into(&mut self.path);
        self.branches.clear();
        self.branches.push((0, path.trim_end_matches(SEPARATORS).len()));
    }

    fn branch(&mut self, column: usize, drawn: &str) {
        let name = drawn.split_once(' ').map_or("", |(_, name)| name);
        // A size or a mode stands in brackets before the name.
        let name = name.strip_prefix('[').and_then(|rest| rest.split_once("]  ")).map_or(name, |(_, name)| name);
        let name = name.trim_end_matches(SEPARATORS);
        self.heading = None;
        self.branches.retain(|&(open, _)| open < column);
        self.path.truncate(self.branches.last().map_or(0, |&(_, end)| end));
        if !self.path.is_empty() {
            self.path.push('/');
        }
        // Some trees spell out each path.
        self.path.push_str(name.rsplit(SEPARATORS).next().unwrap_or(name));
        self.branches.push((column, self.path.len()));
    }
}

fn name_in_row(row: &str) -> Option<&str> {
    let (words, last) = (row.split_whitespace().count(), row.split_whitespace().next_back()?);
    let is_subtotal = words == 2 && last.starts_with(|first: char| first.is_ascii_digit()) && !row.contains('.');
    Some(if words >= ROW_WORDS { last } else { row }).filter(|_| !is_subtotal && !matches!(last, "." | ".."))
}

/// A path may hold spaces, and sizes or dates may stand before it.
fn path_in_row(row: &str) -> Option<&str> {
    let row = row.rsplit('\t').next()?.trim_start();
    let is_path = |word: &str| word.contains(SEPARATORS) && word.contains(char::is_alphabetic);
    if is_word(row) || is_rooted(row) || is_path(row.split(' ').next()?) {
        return Some(row);
    }
    let mut rests = row.match_indices(' ').map(|(at, _)| &row[at + 1..]);
    let last = row.rsplit(' ').next().filter(|last| is_path(last) || row.split_whitespace().count() >= ROW_WORDS);
    rests.find(|rest| is_rooted(rest)).or(last)
}

#[cfg(test)]
mod tests {
    use super::Entries;
    use super::Entry::*;

    #[test]
    fn gives_each_line_its_whole_path() {
        let mut entries = Entries::default();
        for (line, entry) in [
            ("./my app:", Heading("./my app/")),
            ("total 8", Filler),
            ("drwxr-xr-x 2 dev dev 4096 Mar  1 09:00 ..", Filler),
            ("lrwxrwxrwx 1 dev dev    9 Mar  1 09:00 run -> ../bin/run", Path("./my app/run")),
            ("read me.txt", Path("./my app/read me.txt")),
            ("", Filler),
            ("web", Path("web")),
            ("├── [4.0K]  src/", Path("web/src")),
            ("│   └── [id].ts", Path("web/src/[id].ts")),
            ("`-- web/a b.ts", Path("web/a b.ts")),
            ("2 directories, 2 files", Other),
            ("4.0K\tdocs/old notes", Path("docs/old notes")),
            ("  120 ./my app/a.py", Path("./my app/a.py")),
            ("-rw-r--r-- dev/dev 12 2026-03-01 09:00 app/a.py", Path("app/a.py")),
            ("du: cannot read directory './x': Permission denied", Message),
        ] {
            assert_eq!(entries.read(line), entry, "{line}");
        }
    }
}
