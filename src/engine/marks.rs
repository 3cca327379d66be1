//! Carries marks across what is stored without them: ids, attributes, outputs, parameters and reasons.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::types::{driver, has_handler, resource_type};
use crate::catalog::Derived;
use crate::events::{
    DeploymentMarks, Document, Marks, Output, Parameter, Resource, StackEvent, StackMarks, Text, split_at_byte,
};
use crate::services::ssm::PARAMETER;
use crate::state::{Instance, Stack, State};
use crate::template::budget::WORK_PER_NODE;
use crate::template::dictionary::{DISTINCTIVE, Dictionary, WORK_PER_BYTE_SEARCHED};
use crate::template::marks::SeenSecrets;
use crate::template::{Budget, Source, marks};
use crate::{catalog, template};

/// A resource's properties. A parameter that becomes `NoEcho` marks the stack's definition and updates no resource, so
/// the definition's marks count too.
pub fn properties_of<'a>(state: &State, resource: &'a Resource) -> Cow<'a, Document> {
    let slot = resource.origin.as_ref().and_then(|it| state.stacks.get(it.stack)?.resources.get(&it.logical_id));
    match slot.map(|slot| slot.instance(Some(resource.key))).filter(|it| it.resource == Some(resource.key)) {
        Some(instance) => resource.properties.with_marks_of(&instance.definition.properties),
        None => Cow::Borrowed(&resource.properties),
    }
}

/// The marks that an id or an attribute takes from the properties that it is made from.
pub fn of_derived(type_name: &str, properties: &Document, derived: Derived) -> Marks {
    if properties.marks().is_empty() {
        return Marks::NONE;
    }
    let sources = resource_type(type_name).sources(derived);
    sources.into_iter().map(|path| properties.marks_at(&pointer_to(path))).collect::<Marks>().indirect()
}

pub fn of_id(type_name: &str, properties: &Document, id: &str) -> Marks {
    if properties.marks().is_empty() || (!driver(type_name).runs_user_code() && catalog::lookup(type_name).is_some()) {
        return of_derived(type_name, properties, Derived::PhysicalId);
    }
    // A handler or a registered schema chooses the id, so only its text can tell.
    Marks::SECRET.when(every_form_of(properties).is_in(id))
}

/// The secrets among the properties, in the forms in which a handler may give them back.
pub fn every_form_of(properties: &Document) -> Dictionary {
    let mut secrets = Dictionary::default();
    for (_, secret) in properties.marked_texts().into_iter().filter(|(marks, _)| marks.is_secret()) {
        add_every_form(&mut secrets, &secret);
    }
    secrets
}

/// The properties after an update. An id outlasts those that it was made from, so their places stay marked.
pub(super) fn after_update(state: &State, before: &Resource, after: Document) -> Document {
    let earlier = properties_of(state, before);
    let sources = match earlier.marks() {
        [] => return after,
        _ => resource_type(&before.type_name).sources(Derived::PhysicalId),
    };
    let lost = sources.into_iter().map(pointer_to).flat_map(|place| {
        Vec::from_iter(earlier.marks_at(&place).indirect().without(after.marks_at(&place).indirect()).at(&place))
    });
    match Vec::from_iter(lost) {
        lost if lost.is_empty() => after,
        lost => Document::new(&after.object(), [after.marks(), &lost].concat()),
    }
}

fn pointer_to(dotted_path: &str) -> String {
    format!("/{}", dotted_path.replace('.', "/"))
}

/// The marks of the physical id of one of a stack's resources.
pub fn of_instance(state: &State, Instance { definition, resource, physical_id, .. }: &Instance) -> Marks {
    // Secure dynamic references are marked only once they are resolved, which is in the resource.
    let resource = resource.and_then(|key| state.inventory.get(key));
    if driver(&definition.type_name).runs_user_code() {
        // Searching the id for each reference would hold the writer up.
        return match resource.is_some_and(|it| has_handler(it)) {
            true => of_handler_result(&definition.properties),
            false => Marks::SIMULATED,
        };
    }
    // Nothing is known of the form of an unknown type's ids.
    let own = Marks::SIMULATED.when(catalog::lookup(&definition.type_name).is_none());
    let documents = resource.map(|resource| &resource.properties).into_iter().chain([&definition.properties]);
    let id = physical_id.as_deref().unwrap_or_default();
    own | documents.filter(|it| !it.marks().is_empty()).map(|it| of_id(&definition.type_name, it, id)).collect()
}

/// A handler may have done anything with the secrets that it was given, but what it answers is real.
fn of_handler_result(properties: &Document) -> Marks {
    properties.marks_at("").indirect().without(Marks::SIMULATED)
}

/// `properties` are those that [`properties_of`] gives.
pub fn of_attribute(resource: &Resource, properties: &Document, name: &str, value: &Json) -> Marks {
    let property = split_at_byte(name, b'.').map_or(name, |(first, _)| first);
    let own = resource.attributes.marks_of(name) | Marks::NO_ECHO.when(resource.properties.hides(property));
    let label = if &*resource.type_name == PARAMETER && name == "Value" { &resource.physical_id } else { name };
    let named = value.as_str().map_or(Marks::NONE, |text| marks::by_name(label, text));
    let derived = match !properties.marks().is_empty() && has_handler(resource) {
        true => of_handler_result(properties),
        false => of_derived(&resource.type_name, properties, Derived::Attribute(name)),
    };
    own | named | derived
}

