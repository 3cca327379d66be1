//! Custom resources: called through `--lambda-endpoint`, and otherwise simulated.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::operation::{Acting, Outcome, nested};
use super::{Decision, Refusal, Tx, companions, provision, signals};
use crate::events::*;
use crate::state::State;

pub const REPLY_PATH: &str = "/_cumulog/reply/";
/// Among the attributes of a resource that no handler made.
const SIMULATED: &str = "cumulog:simulated";
/// The CDK's, which a bucket relies on to be deleted.
const AUTO_DELETE_OBJECTS: &str = "Custom::S3AutoDeleteObjects";
const LONGEST_TIMEOUT_SECONDS: u32 = 3600;
const LONGEST_REPLY: usize = 4096;
const LONGEST_PHYSICAL_ID: usize = 1024;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Reply {
    status: String,
    reason: Option<String>,
    physical_resource_id: Option<Text>,
    request_id: Option<String>,
    data: Option<Map<String, Value>>,
    #[serde(default)]
    no_echo: Value,
}

pub fn is_custom(type_name: &str) -> bool {
    type_name.starts_with("Custom::") || type_name == "AWS::CloudFormation::CustomResource"
}

/// Its attributes are those that its handler gave, and no others.
pub fn has_handler(resource: &Resource) -> bool {
    is_custom(&resource.type_name) && resource.attributes.member(SIMULATED).is_none()
}

/// The name that a local Lambda server knows a function by. For one that a stack made and left unnamed, that is its
/// logical id.
pub fn function_name(state: &State, scope: &Scope, name_or_arn: &str) -> Text {
    let name = name_or_arn.split_once(":function:").map_or(name_or_arn, |(_, name)| name);
    let function = state.inventory.named(scope, "AWS::Lambda::Function", name);
    let unnamed = function.filter(|function| !function.properties.object().contains_key("FunctionName"));
    unnamed
        .and_then(|function| function.origin.as_ref())
        .map_or_else(|| name.into(), |origin| origin.logical_id.clone())
}

pub fn begin(tx: &mut Tx, acting: &Acting) -> Result<(), String> {
    let properties = Value::Object(acting.definition.properties.object());
    // What the handler was last asked for, which after a failed update is not what it has applied.
    let earlier = acting
        .resource
        .as_ref()
        .filter(|_| acting.action() == Action::Update)
        .map(|resource| Value::Object(resource.properties.object()));
    if acting.action() != Action::Delete {
        acting.validate()?;
    }
    if earlier.as_ref().is_some_and(|earlier| earlier["ServiceToken"] != properties["ServiceToken"]) {
        return Err("Modifying service token is not allowed.".to_owned());
    }
    let timeout = properties.get("ServiceTimeout").map_or(Some(LONGEST_TIMEOUT_SECONDS), signals::number);
    let timeout = timeout.filter(|seconds| (1..=LONGEST_TIMEOUT_SECONDS).contains(seconds));
    let timeout = timeout.ok_or("ServiceTimeout must be between 1 and 3600 seconds.")?;
    let token = properties["ServiceToken"].as_str().unwrap_or_default();
    if !tx.environment.behaviour.has_lambda_endpoint || token.split(':').nth(2) == Some("sns") {
        return simulate(tx, acting, &properties, earlier.as_ref());
    }

    let (stack, id) = (tx.stack(acting.stack).clone(), CallId(tx.uuid()));
    let base_url = stack.operation.as_ref().map_or("", |operation| &operation.options.base_url);
    let mut request = json!({
        "RequestType": acting.action().to_string(),
        "ServiceToken": token,
        "ResponseURL": format!("{base_url}{REPLY_PATH}{}/{id}", stack.id),
        "StackId": stack.arn,
        "RequestId": id,
        "LogicalResourceId": acting.logical_id,
        "ResourceType": acting.definition.type_name,
        "ResourceProperties": properties,
    });
    if let Some(resource) = acting.resource.as_ref().filter(|_| acting.action() != Action::Create) {
        request["PhysicalResourceId"] = json!(resource.physical_id);
    }
    if let Some(earlier) = earlier {
        request["OldResourceProperties"] = earlier;
    }
    let function = function_name(tx.state(), &stack.scope, token);
    acting.request(
        tx,
        id,
        Call::InvokeFunction { scope: stack.scope.clone(), function, payload: request.to_string().into() },
    );
    let deadline = tx.now + Duration::from_secs(timeout.into());
    acting.wait(tx, Wait::Reply, Some(deadline));
    if let (Action::Update, Some(resource)) = (acting.action(), &acting.resource) {
        provision::update_as(tx, resource, acting.definition.properties.clone(), resource.attributes.clone());
    }
    Ok(())
}

