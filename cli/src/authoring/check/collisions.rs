//! Rules that claim the same id or the same command.

use std::collections::HashMap;

use squelch_engine::Catalog;
use squelch_engine::rule::{Problem, Rule, Section, Text};

use super::{Fault, Finding, Source, Sources, id_span};
use crate::authoring::only_keeps;

/// Within one layer, only the order of file names would decide between two rules with one id.
pub fn same_id<'s>(layer: &[(&'s Source, Rule)]) -> Vec<Finding<'s>> {
    let checked = layer.iter().filter(|(source, _)| source.checked);
    let findings = checked.filter_map(|(source, rule)| {
        let (other, _) = layer.iter().find(|(other, twin)| twin.id() == rule.id() && other.path != source.path)?;
        let message = format!("{} has the id `{}` too", other.path, rule.id());
        let fix = "give each file of a folder an id of its own".into();
        Some(Finding::at(Fault::Collision, source, Problem { span: id_span(rule), message, fix }))
    });
    findings.collect()
}

pub fn same_argv<'s>(sources: &'s Sources, catalog: &Catalog) -> Vec<Finding<'s>> {
    let mut claims: HashMap<Vec<&str>, Vec<(&Rule, &Text)>> = HashMap::new();
    for (rule, file) in catalog.with_section(Section::When).filter(|(_, file)| !only_keeps(file)) {
        for argv in file.when.iter().flat_map(|when| &when.argv) {
            claims.entry(argv.split_whitespace().collect()).or_default().push((rule, argv));
        }
    }
    let finding = |rivals: &[(&Rule, &Text)], (rule, argv): (&Rule, &Text)| {
        let (other, _) = rivals.iter().find(|(other, _)| other.id() != rule.id())?;
        let message = format!("the rule `{}` ({}) claims `{}` too", other.id(), other.path, argv.as_str());
        let fix = format!("narrow this pattern, or replace that rule by taking its id, `{}`", other.id());
        Some(Finding::at(Fault::Collision, sources.checked(rule)?, Problem { span: argv.span(), message, fix }))
    };
    claims.values().flat_map(|rivals| rivals.iter().filter_map(|&claim| finding(rivals, claim))).collect()
}
