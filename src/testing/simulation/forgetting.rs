//! What the present state lets go of, at a small scale. Each test ends with a restart, which checks fold and indexes.

use std::time::Duration;

use serde_json::{Value, json};

use super::world::World;
use crate::engine::commands::change_sets;
use crate::engine::commands::change_sets::Address;
use crate::engine::stack_sets::OperationRequest;
use crate::engine::stacks::Deploy;
use crate::engine::{Behaviour, Retention, Room, drift, stack_sets, stacks};
use crate::events::{ChangeSetKind, Hash, Options, Scope, SetAction, StackStatus, Token};

const THREE: Room = Room { count: 3, bytes: usize::MAX };

fn keeping(retention: Retention) -> World {
    let mut world = World::new(0, Behaviour::default());
    world.environment.retention = retention;
    world
}

fn topic(logical_id: &str, name: impl ToString) -> Value {
    json!({"Resources": {logical_id: {"Type": "AWS::SNS::Topic", "Properties": {"DisplayName": name.to_string()}}}})
}

impl World {
    fn deploy(&mut self, name: &str, template: &Value, token: Option<String>) {
        let token = token.map(|value| Token { request: Hash::of(&value), value: value.into() });
        let request = Deploy { name: name.into(), proposal: self.proposal(template), token, ..Deploy::default() };
        let command = if self.stack(name).is_some() { stacks::update } else { stacks::create };
        self.decide(|tx, scope| command(tx, scope, &request)).unwrap();
        self.advance_clock(Duration::from_secs(1));
    }

    fn deploy_and_delete(&mut self, name: &str, template: &Value) {
        self.deploy(name, template, None);
        self.decide(|tx, scope| stacks::delete(tx, scope, name, &None, &Options::default())).unwrap();
    }

    fn stack_names(&self) -> Vec<String> {
        self.state.stacks.in_scope(&Scope::default(), None).map(|stack| stack.name.to_string()).collect()
    }
}

#[test]
fn the_oldest_deleted_stacks_go_by_count_and_by_size() {
    let mut world = keeping(Retention { deleted_stacks: Room { count: 3, bytes: 100_000 }, ..Retention::default() });
    world.deploy("live", &topic("A", 0), None);
    (0..5).for_each(|number| world.deploy_and_delete(&format!("s{number}"), &topic("A", 0)));
    assert_eq!(world.stack_names(), ["s4", "s3", "s2", "live"]);

    let mut large = topic("A", 0);
    large["Metadata"] = json!({"Text": "x".repeat(60_000)});
    ["large", "larger"].into_iter().for_each(|name| world.deploy_and_delete(name, &large));
    assert_eq!(world.stack_names(), ["larger", "live"]);
    world.restart();
}

#[test]
fn finished_change_sets_go_and_those_in_use_stay() {
    let mut world = keeping(Retention { finished_change_sets: THREE, ..Retention::default() });
    let mut propose = |stack: &str, number: usize, is_executed: bool| {
        let request = change_sets::Create {
            stack_name: stack.into(),
            name: format!("c{number}").into(),
            kind: if world.stack(stack).is_some() { ChangeSetKind::Update } else { ChangeSetKind::Create },
            proposal: world.proposal(&topic("A", number)),
            options: Default::default(),
            resources_to_import: Vec::new(),
        };
        let (arn, _) = world.decide(|tx, scope| change_sets::create(tx, scope, &request)).unwrap();
        let (address, options) = (Address { name: arn.into(), stack_name: None }, Options::default());
        if is_executed {
            world.decide(|tx, scope| change_sets::execute(tx, scope, &address, &None, None, &options)).unwrap();
        }
        world.advance_clock(Duration::from_secs(1));
    };
    propose("quiet", 0, true);
    propose("quiet", 1, false);
    (0..10).for_each(|number| propose("busy", number, number % 3 != 1));

    let names = |stack| {
        let stack = world.stack(stack).unwrap();
        let mut names: Vec<_> = stack.change_sets.values().map(|it| it.change_set.name.to_string()).collect();
        names.sort();
        names
    };
    assert_eq!(names("quiet"), ["c0", "c1"]);
    assert_eq!(names("busy"), ["c6", "c7", "c8", "c9"]);
    world.restart();
}

