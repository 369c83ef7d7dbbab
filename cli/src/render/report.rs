//! Renders a plan as a report: kind, size, verdict, numbered head, findings and tail, and how to get more.

use squelch_engine::{Analysis, Frame, KeptLine, Note, Piece, Plan, Reason, Request, Role, Size, Spelling, Treatment};

use crate::call::settings::Settings;
use crate::display::wording::{counted, grouped};

/// The most lines that a report adds to its plan: titles, blank lines, the summary and the hints.
const FRAME_LINES: usize = 19;
/// The summary repeats this many of the tool's own verdict lines, from the last.
const VERDICTS: usize = 2;
/// A longer verdict or tool name is cut in the frame, which has to stay small.
const LABEL_CHARS: usize = 160;

/// What a result says about the full text.
#[derive(Clone, Default)]
pub struct Retrieval {
    /// The id of the stored text.
    pub id: Option<String>,
    /// The markers that end a text result.
    pub notes: Vec<Note>,
    /// The lines of a report's last section.
    pub steps: Vec<String>,
}

#[derive(Clone)]
pub struct Report {
    spelling: Spelling,
    tool: String,
    max_chars: usize,
    max_percent: u64,
    head_lines: u64,
    tail_lines: u64,
}

impl Report {
    /// Also adjusts `request` to the report's settings.
    pub fn new(settings: &Settings, tool: Option<&str>, request: &mut Request) -> Self {
        let (report, limits) = (&settings.report, &mut request.limits);
        limits.head_lines = limits.head_lines.or(Some(report.head_lines));
        limits.tail_lines = limits.tail_lines.or(Some(report.tail_lines));
        (request.may_stretch, request.whole_chars) = (false, report.min_size);
        let tool = tool.unwrap_or("output").chars().filter(|char| !char.is_control());
        Self {
            spelling: settings.context.spelling,
            tool: tool.take(LABEL_CHARS).collect(),
            max_chars: report.max_chars.min(limits.max_chars),
            max_percent: report.max_percent,
            head_lines: limits.head_lines.unwrap_or_default() as u64,
            tail_lines: limits.tail_lines.unwrap_or_default() as u64,
        }
    }

    pub fn plan(&self, analysis: &Analysis, frame: Frame, notes: &[Note], retrieval: &Retrieval) -> Plan {
        let (input, treatment) = (analysis.input(), analysis.treatment(&frame));
        let empty = Plan { class: analysis.class(), treatment, ..Plan::whole(input, Reason::Fits) };
        let around = frame.reserved.chars as usize;
        let rendered = |pieces: &[Piece]| {
            around + self.render(&Plan { pieces: pieces.into(), ..empty.clone() }, notes, retrieval).chars().count()
        };
        analysis.plan(&Frame {
            reserved: Size {
                chars: rendered(&[]) as u64,
                lines: frame.reserved.lines + (FRAME_LINES + notes.len()) as u64,
            },
            line_overhead: input.lines.to_string().len() + " | ".len(),
            max_chars: Some(self.max_chars.min(around + (input.chars.saturating_mul(self.max_percent) / 100) as usize)),
            rendered_chars: Some(&rendered),
            ..frame
        })
    }

    pub fn render(&self, plan: &Plan, notes: &[Note], retrieval: &Retrieval) -> String {
        let name = self.spelling.program().to_uppercase();
        let Size { chars, lines: total } = plan.input;
        let kept = retrieval.id.as_ref().map_or("not stored".into(), |id| format!("kept as evidence {id}"));
        let mut report = format!("=== [{name}: {}] ({}) ===\n", self.tool, plan.class);
        report += &format!("Original output ({} chars, {}) {kept}.\n", grouped(chars), counted(total, "line"));

        let body: Vec<&Piece> = plan
            .pieces()
            .iter()
            .filter(|piece| !matches!(piece, Piece::Status(_) | Piece::Note(Note::Outline(_))))
            .collect();
        let number = |piece: &Piece| if let Piece::Line(line) = piece { Some(line.number) } else { None };
        // All of a page is the head.
        let head_lines = if plan.treatment == Treatment::Paged { total } else { self.head_lines };
        let in_head = |piece: &&&Piece| number(piece).is_some_and(|number| number <= head_lines);
        let in_tail =
            |piece: &&&Piece| number(piece).is_some_and(|number| number.saturating_add(self.tail_lines) > total);
        let (head, rest) = body.split_at(body.iter().take_while(in_head).count());
        let (findings, tail) = rest.split_at(rest.len() - rest.iter().rev().take_while(in_tail).count());

        let mut section = |title: String, lines: Vec<String>| {
            if !lines.is_empty() {
                report += &format!("\n--- {title} ---\n{}\n", lines.join("\n"));
            }
        };
        let rows = |pieces: &[&Piece]| pieces.iter().map(|piece| row(plan, piece, self.spelling)).collect();
        let found = findings.iter().filter_map(|piece| number(piece)).count();
        section("Extracted summary".into(), summary(plan, notes, self.spelling));
        section(format!("Head (lines 1-{})", head.len()), rows(head));
        section(format!("Diagnostic findings ({found})"), rows(findings));
        section(format!("Tail (lines {}-{total})", total + 1 - tail.len() as u64), rows(tail));
        section("Retrieval".into(), retrieval.steps.clone());
        let id = retrieval.id.as_ref().map(|id| format!(" {id}")).unwrap_or_default();
        report + &format!("=== [END {name} REPORT{id}] ===\n")
    }
}

fn summary(plan: &Plan, notes: &[Note], spelling: Spelling) -> Vec<String> {
    let with_role = |role: Role| plan.lines().filter(move |line| line.role == role);
    let verdicts: Vec<&KeptLine> = with_role(Role::Verdict).collect();
    let mut summary: Vec<String> = verdicts[verdicts.len().saturating_sub(VERDICTS)..]
        .iter()
        .map(|line| {
            let text = line.text.trim_matches(|char: char| char == '=' || char.is_whitespace());
            let cut = text.char_indices().nth(LABEL_CHARS).map(|(at, _)| format!("{}…", &text[..at]));
            format!("verdict: {}", cut.as_deref().unwrap_or(text))
        })
        .collect();
    summary.push(format!(
        "lines shown: {} error, {} warning",
        with_role(Role::Error).count(),
        with_role(Role::Warning).count()
    ));
    let markers =
        plan.pieces().iter().filter(|piece| matches!(piece, Piece::Status(_) | Piece::Note(Note::Outline(_))));
    summary.extend(markers.map(|piece| spelling.line(piece)).chain(notes.iter().map(|note| spelling.marker(note))));
    summary
}

fn row(plan: &Plan, piece: &Piece, spelling: Spelling) -> String {
    let Piece::Line(line) = piece else { return spelling.line(piece) };
    let label = match line.role {
        Role::Error => " [ERROR]",
        Role::Warning => " [WARN]",
        Role::Verdict | Role::Context | Role::Other => "",
    };
    format!("{:>width$}{label} | {}", line.number, line.text, width = plan.input.lines.to_string().len())
}
