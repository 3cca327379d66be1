use std::borrow::Cow;
use std::fmt;

use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use super::json::{member_pointer, scalar_texts};
use super::{Marks, Text};

/// What stands in for a secret.
pub const MASK: &str = "****";

/// Few documents are longer.
const USUAL_LENGTH: usize = 1024;

/// A resource's properties or attributes. A stack gives every scalar as a string, and other callers as they please.
pub type Properties = Map<String, Value>;

/// A JSON object kept as text, which knows where its marks are.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Document {
    text: Text,
    /// The marks and their places, as [`Marks::at`] writes them.
    secrets: Box<[Text]>,
}

impl Document {
    pub fn new(object: &Map<String, Value>, marks: impl Into<Box<[Text]>>) -> Document {
        let text = without_escapes(object).unwrap_or_else(|| serde_json::to_string(object).expect("JSON serialises"));
        Document { text: text.into(), secrets: marks.into() }
    }

    pub fn public(object: &Map<String, Value>) -> Document {
        Document::new(object, [])
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The marks, in the form that [`Document::new`] takes.
    pub fn marks(&self) -> &[Text] {
        &self.secrets
    }

    pub fn object(&self) -> Map<String, Value> {
        serde_json::from_str(&self.text).unwrap_or_default()
    }

    /// The value of one key, at a fraction of the cost of [`Document::object`].
    pub fn member(&self, key: &str) -> Option<Value> {
        serde_json::Deserializer::from_str(&self.text).deserialize_map(Member(key)).ok()?
    }

    /// The marks of what is at a JSON pointer, of all within it, and of all that it is within.
    pub fn marks_at(&self, pointer: &str) -> Marks {
        let is_within = |inner: &str, outer: &str| {
            inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let overlapping = self.places().filter(|(_, place)| is_within(place, pointer) || is_within(pointer, place));
        overlapping.map(|(marks, _)| marks).collect()
    }

    /// The marks in the value of one key.
    pub fn marks_of(&self, key: &str) -> Marks {
        if self.secrets.is_empty() { Marks::NONE } else { self.marks_at(&member_pointer("", key)) }
    }

    /// Whether the value of this key is, or holds, a secret that AWS's APIs mask.
    pub fn hides(&self, key: &str) -> bool {
        self.marks_of(key).has_any(Marks::NO_ECHO)
    }

    /// The JSON pointers of its simulated values, which no check may judge. One of them may stand where a list or an
    /// object belongs, and a list that holds one may really be longer.
    pub fn simulated(&self) -> impl Iterator<Item = &str> {
        self.places().filter(|(marks, _)| marks.is_simulated()).map(|(_, pointer)| pointer)
    }

    /// `object` is this document, parsed. Its simulated values become nulls, which pass the catalogue's validation.
    pub fn blank_simulated<'a>(&self, object: &'a Map<String, Value>) -> Cow<'a, Map<String, Value>> {
        if self.simulated().next().is_none() {
            return Cow::Borrowed(object);
        }
        let mut whole = Value::Object(object.clone());
        for pointer in self.simulated() {
            whole.pointer_mut(pointer).map(Value::take);
        }
        match whole {
            Value::Object(blanked) => Cow::Owned(blanked),
            _ => Cow::Borrowed(object),
        }
    }

    /// The same document, with more marks at a JSON pointer.
    pub fn marked(&self, pointer: &str, marks: Marks) -> Document {
        Document { text: self.text.clone(), secrets: self.secrets.iter().cloned().chain(marks.at(pointer)).collect() }
    }

