"""Custom resources and macros, against a handler in a process of its own."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from senders import outcome
from stacks import reasons, settled, status_of

TOKEN = "arn:aws:lambda:us-east-1:000000000000:function:provider"
MACRO = {"Type": "AWS::CloudFormation::Macro", "Properties": {"Name": "Fill", "FunctionName": TOKEN}}


class Handler:
    def __init__(self):
        self.process = subprocess.Popen([sys.executable, Path(__file__).with_name("handler.py")], stdout=-1, text=True)
        self.url = self.process.stdout.readline().strip()

    def next_request(self):
        return json.loads(self.process.stdout.readline())


@pytest.fixture
def handler():
    handler = Handler()
    with handler.process:
        yield handler
        handler.process.kill()


@pytest.fixture
def server(start, handler):
    return start("--lambda-endpoint", handler.url)


def thing(**properties):
    resource = {"Type": "Custom::Thing", "Properties": {"ServiceToken": TOKEN, "Id": "one", **properties}}
    outputs = {"Id": {"Value": {"Ref": "Thing"}}, "Shout": {"Value": {"Fn::GetAtt": "Thing.Shout"}}}
    return json.dumps({"Resources": {"Thing": resource}, "Outputs": outputs})


def test_a_resource_is_created_updated_replaced_and_deleted(server, handler):
    cloudformation = server.client("cloudformation")
    stack = cloudformation.create_stack(StackName="a", TemplateBody=thing(Text="hi", On=True, Mood="slow"))["StackId"]
    assert outcome(cloudformation, "a") == ("CREATE_COMPLETE", {"Id": "one", "Shout": "HI"})
    create = handler.next_request()
    assert (create["function"], create["RequestType"], create["StackId"]) == ("provider", "Create", stack)
    assert create["ResourceProperties"]["On"] == "true"

    cloudformation.update_stack(StackName="a", TemplateBody=thing(Text="ho"))
    assert outcome(cloudformation, "a") == ("UPDATE_COMPLETE", {"Id": "one", "Shout": "HO"})
    assert handler.next_request()["OldResourceProperties"]["Text"] == "hi"

    cloudformation.update_stack(StackName="a", TemplateBody=thing(Id="two"))
    assert outcome(cloudformation, "a")[1]["Id"] == "two"
    cloudformation.delete_stack(StackName="a")
    assert status_of(cloudformation, stack) == "DELETE_COMPLETE"
    requests = [handler.next_request() for _ in range(3)]
    sent = [(request["RequestType"], request["PhysicalResourceId"]) for request in requests]
    assert sent == [("Update", "one"), ("Delete", "one"), ("Delete", "two")]


def test_a_failed_update_is_rolled_back_through_the_handler(server, handler):
    cloudformation = server.client("cloudformation")
    cloudformation.create_stack(StackName="a", TemplateBody=thing(Text="old"))
    settled(cloudformation, "a")
    cloudformation.update_stack(StackName="a", TemplateBody=thing(Text="new", Mood="fail"))
    assert outcome(cloudformation, "a") == ("UPDATE_ROLLBACK_COMPLETE", {"Id": "one", "Shout": "OLD"})
    rollback = [handler.next_request() for _ in range(3)][-1]
    assert (rollback["OldResourceProperties"]["Text"], rollback["ResourceProperties"]["Text"]) == ("new", "old")


@pytest.mark.parametrize(
    ("mood", "reason"),
    [
        ("fail", "Received response status [FAILED] from custom resource. Message returned: not today"),
        ("rubbish", "Invalid Response object"),
        ("wordy", "Response object is too long"),
        ("die", "handler could not be run"),
        ("silent", "did not receive a response from your Custom Resource"),
    ],
)
def test_a_bad_handler_fails_its_resource(server, mood, reason):
    cloudformation = server.client("cloudformation")
    timeout = {"ServiceTimeout": 1} if mood == "silent" else {}
    cloudformation.create_stack(StackName="a", TemplateBody=thing(Mood=mood, **timeout))
    assert status_of(cloudformation, "a") == "ROLLBACK_COMPLETE"
    assert reason in reasons(cloudformation, "a")


@pytest.mark.parametrize(
    ("properties", "creates", "reason"),
    [
        ({"Mood": "silent", "ServiceTimeout": 1}, 1, "did not receive a response"),
        ({"Troubles": ["error"] * 3}, 3, "ended without a reply"),
        ({"ReplyTo": "Create", "Reply": {"StackId": "other"}}, 1, "its StackId is not that of the request"),
    ],
)
def test_a_create_that_gives_no_id_is_followed_by_a_delete(server, handler, properties, creates, reason):
    cloudformation = server.client("cloudformation")
    cloudformation.create_stack(StackName="a", TemplateBody=thing(**properties))
    assert status_of(cloudformation, "a") == "ROLLBACK_COMPLETE"
    assert reason in reasons(cloudformation, "a")
    assert server.http("GET", "/_cumulog/log")[2].count(b'"CallRequested"') == creates + 1
    requests = [handler.next_request() for _ in range(creates + 1)]
    assert [request["RequestType"] for request in requests] == ["Create"] * creates + ["Delete"]
    assert requests[-1]["PhysicalResourceId"].startswith("a-Thing-")


def test_a_cancelled_create_is_followed_by_a_delete(server, handler):
    cloudformation = server.client("cloudformation")
    template = json.loads(thing(Mood="silent"))
    other = {"ServiceToken": TOKEN, "Id": "other", "Mood": "fail"}
    template["Resources"]["Other"] = {"Type": "Custom::Thing", "Properties": other}
    cloudformation.create_stack(StackName="a", TemplateBody=json.dumps(template))
    assert status_of(cloudformation, "a") == "ROLLBACK_COMPLETE"
    assert "Resource creation cancelled" in reasons(cloudformation, "a")
    assert server.http("GET", "/_cumulog/log")[2].count(b'"CallRequested"') == 4
    sent = {(it["RequestType"], it["LogicalResourceId"]) for it in (handler.next_request() for _ in range(4))}
    assert ("Delete", "Thing") in sent


def test_a_throttled_or_failed_call_is_tried_again_with_the_same_event(server, handler):
    cloudformation = server.client("cloudformation")
    cloudformation.create_stack(StackName="a", TemplateBody=thing(Troubles=["429", "error"]))
    assert status_of(cloudformation, "a") == "CREATE_COMPLETE"
    assert handler.next_request() == handler.next_request() == handler.next_request()


def test_a_delete_may_answer_with_another_id(server):
    cloudformation = server.client("cloudformation")
    template = thing(ReplyTo="Delete", Reply={"PhysicalResourceId": "a later log stream"})
    stack = cloudformation.create_stack(StackName="a", TemplateBody=template)["StackId"]
    settled(cloudformation, "a")
    cloudformation.delete_stack(StackName="a")
    assert status_of(cloudformation, stack) == "DELETE_COMPLETE"


def test_a_function_of_another_account_is_invoked_as_that_account(server, handler):
    server.client("cloudformation", "111111111111").create_stack(StackName="a", TemplateBody=thing())
    assert handler.next_request()["account"] == "000000000000"


def test_only_the_cdks_own_handlers_are_simulated_where_the_endpoint_lacks_them(server):
    cloudformation, missing = server.client("cloudformation"), TOKEN.replace("provider", "missing")
    cloudformation.create_stack(StackName="mine", TemplateBody=thing(ServiceToken=missing))
    assert status_of(cloudformation, "mine") == "ROLLBACK_COMPLETE"
    assert "answered 404" in reasons(cloudformation, "mine")

    emptier = {"ServiceToken": missing, "BucketName": {"Ref": "Bucket"}}
    resources = {
        "Bucket": {"Type": "AWS::S3::Bucket", "Properties": {"BucketName": "files"}},
        "Emptier": {"Type": "Custom::S3AutoDeleteObjects", "Properties": emptier},
    }
    stack = cloudformation.create_stack(StackName="a", TemplateBody=json.dumps({"Resources": resources}))["StackId"]
    assert status_of(cloudformation, "a") == "CREATE_COMPLETE"
    server.client("s3").put_object(Bucket="files", Key="key", Body=b"x")
    cloudformation.delete_stack(StackName="a")
    assert status_of(cloudformation, stack) == "DELETE_COMPLETE"


def test_no_echo_data_is_masked_in_events(server):
    cloudformation = server.client("cloudformation")
    template = json.loads(thing(Text="hush", Mood="secretive"))
    reader = {"Type": "AWS::SNS::Topic", "Properties": {"DisplayName": {"Fn::GetAtt": "Thing.Shout"}}}
    template["Resources"]["Reader"] = reader
    cloudformation.create_stack(StackName="a", TemplateBody=json.dumps(template))
    settled(cloudformation, "a")
    event = cloudformation.describe_stack_events(StackName="a")["StackEvents"][1]
    assert event["ResourceProperties"] == '{"DisplayName":"****"}'


def test_an_unanswered_call_is_sent_again_after_a_kill(start, handler, tmp_path):
    flags = ("--lambda-endpoint", handler.url, "--data-dir", tmp_path / "data")
    server = start(*flags)
    with ThreadPoolExecutor() as background:
        background.submit(
            server.client("cloudformation").create_stack, StackName="a", TemplateBody=thing(Mood="silent")
        )
        first = handler.next_request()
        server.stop()
    server = start(*flags)
    second = handler.next_request()
    echoed = {key: second[key] for key in ("StackId", "RequestId", "LogicalResourceId")}
    reply = json.dumps(echoed | {"Status": "SUCCESS", "PhysicalResourceId": "one", "Data": {"Shout": "!"}})
    assert [server.http("PUT", urlsplit(it["ResponseURL"]).path, reply)[0] for it in (first, second)] == [404, 200]
    assert status_of(server.client("cloudformation"), "a") == "CREATE_COMPLETE"


def with_macros(text):
    inner = {"Fn::Transform": {"Name": "Fill", "Parameters": {"With": "inner"}}, "Value": "PLACEHOLDER"}
    outputs = {"Inner": inner, "Top": {"Value": text}}
    template = {"Transform": "Fill", "Resources": {"A": {"Type": "AWS::SNS::Topic"}}, "Outputs": outputs}
    return {"TemplateBody": json.dumps(template), "Capabilities": ["CAPABILITY_AUTO_EXPAND"]}


def test_macros_run_deepest_first(server):
    cloudformation = server.client("cloudformation")
    cloudformation.create_stack(StackName="early", **with_macros("x"))
    assert "No transform named 000000000000::Fill found." in reasons(cloudformation, "early")
    cloudformation.create_stack(StackName="macro", TemplateBody=json.dumps({"Resources": {"Macro": MACRO}}))
    cloudformation.create_stack(StackName="a", **with_macros("PLACEHOLDER"))
    assert outcome(cloudformation, "a") == ("CREATE_COMPLETE", {"Inner": "inner", "Top": "top"})
    cloudformation.create_stack(StackName="b", **with_macros("REFUSE"))
    assert "Transform 000000000000::Fill failed with: no" in reasons(cloudformation, "b")


def test_without_the_flag_resources_are_simulated_and_macros_fail(start):
    server = start()
    cloudformation = server.client("cloudformation")
    cloudformation.create_stack(StackName="a", TemplateBody=thing())
    assert outcome(cloudformation, "a")[1]["Shout"] == "simulated-Shout"
    assert b"CustomResourceSimulated" in server.http("GET", "/_cumulog/log")[2]
    cloudformation.create_stack(StackName="macro", TemplateBody=json.dumps({"Resources": {"Macro": MACRO}}))
    cloudformation.create_stack(StackName="b", **with_macros("x"))
    assert "--lambda-endpoint" in reasons(cloudformation, "b")
