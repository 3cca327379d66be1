use std::fs;

use super::*;

fn replay(file: &str) -> Output {
    cumulog().args(["replay", file]).output().unwrap()
}

/// Five requests: create, describe, update, describe, delete.
fn record_a_life(file: &str) -> Vec<String> {
    let server = Server::with(&["--record", file]);
    create(&server, "app", QUEUE);
    status(&server, "app");
    set_delay(&server, "app", "5");
    status(&server, "app");
    act(&server, "DeleteStack", "app", &[]);
    server.stop();
    fs::read_to_string(file).unwrap().split_inclusive('\n').map(str::to_owned).collect()
}

#[test]
#[ignore = "slow"]
fn concurrent_clients_with_restores_and_compactions() {
    let scratch = Scratch::new();
    let file = scratch.path("session.jsonl");
    let server = Server::with(&["--record", &file, "--data-dir", &scratch.path("data")]);
    server.run(&["fault", "add", "--resource", "Queue", "--on", "create", "--times", "3"]);
    std::thread::scope(|scope| {
        for client in 0..6 {
            let server = &server;
            scope.spawn(move || {
                for round in 0..15 {
                    let stack = ("StackName", &*format!("stack{}", (client + round) % 4));
                    server.query(&[("Action", "CreateStack"), stack, ("TemplateBody", QUEUE)]);
                    server.query(&[("Action", "DescribeStackEvents"), stack]);
                    s3(&server.url, "PUT", "/bucket", b"");
                    s3(&server.url, "PUT", "/bucket/code", format!("{client} {round}").as_bytes());
                    server.http("GET", "/?Action=ListStacks", &[("X-Cumulog-At", &round.to_string())], "");
                    server.query(&[("Action", "DeleteStack"), stack]);
                    let (method, route) =
                        [("PUT", "snapshots/a"), ("POST", "snapshots/a/restore"), ("POST", "compact")][round % 3];
                    if client == 0 {
                        assert_eq!(server.http(method, &format!("/_cumulog/{route}"), &[], "").0, 200);
                    }
                }
            });
        }
    });
    drop(server);
    assert_private(&file);
    assert_replays_whole(&file);
}

