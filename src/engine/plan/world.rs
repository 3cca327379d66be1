//! What a template's functions see of the state.

use std::collections::BTreeMap;

use serde_json::Map;

use super::attributes;
use crate::catalog::values;
use crate::engine::marks;
use crate::engine::types::{TypeRef, child_of, driver, has_handler, type_in};
use crate::events::{Arn, Marks, ResourceKey, Scope, StackId};
use crate::services::cloudformation::absences;
use crate::services::{Held, JustWritten};
use crate::state::{Instance, Stack, State};
use crate::template::budget::WORK_PER_BYTE_PARSED;
use crate::template::{Result, StackOutput, TemplateError, Value, World};

/// Finding the marks of an id or an attribute takes a few passes over those of its resource.
const WORK_PER_MARK: usize = 16;

/// The stack as it is deployed at this moment.
pub struct Deployed<'a> {
    state: &'a State,
    scope: &'a Scope,
    stack: Option<&'a Stack>,
    /// Finding them takes a pass over a resource's marks, and one property can refer to it thousands of times.
    id_marks: BTreeMap<Option<ResourceKey>, Marks>,
    work: usize,
    is_all_made: bool,
    just_written: Option<&'a JustWritten>,
}

fn output_of(stack: &Stack, key: &str) -> Option<Value> {
    let output = stack.outputs.iter().find(|output| &*output.key == key)?;
    Some(Value::marked(output.value.clone(), marks::of_output(stack, output)))
}

impl<'a> Deployed<'a> {
    pub fn new(state: &'a State, scope: &'a Scope, stack: StackId) -> Self {
        Deployed {
            state,
            scope,
            stack: state.stacks.get(stack).map(|stack| &**stack),
            id_marks: BTreeMap::new(),
            work: 0,
            is_all_made: false,
            just_written: None,
        }
    }

    /// For a stack whose operation has made all its resources.
    pub fn in_the_end(self) -> Self {
        Deployed { is_all_made: true, ..self }
    }

    /// Reads attributes from these resources, which are parsed already.
    pub fn with_just_written(self, just_written: &'a JustWritten) -> Self {
        Deployed { just_written: Some(just_written), ..self }
    }

    fn instance(&self, logical_id: &str) -> Result<&'a Instance> {
        let instance = self.stack.and_then(|stack| stack.resources.get(logical_id)).map(|slot| &slot.current);
        let instance = instance.filter(|instance| instance.resource.is_some());
        instance.ok_or_else(|| TemplateError::function(format!("resource {logical_id} has not been created")))
    }
}

