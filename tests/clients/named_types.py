"""For each type that has a lookup in the backend's table: a resource of it, and the call by which a client makes one.

In both, `<name>` stands for the name, and any other `<Word>` for that output of the stack of `SURROUNDINGS`.
"""

import json
import re
from dataclasses import dataclass

from real import TABLE, function
from stacks import ref, resource


@dataclass
class Case:
    type: str
    properties: dict
    call: str
    # It is None where the call takes the properties as they are.
    input: dict | None = None
    # It is None where ministack keeps by region what AWS does not.
    is_global: bool | None = False
    # It tells the cases of one type apart.
    variant: str = ""

    @property
    def id(self):
        return self.type.replace("::", "") + self.variant

    @property
    def has_parent(self):
        return any(f"<{parent}>" in json.dumps(self.properties) for parent in PARENTS)

    def resource(self, name, values):
        return {"Type": f"AWS::{self.type}", "Properties": self.fill(self.properties, name, values)}

    def make(self, real, name, values):
        service, operation = self.call.split()
        getattr(real(service), operation)(**self.fill(self.input or self.properties, name, values))

    def name(self, word):
        """Some types share their names with others, so each case has its own."""
        return f"n{CASES.index(self)}{word}"

    def fill(self, document, word, values):
        values = values | {"name": self.name(word)}
        return json.loads(re.sub(r"<(\w+)>", lambda found: values[found[1]], json.dumps(document)))


def camel(document):
    if isinstance(document, dict):
        return {key[0].lower() + key[1:]: camel(value) for key, value in document.items()}
    return document


def alike(type_name, properties, call):
    """For a service whose members begin in lower case."""
    return Case(type_name, properties, call, camel(properties))


def get(name, attribute):
    return {"Fn::GetAtt": [name, attribute]}


def subnet(number):
    zone = {"Fn::Select": [number, {"Fn::GetAZs": ""}]}
    return resource("EC2::Subnet", VpcId=ref("Network"), CidrBlock=f"10.0.{number}.0/24", AvailabilityZone=zone)


ROLE = "arn:aws:iam::<Account>:role/any"
SUBNETS = ["<Subnet0>", "<Subnet1>"]
QUEUE = "arn:aws:sqs:<Region>:<Account>:any"
CERTIFICATE = "arn:aws:acm:<Region>:<Account>:certificate/11111111-2222-3333-4444-555555555555"
POLICY = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "*"}]}
ANY_ROLE = {"Fn::Sub": "arn:aws:iam::${AWS::AccountId}:role/any"}
GROUP_SIZE = {"MinSize": 0, "MaxSize": 0}
IMAGE = {"ImageId": "ami-12345678", "InstanceType": "t3.micro"}

# What names are unique within. A stack has each of these twice, the second with `Other` before its logical id.
PARENTS = {
    "RestApi": resource("ApiGateway::RestApi", Name="api"),
    "HttpApi": resource("ApiGatewayV2::Api", Name="api", ProtocolType="HTTP"),
    "GraphApi": resource("AppSync::GraphQLApi", Name="api", AuthenticationType="AWS_IAM"),
    "Group": resource(
        "AutoScaling::AutoScalingGroup",
        **GROUP_SIZE,
        LaunchConfigurationName=ref("Launch"),
        VPCZoneIdentifier=[ref("Subnet0")],
    ),
    "Pool": resource("Cognito::UserPool"),
    "Vpc": resource("EC2::VPC", CidrBlock="10.1.0.0/16"),
    "Cluster": resource("ECS::Cluster"),
    "Kubernetes": resource(
        "EKS::Cluster", RoleArn=ANY_ROLE, ResourcesVpcConfig={"SubnetIds": [ref("Subnet0"), ref("Subnet1")]}
    ),
    "Bus": resource("Events::EventBus", Name="parent"),
    "Database": resource("Glue::Database", CatalogId=ref("AWS::AccountId"), DatabaseInput={"Name": "parent"}),
    "Function": function("def handler(event, context): pass")["Function"],
    "LogGroup": resource("Logs::LogGroup", LogGroupName="/parent"),
    "Schedules": resource("Scheduler::ScheduleGroup", Name="parent"),
}
SHARED = {
    "Network": resource("EC2::VPC", CidrBlock="10.0.0.0/16"),
    "Subnet0": subnet(0),
    "Subnet1": subnet(1),
    "Launch": resource("AutoScaling::LaunchConfiguration", **IMAGE),
    "Task": resource("ECS::TaskDefinition", ContainerDefinitions=[{"Name": "app", "Image": "app", "Memory": 128}]),
    "Bucket": resource("S3::Bucket"),
    "AccessPoint": resource("S3::AccessPoint", Bucket=ref("Bucket")),
    "Documents": resource("DocDB::DBCluster", MasterUsername="boss", MasterUserPassword="long-enough"),
    "CacheUser": resource(
        "ElastiCache::User",
        UserId="first",
        UserName="default",
        Engine="redis",
        AccessString="on ~* +@all",
        NoPasswordRequired=True,
    ),
    "Login": resource("Cognito::UserPool"),
    "ClientsLogin": resource("Cognito::UserPool"),
    "Handler": PARENTS["Function"],
    "Permission": resource(
        "Lambda::Permission",
        FunctionName=ref("Handler"),
        Action="lambda:InvokeFunction",
        Principal="logs.amazonaws.com",
    ),
}


