//! Decides, and appends to the log. There is one writer, and one thread at a time has it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use rand_core::Rng;
use tokio::sync::{mpsc, oneshot};

use super::errors::unstored;
use super::requested_call::RequestedCall;
use super::shared::{Published, Shared};
use super::turn::Turn;
use super::{Mode, Requester, STORAGE_FAILURE, StorageFault};
use crate::engine::calls::AnsweredCall;
use crate::engine::{Decision, Refusal, Tx, scheduler};
use crate::events::{Cause, Commit, CommitNumber, StackId, Time};
use crate::log::Timeline;
use crate::state::State;

pub type Job = Box<dyn FnOnce(&mut Writer) -> Reply + Send>;

/// Answers the client, given the result of the flush.
pub type Reply = Box<dyn FnOnce(Result<(), Refusal>) + Send>;

/// Slow work that the writer hands to a task.
pub(super) enum BackgroundJob {
    Call(RequestedCall),
    /// `swept` is dropped when the work is done.
    Sweep {
        replaced: Timeline,
        swept: Option<oneshot::Sender<()>>,
    },
}

pub struct Writer {
    pub(super) shared: Arc<Shared>,
    /// It reaches to the newest commit, flushed or not.
    pub(super) head: Timeline,
    turn: u64,
    unflushed: Unflushed,
    background: mpsc::UnboundedSender<BackgroundJob>,
    /// The server's log last said this of storage. A full disk must not fill that log with one line.
    storage_failure: Option<String>,
    pub(super) timers_paused_until: Time,
    /// It is held for one more round, or else a request that began in this state would free it before it answers.
    outdated: Option<Arc<State>>,
}

/// What stands or falls with the next flush.
#[derive(Default)]
struct Unflushed {
    turns: Vec<u64>,
    replies: Vec<Reply>,
    calls: Vec<RequestedCall>,
}

/// A commit that is not in the log yet, and the state that it leads to.
pub(super) struct Draft {
    pub commit: Commit,
    pub state: State,
}

impl Writer {
    pub(super) fn new(shared: Arc<Shared>, background: mpsc::UnboundedSender<BackgroundJob>) -> Writer {
        let head = shared.published.load().timeline.clone();
        Writer {
            shared,
            head,
            turn: 0,
            unflushed: Unflushed::default(),
            background,
            storage_failure: None,
            timers_paused_until: Time(0),
            outdated: None,
        }
    }

    /// Fires the timers that are due, does the jobs, and answers them after one flush.
    pub(super) fn do_round(&mut self, jobs: impl IntoIterator<Item = Job>) {
        let before = self.head.state.clone();
        self.fire_timers();
        for job in jobs {
            let reply = job(self);
            self.unflushed.replies.push(reply);
            if !self.has_unflushed_commits() {
                self.publish();
            }
        }
        self.publish();
        self.trim_history();
        self.outdated = Some(before);
    }

    pub(super) fn close(self) {
        self.shared.published.load().timeline.close();
    }

    /// Does one job. All that a decision takes from the world is drawn here, or else comes from a recording.
    pub(super) fn take_turn<T>(
        &mut self,
        recorded: Option<Turn>,
        job: impl FnOnce(&mut Writer, Turn) -> T,
    ) -> (Turn, Result<T, Refusal>) {
        self.turn += 1;
        let turn = recorded.unwrap_or_else(|| {
            let seed = self.shared.random_stream(&self.head.state, self.head.head().0 + 1).next_u64();
            Turn { number: self.turn, time: self.shared.wall_clock(), seed }
        });
        let outcome = recorded.map_or(Ok(()), |turn| self.restore_conditions(turn)).map(|()| job(self, turn));
        for (blob, reason) in self.shared.environment.take_unreadable_objects() {
            self.note_storage_fault(self.turn, StorageFault::Unreadable { blob, reason });
        }
        self.unflushed.turns.push(self.turn);
        (turn, outcome)
    }

    /// Sets the world up as it was for a recorded turn. Fails if that turn came to nothing.
    fn restore_conditions(&self, turn: Turn) -> Result<(), Refusal> {
        let Mode::Replaying { clock, storage_faults } = &self.shared.mode else { return Ok(()) };
        clock.store(turn.time.0, Ordering::Relaxed);
        for fault in storage_faults.get(&turn.number).into_iter().flatten() {
            match fault {
                StorageFault::Unstored { message } => return Err(Refusal::new(STORAGE_FAILURE, message)),
                StorageFault::Unreadable { blob, reason } => self.shared.environment.make_unreadable(*blob, reason),
            }
        }
        Ok(())
    }

    /// Decides, and appends the events if there are any. Also gives the root stacks that asked for outside calls.
    pub(super) fn commit<T>(
        &mut self,
        turn: Turn,
        requester: Requester,
        answers: &[AnsweredCall],
        decide: impl FnOnce(&mut Tx) -> Decision<T>,
    ) -> Decision<(T, Vec<StackId>)> {
        self.check_recording()?;
        let (value, draft) = self.draft(turn, requester, &self.head.state, answers, decide)?;
        Ok((value, if draft.commit.events.is_empty() { Vec::new() } else { self.append(draft)? }))
    }

