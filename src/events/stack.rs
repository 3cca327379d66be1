use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr};

use super::{
    Answer, Arrival, Call, CallId, ChangeSet, ChangeSetId, Definition, Deployment, DeploymentConfig, Document,
    DriftCheck, Gate, HookReport, Json, Mistakes, OnFailure, OperationId, Output, ResourceKey, Scope, StackId,
    StackMarks, StackStatus, Tag, Text, Time, Token, is_default,
};

#[derive(Clone, Debug, PartialEq, IntoStaticStr, Serialize, Deserialize)]
pub enum StackEvent {
    StackCreated(Box<NewStack>),
    StackStatusChanged {
        status: StackStatus,
        reason: Option<Text>,
    },
    /// A deleted stack has been listed for as long as AWS lists one, or newer ones have crowded it out.
    StackExpired,
    StackPolicySet {
        body: Text,
    },
    StackTagged {
        tags: Arc<[Tag]>,
    },
    TerminationProtectionSet {
        enabled: bool,
    },
    /// Followed by the status that the operation begins in.
    OperationStarted(Arc<Operation>),
    /// The running operation has failed or was cancelled, and is being undone under a new id.
    RollbackStarted {
        id: OperationId,
        token: Option<Box<Token>>,
    },
    /// Every resource is deployed, and the rollback triggers are still being watched.
    MonitoringStarted {
        until: Time,
    },
    OutputsPublished {
        outputs: Arc<[Output]>,
    },

    StepStarted {
        logical_id: Text,
        step: Box<Step>,
    },
    /// The step has made a physical resource, which takes the place of any earlier one.
    ResourceAttached {
        logical_id: Text,
        resource: ResourceKey,
        physical_id: Text,
    },
    StepWaiting {
        logical_id: Text,
        wait: Wait,
        deadline: Option<Time>,
    },
    /// The step is due, and still waits for something else.
    StepDelayEnded {
        logical_id: Text,
    },
    StepCompleted {
        logical_id: Text,
    },
    StepFailed {
        logical_id: Text,
        reason: Text,
    },
    /// A failed resource is taken as rolled back, at the user's word.
    StepSkipped {
        logical_id: Text,
    },
    /// A change that the resource itself does not see, such as a new `DependsOn`.
    ResourceRedefined {
        logical_id: Text,
        definition: Arc<Definition>,
    },
    /// Clean-up has given up on deleting it.
    ResourceAbandoned {
        logical_id: Text,
        resource: Option<ResourceKey>,
    },
    /// `handle` is set when the signal came to the URL of a wait condition handle.
    ResourceSignalled {
        logical_id: Text,
        handle: Option<ResourceKey>,
        signal: Arc<Signal>,
    },

    /// A step needs something from outside. A later request for the same step outdates an unanswered one.
    CallRequested {
        logical_id: Text,
        id: CallId,
        call: Arc<Call>,
    },
    CallAnswered {
        logical_id: Text,
        id: CallId,
        answer: Arc<Answer>,
    },
    CustomResourceReplied {
        logical_id: Text,
        body: Text,
    },
    /// No handler was called for this step.
    CustomResourceSimulated {
        logical_id: Text,
    },

    ChangeSetCreated(Arc<ChangeSet>),
    ChangeSetExecuted {
        id: ChangeSetId,
    },
    ChangeSetDeleted {
        id: ChangeSetId,
    },

    DriftDetected(Arc<DriftCheck>),
    /// Another stack has imported this one, or has undone that.
    StackMoved {
        nesting: Option<Nesting>,
    },
    /// Precedes an event that holds marked texts and has no place for their marks.
    TextsMarked(Box<Json<StackMarks>>),
    /// Says more about the last event that the stack shows.
    MistakesFound(Json<Mistakes>),
    /// A step has deleted the resource that it replaces. A rollback has to make it again.
    ReplacedResourceDeleted {
        logical_id: Text,
    },
    /// The stack lets go of a replaced resource that is already gone, and shows no event for it.
    ReplacedResourceDropped {
        logical_id: Text,
        resource: ResourceKey,
    },
    /// A hook has begun or ended. The first report closes the gate.
    HookReported {
        gate: Box<Gate>,
        report: Arc<HookReport>,
    },
    /// All the hooks at the gate have ended. A failure is followed by that of the step or the stack.
    HooksConcluded {
        gate: Box<Gate>,
        failure: Option<Text>,
    },

