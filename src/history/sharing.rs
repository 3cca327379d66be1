//! Carrying a state, with its objects, from one server to another.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use crate::events::{CommitNumber, ControlEvent, Event, Hash};
use crate::log::{Blobs, Compaction, Landmark, Log, MEMORY_BYTES, SnapshotName, Staged, Timeline, archive, damaged};
use crate::runtime::wall_clock;
use crate::state::State;

/// This bounds all the objects in one import to a data directory.
const MOST_BYTES_ON_DISK: u64 = 64 << 30;
const MOST_OBJECTS: usize = 1_000_000;

/// An export that has been read and checked. Its objects go when it does, unless they are kept.
pub struct Imported {
    pub name: Option<SnapshotName>,
    pub state: State,
    pub objects: Vec<Arc<Staged>>,
}

pub fn export(to: impl Write, name: Option<SnapshotName>, state: &State, blobs: &Blobs) -> Result<()> {
    let mut archive = archive::ArchiveWriter::begin(to, name, &state.pruned())?;
    for hash in objects_of(state) {
        let (size, body) = blobs.reader(hash)?;
        archive.object(hash, size, body)?;
    }
    archive.end()
}

/// `blobs` is the store that the objects are meant for.
pub fn import(from: impl BufRead, blobs: &Blobs) -> Result<Imported> {
    let most_bytes = if blobs.is_in_memory() { MEMORY_BYTES as u64 } else { MOST_BYTES_ON_DISK };
    let (mut objects, mut room) = (BTreeMap::new(), most_bytes);
    let archive::Archived { name, state } = archive::read(from, |hash, size, body| {
        room =
            room.checked_sub(size).with_context(|| format!("its objects take more than {} GiB", most_bytes >> 30))?;
        ensure!(objects.len() < MOST_OBJECTS, "it has more than {MOST_OBJECTS} objects");
        objects.insert(hash, stage(blobs, hash, body)?);
        Ok(())
    })?;
    if let Some(counted) = state.unsound_counter() {
        bail!("it is damaged: its count of {counted} is out of range");
    }
    let take = |hash| objects.remove(&hash).with_context(|| format!("it is damaged: the object {hash} is missing"));
    let objects = objects_of(&state).into_iter().map(take).collect::<Result<_>>()?;
    Ok(Imported { name, state, objects })
}

/// Fills an empty timeline from an export, or with the present and the snapshots of a data directory.
///
/// The source stays as it is. The result takes the place of `empty` when it is first flushed.
pub fn start_from(source: &Path, empty: Timeline, blobs: &Blobs) -> Result<Timeline> {
    let start = || {
        ensure!(
            empty.head() == CommitNumber(0),
            "the data directory already has a history; leave out --from, or use `cumulog snapshot import`"
        );
        let landmarks = if source.is_dir() { from_directory(source, blobs)? } else { from_export(source, blobs)? };
        let Some(Landmark { state: present, .. }) = landmarks.last() else { return Ok(empty) };
        let mut timeline = empty.rebuilt(Compaction::default(), &landmarks, present.commit)?;
        // Before there is a writer, whose first act would be to time out all that was waiting.
        let now = wall_clock() + present.control.clock_offset;
        let generation = present.control.generation.saturating_add(1);
        let events = vec![present.shift_to(now), Event::Control(ControlEvent::GenerationBegan { generation })];
        timeline.append_own("StartFrom", now, events)?;
        Ok(timeline)
    };
    start().with_context(|| format!("cannot start from {}", source.display()))
}

/// Copies the objects that the state refers to and `to` lacks.
pub fn copy_objects(state: &State, from: &Blobs, to: &Blobs) -> Result<()> {
    objects_of(state).into_iter().filter(|hash| !to.contains(*hash)).try_for_each(|hash| copy_object(hash, from, to))
}

fn copy_object(hash: Hash, from: &Blobs, to: &Blobs) -> Result<()> {
    let staged = to.stage(from.reader(hash)?.1)?;
    ensure!(staged.hash == hash, damaged(hash));
    Ok(to.keep([&*staged])?)
}

fn from_export(path: &Path, blobs: &Blobs) -> Result<Vec<Landmark>> {
    let Imported { name, state, objects } = import(BufReader::with_capacity(1 << 16, File::open(path)?), blobs)?;
    blobs.keep(objects.iter().map(Arc::as_ref))?;
    let state = Arc::new(State { commit: CommitNumber(1), ..state });
    Ok(vec![Landmark { snapshot: name.map(|name| name.0), state }])
}

fn from_directory(path: &Path, blobs: &Blobs) -> Result<Vec<Landmark>> {
    let source = Timeline::load(Log::copy_of(path)?)?;
    let landmarks = source.pruned_landmarks(&Compaction::default())?;
    let objects: BTreeSet<_> = landmarks.iter().flat_map(|landmark| landmark.state.blobs()).collect();
    objects.into_iter().try_for_each(|hash| copy_object(hash, &Blobs::read_only(path), blobs))?;
    Ok(landmarks)
}

fn stage(blobs: &Blobs, hash: Hash, body: impl Read) -> Result<Arc<Staged>> {
    let staged = blobs.stage(body)?;
    ensure!(staged.hash == hash, "its object {hash} is damaged; export it again");
    Ok(staged)
}

fn objects_of(state: &State) -> BTreeSet<Hash> {
    state.blobs().collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn import_with(pointer: &str, count: u64) -> Result<Imported> {
        let mut state = State::default();
        state.control.faults.insert(crate::events::FaultId(7), Arc::default());
        state.control.last_fault.0 = 7;
        let (mut edited, mut bytes, blobs) = (json!(state), Vec::new(), Blobs::default());
        *edited.pointer_mut(pointer).unwrap() = count.into();
        export(&mut bytes, None, &serde_json::from_str(&edited.to_string())?, &blobs)?;
        import(&*bytes, &blobs)
    }

    #[test]
    fn a_counter_that_would_repeat_a_number_or_overflow_is_refused() {
        assert_eq!(import_with("/control/last_fault", 9).unwrap().state.control.last_fault.0, 9);
        for (pointer, count, counted) in [
            ("/control/last_fault", 6, "faults"),
            ("/control/last_fault", u64::MAX, "faults"),
            ("/inventory/last_key", u64::MAX, "resources"),
        ] {
            let error = import_with(pointer, count).err().unwrap().to_string();
            assert_eq!(error, format!("it is damaged: its count of {counted} is out of range"));
        }
    }
}
