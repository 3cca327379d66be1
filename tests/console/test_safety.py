"""Users' text stays text, secrets stay hidden, and other pages stay out."""

import json
import re

import pytest
from playwright.sync_api import expect
from stories import QUEUE, add_fault, create, deploy_shop, follow, shop

TOKEN = "arn:aws:lambda:us-east-1:000000000000:function:f"
HOSTILE = "\"'></title></textarea></svg><img id=planted src=x onerror=alert(1)><script>alert(2)</script>"


def test_hostile_text_stays_text(console, server, cfn):
    def template(value):
        return json.dumps(
            {
                "Description": HOSTILE,
                "Parameters": {"Text": {"Type": "String", "Default": HOSTILE}},
                "Resources": {
                    "Thing": {"Type": "Custom::Thing", "Properties": {"ServiceToken": TOKEN, HOSTILE: value}},
                    "Queue": {"Type": "AWS::SQS::Queue", "Metadata": {HOSTILE: value}, "DependsOn": "Thing"},
                },
                "Outputs": {"Text": {"Value": {"Ref": "Text"}, "Description": HOSTILE}},
            }
        )

    cfn.create_stack(StackName="app", TemplateBody=template(HOSTILE), Tags=[{"Key": "a", "Value": "b"}])
    add_fault(server, resource="Thing", on="update", reason=HOSTILE, times=1)
    add_fault(server, resource=HOSTILE, on="delete", stack=HOSTILE)
    cfn.update_stack(StackName="app", TemplateBody=template("other"))
    cfn.create_change_set(StackName="app", ChangeSetName="edit", TemplateBody=template("new"), Description=HOSTILE)
    server.client("s3").create_bucket(Bucket="files")
    server.client("s3").put_object(Bucket="files", Key=HOSTILE, Body=b"")

    assert [path for path, html in server.pages().items() if "<img id=planted" in html] == []
    for name in ["app", "Thing", "Events", "Outputs", "Parameters", "Change sets", "edit", "Timeline", "Diff"]:
        follow(console, name)
        expect(console.locator("main")).to_contain_text(HOSTILE)
        expect(console.locator("#planted")).to_have_count(0)
    follow(console, "Stacks")
    console.get_by_label("Search stacks").fill(HOSTILE)
    expect(console.locator("main")).to_contain_text("No stack matches.")
    console.reload()
    expect(console.get_by_label("Search stacks")).to_have_value(HOSTILE)


def test_no_page_shows_a_secret(server, cfn):
    deploy_shop(server, ApiKey="first-secret")
    add_fault(server, resource="Worker", on="update", times=1)
    cfn.update_stack(**shop(ApiKey="second-secret"))
    cfn.create_change_set(ChangeSetName="rotate", **shop(ApiKey="third-secret"))
    bucket = {"Type": "AWS::S3::Bucket", "Properties": {"BucketName": {"Ref": "Name"}}}
    for name in ["owner", "latecomer"]:
        declared = {"Name": {"Type": "String", "NoEcho": True, "Default": "secret-name"}}
        create(cfn, name, {"Bucket": bucket}, Parameters=declared)
    pages = server.pages()
    secrets = ["default-api-key", "first-secret", "second-secret", "third-secret", "secret-name"]
    assert [(path, secret) for path, html in pages.items() for secret in secrets if secret in html] == []
    assert any("identifier '****' already exists" in html for html in pages.values())
    assert any("NoEcho: true, Default: ****" in html for html in pages.values())


