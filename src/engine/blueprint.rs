//! A template with its parameters bound, from which resources and outputs are resolved one at a time.

use std::collections::BTreeMap;
use std::sync::Arc;

use imbl::OrdMap;
use serde_json::Value as Json;

use super::dynamic::{Place, Resolver, check_metadata};
use super::types::{Driver, TypeRef, driver, resource_type};
use crate::events::{Definition, Deployment, Document, Marks, Output, Pin, Properties, RemovalPolicy, Text};
use crate::template;
use crate::template::{Bindings, Expr, Order, Result, Source, Template, TemplateError, UNKNOWN, Value, World};

/// A deployment made ready for evaluation. It is rebuilt when needed, and never stored.
pub struct Blueprint {
    pub(super) source: Arc<Source>,
    pub deployment: Arc<Deployment>,
    pub bindings: Bindings,
    /// The order of the resources that the conditions leave in.
    pub order: Arc<Order>,
    pub(super) pins: OrdMap<Text, Pin>,
    /// The template's types that come from the registry.
    pub(super) registered: BTreeMap<Text, TypeRef>,
    /// The server has a backend, whose services read the documents among the properties.
    pub(super) has_backend: bool,
}

pub type MarkedTexts = Vec<(Text, Marks)>;

pub struct Resolved {
    pub definition: Arc<Definition>,
    /// This is `definition.properties`, parsed once for all the checks.
    pub properties: Properties,
}

/// A resource's attributes, in the template language's sense. Each value is a map.
struct Attributes {
    metadata: Option<Value>,
    creation_policy: Option<Value>,
    update_policy: Option<Value>,
    deletion_policy: Option<RemovalPolicy>,
    update_replace_policy: Option<RemovalPolicy>,
}

impl Blueprint {
    pub fn template(&self) -> &Template {
        &self.source.template
    }

    /// The logical id must be in [`Blueprint::order`].
    pub fn resource(&self, logical_id: &str) -> &template::Resource {
        &self.template().resources[logical_id]
    }

    /// The name must be that of one of the template's types.
    pub fn resource_type(&self, name: &str) -> TypeRef {
        self.registered.get(name).cloned().unwrap_or_else(|| TypeRef::BuiltIn(resource_type(name)))
    }

    pub fn included_outputs(&self) -> impl Iterator<Item = (&Text, &template::Output)> {
        self.template().outputs.iter().filter(|(_, output)| self.bindings.includes(&output.condition) != Ok(false))
    }

