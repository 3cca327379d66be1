"""A create fails over a name that a client has taken through a service's own API, and over no other."""

import json
import re

import pytest
from conftest import ACCOUNTS, ROOT
from named_types import CASES, PARENTS, SURROUNDINGS
from real import Account
from stacks import outputs_of, resource


class Place(Account):
    """An account in a region, with what the cases need around them."""

    def __init__(self, *where):
        super().__init__(*where)
        self.surround()

    def __call__(self, service):
        if service not in self.clients:
            super().__call__(service).meta.events.register("before-send", self.redirect)
        return self.clients[service]

    def redirect(self, request, event_name, **_):
        """Some clients put a prefix before the host, and Athena's speaks a protocol that ministack does not."""
        request.url = re.sub("^http://[^/]*", self.server.url, request.url)
        if event_name.endswith(".CreateWorkGroup"):
            request.url, request.headers["X-Amz-Target"] = self.server.url, "AmazonAthena.CreateWorkGroup"

    def surround(self):
        self.values = outputs_of(self.create("around", SURROUNDINGS))
        self.other_values = self.values | {name: self.values[f"Other{name}"] for name in [*PARENTS, "Deployment"]}

    def make(self, case, name):
        case.make(self, name, self.values)

    def attempt(self, name, template, **settings):
        """Gives the new stack, and the reasons of its resources' events."""
        cloudformation = self("cloudformation")
        cloudformation.create_stack(
            StackName=name, TemplateBody=json.dumps(template), Capabilities=["CAPABILITY_NAMED_IAM"], **settings
        )
        stack = self.settled(name)
        pages = cloudformation.get_paginator("describe_stack_events").paginate(StackName=name)
        events = pages.search("StackEvents[?ResourceStatusReason]")
        return stack, [f"{event['LogicalResourceId']}: {event['ResourceStatusReason']}" for event in events]

    def create(self, name, template):
        stack, reasons = self.attempt(name, template)
        assert stack["StackStatus"] == "CREATE_COMPLETE", "\n".join(
            it for it in reasons if "cancelled" not in it and "Initiated" not in it
        )
        assert [reason for reason in reasons if "simulates" in reason] == []
        return stack

    def remove(self, name):
        arn = self.settled(name)["StackId"]
        self("cloudformation").delete_stack(StackName=arn)
        assert self.settled(arn)["StackStatus"] == "DELETE_COMPLETE"

    def assert_free(self, cases, name, values=None):
        self.create(name, {"Resources": {case.id: case.resource(name, values or self.values) for case in cases}})
        self.remove(name)

    def refusal(self, it):
        # The validation knows of a client's secrets, and would fail the stack before the resource is tried.
        stack, reasons = self.attempt("app", {"Resources": {"It": it}}, DisableValidation=True)
        self.remove("app")
        assert stack["StackStatus"] == "ROLLBACK_COMPLETE"
        return "\n".join(reason for reason in reasons if reason.startswith("It: "))


@pytest.fixture(scope="module")
def here(backend):
    # Only this region manages S3's access points for many regions.
    return Place(backend, next(ACCOUNTS), "us-west-2")


@pytest.fixture(scope="module")
def abroad(here):
    return Place(here.server, here.account, "eu-west-1")


def test_each_lookup_has_a_case():
    table = json.loads((ROOT / "src/backend/types.json").read_text())
    assert {f"AWS::{case.type}" for case in CASES} == {name for name, row in table.items() if "lookup" in row}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.id)
def test_a_taken_name_fails_and_stays_taken(here, abroad, case):
    here.make(case, "taken")
    # The second attempt shows that the first one's rollback and delete have left the client's resource.
    for place in (here, abroad if case.is_global else here):
        reason = place.refusal(case.resource("taken", place.values))
        assert "already exists" in reason and case.name("taken") in reason and "backend" not in reason


def test_a_name_is_free_beside_a_longer_one_and_again_after_a_delete(backend):
    place = Place(backend, next(ACCOUNTS), "us-west-2")
    for case in CASES:
        place.make(case, "freer")
    place.assert_free(CASES, "free")
    place.assert_free(CASES, "free")


def test_a_name_is_free_under_another_parent_and_in_another_region(backend, abroad):
    place = Place(backend, abroad.account, "eu-central-1")
    regional = [case for case in CASES if case.is_global is False]
    for case in regional:
        place.make(case, "local")
    abroad.assert_free(regional, "local")
    place.assert_free([case for case in CASES if case.has_parent], "local", place.other_values)


def test_a_name_is_free_once_its_parent_has_been_made_again(backend):
    place = Place(backend, next(ACCOUNTS))
    # AWS does not delete a parent that has one of the others.
    children = [case for case in CASES if case.has_parent and not case.type.startswith(("EC2", "ECS", "EKS", "Events"))]
    for case in children:
        place.make(case, "orphan")
    place.remove("around")
    place.surround()
    place.assert_free(children, "orphan")


def test_a_refused_create_leaves_the_data_of_what_has_the_name(here):
    body = json.dumps({"widgets": [{"type": "text", "properties": {"markdown": "kept"}}]})
    here("cloudwatch").put_dashboard(DashboardName="mine", DashboardBody=body)
    settings = [{"name": "containerInsights", "value": "enabled"}]
    here("ecs").create_cluster(clusterName="mine", settings=settings)
    here.refusal(resource("CloudWatch::Dashboard", DashboardName="mine", DashboardBody='{"widgets": []}'))
    here.refusal(resource("ECS::Cluster", ClusterName="mine"))
    assert here("cloudwatch").get_dashboard(DashboardName="mine")["DashboardBody"] == body
    assert here("ecs").describe_clusters(clusters=["mine"], include=["SETTINGS"])["clusters"][0]["settings"] == settings


def test_a_policy_may_be_named_as_a_cookie_in_another_is(here):
    (case,) = (case for case in CASES if case.type == "CloudFront::OriginRequestPolicy")
    cookies = {"CookieBehavior": "whitelist", "Cookies": {"Quantity": 1, "Items": [case.name("cookie")]}}
    config = case.properties["OriginRequestPolicyConfig"] | {"Name": "mine", "CookiesConfig": cookies}
    here("cloudfront").create_origin_request_policy(OriginRequestPolicyConfig=config)
    here.assert_free([case], "cookie")
