//! Renders a plan as a report: kind, size, verdict, numbered head, findings and tail, and how to get more.

use squelch_engine::{Analysis, Frame, KeptLine, Limits, Outcome, Piece, Plan, Reason, Role, Size, Treatment};

use crate::call::settings::ReportSettings;
use crate::display::wording::{counted, grouped};

/// The most lines that a report adds to its plan: titles, blank lines, the summary and the hints.
const FRAME_LINES: usize = 19;
/// The summary repeats this many of the tool's own verdict lines, from the last.
const VERDICTS: usize = 2;
/// A longer verdict or tool name is cut in the frame, which has to stay small.
const LABEL_CHARS: usize = 160;
/// How often the budget is tightened by what the frame turned out to need.
const ATTEMPTS: usize = 6;

/// What a result says about the full text.
#[derive(Clone, Default)]
pub struct Retrieval {
    /// The id of the stored text.
    pub id: Option<String>,
    /// The marker that ends a text result.
    pub marker: Option<String>,
    /// The marker before it, which says how to read a page of JSON by its paths.
    pub path_marker: Option<String>,
    /// The lines of a report's last section.
    pub steps: Vec<String>,
}

#[derive(Clone)]
pub struct Report {
    tool: String,
    max_chars: usize,
    max_percent: u64,
    head_lines: u64,
    tail_lines: u64,
}

impl Report {
    /// Also adjusts `limits` to the report's settings.
    pub fn new(settings: &ReportSettings, tool: Option<&str>, limits: &mut Limits) -> Self {
        limits.head_lines = limits.head_lines.or(Some(settings.head_lines));
        limits.tail_lines = limits.tail_lines.or(Some(settings.tail_lines));
        limits.max_lines = limits.max_lines.saturating_sub(FRAME_LINES);
        let tool = tool.unwrap_or("output").chars().filter(|char| !char.is_control());
        Self {
            tool: tool.take(LABEL_CHARS).collect(),
            max_chars: settings.max_chars.min(limits.max_chars),
            max_percent: settings.max_percent,
            head_lines: limits.head_lines.unwrap_or_default() as u64,
            tail_lines: limits.tail_lines.unwrap_or_default() as u64,
        }
    }

    /// The frame's size depends on the lines that it frames, so this plans again until the whole fits.
    pub fn plan(&self, analysis: &Analysis, mut frame: Frame, retrieval: &Retrieval) -> Plan {
        frame.max_chars = Some(self.max_chars);
        let mut plan = analysis.plan(&frame);
        let budget = self.max_chars.min((plan.input.chars.saturating_mul(self.max_percent) / 100) as usize);
        frame.max_chars = Some(budget);
        frame.line_overhead = plan.input.lines.to_string().len() + " | ".len();
        for attempt in 0..ATTEMPTS {
            let Some(bare) = plan.text() else { return plan };
            let length = self.render(&plan, analysis.treatment(), retrieval).chars().count();
            if length <= budget {
                return plan;
            }
            let needed = length.saturating_sub(bare.chars().count() + frame.line_overhead * plan.lines().count());
            frame.reserved_chars =
                if attempt == 0 { needed } else { needed.max(frame.reserved_chars + length - budget) };
            plan = analysis.plan(&frame);
        }
        Plan { outcome: Outcome::Unchanged(Reason::InvalidBudget), ..plan }
    }

    pub fn render(&self, plan: &Plan, treatment: Treatment, retrieval: &Retrieval) -> String {
        let name = plan.brand.name().to_uppercase();
        let Size { chars, lines: total } = plan.input;
        let kept = retrieval.id.as_ref().map_or("not stored".into(), |id| format!("kept as evidence {id}"));
        let mut report = format!("=== [{name}: {}] ({}) ===\n", self.tool, plan.class);
        report += &format!("Original output ({} chars, {}) {kept}.\n", grouped(chars), counted(total, "line"));

        let body: Vec<&Piece> =
            plan.pieces().iter().filter(|piece| matches!(piece, Piece::Line(_) | Piece::Gap(_))).collect();
        let number = |piece: &Piece| if let Piece::Line(line) = piece { Some(line.number) } else { None };
        // All of a page is the head.
        let head_lines = if treatment == Treatment::Paged { total } else { self.head_lines };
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
        let rows = |pieces: &[&Piece]| pieces.iter().map(|piece| row(plan, piece)).collect();
        let found = findings.iter().filter_map(|piece| number(piece)).count();
        section("Extracted summary".into(), summary(plan));
        section(format!("Head (lines 1-{})", head.len()), rows(head));
        section(format!("Diagnostic findings ({found})"), rows(findings));
        section(format!("Tail (lines {}-{total})", total + 1 - tail.len() as u64), rows(tail));
        section("Retrieval".into(), retrieval.steps.clone());
        let id = retrieval.id.as_ref().map(|id| format!(" {id}")).unwrap_or_default();
        report + &format!("=== [END {name} REPORT{id}] ===\n")
    }
}

fn summary(plan: &Plan) -> Vec<String> {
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
    let markers = plan.pieces().iter().filter(|piece| matches!(piece, Piece::Status(_) | Piece::Note(_)));
    summary.extend(markers.map(|piece| piece.text(plan.brand)));
    summary
}

fn row(plan: &Plan, piece: &Piece) -> String {
    let Piece::Line(line) = piece else { return piece.text(plan.brand) };
    let label = match line.role {
        Role::Error => " [ERROR]",
        Role::Warning => " [WARN]",
        Role::Verdict | Role::Context | Role::Other => "",
    };
    format!("{:>width$}{label} | {}", line.number, line.text, width = plan.input.lines.to_string().len())
}
