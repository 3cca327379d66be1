"""The backend's process and its data: snapshots, exports, restarts, kills and recordings."""

import http.client
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import BINARY, ROOT, is_running
from real import Account, function, queue_and_table
from stacks import eventually

COPYING = """import os, boto3
def handler(event, context):
    for record in event["Records"]:
        key = record["body"] if "body" in record else record["dynamodb"]["Keys"]["id"]["S"]
        boto3.client("dynamodb").put_item(TableName=os.environ["TO"], Item={"id": {"S": key}})
"""


def filled(server):
    """Deploys a queue, a table and a bucket, and puts something into each."""
    real, template = Account(server), queue_and_table()
    template["Resources"]["Bucket"] = {"Type": "AWS::S3::Bucket", "Properties": {"BucketName": "files"}}
    outputs = real.deploy(**template)
    real.put_item(outputs["Table"], "item")
    real.send(outputs["Queue"], "message")
    real("s3").put_object(Bucket="files", Key="object", Body=b"bytes")
    return real


def contents(server):
    real = Account(server)
    outputs, body = real.outputs(), real("s3").get_object(Bucket="files", Key="object")["Body"].read()
    return real.items(outputs["Table"]), real.messages(outputs["Queue"]), body


FILLED = (["item"], ["message"], b"bytes")


def children(pid):
    listed = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True, check=False).stdout
    return [int(child) for child in listed.split()]


def refusal(*arguments):
    done = subprocess.run([BINARY, *map(str, arguments)], capture_output=True, text=True, check=False, timeout=120)
    assert done.returncode != 0
    return done.stderr


def test_a_snapshot_and_its_export_bring_the_data_back(start, ministack, tmp_path):
    server, export = start(*ministack), tmp_path / "full.snapshot"
    real = filled(server)
    outputs = real.outputs()
    server.run("snapshot", "save", "full")
    assert contents(server) == FILLED
    real("s3").delete_object(Bucket="files", Key="object")
    assert real.delete() == "DELETE_COMPLETE"
    assert real.items(outputs["Table"]) is None
    real("sqs").create_queue(QueueName="later")

    server.run("snapshot", "restore", "full")
    assert (contents(server), real.outputs()) == (FILLED, outputs)
    assert len(real("sqs").list_queues()["QueueUrls"]) == 1
    assert set(real.drift().values()) == {"IN_SYNC"}
    server.run("compact")
    server.run("snapshot", "export", "full", export)
    assert "only a snapshot" in refusal("snapshot", "restore", "2", "--endpoint", server.url)
    assert "only a snapshot" in refusal("snapshot", "export", "2", tmp_path / "bare", "--endpoint", server.url)
    status, _, body = server.http("GET", "/_cumulog/at/full/files/object")
    assert (status, b"only the present" in body) == (400, True)

    second = start(*ministack, "--from", export)
    assert contents(second) == FILLED
    second.run("reset")
    assert Account(second)("s3").list_buckets()["Buckets"] == []
    second.run("snapshot", "import", "again", export)
    assert contents(second) == FILLED
    Account(second)("s3").delete_object(Bucket="files", Key="object")
    assert Account(second).delete() == "DELETE_COMPLETE"
    assert Account(second)("sqs").list_queues().get("QueueUrls", []) == []


def test_each_mode_refuses_the_others_data_by_name(start, ministack, tmp_path):
    real, simulated = start(*ministack, "--data-dir", tmp_path / "real"), start("--data-dir", tmp_path / "simulated")
    for name, server in (("real", real), ("simulated", simulated)):
        server.run("snapshot", "save", "it")
        server.run("snapshot", "export", "it", tmp_path / f"{name}.snapshot")
    with_it, without = "with --backend ministack", "without --backend ministack"
    assert with_it in refusal("snapshot", "import", "x", tmp_path / "real.snapshot", "--endpoint", simulated.url)
    assert without in refusal("snapshot", "import", "x", tmp_path / "simulated.snapshot", "--endpoint", real.url)
    real.stop_cleanly()
    simulated.stop_cleanly()
    assert with_it in refusal("--port", 0, "--data-dir", tmp_path / "real")
    assert with_it in refusal("--port", 0, "--from", tmp_path / "real.snapshot")
    assert without in refusal("--port", 0, *ministack, "--data-dir", tmp_path / "simulated")


