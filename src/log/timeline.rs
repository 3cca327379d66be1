//! The history up to one commit: the present state, the snapshots, and the way to any earlier state.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, ensure};
use uuid::Uuid;

use super::index::{Index, Snapshot};
use super::{EMPTY, Log, Position, checkpoint, loads_baseline, next};
use crate::events::*;
use crate::state::State;

/// The most that a read of the past has to fold.
const EVENTS_BETWEEN_KEPT_STATES: usize = 2048;

/// Cheap to clone. A clone does not see later commits.
#[derive(Clone)]
pub struct Timeline {
    pub state: Arc<State>,
    pub(super) index: Index,
    pub(super) store: Arc<Store>,
    events_since_kept: usize,
    /// Roughly how many events were folded since the checkpoint that the server started from.
    pub(super) work: usize,
}

/// A state that outlasts the events that led to it.
#[derive(Clone)]
pub struct Landmark {
    pub snapshot: Option<Text>,
    pub state: Arc<State>,
}

pub(super) struct Store {
    pub log: Log,
    /// They share their structure, so each costs only what changed since the one before.
    kept: Mutex<BTreeMap<CommitNumber, Arc<State>>>,
    /// After a start the first fold is a long one, and others had better wait for it than repeat it.
    folding: Mutex<()>,
    /// The `work` that the last checkpoint covers. It is locked while one is being written.
    pub checkpointed: Mutex<usize>,
}

impl Timeline {
    pub fn load(log: Log) -> Result<Timeline> {
        let mut timeline = Timeline::on(log);
        if let Some((index, state)) = checkpoint::read(&timeline.store.log) {
            (timeline.index, timeline.state) = (index, Arc::new(state));
            timeline.keep(&timeline.state);
        }
        let (store, mut head, mut has_baseline) = (timeline.store.clone(), timeline.head(), false);
        for commit in unbroken(&store.log, next(head)..=CommitNumber(u64::MAX)) {
            let commit = commit?;
            ensure!(commit.parent < commit.number, "commit {} is older than its parent", commit.number);
            timeline.index.note(&commit).map_err(|number| store.log.missing(number))?;
            timeline.work += commit.events.len();
            (head, has_baseline) = (commit.number, has_baseline || loads_baseline(&commit));
        }
        timeline.state = timeline.fold_to(head)?;
        timeline.keep(&timeline.state);
        if has_baseline {
            timeline.work += size(&timeline.state);
        }
        Ok(timeline)
    }

    fn on(log: Log) -> Timeline {
        let store = Store { log, kept: Mutex::default(), folding: Mutex::default(), checkpointed: Mutex::new(0) };
        let (state, index) = Default::default();
        Timeline { state, index, store: Arc::new(store), events_since_kept: 0, work: 0 }
    }

    pub fn head(&self) -> CommitNumber {
        self.state.commit
    }

    /// From here on no commit is missing.
    pub fn floor(&self) -> CommitNumber {
        self.store.log.floor()
    }

    pub fn is_in_memory(&self) -> bool {
        matches!(self.store.log, Log::Memory(_))
    }

    /// By name.
    pub fn snapshots(&self) -> impl Iterator<Item = &Snapshot> {
        self.index.snapshots.values()
    }

    pub fn snapshot(&self, name: &str) -> Option<&Snapshot> {
        self.index.snapshots.get(name)
    }

    /// The commit at this position, or why there is none.
    pub fn find(&self, position: &Position) -> Result<CommitNumber, String> {
        match *position {
            Position::Snapshot(ref name) => match self.snapshot(&name.0) {
                Some(snapshot) => Ok(snapshot.commit),
                None => Err(format!("There is no snapshot named {name}.")),
            },
            Position::Commit(number) if number > self.head() => {
                Err(format!("There is no commit {number}: the last one is {}.", self.head()))
            }
            Position::Commit(number) if number == EMPTY || number >= self.store.log.floor() => Ok(number),
            Position::Commit(number) if self.index.branches.contains_key(&number) => Ok(number),
            Position::Commit(number) => Err(format!("Commit {number} was dropped by a compaction or a reset.")),
        }
    }

    /// Oldest first, those of abandoned branches too.
    pub fn commits_after(&self, number: CommitNumber) -> impl Iterator<Item = Result<Arc<Commit>>> {
        unbroken(&self.store.log, next(number)..=self.head())
    }

    /// The state at a commit, if it takes no folding.
    pub fn kept_state(&self, number: CommitNumber) -> Option<Arc<State>> {
        if number == self.head() { Some(self.state.clone()) } else { self.kept().get(&number).cloned() }
    }

    /// For a commit that [`Timeline::find`] gave. It may read the disk.
    pub fn state_at(&self, number: CommitNumber) -> Result<Arc<State>> {
        self.kept_state(number).map_or_else(|| self.fold_to(number), Ok)
    }

    /// The snapshots and the present, oldest first, and with no more than they need.
    pub fn landmarks(&self) -> Result<Vec<Landmark>> {
        let mut names = BTreeMap::from([(self.head(), None)]);
        names.extend(self.snapshots().map(|snapshot| (snapshot.commit, Some(snapshot.name.clone()))));
        names.remove(&EMPTY);
        let landmark = |(number, snapshot)| Ok(Landmark { snapshot, state: Arc::new(self.state_at(number)?.pruned()) });
        names.into_iter().map(landmark).collect()
    }

