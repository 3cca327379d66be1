//! Asks a service's own API whether a new resource's name is taken.

use anyhow::{Result, ensure};
use percent_encoding::utf8_percent_encode;
use serde::Deserialize;
use serde_json::Value;

use super::client::{Client, IN_SEGMENT, Reply, elements, text_in};
use crate::catalog;
use crate::events::{Properties, Region, Resource, Scope};

/// One read, and what its answer holds if the name is taken. Any other answer, such as a 404, means that it is free.
///
/// The segments of a path, the input and the text that is held are patterns of the catalogue (see `docs/resources.md`).
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Lookup {
    /// The name for which a request is signed.
    service: String,
    /// Where the service answers, if that is not the resource's region.
    region: Option<Region>,
    /// A path to GET in a REST protocol, a `Prefix.Target` of the JSON protocol, or an action of the Query protocol.
    call: String,
    /// Each member is a text, or in the JSON protocol also a list of texts.
    #[serde(default)]
    input: Properties,
    /// A path in the answer, and the text there. In JSON it leads through lists. In XML each step may skip levels, and
    /// the last takes only the first element, so a cookie's `Name` is not taken for that of its policy.
    holds: (String, String),
    /// The next to try, where ministack keeps things that share their names in two places.
    or: Option<Box<Lookup>>,
}

impl Lookup {
    pub fn finds(&self, client: &Client, resource: &Resource) -> Result<bool> {
        let (attributes, properties) = (resource.attributes.object(), resource.properties.object());
        let fill = |pattern: &str| catalog::lookup(&resource.type_name)?.render(pattern, &attributes, &properties);
        let region = self.region.as_ref().unwrap_or(&resource.scope.region).clone();
        // Without the name or its parent there is nothing to ask.
        let Some(((call, input), wanted)) = self.request(&fill).zip(fill(&self.holds.1)) else { return Ok(false) };
        let reply = self.send(client, &Scope { region, ..resource.scope }, &call, input)?;
        ensure!(reply.status < 500, "{call} has failed with status {}", reply.status);
        let path = Vec::from_iter(self.holds.0.split('/'));
        if reply.is_success() && holds(&reply.body, &path, &wanted) {
            return Ok(true);
        }
        self.or.as_ref().map_or(Ok(false), |next| next.finds(client, resource))
    }

    fn request(&self, fill: &dyn Fn(&str) -> Option<String>) -> Option<(String, Properties)> {
        let segment = |pattern| Some(utf8_percent_encode(&fill(pattern)?, IN_SEGMENT).to_string());
        let call = self.call.split('/').map(segment).collect::<Option<Vec<_>>>()?.join("/");
        let text = |pattern: &Value| fill(pattern.as_str()?).map(Value::from);
        let value = |patterns: &Value| match patterns {
            Value::Array(patterns) => patterns.iter().map(text).collect(),
            pattern => text(pattern),
        };
        let input = self.input.iter().map(|(member, patterns)| Some((member.clone(), value(patterns)?)));
        Some((call, input.collect::<Option<_>>()?))
    }

    fn send(&self, client: &Client, scope: &Scope, call: &str, input: Properties) -> Result<Reply> {
        let fields = Vec::from_iter(input.iter().filter_map(|(member, text)| Some((&**member, text.as_str()?))));
        if call.starts_with('/') {
            client.get(scope, &self.service, call, &fields)
        } else if call.contains('.') {
            client.targeted(scope, &self.service, call, &input.into())
        } else {
            client.query(scope, &self.service, call, &fields)
        }
    }
}

fn holds(body: &str, path: &[&str], wanted: &str) -> bool {
    serde_json::from_str(body).map_or_else(|_| xml_holds(body, path, wanted), |json| json_holds(&json, path, wanted))
}

fn json_holds(value: &Value, path: &[&str], wanted: &str) -> bool {
    match (value, path) {
        (Value::Array(items), _) => items.iter().any(|item| json_holds(item, path, wanted)),
        (_, [member, rest @ ..]) => json_holds(&value[member], rest, wanted),
        (_, []) => value == wanted,
    }
}

fn xml_holds(xml: &str, path: &[&str], wanted: &str) -> bool {
    match path {
        [name] => text_in(xml, name).is_some_and(|text| text == wanted),
        [name, rest @ ..] => elements(xml, name).iter().any(|inner| xml_holds(inner, rest, wanted)),
        [] => false,
    }
}