def test_a_restart_on_another_port_keeps_the_data_and_the_triggers(start, ministack, tmp_path):
    template = queue_and_table()
    resources = template["Resources"] | function(COPYING, Environment={"Variables": {"TO": {"Ref": "Table"}}})
    stream = {"TableName": "source", "StreamSpecification": {"StreamViewType": "KEYS_ONLY"}}
    resources["Source"] = {"Type": "AWS::DynamoDB::Table", "Properties": resources["Table"]["Properties"] | stream}
    for name, source in (("Queue.Arn", {}), ("Source.StreamArn", {"StartingPosition": "TRIM_HORIZON"})):
        mapping = {"FunctionName": {"Ref": "Function"}, "EventSourceArn": {"Fn::GetAtt": name}, **source}
        resources[name.replace(".", "")] = {"Type": "AWS::Lambda::EventSourceMapping", "Properties": mapping}

    def feed(server, word):
        real = Account(server)
        outputs = real.outputs()
        real.send(outputs["Queue"], f"message {word}")
        real.put_item("source", f"record {word}")
        eventually(lambda: {f"message {word}", f"record {word}"} <= set(real.items(outputs["Table"])))
        return real.items(outputs["Table"])

    first = start(*ministack, "--data-dir", tmp_path / "data")
    Account(first).deploy(Resources=resources, Outputs=template["Outputs"])
    feed(first, "one")
    first.stop_cleanly()
    copy = start(*ministack, "--from", tmp_path / "data")
    assert len(feed(copy, "two")) == 4
    assert len(feed(start(*ministack, "--data-dir", tmp_path / "data"), "three")) == 4


def test_the_backend_goes_with_a_server_that_is_killed(start, ministack, tmp_path):
    server = start(*ministack, TMPDIR=str(tmp_path), AWS_SECRET_ACCESS_KEY="mine", MY_TOKEN="mine")
    real = Account(server)
    real.deploy(Resources=function("import os\ndef handler(event, context): return dict(os.environ)", FunctionName="f"))
    assert "mine" not in json.load(real("lambda").invoke(FunctionName="f")["Payload"]).values()
    (launcher,) = children(server.process.pid)
    processes = [launcher, *children(launcher)]
    assert len(processes) > 1
    server.stop()
    assert eventually(lambda: not any(map(is_running, processes)))
    assert list(tmp_path.iterdir()) == []


def test_a_server_that_is_killed_keeps_the_data_in_its_directory(start, ministack, tmp_path):
    server = start(*ministack, "--data-dir", tmp_path)
    filled(server)
    (launcher,) = children(server.process.pid)
    server.stop()
    again = start(*ministack, "--data-dir", tmp_path)
    assert eventually(lambda: not is_running(launcher))
    assert contents(again) == FILLED
    assert Account(again).known_drift() == {}


def test_what_a_dead_backend_has_lost_shows_as_drift(start, ministack):
    server, template = start(*ministack), queue_and_table()
    real, resources = Account(server), template["Resources"]
    resources["Queue"]["Properties"] = {"VisibilityTimeout": 10}
    resources["Dropped"] = {"Type": "AWS::SNS::Topic"}
    outputs = real.deploy(**template)
    real.put_item(outputs["Table"], "saved")
    server.run("snapshot", "save", "earlier")
    resources["Queue"]["Properties"] = {"VisibilityTimeout": 20}
    resources["New"] = resources.pop("Dropped")
    resources["Bucket"] = {"Type": "AWS::S3::Bucket", "Properties": {"BucketName": "files"}}
    real.deploy(**template)
    real.put_item(outputs["Table"], "lost")
    real("s3").put_object(Bucket="files", Key="object", Body=b"bytes")

    os.kill(*children(server.process.pid), signal.SIGKILL)
    assert eventually(real.known_drift) == {
        "Queue": "IN_SYNC",
        "Table": "IN_SYNC",
        "Bucket": "IN_SYNC",
        "New": "DELETED",
    }
    assert real.items(outputs["Table"]) == ["saved"]
    assert real.queue_attribute(outputs["Queue"], "VisibilityTimeout") == "20"
    assert real("sns").list_topics()["Topics"] == []
    assert real.delete() == "DELETE_FAILED"
    real("s3").delete_object(Bucket="files", Key="object")
    assert real.delete() == "DELETE_COMPLETE"
    assert real("s3").list_buckets()["Buckets"] == []


def test_a_dead_backends_buckets_keep_their_objects_and_get_their_settings_back(start, ministack):
    server = start(*ministack)
    real, versioning = Account(server), {"VersioningConfiguration": {"Status": "Enabled"}}
    real.deploy(Resources={"Old": {"Type": "AWS::S3::Bucket", "Properties": {"BucketName": "old"}}})
    server.run("snapshot", "save", "earlier")
    real.deploy(Resources={"New": {"Type": "AWS::S3::Bucket", "Properties": {"BucketName": "new"} | versioning}})
    real("s3").create_bucket(Bucket="old")
    for name in ("old", "new"):
        real("s3").put_object(Bucket=name, Key="object", Body=b"bytes")
    for _ in range(2):
        (launcher,) = children(server.process.pid)
        os.kill(launcher, signal.SIGKILL)
        eventually(lambda launcher=launcher: set(children(server.process.pid)) - {launcher})
        assert real.drift() == {"New": "IN_SYNC"}
        assert real("s3").get_bucket_versioning(Bucket="new")["Status"] == "Enabled"
        assert real("s3").get_object(Bucket="old", Key="object")["Body"].read() == b"bytes"


