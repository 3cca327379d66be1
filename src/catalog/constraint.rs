//! What a type asks of its values beyond their shape. `tools/catalog/constraints.py` compiles it from the schemas.

use std::sync::OnceLock;

use foldhash::HashMap;
use serde::Deserialize;

use super::problem::ProblemKind;
use crate::template::pattern::{Steps, Unanchored};

/// All of them must hold. As in JSON Schema, each one passes a value of a type that it does not speak of.
pub type Constraints = Vec<Constraint>;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Constraint {
    Enum(Vec<String>),
    EnumIgnoringCase(Vec<String>),
    Pattern(Box<LazyPattern>),
    MinLength(usize),
    MaxLength(usize),
    Minimum(f64),
    Maximum(f64),
    ExclusiveMinimum(f64),
    ExclusiveMaximum(f64),
    MultipleOf(f64),
    MinItems(usize),
    MaxItems(usize),
    MinProperties(usize),
    MaxProperties(usize),
    /// No two items are equal in these fields, or as a whole if there are none.
    UniqueBy(Vec<String>),

    /// A position among the type's constraint definitions.
    Ref(usize),
    Fields(HashMap<String, Constraints>),
    Keys(Constraints),
    Values(Constraints),
    Items(Constraints),
    Item(usize, Constraints),
    /// The constraints of the one choice that the value has the form of.
    Union(Vec<Choice>),
    /// These come from the service's API and not from the published schema.
    Service(Constraints),
    Condition(Box<Condition>),

    // The rest stand only inside a condition, which words the problem for them.
    Has(String),
    Contains(Constraints),
    Not(Constraints),
    AnyOf(Vec<Constraints>),
    AtMostOne(Vec<Constraints>),
}

/// A rule about several properties, such as that one needs or excludes another.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Condition {
    pub kind: ProblemKind,
    pub holds: Constraints,
    pub sentence: String,
    /// What AWS's schema validator says when the condition is broken.
    pub words: Option<String>,
    /// What the service says, where an override gives it.
    pub service_words: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Choice {
    pub form: Form,
    pub required: Vec<String>,
    pub constraints: Constraints,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    Scalar,
    List,
    Object,
}

/// A regular expression in Java's syntax, which is compiled when it first meets a value.
#[derive(Debug, Deserialize)]
#[serde(from = "String")]
pub struct LazyPattern {
    pub source: String,
    compiled: OnceLock<Option<Unanchored>>,
}

impl From<String> for LazyPattern {
    fn from(source: String) -> Self {
        Self { source, compiled: OnceLock::new() }
    }
}

impl LazyPattern {
    /// Whether the pattern is found anywhere in the text. None if it does not compile, or the steps run out.
    pub fn is_found(&self, text: &str, steps: &mut Steps) -> Option<bool> {
        let pattern = self.compiled.get_or_init(|| Unanchored::new(&self.source).ok()).as_ref()?;
        let is_found = pattern.is_found(text, steps)?;
        // Java's `$` also matches before a last line break, such as a YAML block leaves.
        match text.strip_suffix('\n') {
            Some(line) if !is_found => pattern.is_found(line, steps),
            _ => Some(is_found),
        }
    }
}
