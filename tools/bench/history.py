#!/usr/bin/env python3
"""Measures snapshots, reads of the past, starts and replay on a large history, and kills a server under load.

Needs only Linux, Python 3.11 and a release build:

    tools/bench/history.py speed target/release/cumulog
    tools/bench/history.py kills target/release/cumulog
"""

import argparse
import http.client
import itertools
import json
import os
import random
import shlex
import shutil
import signal
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlencode

from servers import Account, Server, serving
from side_by_side import Failed, form, resident_mib

ACCOUNTS = 10
RESOURCES = 10
CLIENTS = 4
SAMPLES = 200
#: What a round must have had answered before its kill.
LEAST_STACKS, LEAST_RESTORES, LEAST_COMPACTIONS = 100, 3, 2
ROUNDS_BETWEEN_RESETS = 4
GONE = (OSError, http.client.HTTPException)


def template() -> str:
    """Topics of which every other one names the one before, and the first shows a parameter."""
    shown = [{"Ref": "Label"}] + [
        {"Fn::GetAtt": [f"T{n - 1}", "TopicName"]} if n % 2 else "x" for n in range(1, RESOURCES)
    ]
    topics = {f"T{n}": {"Type": "AWS::SNS::Topic", "Properties": {"DisplayName": it}} for n, it in enumerate(shown)}
    outputs = {"Topic": {"Value": {"Ref": "T0"}}}
    return json.dumps({"Parameters": {"Label": {"Type": "String"}}, "Resources": topics, "Outputs": outputs})


DEPLOY = urlencode({"TemplateBody": template(), "Parameters.member.1.ParameterKey": "Label"})


def running(*command: str | Path) -> AbstractContextManager[Server]:
    return serving(shlex.join(map(str, command)))


def admin(client: Account, method: str, route: str) -> str:
    return client.send(method, f"/_cumulog/{route}")


def deploy(client: Account, action: str, stack: str, label: str) -> None:
    client.call(f"Action={action}&StackName={stack}&{DEPLOY}&Parameters.member.1.ParameterValue={label}")


def has_stack(client: Account, stack: str) -> bool:
    try:
        return "CREATE_COMPLETE" in client.call(form("DescribeStacks", StackName=stack))
    except Failed as error:
        if "does not exist" in str(error):
            return False
        raise


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def report(name: str, figures: str) -> None:
    print(f"{name:48}{figures}", flush=True)


def report_cost(name: str, server: Server, elapsed: float, cpu: float) -> None:
    report(name, f"{elapsed:.2f} s (CPU {cpu:.2f} s), {resident_mib(server.pid):.0f} MiB")


def report_start(name: str, server: Server) -> None:
    report_cost(name, server, server.ms_to_start / 1000, server.cpu_seconds())


def report_once(name: str, server: Server, work: Callable[[], object]) -> None:
    cpu = server.cpu_seconds()
    report_cost(name, server, seconds(work), server.cpu_seconds() - cpu)


def report_spread(name: str, work: Callable[[], object], before: Callable[[], object] = lambda: None) -> None:
    times = []
    for _ in range(SAMPLES):
        before()
        times.append(1000 * seconds(work))
    median, high = statistics.median(times), statistics.quantiles(times, n=100, method="inclusive")[-1]
    report(name, f"{median:.2f} ms (99th percentile {high:.2f}, slowest {max(times):.2f})")


@dataclass
class History:
    stacks: int
    commits: int
    chance: random.Random = field(default_factory=lambda: random.Random(4566))

    def fill(self, server: Server) -> None:
        """Creates the stacks, then updates them in turn."""

        def work(first: int) -> None:
            clients = [server.client(account) for account in range(ACCOUNTS)]
            for commit in range(self.commits):
                if (stack := commit % self.stacks) % CLIENTS == first:
                    action = "CreateStack" if commit < self.stacks else "UpdateStack"
                    deploy(clients[stack % ACCOUNTS], action, f"stack{stack}", f"label{commit}")

        with ThreadPoolExecutor(CLIENTS) as pool:
            list(pool.map(work, range(CLIENTS)))

    def any_commit(self) -> int:
        """One at which the first stack exists."""
        return self.chance.randint(min(self.stacks, 1000), self.commits)

    def read(self, client: Account, commit: int) -> None:
        client.send("POST", f"/_cumulog/at/{commit}/", "Action=DescribeStacks&StackName=stack0", client.headers)


