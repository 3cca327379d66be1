"""A distinct secret goes down each path that a value can take, and no view shows it in any form."""

import base64
import json
import re
import subprocess
from pathlib import Path

import pytest
from botocore.exceptions import ClientError
from conftest import BINARY
from stacks import reasons, resource, status_of
from test_handlers import MACRO, TOKEN, handler  # noqa: F401

S = {"Ref": "S"}
NAMED = {"Ref": "DbPassword"}
CAPABILITIES = ["CAPABILITY_NAMED_IAM", "CAPABILITY_AUTO_EXPAND"]
# A long secret could be found by its text, so only a short one proves that the mark was carried.
SECRETS = ["Zq7Xw", "Kj4Vb9Tz2Lm-Hy6Rc3Pn8Wd"]


def sub(text, **variables):
    return {"Fn::Sub": [text, variables] if variables else text}


def get(name):
    return {"Fn::GetAtt": name}


def part(value):
    """The second half of the long secret, or the end of the short one."""
    return {"Fn::Select": [1, {"Fn::Split": ["-", {"Fn::Join": ["-", {"Fn::Split": ["Z", value]}]}]}]}


def reader(value):
    return resource("SNS::Topic", KmsMasterKeyId=value) | {"Metadata": {"Copy": value}}


class Account:
    """Deploys templates that may refer to `S`, which is `NoEcho`, and to `DbPassword`, which is not."""

    def __init__(self, server, secret):
        self.server, self.secret, self.cfn = server, secret, server.client("cloudformation")

    def arguments(self, name, resources, outputs=None, **sections):
        template = {"Resources": resources or {"Filler": resource("SNS::Topic")}, "Outputs": outputs or {}} | sections
        declared = {"S": {"Type": "String", "NoEcho": True}, "DbPassword": {"Type": "String"}}
        used = [key for key in declared if re.search(rf'"{key}"|\${{{key}}}', json.dumps(template))]
        template["Parameters"] = {key: declared[key] for key in used} | sections.get("Parameters", {})
        given = [{"ParameterKey": key, "ParameterValue": self.secret} for key in used]
        body = json.dumps(template)
        return {"StackName": name, "TemplateBody": body, "Parameters": given, "Capabilities": CAPABILITIES}

    def create(self, name, resources, outputs=None, ends="CREATE_COMPLETE", **sections):
        self.cfn.create_stack(**self.arguments(name, resources, outputs, **sections))
        self.wait(name, ends)

    def fail(self, name, resources, outputs=None):
        """AWS's API must show the secret in the reason, or the path would prove nothing."""
        self.cfn.create_stack(**self.arguments(name, resources, outputs), DisableValidation=True)
        self.wait(name, "ROLLBACK_COMPLETE")
        assert shown(self.secret, reasons(self.cfn, name))

    def wait(self, name, status):
        assert status_of(self.cfn, name) == status, self.server.run("why", name)

    def read(self, value, resources=None, **sections):
        """Puts the value in properties, metadata and an output: by a create, an update and a change set."""

        def template(value, **more):
            return (resources or {}) | {"Reader": reader(value)} | more, {"Out": {"Value": value}}

        self.create("reader", *template(value), **sections)
        self.cfn.update_stack(**self.arguments("reader", *template(sub("a ${V}", V=value)), **sections))
        self.wait("reader", "UPDATE_COMPLETE")
        proposed = template(sub("b ${V}", V=value), Added=reader({"Fn::Base64": value}))
        self.cfn.create_change_set(ChangeSetName="next", **self.arguments("reader", *proposed, **sections))
        topic = self.cfn.describe_stack_resource(StackName="reader", LogicalResourceId="Reader")["StackResourceDetail"]
        patch = json.dumps([{"op": "replace", "path": "/KmsMasterKeyId", "value": "edited"}])
        arguments = {"TypeName": "AWS::SNS::Topic", "Identifier": topic["PhysicalResourceId"], "PatchDocument": patch}
        self.server.client("cloudcontrol").update_resource(**arguments)
        self.cfn.detect_stack_drift(StackName="reader")

    def export(self, value, resources=None, **sections):
        """Reads the value in another stack, where nothing but its mark can give it away."""
        self.create("source", resources, {"Out": {"Value": value, "Export": {"Name": "shared"}}}, **sections)
        self.read({"Fn::ImportValue": "shared"})

    def store(self, value):
        self.create("source", {"P": resource("SSM::Parameter", Name="/app/note", Type="String", Value=value)})

    def nested(self, value, **properties):
        child = {
            "Parameters": {"In": {"Type": "String"}},
            "Resources": {"Reader": reader({"Ref": "In"})},
            "Outputs": {
                "Out": {"Value": {"Fn::Join": ["", {"Ref": "AWS::NotificationARNs"}]}},
                "In": {"Value": sub("a ${In}")},
            },
        }
        s3 = self.server.client("s3")
        s3.create_bucket(Bucket="templates")
        s3.put_object(Bucket="templates", Key="child", Body=json.dumps(child))
        url = "https://templates.s3.amazonaws.com/child"
        return {"Child": resource("CloudFormation::Stack", TemplateURL=url, Parameters={"In": value}, **properties)}

    def fault(self, reason):
        self.server.run("fault", "add", "--resource", "Doomed", "--on", "create", "--reason", reason)
        self.fail("doomed", {"Doomed": resource("SNS::Topic")})

    def stack_set(self, resources):
        arguments = self.arguments("set", resources)
        self.cfn.create_stack_set(StackSetName=arguments.pop("StackName"), **arguments)
        overrides = [it | {"ParameterValue": f"x{self.secret}"} for it in arguments["Parameters"]]
        for account, given in [("111111111111", []), ("222222222222", overrides)]:
            targets = {"Accounts": [account], "Regions": ["us-east-1"], "ParameterOverrides": given}
            self.cfn.create_stack_instances(StackSetName="set", **targets)

    def refused(self, resources):
        with pytest.raises(ClientError) as caught:
            self.create("refused", resources)
        assert shown(self.secret, str(caught.value))


