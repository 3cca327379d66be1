"""Stack refactors, and what the server's own commands show of them."""

import json
import subprocess

import pytest
import real
from conftest import BINARY, assert_replays, refused
from stacks import template

TOPIC = {"Type": "AWS::SNS::Topic"}
QUEUE = {"Type": "AWS::SQS::Queue"}
TABLE = {"Type": "AWS::DynamoDB::Table", "Properties": real.TABLE}


def topic(title):
    return TOPIC | {"Properties": {"DisplayName": title}}


def setting(value):
    return {"Type": "AWS::SSM::Parameter", "Properties": {"Type": "String", "Value": value}}


def exported(name, value):
    return {"Out": {"Value": value, "Export": {"Name": name}}}


def mapping(source, destination):
    """Each is `stack/LogicalId`."""
    places = [dict(zip(("StackName", "LogicalResourceId"), it.split("/"), strict=True)) for it in (source, destination)]
    return {"Source": places[0], "Destination": places[1]}


class Stacks:
    def __init__(self, client):
        self.client = client

    def create(self, name, body, **members):
        arn = self.client.create_stack(StackName=name, TemplateBody=body, **members)["StackId"]
        assert self.status(name) == "CREATE_COMPLETE"
        return arn

    def describe(self, name):
        return self.client.describe_stacks(StackName=name)["Stacks"][0]

    def status(self, name):
        return self.describe(name)["StackStatus"]

    def ids(self, name):
        resources = self.client.list_stack_resources(StackName=name)["StackResourceSummaries"]
        return {it["LogicalResourceId"]: it["PhysicalResourceId"] for it in resources}

    def events(self, name):
        events = self.client.describe_stack_events(StackName=name)["StackEvents"]
        return [(it["LogicalResourceId"], it["ResourceStatus"]) for it in reversed(events)]

    def propose(self, bodies, *mappings, **members):
        definitions = [{"StackName": name, "TemplateBody": body} for name, body in bodies.items()]
        members = {"EnableStackCreation": True, "ResourceMappings": [mapping(*it) for it in mappings]} | members
        return self.client.create_stack_refactor(StackDefinitions=definitions, **members)["StackRefactorId"]

    def refactor(self, refactor):
        return self.client.describe_stack_refactor(StackRefactorId=refactor)

    def actions(self, refactor):
        return self.client.list_stack_refactor_actions(StackRefactorId=refactor)["StackRefactorActions"]

    def execute(self, refactor):
        assert self.refactor(refactor).get("StatusReason") is None
        self.client.execute_stack_refactor(StackRefactorId=refactor)
        return self.refactor(refactor)["ExecutionStatus"]

    def move(self, bodies, *mappings):
        refactor = self.propose(bodies, *mappings)
        assert self.execute(refactor) == "EXECUTE_COMPLETE"
        return refactor

    def failure(self, bodies, *mappings):
        described = self.refactor(self.propose(bodies, *mappings))
        assert (described["Status"], described["ExecutionStatus"]) == ("CREATE_FAILED", "UNAVAILABLE")
        assert self.actions(described["StackRefactorId"]) == []
        with refused("ValidationError"):
            self.client.execute_stack_refactor(StackRefactorId=described["StackRefactorId"])
        return described["StatusReason"]

    def has_nothing_to_update(self, name, body):
        with refused("ValidationError") as caught:
            self.client.update_stack(StackName=name, TemplateBody=body)
        return "No updates" in str(caught.value)


@pytest.fixture
def stacks(aws):
    return Stacks(aws("cloudformation"))


WHOLE = template({"Topic": TOPIC, "Table": TABLE, "Note": setting({"Ref": "Topic"})})
SPLIT = {
    "app": template({"Topic": TOPIC}, Outputs=exported("topic", {"Ref": "Topic"})),
    "data": template(
        {"Orders": TABLE, "Note": setting({"Fn::ImportValue": "topic"})},
        Outputs={"Table": {"Value": {"Ref": "Orders"}}},
    ),
}


