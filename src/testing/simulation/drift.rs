//! Changes behind a stack's back, and the change sets that revert them, under faults and restarts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::templates;
use super::workload::{add_fault, let_time_pass};
use super::world::World;
use crate::engine::commands::change_sets::{Address, Create};
use crate::engine::commands::cloud_control::Write;
use crate::engine::commands::{change_sets, cloud_control, faults};
use crate::engine::inventory::reconnection::reconnect;
use crate::engine::plan::actual;
use crate::engine::{Behaviour, drift, stacks};
use crate::events::{ChangeSetKind, ChangeSetOptions, Options, Properties, Resource, ResourceDrift, StackStatus, Text};

const NAME: &str = "first";
const ROUNDS: usize = 8;

#[test]
fn reverting_drift_ends_with_none_or_with_all_as_it_was() {
    let seeds = std::env::var("CUMULOG_SIMULATE").map_or(10, |it| it.parse::<u64>().unwrap() / 50);
    let (mut reached, mut failing_seeds) = (BTreeSet::new(), Vec::new());
    for seed in 0..seeds {
        reached.extend(
            std::panic::catch_unwind(|| run(seed)).inspect_err(|_| failing_seeds.push(seed)).unwrap_or_default(),
        );
    }
    assert!(failing_seeds.is_empty(), "these seeds fail: {failing_seeds:?}");
    assert!(reached.contains("UPDATE_COMPLETE") && reached.contains("UPDATE_ROLLBACK_COMPLETE"), "{reached:?}");
}

/// A nested stack reads a parameter that has drifted, and waits for a filter that the rollback makes again.
#[test]
fn a_rollback_that_hands_on_a_new_id_hands_on_no_drift() {
    assert!(run(1883).contains(&"UPDATE_ROLLBACK_COMPLETE".to_owned()));
}

/// Gives the statuses that the reverting updates ended in.
fn run(seed: u64) -> Vec<String> {
    let pace = Duration::from_secs(seed % 2);
    let world = &mut World::new(seed, Behaviour { pace, has_s3_endpoint: true, ..Behaviour::default() });
    let (mut template, mut reached) = (templates::random(world, 0), Vec::new());
    deploy(world, &template, ChangeSetKind::Create);
    for _ in 0..ROUNDS {
        if !world.stack(NAME).is_some_and(|stack| stack.status.is_stable()) {
            break;
        }
        (0..3).for_each(|_| meddle(world));
        if world.dice.one_in(2) {
            add_fault(world);
        }
        if world.dice.one_in(2) {
            template = templates::random(world, 0);
        }
        // A rollback may have retained what its update had made again.
        let id = world.stack(NAME).unwrap().id;
        let reconnected = world.decide(|tx, _| {
            reconnect(tx, id);
            Ok(())
        });
        reconnected.unwrap();
        let before = held(world);
        if !deploy(world, &template, ChangeSetKind::Update) {
            continue;
        }
        let stack = world.stack(NAME).unwrap();
        match stack.status {
            StackStatus::UpdateRollbackComplete => assert_eq!(held(world), before, "seed {seed}"),
            StackStatus::UpdateComplete => {
                let check = world.decide(|tx, _| Ok(drift::detect(tx, stack.id, &[])?)).unwrap();
                let drifted = check.resources.iter().filter(|it| it.has_drifted());
                drifted.for_each(|it| assert!(has_only_further_tags(it), "seed {seed}: {it:?}"));
            }
            _ => {}
        }
        reached.push(stack.status.to_string());
    }
    world.decide(|tx, _| Ok(faults::clear(tx))).unwrap();
    world.decide(|tx, scope| stacks::delete(tx, scope, NAME, &None, &Options::default())).unwrap();
    settle(world);
    let of_root = |it: &&Arc<Resource>| {
        it.managed
            && it.origin.as_ref().and_then(|it| world.state.stacks.get(it.stack)).is_some_and(|it| &*it.name == NAME)
    };
    assert_eq!(world.state.inventory.all().find(of_root), None, "seed {seed}: a resource is leaked");
    reached
}

/// Tags that no template has set are left alone, although a drift check reports them.
fn has_only_further_tags(drift: &ResourceDrift) -> bool {
    !drift.differences.is_empty()
        && drift.differences.iter().all(|it| it.property_path.starts_with("/Tags/") && &*it.expected_value == "null")
}

/// Changes or deletes one resource through Cloud Control.
fn meddle(world: &mut World) {
    let name = world.dice.pick(&["TopicA", "TopicB", "TopicC", "Queue", "Parameter"]);
    let stack = world.stack(NAME).unwrap();
    let resource = stack.resources.get(name).and_then(|slot| actual::resource_of(&world.state, &slot.current)).cloned();
    let Some(resource) = resource else { return };
    let text = world.dice.pick(&["a", "b", "drifted"]);
    let (path, value) = match name {
        _ if world.dice.one_in(5) && name != "Parameter" => ("/Tags", json!([{"Key": "team", "Value": text}])),
        "Queue" => ("/Tags", json!([{"Key": "k", "Value": text}, {"Key": "outside", "Value": text}])),
        "Parameter" => ("/Value", json!(text)),
        _ => ("/DisplayName", json!(text)),
    };
    let identifier = resource.identifier.clone();
    let patch = serde_json::from_value(json!([{"op": "add", "path": path, "value": value}])).unwrap();
    let write = if world.dice.one_in(4) { Write::Delete { identifier } } else { Write::Update { identifier, patch } };
    world.decide(|tx, scope| cloud_control::write(tx, scope, &resource.type_name, &None, &write)).unwrap();
}

/// Gives false if the change set could not be made or executed.
fn deploy(world: &mut World, template: &serde_json::Value, kind: ChangeSetKind) -> bool {
    let request = Create {
        resources_to_import: Vec::new(),
        stack_name: NAME.into(),
        name: format!("c{}", world.state.commit).into(),
        kind,
        proposal: world.proposal(template),
        options: ChangeSetOptions { drift: Some(Box::default()), ..ChangeSetOptions::default() },
    };
    let Ok((arn, _)) = world.decide(|tx, scope| change_sets::create(tx, scope, &request)) else { return false };
    let (address, options) = (Address { name: arn.into(), stack_name: None }, Options::default());
    let executed = world.decide(|tx, scope| change_sets::execute(tx, scope, &address, &None, None, &options));
    settle(world);
    executed.is_ok()
}

fn settle(world: &mut World) {
    while let_time_pass(world, false) {
        if world.dice.one_in(30) {
            world.restart();
        }
    }
}

/// The id and the properties of each of the stack's resources that exists.
fn held(world: &World) -> BTreeMap<Text, (Text, Properties)> {
    let stack = world.stack(NAME).unwrap();
    let resources = stack.resources.iter().filter_map(|(name, slot)| {
        let resource = actual::resource_of(&world.state, &slot.current)?;
        Some((name.clone(), (resource.physical_id.clone(), resource.properties.object())))
    });
    resources.collect()
}
