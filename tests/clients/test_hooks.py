"""Guard hooks with the real Guard, and Lambda hooks against a function in this process."""

import hashlib
import io
import json
import subprocess
import tarfile
import threading
from http.server import ThreadingHTTPServer

import pytest
from conftest import BINARY, assert_replays, refused
from mocks import DIRECT, Mock, serving
from packages import pack
from stacks import eventually, status_of

ROLE = "arn:aws:iam::000000000000:role/hooks"
NAME = "Team::Policy::Queues"
FAILED = f"The following hook(s) failed: [{NAME}]"
RULES = """
let queues = Resources.*[ Type == 'AWS::SQS::Queue' ]
rule SHORT_DELAY when %queues !empty {
    %queues.Properties.DelaySeconds <= 10 << Wait ten seconds at most. >>
}
rule NO_TABLES when Resources.*[ Type == 'AWS::DynamoDB::Table' ] !empty { Resources empty }
"""
VIOLATION = "Template failed validation, the following rule(s) failed: SHORT_DELAY."


def queue(delay, **more):
    return {"Type": "AWS::SQS::Queue", "Properties": {"DelaySeconds": delay, **more}}


class Team:
    """One account on a server."""

    def __init__(self, server, account):
        self.server, self.account, self.bucket = server, account, f"rules-{account}"
        self.cfn, self.s3 = server.client("cloudformation", account), server.client("s3", account)

    def configure(self, original, properties, on=("RESOURCE",), mode="FAIL", name=NAME, **more):
        activation = {"Type": "HOOK", "TypeName": original, "PublisherId": "aws-hooks", "TypeNameAlias": name}
        arn = self.cfn.activate_type(**activation, ExecutionRoleArn=ROLE)["Arn"]
        settings = {"HookInvocationStatus": "ENABLED", "TargetOperations": on, "FailureMode": mode}
        whole = {"CloudFormationConfiguration": {"HookConfiguration": settings | {"Properties": properties} | more}}
        self.cfn.set_type_configuration(TypeArn=arn, Configuration=json.dumps(whole))
        return arn

    def upload(self, key, body):
        self.s3.create_bucket(Bucket=self.bucket)
        self.s3.put_object(Bucket=self.bucket, Key=key, Body=body)
        return f"s3://{self.bucket}/{key}"

    def guard(self, rules=RULES, key="rules.guard", properties=(), **more):
        location = {"ruleLocation": self.upload(key, rules)}
        return self.configure("AWS::Hooks::GuardHook", location | dict(properties), **more)

    def function(self, **more):
        return self.configure("AWS::Hooks::LambdaHook", {"LambdaFunction": "judge"}, **more)

    def deploy(self, resources, name="app", sections=(), **more):
        exists = any(stack["StackName"] == name for stack in self.cfn.describe_stacks()["Stacks"])
        body = json.dumps({"Resources": resources, **dict(sections)})
        write = self.cfn.update_stack if exists else self.cfn.create_stack
        return self.settled(write(StackName=name, TemplateBody=body, **more)["StackId"])

    def delete(self, name="app"):
        arn = self.cfn.describe_stacks(StackName=name)["Stacks"][0]["StackId"]
        self.cfn.delete_stack(StackName=name)
        return self.settled(arn)

    def settled(self, name="app"):
        return status_of(self.cfn, name)

    def propose(self, resources, kind="CREATE", name="next", **more):
        body = json.dumps({"Resources": resources})
        made = self.cfn.create_change_set(
            StackName="app", ChangeSetName=name, ChangeSetType=kind, TemplateBody=body, **more
        )
        ended(lambda: self.cfn.describe_change_set(ChangeSetName=made["Id"])["Status"])
        return self.cfn.describe_change_set(ChangeSetName=made["Id"])

    def events(self, name="app"):
        return self.cfn.describe_stack_events(StackName=name)["StackEvents"][::-1]

    def results(self, **filters):
        return self.cfn.list_hook_results(**filters)["HookResults"]

    def last_result(self):
        return self.cfn.get_hook_result(HookResultId=self.results()[0]["HookResultId"])

    def why(self, name="app"):
        return self.server.run("why", self.cfn.describe_stacks(StackName=name)["Stacks"][0]["StackId"])


def ended(status):
    return eventually(lambda: not (now := status()).endswith("IN_PROGRESS") and now)


@pytest.fixture
def team(server, account):
    return Team(server, account)