def test_a_stack_is_split_and_both_parts_live_on(stacks, aws):
    cfn, app = stacks.client, stacks.create("app", WHOLE)
    before = stacks.ids("app")
    refactor = stacks.propose(SPLIT, ("app/Table", "data/Orders"), Description="<b>split</b> & go")
    cfn.get_waiter("stack_refactor_create_complete").wait(StackRefactorId=refactor)
    described, data = stacks.refactor(refactor), stacks.describe("data")["StackId"]
    assert (described["StackIds"], described["ExecutionStatus"]) == ([app, data], "AVAILABLE")
    assert described["Description"] == "<b>split</b> & go"
    assert (stacks.status("data"), stacks.ids("app")) == ("REVIEW_IN_PROGRESS", before)

    creation, *moves = stacks.actions(refactor)
    assert [creation[key] for key in ("Action", "Entity", "Description")] == [
        "CREATE",
        "STACK",
        f"Stack {data} created.",
    ]
    moves = {it["PhysicalResourceId"]: it for it in moves}
    assert {key: it["Detection"] for key, it in moves.items()} == {before["Table"]: "MANUAL", before["Note"]: "AUTO"}
    assert moves[before["Table"]]["ResourceMapping"] == {
        "Source": {"StackName": app, "LogicalResourceId": "Table"},
        "Destination": {"StackName": data, "LogicalResourceId": "Orders"},
    }
    assert {"Key": "aws:cloudformation:logical-id", "Value": "Orders"} in moves[before["Table"]]["TagResources"]

    cfn.execute_stack_refactor(StackRefactorId=refactor)
    cfn.get_waiter("stack_refactor_execute_complete").wait(StackRefactorId=refactor)
    assert stacks.ids("app") == {"Topic": before["Topic"]}
    assert stacks.ids("data") == {"Orders": before["Table"], "Note": before["Note"]}
    assert (stacks.status("app"), stacks.status("data")) == ("UPDATE_COMPLETE", "CREATE_COMPLETE")
    assert ("Table", "EXPORT_COMPLETE") in stacks.events("app")
    assert ("Orders", "IMPORT_COMPLETE") in stacks.events("data")
    assert stacks.describe("data")["Outputs"] == [{"OutputKey": "Table", "OutputValue": before["Table"]}]
    assert cfn.list_imports(ExportName="topic")["Imports"] == ["data"]
    assert cfn.describe_stack_resources(PhysicalResourceId=before["Table"])["StackResources"][0]["StackId"] == data
    for name, body in SPLIT.items():
        assert cfn.get_template(StackName=name)["TemplateBody"] == json.loads(body)
        assert stacks.has_nothing_to_update(name, body)
    with refused("ValidationError"):
        cfn.execute_stack_refactor(StackRefactorId=refactor)

    cfn.delete_stack(StackName="app")
    assert "in use by data" in stacks.describe("app")["StackStatusReason"]
    cfn.update_stack(StackName="data", TemplateBody=template({"Orders": TABLE, "Note": setting("own")}))
    cfn.delete_stack(StackName="app")
    assert stacks.status(app) == "DELETE_COMPLETE"
    assert aws("ssm").get_parameter(Name=before["Note"])["Parameter"]["Value"] == "own"
    cfn.delete_stack(StackName="data")
    assert aws("cloudcontrol").list_resources(TypeName=TABLE["Type"])["ResourceDescriptions"] == []


def test_renames_are_found_through_references_and_names_can_be_swapped(stacks):
    def chain(one, two, notes):
        notes = {notes[0]: setting({"Ref": one}), notes[1]: setting({"Ref": two})}
        return template({one: topic("one"), two: topic("two")} | notes)

    stacks.create("app", chain("A", "B", "CD"))
    before = stacks.ids("app")
    refactor = stacks.move({"app": chain("W", "X", "YZ")})
    assert [it["Detection"] for it in stacks.actions(refactor)] == ["AUTO"] * 4
    assert stacks.ids("app") == dict(zip("WXYZ", (before[it] for it in "ABCD"), strict=True))
    stacks.move({"app": chain("X", "W", "YZ")}, ("app/W", "app/X"), ("app/X", "app/W"))
    assert stacks.ids("app") == dict(zip("XWYZ", (before[it] for it in "ABCD"), strict=True))


