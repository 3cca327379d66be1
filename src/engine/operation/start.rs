//! How a stack comes to exist, and how an operation begins on it.

use std::sync::Arc;
use std::time::Duration;

use super::step::cancel_steps;
use super::{USER_INITIATED, deploy, exports, fail, fail_validation, gates, set_status};
use crate::engine::inventory::reconnection::reconnect;
use crate::engine::plan::Preview;
use crate::engine::target::Target;
use crate::engine::{Refusal, Tx, over_limit};
use crate::events::{
    Deployment, Json, Mistake, Nesting, NewStack, Operation, OperationId, OperationKind, Options, StackEvent, StackId,
    StackStatus, Text, Token,
};
use crate::state::Stack;

pub const MOST_STACKS: usize = 2000;

pub fn not_updatable(stack: &Stack) -> Refusal {
    Refusal::validation(format!("Stack:{} is in {} state and can not be updated.", stack.arn, stack.status))
}

/// Does nothing for a stack that is already there, in review.
pub fn bring_into_being(tx: &mut Tx, target: &Target, nesting: Option<Nesting>) -> Result<(), Refusal> {
    if tx.state().stacks.get(target.id).is_some() {
        return Ok(());
    }
    if tx.state().stacks.live_count(&target.scope) >= MOST_STACKS {
        let message = format!("Limit for stack has been exceeded: an account can have {MOST_STACKS} in a region.");
        return Err(over_limit(message));
    }
    let new = NewStack { scope: target.scope.clone(), name: target.name.clone(), nesting };
    tx.record(target.id, StackEvent::StackCreated(Box::new(new)));
    Ok(())
}

/// Gives a stack that exists only for a change set its one event.
pub fn put_in_review(tx: &mut Tx, target: &Target, nesting: Option<Nesting>) -> Result<(), Refusal> {
    if tx.state().stacks.get(target.id).is_none() {
        bring_into_being(tx, target, nesting)?;
        let (status, reason) = (StackStatus::ReviewInProgress, Some(USER_INITIATED.into()));
        tx.record(target.id, StackEvent::StackStatusChanged { status, reason });
    }
    Ok(())
}

pub struct Start {
    pub kind: OperationKind,
    pub token: Option<Token>,
    pub options: Options,
}

/// What makes an accepted deployment fail before it touches a resource.
pub enum Obstacle {
    None,
    /// The reason why a transform failed.
    Transform(String),
    /// What pre-deployment validation found, which may be nothing.
    Mistakes(Vec<Mistake>),
}

impl Obstacle {
    pub fn of(transform: Option<Refusal>, preview: Preview) -> Obstacle {
        transform.map_or(Obstacle::Mistakes(preview.mistakes), |failure| Obstacle::Transform(failure.message))
    }
}

impl Start {
    fn record(
        self,
        tx: &mut Tx,
        id: StackId,
        deployment: Option<Arc<Deployment>>,
        imports: Arc<[Text]>,
    ) -> OperationId {
        reconnect(tx, id);
        let Start { kind, token, options } = self;
        let minutes = deployment.as_ref().and_then(|deployment| deployment.settings.timeout_minutes);
        let deadline = minutes.map(|minutes| tx.now + Duration::from_secs(u64::from(minutes) * 60));
        let operation = Operation {
            id: OperationId(tx.uuid()),
            kind,
            token,
            deployment,
            imports,
            deadline,
            options: Json(options),
        };
        let operation_id = operation.id;
        let is_nested = operation.options.nested;
        tx.record(id, StackEvent::OperationStarted(Arc::new(operation)));
        if !is_nested {
            tx.pass_allowance_to(id);
            tx.wake(id);
        }
        operation_id
    }

    /// Begins a create, an update or an import.
    pub fn deploy(self, tx: &mut Tx, id: StackId, deployment: Arc<Deployment>, obstacle: Obstacle) -> OperationId {
        let status = match self.kind {
            OperationKind::Create => StackStatus::CreateInProgress,
            OperationKind::Import => StackStatus::ImportInProgress,
            _ => StackStatus::UpdateInProgress,
        };
        let is_transformed_now = deployment.processed.is_some() && self.options.change_set.is_none();
        let checked = match &obstacle {
            Obstacle::Transform(reason) => Err(reason.as_str().into()),
            Obstacle::None | Obstacle::Mistakes(_) => deploy::check_first(tx, id, &deployment),
        };
        let operation_id = self.record(tx, id, Some(deployment), checked.clone().unwrap_or_default());
        set_status(tx, id, status, Some(USER_INITIATED));
        if checked.is_ok() && is_transformed_now {
            set_status(tx, id, status, Some("Transformation succeeded"));
        }
        match (checked, obstacle) {
            (Err(failure), _) => fail(tx, id, &failure.message),
            (Ok(_), Obstacle::Mistakes(mistakes)) => fail_validation(tx, id, mistakes),
            (Ok(_), _) => {}
        }
        gates::guard_stack(tx, id);
        operation_id
    }

    pub fn delete(self, tx: &mut Tx, id: StackId) {
        let earlier = tx.stack(id).status;
        let obstacle = exports::check_unused(tx.state(), tx.stack(id), &[]).err().map(|failure| failure.message);
        cancel_steps(tx, id);
        self.record(tx, id, None, Arc::default());
        set_status(tx, id, StackStatus::DeleteInProgress, Some(USER_INITIATED));
        if let Some(reason) = obstacle {
            let is_resting = !earlier.is_busy() && earlier != StackStatus::ReviewInProgress;
            set_status(tx, id, if is_resting { earlier } else { StackStatus::DeleteFailed }, Some(&reason));
        }
        gates::guard_stack(tx, id);
    }

    /// Returns the stack to its last stable state, or undoes its creation if it has had none.
    pub fn roll_back(self, tx: &mut Tx, id: StackId, reason: &str) -> OperationId {
        self.roll_back_to(tx, id, None, reason)
    }

    /// A `revised` deployment differs from the earlier one in its parameters. With it, a stack at rest can roll back.
    pub fn roll_back_to(self, tx: &mut Tx, id: StackId, revised: Option<Arc<Deployment>>, reason: &str) -> OperationId {
        // Every rollback belongs to the operation before it, so this one gets an update that does nothing.
        if revised.is_some() && tx.stack(id).status.is_stable() {
            let update = Start { kind: OperationKind::Update, token: None, options: self.options.clone() };
            update.record(tx, id, revised.clone(), Arc::default());
            set_status(tx, id, StackStatus::UpdateInProgress, Some(reason));
        }
        let operation_id = self.record(tx, id, revised, Arc::default());
        let has_earlier_state = tx.stack(id).before.is_some();
        let status =
            if has_earlier_state { StackStatus::UpdateRollbackInProgress } else { StackStatus::RollbackInProgress };
        set_status(tx, id, status, Some(reason));
        operation_id
    }
}
