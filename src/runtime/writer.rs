//! Decides, and appends to the log. There is one writer, and one thread at a time has it.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use rand_core::Rng;
use tokio::sync::mpsc;
use uuid::Uuid;

use super::calls::Intent;
use super::{Chore, ChoreDone, Mode, Published, Requester, STORAGE_FAILURE, Shared, Turn, isolated};
use crate::engine::stack_sets::rollout;
use crate::engine::{Decision, Refusal, Tx, operation};
use crate::events::*;
use crate::log::Timeline;
use crate::state::State;

/// The wall clock can jump, and a laptop can sleep.
const LONGEST_SLEEP: Duration = Duration::from_secs(60);
const TIMER_RETRY: Duration = Duration::from_secs(1);

pub type Job = Box<dyn FnOnce(&mut Writer) -> Reply + Send>;

/// Answers the client, given the result of the flush.
pub type Reply = Box<dyn FnOnce(Result<(), Refusal>) + Send>;

pub struct Writer {
    pub(super) shared: Arc<Shared>,
    /// Up to the newest commit, flushed or not.
    pub(super) head: Timeline,
    turn: u64,
    unsent: Vec<Intent>,
    intents: mpsc::UnboundedSender<Intent>,
    /// After a storage error nobody knows what the disk holds, so every write is refused.
    broken: Option<Refusal>,
    /// A timer that failed must not spin.
    timers_paused_until: Time,
    /// Held for one more round, or else a request that began in this state would free it before it answers.
    outdated: Option<Arc<State>>,
}

/// A commit that is not in the log yet, and the state that it leads to.
pub(super) struct Draft {
    pub commit: Commit,
    state: State,
}

impl Writer {
    pub(super) fn new(shared: Arc<Shared>, intents: mpsc::UnboundedSender<Intent>) -> Writer {
        let head = shared.published.load().timeline.clone();
        Writer {
            shared,
            head,
            turn: 0,
            unsent: Vec::new(),
            intents,
            broken: None,
            timers_paused_until: Time(0),
            outdated: None,
        }
    }

    /// Fires the timers that are due, does the jobs, and answers them after one flush.
    pub(super) fn do_round(&mut self, jobs: impl IntoIterator<Item = Job>) {
        let before = self.head.state.clone();
        self.fire_timers();
        let replies: Vec<_> = jobs.into_iter().map(|job| job(self)).collect();
        let flushed = self.publish();
        replies.into_iter().for_each(|reply| reply(flushed.clone()));
        self.outdated = Some(before);
    }

    pub(super) fn time_to_sleep(&self) -> Duration {
        self.next_timer().map_or(LONGEST_SLEEP, |time| time.since(self.now()).min(LONGEST_SLEEP))
    }

    pub(super) fn close(self) {
        self.shared.published.load().timeline.close();
    }

    /// All that a decision takes from the world is drawn here, or else comes from a recording.
    pub(super) fn take_turn(&mut self, recorded: Option<Turn>) -> Turn {
        self.turn += 1;
        if let (Some(turn), Mode::Replaying { clock }) = (recorded, &self.shared.mode) {
            clock.store(turn.time.0, Ordering::Relaxed);
        }
        recorded.unwrap_or_else(|| {
            let seed = self.shared.stream(self.head.head().0 + 1).next_u64();
            Turn { number: self.turn, time: self.shared.wall_clock(), seed }
        })
    }

    /// Decides, and appends the events if there are any. Also gives the root stacks that asked for outside calls.
    pub(super) fn commit<T>(
        &mut self,
        turn: Turn,
        requester: Requester,
        answers: &[(Call, Answer)],
        decide: impl FnOnce(&mut Tx) -> Decision<T>,
    ) -> Decision<(T, Vec<StackId>)> {
        self.check_storage()?;
        let (value, draft) = self.draft(turn, requester, &self.head.state, answers, decide)?;
        Ok((value, if draft.commit.events.is_empty() { Vec::new() } else { self.append(draft)? }))
    }

    pub(super) fn do_chore(&mut self, id: Uuid, turn: Turn, chore: Chore) -> Decision<()> {
        if let Some(witness) = self.shared.witness() {
            witness.note_chore(ChoreDone { id, turn, chore: chore.clone() });
        }
        let requester = Requester::own(id, (&chore).into());
        let decide = |tx: &mut Tx| {
            chore.decide(tx);
            Ok(())
        };
        self.commit(turn, requester, &[], decide).map(drop)
    }

