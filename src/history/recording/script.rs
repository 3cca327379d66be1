//! Reads a recording into the order in which things happened, leaving the requests themselves in the file.

use std::collections::BTreeMap;
use std::io::{BufRead, Read};
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use super::{FORMAT_NAME, Header, Line, read_line};
use crate::events::CommitNumber;
use crate::log::{Landmark, check_format, format1, format1_marks};
use crate::runtime::{RecordedCommand, RequestStep, StorageFault};

const LONGEST_HEADER: u64 = 64 << 10;

pub struct Script {
    pub header: Header,
    /// The oldest comes first.
    pub landmarks: Vec<Landmark>,
    /// Where each request's line lies in the file.
    pub requests: Vec<Range<u64>>,
    /// They are in order, and end at the first turn that is missing.
    pub cues: Vec<Cue>,
    /// The key is the number of the turn.
    pub storage_faults: BTreeMap<u64, Vec<StorageFault>>,
    /// It ends in half a line, or in requests that rest on one that was never answered.
    pub is_cut_off: bool,
}

pub enum Cue {
    InternalCommand(Box<RecordedCommand>),
    /// The request with this index takes its next step.
    Request(usize),
}

#[derive(Deserialize)]
struct Outline {
    number: usize,
    inputs: Steps,
}

#[derive(Deserialize)]
struct Steps {
    steps: Vec<RequestStep>,
}

/// A turn comes before the reads that saw its result.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Moment {
    turn: u64,
    is_read: bool,
}

impl Script {
    pub fn read(mut from: impl BufRead) -> Result<Script> {
        let mut bytes = Vec::new();
        let mut offset = from.by_ref().take(LONGEST_HEADER).read_until(b'\n', &mut bytes)? as u64;
        let mut header = read_header(&bytes)?;
        header.behaviour.rules.of_earlier_release = format1::rules_of(header.version);
        let (mut landmarks, mut requests, mut cues) = (BTreeMap::new(), Vec::new(), Vec::new());
        let mut storage_faults = BTreeMap::<_, Vec<_>>::new();
        let (mut has_ended, mut is_cut_off) = (false, false);
        for line_number in 2_u64.. {
            bytes.clear();
            let place = offset..offset + from.read_until(b'\n', &mut bytes)? as u64;
            offset = place.end;
            let line = match read_line::<Outline>(&bytes) {
                Err(_) if !bytes.ends_with(b"\n") => {
                    is_cut_off = !bytes.is_empty();
                    break;
                }
                line => line.with_context(|| format!("line {line_number} is damaged"))?,
            };
            has_ended = matches!(line, Line::End {});
            match line {
                Line::Baseline { snapshot, state } => {
                    let is_earlier = (CommitNumber(1)..=header.commit).contains(&state.commit);
                    ensure!(is_earlier, "line {line_number} is damaged: its state is not from before the recording");
                    let state = format1_marks::upgrade_state(*state, header.version)?;
                    landmarks.insert(state.commit, Landmark { snapshot, state: state.into() });
                }
                Line::Request(Outline { number, inputs: Steps { steps } }) => {
                    ensure!(number == requests.len() + 1, "request {} is missing", requests.len() + 1);
                    let moments: Vec<_> = steps.into_iter().map(Moment::of).collect();
                    let is_in_order = moments.first().is_some_and(|first| first.is_read) && moments.is_sorted();
                    ensure!(is_in_order, "line {line_number} is damaged: its steps are out of order");
                    cues.extend(moments.into_iter().map(|moment| (moment, Cue::Request(requests.len()))));
                    requests.push(place);
                }
                Line::InternalCommand(done) => {
                    cues.push((Moment::of(RequestStep::Turn(done.turn)), Cue::InternalCommand(Box::new(done))))
                }
                Line::StorageFault { turn, fault } => storage_faults.entry(turn).or_default().push(fault),
                Line::End {} => {}
            }
        }
        let has_start = header.commit == CommitNumber(0) || landmarks.contains_key(&header.commit);
        ensure!(has_start, "it is cut off within the state that it began with");

        cues.sort_by_key(|(moment, _)| *moment);
        if let Some((index, turn)) = first_gap(&cues)? {
            ensure!(!has_ended, "it is damaged: nothing in it took the writer's turn {turn}");
            cues.truncate(index);
            is_cut_off = true;
        }
        let (landmarks, cues) = (landmarks.into_values().collect(), cues.into_iter().map(|(_, cue)| cue).collect());
        Ok(Script { header, landmarks, requests, cues, storage_faults, is_cut_off })
    }
}

