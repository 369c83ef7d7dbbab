//! A replay's outcome for a program.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::Outcome;
use super::advice::can_clear;
use super::bill::{Basis, Bill, Prices};
use super::levels::NAMES;
use super::tally::Group;
use super::topic::Topic;
use crate::transcript::Skip;

pub fn json(outcome: &Outcome, prices: Prices) -> Value {
    let (tally, counted) = (&outcome.tally, outcome.tally.bills.counted());
    let levels = NAMES.iter().zip(tally.levels).enumerate().map(|(level, (name, totals))| {
        let (lost_leads, bill_share) = (outcome.lost_leads(level), counted.as_ref().map(|bill| bill.level_share(level)));
        (
            (*name).into(),
            json!({"saved_chars": totals.saved_chars, "results": totals.results, "lost_leads": lost_leads, "bill_share": bill_share}),
        )
    });
    // The losses are the first results to be numbered.
    let losses = outcome.losses.iter().enumerate().map(|(index, loss)| {
        let names = NAMES.iter().enumerate().map(|(level, name)| ((*name).into(), loss.names(level).collect()));
        json!({"number": index + 1, "command": loss.label, "names": names.collect::<Map<String, Value>>()})
    });
    let group = |key: &str, name: &str, group: &Group| {
        let largest = group
            .largest
            .as_ref()
            .map(|(chars, place, label)| json!({"number": outcome.number(*place), "command": label, "chars": chars}));
        json!({key: name, "results": group.results, "chars": group.chars, "largest": largest})
    };
    let skipped = tally.skipped.iter().map(|(skip, (count, path))| {
        let (reason, detail) = match skip {
            Skip::Unknown(kind) => ("unknown_record", Some(kind)),
            Skip::Damaged => ("damaged_record", None),
            Skip::Cut => ("cut_file", None),
            Skip::TooLarge => ("record_too_large", None),
            Skip::Locked => ("locked_database", None),
            Skip::Foreign => ("unknown_format", None),
            Skip::Unreadable(error) => ("unreadable_file", Some(error)),
        };
        json!({"reason": reason, "detail": detail, "count": count, "first_in": path.to_string_lossy()})
    });
    let topics = Topic::ALL.map(|topic| (topic, tally.topics.get(&topic).copied().unwrap_or_default()));
    json!({
        "files": tally.files,
        "conversations": tally.conversations(),
        "calls": tally.calls.values().sum::<u64>(),
        "calls_by_host": tally.calls,
        "repeated_calls": tally.repeated_calls,
        "already_compacted": outcome.given.len(),
        "given": given(outcome),
        "bill": bill(outcome, prices),
        "clearing": clearing(outcome),
        "shell_chars": tally.shell_chars,
        "tool_chars": tally.tool_chars(),
        "chars_by_topic": BTreeMap::from(topics),
        "levels": levels.collect::<Map<String, Value>>(),
        "runs": {"total": tally.runs, "repeated": tally.reruns, "repeated_after_own_filter": tally.reruns_after_own_filter},
        "losses": losses.collect::<Value>(),
        "walls": outcome.left_whole.iter().map(|(why, results)| group("reason", why.code(), results)).collect::<Value>(),
        "programs": outcome.programs.iter().map(|(name, results)| group("program", name, results)).collect::<Value>(),
        "skipped": skipped.collect::<Value>(),
        "numbered_results": outcome.numbered_results(),
    })
}

fn bill(outcome: &Outcome, prices: Prices) -> Value {
    let by_topic = |bill: &Bill| json!(BTreeMap::from(Topic::ALL.map(|topic| (topic, bill.topic_share(topic)))));
    let hosts = outcome.tally.calls.keys().map(|&host| {
        let (basis, bill) = outcome.tally.bills.of_host(host);
        let levels = NAMES.iter().enumerate().map(|(level, &name)| (name, bill.level_share(level)));
        let row = json!({
            "has_counts": basis == Basis::Counted,
            "requests": bill.requests,
            "tool_results_share": bill.results_share(),
            "share_by_topic": by_topic(&bill),
            "levels": levels.collect::<BTreeMap<_, _>>(),
        });
        (host, row)
    });
    let counted = outcome.tally.bills.counted();
    json!({
        "prices": prices,
        "requests": counted.as_ref().map_or(0, |bill| bill.requests),
        "tool_results_share": counted.as_ref().map(Bill::results_share),
        "share_by_topic": counted.as_ref().map(by_topic),
        "hosts": hosts.collect::<BTreeMap<_, _>>(),
    })
}

/// Of every transcript, as if its host could clear.
fn clearing(outcome: &Outcome) -> Value {
    let (bills, counted) = (&outcome.tally.bills, outcome.tally.bills.counted());
    let share = |cost: fn(&Bill) -> f64| counted.as_ref().map(|bill| bill.share(cost(bill)));
    let hosts = outcome.tally.calls.keys().map(|&host| {
        let (_, bill) = bills.of_host(host);
        (host, json!({"can_clear": can_clear(host), "bill_share": bill.clearing_share(), "fetches": bill.clearing.fetches}))
    });
    json!({
        "bill_share": counted.as_ref().map(Bill::clearing_share),
        "fetches": bills.clearing().fetches,
        "results": bills.clearing().results,
        "cache_cost_share": share(|bill| bill.clearing.cache_cost),
        "fetch_cost_share": share(|bill| bill.clearing.fetch_cost),
        "hosts": hosts.collect::<BTreeMap<_, _>>(),
    })
}

fn given(outcome: &Outcome) -> Value {
    let results = outcome.given.iter().map(|cut| {
        json!({
            "number": outcome.number(cut.place), "host": cut.host, "command": cut.label, "record": cut.record,
            "original_chars": cut.original_chars, "chars": cut.chars, "read_back": cut.was_read, "run_again": cut.was_run_again,
        })
    });
    json!({"read_back_chars": outcome.tally.read_back_chars, "results": results.collect::<Value>()})
}
