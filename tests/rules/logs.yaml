shared:
  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: [lambda.amazonaws.com, logs.amazonaws.com]}}]
  Function:
    Type: AWS::Lambda::Function
    Properties: {Role: !GetAtt Role.Arn, Runtime: python3.13, Handler: index.handler, Code: {ZipFile: pass}}
  Permission:
    Type: AWS::Lambda::Permission
    Properties: {FunctionName: !Ref Function, Action: "lambda:InvokeFunction", Principal: logs.amazonaws.com}
  Key: {Type: AWS::KMS::Key}
  Group: {Type: AWS::Logs::LogGroup}
  Filter:
    Type: AWS::Logs::MetricFilter
    Properties: {LogGroupName: app, FilterPattern: ERROR, MetricTransformations: [{MetricName: Errors, MetricNamespace: App, MetricValue: "1"}]}
  Subscription:
    Type: AWS::Logs::SubscriptionFilter
    Properties: {LogGroupName: app, FilterPattern: "", DestinationArn: "arn:aws:lambda:us-east-1:000000000000:function:out"}
  Policy: {Type: AWS::Logs::ResourcePolicy, Properties: {PolicyName: app}}
  Destination:
    Type: AWS::Logs::Destination
    Properties:
      DestinationName: app
      RoleArn: arn:aws:iam::000000000000:role/sender
      TargetArn: arn:aws:kinesis:us-east-1:000000000000:stream/app
  Open: {Type: AWS::Logs::ResourcePolicy, Properties: {PolicyDocument: '{"Statement": []}'}}

