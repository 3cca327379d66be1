#!/usr/bin/env python3
"""Times a stack set of 10 resources in 100 accounts and 10 regions, and the writes of another client meanwhile.

Needs only Linux, Python 3.11 and a release build:

    tools/bench/stack_sets.py target/release/cumulog
"""

import argparse
import itertools
import json
import re
import shlex
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

from servers import Account, Server, serving
from side_by_side import Failed, form

RESOURCES = 10
REGIONS = [
    f"{area}-{number}" for area in ["us-east", "us-west", "eu-west", "ap-south", "eu-south"] for number in (1, 2)
]
POLL_SECONDS = 0.01


def template() -> str:
    """Topics that all show a parameter, so that an update changes each of them."""
    topic = {"Type": "AWS::SNS::Topic", "Properties": {"DisplayName": {"Ref": "Label"}}}
    parameters = {"Label": {"Type": "String", "Default": "first"}}
    return json.dumps({"Parameters": parameters, "Resources": {f"T{n}": topic for n in range(RESOURCES)}})


def members(name: str, values: list[str]) -> dict[str, str]:
    return {f"{name}.member.{number}": value for number, value in enumerate(values, 1)}


def operate(client: Account, action: str, fields: dict[str, str], instances: int) -> float:
    """Seconds until the operation has succeeded for every instance."""
    operation = {"StackSetName": "fleet", "OperationId": action}
    start = time.perf_counter()
    client.call(form(action, **operation, **fields))
    while "<EndTimestamp>" not in (described := client.call(form("DescribeStackSetOperation", **operation))):
        time.sleep(POLL_SECONDS)
    seconds = time.perf_counter() - start
    if re.findall(r"<SucceededStackInstancesCount>(\d+)", described)[0] != str(instances):
        raise Failed(f"{action} did not succeed everywhere: {described[:1000]}")
    return seconds


def measure(server: Server, accounts: int) -> None:
    client, bystander, names = server.client(), server.client(), itertools.count()
    client.call(form("CreateStackSet", StackSetName="fleet", TemplateBody=template()))
    targets = members("Accounts", [f"{n + 1:012}" for n in range(accounts)]) | members("Regions", REGIONS)
    label = {"Parameters.member.1.ParameterKey": "Label", "Parameters.member.1.ParameterValue": "second"}
    for action, fields in [
        ("CreateStackInstances", targets),
        ("UpdateStackSet", {"UsePreviousTemplate": "true"} | label),
        ("DetectStackSetDrift", {}),
        ("DeleteStackInstances", targets | {"RetainStacks": "false"}),
    ]:
        slowest = 0.0
        with ThreadPoolExecutor() as pool:
            running = pool.submit(operate, client, action, fields, accounts * len(REGIONS))
            while not running.done():
                start = time.perf_counter()
                bystander.call(form("CreateStack", StackName=f"other-{next(names)}", TemplateBody=template()))
                slowest = max(slowest, time.perf_counter() - start)
                time.sleep(5 * POLL_SECONDS)
        print(f"  {action:<22}{running.result():6.2f} s   slowest other write {slowest * 1000:4.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("--accounts", type=int, default=100)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        for title, flags in [("In memory", []), ("With a data directory", ["--data-dir", f"{directory}/data"])]:
            print(f"{title}: {arguments.accounts} accounts, {len(REGIONS)} regions, {RESOURCES} resources")
            with serving(shlex.join([arguments.binary, *flags])) as server:
                measure(server, arguments.accounts)


if __name__ == "__main__":
    main()