    /// Visits every part of the resources and outputs that the conditions leave in.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        let resources = self.order.keys().flat_map(|logical_id| self.resource(logical_id).expressions());
        let outputs = self.included_outputs().flat_map(|(_, output)| output.expressions());
        resources.chain(outputs).for_each(|expr| self.bindings.walk(expr, visit));
    }

    pub fn resolve(&self, logical_id: &str, world: &mut dyn World, resolver: &mut Resolver) -> Result<Resolved> {
        let resource = self.resource(logical_id);
        let mut resolve = || {
            let value = self.properties(resource, world, resolver).map_err(|error| error.under("Properties"))?;
            let mut properties = object(value.to_properties());
            if self.has_backend && driver(&resource.type_name) == Driver::Simulated {
                resource_type(&resource.type_name).keep_literals(&mut properties, &object(value.to_json()));
            }
            let attributes = self.attributes(logical_id, resource, world)?;
            let document = |value: Value| Document::new(&object(value.to_json()), value.placed_marks());
            let definition = Definition {
                type_name: resource.type_name.clone(),
                properties: Document::new(&properties, value.placed_marks()),
                metadata: attributes.metadata.map(document),
                creation_policy: attributes.creation_policy.map(document),
                update_policy: attributes.update_policy.map(document),
                deletion_policy: attributes.deletion_policy,
                update_replace_policy: attributes.update_replace_policy,
                dependencies: self.order[logical_id].as_slice().into(),
            };
            Ok(Resolved { definition: Arc::new(definition), properties })
        };
        resolve().map_err(|error: TemplateError| error.in_entry("Resources", logical_id))
    }

    /// Finds the errors that [`Blueprint::resolve`] would, and gives only the properties.
    pub fn check(&self, logical_id: &str, world: &mut dyn World, resolver: &mut Resolver) -> Result<Value> {
        let resource = self.resource(logical_id);
        let mut check = || {
            let properties = self.properties(resource, world, resolver).map_err(|error| error.under("Properties"))?;
            self.attributes(logical_id, resource, world)?;
            Result::Ok(properties)
        };
        check().map_err(|error| error.in_entry("Resources", logical_id))
    }

    /// Evaluates all that a resource has besides its properties.
    fn attributes(&self, logical_id: &str, resource: &template::Resource, world: &mut dyn World) -> Result<Attributes> {
        let mut map = |key, expr: &Option<Box<Expr>>| self.map(expr, world).map_err(|error| error.under(key));
        let attributes = Attributes {
            metadata: map("Metadata", &resource.metadata)?,
            creation_policy: map("CreationPolicy", &resource.creation_policy)?,
            update_policy: map("UpdatePolicy", &resource.update_policy)?,
            deletion_policy: self.policy("DeletionPolicy", &resource.deletion_policy, logical_id)?,
            update_replace_policy: self.policy("UpdateReplacePolicy", &resource.update_replace_policy, logical_id)?,
        };
        if let Some(metadata) = &attributes.metadata {
            check_metadata(&resource.type_name, metadata).map_err(|error| error.under("Metadata"))?;
        }
        Ok(attributes)
    }

    /// A definition for the events of a resource that could not be resolved.
    pub fn empty_definition(&self, logical_id: &str) -> Arc<Definition> {
        Arc::new(Definition {
            type_name: self.resource(logical_id).type_name.clone(),
            properties: Document::default(),
            metadata: None,
            creation_policy: None,
            update_policy: None,
            deletion_policy: None,
            update_replace_policy: None,
            dependencies: self.order[logical_id].as_slice().into(),
        })
    }

    fn properties(
        &self,
        resource: &template::Resource,
        world: &mut dyn World,
        resolver: &mut Resolver,
    ) -> Result<Value> {
        let mut value = self.bindings.evaluate_document(&resource.properties, world)?;
        match &mut value {
            Value::Map(entries) => entries.iter_mut().try_for_each(|(name, value)| {
                resolver
                    .resolve_plain(value, Place::Property(&resource.type_name, name), &self.bindings)
                    .map_err(|error| error.under(name))
            })?,
            Value::Absent | Value::Unknown | Value::PartlyKnown(_) => {}
            _ => return Err(TemplateError::format("Every Properties member must be an object.")),
        }
        Ok(value)
    }

    fn map(&self, expr: &Option<Box<Expr>>, world: &mut dyn World) -> Result<Option<Value>> {
        let value = expr.as_ref().map(|expr| self.bindings.evaluate_document(expr, world)).transpose()?;
        Ok(value.filter(|value| matches!(value, Value::Map(_))))
    }

    fn policy(&self, key: &str, expr: &Option<Box<Expr>>, logical_id: &str) -> Result<Option<RemovalPolicy>> {
        let Some(expr) = expr else { return Ok(None) };
        let value = self.bindings.evaluate(expr, &mut template::NothingDeployed).map_err(|error| error.under(key))?;
        let policy = value.as_str().and_then(|text| text.parse().ok());
        match policy.filter(|policy| key == "DeletionPolicy" || *policy != RemovalPolicy::RetainExceptOnCreate) {
            None if !matches!(value, Value::Absent | Value::Unknown | Value::PartlyKnown(_)) => {
                let message = format!("Unrecognized {key} {} for resource {logical_id}", value.shown());
                Err(TemplateError::format(message).under(key))
            }
            policy => Ok(policy),
        }
    }

    /// A value that is not known yet is [`UNKNOWN`].
    pub fn outputs(&self, world: &mut dyn World, resolver: &mut Resolver) -> Result<Vec<Output>> {
        Ok(self.marked_outputs(world, resolver)?.0)
    }

    /// The outputs, and those of their texts that have marks for which an [`Output`] has no place.
    pub fn marked_outputs(&self, world: &mut dyn World, resolver: &mut Resolver) -> Result<(Vec<Output>, MarkedTexts)> {
        let (mut outputs, mut marked) = (Vec::<Output>::new(), Vec::new());
        for (key, declared) in self.included_outputs() {
            let output = self.output(key, declared, world, resolver, &mut marked);
            let output = output.map_err(|error| error.in_entry("Outputs", key))?;
            if let Some(name) = output.export.as_ref().filter(|name| &***name != UNKNOWN)
                && outputs.iter().any(|earlier| earlier.export == output.export)
            {
                let message = format!(
                    "The Outputs section contains duplicate Export names: [{name}]. Specify a unique name for each export."
                );
                return Err(TemplateError::format(message).in_entry("Outputs", key));
            }
            outputs.push(output);
        }
        Ok((outputs, marked))
    }

    fn output(
        &self,
        key: &Text,
        output: &template::Output,
        world: &mut dyn World,
        resolver: &mut Resolver,
        marked: &mut MarkedTexts,
    ) -> Result<Output> {
        self.bindings.includes(&output.condition)?;
        let mut text = |field: &str, expr: &Expr| {
            let mut value = self.bindings.evaluate(expr, world).map_err(|error| error.under(field))?;
            resolver.resolve_plain(&mut value, Place::Output(key), &self.bindings)?;
            // An attribute's type shows only once its resource is deployed, and AWS then has other words.
            let is_attribute =
                matches!(expr, Expr::GetAtt(name, _) if driver(&self.resource(name).type_name).stands_alone());
            let is_no_text = match &value {
                Value::Scalar(scalar) => scalar.literal && matches!(&*scalar.text, "true" | "false"),
                other => matches!(other, Value::List(_) | Value::Map(_)),
            };
            match value {
                _ if is_attribute && is_no_text => {
                    Err(TemplateError::format(format!("Every {field} member must be a string.")).under(field))
                }
                Value::Scalar(scalar) => {
                    let pin = (!self.pins.is_empty()).then(|| self.pins.get(&Pin::place_of_output(key, field)));
                    let pin = pin.flatten().filter(|pin| pin.replaces(&scalar.text));
                    Ok(pin.map_or((scalar.text, scalar.marks), |pin| (pin.text.clone(), pin.marks)))
                }
                Value::Unknown | Value::PartlyKnown(_) => Ok((UNKNOWN.into(), Marks::NONE)),
                other => {
                    let ending = if matches!(other, Value::Map(_)) { " and not a Map" } else { "" };
                    let message =
                        format!("The {field} field of every Outputs member must evaluate to a String{ending}.");
                    Err(TemplateError::format(message).under(field))
                }
            }
        };
        let (value, marks) = text("Value", &output.value)?;
        let description = output.description.as_ref().map(|expr| text("Description", expr)).transpose()?;
        let export = output.export.as_ref().map(|expr| text("Export", expr)).transpose()?;
        let others = description.iter().chain(&export).map(|(text, marks)| (text.clone(), marks.indirect()));
        let of_value = (value.clone(), marks.without(Marks::NO_ECHO));
        marked.extend(others.chain([of_value]).filter(|(_, marks)| !marks.is_empty()));
        let [description, export] = [description, export].map(|field| field.map(|(text, _)| text));
        if export.as_deref() == Some("") {
            return Err(TemplateError::format(format!(
                "Output {key} is malformed. The Name field of Export must not be empty."
            )));
        }
        Ok(Output { key: key.clone(), value, description, export, secret: marks.has_any(Marks::NO_ECHO) })
    }
}

fn object(json: Json) -> Properties {
    if let Json::Object(object) = json { object } else { Properties::new() }
}
