shared:
  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: work
          PolicyDocument: {Statement: [{Effect: Allow, Action: ["ec2:*", "sqs:*", "kinesis:*"], Resource: "*"}]}
  IdleRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
  Function:
    Type: AWS::Lambda::Function
    Properties: {Role: !GetAtt Role.Arn, Runtime: python3.14, Handler: index.handler, Code: {ZipFile: pass}}
  Image:
    Type: AWS::Lambda::Function
    Properties:
      Role: !GetAtt Role.Arn
      PackageType: Image
      Code: {ImageUri: "111111111111.dkr.ecr.us-east-1.amazonaws.com/app:1"}
  Queue: {Type: AWS::SQS::Queue}
  Stream: {Type: AWS::Kinesis::Stream, Properties: {ShardCount: 1}}
  Mapping:
    Type: AWS::Lambda::EventSourceMapping
    Properties: {FunctionName: !Ref Function, EventSourceArn: !GetAtt Queue.Arn}
  Permission:
    Type: AWS::Lambda::Permission
    Properties: {FunctionName: !Ref Function, Action: "lambda:InvokeFunction", Principal: sns.amazonaws.com}
  LongPermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref Function
      Action: "lambda:InvokeFunction"
      Principal: sns.amazonaws.com
      SourceArn: "arn:aws:sns:us-east-1:111111111111:@{985*x}"
  Version: {Type: AWS::Lambda::Version, Properties: {FunctionName: !Ref Function}}
  Alias:
    Type: AWS::Lambda::Alias
    Properties: {FunctionName: !Ref Function, Name: live, FunctionVersion: !GetAtt Version.Version}
  Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16}}
  Subnet: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref Vpc, CidrBlock: 10.0.0.0/24}}
  Group: {Type: AWS::EC2::SecurityGroup, Properties: {VpcId: !Ref Vpc, GroupDescription: app}}
  Config:
    Type: AWS::Lambda::EventInvokeConfig
    Properties: {FunctionName: !Ref Function, Qualifier: $LATEST}
  Url: {Type: AWS::Lambda::Url, Properties: {TargetFunctionArn: !Ref Function, AuthType: NONE}}
  Source: {Type: AWS::Lambda::EventSourceMapping, Properties: {FunctionName: !Ref Function}}
  Table:
    Type: AWS::DynamoDB::Table
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions: [{AttributeName: id, AttributeType: S}]
      KeySchema: [{AttributeName: id, KeyType: HASH}]
      StreamSpecification: {StreamViewType: KEYS_ONLY}

