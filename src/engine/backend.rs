//! The inventory's side of a write that a backend carries out: the call to make, and what its answer changes.
//!
//! A create is in the inventory before the call, so that its name is taken. An update or a delete is only checked before
//! it, and is made once the backend has done it.

use std::cmp::Reverse;
use std::sync::Arc;

use serde_json::Value;

use super::inventory::{self, ResourceSpec, contents, real_attributes};
use crate::catalog::Identity;
use crate::engine::Tx;
use crate::engine::types::resource_type;
use crate::events::{
    Answer, BackendCall, BackendOutcome, BackendWrite, ChosenIds, Document, HandlerError, IN_BACKEND, InventoryEvent,
    Resource, ResourceKey, StackId, Text,
};
use crate::services::secrets_manager::secrets;
use crate::services::{Failure, Held, cloudfront, dynamodb, lambda, s3};

/// A shorter id, such as a version's number, may be part of another text by chance.
const DISTINCTIVE_ID: usize = 6;

/// Whether a write is the backend's. `existing` is the resource that it updates or deletes.
pub fn takes(tx: &Tx, type_name: &str, existing: Option<&Resource>) -> bool {
    tx.environment.behaviour.backend_types.contains(type_name) && !existing.is_some_and(Resource::is_beyond_backend)
}

/// Keeps a new resource as a simulated one, if that is what the answer calls for.
pub fn leave_simulated(tx: &mut Tx, key: ResourceKey, answer: &Answer) -> bool {
    let outcome = answer.body().ok().and_then(|body| serde_json::from_str(body).ok());
    let resource = tx.state().inventory.get(key).filter(|_| matches!(outcome, Some(BackendOutcome::Unable(_))));
    let Some(resource) = resource.cloned() else { return false };
    let mut attributes = resource.attributes.object();
    real_attributes::add(&mut attributes, [(IN_BACKEND.to_owned(), false.into())].into_iter());
    inventory::update_as(
        tx,
        &resource,
        resource.properties.clone(),
        Document::new(&attributes, resource.attributes.marks()),
    );
    true
}

/// `resource` has just been created in the inventory.
pub fn create_call(tx: &Tx, resource: Arc<Resource>, replaced: Option<Arc<Resource>>) -> BackendCall {
    BackendCall::Create { write: write_of(tx, resource, None), replaced }
}

/// Tries the update out, and changes nothing.
pub fn update_call(
    tx: &mut Tx,
    before: &Arc<Resource>,
    update: impl FnOnce(&mut Tx) -> Result<(), Failure>,
) -> Result<BackendCall, Failure> {
    let earlier_value = generated_secret(tx, before);
    let write = tx.tentatively(|tx| {
        update(tx)?;
        // Another attempt at the same decision has to come to the same call, whatever its time and its seed.
        let properties = tx.state().inventory.get(before.key).unwrap_or(before).properties.clone();
        Ok::<_, Failure>(write_of(tx, Arc::new(Resource { properties, ..Resource::clone(before) }), earlier_value))
    })?;
    Ok(BackendCall::Update { write, before: before.clone() })
}

fn write_of(tx: &Tx, resource: Arc<Resource>, earlier_secret: Option<Text>) -> BackendWrite {
    let stack = resource.origin.as_ref().and_then(|origin| tx.state().stacks.get(origin.stack));
    let secret = generated_secret(tx, &resource).filter(|value| Some(value) != earlier_secret.as_ref());
    BackendWrite { resource, stack: stack.map(|stack| stack.arn.clone()), secret }
}

fn generated_secret(tx: &Tx, resource: &Resource) -> Option<Text> {
    resource.properties.member("GenerateSecretString")?;
    secrets::secret_value(tx.state(), &resource.scope, &resource.physical_id, None, None).ok()
}

/// Reads the answer to a call, and words a refusal as AWS does.
pub fn outcome(call: &BackendCall, answer: &Answer) -> Result<ChosenIds, Failure> {
    let body = answer.body().map_err(|reason| Failure::new(format!("The backend did not answer: {reason}")))?;
    let outcome = serde_json::from_str(body).map_err(|_| Failure::new("The backend's answer cannot be read."))?;
    let written = match call {
        BackendCall::Create { write, .. } | BackendCall::Update { write, .. } => Some(&write.resource),
        BackendCall::Delete(_) | BackendCall::EmptyBucket { .. } => None,
    };
    Err(match (outcome, written) {
        (BackendOutcome::Done(chosen), _) => return Ok(chosen),
        (BackendOutcome::NameTaken, Some(resource)) => {
            let name = resource.name.as_deref().map(str::to_owned);
            let message = resource_type(&resource.type_name).already_exists(&Identity {
                physical_id: resource.physical_id.to_string(),
                identifier: resource.identifier.to_string(),
                name: name.or_else(|| cloudfront::name_in_config(&Held::new(resource.clone()))),
                attributes: Default::default(),
            });
            Failure::new(message).by_handler().code(HandlerError::AlreadyExists)
        }
        (BackendOutcome::NotFound, Some(resource)) => inventory::not_found(&resource.type_name, &resource.identifier),
        (BackendOutcome::BucketNotEmpty { has_versions }, _) => s3::buckets::holds_objects(has_versions),
        (BackendOutcome::TableProtected, _) => Failure::new(dynamodb::PROTECTED),
        (BackendOutcome::NoCodeBucket, _) => Failure::new(lambda::NO_CODE_BUCKET),
        (BackendOutcome::NoCodeObject, _) => Failure::new(lambda::NO_CODE_OBJECT),
        (BackendOutcome::Refused(reason) | BackendOutcome::Unable(reason), _) => {
            Failure::new(format!("The backend refused it: {reason}")).by_handler()
        }
        (BackendOutcome::NameTaken | BackendOutcome::NotFound, None) => "The backend's answer makes no sense.".into(),
    })
}

