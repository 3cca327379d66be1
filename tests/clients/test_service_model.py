"""Drives every operation of every service with missing, empty, oversized and wrongly typed members.

Each starts from a request that the server accepts, so that the spoilt member is what the server gets to look at.
"""

import hashlib
import http.client
import json
import re
from contextlib import closing, suppress
from urllib.parse import quote, urlencode

import botocore.parsers
import botocore.serialize
import botocore.session
import pytest
from botocore import xform_name
from botocore.awsrequest import HeadersDict
from botocore.exceptions import ClientError
from conftest import Server
from packages import WIDGET, Registry
from test_alarms import ALARM

TOPIC = {"Type": "AWS::SNS::Topic", "DeletionPolicy": "Retain"}
TEMPLATE, CHANGED = (json.dumps({"Resources": {name: TOPIC}}) for name in ("Topic", "Other"))
ROLE = "arn:aws:iam::000000000000:role/role"
POLICY = json.dumps({"Statement": [{"Effect": "Allow", "Action": "Update:*", "Principal": "*", "Resource": "*"}]})
BUCKET_POLICY = json.dumps(
    {"Statement": [{"Effect": "Deny", "Action": "s3:*", "Principal": "*", "Resource": "arn:aws:s3:::bucket"}]}
)
KMS = {"SSEAlgorithm": "aws:kms", "KMSMasterKeyID": "alias/key"}
TAGS = [{"Key": "k", "Value": "v"}]
INSTANCES = {"Accounts": ["000000000000"], "Regions": ["us-east-1"]}
REGISTERED = {"Type": "RESOURCE", "TypeName": WIDGET}
GUARD = {"Type": "HOOK", "TypeName": "AWS::Hooks::GuardHook", "PublisherId": "aws-hooks"}
SHARING = {
    "Effect": "Allow",
    "Action": "cloudformation:DescribeType",
    "Principal": {"AWS": "111111111111"},
    "Resource": "arn:aws:cloudformation:us-east-1:000000000000:type/resource/Acme-Shop-Widget",
}
TYPE_POLICY = json.dumps({"Version": "2012-10-17", "Statement": [SHARING]})
RENAMING = [{"StackName": "stack", "TemplateBody": CHANGED}]
DELEGATING_SERVICE, UNUSED_SERVICE = "guardduty.amazonaws.com", "config.amazonaws.com"
MISSING = object()
SPOILT_TEXT = ["", "x" * 70_000, "</a>&\x00\r\n\uffff世", "arn:"]
WRONG_ANYWHERE = [-1, 0, 10**20, [{"Key": "a"}]]
WRONG_IN_JSON = [*WRONG_ANYWHERE, None, 0.5, True, [], {}]
NOT_EMULATED = ("InvalidAction", "NotImplemented")

