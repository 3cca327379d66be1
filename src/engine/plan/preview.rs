//! What a deployment would do to a stack.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::actual::{self, Actual};
use super::details::{Comparison, Effect};
use super::preview_world::{PreviewWorld, Reverted};
use super::three_way::{self, Sides};
use super::validation::{Validate, Validator};
use super::{Deployed, attributes, details, exports, same_items};
use crate::engine::blueprint::Resolved;
use crate::engine::dynamic::Resolver;
use crate::engine::target::Target;
use crate::engine::types::driver;
use crate::engine::{Blueprint, Refusal, Tx, refuse};
use crate::events::{
    Change, ChangeAction, Definition, Deployment, Mistake, Output, Parameter, PolicyAction, RemovalPolicy,
    RollbackConfiguration, Settings, Text, ThreeWay, Verdict,
};
use crate::state::{Slot, Stack};
use crate::template::{Named, TemplateError};

/// What a proposal, or a preview of one, is made for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Purpose {
    /// An operation follows at once, so nobody reads a list of changes.
    #[default]
    Deploy,
    /// The user sees the changes, and what the transforms did, before anything happens.
    Review,
    /// A review that compares the template with the actual state of each resource.
    RevertDrift,
    /// A review that need not answer as DescribeChangeSet does, and so calls a replacement certain if it will happen.
    Prediction,
}

#[derive(Default)]
pub struct Preview {
    pub changes: Vec<Change>,
    pub warning: Option<Text>,
    /// The nested stacks that the deployment has, whose own templates may hold more changes.
    pub children: Vec<(Text, Arc<Definition>)>,
    /// Whether anything changes, leaving those aside.
    pub is_substantial: bool,
    /// What pre-deployment validation has found, if it was asked for.
    pub mistakes: Vec<Mistake>,
    /// For [`Purpose::RevertDrift`], the deployed side of each change of a resource that the stack has.
    pub three_ways: BTreeMap<Text, ThreeWay>,
}

