"""What `cumulog pull` asks of the AWS CLI, and what it makes of answers that a second cumulog would not give."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import BINARY, ROOT

ACCOUNT = "123456789012"
QUEUE = {"Resources": {"It": {"Type": "AWS::SQS::Queue"}}}
THROTTLED = "An error occurred (Throttling) when calling the GetTemplate operation: Rate exceeded"


class Account:
    """The answers of `fake_aws.py`, which is the only `aws` that the pull can find."""

    def __init__(self, folder):
        self.folder, self.file, self.stacks, self.answers = folder, folder / "out" / "prod.snapshot", [], []
        self.file.parent.mkdir()
        (folder / "aws").write_text(f"#!{sys.executable} -S\n" + Path(__file__).with_name("fake_aws.py").read_text())
        (folder / "aws").chmod(0o755)

    def answer(self, *to, **answer):
        self.answers.insert(0, {"to": to, **answer})

    def add(self, name, template=QUEUE, ids=None, region="us-east-1", **described):
        arn = f"arn:aws:cloudformation:{region}:{ACCOUNT}:stack/{name}/{len(self.stacks):08}-0000-4000-8000-{0:012}"
        basics = {"StackStatus": "CREATE_COMPLETE", "CreationTime": "2020-01-02T03:04:05.678000+00:00"}
        self.stacks.append({"StackId": arn, "StackName": name} | basics | described)
        ids = {"It": f"https://queue.amazonaws.com/{ACCOUNT}/{name}"} if ids is None else ids
        summaries = [
            {"LogicalResourceId": key, "PhysicalResourceId": id, "ResourceType": template["Resources"][key]["Type"]}
            for key, id in ids.items()
        ]
        self.answer("list-stack-resources", arn, says={"StackResourceSummaries": summaries})
        self.answer("get-template", arn, says={"TemplateBody": template})
        self.answer("describe-stacks", arn, says={"Stacks": [self.stacks[-1] | {"EnableTerminationProtection": True}]})
        return arn

    def start(self, *flags):
        usual = [
            {"to": ["get-caller-identity"], "says": {"Account": ACCOUNT, "Arn": "reader"}},
            {"to": ["get-stack-policy"], "says": None},
        ]
        for words, region in [(["eu-west-1"], "eu-west-1"), ([], "us-east-1")]:
            listed = [stack for stack in self.stacks if region in stack["StackId"]]
            usual.append({"to": ["describe-stacks", *words], "says": {"Stacks": listed}})
        (self.folder / "answers.json").write_text(json.dumps(self.answers + usual))
        environment = os.environ | {"PATH": str(self.folder), "FAKE_AWS": str(self.folder)}
        environment |= {
            "AWS_ENDPOINT_URL": "http://127.0.0.1:1",
            "AWS_ACCESS_KEY_ID": "x",
            "AWS_SECRET_ACCESS_KEY": "x",
        }
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        # A shell makes its background jobs ignore interrupts, and their children inherit that.
        as_in_a_terminal = {
            "start_new_session": True,
            "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        }
        return subprocess.Popen([BINARY, "pull", self.file, *flags], env=environment, **as_in_a_terminal, **pipes)

    def pull(self, *flags, status=0):
        with self.start(*flags) as process:
            told = process.communicate()[1]
        assert process.returncode == status, told
        return told

    def calls(self):
        path = self.folder / "calls"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


@pytest.fixture
def fake(tmp_path):
    return Account(tmp_path)


@pytest.fixture
def copy(fake, start):
    """Serves the pulled file, and gives a function that makes clients."""

    def copy():
        server = start("--from", fake.file)
        return lambda service="cloudformation", region="us-east-1": server.client(service, ACCOUNT, region)

    return copy


def names(cloudformation):
    return {stack["StackName"] for stack in cloudformation.describe_stacks()["Stacks"]}


def queue(outputs=None, **properties):
    resources = {"It": {"Type": "AWS::SQS::Queue", "Properties": properties}}
    return {"Resources": resources} | ({"Outputs": outputs} if outputs else {})


def test_it_makes_only_the_calls_that_the_documented_policy_allows_and_reads_no_secret(fake, copy):
    texts = ["ssm:/plain", "ssm:--debug", "ssm:/aws/reference/secretsmanager/db", "secretsmanager:db"]
    tags = [{"Key": f"k{n}", "Value": f"{{{{resolve:{text}}}}}"} for n, text in enumerate([*texts, "ssm:/turned"])]
    exported = {"Out": {"Value": "x", "Export": {"Name": "file://x"}}}
    fake.add(
        "app", queue(exported, Tags=tags), Outputs=[{"OutputKey": "Out", "OutputValue": "x", "ExportName": "file://x"}]
    )
    fake.add("other")
    fake.answer("list-imports", fails="(ValidationError): Export 'file://x' is not imported by any stack.")
    found = [("/plain", "String", "shown"), ("/turned", "SecureString", "cipher")]
    found = [{"Name": name, "Type": kind, "Value": value, "Version": 7} for name, kind, value in found]
    fake.answer("get-parameters", says={"Parameters": found})
    assert "the SSM parameter /turned could not be read, and is simulated" in fake.pull("--stack", "app")

    page = (ROOT / "docs/pull.md").read_text()
    allowed = json.loads(re.search(r"```json\n(.*?)```", page, re.DOTALL)[1])["Statement"][0]["Action"]
    made = {f"{service}:{action.title().replace('-', '')}" for service, action, *_ in fake.calls()}
    assert made == {*allowed, "sts:GetCallerIdentity"} - {"cloudformation:ListStacks"}
    assert all(call[-2] == "--cli-input-json" and not {"--debug", "file://x"} & {*call} for call in fake.calls())
    asked = [json.loads(call[-1]) for call in fake.calls() if call[0] == "ssm"]
    assert asked == [{"Names": ["--debug", "/plain", "/turned"], "WithDecryption": False}]
    client = copy()
    read = [client("ssm").get_parameter(Name=name)["Parameter"] for name in ["/plain", "/turned"]]
    assert [(it["Value"], it["Version"]) for it in read] == [("shown", 7), ("simulated-/turned", 1)]
    assert client().describe_stacks()["Stacks"][0]["EnableTerminationProtection"]


def test_a_throttled_call_is_made_again(fake, copy):
    fake.add("app")
    fake.answer("get-template", fails=THROTTLED, times=2)
    fake.pull()
    assert sum(call[1] == "get-template" for call in fake.calls()) == 3
    assert names(copy()()) == {"app"}


def test_a_stack_that_cannot_be_copied_is_named_and_the_rest_go_on(fake, copy):
    fake.add("good")
    fake.add("busy", StackStatus="UPDATE_IN_PROGRESS")
    fake.add("odd", StackStatus="NEW_STATUS")
    fake.add("short", ids={})
    exported = [{"OutputKey": "Out", "OutputValue": "x", "ExportName": "name"}]
    denied = fake.add("denied", Outputs=exported)
    fake.answer("get-template", denied, fails="(AccessDenied) \x1b[2J\nnot copied: good")
    fake.add("importer", queue(QueueName={"Fn::ImportValue": "name"}))
    child = fake.add("child", StackStatus="UPDATE_FAILED")
    fake.add("parent", {"Resources": {"It": {"Type": "AWS::CloudFormation::Stack"}}}, {"It": child})
    told = fake.pull(status=1)
    assert "\x1b" not in told
    reasons = dict(re.findall(r"^not copied: (\w+) in us-east-1: (.*)", told, re.MULTILINE))
    expected = {
        "busy": "pull again",
        "odd": "NEW_STATUS",
        "short": "do not agree on It",
        "denied": "AccessDenied",
        "importer": "No export named name",
        "child": "UPDATE_FAILED",
        "parent": "with child",
    }
    assert reasons.keys() == expected.keys() and all(expected[name] in reasons[name] for name in expected), told
    assert names(copy()()) == {"good"}


def test_stacks_that_read_each_other_or_another_region_are_copied(fake, copy):
    for name, other in ["ab", "ba"]:
        outputs = [{"OutputKey": "Out", "OutputValue": "5", "ExportName": name}]
        template = queue({"Out": {"Value": "5", "Export": {"Name": name}}}, DelaySeconds={"Fn::ImportValue": other})
        fake.add(name, template, Outputs=outputs)
    lookup = {"Fn::GetStackOutput": {"StackName": "far", "OutputName": "Out", "Region": "eu-west-1"}}
    fake.add("near", queue(DelaySeconds=lookup))
    outputs = [{"OutputKey": "Out", "OutputValue": "5"}]
    fake.add("far", queue({"Out": {"Value": "5"}}), region="eu-west-1", Outputs=outputs)
    fake.add("unneeded", region="eu-west-1")
    fake.pull()
    client = copy()
    assert (names(client()), names(client(region="eu-west-1"))) == ({"a", "b", "near"}, {"far"})
    assert client().list_imports(ExportName="a")["Imports"] == ["b"]


def test_the_first_update_of_a_custom_resource_changes_none_of_its_attributes(fake, copy):
    def template(*names):
        token = f"arn:aws:lambda:us-east-1:{ACCOUNT}:function:handler"
        imports = dict.fromkeys(names, "{{resolve:ssm:/far}}")
        reader = {"ServiceToken": token, "ReaderProps": {"imports": imports}}
        tags = [{"Key": it, "Value": {"Fn::GetAtt": [it, "a"]}} for it in ["Reader", "Own"]]
        whole = queue({"Out": {"Value": {"Fn::GetAtt": ["Own", "a"]}}}, Tags=tags)
        whole["Resources"]["Reader"] = {"Type": "Custom::CrossRegionExportReader", "Properties": reader}
        whole["Resources"]["Own"] = {"Type": "Custom::Own", "Properties": reader}
        return whole

    ids = {"It": f"https://queue.amazonaws.com/{ACCOUNT}/jobs", "Reader": "reader", "Own": "own"}
    fake.add("app", template("a"), ids, Outputs=[{"OutputKey": "Out", "OutputValue": "answered"}])
    fake.answer(
        "get-parameters", says={"Parameters": [{"Name": "/far", "Type": "String", "Value": "read", "Version": 1}]}
    )
    fake.pull()
    client = copy()
    client().update_stack(StackName="app", TemplateBody=json.dumps(template("a", "b")))
    resources = client().describe_stack_resources(StackName="app")["StackResources"]
    assert {it["LogicalResourceId"] for it in resources if it["ResourceStatus"] == "UPDATE_COMPLETE"} == {
        "Reader",
        "Own",
    }
    held = client("cloudcontrol").get_resource(TypeName="AWS::SQS::Queue", Identifier=ids["It"])
    tags = json.loads(held["ResourceDescription"]["Properties"])["Tags"]
    assert {tag["Key"]: tag["Value"] for tag in tags}.items() >= {"Reader": "read", "Own": "answered"}.items()


@pytest.mark.parametrize("now", ["ami-old", "ami-new", None])
def test_a_parameter_from_ssm_changes_a_stack_only_if_it_would_on_aws(fake, copy, now):
    name = "/aws/service/ami-amazon-linux-latest/x"
    template = queue(Tags=[{"Key": "image", "Value": {"Ref": "Image"}}])
    template["Parameters"] = {"Image": {"Type": "AWS::SSM::Parameter::Value<String>", "Default": name}}
    fake.add(
        "app", template, Parameters=[{"ParameterKey": "Image", "ParameterValue": name, "ResolvedValue": "ami-old"}]
    )
    found = {"Parameters": [{"Name": name, "Type": "String", "Value": now, "Version": 3}]}
    fake.answer("get-parameters", **({"says": found} if now else {"fails": "(AccessDeniedException)"}))
    told = fake.pull()
    assert ("has changed since app read it" in told, "AccessDenied" in told) == (now == "ami-new", now is None)
    cloudformation = copy()()
    cloudformation.create_change_set(StackName="app", ChangeSetName="same", TemplateBody=json.dumps(template))
    changes = cloudformation.describe_change_set(StackName="app", ChangeSetName="same")["Changes"]
    assert len(changes) == (now == "ami-new")


@pytest.mark.parametrize(
    ("call", "answer", "flags", "message"),
    [
        ("get-caller-identity", {"fails": "Unable to locate credentials"}, [], "Unable to locate credentials"),
        ("describe-stacks", {"fails": "(AccessDenied)"}, ["--region", "eu-west-1"], "list the stacks in eu-west-1"),
        ("describe-stacks", {"says": "a table"}, [], "cannot understand what aws cloudformation describe-stacks"),
        ("get-template", {"fails": "(ExpiredToken)"}, [], "no stack could be copied"),
        ("nothing", {"says": None}, ["--stack", "typo*"], "no stack matches typo*"),
    ],
)
def test_a_pull_that_fails_leaves_the_earlier_file(fake, call, answer, flags, message):
    fake.add("app")
    fake.answer(call, **answer)
    fake.file.write_text("earlier")
    assert message in fake.pull(*flags, status=1)
    assert [path.read_text() for path in fake.file.parent.iterdir()] == ["earlier"]


def test_what_can_be_known_at_once_is_said_before_any_call(fake):
    fake.file.parent.rmdir()
    assert "cannot write" in fake.pull(status=1)
    fake.file.parent.mkdir()
    (fake.folder / "aws").unlink()
    assert "there is no `aws` on the PATH" in fake.pull(status=1)
    assert fake.calls() == []


def test_an_interrupt_leaves_nothing(fake):
    fake.add("app")
    fake.answer("get-template", after=600, says=None)
    with fake.start() as process:
        while process.poll() is None and not any(call[1] == "get-template" for call in fake.calls()):
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGINT)
    assert process.returncode == -signal.SIGINT
    assert list(fake.file.parent.iterdir()) == []
