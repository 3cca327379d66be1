//! AWS's pre-deployment validation, which judges what is known of each resource before anything is made.
//!
//! It checks only what AWS's does. Whatever else is wrong fails the resource when its turn comes.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::BTreeSet;

use serde_json::Value;

use super::quotas;
use crate::catalog::ResourceType;
use crate::catalog::values::scalar_text;
use crate::engine::inventory::schema;
use crate::engine::target::Target;
use crate::engine::types::driver;
use crate::engine::{Blueprint, Tx};
use crate::events::{Change, Document, MASK, Marks, Mistake, PolicyAction, Properties, Resource, Text, Validation};
use crate::services::s3::BUCKET;
use crate::services::s3::buckets::{self, Search};
use crate::services::{schema_rule, without_secrets};
use crate::state::Slot;
use crate::template::{self, Expr, Named, UNKNOWN};

/// `docs/limits.md` has the same figure.
const MOST_MISTAKES: usize = 100;
const LONGEST_SHOWN_VALUE: usize = 200;
const MOST_PASSED_KEPT: usize = 4;

/// Whether a request runs it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Validate {
    #[default]
    Yes,
    No,
}

pub(super) struct Validator<'a> {
    tx: &'a Tx<'a>,
    target: &'a Target,
    blueprint: &'a Blueprint,
    pub mistakes: Vec<Mistake>,
    /// By type, the latest new resources in which nothing was found.
    passed: Named<Vec<template::Value>>,
}

impl<'a> Validator<'a> {
    pub fn new(tx: &'a Tx<'a>, target: &'a Target, blueprint: &'a Blueprint) -> Self {
        Validator { tx, target, blueprint, mistakes: Vec::new(), passed: Named::default() }
    }

    /// Whether [`Validator::resource`] is to be asked about this one.
    pub fn judges(&self, logical_id: &str) -> bool {
        let type_name = &self.blueprint.resource(logical_id).type_name;
        !self.blueprint.resource_type(type_name).is_exempt_from_pre_deployment_validation()
            && driver(type_name).stands_alone()
            && self.mistakes.len() < MOST_MISTAKES
    }

    /// Does what [`Validator::resource`] does for one that is not deployed. Most have no mistake, which this tells for
    /// less work.
    pub fn new_resource(&mut self, logical_id: &Text, properties: template::Value) {
        let type_name = &self.blueprint.resource(logical_id).type_name;
        // Many resources differ only in what they refer to, which is not known yet.
        if self.passed.get(type_name).is_some_and(|passed| passed.contains(&properties)) {
            return;
        }
        let Value::Object(known) = properties.to_known_properties() else { return };
        let schema = self.blueprint.resource_type(type_name);
        if !schema.may_fail_before_deployment(&known) && self.holder_of_name(type_name, &schema, &known).is_none() {
            let passed = self.passed.entry(type_name.clone()).or_default();
            passed.truncate(MOST_PASSED_KEPT - 1);
            passed.insert(0, properties);
        } else if let Value::Object(plain) = properties.to_properties() {
            self.resource(logical_id, &plain, &properties.placed_marks(), None);
        }
    }

    /// `marks` are those of the properties, and `slot` is the resource's if it is deployed.
    pub fn resource(&mut self, logical_id: &Text, properties: &Properties, marks: &[Text], slot: Option<&Slot>) {
        let declared = self.blueprint.resource(logical_id);
        let (type_name, schema) = (&declared.type_name, self.blueprint.resource_type(&declared.type_name));
        // A function may stand for all the properties, and give nothing until the deployment.
        if properties.is_empty() && !matches!(declared.properties, Expr::Map(_) | Expr::Literal(_)) {
            return;
        }
        let known = known_part(properties, marks);
        let document = LazyCell::new(|| Document::new(properties, marks));
        let masked = LazyCell::new(|| document.masked_where(Marks::is_secret));
        let mistake = |validation, message: String| Mistake {
            logical_id: logical_id.clone(),
            type_name: type_name.clone(),
            rule: None,
            path: None,
            message: Some(without_secrets(&message, [&*document], Marks::ANY_SECRET).into()),
            validation: Some(validation),
        };
        let before = slot.map(|slot| &slot.current.definition.properties);
        let problems = schema::new_problems(self.tx, &schema, &known, before);
        let room = MOST_MISTAKES - self.mistakes.len();
        for problem in problems.iter().filter(|problem| schema.fails_before_deployment(problem)).take(room) {
            let reason = problem.pre_deployment_reason(&shown(&masked, &problem.pointer));
            let (rule, path) = (Some(schema_rule(problem.kind).into()), Some(problem.location().into()));
            self.mistakes.push(Mistake { rule, path, ..mistake(Validation::Property, reason) });
        }
        if let Some(holder) = slot.is_none().then(|| self.holder_of_name(type_name, &schema, &known)).flatten() {
            let name = holder.name.as_deref().unwrap_or_default();
            let message = format!("Resource of type '{type_name}' with identifier '{name}' already exists.");
            self.mistakes.push(mistake(Validation::NameConflict, message));
        }
        self.mistakes.truncate(MOST_MISTAKES);
    }