/// Refuses what AWS refuses before it begins. For a deployment the result does not list the changes.
pub fn preview(
    tx: &Tx,
    target: &Target,
    deployment: &Arc<Deployment>,
    purpose: Purpose,
    validate: Validate,
) -> Result<Preview, Refusal> {
    let state = tx.state();
    let stack = state.stacks.get(target.id);
    let earlier = stack.and_then(|stack| tx.current_blueprint(stack.id).ok());
    let blueprint = tx.blueprint(target, deployment)?;
    blueprint.template().check_rules(&blueprint.bindings)?;
    attributes::check_request(&blueprint)?;
    stack.map_or(Ok(()), |stack| check_types_kept(stack, &blueprint))?;

    let (mut preview, mut effects, mut reverted) = (Preview::default(), Named::default(), Named::default());
    if purpose != Purpose::Deploy {
        preview.changes.reserve(blueprint.order.len());
        effects.reserve(blueprint.order.len());
    }
    let mut resolver = Resolver::new(state, &target.scope);
    let deployed = || Deployed::new(state, &target.scope, target.id);
    let is_validated = validate == Validate::Yes && tx.environment.behaviour.rules.of_earlier_release.is_none();
    let mut validator = is_validated.then(|| Validator::new(tx, target, &blueprint));
    for logical_id in blueprint.order.keys() {
        let mut world = PreviewWorld::new(deployed(), &reverted, &effects, preview.is_substantial);
        if stack.is_none() && purpose == Purpose::Deploy {
            let properties = blueprint.check(logical_id, &mut world, &mut resolver)?;
            if let Some(validator) = validator.as_mut().filter(|it| it.judges(logical_id)) {
                validator.new_resource(logical_id, properties);
            }
            continue;
        }
        let resolved = blueprint.resolve(logical_id, &mut world, &mut resolver)?;
        preview.warning = preview.warning.or(world.warning.map(|error| warning(logical_id, &error)));
        if driver(&resolved.definition.type_name).runs_template() {
            preview.children.push((logical_id.clone(), resolved.definition.clone()));
        }
        let known = stack.and_then(|stack| stack.resources.get(logical_id)).filter(|slot| slot.current.ready);
        let compared = known.filter(|_| purpose == Purpose::RevertDrift);
        let schema = || blueprint.resource_type(&resolved.definition.type_name);
        let actual = compared.map(|slot| actual::read(state, &schema(), slot, &resolved, &deployment.tags));
        let slot = match &actual {
            Some(Actual::Present(slot)) => Some(slot),
            Some(Actual::Deleted) => None,
            Some(Actual::Unsupported) | None => known.map(Arc::as_ref),
        };
        let is_changed = |slot: &Slot| slot.current.definition.properties != resolved.definition.properties;
        if let Some(validator) = validator.as_mut().filter(|it| slot.is_none_or(is_changed) && it.judges(logical_id)) {
            validator.resource(logical_id, &resolved.properties, resolved.definition.properties.marks(), slot);
        }
        let Some(slot) = slot else {
            preview.is_substantial = true;
            let physical_id = known.and_then(|deleted| deleted.current.physical_id.clone());
            let change = || Change { physical_id, ..addition(logical_id, &resolved) };
            preview.changes.extend((purpose != Purpose::Deploy).then(change));
            preview.three_ways.extend(compared.map(|it| (logical_id.clone(), three_way::of_deployed(&it.current))));
            continue;
        };
        let comparison = Comparison {
            logical_id,
            slot,
            resolved: &resolved,
            blueprint: &blueprint,
            earlier: earlier.as_deref(),
            effects: &effects,
            settles_conditions: purpose == Purpose::Prediction,
        };
        let (own_effects, mut change) = comparison.judge();
        if let Some(Slot { current: deployed, .. }) = compared.map(Arc::as_ref) {
            let sides =
                Sides { logical_id, deployed, actual: &slot.current, wanted: &resolved, stack_tags: &deployment.tags };
            let three_way = sides.complete(&schema(), &mut change);
            preview.three_ways.extend(change.is_some().then(|| (logical_id.clone(), three_way)));
            preview.is_substantial |= change.as_ref().is_some_and(|it| it.action == ChangeAction::SyncWithActual);
            let [previous, held] = [deployed, &slot.current].map(|it| it.definition.properties.object());
            reverted.insert(logical_id.clone(), Reverted::of(schema(), [&previous, &held, &resolved.properties]));
        }
        tx.budget.work(0)?;
        effects.insert(logical_id.clone(), own_effects);
        preview.is_substantial |= own_effects.by_value != Effect::Kept;
        preview.changes.extend(change);
    }
    let mut world = PreviewWorld::new(deployed(), &reverted, &effects, preview.is_substantial);
    let (outputs, marked) = blueprint.marked_outputs(&mut world, &mut resolver)?;
    exports::check_names(&outputs, &marked, stack.map_or(&[], |stack| &stack.outputs))?;

    for (logical_id, slot) in stack.iter().flat_map(|stack| &stack.resources) {
        if !blueprint.order.contains_key(logical_id) {
            // AWS shows what a removed resource referred to as unknown, although it exists.
            let no_effects = Named::default();
            let mut world = PreviewWorld::new(deployed(), &reverted, &no_effects, preview.is_substantial);
            let earlier = earlier.as_ref().filter(|earlier| earlier.order.contains_key(logical_id));
            let shown = earlier.and_then(|earlier| earlier.resolve(logical_id, &mut world, &mut resolver).ok());
            preview.is_substantial = true;
            if purpose == Purpose::RevertDrift {
                preview.three_ways.insert(logical_id.clone(), three_way::of_deployed(&slot.current));
            }
            preview.changes.push(removal(
                logical_id,
                slot,
                shown.as_ref().map_or(&slot.current.definition, |shown| &shown.definition),
            ));
        }
    }
    preview.is_substantial =
        preview.is_substantial || stack.is_none_or(|stack| differs_outside_resources(stack, &blueprint, &outputs));
    if let Some(mut validator) = validator {
        // AWS warns only in a change set.
        if matches!(purpose, Purpose::Review | Purpose::RevertDrift) {
            validator.warn_of(&preview.changes);
        }
        preview.mistakes = validator.mistakes;
    }
    preview.changes.shrink_to_fit();
    preview.changes.sort_unstable_by(|left, right| left.logical_id.cmp(&right.logical_id));
    Ok(preview)
}

