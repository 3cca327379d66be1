//! A stack's events as the API shows them, kept as compact references that are rendered on read.

use std::sync::Arc;

use imbl::OrdMap;

use super::append_list::AppendList;
use crate::events::{
    Definition, Deployment, HookReport, Json, Mistake, Operation, OperationId, OperationKind, Remarks, ResourceStatus,
    StackStatus, Text, Time, Token, Validation,
};

const ENTRY_BYTES: usize = size_of::<Entry>();
/// How the reason begins in the event of a resource that a refactor has moved.
pub(super) const MOVED: &str = "Resource moved ";
/// The reason in the events whose `DetailedStatus` is `CONFIGURATION_COMPLETE`.
pub(super) const STABILIZING: &str = "Eventual consistency check initiated";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    /// The oldest comes first.
    pub entries: AppendList<Entry>,
    pub operations: AppendList<Arc<OperationRecord>>,
    pub(super) subjects: AppendList<Subject>,
    /// This is roughly how many bytes it keeps in memory, with the templates of its operations.
    pub weight: usize,
    pub forgotten: Option<Arc<Forgotten>>,
}

/// What is left of the operations that are no longer kept: enough to number and explain the later ones.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Forgotten {
    pub entries: usize,
    /// This is the last deployment that succeeded.
    pub deployment: Option<Arc<Deployment>>,
    /// What each resource was last deployed as.
    pub definitions: OrdMap<Text, Arc<Definition>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub time: Time,
    /// How many operations had begun.
    pub(super) operations: u32,
    pub(super) about: About,
    pub physical_id: Option<Text>,
    pub reason: Option<Text>,
    pub(super) remarks: Option<Arc<Json<Remarks>>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum About {
    Stack(StackStatus),
    Resource(ResourceStatus, u32),
}

/// What the events of one step have in common.
#[derive(Clone, Debug, PartialEq)]
pub struct Subject {
    pub logical_id: Text,
    pub definition: Arc<Definition>,
    pub clean_up: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct OperationRecord {
    pub id: OperationId,
    pub kind: OperationKind,
    pub token: Option<Token>,
    pub deployment: Option<Arc<Deployment>>,
    pub started: Time,
    /// The index of its first entry.
    pub first_entry: usize,
    /// What the history weighed before it.
    pub weight_before: usize,
}

impl OperationRecord {
    /// A rollback belongs with the operation before it.
    pub fn is_rollback(&self) -> bool {
        matches!(self.kind, OperationKind::Rollback | OperationKind::ContinueRollback)
    }
}

impl Entry {
    pub fn mistakes(&self) -> &[Mistake] {
        self.remarks.as_ref().map_or(&[], |remarks| &remarks.found)
    }

    /// Gives `None` unless the event is that of a hook.
    pub fn hook(&self) -> Option<&HookReport> {
        self.remarks.as_ref()?.hook.as_deref()
    }

    pub fn is_stabilizing(&self) -> bool {
        self.reason.as_deref() == Some(STABILIZING)
    }

    fn has_invalid_properties(&self) -> bool {
        self.mistakes().iter().any(|mistake| mistake.validation == Some(Validation::Property))
    }

    /// If a refactor has moved the resource, this is `to stack/LogicalId` or `from stack/LogicalId`.
    pub fn movement(&self) -> Option<&str> {
        let About::Resource(ResourceStatus::ExportComplete | ResourceStatus::ImportComplete, _) = self.about else {
            return None;
        };
        self.reason.as_deref()?.strip_prefix(MOVED)?.strip_suffix('.')
    }

    pub fn stack_status(&self) -> Option<StackStatus> {
        match self.about {
            About::Stack(status) => Some(status),
            About::Resource(..) => None,
        }
    }
}

impl History {
    /// `why` compares an operation with the one before it, so that many are always kept.
    pub const FEWEST_OPERATIONS: usize = 2;
    /// No other stack can crowd out this many entries, or this many bytes. `docs/limits.md` has the same figures.
    pub const ASSURED: (usize, usize) = (1000, 1 << 20);

