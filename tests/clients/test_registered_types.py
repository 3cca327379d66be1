"""Resources of a registered type, and the resource types that change the registry."""

import json

import pytest
from conftest import refused
from packages import HANDLERS, HOOK, HOOK_SCHEMA, SCHEMA, WIDGET, Registry
from stacks import outputs_of, own

NAMED = {"Type": "RESOURCE", "TypeName": WIDGET}


def widget(**properties):
    return {"It": {"Type": WIDGET, "Properties": {"Size": "S"} | properties}}


def outputs(**values):
    return {"Outputs": {key: {"Value": value} for key, value in values.items()}}


def test_a_resource_follows_its_schema(registry, deploy, aws, account):
    with refused("ValidationError") as caught:
        deploy(widget())
    caught.match("Unrecognized resource types")
    registry.widget()
    shown = outputs(Id={"Ref": "It"}, Arn={"Fn::GetAtt": "It.Arn"}, Port={"Fn::GetAtt": "It.Endpoint.port"})
    first = outputs_of(deploy(widget(Name="one", Token="hidden", Part={"Count": 2}), **shown))
    assert first["Id"] == "one"
    assert first["Arn"].startswith(f"arn:aws:shop:us-east-1:{account}:")
    assert first["Port"].isdigit()
    model = aws("cloudcontrol").get_resource(TypeName=WIDGET, Identifier="one")["ResourceDescription"]["Properties"]
    expected = {"Name": "one", "Size": "S", "Part": {"Count": 2}, "Arn": first["Arn"]}
    assert json.loads(model) == expected | {"Endpoint": {"port": int(first["Port"])}}

    assert outputs_of(deploy(widget(Name="one", Size="L"), **shown)) == first
    assert deploy(widget(Name="one", Zone="a"), **shown)["StackStatus"] == "UPDATE_ROLLBACK_COMPLETE"
    assert "custom-named resource" in registry.reasons()
    generated = outputs_of(deploy(widget(), **shown))
    assert generated["Id"].startswith("app-It-")
    assert generated["Arn"] != first["Arn"]


@pytest.mark.parametrize(
    ("properties", "problem"),
    [
        ({"Size": "M"}, "Size"),
        ({"Name": "UPPER"}, "pattern"),
        ({"Colour": "red"}, "Colour"),
        ({"Part": {"Inner": {"Count": 0}}}, "Part/Inner/Count"),
        ({"Part": {"Count": "many"}}, "Integer"),
    ],
)
def test_a_resource_that_breaks_its_schema_fails(registry, properties, problem):
    registry.widget()
    body = json.dumps({"Resources": widget(**properties)})
    registry.cfn.create_stack(StackName="app", TemplateBody=body, DisableValidation=True)
    assert registry.cfn.describe_stacks()["Stacks"][0]["StackStatus"] == "ROLLBACK_COMPLETE"
    assert problem in registry.reasons()


def test_change_sets_tags_drift_and_import_use_the_schema(registry, aws):
    cfn, control = registry.cfn, aws("cloudcontrol")
    registry.widget()
    control.create_resource(TypeName=WIDGET, DesiredState='{"Name": "one", "Size": "S"}')
    taken = control.create_resource(TypeName=WIDGET, DesiredState='{"Name": "one", "Size": "S"}')["ProgressEvent"]
    assert (
        control.get_resource_request_status(RequestToken=taken["RequestToken"])["ProgressEvent"]["ErrorCode"]
        == "AlreadyExists"
    )
    body = json.dumps({"Resources": {"It": widget(Name="one")["It"] | {"DeletionPolicy": "Retain"}}})
    imported = [{"ResourceType": WIDGET, "LogicalResourceId": "It", "ResourceIdentifier": {"Name": "one"}}]
    change = {"StackName": "app", "ChangeSetName": "change"}
    cfn.create_change_set(**change, ChangeSetType="IMPORT", TemplateBody=body, ResourcesToImport=imported)
    cfn.execute_change_set(**change)
    tags = [{"Key": "team", "Value": "blue"}]
    cfn.update_stack(StackName="app", UsePreviousTemplate=True, Tags=tags)
    model = control.get_resource(TypeName=WIDGET, Identifier="one")["ResourceDescription"]["Properties"]
    assert json.loads(model)["Tags"] == tags

    patch = '[{"op": "replace", "path": "/Size", "value": "L"}]'
    control.update_resource(TypeName=WIDGET, Identifier="one", PatchDocument=patch)
    drift = cfn.detect_stack_resource_drift(StackName="app", LogicalResourceId="It")["StackResourceDrift"]
    assert [it["PropertyPath"] for it in drift["PropertyDifferences"]] == ["/Size"]
    cfn.create_change_set(**change, TemplateBody=body.replace("one", "two"))
    assert cfn.describe_change_set(**change)["Changes"][0]["ResourceChange"]["Replacement"] == "True"


