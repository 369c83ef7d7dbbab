//! A server's address, and whether it is safe to send to.

use url::{Host, Url};

use crate::memory::error::{Code, Result};
use crate::memory::profile::Profile;

pub const DEFAULT_URL: &str = "http://localhost:3111";

#[derive(Clone, Debug)]
pub struct Endpoint {
    /// As the user wrote it, less trailing slashes, because the ownership file's keys are hashes of that.
    base: String,
    url: Url,
}

impl Endpoint {
    pub fn of(profile: &Profile) -> Result<Self> {
        Self::parse(profile.configured_url()?.as_deref().unwrap_or(DEFAULT_URL))
    }

    /// An error never quotes the URL, which may hold a password.
    pub fn parse(text: &str) -> Result<Self> {
        let invalid = |why: &str| Code::InvalidUrl.because(format!("the AgentMemory URL {why}"));
        let base = text.trim().trim_end_matches('/');
        if !["http://", "https://"].iter().any(|scheme| base.to_ascii_lowercase().starts_with(scheme)) {
            return Err(invalid("must be http:// or https:// and a host"));
        }
        if base.contains(|character: char| character.is_whitespace() || character.is_control() || character == '\\') {
            return Err(invalid("must not hold spaces, backslashes or control characters"));
        }
        let url = Url::parse(base).map_err(|error| invalid(&format!("is not valid: {error}")))?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(invalid("must not hold a user or password; put the credential in AGENTMEMORY_SECRET"));
        }
        if url.query().is_some() || url.fragment().is_some() {
            return Err(invalid("must not have a query or a fragment"));
        }
        Ok(Self { base: base.into(), url })
    }

    pub fn base(&self) -> &str {
        &self.base
    }

    /// A warning if requests would cross a network in the clear, or a refusal if that is forbidden.
    pub fn check_transport(&self, require_https: bool) -> Result<Option<String>> {
        if self.is_encrypted() || self.is_loopback() {
            return Ok(None);
        }
        let fault = format!("{} is plain HTTP to another machine", self.base);
        if require_https {
            return Err(Code::InsecureTransport.because(format!("{fault}, and HTTPS is required")));
        }
        Ok(Some(format!("{fault}, so memories and the credential travel unencrypted; use HTTPS or a tunnel")))
    }

    pub(super) fn is_encrypted(&self) -> bool {
        self.url.scheme() == "https"
    }

    pub(super) fn is_loopback(&self) -> bool {
        match self.url.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
            None => false,
        }
    }

    /// Each segment is escaped, so an id stays one segment.
    pub(super) fn route(&self, segments: &[&str], query: &[(&str, &str)]) -> String {
        let mut url = self.url.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().push("agentmemory").extend(segments);
        }
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        url.into()
    }
}
