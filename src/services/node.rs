//! A place in a resource's properties, as a rule reads it.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ptr;

use serde_json::Value;

use super::Failure;
use crate::catalog::values;
use crate::events::{Arn, Properties, pointer_segment, split_at_byte};

/// What is at a place: a value, nothing, or something that cannot be known, such as a simulated value.
///
/// What cannot be known is neither present nor absent, and has no text, number or members. A rule that asks only
/// positive questions therefore never fires on it.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    root: &'a Properties,
    place: Place<'a>,
}

#[derive(Clone, Copy)]
enum Place<'a> {
    Root,
    /// A null stands for what cannot be known.
    At(&'a Value),
    /// With the nearest value above it, unless that is the root, and the first key that is missing.
    Absent(Option<&'a Value>, &'a str),
}

impl<'a> Node<'a> {
    /// It serves for any JSON object, such as one from [`Node::document`].
    pub fn root(properties: &'a Properties) -> Node<'a> {
        Node { root: properties, place: Place::Root }
    }

    /// What is at a path such as `VpcConfig/SubnetIds/0`.
    ///
    /// It is inlined so that the compiler can see that a path is one key, as most are, and drop the search for a slash.
    #[inline(always)]
    pub fn get(self, path: &'a str) -> Node<'a> {
        if path.bytes().any(|byte| byte == b'/') { self.descend(path) } else { self.member(path) }
    }

    fn descend(self, path: &'a str) -> Node<'a> {
        let (key, rest) = first_key(path);
        let member = self.member(key);
        rest.filter(|_| !member.is_absent()).map_or(member, |rest| member.descend(rest))
    }

    /// Like [`Node::get`] for one key, which may hold a slash.
    #[inline(never)]
    pub fn member(self, key: &'a str) -> Node<'a> {
        let (parent, members) = match self.place {
            Place::Root => (None, Some(self.root)),
            Place::At(Value::Null) | Place::Absent(..) => return self,
            Place::At(value) => (Some(value), value.as_object()),
        };
        let found = match members {
            Some(members) => values::member(members, key),
            None => key.parse().ok().and_then(|at: usize| parent?.get(at)),
        };
        Node { place: found.map_or(Place::Absent(parent, key), Place::At), ..self }
    }

    /// All that is not absent at a path such as `Rules/*/Transitions/*`, where `*` is every item or member.
    pub fn each(self, path: &'a str) -> std::vec::IntoIter<Node<'a>> {
        let mut nodes = Vec::new();
        self.add_each(path, &mut nodes);
        nodes.into_iter()
    }

    fn add_each(self, path: &'a str, nodes: &mut Vec<Node<'a>>) {
        let (key, rest) = first_key(path);
        let mut add = |node: Node<'a>| match rest {
            _ if node.is_absent() => {}
            Some(rest) => node.add_each(rest, nodes),
            None => nodes.push(node),
        };
        if key == "*" {
            self.items().for_each(&mut add);
            self.entries().for_each(|(_, member)| add(member));
        } else {
            add(self.member(key));
        }
    }

    /// None unless it is a list.
    pub fn items(self) -> impl ExactSizeIterator<Item = Node<'a>> + Clone {
        let items = self.value().and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
        items.iter().map(move |item| Node { place: Place::At(item), ..self })
    }

    /// None unless it is an object.
    pub fn entries(self) -> impl Iterator<Item = (&'a str, Node<'a>)> {
        let members =
            if let Place::Root = self.place { Some(self.root) } else { self.value().and_then(Value::as_object) };
        members.into_iter().flatten().map(move |(key, value)| (key.as_str(), Node { place: Place::At(value), ..self }))
    }

    /// A null anywhere within it is a part that cannot be known.
    pub fn value(self) -> Option<&'a Value> {
        match self.place {
            Place::At(value) if !value.is_null() => Some(value),
            _ => None,
        }
    }

    pub fn is_present(self) -> bool {
        self.value().is_some()
    }

    pub fn is_absent(self) -> bool {
        matches!(self.place, Place::Absent(..))
    }

    /// Absent, or an empty text or list, which most handlers take for the same.
    pub fn is_blank(self) -> bool {
        self.is_absent() || self.is("") || self.value().and_then(Value::as_array).is_some_and(Vec::is_empty)
    }

    /// Present, and not [blank](Node::is_blank).
    pub fn is_filled(self) -> bool {
        self.is_present() && !self.is_blank()
    }

    pub fn filled_text(self) -> Option<&'a str> {
        self.text().filter(|text| !text.is_empty())
    }

    /// A stack gives every scalar as a string. Other callers' numbers and flags are read by the two methods below.
    pub fn text(self) -> Option<&'a str> {
        self.value()?.as_str()
    }

    pub fn number(self) -> Option<f64> {
        values::number(self.value()?)
    }

    pub fn flag(self) -> Option<bool> {
        values::flag(self.value()?)
    }