@pytest.mark.parametrize("order", [("old", "new"), ("new", "old")])
def test_an_export_in_use_follows_its_resource(stacks, order):
    export = exported("topic", {"Ref": "Topic"})
    stacks.create("old", template({"Topic": TOPIC, "Queue": QUEUE}, Outputs=export))
    new = stacks.create("new", template({"Other": QUEUE}))
    stacks.create("user", template({"Note": setting({"Fn::ImportValue": "topic"})}))
    bodies = {"old": template({"Queue": QUEUE}), "new": template({"Other": QUEUE, "Topic": TOPIC})}
    assert "Cannot delete export topic as it is in use by user" in stacks.failure(bodies)
    bodies["new"] = template({"Other": QUEUE, "Topic": TOPIC}, Outputs=exported("topic", "other"))
    assert "Cannot update export topic" in stacks.failure(bodies)
    bodies["new"] = template({"Other": QUEUE, "Topic": TOPIC}, Outputs=export)
    stacks.move({name: bodies[name] for name in order})
    exports = stacks.client.list_exports()["Exports"]
    assert exports == [{"ExportingStackId": new, "Name": "topic", "Value": stacks.ids("new")["Topic"]}]


def test_a_resource_changes_its_stacks_tags_and_keeps_its_own_and_its_contents(stacks, aws):
    def tags(**pairs):
        return [{"Key": key, "Value": value} for key, value in pairs.items()]

    bucket = {"Type": "AWS::S3::Bucket", "Properties": {"Tags": tags(own="1")}}
    stacks.create("old", template({"Bucket": bucket, "Topic": TOPIC}), Tags=tags(own="2", team="a", old="x"))
    stacks.create("new", template({"Queue": QUEUE}), Tags=tags(team="b"))
    name, s3 = stacks.ids("old")["Bucket"], aws("s3")
    s3.put_object(Bucket=name, Key="key", Body=b"kept")
    stacks.move({"old": template({"Topic": TOPIC}), "new": template({"Queue": QUEUE, "Bucket": bucket})})
    found = {it["Key"]: it["Value"] for it in s3.get_bucket_tagging(Bucket=name)["TagSet"]}
    assert found["aws:cloudformation:stack-name"] == "new"
    assert {key: value for key, value in found.items() if ":" not in key} == {"own": "1", "team": "b"}
    assert s3.get_object(Bucket=name, Key="key")["Body"].read() == b"kept"
    stacks.client.detect_stack_drift(StackName="new")
    assert stacks.describe("new")["DriftInformation"]["StackDriftStatus"] == "IN_SYNC"


def test_inputs_stay_as_they_were_although_parameter_store_has_moved_on(stacks, aws):
    def body(name):
        parameters = {"Title": {"Type": "String"}, "Stored": {"Type": "AWS::SSM::Parameter::Value<String>"}}
        resources = {name: topic({"Fn::Sub": "${Title}${Stored}"}), "Note": setting("{{resolve:ssm:stored}}")}
        return template(resources, Parameters=parameters)

    aws("ssm").put_parameter(Name="stored", Value="one", Type="String")
    given = [{"ParameterKey": "Title", "ParameterValue": "t"}, {"ParameterKey": "Stored", "ParameterValue": "stored"}]
    stacks.create("app", body("Old"), Parameters=given)
    before = stacks.describe("app")
    aws("ssm").put_parameter(Name="stored", Value="two", Overwrite=True)
    stacks.move({"app": body("New")})
    assert stacks.describe("app")["Parameters"] == before["Parameters"]
    assert "Capabilities" not in stacks.describe("app")
    stacks.client.update_stack(StackName="app", UsePreviousTemplate=True, Parameters=given)
    assert aws("ssm").get_parameter(Name=stacks.ids("app")["Note"])["Parameter"]["Value"] == "two"


def test_a_resource_moves_up_from_a_nested_stack_with_a_template_by_url(stacks, aws):
    s3, url = aws("s3"), "https://refactor-templates.s3.amazonaws.com/"
    s3.create_bucket(Bucket="refactor-templates")
    s3.put_object(Bucket="refactor-templates", Key="child", Body=template({"Topic": TOPIC, "Queue": QUEUE}))
    s3.put_object(Bucket="refactor-templates", Key="smaller", Body=template({"Topic": TOPIC}))
    nested = {"Type": "AWS::CloudFormation::Stack", "Properties": {"TemplateURL": url + "child"}}
    parent = stacks.create("parent", template({"Child": nested}))
    child = stacks.ids("parent")["Child"]
    queue = stacks.ids(child)["Queue"]
    definitions = [
        {"StackName": child, "TemplateURL": url + "smaller"},
        {"StackName": "parent", "TemplateBody": template({"Child": nested, "Queue": QUEUE})},
    ]
    refactor = stacks.client.create_stack_refactor(StackDefinitions=definitions)["StackRefactorId"]
    assert stacks.execute(refactor) == "EXECUTE_COMPLETE"
    assert (stacks.ids("parent")["Queue"], list(stacks.ids(child))) == (queue, ["Topic"])
    stacks.client.delete_stack(StackName="parent")
    assert (stacks.status(parent), stacks.status(child)) == ("DELETE_COMPLETE", "DELETE_COMPLETE")


