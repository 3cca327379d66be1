"""The registry's operations."""

import json
from functools import partial

import pytest
from conftest import ACCOUNTS, assert_replays, refused
from packages import HOOK, SCHEMA, WIDGET, Registry, pack

MISUSE, NOT_FOUND = "CFNRegistryException", "TypeNotFoundException"
NAMED = {"Type": "RESOURCE", "TypeName": WIDGET}
ROLE = "arn:aws:iam::000000000000:role/handlers"
GUARD = {"Type": "HOOK", "TypeName": "AWS::Hooks::GuardHook", "PublisherId": "aws-hooks"}


def names(cfn, **filters):
    return [
        it["TypeName"] for page in cfn.get_paginator("list_types").paginate(**filters) for it in page["TypeSummaries"]
    ]


def hook_configuration(**properties):
    settings = {"TargetStacks": "ALL", "FailureMode": "FAIL", "Properties": properties}
    return json.dumps({"CloudFormationConfiguration": {"HookConfiguration": settings}})


def test_a_type_is_registered_described_and_deregistered(registry, aws, account):
    cfn, logging = registry.cfn, {"LogRoleArn": ROLE, "LogGroupName": "handlers"}
    as_windows_saves_it = "\ufeff" + json.dumps(SCHEMA, indent=2).replace("\n", "\r\n")
    files = {"schema.json": as_windows_saves_it}
    registration = registry.register("RESOURCE", WIDGET, files, ExecutionRoleArn=ROLE, LoggingConfig=logging)
    arn = f"arn:aws:cloudformation:us-east-1:{account}:type/resource/Acme-Shop-Widget"
    assert (registration["TypeArn"], registration["TypeVersionArn"]) == (arn, f"{arn}/00000001")

    described = cfn.describe_type(**NAMED)
    assert json.loads(described["Schema"]) == SCHEMA
    expected = {
        "Arn": f"{arn}/00000001",
        "DefaultVersionId": "00000001",
        "IsDefaultVersion": True,
        "Description": "A widget",
        "SourceUrl": "https://example.com/widget",
        "ProvisioningType": "FULLY_MUTABLE",
        "Visibility": "PRIVATE",
        "DeprecatedStatus": "LIVE",
        "ExecutionRoleArn": ROLE,
        "LoggingConfig": logging,
    }
    assert {key: described[key] for key in expected} == expected
    assert names(cfn) == names(cfn, Filters={"Category": "REGISTERED"}, ProvisioningType="FULLY_MUTABLE") == [WIDGET]
    assert names(cfn, Type="HOOK") == names(cfn, ProvisioningType="IMMUTABLE") == []
    with refused(NOT_FOUND, 404):
        aws("cloudformation", region="eu-west-1").describe_type(Arn=arn)

    cfn.deregister_type(Arn=arn)
    assert (names(cfn), names(cfn, DeprecatedStatus="DEPRECATED")) == ([], [WIDGET])
    assert cfn.describe_type(Arn=arn)["DeprecatedStatus"] == "DEPRECATED"
    for operation in (cfn.describe_type, cfn.deregister_type):
        with refused(NOT_FOUND):
            operation(**NAMED)
    assert registry.widget() == f"{arn}/00000002"
    assert cfn.describe_type(**NAMED)["DefaultVersionId"] == "00000002"


