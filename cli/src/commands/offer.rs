//! `install` without a host: finds the hosts on this machine, and asks about each.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use serde_json::json;

use super::host_name::NamedHost;
use crate::config::context::Context;
use crate::hosts;

/// Without a terminal, or for JSON, it only lists them. One host that fails does not stop the others.
pub fn run(
    context: &Context,
    is_json: bool,
    install: impl Fn(NamedHost) -> anyhow::Result<ExitCode>,
) -> anyhow::Result<ExitCode> {
    let found: Vec<NamedHost> = hosts::ALL.iter().copied().filter(|host| host.is_here(context)).collect();
    let (mut out, mut failed) = (io::stdout(), Vec::new());
    if is_json {
        writeln!(out, "{:#}", json!({"hosts": found.iter().map(|host| host.name()).collect::<Vec<_>>()}))?;
    } else if found.is_empty() {
        let names: Vec<_> = hosts::ALL.iter().map(|host| host.name()).collect();
        anyhow::bail!("found no agent host on this machine; name one of {}", names.join(", "));
    } else if !(io::stdin().is_terminal() && out.is_terminal()) {
        writeln!(out, "Nothing was changed. These hosts are on this machine; run the line for each that you want:")?;
        for host in found {
            writeln!(out, "  squelch install {:11}  # {}", host.name(), host.about().title)?;
        }
    } else {
        let titles: Vec<_> = found.iter().map(|host| host.about().title).collect();
        writeln!(out, "Found {}.", titles.join(", "))?;
        for host in found {
            if is_wanted(host)?
                && let Err(error) = install(host)
            {
                writeln!(io::stderr(), "{}: {error:#}", context.program())?;
                failed.push(host.about().title);
            }
        }
    }
    anyhow::ensure!(failed.is_empty(), "Squelch is not set up in {}", failed.join(", "));
    Ok(ExitCode::SUCCESS)
}

/// The end of the input counts as no.
fn is_wanted(host: NamedHost) -> io::Result<bool> {
    loop {
        write!(io::stdout(), "\nSet Squelch up in {}? [Y/n] ", host.about().title)?;
        io::stdout().flush()?;
        match io::stdin().lines().next().transpose()?.map(|answer| answer.trim().to_lowercase()).as_deref() {
            Some("" | "y" | "yes") => return Ok(true),
            None | Some("n" | "no") => return Ok(false),
            Some(_) => {}
        }
    }
}
