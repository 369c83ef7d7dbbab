use std::collections::BTreeSet;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde::Serialize;

use super::stored;
use crate::config::context::Context;
use crate::display::colour::printable;
use crate::display::time;
use crate::display::wording::{grouped, shortened};
use crate::evidence::{self, Filter, Folder, IdKind, Listed, Project};
use crate::noisegate::metadata::print_diagnostics;
use crate::{hosts, library};

const COMMAND_CHARS: usize = 60;
/// Stands for what an earlier release did not keep.
const UNKNOWN: &str = "?";

/// List the results that were cut, the newest first, and whether the agent came back for more
#[derive(clap::Args)]
#[command(after_help = "BEFORE and AFTER are characters. The agent CAME BACK if it went on to read the record, which \
    is the best sign of a bad cut.\n\n\
    Examples:\n  squelch log\n  squelch log --came-back --project . --host claude-code\n  \
    squelch show ID --diff    # then see what a result lost")]
pub struct Args {
    /// Only results in this project: its name or its folder, or with no NAME the one that you are in
    #[arg(long, value_name = "NAME", num_args = 0..=1, default_missing_value = ".")]
    project: Option<PathBuf>,
    /// Only results in this host
    #[arg(long, value_name = "NAME")]
    host: Option<String>,
    /// Only results after which the agent read the record
    #[arg(long)]
    came_back: bool,
    /// List at most this many
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    /// List every result that is stored
    #[arg(long, conflicts_with = "limit")]
    all: bool,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    folder: Folder,
}

#[derive(Serialize)]
struct Json<'l> {
    time: String,
    host: Option<&'l str>,
    project: Option<&'l str>,
    command: &'l str,
    exit_code: Option<i32>,
    chars_before: u64,
    chars_after: Option<u64>,
    id: &'l str,
    back: usize,
    came_back: Option<bool>,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let stores = evidence::stores(&stored::places(&args.folder.context(context)), IdKind::Evidence)?;
    let project = args.project.map(|name| {
        let folder = name.canonicalize().ok().and_then(|folder| context.in_folder(&folder).project_dir());
        Project { folder: folder.or_else(|| name.is_absolute().then(|| name.clone())), name }
    });
    let filter = Filter { host: args.host, project, came_back: args.came_back };
    let most = if args.all { usize::MAX } else { args.limit as usize };
    let mut listed = evidence::history(&stores, &filter, most.saturating_add(1))?;
    let has_more = listed.len() > most;
    listed.truncate(most);

    let mut out = BufWriter::new(io::stdout().lock());
    if args.json {
        serde_json::to_writer(&mut out, &listed.iter().map(json).collect::<Vec<_>>())?;
        writeln!(out)?;
    } else if listed.is_empty() {
        writeln!(out, "{}", absence(&filter))?;
    } else {
        write_table(&mut out, &listed)?;
        write_legend(&mut out, &listed, has_more)?;
    }
    out.flush()?;
    print_diagnostics(context, &rules_not_loaded(context, &listed), None);
    Ok(ExitCode::SUCCESS)
}

fn json(result: &Listed) -> Json<'_> {
    Json {
        time: time::universal(result.at),
        host: result.host.as_deref(),
        project: result.project.as_deref(),
        command: &result.command,
        exit_code: result.exit_code,
        chars_before: result.before,
        chars_after: result.after,
        id: result.id.as_str(),
        back: result.back,
        came_back: result.came_back,
    }
}

fn absence(filter: &Filter) -> String {
    match &filter.host {
        Some(host) if hosts::named(host).is_none() => {
            let names: Vec<_> = hosts::ALL.iter().map(|host| host.name()).collect();
            format!("No result is from {}. The hosts are {}.", printable(host), names.join(", "))
        }
        None if filter.project.is_none() && !filter.came_back => {
            "No result has been cut and stored yet. `squelch doctor` checks your hosts.".into()
        }
        _ => "No stored result matches.".into(),
    }
}

fn write_table(out: &mut impl Write, listed: &[Listed]) -> io::Result<()> {
    let zone = time::Zone::local();
    let cells = |result: &Listed| {
        let project = result.project.as_deref().map(|it| Path::new(it).file_name().unwrap_or(it.as_ref()));
        [
            zone.minute(result.at),
            printable(result.host.as_deref().unwrap_or(UNKNOWN)),
            project.map_or(UNKNOWN.into(), |name| printable(&name.to_string_lossy())),
            grouped(result.before),
            result.after.map_or(UNKNOWN.into(), grouped),
            result.came_back.map_or(UNKNOWN, |came_back| if came_back { "yes" } else { "no" }).into(),
            if result.back == 0 { result.id.to_string() } else { format!("{} --back {}", result.id, result.back) },
            shortened(&result.command, COMMAND_CHARS)
                + &result.exit_code.filter(|&code| code != 0).map_or(String::new(), |code| format!(" (exit {code})")),
        ]
    };
    let titles = ["TIME", "HOST", "PROJECT", "BEFORE", "AFTER", "CAME BACK", "ID", "COMMAND"].map(String::from);
    let rows: Vec<[String; 8]> = std::iter::once(titles).chain(listed.iter().map(cells)).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or_default();
    let [a, b, c, d, e, f, g] = std::array::from_fn(width);
    rows.iter().try_for_each(|[time, host, project, before, after, came_back, id, command]| {
        writeln!(
            out,
            "{time:a$}  {host:b$}  {project:c$}  {before:>d$}  {after:>e$}  {came_back:f$}  {id:g$}  {command}"
        )
    })
}

fn write_legend(out: &mut impl Write, listed: &[Listed], has_more: bool) -> io::Result<()> {
    writeln!(out)?;
    if listed.iter().any(|result| result.after.is_none()) {
        writeln!(out, "{UNKNOWN} stands for what an earlier release did not keep.")?;
    }
    let more = if has_more { " --all lists the older ones too." } else { "" };
    writeln!(out, "`squelch show ID --diff` shows what a result lost, and `squelch keep ID TEXT` mends it.{more}")
}

/// In the working folder, and in each project that is listed.
fn rules_not_loaded(context: &Context, listed: &[Listed]) -> Vec<String> {
    let projects: BTreeSet<&str> = listed.iter().filter_map(|result| result.project.as_deref()).collect();
    let projects = projects.into_iter().map(|project| context.in_folder(Path::new(project)));
    let of_projects = projects.flat_map(|project| library::not_loaded_in_project(&project));
    let all: BTreeSet<String> = library::load(context).warnings.into_iter().chain(of_projects).collect();
    all.into_iter().collect()
}
