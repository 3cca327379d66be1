//! The index that finds a resource by any of its ids, and finds who refers to it.
//!
//! Which texts are ids and which are references is for the services to say, and may change with a release. So this index
//! is neither stored nor folded. It catches up with an inventory when someone asks, by the difference from the inventory
//! that it saw last, and a deployment that looks nothing up pays nothing for it.

use std::fmt;
use std::hash::{BuildHasher, Hash};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::fast::FixedState;

use super::groups::Groups;
use super::maps::changed;
use super::resources::{Bookmark, ByKey, Resources};
use crate::events::{AccountId, Arn, Properties, Resource, Text};

/// What the index keeps of one resource.
pub struct Description {
    /// Each text by which another resource may name it.
    pub ids: Arc<[Text]>,
    /// The type and the id of each resource that it names, each once.
    pub targets: Vec<(&'static str, Text)>,
}

/// Its result must depend on the resource alone, and be the same at every call.
pub type Describe<'a> = &'a dyn Fn(&Arc<Resource>) -> Description;

/// A resource with room for its parsed documents, so that each is parsed at most once.
pub struct Parsed {
    pub resource: Arc<Resource>,
    pub properties: OnceLock<Properties>,
    pub attributes: OnceLock<Properties>,
    /// As in its [`Description`].
    pub ids: OnceLock<Arc<[Text]>>,
}

impl Parsed {
    pub fn new(resource: Arc<Resource>) -> Arc<Parsed> {
        Arc::new(Parsed { resource, properties: OnceLock::new(), attributes: OnceLock::new(), ids: OnceLock::new() })
    }
}

/// An account, the name of a type and an id.
type Target<'a> = (AccountId, &'a str, &'a str);

/// Where an entry stands among those whose targets have the same hash.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    /// The hash of the type of a resource that refers to the target.
    referrer_type: u64,
    /// It is lowest for the newest resource.
    age: u64,
    /// It keeps two entries of one resource apart, should their hashes be the same.
    number: usize,
}

#[derive(Clone)]
struct Entry {
    id: Text,
    /// The type that a referrer takes the id to be of. None for a resource's own id.
    target_type: Option<&'static str>,
    resource: Arc<Parsed>,
}

/// Entries are grouped by the hash of their target, and only a match compares texts.
#[derive(Clone, Default)]
pub struct Links {
    by_id: Groups<Place, Entry>,
    by_target: Groups<Place, Entry>,
    /// It has seen the resources that it last compared, and those that it has added since.
    compared: ByKey,
    added: Vec<Arc<Resource>>,
    bookmark: Bookmark,
}

impl Links {
    /// Searches all of the account's regions, and gives the newest first.
    pub fn with_id<'a>(&'a self, target: Target) -> impl Iterator<Item = &'a Arc<Parsed>> {
        self.by_id.starting_at(hash(target), Place::default()).filter_map(move |(_, entry)| entry.of(target))
    }

    /// The resources that name a target by this id, in any region. With no `referrer_type`, those of every type.
    pub fn referring_to<'a>(
        &'a self,
        target: Target,
        referrer_type: Option<&str>,
    ) -> impl Iterator<Item = &'a Arc<Parsed>> {
        let first = Place { referrer_type: referrer_type.map_or(0, hash), ..Place::default() };
        self.by_target
            .starting_at(hash(target), first)
            .take_while(move |(place, _)| referrer_type.is_none() || place.referrer_type == first.referrer_type)
            .filter_map(move |(_, entry)| entry.of(target))
            .filter(move |it| referrer_type.is_none_or(|wanted| *it.resource.type_name == *wanted))
    }

    fn catch_up(&mut self, resources: &Resources, describe: Describe) {
        // A deployment asks after nearly every resource that it makes, and is spared the comparison.
        if let Some(added) = resources.added_since(&self.bookmark) {
            for resource in added {
                self.add(resource, describe(resource));
                self.added.push(resource.clone());
            }
        } else {
            let mut earlier = std::mem::replace(&mut self.compared, ByKey::clone(resources));
            earlier.extend(std::mem::take(&mut self.added).into_iter().map(|resource| (resource.key, resource)));
            for (old, new) in changed(&earlier, resources) {
                old.into_iter().for_each(|old| self.remove(old, describe(old)));
                new.into_iter().for_each(|new| self.add(new, describe(new)));
            }
        }
        self.bookmark = resources.bookmark();
    }

    fn add(&mut self, resource: &Arc<Resource>, Description { ids, targets }: Description) {
        let parsed = Parsed::new(resource.clone());
        let entry = |id, target_type| Entry { id, target_type, resource: parsed.clone() };
        for (number, id) in parsed.ids.get_or_init(|| ids).iter().enumerate() {
            self.by_id.insert(Place::of_id(resource, id, number), entry(id.clone(), None));
        }
        for (number, (target_type, id)) in targets.into_iter().enumerate() {
            self.by_target
                .insert(Place::of_reference(resource, target_type, &id, number), entry(id, Some(target_type)));
        }
    }

    fn remove(&mut self, resource: &Resource, Description { ids, targets }: Description) {
        for (number, id) in ids.iter().enumerate() {
            self.by_id.remove(Place::of_id(resource, id, number));
        }
        for (number, (target_type, id)) in targets.iter().enumerate() {
            self.by_target.remove(Place::of_reference(resource, target_type, id, number));
        }
    }
}

