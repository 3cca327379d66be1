//! The public library: a server in this process, and built templates deployed to it.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::net::TcpStream;

use aws_sdk_cloudformation::Client;
use aws_sdk_cloudformation::types::{Capability, StackStatus};
use cumulog::Server;
use cumulog::builder::*;
use serde_json::json;

use crate::harness::{agent, client};

fn send(method: &str, url: &str, body: &str) -> String {
    let request = ureq::http::Request::builder().method(method).uri(url).body(body).unwrap();
    let mut response = agent().run(request).unwrap();
    assert!(response.status().is_success());
    response.body_mut().read_to_string().unwrap()
}

async fn deploy(cfn: &Client, name: &str, body: String) -> BTreeMap<String, String> {
    cfn.create_stack()
        .stack_name(name)
        .template_body(body)
        .capabilities(Capability::CapabilityAutoExpand)
        .send()
        .await
        .unwrap();
    let stack = cfn.describe_stacks().stack_name(name).send().await.unwrap().stacks.unwrap().remove(0);
    assert_eq!(stack.stack_status, Some(StackStatus::CreateComplete), "{:?}", stack.stack_status_reason);
    stack
        .outputs
        .unwrap()
        .into_iter()
        .map(|output| (output.output_key.unwrap(), output.output_value.unwrap()))
        .collect()
}