def measure_in_memory(binary: Path, recording: Path, history: History) -> None:
    with running(binary, "--record", recording) as server:
        report_once("the session, in memory and recorded", server, lambda: history.fill(server))
        server.end(signal.SIGINT)
    # The replay ends as a server with the same history, which saves making it again.
    with running(binary, "replay", recording, "--serve") as server:
        report_start("its replay", server)
        client, names, pick = server.client(), itertools.count(), history.chance.randrange
        report_spread("a read at a random past commit", lambda: history.read(client, history.any_commit()))
        report_spread(
            "snapshot save",
            lambda: admin(client, "PUT", f"snapshots/s{next(names)}"),
            before=lambda: admin(client, "POST", f"snapshots/{history.any_commit()}/restore"),
        )
        report_spread("snapshot restore", lambda: admin(client, "POST", f"snapshots/s{pick(SAMPLES)}/restore"))
        server.end(signal.SIGINT)
        if server.process.returncode != 0:
            sys.exit("the replay's answers differ from those recorded")
    recording.unlink()


def measure_on_disk(binary: Path, scratch: Path, history: History) -> None:
    stopped, killed = scratch / "stopped", scratch / "killed"
    with running(binary, "--data-dir", stopped) as server:
        report_once("the session, with a data directory", server, lambda: history.fill(server))
        # The files of a frozen process are those that a kill would leave.
        server.process.send_signal(signal.SIGSTOP)
        os.waitpid(server.process.pid, os.WUNTRACED)
        shutil.copytree(stopped, killed)
        os.sync()
        server.process.send_signal(signal.SIGCONT)
        report("a clean stop", f"{seconds(lambda: server.end(signal.SIGINT)):.2f} s")
    report("the data directory", f"{sum(path.stat().st_size for path in stopped.rglob('*')) / 2**20:.0f} MiB")
    with running(binary, "--data-dir", killed) as server:
        report_start("start after a kill", server)
    with running(binary, "--data-dir", stopped) as server:
        report_start("start after a clean stop", server)
        client = server.client()
        report_once("then the first read of the past", server, lambda: history.read(client, history.commits - 1))
        report_spread("later reads at a random past commit", lambda: history.read(client, history.any_commit()))
        report_once("compact", server, lambda: admin(client, "POST", "compact"))
        server.end(signal.SIGINT)
    with running(binary, "--data-dir", stopped) as server:
        report_start("start after that and a clean stop", server)


