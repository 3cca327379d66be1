"""`cumulog exec`, and `cumulog check` around a command."""

import json
import os
import pty
import signal
import subprocess
import sys

import pytest
from conftest import BINARY, is_running
from stacks import eventually

DEPLOY = """
import boto3, sys
boto3.client("cloudformation").update_stack(StackName="app", TemplateBody=sys.argv[1])
print("deployed")
"""


def queue(name):
    return json.dumps({"Resources": {"Jobs": {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": name}}}})


def cumulog(*arguments, **environment):
    return subprocess.run([BINARY, *map(str, arguments)], capture_output=True, text=True, env=os.environ | environment)


@pytest.fixture
def production(start, tmp_path):
    server = start()
    server.client("cloudformation", "123456789012", "eu-west-1").create_stack(StackName="app", TemplateBody=queue("a"))
    server.run("snapshot", "save", "prod")
    server.run("snapshot", "export", "prod", tmp_path / "prod.snapshot")
    return tmp_path / "prod.snapshot"


def test_the_command_acts_where_the_stacks_are_and_with_no_real_credential(production):
    show = ["sh", "-c", 'echo "$AWS_ACCESS_KEY_ID $AWS_REGION ${AWS_PROFILE-none}"']
    shown = cumulog("exec", "--from", production, "--", *show, AWS_PROFILE="real", AWS_REGION="us-west-2")
    assert (shown.stdout, shown.stderr) == ("123456789012 eu-west-1 none\n", "")
    assert cumulog("exec", "--", *show, AWS_REGION="us-west-2").stdout == "000000000000 us-west-2 none\n"
    chosen = cumulog("exec", "--from", production, "--region", "us-east-2", "--", *show)
    assert chosen.stdout == "123456789012 us-east-2 none\n"


def test_the_variables_of_a_lasting_server_are_not_for_a_throwaway_one(tmp_path):
    lasting = {
        "CUMULOG_DATA_DIR": str(tmp_path / "data"),
        "CUMULOG_RECORD": str(tmp_path / "record"),
        "CUMULOG_PORT": "1",
    }
    assert cumulog("exec", "--admin-token", "t", "--", BINARY, "snapshot", "save", "s", **lasting).returncode == 0
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("command", "status"),
    [
        (["true"], 0),
        (["sh", "-c", "exit 7"], 7),
        (["sh", "-c", "kill -9 $$"], 137),
        (["no-such-program"], 127),
        (["/"], 126),
    ],
)
def test_it_exits_as_its_command_does(command, status):
    assert cumulog("exec", "--", *command).returncode == status


def test_no_process_is_left_behind():
    left = cumulog("exec", "--", "sh", "-c", "trap '' TERM; sleep 300 & echo $!")
    assert left.returncode == 0
    assert eventually(lambda: not is_running(int(left.stdout)))


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP"])
def test_a_signal_is_passed_on_and_the_server_outlasts_it(name):
    script = f"trap '\"$0\" snapshot save last; exit 3' {name}; echo ready; while :; do sleep 0.1; done"
    with subprocess.Popen([BINARY, "exec", "--", "sh", "-c", script, BINARY], stdout=subprocess.PIPE, text=True) as run:
        assert run.stdout.readline() == "ready\n"
        run.send_signal(getattr(signal, f"SIG{name}"))
        assert ("last" in run.stdout.read(), run.wait()) == (True, 3)


def test_the_command_can_ask_at_the_terminal_which_is_then_given_back():
    script = '"$0" exec -- sh -c \'read answer; echo "inner $answer"\'; read answer; echo "outer $answer"'
    pid, terminal = pty.fork()
    if pid == 0:
        os.execvp("sh", ["sh", "-c", script, BINARY])
    os.write(terminal, b"yes\nno\n")
    shown = b""
    while b"outer" not in shown or not shown.endswith(b"\n"):
        shown += os.read(terminal, 1024)
    assert shown.endswith(b"inner yes\r\nouter no\r\n")
    assert os.waitpid(pid, 0)[1] == 0
    os.close(terminal)


def test_check_prints_only_its_verdict_and_leaves_the_snapshot_alone(production):
    before = production.read_bytes()
    checked = cumulog("check", "--from", production, "--json", "--", sys.executable, "-c", DEPLOY, queue("b"))
    verdict = json.loads(checked.stdout)
    assert (checked.returncode, checked.stderr) == (1, "deployed\n")
    assert (verdict["found"], verdict["command"]) == (["data-loss", "replacement"], {"status": 0, "refused": []})
    assert production.read_bytes() == before


def test_check_says_why_a_refused_command_failed(production):
    template = queue({"Ref": "Gone"})
    checked = cumulog("check", "--from", production, "--", sys.executable, "-c", DEPLOY, template)
    assert checked.returncode == 1
    assert "The command exited with status 1\n    UpdateStack was refused: Template format error" in checked.stdout
