//! A limit on the size of files stands in for a full disk.

use std::process::Command;

use super::*;

fn with_small_files(flags: &[&str]) -> Server {
    let script = r#"trap '' XFSZ; ulimit -f 2048; exec "$@" 2>/dev/null"#;
    let arguments = ["-c", script, "sh", env!("CARGO_BIN_EXE_cumulog"), "--port", "0"];
    Server::spawn(Command::new("/bin/sh").env_clear().args(arguments).args(flags))
}

/// Writes until one is refused, and gives the value of the last that was not.
fn fill(server: &Server) -> String {
    let value = |count: usize| format!("{count:04}").repeat(1000);
    let answered = (0..5000).take_while(|count| put_parameter(&server.url, "stage", &value(*count)).unwrap() == 200);
    value(answered.last().unwrap())
}

#[test]
fn a_full_directory_refuses_only_what_does_not_fit_and_can_be_reset() {
    let scratch = Scratch::new();
    let flags = ["--data-dir", &scratch.path("data")];
    let server = with_small_files(&flags);
    let wide =
        json!({ "Resources": topics(100, &json!({ "DisplayName": { "Fn::Sub": "${AWS::StackId}".repeat(20) } })) });
    let too_large = (0..).map(|count| {
        server.query(&[
            ("Action", "CreateStack"),
            ("StackName", &format!("s{count}")),
            ("TemplateBody", &wide.to_string()),
        ])
    });
    let (code, error) = too_large.into_iter().find(|(status, _)| *status != 200).unwrap();
    assert!(code == 500 && error.contains(flags[1]) && error.contains("cumulog reset"), "{error}");
    let last = fill(&server);
    assert_eq!(parameter(&server.url, "stage").unwrap(), last);
    server.kill();

    let server = with_small_files(&flags);
    assert_eq!(parameter(&server.url, "stage").unwrap(), last);
    assert_eq!(put_parameter(&server.url, "stage", &last).unwrap(), 500);
    server.run(&["reset"]);
    assert_eq!(put_parameter(&server.url, "stage", &last).unwrap(), 200);
}

#[test]
#[ignore = "slow"]
fn a_session_that_filled_its_directory_replays() {
    let scratch = Scratch::new();
    // The limit does not hold for a pipe.
    let (pipe, recording) = (scratch.path("pipe"), scratch.path("recording"));
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let copy = std::thread::spawn({
        let (pipe, recording) = (pipe.clone(), recording.clone());
        move || std::fs::write(recording, std::fs::read(pipe).unwrap()).unwrap()
    });
    let server = with_small_files(&["--data-dir", &scratch.path("data"), "--record", &pipe]);
    let last = fill(&server);
    assert_eq!(parameter(&server.url, "stage").unwrap(), last);
    server.run(&["reset"]);
    create(&server, "app", QUEUE);
    server.stop();
    copy.join().unwrap();
    assert_replays_whole(&recording);
}

#[test]
#[ignore = "slow"]
fn once_a_recording_has_lost_a_line_writes_are_refused_and_reads_go_on() {
    let scratch = Scratch::new();
    let path = scratch.path("recording");
    let server = with_small_files(&["--record", &path]);
    let last = fill(&server);
    let error = failure(server.command(&["snapshot", "save", "late"]));
    assert!(error.contains(&path) && error.contains("Writes are refused"), "{error}");
    assert_eq!(parameter(&server.url, "stage").unwrap(), last);
}