    pub fn is(self, text: &str) -> bool {
        self.text() == Some(text)
    }

    /// The text, or AWS's default if the property is absent.
    pub fn text_or(self, default: &'a str) -> Option<&'a str> {
        if self.is_absent() { Some(default) } else { self.text() }
    }

    pub fn number_or(self, default: f64) -> Option<f64> {
        if self.is_absent() { Some(default) } else { self.number() }
    }

    pub fn flag_or(self, default: bool) -> Option<bool> {
        if self.is_absent() { Some(default) } else { self.flag() }
    }

    pub fn arn(self) -> Option<Arn<'a>> {
        Arn::parse(self.text()?)
    }

    /// A JSON document, which a template may give as an object or as text. In an object, scalars have become strings.
    pub fn document(self) -> Option<serde_json::Result<Cow<'a, Value>>> {
        Some(match self.value()? {
            Value::String(text) => serde_json::from_str(text).map(Cow::Owned),
            value => Ok(Cow::Borrowed(value)),
        })
    }

    /// Looks into the JSON object that is here, as an object or as text. None if there is no such object.
    pub fn inside<T>(self, look: impl FnOnce(Node) -> Option<T>) -> Option<T> {
        match self.document()?.ok()? {
            Cow::Borrowed(value) => value.as_object().and_then(|_| look(self)),
            Cow::Owned(value) => look(Node::root(value.as_object()?)),
        }
    }

    /// Like [`Node::inside`]. A failure within text points at the text.
    pub fn check_inside(self, check: impl FnOnce(Node) -> Option<Failure>) -> Option<Failure> {
        let failure = self.inside(check)?;
        Some(if self.text().is_some() { failure.at(self) } else { failure })
    }

    /// A service's refusal that points here.
    pub fn fail(self, message: impl Into<String>) -> Failure {
        Failure::new(message).at(self)
    }

    /// The same from the type's handler, which looks before it calls the service.
    pub fn invalid_request(self, problem: &str) -> Failure {
        self.fail(format!("Invalid request provided: {problem}")).by_handler()
    }

    /// Nodes carry no path, since few fail. It is found by searching for the value's address.
    pub fn pointer(self) -> String {
        let of = |wanted| search(self.root, wanted).unwrap_or_default();
        match self.place {
            Place::Root => String::new(),
            Place::At(value) => of(value),
            Place::Absent(parent, key) => format!("{}/{}", parent.map(of).unwrap_or_default(), pointer_segment(key)),
        }
    }
}

/// The first node whose text an earlier one has.
pub fn repeated<'a>(mut nodes: impl Iterator<Item = Node<'a>>) -> Option<Node<'a>> {
    let mut seen = BTreeSet::new();
    nodes.find(|node| node.text().is_some_and(|text| !seen.insert(text)))
}

/// The first key of a path, and the rest.
fn first_key(path: &str) -> (&str, Option<&str>) {
    split_at_byte(path, b'/').map_or((path, None), |(key, rest)| (key, Some(rest)))
}

fn search(members: &Properties, wanted: &Value) -> Option<String> {
    members.iter().find_map(|(key, member)| Some(format!("/{1}{0}", below(member, wanted)?, pointer_segment(key))))
}

fn below(value: &Value, wanted: &Value) -> Option<String> {
    match value {
        _ if ptr::eq(value, wanted) => Some(String::new()),
        Value::Object(members) => search(members, wanted),
        Value::Array(items) => {
            items.iter().zip(0..).find_map(|(item, at)| Some(format!("/{at}{}", below(item, wanted)?)))
        }
        _ => None,
    }
}

impl Failure {
    pub fn at(mut self, node: Node) -> Failure {
        self.path = Some(node.pointer());
        self
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_cannot_be_known_is_neither_present_nor_absent() {
        let properties = json!({"Config": null, "Size": "5"});
        let root = Node::root(properties.as_object().unwrap());
        let answers = |path| (root.get(path).is_present(), root.get(path).is_absent(), root.get(path).number_or(1.0));
        assert_eq!(answers("Size"), (true, false, Some(5.0)));
        assert_eq!(answers("Other/Size"), (false, true, Some(1.0)));
        assert_eq!(answers("Config/Size"), (false, false, None));
    }

    #[test]
    fn a_node_knows_its_pointer() {
        let properties = json!({"Rules": [{"Id": "a"}, {}, {"Id": "a", "Tags": {"x/y": "z"}}]});
        let root = Node::root(properties.as_object().unwrap());
        let pointers = |path| root.each(path).map(Node::pointer).collect::<Vec<_>>();
        assert_eq!(pointers("Rules/*/Id"), ["/Rules/0/Id", "/Rules/2/Id"]);
        assert_eq!(pointers("Rules/*/Tags/*"), ["/Rules/2/Tags/x~1y"]);
        assert_eq!(root.get("Rules/1/Filter/Prefix").pointer(), "/Rules/1/Filter");
    }
}
