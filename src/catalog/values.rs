//! Reads property values as CloudFormation does, for which `5` and `"5"` are the same.

use std::borrow::Cow;

use serde_json::Value;

use super::Properties;
use crate::events::split_at_byte;
use crate::template::dynamic::may_hold_reference;

/// Most objects have few members, and comparing their names is quicker than hashing one.
#[inline]
pub fn member<'a>(properties: &'a Properties, name: &str) -> Option<&'a Value> {
    const MOST_COMPARED: usize = 32;
    if properties.len() > MOST_COMPARED {
        return properties.get(name);
    }
    properties.iter().find(|(key, _)| *key == name).map(|(_, value)| value)
}

/// What is at a dotted path. A number as a step picks a member of a list.
pub fn at_path<'a>(properties: &'a Properties, path: &str) -> Option<&'a Value> {
    let Some((first, rest)) = split_at_byte(path, b'.') else { return member(properties, path) };
    rest.split('.').try_fold(member(properties, first)?, |value, step| match value {
        Value::Array(members) => members.get(step.parse::<usize>().ok()?),
        _ => value.get(step),
    })
}

pub fn scalar_text(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::String(text) => Some(Cow::Borrowed(text)),
        Value::Bool(flag) => Some(Cow::Borrowed(if *flag { "true" } else { "false" })),
        Value::Number(number) => Some(Cow::Owned(number.to_string())),
        Value::Null | Value::Array(_) | Value::Object(_) => None,
    }
}

pub fn number(value: &Value) -> Option<f64> {
    match value {
        Value::String(text) => text.trim().parse().ok().filter(|number: &f64| number.is_finite()),
        _ => value.as_f64(),
    }
}

/// A number with no fraction. One beyond the range of `i64` gives the nearest end.
pub fn integer(value: &Value) -> Option<i64> {
    let exact = value.as_i64().or_else(|| value.as_str()?.trim().parse().ok());
    exact.or_else(|| number(value).filter(|number| number.fract() == 0.0).map(|number| number as i64))
}

/// A boolean, or `true` or `false` as text in any case.
pub fn flag(value: &Value) -> Option<bool> {
    match value.as_str().map(str::trim) {
        Some(text) if text.eq_ignore_ascii_case("true") => Some(true),
        Some(text) if text.eq_ignore_ascii_case("false") => Some(false),
        _ => value.as_bool(),
    }
}

/// Whether a value is not known yet: it is null, or still a dynamic reference.
pub fn is_unknown(value: &Value) -> bool {
    value.is_null() || value.as_str().is_some_and(may_hold_reference)
}

/// Whether a value says nothing about its type: it is unknown or empty text.
pub fn is_undecided(value: &Value) -> bool {
    is_unknown(value) || value == ""
}

/// Equality that ignores the order of keys and how scalars are typed.
pub fn same(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(left, right)| same(left, right))
        }
        (Value::Object(left), Value::Object(right)) => {
            left.len() == right.len()
                && left.iter().all(|(key, left)| right.get(key).is_some_and(|right| same(left, right)))
        }
        (Value::Null, Value::Null) => true,
        _ => scalar_text(left).is_some_and(|left| Some(left) == scalar_text(right)),
    }
}
