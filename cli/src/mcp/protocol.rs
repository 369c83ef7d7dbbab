//! The messages of an MCP server that has only tools.
//!
//! Older clients open with `initialize`. Newer ones may ask `server/discover`, and name their version in every request.
//! The older versions all get the same results, so nothing about a session need be remembered.

use serde_json::{Value, json};

use super::Toolbox;

/// Oldest first. The last has no handshake.
const VERSIONS: [&str; 5] = ["2024-11-05", "2025-03-26", "2025-06-18", NEWEST_WITH_HANDSHAKE, STATELESS];
const NEWEST_WITH_HANDSHAKE: &str = "2025-11-25";
const STATELESS: &str = "2026-07-28";

const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const SERVER_KEY: &str = "io.modelcontextprotocol/serverInfo";

const INSTRUCTIONS: &str = "Squelch shortens long command output and stores the whole. When a line that starts with \
    [squelch says that something you need was cut, read it with squelch_search or squelch_inspect. Do not run the \
    command again for that.";

pub enum Message {
    Request(Request),
    /// Holds the id of the request that the client no longer waits for.
    Cancellation(Value),
    /// Holds the message's id, if it has a usable one.
    Invalid(Option<Value>, Fault),
    /// A blank line, a response, or any other notification.
    Ignored,
}

impl Message {
    pub fn parse(line: &[u8]) -> Self {
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
        let message: Value = match serde_json::from_slice(line) {
            Ok(message) => message,
            Err(_) if line.is_empty() => return Self::Ignored,
            Err(error) => return Self::Invalid(None, Fault::NotJson(error)),
        };
        let id = message.get("id").filter(|id| id.is_string() || id.is_number()).cloned();
        match (message["method"].as_str().filter(|_| message["jsonrpc"] == "2.0"), id) {
            (Some(method), Some(id)) => {
                Self::Request(Request { id, method: method.into(), params: message["params"].clone() })
            }
            (Some("notifications/cancelled"), None) => Self::Cancellation(message["params"]["requestId"].clone()),
            (Some(_), None) if message.get("id").is_none() => Self::Ignored,
            (None, _) if message.get("result").or(message.get("error")).is_some() => Self::Ignored,
            (_, id) => {
                let why = "a request is one JSON-RPC 2.0 object, with a method and a string or number as its id";
                Self::Invalid(id, Fault::InvalidRequest(why.into()))
            }
        }
    }
}

pub struct Request {
    pub id: Value,
    method: String,
    params: Value,
}

impl Request {
    pub fn uses_tools(&self) -> bool {
        self.method.starts_with("tools/")
    }

    pub fn response(&self, toolbox: &Toolbox) -> Value {
        match self.result(toolbox) {
            Ok(result) => json!({"jsonrpc": "2.0", "id": self.id, "result": result}),
            Err(fault) => fault.response(Some(&self.id)),
        }
    }

    fn result(&self, toolbox: &Toolbox) -> Result<Value, Fault> {
        let version = self.params["_meta"][VERSION_KEY].as_str();
        if let Some(unknown) = version.filter(|version| !VERSIONS.contains(version)) {
            return Err(Fault::UnsupportedVersion(unknown.into()));
        }
        let is_stateless = version == Some(STATELESS);
        match self.method.as_str() {
            "ping" => Ok(json!({})),
            "initialize" => {
                let known = |asked: &&str| VERSIONS.contains(asked) && *asked != STATELESS;
                let agreed = self.params["protocolVersion"].as_str().filter(known).unwrap_or(NEWEST_WITH_HANDSHAKE);
                Ok(introducing(json!({"protocolVersion": agreed, "serverInfo": server()})))
            }
            "server/discover" if version.is_some() => {
                let versions = json!({"supportedVersions": VERSIONS, "_meta": {SERVER_KEY: server()}});
                Ok(complete(uncached(introducing(versions))))
            }
            "tools/list" => {
                let list = json!({"tools": toolbox.list()});
                Ok(if is_stateless { complete(uncached(list)) } else { list })
            }
            "tools/call" => self.call(toolbox).map(|result| if is_stateless { complete(result) } else { result }),
            method => Err(Fault::UnknownMethod(method.into())),
        }
    }

    fn call(&self, toolbox: &Toolbox) -> Result<Value, Fault> {
        let invalid = |why: &str| Fault::InvalidParams(why.into());
        let name = self.params["name"].as_str().ok_or_else(|| invalid("`name` must be the name of a tool"))?;
        let arguments = match &self.params["arguments"] {
            Value::Null => &json!({}),
            arguments if arguments.is_object() => arguments,
            _ => return Err(invalid("`arguments` must be an object")),
        };
        toolbox.call(name, arguments).ok_or_else(|| invalid(&format!("there is no tool named {name}")))
    }
}

fn server() -> Value {
    json!({"name": "squelch", "version": env!("CARGO_PKG_VERSION")})
}

fn introducing(mut result: Value) -> Value {
    result["capabilities"] = json!({"tools": {}});
    result["instructions"] = INSTRUCTIONS.into();
    result
}

/// The tools depend on the user's profile, and on whether a bridged server is up.
fn uncached(mut result: Value) -> Value {
    result["ttlMs"] = 0.into();
    result["cacheScope"] = "private".into();
    result
}

fn complete(mut result: Value) -> Value {
    result["resultType"] = "complete".into();
    result
}

/// An error of the protocol. A tool that fails gives a result instead, which the model can read.
pub enum Fault {
    NotJson(serde_json::Error),
    InvalidRequest(String),
    UnknownMethod(String),
    InvalidParams(String),
    UnsupportedVersion(String),
    Panic,
}

impl Fault {
    pub fn response(self, id: Option<&Value>) -> Value {
        let error = match self {
            Self::NotJson(error) => json!({"code": -32700, "message": format!("this line is not JSON: {error}")}),
            Self::InvalidRequest(why) => json!({"code": -32600, "message": why}),
            Self::UnknownMethod(name) => json!({"code": -32601, "message": format!("there is no method named {name}")}),
            Self::InvalidParams(why) => json!({"code": -32602, "message": why}),
            Self::Panic => json!({"code": -32603, "message": "Squelch failed; the cause is in the server's log"}),
            Self::UnsupportedVersion(requested) => json!({
                "code": -32022,
                "message": "Unsupported protocol version",
                "data": {"requested": requested, "supported": VERSIONS},
            }),
        };
        match id {
            Some(id) => json!({"jsonrpc": "2.0", "id": id, "error": error}),
            None => json!({"jsonrpc": "2.0", "error": error}),
        }
    }
}
