"""Modules in templates."""

import json
from pathlib import Path

import pytest
from conftest import refused
from stacks import outputs_of

QUEUES, OUTER = "Acme::Shop::Queues::MODULE", "Acme::Shop::Outer::MODULE"
# As an editor on Windows saves it.
FRAGMENT = "\ufeff" + Path(__file__).with_name("module_fragment.yaml").read_text().replace("\n", "\r\n")
TOPIC = {"Type": "AWS::SNS::Topic"}


def module(type_name=QUEUES, **properties):
    return {"Type": type_name, "Properties": {"Name": "jobs"} | properties}


def resources_of(cfn):
    listed = cfn.list_stack_resources(StackName="app")["StackResourceSummaries"]
    return {it["LogicalResourceId"]: it.get("ModuleInfo") for it in listed}


def test_a_module_becomes_its_resources(registry):
    cfn, info = registry.cfn, {"TypeHierarchy": QUEUES, "LogicalIdHierarchy": "Jobs"}
    body = f"""
Parameters: {{Name: {{Type: String, Default: outer}}}}
Resources:
  Jobs: {{Type: {QUEUES}, Properties: {{Name: !Sub '${{Name}}-jobs'}}}}
  Topic: {{Type: AWS::SNS::Topic, DependsOn: Jobs, Properties: {{DisplayName: !GetAtt Jobs.Main.QueueName}}}}
Outputs:
  Dotted: {{Value: !Ref Jobs.Main}}
  Joined: {{Value: !Ref JobsMain}}
  Inside: {{Value: !Sub '${{Jobs.Main.QueueName}}'}}
"""
    with refused("ValidationError") as caught:
        cfn.create_stack(StackName="app", TemplateBody=body)
    caught.match(rf"Unrecognized resource types: \[{QUEUES}\]")
    registry.module(QUEUES, FRAGMENT)
    assert "Capabilities" not in cfn.validate_template(TemplateBody=body)
    cfn.create_stack(StackName="app", TemplateBody=body)
    shown, name = outputs_of(cfn.describe_stacks()["Stacks"][0]), "outer-jobs-b-us-east-1"
    assert shown["Dotted"] == shown["Joined"]
    assert (shown["Inside"], shown["JobsName"]) == (name, name + " ${Name}")
    assert resources_of(cfn) == {"JobsMain": info, "Topic": None}
    main = {"StackName": "app", "LogicalResourceId": "JobsMain"}
    assert cfn.describe_stack_resource(**main)["StackResourceDetail"]["ModuleInfo"] == info
    assert cfn.detect_stack_resource_drift(**main)["StackResourceDrift"]["ModuleInfo"] == info
    assert cfn.get_template(StackName="app", TemplateStage="Original")["TemplateBody"] == body
    assert "JobsMain" in cfn.get_template(StackName="app", TemplateStage="Processed")["TemplateBody"]["Resources"]


def test_a_module_hands_down_its_condition_policies_and_dependencies(registry, deploy):
    registry.module(QUEUES, FRAGMENT)
    resources = {
        "After": TOPIC | {"DependsOn": "Jobs"},
        "Jobs": module(Stage="live") | {"Condition": "Yes", "DependsOn": "First", "DeletionPolicy": "Retain"},
        "Off": module(Stage="live") | {"Condition": "No"},
        "First": TOPIC,
    }
    stack = deploy(resources, Conditions={"Yes": {"Fn::Equals": [1, 1]}, "No": {"Fn::Equals": [1, 2]}})
    assert list(outputs_of(stack)) == ["JobsName"]
    registry.cfn.delete_stack(StackName="app")
    events = registry.cfn.describe_stack_events(StackName=stack["StackId"])["StackEvents"][::-1]

    def with_status(status):
        return [event["LogicalResourceId"] for event in events if event["ResourceStatus"] == status]

    assert with_status("CREATE_COMPLETE") == ["First", "JobsDead", "JobsMain", "After", "app"]
    assert with_status("DELETE_SKIPPED") == ["JobsMain"]


def test_modules_nest_three_deep_and_follow_transforms(registry, deploy):
    registry.module(QUEUES, FRAGMENT)
    inner = {"Inner": module(Name={"Ref": "Name"}), "Note": TOPIC | {"Metadata": {"Queue": {"Ref": "Inner.Main"}}}}
    registry.module(OUTER, json.dumps({"Parameters": {"Name": {"Type": "String"}}, "Resources": inner}))
    name = {"Name": {"Value": {"Fn::GetAtt": ["Top.Inner.Main", "QueueName"]}}}
    stack = deploy({"Top": module(OUTER, Name="deep")}, Outputs=name, Transform="AWS::LanguageExtensions")
    assert outputs_of(stack)["Name"] == "deep-b-us-east-1"
    info = {"TypeHierarchy": f"{QUEUES}/{OUTER}", "LogicalIdHierarchy": "Inner/Top"}
    assert resources_of(registry.cfn)["TopInnerMain"] == info

    loop = "Acme::Shop::Loop::MODULE"
    registry.module(loop, json.dumps({"Resources": {"Again": {"Type": loop}}}))
    with refused("ValidationError") as caught:
        deploy({"Top": {"Type": loop}})
    caught.match("nested more than 3 deep")


