//! The phase that rolls an update back. It works from stored definitions, so it cannot fail for a template's sake.

use super::renewal::Revised;
use super::step::{Planned, Work};
use super::walk::{OnStepFailure, Walk, Walked};
use super::{conclude, deploy, renewal, reverting};
use crate::engine::plan::Divergence;
use crate::engine::types::child_of;
use crate::engine::types::type_in;
use crate::engine::{Tx, plan};
use crate::events::{Action, Definition, OperationKind, StackEvent, StackId, StackStatus, Text};
use crate::state::Instance;

pub fn run(tx: &mut Tx, id: StackId) {
    let before = tx.stack(id).before.as_ref().map(|before| before.resources.clone()).unwrap_or_default();
    let edges = before.iter().flat_map(|(name, slot)| {
        slot.current.definition.dependencies.iter().map(|awaited| (name.clone(), awaited.clone()))
    });
    let walk = Walk {
        resources: before.keys().cloned().collect(),
        edges: edges.collect(),
        on_failure: OnStepFailure::Continue,
    };
    let walked = walk.run(tx, id, |tx, logical_id| next(tx, id, logical_id, &before[logical_id].current));
    if walked == Walked::Done {
        renewal::revise_outputs(tx, id);
    }
    conclude(tx, id, walked, [StackStatus::UpdateRollbackCompleteCleanupInProgress, StackStatus::UpdateRollbackFailed]);
}

fn next(tx: &mut Tx, id: StackId, logical_id: &Text, earlier: &Instance) -> Option<Planned> {
    let stack = tx.stack(id);
    let slot = stack.resources.get(logical_id)?;
    let (revised, earlier) = match renewal::revised(tx, id, logical_id, &earlier.definition) {
        Some(Revised::Properties(resolved)) => (Some(resolved), earlier),
        Some(Revised::OnlyMetadata(definition)) => (None, &Instance { definition, ..earlier.clone() }),
        None => (None, earlier),
    };
    let resource_type = type_in(tx.state(), &tx.stack(id).scope, &earlier.definition.type_name);
    let divergence = plan::compare(&slot.current, &earlier.definition, &earlier.stack_tags, &resource_type);
    let has = |definition: &Definition| slot.current.definition.properties.same_as(&definition.properties);
    let is_same_resource = slot.current.resource == earlier.resource;
    let needs_more = match revised {
        // A continued rollback may have been told to skip the resource.
        Some(_) => {
            let is_continued = stack.operation.as_ref().is_some_and(|it| it.kind == OperationKind::ContinueRollback);
            has(&earlier.definition) && !is_continued
        }
        // What a revert brings back may itself have been updated, by an earlier attempt that was not rolled back.
        None => !has(&earlier.definition),
    };
    if slot.phase == stack.running.phase && !(is_same_resource && needs_more) {
        return None;
    }
    let wanted = revised.as_ref().map_or(&earlier.definition, |revised| &revised.definition);
    let planned = |action, target, work| Some(Planned { action, definition: Some(wanted.clone()), target, work });
    let child_has_changed = child_of(tx.state(), &slot.current).is_some_and(|child| child.before.is_some());
    if revised.is_some() && has(wanted) && slot.current.ready && !slot.status.is_failure() && !child_has_changed {
        return None;
    }
    if let Some(retired) = slot.retired.iter().find(|retired| retired.resource == earlier.resource) {
        let is_intact = retired.definition.properties.same_as(&earlier.definition.properties);
        let definition = Some(if is_intact { &earlier.definition } else { &retired.definition }.clone());
        return Some(Planned { action: Action::Revert, definition, target: earlier.resource, work: Work::Nothing });
    }
    let is_remade = !is_same_resource && slot.current.ready && has(wanted);
    if resource_type.deletes_before_create() && !(is_same_resource && slot.current.ready) && !is_remade {
        return planned(Action::Recreate, None, Work::Act(None));
    }
    if let Some(revised) = &revised {
        return planned(deploy::action_for(&resource_type, slot, revised), None, Work::Act(None));
    }
    if let Some(step) = reverting::restoring_step(tx.state(), stack, slot, earlier) {
        return Some(step);
    }
    match divergence {
        _ if slot.status.is_failure() || child_has_changed => planned(Action::Update, None, Work::Act(None)),
        Divergence::Properties => planned(Action::Update, None, Work::Act(None)),
        Divergence::Attributes => planned(Action::Update, None, Work::Nothing),
        Divergence::Dependencies => {
            tx.record(
                id,
                StackEvent::ResourceRedefined {
                    logical_id: logical_id.clone(),
                    definition: earlier.definition.clone(),
                },
            );
            None
        }
        Divergence::None => None,
    }
}
