"""Trouble is never plain green, and comes with its reason."""

import json

from playwright.sync_api import expect
from stories import (
    QUEUE,
    WAITING,
    add_fault,
    change_queue_outside,
    create,
    deploy_shop,
    follow,
    physical_id,
    shop,
)


def row(page, name):
    return page.get_by_role("row").filter(has=page.get_by_role("link", name=name, exact=True))


def test_a_drifted_stack_stands_out_in_the_list(console, server, cfn):
    deploy_shop(server)
    change_queue_outside(server, physical_id(cfn, "shop", "Jobs"))
    cfn.detect_stack_drift(StackName="shop")
    expect(row(console, "shop")).to_contain_text("Jobs had drifted when it was last checked, in MessageRetentionPeriod")
    console.get_by_label("status").select_option("troubled")
    expect(console.locator("td.name")).to_have_text(["shop"])
    follow(console, "drifted")
    expect(console.locator(".change")).to_contain_text("Jobs")
    follow(console, "Resources")
    expect(console.locator(".node.warn")).to_contain_text("Jobs")


def test_a_resource_deleted_outside_shows_at_once_and_in_the_parent(console, server, cfn):
    deploy_shop(server)
    billing = physical_id(cfn, "shop", "Billing")
    server.client("s3").delete_bucket(Bucket=physical_id(cfn, billing, "Ledger"))
    expect(row(console, "shop")).to_contain_text("Billing has trouble inside: Ledger in shop-Billing-")
    follow(console, "shop")
    expect(console.locator(".node.warn")).to_contain_text("Billing")
    row(console, "Billing").get_by_role("link", name="trouble in a nested stack").click()
    expect(console.locator(".trouble")).to_contain_text("Ledger was deleted outside the stack.")
    expect(row(console, "Ledger").locator(".status.warn, .tag")).to_have_text(["CREATE_COMPLETE", "deleted outside"])
    expect(row(console, "Invoices").locator(".status.ok")).to_be_visible()
    follow(console, "Ledger")
    expect(console.locator(".title", has_text="AWS::S3::Bucket")).to_contain_text("deleted outside")


def test_a_failed_clean_up_names_what_it_left_behind(console, server, cfn):
    create(cfn, "app", {"Kept": QUEUE, "Old": QUEUE, "Slow": QUEUE})
    old = physical_id(cfn, "app", "Old")
    add_fault(server, resource="Old", on="delete", reason="Still in use")
    add_fault(server, resource="Slow", on="delete", times=1)
    cfn.update_stack(StackName="app", TemplateBody=json.dumps({"Resources": {"Kept": QUEUE}}))
    sentence = f"Old left {old} behind, which could not be deleted: Still in use"
    expect(row(console, "app")).to_contain_text(sentence)
    follow(console, "clean-up failed")
    expect(console.locator(".trouble p")).to_have_text([sentence])
    follow(console, "Timeline")
    expect(console.locator("summary").first).to_contain_text("failed: ")

    cfn.update_stack(StackName="app", TemplateBody=json.dumps({"Resources": {"Kept": QUEUE, "New": QUEUE}}))
    follow(console, "Stacks")
    expect(row(console, "app").locator(".tag, .reason")).to_have_count(0)


def test_what_a_clean_up_left_behind_keeps_its_secret(server, cfn):
    named = QUEUE | {"Properties": {"QueueName": {"Fn::Select": [1, {"Fn::Split": [":", {"Ref": "Name"}]}]}}}
    create(cfn, "app", {"Old": named}, Parameters={"Name": {"Type": "String", "NoEcho": True, "Default": "a:hunter2"}})
    add_fault(server, resource="Old", on="delete", reason="Cannot delete hunter2")
    cfn.update_stack(StackName="app", TemplateBody=json.dumps({"Resources": {"New": QUEUE}}))
    pages = server.pages()
    assert [path for path, html in pages.items() if "hunter2" in html] == []
    assert "could not be deleted: Cannot delete ****" in pages["/_cumulog/ui"]


def test_a_delete_that_an_export_stopped_says_so(console, server, cfn):
    deploy_shop(server)
    cfn.delete_stack(StackName="network")
    expect(row(console, "network")).to_contain_text("CREATE_COMPLETE delete failed")
    follow(console, "network")
    expect(console.locator(".trouble")).to_contain_text("network-vpc")
    expect(console.locator(".title .status.warn")).to_have_text("CREATE_COMPLETE")
    follow(console, "Timeline")
    expect(console.locator("summary").first).to_contain_text("network-vpc")


