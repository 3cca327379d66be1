//! Checks properties against a type's shape, and words the failures as AWS does. No message holds a value.

use std::fmt;

use serde::Deserialize;
use serde_json::Value;

use super::identity::handler_failure;
use super::shape::{Record, Shape};
use super::{Properties, ResourceType, values};

/// Keeps a failure reason short however wrong the properties are.
const MOST_VIOLATIONS: usize = 10;

/// AWS has had three validators, and each type kept the wording of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Wording {
    /// `Properties validation failed for resource X with message: …`
    #[default]
    Registry,
    /// `Property validation failure: […]`
    Classic,
    /// `Encountered unsupported property X`
    Legacy,
}

struct Violation {
    pointer: String,
    problem: Problem,
}

enum Problem {
    Missing(String),
    Unknown(String),
    WrongType { expected: Type, found: Type },
    Constraint(&'static str),
}

/// Displayed as the registry's validator names it.
#[derive(Clone, Copy, strum::Display)]
enum Type {
    String,
    Integer,
    Number,
    Boolean,
    #[strum(to_string = "JSONArray")]
    List,
    #[strum(to_string = "JSONObject")]
    Object,
}

/// A JSON pointer kept on the stack, so that valid properties cost no allocation.
#[derive(Clone, Copy)]
enum Path<'a> {
    Root,
    Key(&'a Path<'a>, &'a str),
    Index(&'a Path<'a>, usize),
}

impl ResourceType {
    /// On failure, the reason of AWS's `CREATE_FAILED` or `UPDATE_FAILED` event. A null stands for a value that the
    /// caller cannot know, and passes for anything.
    pub fn validate(&self, logical_id: &str, properties: &Properties) -> Result<(), String> {
        let mut checker = Checker { of: self, violations: Vec::new() };
        checker.record(&self.root, properties, Path::Root);
        let mut service_message = None;
        for (name, rule) in &self.rules {
            match (values::member(properties, name).and_then(|value| rule.broken_keyword(value)), &rule.message) {
                (None, _) => {}
                (Some(_), Some(message)) => service_message = service_message.or(Some(message)),
                (Some(keyword), None) => checker.report(Path::Key(&Path::Root, name), Problem::Constraint(keyword)),
            }
        }
        if !checker.violations.is_empty() {
            return Err(self.wording.reason(logical_id, &checker.violations));
        }
        service_message.map_or(Ok(()), |message| Err(handler_failure(message, "InvalidRequest")))
    }
}

struct Checker<'a> {
    of: &'a ResourceType,
    violations: Vec<Violation>,
}

impl Checker<'_> {
    fn record(&mut self, record: &Record, members: &Properties, path: Path) {
        for name in record.required.iter().filter(|name| !members.contains_key(*name)) {
            self.report(path, Problem::Missing(name.clone()));
        }
        // Legacy providers ignore many of the nested keys that they do not know.
        let is_open = record.open || (self.of.wording == Wording::Legacy && !matches!(path, Path::Root));
        for (name, value) in members {
            match record.fields.get(name) {
                Some(shape) => self.value(shape, value, Path::Key(&path, name)),
                None if is_open => {}
                None => self.report(path, Problem::Unknown(name.clone())),
            }
        }
    }

    fn value(&mut self, shape: &Shape, value: &Value, path: Path) {
        match (shape, value) {
            (Shape::Ref(position), _) => self.value(&self.of.definitions[*position].1, value, path),
            (Shape::Either(choices), _) => self.either(choices, value, path),
            (Shape::Record(record), Value::Object(members)) => self.record(record, members, path),
            (Shape::Map(member), Value::Object(members)) => {
                members.iter().for_each(|(key, value)| self.value(member, value, Path::Key(&path, key)));
            }
            (Shape::List(member), Value::Array(members)) => {
                members
                    .iter()
                    .enumerate()
                    .for_each(|(index, value)| self.value(member, value, Path::Index(&path, index)));
            }
            _ => {
                if let Some(expected) = mismatch(shape, value).filter(|_| !values::is_undecided(value)) {
                    self.report(path, Problem::WrongType { expected, found: Type::of(value) });
                }
            }
        }
    }

    /// If no choice fits, blames the one that came closest: a choice of the right type, with the fewest violations.
    fn either(&mut self, choices: &[Shape], value: &Value, path: Path) {
        let mut failures = Vec::new();
        for choice in choices {
            let mut trial = Checker { of: self.of, violations: Vec::new() };
            trial.value(choice, value, path);
            if trial.violations.is_empty() {
                return;
            }
            failures.push(trial.violations);
        }
        let pointer = path.to_string();
        let is_wrong_type =
            |found: &Violation| found.pointer == pointer && matches!(found.problem, Problem::WrongType { .. });
        let closest = failures.into_iter().min_by_key(|found| (is_wrong_type(&found[0]), found.len()));
        let room = MOST_VIOLATIONS - self.violations.len();
        self.violations.extend(closest.into_iter().flatten().take(room));
    }

    fn report(&mut self, path: Path, problem: Problem) {
        if self.violations.len() < MOST_VIOLATIONS {
            self.violations.push(Violation { pointer: path.to_string(), problem });
        }
    }
}

