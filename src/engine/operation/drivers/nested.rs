//! Nested stacks. Each step of the parent runs one phase of the child, so the whole tree updates before any of it
//! cleans up, and rolls back together.

use std::sync::Arc;

use crate::engine::operation::context::{Outcome, StepContext};
use crate::engine::operation::start::Obstacle;
use crate::engine::operation::{Start, change_sets, fail, options, remove, renewal, run_phase};
use crate::engine::plan::Purpose;
use crate::engine::plan::nested::{Child, changes_anything, depth_of};
use crate::engine::plan::validation::Validate;
use crate::engine::target::Target;
use crate::engine::types::child_of;
use crate::engine::{Decision, Stop, Tx, inventory, operation, refuse};
use crate::events::{Action, CallId, Document, Nesting, OperationKind, Options, StackEvent, StackStatus, Wait};
use crate::services::Failure;
use crate::state::Stack;

fn child(tx: &Tx, context: &StepContext) -> Option<Arc<Stack>> {
    let slot = tx.stack(context.stack).resources.get(context.logical_id)?;
    child_of(tx.state(), slot.instance(context.pending.step.target)).cloned()
}

/// The status that the child is in while this step runs.
fn phase_for(tx: &Tx, context: &StepContext, child: &Stack) -> StackStatus {
    match context.action() {
        Action::Create => StackStatus::CreateInProgress,
        Action::Delete => StackStatus::DeleteInProgress,
        Action::CleanUpChild if child.is_cleaning_up() => child.status,
        _ if tx.stack(context.stack).status == StackStatus::UpdateRollbackInProgress => {
            StackStatus::UpdateRollbackInProgress
        }
        _ => StackStatus::UpdateInProgress,
    }
}

pub fn poll(tx: &mut Tx, context: &StepContext) -> Outcome {
    if context.pending.wait.is_none() {
        if context.pending.awaited_call().is_some() {
            return None;
        }
        let answers = context.pending.answers.clone();
        let launched = tx.with_answers(answers, |tx| tx.counting_once(|tx| launch(tx, context)));
        match launched {
            Ok(true) => context.wait(tx, Wait::Child, None),
            Ok(false) => return Some(settle(tx, context)),
            Err(Stop::Refused(refusal)) => return Some(Err(refusal.into())),
            Err(Stop::Needs(call)) => {
                let id = CallId(tx.uuid());
                context.request(tx, id, *call);
                return None;
            }
        }
    }
    let Some((id, phase)) = child(tx, context).map(|child| (child.id, phase_for(tx, context, &child))) else {
        return Some(settle(tx, context));
    };
    if tx.stack(id).status == phase {
        run_phase(tx, id);
    }
    let child = tx.stack(id);
    let (arn, status, reason) = (&child.arn, child.status, child.reason.as_deref().unwrap_or_default());
    use StackStatus::{
        CreateComplete, CreateInProgress, DeleteComplete, DeleteInProgress, UpdateCompleteCleanupInProgress,
        UpdateInProgress, UpdateRollbackCompleteCleanupInProgress, UpdateRollbackInProgress,
    };
    Some(match (phase, status) {
        _ if status == phase => return None,
        (CreateInProgress, CreateComplete)
        | (DeleteInProgress, DeleteComplete)
        | (UpdateInProgress, UpdateCompleteCleanupInProgress)
        | (UpdateRollbackInProgress, UpdateRollbackCompleteCleanupInProgress)
        | (UpdateCompleteCleanupInProgress | UpdateRollbackCompleteCleanupInProgress, _) => settle(tx, context),
        (CreateInProgress, _) => {
            Err(format!("Embedded stack {arn} was not successfully created: {reason}{}", cause(child, phase)).into())
        }
        (DeleteInProgress, _) => Err(format!("Embedded stack {arn} was not successfully deleted: {reason}").into()),
        _ => Err(format!(
            "Embedded stack {arn} was not successfully updated. Currently in {status} with reason: {reason}{}",
            cause(child, phase)
        )
        .into()),
    })
}

/// The first failure of the child's phase, which AWS does not add. The CDK reads a child's events only from its
/// parent's latest step, so it finds the failure there only if it looks before the rollback, and here it never does.
fn cause(child: &Stack, phase: StackStatus) -> String {
    let newest_first = child.history.entries.iter().rev().take_while(|entry| entry.stack_status() != Some(phase));
    let failures = newest_first.filter_map(|entry| {
        let (subject, status) = child.history.resource(entry)?;
        entry.reason.as_ref().filter(|_| status.is_failure()).map(|reason| format!("{}: {reason}", subject.logical_id))
    });
    failures.last().unwrap_or_default()
}

/// Brings the inventory up to date at the end of a step that has succeeded.
fn settle(tx: &mut Tx, context: &StepContext) -> Result<(), Failure> {
    match (context.action(), &context.resource) {
        (Action::Delete, Some(resource)) => inventory::delete(tx, resource.key, None)?,
        (Action::Update, Some(resource)) if resource.properties != context.definition.properties => {
            inventory::update_as(tx, resource, context.definition.properties.clone(), Document::default());
        }
        _ => {}
    }
    Ok(())
}