    /// A timeline of only these landmarks, oldest first. It takes the place of this one when it is first flushed.
    pub fn rebuilt(&self, landmarks: &[Landmark], floor: CommitNumber) -> Result<Timeline> {
        let mut timeline = Timeline::on(self.store.log.successor(floor)?);
        for Landmark { snapshot, state } in landmarks {
            let saved = snapshot.clone().map(|name| HistoryEvent::SnapshotSaved { name });
            let events = [HistoryEvent::BaselineLoaded].into_iter().chain(saved).map(Event::History).collect();
            let cause = own_cause("Baseline", state.time);
            timeline.put_baseline(state.commit, state)?;
            timeline.append(Arc::new(Commit { number: state.commit, parent: EMPTY, cause, events }), state.clone())?;
        }
        Ok(timeline)
    }

    /// Appends a commit that no request made and no decision led to.
    pub fn append_own(&mut self, action: &str, time: Time, events: Vec<Event>) -> Result<()> {
        let commit = Commit { number: next(self.head()), parent: self.head(), cause: own_cause(action, time), events };
        let mut state = State::clone(&self.state);
        state.apply_commit(&commit);
        self.append(Arc::new(commit), Arc::new(state))
    }

    /// Goes before the commit that loads it.
    pub fn put_baseline(&self, number: CommitNumber, state: &Arc<State>) -> Result<()> {
        self.store.log.put_baseline(number, state)
    }

    /// `state` is what the commit leads to. The commit is durable only after [`Timeline::flush`].
    pub fn append(&mut self, commit: Arc<Commit>, state: Arc<State>) -> Result<()> {
        self.store.log.append(commit.clone())?;
        self.index.note(&commit).map_err(|number| self.store.log.missing(number))?;
        self.work += commit.events.len() + if loads_baseline(&commit) { size(&state) } else { 0 };
        self.events_since_kept = self.keep_if_due(&commit, &state, self.events_since_kept);
        self.state = state;
        Ok(())
    }

    pub fn flush(&self) -> Result<()> {
        self.store.log.flush(self.head())
    }

    /// Spares later reads and restores of this state any folding.
    pub fn keep(&self, state: &Arc<State>) {
        self.kept().insert(state.commit, state.clone());
    }

    fn kept(&self) -> MutexGuard<'_, BTreeMap<CommitNumber, Arc<State>>> {
        self.store.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes and gives the count of events since the last state that was kept.
    fn keep_if_due(&self, commit: &Commit, state: &Arc<State>, before: usize) -> usize {
        // The target of a restore is kept.
        let count = commit.events.len() + if next(commit.parent) == commit.number { before } else { 0 };
        let saves = |event: &Event| matches!(event, Event::History(HistoryEvent::SnapshotSaved { .. }));
        if count < EVENTS_BETWEEN_KEPT_STATES && !loads_baseline(commit) && !commit.events.last().is_some_and(saves) {
            return count;
        }
        self.keep(state);
        0
    }

    fn fold_to(&self, number: CommitNumber) -> Result<Arc<State>> {
        let _alone = self.store.folding.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut state, runs) = self.way_to(number);
        for run in runs.into_iter().rev() {
            let mut count = 0;
            for commit in unbroken(&self.store.log, run.clone()) {
                let commit = commit?;
                if loads_baseline(&commit) {
                    state = Arc::new(self.store.log.baseline(commit.number)?);
                }
                Arc::make_mut(&mut state).apply_commit(&commit);
                count = self.keep_if_due(&commit, &state, count);
            }
            if state.commit != *run.end() {
                return Err(self.store.log.missing(*run.end()));
            }
            if state.commit != number {
                self.keep(&state);
            }
        }
        Ok(state)
    }

    /// The nearest kept ancestor, and the runs of commits that lead from there, newest first.
    fn way_to(&self, mut end: CommitNumber) -> (Arc<State>, Vec<RangeInclusive<CommitNumber>>) {
        let (kept, mut runs) = (self.kept(), Vec::new());
        while let Some((&start, &parent)) = self.index.branches.get_prev(&end) {
            if let Some((&ancestor, state)) = kept.range(start..=end).next_back() {
                runs.push(next(ancestor)..=end);
                return (state.clone(), runs);
            }
            runs.push(start..=end);
            end = parent;
        }
        (Arc::default(), runs)
    }
}

/// As [`Log::range`], with an error in place of a commit that should be there and is not.
fn unbroken(log: &Log, numbers: RangeInclusive<CommitNumber>) -> impl Iterator<Item = Result<Arc<Commit>>> {
    let mut expected = log.floor().max(*numbers.start());
    log.range(numbers).map(move |commit| match commit? {
        commit if commit.number > expected => Err(log.missing(expected)),
        commit => {
            expected = expected.max(next(commit.number));
            Ok(commit)
        }
    })
}

fn own_cause(action: &str, time: Time) -> Cause {
    Cause { request_id: Uuid::nil(), action: action.into(), scope: Scope::default(), time, seed: 0 }
}

/// Loading a baseline counts for about as many events as built it.
fn size(state: &State) -> usize {
    state.stacks.all().map(|stack| stack.history.entries.len()).sum()
}