/// The type that was expected, unless AWS converts the value to it.
fn mismatch(shape: &Shape, value: &Value) -> Option<Type> {
    let text = value.as_str().map(str::trim);
    let is_json_object = || text.is_some_and(|text| text.starts_with('{'));
    let is_flag = |text: &str| text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false");
    let (expected, fits) = match shape {
        Shape::Any | Shape::Ref(_) | Shape::Either(_) => return None,
        Shape::String => (Type::String, !value.is_array() && !value.is_object()),
        Shape::Integer => (Type::Integer, values::number(value).is_some_and(|number| number.fract() == 0.0)),
        Shape::Number => (Type::Number, values::number(value).is_some()),
        Shape::Boolean => (Type::Boolean, value.is_boolean() || text.is_some_and(is_flag)),
        // Schemas call any JSON an object, even where the service takes a list.
        Shape::Document => (Type::Object, value.is_object() || value.is_array() || is_json_object()),
        Shape::Map(_) => (Type::Object, is_json_object()),
        Shape::Record(_) => (Type::Object, false),
        Shape::List(_) => (Type::List, false),
    };
    (!fits).then_some(expected)
}

impl Type {
    fn of(value: &Value) -> Self {
        match value {
            Value::Array(_) => Self::List,
            Value::Object(_) => Self::Object,
            // CloudFormation hands every scalar on as text.
            _ => Self::String,
        }
    }

    fn plain_name(self, list: &'static str, object: &'static str) -> String {
        match self {
            Self::List => list.to_owned(),
            Self::Object => object.to_owned(),
            scalar => scalar.to_string(),
        }
    }
}

impl Wording {
    fn reason(self, logical_id: &str, violations: &[Violation]) -> String {
        let all = |word: fn(&Violation) -> String| violations.iter().map(word).collect::<Vec<_>>().join(", ");
        match self {
            Self::Registry => {
                format!("Properties validation failed for resource {logical_id} with message:\n[{}]", all(registry))
            }
            Self::Classic => format!("Property validation failure: [{}]", all(classic)),
            Self::Legacy => legacy(&violations[0]),
        }
    }
}

fn registry(Violation { pointer, problem }: &Violation) -> String {
    match problem {
        Problem::Missing(name) => format!("#{pointer}: required key [{name}] not found"),
        Problem::Unknown(name) => format!("#{pointer}: extraneous key [{name}] is not permitted"),
        Problem::WrongType { expected, found } => format!("#{pointer}: expected type: {expected}, found: {found}"),
        Problem::Constraint(keyword) => format!("#{pointer}: failed validation constraint for keyword [{keyword}]"),
    }
}

fn classic(Violation { pointer, problem }: &Violation) -> String {
    match problem {
        Problem::Missing(name) => format!("The property {{{pointer}/{name}}} is required"),
        Problem::Unknown(name) => {
            format!("Encountered unsupported properties in {{/{}}}: [{name}]", pointer.trim_start_matches('/'))
        }
        Problem::WrongType { expected, .. } => {
            format!("Value of property {{{pointer}}} does not match type {{{}}}", expected.plain_name("Array", "Map"))
        }
        Problem::Constraint(keyword) => format!("Value for property {{{pointer}}} does not match {keyword}"),
    }
}

fn legacy(Violation { pointer, problem }: &Violation) -> String {
    let property = pointer.rsplit('/').find(|step| step.parse::<usize>().is_err()).unwrap_or_default();
    match problem {
        Problem::Missing(name) => format!("Property {name} cannot be empty."),
        Problem::Unknown(name) => format!("Encountered unsupported property {name}"),
        Problem::WrongType { expected: Type::Object, .. } => format!("Value of property {property} must be an object"),
        Problem::WrongType { expected, .. } => {
            format!("Value of property {property} must be of type {}", expected.plain_name("List", "Object"))
        }
        Problem::Constraint(_) => format!("Invalid value for property {property}"),
    }
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Root => Ok(()),
            Self::Key(parent, key) => write!(f, "{parent}/{key}"),
            Self::Index(parent, index) => write!(f, "{parent}/{index}"),
        }
    }
}
