use std::borrow::Cow;
use std::fmt;
use std::ops::{Deref, DerefMut};

use serde::de::{DeserializeOwned, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};

use super::Text;

/// What stands in for a secret.
pub const MASK: &str = "****";

/// A JSON object kept as text, which knows where its secrets are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Document {
    text: Text,
    /// JSON pointers.
    secrets: Box<[Text]>,
}

impl Document {
    pub fn new(object: &Map<String, Value>, secrets: impl Into<Box<[Text]>>) -> Document {
        let text = serde_json::to_string(object).expect("a JSON value serialises");
        Document { text: text.into(), secrets: secrets.into() }
    }

    pub fn public(object: &Map<String, Value>) -> Document {
        Document::new(object, [])
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn secrets(&self) -> &[Text] {
        &self.secrets
    }

    pub fn object(&self) -> Map<String, Value> {
        serde_json::from_str(&self.text).unwrap_or_default()
    }

    /// The value of one key, at a fraction of the cost of [`Document::object`].
    pub fn member(&self, key: &str) -> Option<Value> {
        serde_json::Deserializer::from_str(&self.text).deserialize_map(Member(key)).ok()?
    }

    /// Whether the value of this key is, or holds, a secret.
    pub fn hides(&self, key: &str) -> bool {
        self.secrets.iter().any(|secret| secret.split('/').nth(1) == Some(&pointer_segment(key)))
    }

    pub fn masked(&self) -> Value {
        let mut value = Value::Object(self.object());
        for pointer in &self.secrets {
            if let Some(secret) = value.pointer_mut(pointer) {
                *secret = MASK.into();
            }
        }
        value
    }

    pub fn masked_text(&self) -> Cow<'_, str> {
        if self.secrets.is_empty() { self.text().into() } else { self.masked().to_string().into() }
    }

    /// Equal as JSON, whatever the order of keys.
    pub fn same_as(&self, other: &Document) -> bool {
        // Reordering keeps the sum of the bytes, so most documents that differ need no parsing.
        let sum = |document: &Document| document.text.bytes().map(u64::from).sum::<u64>();
        self.text == other.text || (sum(self) == sum(other) && self.object() == other.object())
    }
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

/// A key as it stands in a JSON pointer.
pub fn pointer_segment(key: &str) -> Cow<'_, str> {
    if key.contains(['~', '/']) { key.replace('~', "~0").replace('/', "~1").into() } else { key.into() }
}

/// A value that bincode stores as JSON text, so that its type can gain optional fields after a release.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Json<T>(pub T);

impl<T> Deref for Json<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Json<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T: Serialize> Serialize for Json<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            return self.0.serialize(serializer);
        }
        serializer.serialize_str(&serde_json::to_string(&self.0).map_err(serde::ser::Error::custom)?)
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Json<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            return T::deserialize(deserializer).map(Json);
        }
        serde_json::from_str(&String::deserialize(deserializer)?).map(Json).map_err(serde::de::Error::custom)
    }
}

/// For `skip_serializing_if`, which is safe only inside [`Json`].
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
