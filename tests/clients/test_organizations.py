"""Organizations' own API, and how it meets templates."""

import pytest
from conftest import ACCOUNTS, refused
from organization import STACK_SETS, Organization
from stacks import outputs_of


@pytest.fixture
def org(server, account):
    return Organization(server, account)


def ids(listed):
    return {it["Id"] for it in listed}


def test_an_organization_is_made_read_and_deleted(aws, account):
    api = aws("organizations")
    with refused("AWSOrganizationsNotInUseException"):
        api.describe_organization()
    made = api.create_organization()["Organization"]
    assert (made["MasterAccountId"], made["FeatureSet"]) == (account, "ALL")
    assert aws("organizations", region="eu-west-1").describe_organization()["Organization"] == made
    assert [it["Arn"] for it in api.list_accounts()["Accounts"]] == [made["MasterAccountArn"]]
    with refused("AlreadyInOrganizationException"):
        api.create_organization()
    api.create_organizational_unit(Name="empty", ParentId=api.list_roots()["Roots"][0]["Id"])
    api.delete_organization()
    assert api.create_organization()["Organization"]["Id"] != made["Id"]
    root = api.list_roots()["Roots"][0]["Id"]
    assert api.list_organizational_units_for_parent(ParentId=root)["OrganizationalUnits"] == []


def test_the_tree_is_listed(org):
    api = org.api
    assert ids(api.list_accounts_for_parent(ParentId=org.root)["Accounts"]) == {org.management, org.loose}
    assert ids(api.list_organizational_units_for_parent(ParentId=org.root)["OrganizationalUnits"]) == {
        org.prod,
        org.dev,
    }
    assert ids(api.list_children(ParentId=org.prod, ChildType="ACCOUNT")["Children"]) == {org.live}
    assert api.list_parents(ChildId=org.inner)["Parents"] == [{"Id": org.prod, "Type": "ORGANIZATIONAL_UNIT"}]
    pages = list(api.get_paginator("list_accounts").paginate(PaginationConfig={"PageSize": 2}))
    assert [len(page["Accounts"]) for page in pages] == [2, 2, 1]
    assert api.describe_account(AccountId=org.live)["Account"]["Email"] == "live@example.com"
    api.update_organizational_unit(OrganizationalUnitId=org.dev, Name="test")
    unit = api.describe_organizational_unit(OrganizationalUnitId=org.dev)["OrganizationalUnit"]
    assert unit["Name"] == "test"
    assert unit["Arn"].endswith(f"ou/{api.describe_organization()['Organization']['Id']}/{org.dev}")
    api.tag_resource(ResourceId=org.live, Tags=[{"Key": "a", "Value": "1"}, {"Key": "b", "Value": "2"}])
    api.untag_resource(ResourceId=org.live, TagKeys=["a"])
    assert api.list_tags_for_resource(ResourceId=org.live)["Tags"] == [{"Key": "b", "Value": "2"}]


@pytest.mark.parametrize(("email", "state"), [("new@example.com", "SUCCEEDED"), ("LIVE@example.com", "FAILED")])
def test_a_request_for_an_account_has_a_status(org, email, state):
    status = org.api.create_account(AccountName="new", Email=email)["CreateAccountStatus"]
    assert status["State"] == state
    assert org.api.describe_create_account_status(CreateAccountRequestId=status["Id"])["CreateAccountStatus"] == status


