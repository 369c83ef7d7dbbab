//! The words of every marker, and the only place that knows how Noisegate spelt its own.

mod counts;

use super::{Cleared, Counting, Failure, Gap, Hint, JsonValue, Loop, Loss, Note, Outline, PathCount, Piece, Reply};
use crate::request::Status;

const NOISEGATE: &str = "noisegate";
/// A marker names a command in at most this many characters.
const COMMAND_CHARS: usize = 60;
/// The same for a cleared result, whose subject may be a path, which is known by its end.
const SUBJECT_CHARS: usize = 160;

/// Squelch's own, unless the program was started under Noisegate's name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spelling {
    is_noisegate: bool,
}

impl Spelling {
    pub fn of_program(name: &str) -> Self {
        Self { is_noisegate: name == NOISEGATE }
    }

    pub fn program(self) -> &'static str {
        if self.is_noisegate { NOISEGATE } else { "squelch" }
    }

    /// Whether a gap's marker says what went. Without that, nothing can be folded.
    pub fn describes_gaps(self) -> bool {
        !self.is_noisegate
    }

    pub fn ends_last_line(self) -> bool {
        !self.is_noisegate
    }

    /// The marker that names a fatal signal, where that of the status does not.
    pub fn signal_note(self, status: &Status) -> Option<Note> {
        let Status::Signal { name, .. } = status else { return None };
        self.is_noisegate.then(|| Note::EndedBy { signal: name.clone() })
    }

    /// A piece as a result shows it, without a line end.
    pub fn line(self, piece: &Piece) -> String {
        match piece {
            Piece::Line(line) => line.text.clone(),
            Piece::Gap(gap) => self.bracketed(&self.gap(gap)),
            Piece::Sifted(Gap { first, last, tallies }) => {
                self.bracketed(&format!("{} are shown without {}", range(*first, *last), counts::tallies(tallies)))
            }
            Piece::Status(status) => self.bracketed(&self.status(status)),
            Piece::Note(note) => self.marker(note),
        }
    }

    pub fn marker(self, note: &Note) -> String {
        self.bracketed(&match note {
            Note::Artifact { id, sha256, command } => {
                return format!("[{} artifact: id={id}; sha256={}; {command}]", self.program(), &sha256[..16]);
            }
            Note::NoArtifact { reason } => {
                return format!("[{} artifact: not stored; reason={reason}]", self.program());
            }
            Note::Hint(hint) => way_back(hint),
            Note::PathHint { command } => format!("read any value by its path like this: {command}"),
            Note::Secret { line, quote } => format!("line {line}, masked in the record: {quote} "),
            Note::Census(census) => counts::census(census),
            Note::Total(total) => counts::total(total),
            Note::Prefix(prefix) => {
                format!("the lines below are shown without a prefix like \"{}\"", prefix.replace('\t', " "))
            }
            Note::SinceLastRun { command, changes } => {
                let of = command.as_ref().map(|command| format!(" of {}", quoted(command))).unwrap_or_default();
                format!("since the last run{of}: {}", counts::changes(changes))
            }
            Note::Hidden { command, failure, filter, lines } => {
                format!("{}; `{filter}` hid this, of {}:", failed(command, failure), many(*lines, "line"))
            }
            Note::HiddenAgain { command, failure, failures, hint } => {
                let hint = hint.as_ref().map(|hint| format!("; {}", way_back(hint))).unwrap_or_default();
                let failures = many(*failures as u64, "failure");
                format!("{}, with {failures} that its last run had too{hint}", failed(command, failure))
            }
            Note::Interrupted { signal } => format!("interrupted by {signal}"),
            Note::EndedBy { signal } => format!("ended by {signal}"),
            Note::BatchStart { line } => format!("line 1 of this batch is line {line} of the output"),
            Note::Lost(loss) => lost(loss),
            Note::Outline(part) => outline(part),
            Note::Reply(reply) => reply.words(),
            Note::Cleared(cleared) => self.cleared(cleared),
        })
    }

    /// A name that a marker quotes may hold any character. A tab stays, since the path in a hint may need it.
    fn bracketed(self, words: &str) -> String {
        format!("[{}: {}]", self.program(), words.replace(|it: char| it.is_control() && it != '\t', " "))
    }

    fn gap(self, Gap { first, last, tallies }: &Gap) -> String {
        if self.is_noisegate {
            return format!("omitted {} lines", last - first + 1);
        }
        format!(
            "{} cut{}{}",
            range(*first, *last),
            if tallies.is_empty() { "" } else { "; " },
            counts::tallies(tallies)
        )
    }

    fn cleared(self, Cleared { subject, size, status, is_replaced, gist, names, hint }: &Cleared) -> String {
        let (subject, lines) = (quoted_within(subject, SUBJECT_CHARS), many(size.lines, "line"));
        let status = status.as_ref().map(|status| format!(", {}", self.status(status))).unwrap_or_default();
        let parts = [
            Some(format!("old result of {subject} cleared, {lines}, {}{status}", many(size.chars, "character"))),
            is_replaced.then(|| "a later result replaces it".into()),
            (!gist.is_empty()).then(|| format!("it said: {}", gist.join(" | "))),
            (!names.is_empty()).then(|| format!("it names {}", names.join(" "))),
            Some(way_back(hint)),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
    }

    fn status(self, status: &Status) -> String {
        match status {
            _ if self.is_noisegate => format!("exit_code={}", status.code().unwrap_or(1)),
            Status::Exit(code) => format!("exit {code}"),
            Status::Signal { number, name } => format!("exit {}, ended by {name}", 128 + number),
            Status::Failed => "failed, exit status unknown".into(),
        }
    }
}

