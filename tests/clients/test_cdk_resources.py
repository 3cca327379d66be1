"""The CDK's own custom resources, as they are simulated, and what its image assets and `cdk gc` call."""

import json

import pytest
from conftest import assert_replays, refused
from packages import pack

TOKEN = {"Fn::Sub": "arn:aws:lambda:${AWS::Region}:${AWS::AccountId}:function:handler"}
# It fails once the resource It is done.
BROKEN = {"Broken": {"Type": "AWS::SSM::Parameter", "Properties": {"Type": "String", "Value": ""}, "DependsOn": "It"}}
ROLLED_BACK = "UPDATE_ROLLBACK_COMPLETE"


def custom(name, **properties):
    return {"Type": f"Custom::{name}", "Properties": {"ServiceToken": TOKEN, **properties}}


def site(*keys, **more):
    sources = {"SourceBucketNames": ["assets"] * len(keys), "SourceObjectKeys": keys}
    return {"It": custom("CDKBucketDeployment", **sources, DestinationBucketName="site", **more)}


def fill(s3):
    for bucket in ("assets", "site"):
        s3.create_bucket(Bucket=bucket)
    s3.put_object(Bucket="assets", Key="1.zip", Body=pack({"index.html": "one", "old/": "", "old/a.js": "a"}))
    s3.put_object(Bucket="assets", Key="2.zip", Body=pack({"index.html": "two", "../b.css": "b", "empty": ""}))
    return s3


@pytest.fixture
def s3(aws):
    return fill(aws("s3"))


def files(s3):
    keys = [it["Key"] for it in s3.list_objects_v2(Bucket="site").get("Contents", [])]
    return {key: s3.get_object(Bucket="site", Key=key)["Body"].read().decode() for key in keys}


def reason(aws):
    events = aws("cloudformation").describe_stack_events(StackName="app")["StackEvents"]
    return next(it["ResourceStatusReason"] for it in events if it["ResourceStatus"].endswith("_FAILED"))


ONE, TWO = {"index.html": "one", "old/a.js": "a"}, {"index.html": "two", "b.css": "b", "empty": ""}
OTHER = {"Other": {"Type": "AWS::SNS::Topic"}}


def test_a_deployment_prunes_and_rolls_back(s3, deploy):
    deploy(site("1.zip"))
    assert files(s3) == ONE
    assert deploy(site("2.zip") | BROKEN)["StackStatus"] == ROLLED_BACK
    assert files(s3) == ONE
    deploy(site("2.zip", Prune=False))
    assert files(s3) == ONE | TWO
    deploy(site("1.zip", "2.zip", Exclude=["*"], Include=["*.[ch]*"], DestinationBucketKeyPrefix="v2"))
    assert files(s3) == ONE | TWO | {"v2/index.html": "two", "v2/b.css": "b"}
    deploy(site("2.zip", Exclude=["v2/*"]))
    assert files(s3) == TWO | {"v2/index.html": "two", "v2/b.css": "b"}
    deploy(OTHER)
    assert len(files(s3)) == 5


def test_files_that_are_not_retained_go_unless_a_tag_claims_them(s3, deploy):
    s3.put_object(Bucket="site", Key="ab", Body="kept")
    deploy(site("1.zip", DestinationBucketKeyPrefix="a", RetainOnDelete=False))
    moved = site("1.zip", DestinationBucketKeyPrefix="b/", RetainOnDelete=False)
    deploy(moved)
    assert list(files(s3)) == ["ab", "b/index.html", "b/old/a.js"]
    deploy(OTHER)
    assert list(files(s3)) == ["ab"]
    deploy(moved)
    s3.put_bucket_tagging(Bucket="site", Tagging={"TagSet": [{"Key": "aws-cdk:cr-owned:b/:12", "Value": "true"}]})
    deploy(OTHER)
    assert len(files(s3)) == 3