#[test]
fn uploads_are_kept_once_beside_the_recording() {
    let scratch = Scratch::new();
    let (file, bodies) = (scratch.path("session.jsonl"), scratch.path("session.jsonl.bodies"));
    let server = Server::with(&["--record", &file]);
    for (key, body) in [("small", binary(100)), ("large", binary(9 << 20)), ("text", b"plain to see".into())] {
        put_object(&server, key, &body);
        assert!(object(&server.url, key).unwrap() == body);
    }
    server.stop();
    assert!(fs::read_to_string(&file).unwrap().contains(r#""body":"plain to see""#));
    let [(large, _)] = &files_under(&bodies)[..] else { panic!("one body lies beside the recording") };
    assert_private(&bodies);
    assert_replays_whole(&file);

    fs::write(large, "other bytes").unwrap();
    assert!(failure(replay(&file)).contains(&format!("{} is damaged", large.display())));
}

#[test]
fn timers_and_timeouts() {
    let scratch = Scratch::new();
    let file = scratch.path("session.jsonl");
    let server = Server::with(&["--record", &file, "--signals", "wait", "--pace", "20ms"]);
    create(&server, "paced", QUEUE);
    create(&server, "late", WAITING);
    await_status(&server, "paced", "CREATE_COMPLETE");
    server.run(&["clock", "advance", "11m"]);
    await_status(&server, "late", "ROLLBACK_COMPLETE");
    portrait(&server, "late");
    server.run(&["why", "late"]);
    server.stop();
    assert!(fs::read_to_string(&file).unwrap().contains(r#""chore":"Timer""#));
    assert_replays_whole(&file);
}

#[test]
fn outside_calls_are_answered_from_the_recording() {
    let (called, calls) = std::sync::mpsc::channel();
    let endpoint = lambda(move |event| {
        called.send(()).unwrap();
        match event.get("fragment") {
            Some(fragment) => json!({ "requestId": event["requestId"], "status": "success", "fragment": fragment }),
            None => reply_to(&event).into(),
        }
    });
    let scratch = Scratch::new();
    let file = scratch.path("session.jsonl");
    let server = Server::with(&["--record", &file, "--lambda-endpoint", &endpoint]);
    let function = "FunctionName: 'arn:aws:lambda:us-east-1:000000000000:function:same'";
    create(
        &server,
        "macro",
        &format!("Resources: {{M: {{Type: AWS::CloudFormation::Macro, Properties: {{Name: Same, {function}}}}}}}"),
    );
    let template = format!("Transform: Same{CUSTOM}");
    act(
        &server,
        "CreateStack",
        "app",
        &[("TemplateBody", &template), ("Capabilities.member.1", "CAPABILITY_AUTO_EXPAND")],
    );
    await_status(&server, "app", "CREATE_COMPLETE");
    assert!(portrait(&server, "app").contains("<OutputValue>42</OutputValue>"));
    server.stop();
    assert_eq!(calls.try_iter().count(), 2);
    assert_replays_whole(&file);
    assert_eq!(calls.try_iter().count(), 0);
}

#[test]
fn a_recording_that_begins_on_a_server_with_a_past() {
    let scratch = Scratch::new();
    let (file, data, export) = (scratch.path("session.jsonl"), scratch.path("data"), scratch.path("export"));
    let server = Server::with(&["--data-dir", &data]);
    create(&server, "app", QUEUE);
    set_delay(&server, "app", "1");
    put_object(&server, "code", b"saved");
    server.run(&["snapshot", "save", "early"]);
    put_object(&server, "code", b"present");
    server.kill();

    let server = Server::with(&["--data-dir", &data, "--record", &file]);
    assert_eq!(object(&server.url, "code").unwrap(), b"present");
    assert_eq!(server.http("GET", "/_cumulog/at/2/?Action=DescribeStacks", &[], "").0, 200);
    server.run(&["snapshot", "export", "early", &export]);
    for command in [&["restore", "1"][..], &["restore", "early"], &["import", "again", &export], &["list"]] {
        server.run(&[&["snapshot"], command].concat());
        object(&server.url, "code");
        set_delay(&server, "app", "2");
        portrait(&server, "app");
        server.run(&["snapshot", "restore", "early"]);
    }
    server.run(&["diff", "3"]);
    server.stop();
    assert_replays_whole(&file);

    let file = scratch.path("from.jsonl");
    let server = Server::with(&["--from", &export, "--record", &file]);
    portrait(&server, "app");
    server.stop();
    assert_replays_whole(&file);
}

#[test]
fn the_first_different_answer_is_shown() {
    let scratch = Scratch::new();
    let file = scratch.path("session.jsonl");
    let recording = record_a_life(&file).concat();
    fs::write(&file, recording.replace("UPDATE_COMPLETE", "UPDATE_FAILED")).unwrap();
    let output = replay(&file);
    let printed = String::from_utf8(output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(printed.starts_with("The answer to request 4 (DescribeStacks) differs."), "{printed}");
    assert!(printed.contains("UPDATE_FAILED") && printed.contains("UPDATE_COMPLETE"), "{printed}");
}

#[test]
fn until_serves_the_state_at_a_request() {
    let scratch = Scratch::new();
    let file = scratch.path("session.jsonl");
    record_a_life(&file);
    for (until, wanted) in [(0, None), (2, Some("CREATE_COMPLETE")), (3, Some("UPDATE_COMPLETE")), (5, None)] {
        let arguments = ["replay", &file, "--until", &until.to_string(), "--serve", "--port", "0"];
        let server = Server::spawn(cumulog().args(arguments));
        assert_eq!(status(&server, "app").as_deref(), wanted);
        let requests: Vec<Value> = serde_json::from_str(&server.http("GET", "/_cumulog/replay", &[], "").1).unwrap();
        assert_eq!(requests.len(), until);
    }
    assert!(failure(cumulog().args(["replay", &file, "--until", "6"]).output().unwrap()).contains("only 5 requests"));
}

#[test]
fn a_cut_off_recording_replays_as_far_as_it_is_whole() {
    let scratch = Scratch::new();
    let file = scratch.path("session.jsonl");
    let lines = record_a_life(&file);
    fs::write(&file, lines[..4].concat() + &lines[4][..100]).unwrap();
    assert!(assert_replays(&file).contains("3 of 3 requests, and every answer is equal. The recording is cut off"));
}

#[test]
fn a_kill_under_an_unanswered_request_leaves_a_gap_that_replay_stops_at() {
    let (called, calls) = std::sync::mpsc::channel();
    let endpoint = lambda(move |_| called.send(()).is_ok().into());
    let scratch = Scratch::new();
    let file = scratch.path("session.jsonl");
    let server = Server::with(&["--record", &file, "--lambda-endpoint", &endpoint]);
    create(&server, "before", QUEUE);
    let form = [("Action", "CreateStack"), ("StackName", "held"), ("TemplateBody", CUSTOM)];
    let url =
        format!("{}/?{}", server.url, form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish());
    let held = std::thread::spawn(move || send(&url, "GET", &[], b""));
    calls.recv().unwrap();
    create(&server, "after", QUEUE);
    server.kill();
    // On a machine so slow that the hold ran out first, the recording is whole.
    let wanted = if held.join().unwrap().is_err() { "1 of 2 requests" } else { "3 of 3 requests" };
    assert!(assert_replays(&file).contains(wanted));
}

#[cfg(unix)]
#[test]
fn an_empty_file_that_is_recorded_into_becomes_private() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = Scratch::new();
    let file = scratch.path("session.jsonl");
    fs::File::create(&file).unwrap().set_permissions(fs::Permissions::from_mode(0o644)).unwrap();
    record_a_life(&file);
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_bad_recording_is_named() {
    let scratch = Scratch::new();
    let file = scratch.path("session.jsonl");
    let lines = record_a_life(&file);
    assert!(refusal_to_start(&["--record", &file]).contains(&format!("{file}: it is not empty")));
    for (text, cause) in [
        (lines.concat().replacen(r#""version":2"#, r#""version":99"#, 1), "format 99"),
        ([&lines[..2], &["{\"request\":\n".to_owned()], &lines[3..]].concat().concat(), "line 3 is damaged"),
        ([&lines[..2], &lines[3..]].concat().concat(), "request 2 is missing"),
        ("Resources: {}".to_owned(), "not a recording"),
    ] {
        fs::write(&file, text).unwrap();
        let error = failure(replay(&file));
        assert!(error.contains(&file) && error.contains(cause), "{error}");
    }
}
