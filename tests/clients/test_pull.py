"""`cumulog pull`, with a second cumulog as the account and the real AWS CLI between them."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from conftest import BINARY, Server, refused
from stacks import outputs_of

pytestmark = pytest.mark.skipif(not shutil.which("aws") and not os.environ.get("CI"), reason="needs the AWS CLI")

ACCOUNT, REGION = "210987654321", "cn-north-1"
CAPABILITIES = ["CAPABILITY_NAMED_IAM", "CAPABILITY_AUTO_EXPAND"]
SECRETS = ["hunter2-no-echo", "hunter2-secret", "hunter2-secure"]
POLICY = '{"Statement": [{"Effect": "Allow", "Action": "Update:*", "Principal": "*", "Resource": "*"}]}'
ROLE, TOPIC = f"arn:aws-cn:iam::{ACCOUNT}:role/deployer", f"arn:aws-cn:sns:{REGION}:{ACCOUNT}:events"

BASE = """\
# A comment, and a name beyond ASCII: café.
Parameters:
  Password: {Type: String, NoEcho: true, AllowedPattern: "hunter2.*"}
  Token: {Type: String, NoEcho: true}
  Size: {Type: "AWS::SSM::Parameter::Value<String>", Default: /shop/size}
Conditions:
  HasToken: !Not [!Equals [!Ref Token, ""]]
Resources:
  Jobs:
    Type: AWS::SQS::Queue
    Properties: {VisibilityTimeout: 30, DelaySeconds: !Ref Size, MaximumMessageSize: "{{resolve:ssm:/shop/bytes:1}}"}
  Absent: {Type: AWS::SQS::Queue, Condition: HasToken}
  Worker:
    Type: AWS::IAM::Role
    Properties:
      Description: first
      AssumeRolePolicyDocument:
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
  Api: {Type: AWS::ApiGateway::RestApi, Properties: {Name: first}}
  Network: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16}}
  Subnet:
    Type: AWS::EC2::Subnet
    Properties: {VpcId: !Ref Network, CidrBlock: 10.0.0.0/24, AvailabilityZone: !Select [1, !GetAZs ""]}
  Database:
    Type: AWS::RDS::DBInstance
    Properties:
      Engine: postgres
      DBInstanceClass: db.t3.micro
      AllocatedStorage: 20
      MasterUsername: "{{resolve:secretsmanager:outside:SecretString:user}}"
      MasterUserPassword: !Ref Password
  User:
    Type: AWS::IAM::User
    Properties: {LoginProfile: {Password: "{{resolve:ssm-secure:/shop/login}}"}}
  Own: {Type: AWS::SecretsManager::Secret, Properties: {Name: own, GenerateSecretString: {}}}
  Address:
    Type: AWS::SSM::Parameter
    Properties: {Name: /shop/address, Type: String, Value: !GetAtt Database.Endpoint.Address}
  Private: {Type: Shop::Private::Thing, Properties: {Anything: 1}}
  Child:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: https://templates.s3.cn-north-1.amazonaws.com.cn/child.json
      Parameters: {Label: !Sub "id-${Worker.RoleId}", Key: !Ref Password}
Outputs:
  Root: {Value: !GetAtt Api.RootResourceId}
  Url: {Value: !Sub "postgres://${Database.Endpoint.Address}/shop", Export: {Name: url}}
  Topic: {Value: !GetAtt Child.Outputs.Topic}
"""
CHILD = {
    "Parameters": {"Label": {"Type": "String"}, "Key": {"Type": "String", "NoEcho": True}},
    "Resources": {"Topic": {"Type": "AWS::SNS::Topic", "Properties": {"DisplayName": {"Ref": "Label"}}}},
    "Outputs": {"Topic": {"Value": {"Ref": "Topic"}}},
}
APP = """\
Transform: AWS::Serverless-2016-10-31
Parameters:
  Address: {Type: "AWS::SSM::Parameter::Value<String>", Default: /shop/address}
Resources:
  Handler:
    Type: AWS::Serverless::Function
    Properties:
      Runtime: nodejs12.x
      Handler: index.handler
      CodeUri: s3://artifacts/code.zip
      Environment: {Variables: {URL: !ImportValue url, HOST: !Ref Address, AGAIN: "{{resolve:ssm:/shop/address}}"}}
"""
# More than one page of resources.
LARGE = json.dumps({"Resources": {f"T{n}": {"Type": "AWS::SNS::Topic"} for n in range(120)}}, indent=1)
TOOLKIT = """\
Resources:
  Assets: {Type: AWS::S3::Bucket}
  Version: {Type: AWS::SSM::Parameter, Properties: {Name: /cdk-bootstrap/x/version, Type: String, Value: "28"}}
