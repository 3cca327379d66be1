"""Change sets with `DeploymentMode=REVERT_DRIFT`."""

import copy
import itertools
import json

import pytest
from conftest import assert_replays, refused
from real import TABLE

QUEUE, PARAMETER, TOPIC = "AWS::SQS::Queue", "AWS::SSM::Parameter", "AWS::SNS::Topic"
RESOURCES = {
    "Queue": {"Type": QUEUE, "Properties": {"DelaySeconds": 5, "Tags": [{"Key": "own", "Value": "1"}]}},
    "Topic": {"Type": TOPIC},
    "Link": {"Type": PARAMETER, "Properties": {"Name": "link", "Type": "String", "Value": {"Ref": "Topic"}}},
}
LAST = {"Last": {"Type": TOPIC, "DependsOn": list(RESOURCES)}}


def with_queue(**properties):
    resources = copy.deepcopy(RESOURCES)
    resources["Queue"]["Properties"].update(properties)
    return resources


class App:
    """The stack `app`, and the means to change its resources behind its back."""

    def __init__(self, server, account="000000000000"):
        self.server, self.account, self.numbers = server, account, itertools.count()
        self.cfn, self.control = (server.client(service, account) for service in ("cloudformation", "cloudcontrol"))

    def create(self, resources=RESOURCES, sections=(), **members):
        self.cfn.create_stack(StackName="app", TemplateBody=json.dumps(dict(sections, Resources=resources)), **members)
        assert self.status() == "CREATE_COMPLETE"
        return self

    def status(self):
        return self.cfn.describe_stacks(StackName="app")["Stacks"][0]["StackStatus"]

    def address(self, logical_id):
        found = self.cfn.describe_stack_resource(StackName="app", LogicalResourceId=logical_id)["StackResourceDetail"]
        return {"TypeName": found["ResourceType"], "Identifier": found["PhysicalResourceId"]}

    def read(self, logical_id):
        return json.loads(self.control.get_resource(**self.address(logical_id))["ResourceDescription"]["Properties"])

    def set(self, logical_id, **properties):
        patch = json.dumps([{"op": "add", "path": f"/{name}", "value": it} for name, it in properties.items()])
        progress = self.control.update_resource(PatchDocument=patch, **self.address(logical_id))["ProgressEvent"]
        assert progress["OperationStatus"] == "SUCCESS", progress

    def delete(self, logical_id):
        assert self.control.delete_resource(**self.address(logical_id))["ProgressEvent"]["OperationStatus"] == "SUCCESS"

    def fail(self, logical_id, action):
        self.server.run("fault", "add", "--resource", logical_id, "--on", action, "--times", "1")

    def plan(self, resources=None, **members):
        template = (
            {"TemplateBody": json.dumps({"Resources": resources})} if resources else {"UsePreviousTemplate": True}
        )
        request = {"StackName": "app", "ChangeSetName": f"c{next(self.numbers)}", "DeploymentMode": "REVERT_DRIFT"}
        return self.cfn.describe_change_set(
            ChangeSetName=self.cfn.create_change_set(**request, **template, **members)["Id"]
        )

    def run(self, plan, **members):
        self.cfn.execute_change_set(ChangeSetName=plan["ChangeSetId"], **members)
        return self.status()

    def drifted(self):
        self.cfn.detect_stack_drift(StackName="app")
        drifts = self.cfn.describe_stack_resource_drifts(StackName="app")["StackResourceDrifts"]
        statuses = {it["LogicalResourceId"]: it["StackResourceDriftStatus"] for it in drifts}
        return {name: status for name, status in statuses.items() if status != "IN_SYNC"}

    def inventory(self):
        listings = (self.control.list_resources(TypeName=name) for name in (QUEUE, PARAMETER, TOPIC))
        return {
            it["Identifier"]: json.loads(it["Properties"]) for page in listings for it in page["ResourceDescriptions"]
        }


def changes(plan):
    return {it["ResourceChange"]["LogicalResourceId"]: it["ResourceChange"] for it in plan["Changes"]}


