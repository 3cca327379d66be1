//! What `Fn::GetAtt` gives.

use serde::Deserialize;
use serde_json::Value;

use super::pattern::Pattern;
use super::{Properties, ResourceType, values};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    String,
    Number,
    Boolean,
    List,
    Object,
}

impl ResourceType {
    /// Whether AWS accepts this name in `Fn::GetAtt`.
    pub fn has_attribute(&self, name: &str) -> bool {
        self.attributes.contains_key(name) || self.is_open_attribute(name)
    }

    /// The names that [`has_attribute`](Self::has_attribute) accepts, as far as they can be listed.
    pub fn attribute_names(&self) -> impl Iterator<Item = &str> {
        self.attributes.keys().map(String::as_str)
    }

    /// The attributes that may hold a resource's own ARN, the likeliest first.
    pub fn arn_attributes(&self) -> &[String] {
        self.arn_attributes.get_or_init(|| {
            let kind = self.type_name.rsplit(':').next().unwrap_or_default();
            let names = ["Arn".to_owned(), format!("{kind}Arn"), format!("{kind}ARN")];
            names.into_iter().filter(|name| self.has_attribute(name)).collect()
        })
    }

    /// The attributes at any depth below this one, and then itself.
    pub(super) fn with_members<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let is_member = move |other: &&str| other.strip_prefix(name).is_some_and(|rest| rest.starts_with('.'));
        self.attribute_names().filter(is_member).chain([name])
    }

    /// An attribute of a resource whose identity has `attributes`. Every name that `has_attribute` accepts has a
    /// value, which is empty if the feature that it describes is not in use.
    pub fn attribute(&self, name: &str, attributes: &Properties, properties: &Properties) -> Option<Value> {
        if let Some(stored) = values::member(attributes, name) {
            return self.stored_attribute(name, stored.clone());
        }
        let Some(&kind) = self.attributes.get(name) else {
            return self.is_open_attribute(name).then(|| format!("{}{name}", super::PLACEHOLDER).into());
        };
        if kind == Kind::Object {
            return Some(self.object_attribute(name, attributes, properties));
        }
        let value = if self.recipe.defines(name) {
            self.recipe.scope(attributes, properties).text(name).map(|text| kind.read(text))
        } else {
            let given = values::at_path(properties, name).filter(|value| !value.is_null());
            given.map(|value| values::scalar_text(value).map_or_else(|| value.clone(), |text| kind.read(text.into())))
        };
        Some(value.unwrap_or_else(|| kind.read(String::new())))
    }

    /// Reads an attribute that the identity holds, which needs no properties.
    pub fn stored_attribute(&self, name: &str, stored: Value) -> Option<Value> {
        match (self.attributes.get(name), stored) {
            (Some(kind), Value::String(text)) => Some(kind.read(text)),
            (_, stored) => self.has_attribute(name).then_some(stored),
        }
    }

    /// The value of a part of the primary identifier, or of any other scalar property, generated names included.
    pub fn property_text(&self, name: &str, attributes: &Properties, properties: &Properties) -> Option<String> {
        self.recipe.scope(attributes, properties).text(name)
    }

    /// The text of a pattern over the type's values and properties. It is None if one of those is absent.
    pub fn render(&self, pattern: &str, attributes: &Properties, properties: &Properties) -> Option<String> {
        let pattern = Pattern::try_from(pattern.to_owned()).ok()?;
        self.recipe.scope(attributes, properties).render(&pattern, None).map(|(text, _)| text)
    }

    fn is_open_attribute(&self, name: &str) -> bool {
        self.open_attributes.as_ref().is_some_and(|names| name.starts_with(names.trim_end_matches('*')))
    }

    /// What the template gave, and the attributes directly below this one.
    fn object_attribute(&self, name: &str, attributes: &Properties, properties: &Properties) -> Value {
        let mut members = values::at_path(properties, name).and_then(Value::as_object).cloned().unwrap_or_default();
        for child in self.attribute_names() {
            if let Some((_, member)) = child.rsplit_once('.').filter(|(parent, _)| *parent == name) {
                members.extend(self.attribute(child, attributes, properties).map(|value| (member.to_owned(), value)));
            }
        }
        Value::Object(members)
    }
}

impl Kind {
    fn read(self, text: String) -> Value {
        match self {
            Self::Number if text.is_empty() => 0.into(),
            Self::Number => text.parse().map_or(Value::String(text), Value::Number),
            Self::Boolean => values::flag(&text.into()).unwrap_or(false).into(),
            Self::List => text.split(',').filter(|member| !member.is_empty()).collect(),
            Self::String | Self::Object => Value::String(text),
        }
    }
}