def test_the_default_version_decides_and_a_deregistered_type_can_only_go(registry, deploy):
    cfn, first = registry.cfn, registry.widget()
    immutable = registry.widget(handlers={key: it for key, it in HANDLERS.items() if key != "update"})
    shown = outputs(Id={"Ref": "It"})
    before = outputs_of(deploy(widget(), **shown))
    cfn.set_type_default_version(Arn=immutable)
    assert outputs_of(deploy(widget(Size="L"), **shown)) != before
    cfn.deregister_type(Arn=first)
    cfn.deregister_type(**NAMED)
    with refused("ValidationError"):
        deploy(widget())
    cfn.delete_stack(StackName="app")
    assert cfn.describe_stacks()["Stacks"] == []
    registry.widget(handlers={})
    assert deploy(widget())["StackStatus"] == "ROLLBACK_COMPLETE"
    assert "NON_PROVISIONABLE" in registry.reasons()


def test_a_schema_that_refers_to_itself_without_end_is_bounded(registry, deploy):
    loop = {"$ref": "#/definitions/Part"}
    wide = {"properties": {f"P{number}": loop for number in range(300)}}
    registry.widget(definitions={"Part": {"anyOf": [loop, wide, wide]}})
    assert deploy(widget(Part={"P1": {"P1": {}}}))["StackStatus"] == "CREATE_COMPLETE"


def test_an_id_that_is_made_of_a_secret_is_masked(registry, deploy, server):
    registry.widget()
    secret = {"Secret": {"Type": "String", "NoEcho": True, "Default": "swordfishsoup"}}
    stack = deploy(widget(Name={"Ref": "Secret"}), Parameters=secret, **outputs(Id={"Ref": "It"}))
    assert outputs_of(stack) == {"Id": "swordfishsoup"}
    for tab in ("", "/events", "/outputs"):
        status, _, page = server.http("GET", f"/_cumulog/ui/stacks/{stack['StackId'].split('/')[-1]}{tab}")
        assert status == 200
        assert b"swordfishsoup" not in page


def test_a_stack_registers_versions_and_a_nested_stack_uses_them(registry, deploy):
    cfn = registry.cfn
    registry.s3.put_object(Bucket=registry.bucket, Key="child", Body=json.dumps({"Resources": widget()}))

    def release(schema):
        resources = {
            "Version": own(
                "ResourceVersion", TypeName=WIDGET, SchemaHandlerPackage=registry.upload({"schema.json": schema})
            ),
            "Default": own("ResourceDefaultVersion", TypeVersionArn={"Ref": "Version"}),
            "Child": own("Stack", TemplateURL=f"https://{registry.bucket}.s3.amazonaws.com/child")
            | {"DependsOn": "Default"},
        }
        return deploy(resources, **outputs(Arn={"Ref": "Version"}, Id={"Fn::GetAtt": "Version.VersionId"}))

    for number, description in enumerate(["One", "Two"], 1):
        shown = outputs_of(release(SCHEMA | {"description": description}))
        described = cfn.describe_type(**NAMED)
        assert (described["Description"], described["Arn"], shown["Id"]) == (description, shown["Arn"], f"{number:08}")
        assert len(cfn.list_type_versions(**NAMED)["TypeVersionSummaries"]) == 1
    assert release({})["StackStatus"] == "UPDATE_ROLLBACK_COMPLETE"
    assert "The package is not valid" in registry.reasons()
    cfn.delete_stack(StackName="app")
    assert cfn.list_types()["TypeSummaries"] == cfn.describe_stacks()["Stacks"] == []