def test_a_stack_that_was_busy_at_a_loss_shows_it_once_it_settles(start, ministack):
    server = start(*ministack, "--signals", "wait")
    real = Account(server)
    wait = {"Type": "AWS::CloudFormation::WaitCondition", "DependsOn": "Queue"}
    wait["CreationPolicy"] = {"ResourceSignal": {"Timeout": "PT1H"}}
    body = json.dumps({"Resources": {"Queue": {"Type": "AWS::SQS::Queue"}, "Wait": wait}})
    real("cloudformation").create_stack(StackName="app", TemplateBody=body)
    eventually(lambda: len(real("cloudformation").describe_stack_resources(StackName="app")["StackResources"]) == 2)
    (launcher,) = children(server.process.pid)
    os.kill(launcher, signal.SIGKILL)
    eventually(lambda: set(children(server.process.pid)) - {launcher})
    real("cloudformation").signal_resource(StackName="app", LogicalResourceId="Wait", UniqueId="1", Status="SUCCESS")
    assert eventually(real.known_drift)["Queue"] == "DELETED"


def test_a_recording_replays_with_no_backend(start, ministack, tmp_path):
    server = start(*ministack, "--record", tmp_path / "session.jsonl")
    real = filled(server)
    real("ssm").put_parameter(Name="/name", Type="String", Value="news")
    server.run("snapshot", "save", "it")
    server.run("fault", "add", "--action", "sqs:ListQueues", "--error", "Throttling", "--times", "1")
    real("dynamodb").list_tables()
    with pytest.raises(real("sqs").exceptions.ClientError):
        real("sqs").list_queues()
    made = real("cloudcontrol").create_resource(TypeName="AWS::SQS::Queue", DesiredState="{}")
    real("sqs").delete_queue(QueueUrl=made["ProgressEvent"]["Identifier"])
    assert len(real("cloudcontrol").list_resources(TypeName="AWS::SQS::Queue")["ResourceDescriptions"]) == 1
    topic = {"Type": "AWS::SNS::Topic", "Properties": {"TopicName": "{{resolve:ssm:/name}}"}}
    assert real.deploy(Resources={"Topic": topic}, Outputs={"Arn": {"Value": {"Ref": "Topic"}}})["Arn"].endswith(
        ":news"
    )
    server.run("snapshot", "restore", "it")
    real("sqs").delete_queue(QueueUrl=real.outputs()["Queue"])
    assert real.drift()["Queue"] == "DELETED"
    server.stop_cleanly()
    replay = subprocess.run(
        [BINARY, "replay", tmp_path / "session.jsonl"], capture_output=True, text=True, env={}, check=False
    )
    assert replay.returncode == 0, replay.stdout + replay.stderr


@pytest.mark.parametrize(
    "sample", sorted(ROOT.glob("migrations/*/samples/data-with-backend")), ids=lambda it: it.parts[-3]
)
def test_the_data_of_each_format_opens(start, ministack, sample):
    real = Account(start(*ministack, "--from", sample))
    queue = real("sqs").get_queue_url(QueueName="jobs")["QueueUrl"]
    assert real.messages(queue) == ["later", "saved"]
    real.server.run("snapshot", "restore", "one-message")
    assert (real.messages(queue), real.drift()["Queue"]) == (["saved"], "IN_SYNC")


def test_the_private_port_answers_nobody_else(backend):
    (launcher,) = children(backend.process.pid)
    sockets = {os.readlink(link)[len("socket:[") : -1] for link in Path(f"/proc/{launcher}/fd").iterdir()}
    rows = [line.split() for name in ("tcp", "tcp6") for line in Path("/proc/net", name).read_text().splitlines()[1:]]
    (listening,) = [row[1] for row in rows if row[3] == "0A" and row[9] in sockets]
    host, port = listening.split(":")
    assert host == "0100007F"
    connection = http.client.HTTPConnection("127.0.0.1", int(port, 16))
    connection.request("GET", "/_ministack/health")
    assert connection.getresponse().status == 403
    connection.close()


def test_a_start_that_cannot_work_says_what_to_do(ministack, tmp_path):
    subprocess.check_call([ministack[-1], "-m", "venv", "--without-pip", tmp_path])
    lacking = refusal("--port", 0, "--backend", "ministack", "--backend-python", tmp_path / "bin/python")
    assert "it has no ministack" in lacking
    assert "pip install ministack==" in lacking
    assert "--allow-remote-code-execution" in refusal("--port", 0, "--host", "0.0.0.0", *ministack)