# For each service, the members that name what `prepare` makes. A request has all of these that its operation takes.
USUAL = {
    "cloudformation": {
        "StackName": "stack",
        "StackSetName": "set",
        "ChangeSetName": "change",
        "LogicalResourceId": "Topic",
        "TemplateBody": CHANGED,
        "StackInstanceAccount": "000000000000",
        "StackInstanceRegion": "us-east-1",
        "ExportName": "shared",
        "TypeName": "AWS::SNS::Topic",
        "GeneratedTemplateName": "generated",
        "Resources": [{"ResourceType": "AWS::S3::Bucket", "ResourceIdentifier": {"BucketName": "empty"}}],
    }
    | INSTANCES,
    "s3": {"Bucket": "bucket", "Key": "key", "CopySource": "bucket/key", "Body": b"text", "Policy": BUCKET_POLICY},
    "ssm": {"Name": "/a/b", "Path": "/a", "ResourceType": "Parameter", "ResourceId": "/a/b"},
    "secretsmanager": {"SecretId": "secret", "SecretString": "new", "ResourcePolicy": POLICY},
    "cloudcontrol": {"TypeName": "AWS::SSM::Parameter", "Identifier": "/a/b", "PatchDocument": "[]"},
    "sts": {"RoleArn": ROLE, "RoleSessionName": "session"},
    "cloudwatch": {"AlarmName": "alarm"},
    "lambda": {"FunctionName": "function"},
    "ecr": {"repositoryName": "images"},
    "organizations": {"ServicePrincipal": DELEGATING_SERVICE, "Name": "new", "Email": "new@example.com", "Tags": TAGS},
}
# What else an operation needs in order to be accepted.
OWN = {
    "CreateStack": {"StackName": "new"},
    "CreateChangeSet": {"ChangeSetName": "new"},
    "CreateGeneratedTemplate": {"GeneratedTemplateName": "new"},
    "CreateStackSet": {"StackSetName": "new"},
    "CreateStackRefactor": {"StackDefinitions": RENAMING},
    "SetAlias": {"AliasName": "new"},
    "RemoveAlias": {"AliasName": "alias"},
    "DeleteStackSet": {"StackSetName": "empty"},
    "DescribeStackSetOperation": {"OperationId": "first"},
    "ListStackSetOperationResults": {"OperationId": "first"},
    "ListStackInstanceResourceDrifts": {"OperationId": "drift"},
    "ImportStacksToStackSet": {"StackSetName": "empty"},
    "StopStackSetOperation": {"StackSetName": "busy", "OperationId": "first"},
    "CancelUpdateStack": {"StackName": "updating"},
    "ContinueUpdateRollback": {"StackName": "stuck"},
    "RollbackStack": {"StackName": "failed"},
    "SetStackPolicy": {"StackPolicyBody": POLICY},
    "DescribeType": {"Type": "RESOURCE"},
    "RegisterType": REGISTERED | {"SchemaHandlerPackage": "s3://packages-000000000000/0.zip"},
    **dict.fromkeys(["ListTypeVersions", "DeregisterType", "TestType", "PublishType"], REGISTERED),
    "SetTypeDefaultVersion": REGISTERED | {"VersionId": "00000001"},
    "SetTypeConfiguration": REGISTERED | {"Configuration": "{}"},
    "BatchDescribeTypeConfigurations": {"TypeConfigurationIdentifiers": [REGISTERED]},
    **dict.fromkeys(["ActivateType", "DeactivateType"], GUARD),
    "PutTypePolicy": REGISTERED | {"PolicyDocument": TYPE_POLICY},
    **dict.fromkeys(["GetTypePolicy", "DeleteTypePolicy"], REGISTERED),
    "RegisterPublisher": {"AcceptTermsAndConditions": True},
    "DescribeEvents": {"ChangeSetName": MISSING},
    "GetTemplateSummary": {"StackName": MISSING, "StackSetName": MISSING},
    "CreateBucket": {"Bucket": "new"},
    "DeleteBucket": {"Bucket": "empty"},
    "PutBucketEncryption": {
        "ServerSideEncryptionConfiguration": {"Rules": [{"ApplyServerSideEncryptionByDefault": KMS}]}
    },
    "PutBucketVersioning": {"VersioningConfiguration": {"Status": "Enabled"}},
    "CompleteMultipartUpload": {
        "MultipartUpload": {"Parts": [{"PartNumber": 1, "ETag": hashlib.md5(b"part").hexdigest()}]}
    },
    "PutParameter": {"Name": "new", "Type": "String"},
    "DisableAWSServiceAccess": {"ServicePrincipal": UNUSED_SERVICE},
    "CreateSecret": {"Name": "new"},
    "CreateResource": {"TypeName": "AWS::SNS::Topic", "DesiredState": "{}"},
}
# The accounts that make the calls which the management account cannot.
CALLERS = {"CreateOrganization": "999999999998", "DeleteOrganization": "999999999999"}
ALWAYS_REFUSED = {"CancelResourceRequest", "RecordHandlerProgress"}
SIGNING_NAMES = {"cloudcontrol": "cloudcontrolapi", "cloudwatch": "monitoring"}
MODELS = {service: botocore.session.get_session().get_service_model(service) for service in USUAL}


