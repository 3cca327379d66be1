//! A test for each parser of our own, under the fuzzer. Those that need a whole server are in `tests/integration/fuzz.rs`.

mod documents;
mod files;
mod fuzzer;
mod packages;
mod stored;
mod templates;
mod wire;

use fuzzer::{Fuzzer, JSON_TOKENS, seeds};
