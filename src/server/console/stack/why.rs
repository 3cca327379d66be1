//! What `cumulog why` says.

use maud::{Markup, html};

use super::View;
use crate::history::secrets::tree;
use crate::history::why::{self, Cause};
use crate::server::console::widgets::{self, Tone};

pub fn of_stack(view: &View) -> Markup {
    explanation(view, None, "Why it failed", Tone::Bad)
}

pub fn of_resource(view: &View, name: &str) -> Markup {
    explanation(view, Some(name), "Why it last changed", Tone::Idle)
}

fn explanation(View { visit, stack, mask }: &View, resource: Option<&str>, heading: &str, tone: Tone) -> Markup {
    let explanation = why::explain(&visit.state, visit.runtime.environment(), mask, stack, resource);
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
                    @let name = cause.resource.as_deref().unwrap_or_default();
                    p {
                        (widgets::indent(cause.depth))
                        span {
                            @match link(cause).zip(cause.text.strip_prefix(name)) {
                                Some((link, rest)) => { a href=(link) { (name) } (rest) }
                                None => (cause.text),
                            }
                        }
                    }
                }
            }
        }
    }
}