    /// If there is more than is assured, gives when the last operation began and the weight of those before it.
    /// Neither changes between two operations, so an index need not follow each entry.
    pub(super) fn as_long(&self) -> Option<(Time, usize)> {
        let (first, last) = (self.operations.get(0)?, self.operations.last()?);
        let entries = last.first_entry.saturating_sub(first.first_entry);
        let bytes = last.weight_before.saturating_sub(first.weight_before);
        let mut asked = self.operations.iter().rev().filter(|record| !record.is_rollback());
        let is_long = entries > History::ASSURED.0 || bytes > History::ASSURED.1;
        (is_long && asked.nth(History::FEWEST_OPERATIONS).is_some()).then_some((last.started, bytes))
    }

    /// Gives `None` for an event of the stack itself.
    pub fn resource(&self, entry: &Entry) -> Option<(&Subject, ResourceStatus)> {
        match entry.about {
            About::Stack(_) => None,
            About::Resource(status, subject) => Some((self.subjects.get(subject as usize)?, status)),
        }
    }

    pub fn operation(&self, entry: &Entry) -> Option<&OperationRecord> {
        self.operations.get((entry.operations as usize).checked_sub(1)?).map(|record| &**record)
    }

    /// An entry's index plus this is its number, which it keeps for as long as it is kept.
    pub fn first_number(&self) -> usize {
        self.forgotten.as_ref().map_or(0, |forgotten| forgotten.entries)
    }

    /// Whether the entry with this number says that pre-deployment validation has found invalid properties.
    pub fn reports_invalid_properties(&self, number: usize) -> bool {
        // The mistakes belong to the entry that began the operation, and the next one has the failure.
        let before =
            number.checked_sub(self.first_number().saturating_add(1)).and_then(|index| self.entries.get(index));
        before.is_some_and(Entry::has_invalid_properties)
    }

    /// Whether that is how the last operation but for its rollback has ended.
    pub fn last_had_invalid_properties(&self) -> bool {
        let Some(last) = self.operations.iter().rev().find(|record| !record.is_rollback()) else { return false };
        // A transform adds an entry before the one that has the mistakes.
        (0..2).filter_map(|place| self.entries.get(last.first_entry + place)).any(Entry::has_invalid_properties)
    }

    /// Leaves out the oldest `count` operations and their entries. `has` tells the resources that the stack has now.
    pub(super) fn without_oldest(&self, count: usize, has: impl Fn(&Text) -> bool) -> Option<History> {
        let OperationRecord { first_entry, weight_before, .. } = **self.operations.get(count)?;
        let kept = self.entries.iter().skip(first_entry);
        let subject_of =
            |entry: &Entry| if let About::Resource(_, subject) = entry.about { Some(subject) } else { None };
        let first_subject = kept.clone().filter_map(subject_of).min().unwrap_or(self.subjects.len() as u32);
        let renumbered = |entry: &Entry| Entry {
            operations: entry.operations.saturating_sub(count as u32),
            about: match entry.about {
                About::Resource(status, subject) => About::Resource(status, subject - first_subject),
                of_stack => of_stack,
            },
            ..entry.clone()
        };
        let moved = |record: &Arc<OperationRecord>| {
            Arc::new(OperationRecord {
                first_entry: record.first_entry.saturating_sub(first_entry),
                weight_before: record.weight_before.saturating_sub(weight_before),
                ..OperationRecord::clone(record)
            })
        };
        let subjects: AppendList<_> = self.subjects.iter().skip(first_subject as usize).cloned().collect();
        let mentioned: std::collections::BTreeSet<_> = subjects.iter().map(|subject| &subject.logical_id).collect();
        let forgotten = self.forgetting(first_entry, |logical_id| has(logical_id) || mentioned.contains(logical_id));
        Some(History {
            entries: kept.map(renumbered).collect(),
            operations: self.operations.iter().skip(count).map(moved).collect(),
            subjects,
            weight: self.weight.saturating_sub(weight_before),
            forgotten: Some(Arc::new(forgotten)),
        })
    }

