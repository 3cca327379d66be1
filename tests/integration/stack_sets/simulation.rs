//! Random rollouts, faults, outside changes and imports, after which the API's views must still agree.

use rand_core::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde_json::json;

use super::*;

const STEPS: usize = 80;
const ACCOUNTS: u32 = 3;
const IMPORTED: &str = "
Resources:
  Note: {Type: AWS::SSM::Parameter, DeletionPolicy: Retain, Properties: {Name: loose, Type: String, Value: one}}";

/// The server may refuse, but may not fail.
fn send(server: &Server, action: &str, fields: &[(&str, &str)]) {
    let (status, body) = server.query(&[&[("Action", action)], fields].concat());
    assert!(status < 500, "{action}: {body}");
}

fn take_step(server: &Server, step: usize, random: &mut Pcg64Mcg) {
    let mut below = |bound: u32| random.next_u32() % bound;
    let (target, value, id) = (account(below(ACCOUNTS)), format!("v{step}"), format!("op{step}"));
    let set = [("StackSetName", "fleet"), ("OperationId", &*id)];
    let targeted = [&set[..], &[("Accounts.member.1", &*target), ("Regions.member.1", EAST)]].concat();
    let key = |list| format!("{list}.member.1.ParameterKey");
    let text = |list| format!("{list}.member.1.ParameterValue");
    match below(12) {
        0 | 1 => send(server, "CreateStackInstances", &targeted),
        2 => {
            let (key, text) = (key("ParameterOverrides"), text("ParameterOverrides"));
            send(server, "UpdateStackInstances", &[&targeted[..], &[(&*key, "V"), (&*text, &*value)]].concat());
        }
        3 => {
            let (key, text) = (key("Parameters"), text("Parameters"));
            let change = [("UsePreviousTemplate", "true"), (&*key, "V"), (&*text, &*value)];
            send(server, "UpdateStackSet", &[if below(2) == 0 { &set[..] } else { &targeted[..] }, &change].concat());
        }
        4 => send(server, "DeleteStackInstances", &[&targeted[..], &[("RetainStacks", "false")]].concat()),
        5 => send(server, "DetectStackSetDrift", &set),
        6 => {
            send(server, "StopStackSetOperation", &[set[0], ("OperationId", &format!("op{}", step.saturating_sub(1)))])
        }
        7 => server.add_fault(&format!("Note --times 1 --on {}", ["create", "update", "delete"][below(3) as usize])),
        8 if below(2) == 0 => {
            server.call(
                "CloudApiService.DeleteResource",
                json!({"TypeName": "AWS::SSM::Parameter", "Identifier": "loose"}),
            );
        }
        8 => send(server, "DeleteStack", &[("StackName", "importer")]),
        9 => {
            server.call(
                "AmazonSSM.PutParameter",
                json!({"Name": "loose", "Type": "String", "Value": value, "Overwrite": true}),
            );
            let named = [("StackName", "importer"), ("ChangeSetName", &*id)];
            let import = [
                ("ChangeSetType", "IMPORT"),
                ("TemplateBody", IMPORTED),
                ("ResourcesToImport.member.1.LogicalResourceId", "Note"),
                ("ResourcesToImport.member.1.ResourceType", "AWS::SSM::Parameter"),
                ("ResourcesToImport.member.1.ResourceIdentifier.entry.1.key", "Name"),
                ("ResourcesToImport.member.1.ResourceIdentifier.entry.1.value", "loose"),
            ];
            send(server, "CreateChangeSet", &[&named[..], &import].concat());
            send(server, "ExecuteChangeSet", &named);
        }
        _ => {
            server.run(&["clock", "advance", "90m"]);
            send(server, "DetectStackDrift", &[("StackName", "importer")]);
        }
    }
}

#[tokio::test]
#[ignore = "slow"]
async fn everything_comes_to_rest_and_current_instances_are_current() {
    let mut compared = 0;
    for seed in 0..3 {
        let server = with_set(&["--pace", "1h"]).await;
        let queueing = ManagedExecution::builder().active(seed > 0).build();
        server.setting("one").managed_execution(queueing).send().await.unwrap();
        let mut random = Pcg64Mcg::seed_from_u64(seed);
        (0..STEPS).for_each(|step| take_step(&server, step, &mut random));
        server.run(&["clock", "advance", "30days"]);

        for status in server.operation_statuses().await {
            assert!(["SUCCEEDED", "FAILED", "STOPPED"].contains(&&*status), "seed {seed}: {status}");
        }
        for stack in server.cfn.describe_stacks().send().await.unwrap().stacks() {
            let status = stack.stack_status().unwrap().as_str();
            assert!(!status.ends_with("IN_PROGRESS") || status.starts_with("REVIEW"), "seed {seed}: {stack:?}");
        }
        let set = server.cfn.describe_stack_set().stack_set_name("fleet").send().await.unwrap().stack_set.unwrap();
        for summary in server.cfn.list_stack_instances().stack_set_name("fleet").send().await.unwrap().summaries() {
            let number = summary.account().unwrap().parse().unwrap();
            let instance = server.instance(number).await;
            if instance.status == Some(StackInstanceStatus::Current) {
                let wanted = instance.parameter_overrides().first().unwrap_or(&set.parameters()[0]).parameter_value();
                let stacks =
                    server.in_account(number).describe_stacks().set_stack_name(instance.stack_id.clone()).send().await;
                assert_eq!(stacks.unwrap().stacks()[0].outputs()[0].output_value(), wanted, "seed {seed}");
                compared += 1;
            }
        }
    }
    assert!(compared > 0);
}