def prepare_organization(server):
    """Gives the members that name its parts, under the name of the service or of one operation."""
    api = server.client("organizations")
    api.create_organization()
    server.client("organizations", CALLERS["DeleteOrganization"]).create_organization()
    api.enable_aws_service_access(ServicePrincipal=DELEGATING_SERVICE)
    api.enable_aws_service_access(ServicePrincipal=UNUSED_SERVICE)
    root = api.list_roots()["Roots"][0]["Id"]
    unit = api.create_organizational_unit(ParentId=root, Name="empty")["OrganizationalUnit"]["Id"]
    made = [api.create_account(AccountName=name, Email=f"{name}@example.com") for name in ("member", "delegate")]
    member, delegate = (it["CreateAccountStatus"] for it in made)
    api.register_delegated_administrator(AccountId=delegate["AccountId"], ServicePrincipal=DELEGATING_SERVICE)
    return {
        "organizations": {
            **dict.fromkeys(["ParentId", "SourceParentId"], root),
            **dict.fromkeys(["OrganizationalUnitId", "DestinationParentId", "ChildId", "ResourceId"], unit),
            "AccountId": member["AccountId"],
            "CreateAccountRequestId": member["Id"],
        },
        "DeregisterDelegatedAdministrator": {"AccountId": delegate["AccountId"]},
        "ListDelegatedServicesForAccount": {"AccountId": delegate["AccountId"]},
    }


def prepare(server):
    """Makes something for every operation to work on. Gives the ids that the server chose."""
    cfn, s3 = server.client("cloudformation"), server.client("s3")
    bucket = {
        "BucketName": "bucket",
        "Tags": TAGS,
        "ObjectLockEnabled": True,
        "WebsiteConfiguration": {"IndexDocument": "index"},
        "CorsConfiguration": {"CorsRules": [{"AllowedMethods": ["GET"], "AllowedOrigins": ["*"]}]},
        "LifecycleConfiguration": {"Rules": [{"Status": "Enabled", "ExpirationInDays": 1}]},
    }
    properties = {
        "S3::Bucket": bucket,
        "ECR::Repository": {"RepositoryName": "images"},
        "SSM::Parameter": {"Name": "/a/b", "Type": "String", "Value": "v"},
        "SecretsManager::Secret": {"Name": "secret", "SecretString": "v"},
        "Lambda::Function": {
            "FunctionName": "function",
            "Role": ROLE,
            "Runtime": "python3.14",
            "Handler": "index.handler",
            "Code": {"ZipFile": "pass"},
        },
        "CloudWatch::Alarm": ALARM | {"AlarmName": "alarm"},
    }
    resources = {kind.split("::")[1]: {"Type": f"AWS::{kind}", "Properties": it} for kind, it in properties.items()}
    exported = {"Out": {"Value": "v", "Export": {"Name": "shared"}}}
    cfn.create_stack(StackName="things", TemplateBody=json.dumps({"Resources": resources, "Outputs": exported}))
    importer = {"Resources": {"Topic": TOPIC}, "Outputs": {"In": {"Value": {"Fn::ImportValue": "shared"}}}}
    stack = cfn.create_stack(StackName="stack", TemplateBody=json.dumps(importer))
    cfn.set_alias(StackName="things", AliasName="alias")
    cfn.create_change_set(StackName="stack", ChangeSetName="change", TemplateBody=CHANGED)

    retitled = json.dumps({"Resources": {"Topic": TOPIC | {"Properties": {"DisplayName": "new"}}}})
    for name, fault in [("updating", ["--delay", "1d"]), ("stuck", []), ("failed", [])]:
        cfn.create_stack(StackName=name, TemplateBody=TEMPLATE)
        server.run("fault", "add", "--stack", name, "--resource", "*", "--on", "update", *fault)
        cfn.update_stack(StackName=name, TemplateBody=retitled, DisableRollback=name == "failed")
    server.run("fault", "add", "--stack", "StackSet-busy-*", "--resource", "*", "--on", "create", "--delay", "1d")
    for name in ("set", "busy", "empty"):
        cfn.create_stack_set(StackSetName=name, TemplateBody=TEMPLATE)
    for name in ("set", "busy"):
        cfn.create_stack_instances(StackSetName=name, OperationId="first", **INSTANCES)
    cfn.detect_stack_set_drift(StackSetName="set", OperationId="drift")

    organization = prepare_organization(server)
    Registry(server.client, "000000000000").widget()
    cfn.put_type_policy(**REGISTERED, PolicyDocument=TYPE_POLICY)
    registrations = cfn.list_type_registrations(RegistrationStatusFilter="COMPLETE")["RegistrationTokenList"]
    cfn.test_type(**REGISTERED)
    cfn.register_publisher(AcceptTermsAndConditions=True)
    cfn.activate_type(**GUARD)
    skipped = cfn.activate_type(**GUARD | {"TypeName": "AWS::ControlTower::Hook"}, TypeNameAlias="Team::Any::Hook")
    settings = {"TargetStacks": "ALL", "FailureMode": "FAIL", "TargetOperations": ["RESOURCE", "CLOUD_CONTROL"]}
    configuration = json.dumps({"CloudFormationConfiguration": {"HookConfiguration": settings}})
    cfn.set_type_configuration(TypeArn=skipped["Arn"], Configuration=configuration)

    s3.create_bucket(Bucket="empty")
    s3.put_bucket_policy(Bucket="bucket", Policy=BUCKET_POLICY)
    s3.put_object(Bucket="bucket", Key="key", Body=b"text")
    upload = s3.create_multipart_upload(Bucket="bucket", Key="key")["UploadId"]
    s3.upload_part(Bucket="bucket", Key="key", UploadId=upload, PartNumber=1, Body=b"part")
    created = server.client("cloudcontrol").create_resource(TypeName="AWS::SNS::Topic", DesiredState="{}")
    cfn.create_generated_template(GeneratedTemplateName="generated")
    return organization | {
        "ResourceScanId": cfn.start_resource_scan()["ResourceScanId"],
        "UploadId": upload,
        "HookResultId": cfn.list_hook_results()["HookResults"][0]["HookResultId"],
        "RegistrationToken": registrations[0],
        "RequestToken": created["ProgressEvent"]["RequestToken"],
        "ResourceArn": stack["StackId"],
        "StackIds": [stack["StackId"]],
        "StackRefactorId": cfn.create_stack_refactor(StackDefinitions=RENAMING)["StackRefactorId"],
        "StackDriftDetectionId": cfn.detect_stack_drift(StackName="stack")["StackDriftDetectionId"],
    }


