"""Resources whose ids change where no replacement is kept: those that are deleted first, and job definitions."""

import json

import pytest
from stacks import outputs_of

ASSOCIATION = "AWS::EC2::SubnetRouteTableAssociation"
FAILING = {"Last": {"Type": "AWS::SQS::Queue", "DependsOn": "Note", "Properties": {"QueueName": "not.fifo"}}}
OUTPUTS = {"Id": {"Value": {"Ref": "It"}}, "Noted": {"Value": {"Fn::GetAtt": ["Note", "Value"]}}}
NOTE = {"Note": {"Type": "AWS::SSM::Parameter", "Properties": {"Type": "String", "Value": {"Ref": "It"}}}}


def association(table):
    return {"It": {"Type": ASSOCIATION, "Properties": {"SubnetId": "subnet-12345678", "RouteTableId": table}}} | NOTE


def job(image):
    container = {"Image": image, "Vcpus": 1, "Memory": 512}
    properties = {"JobDefinitionName": "resize", "Type": "container", "ContainerProperties": container}
    return {"It": {"Type": "AWS::Batch::JobDefinition", "Properties": properties}} | NOTE


def physical_id(cfn, logical_id="It"):
    described = cfn.describe_stack_resource(StackName="app", LogicalResourceId=logical_id)
    return described["StackResourceDetail"]["PhysicalResourceId"]


def outputs(cfn):
    return {it["OutputValue"] for it in cfn.describe_stacks(StackName="app")["Stacks"][0]["Outputs"]}


def associations(aws):
    listed = aws("cloudcontrol").list_resources(TypeName=ASSOCIATION)["ResourceDescriptions"]
    return {it["Identifier"]: json.loads(it["Properties"])["RouteTableId"] for it in listed}


def test_a_rollback_makes_again_what_was_deleted_first(aws, cfn, deploy):
    named = {"Named": {"Type": "AWS::SNS::Topic", "Properties": {"TopicName": {"Ref": "It"}}}}
    deploy(association("rtb-11111111") | named, Outputs=OUTPUTS)
    first = physical_id(cfn)
    assert deploy(association("rtb-22222222") | named | FAILING)["StackStatus"] == "UPDATE_ROLLBACK_COMPLETE"
    remade = physical_id(cfn)
    assert remade != first and associations(aws) == {remade: "rtb-11111111"}
    assert outputs(cfn) == {remade} and physical_id(cfn, "Named").endswith(remade)
    assert len(aws("cloudcontrol").list_resources(TypeName="AWS::SNS::Topic")["ResourceDescriptions"]) == 1
    body = json.dumps({"Resources": association("rtb-11111111") | named, "Outputs": OUTPUTS})
    with pytest.raises(cfn.exceptions.ClientError, match="No updates"):
        cfn.update_stack(StackName="app", TemplateBody=body)


def test_a_rollback_hands_on_no_drift_with_the_new_id(aws, cfn, deploy):
    drifting = {"Fn::GetAtt": ["Setting", "Value"]}
    setting = {"Type": "AWS::SSM::Parameter", "Properties": {"Name": "setting", "Type": "String", "Value": "deployed"}}
    reader = {"DisplayName": drifting, "Tags": [{"Key": "of", "Value": {"Ref": "It"}}]}
    others = {"Setting": setting, "Reader": {"Type": "AWS::SNS::Topic", "DependsOn": "Note", "Properties": reader}}
    aws("ssm").put_parameter(Name="export", Value="first", Type="String")
    exported = {"Value": {"Ref": "It"}, "Export": {"Name": "{{resolve:ssm:export}}"}}
    deploy(association("rtb-11111111") | others, Outputs={"Id": exported, "Read": {"Value": drifting}})
    first = physical_id(cfn)
    for name in ("setting", "export"):
        aws("ssm").put_parameter(Name=name, Value="drifted", Overwrite=True)
    failing = {"Last": FAILING["Last"] | {"DependsOn": "It"}}
    stack = deploy(association("rtb-22222222") | others | failing)
    remade = physical_id(cfn)
    assert stack["StackStatus"] == "UPDATE_ROLLBACK_COMPLETE" and remade != first
    assert outputs_of(stack) == {"Id": remade, "Read": "deployed"}
    assert [(it["Name"], it["Value"]) for it in cfn.list_exports()["Exports"]] == [("first", remade)]
    topic = aws("cloudcontrol").get_resource(TypeName="AWS::SNS::Topic", Identifier=physical_id(cfn, "Reader"))
    properties = json.loads(topic["ResourceDescription"]["Properties"])
    assert (properties["DisplayName"], properties["Tags"]) == ("deployed", [{"Key": "of", "Value": remade}])


