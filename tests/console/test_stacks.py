"""Stacks, their resources and their change sets."""

import json
import re

from playwright.sync_api import expect
from stories import QUEUE, WAITING, add_fault, change_queue_outside, create, deploy_shop, follow, physical_id, shop


def test_a_deployment_appears_without_a_reload(console, server):
    expect(console.locator("main")).to_contain_text("aws cloudformation create-stack")
    deploy_shop(server)
    expect(console.locator("td.name")).to_have_text(["network", "shop", re.compile("^└shop-Billing-")])

    follow(console, "shop")
    expect(console.locator(".node.ok")).to_have_count(10)
    expect(console.locator(".edge")).to_have_count(6)
    console.locator(".node", has_text="DynamoDB::Table").click()
    expect(console.get_by_role("row", name="KeySchema[0].AttributeName")).to_contain_text("id")
    expect(console.get_by_role("row", name="Arn arn:").first).to_contain_text("arn:aws:dynamodb:us-east-1")

    follow(console, "Outputs", "network")
    expect(console.get_by_role("row", name="VpcId").get_by_role("link")).to_have_text("shop")


def test_a_failed_update_opens_with_its_cause(console, server, cfn):
    deploy_shop(server)
    follow(console, "Faults and clock")
    console.get_by_label("Resource").fill("Invoices")
    console.locator("[name=on]").select_option("update")
    console.get_by_label("Reason").fill("The quota is used up")
    console.locator("#fault").get_by_label("Times").fill("1")
    console.get_by_role("button", name="Add fault").click()
    expect(console.get_by_role("row", name="Invoices")).to_contain_text("The quota is used up")
    cfn.update_stack(**shop(Retention="600"))
    expect(console.locator("main")).to_contain_text("There are no faults.")

    follow(console, "Stacks", "shop", "Events")
    expect(console.locator(".title")).to_contain_text("UPDATE_ROLLBACK_COMPLETE")
    expect(console.locator(".why")).to_contain_text("Invoices (AWS::SQS::Queue) UPDATE_FAILED: The quota is used up")
    expect(console.locator(".lane", has_text="Billing").locator("rect.bad")).to_have_count(1)
    console.get_by_label("operation").select_option("1")
    expect(console.locator(".lane rect.ok")).to_have_count(10)
    follow(console, "Invoices")
    expect(console.locator("h1")).to_contain_text("shop-Billing-")


def test_a_change_set_leads_with_what_it_destroys(console, server, cfn):
    deploy_shop(server)
    cfn.create_change_set(ChangeSetName="rename", **shop(TableName="orders-v2", Archived="no"))
    follow(console, "1 change set", "rename")
    expect(console.locator(".callout.bad")).to_have_text("This replaces or deletes 2 resources: Orders, Archive")
    name = console.locator(".change").first.get_by_role("row", name="TableName")
    expect(name.locator("td")).to_have_text(
        ["TableName forces replacement", "orders", "orders-v2", "Parameter TableName"]
    )
    expect(console.locator(".change", has_text="Archive")).to_contain_text("Its condition HasArchive is false.")
    expect(console.locator(".change", has_text="AWS::Lambda::Function")).to_contain_text("A change to Orders")

    cfn.execute_change_set(StackName="shop", ChangeSetName="rename")
    expect(console.locator("main")).to_contain_text("EXECUTE_COMPLETE")
    follow(console, "Resources", "Orders")
    expect(console.locator(".why")).to_contain_text("Orders was replaced because TableName changed")


def test_an_import_names_what_it_takes_over(console, server, cfn):
    server.client("s3").create_bucket(Bucket="old-reports")
    named = {"BucketName": "old-reports"}
    bucket = {"Type": "AWS::S3::Bucket", "DeletionPolicy": "Retain", "Properties": named}
    wanted = {"ResourceType": bucket["Type"], "LogicalResourceId": "Reports", "ResourceIdentifier": named}
    request = {"StackName": "reports", "ChangeSetName": "adopt"}
    body = json.dumps({"Resources": {"Reports": bucket}})
    cfn.create_change_set(**request, ChangeSetType="IMPORT", TemplateBody=body, ResourcesToImport=[wanted])
    follow(console, "reports", "a change set", "adopt")
    expect(console.locator(".title .impact")).to_have_text("Import 1")
    expect(console.locator(".change summary")).to_contain_text("old-reports exists already, and joins the stack.")
    expect(console.get_by_role("row", name="DeletionPolicy Retain")).to_be_visible()

    cfn.execute_change_set(**request)
    expect(console.locator(".title .status")).to_have_text(["IMPORT_COMPLETE", "EXECUTE_COMPLETE"])


