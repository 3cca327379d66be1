//! All stacks, and the ways to find them.

mod fold;
mod index;
mod waits;

use std::cmp::Reverse;
use std::sync::Arc;

use imbl::{OrdMap, OrdSet};

use self::index::{AgeKey, StackIndex};
use self::waits::{Count, Waits};
use super::history::OperationRecord;
use super::{AgeQueue, ChangeSetRecord, Stack};
use crate::events::{ChangeSetId, OperationId, Output, Scope, StackId, StackStatus, Text, Time};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stacks {
    /// Busy stacks are kept apart, as an operation looks its stack up many times for each resource, and they are few.
    busy: OrdMap<StackId, Arc<Stack>>,
    /// All other stacks are here.
    resting: OrdMap<StackId, Arc<Stack>>,
    /// These microseconds are added to every stack's `expires`, so that a restore need not touch each deleted stack.
    pub(super) expiry_shift: i64,
    index: StackIndex,
    waits: Waits,
}

impl Stacks {
    pub fn get(&self, id: StackId) -> Option<&Arc<Stack>> {
        self.busy.get(&id).or_else(|| self.resting.get(&id))
    }

    /// Gives the stacks in the order of their ids, which is how they are stored.
    pub fn all(&self) -> impl Iterator<Item = &Arc<Stack>> {
        let (mut busy, mut resting) = (self.busy.iter().peekable(), self.resting.iter().peekable());
        std::iter::from_fn(move || {
            let earlier = busy.next_if(|(id, _)| resting.peek().is_none_or(|(other, _)| id < other));
            earlier.or_else(|| resting.next()).map(|(_, stack)| stack)
        })
    }

    /// A name or an alias finds only a stack that is not deleted; an ARN finds any.
    pub fn find(&self, scope: &Scope, name_or_arn: &str) -> Option<&Arc<Stack>> {
        if name_or_arn.starts_with("arn:") {
            return self.with_arn(name_or_arn).filter(|stack| stack.scope == *scope);
        }
        self.get(*self.index.by_name.get(&(scope.clone(), name_or_arn.into()))?)
    }

    pub fn with_arn(&self, arn: &str) -> Option<&Arc<Stack>> {
        let id = arn.rsplit('/').next()?.parse().ok()?;
        self.get(StackId(id)).filter(|stack| &*stack.arn == arn)
    }

    pub fn live_count(&self, scope: &Scope) -> usize {
        self.index.live_counts.get(scope).copied().unwrap_or(0)
    }

