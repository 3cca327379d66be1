//! Snapshots, time travel, recordings and the data directory.

mod damage;
mod forgetting;
#[cfg(unix)]
mod full_disk;
mod ids;
mod outside_calls;
mod past;
#[cfg(target_os = "linux")]
mod progress;
mod replay;
mod rollouts;
mod samples;
mod scenario;
mod sharing;
mod snapshots;
mod storage;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Output;
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{Server, agent, cumulog};

const QUEUE: &str = "
Parameters: {Delay: {Type: Number, Default: 0}}
Resources: {Queue: {Type: AWS::SQS::Queue, Properties: {DelaySeconds: !Ref Delay}}}
Outputs: {Delay: {Value: !Ref Delay}}";

/// Under `--signals wait` it waits ten minutes for a signal to `Gate`.
const WAITING: &str = "
Resources:
  Gate: {Type: AWS::CloudFormation::WaitCondition, CreationPolicy: {ResourceSignal: {Timeout: PT10M}}}";

const CUSTOM: &str = "
Resources:
  Thing: {Type: Custom::Thing, Properties: {ServiceToken: 'arn:aws:lambda:us-east-1:000000000000:function:handler'}}
Outputs: {Answer: {Value: !GetAtt Thing.Answer}}";

/// A temporary directory that gives paths as the text that flags take.
struct Scratch(tempfile::TempDir);

impl Scratch {
    fn new() -> Scratch {
        Scratch(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }
}

/// Fails if the server is gone.
fn send(url: &str, method: &str, headers: &[(&str, &str)], body: &[u8]) -> Result<(u16, Vec<u8>), ureq::Error> {
    let request = ureq::http::Request::builder().method(method).uri(url);
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    let mut response = agent().run(request.body(body).unwrap())?;
    Ok((response.status().as_u16(), response.body_mut().with_config().limit(u64::MAX).read_to_vec()?))
}

fn signed_for(service: &str) -> String {
    format!("AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/{service}/aws4_request, Signature=0")
}

/// `target` is as in `AmazonSSM.PutParameter` or `secretsmanager.CreateSecret`.
fn call_json(url: &str, target: &str, input: Value) -> Result<(u16, Value), ureq::Error> {
    let signature = signed_for(if target.starts_with("AmazonSSM") { "ssm" } else { "secretsmanager" });
    let headers = [("authorization", &*signature), ("x-amz-target", target)];
    let (status, body) = send(&format!("{url}/"), "POST", &headers, input.to_string().as_bytes())?;
    Ok((status, serde_json::from_slice(&body).unwrap()))
}

fn put_parameter(url: &str, name: &str, value: &str) -> Result<u16, ureq::Error> {
    let input = json!({ "Name": name, "Value": value, "Type": "String", "Overwrite": true });
    call_json(url, "AmazonSSM.PutParameter", input).map(|(status, _)| status)
}

fn parameter(url: &str, name: &str) -> Option<String> {
    let (_, output) = call_json(url, "AmazonSSM.GetParameter", json!({ "Name": name })).unwrap();
    output["Parameter"]["Value"].as_str().map(str::to_owned)
}

fn s3(url: &str, method: &str, path: &str, body: &[u8]) -> (u16, Vec<u8>) {
    send(&format!("{url}{path}"), method, &[("authorization", &signed_for("s3"))], body).unwrap()
}

fn put_object(server: &Server, key: &str, body: &[u8]) {
    s3(&server.url, "PUT", "/bucket", b"");
    assert_eq!(s3(&server.url, "PUT", &format!("/bucket/{key}"), body).0, 200);
}

fn object(url: &str, key: &str) -> Option<Vec<u8>> {
    let (status, body) = s3(url, "GET", &format!("/bucket/{key}"), b"");
    (status == 200).then_some(body)
}

/// Bytes that are not UTF-8.
fn binary(length: usize) -> Vec<u8> {
    (0..length).map(|index| (index * 131 % 251) as u8).collect()
}

/// The body of a CloudFormation call that must succeed.
fn act(server: &Server, action: &str, stack: &str, fields: &[(&str, &str)]) -> String {
    let (status, body) = server.query(&[&[("Action", action), ("StackName", stack)], fields].concat());
    assert_eq!(status, 200, "{action} {stack}: {body}");
    body
}

fn create(server: &Server, stack: &str, template: &str) {
    act(server, "CreateStack", stack, &[("TemplateBody", template)]);
}

fn set_delay(server: &Server, stack: &str, delay: &str) {
    let delay = [("Parameters.member.1.ParameterKey", "Delay"), ("Parameters.member.1.ParameterValue", delay)];
    act(server, "UpdateStack", stack, &[("UsePreviousTemplate", "true"), delay[0], delay[1]]);
}

fn signal(server: &Server, stack: &str) {
    act(server, "SignalResource", stack, &[("LogicalResourceId", "Gate"), ("UniqueId", "one"), ("Status", "SUCCESS")]);
}

fn element<'a>(xml: &'a str, name: &str) -> Option<&'a str> {
    Some(xml.split_once(&format!("<{name}>"))?.1.split_once(&format!("</{name}>"))?.0)
}

fn status(server: &Server, stack: &str) -> Option<String> {
    let (_, body) = server.query(&[("Action", "DescribeStacks"), ("StackName", stack)]);
    element(&body, "StackStatus").map(str::to_owned)
}