NAMED = topic({"Ref": "AWS::StackName"})
HANDLE = {"Type": "AWS::CloudFormation::WaitConditionHandle"}
HELD = {"A": TOPIC, "B": TOPIC, "Named": NAMED, "Handle": HANDLE, "Metadata": {"Type": "AWS::CDK::Metadata"}}
CONDITIONS = {"Always": {"Fn::Equals": ["a", "a"]}}


def without(name):
    return {key: it for key, it in HELD.items() if key != name}


def moving(name, resource, **sections):
    """The templates by which one resource of `HELD` is to become `new/Moved`."""
    return {"app": template(without(name)), "new": template({"Moved": resource}, **sections)}


@pytest.mark.parametrize(
    ("bodies", "mappings", "reason"),
    [
        ({"app": template(HELD | {"C": QUEUE})}, [], "refactor operations: Add. No existing resource matches [app/C]"),
        ({"app": template(without("A"))}, [], "refactor operations: Remove. No template has [app/A]"),
        ({"app": template(HELD | {"A": topic("new")})}, [], "Modify. The properties [DisplayName] of A"),
        (moving("Named", NAMED), [("app/Named", "new/Moved")], "Modify. The properties [DisplayName] of Moved"),
        (moving("Handle", HANDLE), [], "does not support AWS::CloudFormation::WaitConditionHandle."),
        (moving("Metadata", HELD["Metadata"]), [], "does not support AWS::CDK::Metadata."),
        (moving("A", TOPIC, Conditions=CONDITIONS), [], "creating a stack while refactoring: Conditions"),
        ({"app": template(HELD, Conditions=CONDITIONS)}, [], "added or changed while refactoring: [Conditions/Always]"),
        (moving("A", TOPIC, Outputs={"Out": {"Value": {"Fn::ImportValue": "none"}}}), [], "No export named none"),
        (moving("A", QUEUE), [("app/A", "new/Moved")], "of type AWS::SQS::Queue"),
        (moving("A", TOPIC), [("app/Z", "new/Moved")], "app/Z defined in the resources mapping does not exist"),
        (moving("A", TOPIC), [("app/A", "new/Z")], "new/Z defined in the resources mapping is not in"),
        (moving("A", TOPIC), [("app/A", "other/Moved")], "stack other, which is not among"),
        (moving("A", TOPIC), [("app/A", "new/Moved")] * 2, "source more than once"),
        (moving("A", TOPIC), [("app/A", "new/Moved"), ("app/B", "new/Moved")], "destination more than once"),
        (moving(None, TOPIC), [("app/A", "new/Moved")], "did not move from its original stack app"),
        (
            {"app": template({{"A": "X", "B": "Y"}.get(key, key): it for key, it in HELD.items()})},
            [],
            "Say in ResourceMappings which become [app/X, app/Y]",
        ),
        (
            moving("A", TOPIC, Outputs=exported("a", "1"))
            | {"app": template(without("A"), Outputs=exported("a", "1"))},
            [],
            "Export with name a is already exported",
        ),
    ],
)
def test_a_refactor_that_would_do_more_than_move_fails(stacks, bodies, mappings, reason):
    stacks.create("app", template(HELD))
    before = stacks.ids("app"), stacks.events("app")
    assert reason in stacks.failure(bodies, *mappings)
    assert (stacks.ids("app"), stacks.events("app")) == before