class Function(ThreadingHTTPServer):
    """Lambda's Invoke API. `respond` gives the response to an event, or None for an error."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Invoke)
        self.url, self.events, self.fetches = f"http://127.0.0.1:{self.server_port}", [], True
        self.respond = lambda event: {"hookStatus": "SUCCESS", "message": "fine"}

    def handle_error(self, *_):
        """A server that was killed has closed its connection."""


class Invoke(Mock):
    def do_POST(self):
        event = json.loads(self.body())
        if self.server.fetches and (url := event["requestData"].get("payload")):
            with DIRECT.open(url) as payload:
                event["fetched"] = json.load(payload)
        self.server.events.append(event)
        response = self.server.respond(event)
        self.reply(json.dumps(response), is_function_error=response is None)


@pytest.fixture
def function():
    with serving(Function()) as function:
        yield function


@pytest.fixture
def calling(start, function, account):
    return Team(start("--lambda-endpoint", function.url), account)


def test_a_rule_fails_a_resource_before_it_is_made(team):
    arn = team.guard()
    assert team.deploy({"Slow": queue(60), "Slower": queue(90)}) == "ROLLBACK_COMPLETE"
    events = [event for event in team.events() if event["LogicalResourceId"] == "Slow"]
    assert [(it["ResourceStatus"], it.get("HookStatus"), it.get("ResourceStatusReason")) for it in events] == [
        ("CREATE_IN_PROGRESS", None, None),
        ("CREATE_IN_PROGRESS", "HOOK_IN_PROGRESS", None),
        ("CREATE_IN_PROGRESS", "HOOK_COMPLETE_FAILED", None),
        ("CREATE_FAILED", None, FAILED),
        ("DELETE_COMPLETE", None, None),
    ]
    event = events[2]
    assert event["HookStatusReason"] == f"Hook failed with message: {VIOLATION}"
    assert (event["HookType"], event["HookFailureMode"], event["HookInvocationPoint"]) == (
        NAME,
        "FAIL",
        "PRE_PROVISION",
    )
    assert event["PhysicalResourceId"] == "" and "ResourceProperties" not in event

    result = team.cfn.get_hook_result(HookResultId=event["HookInvocationId"])
    assert (result["TypeArn"], result["OriginalTypeName"]) == (arn, "AWS::Hooks::GuardHook")
    target = {"TargetType": "RESOURCE", "TargetTypeName": "AWS::SQS::Queue", "TargetId": "Slow", "Action": "CREATE"}
    assert (result["Target"], result["HookStatusReason"]) == (target, VIOLATION)
    broken, skipped = result["Annotations"]
    assert (broken["AnnotationName"], broken["Status"]) == ("SHORT_DELAY", "FAILED")
    assert broken["RemediationMessage"] == "Wait ten seconds at most."
    assert "/Resources/Slow/Properties/DelaySeconds" in broken["StatusMessage"]
    assert (skipped["AnnotationName"], skipped["Status"]) == ("NO_TABLES", "SKIPPED")

    failed = team.cfn.describe_events(StackName="app", Filters={"FailedEvents": True})["OperationEvents"]
    errors = [it["LogicalResourceId"] for it in failed if it["EventType"] == "HOOK_INVOCATION_ERROR"]
    assert sorted(errors) == ["Slow", "Slower"]
    assert f"Hook {NAME} failed: {VIOLATION}" in team.why()
    assert "SHORT_DELAY: Wait ten seconds at most." in team.why()


def test_a_resource_that_passes_is_made_and_a_bad_update_rolls_back(team):
    team.guard(TargetFilters={"Actions": ["CREATE", "UPDATE"]})
    assert team.deploy({"Jobs": queue(5)}) == "CREATE_COMPLETE"
    assert [it.get("HookStatusReason") or it.get("ResourceStatusReason") for it in team.events()[2:6]] == [
        "Invoking hook",
        "Hook succeeded with message: Successful validation",
        "Hook invocations complete.  Resource creation initiated",
        "Resource creation Initiated",
    ]
    assert team.deploy({"Jobs": queue(60)}) == "UPDATE_ROLLBACK_COMPLETE"
    assert team.delete() == "DELETE_COMPLETE"
    assert [it["Status"] for it in team.results()] == ["HOOK_COMPLETE_FAILED", "HOOK_COMPLETE_SUCCEEDED"]


def test_a_warning_stops_nothing(team):
    team.guard(mode="WARN")
    assert team.deploy({"Slow": queue(60)}) == "CREATE_COMPLETE"
    assert team.events()[3]["HookStatusReason"].endswith("SHORT_DELAY. Failure was ignored under WARN mode.")
    assert f"Hook {NAME} warned about Slow" in team.why()
    assert not team.cfn.describe_events(StackName="app", Filters={"FailedEvents": True})["OperationEvents"]


def test_a_deletion_is_judged_by_the_previous_properties_but_a_clean_up_is_not(team):
    team.deploy({"Kept": queue(1), "Dropped": queue(1)})
    team.guard("rule KEEP { Previous.*.Properties.DelaySeconds != 1 }", TargetFilters={"Actions": ["DELETE"]})
    assert team.deploy({"Kept": queue(1)}) == "UPDATE_COMPLETE"
    assert not team.results()
    assert team.delete() == "DELETE_FAILED"
    assert team.deploy({"Other": queue(2)}, name="other") == "CREATE_COMPLETE"
    assert team.delete("other") == "DELETE_COMPLETE"


def test_a_stack_hook_sees_both_templates(team):
    rules = RULES + "rule NO_RISE when Previous !empty { Resources.Jobs.Properties.DelaySeconds <= "
    rules += "Previous.Resources.Jobs.Properties.DelaySeconds }"
    team.guard(rules, on=["STACK"], TargetFilters={"Actions": ["CREATE", "UPDATE"]})
    body = "Resources:\n  Slow: {Type: AWS::SQS::Queue, Properties: {DelaySeconds: 60, QueueName: !Ref AWS::StackName}}"
    team.cfn.create_stack(StackName="slow", TemplateBody=body)
    assert team.settled("slow") == "ROLLBACK_COMPLETE"
    assert {it["LogicalResourceId"] for it in team.events("slow")} == {"slow"}
    assert team.events("slow")[-2]["ResourceStatusReason"] == f"{FAILED}. Rollback requested by user."
    assert "SHORT_DELAY" in team.why("slow")

    assert team.deploy({"Jobs": queue(5)}) == "CREATE_COMPLETE"
    assert team.deploy({"Jobs": queue(6)}) == "UPDATE_ROLLBACK_COMPLETE"
    assert team.last_result()["HookStatusReason"].endswith("failed: NO_RISE.")
    assert team.deploy({"Jobs": queue(4)}) == "UPDATE_COMPLETE"
    team.guard("rule KEEP { HookContext.InvocationPoint != 'DELETE_PRE_PROVISION' }", on=["STACK"])
    assert team.delete() == "DELETE_FAILED"
    assert (
        team.cfn.describe_stack_resources(StackName="app")["StackResources"][0]["ResourceStatus"] == "UPDATE_COMPLETE"
    )


def test_a_change_set_hook_sees_the_changes_also_of_nested_stacks(team):
    team.guard("rule KEEP when Changes !empty { Changes[*].action != 'DELETE' }" + RULES, on=["CHANGE_SET"])
    proposed = team.propose({"Jobs": queue(1), "Mail": queue(1)})
    assert (proposed["Status"], proposed["ExecutionStatus"]) == ("CREATE_COMPLETE", "AVAILABLE")
    team.cfn.execute_change_set(ChangeSetName=proposed["ChangeSetId"])
    assert team.settled() == "CREATE_COMPLETE"

    proposed = team.propose({"Jobs": queue(1)}, "UPDATE")
    assert (proposed["Status"], proposed["ExecutionStatus"]) == ("FAILED", "UNAVAILABLE")
    assert proposed["StatusReason"] == f"Change set creation failed. {FAILED}"
    with refused("InvalidChangeSetStatus"):
        team.cfn.execute_change_set(ChangeSetName=proposed["ChangeSetId"])
    (result,) = team.results(TargetType="CHANGE_SET", TargetId=proposed["ChangeSetId"])
    assert result["HookStatusReason"].endswith("failed: KEEP.") and "InvokedAt" not in result
    events = team.cfn.describe_events(ChangeSetName=proposed["ChangeSetId"], Filters={"FailedEvents": True})
    assert not events["OperationEvents"], "the CDK would not ask for the hooks' results"
    assert f"Hook {NAME} failed" in team.why()

    team.upload("child", json.dumps({"Resources": {"Slow": queue(60)}}))
    url = f"https://{team.bucket}.s3.amazonaws.com/child"
    child = {"Type": "AWS::CloudFormation::Stack", "Properties": {"TemplateURL": url}}
    proposed = team.propose(
        {"Jobs": queue(1), "Mail": queue(1), "Child": child}, "UPDATE", "deep", IncludeNestedStacks=True
    )
    assert proposed["Status"] == "FAILED"
    assert "SHORT_DELAY" in team.why()


def test_a_change_set_lists_the_hooks_that_it_would_invoke(team):
    team.guard(TargetFilters={"TargetNames": ["AWS::SQS::*"]})
    proposed = team.propose({"Jobs": queue(1), "Mail": queue(1), "News": {"Type": "AWS::SNS::Topic"}})
    counts = {it["ResourceChange"]["LogicalResourceId"]: it.get("HookInvocationCount") for it in proposed["Changes"]}
    assert counts == {"Jobs": 1, "Mail": 1, "News": None}
    assert len(team.cfn.describe_change_set_hooks(ChangeSetName=proposed["ChangeSetId"])["Hooks"]) == 2
    (hook,) = team.cfn.describe_change_set_hooks(ChangeSetName=proposed["ChangeSetId"], LogicalResourceId="Mail")[
        "Hooks"
    ]
    details = {"LogicalResourceId": "Mail", "ResourceType": "AWS::SQS::Queue", "ResourceAction": "Add"}
    assert (hook["TypeName"], hook["TargetDetails"]["ResourceTargetDetails"]) == (NAME, details)
    with refused("ChangeSetNotFound", 404):
        team.cfn.describe_change_set_hooks(StackName="app", ChangeSetName="absent")


def test_cloud_control_waits_for_its_hooks(team):
    stacks = {"FilteringCriteria": "ALL", "StackNames": {"Include": ["none"]}}
    team.guard(on=["CLOUD_CONTROL"], StackFilters=stacks, TargetFilters={"Actions": ["CREATE", "UPDATE"]})
    control, kind = team.server.client("cloudcontrol", team.account), {"TypeName": "AWS::SQS::Queue"}
    event = control.create_resource(**kind, DesiredState='{"DelaySeconds": 60}')["ProgressEvent"]
    assert (event["OperationStatus"], event["StatusMessage"]) == ("FAILED", FAILED)
    assert not control.list_resources(**kind)["ResourceDescriptions"]
    (hook,) = control.get_resource_request_status(RequestToken=event["RequestToken"])["HooksProgressEvent"]
    assert (hook["HookTypeName"], hook["HookStatus"], hook["HookStatusMessage"]) == (
        NAME,
        "HOOK_COMPLETE_FAILED",
        VIOLATION,
    )
    assert len(team.results(TargetType="CLOUD_CONTROL", TargetId=event["HooksRequestToken"])) == 1

    made = control.create_resource(**kind, DesiredState='{"DelaySeconds": 5}')["ProgressEvent"]["Identifier"]
    patch = '[{"op": "replace", "path": "/DelaySeconds", "value": 60}]'
    event = control.update_resource(**kind, Identifier=made, PatchDocument=patch)["ProgressEvent"]
    assert event["OperationStatus"] == "FAILED"
    assert "HooksRequestToken" not in control.delete_resource(**kind, Identifier=made)["ProgressEvent"]
    assert team.deploy({"Slow": queue(60)}) == "CREATE_COMPLETE"


def stack_filters(criteria="ALL", **filters):
    return {"StackFilters": {"FilteringCriteria": criteria, **filters}}


def targets(name, action):
    return {"TargetFilters": {"Targets": [{"TargetName": name, "Action": action, "InvocationPoint": "PRE_PROVISION"}]}}


@pytest.mark.parametrize(
    ("settings", "is_invoked"),
    [
        ({"HookInvocationStatus": "DISABLED"}, False),
        ({"TargetFilters": {"TargetNames": ["AWS::*::Que?e"], "Actions": ["Create"]}}, True),
        ({"TargetFilters": {"TargetNames": ["AWS::S3::*"]}}, False),
        (targets("AWS::SQS::Queue", "CREATE"), True),
        (targets("AWS::SQS::Queue", "UPDATE"), False),
        (stack_filters(StackNames={"Include": ["a*"]}), True),
        (stack_filters(StackNames={"Include": ["a*"], "Exclude": ["app"]}), False),
        (stack_filters(StackRoles={"Exclude": ["arn:*:iam::*:role/hooks"]}), False),
        (stack_filters(StackNames={"Include": ["other"]}, StackRoles={"Include": [ROLE]}), False),
        (stack_filters("ANY", StackNames={"Include": ["other"]}, StackRoles={"Include": [ROLE]}), True),
    ],
)
def test_filters(team, settings, is_invoked):
    team.function(**settings)
    team.deploy({"Jobs": queue(1)}, RoleARN=ROLE)
    assert bool(team.results()) == is_invoked


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"mode": "LOUD"}, "LOUD"),
        ({"on": ["TEMPLATE"]}, "TEMPLATE"),
        ({"Properties": {}}, "ruleLocation"),
        ({"Properties": {"ruleLocation": "rules.guard"}}, "S3 URI"),
        (stack_filters(), "StackNames or StackRoles"),
        ({"TargetFilters": targets("AWS::SQS::Queue", "CREATE")["TargetFilters"] | {"Actions": ["CREATE"]}}, "Targets"),
        ({"TargetFilters": {"TargetNames": [f"A::B::C{number}" for number in range(51)]}}, "50"),
    ],
)
def test_a_bad_configuration_is_refused(team, settings, words):
    with refused("CFNRegistryException") as caught:
        team.guard(**settings)
    assert words in str(caught.value)
    assert team.deploy({"Slow": queue(60)}) == "CREATE_COMPLETE"


def tarred(files):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            (entry := tarfile.TarInfo(name)).size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return packed.getvalue()


FILES = {"a/queues.guard": RULES, "../plain.guard": "Resources exists", "README.md": "?", "__MACOSX/._a.guard": "\0"}


@pytest.mark.parametrize(
    ("key", "body"),
    [
        ("rules.zip", pack(FILES)),
        ("rules.tar.gz", tarred(FILES)),
        ("rules.guard", RULES.replace("\n", "\r\n").encode("utf-8-sig")),
        ("rules.guard", RULES.encode("utf-16")),
    ],
    ids=["zip", "tar", "windows", "utf-16"],
)
def test_rules_as_people_save_them(team, key, body):
    team.guard(body, key)
    assert team.deploy({"Slow": queue(60)}) == "ROLLBACK_COMPLETE"
    assert team.last_result()["HookStatusReason"] == VIOLATION


def test_input_parameters_and_the_log_bucket(team):
    options = {"inputParams": team.upload("limits.yaml", "Limits: {Delay: 3}")}
    team.guard(
        "Resources.*.Properties.DelaySeconds <= Limits.Delay", properties={"options": options, "logBucket": team.bucket}
    )
    assert team.deploy({"Jobs": queue(3)}) == "CREATE_COMPLETE"
    assert team.deploy({"Jobs": queue(4)}) == "UPDATE_ROLLBACK_COMPLETE"
    message, key = team.last_result()["HookStatusReason"].split(f" Full output was written to s3://{team.bucket}/")
    assert message.endswith("failed: rules.guard/default.")
    assert json.load(team.s3.get_object(Bucket=team.bucket, Key=key)["Body"])[0]["status"] == "FAIL"


GROWING = "let v0 = HookContext.*\n" + "".join(f"let v{number + 1} = join(%v0, %v{number})\n" for number in range(20))


@pytest.mark.parametrize(
    ("key", "body", "words"),
    [
        ("rules.zip", pack({"good.guard": RULES, "bad.guard": "rule {"}), "bad.guard"),
        ("rules.zip", b"not an archive", "Unable to read"),
        ("rules.zip", pack({"README.md": "?"}), "no .guard"),
        ("rules.zip", pack({"bomb.guard": " " * (17 << 20)}), "16 MiB"),
        ("rules.guard", "rule ONE {\nTWO\n}\nrule TWO {\nONE\n}", "Guard"),
        ("rules.guard", "rule AGAIN(it) {\nAGAIN(%it)\n}\nrule START {\nAGAIN(Resources)\n}", "Guard"),
        ("rules.guard", GROWING + "rule LARGE { %v20 exists }", "512 MiB"),
    ],
    ids=["syntax", "damaged", "empty", "bomb", "circle", "recursion", "memory"],
)
def test_rules_that_give_no_verdict_fail_their_target_and_nothing_else(team, key, body, words):
    team.guard(body, key)
    assert team.deploy({"Jobs": queue(60)}) == "ROLLBACK_COMPLETE"
    result = team.last_result()
    assert result["Status"] == "HOOK_FAILED" and words in result["HookStatusReason"]
    team.upload(key, pack({"rules.guard": RULES}))
    assert team.deploy({"Jobs": queue(1)}, name="next") == "CREATE_COMPLETE"


def test_what_cannot_run_is_skipped_and_never_passed(team, start):
    team.function(name="Team::Lambda::Unreachable")
    team.configure("AWS::ControlTower::Hook", {"ControlsToApply": "CT.S3.PR.1"}, name="Team::Controls::Basic")
    team.configure("AWS::Hooks::GuardHook", {"ruleLocation": "s3://elsewhere/rules.guard"})
    position = str(team.server.commit())
    assert team.deploy({"Jobs": queue(1)}) == "CREATE_COMPLETE"
    assert f"Hook {NAME} was skipped" in team.server.run("check", position)
    results = [(it["Status"], it["HookStatusReason"].split(":")[0]) for it in team.results()]
    assert results == [("HOOK_FAILED", "Hook was skipped")] * 3
    assert team.last_result()["Annotations"][0]["Status"] == "SKIPPED"
    assert team.why().count("Hook was skipped") == 3

    team.guard(Properties={"ruleLocation": f"s3://{team.bucket}/misspelt.guard"})
    assert team.deploy({"Jobs": queue(2)}) == "UPDATE_ROLLBACK_COMPLETE"
    strict = Team(start("--strict-references"), team.account)
    strict.configure("AWS::Hooks::GuardHook", {"ruleLocation": "s3://elsewhere/rules.guard"})
    assert strict.deploy({"Jobs": queue(1)}) == "ROLLBACK_COMPLETE"


def test_a_registered_hook_is_skipped_for_the_targets_of_its_handlers(team):
    schema = {
        "typeName": NAME,
        "description": "Judges queues",
        "documentationUrl": "https://example.com",
        "typeConfiguration": {"properties": {}, "additionalProperties": False},
        "handlers": {"preCreate": {"targetNames": ["AWS::SQS::*"], "permissions": []}},
        "additionalProperties": False,
    }
    package = team.upload("hook.zip", pack({"schema.json": json.dumps(schema)}))
    team.cfn.register_type(Type="HOOK", TypeName=NAME, SchemaHandlerPackage=package)
    whole = {"CloudFormationConfiguration": {"HookConfiguration": {"TargetStacks": "ALL", "FailureMode": "FAIL"}}}
    team.cfn.set_type_configuration(Type="HOOK", TypeName=NAME, Configuration=json.dumps(whole))
    assert team.deploy({"Jobs": queue(1), "News": {"Type": "AWS::SNS::Topic"}}) == "CREATE_COMPLETE"
    assert team.delete() == "DELETE_COMPLETE"
    assert [(it["TargetId"], it["Status"]) for it in team.results()] == [("Jobs", "HOOK_FAILED")]


def test_a_secret_is_judged_but_not_shown(team):
    team.guard("rule NAMED { Resources.*.Properties.QueueName == 'jobs' }", properties={"logBucket": team.bucket})
    parameters = {"Parameters": {"Name": {"Type": "String", "NoEcho": True, "Default": "jobs"}}}
    resources = {"Jobs": queue(1, QueueName={"Ref": "Name"})}
    given = [{"ParameterKey": "Name", "ParameterValue": "swordfish-42"}]
    assert team.deploy(resources, sections=parameters, Parameters=given) == "ROLLBACK_COMPLETE"
    result = team.last_result()
    assert "****" in result["Annotations"][0]["StatusMessage"]
    key = result["HookStatusReason"].split(f"s3://{team.bucket}/")[1]
    report = team.s3.get_object(Bucket=team.bucket, Key=key)["Body"].read()
    assert "swordfish" not in str([result, report, team.events(), team.why(), team.server.run("log")])
    assert team.deploy(resources, name="next", sections=parameters) == "CREATE_COMPLETE"


def test_a_long_secret_is_not_shown_where_a_message_is_cut(team):
    team.guard("rule TAGGED { Resources.*.Properties.Tags exists }")
    key = "".join(hashlib.sha256(bytes([number])).hexdigest() for number in range(64))
    parameters = {"Parameters": {"Key": {"Type": "String", "NoEcho": True, "Default": key}}}
    note = {"Type": "AWS::SSM::Parameter", "Properties": {"Type": "String", "Value": {"Ref": "Key"}}}
    assert team.deploy({"Note": note}, sections=parameters) == "ROLLBACK_COMPLETE"
    shown = str([team.last_result(), team.why()])
    assert "****" in shown and not any(key[start : start + 16] in shown for start in range(0, len(key), 16))


def test_a_template_makes_changes_and_removes_a_real_hook(team):
    def hook(**changes):
        properties = {
            "Alias": NAME,
            "RuleLocation": {"Uri": team.upload("rules.guard", RULES)},
            "ExecutionRole": ROLE,
            "HookStatus": "ENABLED",
            "FailureMode": "FAIL",
            "TargetOperations": ["RESOURCE"],
            **stack_filters(StackNames={"Exclude": [{"Ref": "AWS::StackName"}]}),
        }
        return {"Hook": {"Type": "AWS::CloudFormation::GuardHook", "Properties": properties | changes}}

    assert team.deploy(hook(), "policy") == "CREATE_COMPLETE"
    made = team.cfn.describe_stack_resources(StackName="policy")["StackResources"][0]["PhysicalResourceId"]
    assert team.cfn.describe_type(Arn=made)["TypeName"] == NAME
    assert team.deploy({"Slow": queue(60)}, "one") == "ROLLBACK_COMPLETE"
    assert team.deploy(hook(), "twin", DisableValidation=True) == "ROLLBACK_COMPLETE"

    # A replacement that is rolled back leaves the hook as it was.
    broken = {"Bad": queue(1, QueueName="a.fifo") | {"DependsOn": "Hook"}}
    replaced = hook(FailureMode="WARN", ExecutionRole=f"{ROLE}2") | broken
    assert team.deploy(replaced, "policy", DisableValidation=True) == "UPDATE_ROLLBACK_COMPLETE"
    assert team.deploy({"Slow": queue(60)}, "two") == "ROLLBACK_COMPLETE"
    assert team.deploy(hook(FailureMode="WARN"), "policy") == "UPDATE_COMPLETE"
    assert team.deploy({"Slow": queue(60)}, "three") == "CREATE_COMPLETE"
    assert team.delete("policy") == "DELETE_COMPLETE"
    assert team.deploy({"Slow": queue(60)}, "four") == "CREATE_COMPLETE"
    assert [it["FailureMode"] for it in team.results() if it["TargetId"] == "Slow"] == ["WARN", "FAIL", "FAIL"]

    assert team.deploy(hook(), "again") == "CREATE_COMPLETE"
    team.cfn.deactivate_type(Arn=made)
    drift = team.cfn.detect_stack_resource_drift(StackName="again", LogicalResourceId="Hook")["StackResourceDrift"]
    assert drift["StackResourceDriftStatus"] == "DELETED"


def test_results_are_filtered_paged_and_kept_to_their_account(team):
    arn = team.function()
    team.function(name="Team::Lambda::Other", TargetFilters={"TargetNames": ["AWS::SNS::Topic"]})
    team.deploy({f"Queue{number}": queue(1) for number in range(120)} | {"News": {"Type": "AWS::SNS::Topic"}})
    first = team.cfn.list_hook_results(TypeArn=arn, Status="HOOK_FAILED")
    second = team.cfn.list_hook_results(TypeArn=arn, Status="HOOK_FAILED", NextToken=first["NextToken"])
    assert len({it["HookResultId"] for page in (first, second) for it in page["HookResults"]}) == 121
    assert "NextToken" not in second and not team.results(TypeArn=arn, Status="HOOK_COMPLETE_SUCCEEDED")
    assert {it["HookCategory"] for it in team.results(HookCategory="CUSTOM")} == {"CUSTOM"}
    assert not team.results(HookCategory="MANAGED")
    with refused("ValidationError"):
        team.results(HookCategory="CUSTOM", TypeArn=arn)
    stranger = team.server.client("cloudformation", "999999999999")
    assert not stranger.list_hook_results()["HookResults"]
    with refused("HookResultNotFound", 404):
        stranger.get_hook_result(HookResultId=first["HookResults"][0]["HookResultId"])
    for bad in [{"Status": "HOOK_FAILED"}, {"TargetId": "app"}, {"NextToken": "bm8"}]:
        with refused("ValidationError"):
            team.results(**bad)
    with refused("ValidationError"):
        team.cfn.get_hook_result()


def test_a_function_gets_the_event_of_aws_and_gives_the_verdict(calling, function):
    properties = {"Alias": NAME, "LambdaFunction": "judge", "ExecutionRole": ROLE, "HookStatus": "ENABLED"}
    properties |= {"FailureMode": "FAIL", "TargetOperations": ["RESOURCE"]}
    calling.deploy({"Hook": {"Type": "AWS::CloudFormation::LambdaHook", "Properties": properties}}, "policy")
    assert calling.deploy({"Jobs": queue(1)}) == "CREATE_COMPLETE"
    annotation = {"annotationName": "Delay", "status": "FAILED", "severityLevel": "HIGH"}
    function.respond = lambda _: {"hookStatus": "FAILED", "message": "x" * 5000, "annotations": [annotation]}
    assert calling.deploy({"Jobs": queue(2)}) == "UPDATE_ROLLBACK_COMPLETE"
    _, event = function.events
    assert (event["actionInvocationPoint"], event["hookTypeName"]) == ("UPDATE_PRE_PROVISION", NAME)
    model = {"resourceProperties": {"DelaySeconds": 2}, "previousResourceProperties": {"DelaySeconds": 1}}
    assert (event["requestData"]["targetLogicalId"], event["requestData"]["targetModel"]) == ("Jobs", model)
    result = calling.last_result()
    assert result["HookStatusReason"] == "x" * 4096
    assert result["Annotations"] == [{"AnnotationName": "Delay", "Status": "FAILED", "SeverityLevel": "HIGH"}]


def test_a_function_fetches_templates_and_changes_while_it_runs(calling, function):
    calling.function(on=["STACK", "CHANGE_SET"])
    calling.deploy({"Jobs": queue(1)})
    calling.cfn.execute_change_set(ChangeSetName=calling.propose({"Jobs": queue(2)}, "UPDATE")["ChangeSetId"])
    assert calling.settled() == "UPDATE_COMPLETE"
    _, proposed, updated = function.events
    (change,) = proposed["fetched"]["changedResources"]
    assert (change["action"], json.loads(change["afterContext"])["Properties"]) == ("UPDATE", {"DelaySeconds": "2"})
    assert json.loads(updated["fetched"]["previousTemplate"]) == {"Resources": {"Jobs": queue(1)}}
    assert updated["changeSetId"] == proposed["changeSetId"] == proposed["requestData"]["targetLogicalId"]
    assert calling.server.http("GET", updated["requestData"]["payload"].removeprefix(calling.server.url))[0] == 404


@pytest.mark.parametrize(
    ("responses", "status"),
    [
        (
            [{"hookStatus": "IN_PROGRESS", "callbackContext": {"n": 1}}, None, {"hookStatus": "SUCCESS"}],
            "CREATE_COMPLETE",
        ),
        ([{"hookStatus": "IN_PROGRESS", "callbackContext": {"n": 1}}] * 3, "ROLLBACK_COMPLETE"),
        (["SUCCESS"], "ROLLBACK_COMPLETE"),
    ],
)
def test_a_function_is_invoked_three_times_at_most(calling, function, responses, status):
    calling.function()
    function.respond = lambda event: responses[event["requestContext"]["invocation"] - 1]
    assert calling.deploy({"Jobs": queue(1)}) == status
    contexts = [event["requestContext"]["callbackContext"] for event in function.events]
    assert contexts == [None, {"n": 1}, {"n": 1}][: len(responses)]


def test_hooks_that_wait_outlast_a_restart(start, function, tmp_path):
    flags, release = ("--lambda-endpoint", function.url, "--data-dir", tmp_path), threading.Event()
    function.respond = lambda _: release.wait(60) and {"hookStatus": "SUCCESS"}
    # The second server has another port than the one in the event.
    function.fetches = False
    team = Team(start(*flags), "000000000000")
    team.function(on=["CHANGE_SET"])
    body = json.dumps({"Resources": {"Jobs": queue(1)}})
    made = team.cfn.create_change_set(StackName="app", ChangeSetName="next", ChangeSetType="CREATE", TemplateBody=body)
    waiting = team.cfn.describe_change_set(ChangeSetName=made["Id"])
    assert (waiting["Status"], waiting["ExecutionStatus"]) == ("CREATE_IN_PROGRESS", "UNAVAILABLE")
    assert team.last_result()["Status"] == "HOOK_IN_PROGRESS"
    with refused("InvalidChangeSetStatus"):
        team.cfn.execute_change_set(ChangeSetName=made["Id"])
    team.server.stop()
    release.set()
    team = Team(start(*flags), team.account)
    assert ended(lambda: team.cfn.describe_change_set(ChangeSetName=made["Id"])["Status"]) == "CREATE_COMPLETE"
    assert len(function.events) == 2 and len(team.results()) == 1


def test_a_recording_replays_and_check_names_the_hook(start, tmp_path):
    team = Team(start("--record", tmp_path / "session.jsonl"), "000000000000")
    team.guard(on=["RESOURCE", "CHANGE_SET", "CLOUD_CONTROL"], properties={"logBucket": team.bucket})
    position = str(team.server.commit())
    assert team.propose({"Slow": queue(60)})["Status"] == "FAILED"
    assert team.deploy({"Slow": queue(60)}, "direct") == "ROLLBACK_COMPLETE"
    team.server.client("cloudcontrol").create_resource(TypeName="AWS::SQS::Queue", DesiredState="{}")
    assert len(team.results()) == 3
    checked = subprocess.run([BINARY, "check", position, "--endpoint", team.server.url], capture_output=True, text=True)
    assert checked.returncode == 1 and checked.stdout.count(f"Hook {NAME} failed") == 2
    team.server.stop_cleanly()
    assert_replays(tmp_path / "session.jsonl")


def test_rules_come_from_the_s3_endpoint(team, start):
    location = {"ruleLocation": team.upload("rules.zip", pack(FILES))}
    other = Team(start("--s3-endpoint", team.server.url), team.account)
    other.configure("AWS::Hooks::GuardHook", location)
    assert other.deploy({"Slow": queue(60)}) == "ROLLBACK_COMPLETE"
    assert other.last_result()["HookStatusReason"] == VIOLATION


def test_the_queued_calls_of_a_cancelled_update_are_not_made(start, account):
    """The rules come from an S3 endpoint that holds each evaluation until it is released."""
    release, fetched = threading.Event(), []

    class Rules(Mock):
        def do_GET(self):
            fetched.append(self.path)
            release.wait(60)
            self.reply(RULES)

    with serving(ThreadingHTTPServer(("127.0.0.1", 0), Rules)) as s3:
        team = Team(start("--s3-endpoint", f"http://127.0.0.1:{s3.server_port}"), account)
        team.deploy({"Q0": queue(1)})
        team.configure("AWS::Hooks::GuardHook", {"ruleLocation": "s3://policies/rules.guard"})
        body = json.dumps({"Resources": {f"Q{number}": queue(2) for number in range(20)}})
        team.cfn.update_stack(StackName="app", TemplateBody=body)
        team.cfn.cancel_update_stack(StackName="app")
        release.set()
        ended(lambda: max(it["Status"] for it in team.results()))
    reasons = [it["HookStatusReason"] for it in team.results()]
    assert (len(fetched), sum("was not run" in reason for reason in reasons)) == (4, 16)
    assert team.settled() == "UPDATE_ROLLBACK_COMPLETE"


def test_why_has_words_for_a_function_that_gives_none(calling, function):
    function.respond = lambda _: {"hookStatus": "FAILED", "annotations": [{"annotationName": "A", "status": "FAILED"}]}
    calling.function()
    calling.deploy({"Jobs": queue(1)})
    assert calling.why().split()[-6:] == ["failed,", "with", "no", "message.", "A", "failed."]