    /// A refactor takes the resource from the stack. `to` is its new place, as `stack/LogicalId`.
    ResourceMovedOut {
        logical_id: Text,
        to: Text,
    },
    ResourceMovedIn {
        logical_id: Text,
        arrival: Box<Arrival>,
    },
    /// A fault has struck the move, so the refactor rolls back.
    ResourceMoveFailed {
        logical_id: Text,
        reason: Text,
    },
    /// With none, the alias is removed.
    AliasSet {
        alias: Option<Text>,
    },
    /// What a resource held before an update that reverts drift came to it, for a rollback. A deleted one held nothing.
    ActualStateNoted {
        logical_id: Text,
        resource: ResourceKey,
        properties: Option<Box<Document>>,
    },
    /// The server has a backend, which does not make this resource.
    ResourceSimulated {
        logical_id: Text,
        reason: Text,
    },
    /// The step's update in place has given the resource another id.
    ResourceRevised {
        logical_id: Text,
        physical_id: Text,
    },
    /// A new resource exists and has yet to stabilize. With no logical id, that is all that the stack waits for.
    ConfigurationCompleted {
        logical_id: Option<Text>,
    },
    /// The resource was deleted outside the stack, and this one has since been made with its physical id.
    ResourceReconnected {
        logical_id: Text,
        resource: ResourceKey,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NewStack {
    pub scope: Scope,
    pub name: Text,
    pub nesting: Option<Nesting>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Nesting {
    pub parent: StackId,
    pub root: StackId,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Operation {
    pub id: OperationId,
    pub kind: OperationKind,
    pub token: Option<Token>,
    /// What the stack is to become. A deletion has none, and a rollback only if a parent stack has new ids for it.
    pub deployment: Option<Arc<Deployment>>,
    /// The exports that the deployment reads.
    pub imports: Arc<[Text]>,
    pub deadline: Option<Time>,
    pub options: Json<Options>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize)]
pub enum OperationKind {
    Create,
    Update,
    Import,
    Delete,
    Rollback,
    ContinueRollback,
}

/// Request fields that hold for one operation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// The parent stack's operation drives this one.
    #[serde(skip_serializing_if = "is_default")]
    pub nested: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub change_set: Option<ChangeSetId>,
    #[serde(skip_serializing_if = "is_default")]
    pub on_failure: Option<OnFailure>,
    #[serde(skip_serializing_if = "is_default")]
    pub disable_rollback: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub retain_except_on_create: Option<bool>,
    #[serde(skip_serializing_if = "is_default")]
    pub deployment_config: Option<DeploymentConfig>,
    /// The update compares its template with the actual state of each resource.
    #[serde(skip_serializing_if = "is_default")]
    pub reverts_drift: bool,
    /// The stack policy that this update must obey.
    #[serde(skip_serializing_if = "is_default")]
    pub policy: Option<Text>,
    /// A deletion that is part of rolling back the operation that made the stack.
    #[serde(skip_serializing_if = "is_default")]
    pub undoes_creation: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub retain_resources: Vec<Text>,
    #[serde(skip_serializing_if = "is_default")]
    pub deletion_mode: Option<DeletionMode>,
    /// The server's address as the client knows it, for the URLs that handlers and signals call back.
    #[serde(skip_serializing_if = "is_default")]
    pub base_url: Text,
}

impl Options {
    /// A failure leaves the stack as it is.
    pub fn preserves_failures(&self) -> bool {
        self.disable_rollback || self.on_failure == Some(OnFailure::DoNothing)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum DeletionMode {
    Standard,
    ForceDeleteStack,
}

/// One thing that an operation does to one resource.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub action: Action,
    /// What the resource is to become. A removal has none.
    pub definition: Option<Arc<Definition>>,
    /// The physical resource that a removal is about, or that a revert brings back.
    pub target: Option<ResourceKey>,
    /// The step ends no earlier than this.
    pub due: Option<Time>,
    /// A fault has matched: the step does nothing, and fails with this reason when it is due.
    pub fault: Option<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize, Deserialize)]
pub enum Action {
    Create,
    Update,
    Replace,
    /// The step undoes a replacement.
    Revert,
    Delete,
    /// Leaves the stack and stays in the inventory.
    Retain,
    /// Lets a nested stack do the clean-up that it has held back.
    CleanUpChild,
    Import,
    /// The step undoes an import.
    Release,
    /// A replacement that deletes before it creates.
    Recreate,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Wait {
    /// The step waits for `needed` successes among `expected` signals, which come to the resource or to a handle.
    Signals { expected: u32, needed: u32, handle: Option<ResourceKey> },
    /// The step waits for a custom resource's handler.
    Reply,
    /// The step waits for a nested stack.
    Child,
    /// The step waits for its stack set. It has begun so many of its stages, the last with this operation.
    StackSet { stages: u32, operation: Option<OperationId> },
    /// The step waits for the backend's answer.
    Backend,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signal {
    pub unique_id: Text,
    pub success: bool,
    pub data: Text,
    pub reason: Text,
}
