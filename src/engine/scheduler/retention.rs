//! Lets the oldest of what is over and done go from the present state, so that a server that runs for weeks stays level.
//!
//! It rides on the commits that add to those things, and never makes a commit of its own.

use crate::engine::Tx;
use crate::engine::environment::{Retention, Room};
use crate::engine::operation::change_sets;
use crate::events::{Event, StackEvent, StackId, StackSetEvent, StackSetId, UpkeepEvent};
use crate::state::{AgeQueue, History};

const ASSURED_EVENTS: Room = Room { count: History::ASSURED.0, bytes: History::ASSURED.1 };

impl Room {
    /// The oldest, if there is no room for it. There is always room for the newest.
    fn crowded_out<Id: Ord + Copy>(self, queue: &AgeQueue<Id>) -> Option<Id> {
        let is_crowded = queue.count() > self.count || (queue.weight() > self.bytes && queue.count() > 1);
        is_crowded.then(|| queue.oldest()).flatten().map(|(_, id)| id)
    }
}

pub(super) fn apply(tx: &mut Tx) {
    let (mut stacks, mut sets, mut has_added) = (Vec::new(), Vec::new(), false);
    for event in tx.events() {
        match event {
            Event::Stack { stack, event: StackEvent::StackStatusChanged { status, .. }, .. } if !status.is_busy() => {
                stacks.push(*stack);
            }
            Event::StackSet { set, event: StackSetEvent::StackSetOperationEnded { .. }, .. } => sets.push(*set),
            Event::StackSet { event: StackSetEvent::StackSetDeleted, .. } | Event::TemplateStored { .. } => {
                has_added = true;
            }
            // A snapshot, a restore and an import keep a state just as it is.
            Event::History(_) => return,
            _ => {}
        }
    }
    if has_added || !stacks.is_empty() || !sets.is_empty() {
        for id in stacks {
            forget_operations(tx, id, tx.environment.retention.events);
        }
        sets.into_iter().for_each(|id| forget_set_operations(tx, id));
        forget_server_wide(tx);
    }
}

fn forget_server_wide(tx: &mut Tx) {
    let Retention { deleted_stacks, finished_change_sets, deleted_stack_sets, long_histories, .. } =
        tx.environment.retention;
    while let Some(id) = long_histories.crowded_out(tx.state().stacks.long_histories())
        && forget_operations(tx, id, ASSURED_EVENTS)
    {}
    while let Some(id) = finished_change_sets.crowded_out(tx.state().stacks.finished_change_sets()) {
        change_sets::forget(tx, id);
    }
    while let Some(id) = deleted_stacks.crowded_out(tx.state().stacks.deleted()) {
        // A stack set is about to read from the stack why its instance failed.
        if tx.state().stack_sets.awaiting(id).is_some() && tx.state().stacks.deleted().weight() <= deleted_stacks.bytes
        {
            break;
        }
        tx.record(id, StackEvent::StackExpired);
    }
    while let Some(set) = deleted_stack_sets.crowded_out(tx.state().stack_sets.deleted()) {
        tx.keep_up(UpkeepEvent::StackSetForgotten { set });
    }
    if tx.state().template_sweep.is_due() {
        let (unused, uses) = tx.state().unused_templates();
        tx.keep_up(UpkeepEvent::TemplatesSwept { unused, uses });
    }
}

/// False if there is room for all of them.
fn forget_operations(tx: &mut Tx, stack: StackId, room: Room) -> bool {
    let resting = tx.state().stacks.get(stack).filter(|stack| !stack.status.is_busy());
    let count = resting.map_or(0, |stack| surplus_operations(&stack.history, room));
    if count > 0 {
        tx.keep_up(UpkeepEvent::OperationsForgotten { stack, count });
    }
    count > 0
}

fn surplus_operations(history: &History, room: Room) -> usize {
    if history.entries.len() <= room.count && history.weight <= room.bytes {
        return 0;
    }
    let asked = history.operations.iter().enumerate().rev().filter(|(_, record)| !record.is_rollback());
    let kept = asked.enumerate().take_while(|(newer, (_, record))| {
        let entries = history.entries.len().saturating_sub(record.first_entry);
        let bytes = history.weight.saturating_sub(record.weight_before);
        *newer < History::FEWEST_OPERATIONS || (entries <= room.count / 8 * 7 && bytes <= room.bytes / 8 * 7)
    });
    kept.last().map_or(0, |(_, (older, _))| older)
}

fn forget_set_operations(tx: &mut Tx, id: StackSetId) {
    let Retention { set_operations, set_results, .. } = tx.environment.retention;
    let Some(set) = tx.state().stack_sets.get(id) else { return };
    let (mut operations, mut results) = (set.operations.len(), set.results);
    for record in &set.operations {
        if record.ended.is_none() || operations == 1 || (operations <= set_operations && results <= set_results) {
            break;
        }
        (operations, results) = (operations - 1, results.saturating_sub(record.results.len()));
    }
    let count = set.operations.len() - operations;
    if count > 0 {
        tx.keep_up(UpkeepEvent::SetOperationsForgotten { set: id, count });
    }
}
