use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use serde::Serialize;
use squelch_engine::rule::Layer;

use super::{counted, findings};
use crate::authoring::check::{Source, Sources, check};
use crate::authoring::trial::{Trial, plain_lines};
use crate::call::settings::Settings;
use crate::commands::stored;
use crate::config::context::Context;
use crate::display::colour::{Colour, TITLE};
use crate::display::difference;
use crate::display::wording::{grouped, shortened};
use crate::evidence::{self, Entry, Folder, Id, IdKind, Store};
use crate::golden;
use crate::library::trust::Trust;
use crate::library::{self, Proposal};

/// The results that are shown line by line, unless all are asked for.
const SHOWN: usize = 5;
/// How many records are in memory at a time.
const BATCH: usize = 64;

/// Show what a new or edited rule would change in the stored outputs, before it is adopted
#[derive(clap::Args)]
#[command(
    after_help = "It changes nothing. A file is compared with the rules in force; one that is in force itself, with \
    having no such file; and a project's edited file, with the text that you last trusted.\n\n\
    Examples:\n  squelch rules show pytest > pytest.toml    # and edit it\n  squelch rules try pytest.toml\n  \
    squelch rules try    # before `squelch rules trust`"
)]
pub struct Args {
    /// Rule files, or folders of them [default: the project's files that are new or edited since you trusted it]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Show every changed result line by line, not only those that lose most
    #[arg(long)]
    all: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    folder: Folder,
}

#[derive(Serialize)]
struct Change {
    id: Id,
    command: String,
    before: String,
    after: String,
    /// The lines that no longer stay, and those that now do.
    lost: usize,
    gained: usize,
}

pub fn run(context: &Context, args: &Args) -> anyhow::Result<ExitCode> {
    let sources = Sources::gather(context, &args.paths, false)?;
    let files: Vec<&Source> = sources.under_check().filter(|file| !args.paths.is_empty() || !file.trusted).collect();
    let (mut faults, colour, mut out) = (check(&sources, &[])?, Colour::for_stdout(context), io::stdout().lock());
    let is_tried = |path: &str| !args.paths.is_empty() || files.iter().any(|file| file.path == path);
    faults.retain(|finding| finding.fault.keeps_from_loading() && is_tried(finding.path));
    findings::write(&mut io::stderr(), Colour { enabled: false }, &faults)?;
    ensure!(faults.is_empty(), "nothing was tried: {}", counted(faults.len(), "error"));
    ensure!(!files.is_empty(), "no rule of this project waits to be trusted; name the file to try");

    let stores = evidence::stores(&stored::places(&args.folder.context(context)), IdKind::Evidence)?;
    let mut records = evidence::entries(&stores, None)?;
    records.reverse();
    let (tried, mut changes) = Attempt::new(context, &files).over(&records)?;
    changes.sort_by_key(|change| std::cmp::Reverse(change.lost));
    if args.json {
        writeln!(out, "{:#}", serde_json::json!({"tried": tried, "changed": changes}))?;
    } else {
        write(&mut out, colour, tried, &changes, if args.all { changes.len() } else { SHOWN })?;
    }
    Ok(ExitCode::SUCCESS)
}

struct Attempt<'a> {
    context: &'a Context,
    /// The files as they were last trusted, and as they are.
    old: Vec<Proposal>,
    new: Vec<Proposal>,
}

impl<'a> Attempt<'a> {
    fn new(context: &'a Context, files: &[&Source]) -> Self {
        let trust = library::project_folder(context).and_then(|folder| Trust::read(context, &folder).ok());
        let propose =
            |file: &Source, text: &str| Proposal { path: (&file.path).into(), layer: file.layer, text: text.into() };
        let edited = files.iter().filter(|file| !file.trusted);
        let old = edited.filter_map(|file| Some(propose(file, trust.as_ref()?.text_of(&file.name)?))).collect();
        Self { context, old, new: files.iter().map(|file| propose(file, &file.text)).collect() }
    }

    /// The settings without the files and with them, for a record from `context`'s folder.
    fn settings(&self, context: &Context) -> anyhow::Result<[Settings; 2]> {
        // A project's files apply to that project alone.
        let is_here = library::project_folder(context) == library::project_folder(self.context);
        let paths: Vec<PathBuf> = self.new.iter().map(|file| file.path.clone()).collect();
        let with = |files: &[Proposal]| {
            let files: Vec<_> = files.iter().filter(|file| is_here || file.layer != Layer::Project).cloned().collect();
            anyhow::Ok(Settings::for_trials(context).with_rules(library::with_instead(context, &files, &paths)?))
        };
        Ok([with(&self.old)?, with(&self.new)?])
    }

    /// How many records could be read, and those whose result changes.
    fn over(&self, entries: &[(&Store, Entry)]) -> anyhow::Result<(usize, Vec<Change>)> {
        let (mut by_project, mut tried, mut changes) = (BTreeMap::new(), 0, Vec::new());
        for batch in entries.chunks(BATCH) {
            let mut records = Vec::new();
            for record in batch.iter().filter_map(|(store, entry)| store.recall(&entry.id).ok()) {
                let context = stored::context_of(self.context, &record);
                let project = library::project_folder(&context);
                if !by_project.contains_key(&project) {
                    by_project.insert(project.clone(), self.settings(&context)?);
                }
                records.push((record, project));
            }
            tried += records.len();
            let compared = golden::in_parallel(&records, |(record, project)| {
                let [before, after] =
                    by_project[project].each_ref().map(|it| Trial::of(it, &record.call(), &record.text));
                (before.text != after.text).then(|| {
                    let lines = plain_lines(&String::from_utf8_lossy(&record.text));
                    let (lost, gained) = (before.lost_in(&after, &lines).len(), after.lost_in(&before, &lines).len());
                    let (id, command) = (record.id.clone(), record.origin.title().into());
                    Change { id, command, before: before.text, after: after.text, lost, gained }
                })
            });
            changes.extend(compared.into_iter().flatten());
        }
        Ok((tried, changes))
    }
}

fn write(out: &mut impl Write, colour: Colour, tried: usize, changes: &[Change], shown: usize) -> io::Result<()> {
    let chars = |text: &String| text.chars().count() as u64;
    for (index, Change { id, command, before, after, lost, gained }) in changes.iter().enumerate() {
        let (command, from, to) = (shortened(command, 60), grouped(chars(before)), grouped(chars(after)));
        let title =
            format!("{id}  {command}: loses {}, gains {gained}; {from} to {to} characters", counted(*lost, "line"));
        writeln!(out, "{}", colour.paint(TITLE, &title))?;
        if index < shown {
            difference::write(out, colour, before, after, 1)?;
            writeln!(out)?;
        }
    }
    let losing = changes.iter().filter(|change| change.lost > 0).count();
    let more = if changes.len() > shown { " --all shows each line by line." } else { "" };
    writeln!(
        out,
        "Of {}, {} would change, and {losing} would lose a line.{more}",
        counted(tried, "stored output"),
        changes.len()
    )
}
