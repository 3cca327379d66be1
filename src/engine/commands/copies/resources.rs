//! The resources of a real stack, each with its real id and with the definition that its template gives.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::facts::{Facts, RealStack, Waiting};
use super::stores;
use crate::engine::blueprint::Resolved;
use crate::engine::dynamic::Resolver;
use crate::engine::inventory::ResourceSpec;
use crate::engine::operation::drivers::custom::pulled_attributes;
use crate::engine::operation::drivers::simulated::applied_properties;
use crate::engine::operation::drivers::waiting::data_attribute;
use crate::engine::plan::Deployed;
use crate::engine::types::{Driver, child_of, driver};
use crate::engine::{Blueprint, Refusal, Tx, inventory};
use crate::events::{Action, Document, Origin, Resource, StackEvent, Step, Text};
use crate::state::Signals;
use crate::template::Expr;

/// The names and real values of attributes, by logical id.
type KnownAttributes = BTreeMap<Text, Vec<(Text, Text)>>;

/// Copies each resource that has all it needs.
pub(super) fn copy_ready(
    tx: &mut Tx,
    real: &RealStack,
    blueprint: &Blueprint,
    facts: &mut Facts,
) -> Result<Waiting, Refusal> {
    let (id, known) = (real.target.id, known_attributes(real, blueprint, facts));
    let mut waiting = Waiting::No;
    for (logical_id, awaited) in blueprint.order.iter() {
        let copied = &tx.stack(id).resources;
        let Some(resource) = real.resources.get(logical_id).filter(|_| !copied.contains_key(logical_id)) else {
            continue;
        };
        let is_awaited = |other: &Text| match copied.get(other) {
            Some(slot) => child_of(tx.state(), &slot.current).is_some_and(|child| facts.unfinished.contains(&child.id)),
            None => real.resources.contains_key(other),
        };
        if awaited.iter().any(is_awaited)
            || stores::supply(tx, real, blueprint, &blueprint.resource(logical_id).properties, facts) == Waiting::Yes
        {
            waiting = Waiting::Yes;
            continue;
        }
        let known = known.get(logical_id).map_or(&[][..], Vec::as_slice);
        let made = copy(tx, real, blueprint, logical_id, &resource.physical_id, known)
            .map_err(|refusal| Refusal::validation(format!("{logical_id}: {}", refusal.message)))?;
        stores::settle(tx, &made, facts);
    }
    Ok(waiting)
}

fn copy(
    tx: &mut Tx,
    real: &RealStack,
    blueprint: &Blueprint,
    logical_id: &Text,
    physical_id: &Text,
    known: &[(Text, Text)],
) -> Result<Arc<Resource>, Refusal> {
    let (id, scope) = (real.target.id, &real.target.scope);
    let (mut world, mut resolver) = (Deployed::new(tx.state(), scope, id), Resolver::new(tx.state(), scope));
    let Resolved { definition, mut properties } = blueprint.resolve(logical_id, &mut world, &mut resolver)?;
    let step =
        Step { action: Action::Create, definition: Some(definition.clone()), target: None, due: None, fault: None };
    tx.record(id, StackEvent::StepStarted { logical_id: logical_id.clone(), step: Box::new(step) });

    let (type_name, origin) = (&definition.type_name, Some(Origin { stack: id, logical_id: logical_id.clone() }));
    let attributes = match driver(type_name) {
        Driver::Simulated | Driver::StackSet => None,
        Driver::Nested | Driver::WaitHandle => Some(Document::default()),
        Driver::WaitCondition => Some(data_attribute(&Signals::default())),
        Driver::Custom => Some(pulled_attributes(tx, id, &definition, known)),
    };
    let document = match attributes {
        Some(_) => definition.properties.clone(),
        None => applied_properties(tx, tx.stack(id), &definition, &mut properties)?,
    };
    let wanted = ResourceSpec { scope, type_name, properties, document, origin };
    let resource = match attributes {
        Some(attributes) => inventory::create_as(tx, wanted, physical_id.clone(), attributes),
        None => inventory::copy(tx, wanted, physical_id, known),
    };
    let (logical_id, physical_id) = (logical_id.clone(), physical_id.clone());
    tx.record(id, StackEvent::ResourceAttached { logical_id: logical_id.clone(), resource: resource.key, physical_id });
    tx.record(id, StackEvent::StepCompleted { logical_id });
    Ok(resource)
}

/// An output, or a parameter of a nested stack, that is just one attribute shows that attribute's real value.
fn known_attributes(real: &RealStack, blueprint: &Blueprint, facts: &Facts) -> KnownAttributes {
    let template = blueprint.template();
    let outputs = real.outputs.iter().filter(|output| !output.secret);
    let outputs = outputs.filter_map(|output| Some((&template.outputs.get(&output.key)?.value, &output.value)));
    let children = real.resources.iter().filter_map(|(logical_id, resource)| {
        let child = facts.stacks.get(&*resource.physical_id)?;
        Some((template.resources.get(logical_id)?.properties.get("Parameters")?, child))
    });
    let parameters = children.flat_map(|(passed, child)| {
        child.parameters.iter().filter(|it| !it.secret).filter_map(|it| Some((passed.get(&it.key)?, &it.value)))
    });
    let mut known = KnownAttributes::new();
    for (expr, value) in outputs.chain(parameters) {
        if let Some((logical_id, name)) = bare_attribute(blueprint, expr) {
            known.entry(logical_id.clone()).or_default().push((name.into(), value.clone()));
        }
    }
    known
}

fn bare_attribute<'a>(blueprint: &Blueprint, expr: &'a Expr) -> Option<(&'a Text, &'a str)> {
    match expr {
        Expr::GetAtt(logical_id, name) => Some((logical_id, name.as_str()?)),
        Expr::If(condition, sides) => {
            bare_attribute(blueprint, &sides[usize::from(!blueprint.bindings.outcome(condition)?)])
        }
        Expr::Sub(sub) if sub.parts.len() == 1 => bare_attribute(blueprint, &sub.parts[0]),
        _ => None,
    }
}