#[tokio::test]
async fn every_function_deploys_as_json_and_as_yaml() {
    let server = Server::start().unwrap();
    let cfn = client(server.url(), "test", "us-east-1");
    send("PUT", &format!("{}/snippets", server.url()), "");
    send("PUT", &format!("{}/snippets/delay.yaml", server.url()), "7");
    let shared = Template::new()
        .resource("Topic", Resource::new("AWS::SNS::Topic"))
        .output("Team", Output::new("search").export("team"));
    deploy(&cfn, "shared", shared.to_json()).await;

    let stored =
        |value: Value| Resource::new("AWS::SSM::Parameter").property("Type", "String").property("Value", value);
    let template = Template::new()
        .description("Every function")
        .transform("AWS::LanguageExtensions")
        .parameter("Env", Parameter::string().default_value("prod").allowed_values(["dev", "prod"]))
        .parameter("Zones", Parameter::list().default_value("a,b,c"))
        .mapping("Sizes", json!({"prod": {"Count": 3, "Names": ["x", "y"]}}))
        .condition("IsLive", equals(reference("Env"), "prod"))
        .condition("IsAny", or([condition("IsLive"), equals(1, 2)]).unwrap())
        .condition("IsNever", and([condition("IsAny"), not(condition("IsLive"))]).unwrap())
        .resource("Absent", Resource::new("AWS::SNS::Topic").condition("IsNever"))
        .resource(
            "Queue",
            Resource::new("AWS::SQS::Queue")
                .depends_on("StoredA")
                .property("DelaySeconds", transform("AWS::Include", json!({"Location": "s3://snippets/delay.yaml"})))
                .property("KmsMasterKeyId", no_value())
                .property("Tags", json!([{"Key": "env", "Value": reference("Env")}])),
        )
        .resource_for_each("Item", ["A", "B"], "Stored${Item}", stored(sub("item ${Item}")));
    let pairs = for_each("Pairs", "Key", ["k"], json!({"${Key}": reference("Env")}));
    let outputs = [
        ("GetAtt", get_att("StoredB", "Value").into(), "item B"),
        ("FindInMap", find_in_map("Sizes", reference("Env"), "Count").into(), "3"),
        ("Default", find_in_map_or("Sizes", "dev", "Count", 1).into(), "1"),
        ("If", join("+", if_else("IsNever", ["no"], find_in_map("Sizes", "prod", "Names"))), "x+y"),
        ("Base64", base64(sub("${Env}")), "cHJvZA=="),
        ("Cidr", select(1, cidr("10.0.0.0/16", 2, 8)), "10.0.1.0/24"),
        ("GetAZs", select(0, get_azs("")), "us-east-1a"),
        ("Split", select(2, split("/", "a/b/c")), "c"),
        ("Join", join("-", list![1, "two", reference("Env")]), "1-two-prod"),
        ("Sub", sub_with("${Env} of ${Team}", [("Team", import_value("team"))]), "prod of search"),
        ("Stack", get_stack_output("shared", "Team"), "search"),
        ("StackIn", get_stack_output_in("shared", "Team", "us-east-1", None), "search"),
        ("Length", length(reference("Zones")), "3"),
        ("Json", to_json_string(pairs), r#"{"k":"prod"}"#),
        ("Arn", Arn::new("iam", "role/admin").region("").into(), "arn:aws:iam::000000000000:role/admin"),
        ("Bucket", Arn::bucket(reference("Env")).into(), "arn:aws:s3:::prod"),
        ("Function", Arn::function("f").into(), "arn:aws:lambda:us-east-1:000000000000:function:f"),
    ];
    let expected: BTreeMap<_, _> = outputs.iter().map(|(key, _, text)| (key.to_string(), text.to_string())).collect();
    let template =
        outputs.into_iter().fold(template, |template, (key, value, _)| template.output(key, Output::new(value)));
    assert_eq!(deploy(&cfn, "json", template.to_json()).await, expected);
    assert_eq!(deploy(&cfn, "yaml", template.to_yaml()).await, expected);
    assert!(cfn.describe_stack_resource().stack_name("yaml").logical_resource_id("Absent").send().await.is_err());
}

#[test]
fn and_and_or_take_two_to_ten_operands() {
    for (count, is_accepted) in [(0, false), (1, false), (2, true), (10, true), (11, false)] {
        let operands = vec![condition("A"); count];
        assert_eq!([and(operands.clone()).is_ok(), or(operands).is_ok()], [is_accepted; 2], "{count}");
    }
    assert_eq!(or([]).unwrap_err().to_string(), "Fn::Or takes 2 to 10 conditions, not 0");
}

#[test]
fn a_dropped_server_has_let_go_of_its_port_and_its_directory() {
    let directory = tempfile::tempdir().unwrap();
    let start = || Server::start_with(["--data-dir".as_ref(), directory.path().as_os_str()]).unwrap();
    let first = start();
    send("PUT", &format!("{}/kept", first.url()), "");
    let address = first.url().trim_start_matches("http://").to_owned();
    drop(first);
    assert_eq!(TcpStream::connect(address).unwrap_err().kind(), ErrorKind::ConnectionRefused);
    let second = start();
    send("HEAD", &format!("{}/kept", second.url()), "");
}

#[test]
fn a_server_that_cannot_start_says_why() {
    assert_eq!(Server::start_with(["--signals", "never"]).unwrap_err().kind(), ErrorKind::InvalidInput);
    let server = Server::start().unwrap();
    let taken = Server::start_with(["--port", server.url().rsplit(':').next().unwrap()]).unwrap_err();
    assert!(taken.to_string().contains("already in use"), "{taken}");
}

/// Guard runs in a copy of this test binary, whose `main` is the test harness.
#[tokio::test]
async fn a_server_in_this_process_runs_guard_and_outlives_a_rule_that_recurses() {
    let server = Server::start().unwrap();
    let cfn = client(server.url(), "test", "us-east-1");
    let hook = Resource::new("AWS::CloudFormation::GuardHook")
        .property("Alias", "Team::Guard::Names")
        .property("RuleLocation", json!({"Uri": "s3://policies/rules.guard"}))
        .property("ExecutionRole", "arn:aws:iam::000000000000:role/hooks")
        .property("HookStatus", "ENABLED")
        .property("FailureMode", "WARN")
        .property("TargetOperations", json!(["RESOURCE"]));
    deploy(
        &cfn,
        "policy",
        Template::new().resource("Hook", hook).output("Arn", Output::new(reference("Hook"))).to_json(),
    )
    .await;
    send("PUT", &format!("{}/policies", server.url()), "");
    let recursion = "rule AGAIN(it) {\nAGAIN(%it)\n}\nrule START {\nAGAIN(Resources)\n}";
    for (name, rules, status) in [("one", recursion, "HOOK_FAILED"), ("two", "Resources empty", "HOOK_COMPLETE_FAILED")]
    {
        send("PUT", &format!("{}/policies/rules.guard", server.url()), rules);
        let body = Template::new().resource("Topic", Resource::new("AWS::SNS::Topic")).to_json();
        cfn.create_stack().stack_name(name).template_body(body).send().await.unwrap();
        let newest = loop {
            let results = cfn.list_hook_results().send().await.unwrap().hook_results.unwrap();
            match results[0].status().unwrap().as_str() {
                "HOOK_IN_PROGRESS" => tokio::time::sleep(std::time::Duration::from_millis(50)).await,
                ended => break ended.to_owned(),
            }
        };
        assert_eq!(newest, status);
    }
}