Outputs:
  BucketName: {Value: !Ref Assets}
  BootstrapVersion: {Value: !GetAtt Version.Value}
"""
PARAMETERS = [
    {"ParameterKey": "Password", "ParameterValue": SECRETS[0]},
    {"ParameterKey": "Token", "ParameterValue": ""},
]
REQUESTS = {
    "base": {"TemplateBody": BASE, "Parameters": PARAMETERS, "Tags": [{"Key": "team", "Value": "shop"}]},
    "app": {"TemplateBody": APP},
    "large": {"TemplateBody": LARGE},
    "toolkit": {"TemplateBody": TOOLKIT},
}


def client(server, service="cloudformation"):
    return server.client(service, ACCOUNT, REGION)


def stacks(server):
    return {stack["StackName"]: stack for stack in client(server).describe_stacks()["Stacks"]}


def physical_ids(server, stack):
    pages = client(server).get_paginator("list_stack_resources").paginate(StackName=stack)
    return {it["LogicalResourceId"]: it.get("PhysicalResourceId") for it in pages.search("StackResourceSummaries")}


def update(server, stack, **request):
    """Gives the logical ids that the update has touched, in any stack."""
    cloudformation, names = client(server), list(stacks(server))

    def events():
        return [it for name in names for it in cloudformation.describe_stack_events(StackName=name)["StackEvents"]]

    earlier = {event["EventId"] for event in events()}
    cloudformation.update_stack(StackName=stack, Capabilities=CAPABILITIES, **(REQUESTS[stack] | request))
    new = [event for event in events() if event["EventId"] not in earlier]
    assert stacks(server)[stack]["StackStatus"] == "UPDATE_COMPLETE", [it.get("ResourceStatusReason") for it in new]
    return {it["LogicalResourceId"] for it in new if it["ResourceType"] != "AWS::CloudFormation::Stack"}


def pull(source, file, *flags):
    settings = file.parent / "config"
    settings.write_text(f"[default]\nregion = {REGION}\noutput = table\ncli_pager = false\ncli_auto_prompt = on\n")
    environment = os.environ | {
        "AWS_ENDPOINT_URL": source.url,
        "AWS_ACCESS_KEY_ID": ACCOUNT,
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_CONFIG_FILE": str(settings),
    }
    return subprocess.run([BINARY, "pull", file, *flags], env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def source():
    source = Server("--sam-python", sys.executable, "--allow-unknown-types", "--skip-rule", "lambda-*")
    cloudformation, ssm, s3 = (client(source, service) for service in ["cloudformation", "ssm", "s3"])
    for value in ["2048", "4096"]:
        ssm.put_parameter(Name="/shop/bytes", Value=value, Type="String", Overwrite=True)
    ssm.put_parameter(Name="/shop/size", Value="5", Type="String")
    ssm.put_parameter(Name="/shop/login", Value=SECRETS[2], Type="SecureString")
    secret = json.dumps({"user": "shop", "other": SECRETS[1]})
    client(source, "secretsmanager").create_secret(Name="outside", SecretString=secret)
    s3.create_bucket(Bucket="templates", CreateBucketConfiguration={"LocationConstraint": REGION})
    s3.put_object(Bucket="templates", Key="child.json", Body=json.dumps(CHILD, indent=1))
    settings = {"RoleARN": ROLE, "NotificationARNs": [TOPIC], "EnableTerminationProtection": True}
    for name, request in REQUESTS.items():
        more = settings | {"StackPolicyBody": POLICY} if name == "base" else {}
        cloudformation.create_stack(StackName=name, Capabilities=CAPABILITIES, **request, **more)
        events = cloudformation.describe_stack_events(StackName=name)["StackEvents"]
        assert events[0]["ResourceStatus"] == "CREATE_COMPLETE", [it.get("ResourceStatusReason") for it in events]
    yield source
    source.stop()


@pytest.fixture(scope="module")
def snapshot(source, tmp_path_factory):
    file, before = tmp_path_factory.mktemp("pull") / "prod.snapshot", source.commit()
    done = pull(source, file)
    assert done.returncode == 0, done.stderr
    assert f"Reading account {ACCOUNT}" in done.stderr and "note:" not in done.stderr
    assert done.stdout.startswith("Pulled 5 stacks with ")
    assert source.commit() == before
    return file


@pytest.fixture
def copy(start, snapshot):
    return start("--from", snapshot, "--sam-python", sys.executable)


def test_the_copy_has_the_real_stacks(source, copy):
    theirs, ours = stacks(source), stacks(copy)
    assert ours.keys() == theirs.keys()
    for name, stack in theirs.items():
        for member in stack.keys() - {"LastOperations", "RetainExceptOnCreate"}:
            assert ours[name][member] == stack[member], (name, member)
        assert physical_ids(copy, name) == physical_ids(source, name)
        for stage in ["Original", "Processed"]:
            texts = [client(it).get_template(StackName=name, TemplateStage=stage) for it in [source, copy]]
            assert texts[0]["TemplateBody"] == texts[1]["TemplateBody"]
    assert client(copy).get_stack_policy(StackName="base")["StackPolicyBody"] == POLICY
    assert client(copy).list_imports(ExportName="url")["Imports"] == ["app"]
    child = client(copy, "s3").get_object(Bucket="templates", Key="child.json")["Body"].read()
    assert child.decode() == json.dumps(CHILD, indent=1)
    client(copy, "s3").put_object(Bucket="artifacts", Key="new.zip", Body=b"code")


@pytest.mark.parametrize("stack", REQUESTS)
def test_the_same_deploy_changes_nothing(copy, stack):
    request = REQUESTS[stack] | {"StackName": stack, "ChangeSetName": "same"}
    client(copy).create_change_set(**request, Capabilities=CAPABILITIES, IncludeNestedStacks=True)
    described = client(copy).describe_change_set(StackName=stack, ChangeSetName="same")
    assert "didn't contain changes" in described.get("StatusReason", ""), described


def test_an_update_touches_only_what_it_changes(source, copy):
    template = (
        BASE.replace("first", "second").replace("Timeout: 30", "Timeout: 60").replace("Storage: 20", "Storage: 30")
    )
    assert update(copy, "base", TemplateBody=template) == {"Jobs", "Worker", "Api", "Database"}
    assert stacks(copy)["base"]["Outputs"] == stacks(source)["base"]["Outputs"]
    assert physical_ids(copy, "base") == physical_ids(source, "base")
    previous = [{"ParameterKey": key, "UsePreviousValue": True} for key in ["Password", "Token"]]
    assert update(copy, "base", TemplateBody=template, Parameters=previous) == set()
    assert update(copy, "app") == set()
    assert update(copy, "app", TemplateBody=APP.replace("nodejs12.x", "provided.al2023")) == {"Handler"}


def test_a_real_change_is_still_seen(copy):
    client(copy).update_stack(
        StackName="base", Capabilities=CAPABILITIES, TemplateBody=BASE.replace('/shop"', '/x"'), Parameters=PARAMETERS
    )
    events = client(copy).describe_stack_events(StackName="base")["StackEvents"]
    assert any("Cannot update export url" in event.get("ResourceStatusReason", "") for event in events)
    assert update(copy, "base", TemplateBody=BASE.replace("id-$", "other-$")) == {"Topic"}
    with refused("ValidationError") as caught:
        update(copy, "base", Parameters=[{"ParameterKey": "Password", "ParameterValue": "weak"}, PARAMETERS[1]])
    assert "Password" in str(caught.value)


def test_attributes_are_real_where_they_can_be_known(source, copy):
    more = "  Arn: {Value: !GetAtt Jobs.Arn}\n  Again: {Value: !Sub 'x${Api.RootResourceId}'}\n"
    update(copy, "base", TemplateBody=BASE + more)
    outputs = outputs_of(stacks(copy)["base"])
    queue = physical_ids(source, "base")["Jobs"].rsplit("/", 1)[1]
    assert outputs["Arn"] == f"arn:aws-cn:sqs:{REGION}:{ACCOUNT}:{queue}"
    assert outputs["Again"] == "x" + outputs["Root"]


def test_secrets_are_not_copied_and_their_stand_ins_resolve(copy):
    ssm, manager = client(copy, "ssm"), client(copy, "secretsmanager")
    login = ssm.get_parameter(Name="/shop/login", WithDecryption=True)["Parameter"]
    assert login["Type"] == "SecureString" and login["Value"].startswith("simulated-")
    assert "hunter2" not in manager.get_secret_value(SecretId="outside")["SecretString"]
    values = [ssm.get_parameter(Name=name)["Parameter"]["Value"] for name in ["/shop/bytes", "/shop/bytes:1"]]
    assert values == ["4096", "2048"]
    names = ["outside:SecretString:any", "own:SecretString:any", "own:::AWSPREVIOUS"]
    text = "".join(f"{{{{resolve:secretsmanager:{name}}}}}" for name in names)
    assert update(copy, "base", TemplateBody=BASE.replace("Name: first", f"Name: '{text}'")) == {"Api"}


@pytest.mark.parametrize("glob", ["ap?", "base"])
def test_a_chosen_stack_brings_its_exporters_its_importers_and_the_bootstrap(source, start, tmp_path, glob):
    done = pull(source, tmp_path / "some.snapshot", "--stack", glob, "--region", REGION)
    assert done.returncode == 0, done.stderr
    copy = start()
    copy.run("snapshot", "import", "prod", tmp_path / "some.snapshot")
    assert stacks(copy).keys() == stacks(source).keys() - {"large"}
    assert client(copy, "ssm").get_parameter(Name="/cdk-bootstrap/x/version")["Parameter"]["Value"] == "28"


def test_a_failed_stack_behaves_as_it_did_or_is_named(start, tmp_path):
    source = start()
    cloudformation = client(source)

    def template(delay):
        last = {"Type": "AWS::SQS::Queue", "DependsOn": "First", "Properties": {"DelaySeconds": delay}}
        return json.dumps({"Resources": {"First": {"Type": "AWS::SNS::Topic"}, "Last": last}})

    def fault(stack, action, times):
        source.run("fault", "add", "--stack", stack, "--resource", "Last", "--on", action, "--times", str(times))

    for name, keeps_failures in [("undone", False), ("half", True)]:
        fault(name, "create", 1)
        cloudformation.create_stack(StackName=name, TemplateBody=template(1), DisableRollback=keeps_failures)
    for name, keeps_failures in [("stuck", False), ("mixed", True)]:
        cloudformation.create_stack(StackName=name, TemplateBody=template(1))
        fault(name, "update", 2)
        cloudformation.update_stack(StackName=name, TemplateBody=template(2), DisableRollback=keeps_failures)

    done = pull(source, tmp_path / "failed.snapshot")
    assert done.returncode == 1
    assert f"not copied: mixed in {REGION}: it is in UPDATE_FAILED" in done.stderr
    copy = start("--from", tmp_path / "failed.snapshot")

    def statuses():
        return {name: stack["StackStatus"] for name, stack in stacks(copy).items()}

    assert statuses() == {"undone": "ROLLBACK_COMPLETE", "half": "CREATE_FAILED", "stuck": "UPDATE_ROLLBACK_FAILED"}
    for name in ["undone", "stuck"]:
        with refused("ValidationError"):
            client(copy).update_stack(StackName=name, TemplateBody=template(3))
    client(copy).delete_stack(StackName="undone")
    client(copy).continue_update_rollback(StackName="stuck")
    client(copy).update_stack(StackName="half", TemplateBody=template(1), DisableRollback=True)
    assert statuses() == {"half": "UPDATE_COMPLETE", "stuck": "UPDATE_ROLLBACK_COMPLETE"}
    assert physical_ids(copy, "half")["First"] == physical_ids(source, "half")["First"]


def test_a_pulled_hook_is_active_and_judges_once_its_rules_are_uploaded(start, tmp_path):
    policy = f"""
