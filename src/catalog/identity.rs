//! Gives a resource its ids, its name and the attributes that have to be remembered.

use serde::Deserialize;
use serde_json::Value;

use super::pattern::{Lifetime, Part, Pattern, Source};
use super::random::{Alphabet, Random};
use super::render::{Generator, Patterns, Placement, Scope};
use super::{Properties, ResourceType, values};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    /// `PhysicalResourceId`, which is also what `Ref` returns. It need not be unique: many stages are called `prod`.
    pub physical_id: String,
    /// Cloud Control's primary identifier, with its parts joined by `|`.
    pub identifier: String,
    /// What no other resource of the type may have in this account and region, with its scope (`bus|rule`).
    pub name: Option<String>,
    /// What cannot be derived from the properties later, as text. Read it through [`ResourceType::attribute`].
    pub attributes: Properties,
}

/// The patterns from which a type's ids, names and attributes are made.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Recipe {
    pub(super) values: Patterns,
    #[serde(rename = "ref")]
    pub physical_id: Pattern,
    pub identifier: Pattern,
    pub unique: Pattern,
    pub(super) name_property: Option<String>,
}

impl ResourceType {
    pub fn create(&self, at: &Placement, properties: &Properties) -> Identity {
        self.create_revision(at, properties, 1)
    }

    /// Like [`create`](Self::create), with the number that the resource has in its [series](Self::revision).
    pub fn create_revision(&self, at: &Placement, properties: &Properties, revision: u64) -> Identity {
        let recipe = &self.recipe;
        let mut generator = Generator { at, random: Random::new(at.entropy), revision, count: 1 };
        let attributes = recipe.stored_values(&mut generator, &Properties::new(), properties);
        let scope = recipe.scope(&attributes, properties);
        let mut render = |pattern| scope.render(pattern, Some(&mut generator)).map(|(text, _)| text);
        let (physical_id, identifier) = (render(&recipe.physical_id), render(&recipe.identifier));
        let name = render(&recipe.unique);
        // The property that an id rests on may be empty or not yet known.
        let physical_id = physical_id.unwrap_or_else(|| {
            let mut generated = String::new();
            generator.random.push_name(&mut generated, at.stack_name, at.logical_id, 128, Alphabet::Alnum);
            generated
        });
        Identity { identifier: identifier.unwrap_or_else(|| physical_id.clone()), physical_id, name, attributes }
    }

    /// An update in place keeps ids and generated values, and refreshes what follows properties or counts up.
    pub fn update(&self, at: &Placement, before: &Identity, properties: &Properties) -> Identity {
        let recipe = &self.recipe;
        let mut generator = Generator { at, random: Random::new(at.entropy), revision: 1, count: 1 };
        let attributes = recipe.stored_values(&mut generator, &before.attributes, properties);
        let name = recipe.scope(&attributes, properties).render(&recipe.unique, Some(&mut generator));
        Identity {
            physical_id: before.physical_id.clone(),
            identifier: before.identifier.clone(),
            name: name.map(|(name, _)| name),
            attributes,
        }
    }

    /// For the types that AWS numbers (task definitions, function and layer versions): the series that a resource
    /// belongs to, and its number there. Only the caller knows which numbers are used up.
    pub fn revision<'a>(&self, identity: &'a Identity) -> Option<(&'a str, u64)> {
        if !self.recipe.values.values().any(Pattern::has_revision) {
            return None;
        }
        let (series, number) = identity.identifier.rsplit_once([':', '|'])?;
        Some((series, number.parse().ok()?))
    }

    /// The dotted path of the property that gives a resource a custom name.
    pub fn name_property(&self) -> Option<&str> {
        self.recipe.name_property.as_deref()
    }

    /// The unique name that the template chose, if any, with its scope as in [`Identity::name`].
    pub fn custom_name(&self, properties: &Properties) -> Option<String> {
        let name = values::scalar_text(values::at_path(properties, self.recipe.name_property.as_ref()?)?)?;
        if name.is_empty() {
            return None;
        }
        let scoped = self.recipe.scope(&Properties::new(), properties).render(&self.recipe.unique, None);
        Some(scoped.map_or_else(|| name.into_owned(), |(scoped, _)| scoped))
    }

    /// What the type's handler says when the name is taken.
    pub fn already_exists(&self, identity: &Identity) -> String {
        let scoped = identity.name.as_ref().unwrap_or(&identity.physical_id);
        let name = scoped.rsplit_once('|').map_or(scoped.as_str(), |(_, name)| name);
        if !self.is_registry_type() {
            return format!("{name} already exists");
        }
        match &self.exists {
            Some(message) => message.replace("{name}", name),
            None => format!("Resource of type '{}' with identifier '{scoped}' already exists.", self.type_name),
        }
    }
}

impl Recipe {
    pub fn scope<'a>(&'a self, stored: &'a Properties, properties: &'a Properties) -> Scope<'a> {
        Scope { patterns: &self.values, stored, properties, defining: None }
    }

    pub fn defines(&self, name: &str) -> bool {
        self.values.contains_key(name)
    }

    /// Adds the paths of the properties that any alternative inserts. `defining` is as in [`Scope`].
    pub fn add_sources<'a>(&'a self, pattern: &'a Pattern, defining: Option<&str>, paths: &mut Vec<&'a str>) {
        for part in pattern.0.iter().flat_map(|alternative| &alternative.parts) {
            if let Part::Insert { source: Source::Reference(name), .. } = part {
                self.add_reference(name, defining, paths);
            }
        }
    }

    pub fn add_reference<'a>(&'a self, name: &'a str, defining: Option<&str>, paths: &mut Vec<&'a str>) {
        match self.values.get(name).filter(|_| defining != Some(name)) {
            Some(pattern) => self.add_sources(pattern, Some(name), paths),
            None => paths.push(name.trim_start_matches('.')),
        }
    }

    pub(super) fn stored_values(
        &self,
        generator: &mut Generator,
        before: &Properties,
        properties: &Properties,
    ) -> Properties {
        let mut stored = Properties::with_capacity(self.values.len());
        for (name, pattern) in self.values.iter().filter(|(_, pattern)| pattern.is_stored()) {
            let earlier = before.get(name);
            generator.count =
                earlier.and_then(|count| count.as_str()?.parse::<u64>().ok()?.checked_add(1)).unwrap_or(1);
            let scope = Scope { defining: Some(name), ..self.scope(&stored, properties) };
            let value = match (scope.render(pattern, Some(generator)), earlier) {
                (None | Some((_, Lifetime::Derived)), _) => continue,
                (Some((_, Lifetime::Kept)), Some(earlier)) => earlier.clone(),
                (Some((text, _)), _) => Value::String(text),
            };
            stored.insert(name.clone(), value);
        }
        stored
    }
}
