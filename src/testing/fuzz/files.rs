//! The exports that users hand to each other.

use serde_json::json;
use twox_hash::XxHash64;

use super::documents::{DEPLOYED, deploy};
use super::{Fuzzer, JSON_TOKENS};
use crate::engine::Behaviour;
use crate::history::sharing;
use crate::log::Blobs;
use crate::testing::formats::sample;
use crate::testing::simulation::world::World;

/// With the checksum made right, so that the damage reaches what lies behind that check.
fn resealed(export: &[u8]) -> Vec<u8> {
    const OPENING: &[u8] = b"{\"xxh64\":";
    let end = export.windows(OPENING.len()).rposition(|window| window == OPENING).unwrap_or(export.len());
    [&export[..end], OPENING, format!("\"{:016x}\"}}\n", XxHash64::oneshot(0, &export[..end])).as_bytes()].concat()
}

#[test]
fn export_files() {
    let (mut world, mut export) = (World::new(0, Behaviour::default()), Vec::new());
    assert_eq!(deploy(&mut world, &json!({"Resources": {"T": {"Type": "AWS::SNS::Topic"}}})), DEPLOYED);
    sharing::export(&mut export, None, &world.state, &Blobs::default()).unwrap();
    fuzz_export(export, 200);
}

/// The sample has every kind of record, and each case takes far longer.
#[test]
fn exports_of_every_record() {
    fuzz_export(std::fs::read(sample("last.snapshot")).unwrap(), 10);
}

fn fuzz_export(seed: Vec<u8>, quick_cases: u64) {
    assert_eq!(resealed(&seed), seed);
    Fuzzer { seeds: vec![seed], dictionary: JSON_TOKENS, quick_cases }.run(|input| {
        let (blobs, sealed) = (Blobs::default(), resealed(input));
        assert!(sharing::import(input, &blobs).is_err() || input.trim_ascii_end().ends_with(b"}"));
        let imported = match sharing::import(&*sealed, &blobs) {
            Ok(imported) => imported,
            Err(error) => return format!("{error:#}"),
        };
        blobs.keep(imported.objects.iter().map(|object| &**object)).unwrap();
        let mut again = Vec::new();
        sharing::export(&mut again, imported.name, &imported.state, &blobs).unwrap();
        assert!(sharing::import(&*again, &blobs).unwrap().state == imported.state.pruned());
        "imported".to_owned()
    });
}
