//! Puts all that a result could hold in the order in which it gets room. `docs/results.md` gives that order in words.

mod causes;
mod context;
mod example;
mod findings;
mod floods;
mod purpose;
mod remainder;
mod series;
mod situation;
mod wanted;

pub use self::causes::Group;
pub use self::series::is_series;
use self::situation::Survey;
use crate::read::Reading;
use crate::read::line::{Line, Step};
use crate::request::{Mode, Request};
pub use crate::rule::Situation;
use crate::rule::{Budget, Keep};

/// So many of one kind can all be shown.
const FEW: usize = 8;
/// What `--mode head_tail` shows unless the request says otherwise.
const BLIND_HEAD_LINES: usize = 24;
const BLIND_TAIL_LINES: usize = 16;

/// All of one tier is offered room before anything of the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    /// It stays, or nothing is cut.
    Pinned,
    Verdict,
    /// How many findings there are, and in which files.
    Total,
    /// The message and place of one example of each cause.
    Cause,
    /// The source line, frames and suggested fix of those examples.
    Example,
    /// The values, tests and lines of the other findings.
    Census,
    Rest,
}

/// Why a line is wanted, or is not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Why {
    /// Nothing sets it apart.
    #[default]
    Ordinary,
    Noise,
    /// Its template or its cause was seen before.
    Repeat,
    /// It belongs to a test or step that passed.
    Passed,
    /// A rule's `keep` asks for it.
    Wanted,
    Verdict,
    Error,
    Trouble,
    Warning,
    /// It continues an error or a warning.
    Detail,
    /// It started a test or step that never ended.
    Unfinished,
    /// Few lines are worded like it.
    Rare,
    /// Among lines like it, its value is the odd one.
    Outlier,
    /// It names what an error is about.
    Mentioned,
    /// It stands near an error.
    Near,
    /// It says where another line belongs.
    Heading,
    Head,
    Tail,
    /// Its gap would be too short for a marker.
    Bridge,
}

/// How sure it is that the reader needs something.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    #[default]
    None,
    /// Nothing says that it is not needed.
    Possible,
    /// It is a cause, a thing to fix or the answer.
    Certain,
}

/// The size of result up to which a claim is granted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// The size that the rule gives for what is only good to have.
    Spare,
    /// The budget, or a rule's firm size.
    Doubt,
    Budget,
    Stretched,
}

/// What a census tells, each level with all of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    Count,
    Values,
    Files,
    /// The line or test of each finding.
    Places,
}

#[derive(Clone, Debug)]
pub enum Wish {
    /// All of these held lines, or none.
    Lines(Vec<usize>),
    /// The rest of a long line that is there.
    Widen(usize),
    /// The total of the group with this index.
    Total(usize),
    /// As many more files in that total as there is room for.
    MoreFiles(usize),
    /// For one cause of a group, or for all of them at once.
    Census { group: usize, cause: Option<usize>, depth: Depth },
}

#[derive(Clone, Debug)]
pub struct Claim {
    pub wish: Wish,
    pub tier: Tier,
    pub reach: Reach,
    pub need: Need,
    /// A held line that has to be there already, so that this one does not stand alone.
    pub beside: Option<usize>,
}

/// What a marker says of a line that is left out without a marker of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// It can only go in a marked gap.
    #[default]
    Unknown,
    Blank,
    Noise,
    Passed,
    Similar,
    Library,
    Context,
    /// It is part of a finding, whose first line is counted.
    Repeat,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Standing {
    pub why: Why,
    pub tier: Option<Tier>,
    pub kind: Kind,
    /// The index of the finding that it is part of.
    pub finding: Option<usize>,
    /// The byte that has to be in sight if the line is too long.
    pub focus: Option<usize>,
}

pub struct Ranking {
    pub claims: Vec<Claim>,
    /// One for each held line.
    pub lines: Vec<Standing>,
    pub groups: Vec<Group>,
    pub situation: Situation,
    /// Only the two ends were asked for.
    pub is_blind: bool,
    /// The sizes for [`Reach::Spare`] and [`Reach::Doubt`].
    pub spare_chars: usize,
    pub doubt_chars: usize,
}

