"""A stack, Cloud Control and a service's own API meet the same rules, and see the same resources."""

import json

import pytest
from conftest import refused
from stacks import reasons


def policy(bucket):
    statement = {"Effect": "Deny", "Principal": "*", "Action": "s3:GetObject", "Resource": f"arn:aws:s3:::{bucket}/*"}
    return {"Version": "2012-10-17", "Statement": [statement]}


@pytest.mark.parametrize("mistake", [{"Name": "/aws/mine"}, {"Value": ""}, {"Name": "/dup"}])
def test_all_three_refuse_a_parameter(aws, deploy, mistake):
    ssm = aws("ssm")
    ssm.put_parameter(Name="dup", Value="first", Type="String")
    properties = {"Name": "fine", "Type": "String", "Value": "second"} | mistake

    with pytest.raises(ssm.exceptions.ClientError):
        ssm.put_parameter(**properties)
    request = aws("cloudcontrol").create_resource(TypeName="AWS::SSM::Parameter", DesiredState=json.dumps(properties))
    assert request["ProgressEvent"]["OperationStatus"] == "FAILED"
    stack = deploy({"It": {"Type": "AWS::SSM::Parameter", "Properties": properties}})
    assert stack["StackStatus"] == "ROLLBACK_COMPLETE"
    assert [parameter["Name"] for parameter in ssm.describe_parameters()["Parameters"]] == ["dup"]


def test_a_stack_cannot_update_a_secret_that_is_scheduled_for_deletion(aws, deploy):
    def secret(value):
        return {"It": {"Type": "AWS::SecretsManager::Secret", "Properties": {"Name": "db", "SecretString": value}}}

    deploy(secret("first"))
    aws("secretsmanager").delete_secret(SecretId="db")
    assert deploy(secret("second"))["StackStatus"] == "UPDATE_ROLLBACK_COMPLETE"
    assert "because it was marked for deletion" in reasons(aws("cloudformation"), "app")
    aws("secretsmanager").restore_secret(SecretId="db")
    assert deploy(secret("second"))["StackStatus"] == "UPDATE_COMPLETE"


def test_a_policy_made_before_its_bucket_is_in_force(aws, deploy):
    properties = {"Bucket": "later", "PolicyDocument": policy("later")}
    deploy({"It": {"Type": "AWS::S3::BucketPolicy", "Properties": properties}})
    aws("s3").create_bucket(Bucket="later")
    assert json.loads(aws("s3").get_bucket_policy(Bucket="later")["Policy"]) == policy("later")


def test_a_policy_goes_with_the_bucket_that_a_stack_deletes(aws, deploy):
    s3 = aws("s3")
    deploy({"It": {"Type": "AWS::S3::Bucket", "Properties": {"BucketName": "brief"}}})
    s3.put_bucket_policy(Bucket="brief", Policy=json.dumps(policy("brief")))
    aws("cloudformation").delete_stack(StackName="app")
    assert aws("cloudcontrol").list_resources(TypeName="AWS::S3::BucketPolicy")["ResourceDescriptions"] == []
    s3.create_bucket(Bucket="brief")
    with refused("NoSuchBucketPolicy"):
        s3.get_bucket_policy(Bucket="brief")


@pytest.mark.parametrize(("region", "status"), [("us-east-1", "CREATE_COMPLETE"), ("eu-west-1", "ROLLBACK_COMPLETE")])
def test_code_comes_from_a_bucket_in_the_region_of_its_function(aws, deploy, account, region, status):
    place = {} if region == "us-east-1" else {"CreateBucketConfiguration": {"LocationConstraint": region}}
    aws("s3", region=region).create_bucket(Bucket="code", **place)
    function = {"Role": f"arn:aws:iam::{account}:role/r", "Runtime": "python3.14", "Handler": "index.handler"}
    function["Code"] = {"S3Bucket": "code", "S3Key": "f.zip"}
    assert deploy({"Function": {"Type": "AWS::Lambda::Function", "Properties": function}})["StackStatus"] == status
    events = aws("cloudformation").describe_stack_events(StackName="app")["StackEvents"]
    assert ("The bucket is in this region: eu-west-1" in str(events)) == (region == "eu-west-1")
