//! A session as lines of JSON, with every input that it takes to run the session again.
//!
//! `migrations/` describes the lines.

mod comparison;
mod explainer;
mod listing;
mod payload;
mod recorder;
mod replay;
mod script;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use axum::Router;
use axum::extract::Request;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
pub use comparison::Mismatch;
pub use listing::{Explanation, Mark, Replayed};
use payload::Payload;
pub use recorder::Recorder;
pub use replay::{Outcome, Replay};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::task::JoinHandle;
use tower::ServiceExt;

use crate::engine::Behaviour;
use crate::events::{CommitNumber, Scope, Text, Time, is_default};
use crate::runtime::{Inputs, RecordedCommand, RequestTrace, StorageFault};
use crate::state::State;

const FORMAT_NAME: &str = "cumulog recording";

/// Marks a response that came of the server's circumstances and not of its state: its disk, its load or a slow client.
#[derive(Clone, Copy)]
pub struct Circumstance;

/// What the server knew of a request besides its answer. In a replay it comes with the response.
#[derive(Clone, Default)]
pub struct Remarks {
    pub scope: Option<Scope>,
    pub stack: Option<Text>,
    pub error: Option<&'static str>,
    /// The secrets that only the refused request held are masked in it.
    pub message: Option<String>,
    /// A fault has failed it.
    pub is_struck: bool,
}

/// The first line.
#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u64,
    time: Time,
    /// The last commit before the recording began.
    commit: CommitNumber,
    behaviour: Behaviour,
    /// With one, an object may be larger.
    #[serde(default)]
    has_data_directory: bool,
}

/// A replay first reads each request only as far as its place in the order, hence the parameter.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Line<R = Box<Exchange>> {
    /// A state from before the recording: the one that it began with, a snapshot, or one that a request went back to.
    Baseline {
        snapshot: Option<Text>,
        state: Box<State>,
    },
    Request(R),
    #[serde(rename = "chore")]
    InternalCommand(RecordedCommand),
    #[serde(rename = "storage_fault")]
    StorageFault {
        turn: u64,
        fault: StorageFault,
    },
    /// The server stopped cleanly, with every request answered.
    End {},
}

fn read_line<R: DeserializeOwned>(bytes: &[u8]) -> Result<Line<R>> {
    Ok(serde_json::from_str(str::from_utf8(bytes)?)?)
}

#[derive(Serialize, Deserialize)]
struct Exchange {
    /// Counts from 1, in the order of the answers.
    number: u64,
    action: Text,
    method: String,
    uri: String,
    headers: Headers,
    body: Payload,
    /// Why the body ended early, if it did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    body_error: Option<String>,
    inputs: Inputs,
    /// The answer came of [`Circumstance`], and the request changed nothing. A replay passes over it.
    #[serde(default, skip_serializing_if = "is_default")]
    is_circumstantial: bool,
    answer: RecordedResponse,
}

#[derive(Serialize, Deserialize)]
struct RecordedResponse {
    status: u16,
    headers: Headers,
    body: Payload,
}

/// Each byte of a value stands as the character with its number, as values need not be UTF-8.
#[derive(Serialize, Deserialize)]
struct Headers(Vec<(String, String)>);

impl Headers {
    fn of(headers: &HeaderMap) -> Headers {
        let text = |value: &HeaderValue| value.as_bytes().iter().copied().map(char::from).collect();
        Headers(headers.iter().map(|(name, value)| (name.to_string(), text(value))).collect())
    }

    fn parse(&self) -> Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        for (name, value) in &self.0 {
            let bytes = value.chars().map(u8::try_from).collect::<Result<Vec<u8>, _>>()?;
            headers.try_append(HeaderName::try_from(name)?, HeaderValue::try_from(bytes)?)?;
        }
        Ok(headers)
    }
}

/// Beside the recording: large and binary bodies, and the objects of its baselines, each under its hash.
fn bodies_path(recording: &Path) -> PathBuf {
    recording.with_added_extension("bodies")
}

/// Runs the request on a task of its own, so that a panic costs only this answer.
fn run(routes: &Router, trace: &Arc<RequestTrace>, request: Request) -> JoinHandle<Response> {
    let answer = routes.clone().oneshot(request);
    tokio::spawn(trace.around(async { answer.await.into_response() }))
}

fn panicked(_: tokio::task::JoinError) -> Response {
    (StatusCode::INTERNAL_SERVER_ERROR, "cumulog hit a bug. Its log has the details.").into_response()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::formats::schema::{self, Encoding};

    /// A recording's baseline is the state that an export holds too.
    type Stored = (Header, Line, crate::log::Baseline);

    #[test]
    fn recordings_and_baselines_have_the_frozen_types() {
        schema::assert_frozen::<Stored>(Encoding::Json);
    }

    #[test]
    #[ignore = "it rewrites the types of the newest format"]
    fn write_the_format_of_recordings_and_baselines() {
        schema::freeze::<Stored>(Encoding::Json);
    }
}
