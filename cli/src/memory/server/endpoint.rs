//! A server's address, and whether it is safe to send to.

use std::net::IpAddr;

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};
use ureq::http::Uri;
use ureq::http::uri::Scheme;

use crate::memory::error::{Code, Result};
use crate::memory::profile::Profile;

pub const DEFAULT_URL: &str = "http://localhost:3111";

/// What a path that the user wrote cannot hold as it is. Bytes outside ASCII are always escaped.
const NOT_IN_PATH: &AsciiSet = &CONTROLS.add(b'"').add(b'<').add(b'>').add(b'`').add(b'{').add(b'}');
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

#[derive(Clone, Debug)]
pub struct Endpoint {
    /// As the user wrote it, less trailing slashes, because the ownership file's keys are hashes of that.
    base: String,
    uri: Uri,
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
        if base.contains(['?', '#']) {
            return Err(invalid("must not have a query or a fragment"));
        }
        let authority = base.split('/').nth(2).unwrap_or_default();
        if authority.contains('@') {
            return Err(invalid("must not hold a user or password; put the credential in AGENTMEMORY_SECRET"));
        }
        if !authority.is_ascii() {
            return Err(invalid("must give an international host name in its ASCII form, which starts with xn--"));
        }
        let escaped = utf8_percent_encode(base, NOT_IN_PATH).to_string();
        let uri: Uri = escaped.parse().map_err(|error| invalid(&format!("is not valid: {error}")))?;
        let host = uri.host().filter(|host| !host.is_empty()).ok_or_else(|| invalid("must name a host"))?;
        if authority.trim_end_matches(':') != host && uri.port_u16().is_none() {
            return Err(invalid("must have a port of at most 65535"));
        }
        Ok(Self { base: base.into(), uri })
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
        self.uri.scheme() == Some(&Scheme::HTTPS)
    }

    pub(super) fn is_loopback(&self) -> bool {
        let host = self.uri.host().unwrap_or_default();
        let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
        host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.to_canonical().is_loopback())
    }

    /// Each segment is escaped, so an id stays one segment. One that would climb the path is left out.
    pub(super) fn route(&self, segments: &[&str], query: &[(&str, &str)]) -> String {
        let escaped = |text| utf8_percent_encode(text, RESERVED);
        let mut url = format!("{}/agentmemory", self.uri.to_string().trim_end_matches('/'));
        for segment in segments.iter().filter(|segment| !matches!(**segment, "." | "..")) {
            url += &format!("/{}", escaped(segment));
        }
        for (index, (name, value)) in query.iter().enumerate() {
            url += &format!("{}{}={}", if index == 0 { '?' } else { '&' }, escaped(name), escaped(value));
        }
        url
    }
}
