//! What clients see once the oldest things have left the present state. `src/testing/simulation` has every kind, small.

use serde_json::{Value, json};

use crate::cfn::{NOTE, assert_has, parameter, refusal};
use crate::harness::Server;

#[tokio::test]
#[ignore = "slow"]
async fn only_the_newest_deleted_stacks_are_listed_and_a_page_token_outlasts_its_stack() {
    let server = Server::start();
    let first = server.created("first", NOTE).await;
    server.deleted(&first).await;
    server.created("live", NOTE).await;
    let url = server.upload("child", "Resources: {Topic: {Type: AWS::SNS::Topic}}");
    let child = json!({"Type": "AWS::CloudFormation::Stack", "Properties": {"TemplateURL": url}});
    let tree = json!({"Resources": Value::from_iter((0..399).map(|it| (format!("C{it}"), child.clone())))}).to_string();
    let delete_trees = async |count| {
        for _ in 0..count {
            server.deleted(&server.created("tree", &tree).await).await;
            // A tree's events lead the clock, and the next tree must be newer than all of them.
            server.run(&["clock", "advance", "1m"]);
        }
    };
    delete_trees(5).await;
    let token = server.cfn.list_stacks().send().await.unwrap().next_token;
    delete_trees(4).await;

    let rest = server.cfn.list_stacks().next_token(token.unwrap()).send().await.unwrap();
    assert_eq!(Vec::from_iter(rest.stack_summaries().iter().map(|it| it.stack_name().unwrap())), ["live"]);
    let all = server.cfn.list_stacks().into_paginator().items().send().try_collect().await.unwrap();
    assert_eq!(all.len(), 3001);
    assert_has(refusal(server.cfn.describe_stacks().stack_name(first).send().await), "does not exist");
}

/// Its history outgrows its room by size, which takes far fewer updates than by count.
#[tokio::test]
#[ignore = "slow"]
async fn a_stack_whose_oldest_events_are_gone_still_pages_and_explains_the_rest() {
    let server = Server::start();
    let urls = ["a", "b"].map(|letter| {
        let template = json!({
            "Metadata": {"Text": letter.repeat(990_000)},
            "Parameters": {"V": {"Type": "String"}},
            "Resources": {
                "Quiet": {"Type": "AWS::SNS::Topic", "Properties": {"DisplayName": {"Ref": "V"}}},
                "Busy": {"Type": "AWS::SNS::Topic", "Properties": {"DisplayName": letter}},
            },
        });
        server.upload(letter, &template.to_string())
    });
    let update = async |number: usize, value| {
        let request = server.cfn.update_stack().stack_name("a").template_url(&urls[number % 2]);
        request.parameters(parameter("V", value)).send().await.unwrap();
    };
    let ids = async || Vec::from_iter(server.events_of("a").await.into_iter().map(|event| event.event_id.unwrap()));
    let request = server.cfn.create_stack().stack_name("a").template_url(&urls[0]);
    request.parameters(parameter("V", "one")).send().await.unwrap();
    for number in 1..130 {
        update(number, "one").await;
    }
    let earlier = ids().await;
    for number in 130..140 {
        update(number, "one").await;
    }
    let later = ids().await;
    let gone = earlier.iter().position(|id| *id == later[0]).unwrap();
    assert!(gone > 0 && later.starts_with(&earlier[gone..]));
    let why = server.command(&["why", "a", "Quiet"]);
    assert_has(String::from_utf8_lossy(&why.stderr), "still kept of stack a say nothing");

    update(139, "two").await;
    assert_has(server.run(&["why", "a", "Quiet"]), "Quiet was updated because");
}