def test_versions_have_one_default_which_goes_last(registry):
    cfn, first, second = registry.cfn, registry.widget(), registry.widget(description="Better")
    page = cfn.list_type_versions(**NAMED, MaxResults=1)
    rest = cfn.list_type_versions(**NAMED, NextToken=page["NextToken"])
    listed = page["TypeVersionSummaries"] + rest["TypeVersionSummaries"]
    assert [(it["Arn"], it["IsDefaultVersion"]) for it in listed] == [(first, True), (second, False)]

    with refused(NOT_FOUND):
        cfn.set_type_default_version(**NAMED, VersionId="00000009")
    with refused(MISUSE):
        cfn.set_type_default_version(**NAMED)
    cfn.set_type_default_version(Arn=second)
    assert cfn.describe_type(**NAMED)["Description"] == "Better"
    assert cfn.describe_type(**NAMED, VersionId="00000001")["Description"] == "A widget"
    with refused(MISUSE) as caught:
        cfn.deregister_type(**NAMED)
    caught.match("more than one active version")
    cfn.deregister_type(Arn=first)
    with refused(MISUSE) as caught:
        cfn.deregister_type(Arn=second)
    caught.match("Version '00000002' is the default version")
    deprecated = cfn.list_type_versions(**NAMED, DeprecatedStatus="DEPRECATED")["TypeVersionSummaries"]
    assert [it["Arn"] for it in deprecated] == [first]
    cfn.deregister_type(**NAMED, VersionId="00000002")
    assert cfn.list_type_versions(**NAMED)["TypeVersionSummaries"] == []


def test_a_retry_makes_no_version_and_the_quota_holds(registry):
    cfn, url = registry.cfn, registry.upload({"schema.json": SCHEMA})
    register = partial(cfn.register_type, TypeName=WIDGET, SchemaHandlerPackage=url)
    tokens = [register(ClientRequestToken=f"t{number}")["RegistrationToken"] for number in range(50)]
    assert register(ClientRequestToken="t0")["RegistrationToken"] == tokens[0]
    with refused(MISUSE):
        register()
    complete = partial(cfn.list_type_registrations, **NAMED, RegistrationStatusFilter="COMPLETE")
    page = complete(MaxResults=20)
    assert page["RegistrationTokenList"] + complete(NextToken=page["NextToken"])["RegistrationTokenList"] == tokens
    assert cfn.list_type_registrations(**NAMED)["RegistrationTokenList"] == []
    with refused(MISUSE):
        cfn.describe_type_registration(RegistrationToken="unknown")


BAD_PACKAGES = {
    "not a zip archive": b"text",
    "it has no schema.json": {"other/schema.json": SCHEMA},
    "is not JSON": {"schema.json": "{"},
    "not UTF-8": {"schema.json": "{}".encode("utf-16")},
    f"typeName must be {WIDGET}": {"schema.json": SCHEMA | {"typeName": "Acme::Shop::Other"}},
    "[primaryIdentifier] not found": {"schema.json": SCHEMA | {"primaryIdentifier": []}},
    "no property Id": {"schema.json": SCHEMA | {"primaryIdentifier": ["/properties/Id"]}},
    "at most 2 MiB": {"schema.json": " " * 3_000_000},
}


@pytest.mark.parametrize("problem", BAD_PACKAGES)
def test_a_bad_package_fails_its_registration(registry, problem):
    registration = registry.register("RESOURCE", WIDGET, BAD_PACKAGES[problem])
    assert registration["ProgressStatus"] == "FAILED"
    assert problem in registration["Description"]
    assert names(registry.cfn) == []
    assert len(registry.cfn.list_type_registrations(RegistrationStatusFilter="FAILED")["RegistrationTokenList"]) == 1


def test_only_the_schema_is_unpacked(registry):
    assert registry.version("RESOURCE", WIDGET, pack({"schema.json": SCHEMA, "../handler.jar": bytes(20_000_000)}))


def test_a_bad_request_to_register_is_refused(registry, server):
    url = registry.upload({"schema.json": SCHEMA})
    before = server.commit()
    for kind, name, package in [
        ("RESOURCE", "AWS::Shop::Widget", url),
        ("MODULE", WIDGET, url),
        ("RESOURCE", f"{WIDGET}::MODULE", url),
        ("RESOURCE", WIDGET, url + ".missing"),
        ("RESOURCE", WIDGET, "widget.zip"),
    ]:
        with refused(MISUSE, 400):
            registry.cfn.register_type(Type=kind, TypeName=name, SchemaHandlerPackage=package)
    with refused("InvalidStateTransition"):
        registry.cfn.record_handler_progress(BearerToken="token", OperationStatus="SUCCESS")
    assert server.commit() == before