fn simulate(tx: &mut Tx, acting: &Acting, properties: &Value, earlier: Option<&Value>) -> Result<(), String> {
    tx.record(acting.stack, StackEvent::CustomResourceSimulated { logical_id: acting.logical_id.clone() });
    let bucket = properties["BucketName"].as_str().filter(|_| &*acting.definition.type_name == AUTO_DELETE_OBJECTS);
    let is_for_another_bucket = bucket.zip(earlier).is_some_and(|(bucket, earlier)| earlier["BucketName"] != bucket);
    match (acting.action(), &acting.resource) {
        (Action::Delete, Some(resource)) => {
            bucket.into_iter().for_each(|bucket| companions::empty_bucket(tx, &resource.scope, bucket));
            provision::delete(tx, resource.key)?;
        }
        (Action::Update, Some(resource)) if !is_for_another_bucket => {
            provision::update_as(tx, resource, acting.definition.properties.clone(), resource.attributes.clone());
        }
        _ => {
            let suffix = nested::random_suffix(tx);
            let physical_id = format!("{}-{}-{suffix}", tx.stack(acting.stack).name, acting.logical_id);
            acting.attach_as(
                tx,
                physical_id.into(),
                Document::public(&Map::from_iter([(SIMULATED.to_owned(), true.into())])),
            );
        }
    }
    Ok(())
}

pub fn poll(tx: &mut Tx, acting: &Acting) -> Outcome {
    let (id, call) = acting.pending.call.as_ref()?;
    match (&acting.pending.reply, acting.pending.answer_to(call)) {
        (Some(reply), _) => Some(take_reply(tx, acting, *id, reply)),
        // AWS would wait out the timeout for a reply that cannot come.
        (None, Some(Err(reason))) => Some(Err(format!("The custom resource's handler could not be run: {reason}"))),
        _ => acting.pending.deadline.filter(|deadline| *deadline <= tx.now).map(|_| {
            Err(format!(
                "CloudFormation did not receive a response from your Custom Resource. Please check your logs for \
                 requestId [{id}]. If you are using the Python cfn-response module, you may need to update your Lambda \
                 function code so that CloudFormation can attach the updated version."
            ))
        }),
    }
}

fn take_reply(tx: &mut Tx, acting: &Acting, id: CallId, body: &str) -> Result<(), String> {
    if body.len() > LONGEST_REPLY {
        return Err("Response object is too long.".to_owned());
    }
    let reply: Reply = serde_json::from_str(body).map_err(|error| {
        format!(
            "Invalid response object: it must be JSON with a Status (line {}, column {})",
            error.line(),
            error.column()
        )
    })?;
    if reply.request_id.as_ref().is_some_and(|echoed| *echoed != id.to_string()) {
        return Err("Invalid response object: its RequestId is not that of the request".to_owned());
    }
    let result = match reply.status.as_str() {
        "SUCCESS" => Ok(()),
        "FAILED" => Err(format!(
            "Received response status [FAILED] from custom resource. Message returned: {} (RequestId: {id})",
            reply.reason.unwrap_or_default()
        )),
        _ => return Err("Invalid response object: Status must be SUCCESS or FAILED".to_owned()),
    };
    let physical_id = reply.physical_resource_id.filter(|id| (1..=LONGEST_PHYSICAL_ID).contains(&id.len()));
    let data = reply.data.unwrap_or_default();
    let is_secret = reply.no_echo == true || reply.no_echo == "true";
    let secrets = data.keys().filter(|_| is_secret).map(|key| format!("/{}", pointer_segment(key)).into());
    let attributes = Document::new(&data, secrets.collect::<Vec<Text>>());
    match (acting.action(), &acting.resource, physical_id) {
        (Action::Delete, Some(resource), _) if result.is_ok() => provision::delete(tx, resource.key)?,
        (Action::Update | Action::Delete, _, _) if result.is_err() => {}
        (_, _, None) => return result.and(Err("Invalid PhysicalResourceId".to_owned())),
        (Action::Update, Some(resource), Some(physical_id)) if physical_id == resource.physical_id => {
            provision::update_as(tx, resource, resource.properties.clone(), attributes);
        }
        // Also after a failed create, whose id is sent a Delete in the rollback.
        (_, replaced, Some(physical_id)) => {
            if let Some(replaced) = replaced {
                let applied = tx.stack(acting.stack).resources[acting.logical_id].current.definition.properties.clone();
                provision::update_as(tx, replaced, applied, replaced.attributes.clone());
            }
            acting.attach_as(tx, physical_id, attributes);
        }
    }
    result
}

/// A PUT to a `ResponseURL`.
pub fn receive_reply(tx: &mut Tx, stack: StackId, id: CallId, body: &str) -> Decision<()> {
    let mut steps = tx.state().stacks.get(stack).into_iter().flat_map(|stack| &stack.running.steps);
    let waiting = steps.find(|(_, pending)| {
        pending.wait == Some(Wait::Reply) && pending.awaited_call().is_some_and(|call| call.0 == id)
    });
    let (logical_id, _) =
        waiting.ok_or_else(|| Refusal::new("NotFound", "No custom resource waits for a reply at this URL."))?;
    // Enough is kept to show that a reply was too long.
    let body = body[..body.ceil_char_boundary(LONGEST_REPLY + 1)].into();
    let logical_id = logical_id.clone();
    tx.record(stack, StackEvent::CustomResourceReplied { logical_id, body });
    tx.wake(stack);
    Ok(())
}
