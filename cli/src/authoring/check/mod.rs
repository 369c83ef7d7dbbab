//! Finds the faults of rule files: alone, against each other, and against goldens.

mod collisions;
mod coverage;
mod sources;

use std::ops::Range;

use serde::Serialize;
use squelch_engine::Catalog;
use squelch_engine::rule::{Layer, Problem, Rule};

pub use sources::{Source, Sources};

use crate::golden::Golden;
use crate::library::Refusal;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    Unreadable,
    Invalid,
    /// Not allowed in a project's rule.
    Refused,
    Collision,
    DeadPattern,
    /// No golden exercises the rule.
    Untested,
    Untrusted,
}

impl Fault {
    /// The others are warnings, which do not fail a check.
    pub fn is_error(self) -> bool {
        !matches!(self, Self::Untested | Self::Untrusted)
    }

    pub fn keeps_from_loading(self) -> bool {
        matches!(self, Self::Unreadable | Self::Invalid | Self::Refused)
    }
}

pub struct Finding<'s> {
    pub fault: Fault,
    pub path: &'s str,
    /// The file's text, and the bytes of it that are at fault.
    pub place: Option<(&'s str, Range<usize>)>,
    pub message: String,
    pub fix: String,
}

impl<'s> Finding<'s> {
    fn at(fault: Fault, source: &'s Source, problem: Problem) -> Self {
        let Problem { span, message, fix } = problem;
        Self { fault, path: &source.path, place: Some((&source.text, span)), message, fix }
    }
}

/// The findings about the files under check, in file order. An untrusted file is judged as it would be once trusted.
pub fn check<'s>(sources: &'s Sources, goldens: &[Golden]) -> anyhow::Result<Vec<Finding<'s>>> {
    let unreadable = sources.unreadable.iter().map(|(path, error)| Finding {
        fault: Fault::Unreadable,
        path,
        place: None,
        message: format!("cannot read {path}: {error}"),
        fix: "correct the path, or move it out of the rules folder".into(),
    });
    let mut findings: Vec<Finding> = unreadable.collect();
    let catalog = lay_out(sources, None, &mut findings);
    for (rule, problem) in catalog.check_uses() {
        findings.extend(sources.checked(rule).map(|source| Finding::at(Fault::Invalid, source, problem)));
    }
    findings.extend(collisions::same_argv(sources, &catalog));
    findings.extend(coverage::against(sources, &catalog, goldens)?);
    findings.sort_by_key(|finding| (finding.path, finding.place.as_ref().map(|(_, span)| span.start)));
    Ok(findings)
}

/// The catalog that the valid files make.
fn lay_out<'s>(sources: &'s Sources, skipped: Option<Layer>, findings: &mut Vec<Finding<'s>>) -> Catalog {
    let built_in = sources.groups[0].iter().any(|source| source.checked);
    let mut catalog = if built_in { Catalog::default() } else { Catalog::embedded(squelch_rules::FILES) };
    for group in &sources.groups[usize::from(!built_in)..] {
        let mut valid = Vec::new();
        for source in group.iter().filter(|source| Some(source.layer) != skipped) {
            match admit(source, &catalog) {
                Ok(rule) => valid.push((source, rule)),
                Err(faults) if source.checked => findings.extend(faults),
                Err(_) => {}
            }
        }
        findings.extend(collisions::same_id(&valid));
        findings.extend(valid.iter().filter(|(source, _)| source.checked && !source.trusted).map(|(source, _)| {
            Finding {
                fault: Fault::Untrusted,
                path: &source.path,
                place: None,
                message: format!("{} is not in force, because it is not trusted", source.path),
                fix: "read it, then run `squelch rules trust`".into(),
            }
        }));
        catalog = catalog.overlay(valid.into_iter().map(|(_, rule)| rule).collect());
    }
    catalog
}

fn admit<'s>(source: &'s Source, below: &Catalog) -> Result<Rule, Vec<Finding<'s>>> {
    let rule = Rule::parse(source.path.clone(), source.layer, source.text.clone()).map_err(|problems| {
        problems.into_iter().map(|problem| Finding::at(Fault::Invalid, source, problem)).collect::<Vec<_>>()
    })?;
    let Some(refusal) = Refusal::of(&rule, below).filter(|_| source.layer == Layer::Project) else {
        return Ok(rule);
    };
    let span = match &refusal {
        Refusal::Section(section) => key_span(&source.text, section.name()).unwrap_or_default(),
        Refusal::Key(.., span) => span.clone(),
        Refusal::Guarded(..) | Refusal::Fallback | Refusal::Sparing => id_span(&rule),
    };
    let problem = Problem { span, message: refusal.to_string(), fix: refusal.fix().into() };
    Err(vec![Finding::at(Fault::Refused, source, problem)])
}

fn id_span(rule: &Rule) -> Range<usize> {
    rule.file().map(|file| file.id.span()).unwrap_or_default()
}

/// Where a top-level key or table is first named.
fn key_span(text: &str, key: &str) -> Option<Range<usize>> {
    let table = toml::de::DeTable::parse(text).ok()?;
    table.get_ref().keys().find(|name| name.get_ref() == key).map(toml::Spanned::span)
}