def test_no_page_shows_a_secret_that_is_written_in_a_template(server, cfn):
    def arguments(secret):
        task = {"Name": "app", "Image": "app", "Memory": 128, "Environment": [{"Name": "DB_PASSWORD", "Value": secret}]}
        resources = {
            "Key": {"Type": "AWS::SecretsManager::Secret", "Properties": {"SecretString": secret}},
            "Task": {"Type": "AWS::ECS::TaskDefinition", "Properties": {"ContainerDefinitions": [task]}},
        }
        return {"StackName": "app", "TemplateBody": json.dumps({"Resources": resources})}

    add_fault(server, resource="Other", on="create", reason="Not hunter-the-second")
    cfn.create_stack(**arguments("hunter1"))
    cfn.update_stack(**arguments("hunter-the-second"))
    cfn.create_change_set(ChangeSetName="rotate", **arguments('{"key": "hunter3"}'))
    pages = server.pages()
    assert [path for path, html in pages.items() if "hunter" in html] == []
    for shown in ["because SecretString changed from", "Not ****", "SecretString&quot;: &quot;****", "<ins>****</ins>"]:
        assert any(shown in html for html in pages.values()), shown


@pytest.mark.parametrize("default", [r'"tos\x73ed"', ">-\n      tos\n      sed", "tos\n    AllowedValues: [tos]"])
def test_a_secret_default_is_masked_however_it_is_written(console, cfn, default):
    declaration = f"  Key:\n    Type: String\n    NoEcho: true\n    Default: {default}"
    cfn.create_stack(StackName="app", TemplateBody=f"Parameters:\n{declaration}\nResources:\n  Queue: {QUEUE}")
    follow(console, "app", "Template")
    expect(console.locator(".source")).to_contain_text(re.compile(r'Default"?: "?\*{4}'))
    expect(console.locator(".source")).not_to_contain_text("tos")


def test_bad_addresses_get_a_page_that_says_so(server):
    deploy_shop(server)
    missing = ["/stacks/x", "/change-sets/x", "/a/b/c", "?at=99", "?at=%3Cb%3E", "?request=1", "/compare?from=never"]
    for path in missing:
        status, _, body = server.http("GET", f"/_cumulog/ui{path}")
        assert (status, b"Nothing here" in body) == (404, True), path
    for path in server.pages():
        for query in ["page=0&operation=0&account=x", f"page={2**64 - 1}&operation=99&q=%FF&status=x&name=x"]:
            assert server.http("GET", f"{path.partition('?')[0]}?{query}")[0] == 200, (path, query)


def test_an_uploaded_page_cannot_run(page, server):
    s3 = server.client("s3")
    s3.create_bucket(Bucket="files")
    body = "<p>static</p><script>document.querySelector('p').textContent = 'ran'</script>"
    s3.put_object(Bucket="files", Key="page.html", Body=body, ContentType="text/html")
    page.goto(f"{server.url}/files/page.html")
    expect(page.locator("p")).to_have_text("static")
    assert page.evaluate("origin") == "null"


def test_only_an_allowed_origin_can_write(page, start):
    site = start()
    page.goto(f"{site.url}/_cumulog/health")
    advance = """url => fetch(url + '/_cumulog/clock/advance', {method: 'POST', body: '{"by": "1h"}'})
        .then(response => response.status, () => 'blocked')"""
    closed, opened = start(), start("--allow-origin", site.url)
    assert (page.evaluate(advance, closed.url), closed.commit()) == ("blocked", 0)
    assert (page.evaluate(advance, opened.url), opened.commit()) == (200, 1)


def test_the_console_asks_for_the_token_once(page, start):
    server = start("--admin-token", "open+sesame")
    assert page.goto(f"{server.url}/_cumulog/ui/timeline").status == 401
    expect(page.get_by_role("alert")).to_have_count(0)
    page.get_by_label("Admin token").fill("open+barley")
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("alert")).to_have_text("That is not this server's token.")
    page.get_by_label("Admin token").fill("open+sesame")
    page.get_by_role("button", name="Sign in").click()
    expect(page).to_have_url(f"{server.url}/_cumulog/ui/timeline")
    page.get_by_label("Snapshot name").fill("inside")
    page.get_by_role("button", name="Save snapshot").click()
    expect(page.get_by_role("link", name="inside")).to_be_visible()