struct Ranker<'s, 'c> {
    reading: &'s Reading<'c>,
    request: &'s Request,
    run: Survey,
    /// For each held line, whether it is in a long run of lines with common templates.
    in_flood: Vec<bool>,
    /// For each held line, the heading that it stands under.
    headings: Vec<Option<usize>>,
    /// The held lines of screens that a later one has replaced.
    outdated: std::ops::Range<usize>,
    lines: Vec<Standing>,
    claims: Vec<Claim>,
}

/// The terms of a claim.
#[derive(Clone, Copy)]
struct Terms(Tier, Reach, Need);

pub fn rank(reading: &Reading<'_>, request: &Request) -> Ranking {
    let run = Survey::of(reading, request.status.as_ref());
    let lines = reading.pool.held.iter().map(|held| standing(&held.line)).collect();
    let mut ranker = Ranker {
        reading,
        request,
        run,
        in_flood: Vec::new(),
        headings: Vec::new(),
        outdated: 0..0,
        lines,
        claims: Vec::new(),
    };
    let is_known = run.is_known_tool || run.passed_at.is_some();
    let (Budget { head, tail, chars }, is_firm) = reading.selection.budget(is_known, run.situation);
    let pinned = ranker.all().filter(|&index| ranker.line(index).keep == Some(Keep::Always)).collect();
    ranker.offer(Wish::Lines(pinned), Why::Wanted, Terms(Tier::Pinned, Reach::Stretched, Need::Certain), None);
    ranker.find_outdated_screens();
    let groups = causes::group(reading, request, &run, &ranker.outdated, &mut ranker.lines);
    ranker.find_floods();
    let is_blind = request.mode == Mode::HeadTail;
    if is_blind {
        ranker.claim_asked_ends(Some(BLIND_HEAD_LINES), Some(BLIND_TAIL_LINES));
    } else {
        ranker.find_headings();
        ranker.claim_in_order(&groups, head.unwrap_or(0), tail.unwrap_or(0));
    }
    ranker.claims.sort_by_key(|claim| claim.tier);
    let spare_chars = chars.unwrap_or(usize::MAX);
    let doubt_chars = if is_firm { spare_chars } else { usize::MAX };
    Ranking {
        claims: ranker.claims,
        lines: ranker.lines,
        groups,
        situation: run.situation,
        is_blind,
        spare_chars,
        doubt_chars,
    }
}

/// The budget that the rules give for the way in which the run went.
pub fn budget(reading: &Reading<'_>, request: &Request) -> Budget {
    reading.selection.budget(true, Survey::of(reading, request.status.as_ref()).situation).0
}

/// Whether all that went wrong in a run is among its [`Reading::failures`].
pub fn knows_all_failures(reading: &Reading<'_>, request: &Request) -> bool {
    Survey::of(reading, request.status.as_ref()).knows_all_failures
}

fn standing(line: &Line) -> Standing {
    let (why, kind) = match line {
        _ if line.is_blank => (Why::Ordinary, Kind::Blank),
        _ if line.is_noise() => (Why::Noise, Kind::Noise),
        _ if line.step == Step::Passed => (Why::Passed, Kind::Passed),
        _ if line.ordinal > 1 => (Why::Repeat, Kind::Unknown),
        _ => (Why::Ordinary, Kind::Unknown),
    };
    Standing { why, kind, ..Standing::default() }
}