pub fn of_output(stack: &Stack, Output { key, value, export, secret, .. }: &Output) -> Marks {
    let named: Marks = export.iter().chain([key]).map(|name| marks::by_name(name, value)).collect();
    Marks::NO_ECHO.when(*secret) | named | stack.marks.of_published(value)
}

/// The secrets that an event is about to store without their marks, and that the stack does not know of yet.
pub(super) fn lost_in(
    event: &StackEvent,
    stack: impl FnOnce() -> StackMarks,
    seen: &SeenSecrets,
) -> Option<StackMarks> {
    let (mut quoted, mut previewed, mut imports) = Default::default();
    match event {
        StackEvent::StepFailed { reason, .. }
        | StackEvent::ResourceMoveFailed { reason, .. }
        | StackEvent::StackStatusChanged { reason: Some(reason), .. } => {
            quoted = seen.quoted_in(reason);
        }
        StackEvent::ChangeSetCreated(change_set) => {
            let reasons = change_set.failure.iter().chain(&change_set.warning);
            (quoted, previewed) =
                (reasons.flat_map(|reason| seen.quoted_in(reason)).collect(), seen.echoed_in(change_set));
        }
        StackEvent::OperationStarted(operation) => {
            imports = Vec::from_iter(operation.imports.iter().filter(|name| !seen.quoted_in(name).is_empty()));
        }
        _ => return None,
    }
    if quoted.is_empty() && previewed.is_empty() && imports.is_empty() {
        return None;
    }
    let known = stack();
    let lost = StackMarks {
        published: not_yet_known(&known, imports.into_iter().map(|name| (name.clone(), Marks::SECRET))).published,
        quoted: quoted.into_iter().filter(|text| !known.quoted.contains(text)).collect(),
        previewed: previewed.into_iter().filter(|text| !known.previewed.contains(text)).collect(),
        ..StackMarks::default()
    };
    (lost != StackMarks::default()).then_some(lost)
}

/// The marks of published texts that `known` lacks.
pub(super) fn not_yet_known(known: &StackMarks, published: impl IntoIterator<Item = (Text, Marks)>) -> StackMarks {
    let is_new = |(text, marks): &(Text, Marks)| known.of_published(text) | *marks != known.of_published(text);
    StackMarks { published: published.into_iter().filter(is_new).collect(), ..StackMarks::default() }
}

/// The secrets, and parts of secrets, that a template holds more often after its transforms than before.
pub(super) fn inlined(
    [original, processed]: [&Source; 2],
    parameters: &[Parameter],
    brought: &DeploymentMarks,
    seen: &SeenSecrets,
    budget: &Budget,
) -> template::Result<Vec<Text>> {
    let is_secret = |parameter: &&Parameter| marks::of_parameter(parameter, Some(brought)).is_secret();
    if !parameters.iter().any(|parameter| is_secret(&parameter)) {
        return Ok(Vec::new());
    }
    let echoed = seen.echoed();
    let texts = echoed.iter().chain([&original.text, &processed.text]);
    budget.work(texts.map(|text| text.len() * WORK_PER_BYTE_SEARCHED).sum())?;
    let mut secrets = Dictionary::from_iter(echoed);
    for parameter in parameters.iter().filter(is_secret) {
        let text = parameter.effective_value();
        // AWS's own transforms never inline `NoEcho`, but they do add plenty of small numbers.
        if !parameter.secret || text.len() >= DISTINCTIVE / 2 {
            budget.work(text.len() * WORK_PER_NODE)?;
            add_every_form(&mut secrets, text);
        }
    }
    let mut gains = BTreeMap::<&Text, i64>::new();
    for (source, gain) in [(original, -1), (processed, 1)] {
        let mut count =
            |text: &str| secrets.find(text).into_iter().for_each(|it| *gains.entry(it.1).or_default() += gain);
        each_text(&template::load(&source.text).unwrap_or_default(), &mut count);
    }
    Ok(gains.into_iter().filter(|(_, gain)| *gain > 0).map(|(secret, _)| secret.clone()).collect())
}

pub(super) fn add_every_form(secrets: &mut Dictionary, secret: &str) {
    if !marks::is_switch(secret) {
        secrets.add(secret);
        secrets.add_encodings(secret);
        secrets.add_parts(secret);
    }
}

fn each_text(json: &Json, visit: &mut impl FnMut(&str)) {
    match json {
        Json::Array(items) => items.iter().for_each(|item| each_text(item, visit)),
        Json::Object(members) => members.iter().for_each(|(key, member)| {
            visit(key);
            each_text(member, visit);
        }),
        Json::String(text) => visit(text),
        other => visit(&other.to_string()),
    }
}