def surroundings():
    resources = dict(SHARED)
    outputs = {name: ref(name) for name in SHARED} | {"Account": ref("AWS::AccountId"), "Region": ref("AWS::Region")}
    outputs |= {name: get(name, "Arn") for name in ("AccessPoint", "Handler")}
    for which in ("", "Other"):
        for name, parent in PARENTS.items():
            resources[which + name] = json.loads(json.dumps(parent).replace("parent", f"{which.lower()}parent"))
            outputs[which + name] = get(which + name, "ApiId") if name == "GraphApi" else ref(which + name)
        api = ref(f"{which}RestApi")
        root = get(f"{which}RestApi", "RootResourceId")
        method = {"HttpMethod": "GET", "AuthorizationType": "NONE", "Integration": {"Type": "MOCK"}}
        resources[f"{which}Method"] = resource("ApiGateway::Method", RestApiId=api, ResourceId=root, **method)
        deployment = resource("ApiGateway::Deployment", RestApiId=api)
        resources[f"{which}Deployment"] = deployment | {"DependsOn": f"{which}Method"}
        outputs[f"{which}Deployment"] = ref(f"{which}Deployment")
    return {"Resources": resources, "Outputs": {name: {"Value": value} for name, value in outputs.items()}}


SURROUNDINGS = surroundings()

