//! Finds a type in the embedded catalogue. Only the lines that a search touches are ever paged in.

use std::cell::Cell;
use std::cmp::Ordering;
use std::sync::{LazyLock, PoisonError, RwLock};

use foldhash::HashMap;

use super::ResourceType;

static CATALOGUE: &str = include_str!("types.jsonl");
const LINE_START: &str = r#"{"typeName":""#;

static PARSED: LazyLock<RwLock<HashMap<&str, &ResourceType>>> = LazyLock::new(RwLock::default);

thread_local! {
    /// The work on one resource asks for its type again and again.
    static LATEST: Cell<Option<&'static ResourceType>> = const { Cell::new(None) };
}

/// The type of that name. `Custom::Anything` gives the custom resource type.
pub fn lookup(type_name: &str) -> Option<&'static ResourceType> {
    let latest = LATEST.get().filter(|latest| latest.name() == type_name);
    latest.or_else(|| search(type_name).inspect(|found| LATEST.set(Some(found))))
}

fn search(type_name: &str) -> Option<&'static ResourceType> {
    let type_name = if type_name.starts_with("Custom::") { "AWS::CloudFormation::CustomResource" } else { type_name };
    if let Some(parsed) = PARSED.read().unwrap_or_else(PoisonError::into_inner).get(type_name) {
        return Some(parsed);
    }
    let line = find_line(type_name)?;
    let parsed = parse(line);
    let mut cache = PARSED.write().unwrap_or_else(PoisonError::into_inner);
    Some(cache.entry(name_of(line)).or_insert_with(|| Box::leak(Box::new(parsed))))
}

/// Stands in for a type that AWS does not have: it takes any properties, has any attribute and is never replaced.
pub fn unknown() -> &'static ResourceType {
    static UNKNOWN: LazyLock<ResourceType> = LazyLock::new(|| {
        parse(
            r#"{"typeName": "Unknown", "openAttributes": "*", "root": {"fields": {}, "open": true},
                "recipe": {"values": {"Id": "{name:128}"}, "ref": "{Id}", "identifier": "{Id}"}}"#,
        )
    });
    &UNKNOWN
}

/// The names of all types, sorted.
pub fn type_names() -> impl Iterator<Item = &'static str> {
    CATALOGUE.lines().map(name_of)
}

fn parse(line: &str) -> ResourceType {
    serde_json::from_str(line).expect("a test parses every line of the catalogue")
}

/// It searches by halves of the bytes, which is safe because the generator writes only ASCII.
fn find_line(type_name: &str) -> Option<&'static str> {
    let mut lines = CATALOGUE;
    while !lines.is_empty() {
        let start = lines[..lines.len() / 2].rfind('\n').map_or(0, |newline| newline + 1);
        let (before, rest) = lines.split_at(start);
        let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
        lines = match type_name.cmp(name_of(line)) {
            Ordering::Less => before,
            Ordering::Equal => return Some(line),
            Ordering::Greater => after,
        };
    }
    None
}

fn name_of(line: &str) -> &str {
    let rest = &line[LINE_START.len()..];
    rest.split_once('"').map_or(rest, |(name, _)| name)
}