def outline(plan):
    return {name: (it["Action"], it.get("ResourceDriftStatus")) for name, it in changes(plan).items()}


def targets(change):
    return {it["Target"].get("Path"): it["Target"] for it in change["Details"]}


@pytest.fixture
def app(server, account):
    return App(server, account)


def test_three_sides_are_shown_and_the_template_wins(app):
    app.create().set("Queue", DelaySeconds=9)
    plan = app.plan(with_queue(DelaySeconds=7))
    assert (plan["DeploymentMode"], plan["StackDriftStatus"]) == ("REVERT_DRIFT", "DRIFTED")
    assert outline(plan) == {"Queue": ("Modify", "MODIFIED")}
    change = changes(plan)["Queue"]
    sides = (json.loads(change[side]) for side in ("PreviousDeploymentContext", "BeforeContext", "AfterContext"))
    assert [side["Properties"]["DelaySeconds"] for side in sides] == ["5", "9", "7"]
    assert [it["Target"] for it in change["Details"]] == [
        {
            "Attribute": "Properties",
            "Name": "DelaySeconds",
            "RequiresRecreation": "Never",
            "Path": "/Properties/DelaySeconds",
            "BeforeValue": "9",
            "AfterValue": "7",
            "BeforeValueFrom": "ACTUAL_STATE",
            "AfterValueFrom": "TEMPLATE",
            "Drift": {"PreviousValue": "5", "ActualValue": "9", "DriftDetectionTimestamp": plan["CreationTime"]},
            "AttributeChangeType": "Modify",
        }
    ]
    assert (app.run(plan), app.read("Queue")["DelaySeconds"], app.drifted()) == ("UPDATE_COMPLETE", 7, {})


def test_an_unchanged_template_has_changes_only_in_this_mode_and_only_after_drift(app):
    plan = app.create().plan()
    assert (plan["Status"], plan["StackDriftStatus"]) == ("FAILED", "IN_SYNC")
    assert "didn't contain changes" in plan["StatusReason"]
    app.set("Queue", DelaySeconds=9)
    ordinary = app.cfn.create_change_set(StackName="app", ChangeSetName="ordinary", UsePreviousTemplate=True)
    ordinary = app.cfn.describe_change_set(ChangeSetName=ordinary["Id"])
    assert ordinary["Status"] == "FAILED"
    assert not ordinary.keys() & {"DeploymentMode", "StackDriftStatus"}
    assert (app.run(app.plan()), app.read("Queue")["DelaySeconds"]) == ("UPDATE_COMPLETE", 5)
    with refused("ValidationError"):
        app.cfn.create_change_set(StackName="app", ChangeSetName="x", UsePreviousTemplate=True, DeploymentMode="KEEP")


def test_a_template_that_has_caught_up_leaves_the_resource_alone(app):
    policy = {"Statement": [{"Effect": "Deny", "Action": "Update:*", "Principal": "*", "Resource": "*"}]}
    app.create(StackPolicyBody=json.dumps(policy)).set("Queue", DelaySeconds=9)
    generated_name = app.read("Queue")["QueueName"]
    before, plan = app.inventory(), app.plan(with_queue(DelaySeconds=9, QueueName=generated_name))
    assert outline(plan) == {"Queue": ("SyncWithActual", "MODIFIED")}
    details = changes(plan)["Queue"]["Details"]
    assert {(it["ChangeSource"], it["Target"]["AttributeChangeType"]) for it in details} == {
        ("NoModification", "SyncWithActual")
    }
    assert (app.run(plan), app.inventory(), app.drifted()) == ("UPDATE_COMPLETE", before, {})