@pytest.fixture(scope="module")
def prepared():
    server = Server()
    try:
        ids = prepare(server)
        server.run("snapshot", "save", "ready")
        yield server, ids
    finally:
        server.stop()


def plausible(shape, within=()):
    match shape.type_name:
        case "structure":
            members = {} if shape.name in within else shape.members
            return {name: plausible(member, (*within, shape.name)) for name, member in members.items()}
        case "list":
            return [plausible(shape.member, within)]
        case "map":
            return {"a": plausible(shape.value, within)}
        case "boolean":
            return False
        case "string" | "blob":
            return next(iter(shape.metadata.get("enum", ["a" * max(1, shape.metadata.get("min", 1))])))
        case _:
            return max(1, shape.metadata.get("min", 1))


def spoilt(value, wrong):
    """Each way to spoil one place in a value."""
    yield from (MISSING, *wrong)
    if isinstance(value, dict):
        yield from (replaced(value, key, part) for key in value for part in spoilt(value[key], wrong))
    elif isinstance(value, list):
        yield value * 101
        yield from ([part] for part in spoilt(value[0], wrong) if part is not MISSING)


def replaced(members, name, value):
    return {key: it for key, it in (members | {name: value}).items() if it is not MISSING}


def form_fields(value, shape, path):
    """Unlike botocore's serialiser, this takes values of the wrong type."""
    if isinstance(value, list):
        parts = [(f"member.{number}", it, getattr(shape, "member", None)) for number, it in enumerate(value, 1)]
    elif isinstance(value, dict) and getattr(shape, "type_name", None) == "map":
        parts = [
            (f"entry.1.{side}", it, None)
            for pair in value.items()
            for side, it in zip(("key", "value"), pair, strict=True)
        ]
    elif isinstance(value, dict):
        parts = [(key, it, getattr(shape, "members", {}).get(key)) for key, it in value.items()]
    else:
        return [(path, json.dumps(value) if isinstance(value, bool) else value)]
    fields = [field for key, it, part in parts for field in form_fields(it, part, f"{path}.{key}".lstrip("."))]
    return fields or [(path, "")]


