"""Jobs whose cost could grow faster than their size. Ten times a job may take at most 15 times the server's CPU time.

A job prepares its server, and gives back the part that is measured.
"""

from __future__ import annotations

import json
import re
import time
from collections.abc import Callable
from typing import Any

from servers import Account, serving
from side_by_side import form, template

MOST_GROWTH = 15
TOPIC = {"Type": "AWS::SNS::Topic"}
JSON = {"Content-Type": "application/json"}

Work = Callable[[], object]
Job = Callable[[Account, int], Work]

# By name: the job, its smaller size, and the server's flags.
JOBS: dict[str, tuple[Job, int, str]] = {}


def job(size: int, flags: str = "") -> Callable[[Job], Job]:
    def register(prepare: Job) -> Job:
        JOBS[prepare.__name__] = (prepare, size, flags)
        return prepare

    return register


def report(binary: str, names: list[str]) -> None:
    """Ends the program with an error if any of the jobs grows too fast. With no names, it runs them all."""
    too_fast = []
    for name in names or JOBS:
        prepare, size, flags = JOBS[name]
        small, large = (cpu_ms_of(f"{binary} {flags}", prepare, count) for count in (size, 10 * size))
        print(
            f"{name}: {small:,.0f} ms of CPU for {size:,}; {large:,.0f} for ten times that ({large / small:.1f} times)"
        )
        too_fast += [name] if large > MOST_GROWTH * small else []
    if too_fast:
        raise SystemExit(f"more than {MOST_GROWTH} times the CPU: {', '.join(too_fast)}")


def cpu_ms_of(command: str, prepare: Job, size: int) -> float:
    with serving(command) as server:
        work = prepare(server.client(), size)
        before = server.cpu_seconds()
        work()
        return (server.cpu_seconds() - before) * 1000


def repeat(times: int, step: Callable[[int], object]) -> Work:
    return lambda: [step(number) for number in range(times)]


def create(client: Account, name: str, resources: dict[str, Any], **sections: Any) -> str:
    body = json.dumps({"Resources": resources, **sections})
    return client.call(form("CreateStack", StackName=name, TemplateBody=body))


def admin(client: Account, route: str, **body: object) -> str:
    return client.send("POST", f"/_cumulog/{route}", json.dumps(body), JSON)


def service(client: Account, target: str, **body: object) -> Any:
    headers = {"Content-Type": "application/x-amz-json-1.1", "X-Amz-Target": target}
    return json.loads(client.send("POST", "/", json.dumps(body), headers))


def element(xml: str, name: str) -> str:
    found = re.search(f"<{name}>([^<]*)<", xml)
    return found[1] if found else ""


def page_through(client: Account, action: str, **fields: str) -> None:
    while token := element(client.call(form(action, **fields)), "NextToken"):
        fields["NextToken"] = token


def create_many(client: Account, count: int, resources: int) -> None:
    repeat(count, lambda n: client.call(form("CreateStack", StackName=f"s{n}", TemplateBody=template(resources))))()


def add_instances(client: Account, accounts: range) -> str:
    """Side by side, in the stack set `set`. Gives the operation's id."""
    fields = {f"Accounts.member.{place}": f"{account:012}" for place, account in enumerate(accounts, 1)}
    fields["Regions.member.1"] = "us-east-1"
    fields["OperationPreferences.MaxConcurrentPercentage"] = "100"
    fields["OperationPreferences.FailureTolerancePercentage"] = "100"
    return element(client.call(form("CreateStackInstances", StackSetName="set", **fields)), "OperationId")


@job(100, "--pace 1h")
def clock_advance(client: Account, stacks: int) -> Work:
    create_many(client, stacks, 50)
    return lambda: admin(client, "clock/advance", by="1d")


@job(150, "--pace 1h")
def writes_beside_waiting_stacks(client: Account, stacks: int) -> Work:
    return lambda: create_many(client, stacks, 20)


@job(150, "--signals wait")
def signals_and_alarms_beside_waiting_stacks(client: Account, stacks: int) -> Work:
    alarm = {
        "AlarmName": "alarm",
        "Namespace": "app",
        "MetricName": "errors",
        "Statistic": "Sum",
        "Period": 60,
        "Threshold": 1,
        "ComparisonOperator": "LessThanThreshold",
        "EvaluationPeriods": 1,
    }
    create(client, "alarm", {"Alarm": {"Type": "AWS::CloudWatch::Alarm", "Properties": alarm}})
    paths = [waiting_handle(client, f"s{number}", 1) for number in range(stacks)]

    def step(number: int) -> None:
        service(
            client, "GraniteServiceVersion20100801.SetAlarmState", AlarmName="alarm", StateValue="OK", StateReason="-"
        )
        signal(client, paths[number], 0)

    return repeat(stacks, step)


@job(900, "--signals wait")
def signals_to_one_handle(client: Account, signals: int) -> Work:
    path = waiting_handle(client, "waiting", signals)
    return repeat(signals, lambda number: signal(client, path, number))


