"""Starts the real binary on a free port, and gives each test an account of its own."""

import http.client
import itertools
import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError

ROOT = Path(__file__).resolve().parents[2]
BINARY = os.environ.setdefault("CUMULOG_BIN", str(ROOT / "target/debug/cumulog"))
ACCOUNTS = (f"{number:012}" for number in itertools.count(1))

for name in [name for name in os.environ if name.startswith(("AWS_", "CUMULOG_")) and name != "CUMULOG_BIN"]:
    del os.environ[name]
os.environ.update(AWS_CONFIG_FILE=os.devnull, AWS_SHARED_CREDENTIALS_FILE=os.devnull, AWS_EC2_METADATA_DISABLED="true")
SESSION = boto3.Session()


def tool(name):
    """The folder of one of the journeys' tools, which is installed if it is not there."""
    folder = Path(os.environ.get("JOURNEY_TOOLS", ROOT / "target/journey-tools"), name).resolve()
    subprocess.check_call([ROOT / "tests/journeys/install", name, folder])
    return folder


def assert_replays(recording):
    subprocess.run([BINARY, "replay", recording], check=True)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True, check=False).stdout
    return state.strip()[:1] not in ("", "Z")


class Server:
    def __init__(self, *flags, **environment):
        command = [BINARY, "--port", "0", *map(str, flags)]
        environment = os.environ | {"RUST_LOG": "error"} | environment
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment)
        self.url = self.process.stdout.readline().split()[-1]

    def stop(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def stop_cleanly(self):
        self.process.terminate()
        assert self.process.wait() == 0

    def client(self, service, account="000000000000", region="us-east-1", token=None, **settings):
        return SESSION.client(
            service,
            endpoint_url=self.url,
            region_name=region,
            aws_access_key_id=account,
            aws_secret_access_key="test",
            aws_session_token=token,
            config=Config(**{"retries": {"total_max_attempts": 1}, "proxies": {}} | settings),
        )

    def http(self, method, path, body=None, headers=()):
        """An unsigned request. Gives the status, the headers and the body."""
        connection = http.client.HTTPConnection(self.url.removeprefix("http://"))
        connection.request(method, path, body, dict(headers))
        with connection.getresponse() as response:
            answer = response.status, response.headers, response.read()
        connection.close()
        return answer

    def run(self, *arguments):
        return subprocess.check_output([BINARY, *arguments, "--endpoint", self.url], text=True)

    def commit(self):
        return json.loads(self.http("GET", "/_cumulog/health")[2])["commit"]

    def pages(self, *further):
        """The HTML of each page of the console's present that a link leads to, by its path."""
        found, unread = {}, ["/_cumulog/ui", *further]
        while unread:
            if (path := unread.pop()) not in found:
                status, _, body = self.http("GET", path)
                assert status == 200, path
                found[path] = body.decode()
                links = (it.replace("&amp;", "&") for it in re.findall(r'href="(/_cumulog/ui[^"]*)"', found[path]))
                unread += (link for link in links if not re.search("[?&]at=", link))
        return found


@pytest.fixture(scope="session")
def server():
    server = Server("--sam-python", sys.executable)
    yield server
    server.stop()


@pytest.fixture(scope="session")
def ministack():
    """The flags for a server with the backend."""
    return "--backend", "ministack", "--backend-python", tool("ministack") / "bin/python"


@pytest.fixture(scope="session")
def backend(ministack):
    server = Server(*ministack)
    yield server
    server.stop()


@pytest.fixture
def start():
    """Starts a further server with the given flags and environment variables."""
    with ExitStack() as running:

        def start(*flags, **environment):
            server = Server(*flags, **environment)
            running.callback(server.stop)
            return server

        yield start


@pytest.fixture
def account():
    return next(ACCOUNTS)


@pytest.fixture
def aws(server, account):
    return lambda service, **settings: server.client(service, account, **settings)


@pytest.fixture
def cfn(aws):
    return aws("cloudformation")


@pytest.fixture
def control(aws):
    return aws("cloudcontrol")


@pytest.fixture
def s3(aws):
    return aws("s3")


@pytest.fixture
def registry(aws, account):
    # The console's tests load this file too, without its folder on the path.
    from packages import Registry

    return Registry(aws, account)


@pytest.fixture
def deploy(aws):
    """Creates or updates a stack with the given resources, and gives its description."""
    cloudformation = aws("cloudformation")

    def deploy(resources, **sections):
        exists = cloudformation.describe_stacks()["Stacks"]
        write = cloudformation.update_stack if exists else cloudformation.create_stack
        body = json.dumps({"Resources": resources, **sections})
        write(StackName="app", TemplateBody=body, Capabilities=["CAPABILITY_IAM", "CAPABILITY_AUTO_EXPAND"])
        return cloudformation.describe_stacks(StackName="app")["Stacks"][0]

    return deploy


@contextmanager
def refused(code, status=None):
    with pytest.raises(ClientError) as caught:
        yield caught
    assert caught.value.response["Error"]["Code"] == code
    assert caught.value.response["ResponseMetadata"]["HTTPStatusCode"] in ([status] if status else range(400, 500))
