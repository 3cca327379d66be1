//! The indexes that find stacks by anything but their id. They are rebuilt on load.

use std::cmp::Reverse;
use std::sync::Arc;

use imbl::{OrdMap, OrdSet};

use crate::events::{ChangeSetId, OperationId, Output, Scope, StackId, StackStatus, Text, Time};
use crate::state::history::OperationRecord;
use crate::state::maps::count_down;
use crate::state::{AgeQueue, Stack};

pub(super) type AgeKey = (Scope, Reverse<Time>, StackId);

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct StackIndex {
    /// It has aliases too. Deleted stacks are left out.
    pub by_name: OrdMap<(Scope, Text), StackId>,
    pub live_counts: OrdMap<Scope, usize>,
    pub live_by_age: OrdSet<AgeKey>,
    pub deleted_by_age: OrdSet<AgeKey>,
    pub by_expiry: AgeQueue<StackId>,
    /// The live stacks at rest that have more history than is assured.
    pub long_histories: AgeQueue<StackId>,
    pub by_export: OrdMap<(Scope, Text), StackId>,
    pub by_import: OrdSet<(Scope, Text, StackId)>,
    pub by_change_set: OrdMap<ChangeSetId, StackId>,
    pub finished_change_sets: AgeQueue<ChangeSetId>,
    pub by_operation: OrdMap<OperationId, StackId>,
    /// The first operation that each client token began.
    pub by_token: OrdMap<(StackId, Text), Arc<OperationRecord>>,
}

/// What the indexes know of a stack. The default is that of one that is not there.
#[derive(Default)]
pub(super) struct IndexedFields {
    live: bool,
    deleted: bool,
    alias: Option<Text>,
    pub expires: Option<Time>,
    long_history: Option<(Time, usize)>,
    outputs: Arc<[Output]>,
    /// During an update a stack holds on to both its old imports and its new ones.
    imports: [Arc<[Text]>; 2],
}

impl IndexedFields {
    pub fn of(stack: &Stack) -> IndexedFields {
        let deleted = stack.status == StackStatus::DeleteComplete;
        let earlier_imports = stack.before.as_ref().map(|before| before.imports.clone()).unwrap_or_default();
        IndexedFields {
            live: !deleted,
            deleted,
            alias: stack.alias.clone(),
            expires: stack.expires,
            long_history: stack.history.as_long().filter(|_| !deleted && !stack.status.is_busy()),
            outputs: stack.outputs.clone(),
            imports: [stack.imports.clone(), earlier_imports],
        }
    }

    fn exports(&self) -> impl Iterator<Item = &Text> {
        self.outputs.iter().filter(|_| self.live).filter_map(|output| output.export.as_ref())
    }

    fn imports(&self) -> impl Iterator<Item = &Text> {
        self.imports.iter().flat_map(|imports| imports.iter())
    }
}

impl StackIndex {
    pub fn add(&mut self, stack: &Stack) {
        self.change(stack, &IndexedFields::default(), &IndexedFields::of(stack));
        stack.history.operations.iter().for_each(|record| self.add_operation(stack.id, record));
        for &id in stack.change_sets.keys() {
            self.by_change_set.insert(id, stack.id);
            self.review_change_set(stack, id);
        }
    }

    pub fn remove(&mut self, stack: &Stack) {
        self.change(stack, &IndexedFields::of(stack), &IndexedFields::default());
        for record in stack.history.operations.iter() {
            self.by_operation.remove(&record.id);
            if let Some(token) = &record.token {
                self.by_token.remove(&(stack.id, token.value.clone()));
            }
        }
        stack.change_sets.keys().for_each(|id| self.remove_change_set(stack, *id));
    }

    pub fn add_operation(&mut self, stack: StackId, record: &Arc<OperationRecord>) {
        self.by_operation.insert(record.id, stack);
        if let Some(token) = &record.token {
            self.by_token.entry((stack, token.value.clone())).or_insert_with(|| record.clone());
        }
    }

    /// The stack must still have the change set.
    pub fn remove_change_set(&mut self, stack: &Stack, id: ChangeSetId) {
        if let Some(record) = stack.change_sets.get(&id) {
            self.by_change_set.remove(&id);
            self.finished_change_sets.remove(record.created, id);
        }
    }

    /// Notes whether a change set is finished, after that may have changed.
    pub fn review_change_set(&mut self, stack: &Stack, id: ChangeSetId) {
        match stack.change_sets.get(&id) {
            Some(record) if stack.is_finished_with(record) => {
                self.finished_change_sets.insert(record.created, id, || record.change_set.weight());
            }
            Some(record) => self.finished_change_sets.remove(record.created, id),
            None => {}
        }
    }

    pub fn change(&mut self, stack: &Stack, before: &IndexedFields, after: &IndexedFields) {
        let (id, scope) = (stack.id, &stack.scope);
        let age = || (scope.clone(), Reverse(stack.created), id);
        if after.live && !before.live {
            self.by_name.insert((scope.clone(), stack.name.clone()), id);
            self.live_by_age.insert(age());
            *self.live_counts.entry(scope.clone()).or_default() += 1;
        } else if before.live && !after.live {
            self.by_name.remove(&(scope.clone(), stack.name.clone()));
            self.live_by_age.remove(&age());
            count_down(&mut self.live_counts, scope.clone());
        }
        if before.alias != after.alias {
            if let Some(alias) = &before.alias {
                self.by_name.remove(&(scope.clone(), alias.clone()));
            }
            self.by_name.extend(after.alias.iter().map(|alias| ((scope.clone(), alias.clone()), id)));
        }
        if after.deleted && !before.deleted {
            self.deleted_by_age.insert(age());
        } else if before.deleted && !after.deleted {
            self.deleted_by_age.remove(&age());
        }
        before.expires.into_iter().for_each(|time| self.by_expiry.remove(time, id));
        after.expires.into_iter().for_each(|time| self.by_expiry.insert(time, id, || stack.history.weight));
        before.long_history.into_iter().for_each(|(time, _)| self.long_histories.remove(time, id));
        after.long_history.into_iter().for_each(|(time, bytes)| self.long_histories.insert(time, id, || bytes));
        for export in before.exports() {
            let key = (scope.clone(), export.clone());
            if self.by_export.get(&key) == Some(&id) {
                self.by_export.remove(&key);
            }
        }
        for export in after.exports() {
            self.by_export.entry((scope.clone(), export.clone())).or_insert(id);
        }
        if before.imports != after.imports {
            before.imports().for_each(|name| drop(self.by_import.remove(&(scope.clone(), name.clone(), id))));
            self.by_import.extend(after.imports().map(|name| (scope.clone(), name.clone(), id)));
        }
    }
}