rows:
  - rule: logs-group-name
    uses: [Group]
    write: {It: {Like: Filter, Properties: {LogGroupName: "arn:aws:logs:us-east-1:000000000000:log-group:app:*"}}}
    fails: at 'logGroupName' failed to satisfy constraint
    mended: {It: {Properties: {LogGroupName: !Ref Group}}}

  - rule: logs-key-policy
    uses: [Key]
    write: {It: {Like: Group, Properties: {KmsKeyId: !GetAtt Key.Arn}}}
    fails: is not allowed to be used with Arn
    mended_given: {Key: {Properties: {KeyPolicy: {Statement: [{Effect: Allow, Action: "kms:*", Resource: "*", Principal: {AWS: !Ref "AWS::AccountId", Service: logs.us-east-1.amazonaws.com}}]}}}}

  - rule: logs-standard-class
    given: {Group: {Like: Group, Properties: {LogGroupClass: INFREQUENT_ACCESS}}}
    write: {It: {Like: Filter, Properties: {LogGroupName: !Ref Group}}}
    fails: only supported on the Standard log class
    mended_given: {Group: {Properties: {LogGroupClass: STANDARD}}}

  - rule: logs-policy-document
    write: {It: {Like: Policy, Properties: {PolicyDocument: "{Statement"}}}
    fails: Error occurred while parsing accessPolicy
    mended:
      It:
        Properties: {PolicyDocument: '{"Statement": [{"Effect": "Allow", "Principal": "*", "Action": "logs:*", "Resource": "*"}]}'}

  - rule: logs-filter-pattern
    write: {It: {Like: Filter, Properties: {FilterPattern: "[ERROR] failed"}}}
    fails: Invalid metric filter pattern
    mended: {It: {Properties: {FilterPattern: '"[ERROR]" failed'}}}

  - rule: logs-dimensions
    write:
      It:
        Like: Filter
        Properties: {MetricTransformations: [{MetricName: Errors, MetricNamespace: App, MetricValue: "1", Dimensions: [{Key: Tenant, Value: $.tenant}]}]}
    fails: does not support dimensions
    mended: {It: {Properties: {FilterPattern: "{ $.tenant = * }"}}}

  - rule: logs-reserved-namespace
    write:
      It:
        Like: Filter
        Properties: {MetricTransformations: [{MetricName: Errors, MetricNamespace: AWS/App, MetricValue: "1"}]}
    fails: are reserved for AWS
    mended: {It: {Properties: {MetricTransformations: [{MetricName: Errors, MetricNamespace: App, MetricValue: "1"}]}}}

  - rule: logs-subscription-destination
    write: {It: {Like: Subscription, Properties: {DestinationArn: "arn:aws:kinesis:us-east-1:000000000000:stream/out"}}}
    fails: cannot be used without roleArn
    mended: {It: {Properties: {RoleArn: "arn:aws:iam::000000000000:role/out"}}}

  - rule: logs-subscription-role
    uses: [Role]
    write:
      It:
        Like: Subscription
        Properties: {DestinationArn: "arn:aws:kinesis:us-east-1:000000000000:stream/out", RoleArn: !GetAtt Role.Arn}
    fails: Could not deliver test message
    mended_given: {Role: {Properties: {Policies: [{PolicyName: own, PolicyDocument: {Statement: [{Effect: Allow, Action: "kinesis:PutRecord", Resource: "*"}]}}]}}}

  - rule: logs-subscription-count
    given: {A: {Like: Subscription}, B: {Like: Subscription}, C: {Like: Subscription}, D: {Like: Subscription}, E: {Like: Subscription}}
    write: {It: {Like: Subscription}}
    fails: Resource limit exceeded
    mended_given: {E: null}

  - rule: logs-subscription-permission
    uses: [Role, Function]
    given:
      Grant:
        Type: AWS::Lambda::ResourcePolicy
        Properties:
          ResourceArn: !GetAtt Function.Arn
          PolicyDocument:
            Statement: [{Effect: Allow, Action: "lambda:InvokeFunction", Resource: !GetAtt Function.Arn, Principal: {Service: logs.amazonaws.com}}]
    write:
      It: {Like: Subscription, Properties: {DestinationArn: !GetAtt Function.Arn}}

  - rule: logs-subscription-permission
    uses: [Role, Function]
    write:
      It: {Like: Subscription, Properties: {DestinationArn: !GetAtt Function.Arn}}
    fails: Make sure you have given CloudWatch Logs permission
    mended: {Permission: {Like: Permission}}

  - rule: logs-group-of-new-function
    uses: [Role]
    write:
      Function: {Like: Function}
      It: {Like: Filter, Properties: {LogGroupName: !Sub "/aws/lambda/${Function}"}}
    fails: The specified log group does not exist
    mended:
      Group: {Like: Group, Properties: {LogGroupName: !Sub "/aws/lambda/${Function}"}}
      It: {DependsOn: Group}

  - rule: logs-tags
    write:
      Group: {Like: Group, Properties: {Tags: [{Key: "owners", Value: "a,b"}]}}
    fails: "at 'tags' failed to satisfy"
    mended:
      Group: {Properties: {Tags: [{Key: "owners", Value: "a b"}]}}

  - rule: logs-key-policy
    write:
      Group: {Like: Group, Properties: {KmsKeyId: "arn:aws:kms:eu-west-1:000000000000:key/1"}}
    fails: The specified KMS key does not exist
    mended:
      Group: {Properties: {KmsKeyId: "arn:aws:kms:us-east-1:000000000000:key/1"}}

  - rule: logs-delivery-arns
    write:
      Destination: {Like: Destination, Properties: {RoleArn: sender}}
    fails: is not a valid ARN
    mended:
      Destination: {Properties: {RoleArn: "arn:aws:iam::000000000000:role/sender"}}

  - rule: logs-delivery-arns
    write:
      Subscription:
        Like: Subscription
        Properties: {DestinationArn: "arn:aws:lambda:eu-west-1:000000000000:function:out"}
    fails: Cross-region
    mended:
      Subscription: {Properties: {DestinationArn: "arn:aws:lambda:us-east-1:000000000000:function:out"}}

  - rule: logs-metric-value
    write:
      Filter:
        Like: Filter
        Properties: {MetricTransformations: [{MetricName: Time, MetricNamespace: App, MetricValue: $.time}]}
    fails: Invalid metric transformation
    mended:
      Filter: {Properties: {FilterPattern: "{ $.time > 0 }"}}

  - rule: logs-destination-principal
    write:
      Destination:
        Like: Destination
        Properties: {DestinationPolicy: '{"Statement": [{"Principal": {"AWS": "arn:aws:iam::111111111111:root"}}]}'}
    fails: contains ARN instead of account ID
    mended:
      Destination: {Properties: {DestinationPolicy: '{"Statement": [{"Principal": {"AWS": "111111111111"}}]}'}}

  - rule: logs-data-protection
    write:
      Group:
        Like: Group
        Properties: {DataProtectionPolicy: {Version: "2021-06-01", Statement: [{DataIdentifier: [a]}, {DataIdentifier: [b]}]}}
    fails: must have the same Data Identifiers
    mended:
      Group:
        Properties: {DataProtectionPolicy: {Version: "2021-06-01", Statement: [{DataIdentifier: [a]}, {DataIdentifier: [a]}]}}

  - rule: logs-class-is-fixed
    uses: [Group]
    write:
      Group: {Properties: {LogGroupClass: INFREQUENT_ACCESS}}
    fails: cannot be changed
    mended:
      Group: {Properties: {LogGroupClass: STANDARD}}

  - rule: logs-subscription-permission
    uses: [Role, Function, Permission]
    given:
      Permission: {Properties: {SourceArn: "arn:aws:logs:us-east-1:000000000000:log-group:other:*"}}
    write:
      Subscription: {Like: Subscription, DependsOn: Permission, Properties: {DestinationArn: !GetAtt Function.Arn}}
    fails: Could not execute the lambda function
    mended:
      Subscription: {Properties: {LogGroupName: other}}

  - rule: logs-resource-policy-count
    given:
      P0: {Like: Open, Properties: {PolicyName: p0}}
      P1: {Like: Open, Properties: {PolicyName: p1}}
      P2: {Like: Open, Properties: {PolicyName: p2}}
      P3: {Like: Open, Properties: {PolicyName: p3}}
      P4: {Like: Open, Properties: {PolicyName: p4}}
      P5: {Like: Open, Properties: {PolicyName: p5}}
      P6: {Like: Open, Properties: {PolicyName: p6}}
      P7: {Like: Open, Properties: {PolicyName: p7}}
      P8: {Like: Open, Properties: {PolicyName: p8}}
      P9: {Like: Open, Properties: {PolicyName: p9}}
    write:
      Last: {Like: Open, Properties: {PolicyName: last}}
    fails: Resource limit exceeded.
    mended_given:
      P0: null
