//! Between them, these cause every kind of event. The samples in `migrations/` are made of them.

use super::*;

const MACRO: &str = "
Resources:
  Same: {Type: AWS::CloudFormation::Macro, Properties: {Name: Same, FunctionName: same}}";

const APP: &str = "
Description: Every section
Parameters: {Delay: {Type: Number, Default: 0}, Password: {Type: String, NoEcho: true, Default: hunter2}}
Resources:
  Alarm:
    Type: AWS::CloudWatch::Alarm
    Metadata: {Note: !Ref Password}
    Properties: {AlarmName: errors, Namespace: app, MetricName: errors, Statistic: Sum, Period: 60, Threshold: 1, ComparisonOperator: GreaterThanThreshold, EvaluationPeriods: 1}
  Queue: {Type: AWS::SQS::Queue, DeletionPolicy: Retain, Properties: {DelaySeconds: !Ref Delay}}
  Thing: {Type: Custom::Thing, Properties: {ServiceToken: 'arn:aws:lambda:us-east-1:000000000000:function:handler'}}
  Topic: {Type: AWS::SNS::Topic, Properties: {TopicName: one}}
Outputs: {Queue: {Value: !Ref Queue, Description: Its URL, Export: {Name: queue}}}";

const POLICY: &str = r#"{"Statement": [{"Effect": "Allow", "Action": "Update:*", "Principal": "*", "Resource": "*"}]}"#;

fn call(server: &Server, target: &str, input: Value) {
    let (status, output) = call_json(&server.url, target, input).unwrap();
    assert_eq!(status, 200, "{target}: {output}");
}

fn fault(server: &Server, resource: &str, on: &str, flags: &[&str]) {
    server.run(&[&["fault", "add", "--resource", resource, "--on", on], flags].concat());
}

pub fn history(server: &Server, scratch: &Scratch) {
    let export = scratch.path("early.snapshot");
    server.run(&["snapshot", "save", "early"]);
    server.run(&["snapshot", "export", "early", &export]);
    server.run(&["snapshot", "import", "imported", &export]);
    server.run(&["snapshot", "restore", "early"]);
    server.run(&["snapshot", "delete", "early"]);
}

pub fn contents(server: &Server) {
    call(server, "AmazonSSM.PutParameter", json!({ "Name": "token", "Value": "one", "Type": "SecureString" }));
    call(server, "secretsmanager.CreateSecret", json!({ "Name": "key", "SecretString": "one" }));
    call(server, "secretsmanager.PutSecretValue", json!({ "SecretId": "key", "SecretString": "two" }));
    call(server, "secretsmanager.DeleteSecret", json!({ "SecretId": "key" }));
    call(server, "secretsmanager.RestoreSecret", json!({ "SecretId": "key" }));
    put_object(server, "small", &binary(100));
    put_object(server, "large", &binary(20_000));
    s3(&server.url, "DELETE", "/bucket/small", b"");
    for is_aborted in [true, false] {
        let started = String::from_utf8(s3(&server.url, "POST", "/bucket/parts?uploads", b"").1).unwrap();
        let upload = format!("/bucket/parts?uploadId={}", element(&started, "UploadId").unwrap());
        s3(&server.url, "PUT", &format!("{upload}&partNumber=1"), b"part");
        if is_aborted {
            s3(&server.url, "DELETE", &upload, b"");
        }
    }
}

/// For a server with the backend. `tests/clients/test_backend_data.py` reads what it leaves.
pub fn backend(server: &Server) {
    let template = "
Resources:
  Queue: {Type: AWS::SQS::Queue, Properties: {QueueName: jobs}}
  Group: {Type: AWS::XRay::Group, Properties: {GroupName: simulated}}";
    create(server, "app", template);
    let queue = format!("{}/000000000000/jobs", server.url);
    call(server, "AmazonSQS.SendMessage", json!({ "QueueUrl": queue, "MessageBody": "saved" }));
    server.run(&["snapshot", "save", "one-message"]);
    call(server, "AmazonSQS.SendMessage", json!({ "QueueUrl": queue, "MessageBody": "later" }));
}

