//! One stack, and the fold of its life cycle.

mod change_sets;
mod gates;
mod marks;
mod moves;
mod steps;

use std::sync::Arc;
use std::time::Duration;

use imbl::{OrdMap, OrdSet};

pub use self::change_sets::{ChangeSetRecord, ChangeSets, ExecutionStatus};
pub(super) use self::marks::lower_case_lines;
pub use self::steps::Pending;
use super::{Gates, History};
use crate::events::{
    Action, Cost, Definition, Deployment, Document, Hash, Nesting, NewStack, Operation, OperationKind, Output,
    ResourceKey, ResourceStatus, Scope, StackEvent, StackId, StackMarks, StackStatus, Tag, Text, Time,
};

const LISTED_AFTER_DELETION: Duration = Duration::from_secs(90 * 24 * 60 * 60);

#[derive(Clone, Debug, PartialEq)]
pub struct Stack {
    pub id: StackId,
    pub scope: Scope,
    pub name: Text,
    pub arn: Text,
    /// A second name. A deleted stack has none.
    pub alias: Option<Text>,
    pub nesting: Option<Nesting>,
    pub status: StackStatus,
    pub reason: Option<Text>,
    pub created: Time,
    pub updated: Option<Time>,
    pub deleted: Option<Time>,
    /// Only [`super::Stacks::next_expiry`] corrects it for restores.
    pub expires: Option<Time>,
    /// The time of the last event. A root stack's covers its nested stacks.
    pub latest: Time,
    /// A stack in review has none.
    pub deployment: Option<Arc<Deployment>>,
    pub resources: OrdMap<Text, Arc<Slot>>,
    pub outputs: Arc<[Output]>,
    pub imports: Arc<[Text]>,
    /// What a rollback returns to. It lasts from the start of an update until the stack is stable again.
    pub before: Option<Arc<Before>>,
    /// The last one that was asked for, whether or not it has ended.
    pub operation: Option<Arc<Operation>>,
    pub running: Running,
    pub change_sets: ChangeSets,
    pub policy: Option<Text>,
    pub termination_protection: bool,
    pub history: History,
    pub marks: StackMarks,
    /// Only a stack whose running operation has outlasted a commit has one.
    pub pause: Option<Arc<Pause>>,
}

/// What an operation has used of its limits, with those of the nested stacks that it drives.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pause {
    pub cost: Cost,
    /// It has paid for these templates.
    pub templates: OrdSet<Hash>,
    /// How many resources each nested stack has.
    pub nested_resources: OrdMap<StackId, usize>,
    /// It could have gone on at this time, but the commit was full.
    pub postponed: Option<Time>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Before {
    pub deployment: Option<Arc<Deployment>>,
    pub resources: OrdMap<Text, Arc<Slot>>,
    pub outputs: Arc<[Output]>,
    pub imports: Arc<[Text]>,
    /// What the resources held that an update that reverts drift has come to. A deleted one held nothing.
    pub actual: OrdMap<ResourceKey, Option<Document>>,
}

/// How far the current phase has come. Every change of status begins a phase.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Running {
    pub phase: u32,
    pub steps: OrdMap<Text, Arc<Pending>>,
    pub failures: Vec<FailedStep>,
    pub deadline: Option<Time>,
    pub monitoring_until: Option<Time>,
    /// Only a phase that has invoked hooks has them.
    pub gates: Option<Arc<Gates>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FailedStep {
    pub logical_id: Text,
    pub action: Action,
    pub target: Option<ResourceKey>,
}

/// What a stack holds under one logical id.
#[derive(Clone, Debug, PartialEq)]
pub struct Slot {
    pub status: ResourceStatus,
    pub reason: Option<Text>,
    pub time: Time,
    /// The phase in which its last step began.
    pub phase: u32,
    pub current: Instance,
    /// These were replaced, and wait for clean-up.
    pub retired: Vec<Instance>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Instance {
    pub definition: Arc<Definition>,
    /// The stack's tags when the definition was applied.
    pub stack_tags: Arc<[Tag]>,
    /// It is `None` before the resource is made and after it has left the stack.
    pub resource: Option<ResourceKey>,
    pub physical_id: Option<Text>,
    /// Its creation was completed, and no replacement has deleted it.
    pub ready: bool,
}

impl Stack {
    pub(in crate::state) fn new(id: StackId, time: Time, new: &NewStack) -> Stack {
        Stack {
            id,
            arn: Stack::arn_of(&new.scope, &new.name, id).into(),
            scope: new.scope.clone(),
            name: new.name.clone(),
            alias: None,
            nesting: new.nesting,
            status: StackStatus::ReviewInProgress,
            reason: None,
            created: time,
            updated: None,
            deleted: None,
            expires: None,
            latest: time,
            deployment: None,
            resources: OrdMap::new(),
            outputs: Arc::default(),
            imports: Arc::default(),
            before: None,
            operation: None,
            running: Running::default(),
            change_sets: ChangeSets::default(),
            policy: None,
            termination_protection: false,
            history: History::default(),
            marks: StackMarks::default(),
            pause: None,
        }
    }

