use super::*;
use crate::engine::companions::buckets;
use crate::log::Log;

async fn make_bucket(runtime: &Runtime, name: &'static str, then: fn()) -> Result<(), Refusal> {
    let decided = runtime.decide(Requester::own(runtime.new_request_id(), "CreateBucket"), move |tx| {
        buckets::create(tx, &Scope::default(), name, false)?;
        then();
        Ok(())
    });
    decided.await
}

#[tokio::test]
async fn a_panic_in_a_decision_changes_nothing_and_the_writer_goes_on() {
    let timeline = Timeline::load(Log::in_memory()).unwrap();
    let runtime = Runtime::start(timeline, Environment::default(), Outside::default(), 0, Mode::Live).unwrap();
    let (before, spoiled, after) = tokio::join!(
        make_bucket(&runtime, "before", || {}),
        make_bucket(&runtime, "spoiled", || panic!("a bug, after the events were emitted")),
        make_bucket(&runtime, "after", || {}),
    );
    assert_eq!((before, spoiled.unwrap_err().code, after), (Ok(()), Refusal::INTERNAL, Ok(())));

    let state = runtime.state();
    let exists = |name| buckets::find(&state, &Scope::default(), name, false).is_some();
    assert_eq!(["before", "spoiled", "after"].map(exists), [true, false, true]);
    assert_eq!(state.commit, CommitNumber(2));
}