#[test]
fn a_stack_that_is_updated_for_ever_keeps_its_newest_operations_and_their_templates() {
    let events = Room { count: 40, bytes: usize::MAX };
    let (mut world, mut whole) = (keeping(Retention { events, ..Retention::default() }), keeping(Retention::default()));
    for number in 0..60 {
        let mut template = topic(&format!("T{}", number / 2), number);
        template["Metadata"] = json!({"Text": "x".repeat(50_000)});
        for world in [&mut world, &mut whole] {
            world.deploy("a", &template, Some(format!("token{number}")));
            let id = world.stack("a").unwrap().id;
            world.decide(|tx, _| Ok(drift::detect(tx, id, &[])?)).unwrap();
        }
    }
    let (stack, all) = (world.stack("a").unwrap(), whole.stack("a").unwrap());
    let (kept, all) = (&stack.history, &all.history);
    assert!((25..=40).contains(&kept.entries.len()), "{}", kept.entries.len());
    assert_eq!(kept.first_number() + kept.entries.len(), all.entries.len());
    for (entry, same) in kept.entries.iter().zip(all.entries.iter().skip(kept.first_number())) {
        assert_eq!((entry.time, kept.resource(entry)), (same.time, all.resource(same)));
        assert_eq!(kept.operation(entry).unwrap().id, all.operation(same).unwrap().id);
    }
    let forgotten = kept.forgotten.as_ref().unwrap();
    let last_forgotten = &all.operations[all.operations.len() - kept.operations.len() - 1];
    assert_eq!(forgotten.deployment, last_forgotten.deployment);
    assert!((1..=2).contains(&forgotten.definitions.len()));

    let knows = |token: &str| world.state.stacks.begun_by(stack.id, &token.into()).is_some();
    assert_eq!((knows("token0"), knows("token58")), (false, true));
    assert!(world.state.templates.len() < 30 && whole.state.templates.len() == 60);
    assert!(stack.deployments().all(|deployment| world.state.templates.contains_key(&deployment.template)));
    let findings = &serde_json::to_value(&world.state).unwrap()["drift"]["stacks"][stack.id.to_string()]["resources"];
    assert_eq!(Vec::from_iter(findings.as_object().unwrap().keys()), ["T29"]);
    assert_eq!(stack.status, StackStatus::UpdateComplete);
    world.restart();
}

#[test]
fn the_long_history_that_has_rested_longest_makes_room_for_others() {
    let long_histories = Room { count: usize::MAX, bytes: 4 << 20 };
    let mut world = keeping(Retention { long_histories, ..Retention::default() });
    let mut update = |name: &str, times: usize| {
        for number in 0..times {
            let mut template = topic("A", number);
            template["Metadata"] = json!({"Text": "x".repeat(300_000)});
            world.deploy(name, &template, None);
        }
        ["short", "old", "new"].map(|name| world.stack(name).map_or(0, |stack| stack.history.operations.len()))
    };
    update("short", 4);
    update("old", 8);
    assert_eq!(update("new", 7), [4, 8, 7]);
    assert_eq!(update("new", 1), [4, 3, 8]);
    world.restart();
}

#[test]
fn old_stack_sets_and_their_old_operations_go() {
    let mut world = keeping(Retention { deleted_stack_sets: THREE, set_operations: 3, ..Retention::default() });
    let proposal = world.set_proposal(&topic("A", 0));
    for name in ["live", "s0", "s1", "s2", "s3", "s4"] {
        world.decide(|tx, scope| stack_sets::create(tx, scope, &name.into(), &None, &proposal)).unwrap();
        world.advance_clock(Duration::from_secs(1));
        if name != "live" {
            world.decide(|tx, scope| stack_sets::delete(tx, scope, name)).unwrap();
        }
    }
    let scope = Scope::default();
    let names: Vec<_> = world.state.stack_sets.in_scope(&scope, "").map(|set| set.name.to_string()).collect();
    assert_eq!(names, ["live", "s2", "s3", "s4"]);

    let ids = [SetAction::DetectDrift].into_iter().chain([SetAction::Update; 5]).map(|action| {
        let (set_name, options) = ("live".into(), Default::default());
        let order = OperationRequest { set_name, action, token: None, proposal: None, overrides: None, options };
        world.decide(|tx, scope| stack_sets::operate(tx, scope, &order, None)).unwrap().1
    });
    let ids: Vec<_> = ids.collect();
    let set = world.state.stack_sets.find(&scope, "live").unwrap();
    let found: Vec<_> = ids.iter().filter_map(|id| set.operation(id)).map(|it| it.operation.id.clone()).collect();
    assert_eq!(found, ids[3..]);
    assert_eq!(set.last_drift_check().unwrap().operation.id, ids[0]);
    world.restart();
}