def test_search_filters_and_pages_have_links_of_their_own(console, server, cfn):
    for number in range(104):
        create(cfn, f"app-{number:03}", {"Queue": QUEUE})
    add_fault(server, resource="Queue", on="create")
    create(server.client("cloudformation", "111111111111", "eu-west-1"), "broken", {"Queue": QUEUE})
    cfn.delete_stack(StackName="app-000")
    names = console.locator("td.name")
    expect(console.locator(".pager")).to_contain_text("of 104")
    follow(console, "Next")
    expect(names).to_have_text(["app-101", "app-102", "app-103", "broken"])

    console.keyboard.type("/APP 07")
    expect(names).to_have_count(11)
    expect(console.get_by_label("Search stacks")).to_be_focused()
    console.reload()
    expect(names).to_have_count(11)
    console.get_by_label("Search stacks").fill("")
    for field, value, name in [("status", "deleted", "app-000"), ("status", "failed", "broken")]:
        console.get_by_label(field).select_option(value)
        expect(names).to_have_text([name])
    console.get_by_label("region").select_option("us-east-1")
    expect(console.locator("main")).to_contain_text("No stack matches.")


def test_a_large_stack_is_drawn_by_type(console, cfn):
    topics = {f"Topic{number}": {"Type": "AWS::SNS::Topic"} for number in range(250)}
    queues = {f"Queue{number}": QUEUE | {"DependsOn": f"Topic{number}"} for number in range(250)}
    create(cfn, "large", topics | queues)
    follow(console, "large")
    expect(console.locator(".node")).to_contain_text(["Topic × 250", "Queue × 250"])  # noqa: RUF001
    expect(console.locator(".node")).to_have_count(2)
    console.get_by_label("Search resources").fill("249")
    expect(console.locator(".node")).to_contain_text(["Queue249", "Topic249"])
    expect(console.locator(".edge")).to_have_count(1)


def test_a_signal_and_the_clock_end_a_wait(console, server, cfn):
    elsewhere = server.client("cloudformation", "111111111111", "eu-west-1")
    create(elsewhere, "signalled", {"Ready": WAITING})
    create(cfn, "forgotten", {"Ready": WAITING})
    follow(console, "signalled")
    console.get_by_role("button", name="Signal success").click()
    expect(console.locator(".title .status")).to_have_text("CREATE_COMPLETE")

    follow(console, "Faults and clock")
    expect(console.locator(".callout")).to_contain_text("Ready in forgotten waits for signals")
    console.get_by_label("Advance by").fill("soon")
    console.get_by_label("Advance by").press("Enter")
    expect(console.get_by_role("alert")).to_contain_text("'soon' is not a duration")
    console.get_by_label("Advance by").fill("2h")
    console.get_by_label("Advance by").press("Enter")
    expect(console.locator(".callout")).to_have_count(0)
    assert cfn.describe_stacks()["Stacks"][0]["StackStatus"] == "ROLLBACK_COMPLETE"


def test_an_update_leaves_a_half_filled_form_alone(console, server):
    follow(console, "Faults and clock")
    console.get_by_label("Resource").fill("Half")
    add_fault(server, resource="Other", on="delete")
    expect(console.get_by_role("row", name="Other")).to_be_visible()
    expect(console.get_by_label("Resource")).to_have_value("Half")
    expect(console.get_by_label("Resource")).to_be_focused()
    console.get_by_role("button", name="Clear all").click()
    expect(console.locator("main")).to_contain_text("There are no faults.")


def test_the_theme_is_remembered(console):
    console.get_by_role("button", name="Light / dark").click()
    console.reload()
    expect(console.locator("html")).to_have_css("color-scheme", "dark")


def test_drift_shows_what_was_changed_outside_the_stack(console, server, cfn):
    deploy_shop(server)
    follow(console, "shop", "Drift")
    expect(console.locator("main")).to_contain_text("has not been checked")
    change_queue_outside(server, physical_id(cfn, "shop", "Jobs"))
    cfn.detect_stack_drift(StackName="shop")
    expect(console.locator(".change", has_text="Jobs").locator("td")).to_have_text(
        ["MessageRetentionPeriod", "3600", "120"]
    )
    follow(console, "Resources")
    expect(console.get_by_role("row", name="drifted").locator(".name")).to_have_text("Jobs")


def test_a_stack_set_is_a_grid_of_accounts_by_regions(console, server, cfn):
    template = {"Parameters": {"Key": {"Type": "String", "NoEcho": True}}, "Resources": {"Audit": QUEUE}}
    key = [{"ParameterKey": "Key", "ParameterValue": "hunter2"}]
    cfn.create_stack_set(StackSetName="baseline", TemplateBody=json.dumps(template), Parameters=key)
    add_fault(server, resource="Audit", on="create", account="222222222222", region="us-east-1", reason="No <hunter2>")
    accounts, regions = ["111111111111", "222222222222"], ["eu-west-1", "us-east-1"]
    cfn.create_stack_instances(StackSetName="baseline", Accounts=accounts, Regions=regions)
    follow(console, "Stack sets", "baseline")
    expect(console.locator(".grid th")).to_have_text(["Account", *regions, *accounts])
    expect(console.locator(".grid td")).to_have_text(["CURRENT", "CURRENT", "CURRENT", "FAILED"])
    expect(console.locator("main")).to_contain_text("No <****>")
    follow(console, "CURRENT")
    expect(console.locator(".trail")).to_have_text("111111111111 · eu-west-1")
