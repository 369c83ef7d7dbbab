//! Tries rules on goldens: every pattern needs a line, and no rule may take another's golden.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;

use squelch_engine::Catalog;
use squelch_engine::rule::{Problem, Rule};

use super::{Fault, Finding, Source, Sources, id_span, key_span, lay_out};
use crate::golden::{self, Golden};

/// Goldens named in one collision; a rule that is far too wide would otherwise list them all.
const NAMED_GOLDENS: usize = 5;

/// What the rules did with one golden.
struct Trial<'g> {
    golden: &'g Golden,
    applied: Vec<String>,
    reached: Vec<(String, Range<usize>)>,
}

pub fn against<'s>(sources: &'s Sources, catalog: &Catalog, goldens: &[Golden]) -> anyhow::Result<Vec<Finding<'s>>> {
    let checked: Vec<_> = catalog.rules().iter().filter_map(|rule| Some((sources.checked(rule)?, rule))).collect();
    if goldens.is_empty() || checked.is_empty() {
        return Ok(Vec::new());
    }
    let layers: BTreeSet<_> = goldens.iter().filter_map(|golden| golden.skipped_layer).collect();
    let without: BTreeMap<_, _> =
        layers.into_iter().map(|it| (it, lay_out(sources, Some(it), &mut Vec::new()))).collect();
    let trials = golden::in_parallel(goldens, |golden| {
        let catalog = golden.skipped_layer.map_or(catalog, |layer| &without[&layer]);
        let output = golden.output()?;
        let explanation = squelch_engine::explain(catalog, &golden.case.request(), &output);
        let reached =
            if golden.case.parts.is_empty() { explanation.reached } else { golden.case.reached(catalog, &output) };
        Ok(Trial { golden, applied: explanation.plan.rules, reached })
    });
    let trials = trials.into_iter().collect::<anyhow::Result<Vec<_>>>()?;
    let findings = checked.into_iter().flat_map(|(source, rule)| {
        dead_patterns(source, rule, &trials).into_iter().chain(captures(source, rule, &trials))
    });
    Ok(findings.collect())
}

fn dead_patterns<'s>(source: &'s Source, rule: &Rule, trials: &[Trial]) -> Vec<Finding<'s>> {
    let patterns = rule.file().map(|file| file.patterns()).unwrap_or_default();
    let reached = trials.iter().flat_map(|trial| &trial.reached).filter(|(id, _)| id == rule.id());
    let reached: HashSet<_> = reached.map(|(_, span)| span).collect();
    let applied = trials.iter().any(|trial| trial.applied.iter().any(|id| id == rule.id()));
    if !applied && reached.is_empty() && !patterns.is_empty() {
        let message = format!("the rule `{}` applies to no golden, so its patterns were not tried", rule.id());
        let fix = "record a long output of its tool with `squelch golden add`, or correct `[when]`".into();
        return vec![Finding::at(Fault::Untested, source, Problem { span: id_span(rule), message, fix })];
    }
    let dead = patterns.into_iter().filter(|pattern| !reached.contains(&pattern.span()));
    dead.map(|pattern| {
        let message = "dead pattern: no line of any golden reaches it".into();
        let fix = "correct or remove it, or record an output that has such a line with `squelch golden add`".into();
        Finding::at(Fault::DeadPattern, source, Problem { span: pattern.span(), message, fix })
    })
    .collect()
}

fn captures<'s>(source: &'s Source, rule: &Rule, trials: &[Trial]) -> Option<Finding<'s>> {
    let lists = |ids: &[String]| ids.iter().any(|id| id == rule.id());
    let captured = trials
        .iter()
        .filter(|trial| lists(&trial.applied) && trial.golden.case.approved_rules().is_some_and(|ids| !lists(ids)));
    let names: Vec<&str> = captured.map(|trial| trial.golden.name.as_str()).collect();
    if names.is_empty() {
        return None;
    }
    let mut list = names[..names.len().min(NAMED_GOLDENS)].join(", ");
    if names.len() > NAMED_GOLDENS {
        list += &format!(" and {} more", names.len() - NAMED_GOLDENS);
    }
    let problem = Problem {
        span: key_span(&source.text, "when").unwrap_or_else(|| id_span(rule)),
        message: format!("the rule `{}` applies to goldens that do not list it: {list}", rule.id()),
        fix: "narrow `[when]`; or, if the rule belongs there, approve it with `squelch golden review`".into(),
    };
    Some(Finding::at(Fault::Collision, source, problem))
}