impl Hint {
    /// How much of the output its record has.
    pub fn extent(&self) -> String {
        let extent = if self.is_partial { "saved only in part" } else { "all output is kept" };
        format!("{extent}{}", if self.is_masked { ", with secrets masked" } else { "" })
    }
}

fn way_back(hint: &Hint) -> String {
    let by_name = if hint.offers_name { "name a test, or " } else { "" };
    format!("{}; {by_name}read any line range like this: {}", hint.extent(), hint.command)
}

fn failed(command: &str, failure: &Failure) -> String {
    let command = quoted(command);
    let ending = |status: &Status| status.code().map_or("failed".into(), |code| format!("exited {code}"));
    match failure {
        Failure::Own(status) => format!("{command} {}", ending(status)),
        Failure::OfLine(status) => format!("the line {} at {command}", ending(status)),
        Failure::CutShort => format!("{command} failed or was ended by its filter"),
        Failure::Unfinished => format!("{command} has not finished"),
    }
}

fn lost(loss: &Loss) -> String {
    match loss {
        Loss::StillRunning => "the command is still running".into(),
        Loss::LeftProcess => "the command left a process running; its later output is not shown".into(),
        Loss::CaptureLimit => "capture truncated".into(),
        Loss::ReadOnlySandbox => "the sandbox is read-only, so what was cut is not kept".into(),
        Loss::NoExitCode { host } => format!("{host} did not say what the exit code was"),
        Loss::Middle { host } => format!("{host} had already cut the middle of this output"),
        Loss::End { host } => format!("{host} had already cut the end of this output, and its exit code"),
        Loss::MiddleChars { host, chars } => {
            format!("{host} dropped {chars} characters from the middle; they are lost")
        }
        Loss::AllButEnds { host } => {
            format!("{host} kept only the start and the end of this output; the part between is lost")
        }
        Loss::MaybeStart { host } => format!("{host} may already have dropped the start of this output"),
        Loss::AllButPart { host, lines } => format!("{host} gave only a part of this output's {lines} lines"),
    }
}

/// A number beside a file's name would read as one of its lines, so each is called an output line.
fn outline(part: &Outline) -> String {
    match part {
        Outline::LineCut { line, byte } => format!("output line {line} is cut after byte {byte}"),
        Outline::LinesShortened { lines, over_bytes } => {
            format!("{} of over {over_bytes} bytes above, cut around the match", counted(*lines, "line"))
        }
        Outline::Line { number, quote } => format!("output line {number} reads: {quote}"),
        Outline::Names { names, has_more } => {
            format!("only the cut lines name {}{}", names.join(", "), if *has_more { " and others" } else { "" })
        }
        Outline::Paths { first_line, folder, paths, counting } => {
            let under = if folder.is_empty() { String::new() } else { format!(", under {folder}") };
            format!("from output line {first_line}{under}: {}", path_counts(paths, *counting))
        }
        Outline::Root(folder) => format!("the next paths are all in {folder}"),
        Outline::Fullest(paths, counting) => format!("the most: {}", path_counts(paths, *counting)),
        Outline::Foreign(folders) => format!("left out: {}", path_counts(folders, Counting::Lines)),
        Outline::Documents { count, shown } => format!(". is a row of {count} documents; {shown} shown whole"),
        Outline::Value { path, line, value, preview, shown } => {
            let what = match value {
                JsonValue::Array { elements } => format!("an array of {elements}"),
                JsonValue::Object { keys } => format!("an object of {}", counted(*keys, "key")),
                JsonValue::LongString { bytes } => format!("a string of {bytes} bytes"),
                JsonValue::Short => return format!("{path} at output line {line} is {preview}"),
            };
            let rest = match shown {
                0 if preview.len() > "{}".len() => format!("; it starts {preview}"),
                0 => String::new(),
                shown => format!("; {shown} shown whole"),
            };
            format!("{path} at output line {line} is {what}{rest}")
        }
        Outline::String { path, start } => format!("{path} reads: {start}"),
        Outline::Odd { path, line, remark, preview } => {
            format!("{path} at output line {line} {remark}; it starts {preview}")
        }
        Outline::MoreOdd(count) => format!("{count} more report an error or differ"),
    }
}

