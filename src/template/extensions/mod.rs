//! The `AWS::LanguageExtensions` transform: unrolls loops, and works out all that needs no resource.

mod fold;
mod for_each;

use std::sync::Arc;

use bumpalo::Bump;
use serde_json::{Map, Value as Json};

use super::compile::Compiler;
use super::tree::Tree;
use super::{Bindings, Result, TemplateError, Value, sections};

pub const NAME: &str = "AWS::LanguageExtensions";

pub fn expand(document: Json, mut bindings: Bindings) -> Result<Json> {
    let Json::Object(mut document) = document else { return Err(TemplateError::format("unsupported structure.")) };
    // These two can differ between the transform and the deployment.
    for name in ["AWS::StackId", "AWS::NotificationARNs"] {
        bindings.values.insert(name.into(), Value::Unknown);
    }
    bindings.is_folding = true;
    bindings.mappings = Arc::new(document.get("Mappings").and_then(Json::as_object).cloned().unwrap_or_default());
    expand_section(&mut document, "Conditions", &bindings)?;
    let arena = Bump::new();
    let conditions = document.get("Conditions").map(|section| Tree::of(section, &arena));
    bindings.decide_conditions(&sections::read_conditions(conditions.as_ref(), &mut Compiler::default())?);
    expand_section(&mut document, "Resources", &bindings)?;
    expand_section(&mut document, "Outputs", &bindings)?;
    Ok(Json::Object(document))
}

fn expand_section(document: &mut Map<String, Json>, title: &str, bindings: &Bindings) -> Result<()> {
    let Some(section) = document.get_mut(title) else { return Ok(()) };
    *section = for_each::unroll(section.take(), bindings).map_err(|error| error.under(title))?;
    for (name, entry) in section.as_object_mut().into_iter().flatten() {
        // An entry that is switched off may rest on lookups that fail.
        let condition = entry.get("Condition").and_then(Json::as_str);
        let is_off = condition.is_some_and(|condition| bindings.outcome(condition) == Some(false));
        let on_error = if is_off { fold::OnError::LeaveAsItIs } else { fold::OnError::Fail };
        *entry = fold::Folder { bindings, on_error }.fold(entry).map_err(|error| error.in_entry(title, name))?;
        if let Some(depends_on) = entry.get_mut("DependsOn")
            && let Some([only]) = depends_on.as_array().map(Vec::as_slice)
        {
            *depends_on = only.clone();
        }
    }
    Ok(())
}
