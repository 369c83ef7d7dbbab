use std::io::{self, Write};
use std::process::ExitCode;

use serde_json::{Value, json};

use super::stored;
use crate::config::context::Context;
use crate::evidence::{self, Folder, IdKind, Origin, Purged, Store, Usage};

/// List, measure, verify or purge stored output
#[derive(clap::Args)]
#[command(after_help = "Example:\n  squelch artifacts list")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    folder: Folder,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the records with their commands, the oldest first
    #[command(after_help = "Example:\n  squelch artifacts list --artifact-dir ~/.local/share/noisegate/artifacts")]
    List,
    /// Count the records and their bytes
    #[command(after_help = "Example:\n  squelch artifacts stats --json")]
    Stats,
    /// Check each record against its id, and clear away interrupted writes
    #[command(after_help = "Exits 2 if a record is damaged.\n\nExample:\n  squelch artifacts verify")]
    Verify,
    /// Remove the records older than DAYS
    #[command(after_help = "Examples:\n  squelch artifacts purge 7\n  squelch artifacts purge 0    # everything")]
    Purge {
        /// [default: the setting evidence.retention_days]
        days: Option<u64>,
    },
}

/// What an action found, for a person and for a program.
struct Answer {
    lines: Vec<String>,
    json: Value,
    damaged: usize,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let mut places = stored::places(&args.folder.context(context));
    // A Hermes profile may be another person's agent, so its records go only if it is named.
    if matches!(args.action, Action::Purge { .. }) {
        places.retain(|place| place.profile == context.profile);
    }
    let stores = evidence::stores(&places, IdKind::Artifact)?;
    let answer = match args.action {
        Action::List => list(&stores)?,
        Action::Stats => stats(&stores)?,
        Action::Verify => verify(&stores)?,
        Action::Purge { days } => {
            if days == Some(0) {
                crate::hosts::ALL.iter().for_each(|host| host.remove_recordings(context));
            }
            let mut purged = Purged::default();
            for store in &stores {
                let Purged { records, bytes } = store.purge(days)?;
                (purged.records, purged.bytes) = (purged.records + records, purged.bytes + bytes);
            }
            Answer { lines: vec![purged.to_string()], json: json!(purged), damaged: 0 }
        }
    };
    let mut out = io::stdout().lock();
    if args.json {
        writeln!(out, "{}", answer.json)?;
    } else {
        answer.lines.iter().try_for_each(|line| writeln!(out, "{line}"))?;
    }
    anyhow::ensure!(
        answer.damaged == 0,
        "{} of the files in {} failed the check",
        answer.damaged,
        stores.iter().map(|store| store.root().to_string_lossy()).collect::<Vec<_>>().join(" and ")
    );
    Ok(ExitCode::SUCCESS)
}

fn list(stores: &[Store]) -> anyhow::Result<Answer> {
    let (mut lines, mut records) = (Vec::new(), Vec::new());
    for (store, entry) in evidence::entries(stores, None)? {
        let sha256 = store.load(&entry.id).map_or_else(|health| health.code().into(), |record| record.sha256);
        let modified_at = jiff::Timestamp::try_from(entry.modified)?.strftime("%FT%T%.6f+00:00").to_string();
        let mut line = format!("{} size_bytes={} sha256={sha256} modified_at={modified_at}", entry.id, entry.bytes);
        let mut record =
            json!({"id": entry.id, "size_bytes": entry.bytes, "sha256": sha256, "modified_at": modified_at});
        if let Some((total_lines, origin)) = store.describe(&entry.id) {
            line += &format!(" command={}", origin.label());
            record["total_lines"] = total_lines.into();
            record["origin"] = json!(Origin { given: None, ..origin });
        }
        lines.push(line);
        records.push(record);
    }
    Ok(Answer { lines, json: records.into(), damaged: 0 })
}

fn stats(stores: &[Store]) -> anyhow::Result<Answer> {
    let entries = evidence::entries(stores, None)?;
    let total_size_bytes = entries.iter().map(|(_, entry)| entry.bytes).sum();
    let usage = Usage { artifacts: entries.len(), total_size_bytes, folder: stores[0].root().to_string_lossy().into() };
    let lines =
        vec![format!("artifacts: {}", usage.artifacts), format!("total_size_bytes: {}", usage.total_size_bytes)];
    Ok(Answer { lines, json: json!(usage), damaged: 0 })
}

fn verify(stores: &[Store]) -> anyhow::Result<Answer> {
    let mut findings = Vec::new();
    for store in stores {
        findings.extend(store.verify()?);
    }
    let (mut lines, mut records) = (Vec::new(), Vec::new());
    for finding in &findings {
        let (ok, reason) = (finding.health.is_ok(), finding.health.code());
        lines.push(format!("{} {} reason={reason}", finding.name, if ok { "ok" } else { "error" }));
        records.push(json!({"id": finding.name, "ok": ok, "reason": reason}));
    }
    lines.extend(findings.is_empty().then(|| "artifacts: none".into()));
    Ok(Answer {
        lines,
        json: records.into(),
        damaged: findings.iter().filter(|finding| !finding.health.is_ok()).count(),
    })
}
