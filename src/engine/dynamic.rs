//! Resolves dynamic references. Plain ones are part of a definition; secure ones are read only as it is applied.

use std::collections::BTreeSet;

use serde_json::{Map, Value as Json};

use crate::catalog::PLACEHOLDER;
use crate::engine::parameter_store::{ParameterValue, parameter_value};
use crate::events::{Marks, Scope, Text, member_pointer, text_of};
use crate::services::secrets_manager::secrets;
use crate::services::secrets_manager::secrets::secret_value;
use crate::state::State;
use crate::template::budget::WORK_PER_NODE;
use crate::template::dynamic::{OPENING, Reference};
use crate::template::{Bindings, Budget, Result, TemplateError, Value, dynamic};

const MOST_REFERENCES: usize = 60;

/// The properties that take `ssm-secure`.
const TAKE_SECURE_PARAMETERS: [(&str, &str); 12] = [
    ("AWS::DirectoryService::MicrosoftAD", "Password"),
    ("AWS::DirectoryService::SimpleAD", "Password"),
    ("AWS::ElastiCache::ReplicationGroup", "AuthToken"),
    ("AWS::IAM::User", "LoginProfile"),
    ("AWS::KinesisFirehose::DeliveryStream", "RedshiftDestinationConfiguration"),
    ("AWS::OpsWorks::App", "AppSource"),
    ("AWS::OpsWorks::Stack", "CustomCookbooksSource"),
    ("AWS::OpsWorks::Stack", "RdsDbInstances"),
    ("AWS::RDS::DBCluster", "MasterUserPassword"),
    ("AWS::RDS::DBInstance", "MasterUserPassword"),
    ("AWS::Redshift::Cluster", "MasterUserPassword"),
    ("AWS::CloudFormation::Stack", "Parameters"),
];

/// How a reference to Parameter Store begins.
enum Prefix {
    Ssm,
    SsmSecure,
}

/// Where a value stands in its template.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    /// The resource's type, and the property's name.
    Property(&'a str, &'a str),
    Output(&'a str),
}

fn no_secure_reference(place: &str) -> TemplateError {
    TemplateError::new(format!("SSM Secure reference is not supported in: [{place}]"))
}

pub fn check_metadata(type_name: &str, metadata: &Value) -> Result<()> {
    let is_secure = |text: &str| dynamic::may_hold_reference(text) && text.contains("{{resolve:ssm-secure:");
    let has_secure = |value: &Value| match value {
        Value::Scalar(scalar) => is_secure(&scalar.text),
        Value::PartlyKnown(text) => is_secure(text),
        Value::Map(entries) => entries.iter().any(|(key, item)| *item != Value::Absent && is_secure(key)),
        _ => false,
    };
    if metadata.any(&has_secure) {
        return Err(no_secure_reference(&format!("{type_name}/Metadata")));
    }
    Ok(())
}

pub struct Resolver<'a> {
    state: &'a State,
    scope: &'a Scope,
    seen: BTreeSet<String>,
}

impl<'a> Resolver<'a> {
    pub fn new(state: &'a State, scope: &'a Scope) -> Self {
        Resolver { state, scope, seen: BTreeSet::new() }
    }

    pub fn resolve_plain(&mut self, value: &mut Value, place: Place, bindings: &Bindings) -> Result<()> {
        let Bindings { budget, seen: secrets, .. } = bindings;
        value.try_each_scalar(&mut |scalar| {
            let mut marks = scalar.marks;
            let replaced = dynamic::replace(&scalar.text, |text, reference| {
                self.seen.insert(text.to_owned());
                if self.seen.len() > MOST_REFERENCES {
                    return Err(TemplateError::format(format!(
                        "A template can have at most {MOST_REFERENCES} dynamic references."
                    )));
                }
                match (reference, place) {
                    (Reference::Ssm(name), _) => {
                        let stored = match self.parameter(text, name, Prefix::Ssm, budget) {
                            // The name may be made up, and then nothing can be looked up.
                            Err(_) if scalar.marks.is_simulated() => return budget.check().map(|()| None),
                            stored => stored?,
                        };
                        budget.spend(stored.value.len())?;
                        marks |= stored.marks;
                        Ok(Some(stored.value.to_string()))
                    }
                    (Reference::SsmSecure(_), Place::Property(type_name, name))
                        if !TAKE_SECURE_PARAMETERS.contains(&(type_name, name)) =>
                    {
                        Err(no_secure_reference(&format!("{type_name}/Properties/{name}")))
                    }
                    (Reference::SsmSecure(_), Place::Output(key)) => {
                        Err(no_secure_reference(&format!("Outputs/{key}")))
                    }
                    _ => Ok(None),
                }
            })?;
            Ok(replaced.map(|text| Value::marked(text, marks)).inspect(|value| secrets.note(value)))
        })
    }

