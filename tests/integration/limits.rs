//! Past each bound of docs/limits.md comes a refusal that names it, from a server with little memory and CPU time.
//!
//! The bounds that take minutes or gigabytes to reach are tested at a smaller scale, beside their code.
#![cfg(unix)]

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use serde_json::{Value, json};

use crate::cfn::{NOTE, assert_has};
use crate::harness::{DEADLINE, Server, capped_cumulog};

/// 1 GiB of data, and two minutes of CPU time.
const CAPS: [&str; 2] = ["-d 1048576", "-t 120"];

fn capped(flags: &[&str]) -> Server {
    Server::spawn(capped_cumulog(&CAPS).args(["--port", "0"]).args(flags))
}

#[track_caller]
fn assert_refused((status, body): (u16, String), limit: &str) {
    assert!((400..500).contains(&status), "{status} in place of {limit:?}: {body:.500}");
    assert_has(body, limit);
}

/// The first `most` requests are accepted, and the next is refused.
#[track_caller]
fn assert_room_for(most: usize, limit: &str, request: impl Fn(usize) -> (u16, String)) {
    for number in 0..most {
        let (status, body) = request(number);
        assert_eq!(status, 200, "request {number}: {body}");
    }
    assert_refused(request(most), limit);
}

impl Server {
    fn create_by_url(&self, name: &str, template: &impl ToString) -> (u16, String) {
        let url = self.upload(name, &template.to_string());
        let expand = ("Capabilities.member.1", "CAPABILITY_AUTO_EXPAND");
        self.query(&[("Action", "CreateStack"), ("StackName", name), ("TemplateURL", &url), expand])
    }

    /// For a stack that is accepted, and fails.
    #[track_caller]
    fn assert_fails(&self, name: &str, template: &Value, limit: &str) {
        let (status, body) = self.create_by_url(name, template);
        assert_eq!(status, 200, "{body}");
        assert_has(self.query(&[("Action", "DescribeStackEvents"), ("StackName", name)]).1, limit);
    }

    fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(self.url.trim_start_matches("http://")).unwrap();
        stream.set_read_timeout(Some(DEADLINE)).unwrap();
        stream
    }

    /// Sends a request's head, and none of its body.
    fn announce(&self, request: &str, length: u64) -> TcpStream {
        let mut stream = self.connect();
        write!(stream, "{request} HTTP/1.1\r\nhost: localhost\r\ncontent-length: {length}\r\n\r\n").unwrap();
        stream
    }
}

fn answer_on(stream: TcpStream) -> (u16, String) {
    let (head, body) = read_message(&stream);
    (head.split(' ').nth(1).unwrap().parse().unwrap(), body)
}

/// The first line and the body.
fn read_message(stream: &TcpStream) -> (String, String) {
    let (mut reader, mut body) = (BufReader::new(stream), String::new());
    let head: Vec<_> = reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    reader.take(length.unwrap_or(0)).read_to_string(&mut body).unwrap();
    (head[0].clone(), body)
}

fn topic() -> Value {
    json!({"Type": "AWS::SNS::Topic"})
}

fn numbered(count: usize, entry: Value) -> Value {
    (0..count).map(|number| (format!("N{number}"), entry.clone())).collect()
}

/// A template with one resource, and this section.
fn with(section: &str, content: Value) -> Value {
    json!({"Resources": {"Topic": topic()}, section: content})
}

/// A template with one resource, which takes any value.
fn holding(value: Value) -> Value {
    let token = "arn:aws:lambda:us-east-1:000000000000:function:f";
    json!({"Resources": {"Any": {"Type": "Custom::Any", "Properties": {"ServiceToken": token, "Value": value}}}})
}

fn doubled(times: usize) -> Value {
    (0..times).fold(json!("ab"), |half, _| json!({"Fn::Sub": ["${half}${half}", {"half": half}]}))
}

fn include(key: impl std::fmt::Display) -> Value {
    json!({"Fn::Transform": {"Name": "AWS::Include", "Parameters": {"Location": format!("s3://templates/{key}")}}})
}

