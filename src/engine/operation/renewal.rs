//! What a rollback cannot bring back as it was: a resource that was deleted before its replacement, or that numbers its
//! revisions, comes back with another id. Only what reads such a resource is evaluated again, in nested stacks too.

use std::sync::Arc;

use serde_json::Value;

use super::{deploy, exports};
use crate::engine::Tx;
use crate::engine::blueprint::Resolved;
use crate::engine::dynamic::Resolver;
use crate::engine::plan::Deployed;
use crate::engine::target::Target;
use crate::engine::types::child_of;
use crate::events::{Definition, Deployment, Document, Output, StackId, StackStatus, Text};
use crate::state::{Stack, State};
use crate::template::dynamic::may_hold_reference;
use crate::template::{self, Expr, StackOutput, World};

/// Whether a resource that has been rolled back may give other values than before the update.
fn is_renewed(state: &State, stack: &Stack, logical_id: &str) -> bool {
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
    if outdated_deployment(stack).is_none() && !earlier.dependencies.iter().any(|it| is_renewed(state, stack, it)) {
        return None;
    }
    let resolved = tx.budget.apart(|| resolve_again(tx, stack, logical_id, earlier)).0?;
    let Definition { properties, metadata, .. } = &*resolved.definition;
    let revised = if !properties.same_as(&earlier.properties) {
        Revised::Properties(resolved)
    } else if metadata.as_ref().zip(earlier.metadata.as_ref()).is_some_and(|(now, then)| !now.same_as(then)) {
        Revised::OnlyMetadata(Arc::new(Definition { metadata: metadata.clone(), ..earlier.clone() }))
    } else {
        return None;
    };
    (!was_skipped(stack, logical_id)).then_some(revised)
}

/// Only what comes of a new id changes. All else keeps the value that it was deployed with, although an attribute may
/// have drifted since, or the parameter behind a dynamic reference moved on.
fn resolve_again(tx: &Tx, stack: &Stack, logical_id: &Text, earlier: &Definition) -> Option<Resolved> {
    let (state, deployment) = (tx.state(), stack.deployment.as_ref()?);
    let blueprint_of = |it| tx.blueprint(&Target::of(stack), it).ok().filter(|it| it.order.contains_key(logical_id));
    let outdated = blueprint_of(outdated_deployment(stack).unwrap_or(deployment))?;
    let blueprint = blueprint_of(deployment)?;
    let deployed = || Deployed::new(state, &stack.scope, stack.id);
    let resolved = blueprint.resolve(logical_id, &mut deployed(), &mut Resolver::new(state, &stack.scope)).ok()?;
    let revise = |expr: &Expr, form: fn(&template::Value) -> Value, stored: &Document, now: &Document| {
        let written = blueprint.bindings.evaluate(expr, &mut deployed()).ok()?;
        let steady =
            outdated.bindings.evaluate(expr, &mut WithoutRenewed { deployed: deployed(), state, stack }).ok()?;
        let mut value = Value::Object(now.object());
        keep_stored([&form(&written), &form(&steady)], &Value::Object(stored.object()), &mut value);
        Some(Document::new(value.as_object()?, now.with_marks_of(stored).marks()))
    };
    let (declared, mut definition) = (blueprint.resource(logical_id), Arc::unwrap_or_clone(resolved.definition));
    definition.properties =
        revise(&declared.properties, template::Value::to_properties, &earlier.properties, &definition.properties)?;
    if let (Some(expr), Some(stored), Some(now)) = (&declared.metadata, &earlier.metadata, &definition.metadata) {
        definition.metadata = Some(revise(expr, template::Value::to_json, stored, now)?);
    }
    Some(Resolved { properties: definition.properties.object(), definition: Arc::new(definition) })
}

/// `written` is `now` with its dynamic references unresolved, and `steady` is the same without any new id.
fn keep_stored([written, steady]: [&Value; 2], stored: &Value, now: &mut Value) {
    match now {
        _ if written == steady && !stored.is_null() => *now = stored.clone(),
        Value::Object(members) => {
            members.iter_mut().for_each(|(key, it)| keep_stored([&written[key], &steady[key]], &stored[key], it));
        }
        Value::Array(items) => {
            items.iter_mut().enumerate().for_each(|(at, it)| keep_stored([&written[at], &steady[at]], &stored[at], it));
        }
        _ if written != now && stored.is_string() && written.as_str().is_some_and(may_hold_reference) => {
            *now = stored.clone();
        }
        _ => {}
    }
}

/// The stack as it is deployed, with the values of its renewed resources unknown.
struct WithoutRenewed<'a> {
    deployed: Deployed<'a>,
    state: &'a State,
    stack: &'a Stack,
}

impl World for WithoutRenewed<'_> {
    fn reference(&mut self, logical_id: &str) -> template::Result<template::Value> {
        if is_renewed(self.state, self.stack, logical_id) {
            return Ok(template::Value::Unknown);
        }
        self.deployed.reference(logical_id)
    }

    fn attribute(&mut self, logical_id: &str, name: &str) -> template::Result<template::Value> {
        if is_renewed(self.state, self.stack, logical_id) {
            return Ok(template::Value::Unknown);
        }
        self.deployed.attribute(logical_id, name)
    }

    fn import(&mut self, name: &str) -> template::Result<template::Value> {
        self.deployed.import(name)
    }

    fn stack_output(&mut self, output: &StackOutput) -> template::Result<template::Value> {
        self.deployed.stack_output(output)
    }

    fn take_work(&mut self) -> usize {
        self.deployed.take_work()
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
        let amend = |tx: &Tx, outputs: &mut [Output]| {
            keep_steady_outputs(tx, tx.stack(id), outputs);
            exports::keep_used(tx.state(), tx.stack(id), outputs);
        };
        let _ =
            tx.budget.clone().apart(|| deploy::publish_outputs(tx, id, &*tx.current_blueprint(id).ok()?, amend).ok());
    }
}

/// Each part of an output that reads no new id stays as it was, as a property does in [`resolve_again`].
fn keep_steady_outputs(tx: &Tx, stack: &Stack, outputs: &mut [Output]) -> Option<()> {
    let (state, deployment) = (tx.state(), outdated_deployment(stack).or(stack.deployment.as_ref())?);
    let mut world = WithoutRenewed { deployed: Deployed::new(state, &stack.scope, stack.id), state, stack };
    let outdated = tx.blueprint(&Target::of(stack), deployment).ok()?;
    let steady = outdated.outputs(&mut world, &mut Resolver::new(state, &stack.scope)).ok()?;
    for output in outputs {
        let [steady, stored] = [&*steady, &*stack.outputs].map(|all| all.iter().find(|it| it.key == output.key));
        let Some((steady, stored)) = steady.zip(stored) else { continue };
        if steady.value == output.value {
            output.value = stored.value.clone();
        }
        if steady.export == output.export {
            output.export = stored.export.clone();
        }
        if steady.description == output.description {
            output.description = stored.description.clone();
        }
    }
    Some(())
}