/// Each of these gives the group too.
impl Place {
    fn of_id(resource: &Resource, id: &str, number: usize) -> (u64, Place) {
        let target = hash((resource.scope.account, &*resource.type_name, id));
        (target, Place { referrer_type: 0, age: u64::MAX - resource.key.0, number })
    }

    fn of_reference(referrer: &Resource, target_type: &str, id: &str, number: usize) -> (u64, Place) {
        let target = hash((account_in(id, referrer), target_type, id));
        (target, Place { referrer_type: hash(&*referrer.type_name), age: u64::MAX - referrer.key.0, number })
    }
}

impl Entry {
    /// None if the entry only shares the target's hash.
    fn of(&self, target: Target) -> Option<&Arc<Parsed>> {
        let resource = &self.resource.resource;
        let own = match self.target_type {
            Some(target_type) => (account_in(&self.id, resource), target_type, &*self.id),
            None => (resource.scope.account, &*resource.type_name, &*self.id),
        };
        (own == target).then_some(&self.resource)
    }
}

fn account_in(id: &str, referrer: &Resource) -> AccountId {
    Arn::parse(id).and_then(|arn| arn.account.parse().ok()).unwrap_or(referrer.scope.account)
}

fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// The copies of an inventory share one index, so that no work on it is lost with a copy. It is copied whole if it has to
/// catch up while another thread reads it, so no reader holds it for long.
#[derive(Clone, Default)]
pub(super) struct SharedLinks(Arc<Mutex<Arc<Links>>>);

impl SharedLinks {
    pub fn of(&self, resources: &Resources, describe: Describe) -> Arc<Links> {
        let mut shared = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !resources.is_at(&shared.bookmark) {
            // A panic on the way leaves an empty index, which is right for the empty inventory that it claims.
            let mut links = std::mem::take(&mut *shared);
            Arc::make_mut(&mut links).catch_up(resources, describe);
            *shared = links;
        }
        shared.clone()
    }
}

/// It says nothing that the inventory does not.
impl PartialEq for SharedLinks {
    fn eq(&self, _: &SharedLinks) -> bool {
        true
    }
}

impl fmt::Debug for SharedLinks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SharedLinks")
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::{prop_assert_eq, proptest};

    use super::*;
    use crate::events::{Document, InventoryEvent, ResourceKey, ResourceUpdate, Scope, Time};
    use crate::state::Inventory;

    const TYPES: [&str; 2] = ["A", "B"];
    const NAMES: [&str; 3] = ["x", "y", "z"];

    /// It has its physical id, and its name is that of an `A` which it refers to.
    fn describe(resource: &Arc<Resource>) -> Description {
        let targets = Vec::from_iter(resource.name.clone().map(|name| (TYPES[0], name)));
        Description { ids: [resource.physical_id.clone()].into(), targets }
    }

    fn event(inventory: &Inventory, kind: usize, number: usize) -> InventoryEvent {
        let (key, name) = (ResourceKey(number as u64 % inventory.next_key().0), Some(NAMES[number / 6 % 3].into()));
        let (properties, attributes, time) = (Document::default(), Document::default(), Time::default());
        match kind {
            0 => InventoryEvent::ResourceDeleted { key },
            1 => InventoryEvent::ResourceUpdated(Box::new(ResourceUpdate { key, time, name, properties, attributes })),
            _ => InventoryEvent::ResourceCreated(Arc::new(Resource {
                key: inventory.next_key(),
                scope: Scope::default(),
                global: false,
                type_name: TYPES[number % 2].into(),
                physical_id: NAMES[number % 3].into(),
                identifier: NAMES[number % 3].into(),
                name,
                properties,
                attributes,
                origin: None,
                managed: false,
                created: time,
                updated: time,
            })),
        }
    }

    fn keys<'a>(found: impl Iterator<Item = &'a Arc<Parsed>>) -> Vec<ResourceKey> {
        found.map(|it| it.resource.key).collect()
    }

    proptest! {
        #![proptest_config(crate::seeded(128))]

        /// The copies are those of decisions that are undone, and of readers that lag behind the writer.
        #[test]
        fn copies_that_share_the_index_each_find_their_own_resources(
            steps in vec((0..3_usize, 0..9_usize, 0..90_usize), 0..40),
        ) {
            let mut copies = vec![Inventory::default(); 3];
            for (copy, kind, number) in steps {
                match kind {
                    0..5 => {
                        let event = event(&copies[copy], kind, number);
                        copies[copy].apply(&event);
                    }
                    5 | 6 => copies[copy] = copies[number % 3].clone(),
                    _ => {}
                }
                let (inventory, account) = (&copies[copy], Scope::default().account);
                let links = inventory.links(&describe);
                let scan = |is_wanted: &dyn Fn(&Resource) -> bool| {
                    Vec::from_iter(inventory.resources.values().rev().filter(|it| is_wanted(it)).map(|it| it.key))
                };
                for (type_name, id) in TYPES.into_iter().flat_map(|type_name| NAMES.map(|id| (type_name, id))) {
                    let holders = scan(&|it| *it.type_name == *type_name && *it.physical_id == *id);
                    prop_assert_eq!(keys(links.with_id((account, type_name, id))), holders);
                    let referrers = scan(&|it| *it.type_name == *type_name && it.name.as_deref() == Some(id));
                    prop_assert_eq!(keys(links.referring_to((account, TYPES[0], id), Some(type_name))), referrers);
                }
            }
        }
    }
}
