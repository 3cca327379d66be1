//! The policy language that IAM and the services with resource policies share.
//!
//! A function that takes a `document` wants the policy's own node, which [`Node::inside`] and [`Node::check_inside`]
//! give for a property, whether that holds an object or JSON text.

mod evaluate;
pub mod glob;
mod grammar;
pub mod principals;

pub use evaluate::{Request, Verdict, allows_service};
pub use grammar::{conditions, syntax_fault};
use serde_json::Value;

use super::Node;
use crate::events::needs_escapes;

/// The items of a list, or the one value that stands in for a list.
pub fn listed(node: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    let is_single = !node.is_absent() && !node.value().is_some_and(Value::is_array);
    node.items().chain(is_single.then_some(node))
}

/// Those of [`listed`] that are known texts.
pub fn texts(node: Node<'_>) -> impl Iterator<Item = (Node<'_>, &str)> + Clone {
    listed(node).filter_map(|item| Some((item, item.text()?)))
}

pub fn statements(document: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    listed(document.get("Statement"))
}

/// The texts under `Action` and `NotAction`.
pub fn actions(statement: Node<'_>) -> impl Iterator<Item = (Node<'_>, &str)> + Clone {
    texts(statement.get("Action")).chain(texts(statement.get("NotAction")))
}

/// The texts under `Resource` and `NotResource`.
pub fn resources(statement: Node<'_>) -> impl Iterator<Item = (Node<'_>, &str)> + Clone {
    texts(statement.get("Resource")).chain(texts(statement.get("NotResource")))
}

/// An element of a statement that also has a negated form.
#[derive(Clone, Copy)]
pub enum Element {
    Principal,
    Action,
    Resource,
}

impl Element {
    /// The element, and its negated form.
    pub fn of(self, statement: Node<'_>) -> [Node<'_>; 2] {
        let keys = match self {
            Element::Principal => ["Principal", "NotPrincipal"],
            Element::Action => ["Action", "NotAction"],
            Element::Resource => ["Resource", "NotResource"],
        };
        [statement.member(keys[0]), statement.member(keys[1])]
    }

    /// The first statement that has neither form, or only one that lists nothing.
    pub fn missing_in(self, document: Node<'_>) -> Option<Node<'_>> {
        let is_empty = |form: Node| match form.value() {
            Some(Value::Object(_)) if matches!(self, Element::Principal) => {
                form.entries().all(|(_, names)| listed(names).next().is_none())
            }
            _ => listed(form).next().is_none(),
        };
        statements(document).find(|statement| self.of(*statement).into_iter().all(is_empty))
    }

    /// The first use of either form.
    pub fn found_in(self, document: Node<'_>) -> Option<Node<'_>> {
        statements(document).flat_map(|statement| self.of(statement)).find(|form| form.is_present())
    }
}

/// The first action that belongs to another service than the one with this prefix.
pub fn foreign_action<'a>(document: Node<'a>, prefix: &str) -> Option<Node<'a>> {
    let is_own = |action: &str| action.split_once(':').is_some_and(|(service, _)| service.eq_ignore_ascii_case(prefix));
    statements(document).flat_map(actions).find(|(_, action)| *action != "*" && !is_own(action)).map(|(node, _)| node)
}

/// The characters of a property's policy as quotas count them, which is without white space.
pub fn size(property: Node) -> usize {
    match property.value() {
        None => 0,
        Some(Value::String(text)) => visible_characters(text),
        Some(value) => size_as_json(value),
    }
}

fn visible_characters(text: &str) -> usize {
    match text.is_ascii() {
        true => text.bytes().filter(|byte| !matches!(byte, b' ' | b'\t'..=b'\r')).count(),
        false => text.chars().filter(|c| !c.is_whitespace()).count(),
    }
}

fn size_as_json(value: &Value) -> usize {
    let of_string = |text: &str| match needs_escapes(text) {
        true => visible_characters(&Value::from(text).to_string()),
        false => visible_characters(text) + 2,
    };
    // Each part is followed by a comma or by the closing bracket.
    match value {
        Value::String(text) => of_string(text),
        Value::Array(items) => 1 + items.iter().map(|item| size_as_json(item) + 1).sum::<usize>().max(1),
        Value::Object(members) => {
            1 + members.iter().map(|(key, member)| of_string(key) + 1 + size_as_json(member) + 1).sum::<usize>().max(1)
        }
        other => other.to_string().len(),
    }
}

pub fn has_wildcard(text: &str) -> bool {
    text.bytes().any(|byte| matches!(byte, b'*' | b'?'))
}

/// Whether one character that is added, dropped, changed or swapped with the next turns one text into the other.
///
/// AWS's lists of names keep growing, so an unknown name is refused only if it is such a slip of a known one.
pub fn is_slip_of(written: &str, known: &str) -> bool {
    let (one, other) = (written.as_bytes(), known.as_bytes());
    let same = one.iter().zip(other).take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count();
    let (one, other) = (&one[same..], &other[same..]);
    let agree_after =
        |a: usize, b: usize| one.get(a..).zip(other.get(b..)).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b));
    let is_swap = matches!((one, other), ([a, b, ..], [c, d, ..]) if [*a, *b].eq_ignore_ascii_case(&[*d, *c]));
    // A digit tells one version of a name from the next.
    let is_version = [one, other].iter().any(|rest| rest.first().is_some_and(u8::is_ascii_digit));
    !is_version && (agree_after(1, 0) || agree_after(0, 1) || agree_after(1, 1) || (is_swap && agree_after(2, 2)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_object_has_the_size_of_its_text() {
        let value = serde_json::json!({"a b": ["x y", "é\u{A0}\n\"", [], {}, 1.5, null], "c": {"d": true}});
        assert_eq!(size_as_json(&value), visible_characters(&value.to_string()));
    }

    #[test]
    fn a_slip_is_one_edit_that_is_no_version() {
        for written in ["lamda", "lambdas", "lanbda", "Lmabda"] {
            assert!(is_slip_of(written, "lambda"), "{written}");
        }
        for written in ["lambda", "LAMBDA", "lambda2", "lamd", ""] {
            assert!(!is_slip_of(written, "lambda"), "{written}");
        }
    }
}
