//! Runs the engine: one writer that decides and appends, timers, outside calls, and the published state.
//!
//! | File | Job |
//! |---|---|
//! | `reads`, `past` | What a request sees: the published state, or an earlier one |
//! | `writes`, `queue`, `writer`, `turn` | The way of a decision to the writer, into the log, and back |
//! | `command`, `internal`, `timers` | The decisions that no client asked for |
//! | `requested_call`, `calls`, `outside`, `serverless`, `guard` | Calls to Lambda, S3, the SAM translator and Guard |
//! | `python` | Finds a Python for the translator or the backend |
//! | `history`, `compaction`, `sweep`, `holds` | Snapshots and restores, dropping history, and freeing objects |
//! | `backend` | Keeping a backend's resources and data in step with the log |
//! | `mode`, `trace` | What a recording takes from the runtime, and what a replay gives back |

mod backend;
mod calls;
mod command;
mod compaction;
mod errors;
mod guard;
mod history;
mod holds;
mod internal;
mod mode;
mod outside;
mod past;
pub mod python;
mod queue;
mod reads;
mod requested_call;
mod serverless;
mod shared;
mod sweep;
#[cfg(test)]
mod tests;
mod timers;
mod trace;
mod turn;
mod writer;
mod writes;

use std::sync::Arc;

pub use command::{InternalCommand, RecordedCommand};
pub use errors::{NO_SUCH_POSITION, STORAGE_FAILURE, unreadable};
pub use history::{HistoryChange, HistoryCommand};
pub use holds::ObjectHold;
pub use mode::{Mode, Observer, StorageFault};
pub use outside::Outside;
pub use past::as_of;
use queue::WriterQueue;
pub use queue::{STACK_BYTES, prepare, workers};
pub use serverless::Translator;
use shared::Shared;
pub use shared::{Settings, wall_clock};
pub use trace::{Inputs, RequestStep, RequestTrace};
pub use turn::Requester;
use writer::{BackgroundJob, Writer};

use crate::engine::Environment;
use crate::log::Timeline;

/// A handle to the one writer and what it publishes.
#[derive(Clone)]
pub struct Runtime {
    shared: Arc<Shared>,
    queue: WriterQueue,
}

impl Runtime {
    pub fn start(timeline: Timeline, environment: Environment, settings: Settings) -> anyhow::Result<Runtime> {
        let shared = Arc::new(Shared::new(timeline, environment, settings));
        let (sender, mut jobs) = tokio::sync::mpsc::unbounded_channel();
        let runtime = Runtime { queue: WriterQueue::start(Writer::new(shared.clone(), sender))?, shared };
        let runner = runtime.clone();
        tokio::spawn(async move {
            while let Some(job) = jobs.recv().await {
                tokio::spawn(runner.clone().run_in_background(job));
            }
        });
        Ok(runtime)
    }

    /// Returns once every queued write is flushed and the writer has ended.
    pub async fn stop(&self) {
        match self.backend() {
            Some(backend) => self.close_with_backend(backend).await,
            None => self.queue.close().await,
        }
    }

    pub fn environment(&self) -> &Environment {
        &self.shared.environment
    }

    pub fn is_replaying(&self) -> bool {
        self.shared.is_replaying()
    }

    async fn run_in_background(self, job: BackgroundJob) {
        match job {
            BackgroundJob::Call(_) if self.shared.is_replaying() => {}
            BackgroundJob::Call(call) => self.call_for_operation(call).await,
            BackgroundJob::Sweep { replaced, swept: _swept } => self.sweep(replaced).await,
        }
    }
}
