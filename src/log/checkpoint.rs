//! The head of a timeline in a file, so that a start need not fold the whole log.
//!
//! It is only a cache. Its bytes follow the shape of the projections, so only the build that wrote it reads it.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};

use super::disk::Disk;
use super::index::Index;
use super::{Log, Timeline, codec, files};
use crate::state::{Stack, State};

const FILE: &str = "checkpoint";
/// The most that a start after a kill has to fold.
const EVENTS_BETWEEN_CHECKPOINTS: usize = 400_000;
/// A shorter log is folded in a few milliseconds, and is then checked in full on every start.
const EVENTS_WORTH_A_CHECKPOINT: usize = 2000;
const STACKS_PER_PART: usize = 64;
const THREADS: usize = 4;
const NO_LIMIT: usize = usize::MAX / 2;

/// A line that tells this build from any other.
static BUILD: LazyLock<Option<String>> = LazyLock::new(|| {
    let program = std::env::current_exe().and_then(fs::metadata).ok()?;
    let written = program.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH).ok()?;
    Some(format!("cumulog {} {} {}\n", env!("CARGO_PKG_VERSION"), program.len(), written.as_nanos()))
});

impl Timeline {
    /// For a flushed timeline. The work is done on a thread of its own.
    pub fn checkpoint_if_due(&self) {
        let is_due = |done: usize| self.work >= done + EVENTS_BETWEEN_CHECKPOINTS;
        if !self.is_in_memory() && self.store.checkpointed.try_lock().is_ok_and(|done| is_due(*done)) {
            let timeline = self.clone();
            let thread = std::thread::Builder::new().name("checkpoint".into());
            if let Err(error) = thread.spawn(move || timeline.checkpoint_after(EVENTS_BETWEEN_CHECKPOINTS)) {
                tracing::warn!("cannot begin a checkpoint: {error}");
            }
        }
    }

    /// Readies the next start. For a flushed timeline that will not be used again.
    pub fn close(&self) {
        self.checkpoint_after(EVENTS_WORTH_A_CHECKPOINT);
        if let Log::Disk(disk) = &self.store.log
            && self.work >= EVENTS_WORTH_A_CHECKPOINT
            && let Err(error) = disk.close()
        {
            tracing::warn!("cannot tidy the data directory, so the next start will be slower: {error:#}");
        }
    }

    fn checkpoint_after(&self, events: usize) {
        let Log::Disk(disk) = &self.store.log else { return };
        let mut done = self.store.checkpointed.lock().unwrap_or_else(PoisonError::into_inner);
        if self.work < *done + events {
            return;
        }
        *done = self.work;
        let path = disk.file(FILE);
        let written = files::write_atomically(&path, |file| {
            file.write_all(build()?)?;
            encode(file, &self.index, &self.state)
        });
        if let Err(error) = written {
            tracing::warn!("cannot write {}, so the next start will be slower: {error:#}", path.display());
        }
    }
}

pub(super) fn read(log: &Log) -> Option<(Index, State)> {
    let Log::Disk(disk) = log else { return None };
    // Now, as the program's file may be replaced while the server runs.
    LazyLock::force(&BUILD);
    read_from(disk).unwrap_or_else(|error| {
        let path = disk.file(FILE);
        tracing::warn!("folding the whole log, as {} is of no use: {error:#}", path.display());
        // If the log has lost commits, their numbers are about to mean something else.
        let _ = fs::remove_file(path);
        None
    })
}

fn read_from(disk: &Disk) -> Result<Option<(Index, State)>> {
    let mut file = match File::open(disk.file(FILE)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        file => BufReader::new(file?),
    };
    let build = build()?;
    ensure!(file.fill_buf()?.starts_with(build), "another build of cumulog wrote it");
    file.consume(build.len());
    let (index, state) = decode(file)?;
    ensure!(state.commit <= disk.last()?, "it is ahead of the log");
    Ok(Some((index, state)))
}

/// Parts, each after its length: all but the stacks, and then a few stacks at a time, to be decoded side by side.
pub(super) fn encode(to: &mut impl Write, index: &Index, state: &State) -> Result<()> {
    let mut write = |part: Vec<u8>| to.write_all(&(part.len() as u64).to_be_bytes()).and_then(|()| to.write_all(&part));
    let stacks: Vec<_> = state.stacks.all().collect();
    write(codec::seal(&(index, State { stacks: state.stacks.emptied(), ..state.clone() }, stacks.len()))?)?;
    stacks.chunks(STACKS_PER_PART).try_for_each(|stacks| Ok(write(codec::seal(&stacks)?)?))
}

pub(super) fn decode(from: impl BufRead + Send) -> Result<(Index, State)> {
    let (from, mut first) = (Mutex::new(from), Vec::new());
    read_part(&from, &mut first)?;
    let decode_stacks = || {
        let (mut stacks, mut part) = (Vec::new(), Vec::new());
        while read_part(&from, &mut part)? {
            stacks.extend(codec::unseal::<Vec<Arc<Stack>>, NO_LIMIT>(&part)?);
        }
        anyhow::Ok(stacks)
    };
    std::thread::scope(|scope| {
        let threads = [(); THREADS].map(|()| scope.spawn(decode_stacks));
        let (index, mut state, count) = codec::unseal::<(Index, State, usize), NO_LIMIT>(&first)?;
        for thread in threads {
            let stacks = thread.join().ok().context("reading it hit a bug")??;
            stacks.into_iter().for_each(|stack| state.stacks.insert(stack));
        }
        ensure!(state.stacks.all().count() == count, "it is cut off");
        Ok((index, state))
    })
}

/// False at the end. The buffer is used again, as touching new memory is half the cost of a start.
fn read_part(from: &Mutex<impl BufRead>, part: &mut Vec<u8>) -> Result<bool> {
    let (mut from, mut length) = (from.lock().unwrap_or_else(PoisonError::into_inner), [0; 8]);
    part.clear();
    if from.fill_buf()?.is_empty() {
        return Ok(false);
    }
    from.read_exact(&mut length)?;
    from.by_ref().take(u64::from_be_bytes(length)).read_to_end(part)?;
    Ok(true)
}

fn build() -> Result<&'static [u8]> {
    BUILD.as_deref().map(str::as_bytes).context("the program's own file cannot be found")
}