ALARM = {
    "AlarmName": "<name> & more",
    "Namespace": "App",
    "MetricName": "Errors",
    "Statistic": "Sum",
    "Period": 60,
    "EvaluationPeriods": 1,
    "Threshold": 1,
    "ComparisonOperator": "GreaterThanThreshold",
}
ACCESS_CONTROL = {
    "Name": "<name>",
    "SigningProtocol": "sigv4",
    "SigningBehavior": "always",
    "OriginAccessControlOriginType": "s3",
}
FORWARDED = {
    "HeadersConfig": {"HeaderBehavior": "none"},
    "CookiesConfig": {"CookieBehavior": "none"},
    "QueryStringsConfig": {"QueryStringBehavior": "none"},
}
CACHED = {
    "Name": "<name>",
    "MinTTL": 0,
    "DefaultTTL": 1,
    "MaxTTL": 1,
    "ParametersInCacheKeyAndForwardedToOrigin": FORWARDED | {"EnableAcceptEncodingGzip": False},
}
EDGE_FUNCTION = {
    "Name": "<name>",
    "FunctionCode": "function handler(event) { return event.request }",
    "FunctionConfig": {"Comment": "", "Runtime": "cloudfront-js-2.0"},
}
BUILD = {
    "Name": "<name>",
    "ServiceRole": ROLE,
    "Source": {"Type": "NO_SOURCE", "Buildspec": "version: 0.2"},
    "Artifacts": {"Type": "NO_ARTIFACTS"},
    "Environment": {
        "Type": "LINUX_CONTAINER",
        "Image": "aws/codebuild/standard:7.0",
        "ComputeType": "BUILD_GENERAL1_SMALL",
    },
}
LOGIN = {"MasterUsername": "boss", "MasterUserPassword": "long-enough"}
DOCUMENTS = {"DBClusterIdentifier": "<name>", **LOGIN}
DOCUMENT_HOST = {
    "DBInstanceIdentifier": "<name>",
    "DBInstanceClass": "db.r5.large",
    "DBClusterIdentifier": "<Documents>",
}
DATABASE_HOST = {
    "DBInstanceIdentifier": "<name>",
    "DBInstanceClass": "db.t3.micro",
    "Engine": "postgres",
    "AllocatedStorage": 20,
    **LOGIN,
}
DATABASE_SUBNETS = {"DBSubnetGroupName": "<name>", "DBSubnetGroupDescription": "Some", "SubnetIds": SUBNETS}
CACHE = {"Engine": "redis", "CacheNodeType": "cache.t3.micro"}
FIREWALL = {"GroupName": "<name>", "GroupDescription": "Some"}
JOB = {"Name": "<name>", "Role": ROLE, "Command": {"Name": "glueetl", "ScriptLocation": "s3://scripts/job.py"}}
CONNECTION = {"Name": "<name>", "ConnectionType": "NETWORK", "ConnectionProperties": {}}
THING = json.dumps(
    {
        "Parameters": {},
        "Resources": {
            "thing": {"Type": "AWS::IoT::Thing", "Properties": {"ThingName": "a"}},
            "certificate": {
                "Type": "AWS::IoT::Certificate",
                "Properties": {"CertificateId": {"Ref": "AWS::IoT::Certificate::Id"}, "Status": "Active"},
            },
            "policy": {"Type": "AWS::IoT::Policy", "Properties": {"PolicyName": "any"}},
        },
    }
)
METRIC = {"MetricName": "Errors", "MetricNamespace": "App", "MetricValue": "1"}
FILTER = {"LogGroupName": "<LogGroup>", "FilterName": "<name>", "FilterPattern": "ERROR"}
LOG_POLICY = json.dumps(
    {
        "Version": "2012-10-17",
        "Statement": [
            {
                "Effect": "Allow",
                "Principal": {"Service": "es.amazonaws.com"},
                "Action": "logs:PutLogEvents",
                "Resource": "*",
            }
        ],
    }
)
TRANSFORMED = {
    "SupportingAccessPoint": "<AccessPoint>",
    "TransformationConfigurations": [
        {"Actions": ["GetObject"], "ContentTransformation": {"AwsLambda": {"FunctionArn": "<Handler>"}}}
    ],
}
SCHEDULE = {
    "Name": "<name>",
    "ScheduleExpression": "rate(1 day)",
    "FlexibleTimeWindow": {"Mode": "OFF"},
    "Target": {"Arn": QUEUE, "RoleArn": ROLE},
}
STEPS = json.dumps({"StartAt": "End", "States": {"End": {"Type": "Succeed"}}})
VISIBILITY = {"SampledRequestsEnabled": False, "CloudWatchMetricsEnabled": False, "MetricName": "acl"}

