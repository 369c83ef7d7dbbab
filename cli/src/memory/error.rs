//! Why a memory operation failed, in a form that a model or a script can act on.

use std::fmt;

use serde::Serialize;
use serde_json::{Value, json};

pub type Result<T> = std::result::Result<T, Error>;

/// Where AgentMemory's own provider has a code for the same fault, the name is the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    Authentication,
    HttpError,
    Unavailable,
    InvalidResponse,
    InvalidUrl,
    InsecureTransport,
    InvalidConfiguration,
    ConfigurationChanged,
    ReadOnlyContext,
    InvalidArgument,
    NoIdentity,
    ForbiddenIdentity,
    NotFound,
    Conflict,
    Storage,
}

#[derive(Clone, Debug)]
pub struct Error {
    pub code: Code,
    pub message: String,
}

impl Code {
    pub fn because(self, message: impl Into<String>) -> Error {
        Error { code: self, message: message.into() }
    }
}

impl Error {
    pub fn to_json(&self) -> Value {
        json!({"success": false, "errorCode": self.code, "error": self.message})
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
