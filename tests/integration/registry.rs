//! Reads of the registry, and of hooks where none is active.

use aws_sdk_cloudformation::types::*;
use serde_json::Value;

use crate::cfn::{NOTE, assert_has, refusal};
use crate::harness::Server;

#[tokio::test]
async fn the_public_types_are_those_of_the_catalogue() {
    let server = Server::start();
    assert!(server.cfn.list_types().send().await.unwrap().type_summaries().is_empty());
    let public = || server.cfn.list_types().visibility(Visibility::Public);
    assert!(public().r#type(RegistryType::Module).send().await.unwrap().type_summaries().is_empty());
    let filters = TypeFilters::builder().type_name_prefix("AWS::SQS::").build();
    let pages = public().filters(filters).provisioning_type(ProvisioningType::FullyMutable).max_results(1);
    let listed = pages.into_paginator().items().send().try_collect().await.unwrap();
    assert!(listed.len() > 1 && listed.iter().all(|it| it.type_name().unwrap().starts_with("AWS::SQS::")));

    let described = server.cfn.describe_type().arn(listed[0].type_arn().unwrap()).send().await.unwrap();
    assert_eq!(described.type_name(), Some("AWS::SQS::Queue"));
    let schema: Value = serde_json::from_str(described.schema().unwrap()).unwrap();
    assert_eq!(schema["primaryIdentifier"][0], "/properties/QueueUrl");

    let named = |name| server.cfn.describe_type().r#type(RegistryType::Resource).type_name(name);
    assert_eq!(named("AWS::SQS::Queue").send().await.unwrap().schema, described.schema);
    assert_has(refusal(named("AWS::SQS::Nothing").send().await), "TypeNotFoundException");
    assert_has(refusal(server.cfn.describe_type().send().await), "CFNRegistryException");
    assert_has(refusal(public().next_token("!").send().await), "Invalid NextToken");
}

#[tokio::test]
async fn no_hook_is_active_at_first() {
    let server = Server::start();
    let create = server.cfn.create_change_set().stack_name("app").change_set_name("set").template_body(NOTE);
    let id = create.change_set_type(ChangeSetType::Create).send().await.unwrap().id.unwrap();
    let hooks = server.cfn.describe_change_set_hooks().change_set_name(&id).send().await.unwrap();
    assert_eq!((hooks.stack_name.as_deref(), hooks.hooks), (Some("app"), Some(Vec::new())));
    let absent = server.cfn.describe_change_set_hooks().stack_name("app").change_set_name("absent");
    assert_has(refusal(absent.send().await), "ChangeSetNotFound");

    let results = || server.cfn.list_hook_results().target_id(&id);
    let listed = results().target_type(ListHookResultsTargetType::ChangeSet).send().await.unwrap();
    assert_eq!(listed.hook_results, Some(Vec::new()));
    assert_has(refusal(results().send().await), "must be specified together");
}
