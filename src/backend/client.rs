//! cumulog's own requests to the backend.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};
use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::Event;
use serde_json::Value;
use ureq::Agent;
use ureq::http::Request;

use crate::events::Scope;

/// Without the key in it, the backend's port answers nobody, so no web page gets round cumulog's guards.
pub const KEY_HEADER: &str = "x-cumulog-backend";
/// What is percent-encoded in one segment of a path.
pub(super) const IN_SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const PATIENCE: Duration = Duration::from_secs(120);
const HEALTH_PATIENCE: Duration = Duration::from_millis(250);
const LARGEST_ANSWER: u64 = 64 << 20;

pub struct Client {
    address: SocketAddr,
    key: String,
    server_url: String,
    agent: Agent,
    is_down: AtomicBool,
}

pub(super) struct Reply {
    pub status: u16,
    pub body: String,
}

impl Client {
    pub(super) fn new(address: SocketAddr, server_url: &str) -> Client {
        let config = Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
        // A connection that was kept would be broken after a restart.
        let agent = config.timeout_global(Some(PATIENCE)).max_idle_connections(0).build().into();
        let key = uuid::Uuid::new_v4().simple().to_string();
        Client { address, key, server_url: server_url.to_owned(), agent, is_down: false.into() }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn key(&self) -> &str {
        &self.key
    }

    /// Where functions find cumulog.
    pub fn server_url(&self) -> &str {
        &self.server_url
    }

    pub(super) fn server_port(&self) -> &str {
        self.server_url.rsplit(':').next().unwrap_or_default()
    }

    pub(super) fn set_down(&self, is_down: bool) {
        self.is_down.store(is_down, Ordering::SeqCst);
    }

    /// Fails where a connection would wait in vain.
    pub(super) fn address(&self) -> Result<SocketAddr> {
        ensure!(!self.is_down.load(Ordering::SeqCst), "ministack is not running; cumulog's log says why");
        Ok(self.address)
    }

    pub(super) fn is_answering(&self) -> bool {
        let request = self.agent.get(format!("{}/_ministack/health", self.url())).header(KEY_HEADER, &self.key);
        request.config().timeout_global(Some(HEALTH_PATIENCE)).build().call().is_ok()
    }

    /// A call in the Query protocol.
    pub(super) fn query(&self, scope: &Scope, service: &str, action: &str, fields: &[(&str, &str)]) -> Result<Reply> {
        let mut form = form_urlencoded::Serializer::new(String::new());
        let form = form.append_pair("Action", action).extend_pairs(fields).finish();
        self.send(scope, service, Request::post("/").header("content-type", "application/x-www-form-urlencoded"), &form)
    }

    /// A call in the JSON protocol.
    pub(super) fn targeted(&self, scope: &Scope, service: &str, target: &str, input: &Value) -> Result<Reply> {
        let request = Request::post("/").header("content-type", "application/x-amz-json-1.1");
        self.send(scope, service, request.header("x-amz-target", target), &input.to_string())
    }

    /// The output of a call in the JSON protocol. It is null if the service refuses the call.
    pub(super) fn json(&self, scope: &Scope, service: &str, target: &str, input: &Value) -> Result<Value> {
        let reply = self.targeted(scope, service, target, input)?;
        ensure!(reply.status < 500, "{target} has failed with status {}", reply.status);
        Ok(if reply.is_success() { serde_json::from_str(&reply.body)? } else { Value::Null })
    }

    /// A call in the REST protocol with JSON. A null stands for no body.
    pub(super) fn rest(&self, scope: &Scope, service: &str, method: &str, path: &str, input: &Value) -> Result<Value> {
        let request = Request::builder().method(method).uri(path).header("content-type", "application/json");
        let reply =
            self.send(scope, service, request, &if input.is_null() { String::new() } else { input.to_string() })?;
        let output: Value = serde_json::from_str(&reply.body).unwrap_or_default();
        ensure!(reply.is_success(), "{method} {path}: {}", output["message"].as_str().unwrap_or("it was refused"));
        Ok(output)
    }

    /// A read in either REST protocol. `path` is percent-encoded.
    pub(super) fn get(&self, scope: &Scope, service: &str, path: &str, fields: &[(&str, &str)]) -> Result<Reply> {
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        self.send(scope, service, Request::get(format!("{path}?{query}")), "")
    }

    /// `path` is percent-encoded.
    pub(super) fn s3(&self, scope: &Scope, method: &str, path: &str, body: &str) -> Result<Reply> {
        self.send(scope, "s3", Request::builder().method(method).uri(path), body)
    }

    fn send(&self, scope: &Scope, service: &str, request: ureq::http::request::Builder, body: &str) -> Result<Reply> {
        let url = format!("http://{}{}", self.address()?, request.uri_ref().context("the path is misshapen")?);
        let request = request.uri(url).header(KEY_HEADER, &self.key);
        let mut response =
            self.agent.run(request.header("authorization", authorization(scope, service)).body(body)?)?;
        let body = response.body_mut().with_config().limit(LARGEST_ANSWER).read_to_string()?;
        Ok(Reply { status: response.status().as_u16(), body })
    }
}

/// Other emulators take the account, the region and the service from this header, and check no signature.
pub fn authorization(Scope { account, region }: &Scope, service: &str) -> String {
    let scope = format!("{account}/20100515/{region}/{service}/aws4_request");
    format!("AWS4-HMAC-SHA256 Credential={scope}, SignedHeaders=host, Signature=0")
}

impl Reply {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn succeeded(self) -> Result<Reply> {
        ensure!(self.is_success(), "{}", self.message());
        Ok(self)
    }

    /// The message of an error.
    pub fn message(&self) -> String {
        text_in(&self.body, "Message").unwrap_or_else(|| format!("ministack answered with status {}", self.status))
    }
}

/// The contents of the outermost elements with this name, as XML.
pub(super) fn elements(xml: &str, name: &str) -> Vec<String> {
    let (mut reader, mut found) = (Reader::from_str(xml), Vec::new());
    loop {
        match reader.read_event() {
            Ok(Event::Start(start)) if start.name().into_inner() == name => {
                found.extend(reader.read_text(start.name()).map(|inner| inner.into_inner().into_owned()));
            }
            Ok(Event::Empty(empty)) if empty.name().into_inner() == name => found.push(String::new()),
            Ok(Event::Eof) | Err(_) => return found,
            Ok(_) => {}
        }
    }
}

/// The text of the first element with this name.
pub(super) fn text_in(xml: &str, name: &str) -> Option<String> {
    Some(unescape(elements(xml, name).first()?).ok()?.into_owned())
}
