//! A replay's outcome for a program.

use serde_json::{Map, Value, json};

use super::Outcome;
use super::levels::NAMES;
use super::tally::Group;
use super::topic::Topic;
use crate::transcript::Skip;

pub fn json(outcome: &Outcome) -> Value {
    let tally = &outcome.tally;
    let levels = NAMES.iter().zip(tally.levels).enumerate().map(|(level, (name, totals))| {
        let lost_leads = outcome.lost_leads(level);
        (
            (*name).into(),
            json!({"saved_chars": totals.saved_chars, "results": totals.results, "lost_leads": lost_leads}),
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
        "already_compacted": tally.already_compacted,
        "shell_chars": tally.shell_chars,
        "tool_chars": tally.tool_chars(),
        "chars_by_topic": std::collections::BTreeMap::from(topics),
        "levels": levels.collect::<Map<String, Value>>(),
        "runs": {"total": tally.runs, "repeated": tally.reruns, "repeated_after_own_filter": tally.reruns_after_own_filter},
        "losses": losses.collect::<Value>(),
        "walls": outcome.walls.iter().map(|(wall, results)| group("reason", wall.code(), results)).collect::<Value>(),
        "programs": outcome.programs.iter().map(|(name, results)| group("program", name, results)).collect::<Value>(),
        "skipped": skipped.collect::<Value>(),
        "numbered_results": outcome.numbered_results(),
    })
}
