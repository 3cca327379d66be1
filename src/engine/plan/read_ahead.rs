//! Parses, away from the writer, the templates that a request's decision is likely to need.
//!
//! This only fills the cache. What it misses, such as a URL that rests on a parameter, the decision parses itself.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::proposal::TemplateInput;
use crate::engine::types::{child_of, driver};
use crate::engine::{Environment, Tx};
use crate::events::{Hash, Scope, Text, Time};
use crate::state::{Stack, State};
use crate::template::{Bindings, NothingDeployed, Pseudo, Source};

pub struct ReadAhead {
    /// Templates that are in the state, and not in the cache.
    stored: Vec<Hash>,
    given: Option<TemplateInput>,
}

impl ReadAhead {
    /// `stored` are the templates that the request's stack or stack set has now.
    /// The result is `None` if there is nothing to do.
    pub fn new(environment: &Environment, given: &TemplateInput, mut stored: Vec<Hash>) -> Option<ReadAhead> {
        stored.retain(|hash| environment.templates.find(*hash).is_none());
        let leads_further = match given {
            TemplateInput::Body(source) => {
                source.template.resources.values().any(|it| driver(&it.type_name).runs_template())
            }
            TemplateInput::Url(_) => true,
            TemplateInput::Previous => false,
        };
        let given = leads_further.then(|| given.clone());
        (given.is_some() || !stored.is_empty()).then_some(ReadAhead { stored, given })
    }

    /// Errors are left for the decision to find. The same budget as a decision's ends the search.
    pub fn run(self, state: &State, environment: &Environment, scope: &Scope) {
        let environment = &environment.beside_the_writer();
        let tx = Tx::new(state.clone(), environment, Time::default(), 0, &[]);
        for source in self.stored.iter().filter_map(|hash| environment.templates.stored(state, *hash).ok()) {
            if tx.budget.pay_for(&source).is_err() {
                return;
            }
        }
        let (mut waiting, mut seen) = (Vec::from_iter(self.given), BTreeSet::new());
        while let Some(input) = waiting.pop() {
            if let Ok(source) = input.load(&tx, scope, None)
                && seen.insert(source.hash)
            {
                waiting.extend(nested_urls(&tx, scope, &source).into_iter().map(TemplateInput::Url));
            }
        }
    }
}

/// The templates of a stack and of the stacks below it.
pub fn templates_of(state: &State, stack: &Arc<Stack>) -> Vec<Hash> {
    let children = stack.resources.values().filter_map(|slot| child_of(state, &slot.current));
    let own = stack.deployment.iter().map(|deployment| deployment.effective_template());
    own.chain(children.flat_map(|child| templates_of(state, child))).collect()
}

fn nested_urls(tx: &Tx, scope: &Scope, source: &Source) -> BTreeSet<Text> {
    let nested = Vec::from_iter(source.template.resources.values().filter(|it| driver(&it.type_name).runs_template()));
    if nested.is_empty() {
        return BTreeSet::new();
    }
    let unnamed = &Text::default();
    let pseudo = Pseudo { scope, stack_name: unnamed, stack_id: unnamed, notification_arns: &[] };
    let bindings = Bindings::new(&source.template, &[], &pseudo, tx.budget.clone());
    let urls =
        nested.iter().filter_map(|it| bindings.evaluate(it.properties.get("TemplateURL")?, &mut NothingDeployed).ok());
    urls.filter_map(|url| url.as_str().map(Text::from)).collect()
}