QUEUE = {"Q": resource("SQS::Queue", QueueName=sub("jobs-${S}"))}
MYSQL = {"Engine": "mysql", "DBInstanceClass": "db.t3.micro", "AllocatedStorage": 20}
MASTER = {"MasterUsername": "boss", "MasterUserPassword": "unrelated"}
DATABASE = {"D": resource("RDS::DBInstance", DBInstanceIdentifier=S, **MYSQL, **MASTER)}
THING = {"T": resource("Custom::Thing", ServiceToken=TOKEN, Id=sub("id-${S}"), Text=S, Keys=[S])}
STORED = {"P": {"Type": "AWS::SSM::Parameter::Value<String>", "Default": "/app/note"}}
EXTENDED = {"Transform": "AWS::LanguageExtensions"}


def by_export_name(account):
    outputs = {"Out": {"Value": "v", "Export": {"Name": S}}}
    account.create("source", {}, outputs)
    with pytest.raises(ClientError, match=account.secret):
        account.cfn.list_imports(ExportName=account.secret)
    account.read({"Fn::ImportValue": S})
    account.fail("twin", {}, outputs)


def by_secure_reference(account):
    account.server.client("secretsmanager").create_secret(Name="db", SecretString=f'{{"user": "{account.secret}"}}')
    queue = resource("SQS::Queue", QueueName="{{resolve:secretsmanager:db:SecretString:user}}")
    account.export(get("Q.Arn"), {"Q": queue})


def by_macro(account):
    """The macro writes the secret in upper case into a value and into the key of a map."""
    account.create("macro", {"Macro": MACRO})
    account.export("INLINE", {"R": reader(S) | {"Metadata": {"key-INLINE": "x"}}}, Transform="Fill")


def by_no_echo_added_later(account):
    stored = {"P": resource("SSM::Parameter", Name="/app/note", Type="String", Value=S)}
    account.create("source", stored, Parameters={"S": {"Type": "String"}})
    account.cfn.update_stack(**account.arguments("source", stored))
    account.read("{{resolve:ssm:/app/note}}")
    account.cfn.delete_stack(StackName="source")
    account.server.run("compact")


def by_id_that_outlasts_its_property(account):
    old, new = ({"P": resource("EventSchemas::RegistryPolicy", RegistryName=name, Policy={})} for name in [S, "plain"])
    account.create("source", old)
    outputs = {"Id": {"Value": sub("id ${P}"), "Export": {"Name": "shared"}}}
    account.cfn.update_stack(**account.arguments("source", new, outputs))
    account.read({"Fn::ImportValue": "shared"})


def by_retention(account):
    account.create("source", {"Q": QUEUE["Q"] | {"DeletionPolicy": "Retain"}})
    account.cfn.delete_stack(StackName="source")
    account.fail("again", QUEUE)


def by_abandoned_branch(account):
    account.create("source", {"R": reader(S)})
    account.fault(f"Not {account.secret}")
    account.server.run("snapshot", "restore", "0")


