//! One step: it begins, acts on its resource, may wait, and ends.

use std::sync::Arc;

use super::context::StepContext;
use super::gates::{self, Passage};
use super::{drivers, faults, packages, reverting, stabilizing};
use crate::engine::Tx;
use crate::engine::types::driver;
use crate::events::{
    Action, Definition, Hash, Mistake, Properties, ResourceKey, StackEvent, StackId, StackStatus, Step, Text,
};
use crate::services::{Failure, RequestIds};
use crate::state::Pending;

pub struct Planned {
    pub action: Action,
    pub definition: Option<Arc<Definition>>,
    pub target: Option<ResourceKey>,
    pub work: Work,
}

pub enum Work {
    /// Act on the resource. The definition's properties come along if they are at hand.
    Act(Option<Properties>),
    /// Only CloudFormation's own record of the resource changes.
    Nothing,
    /// The step is known to fail.
    Refuse(Failure),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    Waiting,
    /// It will complete, unless a failure in the same wave cancels it.
    Ready,
    Ended,
}

pub fn begin(
    tx: &mut Tx,
    id: StackId,
    logical_id: &Text,
    Planned { action, definition, target, work }: Planned,
) -> Work {
    let existing = || tx.stack(id).resources.get(logical_id).map(|slot| slot.instance(target).definition.clone());
    let type_name =
        definition.clone().or_else(existing).map(|definition| definition.type_name.clone()).unwrap_or_default();
    let (mut delay, mut fault) = (None, None);
    if !matches!(work, Work::Refuse(_)) && (action != Action::Delete || target.is_some()) {
        (delay, fault) = faults::strike(tx, id, logical_id, &type_name, action);
        // A nested stack takes as long as its own resources do.
        let takes_time = !driver(&type_name).runs_template() && action != Action::Retain;
        delay = delay.or(takes_time.then_some(tx.environment.behaviour.pace));
    }
    let due = delay.filter(|delay| !delay.is_zero()).map(|delay| tx.now + delay);
    let work = if fault.is_some() { Work::Nothing } else { work };
    let step = Box::new(Step { action, definition, target, due, fault });
    tx.record(id, StackEvent::StepStarted { logical_id: logical_id.clone(), step });
    work
}

pub fn perform(tx: &mut Tx, id: StackId, logical_id: &Text, work: Work) {
    let performed = match (work, StepContext::of(tx, id, logical_id)) {
        // A rollback brings back what was paid for before, and must not fail because the update has used everything up.
        (Work::Act(properties), Some(context)) if tx.stack(id).status == StackStatus::UpdateRollbackInProgress => {
            tx.budget.clone().apart(|| drivers::begin(tx, &context, properties)).0
        }
        (Work::Act(_), Some(context)) if gates::guard_step(tx, &context) => Ok(()),
        (Work::Act(properties), Some(context)) => act(tx, &context, properties),
        (Work::Refuse(failure), _) => Err(failure),
        // The template has caught up with drift.
        (Work::Nothing, Some(context)) if context.action() == Action::Update && reverting::is_running(tx.stack(id)) => {
            context.note_revision(tx);
            Ok(())
        }
        _ => Ok(()),
    };
    performed.unwrap_or_else(|failure| report(tx, id, logical_id, &failure));
}

fn act(tx: &mut Tx, context: &StepContext, properties: Option<Properties>) -> Result<(), Failure> {
    if !packages::request(tx, context) {
        drivers::begin(tx, context, properties)?;
        stabilizing::note_resource(tx, context);
    }
    Ok(())
}

/// Has a step act once its package has come. Gives false while it waits for that.
fn take_package(tx: &mut Tx, id: StackId, logical_id: &Text) -> bool {
    let is_requested = tx.stack(id).running.steps.get(logical_id).is_some_and(|it| packages::is_requested(it));
    let Some(context) = is_requested.then(|| StepContext::of(tx, id, logical_id)).flatten() else { return true };
    if context.pending.answer.is_none() {
        end_delay_if_due(tx, id, logical_id);
        return false;
    }
    let performed = tx.with_answers(context.pending.answers.clone(), |tx| Ok(drivers::begin(tx, &context, None)));
    if let Ok(Err(failure)) = performed {
        report(tx, id, logical_id, &failure);
    }
    true
}

/// A deadline that has passed would wake the stack for ever.
fn end_delay_if_due(tx: &mut Tx, id: StackId, logical_id: &Text) {
    let due = tx.stack(id).running.steps.get(logical_id).and_then(|pending| pending.step.due);
    if due.is_some_and(|due| due <= tx.now) {
        tx.record(id, StackEvent::StepDelayEnded { logical_id: logical_id.clone() });
    }
}

