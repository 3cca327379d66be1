//! The types that ministack makes, and what is particular to it about each.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::lookup::Lookup;
use crate::events::Text;

static TYPES: LazyLock<BTreeMap<Text, Row>> =
    LazyLock::new(|| serde_json::from_str(include_str!("types.json")).expect("a test reads the table"));

/// The names of values are those of ministack's attributes, or `Ref`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Row {
    /// The value that is the physical id, where cumulog's own would not name the real thing.
    pub id: Option<String>,
    /// AWS's attributes that ministack chooses, each with its value. Asking for one that it lacks fails the write.
    pub attributes: BTreeMap<Text, String>,
    /// The attributes that a resource has only with a certain property.
    pub only_with: BTreeMap<Text, String>,
    /// The key of the identifier, if it can import the type. That is also how cumulog learns that a resource exists.
    pub import: Option<String>,
    /// Where it cannot, how to learn that a name is taken. Dashboards, alarms, log filters and the like have one too:
    /// their services' own calls overwrite, but CloudFormation's create handlers look first.
    pub lookup: Option<Lookup>,
    /// The values that cumulog has generated besides the name, and that it must be given.
    pub filled: Vec<String>,
    /// Simulated, it would be of no use, so it fails if ministack cannot make it.
    pub must_run: bool,
    /// It must not be given the name that cumulog has generated.
    pub unnamed: bool,
    /// The properties that it must not be given, as cumulog carries them out itself.
    pub withheld: Vec<String>,
    /// It knows a queue in these properties only by the URL that it has given to it.
    pub own_queue_urls: bool,
    /// It tags the resource with its stack, so it has to be given the user's stack instead.
    pub stack_tags: bool,
}

pub fn type_names() -> impl Iterator<Item = Text> {
    TYPES.keys().cloned()
}

pub(super) fn row(type_name: &str) -> Option<&'static Row> {
    TYPES.get(type_name)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog;

    #[test]
    fn the_table_names_only_types_attributes_and_properties_that_aws_has() {
        for (name, row) in &*TYPES {
            let known = catalog::lookup(name).unwrap_or_else(|| panic!("{name} is no type"));
            assert!(row.attributes.keys().all(|attribute| known.has_attribute(attribute)), "{name}");
            let is_sound = |(attribute, property): (&Text, &String)| {
                row.attributes.contains_key(attribute) && known.has_property(property)
            };
            assert!(row.only_with.iter().all(is_sound), "{name}");
        }
    }

    #[test]
    fn every_type_with_a_name_can_tell_that_it_is_taken() {
        let is_named = |name: &str| catalog::lookup(name).is_some_and(|known| known.name_property().is_some());
        let unguarded =
            TYPES.iter().filter(|(name, row)| is_named(name) && row.import.is_none() && row.lookup.is_none());
        assert_eq!(Vec::from_iter(unguarded.map(|(name, _)| &**name)), [""; 0]);
    }
}