def test_refusals_change_nothing(org, server):
    api, member, absent = org.api, server.client("organizations", org.live), "ou-none-12345678"
    move = {"AccountId": org.live, "SourceParentId": org.prod, "DestinationParentId": org.dev}
    delegate = {"AccountId": org.live, "ServicePrincipal": STACK_SETS}
    before = server.commit()
    for code, call, members in [
        ("AccessDeniedException", member.list_accounts, {}),
        ("AccessDeniedException", member.move_account, move),
        ("AccessDeniedException", member.remove_account_from_organization, {"AccountId": org.trial}),
        ("AlreadyInOrganizationException", member.create_organization, {}),
        ("OrganizationNotEmptyException", api.delete_organization, {}),
        ("OrganizationalUnitNotEmptyException", api.delete_organizational_unit, {"OrganizationalUnitId": org.dev}),
        ("OrganizationalUnitNotFoundException", api.delete_organizational_unit, {"OrganizationalUnitId": absent}),
        ("DuplicateOrganizationalUnitException", api.create_organizational_unit, {"Name": "dev", "ParentId": org.root}),
        ("ParentNotFoundException", api.create_organizational_unit, {"Name": "new", "ParentId": absent}),
        ("InvalidInputException", api.create_account, {"AccountName": "new", "Email": "no address"}),
        ("InvalidInputException", api.list_accounts, {"NextToken": "?"}),
        ("DestinationParentNotFoundException", api.move_account, move | {"DestinationParentId": absent}),
        ("DuplicateAccountException", api.move_account, move | {"DestinationParentId": org.prod}),
        ("AccountNotFoundException", api.move_account, move | {"SourceParentId": org.root}),
        ("AccountNotFoundException", api.describe_account, {"AccountId": next(ACCOUNTS)}),
        ("ChildNotFoundException", api.list_parents, {"ChildId": absent}),
        ("MasterCannotLeaveOrganizationException", api.leave_organization, {}),
        ("AccountNotRegisteredException", api.deregister_delegated_administrator, delegate),
        ("ConstraintViolationException", api.register_delegated_administrator, delegate | {"ServicePrincipal": "a.b"}),
        ("InvalidAction", api.list_policies, {"Filter": "TAG_POLICY"}),
    ]:
        with refused(code):
            call(**members)
    assert server.commit() == before


def test_a_delegated_administrator_reads_and_cannot_leave(org, server):
    member, delegate = server.client("organizations", org.live), {"AccountId": org.live, "ServicePrincipal": STACK_SETS}
    org.api.register_delegated_administrator(**delegate)
    org.move(org.live, org.dev)
    assert ids(member.list_delegated_administrators()["DelegatedAdministrators"]) == {org.live}
    services = member.list_delegated_services_for_account(AccountId=org.live)["DelegatedServices"]
    assert services == member.list_aws_service_access_for_organization()["EnabledServicePrincipals"]
    with refused("ConstraintViolationException"):
        member.leave_organization()
    with refused("ConstraintViolationException"):
        org.api.disable_aws_service_access(ServicePrincipal=STACK_SETS)
    org.api.deregister_delegated_administrator(**delegate)
    member.leave_organization()
    with refused("AWSOrganizationsNotInUseException"):
        member.describe_organization()


def test_a_template_makes_what_the_api_shows_and_a_move_is_drift(aws, deploy):
    unit = {"Name": "prod", "ParentId": {"Fn::GetAtt": ["Org", "RootId"]}}
    member = {"AccountName": "live", "Email": "live@example.com", "ParentIds": [{"Ref": "Unit"}]}
    resources = {
        "Org": {"Type": "AWS::Organizations::Organization"},
        "Unit": {"Type": "AWS::Organizations::OrganizationalUnit", "Properties": unit},
        "Member": {"Type": "AWS::Organizations::Account", "Properties": member},
    }
    stack = deploy(resources, Outputs={name: {"Value": {"Ref": name}} for name in resources})
    made, api = outputs_of(stack), aws("organizations")
    assert api.describe_organization()["Organization"]["Id"] == made["Org"]
    root = api.list_roots()["Roots"][0]["Id"]
    api.move_account(AccountId=made["Member"], SourceParentId=made["Unit"], DestinationParentId=root)
    drift = aws("cloudformation").detect_stack_resource_drift(StackName="app", LogicalResourceId="Member")
    assert drift["StackResourceDrift"]["StackResourceDriftStatus"] == "MODIFIED"
    aws("cloudformation").delete_stack(StackName="app")
    with refused("AWSOrganizationsNotInUseException"):
        api.describe_organization()
