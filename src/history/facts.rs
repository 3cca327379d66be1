//! A state as a list of things, and each thing as paths with values, which is the form in which states are compared.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};

use super::secrets::{Mask, Masks};
use crate::events::*;
use crate::state::{BucketContents, ChangeSetRecord, SecretContents, Stack, StackInstance, StackSet, State};

/// What makes a thing the same one in two states. Ids will not do, as they differ from branch to branch.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label<'a> {
    pub scope: Option<&'a Scope>,
    /// Before the kind, so that a stack is followed by its resources.
    pub name: String,
    pub kind: &'a str,
}

#[derive(PartialEq)]
pub enum Thing<'a> {
    Stack(&'a Stack),
    ChangeSet(&'a ChangeSetRecord),
    Resource { resource: &'a Resource, version: Option<u64>, secret: Arc<SecretContents>, alarm: AlarmState },
    Object(Arc<Vec<Arc<Object>>>),
    StackSet(&'a StackSet),
    StackInstance(&'a StackInstance),
    Fault(&'a Fault),
    Clock(Duration),
}

pub type Facts = BTreeMap<String, Fact>;

pub struct Fact {
    pub value: Value,
    /// With its secrets masked.
    pub shown: Value,
}

pub fn things<'a>(state: &'a State, masks: &mut Masks) -> Vec<(Label<'a>, Thing<'a>)> {
    let mut things = Vec::new();
    let mut add = |scope, kind, name, thing| things.push((Label { scope, kind, name }, thing));
    for stack in state.stacks.all().filter(|stack| stack.status != StackStatus::DeleteComplete) {
        add(Some(&stack.scope), "stack", stack.name.to_string(), Thing::Stack(stack));
        for record in stack.change_sets.values().filter(|record| record.listed) {
            let name = format!("{}/{}", stack.name, record.change_set.name);
            add(Some(&stack.scope), "change set", name, Thing::ChangeSet(record));
        }
    }
    for resource in state.inventory.all() {
        let (key, scope, name) = (resource.key, Some(&resource.scope), name_of(state, resource, masks));
        let BucketContents { objects, .. } = state.contents.bucket(key);
        for (key, versions) in objects {
            add(scope, "object", format!("{name}/{key}"), Thing::Object(versions));
        }
        let version = state.contents.parameter(key).last().map(|version| version.number);
        let (secret, alarm) = (state.contents.secret(key), state.inventory.alarm_state(key));
        add(scope, &resource.type_name, name, Thing::Resource { resource, version, secret, alarm });
    }
    for set in state.stack_sets.all().filter(|set| !set.is_deleted) {
        add(Some(&set.scope), "stack set", set.name.to_string(), Thing::StackSet(set));
        for (Scope { account, region }, instance) in &set.instances {
            let name = format!("{}/{account}/{region}", set.name);
            add(Some(&set.scope), "stack instance", name, Thing::StackInstance(instance));
        }
    }
    for (id, fault) in &state.control.faults {
        add(None, "fault", format!("#{id}"), Thing::Fault(fault));
    }
    add(None, "clock", "offset".to_owned(), Thing::Clock(state.control.clock_offset));
    things
}

fn name_of(state: &State, resource: &Resource, masks: &mut Masks) -> String {
    let origin = resource.origin.as_ref().filter(|_| resource.managed);
    match origin.and_then(|origin| Some((state.stacks.get(origin.stack)?, origin))) {
        Some((stack, origin)) => format!("{}/{}", stack.name, origin.logical_id),
        None => masks.of_resource(resource).text(&resource.physical_id),
    }
}

impl Thing<'_> {
    pub fn facts(&self, masks: &mut Masks) -> Facts {
        let mask = match self {
            Thing::Stack(stack) => Cow::Borrowed(masks.of_stack(stack)),
            Thing::Resource { resource, .. } => masks.of_resource(resource),
            Thing::StackSet(set) => Cow::Owned(Mask::of_stack_set(set)),
            Thing::Fault(_) => Cow::Borrowed(masks.of_state()),
            _ => Cow::default(),
        };
        let mut facts = Collector { facts: Facts::new(), mask: &mask };
        match self {
            Thing::Stack(stack) => facts.add_stack(stack),
            Thing::ChangeSet(ChangeSetRecord { change_set, execution, .. }) => {
                facts.add("ExecutionStatus", execution);
                for change in &change_set.changes {
                    facts.add(&format!("Changes.{}", change.logical_id), change.action);
                }
            }
            Thing::Resource { resource, version, secret, alarm } => {
                facts.add_document("Properties", &resource.properties);
                facts.add_document("Attributes", &resource.attributes);
                facts.add_text("PhysicalId", &resource.physical_id);
                facts.add("Version", version);
                facts.add("AlarmState", Some(alarm).filter(|alarm| **alarm != AlarmState::InsufficientData));
                facts.add("DeletionRequested", secret.deletion_requested.map(|time| time.to_string()));
                for (stage, id) in &secret.stages {
                    let value = secret.version(id).map(|version| version.value.text());
                    facts.add_marked(&format!("Stages.{stage}"), value, true);
                }
            }
            Thing::Object(versions) => {
                let newest = versions.last();
                let body = newest.and_then(|object| object.body.as_ref());
                facts.add("Size", body.map(ObjectBody::size));
                facts.add("ETag", body.map(|body| &body.etag));
                facts.add("Headers", newest.map(|object| &object.headers));
                facts.add("Versions", versions.len());
            }
            Thing::StackSet(set) => {
                let SetDefinition { template, parameters, tags, settings } = &*set.definition;
                facts.add("Template", template);
                facts.add("Settings", settings);
                parameters
                    .iter()
                    .for_each(|it| facts.add_marked(&format!("Parameters.{}", it.key), &it.value, it.secret));
                tags.iter().for_each(|tag| facts.add(&format!("Tags.{}", tag.key), &tag.value));
            }
            Thing::StackInstance(StackInstance { status, detailed_status, overrides, .. }) => {
                facts.add("Status", status);
                facts.add("DetailedStatus", detailed_status);
                overrides
                    .iter()
                    .for_each(|it| facts.add_marked(&format!("Overrides.{}", it.key), &it.value, it.secret));
            }
            Thing::Fault(fault) => facts.add_fault(fault),
            Thing::Clock(offset) => facts.add("Lead", humantime::format_duration(*offset).to_string()),
        }
        facts.facts
    }
}

struct Collector<'a> {
    facts: Facts,
    mask: &'a Mask,
}

impl Collector<'_> {
    fn add_stack(&mut self, stack: &Stack) {
        self.add("StackId", &stack.arn);
        self.add("Status", stack.status);
        stack.reason.iter().for_each(|reason| self.add_text("StatusReason", reason));
        self.add("StackPolicy", &stack.policy);
        self.add("TerminationProtection", stack.termination_protection);
        for output in stack.outputs.iter() {
            self.add_marked(&format!("Outputs.{}", output.key), &output.value, output.secret);
            output.export.iter().for_each(|name| self.add_text(&format!("Exports.{}", output.key), name));
        }
        for (logical_id, slot) in &stack.resources {
            let (path, definition) = (format!("Resources.{logical_id}"), &slot.current.definition);
            self.add(&format!("{path}.Status"), slot.status);
            self.add(&format!("{path}.DeletionPolicy"), definition.deletion_policy);
            self.add(&format!("{path}.UpdateReplacePolicy"), definition.update_replace_policy);
            if let Some(metadata) = &definition.metadata {
                self.add_document(&format!("{path}.Metadata"), metadata);
            }
        }
        let Some(deployment) = &stack.deployment else { return };
        self.add("Template", deployment.template);
        self.add("Description", &deployment.description);
        self.add("Settings", &deployment.settings);
        for Parameter { key, value, resolved, secret } in &deployment.parameters {
            self.add_marked(&format!("Parameters.{key}"), resolved.as_ref().unwrap_or(value), *secret);
        }
        deployment.tags.iter().for_each(|tag| self.add(&format!("Tags.{}", tag.key), &tag.value));
    }

    fn add_fault(&mut self, Fault { resource, on, stack, type_name, account, region, reason, times, delay }: &Fault) {
        for (path, pattern) in [("Resource", Some(resource)), ("Stack", stack.as_ref()), ("Type", type_name.as_ref())] {
            pattern.inspect(|pattern| self.add_text(path, pattern));
        }
        self.add("On", on);
        self.add("Account", account.map(|account| account.to_string()));
        self.add("Region", region);
        // A fault comes before the deployment that it is for, so it may quote a secret that neither state has yet.
        self.add_marked("Reason", reason, true);
        self.add("Times", times);
        self.add("Delay", delay.map(|delay| humantime::format_duration(delay).to_string()));
    }

    fn add(&mut self, path: &str, value: impl Serialize) {
        self.add_marked(path, value, false);
    }

    fn add_marked(&mut self, path: &str, value: impl Serialize, is_secret: bool) {
        let value = json!(value);
        let shown = if is_secret { MASK.into() } else { self.mask.json(value.clone()) };
        self.flatten(path.to_owned(), &value, &shown);
    }

    fn add_text(&mut self, path: &str, text: &str) {
        self.flatten(path.to_owned(), &text.into(), &self.mask.text(text).into());
    }

    fn add_document(&mut self, path: &str, document: &Document) {
        self.flatten(path.to_owned(), &document.object().into(), &self.mask.document(document));
    }

    /// It follows the masked value, so that not even the keys within a secret are shown.
    fn flatten(&mut self, path: String, value: &Value, shown: &Value) {
        match shown {
            _ if value.is_null() => {}
            Value::Object(members) => {
                members.iter().for_each(|(key, shown)| self.flatten(format!("{path}.{key}"), &value[key], shown));
            }
            Value::Array(items) => {
                for (index, shown) in items.iter().enumerate() {
                    self.flatten(format!("{path}[{index}]"), &value[index], shown);
                }
            }
            _ => drop(self.facts.insert(path, Fact { value: value.clone(), shown: shown.clone() })),
        }
    }
}
