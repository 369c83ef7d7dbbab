use std::io::{self, Read, Write};
use std::process::ExitCode;

use serde_json::json;

use crate::config::context::Context;
use crate::memory::caller::Caller;
use crate::memory::identity::Scope;
use crate::memory::profile::Profile;
use crate::memory::record::{Draft, Layer, MemoryType, Query, Record, title_of};
use crate::memory::store::Store;
use crate::memory::tools::{self, Detail};

/// The `schema` of an export.
const EXPORT_SCHEMA: u64 = 1;

/// Save, recall and delete the memories of a Hermes profile in this project
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  squelch memory save 'Staging deploys from the release branch'\n  \
    HERMES_HOME=~/.hermes/profiles/work squelch memory recall deploy")]
pub struct Args {
    /// Use this project, not the current folder's
    #[arg(long, global = true, value_name = "NAME")]
    project: Option<String>,
    /// Use this identity, not the profile owner's
    #[arg(long, global = true, value_name = "ID")]
    agent_id: Option<String>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Save one memory
    #[command(after_help = "Example:\n  squelch memory save --type preference 'Use tabs in Makefiles'")]
    Save {
        /// What to remember; - reads it from stdin
        #[arg(required = true)]
        text: Vec<String>,
        /// What kind of memory it is
        #[arg(long = "type", value_enum, default_value_t, value_name = "TYPE")]
        kind: MemoryType,
        /// Another keyword to find it by; may be repeated
        #[arg(long = "concept", value_name = "WORD")]
        concepts: Vec<String>,
        /// A path that it concerns; may be repeated
        #[arg(long = "file", value_name = "PATH")]
        files: Vec<String>,
    },
    /// Print the full text of the best matches
    #[command(after_help = "Example:\n  squelch memory recall 'how do we deploy'")]
    Recall(Lookup),
    /// List the ids and titles of the best matches
    #[command(after_help = "Example:\n  squelch memory search deploy --limit 20")]
    Search(Lookup),
    /// Delete memories by id
    #[command(after_help = "Example:\n  squelch memory forget mem_5f0c2e7d9a41b3c86e12")]
    Forget {
        /// Ids that search, recall or export printed
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
    /// Print every memory and captured turn in the scope as JSON
    #[command(after_help = "Example:\n  squelch memory export > memories.json")]
    Export,
    /// Take over another identity's embedded memories, in every project
    #[command(after_help = "Example:\n  squelch memory adopt hermes-76187ede6aca86f616de1dce3d857818")]
    Adopt {
        /// The identity that recall or search named
        #[arg(value_name = "ID")]
        identity: String,
    },
}

#[derive(clap::Args)]
struct Lookup {
    /// Keywords or a question; no character has a special meaning
    #[arg(required = true)]
    query: Vec<String>,
    /// At most this many results, from 1 to 100 [default: 10 for recall, 5 for search]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
    /// Look in one layer only
    #[arg(long, value_enum)]
    layer: Option<Layer>,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let profile = Profile::outside_hermes(context)?;
    let scope = Caller::owner(context, &profile)?.scope(args.project.as_deref(), args.agent_id.as_deref())?;
    let store = Store::open(context, &profile)?;
    if let Some(warning) = &store.warning {
        writeln!(io::stderr(), "{}: {warning}", context.program())?;
    }
    let (report, text) = match args.action {
        Action::Save { text, kind, concepts, files } => {
            let content = if text == ["-"] { read_stdin()? } else { text.join(" ") };
            let record = store.save(&scope, &Draft { content, kind, concepts, files })?;
            (tools::saved(&scope, &record), format!("Saved {} in project {}.", record.id, scope.project))
        }
        Action::Recall(lookup) => look_up(&store, &scope, lookup, Detail::Full)?,
        Action::Search(lookup) => look_up(&store, &scope, lookup, Detail::Titles)?,
        Action::Forget { mut ids } => {
            ids.sort();
            ids.dedup();
            store.forget(&scope, &ids)?;
            (json!({"success": true, "forgotten": ids}), format!("Forgot {}.", ids.join(", ")))
        }
        Action::Adopt { identity } => {
            let count = store.adopt(&identity, &scope)?;
            let plural = if count == 1 { "" } else { "s" };
            (json!({"success": true, "adopted": count}), format!("Took over {count} record{plural} from {identity}."))
        }
        Action::Export => {
            let (memories, Scope { project, agent_id }) = (store.export(&scope)?, scope);
            let export =
                json!({"schema": EXPORT_SCHEMA, "project": project, "agentId": agent_id, "memories": memories});
            writeln!(io::stdout(), "{}", serde_json::to_string_pretty(&export)?)?;
            return Ok(ExitCode::SUCCESS);
        }
    };
    writeln!(io::stdout(), "{}", if args.json { format!("{report:#}") } else { text })?;
    Ok(ExitCode::SUCCESS)
}

fn read_stdin() -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    anyhow::ensure!(!is_malformed, "stdin is not UTF-8 text, so nothing was saved");
    Ok(text.replace("\r\n", "\n"))
}

fn look_up(
    store: &Store,
    scope: &Scope,
    lookup: Lookup,
    detail: Detail,
) -> anyhow::Result<(serde_json::Value, String)> {
    let limit = lookup.limit.unwrap_or(detail.default_limit());
    let records = store.search(scope, &Query { text: lookup.query.join(" "), limit, layer: lookup.layer })?;
    let note = if records.is_empty() { store.stranded_note(scope)? } else { None };
    let text = match detail {
        _ if records.is_empty() => {
            let nothing = format!("Nothing matches in project {}.", scope.project);
            note.iter().fold(nothing, |text, note| format!("{text}\n{note}"))
        }
        Detail::Full => records.iter().map(in_full).collect::<Vec<_>>().join("\n\n"),
        Detail::Titles => records.iter().map(as_title).collect::<Vec<_>>().join("\n"),
    };
    Ok((tools::found(scope, &records, detail, note), text))
}

fn as_title(record: &Record) -> String {
    format!("{}  {}  {}", record.id, record.date(), title_of(&record.title))
}

/// Control characters go, because a memory's text may come from anyone and must not drive the terminal.
fn in_full(record: &Record) -> String {
    let block = format!("{}  {}  {}\n{}", record.id, record.date(), record.kind, record.content);
    block
        .replace(|character: char| character.is_control() && !matches!(character, '\n' | '\t'), "")
        .replace('\n', "\n  ")
}
