//! The members of a map that a template writes out.

use crate::events::Text;

/// Up to this many keys are quicker to search than to index.
const FEW_KEYS: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub struct Members<T> {
    entries: Box<[(Text, T)]>,
    /// None if the keys are few. A change set looks up every key.
    by_key: Option<Box<ByKey>>,
}

/// The places of the entries in the order of their keys.
#[derive(Clone, Debug, PartialEq)]
struct ByKey(Vec<usize>);

impl<T> From<Vec<(Text, T)>> for Members<T> {
    fn from(entries: Vec<(Text, T)>) -> Self {
        let by_key = (entries.len() > FEW_KEYS).then(|| {
            let mut places = Vec::from_iter(0..entries.len());
            places.sort_by_key(|place| &entries[*place].0);
            Box::new(ByKey(places))
        });
        Members { entries: entries.into(), by_key }
    }
}

impl<T> Members<T> {
    /// The entries come in the order of the text.
    pub fn iter(&self) -> std::slice::Iter<'_, (Text, T)> {
        self.entries.iter()
    }

    pub fn get(&self, key: &str) -> Option<&T> {
        let Some(ByKey(places)) = self.by_key.as_deref() else {
            return self.iter().find(|(name, _)| &**name == key).map(|(_, item)| item);
        };
        let found = places.binary_search_by_key(&key, |place| &self.entries[*place].0).ok()?;
        Some(&self.entries[places[found]].1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_is_found_with_and_without_the_index() {
        for count in [FEW_KEYS, 10 * FEW_KEYS] {
            let members = Members::from(Vec::from_iter((0..count).map(|it| (it.to_string().into(), it))));
            assert!((0..count).all(|it| members.get(&it.to_string()) == Some(&it)));
            assert_eq!(members.get("absent"), None);
        }
    }
}
