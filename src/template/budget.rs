//! What templates may cost, counted so that a verdict never depends on timing or on a cache.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use imbl::OrdSet;
use serde_json::Value as Json;

use super::{Result, Source, TemplateError, Value};
use crate::events::{Cost, Hash};

const MOST_BYTES: usize = 64 << 20;
/// A unit of work is about a byte of memory or a few nanoseconds, whichever the job needs more of.
const MOST_WORK: usize = 250_000_000;
/// What it costs to parse a byte of a template's text.
pub const WORK_PER_BYTE_PARSED: usize = 8;
/// What it costs to build or copy one value or key of a document.
pub const WORK_PER_NODE: usize = 128;

/// Bounds the values that are built, and the work that leaves no value behind, over a tree of stacks. Clones share it.
#[derive(Clone, Default)]
pub struct Budget(Rc<Spent>);

#[derive(Default)]
struct Spent {
    bytes: Cell<usize>,
    work: Cell<usize>,
    /// The templates that have been paid for.
    paid: RefCell<OrdSet<Hash>>,
    /// Holding them keeps them from being parsed again.
    sources: RefCell<BTreeMap<Hash, Arc<Source>>>,
}

impl Budget {
    #[inline]
    pub fn spend(&self, bytes: usize) -> Result<()> {
        if add(&self.0.bytes, bytes) > MOST_BYTES { Err(too_large()) } else { Ok(()) }
    }

    #[inline]
    pub fn work(&self, units: usize) -> Result<()> {
        if add(&self.0.work, units) > MOST_WORK { Err(too_much_work()) } else { Ok(()) }
    }

    /// Fails if either bound has been passed.
    pub fn check(&self) -> Result<()> {
        self.spend(0).and(self.work(0))
    }

    pub fn paid_for(&self, template: Hash) -> Option<Arc<Source>> {
        self.0.sources.borrow().get(&template).cloned()
    }

    /// Pays for parsing a template, once however many stacks use it.
    pub fn pay_for(&self, source: &Arc<Source>) -> Result<()> {
        self.0.sources.borrow_mut().insert(source.hash, source.clone());
        let is_new = self.0.paid.borrow_mut().insert(source.hash).is_none();
        self.work(if is_new { source.work } else { 0 })
    }

    pub fn pay(&self, cost: Cost) -> Result<()> {
        self.spend(cost.bytes).and(self.work(cost.work))
    }

    /// Does a job within a whole budget of its own. Also gives its cost, which is not paid.
    pub fn apart<T>(&self, job: impl FnOnce() -> T) -> (T, Cost) {
        let before = self.replace(Cost::default());
        (job(), self.replace(before))
    }

    /// What has been spent, and the templates that have been paid for.
    pub fn account(&self) -> (Cost, OrdSet<Hash>) {
        (Cost { bytes: self.0.bytes.get(), work: self.0.work.get() }, self.0.paid.borrow().clone())
    }

    /// Goes on from what [`Budget::account`] gave.
    pub fn reopen(&self, (cost, paid): (Cost, OrdSet<Hash>)) {
        self.replace(cost);
        self.0.sources.borrow_mut().retain(|hash, _| paid.contains(hash));
        self.0.paid.replace(paid);
    }

    fn replace(&self, cost: Cost) -> Cost {
        Cost { bytes: self.0.bytes.replace(cost.bytes), work: self.0.work.replace(cost.work) }
    }
}

#[cold]
fn too_large() -> TemplateError {
    TemplateError::function(format!("the template expands to more than {} MiB", MOST_BYTES >> 20))
}

#[cold]
fn too_much_work() -> TemplateError {
    TemplateError::function(format!(
        "the template takes more than {MOST_WORK} units of work, with its patterns, transforms and nested stacks"
    ))
}

fn add(counter: &Cell<usize>, amount: usize) -> usize {
    counter.set(counter.get().saturating_add(amount));
    counter.get()
}

/// The work of building or copying a document.
pub fn work_of(json: &Json) -> usize {
    WORK_PER_NODE
        + match json {
            Json::String(text) => text.len(),
            Json::Array(items) => items.iter().map(work_of).sum(),
            Json::Object(entries) => entries.iter().map(|(key, item)| WORK_PER_NODE + key.len() + work_of(item)).sum(),
            _ => 0,
        }
}

/// The length of the JSON pointers to all that a value holds. Secrets, changes and violations are named by pointer, so
/// a long key above a long list costs their product.
pub fn length_of_pointers(value: &Value, above: usize) -> usize {
    const INDEX: usize = "/0".len();
    above
        + match value {
            Value::List(items) => items.iter().map(|item| length_of_pointers(item, above + INDEX)).sum(),
            Value::Map(entries) => entries.iter().map(|(key, item)| length_of_pointers(item, above + key.len())).sum(),
            _ => 0,
        }
}
