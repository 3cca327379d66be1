"""`replay --list`: what came of each request of a recording."""

import json
import subprocess

import pytest
from conftest import BINARY, refused
from stacks import template

SECRET = "correct-horse-battery"
QUEUE = {"Type": "AWS::SQS::Queue"}


@pytest.fixture
def session(tmp_path):
    return tmp_path / "session"


def listed(session, *flags):
    return subprocess.check_output([BINARY, "replay", session, "--list", *flags], text=True).splitlines()


def rows(session, *members):
    requests = map(json.loads, listed(session, "--json"))
    return [tuple(request[member] for member in members) for request in requests if request["account"]]


@pytest.mark.parametrize("pace", ["0s", "1h"])
def test_the_update_that_rolled_back_stands_out_however_late_it_did(start, session, pace):
    server = start("--record", session, "--pace", pace)
    cfn = server.client("cloudformation")
    server.run("fault", "add", "--resource", "Doomed", "--on", "create", "--reason", "No room\n\x1b[2J")
    stack = cfn.create_stack(StackName="app", TemplateBody=template({"Queue": QUEUE}))["StackId"]
    for name in ["Doomed", "Fine"]:
        server.run("clock", "advance", "1d")
        cfn.update_stack(StackName="app", TemplateBody=template({"Queue": QUEUE, name: QUEUE}))
        cfn.describe_stacks(StackName=stack)
    server.run("clock", "advance", "1d")
    with refused("ValidationError"):
        cfn.describe_stacks(StackName="gone")

    assert rows(session, "result", "action", "stack", "error", "led_to") == [
        ("ok", "CreateStack", "app", None, "CREATE_COMPLETE"),
        ("failed", "UpdateStack", "app", None, "UPDATE_ROLLBACK_COMPLETE"),
        ("ok", "DescribeStacks", "app", None, None),
        ("ok", "UpdateStack", "app", None, "UPDATE_COMPLETE"),
        ("ok", "DescribeStacks", "app", None, None),
        ("error", "DescribeStacks", "gone", "ValidationError", None),
    ]
    assert len(listed(session)) == 10
    assert listed(session, "--search", "updatestack ROOM") == [
        r"4  FAILED  000000000000 us-east-1  UpdateStack  app  200  UPDATE_ROLLBACK_COMPLETE  "
        r"Doomed failed: No room\n\u{1b}[2J"
    ]
    assert listed(session, "--search", "nothing-like-it") == []


def test_other_failures_that_answer_200_stand_out_too(start, session):
    server = start("--record", session)
    cfn, s3 = server.client("cloudformation"), server.client("s3")
    s3.create_bucket(Bucket="templates")
    s3.put_object(Bucket="templates", Key="child", Body=template({"Doomed": QUEUE}))
    child = {"Type": "AWS::CloudFormation::Stack", "Properties": {"TemplateURL": f"{server.url}/templates/child"}}
    exporter = template({"Queue": QUEUE}, Outputs={"It": {"Value": "v", "Export": {"Name": "it"}}})
    importer = template({"Queue": QUEUE}, Outputs={"It": {"Value": {"Fn::ImportValue": "it"}}})
    server.run("fault", "add", "--resource", "Doomed", "--on", "create", "--reason", "No room")
    cfn.create_stack(StackName="parent", TemplateBody=template({"Child": child}))
    cfn.create_stack(StackName="brief", TemplateBody=template({"Doomed": QUEUE}), OnFailure="DELETE")
    cfn.create_stack(StackName="exporter", TemplateBody=exporter)
    cfn.create_stack(StackName="importer", TemplateBody=importer)
    cfn.update_stack(StackName="exporter", TemplateBody=template({"Queue": QUEUE}))
    cfn.delete_stack(StackName="exporter")
    cfn.create_change_set(StackName="importer", ChangeSetName="same", TemplateBody=importer)
    cfn.delete_stack(StackName="parent")
    cfn.create_stack_set(StackSetName="fleet", TemplateBody=template({"Doomed": QUEUE}))
    cfn.create_stack_instances(StackSetName="fleet", Accounts=["111111111111"], Regions=["us-east-1"])

    expected = [
        ("failed", "parent", "ROLLBACK_COMPLETE", "Doomed failed: No room"),
        ("failed", "brief", "DELETE_COMPLETE", "Doomed failed: No room"),
        ("ok", "exporter", "CREATE_COMPLETE", ""),
        ("ok", "importer", "CREATE_COMPLETE", ""),
        ("failed", "exporter", "UPDATE_ROLLBACK_COMPLETE", "in use by importer"),
        ("failed", "exporter", "UPDATE_ROLLBACK_COMPLETE", "in use by importer"),
        ("ok", "importer", "NO_CHANGES", "didn't contain changes"),
        ("ok", "parent", "DELETE_COMPLETE", ""),
        ("ok", None, None, ""),
        ("failed", "fleet", "FAILED", "Doomed failed: No room"),
    ]
    found = rows(session, "result", "stack", "led_to", "reason")[2:]
    assert [row[:3] for row in found] == [row[:3] for row in expected]
    for (*_, reason), (*_, part) in zip(found, expected, strict=True):
        assert part in reason if part else reason is None


def test_secrets_are_masked_and_cannot_be_searched_for(start, session):
    server = start("--record", session)
    cfn = server.client("cloudformation")
    declared = {"Password": {"Type": "String"}}
    server.run("fault", "add", "--resource", "Doomed", "--on", "create", "--reason", f"{SECRET} is wrong")
    cfn.create_stack(StackName="early", TemplateBody=template({"Doomed": QUEUE}))
    cfn.create_stack(
        StackName="later",
        TemplateBody=template({"Queue": QUEUE}, Parameters=declared),
        Parameters=[{"ParameterKey": "Password", "ParameterValue": SECRET}],
    )
    lookup = {"Fn::FindInMap": ["Names", {"Ref": "Password"}, "Name"]}
    with refused("ValidationError") as caught:
        cfn.create_stack(
            StackName="never",
            TemplateBody=template(
                {"Queue": QUEUE | {"Properties": {"QueueName": lookup}}},
                Parameters=declared,
                Mappings={"Names": {"one": {"Name": "n"}}},
            ),
            Parameters=[{"ParameterKey": "Password", "ParameterValue": "neverstored42"}],
        )
    assert "neverstored42" in str(caught.value)
    server.http("POST", "/_cumulog/reset")

    for flags in [[], ["--json"]]:
        text = "\n".join(listed(session, *flags))
        assert text.count("****") == 2 and "horse" not in text and "neverstored" not in text, text
    assert listed(session, "--search", "horse") == []


def test_a_list_ends_at_an_answer_that_differs(start, session):
    cfn = start("--record", session).client("cloudformation")
    for _ in range(2):
        cfn.list_stacks()
    session.write_text(session.read_text().replace('"status":200', '"status":201', 1))
    ran = subprocess.run([BINARY, "replay", session, "--list"], capture_output=True, text=True, check=False)
    assert (ran.returncode, len(ran.stdout.splitlines())) == (1, 1)
    assert "request 1 (ListStacks) differs" in ran.stderr
