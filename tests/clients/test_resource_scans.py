"""Resource scans."""

import json

from conftest import assert_replays, refused
from packages import WIDGET

VPC, SUBNET, TOPIC = "AWS::EC2::VPC", "AWS::EC2::Subnet", "AWS::SNS::Topic"


def make(control, type_name, **properties):
    progress = control.create_resource(TypeName=type_name, DesiredState=json.dumps(properties))["ProgressEvent"]
    assert progress["OperationStatus"] == "SUCCESS", progress
    return progress["Identifier"]


def scan(cfn, **members):
    return cfn.start_resource_scan(**members)["ResourceScanId"]


def ids(resources):
    return sorted("|".join(resource["ResourceIdentifier"].values()) for resource in resources)


def found(cfn, arn, **filters):
    pages = cfn.get_paginator("list_resource_scan_resources").paginate(ResourceScanId=arn, **filters)
    return pages.build_full_result()["Resources"]


def test_a_scan_has_what_its_account_and_region_held_at_the_time(aws, cfn, deploy, server, account):
    custom = {"ServiceToken": "arn:aws:lambda:us-east-1:000000000000:function:f"}
    bucket = {"Type": "AWS::S3::Bucket", "Properties": {"BucketName": f"owned-{account}"}}
    deploy({"Bucket": bucket, "Thing": {"Type": "Custom::Thing", "Properties": custom}})
    topic = make(aws("cloudcontrol"), TOPIC)
    make(aws("cloudcontrol", region="eu-west-1"), TOPIC)
    make(aws("cloudcontrol", region="eu-west-1"), "AWS::IAM::User", UserName="global")
    arn = scan(cfn)
    make(aws("cloudcontrol"), TOPIC)
    assert [tuple(resource.values()) for resource in found(cfn, arn, PaginationConfig={"PageSize": 2})] == [
        ("AWS::IAM::User", {"UserName": "global"}, False),
        ("AWS::S3::Bucket", {"BucketName": f"owned-{account}"}, True),
        (TOPIC, {"TopicArn": topic}, False),
    ]
    described = cfn.describe_resource_scan(ResourceScanId=arn)
    assert (described["Status"], described["PercentageCompleted"], described["ResourcesRead"]) == ("COMPLETE", 100, 3)
    assert described["ResourceTypes"] == ["AWS::IAM::User", "AWS::S3::Bucket", TOPIC]
    for stranger in (server.client("cloudformation", "999999999999"), aws("cloudformation", region="eu-west-1")):
        assert stranger.list_resource_scans()["ResourceScanSummaries"] == []
        with refused("ResourceScanNotFound", 400):
            stranger.describe_resource_scan(ResourceScanId=arn)


def test_filters_must_all_match(aws, cfn):
    control = aws("cloudcontrol")
    topic = make(control, TOPIC, Tags=[{"Key": "team", "Value": "blue"}, {"Key": "stage", "Value": "red"}])
    make(control, "AWS::SSM::Parameter", Name="mode", Type="String", Value="a", Tags={"team": "red"})
    arn = scan(cfn)
    for filters, expected in [
        ({"TagKey": "team"}, [topic, "mode"]),
        ({"TagValue": "blue"}, [topic]),
        ({"TagKey": "team", "TagValue": "red"}, ["mode"]),
        ({"ResourceTypePrefix": "AWS::SN"}, [topic]),
        ({"ResourceIdentifier": "mode"}, ["mode"]),
        ({"ResourceIdentifier": "mode", "ResourceTypePrefix": "AWS::SN"}, []),
    ]:
        assert ids(found(cfn, arn, **filters)) == expected


def test_related_resources_are_found_in_both_directions(aws, cfn):
    control = aws("cloudcontrol")
    vpc = make(control, VPC, CidrBlock="10.0.0.0/16")
    subnets = sorted(make(control, SUBNET, VpcId=vpc, CidrBlock=f"10.0.{number}.0/24") for number in range(2))
    make(control, TOPIC)

    def related(arn, type_name, **identifier):
        resources = [{"ResourceType": type_name, "ResourceIdentifier": identifier}]
        request = {"ResourceScanId": arn, "Resources": resources, "PaginationConfig": {"PageSize": 1}}
        pages = cfn.get_paginator("list_resource_scan_related_resources").paginate(**request)
        return ids(it for it in pages.search("RelatedResources") if it["ResourceType"] in (VPC, SUBNET, TOPIC))

    arn = scan(cfn)
    assert (related(arn, VPC, VpcId=vpc), related(arn, SUBNET, SubnetId=subnets[0])) == (subnets, [vpc])
    assert related(arn, VPC, VpcId="vpc-unknown") == []
    assert related(scan(cfn, ScanFilters=[{"Types": [VPC]}]), VPC, VpcId=vpc) == []
    with refused("ValidationError") as caught:
        related(arn, VPC, Name=vpc)
    assert "Expected [VpcId]" in str(caught.value)
    with refused("ResourceScanNotFound"):
        related(arn + "0", VPC, VpcId=vpc)


