//! Makes the outside calls that decisions ask for, and brings their answers back to the writer.

use std::sync::Arc;
use std::time::Duration;

use super::{Chore, Runtime, Tape};
use crate::events::*;
use crate::state::State;

const LONGEST_HOLD: Duration = Duration::from_secs(5);

/// An outside call that a commit has asked for.
pub struct Intent {
    caller: Caller,
    id: CallId,
    call: Arc<Call>,
}

enum Caller {
    Step { root: StackId, stack: StackId, logical_id: Text },
    Instance { set: StackSetId, target: Scope },
}

impl Intent {
    /// `state` is the one that the commit leads to.
    pub fn all_in(commit: &Commit, state: &State) -> Vec<Intent> {
        commit.events.iter().filter_map(|event| Intent::of(event, state)).collect()
    }

    /// The root stack whose operation waits for the answer.
    pub fn root(&self) -> Option<StackId> {
        if let Caller::Step { root, .. } = self.caller { Some(root) } else { None }
    }

    fn of(event: &Event, state: &State) -> Option<Intent> {
        match event {
            Event::StackSet { set, event: StackSetEvent::StackInstance { target, event }, .. } => {
                let InstanceEvent::InstanceCallRequested { id, call } = event else { return None };
                Some(Intent {
                    caller: Caller::Instance { set: *set, target: target.clone() },
                    id: *id,
                    call: call.clone(),
                })
            }
            Event::Stack { stack, event: StackEvent::CallRequested { logical_id, id, call }, .. } => {
                // The step may have been cancelled within the same commit.
                let calling = state.stacks.get(*stack)?;
                calling.running.steps.get(logical_id)?.awaited_call().filter(|(awaited, _)| awaited == id)?;
                let caller = Caller::Step { root: calling.root(), stack: *stack, logical_id: logical_id.clone() };
                Some(Intent { caller, id: *id, call: call.clone() })
            }
            _ => None,
        }
    }
}

impl Runtime {
    /// A client that finds its stack in progress sleeps for up to 30 s, so waiting here for a handler is cheaper.
    pub(super) async fn hold_for_calls(&self, roots: &[StackId]) {
        let is_calling = |state: &State| {
            let stacks = state.stacks.busy().filter(|stack| roots.contains(&stack.root()));
            stacks.flat_map(|stack| stack.running.steps.values()).any(|pending| pending.awaited_call().is_some())
        };
        if !roots.is_empty() {
            self.wait_until(LONGEST_HOLD, |state| !is_calling(state)).await;
        }
    }

    pub(super) async fn call(&self, call: Arc<Call>) -> Answer {
        let tape = Tape::current();
        if self.shared.is_replaying() {
            let recorded = tape.and_then(|tape| tape.answer_to(&call));
            return recorded.unwrap_or_else(|| Err("a replay makes no calls, and this one was not recorded".into()));
        }
        let (shared, asked) = (self.shared.clone(), call.clone());
        let answer = tokio::task::spawn_blocking(move || shared.outside.answer(&asked)).await;
        let answer = answer.unwrap_or_else(|error| Err(error.to_string().into()));
        tape.inspect(|tape| tape.note_call(&call, &answer));
        answer
    }

    pub(super) async fn carry_out(self, Intent { caller, id, call }: Intent) {
        let answer = Arc::new(self.call(call).await);
        let chore = match caller {
            Caller::Step { stack, logical_id, .. } => Chore::CallAnswered { stack, logical_id, id, answer },
            Caller::Instance { set, target } => Chore::InstanceCallAnswered { set, target, id, answer },
        };
        if let Err(refusal) = self.do_chore(chore).await {
            tracing::warn!("the answer to an outside call was lost: {}", refusal.message);
        }
    }
}
