//! The MCP server, on stdin and stdout. The official SDK speaks the protocol; `toolbox` holds the tools.

mod toolbox;

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult, PaginatedRequestParams,
    ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;

pub use toolbox::Toolbox;

const INSTRUCTIONS: &str = "Squelch shortens long command output and stores the whole. When a line that starts with \
    [squelch says that something you need was cut, read it with squelch_search or squelch_inspect. Do not run the \
    command again for that.";

/// Serves until the client closes stdin. No other command starts an async runtime.
pub fn serve(toolbox: Toolbox) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let outcome = runtime.block_on(async {
        match Handler(Arc::new(toolbox)).serve(rmcp::transport::stdio()).await {
            Ok(service) => Ok(service.waiting().await.map(drop)?),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(anyhow::anyhow!("the MCP client did not start a session: {error}")),
        }
    });
    // A read of stdin cannot be cancelled, and an ordinary shutdown would wait for it.
    runtime.shutdown_background();
    outcome
}

struct Handler(Arc<Toolbox>);

impl Handler {
    /// Tools wait for disks and servers, so they run off the thread that answers pings and other calls.
    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Toolbox) -> T + Send + 'static,
    ) -> Result<T, ErrorData> {
        let toolbox = Arc::clone(&self.0);
        let finished = tokio::task::spawn_blocking(move || work(&toolbox)).await;
        finished.map_err(|error| ErrorData::internal_error(error.to_string(), None))
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("squelch", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        self.blocking(Toolbox::list).await.map(ListToolsResult::with_all_items)
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (name, arguments) = (request.name, Value::Object(request.arguments.unwrap_or_default()));
        let unknown = ErrorData::invalid_params(format!("there is no tool named {name}"), None);
        self.blocking(move |toolbox| toolbox.call(&name, &arguments)).await?.map(Into::into).ok_or(unknown)
    }
}
