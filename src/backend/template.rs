//! The template of the one-resource stack that stands behind a resource.

use serde_json::{Value, json};

use super::table::{Row, row};
use crate::catalog::{self, ResourceType};
use crate::events::{ChosenIds, Hash, Properties, Resource, Text};
use crate::services::s3::BUCKET;

/// The output that tells which properties the stack was last given.
pub(super) const DIGEST: &str = "Digest";
const ID: &str = "Id";
/// A refactor changes the user's logical id, and a change here would make the resource anew.
pub(super) const LOGICAL_ID: &str = "Resource";

pub(super) struct Template<'a> {
    pub resource: &'a Resource,
    /// The ARN of the user's stack.
    pub stack: Option<&'a str>,
    /// It takes the place of `GenerateSecretString`.
    pub secret: Option<&'a str>,
}

pub(super) fn known(resource: &Resource) -> &'static ResourceType {
    catalog::lookup(&resource.type_name).unwrap_or_else(catalog::unknown)
}

/// A property or an attribute, be it given or generated.
fn value_of(resource: &Resource, name: &str) -> Option<String> {
    let (known, attributes) = (known(resource), resource.attributes.object());
    let value = known.property_text(name, &attributes, &resource.properties.object());
    value.or_else(|| Some(attributes.get(name)?.as_str()?.to_owned())).filter(|text| !text.is_empty())
}

pub(super) fn digest(resource: &Resource) -> String {
    Hash::of(resource.properties.text()).to_string()
}

impl<'a> Template<'a> {
    pub fn bare(resource: &'a Resource) -> Template<'a> {
        Template { resource, stack: None, secret: None }
    }

    /// `port` is the one in the URLs of ministack's queues.
    pub fn body(&self, port: &str) -> String {
        let value = |name: &str| {
            if name == "Ref" { json!({"Ref": LOGICAL_ID}) } else { json!({"Fn::GetAtt": [LOGICAL_ID, name]}) }
        };
        let id = self.row().and_then(|row| row.id.as_deref()).unwrap_or("Ref");
        let attributes =
            self.attributes().enumerate().map(|(place, (_, name))| (format!("Attribute{place}"), value(name)));
        let outputs = attributes.chain([(ID.to_owned(), value(id)), (DIGEST.to_owned(), digest(self.resource).into())]);
        let outputs: Properties = outputs.map(|(key, value)| (key, json!({"Value": value}))).collect();
        let mut body = json!({"Resources": {LOGICAL_ID: {"Type": self.resource.type_name}}, "Outputs": outputs});
        let mut properties = Value::from(self.properties());
        // A key of the user's data may look like a function, and what comes from a mapping is not evaluated.
        if ["\"Ref\":", "\"Fn::"].iter().any(|key| self.resource.properties.text().contains(key)) {
            body["Mappings"] = json!({"Literal": {"All": {"Properties": properties}}});
            properties = json!({"Fn::FindInMap": ["Literal", "All", "Properties"]});
        }
        body["Resources"][LOGICAL_ID]["Properties"] = properties;
        let region = &self.resource.scope.region;
        match self.row().is_some_and(|row| row.own_queue_urls) {
            true => body.to_string().replace(
                &format!("https://sqs.{region}.{}/", region.url_suffix()),
                &format!("http://localhost:{port}/"),
            ),
            false => body.to_string(),
        }
    }

    /// An import may add no outputs, and needs a policy.
    pub fn body_for_import(&self) -> String {
        let mut properties = self.properties();
        // A bucket that has no stack has lost its settings, and the next update has to give them all.
        properties.retain(|name, _| *self.resource.type_name != *BUCKET || name == "BucketName");
        let resource = json!({"Type": self.resource.type_name, "DeletionPolicy": "Delete", "Properties": properties});
        json!({"Resources": {LOGICAL_ID: resource}}).to_string()
    }

    /// Gives None if the resource has no id, which is how ministack makes one under a parent that it lacks.
    pub fn chosen_ids(&self, output: impl Fn(&str) -> Option<Text>) -> Option<ChosenIds> {
        let id = output(ID).filter(|id| !id.is_empty())?;
        let attribute =
            |(place, (name, _)): (usize, (&Text, _))| Some((name.clone(), output(&format!("Attribute{place}"))?));
        let attributes = self.attributes().enumerate().filter_map(attribute).collect();
        Some(ChosenIds { physical_id: self.row()?.id.is_some().then_some(id), attributes })
    }

    /// They have the schema's types, as ministack takes the text "false" for true.
    pub fn properties(&self) -> Properties {
        let (known, mut properties) = (known(self.resource), self.resource.properties.object());
        let name = known.name_property().filter(|_| self.row().is_some_and(|row| !row.unnamed));
        for path in self.row().into_iter().flat_map(|row| &row.filled).map(String::as_str).chain(name) {
            let Some(text) = value_of(self.resource, path) else { continue };
            let mut whole = Value::Object(properties);
            *path.split('.').fold(&mut whole, |value, key| &mut value[key]) = text.into();
            properties = whole.as_object_mut().map(std::mem::take).unwrap_or_default();
        }
        properties.retain(|name, _| self.row().is_none_or(|row| !row.withheld.contains(name)));
        if let Some(secret) = self.secret {
            properties.shift_remove("GenerateSecretString");
            properties.insert("SecretString".to_owned(), secret.into());
        }
        if self.row().is_some_and(|row| row.stack_tags) {
            properties = known.with_tags(&properties, &self.stack_tags());
        }
        known.typed(properties)
    }

    pub fn stack_tags(&self) -> Vec<(&str, &str)> {
        let Some((arn, origin)) = self.stack.zip(self.resource.origin.as_ref()) else { return Vec::new() };
        vec![
            ("aws:cloudformation:stack-name", arn.split('/').nth(1).unwrap_or_default()),
            ("aws:cloudformation:stack-id", arn),
            ("aws:cloudformation:logical-id", &origin.logical_id),
        ]
    }

    fn row(&self) -> Option<&'static Row> {
        row(&self.resource.type_name)
    }

    fn attributes(&self) -> impl Iterator<Item = (&'static Text, &'static String)> {
        self.row().into_iter().flat_map(|row| {
            let is_there = |property: &String| self.resource.properties.member(property).is_some();
            row.attributes.iter().filter(move |(name, _)| row.only_with.get(*name).is_none_or(is_there))
        })
    }
}