def test_a_failure_has_its_reason_wherever_it_shows(console, server, cfn):
    add_fault(server, resource="Invoices", on="create", reason="No room for first-secret")
    deploy_shop(server, ApiKey="first-secret")
    expect(row(console, "shop")).to_contain_text("Invoices (AWS::SQS::Queue) CREATE_FAILED: No room for ****")
    console.get_by_label("status").select_option("deleted")
    console.get_by_role("link", name="shop-Billing-").click()
    expect(console.locator(".why")).to_contain_text("Invoices failed: No room for ****")

    body = json.dumps({"Resources": {"Invoices": QUEUE}})
    cfn.create_stack(StackName="kept", TemplateBody=body, DisableRollback=True)
    follow(console, "Stacks", "kept")
    expect(row(console, "Invoices")).to_contain_text("No room")


def test_a_rollback_has_its_reason_while_it_runs(console, server, cfn):
    add_fault(server, resource="Second", on="create", reason="No room")
    add_fault(server, resource="First", on="delete", delay="1h")
    create(cfn, "app", {"First": QUEUE, "Second": QUEUE | {"DependsOn": "First"}})
    follow(console, "app")
    expect(console.locator(".title .status")).to_have_text("ROLLBACK_IN_PROGRESS")
    expect(console.locator(".why")).to_contain_text("No room")


def test_stacks_that_are_well_show_no_trouble(console, server, cfn):
    deploy_shop(server)
    cfn.update_stack(**shop(TableName="renamed", Archived="no"))
    cfn.detect_stack_drift(StackName="shop")
    create(cfn, "waiting", {"Ready": WAITING})
    create(cfn, "gone", {"Queue": QUEUE})
    cfn.delete_stack(StackName="gone")
    for status, count in [("", 4), ("deleted", 1)]:
        console.get_by_label("status").select_option(status)
        expect(console.locator("td.name")).to_have_count(count)
        expect(console.locator("main").locator(".tag, .reason")).to_have_count(0)


def test_a_change_set_that_failed_says_why_in_the_list(console, server, cfn):
    deploy_shop(server)
    cfn.create_change_set(StackName="network", ChangeSetName="same", UsePreviousTemplate=True)
    follow(console, "network", "Change sets")
    expect(row(console, "same")).to_contain_text("didn't contain changes")


def test_a_stack_sets_cells_lead_to_their_trouble(console, server, cfn):
    queue = QUEUE | {"Properties": {"MessageRetentionPeriod": 600}}
    cfn.create_stack_set(StackSetName="baseline", TemplateBody=json.dumps({"Resources": {"Audit": queue}}))
    failed, drifted, deleted = accounts = ["111111111111", "222222222222", "333333333333"]
    add_fault(server, resource="Audit", on="create", account=failed, reason="No room")
    tolerant = {"FailureToleranceCount": 1}
    cfn.create_stack_instances(
        StackSetName="baseline", Accounts=accounts, Regions=["us-east-1"], OperationPreferences=tolerant
    )
    stacks = {it["Account"]: it["StackId"] for it in cfn.list_stack_instances(StackSetName="baseline")["Summaries"]}
    theirs = server.client("cloudformation", drifted)
    change_queue_outside(server, physical_id(theirs, stacks[drifted], "Audit"), drifted)
    theirs.detect_stack_drift(StackName=stacks[drifted])
    server.client("cloudformation", deleted).delete_stack(StackName=stacks[deleted])

    follow(console, "Stack sets")
    expect(row(console, "baseline")).to_contain_text("SUCCEEDED 1 failed")
    follow(console, "baseline")
    expect(console.locator(".cell.warn")).to_have_text(["CURRENT drifted", "CURRENT stack deleted outside"])
    assert "No room" in console.locator(".cell.bad").get_attribute("title")
    follow(console, "FAILED")
    expect(console.locator(".title .status")).to_have_text("DELETE_COMPLETE")
    expect(console.locator(".why")).to_contain_text("Audit (AWS::SQS::Queue) CREATE_FAILED: No room")
