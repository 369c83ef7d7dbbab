use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context as _;
use clap::{Command, CommandFactory};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use super::Cli;
use crate::config::context::Context;

/// Print a manual page, or write the pages of all commands to a folder
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  squelch man rules check | man -l -\n  squelch man --dir ~/.local/share/man/man1")]
pub struct Args {
    /// The command whose page to print, such as `wrap` or `rules check`; without one, the main page
    command: Vec<String>,
    /// Write every page into this folder, which is created if need be
    #[arg(long, value_name = "DIR", conflicts_with = "command")]
    dir: Option<PathBuf>,
}

pub fn run(_context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    let mut out = io::stdout().lock();
    if let Some(folder) = args.dir {
        fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
        let count = write_pages(&root, &folder)?;
        writeln!(out, "Wrote {count} pages to {}.", folder.display())?;
    } else {
        let command = args.command.iter().try_fold(&root, |parent, name| {
            parent.find_subcommand(name).with_context(|| {
                format!("`{0}` has no command `{name}`; see `{0} --help`", parent.get_bin_name().unwrap_or("squelch"))
            })
        })?;
        out.write_all(&page(command)?)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn write_pages(command: &Command, folder: &Path) -> anyhow::Result<usize> {
    let path = folder.join(Man::new(command.clone()).get_filename());
    fs::write(&path, page(command)?).with_context(|| format!("cannot write {}", path.display()))?;
    let shown = command.get_subcommands().filter(|command| !command.is_hide_set());
    Ok(1 + shown.map(|command| write_pages(command, folder)).sum::<anyhow::Result<usize>>()?)
}

/// The generator's own synopsis leaves out the flags' values, and it runs examples together as one paragraph.
fn page(command: &Command) -> io::Result<Vec<u8>> {
    // An empty date would be left unquoted, and the source would shift into its place.
    let man = Man::new(command.clone()).date(" ").source(concat!("squelch ", env!("CARGO_PKG_VERSION")));
    let mut page = Vec::new();
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    let usage = command.clone().render_usage().to_string();
    verbatim("SYNOPSIS", usage.trim_start_matches("Usage:").lines().map(str::trim)).to_writer(&mut page)?;
    man.render_description_section(&mut page)?;

    let closing = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let mut lines = closing.lines();
    let notes: Vec<&str> = lines.by_ref().take_while(|line| !matches!(*line, "Example:" | "Examples:")).collect();
    if !notes.is_empty() {
        Roff::new().control("PP", []).text([roman(notes.join("\n").trim_end())]).to_writer(&mut page)?;
    }
    man.render_options_section(&mut page)?;
    if command.has_subcommands() {
        man.render_subcommands_section(&mut page)?;
    }
    verbatim("EXAMPLES", lines.map(|line| line.strip_prefix("  ").unwrap_or(line))).to_writer(&mut page)?;
    Ok(page)
}

fn verbatim<'a>(heading: &str, lines: impl Iterator<Item = &'a str>) -> Roff {
    let mut section = Roff::new();
    section.control("SH", [heading]).control("nf", []);
    for line in lines {
        section.text([roman(line)]);
    }
    section.control("fi", []);
    section
}
