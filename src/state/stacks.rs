//! All stacks, and the indexes that find them.

use std::cmp::Reverse;
use std::sync::Arc;

use imbl::{OrdMap, OrdSet};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{ChangeSetRecord, Stack};
use crate::events::{ChangeSetId, Output, Scope, StackEvent, StackId, StackStatus, Text, Time};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stacks {
    /// Those with a running operation. It looks its stack up many times for each resource, and here there are few.
    busy: OrdMap<StackId, Arc<Stack>>,
    /// All others.
    resting: OrdMap<StackId, Arc<Stack>>,
    /// Without the deleted ones.
    by_name: OrdMap<(Scope, Text), StackId>,
    live_counts: OrdMap<Scope, usize>,
    by_age: OrdSet<(Scope, Reverse<Time>, StackId)>,
    by_expiry: OrdSet<(Time, StackId)>,
    /// Microseconds to add to every stack's `expires`, so that a restore need not touch each deleted stack.
    expiry_shift: i64,
    by_export: OrdMap<(Scope, Text), StackId>,
    by_change_set: OrdMap<ChangeSetId, StackId>,
}

impl Stacks {
    pub fn get(&self, id: StackId) -> Option<&Arc<Stack>> {
        self.busy.get(&id).or_else(|| self.resting.get(&id))
    }

    /// In the order of their ids, which is how they are stored.
    pub fn all(&self) -> impl Iterator<Item = &Arc<Stack>> {
        let (mut busy, mut resting) = (self.busy.iter().peekable(), self.resting.iter().peekable());
        std::iter::from_fn(move || {
            let earlier = busy.next_if(|(id, _)| resting.peek().is_none_or(|(other, _)| id < other));
            earlier.or_else(|| resting.next()).map(|(_, stack)| stack)
        })
    }

    /// A name finds only a stack that is not deleted; an ARN finds any.
    pub fn find(&self, scope: &Scope, name_or_arn: &str) -> Option<&Arc<Stack>> {
        if name_or_arn.starts_with("arn:") {
            return self.with_arn(name_or_arn).filter(|stack| stack.scope == *scope);
        }
        self.get(*self.by_name.get(&(scope.clone(), name_or_arn.into()))?)
    }

    pub fn with_arn(&self, arn: &str) -> Option<&Arc<Stack>> {
        let id = arn.rsplit('/').next()?.parse().ok()?;
        self.get(StackId(id)).filter(|stack| &*stack.arn == arn)
    }

    pub fn live_count(&self, scope: &Scope) -> usize {
        self.live_counts.get(scope).copied().unwrap_or(0)
    }

