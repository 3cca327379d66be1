//! The members that several requests share.

use std::sync::Arc;

use serde::Deserialize;

use super::{Context, Result};
use crate::engine::plan::Purpose;
use crate::engine::plan::imports::ResourceToImport;
use crate::engine::plan::parameters::GivenParameter;
use crate::engine::plan::policy::PolicyInput;
use crate::engine::plan::proposal::{Proposal, TemplateInput};
use crate::engine::plan::read_ahead::{ReadAhead, templates_of};
use crate::engine::plan::validation::Validate;
use crate::engine::{Refusal, refuse};
use crate::events::{
    Capability, ChangeSetKind, DeletionMode, DeploymentConfig, Hash, OnFailure, Options, RollbackConfiguration, Tag,
    Text, Token,
};
use crate::runtime::prepare;
use crate::template::Source;

const LONGEST_BODY: usize = 51_200;
/// A longer template must not hold up the other requests of its worker while it is parsed.
const LONGEST_PARSED_IN_PLACE: usize = 8 << 10;

/// Every member of the requests that change a stack. The service model decides which of them an operation has.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct StackInput {
    pub stack_name: Text,
    pub template_body: Option<Text>,
    #[serde(rename = "TemplateURL")]
    pub template_url: Option<Text>,
    use_previous_template: bool,
    disable_validation: bool,
    parameters: Vec<ParameterInput>,
    pub capabilities: Vec<Capability>,
    resource_types: Vec<Text>,
    tags: Option<Vec<Tag>>,
    #[serde(rename = "NotificationARNs")]
    notification_arns: Option<Vec<Text>>,
    #[serde(rename = "RoleARN")]
    role_arn: Option<Text>,
    rollback_configuration: Option<RollbackConfiguration>,
    timeout_in_minutes: Option<u32>,

    client_request_token: Option<Text>,
    request_hash: Hash,
    pub on_failure: Option<OnFailure>,
    pub disable_rollback: Option<bool>,
    pub deployment_config: Option<DeploymentConfig>,
    retain_except_on_create: Option<bool>,
    retain_resources: Vec<Text>,
    deletion_mode: Option<DeletionMode>,
    pub resources_to_skip: Vec<Text>,
    pub force_rollback: bool,
    pub enable_termination_protection: bool,

    stack_policy_body: Option<Text>,
    #[serde(rename = "StackPolicyURL")]
    stack_policy_url: Option<Text>,
    stack_policy_during_update_body: Option<Text>,
    #[serde(rename = "StackPolicyDuringUpdateURL")]
    stack_policy_during_update_url: Option<Text>,

    pub change_set_name: Text,
    pub change_set_type: ChangeSetKind,
    pub client_token: Option<Text>,
    pub description: Option<Text>,
    pub include_nested_stacks: bool,
    pub on_stack_failure: Option<OnFailure>,
    pub import_existing_resources: Option<bool>,
    pub resources_to_import: Vec<ResourceToImport>,
    pub deployment_mode: Option<Text>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct ParameterInput {
    parameter_key: Text,
    parameter_value: Option<Text>,
    #[serde(default)]
    use_previous_value: bool,
}

impl ParameterInput {
    pub fn given(&self) -> GivenParameter {
        let (key, value) = (self.parameter_key.clone(), self.parameter_value.clone());
        GivenParameter { key, value, use_previous: self.use_previous_value, ..GivenParameter::default() }
    }
}

impl StackInput {
    pub async fn proposal(&self, context: &Context, purpose: Purpose) -> Result<Proposal> {
        let template = match (self.use_previous_template, self.template_body.is_some() || self.template_url.is_some()) {
            (true, true) => refuse!("You cannot specify both usePreviousTemplate and Template Body/Template URL."),
            (true, false) => TemplateInput::Previous,
            (false, _) => template(context, &self.template_body, &self.template_url).await?,
        };
        let stack = context.state.stacks.find(&context.scope, &self.stack_name);
        read_ahead(context, &template, stack.map(|stack| templates_of(&context.state, stack)).unwrap_or_default())
            .await;
        Ok(Proposal {
            notification_marks: Default::default(),
            inlined: Vec::new(),
            template,
            parameters: self.parameters.iter().map(ParameterInput::given).collect(),
            capabilities: self.capabilities.clone(),
            resource_types: self.resource_types.clone(),
            tags: self.tags.clone(),
            notification_arns: self.notification_arns.clone(),
            role_arn: self.role_arn.clone(),
            rollback: self.rollback_configuration.clone(),
            timeout_minutes: self.timeout_in_minutes,
            purpose,
            validate: if self.disable_validation { Validate::No } else { Validate::Yes },
        })
    }

