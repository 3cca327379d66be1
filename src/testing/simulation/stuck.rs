//! An operation that cannot go on holds up no other. No request leads to one, so these tests stage it.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use super::world::World;
use crate::engine::stacks::Deploy;
use crate::engine::{Behaviour, operation, stacks};
use crate::events::{Nesting, Scope, StackId, StackStatus};

const PACE: Duration = Duration::from_secs(60);

#[test]
fn a_timer_that_comes_to_nothing_fails_only_its_own_stack() {
    let mut world = World::new(0, Behaviour { pace: PACE, ..Behaviour::default() });
    let topic = json!({"Type": "AWS::SNS::Topic"});
    let template = json!({"Resources": {"A": topic, "B": {"Type": "AWS::SNS::Topic", "DependsOn": "A"}}});
    for name in ["spoiled", "sound"] {
        let request = Deploy { name: name.into(), proposal: world.proposal(&template), ..Deploy::default() };
        world.decide(|tx, scope| stacks::create(tx, scope, &request)).unwrap();
        world.advance_clock(Duration::from_secs(1));
    }
    let mut spoiled = world.stack("spoiled").unwrap();
    // It waits to be driven by a parent that is not there.
    let (stack, missing) = (Arc::make_mut(&mut spoiled), StackId::default());
    stack.nesting = Some(Nesting { parent: missing, root: missing });
    Arc::make_mut(stack.operation.as_mut().unwrap()).options.0.nested = true;
    world.state.stacks.insert(spoiled);

    world.advance_clock(3 * PACE);
    let outcome = |name| world.state.stacks.find(&Scope::default(), name).map(|it| (it.status, it.reason.clone()));
    assert_eq!(outcome("spoiled"), Some((StackStatus::CreateFailed, Some(operation::GIVEN_UP.into()))));
    assert_eq!(outcome("sound"), Some((StackStatus::CreateComplete, None)));
    assert_eq!(world.state.next_deadline(), None);
}

#[test]
fn a_panic_on_the_answer_to_a_call_fails_the_operation_that_waited_for_it() {
    let mut world = World::new(0, Behaviour { has_s3_endpoint: true, ..Behaviour::default() });
    world.objects.insert("child".into(), json!({"Resources": {"A": {"Type": "AWS::SNS::Topic"}}}).to_string().into());
    let properties = json!({"TemplateURL": "https://bucket.s3.amazonaws.com/child"});
    let template = json!({"Resources": {"Child": {"Type": "AWS::CloudFormation::Stack", "Properties": properties}}});
    let request = Deploy { name: "spoiled".into(), proposal: world.proposal(&template), ..Deploy::default() };
    world.decide(|tx, scope| stacks::create(tx, scope, &request)).unwrap();
    // The key of the next resource overflows.
    let mut stored = serde_json::to_value(&world.state).unwrap();
    *stored.pointer_mut("/inventory/last_key").unwrap() = u64::MAX.into();
    world.state = serde_json::from_str(&stored.to_string()).unwrap();

    assert!(world.answer_a_call(false));
    let stack = world.stack("spoiled").unwrap();
    assert_eq!((stack.status, stack.reason.as_deref()), (StackStatus::CreateFailed, Some(operation::GIVEN_UP)));
    assert_eq!(world.state.stacks.busy().count(), 0);
}

#[test]
fn a_part_of_a_command_that_panics_is_undone_and_the_rest_is_kept() {
    let mut world = World::new(0, Behaviour::default());
    let proposal = world.proposal(&json!({"Resources": {"A": {"Type": "AWS::SNS::Topic"}}}));
    let decided = world.decide(|tx, scope| {
        Ok(["before", "spoiled", "after"].map(|name| {
            tx.try_part(|tx| {
                let request = Deploy { name: name.into(), proposal: proposal.clone(), ..Deploy::default() };
                stacks::create(tx, scope, &request).unwrap();
                assert_ne!(name, "spoiled", "a bug, after the events were emitted");
                operation::advance(tx);
            })
        }))
    });
    assert_eq!(decided.unwrap(), [true, false, true]);
    let statuses = ["before", "spoiled", "after"].map(|name| world.stack(name).map(|stack| stack.status));
    assert_eq!(statuses, [Some(StackStatus::CreateComplete), None, Some(StackStatus::CreateComplete)]);
    world.restart();
}