/// For a server without `--lambda-endpoint`.
pub fn stacks(server: &Server) {
    act(server, "DeleteStack", "first", &[]);
    server.run(&["clock", "advance", "91d"]);

    let tag = [("Tags.member.1.Key", "team"), ("Tags.member.1.Value", "blue")];
    let created = act(server, "CreateStack", "app", &[("TemplateBody", APP), ("ClientRequestToken", "once")]);
    server.query(&[("Action", "TagResource"), ("ResourceArn", element(&created, "StackId").unwrap()), tag[0], tag[1]]);
    act(server, "SetStackPolicy", "app", &[("StackPolicyBody", POLICY)]);
    act(server, "UpdateTerminationProtection", "app", &[("EnableTerminationProtection", "true")]);
    let signature = signed_for("monitoring");
    let alarm = "/?Action=SetAlarmState&AlarmName=errors&StateValue=OK&StateReason=fine";
    server.http("GET", alarm, &[("authorization", &signature)], "");

    // A replacement whose clean-up fails.
    let next = APP.replace("TopicName: one", "TopicName: two");
    fault(server, "Topic", "delete", &[]);
    for name in ["unwanted", "next"] {
        act(server, "CreateChangeSet", "app", &[("ChangeSetName", name), ("TemplateBody", &next)]);
    }
    act(server, "DeleteChangeSet", "app", &[("ChangeSetName", "unwanted")]);
    act(server, "ExecuteChangeSet", "app", &[("ChangeSetName", "next")]);
    server.run(&["fault", "add", "--action", "kms:*", "--error", "Throttling", "--times", "2"]);
    server.run(&["fault", "clear"]);

    fault(server, "Queue", "update", &["--times", "2", "--reason", "It is locked."]);
    set_delay(server, "app", "5");
    act(server, "ContinueUpdateRollback", "app", &[("ResourcesToSkip.member.1", "Queue")]);

    create(server, "misspelt", "Resources: {Queue: {Type: AWS::SQS::Queue, Properties: {Nmae: one}}}");

    // A replacement that deletes first.
    let filter = |name: &str| {
        let metric = "[{MetricName: errors, MetricNamespace: app, MetricValue: 1}]";
        let properties =
            format!("FilterName: {name}, LogGroupName: app, FilterPattern: ERROR, MetricTransformations: {metric}");
        format!("Resources: {{Filter: {{Type: AWS::Logs::MetricFilter, Properties: {{{properties}}}}}}}")
    };
    create(server, "filtered", &filter("one"));
    act(server, "UpdateStack", "filtered", &[("TemplateBody", &filter("two"))]);

    // An id that follows the revision, and a resource that takes time to stabilize.
    let job = "Resources:
  Job:
    Type: AWS::Batch::JobDefinition
    Properties: {Type: container, ContainerProperties: {Image: one, Vcpus: 1, Memory: 512}}
  Site: {Type: AWS::ElasticBeanstalk::Application}";
    fault(server, "Site", "create", &["--delay", "1m", "--times", "1"]);
    create(server, "batch", job);
    server.run(&["clock", "advance", "1m"]);
    act(server, "UpdateStack", "batch", &[("TemplateBody", &job.replace("Image: one", "Image: two"))]);

    // A resource that is made again behind its stack's back.
    create(server, "remade", "Resources: {Files: {Type: AWS::S3::Bucket, Properties: {BucketName: remade}}}");
    s3(&server.url, "DELETE", "/remade", b"");
    s3(&server.url, "PUT", "/remade", b"");
    act(server, "DetectStackDrift", "remade", &[]);

    let pair = "Resources: {One: {Type: AWS::SNS::Topic}, Two: {Type: AWS::SNS::Topic}}";
    create(server, "pair", pair);
    let password =
        "Parameters: {Password: {Type: String, Default: swordfish}}\nOutputs: {Login: {Value: !Ref Password}}";
    create(server, "marked", &format!("{password}\n{pair}"));
    let ordered = pair.replace("Two: {", "Three: {Type: AWS::SNS::Topic}, Two: {DependsOn: One, ");
    act(server, "UpdateStack", "pair", &[("TemplateBody", &ordered)]);

    let headers =
        [("authorization", &*signed_for("cloudcontrolapi")), ("x-amz-target", "CloudApiService.CreateResource")];
    let topic = json!({ "TypeName": "AWS::SNS::Topic", "DesiredState": "{}" });
    assert_eq!(server.http("POST", "/", &headers, &topic.to_string()).0, 200);

    put_object(server, "child", QUEUE.as_bytes());
    let child =
        "{Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: 'https://bucket.s3.amazonaws.com/child'}}";
    create(server, "parent", &format!("Resources: {{Child: {child}}}"));
    let emptier = "{ServiceToken: 'arn:aws:lambda:us-east-1:000000000000:function:handler', BucketName: !Ref Bucket}";
    let emptier = format!("{{Type: Custom::S3AutoDeleteObjects, Properties: {emptier}}}");
    let bucket = "{Type: AWS::S3::Bucket, Properties: {BucketName: emptied}}";
    create(server, "deleted", &format!("Resources: {{Bucket: {bucket}, Emptier: {emptier}}}"));
    s3(&server.url, "PUT", "/emptied/object", b"object");
    act(server, "DeleteStack", "deleted", &[]);
}