    /// Newest first, deleted ones too, beginning with `first` if it is given.
    pub fn in_scope<'a>(
        &'a self,
        scope: &'a Scope,
        first: Option<&Stack>,
    ) -> impl Iterator<Item = &'a Arc<Stack>> + use<'a> {
        let (created, id) = first.map_or((Time(i64::MAX), StackId::default()), |stack| (stack.created, stack.id));
        self.by_age
            .range((scope.clone(), Reverse(created), id)..)
            .take_while(move |entry| entry.0 == *scope)
            .filter_map(|entry| self.get(entry.2))
    }

    pub fn busy(&self) -> impl Iterator<Item = &Arc<Stack>> {
        self.busy.values()
    }

    pub fn next_expiry(&self) -> Option<(Time, StackId)> {
        self.by_expiry.get_min().map(|(time, id)| (Time(time.0.saturating_add(self.expiry_shift)), *id))
    }

    pub fn export(&self, scope: &Scope, name: &str) -> Option<(&Arc<Stack>, &Output)> {
        let stack = self.get(*self.by_export.get(&(scope.clone(), name.into()))?)?;
        Some((stack, stack.outputs.iter().find(|output| output.export.as_deref() == Some(name))?))
    }

    /// By name, beginning at `first`.
    pub fn exports<'a>(
        &'a self,
        scope: &'a Scope,
        first: &str,
    ) -> impl Iterator<Item = (&'a Arc<Stack>, &'a Output)> + use<'a> {
        self.by_export
            .range((scope.clone(), Text::from(first))..)
            .take_while(move |(key, _)| key.0 == *scope)
            .filter_map(|(key, _)| self.export(scope, &key.1))
    }

    pub fn importers<'a>(&'a self, scope: &'a Scope, export: &'a str) -> impl Iterator<Item = &'a Arc<Stack>> {
        self.in_scope(scope, None).filter(move |stack| stack.is_importing(export))
    }

    pub fn change_set(&self, id: ChangeSetId) -> Option<(&Arc<Stack>, &ChangeSetRecord)> {
        let stack = self.get(*self.by_change_set.get(&id)?)?;
        Some((stack, stack.change_sets.get(&id)?))
    }

    pub(super) fn apply(&mut self, id: StackId, time: Time, event: &StackEvent) {
        use StackEvent::*;
        match event {
            StackCreated(new) => self.insert(Arc::new(Stack::new(id, time, new))),
            StackExpired => return self.remove(id),
            ChangeSetCreated(change_set) => drop(self.by_change_set.insert(change_set.id, id)),
            ChangeSetDeleted { id } => drop(self.by_change_set.remove(id)),
            _ => {}
        }
        let expiry_shift = self.expiry_shift;
        let Some(stack) = self.get_mut(id) else { return };
        let root = stack.nesting.map(|nesting| nesting.root);
        if matches!(event, StackStatusChanged { .. } | OutputsPublished { .. }) {
            let before = Standing::of(stack);
            stack.apply(time, event);
            if stack.expires != before.expires {
                stack.expires = stack.expires.map(|time| Time(time.0.saturating_sub(expiry_shift)));
            }
            let (after, scope, name) = (Standing::of(stack), stack.scope.clone(), stack.name.clone());
            self.reindex(id, (scope, name), &before, &after);
            if after.busy != before.busy
                && let Some(stack) = self.shelf(before.busy).remove(&id)
            {
                self.shelf(after.busy).insert(id, stack);
            }
        } else {
            stack.apply(time, event);
        }
        if let Some(root) = root.and_then(|root| self.get_mut(root)) {
            root.latest = time;
        }
    }

    fn get_mut(&mut self, id: StackId) -> Option<&mut Stack> {
        self.shelf(self.busy.contains_key(&id)).get_mut(&id).map(Arc::make_mut)
    }

    fn shelf(&mut self, is_busy: bool) -> &mut OrdMap<StackId, Arc<Stack>> {
        if is_busy { &mut self.busy } else { &mut self.resting }
    }

    /// What [`Stacks::insert`] of each stack makes whole again.
    pub fn emptied(&self) -> Stacks {
        Stacks { expiry_shift: self.expiry_shift, ..Stacks::default() }
    }

    /// Adds a whole stack, with its place in every index.
    pub fn insert(&mut self, stack: Arc<Stack>) {
        self.by_age.insert((stack.scope.clone(), Reverse(stack.created), stack.id));
        self.by_change_set.extend(stack.change_sets.keys().map(|change_set| (*change_set, stack.id)));
        self.reindex(stack.id, (stack.scope.clone(), stack.name.clone()), &Standing::default(), &Standing::of(&stack));
        // A hand-edited export can hold an id twice, and then the later counts.
        self.shelf(!stack.status.is_busy()).remove(&stack.id);
        self.shelf(stack.status.is_busy()).insert(stack.id, stack);
    }

    fn remove(&mut self, id: StackId) {
        let Some(stack) = self.shelf(self.busy.contains_key(&id)).remove(&id) else { return };
        self.by_age.remove(&(stack.scope.clone(), Reverse(stack.created), id));
        for change_set in stack.change_sets.keys() {
            self.by_change_set.remove(change_set);
        }
        self.reindex(id, (stack.scope.clone(), stack.name.clone()), &Standing::of(&stack), &Standing::default());
    }

    fn reindex(&mut self, id: StackId, name: (Scope, Text), before: &Standing, after: &Standing) {
        let scope = name.0.clone();
        if after.live && !before.live {
            self.by_name.insert(name, id);
            *self.live_counts.entry(scope.clone()).or_default() += 1;
        } else if before.live && !after.live {
            self.by_name.remove(&name);
            match self.live_count(&scope) {
                0 | 1 => self.live_counts.remove(&scope),
                count => self.live_counts.insert(scope.clone(), count - 1),
            };
        }
        if let Some(time) = before.expires {
            self.by_expiry.remove(&(time, id));
        }
        self.by_expiry.extend(after.expires.map(|time| (time, id)));
        for export in before.exports() {
            let key = (scope.clone(), export.clone());
            if self.by_export.get(&key) == Some(&id) {
                self.by_export.remove(&key);
            }
        }
        for export in after.exports() {
            self.by_export.entry((scope.clone(), export.clone())).or_insert(id);
        }
    }

    pub(super) fn shift_deadlines(&mut self, micros: i64) {
        let shift = |time: &mut Time| time.0 = time.0.saturating_add(micros);
        self.expiry_shift = self.expiry_shift.saturating_add(micros);
        for id in self.busy.clone().keys() {
            if let Some(stack) = self.get_mut(*id) {
                stack.shift_deadlines(shift);
            }
        }
    }
}

/// What a baseline holds of the stacks.
#[derive(Serialize, Deserialize)]
struct Records {
    all: Vec<Arc<Stack>>,
    expiry_shift: i64,
}

impl Serialize for Stacks {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Records { all: self.all().cloned().collect(), expiry_shift: self.expiry_shift }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Stacks {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Records { all, expiry_shift } = Records::deserialize(deserializer)?;
        let mut stacks = Stacks { expiry_shift, ..Stacks::default() };
        all.into_iter().for_each(|stack| stacks.insert(stack));
        Ok(stacks)
    }
}

/// What the indexes know of a stack.
#[derive(Default)]
struct Standing {
    live: bool,
    busy: bool,
    expires: Option<Time>,
    outputs: Arc<[Output]>,
}

impl Standing {
    fn of(stack: &Stack) -> Standing {
        Standing {
            live: stack.status != StackStatus::DeleteComplete,
            busy: stack.status.is_busy(),
            expires: stack.expires,
            outputs: stack.outputs.clone(),
        }
    }

    fn exports(&self) -> impl Iterator<Item = &Text> {
        self.outputs.iter().filter(|_| self.live).filter_map(|output| output.export.as_ref())
    }
}
