"""Resources that really run: what cumulog has ministack make, and what passes through to it."""

import json
import time
import urllib.parse

import pytest
from conftest import refused
from real import TABLE, Account, function, queue_and_table


@pytest.fixture
def real(backend, account):
    return Account(backend, account)


def test_a_queue_carries_a_message_and_its_url_leads_here(real):
    outputs = real.deploy(**queue_and_table())
    assert outputs["Queue"].startswith(f"{real.server.url}/{real.account}/app-Queue-")
    real.send(outputs["Queue"], "hello")
    assert real.messages(outputs["Queue"]) == ["hello"]
    tags = real("sqs").list_queue_tags(QueueUrl=outputs["Queue"])["Tags"]
    assert (tags["aws:cloudformation:stack-name"], tags["aws:cloudformation:logical-id"]) == ("app", "Queue")
    assert [stack["StackName"] for stack in real("cloudformation").describe_stacks()["Stacks"]] == ["app"]
    assert real.delete() == "DELETE_COMPLETE"
    assert real("sqs").list_queues().get("QueueUrls", []) == []


def test_a_rule_refuses_before_anything_is_made_and_a_rollback_leaves_nothing(real):
    resources = {name: {"Type": "AWS::SQS::Queue"} for name in ("First", "Beside")}
    resources["Beside"]["DependsOn"] = "First"
    resources["Bad"] = {"Type": "AWS::SQS::Queue", "DependsOn": "First", "Properties": {"QueueName": "a.fifo"}}
    assert "Bad" in real.fail("ROLLBACK_COMPLETE", Resources=resources)
    assert real("sqs").list_queues().get("QueueUrls", []) == []


def test_a_failed_update_puts_the_earlier_settings_back(real):
    queue = {"Type": "AWS::SQS::Queue", "Properties": {"VisibilityTimeout": 10}}
    url = real.deploy(Resources={"Queue": queue}, Outputs={"Url": {"Value": {"Ref": "Queue"}}})["Url"]
    real.server.run("fault", "add", "--resource", "Later", "--on", "create", "--account", real.account)
    queue["Properties"]["VisibilityTimeout"] = 20
    later = {"Type": "AWS::SNS::Topic", "DependsOn": "Queue"}
    real.fail("UPDATE_ROLLBACK_COMPLETE", Resources={"Queue": queue, "Later": later})
    assert real.queue_attribute(url, "VisibilityTimeout") == "10"
    assert "Later" in real.server.run("why", "app", "--account", real.account)


def test_a_taken_name_fails_and_keeps_its_data(real):
    real("dynamodb").create_table(TableName="mine", **TABLE)
    real.put_item("mine", "kept")
    table = {"Type": "AWS::DynamoDB::Table", "Properties": TABLE | {"TableName": "mine"}}
    assert "already exists" in real.fail("ROLLBACK_COMPLETE", Resources={"Table": table})["Table"]
    assert real.items("mine") == ["kept"]


