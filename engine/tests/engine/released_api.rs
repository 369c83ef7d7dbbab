//! A caller of the engine's first release. If this stops compiling, so may someone's program. Only ever add to it.

#![allow(clippy::type_complexity)]

use std::borrow::Cow;
use std::ops::Range;

use squelch_engine::command::{self, ArgvPattern, Command, Invocation, Refusal, SimpleCommand, Unparsed, Wrapper};
use squelch_engine::degeneracy::{self, ArgumentReport, Finding, Pattern, Report, Stream, Thresholds, Verdict};
use squelch_engine::explain::{Cause, Decision, Fate, Miss, Situation, Why};
use squelch_engine::protect::{self, Exact, Protect, Protection, Recognised, ToolPolicy, Tools};
use squelch_engine::redact::{self, Redactor, Secret};
use squelch_engine::rule::{
    self, Budget, Budgets, Exit, Keep, Layer, LineRole, LineRule, Problem, Problems, Rule, RuleFile, Section, Summary,
    Text, Texts, When, Words,
};
use squelch_engine::{
    Analysis, Brand, Catalog, Explanation, Frame, Gap, KeptLine, Limits, Mode, Outcome, Piece, Plan, Reason, Reducer,
    Request, Role, Size, Status, Tally, Template,
};

/// A caller can write each of these as a literal, so none may gain, lose or change a field.
macro_rules! literals {
    ($($name:ident $(<$life:lifetime>)? { $($field:ident: $type:ty),* })*) => {
        $(const _: fn($($type),*) -> $name $(<$life>)? = |$($field),*| $name { $($field),* };)*
    };
}

/// A caller can match each of these without a wildcard, so none may gain or lose a variant.
macro_rules! matches_all {
    ($($name:ident: $variants:pat,)*) => {
        $(const _: fn($name) = |value| {
            use $name::*;
            match value { $variants => {} }
        };)*
    };
}

macro_rules! have_types {
    ($($item:expr => $type:ty;)*) => { $(const _: $type = $item;)* };
}