@pytest.mark.parametrize("failing_after", ["It", "Tagged"])
def test_metadata_rolls_back_to_the_new_id(cfn, deploy, failing_after):
    tagged = {"Tagged": {"Type": "AWS::SNS::Topic", "DependsOn": "Note", "Metadata": {"Of": {"Ref": "It"}}}}
    deploy(association("rtb-11111111") | tagged)
    topic, failing = physical_id(cfn, "Tagged"), {"Last": FAILING["Last"] | {"DependsOn": failing_after}}
    assert deploy(association("rtb-22222222") | tagged | failing)["StackStatus"] == "UPDATE_ROLLBACK_COMPLETE"
    detail = cfn.describe_stack_resource(StackName="app", LogicalResourceId="Tagged")["StackResourceDetail"]
    assert (json.loads(detail["Metadata"]), detail["PhysicalResourceId"]) == ({"Of": physical_id(cfn)}, topic)
    with pytest.raises(cfn.exceptions.ClientError, match="No updates"):
        cfn.update_stack(StackName="app", TemplateBody=json.dumps({"Resources": association("rtb-11111111") | tagged}))


def test_the_old_resource_is_gone_while_the_update_runs(server, account, aws, cfn, deploy):
    deploy(association("rtb-11111111"), Outputs=OUTPUTS)
    server.run("fault", "add", "--account", account, "--resource", "It", "--on", "update", "--delay", "1d", "--times=1")
    deploy(association("rtb-22222222"), Outputs=OUTPUTS)
    assert list(associations(aws).values()) == ["rtb-22222222"]
    cfn.cancel_update_stack(StackName="app")
    assert associations(aws) == {physical_id(cfn): "rtb-11111111"} and outputs(cfn) == {physical_id(cfn)}


@pytest.mark.parametrize("skipped", [[], ["Note"]])
def test_a_continued_rollback_does_not_make_it_a_third_time(server, account, aws, cfn, deploy, skipped):
    deploy(association("rtb-11111111"), Outputs=OUTPUTS)
    server.run("fault", "add", "--account", account, "--resource", "Note", "--on", "update", "--times", "2")
    assert deploy(association("rtb-22222222"))["StackStatus"] == "UPDATE_ROLLBACK_FAILED"
    remade = physical_id(cfn)
    cfn.continue_update_rollback(StackName="app", ResourcesToSkip=skipped)
    assert cfn.describe_stacks(StackName="app")["Stacks"][0]["StackStatus"] == "UPDATE_ROLLBACK_COMPLETE"
    assert associations(aws) == {remade: "rtb-11111111"} and len(outputs(cfn)) == 1 + len(skipped)


def test_a_replacement_that_cannot_be_created_leaves_nothing_until_the_rollback(aws, cfn, deploy):
    deploy(association("rtb-11111111"), Outputs=OUTPUTS)
    first, body = physical_id(cfn), json.dumps({"Resources": association(["no", "text"])})
    cfn.update_stack(StackName="app", TemplateBody=body, DisableValidation=True)
    assert physical_id(cfn) != first and associations(aws) == {physical_id(cfn): "rtb-11111111"}


def test_a_job_definitions_id_is_its_latest_revision(start):
    server = start()
    cfn = server.client("cloudformation")
    cfn.create_stack(StackName="app", TemplateBody=json.dumps({"Resources": job("one"), "Outputs": OUTPUTS}))
    position = str(server.commit())
    cfn.update_stack(StackName="app", TemplateBody=json.dumps({"Resources": job("two"), "Outputs": OUTPUTS}))
    assert physical_id(cfn).endswith("/resize:2") and outputs(cfn) == {physical_id(cfn)}
    server.run("check", position, "--fail-on", "replacement,deletion")
    cfn.update_stack(StackName="app", TemplateBody=json.dumps({"Resources": job("three") | FAILING}))
    assert physical_id(cfn).endswith("/resize:4") and outputs(cfn) == {physical_id(cfn)}


def test_a_rollback_keeps_what_it_replaces_if_the_policy_says_so(aws, deploy):
    named = {"Type": "AWS::SNS::Topic", "UpdateReplacePolicy": "Retain", "Properties": {"TopicName": {"Ref": "It"}}}
    last = {"Last": FAILING["Last"] | {"DependsOn": "Named"}}
    cfn, control = aws("cloudformation"), aws("cloudcontrol")
    deploy(association("rtb-11111111") | {"Named": named})
    first = physical_id(cfn, "Named")
    assert deploy(association("rtb-22222222") | {"Named": named} | last)["StackStatus"] == "UPDATE_ROLLBACK_COMPLETE"
    topics = control.list_resources(TypeName="AWS::SNS::Topic")["ResourceDescriptions"]
    assert sorted(it["Identifier"] for it in topics) == sorted([first, physical_id(cfn, "Named")])