def test_partial_scans_are_listed_apart_and_the_newest_comes_first(aws, cfn):
    topic = make(aws("cloudcontrol"), TOPIC)
    make(aws("cloudcontrol"), "AWS::SQS::Queue")
    full, filters = [scan(cfn) for _ in range(12)], [{"Types": ["AWS::SNS::*", "AWS::SQS"]}]
    partial = scan(cfn, ScanFilters=filters)
    assert ids(found(cfn, partial)) == [topic]
    assert cfn.describe_resource_scan(ResourceScanId=partial)["ScanFilters"] == filters
    pages = [page["ResourceScanSummaries"] for page in cfn.get_paginator("list_resource_scans").paginate()]
    assert [[it["ResourceScanId"] for it in page] for page in pages] == [full[:1:-1], full[1::-1]]
    [listed] = cfn.list_resource_scans(ScanTypeFilter="PARTIAL")["ResourceScanSummaries"]
    assert (listed["ResourceScanId"], listed["ScanType"]) == (partial, "PARTIAL")
    with refused("ValidationError"):
        scan(cfn, ScanFilters=[{"Types": ["AWS::*::Topic"]}])
    for wrong in ({"MaxResults": 0}, {"MaxResults": 101}, {"NextToken": "?"}):
        with refused("ValidationError"):
            cfn.list_resource_scans(**wrong)


def test_a_token_repeats_a_scan_until_something_changes(aws, cfn):
    first = scan(cfn, ClientRequestToken="same")
    assert scan(cfn, ClientRequestToken="same") == first
    topic = make(aws("cloudcontrol"), TOPIC)
    assert ids(found(cfn, scan(cfn, ClientRequestToken="same"))) == [topic]


def test_a_scan_expires_after_30_days(start):
    server = start()
    cfn = server.client("cloudformation")
    arn = scan(cfn)
    for days, status in [("29d", "COMPLETE"), ("1d", "EXPIRED")]:
        server.run("clock", "advance", days)
        assert cfn.describe_resource_scan(ResourceScanId=arn)["Status"] == status
    with refused("ResourceScanNotFound"):
        found(cfn, arn)


def test_scans_and_templates_are_history_like_all_else(start, tmp_path):
    server = start("--data-dir", tmp_path / "data", "--record", tmp_path / "session")
    cfn = server.client("cloudformation")
    resource = {"ResourceType": TOPIC, "ResourceIdentifier": {"TopicArn": make(server.client("cloudcontrol"), TOPIC)}}
    server.run("snapshot", "save", "early")
    arn = scan(cfn)
    cfn.create_generated_template(GeneratedTemplateName="found\x1b[2J", Resources=[resource])

    def answers(cfn):
        return found(cfn, arn), cfn.get_generated_template(GeneratedTemplateName="found\x1b[2J")["TemplateBody"]

    expected, log = answers(cfn), server.run("log")
    assert "ResourcesScanned" in log and "TemplateGenerated" in log and "\x1b[2J" not in log
    server.run("snapshot", "save", "late")
    server.run("snapshot", "export", "late", tmp_path / "export")
    server.run("snapshot", "restore", "early")
    assert cfn.list_resource_scans()["ResourceScanSummaries"] == cfn.list_generated_templates()["Summaries"] == []
    server.run("compact")
    server.stop()
    assert_replays(tmp_path / "session")
    restarted = start("--data-dir", tmp_path / "data")
    restarted.run("snapshot", "restore", "late")
    for server in (restarted, start("--from", tmp_path / "export")):
        assert answers(server.client("cloudformation")) == expected


def test_diff_shows_scans_and_templates_without_identifiers(start):
    server = start()
    cfn = server.client("cloudformation")
    server.client("s3").create_bucket(Bucket="legacy")
    position = str(server.commit())
    scan = cfn.start_resource_scan()["ResourceScanId"].rsplit("/")[-1]
    missing = {"ResourceType": "AWS::S3::Bucket", "ResourceIdentifier": {"BucketName": "hunter2"}}
    cfn.create_generated_template(GeneratedTemplateName="found", Resources=[missing | {"LogicalResourceId": "It"}])
    shown = server.run("diff", position)
    assert f"+ resource scan {scan}  (000000000000 us-east-1)\n    + Resources.AWS::S3::Bucket: 1" in shown
    assert "+ generated template found" in shown and 'Resources.It.Status: "FAILED"' in shown and "hunter2" not in shown


def test_registered_types_are_left_out_as_on_aws(cfn, registry, aws):
    registry.widget()
    aws("cloudcontrol").create_resource(TypeName=WIDGET, DesiredState='{"Name": "one", "Size": "S"}')
    found = cfn.list_resource_scan_resources(ResourceScanId=cfn.start_resource_scan()["ResourceScanId"])["Resources"]
    assert [it["ResourceType"] for it in found] == ["AWS::S3::Bucket"]
    with refused("ValidationError"):
        widget = {"ResourceType": WIDGET, "ResourceIdentifier": {"Name": "one"}}
        cfn.create_generated_template(GeneratedTemplateName="found", Resources=[widget])