    /// The resource that has the name which a new one asks for, if AWS looks.
    fn holder_of_name(&self, type_name: &str, schema: &ResourceType, known: &Properties) -> Option<&'a Resource> {
        let holder = self.tx.state().inventory.named(&self.target.scope, type_name, &schema.custom_name(known)?)?;
        (schema.is_registry_type() && !self.may_make_way(holder)).then_some(holder)
    }

    /// A resource that stays in the template may be renamed first, or be the failed attempt that is now made again.
    fn may_make_way(&self, holder: &Resource) -> bool {
        let origin = holder.owner().filter(|origin| origin.stack == self.target.id);
        origin.is_some_and(|origin| self.blueprint.order.contains_key(&origin.logical_id))
    }

    pub fn warn_of(&mut self, changes: &[Change]) {
        changes.iter().for_each(|change| self.bucket(change));
        self.mistakes.extend(quotas::warnings(self.tx.state(), &self.target.scope, changes));
        self.mistakes.truncate(MOST_MISTAKES);
    }

    /// Warns of a bucket that the change would delete with objects in it.
    fn bucket(&mut self, change: &Change) {
        let is_deleted =
            matches!(change.by_reference.policy_action, Some(PolicyAction::Delete | PolicyAction::ReplaceAndDelete));
        let Some(name) = change.physical_id.as_ref().filter(|_| is_deleted && *change.type_name == *BUCKET) else {
            return;
        };
        let (state, stack) = (self.tx.state(), self.target.id);
        let Some(bucket) = buckets::find(state, &self.target.scope, name, Search::OwnAccount) else { return };
        let is_own = bucket.origin.as_ref().is_some_and(|origin| origin.stack == stack);
        if is_own && !state.contents.bucket(bucket.key).objects.is_empty() && self.mistakes.len() < MOST_MISTAKES {
            let message = format!(
                "The bucket '{name}' is not empty. You must either delete all objects and versions or use the deletion \
                 policy to retain it, otherwise the delete operation will fail."
            );
            self.mistakes.push(Mistake {
                logical_id: change.logical_id.clone(),
                type_name: change.type_name.clone(),
                rule: None,
                path: None,
                message: Some(without_secrets(&message, [&bucket.properties], Marks::ANY_SECRET).into()),
                validation: Some(Validation::BucketEmptiness),
            });
        }
    }
}

/// Why a create or an update fails, if it does.
pub fn stack_reason(mistakes: &[Mistake]) -> Option<String> {
    let count = mistakes.iter().filter(|mistake| !mistake.is_warning()).count();
    (count > 0).then(|| {
        format!(
            "Validation failed with {count} error(s). Call DescribeEvents to retrieve the full list of issues with \
             resource and property details, resolve each error, then retry the operation."
        )
    })
}

/// Why a change set fails, if it does.
pub fn change_set_reason(mistakes: &[Mistake]) -> Option<String> {
    let hook = |mistake: &Mistake| match mistake.validation? {
        Validation::Property => Some("AWS::EarlyValidation::PropertyValidation"),
        Validation::NameConflict => Some("AWS::EarlyValidation::ResourceExistenceCheck"),
        Validation::BucketEmptiness | Validation::Quota | Validation::RecorderConflict => None,
    };
    let hooks = Vec::from_iter(BTreeSet::from_iter(mistakes.iter().filter_map(hook))).join(", ");
    (!hooks.is_empty()).then(|| {
        format!(
            "The following hook(s)/validation failed: [{hooks}]. To troubleshoot Early Validation errors, use the \
             DescribeEvents API for detailed failure information."
        )
    })
}

/// The properties with a null for each value that is simulated or not known yet.
fn known_part<'a>(properties: &'a Properties, marks: &[Text]) -> Cow<'a, Properties> {
    fn has_unknown(value: &Value) -> bool {
        match value {
            Value::String(text) => text.contains(UNKNOWN),
            Value::Array(items) => items.iter().any(has_unknown),
            Value::Object(members) => members.values().any(has_unknown),
            _ => false,
        }
    }
    fn blank_unknown(value: &mut Value) {
        match value {
            Value::String(text) if text.contains(UNKNOWN) => *value = Value::Null,
            Value::Array(items) => items.iter_mut().for_each(blank_unknown),
            Value::Object(members) => members.values_mut().for_each(blank_unknown),
            _ => {}
        }
    }
    let mut known = Cow::Borrowed(properties);
    if !marks.is_empty() {
        known = Document::new(&Properties::new(), marks).blank_simulated(properties);
    }
    if known.values().any(has_unknown) {
        known.to_mut().values_mut().for_each(blank_unknown);
    }
    known
}

fn shown(masked: &Value, pointer: &str) -> String {
    masked.pointer(pointer).and_then(scalar_text).unwrap_or(MASK.into()).chars().take(LONGEST_SHOWN_VALUE).collect()
}
