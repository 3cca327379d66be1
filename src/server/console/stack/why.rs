//! What `cumulog why` says.

use maud::{Markup, html};

use super::View;
use crate::engine::why::{self, Cause};
use crate::history::secrets::{by_name, tree};
use crate::server::console::widgets::{self, Tone};
use crate::state::Stack;

pub fn of_stack(view: &View) -> Markup {
    explanation(view, None, "Why it failed", Tone::Bad)
}

pub fn of_resource(view: &View, name: &str) -> Markup {
    explanation(view, Some(name), "Why it last changed", Tone::Idle)
}

fn explanation(View { visit, stack, mask }: &View, resource: Option<&str>, heading: &str, tone: Tone) -> Markup {
    let explanation = why::explain(&visit.state, &visit.runtime.environment().templates, stack, resource);
    let causes = explanation.map(|explanation| explanation.causes).unwrap_or_default();
    let tree = tree(&visit.state, stack);
    let link = |cause: &Cause| {
        let name = cause.resource.as_deref()?;
        let owner = tree.iter().find(|member| member.name == cause.stack)?;
        (owner.id != stack.id || Some(name) != resource).then(|| visit.resource_link(owner.id, name))
    };
    html! {
        @if !causes.is_empty() {
            section.callout.why.(tone) {
                h2 { (heading) }
                @for cause in &causes {
                    @let text = mask.text(&without_secret_values(stack, cause).unwrap_or_else(|| cause.text.clone()));
                    @let name = cause.resource.as_deref().unwrap_or_default();
                    p {
                        (widgets::indent(cause.depth))
                        span {
                            @match link(cause).zip(text.strip_prefix(name)) {
                                Some((link, rest)) => { a href=(link) { (name) } (rest) }
                                None => (text),
                            }
                        }
                    }
                }
            }
        }
    }
}

/// A changed property is quoted cut short and escaped, so that a mask would not know a secret in it by its text.
fn without_secret_values(stack: &Stack, cause: &Cause) -> Option<String> {
    let (claim, _) = cause.text.split_once(" changed from ")?;
    let (_, property) = claim.rsplit_once(' ')?;
    let subjects = stack.history.entries.iter().filter_map(|entry| Some(stack.history.resource(entry)?.0));
    let mut own = subjects.filter(|subject| cause.resource.as_ref() == Some(&subject.logical_id));
    own.any(|subject| {
        let properties = subject.definition.properties.masked();
        by_name::masked(properties.clone())[property] != properties[property]
    })
    .then(|| format!("{claim} changed."))
}
