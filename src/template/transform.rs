//! Finds the transforms in a document and runs them in AWS's order. What each one does is the caller's business.

use memchr::memmem;
use serde_json::{Map, Value as Json};

use super::tree::Tree;
use super::{Bindings, NothingDeployed, Result, TemplateError, compile};
use crate::events::one_or_many;

const KEY: &str = "Fn::Transform";

#[derive(Debug)]
pub struct Untransformed {
    /// The template without its `Transform` section.
    pub document: Map<String, Json>,
    pub top_level: Vec<Macro>,
    /// The name of each transform, wherever it stands, is listed once.
    pub names: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Macro {
    pub name: String,
    pub parameters: Map<String, Json>,
}

pub(super) fn is_needed(text: &str, document: &Tree) -> bool {
    document.get("Transform").is_some()
        || memmem::find(text.as_bytes(), b"Transform").is_some() && document.has_key(KEY)
}

fn each_call<'a>(object: &'a Map<String, Json>, visit: &mut impl FnMut(&'a Json)) {
    fn search<'a>(json: &'a Json, visit: &mut impl FnMut(&'a Json)) {
        match json {
            Json::Array(items) => items.iter().for_each(|item| search(item, visit)),
            Json::Object(object) => each_call(object, visit),
            _ => {}
        }
    }
    object.iter().for_each(|(key, item)| if key == KEY { visit(item) } else { search(item, visit) });
}

fn macros(json: &Json) -> Result<Vec<Macro>> {
    let read = |json: &Json| {
        let name = json.as_str().or_else(|| json.get("Name")?.as_str());
        let name = name.ok_or_else(|| TemplateError::new("Key Name of transform definition must be a string."))?;
        let parameters = json.get("Parameters").and_then(Json::as_object).cloned().unwrap_or_default();
        Ok(Macro { name: name.to_owned(), parameters })
    };
    one_or_many(json).iter().map(read).collect()
}

impl Untransformed {
    pub(super) fn new(mut document: Map<String, Json>) -> Result<Untransformed> {
        let top_level = document.shift_remove("Transform").as_ref().map(macros).transpose();
        let top_level = top_level.map_err(|error| error.under("Transform"))?.unwrap_or_default();
        let mut calls = Vec::new();
        each_call(&document, &mut |call| calls.push(call));
        let embedded = calls.into_iter().map(macros).collect::<Result<Vec<_>>>()?;
        let names: indexmap::IndexSet<_> =
            top_level.iter().chain(embedded.iter().flatten()).map(|call| call.name.clone()).collect();
        Ok(Untransformed { names: names.into_iter().collect(), document, top_level })
    }

    /// `run` gets a macro and its fragment. The deepest goes first, and results are not searched for more.
    pub fn expand<E: From<TemplateError>>(
        &self,
        run: &mut impl FnMut(&Macro, Json) -> std::result::Result<Json, E>,
    ) -> std::result::Result<Json, E> {
        let document = expand_embedded(Json::Object(self.document.clone()), run)?;
        self.top_level.iter().try_fold(document, |document, call| run(call, document))
    }
}

fn expand_embedded<E: From<TemplateError>>(
    json: Json,
    run: &mut impl FnMut(&Macro, Json) -> std::result::Result<Json, E>,
) -> std::result::Result<Json, E> {
    match json {
        Json::Array(items) => items.into_iter().map(|item| expand_embedded(item, run)).collect(),
        Json::Object(mut object) => {
            let calls = object.shift_remove(KEY).as_ref().map(macros).transpose()?.unwrap_or_default();
            let siblings = object.into_iter().map(|(key, item)| Ok((key, expand_embedded(item, run)?)));
            let siblings = Json::Object(siblings.collect::<std::result::Result<_, E>>()?);
            calls.iter().try_fold(siblings, |fragment, call| run(call, fragment))
        }
        scalar => Ok(scalar),
    }
}

impl Macro {
    /// A parameter's text, after the functions in it that need no resource.
    pub fn text(&self, key: &str, bindings: &Bindings) -> Result<Option<String>> {
        let Some(json) = self.parameters.get(key) else { return Ok(None) };
        Ok(bindings.evaluate(&compile::value(json)?, &mut NothingDeployed)?.as_str().map(str::to_owned))
    }
}

/// Puts a snippet among the siblings of its `AWS::Include`, merging the sections that both have.
pub fn include(fragment: Json, snippet: Json) -> Json {
    let (Json::Object(mut siblings), Json::Object(entries)) = (fragment, &snippet) else { return snippet };
    for (key, entry) in entries.clone() {
        match (siblings.get_mut(&key), entry) {
            (Some(Json::Object(section)), Json::Object(more)) => section.extend(more),
            (_, entry) => drop(siblings.insert(key, entry)),
        }
    }
    Json::Object(siblings)
}