fn parent_of(count: usize, key: &str) -> Value {
    let url = format!("https://templates.s3.amazonaws.com/{key}");
    json!({"Resources": numbered(count, json!({"Type": "AWS::CloudFormation::Stack", "Properties": {"TemplateURL": url}}))})
}

#[test]
fn a_template_is_as_large_as_on_aws() {
    let server = capped(&[]);
    let parameter = |value: String| with("Parameters", json!({"P": {"Type": "String", "Default": value}}));
    for (template, limit) in [
        (with("Metadata", json!({"Text": "x".repeat(1_000_000)})), "1000000"),
        (json!({"Resources": numbered(501, topic())}), "maximum allowed, 500"),
        (with("Parameters", numbered(201, json!({"Type": "String"}))), "maximum allowed, 200"),
        (with("Outputs", numbered(201, json!({"Value": "v"}))), "maximum allowed, 200"),
        (with("Mappings", numbered(201, json!({"a": {"b": "c"}}))), "maximum allowed, 200"),
        (with("Mappings", json!({"M": numbered(201, json!({"b": "c"}))})), "maximum allowed, 200"),
        (json!({"Resources": {"a".repeat(256): topic()}}), "longer than 255"),
        (with("Description", "x".repeat(1025).into()), "greater than 1024"),
        (json!({"Resources": {"A": {"Type": format!("Custom::{}", "a".repeat(248))}}}), "longer than 255"),
        (json!({"Resources": {"A": {"Type": format!("Custom::{}", "a".repeat(53))}}}), "longer than 60"),
        (parameter("x".repeat(4097)), "4096 bytes"),
    ] {
        assert_refused(server.create_by_url("a", &template), limit);
    }
    let references = (0..61).map(|number| format!("{{{{resolve:ssm:/aws/service/image{number}}}}}")).collect();
    assert_refused(server.create_by_url("a", &holding(references)), "at most 60 dynamic references");
}

#[test]
fn a_stack_has_as_many_settings_as_on_aws() {
    let server = capped(&[]);
    let one = |key: &str, value: String| vec![(key.to_owned(), value)];
    let list = |count: usize, name: &str, members: &[&str]| {
        let fields = (1..=count).flat_map(|number| members.iter().map(move |member| (number, member)));
        fields.map(|(number, member)| (format!("{name}.member.{number}{member}"), format!("a{number}"))).collect()
    };
    for (fields, limit) in [
        (one("StackName", "a".repeat(129)), 128),
        (one("TemplateBody", format!("{NOTE}\n#{}", "x".repeat(51_200))), 51_200),
        (one("StackPolicyBody", " ".repeat(16_385)), 16_384),
        (list(51, "Tags", &[".Key", ".Value"]), 50),
        (list(6, "NotificationARNs", &[""]), 5),
        (list(6, "RollbackConfiguration.RollbackTriggers", &[".Arn", ".Type"]), 5),
    ] {
        let mut form = std::collections::BTreeMap::from([("Action", "CreateStack"), ("StackName", "a")]);
        form.insert("TemplateBody", NOTE);
        form.extend(fields.iter().map(|(key, value)| (key.as_str(), value.as_str())));
        assert_refused(server.query(&Vec::from_iter(form)), &format!("less than or equal to {limit}<"));
    }
    assert_eq!(server.head(), 0);
}

#[test]
#[ignore = "slow"]
fn stacks_and_change_sets_are_counted() {
    let (server, template) = (capped(&[]), json!({"Resources": {"Topic": topic()}}).to_string());
    assert_room_for(2000, "an account can have 2000", |number| {
        server.query(&[("Action", "CreateStack"), ("StackName", &format!("s{number}")), ("TemplateBody", &template)])
    });
    let change = [("Action", "CreateChangeSet"), ("StackName", "s0"), ("UsePreviousTemplate", "true")];
    assert_room_for(1000, "ChangeSet limit exceeded", |number| {
        server.query(&[&change[..], &[("ChangeSetName", &format!("c{number}"))]].concat())
    });
}