impl Moment {
    fn of(step: RequestStep) -> Moment {
        match step {
            RequestStep::Saw(turn) => Moment { turn, is_read: true },
            RequestStep::Turn(turn) => Moment { turn: turn.number, is_read: false },
        }
    }
}

fn read_header(bytes: &[u8]) -> Result<Header> {
    let header: serde_json::Value = serde_json::from_slice(bytes).unwrap_or_default();
    ensure!(header["format"] == FORMAT_NAME, "it is not a recording of cumulog's");
    check_format(header["version"].as_u64().context("line 1 is damaged: it has no version")?)?;
    serde_json::from_value(header).context("line 1 is damaged")
}

/// The index of the first cue that rests on a missing turn, and that turn.
fn first_gap(cues: &[(Moment, Cue)]) -> Result<Option<(usize, u64)>> {
    let mut taken = 0;
    for (index, (Moment { turn, is_read }, _)) in cues.iter().enumerate() {
        let expected = taken + u64::from(!is_read);
        if *turn > expected {
            return Ok(Some((index, taken + 1)));
        } else if *turn < expected {
            bail!("it is damaged: the writer's turn {turn} was taken twice");
        }
        taken = expected;
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::{Just, Strategy, prop_assert, prop_assert_eq, proptest};
    use proptest::sample::Index;
    use serde_json::json;

    use super::*;
    use crate::engine::Behaviour;

    /// One write for each turn, answered in this order.
    fn recording(turns: &[u64]) -> Vec<u8> {
        let behaviour = Behaviour::default();
        let header = json!({ "format": FORMAT_NAME, "version": 1, "time": 0, "commit": 0, "behaviour": behaviour });
        let requests = turns.iter().zip(1..).map(|(turn, number)| {
            let steps = json!([{ "saw": 0 }, { "turn": { "number": turn, "time": 0, "seed": 0 } }, { "saw": turn }]);
            json!({ "request": { "number": number, "inputs": { "steps": steps } } })
        });
        [header].into_iter().chain(requests).flat_map(|line| format!("{line}\n").into_bytes()).collect()
    }

    fn shuffled_turns() -> impl Strategy<Value = Vec<u64>> {
        Just((1..=6).collect::<Vec<_>>()).prop_shuffle()
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn a_cut_anywhere_leaves_the_turns_before_the_first_gap(turns in shuffled_turns(), cut: Index) {
            let (bytes, header) = (recording(&turns), recording(&[]).len());
            let script = Script::read(&bytes[..header + cut.index(bytes.len() - header + 1)]).unwrap();
            let answered = &turns[..script.requests.len()];
            let whole = (1..).take_while(|turn| answered.contains(turn));
            let expected: Vec<_> = answered.iter().copied().chain(whole.flat_map(|turn| [turn, turn])).collect();
            let turn_of = |cue: &Cue| if let Cue::Request(index) = cue { turns[*index] } else { 0 };
            prop_assert_eq!(script.cues.iter().map(turn_of).collect::<Vec<_>>(), expected);
        }

        #[test]
        fn damage_never_yields_a_cue_without_a_request(turns in shuffled_turns(), place: Index, byte: u8) {
            let mut bytes = recording(&turns);
            *place.get_mut(&mut bytes) = byte;
            if let Ok(Script { cues, requests, .. }) = Script::read(&*bytes) {
                prop_assert!(cues.iter().all(|cue| matches!(cue, Cue::Request(index) if *index < requests.len())));
            }
        }
    }

    #[test]
    fn a_gap_before_a_clean_end_is_damage() {
        let error = Script::read(&*[recording(&[1, 3]), b"{\"end\":{}}\n".to_vec()].concat()).map(drop).unwrap_err();
        assert!(error.to_string().contains("turn 2"), "{error}");
    }
}