def test_a_deleted_resource_is_made_again_and_what_names_it_follows(app):
    old = app.create().address("Topic")["Identifier"]
    app.delete("Topic")
    plan = app.plan()
    assert outline(plan) == {"Link": ("Modify", "IN_SYNC"), "Topic": ("Add", "DELETED")}
    assert (app.run(plan), app.drifted()) == ("UPDATE_COMPLETE", {})
    assert app.read("Link")["Value"] == app.read("Topic")["TopicArn"] != old
    events = app.cfn.describe_stack_events(StackName="app")["StackEvents"]
    assert not [event for event in events if event["ResourceStatus"].startswith("DELETE")]
    app.cfn.delete_stack(StackName="app")
    assert app.inventory() == {}


def test_what_no_template_has_set_stays_and_the_stacks_tags_come_back(app):
    app.create(Tags=[{"Key": "team", "Value": "blue"}])
    app.set("Queue", VisibilityTimeout=99, Tags=[{"Key": "outside", "Value": "x"}, {"Key": "own", "Value": "2"}])
    app.set("Topic", Tags=[{"Key": "team", "Value": "red"}])
    plan = app.plan()
    assert list(targets(changes(plan)["Queue"])) == ["/Properties/Tags/0/Value", None]
    assert changes(plan)["Topic"]["Scope"] == ["Tags"]
    assert app.run(plan) == "UPDATE_COMPLETE"
    queue = app.read("Queue")
    assert {tag["Key"]: tag["Value"] for tag in queue["Tags"]} == {"own": "1", "team": "blue", "outside": "x"}
    assert (queue["VisibilityTimeout"], app.read("Topic")["Tags"]) == (99, [{"Key": "team", "Value": "blue"}])
    assert app.plan()["Status"] == "FAILED"


@pytest.mark.parametrize("delay", [5, 7, 9])
@pytest.mark.parametrize("failing", ["Last", "Topic"])
def test_a_rollback_returns_to_the_actual_state(start, delay, failing):
    app = App(start()).create()
    app.set("Queue", DelaySeconds=9, VisibilityTimeout=99)
    app.delete("Topic")
    before = app.inventory()
    app.fail(failing, "create")
    assert app.run(app.plan(with_queue(DelaySeconds=delay) | LAST)) == "UPDATE_ROLLBACK_COMPLETE"
    assert (app.inventory(), app.drifted()) == (before, {"Queue": "MODIFIED", "Topic": "DELETED"})
    assert (app.run(app.plan()), app.drifted()) == ("UPDATE_COMPLETE", {})


def test_the_actual_state_outlasts_a_restart_a_compaction_and_an_export_and_the_session_replays(start, tmp_path):
    app = App(start("--data-dir", tmp_path / "data", "--record", tmp_path / "session")).create()
    app.set("Queue", DelaySeconds=9)
    app.delete("Topic")
    before = app.inventory()
    app.fail("Last", "create")
    plan = app.plan(RESOURCES | LAST)
    assert (app.run(plan, DisableRollback=True), app.read("Queue")["DelaySeconds"]) == ("UPDATE_FAILED", 5)
    assert "ActualStateNoted" in app.server.run("log")
    app.server.run("snapshot", "save", "failed")
    app.server.run("snapshot", "export", "failed", tmp_path / "export")
    app.server.run("compact")
    app.server.stop()
    assert_replays(tmp_path / "session")
    for flags in [("--data-dir", tmp_path / "data"), ("--from", tmp_path / "export")]:
        app = App(start(*flags))
        assert app.cfn.describe_change_set(ChangeSetName=plan["ChangeSetId"])["Changes"] == plan["Changes"]
        app.cfn.rollback_stack(StackName="app")
        assert (app.status(), app.inventory()) == ("UPDATE_ROLLBACK_COMPLETE", before)