Resources:
  Rules: {{Type: AWS::S3::Bucket, Properties: {{BucketName: policies}}}}
  Hook:
    Type: AWS::CloudFormation::GuardHook
    Properties:
      Alias: Team::Guard::Nothing
      RuleLocation: {{Uri: !Sub "s3://${{Rules}}/rules.guard"}}
      ExecutionRole: {ROLE.replace("aws-cn", "aws")}
      HookStatus: ENABLED
      FailureMode: FAIL
      TargetOperations: [RESOURCE]
"""
    real = start()
    client(real).create_stack(StackName="policy", TemplateBody=policy)
    assert pull(real, tmp_path / "prod.snapshot").returncode == 0
    copy = start("--from", tmp_path / "prod.snapshot")

    def deploy(name):
        client(copy).create_stack(StackName=name, TemplateBody="Resources: {Topic: {Type: AWS::SNS::Topic}}")
        return stacks(copy)[name]["StackStatus"], client(copy).list_hook_results()["HookResults"][0]["HookStatusReason"]

    status, reason = deploy("unjudged")
    assert status == "CREATE_COMPLETE" and "which pull does not copy" in reason
    client(copy, "s3").put_object(Bucket="policies", Key="rules.guard", Body=b"rule NOTHING { Resources empty }")
    status, reason = deploy("judged")
    assert status == "ROLLBACK_COMPLETE" and "NOTHING" in reason