def waiting_handle(client: Account, name: str, count: int) -> str:
    properties = {"Handle": {"Ref": "Handle"}, "Timeout": 3600, "Count": count}
    condition = {"Type": "AWS::CloudFormation::WaitCondition", "Properties": properties}
    create(client, name, {"Handle": {"Type": "AWS::CloudFormation::WaitConditionHandle"}, "Wait": condition})
    described = client.call(form("DescribeStackResource", StackName=name, LogicalResourceId="Handle"))
    return "/" + element(described, "PhysicalResourceId").split("/", 3)[3]


def signal(client: Account, path: str, number: int) -> None:
    client.send("PUT", path, json.dumps({"Status": "SUCCESS", "UniqueId": str(number)}))


@job(20)
def task_definition_revisions(client: Account, stacks: int) -> Work:
    properties = {"Family": "family", "ContainerDefinitions": [{"Name": "app", "Image": "app", "Memory": 128}]}
    definition = {"Type": "AWS::ECS::TaskDefinition", "Properties": properties}
    return repeat(stacks, lambda number: create(client, f"s{number}", {f"D{it}": definition for it in range(50)}))


@job(300)
def exports_among_deleted_stacks(client: Account, stacks: int) -> Work:
    outputs = {f"O{number}": {"Value": "v", "Export": {"Name": f"e{number}"}} for number in range(10)}

    def step(_: int) -> None:
        create(client, "a", {"Topic": TOPIC}, Outputs=outputs)
        client.call(form("DescribeStacks"))
        client.call(form("DeleteStack", StackName="a"))

    return repeat(stacks, step)


@job(500)
def updates_with_tokens(client: Account, updates: int) -> Work:
    create_many(client, 1, 1)

    def step(number: int) -> None:
        body = template(1, f"v{number}")
        updated = client.call(form("UpdateStack", StackName="s0", TemplateBody=body, ClientRequestToken=f"t{number}"))
        client.call(form("DescribeEvents", OperationId=element(updated, "OperationId")))

    return repeat(updates, step)


@job(300)
def change_sets_of_one_stack(client: Account, deploys: int) -> Work:
    create_many(client, 1, 1)

    def step(number: int) -> None:
        address = {"StackName": "s0", "ChangeSetName": f"c{number}"}
        client.call(form("CreateChangeSet", TemplateBody=template(1, f"v{number}"), **address))
        client.call(form("ListChangeSets", StackName="s0"))
        client.call(form("ExecuteChangeSet", **address))

    return repeat(deploys, step)


@job(150)
def resources_by_identifier(client: Account, stacks: int) -> Work:
    create_many(client, stacks, 10)
    described = (client.call(form("DescribeStackResources", StackName=f"s{number}")) for number in range(stacks))
    arns = [element(text, "PhysicalResourceId") for text in described]

    def step(number: int) -> None:
        service(client, "CloudApiService.GetResource", TypeName=TOPIC["Type"], Identifier=arns[number])
        client.call(form("DescribeStackResources", PhysicalResourceId=arns[number]))

    return repeat(stacks, step)


@job(1000)
def versions_of_one_object(client: Account, versions: int) -> Work:
    client.send("PUT", "/bench")
    enabled = "<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>"
    client.send("PUT", "/bench?versioning", enabled)
    return repeat(versions, lambda _: client.send("PUT", "/bench/key", "body"))


@job(300, "--pace 1h")
def waiting_stack_set(client: Account, instances: int) -> Work:
    client.call(form("CreateStackSet", StackSetName="set", TemplateBody=template(1)))

    def work() -> None:
        operation = form(
            "DescribeStackSetOperation", StackSetName="set", OperationId=add_instances(client, range(instances))
        )
        while "<EndTimestamp>" not in client.call(operation):
            admin(client, "clock/advance", by="2h")
            time.sleep(0.5)
        page_through(client, "ListStackInstances", StackSetName="set", MaxResults="5")

    return work


@job(300)
def instances_one_at_a_time(client: Account, instances: int) -> Work:
    client.call(form("CreateStackSet", StackSetName="set", TemplateBody=template(1)))
    return repeat(instances, lambda number: add_instances(client, range(number, number + 1)))


@job(150)
def log(client: Account, updates: int) -> Work:
    """The pages that `cumulog log` asks for. Every update fails, so that there are reasons to mask."""
    create_many(client, 1, 10)
    for number in range(updates):
        admin(client, "faults", resource="T2", on="update", times=1)
        client.call(form("UpdateStack", StackName="s0", TemplateBody=template(10, f"v{number}")))

    def work() -> None:
        page = {"last": 0, "head": 1}
        while page["last"] < page["head"]:
            page = json.loads(client.send("GET", f"/_cumulog/log?after={page['last']}"))

    return work


@job(500)
def ssm_pages(client: Account, parameters: int) -> Work:
    for number in range(parameters):
        service(client, "AmazonSSM.PutParameter", Name=f"/app/p{number}", Type="String", Value="v")

    def work() -> None:
        request = {"Path": "/app"}
        while token := service(client, "AmazonSSM.GetParametersByPath", **request).get("NextToken"):
            request["NextToken"] = token

    return work
