"""Runs the shell blocks of each page that takes a reader through something. A comment is what its line must print."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import BINARY, ROOT


@pytest.mark.skipif(not shutil.which("aws") and not os.environ.get("CI"), reason="needs the AWS CLI")
@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/backend.md",
        "docs/check.md",
        "docs/drift-and-import.md",
        "docs/failures.md",
        "docs/organizations.md",
        "docs/hooks.md",
        "docs/registry.md",
        "docs/refactoring.md",
        "docs/generated-templates.md",
        "docs/stack-sets.md",
        "docs/tools.md",
    ],
)
def test_a_guide_does_what_it_says(start, tmp_path, page, request):
    script = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))
    path = f"{Path(BINARY).resolve().parent}{os.pathsep}{os.environ['PATH']}"
    url = start(*request.getfixturevalue("ministack") if page == "docs/backend.md" else ()).url
    # A shell goes on when the command inside an `eval` fails, so the AWS CLI must not depend on it for its endpoint.
    dummy = {"AWS_ENDPOINT_URL": url, "AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test"}
    environment = os.environ | dummy | {"PATH": path, "CUMULOG_ENDPOINT": url, "AWS_PAGER": ""}
    output = subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, env=environment, text=True)
    promises = re.findall(r"  # (.+)", script)
    assert promises
    for promise in promises:
        assert promise in output
        output = output.split(promise, 1)[1]


def test_the_readme_shows_what_render_prints(tmp_path):
    page = (ROOT / "README.md").read_text()
    template, command, shown = re.search(r"```yaml\n(.*?)```\s+```console\n\$ (.*?)\n(.*?)```", page, re.S).groups()
    _, *arguments = command.split()
    (tmp_path / arguments[-1]).write_text(template)
    done = subprocess.run([Path(BINARY).resolve(), *arguments], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, shown)