def test_a_configuration_meets_the_types_schema(registry):
    cfn, version = registry.cfn, registry.widget()
    registry.hook()

    def describe(*identifiers):
        return cfn.batch_describe_type_configurations(TypeConfigurationIdentifiers=identifiers)

    assert [it["Configuration"] for it in describe(NAMED)["TypeConfigurations"]] == ["{}"]
    arn = cfn.set_type_configuration(**NAMED, Configuration='{"Url": "a"}', ConfigurationAlias="live")[
        "ConfigurationArn"
    ]
    assert arn.endswith(":type-configuration/resource/Acme-Shop-Widget/live")
    hook = {"Type": "HOOK", "TypeName": HOOK}
    cfn.set_type_configuration(**hook, Configuration=hook_configuration(Limit=1))
    for request in [
        NAMED | {"Configuration": '{"Uri": "a"}'},
        NAMED | {"Configuration": "[]"},
        {"TypeArn": version, "Configuration": "{}"},
        hook | {"Configuration": hook_configuration(Limit="many")},
        hook | {"Configuration": hook_configuration(), "ConfigurationAlias": "live"},
    ]:
        with refused(MISUSE):
            cfn.set_type_configuration(**request)
    absent = {"Type": "HOOK", "TypeName": WIDGET}
    with refused(NOT_FOUND):
        cfn.set_type_configuration(**absent, Configuration="{}")

    answer = describe({"TypeConfigurationArn": arn}, hook, absent, NAMED | {"TypeConfigurationAlias": "test"})
    found = [(it["Alias"], it["Configuration"]) for it in answer["TypeConfigurations"]]
    assert found == [("live", '{"Url": "a"}'), ("default", hook_configuration(Limit=1))]
    assert [it["ErrorCode"] for it in answer["Errors"]] == [NOT_FOUND, "TypeConfigurationNotFoundException"]
    assert answer["Errors"][0]["TypeConfigurationIdentifier"] == absent
    assert "Limit" in cfn.describe_type(**hook)["ConfigurationSchema"]


def test_one_of_awss_hooks_is_activated_under_an_alias(registry, account):
    cfn, alias = registry.cfn, {"Type": "HOOK", "TypeName": "Private::Guard::Rules"}
    assert GUARD["TypeName"] in names(cfn, Type="HOOK", Visibility="PUBLIC", Filters={"Category": "AWS_MANAGED"})
    arn = cfn.activate_type(**GUARD, TypeNameAlias=alias["TypeName"], ExecutionRoleArn=ROLE)["Arn"]
    assert arn == f"arn:aws:cloudformation:us-east-1:{account}:type/hook/Private-Guard-Rules"
    described = cfn.describe_type(**alias)
    assert (described["OriginalTypeName"], described["ExecutionRoleArn"]) == (GUARD["TypeName"], ROLE)
    assert cfn.describe_type(Arn=described["OriginalTypeArn"])["IsActivated"]
    assert names(cfn, Filters={"Category": "ACTIVATED"}) == [alias["TypeName"]]

    with refused(MISUSE):
        cfn.activate_type(**GUARD | {"TypeName": "AWS::Hooks::LambdaHook"}, TypeNameAlias=alias["TypeName"])
    with refused(MISUSE):
        cfn.activate_type(Type="HOOK", TypeName=GUARD["TypeName"])
    with refused(NOT_FOUND):
        cfn.activate_type(**NAMED, PublisherId="a" * 40)
    with refused(MISUSE):
        cfn.deregister_type(Arn=arn)
    cfn.deactivate_type(Arn=arn)
    assert names(cfn) == []
    with refused(NOT_FOUND):
        cfn.deactivate_type(**alias)
    registry.widget()
    with refused(MISUSE):
        cfn.deactivate_type(**NAMED)