/// Puts the child into the step's phase. False if it has nothing to do.
fn launch(tx: &mut Tx, context: &StepContext) -> Decision<bool> {
    use StackStatus::{
        DeleteComplete, UpdateCompleteCleanupInProgress, UpdateFailed, UpdateRollbackCompleteCleanupInProgress,
        UpdateRollbackFailed, UpdateRollbackInProgress,
    };
    let (parent, inherited) = (tx.stack(context.stack).clone(), options(tx, context.stack));
    let mut options = Options {
        nested: true,
        disable_rollback: inherited.preserves_failures(),
        retain_except_on_create: inherited.retain_except_on_create,
        deletion_mode: inherited.deletion_mode,
        base_url: inherited.base_url,
        ..Options::default()
    };
    let start = |kind, options| Start { kind, token: None, options };
    let child = child(tx, context);
    match (context.action(), child.as_deref()) {
        (Action::CleanUpChild, child) => return Ok(child.is_some_and(Stack::is_cleaning_up)),
        (Action::Delete, Some(child)) if child.status != DeleteComplete => {
            options.undoes_creation = remove::undoes_creation(&parent);
            start(OperationKind::Delete, options).delete(tx, child.id);
        }
        (Action::Delete, _) => return Ok(false),
        (_, Some(child)) if parent.status == UpdateRollbackInProgress => {
            let revised = renewal::revised_child(&parent, context.logical_id, &context.definition, child);
            let lacks_new_ids = revised.is_some() && revised != child.deployment;
            let is_due = match child.status {
                UpdateRollbackInProgress if child.is_driven() && !lacks_new_ids => return Ok(true),
                UpdateRollbackInProgress | UpdateCompleteCleanupInProgress | UpdateFailed | UpdateRollbackFailed => {
                    child.before.is_some() && child.is_driven()
                }
                UpdateRollbackCompleteCleanupInProgress => lacks_new_ids && child.is_driven(),
                status => lacks_new_ids && status.is_stable(),
            };
            if !is_due {
                return Ok(false);
            }
            start(OperationKind::Rollback, options).roll_back_to(tx, child.id, revised, "Initiated by parent stack");
        }
        (Action::Update, None) => refuse!("The nested stack no longer exists."),
        _ => return deploy(tx, context, &parent, child.as_deref(), options),
    }
    Ok(true)
}

fn deploy(
    tx: &mut Tx,
    context: &StepContext,
    parent: &Stack,
    child: Option<&Stack>,
    mut options: Options,
) -> Decision<bool> {
    let Some(deployment) = &parent.deployment else { return Ok(false) };
    context.validate(tx).map_err(|failure| crate::engine::Refusal::validation(failure.message))?;
    if let Some(child) = child {
        let is_held = child.is_driven()
            && matches!(
                child.status,
                StackStatus::UpdateCompleteCleanupInProgress | StackStatus::CreateFailed | StackStatus::UpdateFailed
            );
        if !child.status.is_stable() && !is_held {
            return Err(operation::not_updatable(child).into());
        }
    }
    let reviewed = change_sets::for_child(tx.state(), parent, context.logical_id);
    let target = match (child, &reviewed) {
        (Some(child), _) => Target::of(child),
        (None, Some((stack, _))) if stack.status == StackStatus::ReviewInProgress => Target::of(stack),
        _ => Child::new_target(tx, &Target::of(parent), context.logical_id),
    };
    let nested = Child {
        parent: deployment,
        definition: &context.definition,
        depth: depth_of(tx, parent.id),
        validate: Validate::No,
    };
    let purpose = if reviewed.is_some() { Purpose::Review } else { Purpose::Deploy };
    let (prepared, preview) = nested.prepare(tx, &target, purpose)?;
    if child.is_some() && !changes_anything(tx, target.id, &prepared.deployment, &preview)? {
        return Ok(false);
    }
    if child.is_none() {
        operation::bring_into_being(tx, &target, Some(Nesting { parent: parent.id, root: parent.root() }))?;
        context.attach_as(tx, target.arn.clone(), Document::default());
    }
    if let Some((_, id)) = reviewed.filter(|(stack, _)| stack.id == target.id) {
        options.change_set = Some(id);
        tx.record(target.id, StackEvent::ChangeSetExecuted { id });
    }
    options.policy = tx.stack(target.id).policy.clone();
    let kind = if child.is_some() { OperationKind::Update } else { OperationKind::Create };
    Start { kind, token: None, options }.deploy(tx, target.id, prepared.deployment, Obstacle::None);
    Ok(true)
}

/// The parent's step is being cancelled.
pub fn cancel(tx: &mut Tx, context: &StepContext, reason: &str) {
    if let Some(child) = child(tx, context).filter(|child| child.status.is_deploying()) {
        fail(tx, child.id, reason);
    }
}
