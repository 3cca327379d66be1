"""`AWS::CloudFormation::StackSet` in a template."""

import json

import pytest
from conftest import ACCOUNTS, refused
from organization import EAST, NOTE, STACK_SETS, WEST, Organization, value, values
from stacks import reasons, status_of

AUTOMATIC = {"PermissionModel": "SERVICE_MANAGED", "AutoDeployment": {"Enabled": True}}


def fleet(*groups, **properties):
    usual = {"StackSetName": "fleet", "PermissionModel": "SELF_MANAGED", "StackInstancesGroup": groups}
    template = {} if "TemplateURL" in properties else {"TemplateBody": NOTE}
    return {"Fleet": {"Type": "AWS::CloudFormation::StackSet", "Properties": usual | template | properties}}


def group(*accounts, regions=(EAST,), overrides=(), **targets):
    targets |= {"Accounts": accounts} if accounts else {}
    return {"DeploymentTargets": targets, "Regions": regions, "ParameterOverrides": overrides}


@pytest.fixture
def targets():
    return [next(ACCOUNTS) for _ in range(3)]


def test_the_set_is_created_updated_and_deleted(server, cfn, deploy, targets):
    one, two, three = targets
    stack = deploy(fleet(group(one, two, regions=[EAST, WEST])), Outputs={"Id": {"Value": {"Ref": "Fleet"}}})
    assert stack["Outputs"][0]["OutputValue"] == cfn.describe_stack_set(StackSetName="fleet")["StackSet"]["StackSetId"]
    assert values(server, two, WEST) == ["one"]
    kept = server.client("cloudformation", one).describe_stacks()["Stacks"][0]["StackId"]
    stack = deploy(fleet(group(one), group(three, overrides=value("own")), Parameters=value("two")))
    assert stack["StackStatus"] == "UPDATE_COMPLETE"
    assert [values(server, it) for it in targets] + [values(server, one, WEST)] == [["two"], [], ["own"], []]
    assert server.client("cloudformation", one).describe_stacks()["Stacks"][0]["StackId"] == kept
    cfn.delete_stack(StackName="app")
    assert [values(server, it) for it in targets] == [[], [], []]
    assert [it["Status"] for it in cfn.list_stack_sets()["Summaries"]] == ["DELETED"]


def test_a_failed_instance_rolls_the_creation_back(server, cfn, deploy, targets):
    server.run("fault", "add", "--resource", "Note", "--on", "create", "--account", targets[1])
    assert deploy(fleet(group(*targets)))["StackStatus"] == "ROLLBACK_COMPLETE"
    assert "status reason(s): [ResourceLogicalId:Note" in reasons(cfn, "app")
    assert (values(server, targets[0]), cfn.list_stack_sets(Status="ACTIVE")["Summaries"]) == ([], [])


def test_a_failed_update_brings_back_instances_and_parameters(server, deploy, targets):
    one, two, three = targets
    deploy(fleet(group(one, two)))
    server.run("fault", "add", "--resource", "Note", "--on", "create", "--account", three)
    assert deploy(fleet(group(one, three), Parameters=value("two")))["StackStatus"] == "UPDATE_ROLLBACK_COMPLETE"
    assert [values(server, it) for it in targets] == [["one"], ["one"], []]


def test_a_preserved_failure_is_tried_again(server, cfn, targets):
    server.run("fault", "add", "--resource", "Note", "--on", "create", "--account", targets[1])
    request = {"StackName": "app", "DisableRollback": True}
    cfn.create_stack(TemplateBody=json.dumps({"Resources": fleet(group(*targets))}), **request)
    assert status_of(cfn, "app") == "CREATE_FAILED"
    cfn.update_stack(TemplateBody=json.dumps({"Resources": fleet(group(targets[0]))}), **request)
    assert (status_of(cfn, "app"), [values(server, it) for it in targets]) == ("UPDATE_COMPLETE", [["one"], [], []])


def test_instances_from_the_api_stay_and_hold_the_set_up(server, cfn, deploy, targets):
    deploy(fleet())
    cfn.create_stack_instances(StackSetName="fleet", Accounts=targets[:1], Regions=[EAST])
    deploy(fleet(group(targets[1]), Parameters=value("two")))
    cfn.delete_stack(StackName="app")
    assert (status_of(cfn, "app"), [values(server, it) for it in targets]) == ("DELETE_FAILED", [["two"], [], []])
    assert "StackSet is not empty" in reasons(cfn, "app")


def test_a_set_that_the_api_made_or_deleted_is_noticed(cfn, deploy):
    cfn.create_stack_set(StackSetName="taken", TemplateBody=NOTE)
    deploy(fleet())
    assert deploy(fleet(StackSetName="taken"))["StackStatus"] == "UPDATE_ROLLBACK_COMPLETE"
    assert "StackSet taken already exists" in reasons(cfn, "app")
    assert len(cfn.list_stack_sets(Status="ACTIVE")["Summaries"]) == 2
    cfn.delete_stack_set(StackSetName="fleet")
    drift = cfn.detect_stack_resource_drift(StackName="app", LogicalResourceId="Fleet")["StackResourceDrift"]
    assert drift["StackResourceDriftStatus"] == "DELETED"