PATHS = {
    "export": lambda it: it.export(S),
    "stack output": lambda it: (
        it.create("source", QUEUE, {"Out": {"Value": get("Q.Arn")}}),
        it.read({"Fn::GetStackOutput": {"StackName": "source", "OutputName": "Out"}}),
    ),
    "export name": by_export_name,
    "split": lambda it: it.export(part(S)),
    "base64": lambda it: it.export({"Fn::Base64": get("Q.QueueName")}, QUEUE),
    "zones": lambda it: it.export({"Fn::Select": [0, {"Fn::GetAZs": S}]}),
    "mapping": lambda it: it.export(
        {"Fn::FindInMap": ["M", "prod", "Password"]}, Mappings={"M": {"prod": {"Password": it.secret}}}
    ),
    "id": lambda it: it.export({"Ref": "Q"}, QUEUE),
    "attribute": lambda it: it.export(get("Q.Arn"), QUEUE),
    "id in lower case": lambda it: it.export(sub("${D} ${D.Endpoint.Address} ${D.DBInstanceArn}"), DATABASE),
    "id that outlasts its property": by_id_that_outlasts_its_property,
    "retained id": by_retention,
    "secure reference": by_secure_reference,
    "ssm reference": lambda it: (it.store(S), it.read("{{resolve:ssm:/app/note}}")),
    "ssm type": lambda it: (it.store(NAMED), it.read({"Ref": "P"}, Parameters=STORED)),
    "NoEcho added later": by_no_echo_added_later,
    "nested": lambda it: it.export(get("Child.Outputs.In"), QUEUE | it.nested(get("Q.Arn"))),
    "nested topics": lambda it: it.export(
        get("Child.Outputs.Out"), it.nested("x", NotificationARNs=[sub("arn:aws:sns:us-east-1:000000000000:${S}")])
    ),
    "nested tags": lambda it: it.create("parent", it.nested("x", Tags=[{"Key": S, "Value": S}])),
    "handler's data": lambda it: it.export(get("T.Shout"), THING),
    "handler's id": lambda it: it.export({"Ref": "T"}, THING),
    "macro": by_macro,
    "language extensions": lambda it: it.export({"Fn::ToJsonString": {"a": part(NAMED)}}, **EXTENDED),
    "named parameter": lambda it: it.export(NAMED),
    "named default": lambda it: it.export(
        {"Ref": "AuthToken"}, Parameters={"AuthToken": {"Type": "String", "Default": it.secret}}
    ),
    "named output": lambda it: (
        it.create("source", {}, {"ApiKey": {"Value": it.secret, "Export": {"Name": "shared"}}}),
        it.read({"Fn::ImportValue": "shared"}),
    ),
    "named join": lambda it: it.create(
        "app", {"K": resource("SecretsManager::Secret", SecretString={"Fn::Join": ["", [it.secret, "!"]]})}
    ),
    "stack set": lambda it: it.stack_set(QUEUE | {"R": reader(NAMED)}),
    "failed stack set": lambda it: it.stack_set({"R": reader({"Fn::ImportValue": part(S)})}),
    "refused stack set": lambda it: it.stack_set({"R": reader(sub("{{resolve:ssm:/${P}}}", P=part(S)))}),
    "missing import": lambda it: it.fail("app", {"R": reader({"Fn::ImportValue": part(S)})}),
    "missing encoded import": lambda it: it.fail("app", {"R": reader({"Fn::ImportValue": {"Fn::Base64": S}})}),
    "taken name": lambda it: (it.create("owner", DATABASE), it.fail("latecomer", DATABASE)),
    "validation": lambda it: (it.create("owner", QUEUE), it.create("latecomer", QUEUE, ends="ROLLBACK_COMPLETE")),
    "refusal": lambda it: it.refused({"R": reader(sub("{{resolve:ssm:/${P}}}", P=part(S)))}),
    "fault": lambda it: (it.create("source", {"R": reader(S)}), it.fault(f"Not {it.secret.upper()[-12:]}.")),
    "early fault": lambda it: (it.fault(f"Not {it.secret}"), it.create("source", {"R": reader(NAMED)})),
    "abandoned branch": by_abandoned_branch,
}


def shown(secret, text):
    """The pieces of the secret that the text has, in any case or in base64."""
    length = min(len(secret) - 1, 6)
    pieces = {secret[start : start + length].lower() for start in range(len(secret) - length + 1)}
    decoded = (base64.b64decode(run + "A" * (-len(run) % 4)) for run in re.findall("[A-Za-z0-9+/]{6,}", text))
    text = " ".join([text, *(it.decode("latin-1") for it in decoded)]).lower()
    return sorted(piece for piece in pieces if piece in text)


def pages(server):
    """Each page of the console that a link leads to, the difference that each commit made among them."""
    found = server.pages("/_cumulog/ui?status=deleted")
    return {path: re.sub("<(script|style).*?</\\1>", "", html, flags=re.DOTALL) for path, html in found.items()}


def views(server):
    stacks = server.client("cloudformation").list_stacks()["StackSummaries"]
    commands = [["log"], ["diff", "0"], *(["why", stack["StackId"]] for stack in stacks)]
    commands += [["why", "reader", "Reader"]] * any(stack["StackName"] == "reader" for stack in stacks)
    commands += [[*command, "--json"] for command in commands]
    return {" ".join(command): server.run(*command) for command in commands} | pages(server)


