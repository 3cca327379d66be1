"""An account on a server that has the backend."""

import json

from botocore.exceptions import ClientError
from stacks import outputs_of, settled

TABLE = {
    "BillingMode": "PAY_PER_REQUEST",
    "AttributeDefinitions": [{"AttributeName": "id", "AttributeType": "S"}],
    "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}],
}
LARGEST_BODY = 51_200


def queue_and_table():
    resources = {
        "Queue": {"Type": "AWS::SQS::Queue"},
        "Table": {"Type": "AWS::DynamoDB::Table", "Properties": dict(TABLE)},
    }
    return {"Resources": resources, "Outputs": {name: {"Value": {"Ref": name}} for name in resources}}


def function(code, **more):
    role = {"Fn::Sub": "arn:aws:iam::${AWS::AccountId}:role/any"}
    properties = {
        "Role": role,
        "Runtime": "python3.12",
        "Handler": "index.handler",
        "Timeout": 30,
        "Code": {"ZipFile": code},
    }
    return {"Function": {"Type": "AWS::Lambda::Function", "Properties": properties | more}}


class Account:
    """Calling it gives a service's client. Its one stack is named `app`."""

    def __init__(self, server, account="000000000000", region="us-east-1"):
        self.server, self.account, self.region, self.clients = server, account, region, {}

    def __call__(self, service):
        if service not in self.clients:
            self.clients[service] = self.server.client(service, self.account, self.region)
        return self.clients[service]

    def write(self, template):
        cloudformation, source = self("cloudformation"), {"TemplateBody": json.dumps(template)}
        if len(source["TemplateBody"]) > LARGEST_BODY:
            bucket = f"templates-{self.account}"
            self("s3").create_bucket(Bucket=bucket)
            self("s3").put_object(Bucket=bucket, Key="app", Body=source["TemplateBody"])
            source = {"TemplateURL": f"https://{bucket}.s3.amazonaws.com/app"}
        write = (
            cloudformation.update_stack if cloudformation.describe_stacks()["Stacks"] else cloudformation.create_stack
        )
        return self.settled(write(StackName="app", Capabilities=["CAPABILITY_NAMED_IAM"], **source)["StackId"])

    def deploy(self, **template):
        """Creates or updates the stack, and gives its outputs."""
        stack = self.write(template)
        assert stack["StackStatus"] in ("CREATE_COMPLETE", "UPDATE_COMPLETE"), self.failures()
        return self.outputs()

    def fail(self, status, **template):
        assert self.write(template)["StackStatus"] == status
        return self.failures()

    def delete(self):
        arn = self.settled()["StackId"]
        self("cloudformation").delete_stack(StackName=arn)
        return self.settled(arn)["StackStatus"]

    def settled(self, name="app"):
        return settled(self("cloudformation"), name)

    def outputs(self):
        return outputs_of(self.settled())

    def failures(self):
        """The first reason of each resource that has failed."""
        events = self("cloudformation").describe_stack_events(StackName="app")["StackEvents"]
        failed = [event for event in events if event["ResourceStatus"].endswith("_FAILED")]
        return {event["LogicalResourceId"]: event["ResourceStatusReason"] for event in failed}

    def drift(self):
        self("cloudformation").detect_stack_drift(StackName="app")
        return self.known_drift()

    def known_drift(self):
        drifts = self("cloudformation").describe_stack_resource_drifts(StackName="app")["StackResourceDrifts"]
        return {drift["LogicalResourceId"]: drift["StackResourceDriftStatus"] for drift in drifts}

    def send(self, queue, text):
        self("sqs").send_message(QueueUrl=queue, MessageBody=text)

    def messages(self, queue):
        received = self("sqs").receive_message(QueueUrl=queue, MaxNumberOfMessages=10, VisibilityTimeout=0)
        return sorted(message["Body"] for message in received.get("Messages", []))

    def queue_attribute(self, queue, name):
        return self("sqs").get_queue_attributes(QueueUrl=queue, AttributeNames=[name])["Attributes"][name]

    def put_item(self, table, key):
        self("dynamodb").put_item(TableName=table, Item={"id": {"S": key}})

    def items(self, table):
        """Gives None if there is no such table."""
        try:
            return sorted(item["id"]["S"] for item in self("dynamodb").scan(TableName=table)["Items"])
        except ClientError as error:
            if error.response["Error"]["Code"] != "ResourceNotFoundException":
                raise
            return None
