//! Whose memories a call may touch: one project and one identity.

use serde::Serialize;

use super::error::{Code, Error};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Scope {
    pub project: String,
    pub agent_id: String,
}

impl Scope {
    pub(super) fn lacks(&self, id: &str) -> Error {
        Code::NotFound.because(format!("this identity has no memory {id} in project {}", self.project))
    }
}