    /// Decides the next commit, as a child of `basis`.
    pub(super) fn draft<T>(
        &self,
        turn: Turn,
        Requester { request_id, action, scope }: Requester,
        basis: &State,
        answers: &[AnsweredCall],
        decide: impl FnOnce(&mut Tx) -> Decision<T>,
    ) -> Decision<(T, Draft)> {
        let (time, seed) = (turn.time + basis.control.clock_offset, turn.seed);
        let (value, (mut state, mut events)) = isolated(|| {
            let mut tx = Tx::new(basis.clone(), &self.shared.environment, time, seed, answers);
            let value = decide(&mut tx)?;
            Ok((value, scheduler::finish(tx)))
        })?;
        // The log keeps them for long, but a little spare room is not worth copying them all.
        if events.capacity() - events.len() > events.len() / 8 {
            events.shrink_to_fit();
        }
        let (number, parent) = (CommitNumber(self.head.head().0 + 1), basis.commit);
        let commit = Commit { number, parent, cause: Cause { request_id, action, scope, time, seed }, events };
        state.end_commit(&commit);
        Ok((value, Draft { commit, state }))
    }

    /// Gives the root stacks that asked for outside calls.
    pub(super) fn append(&mut self, Draft { commit, state }: Draft) -> Result<Vec<StackId>, Refusal> {
        let commit = Arc::new(commit);
        self.head.append(commit.clone(), Arc::new(state)).map_err(|error| self.fail_turn(error))?;
        self.shared.environment.blobs.spare(commit.blobs());
        let calls = RequestedCall::all_in(&commit, &self.head.state);
        let roots = calls.iter().filter_map(RequestedCall::root).collect();
        self.unflushed.calls.extend(calls);
        Ok(roots)
    }

    /// Flushes, shows the result to readers, and answers the jobs that waited for that.
    ///
    /// If the flush fails, those jobs are undone and refused, and the writer goes on from the last flush.
    pub(super) fn publish(&mut self) {
        let Unflushed { turns, replies, calls } = std::mem::take(&mut self.unflushed);
        let has_commits = self.has_unflushed_commits();
        let flushed = if has_commits { self.head.flush().map_err(|error| self.refuse(error)) } else { Ok(()) };
        if let Err(refusal) = &flushed {
            self.head = self.shared.published.load().timeline.without_later_commits();
            turns.iter().for_each(|turn| {
                self.note_storage_fault(*turn, StorageFault::Unstored { message: refusal.message.clone() })
            });
        }
        // A recording places each read after the last turn, even one that changed nothing.
        if let Some(turn) = turns.last().filter(|_| has_commits || self.shared.observer().is_some()) {
            self.show(*turn);
        }
        if has_commits && flushed.is_ok() {
            self.storage_failure = None;
            self.head.checkpoint_if_due();
            calls.into_iter().for_each(|call| self.spawn(BackgroundJob::Call(call)));
        }
        replies.into_iter().for_each(|reply| reply(flushed.clone()));
    }

    /// Replaces the log with a flushed timeline within the current turn, and gives the one that it replaces.
    pub(super) fn switch_to(&mut self, timeline: Timeline) -> Timeline {
        let replaced = std::mem::replace(&mut self.head, timeline);
        self.show(self.turn);
        replaced
    }

    fn show(&self, turn: u64) {
        self.shared.published.store(Arc::new(Published { timeline: self.head.clone(), turn }));
        self.shared.commits.send_replace(self.head.head());
    }

    fn has_unflushed_commits(&self) -> bool {
        self.head.head() != self.shared.published.load().timeline.head()
    }

    pub(super) fn spawn(&self, job: BackgroundJob) {
        drop(self.background.send(job));
    }

    /// A recording that has lost a line cannot be mended, so no write may follow.
    pub(super) fn check_recording(&self) -> Result<(), Refusal> {
        self.shared.observer().and_then(|observer| observer.failure()).map_or(Ok(()), |failure| {
            let message = format!("{failure}. Writes are refused until the server is restarted; reads still work.");
            Err(Refusal::new(STORAGE_FAILURE, message))
        })
    }

    /// Reports a storage error that leaves the current turn with nothing done.
    pub(super) fn fail_turn(&mut self, error: anyhow::Error) -> Refusal {
        let refusal = self.refuse(error);
        self.note_storage_fault(self.turn, StorageFault::Unstored { message: refusal.message.clone() });
        refusal
    }

    fn refuse(&mut self, error: anyhow::Error) -> Refusal {
        let refusal = unstored(&error);
        if self.storage_failure.replace(refusal.message.clone()).as_ref() != Some(&refusal.message) {
            tracing::error!("{}", refusal.message);
        }
        self.pause_timers();
        refusal
    }

    fn note_storage_fault(&self, turn: u64, fault: StorageFault) {
        self.shared.observer().inspect(|observer| observer.note_storage_fault(turn, fault));
    }
}

/// A decision works on its own copy of the state, so a panic in it spoils nothing.
fn isolated<T>(decide: impl FnOnce() -> Decision<T>) -> Decision<T> {
    let message = "cumulog hit a bug while deciding this request, and changed nothing. Its log has the details.";
    catch_unwind(AssertUnwindSafe(decide)).unwrap_or_else(|_| Err(Refusal::new(Refusal::INTERNAL, message).into()))
}