def test_a_stack_registers_and_configures_a_hook(registry, deploy):
    settings = {"TargetStacks": "ALL", "FailureMode": "WARN"}
    text = json.dumps({"CloudFormationConfiguration": {"HookConfiguration": settings}})
    resources = {
        "Version": own(
            "HookVersion", TypeName=HOOK, SchemaHandlerPackage=registry.upload({"schema.json": HOOK_SCHEMA})
        ),
        "Default": own("HookDefaultVersion", TypeName=HOOK, VersionId={"Fn::GetAtt": "Version.VersionId"}),
    }
    configured = {"Config": own("HookTypeConfig", TypeArn={"Fn::GetAtt": "Version.TypeArn"}, Configuration=text)}
    identifier = {
        "TypeConfigurationArn": outputs_of(deploy(resources | configured, **outputs(Arn={"Ref": "Config"})))["Arn"]
    }

    def in_force():
        (found,) = registry.cfn.batch_describe_type_configurations(TypeConfigurationIdentifiers=[identifier])[
            "TypeConfigurations"
        ]
        return json.loads(found["Configuration"])["CloudFormationConfiguration"]["HookConfiguration"]

    assert in_force() == settings
    deploy(resources)
    assert in_force() == settings | {"TargetStacks": "NONE"}


def test_a_stack_publishes_and_activates_a_module(registry, deploy):
    name, package = (
        "Acme::Shop::Topic::MODULE",
        {"fragments/a.json": {"Resources": {"It": {"Type": "AWS::SNS::Topic"}}}},
    )

    def resources(alias, **more):
        return {
            "Publisher": own("Publisher", AcceptTermsAndConditions=True),
            "Version": own("ModuleVersion", ModuleName=name, ModulePackage=url),
            "Default": own("ModuleDefaultVersion", Arn={"Ref": "Version"}),
            "Public": own("PublicTypeVersion", Arn={"Ref": "Version"}) | {"DependsOn": "Publisher"},
            "Active": own("TypeActivation", PublicTypeArn={"Ref": "Public"}, TypeNameAlias=alias, **more),
        }

    def activated():
        listed = registry.cfn.list_types(Filters={"Category": "ACTIVATED"})["TypeSummaries"]
        return [(it["TypeName"], it["PublicVersionNumber"]) for it in listed]

    url = registry.upload(package)
    logging = {"LogGroupName": "logs", "LogRoleArn": "arn:aws:iam::000000000000:role/logs"}
    for word, more in [("One", {}), ("One", {"LoggingConfig": logging}), ("Two", {"LoggingConfig": logging})]:
        alias = f"Mine::Shop::{word}::MODULE"
        assert "ROLLBACK" not in deploy(resources(alias, **more))["StackStatus"], registry.reasons()
        assert activated() == [(alias, "1.0.0")]
    summary = registry.cfn.get_template_summary(TemplateBody=f"Resources: {{M: {{Type: {alias}}}}}")
    assert summary["ResourceTypes"] == ["AWS::SNS::Topic"]
    registry.cfn.delete_stack(StackName="app")
    assert activated() == []


UNSEEN = {
    "Version": own("ResourceVersion", TypeName=WIDGET, SchemaHandlerPackage="s3://elsewhere/widget.zip"),
    "Default": own("HookDefaultVersion", TypeName=HOOK, VersionId="00000007"),
    "Active": own("TypeActivation", Type="RESOURCE", TypeName="Other::Data::Base", PublisherId="a" * 40),
}


