//! Java's regular expressions, which is what AWS runs.
//!
//! `fancy-regex` parses them, but its engine bounds each look-around by itself and cannot say how much work a match
//! took. So they run on a small backtracking matcher that counts its steps, and a verdict never depends on timing.

mod classes;
mod java;
mod matcher;
mod program;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;

use program::Program;

use crate::events::Text;

const LONGEST_PATTERN: usize = 16 << 10;
/// The most that one template's patterns may take once they are compiled.
const MOST_BYTES: usize = 32 << 20;
/// The most steps that it may take to match one value, with all its items if it is a list.
const MOST_STEPS: usize = 10_000_000;
const WORK_PER_STEP: usize = 4;

/// Errors here are bad syntax or cumulog's own limits, and say nothing of the value.
#[derive(Debug)]
pub struct Pattern(Program);

/// A pattern that may match any part of a text, as those of a schema do.
#[derive(Debug)]
pub struct Unanchored(Program);

/// Compiles the patterns of one template, each once.
#[derive(Default)]
pub struct Patterns {
    compiled: BTreeMap<Text, Result<Arc<Pattern>, String>>,
    size: Size,
}

/// The bytes that compiling has taken so far, which bounds its time too.
#[derive(Default)]
struct Size(usize);

/// The steps that matching has taken so far.
#[derive(Default)]
pub struct Steps(usize);

impl Pattern {
    pub fn new(java: &str) -> Result<Pattern, String> {
        Pattern::compile(java, &mut Size::default())
    }

    fn compile(java: &str, size: &mut Size) -> Result<Pattern, String> {
        Program::compile(&format!(r"\A(?:{})\z", translated(java)?), size).map(Pattern)
    }

    /// Whether the whole text matches.
    pub fn matches(&self, text: &str) -> Result<bool, String> {
        self.matches_counting(text, &mut Steps::default())
    }

    pub fn matches_counting(&self, text: &str, steps: &mut Steps) -> Result<bool, String> {
        matcher::matches(&self.0, text, steps).map_err(|_| format!("it takes more than {MOST_STEPS} steps"))
    }
}

impl Unanchored {
    pub fn new(java: &str) -> Result<Unanchored, String> {
        Program::compile(&translated(java)?, &mut Size::default()).map(Unanchored)
    }

    /// The result is `None` if the steps run out.
    pub fn is_found(&self, text: &str, steps: &mut Steps) -> Option<bool> {
        matcher::is_found(&self.0, text, steps).ok()
    }
}

fn translated(java: &str) -> Result<String, String> {
    if java.len() > LONGEST_PATTERN {
        return Err(format!("it is longer than {LONGEST_PATTERN} bytes"));
    }
    java::translate(java)
}

impl Patterns {
    pub fn compile(&mut self, java: &Text) -> Result<Arc<Pattern>, String> {
        let compile = || Pattern::compile(java, &mut self.size).map(Arc::new);
        self.compiled.entry(java.clone()).or_insert_with(compile).clone()
    }

    pub fn bytes(&self) -> usize {
        self.size.0.min(MOST_BYTES)
    }
}

impl Size {
    fn add(&mut self, bytes: usize) -> Result<(), String> {
        self.0 = self.0.saturating_add(bytes);
        if self.0 > MOST_BYTES {
            return Err(format!("the template's patterns take more than {} MiB once compiled", MOST_BYTES >> 20));
        }
        Ok(())
    }
}

struct TooManySteps;

impl Steps {
    /// For a caller that allows fewer steps than a parameter's value gets.
    pub fn at_most(steps: usize) -> Steps {
        Steps(MOST_STEPS.saturating_sub(steps))
    }

    /// What the steps cost, in the units of a budget.
    pub fn work(&self) -> usize {
        self.0 * WORK_PER_STEP
    }

    fn add(&mut self, steps: usize) -> Result<(), TooManySteps> {
        self.0 += steps;
        if self.0 > MOST_STEPS { Err(TooManySteps) } else { Ok(()) }
    }
}