def test_what_cannot_be_read_back_is_compared_with_the_last_deployment(app):
    def resources(text):
        secret = {"Type": "AWS::SecretsManager::Secret", "Properties": {"SecretString": text, "Description": "one"}}
        custom = {"ServiceToken": "arn:aws:lambda:us-east-1:000000000000:function:f", "Text": text}
        return {"Secret": secret, "Thing": {"Type": "Custom::Thing", "Properties": custom}}

    app.create(resources("a")).set("Secret", SecretString="rotated", Description="two")
    plan = app.plan()
    assert list(targets(changes(plan)["Secret"])) == ["/Properties/Description"]
    assert changes(plan)["Secret"]["ResourceDriftIgnoredAttributes"] == [
        {"Path": "/Properties/SecretString", "Reason": "WRITE_ONLY_PROPERTY"}
    ]
    assert app.run(plan) == "UPDATE_COMPLETE"
    secrets = app.server.client("secretsmanager", app.account)
    assert secrets.get_secret_value(SecretId=app.address("Secret")["Identifier"])["SecretString"] == "rotated"

    plan = app.plan(resources("b"))
    assert outline(plan) == {"Secret": ("Modify", "IN_SYNC"), "Thing": ("Modify", "UNSUPPORTED")}
    sources = {target["BeforeValueFrom"] for change in changes(plan).values() for target in targets(change).values()}
    assert sources == {"PREVIOUS_DEPLOYMENT_STATE"}


def test_a_secret_stays_masked_on_every_side(app):
    topic = {"Topic": {"Type": TOPIC, "Properties": {"DisplayName": {"Ref": "Word"}}}}
    app.create(topic, {"Parameters": {"Word": {"Type": "String", "NoEcho": True, "Default": "swordfish-one"}}})
    app.set("Topic", DisplayName="swordfish-two")
    plan = app.plan(Parameters=[{"ParameterKey": "Word", "ParameterValue": "swordfish-three"}])
    assert targets(changes(plan)["Topic"])["/Properties/DisplayName"]["Drift"]["ActualValue"] == "****"
    assert (app.run(plan), app.read("Topic")["DisplayName"]) == ("UPDATE_COMPLETE", "swordfish-three")
    assert "swordfish" not in str(plan) + app.server.run("log", "--stack", plan["StackId"])


def test_an_attribute_that_has_drifted_is_not_promised_to_what_reads_it(app):
    def parameter(value):
        return {"Type": PARAMETER, "Properties": {"Type": "String", "Value": value}}

    app.create({"Mode": parameter("safe"), "Copy": parameter({"Fn::GetAtt": ["Mode", "Value"]})})
    app.set("Mode", Value="fast")
    plan = app.plan()
    assert "fast" not in changes(plan)["Copy"]["AfterContext"]
    assert (app.run(plan), app.read("Copy")["Value"], app.drifted()) == ("UPDATE_COMPLETE", "safe", {})


def test_a_new_stack_can_be_made_in_this_mode(app):
    plan = app.plan(RESOURCES, ChangeSetType="CREATE")
    assert outline(plan) == dict.fromkeys(RESOURCES, ("Add", None))
    assert app.run(plan) == "CREATE_COMPLETE"


def test_a_table_goes_back_to_being_billed_by_the_request(server, account):
    app = App(server, account).create({"Table": {"Type": "AWS::DynamoDB::Table", "Properties": TABLE}})
    capacity = {"ReadCapacityUnits": 1, "WriteCapacityUnits": 1}
    app.set("Table", BillingMode="PROVISIONED", ProvisionedThroughput=capacity)
    assert app.run(app.plan()) == "UPDATE_COMPLETE"
    assert not app.drifted() and "ProvisionedThroughput" not in app.read("Table")


def test_a_tag_with_a_secure_reference_does_not_drift_with_its_neighbour(server, account, aws):
    aws("secretsmanager").create_secret(Name="word", SecretString="swordfish-42")
    tags = [{"Key": "a", "Value": "{{resolve:secretsmanager:word}}"}, {"Key": "b", "Value": "1"}]
    app = App(server, account).create(with_queue(Tags=tags))
    patch = json.dumps([{"op": "replace", "path": "/Tags/1/Value", "value": "2"}])
    app.control.update_resource(PatchDocument=patch, **app.address("Queue"))
    drift = app.cfn.detect_stack_resource_drift(StackName="app", LogicalResourceId="Queue")["StackResourceDrift"]
    assert [it["PropertyPath"] for it in drift["PropertyDifferences"]] == ["/Tags/1"]
