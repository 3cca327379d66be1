"""What the tests deploy, and how they look at it."""

import json
import re
from pathlib import Path

SHOP = Path(__file__).parent / "shop"
QUEUE = {"Type": "AWS::SQS::Queue"}
WAITING = {"Type": "AWS::CloudFormation::WaitCondition", "CreationPolicy": {"ResourceSignal": {"Timeout": "PT1H"}}}


def create(cfn, name, resources, **sections):
    cfn.create_stack(StackName=name, TemplateBody=json.dumps({"Resources": resources, **sections}))


def shop(**parameters):
    """The arguments of a call that deploys the shop."""
    return {
        "StackName": "shop",
        "TemplateBody": (SHOP / "shop.yaml").read_text(),
        "Capabilities": ["CAPABILITY_IAM"],
        "Parameters": [{"ParameterKey": key, "ParameterValue": value} for key, value in parameters.items()],
    }


def deploy_shop(server, **parameters):
    """A stack that imports from another, and has a third nested in it."""
    s3, cfn = server.client("s3"), server.client("cloudformation")
    s3.create_bucket(Bucket="templates")
    s3.put_object(Bucket="templates", Key="billing.yaml", Body=(SHOP / "billing.yaml").read_bytes())
    cfn.create_stack(StackName="network", TemplateBody=(SHOP / "network.yaml").read_text())
    cfn.create_stack(**shop(**parameters))


def add_fault(server, **rule):
    assert server.http("POST", "/_cumulog/faults", json.dumps(rule))[0] == 200


def follow(page, *names):
    """Clicks a link of each name in turn. A tab's name may end in a count."""
    for name in names:
        page.get_by_role("link", name=re.compile(rf"^{re.escape(name)}( \d+)?$")).first.click()
        page.wait_for_load_state()


def physical_id(cfn, stack, resource):
    detail = cfn.describe_stack_resource(StackName=stack, LogicalResourceId=resource)["StackResourceDetail"]
    return detail["PhysicalResourceId"]


def change_queue_outside(server, url, account="000000000000"):
    patch = '[{"op": "replace", "path": "/MessageRetentionPeriod", "value": 120}]'
    server.client("cloudcontrol", account).update_resource(TypeName=QUEUE["Type"], Identifier=url, PatchDocument=patch)


def activate_hook(cfn):
    public = {"Type": "HOOK", "TypeName": "AWS::Hooks::LambdaHook", "PublisherId": "aws-hooks"}
    arn = cfn.activate_type(**public, TypeNameAlias="Team::Policy::Queues")["Arn"]
    settings = {"HookInvocationStatus": "ENABLED", "FailureMode": "WARN", "Properties": {"LambdaFunction": "hunter2"}}
    whole = {"CloudFormationConfiguration": {"HookConfiguration": settings}}
    cfn.set_type_configuration(TypeArn=arn, Configuration=json.dumps(whole))


def scan_and_generate(server):
    """One of the template's two buckets does not exist."""
    cfn = server.client("cloudformation")
    server.client("s3").create_bucket(Bucket="legacy")
    cfn.start_resource_scan()
    buckets = [
        {"ResourceType": "AWS::S3::Bucket", "ResourceIdentifier": {"BucketName": it}} for it in ("legacy", "gone")
    ]
    cfn.create_generated_template(GeneratedTemplateName="found", Resources=buckets)