    pub fn arn_of(scope: &Scope, name: &str, id: StackId) -> String {
        scope.arn("cloudformation", format_args!("stack/{name}/{id}"))
    }

    /// Whether this is its name, its alias or its ARN.
    pub fn goes_by(&self, name: &str) -> bool {
        *self.name == *name || *self.arn == *name || self.alias.as_deref() == Some(name)
    }

    pub fn root(&self) -> StackId {
        self.nesting.map_or(self.id, |nesting| nesting.root)
    }

    pub fn tags(&self) -> Arc<[Tag]> {
        self.deployment.as_ref().map(|deployment| deployment.tags.clone()).unwrap_or_default()
    }

    /// Whether its last operation is part of its parent's. A user can also update a nested stack by itself.
    pub fn is_driven(&self) -> bool {
        self.operation.as_ref().is_some_and(|operation| operation.options.nested)
    }

    /// The server's address as the client of its last operation knows it.
    pub fn base_url(&self) -> Text {
        self.operation.as_ref().map(|operation| operation.options.base_url.clone()).unwrap_or_default()
    }

    /// During an update a stack holds on to both its old imports and its new ones.
    pub fn is_importing(&self, export: &str) -> bool {
        let earlier = self.before.iter().flat_map(|before| before.imports.iter());
        self.imports.iter().chain(earlier).any(|import| &**import == export)
    }

    pub fn next_deadline(&self) -> Option<Time> {
        let steps = self.running.steps.values().filter_map(|pending| pending.next_deadline());
        steps.chain(self.own_deadlines()).min()
    }

    /// Gives the deadlines that are not a step's.
    pub(in crate::state) fn own_deadlines(&self) -> impl Iterator<Item = Time> {
        let postponed = self.pause.as_ref().and_then(|pause| pause.postponed);
        [self.running.deadline, self.running.monitoring_until, postponed].into_iter().flatten()
    }

    pub(in crate::state) fn shift_deadlines(&mut self, shift: impl Fn(&mut Time) + Copy) {
        let Running { steps, deadline, monitoring_until, .. } = &mut self.running;
        [deadline, monitoring_until].into_iter().flatten().for_each(shift);
        self.pause.iter_mut().flat_map(|pause| &mut Arc::make_mut(pause).postponed).for_each(shift);
        for logical_id in steps.clone().keys() {
            if let Some(pending) = steps.get_mut(logical_id).map(Arc::make_mut) {
                [&mut pending.step.due, &mut pending.deadline].into_iter().flatten().for_each(shift);
            }
        }
    }

    pub(in crate::state) fn apply(&mut self, time: Time, event: &StackEvent) {
        self.latest = time;
        match event {
            StackEvent::StackStatusChanged { status, reason } => self.change_status(time, *status, reason),
            StackEvent::StackPolicySet { body } => self.policy = Some(body.clone()),
            StackEvent::StackTagged { tags } => {
                if let Some(deployment) = &mut self.deployment {
                    Arc::make_mut(deployment).tags = tags.clone();
                }
            }
            StackEvent::TerminationProtectionSet { enabled } => self.termination_protection = *enabled,
            StackEvent::OperationStarted(operation) => self.start(time, operation),
            StackEvent::RollbackStarted { id, token } => self.history.begin_rollback(*id, token.as_deref(), time),
            StackEvent::MonitoringStarted { until } => self.running.monitoring_until = Some(*until),
            StackEvent::OutputsPublished { outputs } => self.outputs = outputs.clone(),
            StackEvent::ChangeSetCreated(change_set) => self.add_change_set(time, change_set),
            StackEvent::ChangeSetExecuted { id } => self.execute_change_set(*id),
            StackEvent::MistakesFound(mistakes) => self.history.note_mistakes(&mistakes.found),
            StackEvent::HookReported { gate, report } => self.take_hook_report(time, gate, report),
            StackEvent::HooksConcluded { gate, failure } => self.conclude_hooks(time, gate, failure),
            StackEvent::TextsMarked(marks) => self.marks.add(marks),
            StackEvent::ChangeSetDeleted { id } => self.change_sets.remove(*id),
            StackEvent::StackMoved { nesting } => self.nesting = *nesting,
            StackEvent::AliasSet { alias } => self.alias = alias.clone(),
            StackEvent::ResourceMovedOut { logical_id, to } => self.move_out(time, logical_id, to),
            StackEvent::ResourceMovedIn { logical_id, arrival } => self.move_in(time, logical_id, arrival),
            StackEvent::ResourceMoveFailed { logical_id, reason } => self.fail_move(time, logical_id, reason),
            StackEvent::StackCreated(_)
            | StackEvent::StackExpired
            | StackEvent::DriftDetected(_)
            | StackEvent::CustomResourceSimulated { .. } => {}
            StackEvent::ResourceSimulated { logical_id, reason } => self.note_simulation(time, logical_id, reason),
            StackEvent::StepStarted { logical_id, step } => self.start_step(time, logical_id, step),
            StackEvent::ResourceAttached { logical_id, resource, physical_id } => {
                self.attach(time, logical_id, *resource, physical_id);
            }
            StackEvent::StepWaiting { logical_id, wait, deadline } => self.update_pending(logical_id, |pending| {
                (pending.wait, pending.deadline) = (Some(*wait), *deadline);
            }),
            StackEvent::StepDelayEnded { logical_id } => {
                self.update_pending(logical_id, |pending| pending.step.due = None)
            }
            StackEvent::StepCompleted { logical_id } => self.complete_step(time, logical_id),
            StackEvent::StepFailed { logical_id, reason } => self.fail_step(time, logical_id, reason),
            StackEvent::StepSkipped { logical_id } => self.skip_step(time, logical_id),
            StackEvent::ResourceRedefined { logical_id, definition } => {
                if let Some(slot) = self.resources.get_mut(logical_id) {
                    Arc::make_mut(slot).current.definition = definition.clone();
                }
            }
            StackEvent::ActualStateNoted { resource, properties, .. } => {
                if let Some(before) = &mut self.before {
                    Arc::make_mut(before).actual.insert(*resource, properties.as_deref().cloned());
                }
            }
            StackEvent::ReplacedResourceDeleted { logical_id } => self.note_deletion(time, logical_id),
            StackEvent::ResourceRevised { logical_id, physical_id } => self.revise(logical_id, physical_id),
            StackEvent::ResourceReconnected { logical_id, resource } => self.reconnect(logical_id, *resource),
            StackEvent::ConfigurationCompleted { logical_id } => self.note_configured(time, logical_id.as_ref()),
            StackEvent::ReplacedResourceDropped { logical_id, resource } => self.let_go(logical_id, Some(*resource)),
            StackEvent::ResourceAbandoned { logical_id, resource } => self.let_go(logical_id, *resource),
            StackEvent::ResourceSignalled { logical_id, handle: None, signal } => {
                self.take_signal(time, logical_id, signal)
            }
            StackEvent::ResourceSignalled { handle: Some(_), .. } => {}
            StackEvent::CallRequested { logical_id, id, call } => {
                self.update_pending(logical_id, |pending| {
                    (pending.call, pending.answer) = (Some((*id, call.clone())), None)
                });
            }
            StackEvent::CallAnswered { logical_id, id, answer } => {
                self.update_pending(logical_id, |pending| pending.take_answer(*id, answer));
            }
            StackEvent::CustomResourceReplied { logical_id, body } => {
                self.update_pending(logical_id, |pending| pending.reply = Some(body.clone()));
            }
        }
    }