/// As in `14 hits in a.go, 3 in b.go`. A listing's own entries need no count.
fn path_counts(paths: &[PathCount], counting: Counting) -> String {
    let mut noun = Some(if counting == Counting::Hits { "hit" } else { "line" });
    let spelt = paths.iter().map(|PathCount { path, lines }| {
        if counting == Counting::Lines && *lines == 1 && !path.ends_with(['/', '\\']) {
            return path.clone();
        }
        format!("{} in {path}", noun.take().map_or(lines.to_string(), |noun| counted(*lines, noun)))
    });
    spelt.collect::<Vec<_>>().join(", ")
}

impl Reply {
    pub fn words(&self) -> String {
        match self {
            Reply::Place { first, last } => range(*first, *last),
            Reply::NotStored { first, last } => {
                format!("lines {first}-{last} were not stored, as the output was too large")
            }
            Reply::LinesNotStored { lines, id } => format!("{} of {id} were not stored", many(*lines, "line")),
            Reply::MiddlesNotStored { over_bytes } => {
                format!("the middle of each line longer than {over_bytes} bytes was not stored")
            }
            Reply::NotSearched { records, cause } => format!("{} not searched; {cause}", many(*records, "record")),
            Reply::MoreLines { from, total, command } => {
                format!(
                    "more from line {from}{}: {command}",
                    total.map(|total| format!(" of {total}")).unwrap_or_default()
                )
            }
            Reply::MorePlaces { places, from, command } => {
                format!("{} with that name, from line {from}: {command}", many(*places, "more place"))
            }
            Reply::MoreMatches { first, last, total, command } => {
                format!("matches {first}-{last} of {total}; more: {command}")
            }
            Reply::MoreCharacters { from, command } => format!("more from character {from}: {command}"),
            Reply::MoreElements { from, total, command } => format!("more from element {from} of {total}: {command}"),
            Reply::LargeElement { index, bytes, command } => format!("element {index} has {bytes} bytes: {command}"),
            Reply::NoMatch { records } => format!("no match in {}", many(*records, "record")),
            Reply::NoFurtherMatch { total } => format!("no match after the first {total}"),
            Reply::LargeMembers { keys, command } => {
                format!("too large to show: {keys}; read one like this: {command}")
            }
            Reply::CutAt { chars } => format!("cut at {chars} characters"),
        }
    }
}

impl Loop {
    pub fn marker(&self) -> String {
        Spelling::default().bracketed(&match self {
            Loop::Removed { lines, repeats } => {
                let what = match lines {
                    None => "a phrase".into(),
                    Some(1) => "one line".into(),
                    Some(lines) => format!("a block of {lines} lines"),
                };
                format!("removed a repetition loop, {what} repeated {repeats} times; one copy is kept")
            }
            Loop::RemovedRest => "removed the rest, which has more loops".into(),
            Loop::LongSession { messages } => format!(
                "this session has {messages} messages, and long sessions are prone to repetition loops. \
             If you find yourself repeating, stop, sum up the work so far and suggest a new session."
            ),
        })
    }
}

fn range(first: u64, last: u64) -> String {
    if first == last { format!("line {first}") } else { format!("lines {first}-{last}") }
}

/// `18042` as `18,042`.
pub fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// For a count that stands among line numbers, which have no commas.
fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn many(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// A command on one line, and short.
fn quoted(command: &str) -> String {
    quoted_within(command, COMMAND_CHARS)
}

fn quoted_within(command: &str, chars: usize) -> String {
    let words = command.trim().trim_end_matches("2>&1").split_whitespace().collect::<Vec<_>>().join(" ");
    let shown: String = words.chars().filter(|char| !char.is_control()).take(chars).collect();
    format!("`{shown}{}`", if words.chars().count() > chars { "…" } else { "" })
}
