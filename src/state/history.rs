//! A stack's events as the API shows them, kept as compact references that are rendered on read.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::journal::Journal;
use crate::events::*;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    /// Oldest first.
    pub entries: Journal<Entry>,
    pub operations: Journal<Arc<OperationRecord>>,
    subjects: Journal<Subject>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub time: Time,
    /// How many operations had begun.
    operations: u32,
    about: About,
    pub physical_id: Option<Text>,
    pub reason: Option<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum About {
    Stack(StackStatus),
    Resource(ResourceStatus, u32),
}

/// What the events of one step have in common.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    pub logical_id: Text,
    pub definition: Arc<Definition>,
    pub clean_up: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OperationRecord {
    pub id: OperationId,
    pub kind: OperationKind,
    pub token: Option<Token>,
    pub deployment: Option<Arc<Deployment>>,
    pub started: Time,
    /// The index of its first entry.
    pub first_entry: usize,
}

impl Entry {
    pub fn stack_status(&self) -> Option<StackStatus> {
        match self.about {
            About::Stack(status) => Some(status),
            About::Resource(..) => None,
        }
    }
}

impl History {
    /// None for an event of the stack itself.
    pub fn resource(&self, entry: &Entry) -> Option<(&Subject, ResourceStatus)> {
        match entry.about {
            About::Stack(_) => None,
            About::Resource(status, subject) => Some((self.subjects.get(subject as usize)?, status)),
        }
    }

    pub fn operation(&self, entry: &Entry) -> Option<&OperationRecord> {
        self.operations.get((entry.operations as usize).checked_sub(1)?).map(|record| &**record)
    }

    pub(super) fn begin(&mut self, operation: &Operation, started: Time) {
        self.operations.push_back(Arc::new(OperationRecord {
            id: operation.id,
            kind: operation.kind,
            token: operation.token.clone(),
            deployment: operation.deployment.clone(),
            started,
            first_entry: self.entries.len(),
        }));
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
        }));
    }

    pub(super) fn add_subject(&mut self, logical_id: &Text, definition: &Arc<Definition>, clean_up: bool) -> u32 {
        self.subjects.push_back(Subject { logical_id: logical_id.clone(), definition: definition.clone(), clean_up });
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

    fn note(&mut self, time: Time, about: About, physical_id: Option<Text>, reason: Option<Text>) {
        self.entries.push_back(Entry { time, operations: self.operations.len() as u32, about, physical_id, reason });
    }
}