#[test]
#[ignore = "slow"]
fn stack_sets_are_bounded() {
    let server = capped(&["--pace", "1day"]);
    let url = server.upload("set", &json!({"Resources": numbered(500, topic())}).to_string());
    let create = [("Action", "CreateStackSet"), ("ManagedExecution.Active", "true")];
    assert_room_for(1000, "1000 stack sets", |number| {
        let template = if number == 0 { ("TemplateURL", &*url) } else { ("TemplateBody", NOTE) };
        server.query(&[&create[..], &[("StackSetName", &format!("s{number}")), template]].concat())
    });
    let add = |set: &str, accounts: usize| {
        let list: String = (1..=accounts).map(|number| format!("&Accounts.member.{number}={number:012}")).collect();
        let form = format!("Action=CreateStackInstances&StackSetName={set}&Regions.member.1=us-east-1{list}");
        server.http("POST", "/", &[], &form)
    };
    assert_refused(add("s0", 401), "200000 resources");
    assert_refused(add("s1", 10_001), "10000 instances");
    assert_room_for(100, "100 queued operations", |_| add("s1", 1));
}

#[test]
#[ignore = "slow"]
fn nested_stacks_end_however_they_multiply() {
    let server = capped(&[]);
    server.assert_fails("deep", &parent_of(1, "deep"), "Does a template include itself?");
    server.assert_fails("forked", &parent_of(2, "forked"), "ROLLBACK_COMPLETE");
    server.upload("full", &json!({"Resources": numbered(500, topic())}).to_string());
    server.assert_fails("wide", &parent_of(6, "full"), "nested stacks can have 2500");
}

#[test]
fn values_nest_only_so_deep() {
    let server = capped(&[]);
    let lists = |depth: usize| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    let json = |depth| holding("LISTS".into()).to_string().replace("\"LISTS\"", &lists(depth));
    assert_refused(server.create_by_url("a", &json(100_000)), "nested more than 127 deep");
    assert_refused(server.create_by_url("a", &format!("A:\n{}a", "- ".repeat(100_000))), "nested more than 120 deep");
    assert_refused(server.create_by_url("a", &format!("A: {}", lists(100_000))), "recursion limit");
    assert_eq!(server.create_by_url("a", &json(120)).0, 200);
}

#[test]
fn the_deepest_values_in_the_deepest_stack_fit_a_thread() {
    let server = capped(&[]);
    let nested_in = |key: &str| (0..118).fold(json!(""), |inner, _| json!({key: inner}));
    let mut leaf = holding(nested_in("Member"));
    leaf["Outputs"] = json!({"Deep": {"Value": nested_in("Fn::Base64")}});
    server.upload("level32", &leaf.to_string());
    for level in 1..32 {
        server.upload(&format!("level{level}"), &parent_of(1, &format!("level{}", level + 1)).to_string());
    }
    let (status, body) = server.create_by_url("a", &parent_of(1, "level1"));
    assert_eq!(status, 200, "{body}");
    assert_has(server.query(&[("Action", "DescribeStacks"), ("StackName", "a")]).1, ">CREATE_COMPLETE<");
}