impl World for Deployed<'_> {
    fn reference(&mut self, logical_id: &str) -> Result<Value> {
        let instance = self.instance(logical_id)?;
        let known = type_in(self.state, self.scope, &instance.definition.type_name);
        if let Some(latest) = known.ref_attribute().and_then(|name| self.attribute(logical_id, name).ok()) {
            return Ok(latest);
        }
        let marks = self.id_marks.entry(instance.resource).or_insert_with(|| {
            self.work += instance.definition.properties.marks().len() * WORK_PER_MARK;
            marks::of_instance(self.state, instance)
        });
        Ok(Value::marked(instance.physical_id.clone().unwrap_or_default(), *marks))
    }

    fn attribute(&mut self, logical_id: &str, name: &str) -> Result<Value> {
        let instance = self.instance(logical_id)?;
        let type_name = &instance.definition.type_name;
        if let (Some(child), Some(key)) = (child_of(self.state, instance), name.strip_prefix("Outputs.")) {
            let missing = || TemplateError::new(format!("Output '{key}' not found in stack '{}'", child.arn));
            return output_of(child, key).ok_or_else(missing);
        }
        let resource = instance.resource.and_then(|key| self.state.inventory.get(key)).ok_or_else(|| {
            let id = instance.physical_id.as_deref().unwrap_or_default();
            TemplateError::new(format!(
                "Unable to retrieve {name} attribute for {type_name}, with error message {id} was not found"
            ))
        })?;
        self.work += resource.attributes.text().len() + resource.properties.marks().len() * WORK_PER_MARK;
        let kept = self.just_written.and_then(|kept| kept.get(resource));
        if let Some(absence) = absences::find(type_name, name) {
            self.work += resource.properties.text().len() * WORK_PER_BYTE_PARSED;
            let held = kept.clone().unwrap_or_else(|| Held::new(resource.clone()));
            absence.reason(&held, name).map_or(Ok(()), |reason| Err(TemplateError::new(reason)))?;
        }
        // An instance that the stack waits for has the time to fetch an address itself.
        if self.is_all_made && instance.definition.creation_policy.is_none() {
            absences::in_the_end(self.state, resource, name)
                .map_or(Ok(()), |reason| Err(TemplateError::new(reason)))?;
        }
        let known = type_in(self.state, self.scope, type_name);
        let stored = match kept {
            Some(kept) => values::member(kept.attribute_values(), name).cloned(),
            None => resource.attributes.member(name),
        };
        // The catalogue has only a placeholder for an attribute that it does not list, and a schema says too little.
        let is_placeholder = matches!(known, TypeRef::Registered(_))
            || (stored.is_none() && !known.attribute_names().any(|listed| listed == name));
        let value = match stored {
            Some(stored) => known.stored_attribute(name, stored),
            None if has_handler(resource) => {
                return Err(TemplateError::new(format!(
                    "CustomResource attribute error: Vendor response doesn't contain {name} key"
                )));
            }
            // What is simulated for a custom resource does not rest on its properties.
            None if driver(type_name).runs_user_code() => known.attribute(name, &Map::new(), &Map::new()),
            None => {
                self.work +=
                    (resource.attributes.text().len() + resource.properties.text().len()) * WORK_PER_BYTE_PARSED;
                known.attribute(name, &resource.attributes.object(), &resource.properties.object())
            }
        };
        let value = value.ok_or_else(|| attributes::not_in_schema(&known, type_name, name))?;
        let properties = resource.properties.with_marks_of(&instance.definition.properties);
        let marks = marks::of_attribute(resource, &properties, name, &value) | Marks::SIMULATED.when(is_placeholder);
        Ok(Value::from_json(&value).with_marks(marks))
    }

    fn take_work(&mut self) -> usize {
        std::mem::take(&mut self.work)
    }

    fn import(&mut self, name: &str) -> Result<Value> {
        let export = self.state.stacks.export(self.scope, name);
        let (exporter, output) = export.ok_or_else(|| TemplateError::new(format!("No export named {name} found")))?;
        Ok(Value::marked(output.value.clone(), marks::of_output(exporter, output)))
    }

    fn stack_output(&mut self, wanted: &StackOutput) -> Result<Value> {
        let StackOutput { stack_name, output_name, region, role_arn } = *wanted;
        let refuse = |problem: String| TemplateError::new(format!("Fn::GetStackOutput failed: {problem}"));
        let mut scope = self.scope.clone();
        if let Some(region) = region {
            let parsed = region
                .parse()
                .ok()
                .filter(|parsed: &crate::events::Region| parsed.partition() == scope.region.partition());
            scope.region = parsed.ok_or_else(|| refuse(format!("{region} is not a region of this partition")))?;
        }
        if let Some(arn) = role_arn {
            let account = Arn::parse(arn).and_then(|arn| arn.account.parse().ok());
            scope.account = account.ok_or_else(|| refuse(format!("{arn} is not the ARN of a role")))?;
        }
        let stack = self.state.stacks.find(&scope, stack_name);
        let stack =
            stack.ok_or_else(|| refuse(format!("Stack with id {stack_name} does not exist in {}", scope.region)))?;
        output_of(stack, output_name)
            .ok_or_else(|| refuse(format!("Output {output_name} not found in stack {stack_name}")))
    }
}