def test_a_large_set_takes_several_commits(cfn, deploy):
    deploy(fleet(group(*(next(ACCOUNTS) for _ in range(120)))))
    assert status_of(cfn, "app") == "CREATE_COMPLETE"
    pages = cfn.get_paginator("list_stack_instances").paginate(StackSetName="fleet")
    assert [it["Status"] for page in pages for it in page["Summaries"]] == ["CURRENT"] * 120


def test_a_step_waits_for_its_set_across_a_restart(start, tmp_path, targets):
    flags = ("--pace", "1h", "--data-dir", tmp_path / "data")
    server = start(*flags)
    body = json.dumps({"Resources": fleet(group(*targets))})
    server.client("cloudformation").create_stack(StackName="app", TemplateBody=body)
    server.run("clock", "advance", "150m")
    assert [len(values(server, it)) for it in targets] == [1, 1, 0]
    server.stop()
    server = start(*flags)
    server.run("clock", "advance", "2h")
    assert status_of(server.client("cloudformation"), "app") == "CREATE_COMPLETE"


def test_the_template_may_come_from_another_s3(start, server, aws, account, targets):
    aws("s3").create_bucket(Bucket=f"sets-{account}")
    aws("s3").put_object(Bucket=f"sets-{account}", Key="note", Body=NOTE)
    other = start("--s3-endpoint", server.url)
    cfn = other.client("cloudformation", account)
    resources = fleet(group(targets[0]), TemplateURL=f"https://sets-{account}.s3.amazonaws.com/note")
    cfn.create_stack(StackName="app", TemplateBody=json.dumps({"Resources": resources}))
    assert (status_of(cfn, "app"), values(other, targets[0])) == ("CREATE_COMPLETE", ["one"])


def test_units_follow_the_template(server, account, deploy):
    org = Organization(server, account)
    deploy(fleet(group(OrganizationalUnitIds=[org.prod]), **AUTOMATIC))
    org.move(org.loose, org.prod)
    assert org.deployed() == {org.live, org.deep, org.loose}
    deploy(fleet(group(OrganizationalUnitIds=[org.dev, org.inner]), **AUTOMATIC))
    assert (org.deployed(), org.targets()) == ({org.deep, org.trial}, {org.dev: [EAST], org.inner: [EAST]})
    org.cfn.delete_stack(StackName="app")
    assert org.values(org.deep) == org.values(org.trial) == []


def test_a_delegated_administrators_template_makes_the_set_in_the_management_account(server, account):
    org = Organization(server, account)
    org.api.register_delegated_administrator(AccountId=org.trial, ServicePrincipal=STACK_SETS)
    resources = fleet(group(OrganizationalUnitIds=[org.prod]), CallAs="DELEGATED_ADMIN", **AUTOMATIC)
    for caller, status in [(org.loose, "ROLLBACK_COMPLETE"), (org.trial, "CREATE_COMPLETE")]:
        cfn = server.client("cloudformation", caller)
        cfn.create_stack(StackName="app", TemplateBody=json.dumps({"Resources": resources}))
        assert status_of(cfn, "app") == status
    assert org.deployed() == {org.live, org.deep}


def test_an_unseen_unit_is_assumed_to_hold_the_named_accounts(server, deploy, targets):
    named = group(targets[0], OrganizationalUnitIds=["ou-abcd-11111111"], AccountFilterType="INTERSECTION")
    stack = deploy(fleet(named, group(OrganizationalUnitIds=["ou-abcd-22222222"]), **AUTOMATIC))
    assert (stack["StackStatus"], values(server, targets[0])) == ("CREATE_COMPLETE", ["one"])


def test_a_deleted_unit_is_not_assumed(server, account, cfn, deploy):
    org = Organization(server, account)
    gone = org.unit("gone", org.root)
    org.api.delete_organizational_unit(OrganizationalUnitId=gone)
    assert deploy(fleet(group(OrganizationalUnitIds=[gone]), **AUTOMATIC))["StackStatus"] == "ROLLBACK_COMPLETE"
    assert f"OrganizationalUnit {gone} not found" in reasons(cfn, "app")
    with refused("StackSetNotFoundException"):
        org.instances()


def test_simulated_values_break_no_constraint_and_name_no_target(server, account, deploy, targets):
    token = f"arn:aws:lambda:{EAST}:{account}:function:lookup"
    lookup, found = {"Type": "Custom::Lookup", "Properties": {"ServiceToken": token}}, {"Fn::GetAtt": ["Lookup", "It"]}
    stack = deploy(fleet(group(targets[0]), group(found), Parameters=value(found)) | {"Lookup": lookup})
    assert (stack["StackStatus"], len(values(server, targets[0]))) == ("CREATE_COMPLETE", 1)