def test_a_malformed_request_is_refused_and_leaves_nothing(stacks):
    cfn, app = stacks.client, stacks.create("app", WHOLE)
    cfn.create_stack(StackName="failed", TemplateBody=template({"Note": setting("")}))
    new = {"StackName": "new", "TemplateBody": WHOLE}
    for definitions, cause in [
        ([], "between 1 and 5"),
        ([new] * 6, "between 1 and 5"),
        ([{"TemplateBody": WHOLE}], "must have a StackName"),
        ([{"StackName": "app"}], "Template Body must be specified"),
        ([new, {"StackName": "app", "TemplateBody": template({})}], "At least one Resources member"),
        ([new, {"StackName": "app", "TemplateURL": "https://none.s3.amazonaws.com/none"}], "S3"),
        ([new | {"StackName": "app"}, new | {"StackName": app}], "more than once"),
        ([new, new | {"StackName": "failed"}], "ROLLBACK_COMPLETE state"),
        ([new | {"StackName": "no good"}], "regular expression"),
    ]:
        with refused("ValidationError") as caught:
            cfn.create_stack_refactor(StackDefinitions=definitions, EnableStackCreation=True)
        assert cause in str(caught.value)
    with refused("ValidationError") as caught:
        cfn.create_stack_refactor(StackDefinitions=[new])
    assert "EnableStackCreation" in str(caught.value)
    assert cfn.list_stack_refactors()["StackRefactorSummaries"] == []
    assert {it["StackName"] for it in cfn.list_stacks()["StackSummaries"]} == {"app", "failed"}


def test_a_refactor_is_checked_again_when_it_is_executed(stacks):
    cfn = stacks.client
    stacks.create("app", WHOLE)
    before, first, second = stacks.ids("app"), stacks.propose(SPLIT), stacks.propose(SPLIT)
    stacks.create("rival", template({"Topic": TOPIC}, Outputs=exported("topic", "taken")))
    assert stacks.execute(first) == "EXECUTE_FAILED"
    assert "already exported by stack rival" in stacks.refactor(first)["ExecutionStatusReason"]
    assert (stacks.ids("app"), stacks.status("data")) == (before, "REVIEW_IN_PROGRESS")

    cfn.update_stack(StackName="app", UsePreviousTemplate=True, Tags=[{"Key": "k", "Value": "v"}])
    assert stacks.refactor(second)["ExecutionStatus"] == "OBSOLETE"
    with refused("ValidationError") as caught:
        cfn.execute_stack_refactor(StackRefactorId=second)
    assert "[OBSOLETE]" in str(caught.value)

    policy = {"Statement": [{"Effect": "Allow", "Action": "Update:*", "Principal": "*", "Resource": "*"}]}
    cfn.set_stack_policy(StackName="app", StackPolicyBody=json.dumps(policy))
    assert "stack policy" in stacks.failure(SPLIT)


def test_lists_are_paged_filtered_and_kept_to_their_scope(stacks, aws):
    cfn = stacks.client
    stacks.create("app", WHOLE)
    made = [stacks.propose(SPLIT) for _ in range(3)]
    stacks.execute(made[1])

    def listed(operation, key, **members):
        pages = list(cfn.get_paginator(operation).paginate(PaginationConfig={"PageSize": 1}, **members))
        assert all(len(page[key]) == 1 for page in pages)
        return [page[key][0] for page in pages]

    summaries = listed("list_stack_refactors", "StackRefactorSummaries")
    assert [it["StackRefactorId"] for it in summaries] == made[::-1]
    obsolete = listed("list_stack_refactors", "StackRefactorSummaries", ExecutionStatusFilter=["OBSOLETE"])
    assert obsolete == summaries[::2]
    actions = listed("list_stack_refactor_actions", "StackRefactorActions", StackRefactorId=made[1])
    assert [it["Action"] for it in actions] == ["CREATE", "MOVE", "MOVE"]
    with refused("ValidationError"):
        cfn.list_stack_refactors(NextToken="?")

    elsewhere = aws("cloudformation", region="eu-west-1")
    assert elsewhere.list_stack_refactors()["StackRefactorSummaries"] == []
    with refused("StackRefactorNotFoundException", 404):
        elsewhere.describe_stack_refactor(StackRefactorId=made[0])
    for call in (cfn.execute_stack_refactor, cfn.list_stack_refactor_actions):
        with refused("StackRefactorNotFoundException"):
            call(StackRefactorId="none")


def verdict(server, position):
    checked = subprocess.run(
        [BINARY, "check", position, "--format", "json", "--endpoint", server.url], capture_output=True, check=False
    )
    return json.loads(checked.stdout)


