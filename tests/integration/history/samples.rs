//! The samples in `migrations/`: what an earlier cumulog stored must read as it did.

use std::fs;

use super::*;

const MIGRATIONS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/migrations");

/// Oldest first.
fn formats() -> impl Iterator<Item = String> {
    (1..).map(|format| format!("{MIGRATIONS}/{format}")).take_while(|path| Path::new(path).exists())
}

/// A later format may add fields, and nothing else.
fn assert_within(frozen: &Value, today: &Value, path: &str) {
    match (frozen, today) {
        (Value::Object(frozen), Value::Object(_)) => {
            frozen.iter().for_each(|(key, value)| assert_within(value, &today[key], &format!("{path}/{key}")));
        }
        (Value::Array(frozen), Value::Array(today)) if frozen.len() == today.len() => {
            frozen.iter().zip(today).for_each(|(frozen, today)| assert_within(frozen, today, &format!("{path}/*")));
        }
        _ => assert_eq!(frozen, today, "{path}"),
    }
}

fn state_in(export: &[u8]) -> Value {
    let mut lines = export.split(|byte| *byte == b'\n').skip(2).map(|line| serde_json::from_slice(line).unwrap());
    let mut state: Value = lines.next().unwrap();
    for line in lines {
        match (line.get("stack"), line.get("resource")) {
            (Some(stack), _) => state["stacks"]["all"].as_array_mut().unwrap().push(stack.clone()),
            (_, Some(resource)) => state["inventory"]["resources"][resource["key"].to_string()] = resource.clone(),
            _ => break,
        }
    }
    // An import gives the state a number of its own.
    state["commit"].take();
    state
}

fn assert_has_the_exported_state(server: &Server, samples: &str) {
    let (_, today) = send(&format!("{}/_cumulog/snapshots/last/export", server.url), "GET", &[], b"").unwrap();
    assert_within(&state_in(&fs::read(format!("{samples}/last.snapshot")).unwrap()), &state_in(&today), samples);
    assert_eq!(object(&format!("{}/_cumulog/at/last", server.url), "large").unwrap(), binary(20_000));
}

/// One line for each event.
fn events(server: &Server) -> String {
    let log = server.run(&["log", "--json"]);
    let commits = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let lines = commits.flat_map(|commit| {
        let line = |event: &Value| format!("{} {} {}\n", commit["number"], event["name"], event["status"]);
        commit["events"].as_array().unwrap().iter().map(line).collect::<Vec<_>>()
    });
    lines.collect()
}

#[test]
fn data_directories_fold_as_they_did() {
    for samples in formats().map(|format| format + "/samples") {
        let scratch = Scratch::new();
        copy_directory(&samples, scratch.path(""));
        let server = Server::with(&["--data-dir", &scratch.path("data")]);
        // Its waiting operations have timed out since.
        assert!(events(&server).starts_with(&fs::read_to_string(format!("{samples}/events.txt")).unwrap()));
        assert_has_the_exported_state(&server, &samples);
        assert!(events(&Server::with(&["--data-dir", &scratch.path("data-after-reset")])).contains("ServerReset"));
    }
}

#[test]
fn a_directory_of_format_1_that_was_killed_while_it_started_is_upgraded_and_locked() {
    let (samples, scratch) = (format!("{MIGRATIONS}/1/samples"), Scratch::new());
    copy_directory(&samples, scratch.path(""));
    fs::write(scratch.path("data/log-2/commits/snap.000000000001E4E2.generating"), "").unwrap();
    let flags = ["--data-dir", &scratch.path("data")];
    let server = Server::with(&flags);
    assert_eq!(fs::read_to_string(scratch.path("data/FORMAT")).unwrap(), "cumulog 2\n");
    assert!(refusal_to_start(&flags).contains("another process is using it"));
    server.run(&["compact"]);
    server.kill();
    assert_has_the_exported_state(&Server::with(&flags), &samples);
}