CASES = [
    alike(
        "ApiGateway::DomainName",
        {
            "DomainName": "<name>.example.com",
            "RegionalCertificateArn": CERTIFICATE,
            "EndpointConfiguration": {"Types": ["REGIONAL"]},
        },
        "apigateway create_domain_name",
    ),
    alike(
        "ApiGateway::Model",
        {"RestApiId": "<RestApi>", "Name": "<name>", "ContentType": "application/json", "Schema": "{}"},
        "apigateway create_model",
    ),
    alike(
        "ApiGateway::Stage",
        {"RestApiId": "<RestApi>", "StageName": "<name>", "DeploymentId": "<Deployment>"},
        "apigateway create_stage",
    ),
    Case(
        "ApiGatewayV2::DomainName",
        {"DomainName": "<name>.example.com", "DomainNameConfigurations": [{"CertificateArn": CERTIFICATE}]},
        "apigatewayv2 create_domain_name",
    ),
    Case("ApiGatewayV2::Stage", {"ApiId": "<HttpApi>", "StageName": "<name>"}, "apigatewayv2 create_stage"),
    alike(
        "AppSync::DataSource", {"ApiId": "<GraphApi>", "Name": "<name>", "Type": "NONE"}, "appsync create_data_source"
    ),
    Case("Athena::WorkGroup", {"Name": "<name>"}, "athena create_work_group"),
    Case(
        "AutoScaling::AutoScalingGroup",
        {
            "AutoScalingGroupName": "<name>",
            "LaunchConfigurationName": "<Launch>",
            "AvailabilityZones": ["<Region>a"],
            **GROUP_SIZE,
        },
        "autoscaling create_auto_scaling_group",
    ),
    Case(
        "AutoScaling::LaunchConfiguration",
        {"LaunchConfigurationName": "<name>", **IMAGE},
        "autoscaling create_launch_configuration",
    ),
    Case(
        "AutoScaling::LifecycleHook",
        {
            "AutoScalingGroupName": "<Group>",
            "LifecycleHookName": "<name>",
            "LifecycleTransition": "autoscaling:EC2_INSTANCE_LAUNCHING",
        },
        "autoscaling put_lifecycle_hook",
    ),
    Case("Backup::BackupVault", {"BackupVaultName": "<name>"}, "backup create_backup_vault"),
    Case("CloudFront::CachePolicy", {"CachePolicyConfig": CACHED}, "cloudfront create_cache_policy", is_global=True),
    Case("CloudFront::Function", EDGE_FUNCTION, "cloudfront create_function", is_global=True),
    Case("CloudFront::KeyValueStore", {"Name": "<name>"}, "cloudfront create_key_value_store", is_global=True),
    Case(
        "CloudFront::OriginAccessControl",
        {"OriginAccessControlConfig": ACCESS_CONTROL},
        "cloudfront create_origin_access_control",
        is_global=True,
    ),
    Case(
        "CloudFront::OriginRequestPolicy",
        {"OriginRequestPolicyConfig": {"Name": "<name>", **FORWARDED}},
        "cloudfront create_origin_request_policy",
        is_global=True,
    ),
    Case(
        "CloudFront::ResponseHeadersPolicy",
        {
            "ResponseHeadersPolicyConfig": {
                "Name": "<name>",
                "SecurityHeadersConfig": {"ContentTypeOptions": {"Override": True}},
            }
        },
        "cloudfront create_response_headers_policy",
        is_global=True,
    ),
    Case("CloudWatch::Alarm", ALARM, "cloudwatch put_metric_alarm"),
    Case(
        "CloudWatch::Alarm",
        ALARM,
        "cloudwatch put_composite_alarm",
        {"AlarmName": ALARM["AlarmName"], "AlarmRule": "TRUE"},
        variant="Composite",
    ),
    Case(
        "CloudWatch::Dashboard",
        {"DashboardName": "<name>", "DashboardBody": '{"widgets": []}'},
        "cloudwatch put_dashboard",
        is_global=None,
    ),
    Case(
        "CodeBuild::Project",
        BUILD | {"Source": {"Type": "NO_SOURCE", "BuildSpec": "version: 0.2"}},
        "codebuild create_project",
        camel(BUILD),
    ),
    Case(
        "Cognito::UserPoolDomain",
        {"UserPoolId": "<Login>", "Domain": "<name>-<Account>"},
        "cognito-idp create_user_pool_domain",
        {"UserPoolId": "<ClientsLogin>", "Domain": "<name>-<Account>"},
    ),
    Case("Cognito::UserPoolGroup", {"UserPoolId": "<Pool>", "GroupName": "<name>"}, "cognito-idp create_group"),
    Case(
        "Cognito::UserPoolResourceServer",
        {"UserPoolId": "<Pool>", "Identifier": "https://example.com/<name>", "Name": "api"},
        "cognito-idp create_resource_server",
    ),
    Case("DocDB::DBCluster", DOCUMENTS, "docdb create_db_cluster", DOCUMENTS | {"Engine": "docdb"}),
    Case(
        "DocDB::DBClusterParameterGroup",
        {"Name": "<name>", "Family": "docdb5.0", "Description": "Some", "Parameters": {}},
        "docdb create_db_cluster_parameter_group",
        {"DBClusterParameterGroupName": "<name>", "DBParameterGroupFamily": "docdb5.0", "Description": "Some"},
    ),
    Case("DocDB::DBInstance", DOCUMENT_HOST, "docdb create_db_instance", DOCUMENT_HOST | {"Engine": "docdb"}),
    Case("DocDB::DBSubnetGroup", DATABASE_SUBNETS, "docdb create_db_subnet_group"),
    Case(
        "DynamoDB::GlobalTable",
        TABLE | {"TableName": "<name>", "Replicas": [{"Region": "<Region>"}]},
        "dynamodb create_table",
        TABLE | {"TableName": "<name>"},
    ),
    Case(
        "EC2::LaunchTemplate",
        {"LaunchTemplateName": "<name>", "LaunchTemplateData": IMAGE},
        "ec2 create_launch_template",
    ),
    Case(
        "EC2::SecurityGroup",
        FIREWALL | {"VpcId": "<Vpc>"},
        "ec2 create_security_group",
        {"GroupName": "<name>", "Description": "Some", "VpcId": "<Vpc>"},
    ),
    Case(
        "EC2::SecurityGroup",
        FIREWALL,
        "ec2 create_security_group",
        {"GroupName": "<name>", "Description": "Some"},
        variant="InDefaultVpc",
    ),
    alike("ECR::Repository", {"RepositoryName": "<name>"}, "ecr create_repository"),
    alike("ECS::Cluster", {"ClusterName": "<name>"}, "ecs create_cluster"),
    alike(
        "ECS::Service",
        {"Cluster": "<Cluster>", "ServiceName": "<name>", "TaskDefinition": "<Task>", "DesiredCount": 0},
        "ecs create_service",
    ),
    alike(
        "EKS::Cluster",
        {"Name": "<name>", "RoleArn": ROLE, "ResourcesVpcConfig": {"SubnetIds": SUBNETS}},
        "eks create_cluster",
    ),
    alike(
        "EKS::Nodegroup",
        {"ClusterName": "<Kubernetes>", "NodegroupName": "<name>", "NodeRole": ROLE, "Subnets": SUBNETS},
        "eks create_nodegroup",
    ),
    Case(
        "ElastiCache::CacheCluster",
        CACHE | {"ClusterName": "<name>", "NumCacheNodes": 1},
        "elasticache create_cache_cluster",
        CACHE | {"CacheClusterId": "<name>", "NumCacheNodes": 1},
    ),
    Case(
        "ElastiCache::ReplicationGroup",
        CACHE | {"ReplicationGroupId": "<name>", "ReplicationGroupDescription": "Some", "NumCacheClusters": 2},
        "elasticache create_replication_group",
    ),
    Case(
        "ElastiCache::SubnetGroup",
        {"CacheSubnetGroupName": "<name>", "Description": "Some", "SubnetIds": SUBNETS},
        "elasticache create_cache_subnet_group",
        {"CacheSubnetGroupName": "<name>", "CacheSubnetGroupDescription": "Some", "SubnetIds": SUBNETS},
    ),
    Case(
        "ElastiCache::User",
        SHARED["CacheUser"]["Properties"] | {"UserId": "<name>", "UserName": "<name>"},
        "elasticache create_user",
    ),
    Case(
        "ElastiCache::UserGroup",
        {"UserGroupId": "<name>", "Engine": "redis", "UserIds": ["<CacheUser>"]},
        "elasticache create_user_group",
    ),
    Case(
        "ElasticLoadBalancingV2::LoadBalancer",
        {"Name": "<name>", "Scheme": "internal", "Subnets": SUBNETS},
        "elbv2 create_load_balancer",
    ),
    Case(
        "ElasticLoadBalancingV2::TargetGroup", {"Name": "<name>", "TargetType": "lambda"}, "elbv2 create_target_group"
    ),
    Case("Events::EventBus", {"Name": "<name>"}, "events create_event_bus"),
    Case(
        "Events::Rule",
        {"Name": "<name>", "EventBusName": "<Bus>", "EventPattern": '{"source": ["app"]}'},
        "events put_rule",
    ),
    Case(
        "Events::Rule",
        {"Name": "<name>", "ScheduleExpression": "rate(1 day)"},
        "events put_rule",
        variant="OnDefaultBus",
    ),
    Case("Glue::Connection", {"CatalogId": "<Account>", "ConnectionInput": CONNECTION}, "glue create_connection"),
    Case(
        "Glue::Crawler",
        {"Name": "<name>", "Role": ROLE, "DatabaseName": "any", "Targets": {"S3Targets": [{"Path": "s3://<Bucket>"}]}},
        "glue create_crawler",
    ),
    Case("Glue::Database", {"CatalogId": "<Account>", "DatabaseInput": {"Name": "<name>"}}, "glue create_database"),
    Case("Glue::Job", JOB, "glue create_job"),
    Case(
        "Glue::Table",
        {"CatalogId": "<Account>", "DatabaseName": "<Database>", "TableInput": {"Name": "<name>"}},
        "glue create_table",
    ),
    Case(
        "Glue::Trigger", {"Name": "<name>", "Type": "ON_DEMAND", "Actions": [{"JobName": "any"}]}, "glue create_trigger"
    ),
    Case(
        "IAM::InstanceProfile",
        {"InstanceProfileName": "<name>", "Roles": []},
        "iam create_instance_profile",
        {"InstanceProfileName": "<name>"},
        is_global=True,
    ),
    # A name is taken whatever its path.
    Case(
        "IAM::ManagedPolicy",
        {"ManagedPolicyName": "<name>", "PolicyDocument": POLICY},
        "iam create_policy",
        {"PolicyName": "<name>", "Path": "/team/", "PolicyDocument": json.dumps(POLICY)},
        is_global=True,
    ),
    Case("IAM::User", {"UserName": "<name>"}, "iam create_user", is_global=True),
    alike(
        "IoT::ProvisioningTemplate",
        {"TemplateName": "<name>", "ProvisioningRoleArn": ROLE, "TemplateBody": THING},
        "iot create_provisioning_template",
    ),
    alike("IoT::ThingGroup", {"ThingGroupName": "<name>"}, "iot create_thing_group"),
    alike(
        "IoT::TopicRule",
        {"RuleName": "<name>", "TopicRulePayload": {"Sql": "SELECT * FROM 'a'", "Actions": []}},
        "iot create_topic_rule",
    ),
    Case(
        "Kinesis::Stream",
        {"Name": "<name>", "ShardCount": 1},
        "kinesis create_stream",
        {"StreamName": "<name>", "ShardCount": 1},
    ),
    Case(
        "KinesisAnalyticsV2::Application",
        {"ApplicationName": "<name>", "RuntimeEnvironment": "FLINK-1_20", "ServiceExecutionRole": ROLE},
        "kinesisanalyticsv2 create_application",
    ),
    Case(
        "KinesisFirehose::DeliveryStream",
        {
            "DeliveryStreamName": "<name>",
            "ExtendedS3DestinationConfiguration": {"BucketARN": "arn:aws:s3:::<Bucket>", "RoleARN": ROLE},
        },
        "firehose create_delivery_stream",
    ),
    Case(
        "Lambda::Alias",
        {
            "FunctionName": "arn:aws:lambda:<Region>:<Account>:function:<Function>",
            "Name": "<name>",
            "FunctionVersion": "$LATEST",
        },
        "lambda create_alias",
    ),
    Case("Location::Tracker", {"TrackerName": "<name>"}, "location create_tracker"),
    alike("Logs::LogStream", {"LogGroupName": "<LogGroup>", "LogStreamName": "<name>"}, "logs create_log_stream"),
    Case(
        "Logs::MetricFilter",
        FILTER | {"MetricTransformations": [METRIC]},
        "logs put_metric_filter",
        camel(FILTER) | {"metricTransformations": [camel(METRIC)]},
    ),
    alike("Logs::ResourcePolicy", {"PolicyName": "<name>", "PolicyDocument": LOG_POLICY}, "logs put_resource_policy"),
    alike("Logs::SubscriptionFilter", FILTER | {"DestinationArn": "<Handler>"}, "logs put_subscription_filter"),
    Case(
        "OpenSearchService::Domain",
        {"DomainName": "<name>", "EBSOptions": {"EBSEnabled": True, "VolumeSize": 10}},
        "opensearch create_domain",
    ),
    Case(
        "Pipes::Pipe",
        {"Name": "<name>", "RoleArn": ROLE, "Source": QUEUE, "Target": "<Handler>", "DesiredState": "STOPPED"},
        "pipes create_pipe",
    ),
    Case("RDS::DBCluster", DOCUMENTS | {"Engine": "aurora-postgresql"}, "rds create_db_cluster"),
    Case(
        "RDS::DBClusterParameterGroup",
        {
            "DBClusterParameterGroupName": "<name>",
            "Family": "aurora-postgresql16",
            "Description": "Some",
            "Parameters": {},
        },
        "rds create_db_cluster_parameter_group",
        {
            "DBClusterParameterGroupName": "<name>",
            "DBParameterGroupFamily": "aurora-postgresql16",
            "Description": "Some",
        },
    ),
    Case("RDS::DBInstance", DATABASE_HOST, "rds create_db_instance"),
    Case(
        "RDS::DBParameterGroup",
        {"DBParameterGroupName": "<name>", "Family": "postgres16", "Description": "Some"},
        "rds create_db_parameter_group",
        {"DBParameterGroupName": "<name>", "DBParameterGroupFamily": "postgres16", "Description": "Some"},
    ),
    Case("RDS::DBSubnetGroup", DATABASE_SUBNETS, "rds create_db_subnet_group"),
    Case(
        "S3::AccessPoint",
        {"Name": "<name>", "Bucket": "<Bucket>"},
        "s3control create_access_point",
        {"AccountId": "<Account>", "Name": "<name>", "Bucket": "<Bucket>"},
    ),
    Case(
        "S3::MultiRegionAccessPoint",
        {"Name": "<name>", "Regions": [{"Bucket": "<Bucket>"}]},
        "s3control create_multi_region_access_point",
        {"AccountId": "<Account>", "Details": {"Name": "<name>", "Regions": [{"Bucket": "<Bucket>"}]}},
        is_global=True,
    ),
    Case(
        "S3ObjectLambda::AccessPoint",
        {"Name": "<name>", "ObjectLambdaConfiguration": TRANSFORMED},
        "s3control create_access_point_for_object_lambda",
        {"AccountId": "<Account>", "Name": "<name>", "Configuration": TRANSFORMED},
    ),
    Case(
        "SES::ConfigurationSet",
        {"Name": "<name>"},
        "sesv2 create_configuration_set",
        {"ConfigurationSetName": "<name>"},
    ),
    Case(
        "SES::ConfigurationSet",
        {"Name": "<name>"},
        "ses create_configuration_set",
        {"ConfigurationSet": {"Name": "<name>"}},
        variant="OfVersion1",
    ),
    Case("SES::EmailIdentity", {"EmailIdentity": "<name>@example.com"}, "sesv2 create_email_identity"),
    Case(
        "SES::EmailIdentity",
        {"EmailIdentity": "<name>.example.com"},
        "ses verify_domain_identity",
        {"Domain": "<name>.example.com"},
        variant="OfVersion1",
    ),
    Case("Scheduler::Schedule", SCHEDULE | {"GroupName": "<Schedules>"}, "scheduler create_schedule"),
    Case("Scheduler::Schedule", SCHEDULE, "scheduler create_schedule", variant="InDefaultGroup"),
    Case("Scheduler::ScheduleGroup", {"Name": "<name>"}, "scheduler create_schedule_group"),
    Case("SecretsManager::Secret", {"Name": "<name>", "SecretString": "hush"}, "secretsmanager create_secret"),
    Case(
        "StepFunctions::StateMachine",
        {"StateMachineName": "<name>", "RoleArn": ROLE, "DefinitionString": STEPS},
        "stepfunctions create_state_machine",
        {"name": "<name>", "roleArn": ROLE, "definition": STEPS},
    ),
    Case(
        "WAFv2::WebACL",
        {"Name": "<name>", "Scope": "REGIONAL", "DefaultAction": {"Allow": {}}, "VisibilityConfig": VISIBILITY},
        "wafv2 create_web_acl",
    ),
]