/// For a server with `--lambda-endpoint`.
pub fn calls(server: &Server) {
    create(server, "macro", MACRO);
    let template = format!("Transform: Same{CUSTOM}");
    let capability = ("Capabilities.member.1", "CAPABILITY_AUTO_EXPAND");
    act(server, "CreateStack", "custom", &[("TemplateBody", &template), capability]);
}

/// After [`contents`], which has made the bucket. The hook applies to one stack only.
pub fn hooks(server: &Server) {
    put_object(server, "rules.guard", b"rule NAMED { Resources.*.Properties.QueueName exists }");
    let hook = "
Resources:
  Hook:
    Type: AWS::CloudFormation::GuardHook
    Properties:
      Alias: Team::Guard::Names
      RuleLocation: {Uri: 's3://bucket/rules.guard'}
      ExecutionRole: arn:aws:iam::000000000000:role/hooks
      HookStatus: ENABLED
      FailureMode: FAIL
      TargetOperations: [RESOURCE]
      StackFilters: {FilteringCriteria: ALL, StackNames: {Include: [hooked]}}";
    create(server, "policy", hook);
    create(server, "hooked", QUEUE);
    assert!((0..100).any(|_| server.run(&["log"]).contains("HooksConcluded")));
}

/// Leaves operations waiting, so that the last state has some.
pub fn waits(server: &Server) {
    create(server, "signalled", WAITING);
    signal(server, "signalled");
    fault(server, "Gate", "create", &["--delay", "10ms"]);
    create(server, "waiting", WAITING);
    server.run(&["clock", "advance", "1s"]);
    create(server, "watched", QUEUE);
    let watch = ("RollbackConfiguration.MonitoringTimeInMinutes", "5");
    act(server, "UpdateStack", "watched", &[("TemplateBody", &QUEUE.replace("!Ref Delay}}}", "1}}}")), watch]);
    act(server, "CreateChangeSet", "app", &[("ChangeSetName", "open"), ("TemplateBody", APP)]);
}

/// After [`stacks`], which has uploaded the template.
pub fn imports(server: &Server) {
    call(server, "AmazonSSM.PutParameter", json!({ "Name": "loose", "Value": "one", "Type": "String" }));
    let loose = act(server, "CreateStack", "loose", &[("TemplateBody", QUEUE)]);
    let template = "
Resources:
  Setting: {Type: AWS::SSM::Parameter, DeletionPolicy: Retain, Properties: {Name: loose, Type: String, Value: two}}
  Child:
    Type: AWS::CloudFormation::Stack
    DeletionPolicy: Retain
    Properties: {TemplateURL: 'https://bucket.s3.amazonaws.com/child'}";
    let fields = [
        ("ChangeSetName", "import"),
        ("ChangeSetType", "IMPORT"),
        ("TemplateBody", template),
        ("ResourcesToImport.member.1.LogicalResourceId", "Setting"),
        ("ResourcesToImport.member.1.ResourceType", "AWS::SSM::Parameter"),
        ("ResourcesToImport.member.1.ResourceIdentifier.entry.1.key", "Name"),
        ("ResourcesToImport.member.1.ResourceIdentifier.entry.1.value", "loose"),
        ("ResourcesToImport.member.2.LogicalResourceId", "Child"),
        ("ResourcesToImport.member.2.ResourceType", "AWS::CloudFormation::Stack"),
        ("ResourcesToImport.member.2.ResourceIdentifier.entry.1.key", "StackId"),
        ("ResourcesToImport.member.2.ResourceIdentifier.entry.1.value", element(&loose, "StackId").unwrap()),
    ];
    act(server, "CreateChangeSet", "importer", &fields);
    act(server, "ExecuteChangeSet", "importer", &[("ChangeSetName", "import")]);
    act(server, "DetectStackDrift", "importer", &[]);
}

/// A rollback makes a resource again, and a nested stack rolls back to the new id.
pub fn renewal(server: &Server) {
    put_object(server, "reader", b"{Parameters: {Id: {Type: String}}, Resources: {Topic: {Type: AWS::SNS::Topic}}}");
    let template = "
Resources:
  Link: {Type: AWS::EC2::SubnetRouteTableAssociation, Properties: {SubnetId: subnet-12345678, RouteTableId: rtb-11111111}}
  Reader:
    Type: AWS::CloudFormation::Stack
    Properties: {TemplateURL: 'https://bucket.s3.amazonaws.com/reader', Parameters: {Id: !Ref Link}}";
    create(server, "renewed", template);
    fault(server, "Reader", "update", &["--times", "1"]);
    act(server, "UpdateStack", "renewed", &[("TemplateBody", &template.replace("rtb-1", "rtb-2"))]);
}