#[test]
fn exports_read_as_they_did() {
    for samples in formats().map(|format| format + "/samples") {
        let server = Server::with(&["--signals", "wait", "--from", &format!("{samples}/last.snapshot")]);
        assert_has_the_exported_state(&server, &samples);
        signal(&server, "waiting");
        assert_eq!(status(&server, "waiting").unwrap(), "CREATE_COMPLETE");
    }
}

#[test]
fn recordings_replay_as_they_did() {
    for samples in formats().map(|format| format + "/samples") {
        assert_replays_whole(&format!("{samples}/session.jsonl"));
    }
}

/// A reply that comes first ends the step, and the call's own answer is then not logged.
fn reply_after_the_call(event: &Value) {
    let (server, _) = event["ResponseURL"].as_str().unwrap().split_once("/_cumulog/").unwrap();
    let log = || String::from_utf8(send(&format!("{server}/_cumulog/log"), "GET", &[], b"").unwrap().1).unwrap();
    while !log().contains(r#""CallAnswered""#) {}
    reply_to(event);
}

#[test]
#[ignore = "it writes the samples of a new format"]
fn write_the_format_samples() {
    let samples = formats().last().unwrap() + "/samples";
    fs::create_dir(&samples).expect("a format without samples: those of a released one are frozen");
    let endpoint = lambda(|event| match event.get("fragment") {
        Some(fragment) => json!({ "requestId": event["requestId"], "status": "success", "fragment": fragment }),
        None if event == json!({}) => json!({ "Status": "SUCCEEDED" }),
        None => {
            std::thread::spawn(move || reply_after_the_call(&event));
            Value::Null
        }
    });
    let start = |data: &str, flags: &[&str]| {
        Server::with(
            &[&["--seed", "1", "--signals", "wait", "--data-dir", &format!("{samples}/{data}")], flags].concat(),
        )
    };

    let server = start("data", &[]);
    create(&server, "first", QUEUE);
    server.run(&["compact"]);
    scenario::history(&server, &Scratch::new());
    scenario::contents(&server);
    scenario::stacks(&server);
    scenario::imports(&server);
    scenario::renewal(&server);
    scenario::registry(&server);
    scenario::hooks(&server);
    scenario::refactors(&server);
    scenario::drift_and_scans(&server);
    server.stop();
    let server = start("data", &["--lambda-endpoint", &endpoint]);
    scenario::calls(&server);
    scenario::stack_sets(&server);
    scenario::waits(&server);
    server.run(&["snapshot", "save", "last"]);
    server.run(&["snapshot", "export", "last", &format!("{samples}/last.snapshot")]);
    fs::write(format!("{samples}/events.txt"), events(&server)).unwrap();
    server.stop();

    let server = start("data-after-reset", &[]);
    server.run(&["reset"]);
    server.stop();

    let python = concat!(env!("CARGO_MANIFEST_DIR"), "/target/journey-tools/ministack/bin/python");
    let server = start("data-with-backend", &["--backend", "ministack", "--backend-python", python]);
    scenario::backend(&server);
    server.stop();

    for (path, _) in files_under(&samples) {
        let (name, text) = (path.file_name().unwrap().to_str().unwrap(), path.to_str().unwrap());
        let is_made_anew = text.contains("/backend/") && !text.contains("/backend/data/") && name != "whole";
        if name == "RESERVE" || name.starts_with("checkpoint-") || is_made_anew {
            fs::remove_file(&path).unwrap();
        }
    }

    // The engine's answers may be corrected in any release, so this asks only for those that will not be.
    let scratch = Scratch::new();
    let (recording, export) = (format!("{samples}/session.jsonl"), scratch.path("export"));
    let server = Server::start();
    put_object(&server, "first", b"first");
    server.run(&["snapshot", "export", "2", &export]);
    let server = Server::with(&["--from", &export, "--record", &recording, "--lambda-endpoint", &endpoint]);
    scenario::history(&server, &scratch);
    scenario::contents(&server);
    scenario::calls(&server);
    server.stop();
}