def test_a_new_default_version_changes_the_same_template(registry, deploy):
    cfn, change = registry.cfn, {"StackName": "app", "ChangeSetName": "change"}
    registry.module(QUEUES, FRAGMENT)
    deploy({"Jobs": module()})
    role = {"Type": "AWS::IAM::User"}
    cfn.set_type_default_version(Arn=registry.module(QUEUES, json.dumps({"Resources": {"User": role}})))
    body = json.dumps({"Resources": {"Jobs": module()}})
    with refused("InsufficientCapabilitiesException"):
        cfn.update_stack(StackName="app", TemplateBody=body)
    cfn.create_change_set(**change, TemplateBody=body, Capabilities=["CAPABILITY_IAM"])
    changes = [it["ResourceChange"] for it in cfn.describe_change_set(**change)["Changes"]]
    found = {(it["Action"], it["LogicalResourceId"], it["ModuleInfo"]["LogicalIdHierarchy"]) for it in changes}
    assert found == {("Add", "JobsUser", "Jobs"), ("Remove", "JobsMain", "Jobs")}
    cfn.execute_change_set(**change)
    assert list(resources_of(cfn)) == ["JobsUser"]


@pytest.mark.parametrize(
    ("resources", "problem"),
    [
        ({"Jobs": {"Type": QUEUES}}, "needs a value for its parameter Name"),
        ({"Jobs": module(), "JobsMain": TOPIC}, "adds JobsMain to Resources"),
        ({"Jobs": module() | {"CreationPolicy": {}}}, "CreationPolicy cannot be specified"),
        ({"Jobs": module() | {"Condition": ["IsLive"]}}, "Condition member must be a string"),
        ({"Jobs": module() | {"DependsOn": {"Ref": "Topic"}}, "Topic": TOPIC}, "DependsOn must be"),
        ({"Jobs": module(), "Topic": TOPIC | {"DependsOn": ["Jobs", {"Ref": "Jobs"}]}}, "DependsOn must be"),
        ({"Jobs": module() | {"DeletePolicy": "Retain"}}, "Invalid template resource property 'DeletePolicy'"),
        ({"Jobs": module() | {"Properties": "jobs"}}, "must be an object of values"),
        ({"Jobs": module() | {"Properties": {"Fn::If": ["IsLive", {}, {}]}}}, "must be an object of values"),
        ({"Jobs": module(), "Topic": TOPIC | {"Metadata": {"Queue": {"Ref": "Jobs.Absent"}}}}, "Unresolved"),
    ],
)
def test_a_misused_module_is_refused(registry, deploy, resources, problem):
    registry.module(QUEUES, FRAGMENT)
    with refused("ValidationError") as caught:
        deploy(resources)
    caught.match(problem)


def test_values_that_nest_deeper_in_each_module_are_refused(registry, deploy):
    names, deep = [f"Acme::Shop::Level{level}::MODULE" for level in range(3)], {"Ref": "Name"}
    for _ in range(120):
        deep = [deep]
    for name, inner in zip(names, ["AWS::SNS::Topic", *names], strict=False):
        fragment = {"Parameters": {"Name": {"Type": "String"}}, "Resources": {"It": module(inner, Name=deep)}}
        registry.module(name, json.dumps(fragment))
    with refused("ValidationError") as caught:
        deploy({"Top": module(names[-1], Name=deep)})
    caught.match("deep")


def test_modules_that_multiply_are_refused(registry, deploy):
    names = [f"Acme::Shop::Level{level}::MODULE" for level in range(3)]
    for name, inner in zip(names, ["AWS::SNS::Topic", *names], strict=False):
        registry.module(name, json.dumps({"Resources": {f"R{number}x": {"Type": inner} for number in range(400)}}))
    with refused("ValidationError") as caught:
        deploy({"Top": {"Type": names[-1]}})
    caught.match("units of work")


@pytest.mark.parametrize(
    ("fragment", "problem"),
    [
        ("Resources: {}", "must have Resources"),
        ("Resources: {It: {Type: AWS::CloudFormation::Stack}}", "cannot use AWS::CloudFormation::Stack"),
        ("Resources: {It: {Type: AWS::SNS::Topic, Properties: {TopicName: !ImportValue a}}}", "Fn::ImportValue"),
        ("Resources: {It: {Type: AWS::SNS::Topic}}\nOutputs: {It: {Value: a, Export: {Name: a}}}", "Export"),
        ("Resources: {It: {Type: AWS::SNS::Topic}}\nOutputs: [It]", "Outputs must be an object"),
    ],
)
def test_a_bad_fragment_fails_its_registration(registry, fragment, problem):
    registration = registry.register("MODULE", QUEUES, {"fragments/sample.yml": fragment})
    assert registration["ProgressStatus"] == "FAILED"
    assert problem in registration["Description"]


@pytest.mark.parametrize(
    ("name", "no_echo", "given"), [("Word", True, {}), ("Word", "true", {"Word": "Gv2Nb"}), ("DbPassword", False, {})]
)
def test_a_modules_secret_parameter_stays_masked(server, registry, deploy, name, no_echo, given):
    parameters = {name: {"Type": "String", "NoEcho": no_echo, "Default": "Hd8Qe"}}
    topic = TOPIC | {"Properties": {"DisplayName": {"Fn::Sub": f"is ${{{name}}}"}}}
    registry.module(QUEUES, json.dumps({"Parameters": parameters, "Resources": {"Topic": topic}}))
    before = server.commit()
    assert deploy({"News": module(**given)})["StackStatus"] == "CREATE_COMPLETE"
    shown = server.run("diff", str(before))
    assert ("DisplayName" in shown, "Hd8Qe" in shown, "Gv2Nb" in shown) == (True, False, False)