def test_a_secret_stays_masked_in_the_set_and_its_stacks(server, cfn, deploy, targets):
    parameters = {"Password": {"Type": "String", "NoEcho": True, "Default": "swordfish"}}
    deploy(fleet(group(targets[0]), Parameters=value({"Ref": "Password"})), Parameters=parameters)
    assert cfn.describe_stack_set(StackSetName="fleet")["StackSet"]["Parameters"][0]["ParameterValue"] == "****"
    assert "swordfish" not in server.run("log", "--json") + server.run("diff", str(server.commit() - 1))


@pytest.mark.parametrize("secret", ["${Password}", "{{resolve:secretsmanager:password}}"])
def test_a_secret_in_the_sets_template_stays_masked(server, aws, deploy, targets, secret):
    aws("secretsmanager").create_secret(Name="password", SecretString="hunter-of-swordfish")
    parameters = {"Password": {"Type": "String", "NoEcho": True, "Default": "hunter-of-swordfish"}}
    body = f"Resources: {{Topic: {{Type: AWS::SNS::Topic, Properties: {{DisplayName: 'is {secret}'}}}}}}"
    before = server.commit()
    stack = deploy(fleet(group(targets[0]), TemplateBody={"Fn::Sub": body}), Parameters=parameters)
    shown = server.run("diff", str(before))
    assert (stack["StackStatus"], "AWS::SNS::Topic" in shown, "swordfish" in shown) == ("CREATE_COMPLETE", True, False)


def test_a_secret_in_the_sets_settings_or_descriptions_stays_masked(server, deploy, targets):
    parameters = {name: {"Type": "String", "NoEcho": True, "Default": f"Zq7{name}"} for name in ("One", "Two")}
    inner = {"Description": "is ${One}", "Parameters": {"Note": {"Type": "String", "Default": "${One}"}}}
    body = json.dumps(inner | {"Resources": {"Topic": {"Type": "AWS::SNS::Topic"}}})
    settings = {"Description": {"Fn::Sub": "is ${Two}"}, "ExecutionRoleName": {"Ref": "Two"}}
    before = server.commit()
    stack = deploy(fleet(group(targets[0]), TemplateBody={"Fn::Sub": body}, **settings), Parameters=parameters)
    shown = server.run("diff", str(before)) + str(server.http("GET", "/_cumulog/ui"))
    assert (stack["StackStatus"], "Settings.description" in shown, "Zq7" in shown) == ("CREATE_COMPLETE", True, False)


def test_cloud_control_does_not_part_a_set_from_its_stack(aws, cfn, deploy, targets):
    deploy(fleet(group(targets[0])))
    identifier = cfn.describe_stack_set(StackSetName="fleet")["StackSet"]["StackSetId"]
    with refused("UnsupportedActionException"):
        aws("cloudcontrol").delete_resource(TypeName="AWS::CloudFormation::StackSet", Identifier=identifier)
    cfn.delete_stack(StackName="app")
    assert cfn.list_stack_sets(Status="ACTIVE")["Summaries"] == []


def test_a_rollback_takes_back_new_settings(cfn, deploy):
    failing = {"Last": {"Type": "AWS::SQS::Queue", "DependsOn": "Fleet", "Properties": {"QueueName": "not.fifo"}}}
    deploy(fleet())
    before = cfn.describe_stack_set(StackSetName="fleet")["StackSet"]
    stack = deploy(fleet(Description="new", ExecutionRoleName="other") | failing)
    assert stack["StackStatus"] == "UPDATE_ROLLBACK_COMPLETE"
    assert cfn.describe_stack_set(StackSetName="fleet")["StackSet"] == before


def test_a_stacks_secret_stays_masked_when_the_api_keeps_it(server, cfn, deploy):
    position, secret = str(server.commit()), {"Type": "String", "NoEcho": True, "Default": "swordfishsteak"}
    deploy(fleet(Parameters=value({"Ref": "Word"})), Parameters={"Word": secret})
    kept = [{"ParameterKey": "Value", "UsePreviousValue": True}]
    cfn.update_stack_set(StackSetName="fleet", UsePreviousTemplate=True, Parameters=kept)
    assert cfn.describe_stack_set(StackSetName="fleet")["StackSet"]["Parameters"][0]["ParameterValue"] == "****"
    assert "swordfishsteak" not in server.run("diff", position)


def test_a_further_region_costs_no_instance_in_the_others(server, account, deploy):
    org = Organization(server, account)
    targets = {"OrganizationalUnitIds": [org.dev], "AccountFilterType": "INTERSECTION"}
    deploy(fleet(group(org.trial, **targets), **AUTOMATIC))
    later = org.account("later", org.dev)
    deploy(fleet(group(org.trial, regions=[EAST, WEST], **targets), **AUTOMATIC))
    found = {(it["Account"], it["Region"]) for it in org.instances()}
    assert found == {(org.trial, EAST), (org.trial, WEST), (later, EAST)}