/// One refactor rolls back, and the next creates a stack.
pub fn refactors(server: &Server) {
    let topics = |names: &[&str]| {
        let entries: Vec<_> = names.iter().map(|name| format!("{name}: {{Type: AWS::SNS::Topic}}")).collect();
        format!("Resources: {{{}}}", entries.join(", "))
    };
    create(server, "whole", &topics(&["Stays", "Leaves"]));
    act(server, "SetAlias", "whole", &[("AliasName", "rest")]);
    fault(server, "Leaves", "update", &["--times", "1"]);
    for _ in 0..2 {
        let (_, created) = server.query(&[
            ("Action", "CreateStackRefactor"),
            ("EnableStackCreation", "true"),
            ("StackDefinitions.member.1.StackName", "rest"),
            ("StackDefinitions.member.1.TemplateBody", &topics(&["Stays"])),
            ("StackDefinitions.member.2.StackName", "part"),
            ("StackDefinitions.member.2.TemplateBody", &topics(&["Leaves"])),
        ]);
        let id = element(&created, "StackRefactorId").unwrap();
        assert_eq!(server.query(&[("Action", "ExecuteStackRefactor"), ("StackRefactorId", id)]).0, 200);
    }
}

/// After [`imports`], whose parameter differs from its template.
pub fn drift_and_scans(server: &Server) {
    let revert = [("ChangeSetName", "revert"), ("UsePreviousTemplate", "true"), ("DeploymentMode", "REVERT_DRIFT")];
    act(server, "CreateChangeSet", "importer", &revert);
    act(server, "ExecuteChangeSet", "importer", &[("ChangeSetName", "revert")]);

    call(server, "AmazonSSM.PutParameter", json!({ "Name": "free", "Value": "one", "Type": "String" }));
    let ask = |fields: &[(&str, &str)]| assert_eq!(server.query(fields).0, 200, "{fields:?}");
    ask(&[("Action", "StartResourceScan")]);
    for name in ["kept", "unwanted"] {
        ask(&[
            ("Action", "CreateGeneratedTemplate"),
            ("GeneratedTemplateName", name),
            ("Resources.member.1.ResourceType", "AWS::SSM::Parameter"),
            ("Resources.member.1.ResourceIdentifier.entry.1.key", "Name"),
            ("Resources.member.1.ResourceIdentifier.entry.1.value", "free"),
        ]);
    }
    ask(&[("Action", "DeleteGeneratedTemplate"), ("GeneratedTemplateName", "unwanted")]);
}

/// For a server with `--lambda-endpoint`.
pub fn stack_sets(server: &Server) {
    let act = |action, set, fields: &[(&str, &str)]| {
        let (status, body) = server.query(&[&[("Action", action), ("StackSetName", set)], fields].concat());
        assert_eq!(status, 200, "{action} {set}: {body}");
    };
    let to = |account| [("Accounts.member.1", account), ("Regions.member.1", "us-east-1"), ("OperationId", account)];
    for (set, template) in [("unwanted", QUEUE), ("fleet", QUEUE), ("stopped", WAITING), ("gated", QUEUE)] {
        act("CreateStackSet", set, &[("TemplateBody", template)]);
    }
    act("DeleteStackSet", "unwanted", &[]);
    act("CreateStackInstances", "fleet", &to("111111111111"));
    act("DetectStackSetDrift", "fleet", &[]);
    act("CreateStackInstances", "stopped", &to("111111111111"));
    act("StopStackSetOperation", "stopped", &[("OperationId", "111111111111")]);
    act("CreateStackSet", "overlapping", &[("TemplateBody", WAITING), ("ManagedExecution.Active", "true")]);
    act("CreateStackInstances", "overlapping", &to("111111111111"));
    act("CreateStackInstances", "overlapping", &to("222222222222"));
    act("StopStackSetOperation", "overlapping", &[("OperationId", "222222222222")]);
    let (_, created) = server.query(&[("Action", "CreateStack"), ("StackName", "joining"), ("TemplateBody", QUEUE)]);
    let arn = created.split_once("<StackId>").and_then(|(_, rest)| rest.split_once('<')).unwrap().0;
    act("ImportStacksToStackSet", "fleet", &[("StackIds.member.1", arn)]);
    let declared = "{StackSetName: declared, PermissionModel: SERVICE_MANAGED, AutoDeployment: {Enabled: true}, \
                    TemplateBody: 'Resources: {Topic: {Type: AWS::SNS::Topic}}', StackInstancesGroup: [{Regions: \
                    [us-east-1], DeploymentTargets: {OrganizationalUnitIds: [r-abcd]}}]}";
    let declaring = format!("Resources: {{Set: {{Type: AWS::CloudFormation::StackSet, Properties: {declared}}}}}");
    create(server, "declaring", &declaring);
    let note = "{Type: AWS::SNS::Topic, Properties: {DisplayName: !Sub '{{resolve:ssm:${Password}}}'}}";
    let refused =
        format!("Parameters: {{Password: {{Type: String, Default: swordfish}}}}\nResources: {{Note: {note}}}");
    act("CreateStackSet", "refused", &[("TemplateBody", &refused)]);
    act("CreateStackInstances", "refused", &to("111111111111"));
    let name = "FunctionName: AWSCloudFormationStackSetAccountGate";
    let code = "Runtime: python3.14, Handler: index.handler, Code: {ZipFile: pass}";
    let gate = format!("{{{name}, Role: 'arn:aws:iam::000000000000:role/gate', {code}}}");
    create(server, "gate", &format!("Resources: {{Gate: {{Type: AWS::Lambda::Function, Properties: {gate}}}}}"));
    act("CreateStackInstances", "gated", &to("000000000000"));
    assert!((0..100).any(|_| server.run(&["log"]).contains("InstanceGateAnswered")));
}

