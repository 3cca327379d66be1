//! A state on its own, without the events that led to it.
//!
//! A baseline is [`State`] through serde, so a new projection joins by being a field. It stores records and leaves
//! out indexes. `migrations/` pins every field and variant of its JSON.

use std::collections::BTreeSet;

use super::{Stack, State};
use crate::events::{ControlEvent, Deployment, Event, Hash, Time};

/// No server counts this far, and from here no counter can overflow.
const HIGHEST_COUNT: u64 = 1 << 62;

impl State {
    /// For a state from elsewhere: a counter that would hand out a number that is in use, or run out.
    pub fn unsound_counter(&self) -> Option<&'static str> {
        let (last_key, highest_key) = self.inventory.key_counts();
        let highest_fault = self.control.faults.get_max().map_or(0, |(id, _)| id.0);
        let counters = [("resources", last_key, highest_key), ("faults", self.control.last_fault.0, highest_fault)];
        let unsound = counters.into_iter().find(|(_, last, highest)| !(*highest..=HIGHEST_COUNT).contains(last));
        unsound.map(|(name, ..)| name)
    }

    /// Without the templates that nothing refers to any more.
    pub fn pruned(&self) -> State {
        // No `..` here: whoever adds a projection has to say whether it refers to templates.
        let State {
            stacks,
            stack_sets,
            commit: _,
            time: _,
            inventory: _,
            contents: _,
            templates: _,
            control: _,
            drift: _,
            resource_requests: _,
        } = self;
        let deployments = stacks.all().flat_map(|stack| stack.deployments());
        let mut used: BTreeSet<Hash> = deployments.flat_map(|it| [it.template, it.effective_template()]).collect();
        used.extend(stack_sets.all().flat_map(|set| set.definitions()).map(|definition| definition.template));
        let mut pruned = self.clone();
        for unused in self.templates.keys().filter(|hash| !used.contains(hash)) {
            pruned.templates.remove(unused);
        }
        pruned
    }

    /// The event after which waiting operations have as long left at `now` as they had in this state.
    pub fn shift_to(&self, now: Time) -> Event {
        Event::Control(ControlEvent::DeadlinesShifted { micros: now.0.saturating_sub(self.time.0) })
    }
}

impl Stack {
    /// Every deployment that the stack still refers to.
    pub fn deployments(&self) -> impl Iterator<Item = &Deployment> {
        let before = self.before.as_ref().and_then(|before| before.deployment.as_ref());
        let wanted = self.history.operations.iter().filter_map(|operation| operation.deployment.as_ref());
        let proposed = self.change_sets.values().map(|record| &record.change_set.deployment);
        self.deployment.iter().chain(before).chain(wanted).chain(proposed).map(|deployment| &**deployment)
    }
}