/// Does in the inventory what the backend has done. `stack` is the one whose operation asks, if any does.
pub fn complete(tx: &mut Tx, call: &BackendCall, chosen: &ChosenIds, stack: Option<StackId>) -> Result<(), Failure> {
    match call {
        BackendCall::Create { write, replaced } => {
            replaced.iter().for_each(|replaced| note_absence(tx, replaced.key));
            identify(tx, write.resource.key, chosen);
        }
        BackendCall::Update { write: BackendWrite { resource, secret, .. }, .. } => {
            let missing = || inventory::not_found(&resource.type_name, &resource.identifier);
            let before = tx.state().inventory.get(resource.key).ok_or_else(missing)?.clone();
            let Resource { scope, type_name, properties: document, origin, .. } = &**resource;
            let (properties, origin) = (document.object(), origin.clone().filter(|_| stack.is_some()));
            inventory::update(
                tx,
                &before,
                ResourceSpec { scope, type_name, properties, document: document.clone(), origin },
            )?;
            secret.iter().for_each(|value| contents::put_secret_string(tx, resource.key, value));
            // An update in place keeps the id.
            identify(tx, resource.key, &ChosenIds { physical_id: None, ..chosen.clone() });
        }
        BackendCall::Delete(resource) => inventory::delete(tx, resource.key, stack)?,
        BackendCall::EmptyBucket { .. } => {}
    }
    Ok(())
}

/// Notes that the resource exists in the backend, and gives it the ids that it has there.
pub fn identify(tx: &mut Tx, key: ResourceKey, chosen: &ChosenIds) {
    let Some(resource) = tx.state().inventory.get(key).cloned() else { return };
    let (known, properties) = (resource_type(&resource.type_name), resource.properties.object());
    let mut attributes = resource.attributes.object();
    let texts = known.attribute_names().filter_map(|name| match known.attribute(name, &attributes, &properties)? {
        Value::String(text) => Some((name.to_owned(), text)),
        _ => None,
    });
    let stored = attributes.iter().filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned())));
    let texts: Vec<_> = texts.chain(stored).collect();

    let chosen_texts = texts.iter().filter_map(|(name, ours)| Some((&**ours, &**chosen.attributes.get(&**name)?)));
    let chosen_id = chosen.physical_id.as_deref().map(|id| (&*resource.physical_id, id));
    let renaming = Renaming::new(chosen_id.into_iter().chain(chosen_texts));
    // A name may have been the id too, as a security group's is, and stays what it was.
    let renamed = texts.iter().filter(|(name, _)| Some(&**name) != known.name_property()).filter_map(|(name, ours)| {
        let theirs = renaming.apply(ours);
        (theirs != *ours).then(|| (name.clone(), Value::from(theirs)))
    });
    let chosen_values = chosen.attributes.iter().map(|(name, text)| (name.to_string(), Value::from(&**text)));
    real_attributes::add(&mut attributes, renamed.chain(chosen_values).chain([(IN_BACKEND.to_owned(), true.into())]));

    let attributes = Document::new(&attributes, resource.attributes.marks());
    let physical_id = chosen.physical_id.clone().unwrap_or_else(|| resource.physical_id.clone());
    let identified = Resource { physical_id, attributes, ..renaming.apply_to_ids(&resource) };
    if identified != *resource {
        tx.change_inventory(InventoryEvent::ResourceIdentified(Arc::new(identified)));
    }
    if chosen.physical_id.is_some() {
        rename_companions(tx, &resource, &renaming);
    }
}

/// What a service makes along with a resource, such as a VPC's default security group, directly follows it.
fn rename_companions(tx: &mut Tx, resource: &Resource, renaming: &Renaming) {
    let later = tx.state().inventory.all_from(resource.key).skip(1);
    let companions: Vec<_> =
        later.take_while(|it| it.origin.is_none() && it.created == resource.created).cloned().collect();
    for companion in companions {
        let [properties, attributes] = [&companion.properties, &companion.attributes].map(|document| {
            let mut members = document.object();
            for value in members.values_mut() {
                if let Value::String(text) = value {
                    *text = renaming.apply(text);
                }
            }
            Document::new(&members, document.marks())
        });
        let renamed = Resource { properties, attributes, ..renaming.apply_to_ids(&companion) };
        tx.change_inventory(InventoryEvent::ResourceIdentified(Arc::new(renamed)));
    }
}

/// Its name may now be another resource's, which a later delete must leave alone.
fn note_absence(tx: &mut Tx, key: ResourceKey) {
    let Some(resource) = tx.state().inventory.get(key).cloned() else { return };
    let mut attributes = resource.attributes.object();
    attributes.shift_remove(IN_BACKEND);
    inventory::update_as(
        tx,
        &resource,
        resource.properties.clone(),
        Document::new(&attributes, resource.attributes.marks()),
    );
}

/// cumulog's ids, each with the backend's, longest first.
struct Renaming<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Renaming<'a> {
    fn new(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Renaming<'a> {
        let mut pairs: Vec<_> = pairs.filter(|(ours, theirs)| ours.len() >= DISTINCTIVE_ID && ours != theirs).collect();
        pairs.sort_by_key(|(ours, _)| Reverse(ours.len()));
        Renaming(pairs)
    }

    fn apply(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, (ours, theirs)| text.replace(ours, theirs))
    }

    fn apply_to_ids(&self, resource: &Resource) -> Resource {
        Resource {
            physical_id: self.apply(&resource.physical_id).into(),
            identifier: self.apply(&resource.identifier).into(),
            name: resource.name.as_deref().map(|name| self.apply(name).into()),
            ..resource.clone()
        }
    }
}
