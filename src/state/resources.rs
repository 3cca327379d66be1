//! The inventory's resources by their keys, in a map that can tell when it has only grown.

use std::ops::{Bound, Deref};
use std::sync::Arc;

use imbl::OrdMap;

use crate::events::{Resource, ResourceKey};

pub(super) type ByKey = OrdMap<ResourceKey, Arc<Resource>>;

#[derive(Clone, Debug, Default)]
pub(super) struct Resources {
    by_key: ByKey,
    /// Two maps share it only if they have the same resources, or have each added newer ones to the same resources.
    lineage: Arc<()>,
}

/// How far a map had grown. Unlike a copy, it does not make the map's next insertion copy its nodes.
#[derive(Clone, Default)]
pub(super) struct Bookmark {
    lineage: Arc<()>,
    newest: Option<Arc<Resource>>,
}

impl Resources {
    pub fn insert(&mut self, resource: Arc<Resource>) {
        let is_newest = self.by_key.get_max().is_none_or(|(newest, _)| *newest < resource.key);
        let by_key = if is_newest { &mut self.by_key } else { self.edit() };
        by_key.insert(resource.key, resource);
    }

    /// This is for every other change.
    pub fn edit(&mut self) -> &mut ByKey {
        self.lineage = Arc::default();
        &mut self.by_key
    }

    pub fn bookmark(&self) -> Bookmark {
        Bookmark { lineage: self.lineage.clone(), newest: self.by_key.get_max().map(|(_, newest)| newest.clone()) }
    }

    pub fn is_at(&self, bookmark: &Bookmark) -> bool {
        let newest = self.by_key.get_max().map(|(_, newest)| Arc::as_ptr(newest));
        Arc::ptr_eq(&self.lineage, &bookmark.lineage) && newest == bookmark.newest.as_ref().map(Arc::as_ptr)
    }

    /// The resources that have come since, oldest first. None if anything else may differ.
    pub fn added_since(&self, bookmark: &Bookmark) -> Option<impl Iterator<Item = &Arc<Resource>> + use<'_>> {
        let is_here = |resource: &Arc<Resource>| self.get(&resource.key).is_some_and(|own| Arc::ptr_eq(own, resource));
        if !Arc::ptr_eq(&self.lineage, &bookmark.lineage) || !bookmark.newest.iter().all(is_here) {
            return None;
        }
        let start = bookmark.newest.as_ref().map_or(Bound::Unbounded, |newest| Bound::Excluded(newest.key));
        Some(self.range((start, Bound::Unbounded)).map(|(_, resource)| resource))
    }
}

impl Deref for Resources {
    type Target = ByKey;

    fn deref(&self) -> &ByKey {
        &self.by_key
    }
}

impl From<ByKey> for Resources {
    fn from(by_key: ByKey) -> Resources {
        Resources { by_key, lineage: Arc::default() }
    }
}

impl PartialEq for Resources {
    fn eq(&self, other: &Resources) -> bool {
        self.by_key == other.by_key
    }
}
