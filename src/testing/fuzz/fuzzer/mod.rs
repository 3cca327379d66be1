//! A seeded mutation fuzzer. The integration tests include this folder too, so it imports nothing from the crate.
//!
//! Each test takes a fixed few cases, or goes on for `CUMULOG_FUZZ_SECONDS`, from `CUMULOG_FUZZ_SEED`.

mod mutation;

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use mutation::Mutator;

pub const JSON_TOKENS: &str = "{ } [ ] , : \" {} [] [[]] \"\" * ? \\u0000";
const MOST_KEPT: usize = 2000;

pub struct Fuzzer<'a> {
    pub seeds: Vec<Vec<u8>>,
    /// Separated by spaces: what means something to the parser, and is not in the seeds.
    pub dictionary: &'a str,
    pub quick_cases: u64,
}

impl Fuzzer<'_> {
    /// `check` panics at a finding, and otherwise says what came of the input. An input with a new outcome is kept and
    /// mutated further, which stands in for coverage.
    pub fn run(self, mut check: impl FnMut(&[u8]) -> String) {
        let setting = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect("a whole number"));
        let (limit, start) = (setting("CUMULOG_FUZZ_SECONDS").map(Duration::from_secs), Instant::now());
        let mut mutator = Mutator::new(setting("CUMULOG_FUZZ_SEED").unwrap_or(4566), self.dictionary, &self.seeds);
        let mut outcomes: BTreeSet<_> = self.seeds.iter().map(|seed| gist(&check(seed))).collect();
        let (mut kept, mut cases, mut slowest) = (self.seeds.clone(), 0, Duration::ZERO);
        while limit.map_or(cases < self.quick_cases, |limit| start.elapsed() < limit) {
            let (input, begun) = (mutator.mutant(if cases % 2 == 0 { &self.seeds } else { &kept }), Instant::now());
            let Ok(outcome) = catch_unwind(AssertUnwindSafe(|| check(&input))) else {
                let (_, path) = tempfile::NamedTempFile::with_prefix("cumulog-fuzz-").unwrap().keep().unwrap();
                std::fs::write(&path, input).unwrap();
                panic!("case {cases} failed, and its input is in {}", path.display());
            };
            (cases, slowest) = (cases + 1, slowest.max(begun.elapsed()));
            if kept.len() < MOST_KEPT && outcomes.insert(gist(&outcome)) {
                kept.push(input);
            }
        }
        println!("{cases} cases, {} kinds of outcome, the slowest {slowest:?}", outcomes.len());
        assert!(outcomes.len() > 1, "every input came to {outcomes:?}");
    }
}

/// Without the names and numbers that the input put into it.
fn gist(outcome: &str) -> String {
    outcome.split(' ').filter(|word| word.bytes().all(|byte| byte.is_ascii_lowercase())).take(12).collect()
}

pub fn seeds(texts: &[&str]) -> Vec<Vec<u8>> {
    texts.iter().map(|text| text.as_bytes().to_vec()).collect()
}