def test_what_the_server_never_saw_is_assumed(registry, deploy):
    assert deploy(UNSEEN)["StackStatus"] == "CREATE_COMPLETE"
    users = widget(Anything="goes") | {"Base": {"Type": "Other::Data::Base"}}
    assert deploy(UNSEEN | users)["StackStatus"] == "UPDATE_COMPLETE"
    assert "Schema" not in registry.cfn.describe_type(**NAMED)


def test_strict_references_assume_nothing(start):
    cfn = Registry(start("--strict-references").client, "000000000000").cfn
    for name, resource in UNSEEN.items():
        cfn.create_stack(StackName=name, TemplateBody=json.dumps({"Resources": {name: resource}}))
        assert cfn.describe_stacks(StackName=name)["Stacks"][0]["StackStatus"] == "ROLLBACK_COMPLETE"


@pytest.mark.parametrize(
    "tags",
    [
        {"type": "object", "patternProperties": {"^[A-Z]+$": {"type": "string"}}, "additionalProperties": False},
        {"type": "array", "items": SCHEMA["definitions"]["Tag"] | {"required": ["Key", "Value", "Scope"]}},
    ],
)
def test_a_schema_cannot_refuse_the_tags_of_a_stack(registry, tags):
    cfn, body = registry.cfn, json.dumps({"Resources": widget()})
    registry.widget(properties=SCHEMA["properties"] | {"Tags": tags})
    cfn.create_stack(StackName="app", TemplateBody=body, Tags=[{"Key": "team", "Value": "shop"}])
    drift = cfn.detect_stack_resource_drift(StackName="app", LogicalResourceId="It")["StackResourceDrift"]
    assert (drift["StackResourceDriftStatus"], json.loads(drift["ActualProperties"])) == ("IN_SYNC", {"Size": "S"})


def test_what_the_server_generated_does_not_stop_a_patch(registry, deploy, aws):
    control = aws("cloudcontrol")
    ports = {"Ports": {"type": "array", "items": {"type": "integer"}}}
    registry.widget(properties=SCHEMA["properties"] | ports, readOnlyProperties=["/properties/Ports"])
    named = {"TypeName": WIDGET, "Identifier": outputs_of(deploy(widget(), **outputs(Id={"Ref": "It"})))["Id"]}
    control.update_resource(**named, PatchDocument='[{"op": "replace", "path": "/Size", "value": "L"}]')
    model = json.loads(control.get_resource(**named)["ResourceDescription"]["Properties"])
    assert (model["Name"], model["Size"]) == (named["Identifier"], "L")
    assert [type(port) for port in model["Ports"]] == [int]


def test_an_activation_follows_its_alias(aws, registry, deploy):
    cfn, guard = registry.cfn, {"Type": "HOOK", "TypeName": "AWS::Hooks::GuardHook", "PublisherId": "aws-hooks"}
    for alias in ("Team::Guard::Old", "Team::Guard::New"):
        stack = deploy({"It": own("TypeActivation", **guard, TypeNameAlias=alias)}, **outputs(Id={"Ref": "It"}))
    assert [it["TypeArn"] for it in cfn.list_types()["TypeSummaries"]] == [outputs_of(stack)["Id"]]
    listed = aws("cloudcontrol").list_resources(TypeName="AWS::CloudFormation::TypeActivation")
    assert [it["Identifier"] for it in listed["ResourceDescriptions"]] == [outputs_of(stack)["Id"]]

    cfn.deactivate_type(Arn=cfn.activate_type(**guard, TypeNameAlias="Team::Guard::Other")["Arn"])
    drift = cfn.detect_stack_resource_drift(StackName="app", LogicalResourceId="It")["StackResourceDrift"]
    assert drift["StackResourceDriftStatus"] == "IN_SYNC"
    cfn.delete_stack(StackName="app")
    assert not cfn.list_types()["TypeSummaries"]
