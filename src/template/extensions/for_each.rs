//! `Fn::ForEach`.

use serde_json::{Map, Value as Json};

use super::fold::{Folder, OnError, call_of};
use crate::template::budget::WORK_PER_NODE;
use crate::template::expr::called;
use crate::template::{Bindings, NothingDeployed, Result, TemplateError, Value, compile};

const PREFIX: &str = "Fn::ForEach::";
/// What a JSON value takes besides its text.
const NODE_BYTES: usize = size_of::<Json>();

pub fn unroll(json: Json, bindings: &Bindings) -> Result<Json> {
    match json {
        Json::Array(items) => items.into_iter().map(|item| unroll(item, bindings)).collect(),
        Json::Object(object) => {
            let mut unrolled = Map::new();
            for (key, item) in object {
                let entries = match key.starts_with(PREFIX) {
                    true => run_loop(&item, bindings).map_err(|error| error.under(&key))?,
                    false => vec![(key, unroll(item, bindings)?)],
                };
                for (key, item) in entries {
                    if unrolled.contains_key(&key) {
                        return Err(refuse(&format!("makes the key '{key}' more than once")));
                    }
                    unrolled.insert(key, item);
                }
            }
            Ok(Json::Object(unrolled))
        }
        scalar => Ok(scalar),
    }
}

fn refuse(problem: &str) -> TemplateError {
    TemplateError::function(format!("Fn::ForEach {problem}"))
}

fn run_loop(arguments: &Json, bindings: &Bindings) -> Result<Vec<(String, Json)>> {
    let misshapen = || refuse("layout is incorrect: it takes an identifier, a collection and a map");
    let Some([identifier, collection, body @ Json::Object(_)]) = arguments.as_array().map(Vec::as_slice) else {
        return Err(misshapen());
    };
    let folder = Folder { bindings, on_error: OnError::Fail };
    let identifier = folder.fold(identifier)?;
    let identifier = identifier.as_str().ok_or_else(misshapen)?;
    let collection = compile::value(&folder.fold(collection)?)?;
    let collection = bindings.evaluate(&collection, &mut NothingDeployed)?;
    let (Value::List(items), false) = (&collection, collection.has_no_echo()) else {
        return Err(refuse("needs a collection that is a list, is known before deployment and is not NoEcho"));
    };
    let mut entries = Vec::new();
    for item in items {
        let item = item.as_str().ok_or_else(|| refuse("needs a collection of strings"))?;
        bindings.budget.work(WORK_PER_NODE + identifier.len())?;
        if let Json::Object(round) = unroll(Round::new(identifier, item, bindings).fill(body)?, bindings)? {
            entries.extend(round);
        }
    }
    Ok(entries)
}

/// One item of a loop.
struct Round<'a> {
    identifier: &'a str,
    item: &'a str,
    /// `${Identifier}` gives the item, and `&{Identifier}` only its letters and digits.
    replacements: [(String, String); 2],
    bindings: &'a Bindings,
}

impl<'a> Round<'a> {
    fn new(identifier: &'a str, item: &'a str, bindings: &'a Bindings) -> Self {
        let bare = item.chars().filter(char::is_ascii_alphanumeric).collect();
        let replacements = [(format!("${{{identifier}}}"), item.to_owned()), (format!("&{{{identifier}}}"), bare)];
        Round { identifier, item, replacements, bindings }
    }

    fn fill(&self, json: &Json) -> Result<Json> {
        self.bindings.budget.spend(NODE_BYTES + json.as_str().map_or(0, str::len))?;
        match json {
            Json::Array(items) => items.iter().map(|item| self.fill(item)).collect(),
            Json::Object(object) => match called(object) {
                Some(("Ref", name)) if name == self.identifier => self.fill(&self.item.into()),
                Some((key @ "Fn::Sub", argument)) => {
                    let mut argument = self.fill(argument)?;
                    let text = if argument.is_array() { argument.get_mut(0) } else { Some(&mut argument) };
                    if let Some(Json::String(text)) = text {
                        *text = self.fill_text(text)?;
                    }
                    Ok(call_of(key, argument))
                }
                call => {
                    // AWS's transform drops a key that has no value.
                    let entries = object.iter().filter(|(_, item)| call.is_some() || !item.is_null());
                    self.bindings.budget.work(object.len())?;
                    entries.map(|(key, item)| Ok((self.fill_text(key)?, self.fill(item)?))).collect()
                }
            },
            scalar => Ok(scalar.clone()),
        }
    }

    fn fill_text(&self, text: &str) -> Result<String> {
        self.replacements.iter().try_fold(text.to_owned(), |text, (placeholder, value)| {
            // Searching begins by reading the whole placeholder, however short the text is.
            if placeholder.len() > text.len() {
                return self.bindings.budget.spend(text.len()).map(|()| text);
            }
            self.bindings.budget.spend(text.len() + text.matches(placeholder).count() * value.len())?;
            Ok(text.replace(placeholder, value))
        })
    }
}