#[test]
fn templates_expand_only_so_far() {
    let server = capped(&[]);
    let items = Value::from_iter((0..100).map(|item| item.to_string()));
    let looped = |body, name| json!({format!("Fn::ForEach::{name}"): [name, items, body]});
    let loops = |names: &[&str], body| {
        let resources = names.iter().copied().fold(body, |body, name: &str| looped(body, name.to_owned()));
        json!({"Transform": "AWS::LanguageExtensions", "Resources": resources})
    };
    let large = json!({"Type": "AWS::SNS::Topic", "Metadata": {"Text": "x".repeat(20_000)}});
    server.upload("large", &json!({"Text": "x".repeat(900_000)}).to_string());
    server.upload("itself", &include("itself").to_string());
    for (template, limit) in [
        (holding(doubled(36)), "more than 1048576 bytes"),
        (holding(json!({"Fn::Join": ["x".repeat(100_000), vec![""; 100]]})), "more than 1048576 bytes"),
        (holding((0..100).fold(json!("a"), |text, _| json!({"Fn::Base64": text}))), "more than 1048576 bytes"),
        (holding(vec![doubled(18); 200].into()), "more than 64 MiB"),
        (loops(&["A", "B", "C", "D"], json!({"T${A}x${B}x${C}x${D}": large})), "more than 64 MiB"),
        (loops(&["A"], json!({"T${A}": large})), "more than 1000000 bytes"),
        (holding(vec![include("large"); 2000].into()), "more than 64 MiB"),
    ] {
        assert_refused(server.create_by_url("a", &template), limit);
    }
    server.create_by_url("b", &holding(include("itself")));
    let (_, events) = server.query(&[("Action", "DescribeStackEvents"), ("StackName", "b")]);
    assert_has(events, "cannot hold another transform");
    let aliases: String = (1..40).map(|level| format!("L{level}: &l{level} [*l{0}, *l{0}]\n", level - 1)).collect();
    assert_refused(server.create_by_url("a", &format!("L0: &l0 ha\n{aliases}")), "aliases are not allowed");
}

const TOO_MUCH_WORK: &str = "250000000 units of work";

fn constrained(pattern: &str, value: &str) -> Value {
    json!({"Type": "String", "AllowedPattern": pattern, "Default": value})
}

#[test]
#[ignore = "slow"]
fn patterns_are_cut_short() {
    let (server, long) = (capped(&[]), "a".repeat(4096));
    let looks_ahead: String = (0..400).map(|number| format!("(?=(?:(?:ab){{{}}}){{300}}|)", 999 - number)).collect();
    let (slow, list) = ("(?:(?=.{0,2000}).)*", ["aaaaaaaaaaaaaaaa"; 240].join(","));
    for (parameters, limit) in [
        (json!({"P": constrained(r"(a+)+\1b", &long[..64])}), "10000000 steps"),
        (json!({"P": constrained(&"a".repeat(16_385), "a")}), "16384 bytes"),
        (json!({"P": constrained(&looks_ahead, "a")}), "32 MiB once compiled"),
        (
            json!({"P": {"Type": "CommaDelimitedList", "AllowedPattern": r"(a+)+\1b|a*", "Default": list}}),
            "10000000 steps",
        ),
        (numbered(200, constrained(slow, &long)), TOO_MUCH_WORK),
    ] {
        assert_refused(server.create_by_url("a", &with("Parameters", parameters)), limit);
    }
    server.upload("child", &with("Parameters", json!({"P": constrained(slow, &long)})).to_string());
    server.assert_fails("nested", &parent_of(100, "child"), TOO_MUCH_WORK);
    let stored =
        json!({"Type": "AWS::SSM::Parameter", "Properties": {"Type": "String", "Value": long, "AllowedPattern": slow}});
    server.assert_fails("stored", &json!({"Resources": numbered(100, stored)}), TOO_MUCH_WORK);
}

#[test]
#[ignore = "slow"]
fn large_templates_that_aws_accepts_are_accepted() {
    let server = capped(&[]);
    let tag = |most| {
        (format!("P{most}"), constrained(&format!(r"^[\p{{L}}\p{{Z}}\p{{N}}_.:/=+\-@]{{1,{most}}}$"), &"é".repeat(256)))
    };
    let choice = json!({"Type": "List<Number>", "AllowedValues": Vec::from_iter((0..100_000).rev()), "Default": "1.0,".repeat(1000) + "2"});
    server.upload("child", &with("Metadata", json!({"Text": "x".repeat(990_000)})).to_string());
    for (name, template) in [
        ("tags", with("Parameters", (256..456).map(tag).collect())),
        ("choices", with("Parameters", json!({"P": choice}))),
        ("children", parent_of(500, "child")),
    ] {
        assert_eq!(server.create_by_url(name, &template).0, 200);
        assert_has(server.query(&[("Action", "DescribeStacks"), ("StackName", name)]).1, ">CREATE_COMPLETE<");
    }
}