    fn start(&mut self, time: Time, operation: &Arc<Operation>) {
        self.history.begin(operation, time);
        (self.operation, self.pause) = (Some(operation.clone()), None);
        let Some(deployment) = &operation.deployment else { return };
        if self.status.is_stable() || operation.kind == OperationKind::Import {
            self.before = Some(Arc::new(Before {
                deployment: self.deployment.clone(),
                resources: self.resources.clone(),
                outputs: self.outputs.clone(),
                imports: self.imports.clone(),
                actual: OrdMap::new(),
            }));
        }
        if operation.kind != OperationKind::Create || operation.options.change_set.is_some() {
            self.updated = Some(time);
        }
        self.deployment = Some(deployment.clone());
        self.imports = operation.imports.clone();
        self.outdate_change_sets();
    }

    fn change_status(&mut self, time: Time, status: StackStatus, reason: &Option<Text>) {
        use StackStatus::{
            CreateInProgress, DeleteComplete, DeleteInProgress, ImportRollbackInProgress, RollbackComplete,
            RollbackInProgress, UpdateFailed, UpdateRollbackFailed, UpdateRollbackInProgress,
        };
        (self.status, self.reason) = (status, reason.clone());
        self.history.note_stack(time, status, reason);
        let deadline = self.operation.as_ref().and_then(|operation| operation.deadline);
        let deadline = deadline.filter(|_| status == CreateInProgress);
        self.running = Running { phase: self.running.phase + 1, deadline, ..Running::default() };
        match status {
            RollbackInProgress | DeleteInProgress => self.deleted = Some(time),
            RollbackComplete => self.imports = Arc::default(),
            DeleteComplete => {
                self.expires = Some(time + LISTED_AFTER_DELETION);
                (self.imports, self.before, self.alias) = (Arc::default(), None, None);
                self.outdate_change_sets();
            }
            UpdateRollbackInProgress | ImportRollbackInProgress => {
                if let Some(before) = &self.before {
                    // A rollback has a deployment of its own if the stack's parent has given it new ids.
                    let rollback = self.operation.as_ref().filter(|it| it.kind == OperationKind::Rollback);
                    let revised = rollback.and_then(|operation| operation.deployment.clone());
                    self.deployment = revised.or(before.deployment.clone()).or(self.deployment.take());
                    (self.outputs, self.imports) = (before.outputs.clone(), before.imports.clone());
                }
            }
            _ if status.is_stable() => (self.before, self.deleted) = (None, None),
            UpdateFailed | UpdateRollbackFailed => self.deleted = None,
            _ => {}
        }
        if !status.is_busy() {
            self.end_change_set_execution();
            self.pause = None;
        }
    }
}
