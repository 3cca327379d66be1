//! Where commits, baselines and object bodies are kept, and how any state is found among them.

pub mod archive;
mod blobs;
mod checkpoint;
mod codec;
mod directory;
mod disk;
pub mod files;
mod index;
mod memory;
mod position;
#[cfg(test)]
mod samples;
#[cfg(test)]
pub mod schema;
mod timeline;
mod verify;

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};

pub use blobs::{Blobs, MEMORY_BYTES, Spool, Staged};
pub use codec::{FORMAT, check_format};
#[cfg(test)]
pub use codec::{decode, encode};
pub use directory::Directory;
pub use position::{Position, SnapshotName};
pub use timeline::{Landmark, Timeline};

use crate::events::{Commit, CommitNumber, Event, HistoryEvent};
use crate::state::State;

/// Where every history begins.
const EMPTY: CommitNumber = CommitNumber(0);

type Commits<'a> = Box<dyn Iterator<Item = Result<Arc<Commit>>> + 'a>;

/// One writer appends, and anyone reads. Dropping history makes a new log, so a reader never sees a commit vanish.
pub enum Log {
    Memory(memory::Memory),
    Disk(disk::Disk),
}

impl Log {
    pub fn in_memory() -> Log {
        Log::Memory(memory::Memory::default())
    }

    pub fn open(path: &Path) -> Result<Log> {
        let disk = Directory::claim(path).and_then(disk::Disk::open);
        disk.map(Log::Disk).with_context(|| format!("cannot open the data directory {}", path.display()))
    }

    /// From here on no commit number is missing. Before it there are only baselines.
    fn floor(&self) -> CommitNumber {
        match self {
            Log::Memory(memory) => memory.floor,
            Log::Disk(disk) => disk.floor,
        }
    }

    /// An empty log, which takes the place of this one when it is first flushed.
    fn successor(&self, floor: CommitNumber) -> Result<Log> {
        match self {
            Log::Memory(_) => Ok(Log::Memory(memory::Memory::starting_at(floor))),
            Log::Disk(disk) => disk.successor(floor).map(Log::Disk).with_context(|| self.cannot("write to")),
        }
    }

    /// The commit is durable only after [`Log::flush`].
    fn append(&self, commit: Arc<Commit>) -> Result<()> {
        match self {
            Log::Memory(memory) => memory.append(commit),
            Log::Disk(disk) => disk.append(&commit).with_context(|| self.cannot("write to"))?,
        }
        Ok(())
    }

    fn flush(&self, head: CommitNumber) -> Result<()> {
        match self {
            Log::Memory(_) => Ok(()),
            Log::Disk(disk) => disk.flush(head).with_context(|| self.cannot("write to")),
        }
    }

    /// Goes before the commit that loads it.
    fn put_baseline(&self, number: CommitNumber, state: &Arc<State>) -> Result<()> {
        match self {
            Log::Memory(memory) => memory.put_baseline(number, state.clone()),
            Log::Disk(disk) => disk.put_baseline(number, state).with_context(|| self.cannot("write to"))?,
        }
        Ok(())
    }

    fn baseline(&self, number: CommitNumber) -> Result<State> {
        let baseline = match self {
            Log::Memory(memory) => memory.baseline(number).ok_or_else(|| anyhow!("commit {number} has no baseline")),
            Log::Disk(disk) => disk.baseline(number),
        };
        baseline.with_context(|| self.cannot("read"))
    }

    /// Those of these commits that the log holds, oldest first.
    fn range(&self, numbers: RangeInclusive<CommitNumber>) -> Commits<'_> {
        match self {
            _ if numbers.is_empty() => Box::new(std::iter::empty()),
            Log::Memory(memory) => Box::new(memory.range(numbers).map(Ok)),
            Log::Disk(disk) => Box::new(disk.range(numbers).map(|commit| commit.with_context(|| self.cannot("read")))),
        }
    }

    fn missing(&self, number: CommitNumber) -> anyhow::Error {
        anyhow!("it is damaged: commit {number} is missing").context(self.cannot("read"))
    }

    fn cannot(&self, verb: &str) -> String {
        match self {
            Log::Memory(_) => format!("cannot {verb} the log"),
            Log::Disk(disk) => format!("cannot {verb} the data directory {}", disk.directory.name.display()),
        }
    }
}

fn next(number: CommitNumber) -> CommitNumber {
    CommitNumber(number.0.saturating_add(1))
}

fn loads_baseline(commit: &Commit) -> bool {
    matches!(commit.events.first(), Some(Event::History(HistoryEvent::BaselineLoaded)))
}
