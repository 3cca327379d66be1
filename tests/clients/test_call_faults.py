"""`fault add --action`, as boto3 and its retries meet it."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from botocore.exceptions import ClientError
from conftest import BINARY, refused

QUEUE = json.dumps({"Resources": {"Queue": {"Type": "AWS::SQS::Queue"}}})
ERRORS = ["Throttling", "InternalFailure", "ServiceUnavailable", "ExpiredToken", "AccessDenied"]
QUERY = "Throttling 400, InternalFailure 500, ServiceUnavailable 503, ExpiredToken 403, AccessDenied 403"
JSON = "ThrottlingException 400, {} 500, ServiceUnavailable 503, ExpiredTokenException 400, AccessDeniedException 400"
ALARM = {"AlarmName": "a", "StateValue": "OK", "StateReason": "r"}
# For each client: the pattern, the call with its arguments, and what each of ERRORS becomes.
CALLS = {
    "cloudformation": ("cloudformation:ListStacks", "list_stacks", {}, QUERY),
    "sts": ("GetCallerIdentity", "get_caller_identity", {}, QUERY),
    "cloudwatch": ("cloudwatch:SetAlarmState", "set_alarm_state", ALARM, QUERY),
    "elbv2": ("elasticloadbalancing:DescribeLoadBalancers", "describe_load_balancers", {}, QUERY),
    "route53": ("route53:ListHostedZones", "list_hosted_zones", {}, QUERY),
    "cloudcontrol": (
        "cloudcontrol:*",
        "list_resources",
        {"TypeName": "AWS::SQS::Queue"},
        JSON.format("InternalFailure"),
    ),
    "ecr": ("ecr:Describe*", "describe_repositories", {}, JSON.format("ServerException")),
    "kms": ("kms:ListAliases", "list_aliases", {}, JSON.format("KMSInternalException")),
    "secretsmanager": ("listsecrets", "list_secrets", {}, JSON.format("InternalServiceError")),
    "ssm": ("ssm:DescribeParameters", "describe_parameters", {}, JSON.format("InternalServerError")),
    "s3": (
        "s3:ListBuckets",
        "list_buckets",
        {},
        "SlowDown 503, InternalError 500, ServiceUnavailable 503, ExpiredToken 400, AccessDenied 403",
    ),
    "ec2": (
        "ec2:DescribeVpcs",
        "describe_vpcs",
        {},
        "RequestLimitExceeded 503, InternalError 500, Unavailable 503, RequestExpired 400, UnauthorizedOperation 403",
    ),
    "lambda": (
        "lambda:GetFunction",
        "get_function",
        {"FunctionName": "f"},
        "TooManyRequestsException 429, ServiceException 500, ServiceUnavailable 503, "
        "ExpiredTokenException 403, AccessDeniedException 403",
    ),
}


@pytest.fixture
def server(start):
    return start()


def add(server, action, error, *flags):
    return server.run("fault", "add", "--action", action, "--error", error, *map(str, flags))


def faults(server):
    return json.loads(server.run("fault", "list", "--json"))


def retrying(server, service, mode="standard"):
    return server.client(service, retries={"mode": mode, "total_max_attempts": 3})


def error_of(call, **arguments):
    try:
        call(**arguments)
    except ClientError as error:
        return error.response["Error"]["Code"]
    return None


@pytest.mark.parametrize("service", CALLS)
def test_each_service_fails_in_its_own_words_and_passing_trouble_is_retried(server, service, monkeypatch):
    monkeypatch.setattr("botocore.endpoint.time.sleep", lambda _: None)
    pattern, method, arguments, answers = CALLS[service]
    call = getattr(retrying(server, service), method)
    for error, answer, retries in zip(ERRORS, answers.split(", "), [2, 2, 2, None, 0], strict=True):
        code, status = answer.split()
        # The service's own code names the same error.
        assert add(server, pattern, code, "--times", 3).endswith(f"fails with {error}\n")
        with refused(code, int(status)) as caught:
            call(**arguments)
        attempts = caught.value.response["ResponseMetadata"]["RetryAttempts"]
        # Whether an expired token is tried again depends on the release of botocore.
        assert retries in (attempts, None)
        assert caught.value.response["Error"]["Message"]
        assert sum(fault["times"] for fault in faults(server)) == 2 - attempts
        server.run("fault", "clear")


@pytest.mark.parametrize("mode", ["legacy", "standard"])
def test_retries_get_past_a_fault_and_act_once(server, mode, monkeypatch):
    monkeypatch.setattr("botocore.endpoint.time.sleep", lambda _: None)
    cfn, s3 = retrying(server, "cloudformation", mode), retrying(server, "s3", mode)
    s3.create_bucket(Bucket="assets")
    add(server, "CreateStack", "Throttling", "--times", 2)
    add(server, "PutObject", "500", "--times", 2)
    answers = [
        cfn.create_stack(StackName="app", TemplateBody=QUEUE),
        s3.put_object(Bucket="assets", Key="k", Body=b"v"),
    ]
    assert [answer["ResponseMetadata"]["RetryAttempts"] for answer in answers] == [2, 2]
    assert len(cfn.list_stacks()["StackSummaries"]) == 1
    assert s3.get_object(Bucket="assets", Key="k")["Body"].read() == b"v"


def test_a_failed_call_changes_nothing_else(server):
    cfn, s3 = server.client("cloudformation"), server.client("s3")
    s3.create_bucket(Bucket="assets")
    add(server, "*", "InternalFailure", "--times", 2)
    add(server, "*", "AccessDenied")
    before = server.commit()
    for expected in [["InternalFailure", "InternalError"], ["AccessDenied", "AccessDenied"]]:
        assert expected == [
            error_of(cfn.create_stack, StackName="app", TemplateBody=QUEUE),
            error_of(s3.put_object, Bucket="assets", Key="k", Body=b"v"),
        ]
    commits = map(json.loads, server.run("log", "--after", str(before), "--json").splitlines())
    assert [(commit["action"], [event["name"] for event in commit["events"]]) for commit in commits] == [
        ("CreateStack", ["FaultFired"]),
        ("PutObject", ["FaultFired"]),
    ]
    server.run("fault", "clear")
    assert cfn.list_stacks()["StackSummaries"] == []
    assert s3.list_objects_v2(Bucket="assets")["KeyCount"] == 0


def test_a_fault_strikes_only_what_it_names(server):
    cfn = server.client("cloudformation")
    stack = cfn.create_stack(StackName="app-1", TemplateBody=QUEUE)["StackId"]
    change_set = cfn.create_change_set(StackName="app-1", ChangeSetName="c", TemplateBody=QUEUE)["Id"]
    add(server, "*", "Throttling", "--stack", "app-*")
    add(server, "S*", "InternalFailure")
    add(server, "ListStacks", "ExpiredToken", "--account", "111111111111", "--region", "eu-west-1")
    assert error_of(cfn.describe_stacks, StackName="app-1") == "Throttling"
    assert error_of(cfn.describe_stacks, StackName=stack) == "Throttling"
    assert error_of(cfn.describe_change_set, ChangeSetName=change_set) == "Throttling"
    assert error_of(cfn.describe_stacks) is None
    assert error_of(server.client("s3").list_buckets) is None
    cfn.create_stack(StackName="other", TemplateBody=QUEUE)
    assert cfn.describe_stacks(StackName="other")["Stacks"][0]["StackStatus"] == "CREATE_COMPLETE"
    places = [("111111111111", "eu-west-1"), ("111111111111", "us-east-1"), ("222222222222", "eu-west-1")]
    errors = [error_of(server.client("cloudformation", *place).list_stacks) for place in places]
    assert errors == ["ExpiredToken", None, None]


def test_a_snapshot_brings_a_fault_back_and_the_past_is_spared(server):
    sts = server.client("sts")
    add(server, "sts:*", "ExpiredToken", "--times", 1)
    server.run("snapshot", "save", "armed")
    assert server.http("GET", "/?Action=GetCallerIdentity", headers={"X-Cumulog-At": "armed"})[0] == 200
    assert [error_of(sts.get_caller_identity) for _ in range(2)] == ["ExpiredToken", None]
    assert "ExpiredToken" in server.run("diff", "0", "armed")
    assert "ExpiredToken for sts:*" in server.run("log")
    server.run("snapshot", "restore", "armed")
    assert server.run("fault", "list") == "fault 1: calls to sts:*, times left 1, fails with ExpiredToken\n"
    assert error_of(sts.get_caller_identity) == "ExpiredToken"


def test_times_are_exact_under_concurrent_calls_and_the_session_replays(start, tmp_path):
    server = start("--record", tmp_path / "session", "--data-dir", tmp_path / "data")
    cfn = server.client("cloudformation", max_pool_connections=16)
    add(server, "ListStacks", "Throttling", "--times", 23)
    add(server, "cloudformation:*", "InternalFailure", "--times", 17)
    with ThreadPoolExecutor(16) as pool:
        errors = list(pool.map(lambda _: error_of(cfn.list_stacks), range(100)))
    assert [errors.count(code) for code in ["Throttling", "InternalFailure", None]] == [23, 17, 60]
    add(server, "s3:*", "Throttling")
    assert error_of(server.client("s3").list_buckets) == "SlowDown"

    listed = subprocess.check_output([BINARY, "replay", tmp_path / "session", "--list", "--json"], text=True)
    struck = [request["error"] for request in map(json.loads, listed.splitlines()) if request["result"] == "fault"]
    assert sorted(struck) == ["InternalFailure"] * 17 + ["SlowDown"] + ["Throttling"] * 23


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ({"action": "*", "error": "Oops"}, ["'Oops'", "SlowDown", *ERRORS]),
        ({"action": "*"}, ["`action` and `error`"]),
        ({"action": "*", "error": "500", "resource": "Queue", "on": "create"}, ["either"]),
        ({"action": "*", "error": "500", "delay": "1s"}, ["no type, reason or delay"]),
        ({"action": "*", "error": "500", "times": 0}, ["at least 1"]),
        ({"action": "s3:*", "error": "500", "stack": "app"}, ["Only calls to CloudFormation"]),
        *(
            ({"action": action, "error": "500"}, ["such as CreateStack"])
            for action in ["", "a b", "s3:", "a:b:c", "x" * 129]
        ),
    ],
)
def test_a_bad_fault_is_refused_with_its_cause(server, rule, words):
    status, _, body = server.http("POST", "/_cumulog/faults", json.dumps(rule))
    assert status == 400
    assert [word for word in words if word not in json.loads(body)["error"]] == []
    assert server.commit() == 0