fn await_status(server: &Server, stack: &str, wanted: &str) {
    for _ in 0..3000 {
        if status(server, stack).as_deref() == Some(wanted) {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("{stack} is {:?}, and not {wanted}", status(server, stack));
}

/// What the API says of a stack, without the ids of the requests.
fn portrait(server: &Server, stack: &str) -> String {
    let actions = ["DescribeStacks", "DescribeStackEvents", "DescribeStackResources", "GetTemplate", "ListChangeSets"];
    actions
        .map(|action| act(server, action, stack, &[]).split("<ResponseMetadata>").next().unwrap().to_owned())
        .concat()
}

/// The error of a command that must fail.
fn failure(output: Output) -> String {
    assert_eq!(output.status.code(), Some(1), "{}", String::from_utf8_lossy(&output.stdout));
    String::from_utf8(output.stderr).unwrap()
}

/// The error of a server that must refuse to start.
fn refusal_to_start(flags: &[&str]) -> String {
    try_start(flags).map(Server::kill).expect_err("the server refuses to start")
}

fn try_start(flags: &[&str]) -> Result<Server, String> {
    let mut errors = tempfile::tempfile().unwrap();
    let started = Server::try_spawn(cumulog().args(["--port", "0"]).args(flags).stderr(errors.try_clone().unwrap()));
    started.map_err(|status| {
        let mut error = String::new();
        std::io::Seek::rewind(&mut errors).unwrap();
        errors.read_to_string(&mut error).unwrap();
        assert_eq!(status.code(), Some(1), "{error}");
        error
    })
}

fn files_under(path: impl AsRef<Path>) -> Vec<(PathBuf, Vec<u8>)> {
    let path = path.as_ref();
    if !path.is_dir() {
        return vec![(path.to_owned(), std::fs::read(path).unwrap())];
    }
    let mut files: Vec<_> = path.read_dir().unwrap().flat_map(|entry| files_under(entry.unwrap().path())).collect();
    files.sort();
    files
}

fn flip(path: impl AsRef<Path>, index: usize) {
    let mut bytes = std::fs::read(&path).unwrap();
    bytes[index] ^= 0x10;
    std::fs::write(path, bytes).unwrap();
}

/// The `Resources` of a template.
fn topics(count: usize, properties: &Value) -> Value {
    let topic = |index| (format!("Topic{index}"), json!({ "Type": "AWS::SNS::Topic", "Properties": properties }));
    (0..count).map(topic).collect()
}

/// Gives what `replay` printed.
fn assert_replays(file: &str) -> String {
    let output = cumulog().args(["replay", file]).output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success() && printed.contains("every answer is equal"), "{printed}");
    printed
}

fn assert_replays_whole(file: &str) {
    let lines = std::fs::read_to_string(file).unwrap();
    let count = lines.lines().filter(|line| line.starts_with(r#"{"request""#)).count();
    let printed = assert_replays(file);
    let summary = format!("Replayed {count} of {count} requests, and every answer is equal.");
    assert!(printed.contains(&summary) && !printed.contains("cut off"), "{printed}");
}

fn copy_directory(from: impl AsRef<Path>, to: impl AsRef<Path>) {
    for (path, bytes) in files_under(&from) {
        let copy = to.as_ref().join(path.strip_prefix(&from).unwrap());
        std::fs::create_dir_all(copy.parent().unwrap()).unwrap();
        std::fs::write(copy, bytes).unwrap();
    }
}

fn assert_private(path: &str) {
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&std::fs::metadata(path).unwrap()) & 0o077, 0, "{path}");
}

/// The URL of a stand-in for Lambda, which hands each event to `handle` and answers with what that gives.
fn lambda(handle: impl Fn(Value) -> Value + Send + 'static) -> String {
    listen(move |stream| answer_as_lambda(stream, &handle))
}

/// As [`lambda`], with a thread for each event.
fn concurrent_lambda(handle: impl Fn(Value) -> Value + Clone + Send + 'static) -> String {
    listen(move |stream| {
        let handle = handle.clone();
        std::thread::spawn(move || answer_as_lambda(stream, &handle));
    })
}

fn listen(accept: impl Fn(TcpStream) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().map(Result::unwrap).for_each(accept));
    url
}

fn answer_as_lambda(stream: TcpStream, handle: &impl Fn(Value) -> Value) {
    let mut stream = BufReader::new(stream);
    let head = stream.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
    let length = head.filter_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let mut event = vec![0; length.last().unwrap()];
    stream.read_exact(&mut event).unwrap();
    let answer = handle(serde_json::from_slice(&event).unwrap()).to_string();
    let head = format!("HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}", answer.len());
    let _ = write!(stream.get_mut(), "{head}\r\n\r\n{answer}");
}

/// Replies to a custom resource's event with success.
fn reply_to(event: &Value) -> u16 {
    let mut reply = json!({ "Status": "SUCCESS", "PhysicalResourceId": "thing", "Data": { "Answer": "42" } });
    ["StackId", "RequestId", "LogicalResourceId"].into_iter().for_each(|key| reply[key] = event[key].clone());
    send(event["ResponseURL"].as_str().unwrap(), "PUT", &[], reply.to_string().as_bytes()).unwrap().0
}
