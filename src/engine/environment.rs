use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};
use wildmatch::WildMatch;

use super::templates::Templates;
use crate::events::{Extent, Hash, ObjectBody, Text, Time};
use crate::log::{Blobs, Staged, lock};
use crate::template::dictionary::Dictionary;

/// What the engine reads besides the state. A blob is found by its hash, so it reads the same or not at all.
#[derive(Default)]
pub struct Environment {
    pub behaviour: Behaviour,
    pub blobs: Arc<Blobs>,
    pub templates: Templates,
    pub retention: Retention,
    pub capacity: Capacity,
    /// The made-up texts that `render` has written into templates. A server has none.
    pub stand_ins: Dictionary,
    /// A resource is made whatever is wrong with it, and its mistakes are noted, so that `render` finds them all at once.
    pub tolerates_mistakes: bool,
    /// `render` reads no other file and calls no function, so it invokes no hook.
    pub ignores_hooks: bool,
    /// The date for the rules, where the clock stands still.
    pub today: Option<Time>,
    /// Nothing would take a stack set's operations forward, so a template that declares one makes only its entry.
    pub has_no_rollouts: bool,
    /// The blobs that the current decision could not read, and why. A recording has to know.
    unreadable: Mutex<BTreeMap<Hash, String>>,
}

impl Environment {
    pub fn new(behaviour: Behaviour, blobs: Blobs) -> Environment {
        Environment { behaviour, blobs: Arc::new(blobs), ..Environment::default() }
    }

    /// The first release made no set for a template, and its recordings replay as they were.
    pub fn makes_stack_sets(&self) -> bool {
        !self.has_no_rollouts && self.behaviour.rules.of_earlier_release.is_none()
    }

    /// A copy for work beside the writer, whose failed reads are not those of the current decision.
    pub(super) fn beside_the_writer(&self) -> Environment {
        let (behaviour, blobs, templates) = (self.behaviour.clone(), self.blobs.clone(), self.templates.clone());
        Environment { behaviour, blobs, templates, ..Environment::default() }
    }

    /// The only way in which a decision reads a blob.
    pub fn read_extent(&self, extent: Extent) -> io::Result<Bytes> {
        let known = self.unreadable().get(&extent.blob).cloned();
        let read = known.map_or_else(|| self.blobs.read_extent(extent), |reason| Err(io::Error::other(reason)));
        read.inspect_err(|error| self.make_unreadable(extent.blob, &error.to_string()))
    }

    /// The bytes of a whole object.
    pub fn read_body(&self, body: &ObjectBody) -> io::Result<Bytes> {
        let pieces = body.extents.iter().map(|extent| self.read_extent(*extent)).collect::<io::Result<Vec<_>>>()?;
        Ok(if let [only] = &*pieces { only.clone() } else { pieces.concat().into() })
    }

    /// Whether the extent's bytes have the blob's hash. No result may rest on this, as a replay cannot repeat it.
    pub fn is_whole_blob(&self, extent: Extent) -> bool {
        extent.offset == 0 && self.blobs.reader(extent.blob).is_ok_and(|(size, _)| size == extent.length)
    }

    /// The only way in which a decision makes a blob. The bytes follow from the state, so a replay makes the same one.
    ///
    /// A blob that cannot be stored counts as unreadable, so that a recording knows.
    pub fn keep_blob(&self, bytes: Bytes) -> io::Result<Hash> {
        let staged = Staged::from(bytes);
        let known = self.unreadable().get(&staged.hash).cloned();
        let kept = known.map_or_else(|| self.blobs.keep([&staged]), |reason| Err(io::Error::other(reason)));
        kept.map(|()| staged.hash).inspect_err(|error| self.make_unreadable(staged.hash, &error.to_string()))
    }

    /// The blob stays unreadable until [`Environment::take_unreadable_objects`].
    pub fn make_unreadable(&self, blob: Hash, reason: &str) {
        self.unreadable().insert(blob, reason.to_owned());
    }

    pub fn is_unreadable(&self, blob: Hash) -> bool {
        self.unreadable().contains_key(&blob)
    }

    pub fn take_unreadable_objects(&self) -> BTreeMap<Hash, String> {
        std::mem::take(&mut self.unreadable())
    }

    fn unreadable(&self) -> MutexGuard<'_, BTreeMap<Hash, String>> {
        lock(&self.unreadable)
    }
}

/// How much work is held at once, in bytes. `docs/limits.md` has the same figures.
#[derive(Clone, Copy)]
pub struct Capacity {
    /// A commit that weighs this much takes up no further operation.
    pub commit: usize,
    /// The most that all the instances of one set may weigh.
    pub stack_set: usize,
}

impl Default for Capacity {
    fn default() -> Self {
        Capacity { commit: 32 << 20, stack_set: 256 << 20 }
    }
}

/// The server's flags, as far as they change decisions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Behaviour {
    pub signals: SignalMode,
    /// How long each resource takes.
    pub pace: Duration,
    pub allow_unknown_types: bool,
    pub has_lambda_endpoint: bool,
    pub has_s3_endpoint: bool,
    #[serde(default)]
    pub rules: RuleSettings,
    /// The resource types that the backend makes, if there is one.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub backend_types: BTreeSet<Text>,
}

/// How strictly the rules apply.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RuleSettings {
    /// Globs of rules' ids.
    pub skipped: Vec<String>,
    pub strict_references: bool,
    /// A recording of an earlier release is replayed with only the rules that it had, and no pre-deployment validation.
    #[serde(skip)]
    pub of_earlier_release: Option<&'static [&'static str]>,
}

impl RuleSettings {
    #[inline]
    pub fn skips(&self, rule: &str) -> bool {
        self.of_earlier_release.is_some_and(|known| !known.contains(&rule))
            || self.skipped.iter().any(|glob| WildMatch::new(glob).matches(rule))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum SignalMode {
    /// Whatever would wait for a signal or a monitoring period completes at once.
    #[default]
    Auto,
    Wait,
}

/// How much is kept. `docs/limits.md` has the same figures.
#[derive(Clone, Copy)]
pub struct Retention {
    pub deleted_stacks: Room,
    pub finished_change_sets: Room,
    pub deleted_stack_sets: Room,
    /// The events of one stack. Past either figure it goes back to seven eighths of both, as forgetting copies what is left.
    pub events: Room,
    /// The stacks that have more events than each is assured of, and the size of those stacks' events.
    pub long_histories: Room,
    /// The operations of one stack set.
    pub set_operations: usize,
    /// The results of all the operations of one stack set.
    pub set_results: usize,
}

impl Default for Retention {
    fn default() -> Self {
        Retention {
            deleted_stacks: Room { count: 3000, bytes: 256 << 20 },
            finished_change_sets: Room { count: 3000, bytes: 128 << 20 },
            deleted_stack_sets: Room { count: 1000, bytes: 64 << 20 },
            events: Room { count: 128_000, bytes: 128 << 20 },
            long_histories: Room { count: 3000, bytes: 128 << 20 },
            set_operations: 1000,
            set_results: 200_000,
        }
    }
}

/// The most entries, and the most bytes, that are kept of one kind.
#[derive(Clone, Copy)]
pub struct Room {
    pub count: usize,
    pub bytes: usize,
}