literals! {
    Request { command: String, tool: Option<String>, mode: Mode, limits: Limits, status: Option<Status> }
    Limits {
        max_chars: usize, max_lines: usize, head_lines: Option<usize>, tail_lines: Option<usize>,
        context_lines: Option<usize>, max_important_lines: Option<usize>
    }
    Size { chars: u64, lines: u64 }
    Frame { brand: Brand, notes: Vec<String>, line_overhead: usize, reserved_chars: usize, max_chars: Option<usize> }
    Plan { input: Size, class: String, rules: Vec<String>, outcome: Outcome, brand: Brand }
    KeptLine { number: u64, text: String, role: Role }
    Gap { first: u64, last: u64, tallies: Vec<Tally> }
    Tally { count: u64, label: String }
    Template { example: String, pattern: String, count: u64, alarming: bool }
    Explanation<'static> {
        plan: Plan, situation: Option<Situation>, applied: Vec<(&'static Rule, Cause)>,
        missed: Vec<(&'static Rule, Miss)>, lines: Vec<Decision<'static>>, reached: Vec<(String, Range<usize>)>
    }
    Decision<'static> {
        number: u64, text: String, fate: Fate, why: Why, value: f32, label: Option<(&'static Rule, Range<usize>)>
    }
    Invocation { argv: Vec<String> }
    SimpleCommand { source: String, argv: Vec<String> }
    Exact { class: String, reason: String, rule: Option<String>, detail: String }
    Recognised { by_command: bool, as_tool: bool, by_output: bool }
    Finding {
        verdict: Verdict, pattern: Pattern, block: Vec<String>, repeats: usize, first_line: usize, last_line: usize,
        bytes: Range<usize>, shape: Option<degeneracy::Shape>
    }
    Report { characters: usize, lines: usize, capped: bool, finding: Option<Finding> }
    ArgumentReport { path: String, report: Report }
    Problem { span: Range<usize>, message: String, fix: String }
    RuleFile {
        schema: u32, version: u32, id: Text, description: String, disabled: bool, class: Option<Text>, uses: Vec<Text>,
        prefix: Texts, when: Option<When>, lines: Vec<LineRule>, budget: Budgets, words: Option<Words>,
        wrapper: Vec<Wrapper>, protect: Vec<Protect>, tools: Option<Tools>, rewrite: Option<command::Rewrite>,
        secret: Vec<Secret>
    }
    When { argv: Vec<Text>, unless: Vec<Text>, tool: Vec<Text>, sniff: Vec<Text>, exit: Option<Exit>, runner: bool }
    LineRule {
        patterns: Texts, unless: Texts, within: Texts, role: Option<LineRole>, keep: Option<Keep>, label: Option<Text>,
        name: Option<Text>, until: Texts, through: Texts, during: Texts, body: Option<Keep>, before: u8, after: u8
    }
    Budgets { success: Budget, failure: Budget, explained: Budget }
    Budget { head: Option<usize>, tail: Option<usize>, chars: Option<usize> }
    Words {
        fatal: Vec<String>, error: Vec<String>, trouble: Vec<String>, warning: Vec<String>, calm: Vec<String>,
        negation: Vec<String>, error_suffix: Vec<String>, warning_suffix: Vec<String>
    }
    Secret {
        keywords: Vec<Text>, pattern: Text, unless: Option<Text>, until: Option<Text>, inside: Option<Text>,
        catches: Vec<Text>, ignores: Vec<Text>
    }
}

matches_all! {
    Mode: Auto | HeadTail | Off,
    Status: Exit(_) | Signal { number: _, name: _ } | Failed,
    Brand: Squelch | Noisegate,
    Outcome: Unchanged(_) | Compacted(_),
    Reason: Disabled | InvalidBudget | Exact(_) | BelowThreshold | NoGain | Limit(_),
    Piece: Line(_) | Gap(_) | Status(_) | Note(_),
    Role: Verdict | Error | Warning | Context | Other,
    Fate: Kept | NoRoom | Cut,
    Why: Ordinary | Noise | Repeat | Passed | Wanted | Verdict | Error | Trouble | Warning | Detail | Failed
        | Unfinished | Rare | Outlier | Example | Named | Near | Heading | Head | Tail | Bridge,
    Situation: Success | Failure | Explained,
    Cause: Command(_) | Tool(_) | Output(_) | UsedBy(_) | Always,
    Miss: Arguments(_) | Unless(_) | Exit(_),
    Refusal: Unparsed(_) | Protected(_) | Background | NothingPlain | NothingSafe,
    Unparsed: Syntax | HiddenScript | TooLong | TooDeep | TooComplex,
    ToolPolicy: Compact { fields: _ } | Diagnostics { fields: _ } | Wrapper | Protected | Unknown,
    Verdict: Clean | Near | Loop,
    Pattern: IdenticalLines | RepeatedBlock | LongCycle | Counter | WithinLine | Reworded,
    Layer: BuiltIn | User | Project | RulesDir,
    Exit: Success | Failure,
    LineRole: Verdict | Error | Failure | Warning | Header | Detail | Frame | Library,
    Keep: Count | May | Should | Must | Always,
    Section: Protect | Rewrite | Secret | Tools | When | Words | Wrapper,
}

have_types! {
    squelch_engine::reduce => fn(&Catalog, &Request, &[u8]) -> Plan;
    squelch_engine::explain => for<'c> fn(&'c Catalog, &Request, &[u8]) -> Explanation<'c>;
    squelch_engine::templates => fn(&Catalog, &[u8]) -> Vec<Template>;
    Reducer::new => fn(&'static Catalog, &Request) -> Reducer<'static>;
    Reducer::push => fn(&mut Reducer<'static>, &[u8]);
    Reducer::exact => for<'r> fn(&'r Reducer<'static>) -> Option<&'r Exact>;
    Reducer::finish => fn(Reducer<'static>, Option<Status>) -> Analysis<'static>;
    Analysis::plan => fn(&Analysis<'static>, &Frame) -> Plan;
    Analysis::explain => fn(&Analysis<'static>, &Frame) -> Explanation<'static>;
    Limits::fits => fn(&Limits, &[u8]) -> bool;
    Limits::admits => fn(&Limits, Size) -> bool;
    Size::of => fn(&[u8]) -> Size;
    Status::is_success => fn(&Status) -> bool;
    Status::code => fn(&Status) -> Option<i32>;
    Status::marker => fn(&Status, Brand) -> String;
    Brand::name => fn(Brand) -> &'static str;
    Reason::code => fn(&Reason) -> String;
    Gap::marker => fn(&Gap, Brand) -> String;
    Piece::text => fn(&Piece, Brand) -> String;
    Plan::unchanged => fn(Size, Reason) -> Plan;
    Plan::pieces => fn(&Plan) -> &[Piece];
    Plan::text => fn(&Plan) -> Option<String>;

    command::classify => fn(&Catalog, &str) -> Command;
    command::simple_commands => fn(&str) -> Result<Vec<SimpleCommand>, Unparsed>;
    command::join => fn(&[String]) -> String;
    command::word_matches => fn(&str, &str) -> bool;
    command::rewrite => fn(&Catalog, &str, &[String]) -> Option<String>;
    command::try_rewrite => fn(&Catalog, &str, &[String]) -> Result<String, Refusal>;
    [command::MAX_COMMAND_BYTES, command::MAX_COMMAND_DEPTH, command::MAX_COMMAND_WORK] => [usize; 3];
    ArgvPattern::matches => fn(&str, &Invocation) -> bool;
    Command::main_program => fn(&Command) -> Option<&str>;
    |it| (it.invocations, it.masks_status, it.unparsed) => fn(Command) -> (Vec<Invocation>, bool, Option<Unparsed>);
    Unparsed::code => fn(Unparsed) -> &'static str;

    protect::tool_policy => fn(&Catalog, &str) -> ToolPolicy;
    protect::MARKER_WINDOW => usize;
    Protection::new => fn(&'static Catalog, &Request, &Command) -> Protection<'static>;
    Protection::push => fn(&mut Protection<'static>, &[u8]);
    Protection::decided => for<'p> fn(&'p Protection<'static>) -> Option<&'p Exact>;
    Protection::awaits_end => fn(&Protection<'static>) -> bool;
    Protection::finish => fn(Protection<'static>, Recognised, Option<&Status>) -> Option<Exact>;

    redact::redact => fn(&Catalog, &str) -> String;
    redact::visible => fn(&[u8]) -> Cow<'_, [u8]>;
    (redact::MASK, redact::WINDOW) => (&str, usize);
    Redactor::new => fn(&Catalog) -> Redactor;
    Redactor::push => fn(&mut Redactor, &[u8], &mut Vec<u8>);
    Redactor::finish => fn(Redactor, &mut Vec<u8>) -> bool;

    degeneracy::check_text => fn(&str) -> Report;
    degeneracy::check_answer => fn(&str) -> Report;
    degeneracy::check_arguments => fn(&serde_json::Value) -> ArgumentReport;
    (degeneracy::DETECTOR_VERSION, degeneracy::THRESHOLDS) => (u32, Thresholds);
    Report::verdict => fn(&Report) -> Verdict;
    Report::explanation => fn(&Report) -> String;
    Stream::default => fn() -> Stream;
    Stream::push => fn(&mut Stream, &str);
    Stream::flagged => fn(&Stream) -> Option<&Finding>;
    Stream::finish => fn(Stream) -> Report;

    (rule::GENERIC, rule::SCHEMA, rule::MIN_SNIFF_BYTES, rule::MAX_CONTEXT) => (&str, u32, usize, u8);
    Rule::parse => fn(String, Layer, String) -> Result<Rule, Vec<Problem>>;
    Rule::id => fn(&Rule) -> &str;
    Rule::source => fn(&Rule) -> Option<&str>;
    Rule::file => fn(&Rule) -> Option<&RuleFile>;
    |it| (it.path, it.layer, it.summary) => fn(Rule) -> (Cow<'static, str>, Layer, Summary);
    Catalog::overlay => fn(Catalog, Vec<Rule>) -> Catalog;
    Catalog::rules => fn(&Catalog) -> &[Rule];
    Catalog::get => for<'c> fn(&'c Catalog, &str) -> Option<&'c Rule>;
    Catalog::check_uses => fn(&Catalog) -> Vec<(&Rule, Problem)>;
    |it| it.with_section(Section::When).map(|(rule, file)| file.sections().count() + rule.summary.uses().count()).sum()
        => fn(&Catalog) -> usize;
    |it| *it.derived(|_| 0) => fn(&Catalog) -> u8;
    RuleFile::parse => fn(&str) -> Result<RuleFile, Vec<Problem>>;
    RuleFile::patterns => fn(&RuleFile) -> Vec<&Text>;
    Problem::line => fn(&Problem, &str) -> usize;
    |problems, at| problems.add(at, "", "") => fn(&mut Problems, &Text);
    Section::name => fn(Section) -> &'static str;
    Summary => fn(Cow<'static, str>) -> Summary;
    Summary::of => fn(&RuleFile) -> Summary;
    |it| (it.id(), it.is_disabled(), it.has(Section::When)) => fn(&Summary) -> (&str, bool, bool);
    |it| it.programs().chain(it.tools()).chain(it.sniffs()).collect() => fn(&Summary) -> Vec<&str>;
    |it| (it.span(), it.as_str()) => fn(&Text) -> (Range<usize>, &str);
}

#[test]
fn a_released_caller_gets_a_result_within_its_limits() {
    let catalog = Catalog::embedded(squelch_rules::FILES);
    let log: String = (0..300).map(|step| format!("copied file {step}\n")).collect();
    let request = Request { command: "./copy.sh".into(), ..Request::default() };
    let mut reducer = Reducer::new(&catalog, &request);
    if reducer.push_in_parallel(|push| push(log.as_bytes())).is_none() {
        reducer.push(log.as_bytes());
    }
    let text = reducer.finish(Some(Status::Exit(0))).plan(&Frame::default()).text().unwrap();
    assert!(request.limits.fits(text.as_bytes()), "{text}");
}