def test_a_fault_rolls_the_whole_refactor_back(start):
    server = start()
    stacks = Stacks(server.client("cloudformation"))
    stacks.create("app", WHOLE)
    before = stacks.ids("app")
    server.run("snapshot", "save", "before")
    server.run("fault", "add", "--resource", "Orders", "--on", "update", "--times", "1", "--reason", "It is locked.")
    refactor = stacks.propose(SPLIT)
    assert stacks.execute(refactor) == "ROLLBACK_COMPLETE"
    assert "It is locked." in stacks.refactor(refactor)["ExecutionStatusReason"]
    assert (stacks.status("app"), stacks.status("data")) == ("UPDATE_ROLLBACK_COMPLETE", "REVIEW_IN_PROGRESS")
    assert (stacks.ids("app"), stacks.client.list_exports()["Exports"]) == (before, [])
    assert stacks.has_nothing_to_update("app", WHOLE)
    assert "Table (AWS::DynamoDB::Table) EXPORT_FAILED: It is locked." in server.run("why", "app")
    assert verdict(server, "before")["found"] == ["failure"]
    stacks.move(SPLIT)


def test_history_shows_a_move_and_survives_restarts(start, tmp_path):
    data, recording, export = (str(tmp_path / name) for name in ("data", "recording", "export"))
    server = start("--data-dir", data, "--record", recording)
    stacks = Stacks(server.client("cloudformation"))
    stacks.create("app", WHOLE)
    table, refactor = stacks.ids("app")["Table"], stacks.propose(SPLIT)
    server.run("snapshot", "save", "planned")
    server.run("snapshot", "export", "planned", export)
    stacks.execute(refactor)

    found = verdict(server, "planned")
    assert (found["passed"], found["found"], found["stacks"]) == (True, [], 2)
    assert [found[key]["count"] for key in ("moved", "added", "updated", "deleted")] == [2, 0, 0, 0]
    assert f"{table} is moved from app/Table" in server.run("check", "planned")
    differences = {it["name"]: it for it in json.loads(server.run("diff", "planned", "--json"))["differences"]}
    assert differences["data/Orders"]["fields"] == [{"path": "Place", "before": "app/Table", "after": "data/Orders"}]
    assert "app/Table" not in differences
    assert "Table was moved to data/Orders by a stack refactor." in server.run("why", "app", "Table")
    assert "Orders was moved from app/Table by a stack refactor." in server.run("why", "data")
    assert all(name in server.run("log") for name in ("StackRefactorCreated", "ResourceMovedIn", "EXECUTE_COMPLETE"))
    pages = "/_cumulog/ui/stacks/" + stacks.describe("data")["StackId"].split("/")[-1]
    assert b"Resource moved from app/Table." in server.http("GET", pages + "/events")[2]
    assert b"/Table \xe2\x86\x92 " in server.http("GET", pages + "/refactors")[2]
    server.stop_cleanly()
    assert_replays(recording)

    for _ in ("from the log", "from baselines"):
        server = start("--data-dir", data)
        stacks = Stacks(server.client("cloudformation"))
        assert (stacks.refactor(refactor)["ExecutionStatus"], stacks.ids("data")["Orders"]) == (
            "EXECUTE_COMPLETE",
            table,
        )
        server.run("compact")
        server.stop()
    server = start("--data-dir", data)
    server.run("snapshot", "restore", "planned")
    for holder in (server, start("--from", export)):
        stacks = Stacks(holder.client("cloudformation"))
        assert (stacks.execute(refactor), stacks.ids("data")["Orders"]) == ("EXECUTE_COMPLETE", table)


def test_a_secret_stays_masked_in_its_new_stack_and_in_a_reason(start):
    server, secret = start(), "correct-horse-battery"
    stacks = Stacks(server.client("cloudformation"))
    parameters = {"Word": {"Type": "String", "NoEcho": True}}
    given = [{"ParameterKey": "Word", "ParameterValue": secret}]
    server.run("snapshot", "save", "empty")
    stacks.create("app", template({"A": TOPIC, "B": topic({"Ref": "Word"})}, Parameters=parameters), Parameters=given)
    lookup = {"Out": {"Value": {"Fn::ImportValue": {"Ref": "Word"}}}}
    reason = stacks.failure(
        {"app": template({"A": TOPIC, "B": topic({"Ref": "Word"})}, Parameters=parameters, Outputs=lookup)}
    )
    stacks.move({"app": template({"A": TOPIC}), "new": template({"B": topic(secret)})})
    shown = [reason, server.run("log"), server.run("diff", "empty"), json.dumps(verdict(server, "empty"))]
    shown.append(str(stacks.client.describe_stack_events(StackName="new")))
    assert "No export named" in reason
    assert [text for text in shown if secret in text] == []