    pub fn token(&self) -> Option<Token> {
        self.client_request_token.clone().map(|value| Token { value, request: self.request_hash })
    }

    pub fn options(&self, context: &Context) -> Result<Options> {
        let configured = self.deployment_config.as_ref().and_then(|config| config.disable_rollback);
        if self.on_failure.is_some() && (self.disable_rollback.is_some() || configured == Some(true)) {
            refuse!("Either DisableRollback or OnFailure can be specified, not both.");
        }
        if self.disable_rollback.zip(configured).is_some_and(|(outer, inner)| outer != inner) {
            refuse!("DisableRollback and DeploymentConfig.DisableRollback contradict each other.");
        }
        let is_express = self.deployment_config.as_ref().is_some_and(DeploymentConfig::is_express);
        Ok(Options {
            on_failure: self.on_failure,
            disable_rollback: self.disable_rollback.or(configured).unwrap_or(is_express && self.on_failure.is_none()),
            retain_except_on_create: self.retain_except_on_create,
            deployment_config: self.deployment_config.clone(),
            retain_resources: self.retain_resources.clone(),
            deletion_mode: self.deletion_mode,
            base_url: context.base_url(),
            ..Options::default()
        })
    }

    pub fn policy(&self) -> Result<Option<PolicyInput>> {
        policy(&self.stack_policy_body, "StackPolicyURL", &self.stack_policy_url)
    }

    pub fn policy_during_update(&self) -> Result<Option<PolicyInput>> {
        policy(
            &self.stack_policy_during_update_body,
            "StackPolicyDuringUpdateURL",
            &self.stack_policy_during_update_url,
        )
    }
}

fn policy(body: &Option<Text>, member: &'static str, url: &Option<Text>) -> Result<Option<PolicyInput>> {
    match (body.clone(), url.clone()) {
        (Some(_), Some(_)) => refuse!("You cannot specify both StackPolicyURL and StackPolicyBody"),
        (body, url) => Ok(body.map(PolicyInput::Body).or(url.map(|url| PolicyInput::Url(member, url)))),
    }
}

pub async fn template(context: &Context, body: &Option<Text>, url: &Option<Text>) -> Result<TemplateInput> {
    match (body, url) {
        (Some(body), None) => parse(context, body.clone()).await.map(TemplateInput::Body),
        (None, Some(url)) => Ok(TemplateInput::Url(url.clone())),
        (Some(_), Some(_)) => refuse!("Exactly one of TemplateBody or TemplateUrl must be specified."),
        (None, None) => refuse!("Either Template URL or Template Body must be specified."),
    }
}

/// Parses beforehand what the writer would otherwise have to. See [`ReadAhead`].
pub async fn read_ahead(context: &Context, given: &TemplateInput, stored: Vec<Hash>) {
    let Some(job) = ReadAhead::new(context.runtime.environment(), given, stored) else { return };
    let (runtime, state, scope) = (context.runtime.clone(), context.state.clone(), context.scope.clone());
    // After a panic the decision parses for itself, and reports it.
    prepare(move || job.run(&state, runtime.environment(), &scope)).await;
}

async fn parse(context: &Context, body: Text) -> Result<Arc<Source>> {
    if body.len() > LONGEST_BODY {
        refuse!(
            "1 validation error detected: Value at 'templateBody' failed to satisfy constraint: Member must have length less \
             than or equal to {LONGEST_BODY}"
        );
    }
    if body.len() <= LONGEST_PARSED_IN_PLACE {
        return Ok(context.runtime.environment().templates.parse(body)?);
    }
    let runtime = context.runtime.clone();
    let parsed = prepare(move || runtime.environment().templates.parse(body)).await;
    Ok(parsed.ok_or_else(|| Refusal::new(Refusal::INTERNAL, "Parsing the template panicked."))??)
}