def test_markers_and_headers(s3, deploy):
    s3.put_object(Bucket="assets", Key="data.zip", Body=pack({"c.json": '["<<m:0>>", <<m:1>>]'}))
    markers = {
        "SourceMarkers": [{}, {"<<m:0>>": 'é "q"', "<<m:1>>": ["a", {"Ref": "AWS::Region"}]}],
        "SourceMarkersConfig": [{}, {"jsonEscape": True, "markerEncodings": {"<<m:1>>": "JSON_VALUE"}}],
    }
    deploy(site("2.zip", "data.zip", **markers, SystemMetadata={"cache-control": "no-cache"}, UserMetadata={"A": "b"}))
    assert json.loads(files(s3)["c.json"]) == ['é "q"', ["a", "us-east-1"]]
    heads = [s3.head_object(Bucket="site", Key=key) for key in ("c.json", "index.html", "empty")]
    assert [it["ContentType"] for it in heads] == ["application/json", "text/html", "binary/octet-stream"]
    assert (heads[0]["CacheControl"], heads[0]["Metadata"]) == ("no-cache", {"a": "b"})


def test_an_archive_that_is_not_extracted_gives_its_key_and_version(s3, deploy):
    s3.put_bucket_versioning(Bucket="site", VersioningConfiguration={"Status": "Enabled"})
    names = ("SourceObjectKeys", "SourceObjectVersionIds")
    outputs = {name: {"Value": {"Fn::Select": [0, {"Fn::GetAtt": ["It", name]}]}} for name in names}
    stack = deploy(site("1.zip", Extract=False, OutputObjectVersionIds=True), Outputs=outputs)
    key, version = (output["OutputValue"] for output in stack["Outputs"])
    copy = s3.get_object(Bucket="site", Key=key, VersionId=version)
    assert copy["Body"].read() == s3.get_object(Bucket="assets", Key="1.zip")["Body"].read()


def test_a_stack_whose_asset_is_not_here_is_updated_rolled_back_and_deleted(s3, deploy, aws):
    assert deploy(site("absent.zip"))["StackStatus"] == "CREATE_COMPLETE"
    assert deploy(site("1.zip") | BROKEN)["StackStatus"] == ROLLED_BACK
    assert files(s3) == {}
    deploy(site("1.zip"))
    s3.delete_object(Bucket="assets", Key="1.zip")
    assert deploy(site("1.zip", RetainOnDelete=False))["StackStatus"] == "UPDATE_COMPLETE"
    assert files(s3) == ONE
    aws("cloudformation").delete_stack(StackName="app")
    assert (aws("cloudformation").describe_stacks()["Stacks"], files(s3)) == ([], {})


@pytest.mark.parametrize(
    ("archive", "cause"),
    [
        (lambda: b"plain text", "not a zip archive"),
        (lambda: pack({"zeros": bytes(101 << 20)}), "at most 100 MiB"),
        (lambda: pack({str(number): "" for number in range(20_001)}), "20000 files"),
        (lambda: pack({"k" * 1025: ""}), "longer than 1024 bytes"),
    ],
)
def test_a_bad_archive_fails_and_changes_nothing(s3, deploy, aws, archive, cause):
    deploy(site("1.zip"))
    s3.delete_object(Bucket="assets", Key="1.zip")
    s3.put_object(Bucket="assets", Key="bad.zip", Body=archive())
    assert deploy(site("2.zip", "bad.zip"))["StackStatus"] == ROLLED_BACK
    assert cause in reason(aws)
    assert files(s3) == ONE


def test_deployed_files_outlast_a_restart_and_replay(start, tmp_path):
    recording = tmp_path / "recording.jsonl"
    server = start("--data-dir", tmp_path / "data", "--record", recording)
    s3 = fill(server.client("s3"))
    server.client("cloudformation").create_stack(StackName="app", TemplateBody=json.dumps({"Resources": site("2.zip")}))
    assert files(s3) == TWO
    server.stop_cleanly()
    assert files(start("--data-dir", tmp_path / "data").client("s3")) == TWO
    assert_replays(recording)