def test_a_rolled_back_revert_hands_on_the_new_id(cfn, deploy):
    deploy(association("rtb-11111111"), Outputs=OUTPUTS)
    change_set = {"StackName": "app", "ChangeSetName": "revert"}
    body = json.dumps({"Resources": association("rtb-22222222") | FAILING})
    cfn.create_change_set(**change_set, TemplateBody=body, DeploymentMode="REVERT_DRIFT")
    cfn.execute_change_set(**change_set)
    assert cfn.describe_stacks(StackName="app")["Stacks"][0]["StackStatus"] == "UPDATE_ROLLBACK_COMPLETE"
    assert outputs(cfn) == {physical_id(cfn)}


def test_only_an_export_that_is_in_use_keeps_the_dead_id(cfn, deploy):
    published = OUTPUTS | {"Shared": {"Value": {"Ref": "It"}, "Export": {"Name": "shared"}}}
    deploy(association("rtb-11111111"), Outputs=published)
    first, user = physical_id(cfn), {"Type": "AWS::SNS::Topic", "Metadata": {"Id": {"Fn::ImportValue": "shared"}}}
    cfn.create_stack(StackName="user", TemplateBody=json.dumps({"Resources": {"User": user}}))
    stack = deploy(association("rtb-22222222"), Outputs=published)
    assert stack["StackStatus"] == "UPDATE_ROLLBACK_COMPLETE"
    shown = outputs_of(stack)
    assert shown == {"Id": physical_id(cfn), "Noted": physical_id(cfn), "Shared": first}


def test_a_change_set_lists_what_reads_a_new_revision(cfn, deploy):
    deploy(job("one"))
    made = cfn.create_change_set(
        StackName="app", ChangeSetName="next", TemplateBody=json.dumps({"Resources": job("two")})
    )
    changes = cfn.describe_change_set(ChangeSetName=made["Id"])["Changes"]
    assert [it["ResourceChange"]["LogicalResourceId"] for it in changes] == ["It", "Note"]


def test_a_template_that_has_caught_up_with_a_revision_takes_its_id(aws, cfn, deploy):
    deploy(job("one"), Outputs=OUTPUTS)
    patch = json.dumps([{"op": "replace", "path": "/ContainerProperties/Image", "value": "two"}])
    aws("cloudcontrol").update_resource(TypeName="AWS::Batch::JobDefinition", Identifier="resize", PatchDocument=patch)
    change_set = {"StackName": "app", "ChangeSetName": "revert"}
    body = json.dumps({"Resources": job("two"), "Outputs": OUTPUTS})
    cfn.create_change_set(**change_set, TemplateBody=body, DeploymentMode="REVERT_DRIFT")
    cfn.execute_change_set(**change_set)
    assert physical_id(cfn).endswith("/resize:2") and outputs(cfn) == {physical_id(cfn)}


def nested(aws, bucket, name, resources, value, outputs):
    """A nested stack that is given `value` as its parameter `It`, so that it can read that as it would the resource."""
    body = {"Parameters": {"It": {"Type": "String"}}, "Resources": resources, "Outputs": outputs}
    aws("s3").put_object(Bucket=bucket, Key=name, Body=json.dumps(body))
    properties = {"TemplateURL": f"https://{bucket}.s3.amazonaws.com/{name}", "Parameters": {"It": value}}
    return {"Type": "AWS::CloudFormation::Stack", "Properties": properties}


