//! What expressions evaluate to.

use serde_json::{Map, Value as Json};

use super::dynamic::has_brace;
use crate::events::{MASK, Marks, Text, member_pointer};

/// How a change set shows [`Value::Unknown`].
pub const UNKNOWN: &str = "{{changeSet:KNOWN_AFTER_APPLY}}";

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// `AWS::NoValue`.
    Absent,
    /// It is not known until the stack is deployed.
    Unknown,
    /// A text that has [`UNKNOWN`] for some of its parts. It is only for showing: functions take it as unknown.
    PartlyKnown(Text),
    Scalar(Scalar),
    List(Vec<Value>),
    Map(Vec<(Text, Value)>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Scalar {
    pub text: Text,
    /// The text is a JSON number, boolean or null rather than a string.
    pub literal: bool,
    pub marks: Marks,
}

/// What numbers and booleans become in JSON.
#[derive(Clone, Copy, PartialEq)]
enum Scalars {
    Typed,
    Strings,
    /// Strings, and a null for whatever is simulated or not known yet.
    Known,
}

impl Value {
    pub fn text(text: impl Into<Text>) -> Value {
        Value::marked(text, Marks::NONE)
    }

    pub fn marked(text: impl Into<Text>, marks: Marks) -> Value {
        Value::Scalar(Scalar { text: text.into(), literal: false, marks })
    }

    pub fn boolean(value: bool) -> Value {
        Value::from_json(&value.into())
    }

    pub fn from_json(json: &Json) -> Value {
        match json {
            Json::String(text) => Value::text(&**text),
            Json::Array(items) => Value::List(items.iter().map(Value::from_json).collect()),
            Json::Object(entries) => {
                Value::Map(entries.iter().map(|(key, item)| ((**key).into(), Value::from_json(item))).collect())
            }
            other => Value::Scalar(Scalar { text: other.to_string().into(), literal: true, marks: Marks::NONE }),
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Value::Scalar(scalar) = self { Some(&scalar.text) } else { None }
    }

    /// Its text as a message of AWS's APIs may show it.
    pub fn shown(&self) -> &str {
        self.as_str().filter(|_| !self.has_no_echo()).unwrap_or(MASK)
    }

    /// Whether it is a made-up scalar, which may stand for a value of any type.
    pub(super) fn is_simulated(&self) -> bool {
        matches!(self, Value::Scalar(scalar) if scalar.marks.is_simulated())
    }

    /// Whether it or anything inside it passes the test.
    pub fn any(&self, test: &impl Fn(&Value) -> bool) -> bool {
        test(self)
            || match self {
                Value::List(items) => items.iter().any(|item| item.any(test)),
                Value::Map(entries) => entries.iter().any(|(_, item)| item.any(test)),
                _ => false,
            }
    }

    pub fn has_unknown(&self) -> bool {
        self.any(&|value| matches!(value, Value::Unknown | Value::PartlyKnown(_)))
    }

    pub fn has_no_echo(&self) -> bool {
        self.marks().has_any(Marks::NO_ECHO)
    }

    /// The marks of all that is inside it.
    pub fn marks(&self) -> Marks {
        let mut marks = Marks::NONE;
        self.each_scalar(&mut |scalar| marks |= scalar.marks);
        marks
    }

    /// Adds the marks to all that is inside it.
    pub fn with_marks(mut self, marks: Marks) -> Value {
        if !marks.is_empty() {
            self.mark_each(&|_| marks);
        }
        self
    }

    pub fn mark_each(&mut self, marks_of: &impl Fn(&str) -> Marks) {
        match self {
            Value::Scalar(scalar) => scalar.marks |= marks_of(&scalar.text),
            Value::List(items) => items.iter_mut().for_each(|item| item.mark_each(marks_of)),
            Value::Map(entries) => entries.iter_mut().for_each(|(_, item)| item.mark_each(marks_of)),
            Value::Absent | Value::Unknown | Value::PartlyKnown(_) => {}
        }
    }

    pub fn each_scalar(&self, visit: &mut impl FnMut(&Scalar)) {
        match self {
            Value::Scalar(scalar) => visit(scalar),
            Value::List(items) => items.iter().for_each(|item| item.each_scalar(visit)),
            Value::Map(entries) => entries.iter().for_each(|(_, item)| item.each_scalar(visit)),
            Value::Absent | Value::Unknown | Value::PartlyKnown(_) => {}
        }
    }

    pub fn try_each_scalar<E>(&mut self, visit: &mut impl FnMut(&Scalar) -> Result<Option<Value>, E>) -> Result<(), E> {
        match self {
            Value::Scalar(scalar) => {
                if let Some(replacement) = visit(scalar)? {
                    *self = replacement;
                }
                Ok(())
            }
            Value::List(items) => items.iter_mut().try_for_each(|item| item.try_each_scalar(visit)),
            Value::Map(entries) => entries.iter_mut().try_for_each(|(_, item)| item.try_each_scalar(visit)),
            Value::Absent | Value::Unknown | Value::PartlyKnown(_) => Ok(()),
        }
    }

    pub fn to_json(&self) -> Json {
        self.json(Scalars::Typed)
    }

    /// The form in which a resource provider receives properties: every scalar is a string.
    pub fn to_properties(&self) -> Json {
        self.json(Scalars::Strings)
    }

    /// Like [`Value::to_properties`], with a null for each value that is simulated or not known yet.
    pub fn to_known_properties(&self) -> Json {
        self.json(Scalars::Known)
    }

    fn json(&self, scalars: Scalars) -> Json {
        let has_unknown = |text: &str| has_brace(text) && text.contains(UNKNOWN);
        match self {
            Value::Unknown if scalars == Scalars::Known => Json::Null,
            Value::PartlyKnown(text) if scalars == Scalars::Known && has_unknown(text) => Json::Null,
            Value::Scalar(Scalar { text, marks, .. })
                if scalars == Scalars::Known && (marks.is_simulated() || has_unknown(text)) =>
            {
                Json::Null
            }
            Value::Absent => Json::Null,
            Value::Unknown => UNKNOWN.into(),
            Value::PartlyKnown(text) => (**text).into(),
            Value::Scalar(Scalar { text, literal: true, .. }) if scalars == Scalars::Typed => {
                serde_json::from_str(text).unwrap_or_default()
            }
            Value::Scalar(scalar) => (*scalar.text).into(),
            Value::List(items) => {
                let mut list = Vec::with_capacity(items.len());
                list.extend(present(items).map(|item| item.json(scalars)));
                Json::Array(list)
            }
            Value::Map(entries) => {
                let mut object = Map::with_capacity(entries.len());
                for (key, item) in entries.iter().filter(|(_, item)| !matches!(item, Value::Absent)) {
                    object.insert(String::from(&**key), item.json(scalars));
                }
                Json::Object(object)
            }
        }
    }

    /// The marks in this value's JSON, as a `Document` takes them.
    pub fn placed_marks(&self) -> Vec<Text> {
        let mut found = Vec::new();
        if !self.marks().is_empty() {
            self.place_marks("", &mut found);
        }
        found
    }

    fn place_marks(&self, path: &str, found: &mut Vec<Text>) {
        match self {
            Value::Scalar(scalar) => found.extend(scalar.marks.at(path)),
            Value::List(items) => {
                present(items)
                    .enumerate()
                    .for_each(|(index, item)| item.place_marks(&format!("{path}/{index}"), found));
            }
            Value::Map(entries) => {
                for (key, item) in entries {
                    item.place_marks(&member_pointer(path, key), found);
                }
            }
            _ => {}
        }
    }

    /// Roughly the memory that it takes.
    pub(super) fn size(&self) -> usize {
        size_of::<Value>()
            + match self {
                Value::Scalar(scalar) => scalar.text.len(),
                Value::List(items) => items.iter().map(Value::size).sum(),
                Value::Map(entries) => entries.iter().map(|(key, item)| key.len() + item.size()).sum(),
                Value::PartlyKnown(text) => text.len(),
                Value::Absent | Value::Unknown => 0,
            }
    }
}

pub(super) fn present(items: &[Value]) -> impl Iterator<Item = &Value> {
    items.iter().filter(|item| !matches!(item, Value::Absent))
}
