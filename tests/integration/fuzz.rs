//! The parsers that only a whole server reaches, under the fuzzer.
//!
//! A unit test that started a server would make the unit tests' binary compile every API a second time.

#[path = "../../src/testing/fuzz/fuzzer/mod.rs"]
mod fuzzer;

use std::fs;

use fuzzer::{Fuzzer, JSON_TOKENS, seeds};
use serde_json::Value;

use crate::harness::{Server, cumulog};

/// In this order they build on each other.
const FORMS: [&str; 7] = [
    "Action=CreateStack&StackName=a&TemplateBody=%7BParameters%3A+%7BP%3A+%7BType%3A+String%7D%7D%2C+Resources%3A+%7BT%3A+\
     %7BType%3A+AWS::SNS::Topic%7D%7D%7D&Parameters.member.1.ParameterKey=P&Parameters.member.1.ParameterValue=v\
     &TimeoutInMinutes=5&Capabilities.member.1=CAPABILITY_IAM&ClientRequestToken=t",
    "Action=UpdateStack&StackName=a&UsePreviousTemplate=true&Parameters.member.1.ParameterKey=P\
     &Parameters.member.1.UsePreviousValue=true&Tags.member.1.Key=k&Tags.member.1.Value=v&NotificationARNs=\
     &RollbackConfiguration.MonitoringTimeInMinutes=1",
    "Action=CreateChangeSet&StackName=a&ChangeSetName=c&ChangeSetType=UPDATE\
     &TemplateBody=%7BResources%3A+%7BQ%3A+%7BType%3A+AWS::SQS::Queue%7D%7D%7D",
    "Action=DescribeChangeSet&StackName=a&ChangeSetName=c&IncludePropertyValues=true",
    "Action=DescribeStackEvents&StackName=a&Version=2010-05-15",
    "Action=ListStacks&StackStatusFilter.member.1=CREATE_COMPLETE&NextToken=1",
    "Action=DeleteStack&StackName=b&DeletionMode=STANDARD",
];
/// After this many requests the server is replaced, so that it stays small.
const REQUESTS_PER_SERVER: usize = 200;

fn post(server: &Server, form: impl AsRef<[u8]>) -> (u16, String) {
    server.http_with_bytes("POST", "/", &[("content-type", "application/x-www-form-urlencoded")], form.as_ref())
}

#[test]
fn query_forms() {
    let (mut server, mut requests) = (Server::start(), 0);
    let dictionary = "& = . % %00 %FF %0A + .member. .entry.1.key ExecuteChangeSet GetTemplateSummary RollbackStack";
    Fuzzer { seeds: seeds(&FORMS), dictionary, quick_cases: 200 }.run(|input| {
        requests += 1;
        if requests % REQUESTS_PER_SERVER == 0 {
            server = Server::start();
        }
        let before = server.head();
        let (status, body) = post(&server, input);
        assert!(status == 200 || (400..500).contains(&status) && server.head() == before, "{body}");
        assert!(!body.contains(|c: char| c < ' ' && !"\n\r\t".contains(c)), "XML cannot hold {body:?}");
        body
    });
}

/// Records a session that begins from an earlier one's state.
fn record_session(recording: &str) {
    let (first, start) = (Server::with(&["--seed", "1"]), format!("{recording}.start"));
    post(&first, FORMS[0]);
    for (path, body) in [("/bucket", ""), ("/bucket/key", "an object"), ("/_cumulog/snapshots/saved", "")] {
        first.http("PUT", path, &[], body);
    }
    fs::write(&start, first.http("GET", "/_cumulog/snapshots/saved/export", &[], "").1).unwrap();
    let second = Server::with(&["--seed", "2", "--from", &start, "--record", recording]);
    FORMS[1..5].iter().for_each(|form| drop(post(&second, form)));
    second.stop();
}

#[test]
fn recordings() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("session").display().to_string();
    record_session(&path);
    let replay = || {
        let output = cumulog().args(["replay", "--json", &path]).output().unwrap();
        let complaint = String::from_utf8(output.stderr).unwrap();
        // The writer catches a panic, which then shows only here.
        assert!(matches!(output.status.code(), Some(0..=2)) && !complaint.contains("panicked"), "{complaint}");
        let Ok(verdict) = serde_json::from_slice::<Value>(&output.stdout) else {
            return complaint.trim().rsplit(": ").collect::<Vec<_>>().join(" ");
        };
        let mismatches = verdict["mismatches"].as_array().unwrap();
        assert!(!mismatches.iter().any(|it| it["replayed"].as_str().unwrap().contains("hit a bug")));
        "answered ".repeat(verdict["replayed"].as_u64().unwrap() as usize) + &"differs ".repeat(mismatches.len())
    };
    assert_eq!(replay(), "answered ".repeat(4));
    Fuzzer { seeds: vec![fs::read(&path).unwrap()], dictionary: JSON_TOKENS, quick_cases: 40 }.run(|input| {
        fs::write(&path, input).unwrap();
        replay()
    });
}
