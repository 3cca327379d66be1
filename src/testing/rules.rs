//! Runs the rows of `tests/rules/*.yaml` through the real engine. `CONTRIBUTING.md` describes a row.
//!
//! The files are read when the test runs, so a changed row needs no build. `CUMULOG_RULES=sqs-` keeps to the rules whose
//! ids begin so.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::thread;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::simulation::world::World;
use crate::engine::commands::faults::advance_clock;
use crate::engine::stacks::{self, Deploy};
use crate::engine::{Behaviour, RuleSettings};
use crate::events::{Options, Text};
use crate::services::all_rules;
use crate::template::load;

const ROWS_PER_THREAD: usize = 256;

/// Each part is a `Resources` section, or a JSON merge patch of one.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Row {
    rule: String,
    /// Those of the file's shared resources that are given too.
    uses: Vec<String>,
    /// A stack is created with these.
    given: Value,
    /// Then a second stack, in which `@{Name}` is the physical id of a given resource.
    elsewhere: Value,
    /// Then the first stack is updated by this patch. A null deletes a resource.
    write: Value,
    /// Part of the reason in the event of the failure. With none, the write must deploy.
    fails: Option<String>,
    /// With this further patch, the write must deploy.
    mended: Value,
    /// With this patch of what is given and of what is elsewhere, the write must deploy.
    mended_given: Value,
    mended_elsewhere: Value,
    /// After a write that deploys, the two expressions of each pair must be equal.
    equal: Vec<[Value; 2]>,
}

/// The reasons in the events of the update.
#[derive(Debug)]
struct Outcome {
    has_failed: bool,
    reasons: Vec<Text>,
}

impl Outcome {
    fn says(&self, text: &str) -> bool {
        self.has_failed && self.reasons.iter().any(|reason| reason.contains(text))
    }
}

fn patched(resources: &Value, patch: &Value) -> Value {
    let mut resources = if resources.is_null() { json!({}) } else { resources.clone() };
    if !patch.is_null() {
        json_patch::merge(&mut resources, patch);
    }
    resources
}

/// A template needs a resource, and an update needs a change.
fn template(resources: &Value, anchor: &str, outputs: Value) -> Value {
    let anchor = json!({anchor: {"Type": "AWS::CloudFormation::WaitConditionHandle"}});
    json!({"Resources": patched(resources, &anchor), "Outputs": outputs})
}

fn create(world: &mut World, name: &str, resources: &Value) -> Result<(), String> {
    let proposal = world.proposal(&template(resources, "Anchor", json!({})));
    let request = Deploy { name: name.into(), proposal, ..Deploy::default() };
    world.decide(|tx, scope| stacks::create(tx, scope, &request)).map_err(|refusal| refusal.message)?;
    let outcome = outcome_since(world, name, 0);
    if outcome.has_failed { Err(format!("`{name}` does not deploy: {:?}", outcome.reasons)) } else { Ok(()) }
}

fn outcome_since(world: &World, name: &str, first: usize) -> Outcome {
    let stack = world.stack(name).expect("the stack was created");
    let reasons: Vec<Text> = stack.history.entries.iter().skip(first).filter_map(|it| it.reason.clone()).collect();
    let gave_up = reasons.iter().any(|reason| reason.contains("could not be deleted"));
    let has_failed = gave_up || !["CREATE_COMPLETE", "UPDATE_COMPLETE"].contains(&&*stack.status.to_string());
    let reasons = reasons.into_iter().filter(|it| !it.ends_with("Initiated") && !it.ends_with("cancelled")).collect();
    Outcome { has_failed, reasons }
}

/// The stacks that stand before the write.
fn with_stacks(given: &Value, elsewhere: &Value) -> Result<World, String> {
    let mut world = World::new(0, Behaviour::default());
    create(&mut world, "given", given)?;
    if !elsewhere.is_null() {
        let stack = world.stack("given").expect("the stack was created");
        let elsewhere = stack.resources.iter().fold(elsewhere.to_string(), |text, (name, slot)| {
            text.replace(&format!("@{{{name}}}"), slot.current.physical_id.as_deref().unwrap_or_default())
        });
        create(&mut world, "elsewhere", &serde_json::from_str(&elsewhere).map_err(|error| error.to_string())?)?;
    }
    // Some rules ask which of two resources was written last.
    world.decide(|tx, _| advance_clock(tx, Duration::from_secs(60))).map_err(|refusal| refusal.message)?;
    Ok(world)
}

fn update(before: &World, row: &Row, wanted: &Value, skipped: Option<&str>) -> Result<Outcome, String> {
    let rules = RuleSettings { skipped: Vec::from_iter(skipped.map(str::to_owned)), ..RuleSettings::default() };
    let mut world = before.copy_with(Behaviour { rules, ..Behaviour::default() });
    let stack = world.stack("given").expect("the stack was created");
    let pairs = row.equal.iter().flatten().enumerate();
    let outputs: BTreeMap<_, _> = pairs.map(|(at, value)| (format!("O{at:03}"), json!({"Value": value}))).collect();
    let proposal = world.proposal(&template(wanted, "NextAnchor", json!(outputs)));
    let request = Deploy { name: "given".into(), proposal, ..Deploy::default() };
    if let Err(refusal) = world.decide(|tx, scope| stacks::update(tx, scope, &request)) {
        return Ok(Outcome { has_failed: true, reasons: vec![refusal.message.into()] });
    }
    let outcome = outcome_since(&world, "given", stack.history.entries.len());
    let outputs = world.stack("given").expect("the stack was updated").outputs.clone();
    if let Some(pair) = outputs.chunks(2).find(|pair| pair[0].value != pair[1].value) {
        return Err(format!("{} is not {}", pair[0].value, pair[1].value));
    }
    // Whatever a rule has refused, deleting the stacks must not fail for a bug.
    for name in ["elsewhere", "given"] {
        world
            .decide(|tx, scope| stacks::delete(tx, scope, name, &None, &Options::default()))
            .map_err(|it| it.message)?;
    }
    Ok(outcome)
}

