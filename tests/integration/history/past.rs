//! Time travel, `diff` and `log`.

use std::process::Stdio;

use super::*;
use crate::harness::client;

const SECRETIVE: &str = "
Parameters: {Password: {Type: String, NoEcho: true}}
Resources:
  Setting: {Type: AWS::SSM::Parameter, Properties: {Type: String, Value: !Sub 'user:${Password}'}}
  Queue: {Type: AWS::SQS::Queue, Properties: {QueueName: !Ref Password}}
Outputs: {Password: {Value: !Ref Password}}";

#[tokio::test]
async fn the_sdk_reads_the_past_through_the_url() {
    let server = Server::start();
    create(&server, "app", QUEUE);
    server.run(&["snapshot", "save", "first"]);
    set_delay(&server, "app", "5");
    act(&server, "DeleteStack", "app", &[]);
    for (position, delay) in [("1", "0"), ("first", "0"), ("3", "5")] {
        let past = client(&format!("{}/_cumulog/at/{position}", server.url), "test", "us-east-1");
        let described = past.describe_stacks().stack_name("app").send().await.unwrap();
        assert_eq!(described.stacks()[0].outputs()[0].output_value(), Some(delay));
        let refused = past.delete_stack().stack_name("app").send().await.unwrap_err().into_service_error();
        assert!(refused.meta().message().unwrap().contains("the past is read-only"));
    }
    assert_eq!(server.head(), 4);
}

#[test]
fn every_service_and_the_admin_api_answer_for_the_past() {
    let server = Server::start();
    put_object(&server, "code", b"old");
    put_parameter(&server.url, "stage", "old").unwrap();
    server.run(&["snapshot", "save", "old"]);
    put_object(&server, "code", b"new");
    put_parameter(&server.url, "stage", "new").unwrap();
    server.run(&["fault", "add", "--resource", "Doomed", "--on", "create"]);
    let (past, head) = (format!("{}/_cumulog/at/old", server.url), server.head());

    assert_eq!((object(&past, "code").unwrap(), parameter(&past, "stage").unwrap()), (b"old".into(), "old".into()));
    assert_eq!(server.http("GET", "/bucket/code", &[("X-Cumulog-At", "old")], ""), (200, "old".into()));
    assert!(server.http("GET", "/_cumulog/faults", &[], "").1.contains("Doomed"));
    assert!(!server.http("GET", "/_cumulog/faults", &[("X-Cumulog-At", "old")], "").1.contains("Doomed"));

    assert_eq!(put_parameter(&past, "stage", "newer").unwrap(), 400);
    assert_eq!(s3(&past, "PUT", "/bucket/code", b"newer").0, 400);
    assert_eq!(server.http("POST", "/_cumulog/reset", &[("X-Cumulog-At", "old")], "").0, 400);
    assert_eq!(server.head(), head);
}

#[test]
fn a_position_that_does_not_exist_is_refused() {
    let server = Server::start();
    for (position, reason) in [("9", "no commit 9"), ("gone", "no snapshot named gone"), ("-1", "no commit number")] {
        let (status, body) = server.http("GET", "/?Action=ListStacks", &[("X-Cumulog-At", position)], "");
        assert!(status == 400 && body.contains(reason), "{body}");
    }
    assert_eq!(server.http("GET", "/_cumulog/at/0?Action=ListStacks", &[], "").0, 200);
}

/// Long enough that most states are folded from a kept one, on branches that cross.
#[test]
#[ignore = "slow"]
fn every_commit_of_a_branching_history_reads_as_it_did() {
    let scratch = Scratch::new();
    let flags = ["--data-dir", &scratch.path("data")];
    let server = Server::with(&flags);
    let topics = (0..40).map(|index| (format!("Topic{index}"), json!({ "Type": "AWS::SNS::Topic" })));
    let template = json!({ "Resources": Value::from_iter(topics) }).to_string();
    let stacks_at = |server: &Server, commit: u64| {
        let (_, body) = server.http("GET", &format!("/_cumulog/at/{commit}/?Action=ListStacks"), &[], "");
        element(&body, "ListStacksResult").unwrap().to_owned()
    };
    let mut seen = Vec::new();
    for commit in 1..=48 {
        if commit % 16 == 0 {
            server.run(&["snapshot", "restore", &(commit * 2 / 3).to_string()]);
        } else {
            create(&server, &format!("stack{commit}"), &template);
        }
        seen.push((commit, stacks_at(&server, commit)));
    }
    let check =
        |server: &Server| seen.iter().rev().for_each(|(at, stacks)| assert_eq!(stacks_at(server, *at), *stacks));
    check(&server);
    server.stop();
    check(&Server::with(&flags));
}