#[test]
#[ignore = "slow"]
fn work_that_leaves_no_value_behind_is_bounded_too() {
    let (server, long) = (capped(&[]), "x".repeat(400_000));
    let extended = |mut template: Value, times: usize| {
        template["Transform"] = vec!["AWS::LanguageExtensions"; times].into();
        template
    };
    let zeros = Value::from(vec![0; 200_000]);
    let escaped = (0..50).fold(json!("\""), |inner, _| json!({"Fn::ToJsonString": [inner]}));
    let selected = (0..40).fold(zeros.clone(), |inner, _| json!({"Fn::Select": [0, [inner]]}));
    let rounds = json!({"Fn::ForEach::A": [long, vec![""; 100_000], {}]});
    let mut chained = with(
        "Conditions",
        (1..15_000).map(|it| (format!("C{it}"), json!({"Condition": format!("C{}", it - 1)}))).collect(),
    );
    chained["Conditions"]["C0"] = json!({"Fn::FindInMap": [long, "a", "b"]});
    assert_refused(server.create_by_url("a", &extended(holding(selected), 1)), "Template error: the template");
    server.upload("repaired", &format!("A: [{}]", "-,".repeat(1000)));
    for template in [
        extended(holding(escaped), 1),
        extended(holding(rounds), 1),
        extended(holding(zeros.clone()), 10_000),
        holding(json!({&long: zeros})),
        holding(vec![include("repaired"); 2000].into()),
        chained,
    ] {
        assert_refused(server.create_by_url("a", &template), TOO_MUCH_WORK);
    }
}

#[test]
#[ignore = "slow"]
fn what_nested_stacks_and_attributes_multiply_is_bounded() {
    // The bounds must hold for a resource that is larger than its schema and its service allow.
    let server = capped(&["--skip-rule", "schema-length,ssm-policies-form"]);
    let list = json!({"Type": "CommaDelimitedList", "Default": ",".repeat(4000)});
    server.upload("lists", &with("Parameters", numbered(50, list)).to_string());
    server.assert_fails("a", &parent_of(500, "lists"), TOO_MUCH_WORK);

    let mut parent = parent_of(1, "lists");
    parent["Resources"]["N0"]["Properties"]["Parameters"] = numbered(201, "v".into());
    server.assert_fails("b", &parent, "at most 200 parameters");

    let mut template = holding(json!({"Fn::Sub": "${Stored.Type}".repeat(10_000)}));
    let properties = json!({"Type": "String", "Value": "v", "Policies": "x".repeat(20_000)});
    template["Resources"]["Stored"] = json!({"Type": "AWS::SSM::Parameter", "Properties": properties});
    server.assert_fails("c", &template, TOO_MUCH_WORK);
}

#[test]
#[ignore = "slow"]
fn dynamic_references_expand_only_so_far() {
    let server = capped(&[]);
    let put = |target, input: Value| {
        assert_eq!(server.http("POST", "/", &[("x-amz-target", target)], &input.to_string()).0, 200)
    };
    put("AmazonSSM.PutParameter", json!({"Name": "a", "Type": "String", "Value": "x".repeat(4096)}));
    put("secretsmanager.CreateSecret", json!({"Name": "a", "SecretString": "x".repeat(65_536)}));
    assert_refused(server.create_by_url("a", &holding("{{resolve:ssm:a}}".repeat(50_000).into())), "more than 64 MiB");
    let named = json!({"Type": "AWS::SNS::Topic", "Properties": {"DisplayName": "{{resolve:secretsmanager:a}}".repeat(30_000)}});
    server.assert_fails("b", &json!({"Resources": {"Topic": named}}), TOO_MUCH_WORK);
}

