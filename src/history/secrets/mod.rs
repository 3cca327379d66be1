//! Keeps secrets out of what is shown to people: the console, `log`, `diff`, `why` and `render`.
//!
//! A value is secret if the engine marked it, or if its name says so. Secrets also turn up where there is neither mark
//! nor name, as in a generated id or the reason for a failure, so a [`Mask`] knows them by their text.

pub mod by_name;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::engine::plan::NESTED_STACK;
use crate::events::{Document, MASK, Parameter, Resource, StackId};
use crate::state::{Instance, Stack, StackSet, State};

/// A text of this many bytes does not turn up by chance.
const DISTINCTIVE: usize = 8;

#[derive(Clone, Default)]
pub struct Mask {
    all: BTreeSet<String>,
    /// Those that became part of an id or an attribute. They go, unmarked, wherever that is referred to.
    travelling: BTreeSet<String>,
}

impl Mask {
    /// A stack quotes its earlier operations and its nested stacks, so all of its tree counts.
    pub fn of_stack(state: &State, stack: &Stack) -> Mask {
        Mask::of_stacks(state, tree(state, stack))
    }

    pub fn of_stacks<'a>(state: &State, stacks: impl IntoIterator<Item = &'a Stack>) -> Mask {
        let mut mask = Mask::default();
        stacks.into_iter().for_each(|stack| mask.add_stack(state, stack));
        mask
    }

    pub fn of_stack_set(set: &StackSet) -> Mask {
        let mut mask = Mask::default();
        mask.add_stack_set(set);
        mask
    }

    /// For text that belongs to no stack, such as a fault's.
    pub fn of_states<'a>(states: impl IntoIterator<Item = &'a State>) -> Mask {
        let mut mask = Mask::default();
        for state in states {
            state.stacks.all().for_each(|stack| mask.add_stack(state, stack));
            state.stack_sets.all().for_each(|set| mask.add_stack_set(set));
            state.inventory.all().filter(|it| !it.managed).for_each(|resource| mask.add_resource(state, resource));
        }
        mask
    }

    /// For text that carries no marks, such as a reason or a generated name.
    pub fn text(&self, text: &str) -> String {
        scrub(text, self.all.iter())
    }

    /// For a value that is marked if it is secret, and may yet be a copy of a secret.
    pub fn value(&self, value: &str, is_marked: bool) -> String {
        if is_marked {
            return MASK.to_owned();
        }
        scrub(value, self.all.iter().filter(|secret| secret.len() >= DISTINCTIVE).chain(&self.travelling))
    }

    pub fn document(&self, document: &Document) -> Value {
        self.json(document.masked())
    }

    /// For a value whose marked secrets are masked already.
    pub fn json(&self, value: Value) -> Value {
        self.scrubbed(by_name::masked(value))
    }

    fn scrubbed(&self, value: Value) -> Value {
        match value {
            Value::String(text) => self.value(&text, false).into(),
            Value::Array(items) => items.into_iter().map(|item| self.scrubbed(item)).collect(),
            Value::Object(members) => members.into_iter().map(|(key, member)| (key, self.scrubbed(member))).collect(),
            other => other,
        }
    }

    /// Masks a text that was taken from a pointer into `whole`, which is JSON text and has the names around it.
    pub fn parts_of(&self, whole: Option<&str>) -> impl Fn(&str, &str) -> String + use<'_> {
        let whole: Value = whole.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
        let masked = by_name::masked(whole.clone());
        move |pointer, text| match masked.pointer(pointer).filter(|part| Some(*part) != whole.pointer(pointer)) {
            Some(part) => self.value(&text_of(part), false),
            None => self.value(text, false),
        }
    }

    fn add_stack(&mut self, state: &State, stack: &Stack) {
        stack.deployments().for_each(|deployment| self.add_parameters(&deployment.parameters));
        let steps = stack.history.entries.iter().filter_map(|entry| stack.history.resource(entry));
        for (subject, _) in steps.filter(|(_, status)| status.is_failure()) {
            self.add_document(&subject.definition.properties);
        }
        let instances = stack.resources.values().flat_map(|slot| slot.retired.iter().chain([&slot.current]));
        for Instance { definition, resource, physical_id, .. } in instances {
            let secrets = secrets_in(&definition.properties);
            self.add_travelling(&secrets, physical_id.as_deref().unwrap_or_default());
            self.all.extend(secrets);
            resource.and_then(|key| state.inventory.get(key)).inspect(|resource| self.add_resource(state, resource));
        }
    }

    fn add_stack_set(&mut self, set: &StackSet) {
        let operations = || set.operations.iter().map(|record| &record.operation);
        let definitions = operations().filter_map(|operation| operation.definition.as_ref()).chain([&set.definition]);
        definitions.for_each(|definition| self.add_parameters(&definition.parameters));
        let overrides = operations().flat_map(|operation| operation.overrides.iter().flatten()).filter(|it| it.secret);
        self.all.extend(overrides.filter_map(|it| it.value.as_deref()).map(str::to_owned));
    }

    fn add_resource(&mut self, state: &State, resource: &Resource) {
        let secrets = secrets_in(&resource.properties);
        self.add_travelling(&secrets, &resource.physical_id);
        if !secrets.is_empty() {
            resource.attributes.object().values().for_each(|value| self.add_travelling(&secrets, &text_of(value)));
        }
        self.all.extend(secrets);
        self.add_document(&resource.attributes);
        state.contents.secret(resource.key).versions.iter().for_each(|version| self.add_document(&version.value));
    }

    fn add_parameters(&mut self, parameters: &[Parameter]) {
        let values = parameters.iter().filter(|it| it.secret).flat_map(|it| it.resolved.iter().chain([&it.value]));
        self.all.extend(values.map(|value| value.to_string()));
    }

    fn add_document(&mut self, document: &Document) {
        self.all.extend(secrets_in(document));
    }

    fn add_travelling(&mut self, secrets: &[String], made: &str) {
        self.travelling.extend(secrets.iter().filter(|secret| made.contains(*secret)).cloned());
    }
}

