"""Every page can be read on a narrow screen."""

import json
import re

import pytest
from stories import (
    QUEUE,
    WAITING,
    activate_hook,
    add_fault,
    change_queue_outside,
    create,
    deploy_shop,
    physical_id,
    scan_and_generate,
    shop,
)

# Gives what is out of sight to the side, and texts that are broken into short lines.
FLAWS = """() => {
  const flaws = document.documentElement.scrollWidth > innerWidth ? ["The page scrolls sideways."] : [];
  document.querySelectorAll("details").forEach((fold) => (fold.open = true));
  for (const part of document.querySelectorAll(".status, .impact, .tag, td, nav a, button, input, select")) {
    if (part.getBoundingClientRect().right > innerWidth) flaws.push(`Out of sight: ${part.textContent}`);
  }
  const texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const range = new Range();
    range.selectNode(texts.currentNode);
    const lines = new Set([...range.getClientRects()].map((box) => box.top)).size;
    const text = texts.currentNode.data;
    if (lines > 2 + text.length / 20 && !text.includes("\\n")) flaws.push(`In ${lines} lines: ${text}`);
  }
  return flaws;
}"""


def fill_every_page(server, cfn):
    deploy_shop(server)
    server.run("snapshot", "save", "before-the-retention-period-changed")
    reason = "The quota for queues in this account is used up, so ask for a higher one"
    add_fault(server, resource="Invoices", on="update", reason=reason, stack="shop-*", type="AWS::SQS::*", times=1)
    cfn.update_stack(**shop(Retention="600"))
    cfn.create_change_set(ChangeSetName="rename", **shop(TableName="orders-v2", Archived="no"))
    change_queue_outside(server, physical_id(cfn, "shop", "Jobs"))
    cfn.detect_stack_drift(StackName="shop")
    create(cfn, "a-stack-with-a-rather-long-name-that-waits-for-a-signal", {"Ready": WAITING})
    add_fault(server, resource="Audit", on="create", region="eu-west-1", reason=reason)
    cfn.create_stack_set(StackSetName="baseline", TemplateBody=json.dumps({"Resources": {"Audit": QUEUE}}))
    regions = ["us-east-1", "us-west-2", "ap-southeast-2", "eu-west-1"]
    cfn.create_stack_instances(StackSetName="baseline", Accounts=["111111111111"], Regions=regions)
    activate_hook(cfn)
    scan_and_generate(server)
    server.run("clock", "advance", "10m")


@pytest.mark.parametrize("width", [360, 768, 920])
def test_every_page_is_readable(page, server, cfn, width):
    fill_every_page(server, cfn)
    # Of the pages that differ only in an id, the fullest stands for all.
    by_length = sorted(server.pages().items(), key=lambda item: len(item[1]))
    paths = {re.sub(r"[0-9a-f-]{36}|=[^&]*", "", path): path for path, _ in by_length}
    assert len(paths) >= 15
    page.set_viewport_size({"width": width, "height": 740})
    flaws = {}
    for path in [*paths.values(), "/_cumulog/ui?at=5"]:
        page.goto(server.url + path)
        flaws[path] = page.evaluate(FLAWS)
    assert {path: found for path, found in flaws.items() if found} == {}
