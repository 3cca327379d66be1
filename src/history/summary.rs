//! Commits as `cumulog log` shows them. No payload is passed on, and the texts that are have their secrets masked.

use std::cell::LazyCell;
use std::ops::Deref;
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::secrets::{Mask, Masks};
use crate::events::*;
use crate::log::Timeline;
use crate::state::{Stack, State};

/// A page ends with the commit that takes it past this many, whether or not they pass the filter.
const EVENTS_PER_PAGE: usize = 20_000;
/// Most events have one of these reasons, which are not worth making a mask for.
const STOCK_REASONS: [&str; 2] = ["User Initiated", "Resource creation Initiated"];

#[derive(Serialize, Deserialize)]
pub struct Page {
    pub commits: Vec<CommitSummary>,
    /// The next page is the one after this commit.
    pub last: CommitNumber,
    pub head: CommitNumber,
}

#[derive(Serialize, Deserialize)]
pub struct CommitSummary {
    pub number: CommitNumber,
    pub parent: CommitNumber,
    pub time: String,
    pub action: Text,
    pub request_id: Uuid,
    pub account: String,
    pub region: Region,
    pub events: Vec<EventSummary>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct EventSummary {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stack: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource: Option<Text>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Such as the name of a snapshot or a change set, or the key of an object.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

/// Up to `limit` commits. `stack` is a name or an ARN, and keeps only the events of that stack and its nested ones.
pub fn page(timeline: &Timeline, after: CommitNumber, stack: Option<&str>, limit: usize) -> Result<Page> {
    let mut page = Page { commits: Vec::new(), last: after, head: timeline.head() };
    // Events name things by id, so the state is folded alongside.
    let (mut state, mut scanned) = (Arc::<State>::default(), 0);
    // A fault may be older than the secret that it quotes.
    let present = LazyCell::new(|| Mask::of_states([&*timeline.state]));
    for commit in timeline.commits_after(after) {
        if page.commits.len() >= limit || scanned >= EVENTS_PER_PAGE {
            break;
        }
        let commit = commit?;
        if commit.events.first() == Some(&Event::History(HistoryEvent::BaselineLoaded)) {
            state = timeline.state_at(commit.number)?;
        } else if state.commit != commit.parent {
            state = timeline.state_at(commit.parent)?;
        }
        let folding = Arc::make_mut(&mut state);
        let events = commit.events.iter().filter_map(|event| Some((event, summarise(folding, event, stack)?)));
        let events = masked(events.collect(), folding, &present);
        if folding.commit == commit.number {
            // The baseline's commit was in it already, and has now been applied twice.
            state = timeline.state_at(commit.number)?;
        } else {
            folding.end_commit(&commit);
        }
        (page.last, scanned) = (commit.number, scanned + commit.events.len());
        if !events.is_empty() {
            let Cause { request_id, action, scope: Scope { account, region }, time, .. } = commit.cause.clone();
            let (number, parent, time, account) = (commit.number, commit.parent, time.to_string(), account.to_string());
            page.commits.push(CommitSummary { number, parent, time, action, request_id, account, region, events });
        }
    }
    Ok(page)
}

/// `state` is the one after the events.
fn masked(
    events: Vec<(&Event, EventSummary)>,
    state: &State,
    present: &impl Deref<Target = Mask>,
) -> Vec<EventSummary> {
    let mut masks = Masks::new(state);
    let mask = |(event, mut summary): (&Event, EventSummary)| {
        match (event, &summary.reason) {
            (Event::Stack { stack, .. }, Some(reason)) if !STOCK_REASONS.contains(&reason.as_str()) => {
                summary.reason = state.stacks.get(*stack).map(|stack| masks.of_stack(stack).text(reason));
            }
            (Event::Control(ControlEvent::FaultAdded { fault, .. }), _) => {
                summary.detail = Some(format!("{} of {}", fault.on, present.text(&fault.resource)));
            }
            _ => {}
        }
        summary
    };
    events.into_iter().map(mask).collect()
}

/// Also applies the event.
fn summarise(state: &mut State, event: &Event, wanted: Option<&str>) -> Option<EventSummary> {
    let resource_in = |state: &State| state.inventory.get(resource_of(event)?).cloned();
    let entries_in = |state: &State, id| state.stacks.get(id).map_or(0, |stack| stack.history.entries.len());
    let resource = resource_in(state);
    let before = match event {
        Event::Stack { stack, event: StackEvent::StackExpired, .. } => (0, state.stacks.get(*stack).cloned()),
        Event::Stack { stack, .. } => (entries_in(state, *stack), None),
        _ => (0, None),
    };
    state.apply(event);
    let ((entries, expired), resource) = (before, resource_in(state).or(resource));
    let origin = resource.as_ref().and_then(|resource| resource.origin.as_ref());
    let id = if let Event::Stack { stack, .. } = event { Some(*stack) } else { origin.map(|origin| origin.stack) };
    let stack = id.and_then(|id| state.stacks.get(id)).or(expired.as_ref());
    if wanted.is_some_and(|wanted| !stack.is_some_and(|stack| belongs_to(state, stack, wanted))) {
        return None;
    }

    let mut summary = EventSummary { name: event.name().to_owned(), detail: detail(event), ..Default::default() };
    if let Event::StackSet { set, event, .. } = event {
        describe_set_event(&mut summary, state.stack_sets.get(*set).map_or("", |set| &set.name), event);
    }
    summary.stack = stack.map(|stack| stack.name.clone());
    if let Some(resource) = &resource {
        summary.resource = Some(origin.map_or(&resource.physical_id, |origin| &origin.logical_id).clone());
        summary.detail.get_or_insert_with(|| resource.type_name.to_string());
    }
    if let (Event::Stack { event, .. }, Some(stack)) = (event, stack) {
        summary.resource = logical_id(event).cloned();
        if let Some(entry) = stack.history.entries.last().filter(|_| stack.history.entries.len() > entries) {
            let of_resource = stack.history.resource(entry).map(|(_, status)| status.to_string());
            summary.status = of_resource.or(entry.stack_status().map(|status| status.to_string()));
            summary.reason = entry.reason.as_deref().map(str::to_owned);
        }
    }
    Some(summary)
}

/// An instance's reason is left out: it may quote a secret, and the events of its stack give it.
fn describe_set_event(summary: &mut EventSummary, set: &str, event: &StackSetEvent) {
    use StackSetEvent::*;
    summary.status = match event {
        StackSetOperationEnded { status, .. } => Some(status.to_string()),
        StackInstance { event: InstanceEvent::InstanceEnded { outcome, .. }, .. } => Some(outcome.to_string()),
        _ => None,
    };
    summary.detail = Some(match event {
        StackSetOperationQueued(operation) => format!("{set} {} {}", operation.action, operation.id),
        StackInstance { target, .. } => format!("{set} {} {}", target.account, target.region),
        _ => set.to_owned(),
    });
}

fn belongs_to(state: &State, stack: &Stack, wanted: &str) -> bool {
    let parent = |stack: &&Stack| state.stacks.get(stack.nesting?.parent).map(|parent| &**parent);
    // An imported state could hold a cycle.
    let mut line = std::iter::successors(Some(stack), parent).take(64);
    line.any(|stack| &*stack.name == wanted || &*stack.arn == wanted)
}

fn resource_of(event: &Event) -> Option<ResourceKey> {
    use InventoryEvent::*;
    match event {
        Event::Inventory(ResourceCreated(resource)) => Some(resource.key),
        Event::Inventory(ResourceUpdated(update)) => Some(update.key),
        Event::Inventory(
            ResourceDeleted { key }
            | ResourceReleased { key }
            | ResourceAdopted { key, .. }
            | AlarmStateSet { key, .. },
        )
        | Event::Content { resource: key, .. } => Some(*key),
        _ => None,
    }
}

fn logical_id(event: &StackEvent) -> Option<&Text> {
    use StackEvent::*;
    match event {
        StepStarted { logical_id, .. }
        | ResourceAttached { logical_id, .. }
        | StepWaiting { logical_id, .. }
        | StepDelayEnded { logical_id }
        | StepCompleted { logical_id }
        | StepFailed { logical_id, .. }
        | StepSkipped { logical_id }
        | ResourceRedefined { logical_id, .. }
        | ResourceAbandoned { logical_id, .. }
        | ResourceSignalled { logical_id, .. }
        | CallRequested { logical_id, .. }
        | CallAnswered { logical_id, .. }
        | CustomResourceReplied { logical_id, .. }
        | CustomResourceSimulated { logical_id } => Some(logical_id),
        _ => None,
    }
}

fn detail(event: &Event) -> Option<String> {
    use HistoryEvent::*;
    Some(match event {
        Event::History(SnapshotSaved { name } | SnapshotDeleted { name } | StateRestored { snapshot: Some(name) }) => {
            name.to_string()
        }
        Event::Stack { event: StackEvent::OperationStarted(operation), .. } => operation.kind.to_string(),
        Event::Stack { event: StackEvent::ChangeSetCreated(change_set), .. } => change_set.name.to_string(),
        Event::Stack { event: StackEvent::DriftDetected(check), .. } => check.status.to_string(),
        Event::ResourceRequested(request) => format!("{} of {}", request.operation, request.type_name),
        Event::Control(ControlEvent::ClockAdvanced { by }) => humantime::format_duration(*by).to_string(),
        Event::Content { event: ContentEvent::ObjectStored(object), .. } => object.key.to_string(),
        Event::Content { event: ContentEvent::ObjectRemoved { key, .. }, .. } => key.to_string(),
        _ => return None,
    })
}