#[test]
#[ignore = "slow"]
fn one_request_makes_only_so_many_outside_calls() {
    let store = Server::start();
    let server = capped(&["--s3-endpoint", &store.url]);
    let includes = (0..201).inspect(|key| drop(store.upload(&key.to_string(), "{}"))).map(include).collect();
    let (body, expand) = (holding(includes).to_string(), ("Capabilities.member.1", "CAPABILITY_AUTO_EXPAND"));
    let created = server.query(&[("Action", "CreateStack"), ("StackName", "a"), ("TemplateBody", &body), expand]);
    assert_refused(created, "more than 200 macros and includes");
}

#[test]
fn an_endless_answer_from_outside_is_cut_off() {
    let store = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = capped(&["--s3-endpoint", &format!("http://{}", store.local_addr().unwrap())]);
    std::thread::spawn(move || {
        let (mut stream, _) = store.accept().unwrap();
        read_message(&stream);
        stream.write_all(b"HTTP/1.0 200 OK\r\n\r\n").unwrap();
        while stream.write_all(&[b' '; 1 << 16]).is_ok() {}
    });
    let url = "https://templates.s3.amazonaws.com/endless";
    assert_refused(server.query(&[("Action", "ValidateTemplate"), ("TemplateURL", url)]), "6291456");
}

#[tokio::test]
#[ignore = "slow"]
async fn signals_are_bounded_in_size_and_number() {
    let server = capped(&[]);
    server.created("a", "Resources: {Handle: {Type: AWS::CloudFormation::WaitConditionHandle}}").await;
    let handle = &server.physical_ids("a").await["Handle"];
    let request = format!("PUT {}", handle.strip_prefix(&server.url).unwrap());
    let stream = server.connect();
    let signal = |id: usize, data: &str| {
        let body = json!({"Status": "SUCCESS", "UniqueId": id.to_string(), "Data": data}).to_string();
        let message = format!("{request} HTTP/1.1\r\ncontent-length: {}\r\n\r\n{body}", body.len());
        (&stream).write_all(message.as_bytes()).unwrap();
        answer_on(stream.try_clone().unwrap())
    };
    assert_refused(signal(0, &"x".repeat(4097)), "4096 bytes");
    assert_room_for(10_000, "at most 10000 signals", |id| signal(id, ""));
}

#[test]
#[ignore = "slow"]
fn faults_and_the_clock_are_bounded() {
    let server = capped(&[]);
    let post = |route: &str, body: Value| server.http("POST", &format!("/_cumulog/{route}"), &[], &body.to_string());
    assert_room_for(1000, "at most 1000 faults", |_| post("faults", json!({"resource": "*", "on": "create"})));
    assert_room_for(1, "at most 1000 years", |_| post("clock/advance", json!({"by": "600years"})));
}

#[test]
fn requests_are_bounded() {
    let server = capped(&[]);
    server.upload("key", "");
    for request in ["POST /", "POST /_cumulog/faults", "PUT /templates?policy", "PUT /templates/key?tagging"] {
        let mut stream = server.announce(request, 1 << 29);
        stream.write_all(&vec![b'0'; (8 << 20) + 1]).unwrap();
        assert_refused(answer_on(stream), "longer than 8388608 bytes");
    }
    assert_refused(
        server.http("POST", "/", &[], &format!("Action=ListStacks{}", "&a=1".repeat(20_000))),
        "20000 fields",
    );

    let mut stream = server.connect();
    stream.write_all(format!("GET / HTTP/1.1\r\n{}\r\n", "a: b\r\n".repeat(101)).as_bytes()).unwrap();
    assert_eq!(answer_on(stream).0, 431);
    assert_eq!(answer_on(server.announce(&format!("GET /?{}", "a".repeat(1 << 16)), 0)).0, 414);
}

