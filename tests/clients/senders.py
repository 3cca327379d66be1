"""One custom resource, written for each of the usual libraries that send a reply.

It gives its `Text` in capitals as `Shout`, and fails if the text is "fail".
"""

import json
import socket
import subprocess

from conftest import tool
from stacks import outputs_of, reasons, settled, status_of

CFNRESPONSE = """
import cfnresponse

def handler(event, context):
    text = event["ResourceProperties"]["Text"]
    status = cfnresponse.FAILED if text == "fail" else cfnresponse.SUCCESS
    cfnresponse.send(event, context, status, {"Shout": text.upper()}, physicalResourceId="thing")
"""

CRHELPER = """
from crhelper import CfnResource

handler = CfnResource(sleep_on_delete=0)

@handler.create
@handler.update
def shout(event, context):
    text = event["ResourceProperties"]["Text"]
    assert text != "fail"
    handler.Data["Shout"] = text.upper()
    return "thing"
"""

CFN_RESPONSE = """
const response = require('cfn-response');

exports.handler = (event, context) => {
  const text = event.ResourceProperties.Text;
  const status = text === 'fail' ? response.FAILED : response.SUCCESS;
  response.send(event, context, status, { Shout: text.toUpperCase() }, 'thing');
};
"""

BEHIND_THE_CDK = """
exports.handler = async ({ ResourceProperties: { Text } }) => {
  if (Text === 'fail') throw new Error('not today');
  return { PhysicalResourceId: 'thing', Data: { Shout: Text.toUpperCase() } };
};
"""

# Each makes an HTTPS request for the path in its second argument, to the port in its first.
PYTHON_REQUEST = """
import http.client, sys
http.client.HTTPSConnection("127.0.0.1", int(sys.argv[1])).request("PUT", sys.argv[2])
"""
NODE_REQUEST = """
require('https').request({ host: '127.0.0.1', port: process.argv[1], path: process.argv[2], method: 'PUT' }).end();
"""


def cdk_files():
    """The code of the CDK's `CustomResourceProvider`, whose handler is `entrypoint.handler`."""
    handlers = tool("cdk") / "node_modules/aws-cdk-lib/custom-resource-handlers/dist"
    entrypoint = (handlers / "core/nodejs-entrypoint-handler/index.js").read_text()
    return {"entrypoint.js": entrypoint, "index.js": BEHIND_THE_CDK}


def template(token, text, resources):
    thing = {"Type": "Custom::Thing", "Properties": {"ServiceToken": token, "ServiceTimeout": 60, "Text": text}}
    outputs = {"Id": {"Value": {"Ref": "Thing"}}, "Shout": {"Value": {"Fn::GetAtt": "Thing.Shout"}}}
    return json.dumps({"Resources": {"Thing": thing, **resources}, "Outputs": outputs})


def outcome(cloudformation, name):
    stack = settled(cloudformation, name)
    return stack["StackStatus"], outputs_of(stack)


def check_life_cycle(cloudformation, token, **resources):
    """Creates, updates, fails and deletes a stack of the custom resource and `resources`."""

    def write(operation, text):
        body = template(token, text, resources)
        return operation(StackName="thing", TemplateBody=body, Capabilities=["CAPABILITY_IAM"])["StackId"]

    stack = write(cloudformation.create_stack, "hi")
    assert outcome(cloudformation, stack) == ("CREATE_COMPLETE", {"Id": "thing", "Shout": "HI"})
    write(cloudformation.update_stack, "ho")
    assert outcome(cloudformation, stack) == ("UPDATE_COMPLETE", {"Id": "thing", "Shout": "HO"})
    write(cloudformation.update_stack, "fail")
    assert outcome(cloudformation, stack) == ("UPDATE_ROLLBACK_COMPLETE", {"Id": "thing", "Shout": "HO"})
    assert "Received response status [FAILED]" in reasons(cloudformation, stack)
    cloudformation.delete_stack(StackName=stack)
    assert status_of(cloudformation, stack) == "DELETE_COMPLETE"


def uses_tls(command, path, environment):
    """Whether the command's request begins with a handshake. `environment` makes its variables from the port."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        port = str(listener.getsockname()[1])
        client = subprocess.Popen([*command, port, path], env=environment(port), stderr=subprocess.DEVNULL)
        with client, listener.accept()[0] as connection:
            return connection.recv(1) == b"\x16"
