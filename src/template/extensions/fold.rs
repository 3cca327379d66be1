//! Replaces calls with their results where those are known, and the added functions with plain ones.

use serde_json::{Map, Value as Json, json};

use crate::template::budget::{WORK_PER_NODE, work_of};
use crate::template::expr::called;
use crate::template::sub::{self, Piece};
use crate::template::{Bindings, NothingDeployed, Result, TemplateError, Value, compile};

const FOLDED: [&str; 7] = ["Ref", "Fn::Sub", "Fn::Join", "Fn::Select", "Fn::Split", "Fn::FindInMap", "Fn::Base64"];
const LONGEST_ESCAPE: usize = r"\u0000".len();

pub struct Folder<'a> {
    pub bindings: &'a Bindings,
    pub on_error: OnError,
}

/// What becomes of a call that fails.
#[derive(Clone, Copy, PartialEq)]
pub enum OnError {
    Fail,
    LeaveAsItIs,
}

impl Folder<'_> {
    pub fn fold(&self, json: &Json) -> Result<Json> {
        self.bindings.budget.work(WORK_PER_NODE)?;
        match json {
            Json::Array(items) => items.iter().map(|item| self.fold(item)).collect(),
            Json::Object(object) => match called(object) {
                Some((function, argument)) => self.fold_call(function, argument).or_else(|error| match function {
                    _ if self.on_error == OnError::Fail => Err(error),
                    "Fn::Length" | "Fn::ToJsonString" => self.pay_for(error).map(|()| json!({"Ref": "AWS::NoValue"})),
                    _ => self.pay_for(error).and_then(|()| self.copy(json)),
                }),
                None => object.iter().map(|(key, item)| Ok((key.clone(), self.fold(item)?))).collect(),
            },
            scalar => Ok(scalar.clone()),
        }
    }

    /// An error that is forgiven has still been made, and one that is a passed bound is not forgiven.
    fn pay_for(&self, error: TemplateError) -> Result<()> {
        self.bindings.budget.work(error.message.len() + error.path.len())?;
        self.bindings.budget.check()
    }

    fn copy(&self, json: &Json) -> Result<Json> {
        self.bindings.budget.work(work_of(json)).map(|()| json.clone())
    }

    fn fold_call(&self, function: &str, argument: &Json) -> Result<Json> {
        if let ("Fn::If", Some([condition, yes, no])) = (function, argument.as_array().map(Vec::as_slice))
            && let Some(holds) = self.fold(condition)?.as_str().and_then(|name| self.bindings.outcome(name))
        {
            return self.fold(if holds { yes } else { no });
        }
        let argument = self.fold(argument)?;
        match function {
            "Fn::Length" => match self.evaluate(&argument)? {
                Value::List(items) => Ok(items.len().into()),
                _ => Err(TemplateError::function("Fn::Length requires a list that is known before deployment")),
            },
            "Fn::ToJsonString" => {
                // Escaping can double the text at each level.
                self.bindings.budget.work(work_of(&argument) * LONGEST_ESCAPE)?;
                to_json_string(&argument)
            }
            _ if FOLDED.contains(&function) => {
                let call = call_of(function, argument);
                let value = self.evaluate(&call)?;
                match is_settled(&value) {
                    true => {
                        self.bindings.seen.note_folded(&value);
                        Ok(value.to_json())
                    }
                    false if function == "Fn::Sub" => Ok(self.fold_part_of_sub(call)),
                    false => Ok(call),
                }
            }
            _ => Ok(call_of(function, argument)),
        }
    }

    fn evaluate(&self, json: &Json) -> Result<Value> {
        self.bindings.budget.work(work_of(json))?;
        self.bindings.evaluate(&compile::value(json)?, &mut NothingDeployed)
    }

    fn fold_part_of_sub(&self, mut call: Json) -> Json {
        let Some(Json::String(text)) = call.get_mut("Fn::Sub") else { return call };
        let pieces = sub::pieces(text).into_iter().map(|piece| match piece {
            Piece::Text(text) => text.to_owned(),
            Piece::Escape => "${!".to_owned(),
            Piece::Variable(name) => match self.bindings.parameter(name).filter(|value| is_settled(value)) {
                Some(value) => {
                    self.bindings.seen.note_folded(value);
                    sub::escape(value.as_str().unwrap_or_default())
                }
                None => format!("${{{name}}}"),
            },
        });
        *text = pieces.collect();
        call
    }
}

/// `json!` would copy the argument.
pub fn call_of(function: &str, argument: Json) -> Json {
    Json::Object(Map::from_iter([(function.to_owned(), argument)]))
}

/// A `NoEcho` value stays behind its parameter, since anyone can read the processed template.
fn is_settled(value: &Value) -> bool {
    !value.has_no_echo() && !value.has_unknown() && !value.any(&|value| matches!(value, Value::Absent))
}

/// The result is plain text, or a `Fn::Join` around the calls that have to wait for the deployment.
fn to_json_string(argument: &Json) -> Result<Json> {
    if !argument.is_array() && !argument.is_object() {
        return Err(TemplateError::function("Fn::ToJsonString requires an object or a list"));
    }
    let mut writer = JoinWriter::default();
    writer.write(argument);
    if writer.parts.is_empty() {
        return Ok(writer.text.into());
    }
    writer.parts.push(writer.text.into());
    Ok(json!({ "Fn::Join": ["", writer.parts] }))
}

#[derive(Default)]
struct JoinWriter {
    parts: Vec<Json>,
    text: String,
}

impl JoinWriter {
    fn write(&mut self, json: &Json) {
        match json {
            Json::Array(items) => self.write_all(['[', ']'], items.iter().map(|item| (None, item))),
            Json::Object(object) if called(object).is_some() => self.write_call(object),
            Json::Object(object) => self.write_all(['{', '}'], object.iter().map(|(key, item)| (Some(key), item))),
            scalar => self.text += &scalar.to_string(),
        }
    }

    fn write_call(&mut self, call: &Map<String, Json>) {
        let text = std::mem::take(&mut self.text);
        self.parts.extend([Json::from(text), call_of("Fn::ToJsonString", Json::Object(call.clone()))]);
    }

    fn write_all<'a>(&mut self, [open, close]: [char; 2], items: impl Iterator<Item = (Option<&'a String>, &'a Json)>) {
        self.text.push(open);
        for (index, (key, item)) in items.filter(|(_, item)| item["Ref"] != "AWS::NoValue").enumerate() {
            self.text.extend((index > 0).then_some(','));
            self.text.extend(key.map(|key| format!("{}:", Json::from(&**key))));
            self.write(item);
        }
        self.text.push(close);
    }
}