fn check(row: &Row) -> Result<(), String> {
    let mut unmended = None;
    if let Some(text) = &row.fails {
        let (before, wanted) = (with_stacks(&row.given, &row.elsewhere)?, patched(&row.given, &row.write));
        let broken = update(&before, row, &wanted, None)?;
        if !broken.says(text) {
            return Err(format!("it does not fail with {text:?}: {broken:?}"));
        }
        if update(&before, row, &wanted, Some(&row.rule))?.says(text) {
            return Err("it fails in the same words when the rule is skipped".to_owned());
        }
        unmended = Some(before);
    }
    let given = patched(&row.given, &row.mended_given);
    let before = match unmended {
        Some(before) if row.mended_given.is_null() && row.mended_elsewhere.is_null() => before,
        _ if row.elsewhere.is_null() => with_stacks(&given, &Value::Null)?,
        _ => with_stacks(&given, &patched(&row.elsewhere, &row.mended_elsewhere))?,
    };
    match update(&before, row, &patched(&patched(&given, &row.write), &row.mended), None)? {
        Outcome { has_failed: true, reasons } => Err(format!("it should deploy when it is mended: {reasons:?}")),
        _ => Ok(()),
    }
}

/// Turns `@{5*x}` into `xxxxx`.
fn with_repetitions(text: &str) -> String {
    let mut pieces = text.split("@{");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |done, piece| {
        let repeated = piece.split_once('}').and_then(|(inside, rest)| {
            let (times, unit) = inside.split_once('*')?;
            Some(unit.repeat(times.parse().ok()?) + rest)
        });
        done + &repeated.unwrap_or_else(|| format!("@{{{piece}"))
    })
}

/// Brings in the shared resources that a row names under `uses` or by `Like`.
fn with_shared(mut row: Row, shared: &Value) -> Row {
    let named = |name: &str| shared.get(name).unwrap_or_else(|| panic!("{name} is not among the shared resources"));
    let parts = [&mut row.given, &mut row.elsewhere, &mut row.write, &mut row.mended];
    for resource in parts.into_iter().filter_map(Value::as_object_mut).flat_map(|part| part.values_mut()) {
        if let Some(Value::String(name)) = resource.as_object_mut().and_then(|it| it.shift_remove("Like")) {
            *resource = patched(named(&name), resource);
        }
    }
    let used: Value = row.uses.iter().map(|name| (name.clone(), named(name).clone())).collect();
    row.given = patched(&used, &row.given);
    row
}

fn rows() -> Vec<(String, Row)> {
    let mut rows = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/rules")).unwrap() {
        let path = entry.unwrap().path();
        let file = load(&with_repetitions(&fs::read_to_string(&path).unwrap()))
            .unwrap_or_else(|error| panic!("{path:?}: {error:?}"));
        for (row, number) in file["rows"].as_array().unwrap().iter().zip(1..) {
            let place = format!("{} row {number}", path.file_name().unwrap().display());
            let row = Row::deserialize(row).unwrap_or_else(|error| panic!("{place}: {error}"));
            rows.push((place, with_shared(row, &file["shared"])));
        }
    }
    rows
}

#[test]
fn every_row_fails_as_it_says_and_deploys_when_it_is_mended() {
    let prefix = std::env::var("CUMULOG_RULES").unwrap_or_default();
    let chosen: Vec<_> = rows().into_iter().filter(|(_, row)| row.rule.starts_with(&prefix)).collect();
    let fault = |(place, row): &(String, Row)| Some(format!("{place}, {}: {}", row.rule, check(row).err()?));
    let wrong: Vec<_> = thread::scope(|scope| {
        let start = |rows| scope.spawn(move || Vec::from_iter(<[_]>::iter(rows).filter_map(fault)));
        let threads = Vec::from_iter(chosen.chunks(ROWS_PER_THREAD).map(start));
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn every_rule_has_a_failing_row() {
    // These need a call of a service's own API, and are tested in `tests/clients`.
    let elsewhere = ["lambda-code-bucket-region", "s3-bucket-not-empty", "secretsmanager-scheduled-for-deletion"];
    let tested: BTreeSet<_> = rows().into_iter().filter(|(_, row)| row.fails.is_some()).map(|it| it.1.rule).collect();
    let untested: Vec<_> =
        all_rules().map(|rule| rule.id).filter(|id| !tested.contains(*id) && !elsewhere.contains(id)).collect();
    assert!(untested.is_empty(), "no row in tests/rules fails for {untested:?}");
}
