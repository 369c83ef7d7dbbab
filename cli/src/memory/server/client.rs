//! JSON over HTTP to one server. Anything but a clear success is an error.

use std::time::{Duration, Instant};

use serde_json::Value;
use ureq::http::{Request, StatusCode, header};
use ureq::tls::{PemItem, RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

use super::endpoint::Endpoint;
use crate::config::context::Context;
use crate::config::keys::REQUIRE_HTTPS;
use crate::memory::error::{Code, Error, Result};
use crate::memory::profile::{Profile, SECRET};
use crate::memory::record::one_line;

/// Leaves room to report a failure within the 8 seconds that Hermes gives a prefetch.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);
/// Only an export comes near this; it stops a wrong server from filling memory.
const MAX_REPLY_BYTES: u64 = 64 << 20;
/// A server's own explanation goes to a model, so it is kept short.
const MAX_EXPLANATION_CHARS: usize = 200;

/// It has no `Debug`, because it holds the credential.
pub struct Client {
    pub endpoint: Endpoint,
    pub warning: Option<String>,
    pub timeout: Duration,
    secret: Option<String>,
    agent: Agent,
}

impl Client {
    pub fn new(context: &Context, profile: &Profile) -> Result<Self> {
        let endpoint = Endpoint::of(profile)?;
        let warning = endpoint.check_transport(context.flag(&REQUIRE_HTTPS))?;
        let secret = profile.variable(SECRET).map(String::from);
        if secret.as_ref().is_some_and(|secret| !secret.bytes().all(|byte| (b' '..=b'~').contains(&byte))) {
            return Err(Code::InvalidConfiguration.because(format!("{SECRET} must be printable ASCII on one line")));
        }
        // A proxy could read a plain request, and has no business with a local one.
        let proxy = Proxy::try_from_env().filter(|_| endpoint.is_encrypted() && !endpoint.is_loopback());
        #[expect(
            deprecated,
            reason = "it lacks post-quantum key exchange, but the other provider takes minutes to compile"
        )]
        let provider = rustls::crypto::ring::default_provider();
        // This fails only if an earlier client has installed it.
        provider.install_default().ok();
        let mut config = Agent::config_builder().http_status_as_error(false).max_redirects(0).proxy(proxy);
        if let Some(file) = context.var("SSL_CERT_FILE").filter(|_| endpoint.is_encrypted()) {
            config = config.tls_config(TlsConfig::builder().root_certs(authorities(&file)?).build());
        }
        Ok(Self { endpoint, warning, timeout: REQUEST_TIMEOUT, secret, agent: config.build().into() })
    }

    pub fn get(&self, route: &[&str], query: &[(&str, &str)]) -> Result<Value> {
        self.send(Request::get(self.endpoint.route(route, query)), None)
    }

    pub fn post(&self, route: &[&str], body: &Value) -> Result<Value> {
        self.send(Request::post(self.endpoint.route(route, &[])), Some(body))
    }

    fn send(&self, mut request: ureq::http::request::Builder, body: Option<&Value>) -> Result<Value> {
        if let Some(secret) = &self.secret {
            request = request.header(header::AUTHORIZATION, format!("Bearer {secret}"));
        }
        let started = Instant::now();
        let sent = match body {
            Some(body) => self.run(request.header(header::CONTENT_TYPE, "application/json").body(body.to_string())),
            None => self.run(request.body(())),
        };
        let (status, bytes) = sent.map_err(|error| self.unreachable(&error, started))?;
        self.interpret(status, serde_json::from_slice(&bytes).unwrap_or_default())
    }

    fn run(
        &self,
        request: ureq::http::Result<Request<impl ureq::AsSendBody>>,
    ) -> std::result::Result<(StatusCode, Vec<u8>), ureq::Error> {
        let request = self.agent.configure_request(request?).timeout_global(Some(self.timeout)).build();
        let mut response = self.agent.run(request)?;
        Ok((response.status(), response.body_mut().with_config().limit(MAX_REPLY_BYTES).read_to_vec()?))
    }

    fn unreachable(&self, error: &ureq::Error, started: Instant) -> Error {
        let base = self.endpoint.base();
        match error {
            ureq::Error::BodyExceedsLimit(_) | ureq::Error::Protocol(_) => invalid_response(&error.to_string()),
            _ if started.elapsed() >= self.timeout => {
                Code::Unavailable.because(format!("{base} did not answer within {} seconds", self.timeout.as_secs()))
            }
            _ => Code::Unavailable.because(format!("cannot reach the AgentMemory server at {base}: {error}")),
        }
    }

    fn interpret(&self, status: StatusCode, reply: Value) -> Result<Value> {
        let (code, what) = match status.as_u16() {
            200..=299 if !reply.is_object() => return Err(invalid_response("it is not a JSON object")),
            200..=299 if reply["success"] != false => return Ok(reply),
            200..=299 => (Code::HttpError, "refused the request".into()),
            300..=399 => (Code::HttpError, format!("answered {status}, and redirects are not followed")),
            401 | 403 => (Code::Authentication, format!("answered {status}; check {SECRET} in this profile")),
            409 => (Code::Conflict, format!("answered {status}")),
            _ => (Code::HttpError, format!("answered {status}")),
        };
        let mut message = format!("the AgentMemory server {what}");
        if let Some(explanation) = reply["error"].as_str().filter(|_| code != Code::Authentication) {
            let masked = self.secret.as_ref().map_or(explanation.into(), |secret| explanation.replace(secret, "***"));
            message += &format!(": {}", one_line(&masked, MAX_EXPLANATION_CHARS));
        }
        Err(code.because(message))
    }
}

pub fn invalid_response(why: &str) -> Error {
    Code::InvalidResponse.because(format!("the AgentMemory server's reply cannot be used: {why}"))
}

/// The certificates in a PEM file, for a server whose certificate comes from a private authority.
fn authorities(file: &str) -> Result<RootCerts> {
    let pem = std::fs::read(file)
        .map_err(|error| Code::InvalidConfiguration.because(format!("cannot read SSL_CERT_FILE {file}: {error}")))?;
    let certificates = ureq::tls::parse_pem(&pem).filter_map(|item| match item {
        Ok(PemItem::Certificate(certificate)) => Some(certificate),
        _ => None,
    });
    Ok(certificates.into())
}
