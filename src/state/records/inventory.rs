//! What is stored of resources, and of what parameters, secrets and buckets hold.

use std::collections::BTreeMap;
use std::sync::Arc;

use imbl::OrdMap;
use serde::{Deserialize, Serialize};

use super::convert::{Record, record};
use crate::events::{
    AlarmState, Object, ParameterVersion, Resource, ResourceKey, SecretVersion, Signal, Text, Time, Tombstone, Upload,
    UploadPart,
};
use crate::state;

#[derive(Default, Serialize, Deserialize)]
pub struct Inventory {
    resources: OrdMap<ResourceKey, Arc<Resource>>,
    last_key: ResourceKey,
    signals: BTreeMap<ResourceKey, Signals>,
    alarms: OrdMap<ResourceKey, AlarmState>,
    #[serde(default)]
    deleted: OrdMap<u64, Arc<Tombstone>>,
}

impl Record<state::Inventory> for Inventory {
    fn of(inventory: &state::Inventory) -> Self {
        let state::Inventory { resources, last_key, signals, alarms, deleted, index: _, links: _ } = inventory;
        let (resources, signals, alarms) = (OrdMap::clone(resources), Record::of(signals), alarms.clone());
        Inventory { resources, last_key: *last_key, signals, alarms, deleted: deleted.all.clone() }
    }

    fn restore(self) -> state::Inventory {
        let Inventory { resources, last_key, signals, alarms, deleted } = self;
        let (resources, signals) = (resources.into(), Record::restore(signals));
        let mut inventory = state::Inventory { resources, last_key, signals, alarms, ..Default::default() };
        inventory.resources.values().for_each(|resource| inventory.index.add(resource));
        deleted.into_iter().for_each(|(number, tombstone)| inventory.deleted.replace(number, Some(tombstone)));
        inventory
    }
}

/// The oldest signal comes first.
pub type Signals = Vec<Arc<Signal>>;

impl Record<state::Signals> for Signals {
    fn of(signals: &state::Signals) -> Self {
        signals.iter().cloned().collect()
    }

    fn restore(self) -> state::Signals {
        let mut signals = state::Signals::default();
        self.into_iter().for_each(|signal| signals.push(signal));
        signals
    }
}

record! {
    #[derive(Default)]
    Contents for state::Contents {
        copied { parameters: OrdMap<ResourceKey, Arc<Vec<Arc<ParameterVersion>>>> }
        converted { secrets: BTreeMap<ResourceKey, SecretContents>, buckets: BTreeMap<ResourceKey, BucketContents> }
    }
}

record! {
    SecretContents for state::SecretContents {
        copied { versions: Vec<Arc<SecretVersion>>, stages: OrdMap<Text, Text>, deletion_requested: Option<Time> }
    }
}

record! {
    BucketContents for state::BucketContents {
        copied {}
        converted { objects: BTreeMap<Text, Versions>, uploads: BTreeMap<Text, OpenUpload> }
    }
}

/// The oldest version comes first.
type Versions = Vec<Arc<Object>>;

impl Record<state::Versions> for Versions {
    fn of(versions: &state::Versions) -> Self {
        versions.iter().cloned().collect()
    }

    fn restore(self) -> state::Versions {
        self.into_iter().collect()
    }
}

record! {
    OpenUpload for state::OpenUpload {
        copied { upload: Arc<Upload>, parts: OrdMap<u32, Arc<UploadPart>> }
    }
}
