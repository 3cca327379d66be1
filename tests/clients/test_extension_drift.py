"""Changes through the API to the types and stack sets that a template declares."""

import json

from conftest import ACCOUNTS
from organization import NOTE, Organization, value, values
from packages import HOOK, SCHEMA, WIDGET
from stacks import own

ROLE = "arn:aws:iam::000000000000:role/hooks"


def configuration(**settings):
    usual = {"HookInvocationStatus": "ENABLED", "FailureMode": "FAIL", "TargetOperations": ["CLOUD_CONTROL"]}
    return json.dumps({"CloudFormationConfiguration": {"HookConfiguration": usual | settings}})


def drifted(cfn):
    """Gives the top-level properties that differ, and the resources that are gone."""
    cfn.detect_stack_drift(StackName="app")
    drifts = cfn.describe_stack_resource_drifts(StackName="app")["StackResourceDrifts"]
    gone = {it["LogicalResourceId"] for it in drifts if it["StackResourceDriftStatus"] == "DELETED"}
    return gone | {found["PropertyPath"].split("/")[1] for it in drifts for found in it.get("PropertyDifferences", [])}


def revert(cfn):
    request = {"StackName": "app", "ChangeSetName": "revert"}
    cfn.create_change_set(**request, UsePreviousTemplate=True, DeploymentMode="REVERT_DRIFT")
    cfn.execute_change_set(**request)
    assert cfn.describe_stacks(StackName="app")["Stacks"][0]["StackStatus"] == "UPDATE_COMPLETE"
    assert drifted(cfn) == set()


def settings_of(cfn, name):
    described = cfn.batch_describe_type_configurations(
        TypeConfigurationIdentifiers=[{"Type": "HOOK", "TypeName": name}]
    )
    whole = json.loads(described["TypeConfigurations"][0]["Configuration"])
    return whole["CloudFormationConfiguration"]["HookConfiguration"]


def test_a_new_configuration_of_a_guard_hook(aws, deploy):
    cfn, name = aws("cloudformation"), "Team::Policy::Queues"
    settings = {"HookStatus": "ENABLED", "FailureMode": "FAIL", "TargetOperations": ["CLOUD_CONTROL"]}
    location = {"Uri": "s3://policies/one.guard"}
    deploy({"Hook": own("GuardHook", Alias=name, ExecutionRole=ROLE, RuleLocation=location, **settings)})
    same = configuration(Properties={"ruleLocation": {"uri": location["Uri"]}})
    cfn.set_type_configuration(Type="HOOK", TypeName=name, Configuration=same)
    assert drifted(cfn) == set()
    other = configuration(HookInvocationStatus="DISABLED", Properties={"ruleLocation": "s3://policies/two.guard"})
    cfn.set_type_configuration(Type="HOOK", TypeName=name, Configuration=other)
    assert drifted(cfn) == {"HookStatus", "RuleLocation"}
    revert(cfn)
    assert settings_of(cfn, name)["HookInvocationStatus"] == "ENABLED"
    guard = {"Type": "HOOK", "TypeName": "AWS::Hooks::GuardHook", "PublisherId": "aws-hooks"}
    cfn.activate_type(**guard, TypeNameAlias=name, ExecutionRoleArn=f"{ROLE}2")
    assert drifted(cfn) == {"ExecutionRole"}


def test_a_new_configuration_of_a_registered_hook(server, registry, deploy):
    cfn = registry.cfn
    registry.hook()
    deploy({"Config": own("HookTypeConfig", TypeName=HOOK, Configuration=configuration())})
    position = str(server.commit())
    cfn.set_type_configuration(Type="HOOK", TypeName=HOOK, Configuration=configuration(Properties={"Limit": 9876543}))
    assert drifted(cfn) == {"Configuration"}
    assert "9876543" not in server.run("diff", position) + server.run("log", "--after", position, "--json")
    revert(cfn)
    assert "Properties" not in settings_of(cfn, HOOK)


def test_a_new_default_version_and_a_new_policy(server, account, registry, deploy):
    cfn, first, second = registry.cfn, registry.widget(), registry.widget(description=SCHEMA["description"] * 2)
    Organization(server, account)
    arn = first.rsplit("/", 1)[0]

    def policy(user):
        allowed = {"Effect": "Allow", "Action": "cloudformation:DescribeType", "Resource": arn}
        return {"Version": "2012-10-17", "Statement": [allowed | {"Principal": {"AWS": user}}]}

    shared = own("TypePolicy", TypeArn=arn, PolicyDocument=policy("111111111111"))
    deploy({"Default": own("ResourceDefaultVersion", TypeVersionArn=first), "Shared": shared})
    cfn.set_type_default_version(Arn=second)
    cfn.put_type_policy(Type="RESOURCE", TypeName=WIDGET, PolicyDocument=json.dumps(policy("222222222222")))
    assert drifted(cfn) == {"TypeVersionArn", "PolicyDocument"}
    revert(cfn)
    assert cfn.describe_type(Arn=arn)["DefaultVersionId"] == "00000001"
    cfn.delete_type_policy(Type="RESOURCE", TypeName=WIDGET)
    assert drifted(cfn) == {"Shared"}


def test_an_update_of_a_declared_stack_set(server, aws, deploy):
    cfn, target = aws("cloudformation"), next(ACCOUNTS)
    groups = [{"DeploymentTargets": {"Accounts": [target]}, "Regions": ["us-east-1"]}]
    given = {"TemplateBody": NOTE, "Description": "ours", "Parameters": value("one"), "StackInstancesGroup": groups}
    deploy({"Fleet": own("StackSet", StackSetName="fleet", PermissionModel="SELF_MANAGED", **given)})
    cfn.update_stack_set(StackSetName="fleet", UsePreviousTemplate=True, Parameters=value("one"))
    assert drifted(cfn) == set()
    cfn.update_stack_set(
        StackSetName="fleet",
        TemplateBody=NOTE.replace("[a-z]+", "[a-z]*"),
        Description="theirs",
        Parameters=value("two"),
    )
    assert (drifted(cfn), values(server, target)) == ({"TemplateBody", "Description", "Parameters"}, ["two"])
    revert(cfn)
    assert values(server, target) == ["one"]
    assert cfn.describe_stack_set(StackSetName="fleet")["StackSet"]["Description"] == "ours"
