//! The check that state is the fold of the log, and that every stored form gives back what went in.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::memory::Memory;
use super::{EMPTY, Log, Timeline, archive, checkpoint, codec, loads_baseline};
use crate::state::State;

impl Timeline {
    /// Encodes every commit, decodes it, folds from nothing and compares. Gives the number of commits.
    pub fn verify(&self) -> Result<usize> {
        let (copy, mut count) = (Log::Memory(Memory::starting_at(self.store.log.floor())), 0);
        for commit in self.commits_after(EMPTY) {
            let commit = commit?;
            let stored = codec::encode(&commit)?;
            let decoded = codec::decode(&stored).with_context(|| format!("commit {} cannot be read", commit.number))?;
            ensure!(decoded == *commit, "commit {} changes when it is stored", commit.number);
            if loads_baseline(&commit) {
                let baseline = through_baseline(&self.store.log.baseline(commit.number)?)?;
                copy.put_baseline(commit.number, &Arc::new(baseline))?;
            }
            copy.append(Arc::new(decoded))?;
            count += 1;
        }
        let folded = Timeline::load(copy)?;
        ensure!(folded.index == self.index, "the snapshots are not the fold of the log");
        ensure!(folded.state == self.state, "the state is not the fold of the log");
        for snapshot in self.snapshots() {
            let is_same = folded.state_at(snapshot.commit)? == self.state_at(snapshot.commit)?;
            ensure!(is_same, "the snapshot {} is not the fold of the log", snapshot.name);
        }
        ensure!(through_baseline(&self.state)? == *self.state, "the state changes when it is stored as a baseline");
        let mut bytes = Vec::new();
        checkpoint::encode(&mut bytes, &self.index, &self.state)?;
        let (_, state) = checkpoint::decode(&*bytes).context("the state cannot be read from a checkpoint")?;
        ensure!(state == *self.state, "the state changes when it is stored as a checkpoint");
        Ok(count)
    }
}

fn through_baseline(state: &State) -> Result<State> {
    let mut bytes = Vec::new();
    archive::write_baseline(&mut bytes, state).context("the state cannot be stored as a baseline")?;
    archive::read_baseline(&*bytes)
}
