//! From the flags of `serve` to a running writer.

use std::sync::Arc;

use anyhow::{Result, anyhow};

use super::ServeOptions;
use crate::engine::Environment;
use crate::history::recording::Recorder;
use crate::history::sharing;
use crate::log::{Blobs, Log, Timeline};
use crate::runtime::{Chore, Mode, Runtime};

pub async fn start(options: &ServeOptions) -> Result<(Runtime, Option<Arc<Recorder>>)> {
    let directory = options.data_dir.as_deref();
    let mut timeline = Timeline::load(directory.map_or_else(|| Ok(Log::in_memory()), Log::open)?)?;
    let blobs = directory.map_or_else(|| Ok(Blobs::default()), Blobs::open)?;
    if let Some(source) = &options.from {
        timeline = sharing::start_from(source, timeline, &blobs)?;
    }
    let was_busy = timeline.state.stacks.busy().next().is_some() || timeline.state.stack_sets.busy().next().is_some();
    let environment = Environment { behaviour: options.behaviour(), blobs: blobs.into(), ..Environment::default() };
    let recorder = options.record.as_ref().map(|path| Recorder::begin(path, &timeline, &environment).map(Arc::new));
    let recorder = recorder.transpose()?;
    // Only now does what --from brought count, so a start that fails leaves the data directory empty.
    timeline.flush()?;
    let mode = recorder.clone().map_or(Mode::Live, |recorder| Mode::Recording(recorder));
    let seed = options.seed.unwrap_or_else(|| uuid::Uuid::new_v4().as_u64_pair().0);
    let runtime = Runtime::start(timeline, environment, options.outside(), seed, mode)?;
    if was_busy {
        runtime.do_chore(Chore::Resume).await.map_err(|refusal| anyhow!(refusal.message))?;
    }
    Ok((runtime, recorder))
}