def encode(protocol, operation, members):
    """The method, path, body and headers. None for what the protocol cannot carry."""
    if protocol == "query":
        form = urlencode([("Action", operation.name), *form_fields(members, operation.input_shape, "")])
        return "POST", "/", form, {"Content-Type": "application/x-www-form-urlencoded"}
    if protocol == "json":
        target = f"{operation.metadata['targetPrefix']}.{operation.name}"
        return "POST", "/", json.dumps(members), {"X-Amz-Target": target}
    # Without this member, the request is one for another operation.
    if "UploadId" in getattr(operation.input_shape, "members", {}) and "UploadId" not in members:
        return None
    with suppress(AttributeError, KeyError, OverflowError, RuntimeError, TypeError, ValueError):
        request = botocore.serialize.create_serializer(protocol, False).serialize_to_request(members, operation)
        query = urlencode(request["query_string"], doseq=True, quote_via=quote)
        path = request["url_path"] + ("&" if "?" in request["url_path"] else "?") * bool(query) + query
        headers = {name: re.sub(r"[\x00\r\n]", "", str(it)).encode() for name, it in request["headers"].items()}
        # HTTP itself refuses the longer paths, and a false length only makes the server wait.
        headers.pop("Content-Length", None)
        if isinstance(request["body"], bytes) and len(path) < 60_000:
            return request["method"], path, request["body"], headers
    return None


class Driver:
    """Sends one service's requests over one connection, each to the prepared state."""

    def __init__(self, server, service):
        self.connection = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=300)
        self.protocol = "query" if service == "cloudwatch" else MODELS[service].metadata["protocol"]
        self.parser = botocore.parsers.create_parser(self.protocol)
        self.scope = f"20300101/us-east-1/{SIGNING_NAMES.get(service, service)}/aws4_request"
        self.restore()

    def http(self, method, path, body=None, headers=()):
        self.connection.request(method, path, body, dict(headers))
        with self.connection.getresponse() as answer:
            return {"status_code": answer.status, "headers": HeadersDict(answer.headers), "body": answer.read()}

    def restore(self):
        self.commit = json.loads(self.http("POST", "/_cumulog/snapshots/ready/restore")["body"])["commit"]

    def send(self, operation, members, caller):
        """Gives the error, if there is one, as botocore reads it."""
        if not (request := encode(self.protocol, operation, members)):
            return None
        method, path, body, headers = request
        signature = {"Authorization": f"AWS4-HMAC-SHA256 Credential={caller}/{self.scope}"}
        response = self.http(method, path, body, headers | signature)
        assert response["status_code"] < 500, (request, response)
        parsed = self.parser.parse(response, operation.output_shape)
        has_written = json.loads(self.http("GET", "/_cumulog/health")["body"])["commit"] != self.commit
        if response["status_code"] >= 400:
            # With no code that it can read, botocore falls back on the status.
            assert method == "HEAD" or parsed["Error"]["Code"].isalpha(), (request, response)
            assert not has_written, (request, response)
        elif has_written:
            self.restore()
        return parsed.get("Error")


def accepted_members(service, operation, ids):
    shapes = getattr(operation.input_shape, "members", {})
    given = {key: plausible(shapes[key]) for key in getattr(operation.input_shape, "required_members", [])}
    given |= USUAL[service] | ids | ids.get(service, {}) | ids.get(operation.name, {}) | OWN.get(operation.name, {})
    return {key: value for key, value in given.items() if key in shapes and value is not MISSING}