@dataclass
class Round:
    """The clients of one server, and what they had been answered when it was killed."""

    account: int
    is_over: bool = False
    #: Each stack with the times at which it was asked for and answered.
    stacks: list[tuple[str, float, float]] = field(default_factory=list)
    #: From a save to the answer to its restore. A write in between may rightly be undone.
    windows: list[list[float]] = field(default_factory=list)
    undone: list[str] = field(default_factory=list)
    saved_at: int = 0
    last_commit: int = 0
    compactions: int = 0
    is_compacting: bool = False

    def lasting(self) -> list[str]:
        def is_clear(asked: float, answered: float) -> bool:
            return all(answered < opened or asked > closed for opened, closed in self.windows)

        return [name for name, asked, answered in self.stacks if is_clear(asked, answered)]

    def has_had_enough(self) -> bool:
        has_rewound = len(self.undone) >= LEAST_RESTORES and self.compactions >= LEAST_COMPACTIONS
        return has_rewound and len(self.lasting()) >= LEAST_STACKS

    def await_stacks(self, more: int) -> None:
        """Paces by progress and not by time, so that a slow machine gets the same mixture."""
        wanted = len(self.stacks) + more
        while len(self.stacks) < wanted and not self.is_over:
            time.sleep(0.001)

    def write(self, client: Account, prefix: str) -> None:
        for count in itertools.count():
            asked = time.monotonic()
            deploy(client, "CreateStack", f"{prefix}-{count}", "x")
            self.stacks.append((f"{prefix}-{count}", asked, time.monotonic()))

    def restore(self, client: Account, prefix: str) -> None:
        for name in (f"{prefix}-{count}" for count in itertools.count()):
            self.await_stacks(25)
            self.windows.append([time.monotonic(), float("inf")])
            self.saved_at = json.loads(admin(client, "PUT", f"snapshots/s{self.account}"))["commit"]
            deploy(client, "CreateStack", name, "x")
            self.last_commit = json.loads(admin(client, "POST", f"snapshots/s{self.account}/restore"))["commit"]
            self.windows[-1][1] = time.monotonic()
            self.undone.append(name)

    def compact(self, client: Account, _: str) -> None:
        while not self.is_over:
            self.is_compacting = True
            admin(client, "POST", "compact")
            self.is_compacting = False
            self.compactions += 1
            self.await_stacks(60)

    def run(self, server: Server, chance: random.Random) -> None:
        def until_killed(work: Callable[[Account, str], None], prefix: str) -> None:
            with suppress(*GONE):
                work(server.client(self.account), prefix)

        jobs = [self.write] * CLIENTS + [self.restore, self.compact]
        with ThreadPoolExecutor(len(jobs)) as pool:
            started = [pool.submit(until_killed, job, f"c{number}") for number, job in enumerate(jobs)]
            while not self.has_had_enough() and not any(job.done() for job in started):
                time.sleep(0.005)
            time.sleep(chance.uniform(0, 0.2))
            has_died = server.process.poll() is not None
            server.end(signal.SIGKILL)
            self.is_over = True
        for job in started:
            job.result()
        if has_died or not self.has_had_enough():
            sys.exit("the server broke off before it was killed")

    def losses(self, server: Server) -> list[str]:
        client = server.client(self.account)
        snapshots = {snapshot["name"]: snapshot["commit"] for snapshot in json.loads(admin(client, "GET", "snapshots"))}
        head = json.loads(admin(client, "GET", "health"))["commit"]
        return (
            [f"stack {name}" for name in self.lasting() if not has_stack(client, name)]
            + [f"restore of {name}" for name in self.undone if has_stack(client, name)]
            + [f"snapshot at {self.saved_at}"] * (snapshots.get(f"s{self.account}", 0) < self.saved_at)
            + [f"commit {self.last_commit}"] * (head < self.last_commit)
        )


def survive_kills(binary: Path, data: Path, count: int) -> None:
    chance, reset_at = random.Random(4566), 0
    rounds: list[Round] = []
    for number in range(count + 1):
        with running(binary, "--data-dir", data) as server:
            client = server.client()
            admin(client, "GET", "verify")
            if losses := [loss for earlier in rounds[reset_at:] for loss in earlier.losses(server)]:
                sys.exit(f"lost by kill {number}: {', '.join(losses)}")
            # Keeps compactions short enough that kills land in every part of them.
            if number % ROUNDS_BETWEEN_RESETS == 0:
                admin(client, "POST", "reset")
                reset_at = number
            if number < count:
                rounds.append(Round(account=number))
                rounds[-1].run(server, chance)
    stacks, restores = sum(len(it.lasting()) for it in rounds), sum(len(it.undone) for it in rounds)
    compactions, amid = sum(it.compactions for it in rounds), sum(it.is_compacting for it in rounds)
    print(f"{count} kills, {amid} of them amid a compaction")
    print(f"lost none of {stacks} stacks and {restores} restores, through {compactions} compactions")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["speed", "kills"])
    parser.add_argument("binary", type=Path)
    parser.add_argument("--stacks", type=int, default=10_000)
    parser.add_argument("--commits", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=200)
    arguments = parser.parse_args()
    binary = arguments.binary.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.what == "speed":
            history = History(arguments.stacks, arguments.commits)
            measure_in_memory(binary, Path(scratch, "session.jsonl"), history)
            measure_on_disk(binary, Path(scratch), history)
        else:
            survive_kills(binary, Path(scratch), arguments.rounds)


if __name__ == "__main__":
    main()