    /// Adds the places of what it resolves to `secrets`.
    pub fn resolve_secure(
        &self,
        properties: &mut Map<String, Json>,
        secrets: &mut Vec<Text>,
        budget: &Budget,
    ) -> Result<()> {
        properties
            .iter_mut()
            .try_for_each(|(key, item)| self.resolve_at(&member_pointer("", key), item, secrets, budget))
    }

    fn resolve_at(&self, path: &str, json: &mut Json, secrets: &mut Vec<Text>, budget: &Budget) -> Result<()> {
        let mut descend = |key: &str, item| self.resolve_at(&member_pointer(path, key), item, secrets, budget);
        match json {
            Json::Array(items) => {
                items.iter_mut().enumerate().try_for_each(|(index, item)| descend(&index.to_string(), item))
            }
            Json::Object(entries) => entries.iter_mut().try_for_each(|(key, item)| descend(key, item)),
            Json::String(text) if text.contains(OPENING) => {
                let mut marks = Marks::NO_ECHO;
                let replaced = dynamic::replace(text, |text, reference| {
                    let found = self.secure(text, reference, budget)?;
                    Ok(found.map(|(value, own)| {
                        marks |= Marks::SIMULATED.when(own.is_simulated());
                        value
                    }))
                });
                match replaced {
                    Ok(Some(resolved)) => {
                        *text = resolved;
                        secrets.extend(marks.at(path));
                    }
                    Ok(None) => {}
                    // The name may be made up, and then nothing can be looked up.
                    Err(_) if secrets.iter().any(|entry| Marks::read(entry) == (Marks::SIMULATED, path)) => {
                        budget.work(secrets.len() * WORK_PER_NODE)?;
                    }
                    Err(error) => return Err(error),
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// The value of a secure reference, with the marks that it is stored with.
    fn secure(&self, text: &str, reference: Reference, budget: &Budget) -> Result<Option<(String, Marks)>> {
        let withheld = match reference {
            Reference::Secret { id, json_key, .. } => secrets::find_usable(self.state, self.scope, id)
                .is_ok_and(|secret| secrets::is_withheld(&secret))
                .then(|| format!("{PLACEHOLDER}{}", json_key.unwrap_or("secret"))),
            _ => None,
        };
        match (self.stored_secure(text, reference, budget), withheld) {
            (Ok(Some((value, _))), Some(_)) | (Err(_), Some(value)) => {
                budget.check().map(|()| Some((value, Marks::SIMULATED)))
            }
            (found, _) => found,
        }
    }

    fn stored_secure(&self, text: &str, reference: Reference, budget: &Budget) -> Result<Option<(String, Marks)>> {
        let (id, json_key, stage, version) = match reference {
            Reference::Ssm(_) => return Ok(None),
            Reference::SsmSecure(name) => {
                let stored = self.parameter(text, name, Prefix::SsmSecure, budget)?;
                return Ok(Some((stored.value.to_string(), stored.marks)));
            }
            Reference::Secret { id, json_key, stage, version } => (id, json_key, stage, version),
        };
        let secret = secret_value(self.state, self.scope, id, stage, version)
            .map_err(|failure| TemplateError::new(failure.message))?;
        let marks =
            secrets::find(self.state, self.scope, id).map_or(Marks::NONE, |it| it.properties.marks_of("SecretString"));
        budget.work(WORK_PER_NODE + secret.len())?;
        let Some(key) = json_key else { return Ok(Some((secret.to_string(), marks))) };
        let fields: Map<String, Json> = match serde_json::from_str(&secret) {
            Ok(fields) => fields,
            Err(_) if marks.is_simulated() => return Ok(Some((secret.to_string(), marks))),
            Err(_) => return Err(TemplateError::new("Could not parse SecretString JSON")),
        };
        let field = fields
            .get(key)
            .ok_or_else(|| TemplateError::new("Could not find a value associated with JSONKey in SecretString"))?;
        Ok(Some((text_of(field), marks)))
    }

    fn parameter(&self, text: &str, name: &str, prefix: Prefix, budget: &Budget) -> Result<ParameterValue> {
        let stored = parameter_value(self.state, self.scope, name);
        let stored = stored.ok_or_else(|| {
            TemplateError::new(match dynamic::is_parameter_name(name) {
                true => format!("Parameters: [{text}] cannot be found."),
                false => format!("Incorrect format is used in the following SSM reference: [{OPENING}{text}}}}}]"),
            })
        })?;
        budget.work(stored.work)?;
        match (stored.secure, prefix) {
            (true, Prefix::Ssm) => {
                Err(TemplateError::new(format!("Non-secure ssm prefix was used for secure parameter {name}")))
            }
            (false, Prefix::SsmSecure) => {
                Err(TemplateError::new(format!("Secure ssm-secure prefix was used for non-secure parameter {name}")))
            }
            _ => Ok(stored),
        }
    }
}