def test_an_export_crosses_regions(aws, deploy):
    def writer(**exports):
        named = {f"/cdk/exports/{name}": value for name, value in exports.items()}
        return {"It": custom("CrossRegionExportWriter", WriterProps={"region": "eu-west-1", "exports": named})}

    def exported():
        found = ssm.get_parameters_by_path(Path="/cdk/exports")["Parameters"]
        return {it["Name"].split("/")[-1]: it["Value"] for it in found}

    ssm, consumer, name = aws("ssm", region="eu-west-1"), aws("cloudformation", region="eu-west-1"), "/cdk/exports/a"
    deploy(writer(a="1", b="2"))
    for failing in (writer(a="1", c="3") | BROKEN, writer(a="1", c="3", d="")):
        assert deploy(failing)["StackStatus"] == ROLLED_BACK
        assert exported() == {"a": "1", "b": "2"}
    ssm.delete_parameter(Name=name)
    deploy(writer(a="1", b="changed"))
    assert exported() == {"a": "1", "b": "2"}

    given = {"region": "eu-west-1", "prefix": "site", "imports": {name: f"{{{{resolve:ssm:{name}}}}}"}}
    resources = {"Reader": custom("CrossRegionExportReader", ReaderProps=given)}
    template = {"Resources": resources, "Outputs": {"A": {"Value": {"Fn::GetAtt": ["Reader", name]}}}}
    consumer.create_stack(StackName="site", TemplateBody=json.dumps(template))
    assert consumer.describe_stacks()["Stacks"][0]["Outputs"][0]["OutputValue"] == "1"
    parameter = {"ResourceType": "Parameter", "ResourceId": name}
    assert ssm.list_tags_for_resource(**parameter)["TagList"] == [{"Key": "aws-cdk:strong-ref:site", "Value": "true"}]
    consumer.delete_stack(StackName="site")
    assert ssm.list_tags_for_resource(**parameter)["TagList"] == []
    aws("cloudformation").delete_stack(StackName="app")
    assert exported() == {}


def test_a_secret_stays_masked_across_regions(start):
    server = start()
    props = {"region": "eu-west-1", "exports": {"/cdk/exports/a": {"Ref": "Word"}}}
    template = {
        "Parameters": {"Word": {"Type": "String", "NoEcho": True}},
        "Resources": {"It": custom("CrossRegionExportWriter", WriterProps=props)},
    }
    parameters = [{"ParameterKey": "Word", "ParameterValue": "hunter2-hunter2"}]
    cloudformation = server.client("cloudformation")
    cloudformation.create_stack(StackName="app", TemplateBody=json.dumps(template), Parameters=parameters)
    shown = server.run("diff", "0", "--json")
    assert "/cdk/exports/a" in shown and "hunter2" not in shown


def notifications(*suffixes, arn=None, **more):
    def to_queue(suffix):
        only = {"Key": {"FilterRules": [{"Name": "suffix", "Value": suffix}]}}
        return {"Events": ["s3:ObjectCreated:*"], "QueueArn": arn or {"Fn::GetAtt": "Queue.Arn"}, "Filter": only}

    given = {"QueueConfigurations": [to_queue(suffix) for suffix in suffixes]}
    return custom("S3BucketNotifications", BucketName="site", NotificationConfiguration=given, **more)


def suffixes(s3):
    found = s3.get_bucket_notification_configuration(Bucket="site").get("QueueConfigurations", [])
    return sorted(it["Filter"]["Key"]["FilterRules"][0]["Value"] for it in found)


def test_notifications_meet_the_rules_and_outlast_an_update_of_the_bucket(aws, deploy):
    def app(it, **bucket):
        made = {"Type": "AWS::S3::Bucket", "Properties": {"BucketName": "site", **bucket}}
        return {"Bucket": made, "Queue": {"Type": "AWS::SQS::Queue"}, "It": it | {"DependsOn": "Bucket"}}

    s3, unchecked = aws("s3"), {"SkipDestinationValidation": True}
    deploy(app(notifications()))
    assert deploy(app(notifications(".png")))["StackStatus"] == ROLLED_BACK
    assert "Unable to validate the following destination" in reason(aws)
    deploy(app(notifications(".png", **unchecked)))
    assert suffixes(s3) == [".png"]
    deploy(app(notifications(".png", **unchecked), Tags=[{"Key": "a", "Value": "b"}]))
    assert suffixes(s3) == [".png"]
    for failing, cause in [
        (app(notifications(".jpg", "a.jpg", **unchecked)), "ambiguously defined"),
        (app(notifications(".jpg", **unchecked)) | BROKEN, "length greater than"),
    ]:
        assert deploy(failing)["StackStatus"] == ROLLED_BACK
        assert cause in reason(aws)
        assert suffixes(s3) == [".png"]