/// The masks of one state, each made when it is first needed.
pub struct Masks<'a> {
    state: &'a State,
    by_root: BTreeMap<StackId, Mask>,
    whole: OnceCell<Mask>,
}

impl<'a> Masks<'a> {
    pub fn new(state: &'a State) -> Masks<'a> {
        Masks { state, by_root: BTreeMap::new(), whole: OnceCell::new() }
    }

    pub fn of_stack(&mut self, stack: &Stack) -> &Mask {
        self.by_root.entry(stack.root()).or_insert_with(|| Mask::of_stack(self.state, stack))
    }

    /// A resource that has left its stack keeps the name that it got there.
    pub fn of_resource(&mut self, resource: &Resource) -> Cow<'_, Mask> {
        let state = self.state;
        let stack = resource.origin.as_ref().and_then(|origin| state.stacks.get(origin.stack));
        let mut mask = stack.map_or_else(Cow::default, |stack| Cow::Borrowed(self.of_stack(stack)));
        if !resource.managed {
            mask.to_mut().add_resource(state, resource);
        }
        mask
    }

    pub fn of_state(&self) -> &Mask {
        self.whole.get_or_init(|| Mask::of_states([self.state]))
    }
}

/// The stack's root, and all that is or was nested in it.
pub fn tree<'a>(state: &'a State, stack: &'a Stack) -> Vec<&'a Stack> {
    let (mut members, mut seen) = (Vec::new(), BTreeSet::new());
    let mut unread = Vec::from_iter(state.stacks.get(stack.root()).map(|root| &**root).into_iter().chain([stack]));
    while let Some(stack) = unread.pop() {
        if !seen.insert(stack.id) {
            continue;
        }
        members.push(stack);
        let deployed = stack.history.entries.iter().filter_map(|entry| {
            stack.history.resource(entry).filter(|(subject, _)| &*subject.definition.type_name == NESTED_STACK)?;
            state.stacks.with_arn(entry.physical_id.as_deref()?)
        });
        let changes = stack.change_sets.values().flat_map(|record| &record.change_set.changes);
        let proposed = changes.filter_map(|change| Some(state.stacks.change_set(change.nested?)?.0));
        unread.extend(deployed.chain(proposed).map(|nested| &**nested));
    }
    members
}

/// A name is only a hint, so a short value that has one is not looked for elsewhere.
fn secrets_in(document: &Document) -> Vec<String> {
    let (mut whole, mut secrets) = (Value::Object(document.object()), Vec::new());
    let mut unread: Vec<_> = document.secrets().iter().filter_map(|pointer| whole.pointer(pointer)).collect();
    while let Some(value) = unread.pop() {
        match value {
            Value::Array(items) => unread.extend(items),
            Value::Object(members) => unread.extend(members.values()),
            _ => secrets.push(text_of(value)),
        }
    }
    by_name::visit(&mut whole, &mut |value| secrets.extend(Some(text_of(value)).filter(|it| it.len() >= DISTINCTIVE)));
    secrets
}

fn scrub<'a>(text: &str, secrets: impl Iterator<Item = &'a String>) -> String {
    let mut found: Vec<_> = secrets.filter(|secret| text.contains(*secret) && !MASK.contains(*secret)).collect();
    // One secret may be a part of another.
    found.sort_by_key(|secret| Reverse(secret.len()));
    found.into_iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK))
}

/// A string without its quotes, and anything else as JSON.
pub fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