rows:
  - rule: lambda-retired-runtime
    uses: [Role]
    write:
      Function: {Like: Function, Properties: {Runtime: python3.7}}
    fails: The runtime parameter of python3.7 is no longer supported
    mended:
      Function: {Properties: {Runtime: python3.14}}

  - rule: lambda-retired-runtime-update
    uses: [Role, Function]
    write:
      Function: {Properties: {Runtime: python2.7}}
    fails: The runtime parameter of python2.7 is no longer supported
    mended:
      Function: {Properties: {Runtime: python3.13}}

  - rule: lambda-snap-start-runtime
    uses: [Role, Function]
    write:
      Function: {Properties: {Runtime: nodejs24.x, SnapStart: {ApplyOn: PublishedVersions}}}
    fails: nodejs24.x is not supported for SnapStart
    mended:
      Function: {Properties: {Runtime: python3.14}}

  - rule: lambda-code-source
    uses: [Role, Function]
    write:
      Function: {Properties: {Code: {ZipFile: null, S3Bucket: code}}}
    fails: S3 Bucket and Key are required
    mended:
      Function: {Properties: {Code: {S3Key: app.zip}}}

  - rule: lambda-zip-needs-runtime-and-handler
    uses: [Role, Function]
    write:
      Function: {Properties: {Handler: null}}
    fails: Runtime and Handler are mandatory
    mended:
      Function: {Properties: {Handler: app.handler}}

  - rule: lambda-image-excludes-runtime
    uses: [Role]
    write:
      Image: {Like: Image, Properties: {Handler: index.handler}}
    fails: Please don't provide Handler or Runtime or Layer
    mended:
      Image: {Properties: {Handler: null}}

  - rule: lambda-inline-code-runtime
    uses: [Role, Function]
    write:
      Function: {Properties: {Runtime: java25}}
    fails: ZipFile can only be used when Runtime
    mended:
      Function: {Properties: {Runtime: python3.13}}

  - rule: lambda-image-uri
    uses: [Role, Image]
    write:
      Image: {Properties: {Code: {ImageUri: "public.ecr.aws/lambda/python:3.14"}}}
    fails: Provide a valid source image.
    mended:
      Image: {Properties: {Code: {ImageUri: "111111111111.dkr.ecr.us-east-1.amazonaws.com/app@sha256:00"}}}

  - rule: lambda-code-in-new-bucket
    uses: [Role]
    write:
      Bucket: {Type: AWS::S3::Bucket}
      Function: {Like: Function, Properties: {Code: {ZipFile: null, S3Bucket: !Ref Bucket, S3Key: app.zip}}}
    fails: "S3 Error Code: NoSuchKey"
    mended:
      Copy: {Type: Custom::Copy, Properties: {ServiceToken: "arn:aws:lambda:us-east-1:111111111111:function:copy"}}

  - rule: lambda-reserved-variable
    uses: [Role, Function]
    write:
      Function: {Properties: {Environment: {Variables: {AWS_REGION: us-east-1}}}}
    fails: "Reserved keys used in this request: AWS_REGION"
    mended:
      Function: {Properties: {Environment: {Variables: {AWS_REGION: null, REGION: us-east-1}}}}

  - rule: lambda-environment-size
    uses: [Role, Function]
    write:
      Function: {Properties: {Environment: {Variables: {KEY: "@{4087*x}"}}}}
    fails: "exceeded the 4KB limit. Measured size: 4097 bytes"
    mended:
      Function: {Properties: {Environment: {Variables: {KEY: "@{4086*x}"}}}}

  - rule: lambda-timeout
    uses: [Role, Function]
    write:
      Function: {Properties: {Timeout: 1801}}
    fails: Value '1801' at 'timeout'
    mended:
      Function: {Properties: {Timeout: 1800}}

  - rule: lambda-memory-size
    uses: [Role, Function]
    write:
      Function: {Properties: {MemorySize: 10241}}
    fails: less than or equal to 10240
    mended:
      Function: {Properties: {MemorySize: 10240}}

  - rule: lambda-log-level-needs-json
    uses: [Role, Function]
    write:
      Function: {Properties: {LoggingConfig: {LogFormat: Text, SystemLogLevel: WARN}}}
    fails: Remove LogLevel from your request
    mended:
      Function: {Properties: {LoggingConfig: {LogFormat: JSON}}}

  - rule: lambda-role-trust
    given:
      Role:
        Like: Role
        Properties:
          {AssumeRolePolicyDocument: {Statement: [{Effect: Allow, Principal: {Service: ec2.amazonaws.com}, Action: "sts:AssumeRole"}]}}
    write:
      Function: {Like: Function}
    fails: cannot be assumed by Lambda
    mended:
      Function: {Properties: {Role: "arn:aws:iam::111111111111:role/never-seen"}}

  - rule: lambda-vpc-needs-subnets-and-groups
    uses: [Role, Function, Vpc, Subnet, Group]
    write:
      Function: {Properties: {VpcConfig: {SubnetIds: [!Ref Subnet]}}}
    fails: must coexist
    mended:
      Function: {Properties: {VpcConfig: {SecurityGroupIds: [!Ref Group]}}}

  - rule: lambda-one-vpc
    uses: [Role, Function, Vpc, Subnet, Group]
    given:
      OtherVpc: {Like: Vpc}
      OtherGroup: {Like: Group, Properties: {VpcId: !Ref OtherVpc}}
    write:
      Function: {Properties: {VpcConfig: {SubnetIds: [!Ref Subnet], SecurityGroupIds: [!Ref OtherGroup]}}}
    fails: must belong to the same VPC
    mended:
      Function: {Properties: {VpcConfig: {SecurityGroupIds: [!Ref Group]}}}

  - rule: lambda-vpc-rights
    uses: [Role, IdleRole, Function, Vpc, Subnet, Group]
    write:
      Function:
        Properties: {Role: !GetAtt IdleRole.Arn, VpcConfig: {SubnetIds: [!Ref Subnet], SecurityGroupIds: [!Ref Group]}}
    fails: does not have permissions to call CreateNetworkInterface on EC2
    mended:
      Function: {Properties: {Role: !GetAtt Role.Arn}}

  - rule: lambda-file-system-needs-vpc
    uses: [Role, Function, Vpc, Subnet, Group]
    given:
      Disk: {Type: AWS::EFS::FileSystem}
      Door: {Type: AWS::EFS::AccessPoint, Properties: {FileSystemId: !Ref Disk}}
    write:
      Function: {Properties: {FileSystemConfigs: [{Arn: !GetAtt Door.Arn, LocalMountPath: /mnt/disk}]}}
    fails: must be configured to execute in a VPC
    mended:
      Function: {Properties: {VpcConfig: {SubnetIds: [!Ref Subnet], SecurityGroupIds: [!Ref Group]}}}

  - rule: lambda-layer-region
    uses: [Role, Function]
    write:
      Function: {Properties: {Layers: ["arn:aws:lambda:eu-west-1:111111111111:layer:tools:1"]}}
    fails: "lambda:GetLayerVersion"
    mended:
      Function: {Properties: {Layers: ["arn:aws:lambda:us-east-1:111111111111:layer:tools:1"]}}

  - rule: lambda-event-source-kind
    uses: [Role, Function, Queue]
    write:
      Mapping:
        Like: Mapping
        Properties:
          {EventSourceArn: "arn:aws:dynamodb:us-east-1:111111111111:table/orders"}
    fails: Unrecognized event source
    mended:
      Mapping: {Properties: {EventSourceArn: !GetAtt Queue.Arn}}

  - rule: lambda-event-source-region
    uses: [Role, Function, Queue]
    write:
      Mapping: {Like: Mapping, Properties: {EventSourceArn: "arn:aws:sqs:eu-west-1:111111111111:orders"}}
    fails: Event source region must match Lambda region us-east-1
    mended:
      Mapping: {Properties: {EventSourceArn: !GetAtt Queue.Arn}}

  - rule: lambda-starting-position
    uses: [Role, Function, Stream]
    write:
      Mapping: {Like: Mapping, Properties: {EventSourceArn: !GetAtt Stream.Arn}}
    fails: Value null at 'startingPosition'
    mended:
      Mapping: {Properties: {StartingPosition: LATEST}}

  - rule: lambda-setting-of-other-source
    uses: [Role, Function, Queue]
    write:
      Mapping: {Like: Mapping, Properties: {MaximumRetryAttempts: 2}}
    fails: Unsupported MaximumRetryAttempts parameter
    mended:
      Mapping: {Properties: {MaximumRetryAttempts: null}}

  - rule: lambda-queue-batching
    uses: [Role, Function, Queue, Mapping]
    write:
      Mapping: {Properties: {BatchSize: 11}}
    fails: "Invalid request provided: Maximum batch window in seconds must be greater than 0"
    mended:
      Mapping: {Properties: {MaximumBatchingWindowInSeconds: 1}}

  - rule: lambda-event-filter
    uses: [Role, Function, Queue, Mapping]
    write:
      Mapping: {Properties: {FilterCriteria: {Filters: [{Pattern: '{"body": "paid"}'}]}}}
    fails: Invalid filter pattern definition.
    mended:
      Mapping: {Properties: {FilterCriteria: {Filters: [{Pattern: '{"body": ["paid"]}'}]}}}

  - rule: lambda-queue-visibility-timeout
    uses: [Role, Queue]
    given:
      Function: {Like: Function, Properties: {Timeout: 31}}
    write:
      Mapping: {Like: Mapping}
    fails: "Queue visibility timeout: 30 seconds is less than Function timeout: 31 seconds"
    mended:
      Queue: {Properties: {VisibilityTimeout: 31}}

  - rule: lambda-mapping-concurrency
    uses: [Role, Queue]
    given:
      Function: {Like: Function, Properties: {ReservedConcurrentExecutions: 5}}
    write:
      Mapping: {Like: Mapping, Properties: {ScalingConfig: {MaximumConcurrency: 6}}}
    fails: "MaximumConcurrency: 6 is greater than"
    mended:
      Mapping: {Properties: {ScalingConfig: {MaximumConcurrency: 5}}}

  - rule: lambda-event-source-rights
    uses: [IdleRole, Queue]
    given:
      Function: {Like: Function, Properties: {Role: !GetAtt IdleRole.Arn}}
      Grant:
        Type: AWS::SQS::QueueInlinePolicy
        Properties:
          Queue: !Ref Queue
          PolicyDocument: {Statement: [{Effect: Allow, Action: "sqs:*", Resource: !GetAtt Queue.Arn, Principal: {AWS: !GetAtt IdleRole.Arn}}]}
    write:
      Mapping: {Like: Mapping}

  - rule: lambda-event-source-rights
    uses: [Role, IdleRole, Queue]
    given:
      Function: {Like: Function, Properties: {Role: !GetAtt IdleRole.Arn}}
    write:
      Mapping: {Like: Mapping}
    fails: does not have permissions to call ReceiveMessage on SQS
    mended:
      Function: {Properties: {Role: !GetAtt Role.Arn}}

  - rule: lambda-event-source-rights
    uses: [Role, IdleRole, Stream]
    given:
      Function: {Like: Function, Properties: {Role: !GetAtt IdleRole.Arn}}
    write:
      Mapping: {Like: Mapping, Properties: {EventSourceArn: !GetAtt Stream.Arn, StartingPosition: LATEST}}
    fails: Please ensure the role can perform the GetRecords
    mended:
      Function: {Properties: {Role: !GetAtt Role.Arn}}

  - rule: lambda-one-mapping-per-source
    uses: [Role, Function, Stream]
    given:
      Mapping: {Like: Mapping, Properties: {EventSourceArn: !GetAtt Stream.Arn, StartingPosition: LATEST}}
    write:
      Mapping: {Properties: {StartingPosition: TRIM_HORIZON}}
    fails: provided mapping already exists
    mended:
      Mapping: {Properties: {StartingPosition: LATEST, BatchSize: 5}}

  - rule: lambda-dead-letter-target
    uses: [Role, Function]
    write:
      Function: {Properties: {DeadLetterConfig: {TargetArn: "arn:aws:sqs:us-east-1:111111111111:dead.fifo"}}}
    fails: FIFO SQS queue is not supported
    mended:
      Function: {Properties: {DeadLetterConfig: {TargetArn: "arn:aws:sqs:us-east-1:111111111111:dead"}}}

  - rule: lambda-fifo-destination
    uses: [Role, Function]
    given:
      Config: {Type: AWS::Lambda::EventInvokeConfig, Properties: {FunctionName: !Ref Function, Qualifier: $LATEST}}
    write:
      Config:
        Properties: {DestinationConfig: {OnFailure: {Destination: "arn:aws:sqs:us-east-1:111111111111:dead.fifo"}}}
    fails: The provided destination config
    mended:
      Config: {Properties: {DestinationConfig: {OnFailure: {Destination: "arn:aws:sqs:us-east-1:111111111111:dead"}}}}

  - rule: lambda-destination-rights
    uses: [Role, IdleRole, Function, Queue]
    write:
      Function: {Properties: {Role: !GetAtt IdleRole.Arn, DeadLetterConfig: {TargetArn: !GetAtt Queue.Arn}}}
    fails: does not have permissions to call SendMessage on SQS
    mended:
      Function: {Properties: {Role: !GetAtt Role.Arn}}

  - rule: lambda-function-region
    write:
      Permission: {Like: Permission, Properties: {FunctionName: "arn:aws:lambda:eu-west-1:111111111111:function:app"}}
    fails: are not reachable in this region
    mended:
      Permission: {Properties: {FunctionName: "arn:aws:lambda:us-east-1:111111111111:function:app"}}

  - rule: lambda-permission-principal
    uses: [Role, Function]
    write:
      Permission: {Like: Permission, Properties: {Principal: sns}}
    fails: The provided principal was invalid
    mended:
      Permission: {Properties: {Principal: "111111111111"}}

  - rule: lambda-permission-on-latest
    write:
      Permission: {Like: Permission, Properties: {FunctionName: "app:$LATEST"}}
    fails: adding policies for $LATEST
    mended:
      Permission: {Properties: {FunctionName: "app:live"}}

  - rule: lambda-permission-url-action
    uses: [Role, Function]
    write:
      Permission: {Like: Permission, Properties: {FunctionUrlAuthType: NONE}}
    fails: "only supported for lambda:InvokeFunctionUrl"
    mended:
      Permission: {Properties: {Action: "lambda:InvokeFunctionUrl"}}

  - rule: lambda-url-cors-wildcard
    uses: [Role, Function]
    write:
      Url:
        Type: AWS::Lambda::Url
        Properties: {TargetFunctionArn: !Ref Function, AuthType: NONE, Cors: {AllowMethods: ["*", GET]}}
    fails: additional fields for AllowMethods
    mended:
      Url: {Properties: {Cors: {AllowMethods: ["*"]}}}

  - rule: lambda-version-of-unchanged-function
    uses: [Role, Function, Version]
    write:
      Second: {Like: Version}
    fails: A version for this Lambda function exists ( 1 )
    mended:
      Function: {Properties: {Description: changed}}

  - rule: lambda-alias-routing
    uses: [Role, Function, Version]
    write:
      Alias:
        Like: Alias
        Properties: {RoutingConfig: {AdditionalVersionWeights: [{FunctionVersion: "1", FunctionWeight: 0.5}]}}
    fails: already included in routing configuration
    mended:
      Alias: {Properties: {RoutingConfig: null}}

  - rule: lambda-provisioned-on-latest
    uses: [Role, Function, Version]
    write:
      Alias:
        Like: Alias
        Properties: {FunctionVersion: $LATEST, ProvisionedConcurrencyConfig: {ProvisionedConcurrentExecutions: 1}}
    fails: cannot be applied to unpublished function versions
    mended:
      Alias: {Properties: {FunctionVersion: "1"}}

  - rule: lambda-provisioned-within-reserved
    uses: [Role, Version]
    given:
      Function: {Like: Function, Properties: {ReservedConcurrentExecutions: 5}}
    write:
      Alias: {Like: Alias, Properties: {ProvisionedConcurrencyConfig: {ProvisionedConcurrentExecutions: 6}}}
    fails: should not be greater than the reservedConcurrentExecution
    mended:
      Alias: {Properties: {ProvisionedConcurrencyConfig: {ProvisionedConcurrentExecutions: 5}}}

  - rule: reference-exists
    uses: [Role]
    write:
      Function: {Like: Function, Properties: {FunctionName: app}}
      Permission: {Like: Permission, Properties: {FunctionName: "app:live"}}
    fails: "Function not found: app:live"
    mended:
      Permission: {DependsOn: Function, Properties: {FunctionName: app}}

  - rule: lambda-policy-size
    uses: [Role, Function]
    given:
      P1: {Like: LongPermission}
      P2: {Like: LongPermission}
      P3: {Like: LongPermission}
      P4: {Like: LongPermission}
      P5: {Like: LongPermission}
      P6: {Like: LongPermission}
      P7: {Like: LongPermission}
      P8: {Like: LongPermission}
      P9: {Like: LongPermission}
      P10: {Like: LongPermission}
      P11: {Like: LongPermission}
      P12: {Like: LongPermission}
      P13: {Like: LongPermission}
      P14: {Like: LongPermission}
      P15: {Like: LongPermission}
    write:
      P16: {Like: LongPermission}
    fails: is bigger than the limit (20480)
    mended:
      P16: {Properties: {SourceArn: null}}

  - rule: lambda-provisioned-with-snap-start
    uses: [Role, Version]
    given:
      Function: {Like: Function, Properties: {SnapStart: {ApplyOn: PublishedVersions}}}
    write:
      Alias: {Like: Alias, Properties: {ProvisionedConcurrencyConfig: {ProvisionedConcurrentExecutions: 1}}}
    fails: Provisioned concurrency is not supported
    mended:
      Alias: {Properties: {ProvisionedConcurrencyConfig: null}}

  - rule: lambda-runtime-name
    uses: [Role]
    write:
      Function: {Like: Function, Properties: {Runtime: nodejs22}}
    fails: "at 'runtime' failed to satisfy"
    mended:
      Function: {Properties: {Runtime: nodejs24.x}}

  - rule: lambda-snap-start-storage
    uses: [Role]
    write:
      Function: {Like: Function, Properties: {SnapStart: {ApplyOn: PublishedVersions}, EphemeralStorage: {Size: 1024}}}
    fails: greater than 512 MB
    mended:
      Function: {Properties: {EphemeralStorage: null}}

  - rule: lambda-setting-of-other-package
    uses: [Role]
    write:
      Function: {Like: Function, Properties: {ImageConfig: {Command: [app.handler]}}}
    fails: provide ImageConfig
    mended:
      Function: {Properties: {ImageConfig: null}}

  - rule: lambda-code-source
    uses: [Role]
    write:
      Image: {Like: Image, Properties: {Code: {S3Bucket: code, S3Key: app.zip}}}
    fails: when providing an ImageUri
    mended:
      Image: {Properties: {Code: {S3Bucket: null, S3Key: null}}}

  - rule: lambda-image-region
    uses: [Role]
    write:
      Image: {Like: Image, Properties: {Code: {ImageUri: "111111111111.dkr.ecr.eu-west-1.amazonaws.com/app:1"}}}
    fails: Provide a valid source image
    mended:
      Image: {Properties: {Code: {ImageUri: "111111111111.dkr.ecr.us-east-1.amazonaws.com/app:1"}}}

  - rule: lambda-image-in-new-repository
    uses: [Role]
    write:
      Repository: {Type: AWS::ECR::Repository}
      Image: {Like: Image, Properties: {Code: {ImageUri: !Sub "${Repository.RepositoryUri}:latest"}}}
    fails: does not exist. Provide a valid source image.
    mended_given:
      Repository: {Type: AWS::ECR::Repository}

  - rule: lambda-key-arn
    uses: [Role]
    write:
      Function: {Like: Function, Properties: {KmsKeyArn: alias/app}}
    fails: kMSKeyArn
    mended:
      Function: {Properties: {KmsKeyArn: "arn:aws:kms:us-east-1:000000000000:key/1"}}

  - rule: lambda-tags
    uses: [Role]
    write:
      Function: {Like: Function, Properties: {Tags: [{Key: "owners", Value: "a,b"}]}}
    fails: "at 'tags' failed to satisfy"
    mended:
      Function: {Properties: {Tags: [{Key: "owners", Value: "a b"}]}}

  - rule: lambda-log-level-needs-json
    uses: [Role]
    write:
      Function: {Like: Function, Properties: {LoggingConfig: {ApplicationLogLevel: INFO}}}
    fails: LogLevel is not supported
    mended:
      Function: {Properties: {LoggingConfig: {LogFormat: JSON}}}

  - rule: lambda-one-version-per-layer
    uses: [Role]
    write:
      Function:
        Like: Function
        Properties: {Layers: ["arn:aws:lambda:us-east-1:111111111111:layer:a:1", "arn:aws:lambda:us-east-1:111111111111:layer:a:2"]}
    fails: Two different versions of the same layer
    mended:
      Function:
        Properties: {Layers: ["arn:aws:lambda:us-east-1:111111111111:layer:a:1", "arn:aws:lambda:us-east-1:111111111111:layer:b:2"]}

  - rule: lambda-layer-organization
    write:
      LayerVersionPermission:
        Type: AWS::Lambda::LayerVersionPermission
        Properties: {LayerVersionArn: "arn:aws:lambda:us-east-1:111111111111:layer:a:1", Action: "lambda:GetLayerVersion", Principal: "111111111111", OrganizationId: o-0123456789}
    fails: The principal must be *
    mended:
      LayerVersionPermission: {Properties: {Principal: "*"}}

  - rule: lambda-dual-stack-subnets
    uses: [Role, Vpc, Subnet, Group]
    write:
      Function:
        Like: Function
        Properties: {VpcConfig: {SubnetIds: [!Ref Subnet], SecurityGroupIds: [!Ref Group], Ipv6AllowedForDualStack: true}}
    fails: must be dual-stack
    mended:
      Function: {Properties: {VpcConfig: {Ipv6AllowedForDualStack: false}}}

  - rule: lambda-mount-targets
    uses: [Role, Vpc, Subnet, Group]
    write:
      Files: {Type: AWS::EFS::FileSystem}
      Point: {Type: AWS::EFS::AccessPoint, Properties: {FileSystemId: !Ref Files}}
      Function:
        Like: Function
        Properties:
          VpcConfig: {SubnetIds: [!Ref Subnet], SecurityGroupIds: [!Ref Group]}
          FileSystemConfigs: [{Arn: !GetAtt Point.Arn, LocalMountPath: /mnt/files}]
    fails: does not have mount targets
    mended:
      Target:
        Type: AWS::EFS::MountTarget
        Properties: {FileSystemId: !Ref Files, SubnetId: !Ref Subnet, SecurityGroups: [!Ref Group]}
      Function: {DependsOn: Target}

  - rule: lambda-alias-version-exists
    uses: [Role]
    write:
      Function: {Like: Function}
      Alias: {Type: AWS::Lambda::Alias, Properties: {FunctionName: !Ref Function, Name: live, FunctionVersion: "1"}}
    fails: Function not found
    mended:
      Version: {Like: Version}
      Alias: {DependsOn: Version}

  # An older function may have versions that the server never saw.
  - rule: lambda-alias-version-exists
    uses: [Role, Function]
    write:
      Alias: {Type: AWS::Lambda::Alias, Properties: {FunctionName: !Ref Function, Name: live, FunctionVersion: "7"}}

  - rule: lambda-qualifier-exists
    uses: [Role, Function]
    write:
      Version: {Like: Version}
      Alias: {Like: Alias}
      Permission:
        Type: AWS::Lambda::Permission
        Properties: {FunctionName: !Sub "${Function.Arn}:live", Action: "lambda:InvokeFunction", Principal: sns.amazonaws.com}
    fails: Cannot find alias arn
    mended:
      Permission: {DependsOn: Alias}

  - rule: lambda-one-per-qualifier
    uses: [Role, Function, Config]
    write:
      Config: null
      Renamed: {Like: Config}
    fails: already exists
    mended:
      Renamed: null

  - rule: lambda-version-in-use
    uses: [Role, Function, Version]
    elsewhere:
      Alias: {Type: AWS::Lambda::Alias, Properties: {FunctionName: "@{Function}", Name: live, FunctionVersion: "1"}}
    write:
      Version: null
    fails: the following aliases reference it
    mended_elsewhere:
      Alias: {Properties: {FunctionVersion: $LATEST}}

  - rule: lambda-reserved-below-provisioned
    uses: [Role, Function, Version, Alias]
    given:
      Alias: {Properties: {ProvisionedConcurrencyConfig: {ProvisionedConcurrentExecutions: 5}}}
    write:
      Function: {Properties: {ReservedConcurrentExecutions: 2}}
    fails: should not be lower than function's total provisioned concurrency
    mended:
      Function: {Properties: {ReservedConcurrentExecutions: 5}}

  - rule: lambda-table-stream-exists
    uses: [Role, Function, Table]
    given:
      Role: {Properties: {ManagedPolicyArns: ["arn:aws:iam::aws:policy/AmazonDynamoDBFullAccess"]}}
    write:
      Source:
        Like: Source
        Properties: {EventSourceArn: !Sub "${Table.Arn}/stream/2020-01-01T00:00:00.000", StartingPosition: LATEST}
    fails: Stream not found
    mended:
      Source: null
      Mended: {Like: Source, Properties: {EventSourceArn: !GetAtt Table.StreamArn, StartingPosition: LATEST}}

  - rule: reference-exists
    write:
      Function: {Like: Function, Properties: {Role: "arn:aws:iam::000000000000:role/late"}}
      Late: {Like: Role, DependsOn: Function, Properties: {RoleName: late}}
    fails: The role defined for the function cannot be assumed by Lambda.
    mended:
      Late: {DependsOn: null}

  - rule: lambda-function-name-form
    write:
      Alias: {Type: AWS::Lambda::Alias, Properties: {FunctionName: Function.Arn, Name: live, FunctionVersion: "1"}}
    fails: Function not found
    mended:
      Alias: {Properties: {FunctionName: app}}

  - rule: lambda-permission-principal
    uses: [Role, Function]
    write:
      Permission: {Like: Permission, Properties: {Principal: eventbridge.amazonaws.com}}
    fails: The provided principal was invalid
    mended:
      Permission: {Properties: {Principal: events.amazonaws.com}}

  - rule: lambda-permission-via-url
    uses: [Role, Function]
    write:
      Permission: {Like: Permission, Properties: {Action: "lambda:InvokeFunctionUrl", InvokedViaFunctionUrl: true}}
    fails: InvokedViaFunctionUrl is only supported
    mended:
      Permission: {Properties: {Action: "lambda:InvokeFunction"}}

  - rule: lambda-url-cors-origin
    uses: [Role, Function]
    write:
      Url: {Like: Url, Properties: {Cors: {AllowOrigins: [example.com]}}}
    fails: a valid origin
    mended:
      Url: {Properties: {Cors: {AllowOrigins: ["https://example.com"]}}}

  - rule: lambda-url-qualifier
    uses: [Role, Function]
    write:
      Url: {Like: Url, Properties: {Qualifier: $LATEST}}
    fails: "at 'qualifier' failed"
    mended:
      Url: {Properties: {Qualifier: null}}

  - rule: lambda-destination-target
    uses: [Role, Function]
    write:
      Config:
        Like: Config
        Properties: {DestinationConfig: {OnFailure: {Destination: "arn:aws:sqs:eu-west-1:000000000000:failed"}}}
    fails: The provided destination config
    mended:
      Config: {Properties: {DestinationConfig: {OnFailure: {Destination: "arn:aws:sqs:us-east-1:000000000000:failed"}}}}

  - rule: lambda-destination-rights
    uses: [Role, Function]
    write:
      Config:
        Like: Config
        Properties: {DestinationConfig: {OnFailure: {Destination: "arn:aws:lambda:us-east-1:000000000000:function:next"}}}
    fails: permissions to call InvokeFunction
    mended:
      Config: {Properties: {DestinationConfig: null}}

  - rule: lambda-starting-timestamp
    uses: [Role, Function, Stream]
    write:
      Source: {Like: Source, Properties: {EventSourceArn: !GetAtt Stream.Arn, StartingPosition: AT_TIMESTAMP}}
    fails: StartingPositionTimestamp is required
    mended:
      Source: {Properties: {StartingPositionTimestamp: 1700000000}}

  - rule: lambda-queue-batching
    uses: [Role, Function]
    write:
      Source:
        Like: Source
        Properties: {EventSourceArn: "arn:aws:sqs:us-east-1:000000000000:jobs.fifo", BatchSize: 20}
    fails: Batch size for FIFO queues
    mended:
      Source: {Properties: {BatchSize: 10}}

  - rule: lambda-broker-settings
    uses: [Role, Function]
    write:
      Source:
        Like: Source
        Properties: {EventSourceArn: "arn:aws:kafka:us-east-1:000000000000:cluster/app/1", StartingPosition: LATEST}
    fails: "Required 'Topics' parameter"
    mended:
      Source: {Properties: {Topics: [orders]}}

  - rule: lambda-pollers
    uses: [Role, Function, Queue]
    write:
      Mapping: {Like: Mapping, Properties: {ProvisionedPollerConfig: {MinimumPollers: 5, MaximumPollers: 3}}}
    fails: MaximumPollers must be greater
    mended:
      Mapping: {Properties: {ProvisionedPollerConfig: {MaximumPollers: 5}}}

  - rule: lambda-broker-secret-rights
    uses: [Role, Function]
    write:
      Secret: {Type: AWS::SecretsManager::Secret}
      Source:
        Like: Source
        Properties:
          EventSourceArn: arn:aws:mq:us-east-1:000000000000:broker:app:b-1
          Queues: [orders]
          SourceAccessConfigurations: [{Type: BASIC_AUTH, URI: !Ref Secret}]
    fails: Cannot access secret manager value
    mended:
      Role: {Properties: {ManagedPolicyArns: ["arn:aws:iam::aws:policy/SecretsManagerReadWrite"]}}
