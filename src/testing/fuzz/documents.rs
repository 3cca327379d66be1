//! The documents that services read from properties. Each goes through a deployment, and so meets all of its rules.

use serde_json::{Value, json};

use super::{Fuzzer, JSON_TOKENS, seeds};
use crate::engine::Behaviour;
use crate::engine::stacks::{self, Deploy};
use crate::events::StackStatus;
use crate::runtime::STACK_BYTES;
use crate::testing::simulation::world::World;

pub const DEPLOYED: &str = "deployed";
const ROLE: &str = "arn:aws:iam::000000000000:role/worker";

/// Creates a stack, and gives the reason why it failed, or else [`DEPLOYED`].
pub fn deploy(world: &mut World, template: &Value) -> String {
    if let Err(error) = world.environment.templates.parse(template.to_string().into()) {
        return error.message;
    }
    let request = Deploy { name: "fuzz".into(), proposal: world.proposal(template), ..Deploy::default() };
    if let Err(refusal) = world.decide(|tx, scope| stacks::create(tx, scope, &request)) {
        return refusal.message;
    }
    let stack = world.stack("fuzz").expect("the stack was created");
    if stack.status == StackStatus::CreateComplete {
        return DEPLOYED.to_owned();
    }
    let mut failures = stack.history.entries.iter().filter(|entry| {
        stack.history.resource(entry).is_some_and(|(_, status)| status.is_failure()) || !entry.mistakes().is_empty()
    });
    failures.find_map(|entry| entry.reason.as_deref()).unwrap_or_default().to_owned()
}

/// Every seed must deploy, or its mutants would stop at the same mistake.
pub fn fuzz_deployments(sound: &[&str], tokens: &str, attempt: impl Fn(&str) -> String + Sync) {
    let fuzz = || {
        sound.iter().for_each(|seed| assert_eq!(attempt(seed), DEPLOYED, "{seed}"));
        Fuzzer { seeds: seeds(sound), dictionary: tokens, quick_cases: 150 }
            .run(|input| attempt(&String::from_utf8_lossy(input)));
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, fuzz).unwrap();
    });
}

/// `holder` gives the type and the properties of a resource that has the document.
fn fuzz(sound: &[&str], tokens: &str, holder: impl Fn(&str) -> (&'static str, Value) + Sync) {
    fuzz_deployments(sound, tokens, |document| {
        let (kind, properties) = holder(document);
        let template = json!({"Resources": {"It": {"Type": kind, "Properties": properties}}});
        deploy(&mut World::new(0, Behaviour::default()), &template)
    });
}

#[test]
fn policies() {
    let sound = [
        r#"{"Version": "2012-10-17", "Id": "work", "Statement": [
            {"Sid": "Read", "Effect": "Allow", "Action": ["s3:Get*", "sqs:?endMessage"], "Resource": "*"},
            {"Effect": "Deny", "NotAction": "iam:*", "NotResource": ["arn:aws:s3:::a/${aws:username}/*"],
             "Condition": {"ForAnyValue:StringLikeIfExists": {"aws:TagKeys": ["a*"]}, "Null": {"aws:SourceVpc": true},
                           "IpAddress": {"aws:SourceIp": "10.0.0.0/8"}, "NumericLessThan": {"s3:max-keys": 5}}}]}"#,
        r#"{"Statement": {"Effect": "Allow", "Action": "sts:AssumeRole",
            "Principal": {"Service": ["lambda.amazonaws.com"], "AWS": "arn:aws:iam::111122223333:root"}}}"#,
        r#"{"Version": "2012-10-17", "Statement": [
            {"Effect": "Allow", "Principal": {"AWS": "000000000000"}, "Action": "kms:*", "Resource": "*"}]}"#,
        r#"{"Statement": [{"Effect": "Deny", "Principal": "*", "Action": "s3:PutObject",
            "Resource": "arn:aws:s3:::files/*", "Condition": {"Bool": {"aws:SecureTransport": "false"}}}]}"#,
    ];
    let tokens =
        format!("{JSON_TOKENS} ${{ arn: NotPrincipal Federated CanonicalUser ForAllValues DateLessThan ArnLike");
    fuzz(&sound, &tokens, |policy| match policy {
        _ if policy.contains("sts:") => ("AWS::IAM::Role", json!({"AssumeRolePolicyDocument": policy})),
        _ if policy.contains("kms:") => ("AWS::KMS::Key", json!({"KeyPolicy": policy})),
        _ if policy.contains("files") => {
            ("AWS::S3::BucketPolicy", json!({"Bucket": "files", "PolicyDocument": policy}))
        }
        _ => ("AWS::IAM::ManagedPolicy", json!({"PolicyDocument": policy})),
    });
}

