//! The engine with a made-up clock, log and outside.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use rand_core::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde_json::{Value, json};

use crate::engine::calls::{AnsweredCall, decide_with_blocking_calls};
use crate::engine::commands::replies;
use crate::engine::plan::proposal::{Proposal, TemplateInput};
use crate::engine::plan::validation::Validate;
use crate::engine::stack_sets::SetProposal;
use crate::engine::{Behaviour, Decision, Environment, Refusal, Tx, scheduler};
use crate::events::{Answer, Call, Capability, Cause, Commit, CommitNumber, Scope, Text, Time};
use crate::log;
use crate::state::{Stack, State};

pub struct Dice(Pcg64Mcg);

impl Dice {
    pub fn below(&mut self, bound: usize) -> usize {
        (self.0.next_u64() % bound as u64) as usize
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }
}

pub struct World {
    pub state: State,
    pub dice: Dice,
    /// Nested templates, as the S3 endpoint has them.
    pub objects: BTreeMap<Text, Text>,
    pub environment: Environment,
    pub log: Vec<Vec<u8>>,
}

impl World {
    pub fn new(seed: u64, behaviour: Behaviour) -> World {
        let (environment, dice) =
            (Environment::new(behaviour, Default::default()), Dice(Pcg64Mcg::seed_from_u64(seed)));
        World { state: State::default(), dice, objects: BTreeMap::new(), environment, log: Vec::new() }
    }

    pub fn copy_with(&self, behaviour: Behaviour) -> World {
        World {
            state: self.state.clone(),
            dice: Dice(self.dice.0.clone()),
            objects: self.objects.clone(),
            environment: Environment::new(behaviour, Default::default()),
            log: self.log.clone(),
        }
    }

    pub fn now(&self) -> Time {
        Time(1_800_000_000_000_000) + self.state.control.clock_offset
    }

    pub fn stack(&self, name: &str) -> Option<Arc<Stack>> {
        self.state.stacks.find(&Scope::default(), name).cloned()
    }

    pub fn proposal(&self, template: &Value) -> Proposal {
        let source = self.environment.templates.parse(template.to_string().into()).unwrap();
        Proposal {
            template: TemplateInput::Body(source),
            capabilities: vec![Capability::NamedIam],
            validate: Validate::No,
            ..Proposal::default()
        }
    }

    pub fn set_proposal(&self, template: &Value) -> SetProposal {
        SetProposal { template: self.proposal(template).template, ..SetProposal::default() }
    }

    pub fn decide<T>(&mut self, decide: impl Fn(&mut Tx, &Scope) -> Decision<T>) -> Result<T, Refusal> {
        let (time, seed) = (self.now(), self.dice.0.next_u64());
        let attempt = |answers: &[AnsweredCall]| {
            let mut tx = Tx::new(self.state.clone(), &self.environment, time, seed, answers);
            Ok((decide(&mut tx, &Scope::default())?, scheduler::finish(tx)))
        };
        let (value, (state, events)) = decide_with_blocking_calls(attempt, |call| self.answer(call))?;
        let (parent, number) = (self.state.commit, CommitNumber(self.state.commit.0 + 1));
        let (request_id, scope) = Default::default();
        let cause = Cause { request_id, action: "Simulate".into(), scope, time, seed };
        let commit = Commit { number, parent, cause, events };
        self.log.push(log::encode(&commit).unwrap());
        self.state = state;
        self.state.end_commit(&commit);
        Ok(value)
    }

    fn answer(&self, call: &Call) -> Answer {
        match call {
            Call::FetchObject { key, .. } => Answer::Body(self.objects[key].clone()),
            _ => Answer::Body("null".into()),
        }
    }

    /// Goes on from what the stored log folds to, which must be the state.
    pub fn restart(&mut self) {
        let mut folded = State::default();
        self.log.iter().for_each(|bytes| folded.apply_commit(&log::decode(bytes).unwrap()));
        assert!(folded == self.state, "the state is not the fold of the log");
        self.state = serde_json::from_str(&serde_json::to_string(&folded).unwrap()).unwrap();
        assert!(folded == self.state, "the indexes are not those that a load builds");
        self.environment.templates = Default::default();
        self.decide(|tx, _| {
            scheduler::resend_calls(tx);
            Ok(())
        })
        .unwrap();
    }

    pub fn advance_clock(&mut self, by: Duration) {
        self.decide(|tx, _| crate::engine::commands::faults::advance_clock(tx, by)).unwrap();
    }

    /// Answers one outside call, if any is awaited. A handler that `may_fail` sometimes does.
    pub fn answer_a_call(&mut self, may_fail: bool) -> bool {
        let steps = self.state.stacks.busy().flat_map(|stack| stack.running.steps.iter().map(|step| (stack.id, step)));
        let awaited: Vec<_> = steps
            .filter_map(|(stack, (name, pending))| Some((stack, name.clone(), pending.awaited_call()?.clone())))
            .collect();
        if awaited.is_empty() {
            return false;
        }
        let (stack, logical_id, (id, call)) = self.dice.pick(&awaited);
        if let Call::InvokeFunction { payload, .. } = &*call {
            // Like a careful handler, it replaces the resource when its `Kind` changes, and only then.
            let request: Value = serde_json::from_str(payload).unwrap();
            let status = if may_fail && self.dice.one_in(5) { "FAILED" } else { "SUCCESS" };
            let physical_id = format!("{logical_id}-{}", request["ResourceProperties"]["Kind"].as_str().unwrap());
            let reply = json!({
                "StackId": request["StackId"], "RequestId": request["RequestId"], "LogicalResourceId": logical_id,
                "Status": status, "PhysicalResourceId": physical_id,
                "Data": {"Echo": request["ResourceProperties"]["Text"]},
            });
            self.decide(|tx, _| replies::receive_reply(tx, stack, id, &reply.to_string())).unwrap();
        } else {
            let answer = Arc::new(self.answer(&call));
            self.decide(|tx, _| {
                replies::receive_answer(tx, stack, logical_id.clone(), id, answer.clone());
                Ok(())
            })
            .unwrap();
        }
        true
    }
}