def test_a_cancelled_create_leaves_what_has_its_name_alone(real):
    real("dynamodb").create_table(TableName="mine", **TABLE)
    table = {"Type": "AWS::DynamoDB::Table", "Properties": TABLE | {"TableName": "mine"}}
    bad = {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": "a.fifo"}}
    assert (
        real.fail("ROLLBACK_COMPLETE", Resources={"Table": table, "Bad": bad})["Table"] == "Resource creation cancelled"
    )
    assert real("dynamodb").list_tables()["TableNames"] == ["mine"]


@pytest.mark.parametrize("versioning", [{}, {"VersioningConfiguration": {"Status": "Enabled"}}])
def test_a_bucket_that_holds_objects_is_not_deleted(real, versioning):
    bucket = {"Type": "AWS::S3::Bucket", "Properties": versioning}
    name = real.deploy(Resources={"Bucket": bucket}, Outputs={"Name": {"Value": {"Ref": "Bucket"}}})["Name"]
    real("s3").put_object(Bucket=name, Key="a b&c", Body=b"kept")
    assert real.delete() == "DELETE_FAILED"
    reason = real.failures()["Bucket"]
    assert "The bucket you tried to delete is not empty" in reason
    assert ("delete all versions" in reason) == bool(versioning)
    assert real("s3").get_object(Bucket=name, Key="a b&c")["Body"].read() == b"kept"


def test_auto_delete_empties_a_bucket_unless_it_is_only_turned_off(real):
    tags = [{"Key": "aws-cdk:auto-delete-objects", "Value": "true"}]
    settings = {"BucketName": f"auto-{real.account}", "VersioningConfiguration": {"Status": "Enabled"}}
    token = f"arn:aws:lambda:us-east-1:{real.account}:function:handler"
    emptying = {
        "Type": "Custom::S3AutoDeleteObjects",
        "Properties": {"ServiceToken": token, "BucketName": {"Ref": "Bucket"}},
    }
    turned_on = {"Bucket": {"Type": "AWS::S3::Bucket", "Properties": settings | {"Tags": tags}}, "Emptying": emptying}
    real.deploy(Resources=turned_on)
    for body in (b"one", b"two"):
        real("s3").put_object(Bucket=settings["BucketName"], Key="dir/a b+c", Body=body)
    real.deploy(Resources={"Bucket": {"Type": "AWS::S3::Bucket", "Properties": settings}})
    assert len(real("s3").list_object_versions(Bucket=settings["BucketName"])["Versions"]) == 2
    real.deploy(Resources=turned_on)
    assert real.delete() == "DELETE_COMPLETE"
    assert real("s3").list_buckets()["Buckets"] == []


def test_a_function_needs_its_code(real):
    resources = function("")
    resources["Function"]["Properties"]["Code"] = {"S3Bucket": f"code-{real.account}", "S3Key": "code.zip"}
    assert "S3 Error Code: NoSuchBucket" in real.fail("ROLLBACK_COMPLETE", Resources=resources)["Function"]
    real.delete()
    real("s3").create_bucket(Bucket=f"code-{real.account}")
    assert "S3 Error Code: NoSuchKey" in real.fail("ROLLBACK_COMPLETE", Resources=resources)["Function"]


def test_a_type_that_the_backend_lacks_is_simulated_and_says_so(real):
    real.deploy(
        Resources={
            "Group": {"Type": "AWS::XRay::Group", "Properties": {"GroupName": "g"}},
            "Queue": {"Type": "AWS::SQS::Queue"},
        }
    )
    events = real("cloudformation").describe_stack_events(StackName="app")["StackEvents"]
    said = [event["LogicalResourceId"] for event in events if "simulates" in event.get("ResourceStatusReason", "")]
    assert said == ["Group"]
    page = real.server.http("GET", f"/_cumulog/ui/stacks/{events[0]['StackId'].split('/')[-1]}")[2].decode()
    assert page.count(">simulated<") == 1


def test_a_resource_that_needs_a_simulated_one_is_simulated_too(real):
    user = {"Type": "AWS::IAM::User", "Properties": {"Groups": [{"Ref": "Group"}]}}
    resources = {"Group": {"Type": "AWS::IAM::Group"}, "User": user}
    real.deploy(Resources=resources)
    events = real("cloudformation").describe_stack_events(StackName="app")["StackEvents"]
    assert {it["LogicalResourceId"] for it in events if "simulates" in it.get("ResourceStatusReason", "")} == set(
        resources
    )
    user["Properties"]["Tags"] = [{"Key": "team", "Value": "blue"}]
    real.deploy(Resources=resources)
    assert real.drift()["User"] == "IN_SYNC"
    assert (real.delete(), real("iam").list_users()["Users"]) == ("DELETE_COMPLETE", [])


def test_a_taken_name_is_found_by_a_lookup_where_nothing_can_be_imported(real):
    real("kinesis").create_stream(StreamName="mine", ShardCount=1)
    real("events").put_rule(Name="mine", ScheduleExpression="rate(1 day)")
    for type_name, more in (
        ("Kinesis::Stream", {"ShardCount": 2}),
        ("Events::Rule", {"ScheduleExpression": "rate(2 days)"}),
    ):
        resource = {"Type": f"AWS::{type_name}", "Properties": {"Name": "mine", **more}}
        assert "already exists" in real.fail("ROLLBACK_COMPLETE", Resources={"It": resource})["It"]
        real.delete()
        resource["Properties"]["Name"] = "other"
        real.deploy(Resources={"It": resource})
        real.delete()
    assert real("events").describe_rule(Name="mine")["ScheduleExpression"] == "rate(1 day)"


def test_a_repository_and_another_accounts_bucket_keep_their_names(real):
    real("ecr").create_repository(repositoryName="mine")
    Account(real.server, "999999999999")("s3").create_bucket(Bucket=f"theirs-{real.account}")
    for type_name, properties in (
        ("ECR::Repository", {"RepositoryName": "mine"}),
        ("S3::Bucket", {"BucketName": f"theirs-{real.account}"}),
    ):
        resource = {"Type": f"AWS::{type_name}", "Properties": properties}
        assert "already exists" in real.fail("ROLLBACK_COMPLETE", Resources={"It": resource})["It"]
        real.delete()
    assert len(real("ecr").describe_repositories()["repositories"]) == 1


def test_a_retained_resource_that_a_client_deletes_gives_up_its_name(real):
    table = {"Type": "AWS::DynamoDB::Table", "DeletionPolicy": "Retain", "Properties": TABLE | {"TableName": "kept"}}
    real.deploy(Resources={"Table": table})
    real.delete()
    real("dynamodb").delete_table(TableName="kept")
    real.deploy(Resources={"Table": table})
    assert real.items("kept") == []


@pytest.mark.parametrize("declared", [{}, {"DeletionProtectionEnabled": True}, {"DeletionProtectionEnabled": False}])
def test_a_table_is_protected_as_a_client_has_last_said(real, declared):
    table = {"Type": "AWS::DynamoDB::Table", "Properties": TABLE | {"TableName": "notes"} | declared}
    real.deploy(Resources={"Table": table})
    real("dynamodb").update_table(TableName="notes", DeletionProtectionEnabled=True)
    table["Properties"]["Tags"] = [{"Key": "team", "Value": "blue"}]
    real.deploy(Resources={"Table": table})
    assert real.delete() == "DELETE_FAILED"
    assert "protected against deletion" in real.failures()["Table"]
    real("dynamodb").update_table(TableName="notes", DeletionProtectionEnabled=False)
    assert (real.delete(), real.items("notes")) == ("DELETE_COMPLETE", None)


@pytest.mark.parametrize("declared", [["a"], ["a", "b"], []])
def test_an_update_keeps_the_index_that_a_client_has_added(real, declared):
    def attributes(*keys):
        return [{"AttributeName": key, "AttributeType": "S"} for key in keys]

    def index(key):
        schema = [{"AttributeName": key, "KeyType": "HASH"}]
        return {"IndexName": f"by-{key}", "KeySchema": schema, "Projection": {"ProjectionType": "ALL"}}

    def deploy(keys, team):
        properties = {
            "TableName": "notes",
            "AttributeDefinitions": attributes("id", *keys),
            "Tags": [{"Key": "team", "Value": team}],
        }
        indexes = {"GlobalSecondaryIndexes": [index(key) for key in keys]} if keys else {}
        real.deploy(Resources={"Table": {"Type": "AWS::DynamoDB::Table", "Properties": TABLE | properties | indexes}})

    deploy(["a"], "red")
    dynamodb = real("dynamodb")
    dynamodb.update_table(
        TableName="notes",
        AttributeDefinitions=attributes("mine"),
        GlobalSecondaryIndexUpdates=[{"Create": index("mine")}],
    )
    dynamodb.put_item(TableName="notes", Item={"id": {"S": "kept"}, "mine": {"S": "yes"}})
    for team in ("blue", "green"):
        deploy(declared, team)
        indexes = dynamodb.describe_table(TableName="notes")["Table"]["GlobalSecondaryIndexes"]
        assert sorted(it["IndexName"] for it in indexes) == [f"by-{key}" for key in [*declared, "mine"]]
        assert dynamodb.scan(TableName="notes", IndexName="by-mine")["Count"] == 1


def test_a_table_that_a_client_makes_again_lets_a_failed_rollback_go_on(real):
    table = {"Type": "AWS::DynamoDB::Table", "Properties": TABLE | {"TableName": "notes"}}
    real.deploy(Resources={"Table": table})
    real("dynamodb").delete_table(TableName="notes")
    table["Properties"]["Tags"] = [{"Key": "team", "Value": "blue"}]
    real.fail("UPDATE_ROLLBACK_FAILED", Resources={"Table": table})
    real("dynamodb").create_table(TableName="notes", **TABLE)
    real("cloudformation").continue_update_rollback(StackName="app")
    assert real.settled()["StackStatus"] == "UPDATE_ROLLBACK_COMPLETE"
    assert (real.delete(), real.items("notes")) == ("DELETE_COMPLETE", None)


def test_a_functions_numeric_variables_are_text(real):
    code = "import os\ndef handler(event, context): return [os.environ['PORT'], os.environ['DEBUG']]"
    real.deploy(Resources=function(code, FunctionName="f", Environment={"Variables": {"PORT": 80, "DEBUG": True}}))
    assert json.load(real("lambda").invoke(FunctionName="f")["Payload"]) == ["80", "true"]


def test_the_ids_are_the_backends(real):
    vpc = {"Type": "AWS::EC2::VPC", "Properties": {"CidrBlock": "10.0.0.0/16"}}
    subnet = {"Type": "AWS::EC2::Subnet", "Properties": {"VpcId": {"Ref": "Vpc"}, "CidrBlock": "10.0.0.0/24"}}
    values = {
        "Vpc": {"Ref": "Vpc"},
        "Zone": {"Fn::GetAtt": "Subnet.AvailabilityZone"},
        "OfSubnet": {"Fn::GetAtt": "Subnet.VpcId"},
        "Subnet": {"Fn::GetAtt": "Subnet.SubnetId"},
    }
    template = {
        "Resources": {"Vpc": vpc, "Subnet": subnet},
        "Outputs": {key: {"Value": it} for key, it in values.items()},
    }
    outputs = real.deploy(**template)
    (found,) = real("ec2").describe_subnets(SubnetIds=[outputs["Subnet"]])["Subnets"]
    assert found["VpcId"] == outputs["Vpc"] == outputs["OfSubnet"]
    assert found["AvailabilityZone"] == outputs["Zone"]
    subnet["Properties"]["MapPublicIpOnLaunch"] = True
    assert real.deploy(**template) == outputs


def test_templates_read_the_backends_parameters_and_secrets(real):
    def topic(text):
        return {"Topic": {"Type": "AWS::SNS::Topic", "Properties": {"TopicName": "news", "DisplayName": text}}}

    def shown():
        arn = f"arn:aws:sns:us-east-1:{real.account}:news"
        return real("sns").get_topic_attributes(TopicArn=arn)["Attributes"]["DisplayName"]

    for value in ("red", "green"):
        real("ssm").put_parameter(Name="/colour", Type="String", Value=value, Overwrite=True)
    real("secretsmanager").create_secret(Name="login", SecretString='{"user": "hush-hush-1"}')
    text = "{{resolve:ssm:/colour}} {{resolve:ssm:/colour:1}} {{resolve:secretsmanager:login:SecretString:user}}"
    real.deploy(Resources=topic(text))
    assert shown() == "green red hush-hush-1"
    real("secretsmanager").put_secret_value(SecretId="login", SecretString='{"user": "hush-hush-2"}')
    real.deploy(Resources=topic("{{resolve:secretsmanager:login:SecretString:user}}"))
    assert shown() == "hush-hush-2"
    real("cloudformation").detect_stack_drift(StackName="app")
    drifts = real("cloudformation").describe_stack_resource_drifts(StackName="app")
    assert "hush-hush" not in real.server.run("log") + str(drifts)
    real("ssm").delete_parameter(Name="/colour")
    with refused("ValidationError"):
        real.deploy(Resources=topic("{{resolve:ssm:/colour}}"))


def test_a_generated_secret_keeps_the_value_that_was_put_since(real):
    secret = {"Type": "AWS::SecretsManager::Secret", "Properties": {"GenerateSecretString": {"PasswordLength": 12}}}
    copy = {"Fn::Sub": "{{resolve:secretsmanager:${Secret}}}"}
    resources = {
        "Secret": secret,
        "Copy": {"Type": "AWS::SecretsManager::Secret", "Properties": {"Name": "copy", "SecretString": copy}},
    }
    template = {"Resources": resources, "Outputs": {"Arn": {"Value": {"Ref": "Secret"}}}}
    arn = real.deploy(**template)["Arn"]

    def value(name=arn):
        return real("secretsmanager").get_secret_value(SecretId=name)["SecretString"]

    assert len(value()) == 12
    assert value("copy") == value()
    real("secretsmanager").put_secret_value(SecretId=arn, SecretString="rotated")
    secret["Properties"]["Description"] = "changed"
    real.deploy(**template)
    assert value() == "rotated"
    secret["Properties"]["GenerateSecretString"]["PasswordLength"] = 20
    real.deploy(**template)
    assert len(value()) == 20


def test_drift_is_found_in_the_backend_and_reverted(real):
    template = queue_and_table()
    template["Resources"]["Queue"]["Properties"] = {"VisibilityTimeout": 10}
    outputs = real.deploy(**template)
    assert real.drift() == {"Queue": "IN_SYNC", "Table": "IN_SYNC"}
    real("sqs").set_queue_attributes(QueueUrl=outputs["Queue"], Attributes={"VisibilityTimeout": "99"})
    real("dynamodb").delete_table(TableName=outputs["Table"])
    assert real.drift() == {"Queue": "MODIFIED", "Table": "DELETED"}
    change_set = {"StackName": "app", "ChangeSetName": "revert"}
    real("cloudformation").create_change_set(**change_set, UsePreviousTemplate=True, DeploymentMode="REVERT_DRIFT")
    real("cloudformation").execute_change_set(**change_set)
    assert real.settled()["StackStatus"] == "UPDATE_COMPLETE"
    assert real.queue_attribute(outputs["Queue"], "VisibilityTimeout") == "10"
    assert real.drift() == {"Queue": "IN_SYNC", "Table": "IN_SYNC"}


def test_a_property_that_is_removed_and_put_back_is_in_sync_again(real):
    variables = {"Variables": {"COLOUR": "red"}}
    real.deploy(Resources=function("pass", FunctionName="f", Environment=variables))
    for environment, status in (({"Variables": {}}, "MODIFIED"), (variables, "IN_SYNC")):
        real("lambda").update_function_configuration(FunctionName="f", Environment=environment)
        assert real.drift() == {"Function": status}


def test_an_http_api_loses_the_cors_settings_that_its_template_drops(real):
    api = {"Type": "AWS::ApiGatewayV2::Api", "Properties": {"Name": "api", "ProtocolType": "HTTP"}}
    cors = {"Properties": api["Properties"] | {"CorsConfiguration": {"AllowOrigins": ["*"]}}}
    for resource, has_settings in ((api | cors, True), (api, False)):
        real.deploy(Resources={"Api": resource})
        (found,) = real("apigatewayv2").get_apis()["Items"]
        assert bool(found.get("CorsConfiguration")) == has_settings


def test_an_update_does_not_bring_back_what_was_deleted(real):
    template = queue_and_table()
    real("sqs").delete_queue(QueueUrl=real.deploy(**template)["Queue"])
    template["Resources"]["Queue"]["Properties"] = {"VisibilityTimeout": 10}
    assert "was not found" in real.fail("UPDATE_ROLLBACK_FAILED", **template)["Queue"]
    assert real("sqs").list_queues().get("QueueUrls", []) == []


def test_cloud_control_writes_real_resources(real):
    control, queue = real("cloudcontrol"), {"TypeName": "AWS::SQS::Queue"}
    url = control.create_resource(**queue, DesiredState="{}")["ProgressEvent"]["Identifier"]
    patch = json.dumps([{"op": "add", "path": "/DelaySeconds", "value": 3}])
    control.update_resource(**queue, Identifier=url, PatchDocument=patch)
    assert real.queue_attribute(url, "DelaySeconds") == "3"
    control.delete_resource(**queue, Identifier=url)
    assert real("sqs").list_queues().get("QueueUrls", []) == []
    url = control.create_resource(**queue, DesiredState="{}")["ProgressEvent"]["Identifier"]
    real("sqs").delete_queue(QueueUrl=url)
    with refused("ResourceNotFoundException"):
        control.get_resource(**queue, Identifier=url)
    real("sqs").create_queue(QueueName="mine")
    taken = control.create_resource(**queue, DesiredState='{"QueueName": "mine"}')["ProgressEvent"]
    assert (taken["OperationStatus"], taken["ErrorCode"]) == ("FAILED", "AlreadyExists")
    assert control.list_resources(**queue)["ResourceDescriptions"] == []


def test_a_parameter_that_a_client_has_put_can_be_imported(real):
    real("ssm").put_parameter(Name="/mine", Type="String", Value="one")
    parameter = {"Type": "AWS::SSM::Parameter", "DeletionPolicy": "Delete"}
    parameter["Properties"] = {"Name": "/mine", "Type": "String", "Value": "one"}
    listed = [{"ResourceType": parameter["Type"], "LogicalResourceId": "It", "ResourceIdentifier": {"Name": "/mine"}}]
    change_set = {"StackName": "app", "ChangeSetName": "import"}
    body = json.dumps({"Resources": {"It": parameter}})
    real("cloudformation").create_change_set(
        **change_set, ChangeSetType="IMPORT", TemplateBody=body, ResourcesToImport=listed
    )
    real("cloudformation").execute_change_set(**change_set)
    parameter["Properties"]["Value"] = "two"
    real.deploy(Resources={"It": parameter})
    assert real("ssm").get_parameter(Name="/mine")["Parameter"]["Value"] == "two"
    real.delete()
    assert real("ssm").describe_parameters()["Parameters"] == []


def test_a_large_resource_and_keys_that_look_like_functions_arrive_as_they_are(real):
    states = {f"S{number}": {"Type": "Pass", "Comment": "x" * 1000, "Next": f"S{number + 1}"} for number in range(60)}
    states["S60"] = {"Type": "Pass", "Result": {"Ref": "mine", "Also": [7, True, "7"]}, "End": True}
    properties = {"RoleArn": f"arn:aws:iam::{real.account}:role/any", "Definition": {"StartAt": "S0", "States": states}}
    resources = {"Machine": {"Type": "AWS::StepFunctions::StateMachine", "Properties": properties}}
    arn = real.deploy(Resources=resources, Outputs={"Arn": {"Value": {"Ref": "Machine"}}})["Arn"]
    definition = real("stepfunctions").describe_state_machine(stateMachineArn=arn)["definition"]
    assert json.loads(definition)["States"] == states
    assert [bucket["Name"] for bucket in real("s3").list_buckets()["Buckets"]] == [f"templates-{real.account}"]
    assert real.drift() == {"Machine": "IN_SYNC"}
    change_set = {"StackName": "app", "ChangeSetName": "same"}
    real("cloudformation").create_change_set(**change_set, UsePreviousTemplate=True)
    assert real("cloudformation").describe_change_set(**change_set)["Changes"] == []


ECHO = """import json
def handler(event, context):
    headers = {name.lower(): value for name, value in event["headers"].items()}
    seen = [headers.get("authorization"), headers.get("cookie") or event.get("cookies")]
    return {"statusCode": 200, "body": json.dumps(seen)}
"""


def call(real, url, **headers):
    parts = urllib.parse.urlsplit(url)
    assert parts.port == urllib.parse.urlsplit(real.server.url).port
    status, _, body = real.server.http("GET", parts.path, headers={"Host": parts.netloc, **headers})
    return status, body


@pytest.mark.parametrize("is_rest", [True, False])
def test_an_apis_routes_follow_its_document_and_it_keeps_its_url(real, is_rest):
    uri = "arn:aws:apigateway:us-east-1:lambda:path/2015-03-31/functions/${Function.Arn}/invocations"
    integration = {"type": "aws_proxy", "httpMethod": "POST", "uri": {"Fn::Sub": uri}, "payloadFormatVersion": "1.0"}

    def deploy(path):
        paths = {path: {"x-amazon-apigateway-any-method": {"x-amazon-apigateway-integration": integration}}}
        body = {"Body": {"openapi": "3.0.1", "info": {"title": "api", "version": "1"}, "paths": paths}}
        if is_rest:
            api = {"Type": "AWS::ApiGateway::RestApi", "Properties": body}
            stage = {
                "Type": "AWS::ApiGateway::Deployment",
                "Properties": {"RestApiId": {"Ref": "Api"}, "StageName": "live"},
            }
        else:
            api = {"Type": "AWS::ApiGatewayV2::Api", "Properties": body}
            stage = {
                "Type": "AWS::ApiGatewayV2::Stage",
                "Properties": {"ApiId": {"Ref": "Api"}, "StageName": "live", "AutoDeploy": True},
            }
        url = {"Fn::Sub": "https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live"}
        return real.deploy(Resources=function(ECHO) | {"Api": api, "Stage": stage}, Outputs={"Url": {"Value": url}})[
            "Url"
        ]

    url = deploy("/one")
    status, body = call(real, f"{url}/one", Authorization="Bearer mine", Cookie="a=b")
    assert (status, json.loads(body)) == (200, ["Bearer mine", "a=b"])
    assert deploy("/two/{id}") == url
    assert call(real, f"{url}/two/7")[0] == 200
    assert call(real, f"{url}/one")[0] in (403, 404)
    assert call(real, f"{url}/two/7", Origin="http://example.com")[0] == 403


def test_a_functions_url_answers_unsigned(real):
    properties = {"TargetFunctionArn": {"Ref": "Function"}, "AuthType": "NONE"}
    resources = function(ECHO) | {"Url": {"Type": "AWS::Lambda::Url", "Properties": properties}}
    url = real.deploy(Resources=resources, Outputs={"Url": {"Value": {"Fn::GetAtt": "Url.FunctionUrl"}}})["Url"]
    assert call(real, url) == (200, b"[null, null]")


def test_an_alarm_in_the_backend_trips_a_rollback_trigger(start, ministack):
    real = Account(start(*ministack, "--signals", "wait"))
    alarm = {"AlarmName": "errors", "Namespace": "App", "MetricName": "Errors", "Statistic": "Sum", "Period": 60}
    alarm |= {"EvaluationPeriods": 1, "Threshold": 1, "ComparisonOperator": "GreaterThanThreshold"}
    resources = {"Alarm": {"Type": "AWS::CloudWatch::Alarm", "Properties": alarm}}
    arn = real.deploy(Resources=resources, Outputs={"Arn": {"Value": {"Fn::GetAtt": "Alarm.Arn"}}})["Arn"]
    watch = {"RollbackTriggers": [{"Arn": arn, "Type": "AWS::CloudWatch::Alarm"}], "MonitoringTimeInMinutes": 60}
    body = json.dumps({"Resources": resources | {"Topic": {"Type": "AWS::SNS::Topic"}}})
    real("cloudformation").update_stack(StackName="app", TemplateBody=body, RollbackConfiguration=watch)
    real("cloudwatch").set_alarm_state(AlarmName="errors", StateValue="ALARM", StateReason="test")
    assert real.settled()["StackStatus"] == "UPDATE_ROLLBACK_COMPLETE"
    assert real("sns").list_topics()["Topics"] == []


def test_a_fault_strikes_a_call_that_is_the_backends(real):
    for action in ("sqs:CreateQueue", "sns:CreateTopic"):
        real.server.run(
            "fault", "add", "--action", action, "--error", "AccessDenied", "--times", "1", "--account", real.account
        )
    for create in (lambda: real("sns").create_topic(Name="it"), lambda: real("sqs").create_queue(QueueName="it")):
        with pytest.raises(real("sqs").exceptions.ClientError, match="AccessDenied"):
            create()
        assert create()["ResponseMetadata"]["HTTPStatusCode"] == 200


def test_a_large_object_streams_through_and_is_no_page_of_the_console(real):
    real("s3").create_bucket(Bucket=f"large-{real.account}")
    body = time.asctime().encode() * 1_000_000
    real("s3").put_object(Bucket=f"large-{real.account}", Key="it.html", Body=body, ContentType="text/html")
    read = real("s3").get_object(Bucket=f"large-{real.account}", Key="it.html")
    assert read["Body"].read() == body
    assert read["ResponseMetadata"]["HTTPHeaders"]["content-security-policy"] == "sandbox"


def test_the_backend_cannot_be_emptied_behind_the_servers_back(real):
    outputs = real.deploy(**queue_and_table())
    assert real.server.http("POST", "/_ministack/reset")[0] == 400
    assert real("dynamodb").list_tables()["TableNames"] == [outputs["Table"]]


def test_a_rollback_makes_again_what_was_deleted_first(real):
    def resources(name):
        metric = {"MetricName": "errors", "MetricNamespace": "app", "MetricValue": "1"}
        properties = {"FilterName": name, "LogGroupName": {"Ref": "Logs"}, "FilterPattern": "ERROR"}
        return {
            "Logs": {"Type": "AWS::Logs::LogGroup", "Properties": {"LogGroupName": "app"}},
            "Filter": {
                "Type": "AWS::Logs::MetricFilter",
                "Properties": properties | {"MetricTransformations": [metric]},
            },
        }

    def filters():
        return [it["filterName"] for it in real("logs").describe_metric_filters(logGroupName="app")["metricFilters"]]

    real.deploy(Resources=resources("one"))
    bad = {"Type": "AWS::SQS::Queue", "DependsOn": "Filter", "Properties": {"QueueName": "a.fifo"}}
    real.fail("UPDATE_ROLLBACK_COMPLETE", Resources=resources("two") | {"Bad": bad})
    assert filters() == ["one"]
    real.deploy(Resources=resources("two"))
    assert filters() == ["two"]
