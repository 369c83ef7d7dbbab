//! What the pipeline made of one output.

use std::borrow::Cow;
use std::io;

use serde::{Deserialize, Serialize};
use squelch_engine::command::ShellLine;
use squelch_engine::{Note, Plan, Reason, Size, Spelling, Status, Treatment};

use super::Part;

#[derive(Clone, Debug)]
pub struct Compaction {
    /// `None` if the original stands. A kept line that is not UTF-8 keeps its bytes.
    pub bytes: Option<Vec<u8>>,
    /// One for each command whose boundaries were recorded, and never none.
    pub segments: Vec<Plan>,
    /// The markers that end the result.
    pub closing: Vec<Note>,
    pub spelling: Spelling,
    pub status: Option<Status>,
    pub stored: Stored,
    pub delivered: Delivered,
    /// One line for each settings or rule file that was skipped, and one if storing failed.
    pub warnings: Vec<String>,
}

impl Compaction {
    /// In which the original stands.
    pub fn of(segments: Vec<Plan>) -> Self {
        let (bytes, closing, spelling, status, delivered, warnings) = Default::default();
        Self { bytes, segments, closing, spelling, status, stored: Stored::NotAsked, delivered, warnings }
    }

    /// Lets the original stand after all.
    pub fn withdraw(&mut self, reason: &Reason) {
        self.bytes = None;
        for plan in self.segments.iter_mut().filter(|plan| plan.is_cut()) {
            *plan = Plan::whole(plan.input, reason.clone());
        }
    }

    /// The result for a reader that takes only Unicode.
    pub fn text(&self) -> Option<Cow<'_, str>> {
        self.bytes.as_deref().map(String::from_utf8_lossy)
    }

    /// The plan that speaks for the whole: that of the largest segment that was cut, or else of the largest.
    pub fn plan(&self) -> &Plan {
        let leading = self.segments.iter().max_by_key(|plan| (plan.is_cut(), plan.input.chars));
        leading.expect("an output has a segment")
    }

    pub fn input(&self) -> Size {
        self.segments.iter().map(|plan| plan.input).sum()
    }

    /// Why nothing was cut, if nothing was.
    pub fn reason(&self) -> Option<&Reason> {
        self.plan().reason()
    }

    /// The id under which the full text is stored.
    pub fn id(&self) -> Option<&str> {
        if let Stored::Record { id, .. } = &self.stored { Some(id) } else { None }
    }
}

/// A result's plans without their text, as a record holds them.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Delivered {
    pub segments: Vec<Segment>,
    /// The lines that an earlier look at the same output had.
    #[serde(default)]
    pub lines_before: u64,
    /// The characters and lines that the hint and the host's own words took of the budget.
    pub reserved: (u64, u64),
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Segment {
    /// `None` for a line that two commands share.
    pub command: Option<String>,
    pub exit_code: Option<i32>,
    pub lines: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cut: Option<Cut>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Cut {
    pub treatment: CutKind,
    /// The first and last number of each run of lines that stayed.
    pub kept: Vec<(u64, u64)>,
    /// The size of what stood for the segment, without the markers that end the result.
    pub chars: u64,
    pub lines: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CutKind {
    Ranked,
    Paged,
    Folded,
}

impl Delivered {
    pub fn new(
        commands: &[Option<(&ShellLine, Option<&Status>)>],
        plans: &[Plan],
        lines_before: u64,
        reserved: Size,
    ) -> Self {
        let segments = commands.iter().zip(plans).map(|(ran, plan)| Segment {
            command: ran.map(|(command, _)| command.to_string()),
            exit_code: ran.and_then(|(_, status)| status?.code()),
            lines: plan.input.lines,
            cut: Cut::of(plan),
        });
        Self { segments: segments.collect(), lines_before, reserved: (reserved.chars, reserved.lines) }
    }

    /// The number of each line that stayed, in order.
    pub fn kept_lines(&self) -> impl Iterator<Item = u64> {
        let runs = self.segments.iter().scan(self.lines_before, |last, segment| {
            let whole = (*last + 1, *last + segment.lines);
            *last = whole.1;
            Some(segment.cut.as_ref().map_or(vec![whole], |cut| cut.kept.clone()))
        });
        runs.flatten().flat_map(|(first, last)| first.max(1)..=last)
    }
}

impl Cut {
    pub fn of(plan: &Plan) -> Option<Self> {
        let treatment = match plan.treatment {
            Treatment::Whole(_) => return None,
            Treatment::Ranked => CutKind::Ranked,
            Treatment::Paged => CutKind::Paged,
            Treatment::Folded => CutKind::Folded,
        };
        let numbers: Vec<u64> = plan.lines().map(|line| line.number).collect();
        let kept =
            numbers.chunk_by(|before, next| before + 1 == *next).map(|run| (run[0], run[run.len() - 1])).collect();
        let Size { chars, lines } = squelch_engine::Frame::default().size_of(&plan.pieces);
        Some(Self { treatment, kept, chars, lines })
    }

    pub fn keeps(&self, line: u64) -> bool {
        self.kept.iter().any(|&(first, last)| (first..=last).contains(&line))
    }
}

/// The boundaries that `segments` have in `text`. An output that was one segment has none.
pub fn parts(segments: &[Segment], text: &[u8]) -> Vec<Part> {
    let (mut found, mut end) = (Vec::<Part>::new(), 0);
    for Segment { command, exit_code, lines, .. } in segments.iter().filter(|_| segments.len() > 1) {
        end += length_of(&text[end..], *lines);
        match (command.clone(), found.last_mut()) {
            (Some(command), _) => found.push(Part {
                command: command.into(),
                end: end as u64,
                status: exit_code.map(Status::Exit),
                piped: None,
            }),
            // A line that two commands share is one that the first leaves unfinished.
            (None, Some(last)) if end as u64 > last.end + 1 => last.end += 1,
            (None, _) => {}
        }
    }
    found
}

/// The bytes of the first so many lines.
pub fn length_of(text: &[u8], lines: u64) -> usize {
    text.split_inclusive(|&byte| byte == b'\n').take(lines as usize).map(<[u8]>::len).sum()
}

/// What became of the full text. In a draft, this is what a commit will try.
#[derive(Clone, Debug)]
pub enum Stored {
    NotAsked,
    Record { id: String, sha256: String, bytes: u64 },
    Refused { refusal: Refusal, bytes: u64 },
}

/// Why the full text is not stored although that was asked for.
#[derive(Clone, Debug)]
pub enum Refusal {
    TooLarge {
        cap: u64,
    },
    Secret,
    /// The reader could not follow a hint.
    OutOfReach,
    /// The budget has no room for the hint.
    NoRoom,
    Error(String),
}

impl Refusal {
    /// As Noisegate named it.
    pub fn code(&self) -> &'static str {
        match self {
            Self::TooLarge { .. } => "too_large",
            Self::Secret => "secret_detected",
            Self::OutOfReach => "out_of_reach",
            Self::NoRoom => "recovery_notice_too_long",
            Self::Error(_) => "artifact_error",
        }
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self::Error(error.to_string())
    }
}
