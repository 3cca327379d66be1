//! Runs a recording again, one step at a time, so that concurrent requests interleave exactly as they did.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use axum::extract::Request;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Router};
use serde::Serialize;
use tokio::task::JoinHandle;

use super::comparison::{Mismatch, compare};
use super::explainer::Explainer;
use super::script::{Cue, Script};
use super::{Exchange, Line, RecordedResponse, Remarks, Replayed, bodies_path, panicked, read_line, run};
use crate::engine::Environment;
use crate::events::Text;
use crate::history::sharing::copy_objects;
use crate::log::{Blobs, Compaction, Log, Timeline};
use crate::runtime::{Mode, RequestTrace, Runtime, Settings};

const CIRCUMSTANTIAL: &str = "This came of the storage, the load or a slow client, and is not replayed.";

pub struct Replay {
    /// It runs in memory, from the state that the recording began with.
    pub runtime: Runtime,
    path: PathBuf,
    file: File,
    script: Script,
    explainer: Option<Explainer>,
}

#[derive(Serialize)]
pub struct Outcome {
    /// How many requests the recording holds.
    pub recorded: usize,
    /// They are in the order in which they were answered. If there are mismatches, they are those of the last one.
    pub replayed: Vec<Replayed>,
    pub mismatches: Vec<Mismatch>,
    pub is_cut_off: bool,
}

/// A request that has begun.
struct Running {
    trace: Arc<RequestTrace>,
    response: JoinHandle<Response>,
    number: u64,
    action: Text,
    recorded: RecordedResponse,
}

impl Replay {
    pub fn open(path: &Path) -> Result<Replay> {
        let open = || {
            let file = File::open(path)?;
            let mut script = Script::read(BufReader::with_capacity(1 << 16, &file))?;
            // An upload that was refused for want of room is passed over, so the store needs no limit of its own.
            let blobs =
                if script.header.has_data_directory { Blobs::temporary()? } else { Blobs::in_memory(usize::MAX) };
            let environment = Environment::new(script.header.behaviour.clone(), blobs);
            let beside = Blobs::in_folder(&bodies_path(path));
            for landmark in &script.landmarks {
                let copied = copy_objects(&landmark.state, &beside, &environment.blobs);
                copied.with_context(|| format!("in {}", bodies_path(path).display()))?;
            }
            let empty = Timeline::load(Log::in_memory())?;
            let timeline = empty.rebuilt(Compaction::default(), &script.landmarks, script.header.commit)?;
            let storage_faults = std::mem::take(&mut script.storage_faults);
            let mode = Mode::Replaying { clock: script.header.time.0.into(), storage_faults };
            let runtime = Runtime::start(timeline, environment, Settings { mode, ..Settings::default() })?;
            anyhow::Ok(Replay { runtime, path: path.to_owned(), file, script, explainer: None })
        };
        open().with_context(|| cannot_replay(path))
    }

    /// Has the replay work out what came of each request, which takes time and memory.
    pub fn explained(self) -> Replay {
        let earlier = self.script.landmarks.iter().map(|landmark| &*landmark.state);
        Replay { explainer: Some(Explainer::new(self.script.header.commit, earlier)), ..self }
    }

    pub fn request_count(&self) -> usize {
        self.script.requests.len()
    }

    /// Stops at the first answer that differs, or once the first `until` requests are answered.
    pub async fn run(mut self, routes: Router, until: Option<usize>, on_answer: impl Fn()) -> Result<Outcome> {
        let (recorded, is_cut_off) = (self.request_count(), self.script.is_cut_off);
        let mut outcome = Outcome { recorded, replayed: Vec::new(), mismatches: Vec::new(), is_cut_off };
        let (mut running, mut has_begun, mut unanswered) = (BTreeMap::new(), vec![false; recorded], until);
        for cue in std::mem::take(&mut self.script.cues) {
            if unanswered == Some(0) || !outcome.mismatches.is_empty() {
                break;
            }
            let index = match cue {
                Cue::Request(index) => index,
                Cue::InternalCommand(command) => {
                    // What comes of it shows in the answers that follow.
                    let _ = self.runtime.replay_internal(*command).await;
                    self.catch_up(None)?;
                    continue;
                }
            };
            let failed = |path: &Path| format!("{}: request {}", cannot_replay(path), index + 1);
            let mut request: Running = match running.remove(&index) {
                None if has_begun[index] => continue,
                None => self.begin(index, &routes).await.with_context(|| failed(&self.path))?,
                Some(request) => Running::resumed(request),
            };
            has_begun[index] = true;
            let response = tokio::select! {
                response = &mut request.response => Some(response.unwrap_or_else(panicked)),
                () = request.trace.paused() => None,
            };
            self.catch_up(Some(request.number))?;
            let Some(mut response) = response else {
                running.insert(index, request);
                continue;
            };
            let Running { number, action, recorded, .. } = request;
            let (status, commit) = (response.status().as_u16(), self.runtime.state().commit);
            outcome.replayed.push(Replayed { number, action, status, commit, explanation: None });
            if let Some(explainer) = &mut self.explainer {
                explainer.note_answer(number, status, response.extensions_mut().remove());
            }
            outcome.mismatches = compare(&recorded, response).await.with_context(|| failed(&self.path))?;
            unanswered = unanswered.map(|count| count - usize::from(until.is_some_and(|until| index < until)));
            on_answer();
        }
        running.values().for_each(|request| request.response.abort());
        if let Some(explainer) = self.explainer {
            explainer.explain(&self.runtime.state(), &mut outcome.replayed);
        }
        Ok(outcome)
    }

    fn catch_up(&mut self, request: Option<u64>) -> Result<()> {
        let Some(explainer) = &mut self.explainer else { return Ok(()) };
        explainer.catch_up(&self.runtime.timeline(), request)
    }

    async fn begin(&self, index: usize, routes: &Router) -> Result<Running> {
        let Exchange { number, action, method, uri, headers, body, body_error, inputs, is_circumstantial, answer } =
            self.read(index)?;
        let (bodies, trace) = (bodies_path(&self.path), RequestTrace::recorded(inputs));
        if is_circumstantial {
            let (status, headers) = (StatusCode::from_u16(answer.status)?, answer.headers.parse()?);
            let remarks = Extension(Remarks { message: Some(CIRCUMSTANTIAL.to_owned()), ..Remarks::default() });
            let response = (status, headers, remarks, answer.body.body(&bodies, None)?).into_response();
            return Ok(Running { response: tokio::spawn(async { response }), trace, number, action, recorded: answer });
        }
        body.check(&bodies).await?;
        let mut request = Request::builder().method(&*method).uri(uri).body(body.body(&bodies, body_error)?)?;
        *request.headers_mut() = headers.parse()?;
        Ok(Running { response: run(routes, &trace, request), trace, number, action, recorded: answer })
    }

    fn read(&self, index: usize) -> Result<Exchange> {
        let (place, mut file) = (&self.script.requests[index], &self.file);
        let mut line = vec![0; (place.end - place.start) as usize];
        file.seek(SeekFrom::Start(place.start))?;
        file.read_exact(&mut line)?;
        match read_line(&line).context("it is damaged")? {
            Line::Request(exchange) => Ok(exchange),
            _ => bail!("the file has changed"),
        }
    }
}

impl Running {
    fn resumed(self) -> Running {
        self.trace.resume();
        self
    }
}

fn cannot_replay(path: &Path) -> String {
    format!("cannot replay {}", path.display())
}
