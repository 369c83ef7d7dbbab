use std::process::ExitCode;

use crate::config::context::Context;
use crate::mcp::{self, Toolbox};

/// Serve the evidence and memory tools to an MCP client on stdin and stdout
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  claude mcp add squelch -- squelch mcp\n  squelch mcp --memory")]
pub struct Args {
    /// Offer the memory tools [default: if --hermes-home or HERMES_HOME names a profile that has memory]
    #[arg(long, conflicts_with = "no_memory")]
    memory: bool,
    /// Offer only the evidence tools
    #[arg(long)]
    no_memory: bool,
    /// Also offer the AgentMemory server's own tools, to which no scope applies
    #[arg(long, conflicts_with = "no_memory")]
    bridge: bool,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let memory = (args.memory || args.no_memory).then_some(args.memory);
    mcp::serve(Toolbox::new(context, memory, args.bridge))?;
    Ok(ExitCode::SUCCESS)
}