def test_what_one_account_publishes_another_activates(registry, server):
    cfn, user = registry.cfn, server.client("cloudformation", next(ACCOUNTS))
    version = registry.widget()
    for too_early in (cfn.describe_publisher, cfn.register_publisher, partial(cfn.publish_type, **NAMED)):
        with refused(MISUSE):
            too_early()
    publisher = cfn.register_publisher(AcceptTermsAndConditions=True)["PublisherId"]
    assert user.describe_publisher(PublisherId=publisher)["PublisherStatus"] == "VERIFIED"
    with refused(MISUSE):
        cfn.publish_type(**NAMED)
    assert cfn.describe_type(Arn=version)["TypeTestsStatus"] == "NOT_TESTED"
    assert cfn.test_type(**NAMED)["TypeVersionArn"] == version
    assert "no contract tests" in cfn.describe_type(Arn=version)["TypeTestsStatusDescription"]
    with refused(MISUSE):
        cfn.publish_type(**NAMED, PublicVersionNumber="2.0.0")
    public = cfn.publish_type(**NAMED)["PublicTypeArn"]
    assert public == f"arn:aws:cloudformation:us-east-1::type/resource/{publisher}/Acme-Shop-Widget/1.0.0"
    assert names(user, Visibility="PUBLIC", Filters={"PublisherId": publisher}) == [WIDGET]

    following = user.activate_type(PublicTypeArn=public)["Arn"]
    pin = partial(user.activate_type, **NAMED, PublisherId=publisher, TypeNameAlias="Mine::Shop::Widget")
    pinned = pin(AutoUpdate=False)["Arn"]
    cfn.publish_type(**NAMED)
    cfn.publish_type(**NAMED, PublicVersionNumber="2.0.0")
    with refused(MISUSE):
        cfn.publish_type(**NAMED, PublicVersionNumber="1.0.5")

    def in_use(arn):
        return user.describe_type(Arn=arn)["PublicVersionNumber"]

    assert (in_use(following), in_use(pinned)) == ("1.1.0", "1.0.0")
    assert [in_use(pin(VersionBump=bump)["Arn"]) for bump in ("MINOR", "MAJOR")] == ["1.1.0", "2.0.0"]
    with refused(MISUSE):
        pin(MajorVersion=3)
    versions = user.list_type_versions(**NAMED, PublisherId=publisher)["TypeVersionSummaries"]
    assert [it["PublicVersionNumber"] for it in versions] == ["1.0.0", "1.1.0", "2.0.0"]
    body = "Resources: {It: {Type: Mine::Shop::Widget, Properties: {Name: one, Size: S}}}"
    user.create_stack(StackName="app", TemplateBody=body)
    assert user.describe_stack_resources(StackName="app")["StackResources"][0]["PhysicalResourceId"] == "one"


def test_what_cannot_be_public_fails_its_test(registry):
    custom = "Resources: {It: {Type: Custom::Thing}}"
    for arn in (registry.widget(handlers={}), registry.module("Acme::Shop::Thing::MODULE", custom)):
        registry.cfn.test_type(Arn=arn)
        assert registry.cfn.describe_type(Arn=arn)["TypeTestsStatus"] == "FAILED"
    with refused(NOT_FOUND):
        registry.cfn.test_type(Type="HOOK", TypeName=HOOK)


def test_a_recording_of_the_registry_replays(start, tmp_path):
    server = start("--record", tmp_path / "session.jsonl")
    registry = Registry(server.client, "000000000000")
    registry.widget()
    registry.module("Acme::Shop::Pair::MODULE", f"Resources: {{One: {{Type: {WIDGET}, Properties: {{Size: S}}}}}}")
    registry.cfn.create_stack(StackName="app", TemplateBody="Resources: {Pair: {Type: Acme::Shop::Pair::MODULE}}")
    assert registry.cfn.describe_stack_resources(StackName="app")["StackResources"][0]["ResourceType"] == WIDGET
    server.stop_cleanly()
    assert_replays(tmp_path / "session.jsonl")


