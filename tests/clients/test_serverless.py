"""The Serverless transform, by the translator that these tests' own Python has."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest
from conftest import BINARY

TRANSFORM = "AWS::Serverless-2016-10-31"
FUNCTION = {"Runtime": "python3.12", "Handler": "index.handler", "InlineCode": "pass"}
APP = f"""\
Transform: {TRANSFORM}
Globals:
  Function: {{Runtime: python3.12, Timeout: 3}}
Resources:
  Hello:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: hello/
      Handler: app.handler
      Events:
        Get: {{Type: Api, Properties: {{Path: /hello, Method: get}}}}
Outputs:
  Api: {{Value: !Ref ServerlessRestApi}}
"""


def change_set(cloudformation, name, kind="AWS::Serverless::Function", properties=FUNCTION):
    template = {"Transform": TRANSFORM, "Resources": {"Thing": {"Type": kind, "Properties": properties}}}
    request = {"ChangeSetType": "CREATE", "Capabilities": ["CAPABILITY_IAM"], "TemplateBody": json.dumps(template)}
    created = cloudformation.create_change_set(StackName=name, ChangeSetName="first", **request)
    return cloudformation.describe_change_set(ChangeSetName=created["Id"])


@pytest.mark.parametrize(("region", "partition"), [("eu-west-1", "aws"), ("cn-north-1", "aws-cn")])
def test_both_stages_are_kept_and_follow_the_partition(aws, region, partition):
    cloudformation = aws("cloudformation", region=region)
    cloudformation.execute_change_set(ChangeSetName=change_set(cloudformation, "app")["ChangeSetId"])
    original, processed = (
        cloudformation.get_template(StackName="app", TemplateStage=stage)["TemplateBody"]["Resources"]
        for stage in ("Original", "Processed")
    )
    assert original["Thing"]["Type"] == "AWS::Serverless::Function"
    assert processed["Thing"]["Type"] == "AWS::Lambda::Function"
    assert processed["ThingRole"]["Properties"]["ManagedPolicyArns"][0].startswith(f"arn:{partition}:iam")


def test_the_translators_complaint_is_the_reason(aws):
    reason = change_set(aws("cloudformation"), "app", properties={"Runtime": "python3.12"})["StatusReason"]
    assert reason.startswith(f"Transform {TRANSFORM} failed with: Invalid Serverless Application Specification")
    assert "Resource with id [Thing] is invalid" in reason


def test_globals_are_checked_with_no_serverless_resource(aws, start, tmp_path):
    template = f"Transform: {TRANSFORM}\nGlobals: {{Funktion: {{}}}}\nResources: {{T: {{Type: AWS::SNS::Topic}}}}"
    request = {"StackName": "a", "ChangeSetName": "first", "ChangeSetType": "CREATE", "TemplateBody": template}
    without_library = start(PATH=str(tmp_path)).client("cloudformation")
    for cloudformation, status in [(aws("cloudformation"), "FAILED"), (without_library, "CREATE_COMPLETE")]:
        created = cloudformation.create_change_set(**request)
        assert cloudformation.describe_change_set(ChangeSetName=created["Id"])["Status"] == status


def test_an_alias_takes_the_given_value_of_a_no_echo_parameter(aws):
    function = {"Type": "AWS::Serverless::Function", "Properties": {**FUNCTION, "AutoPublishAlias": {"Ref": "Stage"}}}
    parameters = {"Stage": {"Type": "String", "NoEcho": True, "Default": "draft"}}
    cloudformation = aws("cloudformation")
    cloudformation.create_stack(
        StackName="a",
        TemplateBody=json.dumps({"Transform": TRANSFORM, "Parameters": parameters, "Resources": {"F": function}}),
        Parameters=[{"ParameterKey": "Stage", "ParameterValue": "live"}],
        Capabilities=["CAPABILITY_IAM", "CAPABILITY_AUTO_EXPAND"],
    )
    assert "FAliaslive" in cloudformation.get_template(StackName="a")["TemplateBody"]["Resources"]


def test_without_the_library_only_plain_resources_work(start, tmp_path):
    cloudformation = start(PATH=str(tmp_path)).client("cloudformation")
    assert "pip install aws-sam-translator" in change_set(cloudformation, "function")["StatusReason"]
    assert change_set(cloudformation, "plain", "AWS::SNS::Topic", {})["Status"] == "CREATE_COMPLETE"


def test_the_python_of_sam_is_kept_warm_and_replaced_if_it_dies(start, tmp_path):
    python, sam, starts = tmp_path / "python", tmp_path / "sam", tmp_path / "starts"
    python.write_text(f'#!/bin/sh\necho $$ >> "{starts}"\nexec "{sys.executable}" "$@"\n')
    sam.write_text(f"#!{python}\n")
    python.chmod(0o755)
    sam.chmod(0o755)
    cloudformation = start(PATH=str(tmp_path)).client("cloudformation")
    assert [change_set(cloudformation, name)["Status"] for name in ("one", "two")] == ["CREATE_COMPLETE"] * 2
    (process,) = starts.read_text().split()
    os.kill(int(process), signal.SIGKILL)
    assert change_set(cloudformation, "three")["Status"] == "CREATE_COMPLETE"


def test_the_python_beside_the_binary_is_found_through_a_link(tmp_path):
    """pipx and uv install a tool like this."""
    programs, link = tmp_path / "venv/bin", tmp_path / "cumulog"
    programs.mkdir(parents=True)
    link.symlink_to(shutil.copy(BINARY, programs))
    (programs / "python3").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    (programs / "python3").chmod(0o755)
    rendered = subprocess.check_output([link, "render", "-", "--json"], input=APP, text=True, env={"PATH": tmp_path})
    assert "HelloRole" in json.loads(rendered)["resources"]


def render(template, *flags):
    command = [BINARY, "render", "-", "--json", "--sam-python", sys.executable, *flags]
    return json.loads(subprocess.run(command, input=template, capture_output=True, text=True, check=False).stdout)


def test_render_expands_a_template_as_it_is_in_a_repository():
    rendered = render(APP)
    function = rendered["resources"]["Hello"]["properties"]
    assert (function["Timeout"], function["Code"]) == ("3", {"S3Bucket": "simulated-artifacts", "S3Key": "hello/"})
    assert function["Role"].endswith(rendered["resources"]["HelloRole"]["physical_id"])
    assert rendered["outputs"]["Api"]["value"] == rendered["resources"]["ServerlessRestApi"]["physical_id"]
    assert render(APP) == rendered


def test_render_compares_what_two_templates_expand_to(tmp_path):
    (tmp_path / "old.yaml").write_text(APP)
    changes = render(APP.replace("Timeout: 3", "Timeout: 9"), "--against", tmp_path / "old.yaml")["changes"]
    (timeout,) = next(change["details"] for change in changes if change["logical_id"] == "Hello")
    assert (timeout["path"], timeout["before"], timeout["after"]) == ("/Properties/Timeout", "3", "9")


@pytest.mark.parametrize(("sound", "broken"), [("Handler", "Handlr"), ("Timeout", "Timout"), ("Method", "Methd")])
def test_render_places_the_translators_complaint(sound, broken):
    assert broken in render(APP.replace(sound, broken))["error"]["text"]