pub fn registry(server: &Server) {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    archive.start_file("fragments/queue.yaml", zip::write::SimpleFileOptions::default()).unwrap();
    archive.write_all(QUEUE.as_bytes()).unwrap();
    put_object(server, "module.zip", &archive.finish().unwrap().into_inner());
    let module = [("Type", "MODULE"), ("TypeName", "Acme::Ops::Queue::MODULE")];
    let hook = [("Type", "HOOK"), ("TypeName", "Acme::Ops::Rules")];
    let act = |action, named: [(&str, &str); 2], fields: &[(&str, &str)]| {
        let (status, body) = server.query(&[&[("Action", action)], &named[..], fields].concat());
        assert_eq!(status, 200, "{action}: {body}");
    };
    for _ in 0..2 {
        act("RegisterType", module, &[("SchemaHandlerPackage", "s3://bucket/module.zip")]);
    }
    act("SetTypeDefaultVersion", module, &[("VersionId", "00000002")]);
    act("DeregisterType", module, &[("VersionId", "00000001")]);
    act("RegisterPublisher", module, &[("AcceptTermsAndConditions", "true")]);
    act("TestType", module, &[]);
    act("PublishType", module, &[]);
    create(server, "modular", "Resources: {Jobs: {Type: Acme::Ops::Queue::MODULE}}");
    let original = [("Type", "HOOK"), ("TypeName", "AWS::ControlTower::Hook")];
    act("ActivateType", original, &[("PublisherId", "aws-hooks"), ("TypeNameAlias", "Acme::Ops::Rules")]);
    let off =
        json!({"CloudFormationConfiguration": {"HookConfiguration": {"TargetStacks": "NONE", "FailureMode": "WARN"}}});
    act("SetTypeConfiguration", hook, &[("Configuration", &off.to_string())]);
    act("DeactivateType", hook, &[]);

    let arn = "arn:aws:cloudformation:us-east-1:000000000000:type/resource/Acme-Ops-Widget";
    let statement = json!({"Effect": "Allow", "Action": "cloudformation:DescribeType", "Resource": arn, "Principal": {"AWS": "111111111111"}});
    let resources = json!({
        "Organization": {"Type": "AWS::Organizations::Organization"},
        "Version": {
            "Type": "AWS::CloudFormation::ResourceVersion",
            "Properties": {"TypeName": "Acme::Ops::Widget", "SchemaHandlerPackage": "s3://elsewhere/widget.zip"},
        },
        "Policy": {
            "Type": "AWS::CloudFormation::TypePolicy",
            "DependsOn": ["Organization", "Version"],
            "Properties": {"TypeArn": arn, "PolicyDocument": {"Version": "2012-10-17", "Statement": [statement]}},
        },
    });
    create(server, "sharing", &json!({"Resources": resources}).to_string());
    act("GetTypePolicy", [("Type", "RESOURCE"), ("TypeName", "Acme::Ops::Widget")], &[]);
    super::act(server, "DeleteStack", "sharing", &[]);
}
