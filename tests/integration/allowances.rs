//! Limits belong to an operation: neither waiting nor company changes its verdict.

use serde_json::{Value, json};

use crate::cfn::{assert_has, parameter};
use crate::harness::Server;

fn topic() -> Value {
    json!({"Type": "AWS::SNS::Topic"})
}

fn side_by_side(count: usize, resource: &Value) -> Value {
    json!({"Resources": Value::from_iter((0..count).map(|number| (format!("R{number}"), resource.clone())))})
}

/// A topic, and then each of the resources after the one before it.
fn in_turn(count: usize, resource: &Value) -> Value {
    let mut template = side_by_side(count + 1, resource);
    (1..=count).for_each(|it| template["Resources"][format!("R{it}")]["DependsOn"] = format!("R{}", it - 1).into());
    template["Resources"]["R0"] = topic();
    template
}

fn nested(server: &Server, template: &Value) -> Value {
    let url = server.upload("child", &template.to_string());
    json!({"Type": "AWS::CloudFormation::Stack", "Properties": {"TemplateURL": url}})
}

/// A small value, for which 1 MB is built from the kilobyte of the parameter `A`.
fn costly_value() -> Value {
    let large = json!({"Fn::Sub": ["${B}".repeat(32), {"B": {"Fn::Sub": "${A}".repeat(32)}}]});
    json!({"Fn::Select": [0, ["small", large]]})
}

fn costly_topic() -> Value {
    json!({"Type": "AWS::SNS::Topic", "Properties": {"DisplayName": costly_value()}})
}

fn with_kilobyte(mut template: Value) -> Value {
    template["Parameters"] = json!({"A": {"Type": "String", "Default": "x".repeat(1000)}});
    template
}

/// The status and the events of a stack that is paced and whose server is restarted on the way. The status must be that
/// of one that is deployed at once.
async fn verdict(template: impl Fn(&Server) -> Value) -> (String, String) {
    let outcome = async |server: &Server| {
        let events = server.query(&[("Action", "DescribeStackEvents"), ("StackName", "a")]).1;
        (server.status_of("a").await, events)
    };
    let at_once = Server::start();
    at_once.created("a", &template(&at_once).to_string()).await;
    let (status, _) = outcome(&at_once).await;

    let scratch = tempfile::tempdir().unwrap();
    let start = || Server::with(&["--pace", "1h", "--data-dir", scratch.path().to_str().unwrap()]);
    let paced = start();
    paced.created("a", &template(&paced).to_string()).await;
    (0..3).for_each(|_| drop(paced.run(&["clock", "advance", "1h"])));
    paced.stop();
    let paced = start();
    (0..12).for_each(|_| drop(paced.run(&["clock", "advance", "1h"])));
    paced.run(&["clock", "advance", "100h"]);
    let paced = outcome(&paced).await;
    assert_eq!(paced.0, status);
    paced
}

#[tokio::test]
#[ignore = "slow"]
async fn waiting_lets_no_tree_past_the_limit_on_nested_resources() {
    let tree = |children| move |server: &Server| in_turn(children, &nested(server, &side_by_side(500, &topic())));
    assert_eq!(verdict(tree(5)).await.0, "CREATE_COMPLETE");
    let (status, events) = verdict(tree(6)).await;
    assert_eq!(status, "ROLLBACK_COMPLETE");
    assert_has(events, "nested stacks can have 2500");
}

#[tokio::test]
#[ignore = "slow"]
async fn waiting_lets_no_tree_past_the_limit_on_values() {
    let child = with_kilobyte(side_by_side(4, &costly_topic()));
    let (status, events) = verdict(|server| in_turn(10, &nested(server, &child))).await;
    assert_eq!(status, "ROLLBACK_COMPLETE");
    assert_has(events, "more than 64 MiB");
}

#[tokio::test]
async fn what_is_evaluated_again_after_each_wait_counts_once() {
    let server = Server::with(&["--pace", "1h"]);
    let step = json!({"Type": "AWS::SNS::Topic", "Properties": {"DisplayName": {"Ref": "V"}}});
    let mut template = with_kilobyte(in_turn(40, &step));
    template["Parameters"]["V"] = json!({"Type": "String", "Default": "one"});
    template["Conditions"] = json!({"Large": {"Fn::Equals": [costly_value(), ""]}});
    template["Resources"]["Unchanged"] = costly_topic();
    template["Resources"]["Untouched"] = costly_topic();
    server.created("a", &template.to_string()).await;
    server.run(&["clock", "advance", "100h"]);
    server.updating("a", &template.to_string()).parameters(parameter("V", "two")).send().await.unwrap();
    server.run(&["clock", "advance", "100h"]);
    assert_eq!(server.status_of("a").await, "UPDATE_COMPLETE");
}

#[tokio::test]
#[ignore = "slow"]
async fn stacks_whose_timers_fire_together_share_no_limit() {
    let server = Server::with(&["--pace", "1h"]);
    let template = in_turn(1, &nested(&server, &side_by_side(500, &topic()))).to_string();
    for number in 0..6 {
        server.created(&format!("s{number}"), &template).await;
    }
    server.run(&["clock", "advance", "10h"]);
    for number in 0..6 {
        assert_eq!(server.status_of(&format!("s{number}")).await, "CREATE_COMPLETE");
    }
}