def test_notifications_on_a_shared_bucket_leave_the_others(s3, deploy, account):
    shared = {"Managed": False, "arn": f"arn:aws:sqs:us-east-1:{account}:elsewhere"}
    deploy({"One": notifications(".a", **shared), "Two": notifications(".b", **shared)})
    deploy({"One": notifications(".c", **shared), "Two": notifications(".b", **shared)})
    assert suffixes(s3) == [".b", ".c"]
    deploy({"One": notifications(".c", **shared)})
    assert suffixes(s3) == [".c"]


def test_log_retention_makes_its_group(aws, deploy):
    def retention(name, **more):
        return {"It": custom("LogRetention", LogGroupName=name, **more)}

    def days():
        control, kind = aws("cloudcontrol"), {"TypeName": "AWS::Logs::LogGroup"}
        names = [it["Identifier"] for it in control.list_resources(**kind)["ResourceDescriptions"]]
        groups = [control.get_resource(**kind, Identifier=name)["ResourceDescription"]["Properties"] for name in names]
        return dict(zip(names, [json.loads(group).get("RetentionInDays") for group in groups], strict=True))

    first = retention("a", RetentionInDays=7, RemovalPolicy="destroy")
    stack = deploy(first, Outputs={"Name": {"Value": {"Fn::GetAtt": "It.LogGroupName"}}})
    assert (stack["Outputs"][0]["OutputValue"], days()) == ("a", {"a": 7})
    for failing in (retention("a") | BROKEN, retention("a", RetentionInDays=8)):
        assert (deploy(failing)["StackStatus"], days()) == (ROLLED_BACK, {"a": 7})
    deploy(retention("b"))
    assert days() == {"b": None}
    own = {"Own": {"Type": "AWS::Logs::LogGroup", "Properties": {"LogGroupName": "c"}}}
    assert deploy(retention("c") | own)["StackStatus"] == "UPDATE_COMPLETE"
    assert days() == {"b": None, "c": None}


def test_every_image_exists_in_a_repository_that_does(aws, deploy):
    ecr, wanted = aws("ecr"), {"repositoryName": "images", "imageIds": [{"imageTag": "abc"}]}
    with refused("RepositoryNotFoundException"):
        ecr.describe_images(**wanted)
    deploy({"Images": {"Type": "AWS::ECR::Repository", "Properties": {"RepositoryName": "images"}}})
    assert ecr.describe_images(**wanted)["imageDetails"][0]["imageTags"] == ["abc"]
    assert ecr.list_images(repositoryName="images")["imageIds"] == []


def test_tagging_an_object_makes_no_version(s3):
    place, tags = {"Bucket": "site", "Key": "a"}, [{"Key": "aws-cdk:isolated", "Value": "1&2"}]
    s3.put_bucket_versioning(Bucket="site", VersioningConfiguration={"Status": "Enabled"})
    older, newest = (s3.put_object(**place)["VersionId"] for _ in range(2))
    assert s3.put_object_tagging(**place, Tagging={"TagSet": tags})["VersionId"] == newest
    assert s3.get_object_tagging(**place)["TagSet"] == tags
    with refused("InvalidTag"):
        s3.put_object_tagging(**place, Tagging={"TagSet": tags * 2})
    with refused("NotImplemented"):
        s3.delete_object_tagging(**place, VersionId=older)
    s3.delete_object_tagging(**place)
    assert s3.get_object_tagging(**place)["TagSet"] == []
    s3.put_object_tagging(**place, Tagging={"TagSet": []})
    assert [it["VersionId"] for it in s3.list_object_versions(Bucket="site")["Versions"]] == [newest, older]