#[test]
fn diff_goes_down_to_properties() {
    let server = Server::start();
    create(&server, "app", QUEUE);
    create(&server, "same", QUEUE);
    put_object(&server, "old", b"old");
    server.run(&["snapshot", "save", "before"]);
    set_delay(&server, "app", "5");
    s3(&server.url, "DELETE", "/bucket/old", b"");
    put_parameter(&server.url, "stage", "test").unwrap();

    let diff = server.run(&["diff", "before", &server.head().to_string()]);
    for line in [
        "~ stack app",
        r#"~ Parameters.Delay: "0" -> "5""#,
        "~ AWS::SQS::Queue app/Queue",
        r#"~ Properties.DelaySeconds: "0" -> "5""#,
        "- object bucket/old",
        "+ AWS::SSM::Parameter stage",
    ] {
        assert!(diff.contains(line), "{line} is not in\n{diff}");
    }
    assert!(!diff.contains("same"), "{diff}");
    assert_eq!(server.run(&["diff", "before"]), diff);
    assert!(server.run(&["diff", "before", "before"]).starts_with("Nothing differs"));
}

#[test]
fn log_and_diff_show_no_secret() {
    let server = Server::start();
    let deploy = |action, stack, password| {
        let key = ("Parameters.member.1.ParameterKey", "Password");
        act(
            &server,
            action,
            stack,
            &[
                ("TemplateBody", SECRETIVE),
                ("DisableValidation", "true"),
                key,
                ("Parameters.member.1.ParameterValue", password),
            ],
        );
    };
    deploy("CreateStack", "app", "hunter1");
    deploy("UpdateStack", "app", "hunter2");
    deploy("CreateStack", "clash", "hunter2");
    let secure = json!({ "Name": "token", "Value": "hunter3", "Type": "SecureString" });
    call_json(&server.url, "AmazonSSM.PutParameter", secure).unwrap();
    call_json(&server.url, "secretsmanager.CreateSecret", json!({ "Name": "key", "SecretString": "hunter4" })).unwrap();
    assert_eq!(server.head(), 5);

    assert!(server.run(&["diff", "1", "2"]).contains(r#"~ Parameters.Password: "****" -> "****""#));
    assert!(server.run(&["log"]).contains("**** already exists"));
    for command in [&["log"][..], &["diff", "0"], &["diff", "1", "2"], &["diff", "5", "1"]] {
        for output in [server.run(command), server.run(&[command, &["--json"]].concat())] {
            assert!(!output.contains("hunter"), "{output}");
        }
    }
}

#[test]
fn a_fault_that_quotes_a_secret_of_a_tree_of_stacks_does_not_show_it() {
    let server = Server::start();
    let fault = ["fault", "add", "--on", "create", "--resource"];
    server.run(&[&fault[..], &["Queue", "--reason", "Not hunter1, nor hunter2"]].concat());
    server.run(&[&fault[..], &["hunter1*"]].concat());
    let declaration = |default| format!("Parameters: {{Key: {{Type: String, NoEcho: true, Default: {default}}}}}\n");
    let child = declaration("hunter2") + "Resources: {Queue: {Type: AWS::SQS::Queue}}";
    put_object(&server, "child", child.as_bytes());
    let nested = "{Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: https://bucket.s3.amazonaws.com/child}}";
    let parent = format!("{}Resources: {{Child: {nested}}}", declaration("hunter1"));
    act(&server, "CreateStack", "app", &[("TemplateBody", &parent), ("DisableRollback", "true")]);

    let log = server.run(&["log"]);
    assert!(log.contains("Not ****, nor ****") && log.contains("create of *****"), "{log}");
    for output in [log, server.run(&["diff", "0"]), server.run(&["diff", "0", "1"])] {
        assert!(output.contains("****") && !output.contains("hunter"), "{output}");
    }
}

#[test]
fn diff_shows_that_a_secret_in_a_template_changed_and_not_how() {
    let server = Server::start();
    let template = |secret| {
        format!("Resources: {{Key: {{Type: AWS::SecretsManager::Secret, Properties: {{SecretString: {secret}}}}}}}")
    };
    create(&server, "app", &template("hunter1"));
    act(&server, "UpdateStack", "app", &[("TemplateBody", &template("hunter2"))]);
    let diff = server.run(&["diff", "1"]);
    assert!(diff.contains(r#"~ Properties.SecretString: "****" -> "****""#) && !diff.contains("hunter"), "{diff}");
}

#[test]
fn log_filters_by_stack_and_follows() {
    let server = Server::start();
    create(&server, "app", QUEUE);
    create(&server, "other", QUEUE);
    server.run(&["snapshot", "restore", "0"]);
    let log = server.run(&["log", "--stack", "app"]);
    assert!(log.contains("StackCreated") && log.contains("app/Queue  CREATE_COMPLETE"), "{log}");
    assert!(!log.contains("other") && !log.contains("Restore"), "{log}");

    let arguments = ["log", "--follow", "--json", "--stack", "app", "--endpoint", &server.url];
    let mut follower = cumulog().args(arguments).stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(follower.stdout.take().unwrap()).lines();
    let mut numbers = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap()["number"].clone());
    let first = numbers.next();
    create(&server, "other", QUEUE);
    create(&server, "app", QUEUE);
    let second = numbers.next();
    follower.kill().unwrap();
    follower.wait().unwrap();
    assert_eq!([first, second], [Some(json!(1)), Some(json!(5))]);
}

#[test]
fn users_text_cannot_steer_the_terminal() {
    let server = Server::start();
    put_object(&server, "a%1B%5B2J%0A9", b"body");
    for output in [server.run(&["log"]), server.run(&["diff", "0"])] {
        assert!(output.contains(r"a\u{1b}[2J\n9"), "{output}");
    }
}
