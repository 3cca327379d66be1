//! All that an expression can name before any resource exists.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Map, Value as Json};

use super::dictionary::Dictionary;
use super::marks::{self, SeenSecrets};
use super::{Budget, Expr, Named, Result, TemplateError, Value};
use crate::events::{DeploymentMarks, Parameter, Region, Scope, Text};

pub const PSEUDO_PARAMETERS: [&str; 8] = [
    "AWS::AccountId",
    "AWS::NotificationARNs",
    "AWS::NoValue",
    "AWS::Partition",
    "AWS::Region",
    "AWS::StackId",
    "AWS::StackName",
    "AWS::URLSuffix",
];

pub struct Pseudo<'a> {
    pub scope: &'a Scope,
    pub stack_name: &'a Text,
    pub stack_id: &'a Text,
    pub notification_arns: &'a [Text],
}

pub struct Bindings {
    /// Parameters and pseudo parameters.
    pub(super) values: Named<Value>,
    pub(super) mappings: Arc<Map<String, Json>>,
    /// A condition that cannot be evaluated is an error only where it is used.
    pub(super) conditions: BTreeMap<Text, Result<bool>>,
    pub(super) region: Region,
    pub budget: Budget,
    /// The secrets that transforms wrote into the template.
    pub(super) inlined: Dictionary,
    /// The made-up texts that a transform, or `render`, wrote into the template.
    pub(super) stand_ins: Dictionary,
    /// It is for a transform that goes on to evaluate what it has inlined.
    pub(super) is_folding: bool,
    pub seen: SeenSecrets,
}

impl Bindings {
    /// Gives the parameters all of their marks, and has the secrets that are evaluated noted in `seen`.
    pub fn with_marks(
        mut self,
        parameters: &[Parameter],
        brought: Option<&DeploymentMarks>,
        seen: &SeenSecrets,
    ) -> Self {
        for parameter in parameters {
            let marks = marks::of_parameter(parameter, brought);
            self.values.get_mut(&parameter.key).into_iter().for_each(|value| value.mark_each(&|_| marks));
        }
        if let Some((arns, brought)) = self.values.get_mut("AWS::NotificationARNs").zip(brought) {
            arns.mark_each(&|_| brought.notification_arns);
        }
        Bindings { inlined: brought.iter().flat_map(|marks| &marks.inlined).collect(), seen: seen.clone(), ..self }
    }

    /// Takes for simulated whatever in the template's own text holds one of these texts.
    pub fn with_stand_ins(self, stand_ins: Dictionary) -> Self {
        Bindings { stand_ins, ..self }
    }

    /// A transform can write a parameter's value into the template, where only its text shows that it is simulated.
    pub fn after_transforms(mut self) -> Self {
        for value in self.values.values() {
            value.each_scalar(&mut |scalar| {
                if scalar.marks.is_simulated() {
                    self.stand_ins.add(&scalar.text);
                }
            });
        }
        self
    }

    /// Whether a parameter's value is made up, so that no constraint or rule may judge it.
    pub fn is_simulated(&self, parameter: &str) -> bool {
        self.values.get(parameter).is_some_and(|value| value.marks().is_simulated())
    }

    /// Whether the condition holds, or `None` if it cannot be evaluated.
    pub fn outcome(&self, condition: &str) -> Option<bool> {
        self.conditions.get(condition)?.as_ref().ok().copied()
    }

    pub fn holds(&self, condition: &str) -> Result<bool> {
        let unresolved = || TemplateError::function(format!("unresolved condition dependency {condition} in Fn::If"));
        self.conditions.get(condition).cloned().ok_or_else(unresolved)?
    }

    /// Whether the resource or output with this `Condition` exists.
    pub fn includes(&self, condition: &Option<Text>) -> Result<bool> {
        condition.as_deref().map_or(Ok(true), |condition| self.holds(condition))
    }

    pub fn parameter(&self, name: &str) -> Option<&Value> {
        self.values.get(name)
    }

    /// Visits the parts of an expression that its conditions leave in.
    pub fn walk<'a>(&self, expr: &'a Expr, visit: &mut impl FnMut(&'a Expr)) {
        expr.walk(&|condition| self.outcome(condition), visit);
    }
}