#[test]
fn the_other_services_keep_nothing_oversized() {
    let server = capped(&[]);
    server.upload("key", "");
    let (head, long) = (server.head(), |length| "x".repeat(length));
    let parameter = |member: &str, value: Value| json!({"Name": "a", "Type": "String", "Value": "v", member: value});
    for (target, input, limit) in [
        ("AmazonSSM.PutParameter", parameter("Unknown", long(1 << 20).into()), "longer than 1048576 bytes"),
        ("AmazonSSM.PutParameter", parameter("Value", long(4097).into()), "4096 characters"),
        ("AmazonSSM.PutParameter", parameter("Description", long(1025).into()), "1024 characters"),
        ("AmazonSSM.PutParameter", parameter("Tags", json!([{"Key": long(129)}])), "128 characters"),
        ("AmazonSSM.PutParameter", parameter("Tags", json!([{"Key": "k", "Value": long(257)}])), "at most 256"),
        ("secretsmanager.CreateSecret", json!({"Name": "a", "SecretString": long(65_537)}), "65536 bytes"),
        ("secretsmanager.CreateSecret", json!({"Name": "a", "Description": long(2049)}), "2048 characters"),
        ("secretsmanager.PutResourcePolicy", json!({"SecretId": "a", "ResourcePolicy": long(20_481)}), "20480"),
    ] {
        assert_refused(server.http("POST", "/", &[("x-amz-target", target)], &input.to_string()), limit);
    }
    let policy = json!({"Id": long(20_480)}).to_string();
    assert_refused(server.http("PUT", "/templates?policy", &[], &policy), "20480 bytes");
    assert_refused(server.http("PUT", &format!("/templates/{}", long(1025)), &[], ""), "KeyTooLongError");
    assert_refused(server.http("PUT", "/templates/key", &[("x-amz-meta-a", &long(8192))], ""), "MetadataTooLarge");
    assert_refused(server.http("PUT", "/templates/key?uploadId=a&partNumber=10001", &[], ""), "between 1 and 10000");
    assert_eq!(server.head(), head);
}

#[test]
fn a_patch_cannot_double_a_resource_for_ever() {
    let server = capped(&[]);
    server.upload("key", "");
    let copy = |number| json!({"op": "copy", "from": "", "path": format!("/Copy{number}")});
    for (count, limit) in [(100, "too large"), (201, "200 operations"), (10_000, "262144 bytes")] {
        let patch = Value::from_iter((0..count).map(copy)).to_string();
        let input = json!({"TypeName": "AWS::S3::Bucket", "Identifier": "templates", "PatchDocument": patch});
        let target = [("x-amz-target", "CloudApiService.UpdateResource")];
        assert_refused(server.http("POST", "/", &target, &input.to_string()), limit);
    }
}

#[test]
fn an_oversized_object_is_refused_before_it_is_sent() {
    let directory = tempfile::tempdir().unwrap();
    for (flags, largest) in [(&[][..], 1 << 30), (&["--data-dir", directory.path().to_str().unwrap()], 5 << 30)] {
        let server = capped(flags);
        server.upload("key", "");
        for request in ["PUT /templates/key", "PUT /templates/key?partNumber=1&uploadId=a"] {
            assert_refused(answer_on(server.announce(request, largest + 1)), &format!("size: {largest} bytes"));
        }
    }
}

#[test]
fn stalled_clients_hold_nobody_up() {
    let server = capped(&[]);
    let _stalled: Vec<_> = (0..100).map(|number| server.announce("POST /", 1000 << (number % 12))).collect();
    assert_eq!(server.query(&[("Action", "CreateStack"), ("StackName", "a"), ("TemplateBody", NOTE)]).0, 200);
}

#[test]
fn a_server_that_runs_out_of_files_recovers() {
    let server = Server::spawn(capped_cumulog(&["-n 32"]).args(["--port", "0"]));
    let clients: Vec<_> = (0..64).map(|_| server.announce("GET /_cumulog/health", 0)).collect();
    for client in clients {
        assert_eq!(answer_on(client).0, 200);
    }
}