#[test]
fn schedules() {
    let sound = [
        "rate(5 minutes)",
        "rate(1 day)",
        "cron(0/15 8-17,20 ? JAN-MAR MON-FRI 2030-2040)",
        "cron(0 0 ? * 6#3 *)",
        "cron(5 4 L * ? *)",
        "cron(5 4 3W 2/3 ? *)",
        "at(2040-02-29T23:59:00)",
    ];
    fuzz(&sound, "( ) , - / # * ? L W LW 6L hours", |schedule| {
        // Only the Scheduler has `at`. Its other forms differ a little from a rule's, so each gets half of them.
        if schedule.starts_with("at") || schedule.len().is_multiple_of(2) {
            let target = json!({"Arn": "arn:aws:sqs:us-east-1:000000000000:jobs", "RoleArn": ROLE});
            let window = json!({"Mode": "OFF"});
            let properties = json!({"ScheduleExpression": schedule, "FlexibleTimeWindow": window, "Target": target});
            ("AWS::Scheduler::Schedule", properties)
        } else {
            ("AWS::Events::Rule", json!({"ScheduleExpression": schedule}))
        }
    });
}

#[test]
fn patterns() {
    let sound = [
        r#"{"source": ["shop", {"prefix": {"equals-ignore-case": "a"}}], "detail": {
            "price": [{"numeric": [">", 0, "<=", 5.5]}], "from": [{"cidr": "10.0.0.0/24"}],
            "file": [{"wildcard": "a*b\\*"}, {"suffix": ".png"}, null], "note": [{"exists": false}],
            "$or": [{"state": [{"anything-but": ["a", "b"]}]}, {"state": [{"anything-but": {"prefix": "c"}}]}]}}"#,
        r#"{"store": ["a", 5, {"anything-but": "b"}], "price": [{"numeric": [">=", 100]}], "size": [{"exists": true}]}"#,
    ];
    fuzz(&sound, &format!("{JSON_TOKENS} $or = < ** /33 ::1/64"), |pattern| {
        if pattern.contains("store") {
            let (topic, queue) = ("arn:aws:sns:us-east-1:000000000000:news", "arn:aws:sqs:us-east-1:000000000000:jobs");
            let properties = json!({"TopicArn": topic, "Protocol": "sqs", "Endpoint": queue, "FilterPolicy": pattern});
            ("AWS::SNS::Subscription", properties)
        } else {
            ("AWS::Events::Rule", json!({"EventPattern": pattern}))
        }
    });
}

#[test]
fn state_machines() {
    let sound = [
        r#"{"StartAt": "Work", "TimeoutSeconds": 60, "States": {
            "Work": {"Type": "Task", "Resource": "arn:aws:states:::lambda:invoke", "ResultPath": "$.a[0]['b']",
                "Parameters": {"FunctionName": "work", "Payload.$": "States.Format('a {} \\'', States.Array($.b, 1))"},
                "Retry": [{"ErrorEquals": ["States.Timeout"], "MaxAttempts": 2, "BackoffRate": 1.5}],
                "Catch": [{"ErrorEquals": ["States.ALL"], "Next": "Fail"}], "Next": "Pick"},
            "Pick": {"Type": "Choice", "Default": "Fail", "Choices": [{"Next": "Rest", "And": [
                {"Variable": "$.a", "NumericLessThan": 3},
                {"Not": {"Variable": "$$.State.EnteredTime", "TimestampEquals": "2030-01-01T00:00:00Z"}}]}]},
            "Rest": {"Type": "Wait", "SecondsPath": "$.items[?(@.a > 1)].b", "Next": "Both"},
            "Both": {"Type": "Parallel", "End": true,
                "Branches": [{"StartAt": "Done", "States": {"Done": {"Type": "Succeed"}}}]},
            "Fail": {"Type": "Fail", "Error": "Bad"}}}"#,
        r#"{"QueryLanguage": "JSONata", "StartAt": "Each", "States": {
            "Each": {"Type": "Map", "Items": "{% $states.input.items %}", "MaxConcurrency": 2, "End": true,
                "ItemProcessor": {"ProcessorConfig": {"Mode": "INLINE"}, "StartAt": "Note", "States": {
                    "Note": {"Type": "Pass", "Assign": {"sum": "{% $sum([1, 2]) & 'a' %}"}, "End": true}}}}}}"#,
    ];
    let tokens =
        format!("{JSON_TOKENS} $ $$ .$ ( ) ' \\\\ {{% %}} .. DISTRIBUTED Iterator Arguments .waitForTaskToken");
    fuzz(&sound, &tokens, |machine| {
        ("AWS::StepFunctions::StateMachine", json!({"RoleArn": ROLE, "DefinitionString": machine}))
    });
}