    fn forgetting(&self, entries: usize, matters: impl Fn(&Text) -> bool) -> Forgotten {
        let mut forgotten = self.forgotten.as_deref().cloned().unwrap_or_default();
        forgotten.entries = forgotten.entries.saturating_add(entries);
        for entry in self.entries.iter().take(entries) {
            match self.resource(entry) {
                Some((subject, status)) if !subject.clean_up && !status.is_failure() => {
                    forgotten.definitions.insert(subject.logical_id.clone(), subject.definition.clone());
                }
                None if entry.stack_status().is_some_and(StackStatus::is_success) => {
                    let deployment = self.operation(entry).and_then(|record| record.deployment.clone());
                    forgotten.deployment = deployment.or(forgotten.deployment);
                }
                _ => {}
            }
        }
        forgotten.definitions = forgotten.definitions.into_iter().filter(|(name, _)| matters(name)).collect();
        forgotten
    }

    pub(super) fn add_weight(&mut self, bytes: usize) {
        self.weight = self.weight.saturating_add(bytes);
    }

    pub(super) fn begin(&mut self, operation: &Operation, started: Time) {
        self.operations.push_back(Arc::new(OperationRecord {
            id: operation.id,
            kind: operation.kind,
            token: operation.token.clone(),
            deployment: operation.deployment.clone(),
            started,
            first_entry: self.entries.len(),
            weight_before: self.weight,
        }));
        self.add_weight(size_of::<OperationRecord>() + operation.deployment.as_deref().map_or(0, Deployment::weight));
    }

    /// An automatic rollback goes on under the token of the operation that failed.
    pub(super) fn begin_rollback(&mut self, id: OperationId, token: Option<&Token>, started: Time) {
        let failed = self.operations.last();
        self.operations.push_back(Arc::new(OperationRecord {
            id,
            kind: OperationKind::Rollback,
            token: token.or(failed.and_then(|failed| failed.token.as_ref())).cloned(),
            deployment: None,
            started,
            first_entry: self.entries.len(),
            weight_before: self.weight,
        }));
    }

    pub(super) fn add_subject(&mut self, logical_id: &Text, definition: &Arc<Definition>, clean_up: bool) -> u32 {
        self.subjects.push_back(Subject { logical_id: logical_id.clone(), definition: definition.clone(), clean_up });
        self.add_weight(definition.weight());
        self.subjects.len() as u32 - 1
    }

    pub(super) fn note_stack(&mut self, time: Time, status: StackStatus, reason: &Option<Text>) {
        self.note(time, About::Stack(status), None, reason.clone());
    }

    pub(super) fn note_resource(
        &mut self,
        time: Time,
        subject: u32,
        status: ResourceStatus,
        physical_id: Option<Text>,
        reason: Option<Text>,
    ) {
        self.note(time, About::Resource(status, subject), physical_id, reason);
    }

    /// Adds them to the last entry, which is of the same commit.
    pub(super) fn note_mistakes(&mut self, mistakes: &[Mistake]) {
        self.add_weight(mistakes.iter().map(Mistake::weight).sum());
        if let Some(entry) = self.entries.last_mut() {
            Arc::make_mut(entry.remarks.get_or_insert_default()).found.extend_from_slice(mistakes);
        }
    }

    /// Makes the last entry that of a hook.
    pub(super) fn note_hook(&mut self, report: &Arc<HookReport>) {
        self.add_weight(size_of::<Remarks>() + size_of::<HookReport>() + report.message.len());
        if let Some(entry) = self.entries.last_mut() {
            Arc::make_mut(entry.remarks.get_or_insert_default()).hook = Some(report.clone());
        }
    }

    fn note(&mut self, time: Time, about: About, physical_id: Option<Text>, reason: Option<Text>) {
        self.add_weight(ENTRY_BYTES + reason.as_deref().map_or(0, str::len));
        self.entries.push_back(Entry {
            time,
            operations: self.operations.len() as u32,
            about,
            physical_id,
            reason,
            remarks: None,
        });
    }
}
