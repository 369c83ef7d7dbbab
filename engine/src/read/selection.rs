//! Which rules apply to an output, why, and in what order.

use std::cmp::Reverse;
use std::sync::Arc;

use super::sniffer::Sniffer;
use crate::command::Command;
use crate::protect::Recognised;
use crate::request::Request;
use crate::rule::{ArgvPattern, Budget, Budgets, Catalog, Exit, GENERIC, Rule, Situation, When, word_matches};

/// Why a rule applies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trigger {
    /// The command matches this `argv` pattern.
    Command(String),
    /// The host's tool matches this glob.
    Tool(String),
    /// The output holds this text.
    Output(String),
    /// The rule with this id uses it.
    UsedBy(String),
    /// It is the generic rule.
    Always,
}

/// Why a rule that came close does not apply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Miss {
    /// It knows the program, but none of these patterns matches the arguments.
    Arguments(Vec<String>),
    /// The command matches this `unless` pattern.
    Unless(String),
    /// It is only for this outcome.
    Exit(Exit),
}

/// The most specific thing with a rule that the command names.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Named {
    Nothing,
    Runner,
    Tool,
}

pub struct Selection<'c> {
    catalog: &'c Catalog,
    command: Command,
    success: Option<bool>,
    /// In the order found.
    pub chosen: Vec<(&'c Rule, Trigger)>,
    pub missed: Vec<(&'c Rule, Miss)>,
}

fn when(rule: &Rule) -> Option<&When> {
    rule.file()?.when.as_ref()
}

impl<'c> Selection<'c> {
    /// Selects what can be selected before the output is seen.
    pub fn new(catalog: &'c Catalog, request: &Request, command: Command) -> Self {
        let success = request.status.as_ref().map(|status| status.is_success());
        let chosen = catalog.get(GENERIC).map(|rule| (rule, Trigger::Always)).into_iter().collect();
        let mut selection = Self { catalog, command, success, chosen, missed: Vec::new() };
        for rule in catalog.rules() {
            let tool =
                request.tool.as_deref().and_then(|tool| rule.summary.tools().find(|glob| word_matches(glob, tool)));
            if let Some(glob) = tool {
                selection.offer(rule, Trigger::Tool(glob.into()));
            } else if selection.knows_program(rule) {
                selection.offer_by_command(rule);
            }
        }
        selection
    }

    pub fn sniffer(&self) -> Arc<Sniffer> {
        self.catalog.derived(Sniffer::of)
    }

    /// Selects the rules that the sniffer found, and says whether any is new.
    pub fn add_sniffed(&mut self, found: &[(usize, &str)]) -> bool {
        let known = self.chosen.len();
        for &(rule, literal) in found {
            self.offer(&self.catalog.rules()[rule], Trigger::Output(literal.into()));
        }
        self.chosen.len() > known
    }

    fn knows_program(&self, rule: &Rule) -> bool {
        let programs = || self.command.invocations.iter().filter_map(|invocation| invocation.argv.first());
        rule.summary.programs().any(|glob| programs().any(|program| word_matches(glob, program)))
    }

    fn runs(&self, pattern: &str) -> bool {
        self.command.invocations.iter().any(|invocation| ArgvPattern::matches(pattern, &invocation.argv))
    }

    fn offer_by_command(&mut self, rule: &'c Rule) {
        let Some(when) = when(rule) else { return };
        match when.argv.iter().find(|pattern| self.runs(pattern)) {
            Some(pattern) => self.offer(rule, Trigger::Command(pattern.as_str().into())),
            None => self.miss(rule, Miss::Arguments(when.argv.iter().map(|argv| argv.as_str().into()).collect())),
        }
    }

    fn offer(&mut self, rule: &'c Rule, trigger: Trigger) {
        let Some(when) = when(rule) else { return };
        if let Some(pattern) = when.unless.iter().find(|pattern| self.runs(pattern)) {
            return self.miss(rule, Miss::Unless(pattern.as_str().into()));
        }
        if let Some(exit) = when.exit.filter(|&exit| self.success == Some(exit == Exit::Failure)) {
            return self.miss(rule, Miss::Exit(exit));
        }
        self.choose(rule, trigger);
        for used in self.catalog.used_by(rule) {
            self.choose(used, Trigger::UsedBy(rule.id().into()));
        }
    }

    fn choose(&mut self, rule: &'c Rule, trigger: Trigger) {
        self.missed.retain(|(missed, _)| !std::ptr::eq(*missed, rule));
        match self.chosen.iter_mut().find(|(known, _)| std::ptr::eq(*known, rule)) {
            Some((_, known @ Trigger::UsedBy(_))) if matches!(trigger, Trigger::Command(_) | Trigger::Tool(_)) => {
                *known = trigger
            }
            Some(_) => {}
            None => self.chosen.push((rule, trigger)),
        }
    }

    fn miss(&mut self, rule: &'c Rule, miss: Miss) {
        let is_rule = |known: &Rule| std::ptr::eq(known, rule);
        if !self.chosen.iter().any(|(known, _)| is_rule(known)) && !self.missed.iter().any(|(known, _)| is_rule(known))
        {
            self.missed.push((rule, miss));
        }
    }

    /// Indices into `chosen`, first the rule whose word counts most.
    pub fn order(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.chosen.len()).collect();
        order.sort_by_key(|&index| {
            let (rule, trigger) = &self.chosen[index];
            let runner = when(rule).is_some_and(|when| when.runner);
            let standing = match trigger {
                Trigger::Command(_) | Trigger::Tool(_) if !runner => 0,
                Trigger::Output(_) if !runner => 1,
                Trigger::Command(_) | Trigger::Tool(_) => 2,
                Trigger::Output(_) => 3,
                Trigger::UsedBy(_) => 4,
                Trigger::Always => 5,
            };
            (*trigger == Trigger::Always, Reverse(rule.first_layer), standing)
        });
        order
    }

    pub fn ordered(&self) -> impl Iterator<Item = &(&'c Rule, Trigger)> {
        self.order().into_iter().map(|index| &self.chosen[index])
    }

    /// A rule that the command selected names the class, as in Noisegate; failing that, the leading one does.
    pub fn class(&self) -> String {
        let by_command = self.ordered().find(|(_, trigger)| matches!(trigger, Trigger::Command(_)));
        let file = by_command.or_else(|| self.ordered().next()).and_then(|(rule, _)| rule.file());
        file.map_or(GENERIC, |file| file.class.as_ref().unwrap_or(&file.id)).into()
    }

    pub fn named(&self) -> Named {
        let named = self.chosen.iter().filter(|(_, trigger)| matches!(trigger, Trigger::Command(_)));
        let kinds = named.filter_map(|(rule, _)| Some(if when(rule)?.runner { Named::Runner } else { Named::Tool }));
        kinds.max().unwrap_or(Named::Nothing)
    }

    /// The fixed start of each text that the line prints with the shell's own `echo` or `printf`.
    pub fn echoes(&self) -> impl Iterator<Item = String> {
        self.command.invocations.iter().filter_map(|invocation| {
            invocation.argv.first().filter(|program| matches!(program.as_str(), "echo" | "printf"))?;
            let words = invocation.argv[1..].iter().skip_while(|word| matches!(word.as_str(), "-e" | "-n" | "--"));
            let text = words.map(String::as_str).collect::<Vec<_>>().join(" ");
            let fixed = text.trim_start_matches("\\n").split(['$', '`', '%', '\\', '\n']).next()?.trim();
            (fixed.len() > 1).then(|| fixed.into())
        })
    }

    /// Whether the rule with this index is for a program that runs others, or for what any program may print.
    pub fn is_runner(&self, rule: usize) -> bool {
        when(self.chosen[rule].0).is_none_or(|when| when.runner)
    }

    /// The same, but false for a rule that only holds a style which several tools share.
    pub fn says_runner(&self, rule: usize) -> bool {
        when(self.chosen[rule].0).is_some_and(|when| when.runner)
    }

    pub fn masks_status(&self) -> bool {
        self.command.masks_status
    }

    /// What a project has made a rule select is left out, since being recognised can lift a protection.
    pub fn recognised(&self) -> Recognised {
        let counted = || self.chosen.iter().filter(|(rule, _)| rule.is_selected_as_trusted);
        let named = || counted().filter(|(_, trigger)| matches!(trigger, Trigger::Command(_)));
        Recognised {
            by_command: named().next().is_some(),
            as_tool: named().any(|(rule, _)| when(rule).is_some_and(|when| !when.runner)),
            by_output: counted().any(|(_, trigger)| matches!(trigger, Trigger::Output(_))),
        }
    }

    /// The budget for a situation, and whether its size is firm. A soft one counts only if the output is known.
    pub fn budget(&self, is_known: bool, situation: Situation) -> (Budget, bool) {
        let (mut budget, mut is_firm) = (Budget::default(), false);
        for (budgets, trigger) in self.budgets() {
            if is_known || !budgets.soft || *trigger == Trigger::Always {
                is_firm |= budget.chars.is_none() && budgets.of(situation).chars.is_some() && !budgets.soft;
                budget = budget.or(budgets.of(situation));
            }
        }
        (budget, is_firm)
    }

    /// The largest that the rules so far give for any situation.
    pub fn largest_budget(&self) -> Option<Budget> {
        let all = self.budgets().flat_map(|(budgets, _)| [budgets.success, budgets.failure, budgets.explained]);
        all.max_by_key(|budget| (budget.chars, budget.head.max(budget.tail)))
    }

    pub fn answer_chars(&self) -> Option<usize> {
        self.budgets().find_map(|(budgets, _)| budgets.answer_chars).or(self.catalog.budgets().answer_chars)
    }

    pub fn stretch_chars(&self) -> Option<usize> {
        self.budgets().find_map(|(budgets, _)| budgets.stretch_chars).or(self.catalog.budgets().stretch_chars)
    }

    pub fn command(&self) -> &Command {
        &self.command
    }

    fn budgets(&self) -> impl Iterator<Item = (&Budgets, &Trigger)> {
        self.ordered().filter_map(|(rule, trigger)| Some((&rule.file()?.budget, trigger)))
    }
}