def test_the_registry_outlives_a_restart_and_follows_snapshots(start, tmp_path):
    server = start("--data-dir", tmp_path)
    registry = Registry(server.client, "000000000000")
    registry.widget()
    server.run("snapshot", "save", "widget")
    registry.hook()
    registry.cfn.set_type_configuration(**NAMED, Configuration='{"Url": "swordfish"}')
    difference = server.run("diff", "widget")
    assert HOOK in difference
    assert "Configurations.default" in difference
    assert "swordfish" not in difference + server.run("log")
    server.run("compact")
    server.stop()
    server = start("--data-dir", tmp_path)
    assert names(server.client("cloudformation")) == [HOOK, WIDGET]
    server.run("snapshot", "restore", "widget")
    assert names(server.client("cloudformation")) == [WIDGET]


def test_a_public_module_names_the_types_that_it_needs_activated(registry, server):
    maker, user = (Registry(partial(server.client, account=it), it) for it in (next(ACCOUNTS), next(ACCOUNTS)))
    module = {"Type": "MODULE", "TypeName": "Acme::Shop::Kit::MODULE"}

    def publish(owner, named):
        publisher = owner.cfn.register_publisher(AcceptTermsAndConditions=True)["PublisherId"]
        owner.cfn.test_type(**named)
        return publisher, owner.cfn.publish_type(**named)["PublicTypeArn"]

    registry.widget()
    publisher, widget = publish(registry, NAMED)
    maker.cfn.activate_type(PublicTypeArn=widget, TypeNameAlias="Mine::Shop::Widget")
    maker.module(module["TypeName"], "Resources: {It: {Type: Mine::Shop::Widget}, News: {Type: AWS::SNS::Topic}}")
    _, public = publish(maker, module)
    required = {"TypeNameAlias": "Mine::Shop::Widget", "OriginalTypeName": WIDGET, "PublisherId": publisher}
    for described in (maker.cfn.describe_type(**module), user.cfn.describe_type(Arn=public)):
        assert described["RequiredActivatedTypes"] == [required | {"SupportedMajorVersions": [1]}]
    with refused(MISUSE):
        user.cfn.activate_type(PublicTypeArn=public)
    user.cfn.activate_type(PublicTypeArn=widget, TypeNameAlias="Mine::Shop::Widget")
    assert user.cfn.describe_type(Arn=user.cfn.activate_type(PublicTypeArn=public)["Arn"])["RequiredActivatedTypes"]


def test_packages_come_from_the_s3_endpoint(registry, server, account, start, tmp_path):
    other = start("--s3-endpoint", server.url, "--record", tmp_path / "session.jsonl")
    cfn, url = other.client("cloudformation", account), registry.upload({"schema.json": SCHEMA, "code": b"\xff"})

    def register(url):
        token = cfn.register_type(**NAMED, SchemaHandlerPackage=url)["RegistrationToken"]
        return cfn.describe_type_registration(RegistrationToken=token)["ProgressStatus"]

    assert (register(url), register(registry.upload(b"no zip"))) == ("COMPLETE", "FAILED")
    with refused(MISUSE):
        register(f"{url}.missing")
    version = {"Type": "AWS::CloudFormation::ResourceVersion"}
    properties = {"TypeName": WIDGET, "SchemaHandlerPackage": url}
    cfn.create_stack(
        StackName="app", TemplateBody=json.dumps({"Resources": {"It": version | {"Properties": properties}}})
    )
    assert cfn.describe_stacks(StackName="app")["Stacks"][0]["StackStatus"] == "CREATE_COMPLETE"
    other.client("cloudcontrol", account).create_resource(TypeName=version["Type"], DesiredState=json.dumps(properties))
    for number in ("00000002", "00000003"):
        assert json.loads(cfn.describe_type(**NAMED, VersionId=number)["Schema"]) == SCHEMA
    other.stop_cleanly()
    assert_replays(tmp_path / "session.jsonl")