    pub fn with_marks_of(&self, other: &Document) -> Cow<'_, Document> {
        if other.secrets.is_empty() || other.secrets == self.secrets {
            return Cow::Borrowed(self);
        }
        Cow::Owned(Document { text: self.text.clone(), secrets: [self.marks(), other.marks()].concat().into() })
    }

    /// The text of each scalar that is marked.
    pub fn marked_texts(&self) -> Vec<(Marks, String)> {
        if self.secrets.is_empty() {
            return Vec::new();
        }
        let whole = Value::Object(self.object());
        let marked = self.places().rev().filter_map(|(marks, place)| Some((marks, whole.pointer(place)?)));
        marked.flat_map(|(marks, value)| scalar_texts(value).into_iter().map(move |text| (marks, text))).collect()
    }

    /// The document as AWS's APIs show it.
    pub fn masked(&self) -> Value {
        self.masked_where(|marks| marks.has_any(Marks::NO_ECHO))
    }

    pub fn masked_where(&self, is_masked: impl Fn(Marks) -> bool) -> Value {
        let mut value = Value::Object(self.object());
        for (_, pointer) in self.places().filter(|(marks, _)| is_masked(*marks)) {
            if let Some(secret) = value.pointer_mut(pointer) {
                *secret = MASK.into();
            }
        }
        value
    }

    pub fn masked_text(&self) -> Cow<'_, str> {
        if self.marks_at("").has_any(Marks::NO_ECHO) { self.masked().to_string().into() } else { self.text().into() }
    }

    fn places(&self) -> impl DoubleEndedIterator<Item = (Marks, &str)> {
        self.secrets.iter().map(|entry| Marks::read(entry))
    }

    /// Whether the two are equal as JSON, whatever the order of keys.
    pub fn same_as(&self, other: &Document) -> bool {
        // Reordering keeps the sum of the bytes, so most documents that differ need no parsing.
        let sum = |document: &Document| document.text.bytes().map(u64::from).sum::<u64>();
        self.text == other.text || (sum(self) == sum(other) && self.object() == other.object())
    }
}

/// What `serde_json` would write, unless that has escapes. It takes a string byte by byte, where this copies each
/// whole, and then checks them all in one pass.
fn without_escapes(object: &Map<String, Value>) -> Option<String> {
    let mut writer = VerbatimWriter { out: String::with_capacity(USUAL_LENGTH), quotes: 0 };
    writer.object(object);
    let has_others = writer.out.bytes().fold(false, |found, byte| found | (byte < b' ') | (byte == b'\\'));
    (!has_others && memchr::memchr_iter(b'"', writer.out.as_bytes()).count() == writer.quotes).then_some(writer.out)
}

struct VerbatimWriter {
    out: String,
    /// Those that it has put around strings.
    quotes: usize,
}

impl VerbatimWriter {
    fn object(&mut self, object: &Map<String, Value>) {
        self.out.push('{');
        for (place, (key, value)) in object.iter().enumerate() {
            self.separate(place);
            self.string(key);
            self.out.push(':');
            self.value(value);
        }
        self.out.push('}');
    }

    fn value(&mut self, value: &Value) {
        match value {
            Value::Object(object) => self.object(object),
            Value::Array(items) => {
                self.out.push('[');
                for (place, item) in items.iter().enumerate() {
                    self.separate(place);
                    self.value(item);
                }
                self.out.push(']');
            }
            Value::String(text) => self.string(text),
            other => self.out.push_str(&other.to_string()),
        }
    }

    fn separate(&mut self, place: usize) {
        if place > 0 {
            self.out.push(',');
        }
    }

    fn string(&mut self, text: &str) {
        self.out.push('"');
        self.out.push_str(text);
        self.out.push('"');
        self.quotes += 2;
    }
}

/// Whether JSON spells the text otherwise than as it is. With no branch, many bytes are read at once.
pub fn needs_escapes(text: &str) -> bool {
    text.bytes().fold(false, |found, byte| found | (byte < b' ') | (byte == b'"') | (byte == b'\\'))
}

/// A key that is copied only if it has escapes. A bare `Cow` is always copied.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct JsonKey<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// Finds one key in an object, and builds no other value.
struct Member<'a>(&'a str);

impl<'de> Visitor<'de> for Member<'_> {
    type Value = Option<Value>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Option<Value>, A::Error> {
        let mut found = None;
        while let Some(JsonKey(key)) = entries.next_key()? {
            if key == self.0 {
                found = Some(entries.next_value()?);
            } else {
                entries.next_value::<IgnoredAny>()?;
            }
        }
        Ok(found)
    }
}

impl Default for Document {
    fn default() -> Self {
        Document::public(&Map::new())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::{prop_assert_eq, proptest};
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn the_text_is_that_of_serde_json(text in r#"[a é"\\\n\x00\x1f\x7f]{0,3}"#, number: f64) {
            let value = json!({&text: [text, number, null, true, [], {}], "b": {"c": text}});
            let document = Document::public(value.as_object().unwrap());
            prop_assert_eq!(document.text(), value.to_string());
        }
    }
}
