//! The Query protocol's requests: dotted form keys, read into a tree and from there into types.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::de::value::{Error, MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, Error as _, IntoDeserializer, Visitor};

const DEEPEST_KEY: usize = 12;
const MOST_FIELDS: usize = 20_000;

/// The first value of one field, for a caller that needs no other.
pub fn field<'a>(form: &'a [u8], name: &str) -> Option<Cow<'a, str>> {
    form_urlencoded::parse(form).find(|(key, _)| key == name).map(|(_, value)| value)
}

/// A value, a structure, or both when a client sends `Tags=` as well as `Tags.member.1.Key`.
#[derive(Debug, Default, PartialEq)]
pub struct Node {
    pub text: Option<String>,
    pub children: BTreeMap<String, Node>,
}

impl Node {
    pub fn parse(forms: &[&[u8]]) -> Result<Node, Error> {
        let mut root = Node::default();
        for (count, (key, value)) in forms.iter().flat_map(|form| form_urlencoded::parse(form)).enumerate() {
            if count == MOST_FIELDS {
                return Err(Error::custom(format!("The request has more than {MOST_FIELDS} fields")));
            }
            if key.split('.').count() > DEEPEST_KEY {
                return Err(Error::custom(format!("A field's name has more than {DEEPEST_KEY} parts")));
            }
            let node = key.split('.').fold(&mut root, |node, part| node.children.entry(part.to_owned()).or_default());
            node.text = Some(Cow::into_owned(value));
        }
        Ok(root)
    }

    pub fn text_of(&self, key: &str) -> Option<&str> {
        self.children.get(key)?.text.as_deref()
    }

    /// The items of a list, in the order of their numbers.
    pub fn members(&self) -> Result<Vec<&Node>, Error> {
        self.numbered("member")
    }

    fn numbered(&self, wrapper: &str) -> Result<Vec<&Node>, Error> {
        let misshapen = || Error::custom(format!("A list must be written as Name.{wrapper}.1, Name.{wrapper}.2"));
        if self.text.as_ref().is_some_and(|text| !text.is_empty()) || self.children.keys().any(|key| key != wrapper) {
            return Err(misshapen());
        }
        let items = self.children.values().flat_map(|items| &items.children);
        let items = items.map(|(number, item)| Ok((number.parse::<u32>().map_err(|_| misshapen())?, item)));
        Ok(items.collect::<Result<BTreeMap<_, _>, _>>()?.into_values().collect())
    }

    fn scalar(&self) -> Result<&str, Error> {
        self.text.as_deref().ok_or_else(|| Error::custom("A structure was found where a single value belongs"))
    }

    fn parsed<T: std::str::FromStr>(&self, kind: &str) -> Result<T, Error> {
        self.scalar()?.to_ascii_lowercase().parse().map_err(|_| Error::custom(format!("A value is not {kind}")))
    }
}

impl<'de> IntoDeserializer<'de> for &'de Node {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! integers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            visitor.visit_i64(self.parsed("an integer")?)
        }
    )*};
}

impl<'de> Deserializer<'de> for &'de Node {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_borrowed_str(self.scalar()?)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_bool(self.parsed("true or false")?)
    }

    integers!(deserialize_i32 deserialize_i64 deserialize_u32 deserialize_u64);

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(SeqDeserializer::new(self.members()?.into_iter()))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let pair = |entry: &'de Node| entry.children.get("key").zip(entry.children.get("value"));
        let pairs: Option<Vec<_>> = self.numbered("entry")?.into_iter().map(pair).collect();
        let pairs = pairs.ok_or_else(|| Error::custom("An entry of a map needs a key and a value"))?;
        visitor.visit_map(MapDeserializer::new(pairs.into_iter()))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        if self.text.as_ref().is_some_and(|text| !text.is_empty()) {
            return Err(Error::custom("A single value was found where a structure belongs"));
        }
        visitor.visit_map(MapDeserializer::new(self.children.iter().map(|(key, node)| (key.as_str(), node))))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_enum(self.scalar()?.into_deserializer())
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        i8 i16 u8 u16 f32 f64 char str string bytes byte_buf unit unit_struct tuple tuple_struct identifier
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::{prop_assert_eq, proptest};
    use serde::Deserialize;

    use super::*;

    #[derive(Debug, Default, PartialEq, Deserialize)]
    #[serde(default, rename_all = "PascalCase")]
    struct Input {
        names: Option<Vec<String>>,
        labels: BTreeMap<String, String>,
        count: Option<u32>,
        on: bool,
    }

    fn read(form: &str) -> Result<Input, Error> {
        Input::deserialize(&Node::parse(&[form.as_bytes()])?)
    }

    #[test]
    fn an_empty_list_differs_from_an_absent_one() {
        assert_eq!(read("Names=").unwrap().names, Some(vec![]));
        assert_eq!(read("On=TRUE").unwrap(), Input { on: true, ..Input::default() });
    }

    #[test]
    fn misshapen_values_are_refused() {
        for form in ["Names=a", "Names.member.x=a", "Names.1=a", "Count=-1", "Count=x", "On.a=1", "Labels.entry.1=a"] {
            assert!(read(form).is_err(), "{form}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(32))]

        #[test]
        fn lists_and_maps_survive_encoding(names: Vec<String>, labels: BTreeMap<String, String>) {
            let mut form = form_urlencoded::Serializer::new(String::from("Names="));
            for (index, name) in names.iter().enumerate().rev() {
                form.append_pair(&format!("Names.member.{}", index + 1), name);
            }
            for (index, (key, value)) in labels.iter().enumerate() {
                form.append_pair(&format!("Labels.entry.{index}.key"), key);
                form.append_pair(&format!("Labels.entry.{index}.value"), value);
            }
            prop_assert_eq!(read(&form.finish()).unwrap(), Input { names: Some(names), labels, ..Input::default() });
        }
    }
}