    /// The next commit, as a child of `basis`.
    pub(super) fn draft<T>(
        &self,
        turn: Turn,
        Requester { request_id, action, scope }: Requester,
        basis: &State,
        answers: &[(Call, Answer)],
        decide: impl FnOnce(&mut Tx) -> Decision<T>,
    ) -> Decision<(T, Draft)> {
        let (time, seed) = (turn.time + basis.control.clock_offset, turn.seed);
        let (value, (mut state, mut events)) = isolated(|| {
            let mut tx = Tx::new(basis.clone(), &self.shared.environment, time, seed, answers);
            let value = decide(&mut tx)?;
            operation::advance(&mut tx);
            Ok((value, tx.finish()))
        })?;
        events.shrink_to_fit();
        let (number, parent) = (CommitNumber(self.head.head().0 + 1), basis.commit);
        let commit = Commit { number, parent, cause: Cause { request_id, action, scope, time, seed }, events };
        state.end_commit(&commit);
        Ok((value, Draft { commit, state }))
    }

    /// Gives the root stacks that asked for outside calls.
    pub(super) fn append(&mut self, Draft { commit, state }: Draft) -> Result<Vec<StackId>, Refusal> {
        let commit = Arc::new(commit);
        let appended = self.head.append(commit.clone(), Arc::new(state));
        self.note_storage(appended)?;
        let intents = Intent::all_in(&commit, &self.head.state);
        let roots = intents.iter().filter_map(Intent::root).collect();
        self.unsent.extend(intents);
        Ok(roots)
    }

    pub(super) fn publish(&mut self) -> Result<(), Refusal> {
        self.check_storage()?;
        let has_commits = self.head.head() != self.shared.published.load().timeline.head();
        if has_commits {
            let flushed = self.head.flush();
            self.note_storage(flushed)?;
            self.head.checkpoint_if_due();
        }
        // A recording places each read after the last turn, even one that changed nothing.
        if has_commits || self.shared.witness().is_some() {
            self.shared.published.store(Arc::new(Published { timeline: self.head.clone(), turn: self.turn }));
        }
        if has_commits {
            self.shared.commits.send_replace(self.head.head());
            self.unsent.drain(..).for_each(|intent| drop(self.intents.send(intent)));
        }
        Ok(())
    }

    pub(super) fn check_storage(&mut self) -> Result<(), Refusal> {
        if let Some(failure) = self.shared.witness().and_then(|witness| witness.failure())
            && self.broken.is_none()
        {
            return self.note_storage(Err(anyhow::anyhow!(failure)));
        }
        self.broken.clone().map_or(Ok(()), Err)
    }

    pub(super) fn note_storage<T>(&mut self, result: anyhow::Result<T>) -> Result<T, Refusal> {
        result.map_err(|error| {
            let message = format!("{error:#}. Writes are refused until the server is restarted; reads still work.");
            tracing::error!("{message}");
            self.broken.insert(Refusal::new(STORAGE_FAILURE, message)).clone()
        })
    }

    fn now(&self) -> Time {
        self.shared.wall_clock() + self.head.state.control.clock_offset
    }

    pub(super) fn next_timer(&self) -> Option<Time> {
        let has_timers = self.broken.is_none() && !self.shared.is_replaying();
        let at_once = rollout::has_work(&self.head.state).then_some(Time(0));
        at_once
            .or_else(|| self.head.state.next_deadline())
            .filter(|_| has_timers)
            .map(|time| time.max(self.timers_paused_until))
    }

    fn fire_timers(&mut self) {
        if self.next_timer().is_none_or(|time| time > self.now()) {
            return;
        }
        let is_due = self.head.state.next_deadline().is_some_and(|time| time <= self.now());
        let (before, turn) = (self.head.head(), self.take_turn(None));
        let _ = self.do_chore(self.shared.new_request_id(), turn, if is_due { Chore::Timer } else { Chore::RollOut });
        if self.head.head() == before {
            self.timers_paused_until = self.now() + TIMER_RETRY;
        }
    }
}
