use std::process::ExitCode;

use crate::context::Context;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_context: &Context, _args: Args) -> anyhow::Result<ExitCode> {
    anyhow::bail!("this command is not built yet")
}
