"""The parts of templates, and what became of a stack."""

import json
import time


def template(resources, **sections):
    return json.dumps({"Resources": resources, **sections})


def resource(type_name, **properties):
    """`AWS::` is left out of the type's name."""
    return {"Type": type_name if type_name.startswith("Custom::") else f"AWS::{type_name}", "Properties": properties}


def own(kind, **properties):
    """A resource of one of CloudFormation's own types."""
    return resource(f"CloudFormation::{kind}", **properties)


def ref(name):
    return {"Ref": name}


def eventually(probe):
    deadline = time.monotonic() + 180
    while not (found := probe()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.03)
    return found


def settled(cloudformation, name):
    """Waits for the stack's operation to end, and gives its description."""

    def ended():
        (stack,) = cloudformation.describe_stacks(StackName=name)["Stacks"]
        return not stack["StackStatus"].endswith("_IN_PROGRESS") and stack

    return eventually(ended)


def status_of(cloudformation, name):
    return settled(cloudformation, name)["StackStatus"]


def outputs_of(stack):
    return {output["OutputKey"]: output["OutputValue"] for output in stack.get("Outputs", [])}


def reasons(cloudformation, name):
    events = cloudformation.describe_stack_events(StackName=name)["StackEvents"]
    return "\n".join(event.get("ResourceStatusReason", "") for event in events)