/// Has a step act once its hooks have passed it. Gives false while it waits for them.
fn pass_hooks(tx: &mut Tx, id: StackId, logical_id: &Text) -> bool {
    match gates::pass(tx, id, Some(logical_id)) {
        Passage::Open => {}
        Passage::Failed(reason) => fail(tx, id, logical_id, &reason),
        Passage::Passed => {
            let performed = StepContext::of(tx, id, logical_id).map(|context| act(tx, &context, None));
            performed.and_then(Result::err).inspect(|failure| report(tx, id, logical_id, failure));
        }
        Passage::Waiting => {
            end_delay_if_due(tx, id, logical_id);
            return false;
        }
    }
    true
}

pub fn poll(tx: &mut Tx, id: StackId, logical_id: &Text) -> Progress {
    // Most steps end here, and are spared the cost of a context.
    if is_plainly_ready(tx, id, logical_id) {
        return Progress::Ready;
    }
    if !pass_hooks(tx, id, logical_id) || !take_package(tx, id, logical_id) {
        return Progress::Waiting;
    }
    let Some(context) = StepContext::of(tx, id, logical_id) else { return Progress::Ended };
    if is_delayed(tx, &context.pending) {
        return Progress::Waiting;
    }
    if has_no_more_to_do(&context.pending, &context.definition) {
        return Progress::Ready;
    }
    let step = &context.pending.step;
    let outcome = match &step.fault {
        Some(reason) => Some(Err(Failure::from(&**reason))),
        None => drivers::poll(tx, &context),
    };
    let logical_id = logical_id.clone();
    match outcome {
        Some(Ok(())) => tx.record(id, StackEvent::StepCompleted { logical_id }),
        Some(Err(failure)) => report(tx, id, &logical_id, &failure),
        None => {
            if step.due.is_some() {
                tx.record(id, StackEvent::StepDelayEnded { logical_id });
            }
            return Progress::Waiting;
        }
    }
    Progress::Ended
}

fn is_plainly_ready(tx: &Tx, id: StackId, logical_id: &Text) -> bool {
    let running = &tx.stack(id).running;
    let Some(pending) = running.steps.get(logical_id).filter(|_| running.gates.is_none()) else { return false };
    !packages::is_requested(pending)
        && !is_delayed(tx, pending)
        && pending.step.definition.as_deref().is_some_and(|definition| has_no_more_to_do(pending, definition))
}

fn is_delayed(tx: &Tx, pending: &Pending) -> bool {
    pending.step.due.is_some_and(|due| due > tx.now)
}

fn has_no_more_to_do(Pending { step, wait, .. }: &Pending, definition: &Definition) -> bool {
    step.fault.is_none() && !drivers::needs_polling(&definition.type_name, step.action, *wait)
}

/// Fails a step in the words that AWS has for its type.
pub fn report(tx: &mut Tx, id: StackId, logical_id: &Text, failure: &Failure) {
    let type_name = StepContext::of(tx, id, logical_id).map(|context| context.definition.type_name.clone());
    // Ids that were drawn would make all that follows depend on how a failure is worded.
    let request_id = |kind: &str| Hash::of(format!("{kind} {id} {logical_id} {}", tx.stack(id).latest.0)).uuid();
    let ids = RequestIds { request: request_id("request"), token: request_id("token") };
    let type_name = type_name.unwrap_or_default();
    fail(tx, id, logical_id, &failure.stack_reason(&type_name, ids));
    if let Some(rule) = failure.rule {
        let (logical_id, rule, path) = (logical_id.clone(), Some(rule.into()), failure.path.as_deref().map(Into::into));
        tx.note_mistakes(id, vec![Mistake { logical_id, type_name, rule, path, message: None, validation: None }]);
    }
}

pub fn fail(tx: &mut Tx, id: StackId, logical_id: &Text, reason: &str) {
    tx.record(id, StackEvent::StepFailed { logical_id: logical_id.clone(), reason: reason.into() });
}

/// Fails every step in flight, and stops the nested stacks among them.
pub fn cancel_steps(tx: &mut Tx, id: StackId) {
    for logical_id in tx.stack(id).running.steps.clone().keys() {
        let Some(context) = StepContext::of(tx, id, logical_id) else { continue };
        let reason = match context.action() {
            Action::Create => "Resource creation cancelled",
            Action::Delete | Action::Retain => "Resource deletion cancelled",
            Action::Import | Action::Release => "Resource import cancelled",
            _ => "Resource update cancelled",
        };
        drivers::cancel(tx, &context, reason);
        fail(tx, id, logical_id, reason);
    }
}