    /// Gives the newest first, deleted ones too. It begins at `first`, which is a stack's creation time and id.
    pub fn in_scope<'a>(
        &'a self,
        scope: &'a Scope,
        first: Option<(Time, StackId)>,
    ) -> impl Iterator<Item = &'a Arc<Stack>> {
        let mut live = by_age(&self.index.live_by_age, scope, first).peekable();
        let mut deleted = by_age(&self.index.deleted_by_age, scope, first).peekable();
        let merged = std::iter::from_fn(move || {
            live.next_if(|key| deleted.peek().is_none_or(|other| key < other)).or_else(|| deleted.next())
        });
        merged.filter_map(|key| self.get(key.2))
    }

    /// Gives the same as [`Stacks::in_scope`], without the deleted ones.
    pub fn live_in_scope<'a>(
        &'a self,
        scope: &'a Scope,
        first: Option<(Time, StackId)>,
    ) -> impl Iterator<Item = &'a Arc<Stack>> {
        by_age(&self.index.live_by_age, scope, first).filter_map(|key| self.get(key.2))
    }

    pub fn busy(&self) -> impl Iterator<Item = &Arc<Stack>> {
        self.busy.values()
    }

    /// The root and the stacks nested in it, as far as they are busy.
    pub fn busy_in_tree(&self, root: StackId) -> impl Iterator<Item = &Arc<Stack>> {
        [root].into_iter().chain(self.waits.below(root)).filter_map(|id| self.busy.get(&id))
    }

    /// Whether any stack in the tree waits for an outside call.
    pub fn is_calling(&self, root: StackId) -> bool {
        let mut steps = self.busy_in_tree(root).flat_map(|stack| stack.running.steps.values());
        steps.any(|pending| pending.awaited_call().is_some())
            || self.busy_in_tree(root).any(|stack| stack.awaits_hooks())
            || self.get(root).is_some_and(|stack| stack.change_sets.listed().any(ChangeSetRecord::awaits_hooks))
    }

    pub fn waits(&self) -> &Waits {
        &self.waits
    }

    pub fn deleted(&self) -> &AgeQueue<StackId> {
        &self.index.by_expiry
    }

    pub fn long_histories(&self) -> &AgeQueue<StackId> {
        &self.index.long_histories
    }

    pub fn finished_change_sets(&self) -> &AgeQueue<ChangeSetId> {
        &self.index.finished_change_sets
    }

    pub fn next_expiry(&self) -> Option<(Time, StackId)> {
        self.deleted().oldest().map(|(time, id)| (Time(time.0.saturating_add(self.expiry_shift)), id))
    }

    pub fn with_operation(&self, id: OperationId) -> Option<&Arc<Stack>> {
        self.get(*self.index.by_operation.get(&id)?)
    }

    /// The operation that a `ClientRequestToken` has begun on the stack.
    pub fn begun_by(&self, stack: StackId, token: &Text) -> Option<&Arc<OperationRecord>> {
        self.index.by_token.get(&(stack, token.clone()))
    }

    pub fn export(&self, scope: &Scope, name: &str) -> Option<(&Arc<Stack>, &Output)> {
        let stack = self.get(*self.index.by_export.get(&(scope.clone(), name.into()))?)?;
        Some((stack, stack.outputs.iter().find(|output| output.export.as_deref() == Some(name))?))
    }

    /// Gives the exports in the order of their names, beginning at `first`.
    pub fn exports<'a>(
        &'a self,
        scope: &'a Scope,
        first: &str,
    ) -> impl Iterator<Item = (&'a Arc<Stack>, &'a Output)> + use<'a> {
        self.index
            .by_export
            .range((scope.clone(), Text::from(first))..)
            .take_while(move |(key, _)| key.0 == *scope)
            .filter_map(|(key, _)| self.export(scope, &key.1))
    }

    /// Gives the stacks that import the export, newest first.
    pub fn importers(&self, scope: &Scope, export: &str) -> impl Iterator<Item = &Arc<Stack>> + use<'_> {
        let first = (scope.clone(), Text::from(export), StackId::default());
        let entries = self.index.by_import.range(first..).take_while(|entry| entry.0 == *scope && &*entry.1 == export);
        let mut importers: Vec<_> = entries.filter_map(|entry| self.get(entry.2)).collect();
        importers.sort_by_key(|stack| Reverse(stack.created));
        importers.into_iter()
    }

    pub fn change_set(&self, id: ChangeSetId) -> Option<(&Arc<Stack>, &ChangeSetRecord)> {
        let stack = self.get(*self.index.by_change_set.get(&id)?)?;
        Some((stack, stack.change_sets.get(&id)?))
    }

    /// What [`Stacks::insert`] of each stack makes whole again.
    pub fn emptied(&self) -> Stacks {
        Stacks { expiry_shift: self.expiry_shift, ..Stacks::default() }
    }

    /// Adds a whole stack, with its place in every index.
    pub fn insert(&mut self, stack: Arc<Stack>) {
        // A hand-edited export can hold an id twice, and then the later counts.
        self.remove(stack.id);
        self.index.add(&stack);
        self.waits.count_stack(Count::Add, &stack);
        self.map_for(stack.status).insert(stack.id, stack);
    }

    pub(super) fn remove(&mut self, id: StackId) -> Option<Arc<Stack>> {
        let stack = self.map_for(self.get(id)?.status).remove(&id)?;
        self.index.remove(&stack);
        self.waits.count_stack(Count::Remove, &stack);
        Some(stack)
    }

    fn map_for(&mut self, status: StackStatus) -> &mut OrdMap<StackId, Arc<Stack>> {
        if status.is_busy() { &mut self.busy } else { &mut self.resting }
    }

    /// A stack to change, and the indexes that must follow it.
    fn get_mut(&mut self, id: StackId) -> Option<(&mut Stack, &mut StackIndex, &mut Waits)> {
        let map = if self.busy.contains_key(&id) { &mut self.busy } else { &mut self.resting };
        Some((Arc::make_mut(map.get_mut(&id)?), &mut self.index, &mut self.waits))
    }
}

fn by_age<'a>(
    index: &'a OrdSet<AgeKey>,
    scope: &'a Scope,
    first: Option<(Time, StackId)>,
) -> impl Iterator<Item = &'a AgeKey> {
    let (created, id) = first.unwrap_or((Time(i64::MAX), StackId::default()));
    index.range((scope.clone(), Reverse(created), id)..).take_while(move |key| key.0 == *scope)
}
