//! Resources that are no more than their properties, as the catalogue describes them.

use std::sync::Arc;

use memchr::memmem;

use crate::engine::dynamic::Resolver;
use crate::engine::inventory::ResourceSpec;
use crate::engine::operation::context::StepContext;
use crate::engine::operation::reverting;
use crate::engine::plan::actual;
use crate::engine::types::type_in;
use crate::engine::{Tx, inventory};
use crate::events::{Action, Definition, Document, Properties, Resource, StackEvent, Tag, pointer_segment};
use crate::services::Failure;
use crate::services::dynamodb::TABLE;
use crate::services::s3::{BUCKET, NOTIFICATIONS};
use crate::state::Stack;
use crate::template::dynamic::OPENING;

const PROTECTION: &str = "DeletionProtectionEnabled";

/// Creates or updates a resource that the catalogue describes.
pub fn write(tx: &mut Tx, context: &StepContext, properties: Option<Properties>) -> Result<(), Failure> {
    write_unattached(tx, context, properties)?.inspect(|created| context.attach(tx, created));
    Ok(())
}

/// Gives the resource if it is new. The stack does not know of it yet.
pub fn write_unattached(
    tx: &mut Tx,
    context: &StepContext,
    properties: Option<Properties>,
) -> Result<Option<Arc<Resource>>, Failure> {
    let mut properties = properties.unwrap_or_else(|| context.definition.properties.object());
    let (stack, type_name) = (tx.stack(context.stack), &context.definition.type_name);
    let current = || &stack.resources[context.logical_id].current;
    let updated = context.resource.as_ref().filter(|_| context.action() == Action::Update);
    let remade = || stack.before.as_ref()?.resources.get(context.logical_id)?.current.resource;
    let restored = if context.action() == Action::Recreate { remade() } else { updated.map(|it| it.key) };
    let document = if let Some(actual) = restored.and_then(|key| reverting::properties_to_restore(stack, key)) {
        restored_properties(tx, context, actual, &mut properties)?
    } else {
        let document = applied_properties(tx, stack, &context.definition, &mut properties)?;
        match updated.filter(|_| reverting::is_running(stack)) {
            Some(resource) => {
                let schema = type_in(tx.state(), &stack.scope, type_name);
                actual::keep_unmanaged(&schema, resource, current(), &mut properties, &document)
            }
            None => keeping_settings(stack, context, &mut properties, &document).unwrap_or(document),
        }
    };
    let scope = &stack.scope.clone();
    let wanted = ResourceSpec { scope, type_name, properties, document, origin: context.origin() };
    match (context.action(), &context.resource) {
        (Action::Update, Some(resource)) => {
            inventory::update(tx, resource, wanted)?;
            context.note_revision(tx);
            Ok(None)
        }
        (Action::Recreate, Some(replaced)) => {
            inventory::delete(tx, replaced.key, Some(context.stack))?;
            tx.record(context.stack, StackEvent::ReplacedResourceDeleted { logical_id: context.logical_id.clone() });
            inventory::create(tx, wanted, None).map(Some)
        }
        (Action::Update, None) => {
            Err(inventory::not_found(type_name, current().physical_id.as_deref().unwrap_or_default()))
        }
        (_, earlier) => {
            let gives_way = || !current().ready || type_in(tx.state(), scope, type_name).deletes_before_create();
            let succeeded = earlier.as_ref().filter(|_| gives_way()).map(|earlier| earlier.key);
            inventory::create(tx, wanted, succeeded).map(Some)
        }
    }
}

/// Turns a definition's properties into the `actual` ones of before a revert, with any id that its rollback has renewed.
fn restored_properties(
    tx: &Tx,
    context: &StepContext,
    actual: &Document,
    properties: &mut Properties,
) -> Result<Document, Failure> {
    let stack = tx.stack(context.stack);
    let earlier = stack.before.as_ref().and_then(|before| before.resources.get(context.logical_id));
    let earlier = earlier.map_or_else(|| properties.clone(), |slot| slot.current.definition.properties.object());
    let renewed = properties.iter().filter(|(name, value)| earlier.get(*name) != Some(value));
    let renewed = Vec::from_iter(renewed.map(|(name, _)| name.clone()));
    if renewed.is_empty() {
        *properties = actual.object();
        return Ok(actual.clone());
    }
    let applied = applied_properties(tx, stack, &context.definition, properties)?;
    let (mut restored, mut marks) = (actual.object(), actual.marks().to_vec());
    for name in renewed {
        marks.extend(applied.marks_of(&name).at(&format!("/{}", pointer_segment(&name))));
        restored.extend(properties.shift_remove_entry(&name));
    }
    *properties = restored;
    Ok(Document::new(properties, marks))
}

/// An update leaves alone some of what came from elsewhere: a bucket's notifications, as from the CDK's custom resource,
/// for as long as its template has none, and a table's protection until its template changes that. Gives None if there is
/// nothing to keep.
fn keeping_settings(
    stack: &Stack,
    context: &StepContext,
    properties: &mut Properties,
    document: &Document,
) -> Option<Document> {
    let resource = context.resource.as_ref().filter(|_| context.action() == Action::Update)?;
    let declared = |name| stack.resources[context.logical_id].current.definition.properties.member(name);
    let name = match &*resource.type_name {
        BUCKET if declared(NOTIFICATIONS).is_none() && !properties.contains_key(NOTIFICATIONS) => NOTIFICATIONS,
        TABLE if declared(PROTECTION) == context.definition.properties.member(PROTECTION) => PROTECTION,
        _ => return None,
    };
    properties.insert(name.to_owned(), resource.properties.member(name)?);
    let pointer = format!("/{name}");
    let marks = document.marks().iter().cloned().chain(resource.properties.marks_of(name).at(&pointer));
    Some(Document::new(properties, Vec::from_iter(marks)))
}

/// Turns a definition's properties into those that the service gets.
pub fn applied_properties(
    tx: &Tx,
    stack: &Stack,
    definition: &Definition,
    properties: &mut Properties,
) -> Result<Document, Failure> {
    let (resource_type, tags) = (type_in(tx.state(), &stack.scope, &definition.type_name), stack.tags());
    let takes_tags = !tags.is_empty() && resource_type.is_taggable();
    if !takes_tags && memmem::find(definition.properties.text().as_bytes(), OPENING.as_bytes()).is_none() {
        return Ok(definition.properties.clone());
    }
    let mut secrets = definition.properties.marks().to_vec();
    Resolver::new(tx.state(), &stack.scope).resolve_secure(properties, &mut secrets, &tx.budget)?;
    if takes_tags {
        *properties = resource_type.with_tags(properties, &Tag::pairs(&tags));
    }
    let document = Document::new(properties, secrets);
    tx.budget.spend(document.text().len())?;
    Ok(document)
}
