//! The results that Squelch really gave, in a transcript that was made with it installed.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;
use squelch_engine::Catalog;
use squelch_engine::ansi::strip_str;
use squelch_engine::command::ShellLine;
use squelch_engine::redact::redact;

use crate::call::ToolCall;
use crate::call::compaction::{CutKind, Delivered};
use crate::config::context::Context;
use crate::evidence::{self, Id};
use crate::hosts;
use crate::stats::{ReadBack, RecentCuts, Run};
use crate::transcript::{Request, Shown, ToolKind};

static MARKER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^\[(?:squelch|noisegate)[: ].*\]\r?$").expect("is valid"));
static RECORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?-u)\b(?:ev|ng)_[0-9a-f]{12,64}\b").expect("is valid"));

pub struct Given {
    /// The one that its hint names.
    pub record: Option<Id>,
    /// `None` if there is no such record any more.
    pub original: Option<Original>,
}

pub struct Original {
    /// Redacted.
    pub text: String,
    delivered: Delivered,
}

/// Every data folder in which the records of one transcript may be.
pub fn places(context: &Context, transcript: &Path) -> Vec<Context> {
    // A Hermes profile keeps its records beside its database.
    let beside = Context { profile: transcript.parent().map(Path::to_owned), ..context.clone() };
    hosts::data_places(context).into_iter().chain([beside]).collect()
}

impl Given {
    /// `None` unless the result has a marker. A file that is read may quote one.
    pub fn of<'p>(shown: &Shown, places: impl FnOnce() -> &'p [Context]) -> Option<Self> {
        if matches!(shown.kind, ToolKind::Read | ToolKind::Edit) || !MARKER.is_match(shown.output) {
            return None;
        }
        let ids = MARKER.find_iter(shown.output).filter_map(|marker| RECORD.find_iter(marker.as_str()).last());
        let record = ids.last().and_then(|id| id.as_str().parse::<Id>().ok());
        let recall = |id| places().iter().find_map(|place| evidence::recall(place, id, &mut ToolCall::default()).ok());
        let original = record.as_ref().and_then(recall).map(|(text, delivered)| Original {
            text: String::from_utf8_lossy(&text).into_owned(),
            delivered: delivered.unwrap_or_default(),
        });
        Some(Self { record, original })
    }
}

impl Original {
    /// Whether `careful` makes such a cut too.
    pub fn is_ranked(&self) -> bool {
        self.delivered.segments.iter().flat_map(|it| &it.cut).all(|cut| cut.treatment == CutKind::Ranked)
    }

    /// `result` with its secrets masked, and the numbers of the lines that it has in full.
    pub fn beside(&self, catalog: &Catalog, result: &str) -> (String, Vec<usize>) {
        let result = redact(catalog, result);
        let (text, mut end, mut cuts) = (strip_str(&self.text), self.delivered.lines_before, Vec::new());
        for segment in &self.delivered.segments {
            cuts.extend(segment.cut.as_ref().map(|cut| (end + 1..=end + segment.lines, cut)));
            end += segment.lines;
        }
        let stayed = |number: u64| cuts.iter().all(|(range, cut)| !range.contains(&number) || cut.keeps(number));
        let kept: Vec<(usize, &str)> = (1..).zip(text.lines()).filter(|(number, _)| stayed(*number as u64)).collect();
        let mut rest = &kept[..];
        let find = |line: &str| {
            let (number, _) = rest[rest.iter().position(|(_, kept)| *kept == line)?];
            rest = &rest[rest.partition_point(|(other, _)| *other <= number)..];
            Some(number)
        };
        let numbers = strip_str(&result).lines().filter_map(find).collect();
        (result, numbers)
    }
}

/// How the agent came back for a cut, which is known by its fingerprint.
#[derive(Clone, Copy)]
pub enum Return {
    /// `None` if the cut is not in this conversation.
    Read(Option<u64>),
    RanAgain(u64),
}

/// The cuts of one conversation.
#[derive(Default)]
pub struct Cuts {
    by_record: FxHashMap<String, u64>,
    latest: Option<u64>,
    recent: RecentCuts<u64>,
}

impl Cuts {
    pub fn read_by(&self, request: &Request, line: &ShellLine) -> Option<Return> {
        let read = ReadBack::in_line(line).pop().or_else(|| ReadBack::by_tool(&request.tool, &request.arguments))?;
        Some(Return::Read(match read.record.filter(|record| record != evidence::LAST) {
            Some(record) => self.by_record.get(&record).copied(),
            None => self.latest,
        }))
    }

    /// Notes a call that reads nothing back, and says whether it repeats one that was cut. `chars` is before any cut.
    pub fn note(&mut self, fingerprint: u64, line: &ShellLine, chars: u64, given: Option<&Given>) -> Option<Return> {
        let run = Run::new((), line, chars);
        let repeated = self.recent.repeated_by(&run);
        if let Some(given) = given {
            self.recent.add(&run, fingerprint, None);
            self.by_record.extend(given.record.as_ref().map(|id| (id.to_string(), fingerprint)));
            self.latest = Some(fingerprint);
        }
        repeated.map(Return::RanAgain)
    }
}
