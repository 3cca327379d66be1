//! Creates, updates and deletes. Each looks first at what is there, so it may be sent again at any point.

use anyhow::Result;

use super::apis;
use super::buckets;
use super::client::Client;
use super::stacks::{Actual, Settled, Stack, Written};
use super::table::row;
use super::tables;
use super::template::{Template, known};
use crate::events::{BackendCall, BackendOutcome, BackendWrite, ChosenIds, Resource};
use crate::services::s3::BUCKET;

/// ministack's words where it lacks a feature, or something that cumulog simulates or assumes to exist.
const BEYOND_IT: [&str; 9] = [
    "not supported",
    "not found",
    "notfound",
    "not be found",
    "does not exist",
    "nosuch",
    "no hosted zone",
    "invalidsubnet",
    NO_PARENT,
];
const NO_PARENT: &str = "it does not have the resource that this one belongs to";
const DONE: BackendOutcome =
    BackendOutcome::Done(ChosenIds { physical_id: None, attributes: std::collections::BTreeMap::new() });

pub(super) fn carry_out(client: &Client, call: &BackendCall) -> Result<BackendOutcome> {
    match call {
        BackendCall::Create { write, replaced } => create(client, write, replaced.as_deref()),
        BackendCall::Update { write, before } => update(client, write, before),
        BackendCall::Delete(resource) => delete(client, resource),
        BackendCall::EmptyBucket { scope, name } => buckets::empty(client, scope, name).map(|()| DONE),
    }
}

fn create(client: &Client, write: &BackendWrite, replaced: Option<&Resource>) -> Result<BackendOutcome> {
    let BackendWrite { resource, stack: arn, secret } = write;
    let (stack, template) =
        (Stack::of(client, resource), Template { resource, stack: arn.as_deref(), secret: secret.as_deref() });
    if let Some(made) = existing(&stack)? {
        return finish_creation(client, &template, Ok(made));
    }
    if let Some(objection) = buckets::objection_to_code(client, resource, None)? {
        return Ok(objection);
    }
    let cleared = replaced.map_or(Ok(DONE), |replaced| delete(client, replaced))?;
    if cleared != DONE {
        return Ok(cleared);
    }
    // ministack would make it over what has the name, and wipe that one's data.
    if is_taken(client, resource)? {
        return Ok(BackendOutcome::NameTaken);
    }
    finish_creation(client, &template, stack.create(&template)?)
}

fn is_taken(client: &Client, resource: &Resource) -> Result<bool> {
    // A lookup is one read, so it is always made, and also finds names that are nested in a property.
    if let Some(lookup) = row(&resource.type_name).and_then(|row| row.lookup.as_ref()) {
        return lookup.finds(client, resource);
    }
    let has_custom_name = known(resource).custom_name(&resource.properties.object()).is_some();
    Ok(has_custom_name && Stack::of(client, resource).finds(resource)? == Some(true))
}

/// A create that fails leaves nothing behind.
fn finish_creation(client: &Client, template: &Template, written: Written) -> Result<BackendOutcome> {
    let outcome = finish(client, template, written);
    let BackendOutcome::Refused(reason) = &outcome else { return Ok(outcome) };
    Stack::of(client, template.resource).delete()?;
    // Another account has the bucket's name.
    if *template.resource.type_name == *BUCKET && reason.starts_with("Validation failure detected") {
        return Ok(BackendOutcome::NameTaken);
    }
    let may_be_simulated = row(&template.resource.type_name).is_some_and(|row| !row.must_run);
    let is_beyond_it = BEYOND_IT.iter().any(|words| reason.to_lowercase().contains(words));
    Ok(if may_be_simulated && is_beyond_it { BackendOutcome::Unable(reason.clone()) } else { outcome })
}

pub(super) fn update(client: &Client, write: &BackendWrite, before: &Resource) -> Result<BackendOutcome> {
    let (resource, stack) = (&*write.resource, Stack::of(client, &write.resource));
    // ministack would silently make again what has been deleted.
    let Some(held) = existing_or_adopted(&stack, before)? else { return Ok(BackendOutcome::NotFound) };
    let has_drifted = match stack.actual()? {
        Actual::Deleted => return Ok(BackendOutcome::NotFound),
        Actual::Present { has_drifted, .. } => has_drifted,
        Actual::Unknown => false,
    };
    if let Some(objection) = buckets::objection_to_code(client, resource, Some(before))? {
        return Ok(objection);
    }
    // A generated secret is sent as it was before, so that ministack leaves its present value alone.
    let is_generated = |resource: &Resource| resource.properties.member("GenerateSecretString").is_some();
    let sent = if is_generated(resource) || is_generated(before) {
        stack.property("SecretString")?
    } else {
        Default::default()
    };
    let template = |resource| Template {
        resource,
        stack: write.stack.as_deref(),
        secret: sent.as_str().filter(|_| is_generated(resource)),
    };
    let wanted = template(resource);
    let wanted = Template { secret: write.secret.as_deref().or(wanted.secret), ..wanted };
    let written = tables::keeping_indexes(client, before, || {
        // It changes only what differs from its last template, so that has to show any drift that is to be undone.
        if has_drifted && !held.is_up_to_date_with(before) {
            let _ = stack.update(&template(before))?;
        }
        stack.update(&wanted)
    })?;
    Ok(finish(client, &wanted, written))
}

fn delete(client: &Client, resource: &Resource) -> Result<BackendOutcome> {
    let stack = Stack::of(client, resource);
    if existing_or_adopted(&stack, resource)?.is_none() {
        return Ok(DONE);
    }
    if *resource.type_name == *BUCKET
        && let Some(objection) = buckets::objection_to_delete(client, &resource.scope, &resource.physical_id)?
    {
        return Ok(objection);
    }
    if tables::is_protected(client, resource)? {
        return Ok(BackendOutcome::TableProtected);
    }
    Ok(stack.delete()?.map_or(DONE, |reason| BackendOutcome::Refused(reason.into())))
}

/// Clears away the stack of an attempt that has failed.
fn existing(stack: &Stack) -> Result<Option<Settled>> {
    match stack.settled()? {
        Some(settled) if !settled.has_resource() => stack.delete().map(|_| None),
        settled => Ok(settled),
    }
}

/// A parameter that a client has put has no stack yet. What was never known to be made may be someone else's.
fn existing_or_adopted(stack: &Stack, resource: &Resource) -> Result<Option<Settled>> {
    match existing(stack)? {
        None if resource.is_in_backend() => stack.adopt(&Template::bare(resource)),
        settled => Ok(settled),
    }
}

/// Does what ministack leaves out of a write.
fn finish(client: &Client, template: &Template, written: Written) -> BackendOutcome {
    let chosen = written.and_then(|settled| {
        let chosen = template.chosen_ids(|key| settled.outputs.get(key).cloned());
        chosen.ok_or_else(|| NO_PARENT.to_owned())
    });
    let chosen = chosen.and_then(|chosen| {
        let resource = template.resource;
        let completed = match &*resource.type_name {
            BUCKET => buckets::put_tags(client, template),
            _ => apis::put_routes(client, resource, chosen.physical_id.as_ref().unwrap_or(&resource.physical_id)),
        };
        completed.map(|()| chosen).map_err(|error| format!("{error:#}"))
    });
    chosen.map_or_else(|reason| BackendOutcome::Refused(reason.into()), BackendOutcome::Done)
}