@pytest.mark.parametrize("service", MODELS)
def test_no_request_breaks_the_server(prepared, service):
    server, ids = prepared
    driver, errors = Driver(server, service), {}
    wrong = SPOILT_TEXT + (WRONG_IN_JSON if driver.protocol == "json" else WRONG_ANYWHERE)
    with closing(driver.connection):
        for name in MODELS[service].operation_names:
            operation = MODELS[service].operation_model(name)
            shapes = getattr(operation.input_shape, "members", {})
            accepted = accepted_members(service, operation, ids)
            caller = ids["organizations"]["AccountId"] if name == "LeaveOrganization" else CALLERS.get(name, "test")
            error = driver.send(operation, accepted, caller)
            if error and error["Code"] in NOT_EMULATED:
                continue
            errors[name] = error
            for key, shape in shapes.items():
                value = accepted[key] if key in accepted else plausible(shape)
                for variant in (value, *spoilt(value, wrong)):
                    driver.send(operation, replaced(accepted, key, variant), caller)
    assert errors
    assert not {name: error for name, error in errors.items() if error and name not in ALWAYS_REFUSED}


# The first of these that a request has is given a value that names nothing.
NAMING = [
    *["StackSetName", "ChangeSetName", "StackName", "GeneratedTemplateName", "ExportName", "TypeName"],
    *["ResourceScanId", "StackRefactorId", "StackDriftDetectionId", "HookResultId", "RegistrationToken"],
]
# What makes the other operations refuse.
REFUSED_WITH = {
    "CreateStack": {"StackName": "stack"},
    "CreateChangeSet": {"ChangeSetName": "change"},
    "CreateStackSet": {"StackSetName": "set"},
    "CreateGeneratedTemplate": {"GeneratedTemplateName": "generated"},
    "CreateStackRefactor": {"StackDefinitions": [{"StackName": "nothing", "TemplateBody": CHANGED}]},
    "DeleteStack": {"RetainResources": ["Topic"]},
    "DeleteChangeSet": {"StackName": "nothing"},
    "DeleteStackSet": {"StackSetName": "set"},
    "StartResourceScan": {"ScanFilters": [{"Types": ["AWS::*::Bucket"]}]},
    "RegisterPublisher": {"AcceptTermsAndConditions": False},
    "RegisterType": {"SchemaHandlerPackage": "s3://empty/nothing.zip"},
    "ListTypeVersions": {"NextToken": "spoilt"},
    "DescribePublisher": {"PublisherId": "0" * 40},
    "BatchDescribeTypeConfigurations": {"TypeConfigurationIdentifiers": [REGISTERED | {"Type": "OTHER"}]},
    "DescribeOrganizationsAccess": {"CallAs": "DELEGATED_ADMIN"},
    **{name: {"TemplateBody": "{}"} for name in ("ValidateTemplate", "GetTemplateSummary", "EstimateTemplateCost")},
    **{name: {"NextToken": "spoilt"} for name in ("ListTypeRegistrations", "ListHookResults")},
}


@pytest.fixture(scope="module")
def clients(prepared):
    """The management account's, and that of an account with no organization."""
    return [prepared[0].client("cloudformation", account) for account in ("000000000000", "999999999998")]


@pytest.mark.parametrize("name", MODELS["cloudformation"].operation_names)
def test_the_sdk_gets_a_refusal_and_an_answer(prepared, clients, name):
    (server, ids), operation = prepared, MODELS["cloudformation"].operation_model(name)
    call, call_as_outsider = (getattr(client, xform_name(name)) for client in clients)
    accepted = accepted_members("cloudformation", operation, ids)
    server.http("POST", "/_cumulog/snapshots/ready/restore")
    naming = next((key for key in NAMING if key in accepted), None)

    def call_wrongly():
        if name in REFUSED_WITH:
            call(**accepted | REFUSED_WITH[name])
        elif naming:
            call(**accepted | {naming: re.sub("[a-z]", "a", re.sub("[0-9]", "0", accepted[naming]))})
        elif "NextToken" in operation.input_shape.members:
            call(NextToken="spoilt")
        else:
            call_as_outsider(**accepted)

    if name != "DescribeAccountLimits":
        with pytest.raises(ClientError) as caught:
            call_wrongly()
        # The model lists no errors for two of the operations that take a refactor's id.
        usual = ["ValidationError", *(["StackRefactorNotFoundException"] if naming == "StackRefactorId" else [])]
        assert caught.value.response["Error"]["Code"] in [*usual, *(it.error_code for it in operation.error_shapes)]
    if name not in ALWAYS_REFUSED:
        call(**accepted)