@pytest.mark.parametrize("secret", SECRETS)
@pytest.mark.parametrize("path", PATHS)
def test_no_view_shows_a_secret(start, handler, capfd, path, secret):  # noqa: F811
    server = start("--seed", "1", "--lambda-endpoint", handler.url, RUST_LOG="info")
    PATHS[path](Account(server, secret))
    seen = views(server) | {"the server's log": capfd.readouterr().err}
    assert {view: shown(secret, text) for view, text in seen.items() if shown(secret, text)} == {}
    assert any("****" in text for text in seen.values())


RENDERED = {
    "id": (get("Q.Arn"), QUEUE, {}),
    "id in lower case": ({"Ref": "D"}, DATABASE, {}),
    "named parameter": ({"Fn::Base64": NAMED}, {}, {}),
    "language extensions": (part(NAMED), {}, EXTENDED),
    "note": (sub("{{resolve:ssm:/${P}}}", P=part(S)), {}, {}),
    "failure": ({"Fn::ImportValue": part(S)}, {}, {}),
    "excerpt": ({"Ref": "Missing"}, {}, {"Parameters": {"S": {"Type": "String", "NoEcho": True, "Default": "SECRET"}}}),
}


@pytest.mark.parametrize("secret", SECRETS)
@pytest.mark.parametrize("path", RENDERED)
def test_render_shows_no_secret(server, tmp_path, path, secret):
    value, resources, sections = RENDERED[path]
    for name, text in [("old", "plain"), ("new", value)]:
        outputs = {"Out": {"Value": text, "Export": {"Name": sub("${S}${DbPassword}")}}}
        arguments = Account(server, secret).arguments(name, {"R": reader(text)} | resources, outputs, **sections)
        ordered = dict(sorted(json.loads(arguments["TemplateBody"]).items()))
        (tmp_path / name).write_text(json.dumps(ordered, separators=",:").replace("SECRET", secret))
    command = [BINARY, "render", "new", "-p", f"S={secret}", "-p", f"DbPassword={secret}"]
    for flags in [[], ["--json"], ["--against", "old"], ["--against", "old", "--json"]]:
        ran = subprocess.run(command + flags, cwd=tmp_path, capture_output=True, text=True)
        assert ran.returncode == (path in ["failure", "excerpt"]), ran.stderr
        assert shown(secret, ran.stdout + ran.stderr) == []


def test_aws_apis_show_what_aws_shows(start):
    account = Account(start(), "swordfish")
    account.create("app", QUEUE | {"R": reader(sub("${Q.Arn} ${DbPassword}"))}, {"ApiKey": {"Value": S}})
    stack = account.cfn.describe_stacks(StackName="app")["Stacks"][0]
    assert [it["ParameterValue"] for it in stack["Parameters"]] == ["****", "swordfish"]
    assert stack["Outputs"][0]["OutputValue"] == "swordfish"
    event = account.cfn.describe_stack_events(StackName="app")["StackEvents"][1]
    assert json.loads(event["ResourceProperties"])["KmsMasterKeyId"].endswith(":jobs-swordfish swordfish")


def test_a_short_secret_garbles_nothing_else(start):
    server = start()
    resources = {
        "Delayed": resource("SQS::Queue", QueueName="jobs-1", DelaySeconds=S),
        "Named": resource("SNS::Topic", TopicName=NAMED),
        "Plain": resource("SQS::Queue", QueueName="1", DelaySeconds="1"),
    }
    outputs = {"Count": {"Value": "1"}, "Arn": {"Value": get("Delayed.Arn"), "Export": {"Name": "jobs-1"}}}
    Account(server, "1").create("app-1", resources, outputs)
    Account(server, "1").fail("app-2", resources)
    differences = json.loads(server.run("diff", "0", "1", "--json"))["differences"]
    masked = {(it["name"], field["path"]) for it in differences for field in it["fields"] if "*" in str(field)}
    assert {place for place in masked if place[0] != "app-1/Named"} == {
        ("app-1", "Parameters.S"),
        ("app-1", "Parameters.DbPassword"),
        ("app-1/Delayed", "Properties.DelaySeconds"),
    }
    assert "stack/app-1/" in server.run("log")
    assert any("/000000000000/jobs-1<" in html for html in pages(server).values())
    assert [path for path, html in pages(server).items() if re.search(r"east-\*|\*\*\*\*[0-9a-f]", html)] == []


def test_what_format_1_stored_stays_masked(start):
    """In this export, the `NoEcho` parameter `Zq7` went unmarked into a queue's ARN, an export's name and reasons."""
    server = start("--from", Path(__file__).with_name("secrets-of-format-1.snapshot"))
    assert [view for view, text in views(server).items() if "zq7" in text.lower()] == []
    assert "to arn:aws:sqs:us-east-1:000000000000:****s" in server.run("diff", "0")