fn check_types_kept(stack: &Stack, blueprint: &Blueprint) -> Result<(), Refusal> {
    let is_retyped = |logical_id: &&Text| {
        let current =
            stack.resources.get(*logical_id).map(|slot| &slot.current).filter(|current| current.resource.is_some());
        current.is_some_and(|current| current.definition.type_name != blueprint.resource(logical_id).type_name)
    };
    let retyped: Vec<_> = blueprint.order.keys().filter(is_retyped).cloned().collect();
    if !retyped.is_empty() {
        let list = retyped.join(", ");
        refuse!(
            "Update of resource type is not permitted. The new template modifies resource type of the following resources: [{list}]"
        );
    }
    Ok(())
}

/// A new description, new top-level metadata, or a new value of a parameter that nothing uses, is no update on AWS.
fn differs_outside_resources(stack: &Stack, blueprint: &Blueprint, outputs: &[Output]) -> bool {
    let Some(before) = stack.deployment.as_ref().filter(|_| stack.status.is_stable()) else { return true };
    let after = &blueprint.deployment;
    // A transform may have used a parameter and left no reference to it.
    let used = after.processed.is_none().then(|| blueprint.template().referenced_names());
    let in_use = |deployment: &Deployment| {
        let is_used = |parameter: &&Parameter| used.as_ref().is_none_or(|used| used.contains(&*parameter.key));
        Vec::from_iter(deployment.parameters.iter().filter(is_used).cloned())
    };
    let lasting = |settings: &Settings| {
        let RollbackConfiguration { rollback_triggers, monitoring_time_in_minutes } = settings.rollback.clone();
        let rollback = (rollback_triggers.unwrap_or_default(), monitoring_time_in_minutes.unwrap_or_default());
        (settings.notification_arns.clone(), settings.role_arn.clone(), rollback)
    };
    !same_items(&stack.outputs, outputs)
        || !same_items(&in_use(before), &in_use(after))
        || !same_items(&before.tags, &after.tags)
        || lasting(&before.settings) != lasting(&after.settings)
}

fn warning(logical_id: &str, error: &TemplateError) -> Text {
    let cause = error.message.strip_suffix(" found").unwrap_or(&error.message);
    format!(
        "[WARN] --include-property-values option can return incomplete ChangeSet data because: ChangeSet creation failed \
         for resource [{logical_id}] because: {cause}"
    )
    .into()
}

fn plain_change(action: ChangeAction, logical_id: &Text, definition: &Definition, verdict: Verdict) -> Change {
    Change {
        action,
        logical_id: logical_id.clone(),
        physical_id: None,
        type_name: definition.type_name.clone(),
        by_value: Some(verdict.clone()),
        by_reference: verdict,
        before: None,
        after: None,
        nested: None,
    }
}

fn addition(logical_id: &Text, Resolved { definition, .. }: &Resolved) -> Change {
    let after = Some(details::context(definition));
    Change { after, ..plain_change(ChangeAction::Add, logical_id, definition, Verdict::default()) }
}

/// What becomes of a resource that leaves its stack, by its `DeletionPolicy` or its type's default.
pub fn action_on_removal(definition: &Definition) -> PolicyAction {
    let snapshots_by_default = match &*definition.type_name {
        "AWS::RDS::DBInstance" => !definition.properties.object().contains_key("DBClusterIdentifier"),
        type_name => type_name == "AWS::RDS::DBCluster",
    };
    match definition.deletion_policy {
        Some(RemovalPolicy::Retain | RemovalPolicy::RetainExceptOnCreate) => PolicyAction::Retain,
        Some(RemovalPolicy::Snapshot) => PolicyAction::Snapshot,
        None if snapshots_by_default => PolicyAction::Snapshot,
        Some(RemovalPolicy::Delete) | None => PolicyAction::Delete,
    }
}

fn removal(logical_id: &Text, slot: &Slot, shown: &Definition) -> Change {
    let definition = &slot.current.definition;
    let verdict = Verdict { policy_action: Some(action_on_removal(definition)), ..Verdict::default() };
    Change {
        physical_id: slot.current.physical_id.clone(),
        before: Some(details::context(shown)),
        ..plain_change(ChangeAction::Remove, logical_id, definition, verdict)
    }
}
