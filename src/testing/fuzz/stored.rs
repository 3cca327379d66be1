//! What a data directory holds, behind its checksums. The seeds are the newest format's samples, which have every event.

use std::collections::BTreeMap;
use std::sync::Arc;

use crc::{CRC_32_ISO_HDLC, Crc};

use super::{Fuzzer, JSON_TOKENS};
use crate::events::{Commit, CommitNumber};
use crate::log::{self, Log, Timeline};
use crate::state::{Delta, State};
use crate::testing::formats::sample;

const CHECKSUM_BYTES: usize = 4;

/// The sample's commits, and the state after each.
fn history() -> (Vec<Arc<Commit>>, BTreeMap<CommitNumber, Arc<State>>) {
    let timeline = Timeline::load(Log::copy_of(&sample("data")).unwrap()).unwrap();
    let commits: Vec<_> = timeline.commits_after(CommitNumber(0)).map(Result::unwrap).collect();
    let states = commits.iter().map(|commit| (commit.number, timeline.state_at(commit.number).unwrap())).collect();
    (commits, states)
}

#[test]
fn stored_commits() {
    let (commits, states) = history();
    let unsealed = |commit: &Arc<Commit>| {
        let mut bytes = log::encode(commit).unwrap();
        bytes.truncate(bytes.len() - CHECKSUM_BYTES);
        bytes
    };
    let crc = Crc::<u32>::new(&CRC_32_ISO_HDLC);
    Fuzzer { seeds: commits.iter().map(unsealed).collect(), dictionary: "\x01 \x02 \x7f", quick_cases: 500 }.run(
        |input| {
            let commit = match log::decode(&[input, &crc.checksum(input).to_be_bytes()].concat()) {
                Ok(commit) => commit,
                Err(error) => return format!("{error:#}").to_lowercase(),
            };
            assert!(log::decode(&log::encode(&commit).unwrap()).unwrap() == commit);
            State::clone(&states.get(&commit.parent).cloned().unwrap_or_default()).apply_commit(&commit);
            "folded".to_owned()
        },
    );
}

#[test]
fn stored_baselines() {
    let states = Vec::from_iter(history().1.into_values());
    let difference = |at: usize| serde_json::to_vec(&(at, states[at + 1].delta_from(&states[at]))).unwrap();
    let seeds = (0..states.len() - 1).map(difference).collect();
    Fuzzer { seeds, dictionary: JSON_TOKENS, quick_cases: 200 }.run(|input| {
        match serde_json::from_str::<(usize, Delta)>(&String::from_utf8_lossy(input)) {
            Ok((at, delta)) => {
                states[at % states.len()].with_delta(delta);
                "applied".to_owned()
            }
            Err(error) => error.to_string(),
        }
    });
}
