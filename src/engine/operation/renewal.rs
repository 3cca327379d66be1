//! What a rollback cannot bring back as it was: a resource that was deleted before its replacement, or that numbers its
//! revisions, comes back with another id. Only what reads such a resource is evaluated again, in nested stacks too.

use std::sync::Arc;

use serde_json::Value;

use super::deploy;
use crate::engine::Tx;
use crate::engine::blueprint::Resolved;
use crate::engine::dynamic::Resolver;
use crate::engine::plan::Deployed;
use crate::engine::target::Target;
use crate::engine::types::child_of;
use crate::events::{Definition, Deployment, Document, StackId, StackStatus, Text};
use crate::state::{Stack, State};
use crate::template::dynamic::may_hold_reference;

/// Whether a resource that has been rolled back may give other values than before the update.
fn is_renewed(state: &State, stack: &Stack, logical_id: &Text) -> bool {
    let earlier = stack.before.as_ref().and_then(|before| before.resources.get(logical_id));
    let Some((now, then)) = stack.resources.get(logical_id).zip(earlier) else { return false };
    let (now, then) = (&now.current, &then.current);
    let child = child_of(state, now);
    (now.resource, &now.physical_id) != (then.resource, &then.physical_id)
        || !now.definition.properties.same_as(&then.definition.properties)
        || child.is_some_and(|child| child.before.as_ref().is_some_and(|before| before.outputs != child.outputs))
}

/// Gives the deployment from before the update, if the stack's parent has given it other parameters to roll back to.
fn outdated_deployment(stack: &Stack) -> Option<&Arc<Deployment>> {
    let earlier = stack.before.as_ref()?.deployment.as_ref()?;
    stack.deployment.as_ref().is_some_and(|now| now.parameters != earlier.parameters).then_some(earlier)
}

/// An earlier definition with the new values that it reads.
pub enum Revised {
    Properties(Resolved),
    OnlyMetadata(Arc<Definition>),
}

/// Gives `None` if the definition reads no new value. If the template fails, the stored one has to do.
pub fn revised(tx: &Tx, id: StackId, logical_id: &Text, earlier: &Definition) -> Option<Revised> {
    let (state, stack) = (tx.state(), tx.stack(id));
    let resolve = |deployment| tx.budget.apart(|| resolve_again(tx, stack, deployment, logical_id, earlier)).0;
    // What differs under the outdated deployment too does not come of a new id.
    let outdated = match earlier.dependencies.iter().any(|it| is_renewed(state, stack, it)) {
        true => None,
        false => Some(resolve(outdated_deployment(stack)?)?),
    };
    let resolved = resolve(stack.deployment.as_ref()?)?;
    let is_new = |part: fn(&Definition) -> Option<&Document>| {
        let differs_from = |other| part(&resolved.definition).zip(part(other)).is_some_and(|(a, b)| !a.same_as(b));
        differs_from(earlier) && outdated.as_ref().is_none_or(|it| differs_from(&it.definition))
    };
    let revised = if is_new(|it| Some(&it.properties)) {
        Revised::Properties(resolved)
    } else if is_new(|it| it.metadata.as_ref()) {
        let metadata = resolved.definition.metadata.clone();
        Revised::OnlyMetadata(Arc::new(Definition { metadata, ..earlier.clone() }))
    } else {
        return None;
    };
    (!was_skipped(stack, logical_id)).then_some(revised)
}

/// A dynamic reference keeps the value that it was deployed with, although its parameter may have moved on.
fn resolve_again(
    tx: &Tx,
    stack: &Stack,
    deployment: &Arc<Deployment>,
    logical_id: &Text,
    earlier: &Definition,
) -> Option<Resolved> {
    let blueprint = tx.blueprint(&Target::of(stack), deployment).ok().filter(|it| it.order.contains_key(logical_id))?;
    let (mut world, mut resolver) =
        (Deployed::new(tx.state(), &stack.scope, stack.id), Resolver::new(tx.state(), &stack.scope));
    let Resolved { definition, properties } = blueprint.resolve(logical_id, &mut world, &mut resolver).ok()?;
    let written = blueprint.bindings.evaluate(&blueprint.resource(logical_id).properties, &mut world).ok()?;
    let mut properties = Value::Object(properties);
    keep_references(&written.to_properties(), &Value::Object(earlier.properties.object()), &mut properties);
    let Value::Object(properties) = properties else { return None };
    let document = Document::new(&properties, definition.properties.marks());
    let definition = Arc::new(Definition { properties: document, ..Arc::unwrap_or_clone(definition) });
    Some(Resolved { definition, properties })
}

fn keep_references(written: &Value, deployed: &Value, now: &mut Value) {
    match now {
        Value::Object(members) => {
            members.iter_mut().for_each(|(key, it)| keep_references(&written[key], &deployed[key], it))
        }
        Value::Array(items) => {
            items.iter_mut().enumerate().for_each(|(at, it)| keep_references(&written[at], &deployed[at], it))
        }
        _ if written != now && deployed.is_string() && written.as_str().is_some_and(may_hold_reference) => {
            *now = deployed.clone();
        }
        _ => {}
    }
}

/// A nested stack's resource is skipped while its stack is still failed, before the rollback goes on.
fn was_skipped(stack: &Stack, logical_id: &Text) -> bool {
    let mut is_mentioned = false;
    for entry in stack.history.entries.iter().rev() {
        match entry.stack_status() {
            None => is_mentioned |= stack.history.resource(entry).is_some_and(|(it, _)| it.logical_id == *logical_id),
            Some(StackStatus::UpdateRollbackFailed) if is_mentioned => return true,
            Some(StackStatus::UpdateRollbackFailed | StackStatus::UpdateRollbackInProgress) => is_mentioned = false,
            Some(_) => break,
        }
    }
    false
}

/// Gives what a nested stack rolls back to, if its resource now gives it other parameters than before the update.
pub fn revised_child(parent: &Stack, logical_id: &Text, wanted: &Definition, child: &Stack) -> Option<Arc<Deployment>> {
    let earlier = &parent.before.as_ref()?.resources.get(logical_id)?.current.definition;
    let (then, now) = (earlier.properties.member("Parameters")?, wanted.properties.member("Parameters")?);
    let stored = child.before.as_ref().map_or(&child.deployment, |before| &before.deployment).as_deref()?;
    let mut revised = stored.clone();
    for parameter in revised.parameters.iter_mut().filter(|parameter| parameter.resolved.is_none()) {
        if let Some(value) = now[&*parameter.key].as_str().filter(|value| then[&*parameter.key] != *value) {
            parameter.value = value.into();
        }
    }
    (revised != *stored).then(|| Arc::new(revised))
}

/// The outputs stay as they were if they cannot be evaluated, and so does an export that is in use.
pub fn revise_outputs(tx: &mut Tx, id: StackId) {
    let stack = tx.stack(id);
    let is_any_renewed = || stack.resources.keys().any(|logical_id| is_renewed(tx.state(), stack, logical_id));
    if !stack.outputs.is_empty() && (outdated_deployment(stack).is_some() || is_any_renewed()) {
        let _ = tx.budget.clone().apart(|| deploy::publish_outputs(tx, id, &*tx.current_blueprint(id).ok()?).ok());
    }
}