@pytest.mark.parametrize("failing", ["before the child", "in the grandchild", "after the child", "in the rollback too"])
def test_nested_stacks_roll_back_to_the_new_id(server, account, aws, cfn, deploy, failing):
    bucket = f"renewal-{account}"
    aws("s3").create_bucket(Bucket=bucket)

    def tree(table, inner=None, gate=None, last=None):
        grandchild = nested(aws, bucket, f"grandchild-{table}", NOTE | (inner or {}), {"Ref": "It"}, OUTPUTS)
        passed = {"Noted": {"Value": {"Fn::GetAtt": ["Grandchild", "Outputs.Noted"]}}}
        child = nested(aws, bucket, f"child-{table}", {"Grandchild": grandchild}, {"Ref": "It"}, passed)
        noted = {"Type": "String", "Value": {"Fn::GetAtt": ["Child", "Outputs.Noted"]}}
        resources = association(table) | {"Note": NOTE["Note"] | {"Properties": noted}} | (last or {})
        return resources | {"Child": child | ({"DependsOn": "Gate"} if gate else {})} | (gate or {})

    deploy(tree("rtb-11111111"), Outputs=OUTPUTS)
    first = physical_id(cfn)
    if failing == "in the rollback too":
        server.run("fault", "add", "--account", account, "--resource", "Note", "--on", "update", "--times", "2")
    mistake = {
        "before the child": {"gate": {"Gate": FAILING["Last"] | {"DependsOn": "It"}}},
        "in the grandchild": {"inner": FAILING},
        "after the child": {"last": FAILING},
        "in the rollback too": {},
    }[failing]
    status = deploy(tree("rtb-22222222", **mistake), Outputs=OUTPUTS)["StackStatus"]
    if failing == "in the rollback too":
        assert status == "UPDATE_ROLLBACK_FAILED"
        cfn.continue_update_rollback(StackName="app")

    stacks, remade = cfn.describe_stacks()["Stacks"], physical_id(cfn)
    assert remade != first and [it["StackStatus"] for it in stacks] == ["UPDATE_ROLLBACK_COMPLETE"] * 3
    assert [it["ParameterValue"] for stack in stacks for it in stack.get("Parameters", [])] == [remade] * 2
    assert {it["OutputValue"] for stack in stacks for it in stack["Outputs"]} == {remade}
    names = [it["Name"] for it in aws("ssm").describe_parameters()["Parameters"]]
    assert [it["Value"] for it in aws("ssm").get_parameters(Names=names)["Parameters"]] == [remade] * 2


def with_reader(aws, account, table):
    """The association, and after a gate that the second table does not pass, a nested stack that reads its id."""
    aws("s3").create_bucket(Bucket=f"renewal-{account}")
    child = nested(aws, f"renewal-{account}", "reader", NOTE, {"Ref": "It"}, {})
    gate = {"Type": "AWS::SQS::Queue", "DependsOn": "It"} | ({"Properties": {"QueueName": "a b"}} if table == 2 else {})
    return {"It": association(f"rtb-{str(table) * 8}")["It"], "Gate": gate, "Child": child | {"DependsOn": "Gate"}}


def test_a_nested_resource_that_cannot_take_the_new_id_can_be_skipped(server, account, aws, cfn, deploy):
    deploy(with_reader(aws, account, 1))
    server.run("fault", "add", "--account", account, "--resource", "Note", "--on", "update")
    assert deploy(with_reader(aws, account, 2))["StackStatus"] == "UPDATE_ROLLBACK_FAILED"
    cfn.continue_update_rollback(StackName="app", ResourcesToSkip=["Child.Note"])
    assert [it["StackStatus"] for it in cfn.describe_stacks()["Stacks"]] == ["UPDATE_ROLLBACK_COMPLETE"] * 2


def test_a_rollback_to_a_new_id_is_no_part_of_the_nested_stacks_creation(account, aws, cfn, deploy):
    deploy(with_reader(aws, account, 1))
    deploy(with_reader(aws, account, 2))
    child = cfn.describe_stacks(StackName=physical_id(cfn, "Child"))["Stacks"][0]
    assert [it["OperationType"] for it in child["LastOperations"]] == ["ROLLBACK", "UPDATE_STACK"]


def test_a_dynamic_reference_beside_a_new_id_keeps_its_value(aws, cfn, deploy):
    tags = [{"Key": "of", "Value": {"Ref": "It"}}]
    named = {"Named": {"Type": "AWS::SNS::Topic", "Properties": {"TopicName": "{{resolve:ssm:/name}}", "Tags": tags}}}
    aws("ssm").put_parameter(Name="/name", Value="one", Type="String")
    deploy(association("rtb-11111111") | named)
    aws("ssm").put_parameter(Name="/name", Value="two", Overwrite=True)
    assert deploy(association("rtb-22222222") | named | FAILING)["StackStatus"] == "UPDATE_ROLLBACK_COMPLETE"
    topic = aws("cloudcontrol").get_resource(TypeName="AWS::SNS::Topic", Identifier=physical_id(cfn, "Named"))
    held = json.loads(topic["ResourceDescription"]["Properties"])
    assert (held["TopicName"], held["Tags"][0]["Value"]) == ("one", physical_id(cfn))
