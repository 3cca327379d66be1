//! A stack's history, cut into the operations that its user asked for.

use std::ops::Range;
use std::sync::Arc;

use crate::engine::operation::USER_INITIATED;
use crate::events::{Deployment, HookReport, Mistake, ResourceStatus, StackStatus, Text};
use crate::state::{Entry, Stack, Subject};

/// What a user asked of a stack, with any rollback that followed.
pub struct Episode<'a> {
    pub stack: &'a Stack,
    entries: Range<usize>,
    /// What the stack was before, and what it was to become.
    pub deployments: [Option<&'a Arc<Deployment>>; 2],
}

/// An event of a resource, with its place in the history.
pub type Happening<'a> = (usize, &'a Entry, &'a Subject, ResourceStatus);

impl<'a> Episode<'a> {
    /// Gives the stack's episodes, newest first.
    pub fn all(stack: &'a Stack) -> Vec<Episode<'a>> {
        let mut stable = stack.history.forgotten.as_ref().and_then(|forgotten| forgotten.deployment.as_ref());
        let mut episodes = Vec::<Episode>::new();
        for record in stack.history.operations.iter() {
            if record.is_rollback() {
                stable = record.deployment.as_ref().or(stable);
                continue;
            }
            if let Some(last) = episodes.last_mut() {
                last.entries.end = record.first_entry;
                stable = if last.has_succeeded() { last.deployments[1].or(stable) } else { stable };
            }
            episodes.push(Episode {
                stack,
                entries: record.first_entry..stack.history.entries.len(),
                deployments: [stable, record.deployment.as_ref()],
            });
        }
        episodes.reverse();
        episodes
    }

    pub fn entries(&self) -> impl DoubleEndedIterator<Item = (usize, &'a Entry)> + use<'a> {
        let entries = &self.stack.history.entries;
        self.entries.clone().map(|index| (index, &entries[index]))
    }

    pub fn has_succeeded(&self) -> bool {
        self.entries().next_back().and_then(|(_, entry)| entry.stack_status()).is_some_and(StackStatus::is_success)
    }

    pub fn happenings(&self) -> impl Iterator<Item = Happening<'a>> + use<'a> {
        let history = &self.stack.history;
        self.entries().filter_map(|(index, entry)| {
            history.resource(entry).map(|(subject, status)| (index, entry, subject, status))
        })
    }

    /// What hooks have said, with the logical id of their target unless that is the stack.
    pub fn hooks(&self) -> impl Iterator<Item = (Option<&'a str>, &'a HookReport)> + use<'a> {
        let history = &self.stack.history;
        self.entries().filter_map(|(_, entry)| {
            Some((history.resource(entry).map(|(subject, _)| &*subject.logical_id), entry.hook()?))
        })
    }

    /// The resources that a refactor has moved, each with the words for where it went or came from.
    pub fn moves(&self) -> impl Iterator<Item = (&'a Text, &'a str)> + use<'a> {
        self.happenings().filter_map(|(_, entry, subject, _)| Some((&subject.logical_id, entry.movement()?)))
    }

    pub fn failed_validations(&self) -> Vec<&'a Mistake> {
        self.entries().flat_map(|(_, entry)| entry.mistakes()).filter(|mistake| mistake.fails_validation()).collect()
    }

    /// The first failure of each phase, past the siblings that it cancelled.
    pub fn failures(&self) -> Vec<Happening<'a>> {
        let (mut found, mut is_phase_explained) = (Vec::new(), false);
        for (index, entry) in self.entries() {
            match self.stack.history.resource(entry) {
                None => is_phase_explained = false,
                Some((subject, status)) if status.is_failure() && !is_phase_explained && !is_cancellation(entry) => {
                    found.push((index, entry, subject, status));
                    is_phase_explained = true;
                }
                Some(_) => {}
            }
        }
        found
    }

    /// Whether a rollback that followed a failure was running at this place in the history.
    pub fn was_rolling_back(&self, place: usize) -> bool {
        let earlier = self.entries().take_while(|(index, _)| *index < place);
        let mut statuses = earlier.filter_map(|(_, entry)| entry.stack_status()).skip(1);
        statuses.any(|status| matches!(status, StackStatus::RollbackInProgress | StackStatus::UpdateRollbackInProgress))
    }

    /// The reason of the status with which the stack gave up, when no resource is to blame.
    pub fn own_reason(&self) -> Option<&'a str> {
        let mut statuses = self.entries().filter(|(_, entry)| entry.stack_status().is_some());
        let first = statuses.next()?.1.stack_status();
        let reason = statuses.find(|(_, entry)| entry.stack_status() != first)?.1.reason.as_deref()?;
        let is_cancelled = reason == USER_INITIATED;
        Some(if is_cancelled { "The operation was cancelled." } else { reason })
            .filter(|reason| !reason.starts_with("The following resource(s)"))
    }
}

pub fn is_cancellation(entry: &Entry) -> bool {
    entry.reason.as_ref().is_some_and(|reason| reason.starts_with("Resource ") && reason.ends_with(" cancelled"))
}