impl<'s> Ranker<'s, '_> {
    /// Within a tier, what is claimed first gets room first.
    fn claim_in_order(&mut self, groups: &[Group], head: usize, tail: usize) {
        self.claim_verdicts();
        self.claim_closing(tail.min(FEW), Tier::Example);
        self.claim_findings(groups);
        self.claim_wanted();
        self.claim_asked_ends(None, None);
        self.claim_purpose();
        self.claim_mentions(groups);
        self.claim_surroundings(groups, false);
        self.claim_closing(tail * 2 / 3, Tier::Rest);
        self.claim_next_guesses(groups);
        self.claim_odd_lines();
        self.claim_surroundings(groups, true);
        self.claim_other_findings(groups);
        self.claim_remainder(head, tail);
        self.claim_spare_context(groups);
    }

    fn all(&self) -> std::ops::Range<usize> {
        0..self.lines.len()
    }

    fn line(&self, index: usize) -> &'s Line {
        self.reading.line(index)
    }

    fn body(&self, index: usize) -> &'s [u8] {
        self.reading.body(index)
    }

    /// How many lines of the whole output share the line's template.
    fn alike(&self, index: usize) -> usize {
        let line = self.line(index);
        self.reading.siblings(line).map_or(0, |group| group.count).max(line.ordinal.into()) as usize
    }

    /// Whether it has text, and is neither noise nor part of a finding.
    fn is_loose(&self, index: usize) -> bool {
        self.lines[index].finding.is_none() && self.line(index).wording.is_some()
    }

    /// Claims lines, with those that a rule or a heading ties to them.
    fn claim(&mut self, lines: impl IntoIterator<Item = usize>, why: Why, terms: Terms, beside: Option<usize>) {
        let own: Vec<usize> = lines.into_iter().filter(|index| !self.outdated.contains(index)).collect();
        self.note(&own, why, terms.0);
        let mut all = own.clone();
        for index in own {
            let near = self.neighbours(index).into_iter().chain(self.partner(index)).collect::<Vec<_>>();
            let above = if matches!(why, Why::Verdict | Why::Tail) { Vec::new() } else { self.leads(index) };
            self.note(&near, Why::Near, terms.0);
            self.note(&above, Why::Heading, terms.0);
            all.extend(near.into_iter().chain(above));
        }
        self.offer(Wish::Lines(all), why, terms, beside);
    }

    fn offer(&mut self, wish: Wish, why: Why, Terms(tier, reach, need): Terms, beside: Option<usize>) {
        match &wish {
            Wish::Lines(lines) if lines.is_empty() => return,
            Wish::Lines(lines) => self.note(lines, why, tier),
            _ => {}
        }
        self.claims.push(Claim { wish, tier, reach, need, beside });
    }

    fn note(&mut self, lines: &[usize], why: Why, tier: Tier) {
        for &index in lines {
            let standing = &mut self.lines[index];
            if standing.tier.is_none_or(|earlier| tier < earlier) {
                (standing.why, standing.tier) = (why, Some(tier));
            }
        }
    }

    /// The lines that its table asks for with `before` and `after`.
    fn neighbours(&self, index: usize) -> Vec<usize> {
        let Some(table) = self.reading.table(self.line(index)).map(|by| by.table) else { return Vec::new() };
        self.around(index..index + 1, table.before.into(), table.after.into())
            .filter(|&other| !self.line(index).is_continuation() || self.line(other).title == self.line(index).title)
            .collect()
    }

    /// The source line above a caret, or the line that a message with a colon at its end introduces.
    fn partner(&self, index: usize) -> Option<usize> {
        let (line, body) = (self.line(index), self.body(index).trim_ascii());
        let is_caret = !line.has_words && body.contains(&b'^');
        let other = if is_caret {
            index.checked_sub(1)?
        } else {
            Some(index + 1).filter(|_| line.is_message() && body.ends_with(b":"))?
        };
        Some(other).filter(|&other| {
            other < self.lines.len()
                && line.title.is_some()
                && self.line(other).title == line.title
                && !self.line(other).is_blank
        })
    }

    /// The held lines within so many of the input before and after `lines`.
    fn around(&self, lines: std::ops::Range<usize>, before: usize, after: usize) -> impl Iterator<Item = usize> {
        let (first, last) = (self.line(lines.start).number, self.line(lines.end - 1).number);
        let wanted = first.saturating_sub(before as u64)..=last.saturating_add(after as u64);
        let below = lines.end..lines.end.saturating_add(after).min(self.lines.len());
        (lines.start.saturating_sub(before)..lines.start)
            .chain(below)
            .filter(move |&index| wanted.contains(&self.line(index).number))
    }

    /// The lines without which it would not be clear where it belongs.
    fn leads(&self, index: usize) -> Vec<usize> {
        let pool = &self.reading.pool;
        let top = pool.find(self.line(index).title, index).unwrap_or(index);
        let title = Some(top).filter(|&top| top != index);
        [
            title,
            pool.find(self.line(top).header.filter(|_| self.line(top).keep != Some(Keep::May)), top),
            self.headings.get(top).copied().flatten(),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}
