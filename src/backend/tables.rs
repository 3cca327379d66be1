//! What a client has done to a DynamoDB table, which AWS heeds and ministack does not.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::client::Client;
use super::stacks::Stack;
use crate::events::Resource;
use crate::services::dynamodb::TABLES;

const INDEXES: &str = "GlobalSecondaryIndexes";

/// ministack would delete it with its stack all the same.
pub(super) fn is_protected(client: &Client, resource: &Resource) -> Result<bool> {
    Ok(describe(client, resource)?["DeletionProtectionEnabled"] == true)
}

/// ministack's update drops the indexes that no template has declared, so they are made again after it.
pub(super) fn keeping_indexes<T>(client: &Client, before: &Resource, update: impl FnOnce() -> Result<T>) -> Result<T> {
    let table = describe(client, before)?;
    let Some(indexes) = table[INDEXES].as_array() else { return update() };
    // After a cancelled update or a loss of data, ministack's template is not the inventory's.
    let declared =
        [Stack::of(client, before).property(INDEXES)?, before.properties.member(INDEXES).unwrap_or_default()];
    let updated = update()?;
    let left = describe(client, before)?[INDEXES].take();
    let lacks = |list: &Value, index: &Value| {
        list.as_array().into_iter().flatten().all(|it| it["IndexName"] != index["IndexName"])
    };
    for index in indexes.iter().filter(|index| declared.iter().chain([&left]).all(|list| lacks(list, index))) {
        let input = json!({
            "TableName": before.physical_id,
            "AttributeDefinitions": table["AttributeDefinitions"],
            "GlobalSecondaryIndexUpdates": [{"Create": index}],
        });
        let made = client.json(&before.scope, "dynamodb", "DynamoDB_20120810.UpdateTable", &input)?;
        ensure!(!made.is_null(), "ministack has dropped the index {}", index["IndexName"]);
    }
    Ok(updated)
}

/// It is null for a resource of any other type.
fn describe(client: &Client, resource: &Resource) -> Result<Value> {
    if !TABLES.contains(&&*resource.type_name) {
        return Ok(Value::Null);
    }
    let input = json!({"TableName": resource.physical_id});
    Ok(client.json(&resource.scope, "dynamodb", "DynamoDB_20120810.DescribeTable", &input)?["Table"].take())
}
