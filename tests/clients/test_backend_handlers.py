"""Custom resources and macros whose handlers are real functions in the backend."""

import json
from importlib.metadata import files

import pytest
import senders
from conftest import tool
from packages import pack
from stacks import reasons, status_of

ROLE = {
    "Type": "AWS::IAM::Role",
    "Properties": {
        "AssumeRolePolicyDocument": {
            "Version": "2012-10-17",
            "Statement": [
                {"Effect": "Allow", "Principal": {"Service": "lambda.amazonaws.com"}, "Action": "sts:AssumeRole"}
            ],
        }
    },
}
TOKEN = {"Fn::GetAtt": "Handler.Arn"}
PYTHON, NODE = "python3.12", "nodejs22.x"
CAPABILITIES = ["CAPABILITY_IAM", "CAPABILITY_AUTO_EXPAND"]

AWAITED_CFN_RESPONSE = senders.CFN_RESPONSE.replace("(event, context) =>", "async (event, context) =>").replace(
    "response.send", "await response.send"
)
REFUSING = """
import cfnresponse

def handler(event, context):
    status = cfnresponse.FAILED if event["RequestType"] == "Create" else cfnresponse.SUCCESS
    cfnresponse.send(event, context, responseStatus=status, responseData={}, noEcho=False, reason="Out of stock")
"""
MACRO = """
import json

def handler(event, context):
    text = json.dumps(event["fragment"])
    fragment = json.loads(text.replace("PLACEHOLDER", event["templateParameterValues"]["Word"].upper()))
    status = "failure" if "REFUSE" in text else "success"
    return {"requestId": event["requestId"], "status": status, "fragment": fragment, "errorMessage": "Not this one"}
"""


@pytest.fixture
def server(backend):
    return backend


@pytest.fixture
def upload(aws, account):
    """Zips files into a bucket, and gives their place as a function or a layer names it."""
    s3, bucket = aws("s3"), f"code-{account}"
    s3.create_bucket(Bucket=bucket)

    def upload(contents):
        key = f"{min(contents)}.zip"
        s3.put_object(Bucket=bucket, Key=key, Body=pack(contents))
        return {"S3Bucket": bucket, "S3Key": key}

    return upload


def function(runtime, code, **more):
    usual = {"Runtime": runtime, "Code": code, "Handler": "index.handler", "Timeout": 60}
    properties = usual | {"Role": {"Fn::GetAtt": "Role.Arn"}} | more
    return {"Role": ROLE, "Handler": {"Type": "AWS::Lambda::Function", "Properties": properties}}


def failure_of_create(cfn, resources):
    body = senders.template(TOKEN, "hi", resources)
    cfn.create_stack(StackName="a", TemplateBody=body, Capabilities=CAPABILITIES, DisableRollback=True)
    assert status_of(cfn, "a") == "CREATE_FAILED"
    return reasons(cfn, "a")


@pytest.mark.parametrize(
    ("runtime", "source"),
    [(PYTHON, senders.CFNRESPONSE), (NODE, senders.CFN_RESPONSE), (NODE, AWAITED_CFN_RESPONSE)],
    ids=["python", "node", "async node"],
)
def test_inline_code_has_its_response_module(cfn, runtime, source):
    senders.check_life_cycle(cfn, TOKEN, **function(runtime, {"ZipFile": source}))


@pytest.mark.parametrize(
    ("runtime", "source", "path"),
    [
        (PYTHON, f"import extra{senders.CFNRESPONSE}", "python/extra.py"),
        (NODE, f"require('extra');{senders.CFN_RESPONSE}", "nodejs/node_modules/extra/index.js"),
    ],
    ids=["python", "node"],
)
def test_inline_code_has_its_layers_too(cfn, upload, runtime, source, path):
    layer = {"Type": "AWS::Lambda::LayerVersion", "Properties": {"Content": upload({path: ""})}}
    resources = function(runtime, {"ZipFile": source}, Layers=[{"Ref": "Layer"}])
    senders.check_life_cycle(cfn, TOKEN, Layer=layer, **resources)


def test_crhelper(cfn, upload):
    library = {str(path): path.read_text() for path in files("crhelper") if path.match("crhelper/*.py")}
    code = upload(library | {"index.py": senders.CRHELPER})
    senders.check_life_cycle(cfn, TOKEN, **function(PYTHON, code))


def test_the_cdks_handlers(cfn, upload):
    resources = function(NODE, upload(senders.cdk_files()), Handler="entrypoint.handler")
    senders.check_life_cycle(cfn, TOKEN, **resources)


def test_cfnresponse_passes_on_a_reason(cfn):
    assert "Out of stock" in failure_of_create(cfn, function(PYTHON, {"ZipFile": REFUSING}))


@pytest.mark.parametrize(
    ("runtime", "contents"),
    [
        (PYTHON, {"index.py": senders.CFNRESPONSE, "other.py": ""}),
        (NODE, {"index.js": senders.CFN_RESPONSE, "node_modules/other/index.js": ""}),
    ],
    ids=["python", "node"],
)
def test_packaged_code_lacks_the_response_module(cfn, upload, runtime, contents):
    assert "only to inline (ZipFile) code" in failure_of_create(cfn, function(runtime, upload(contents)))


def test_packaged_code_may_bring_its_own_response_module(cfn, upload):
    own = (tool("cfn-response") / "node_modules/cfn-response/index.js").read_text()
    code = upload({"index.js": senders.CFN_RESPONSE, "node_modules/cfn-response/index.js": own})
    senders.check_life_cycle(cfn, TOKEN, **function(NODE, code))


def test_a_macro_runs(aws, cfn):
    macro = {"Type": "AWS::CloudFormation::Macro", "Properties": {"Name": "Fill", "FunctionName": TOKEN}}
    body = json.dumps({"Resources": {"Macro": macro, **function(PYTHON, {"ZipFile": MACRO})}})
    cfn.create_stack(StackName="macro", TemplateBody=body, Capabilities=CAPABILITIES)
    assert status_of(cfn, "macro") == "CREATE_COMPLETE"

    def create(name, value):
        parameter = {"Type": "AWS::SSM::Parameter", "Properties": {"Name": name, "Type": "String", "Value": value}}
        parameters = {"Word": {"Type": "String", "Default": "filled"}}
        body = json.dumps({"Transform": "Fill", "Parameters": parameters, "Resources": {"It": parameter}})
        cfn.create_stack(StackName=name, TemplateBody=body, Capabilities=CAPABILITIES)
        return status_of(cfn, name)

    assert create("good", "PLACEHOLDER") == "CREATE_COMPLETE"
    assert aws("ssm").get_parameter(Name="good")["Parameter"]["Value"] == "FILLED"
    assert create("bad", "REFUSE") == "ROLLBACK_COMPLETE"
    assert "Not this one" in reasons(cfn, "bad")
