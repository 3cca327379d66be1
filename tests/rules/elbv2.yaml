# Elastic Load Balancing.
shared:
  Vpc:
    Type: AWS::EC2::VPC
    Properties: {CidrBlock: 10.0.0.0/16}
  Far:
    Type: AWS::EC2::VPC
    Properties: {CidrBlock: 10.1.0.0/16}
  A:
    Type: AWS::EC2::Subnet
    Properties: {VpcId: !Ref Vpc, CidrBlock: 10.0.0.0/24, AvailabilityZone: us-east-1a}
  B:
    Type: AWS::EC2::Subnet
    Properties: {VpcId: !Ref Vpc, CidrBlock: 10.0.1.0/24, AvailabilityZone: us-east-1b}
  Group:
    Type: AWS::EC2::SecurityGroup
    Properties: {GroupDescription: app, VpcId: !Ref Vpc}
  FarGroup:
    Type: AWS::EC2::SecurityGroup
    Properties: {GroupDescription: app, VpcId: !Ref Far}
  Gateway:
    Type: AWS::EC2::InternetGateway
  Attachment:
    Type: AWS::EC2::VPCGatewayAttachment
    Properties: {VpcId: !Ref Vpc, InternetGatewayId: !Ref Gateway}
  Balancer:
    Type: AWS::ElasticLoadBalancingV2::LoadBalancer
    Properties: {Scheme: internal, Subnets: [!Ref A, !Ref B]}
  Targets:
    Type: AWS::ElasticLoadBalancingV2::TargetGroup
    Properties: {VpcId: !Ref Vpc, Protocol: HTTP, Port: 80, TargetType: ip}
  Listener:
    Type: AWS::ElasticLoadBalancingV2::Listener
    Properties:
      LoadBalancerArn: !Ref Balancer
      Protocol: HTTP
      Port: 80
      DefaultActions: [{Type: forward, TargetGroupArn: !Ref Targets}]
  Rule:
    Type: AWS::ElasticLoadBalancingV2::ListenerRule
    Properties:
      ListenerArn: !Ref Listener
      Priority: 10
      Conditions: [{Field: path-pattern, Values: [/cart]}]
      Actions: [{Type: forward, TargetGroupArn: !Ref Targets}]
  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument: {Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]}
  Function:
    Type: AWS::Lambda::Function
    Properties: {Role: !GetAtt Role.Arn, Runtime: python3.13, Handler: index.handler, Code: {ZipFile: pass}}

rows:
  - rule: elbv2-name
    uses: [Vpc, A, B]
    write:
      It: {Like: Balancer, Properties: {Name: internal-web}}
    fails: cannot begin with 'internal-'
    mended:
      It: {Properties: {Name: web-internal}}

  - rule: elbv2-subnets-or-mappings
    uses: [Vpc, A, B]
    write:
      It: {Like: Balancer, Properties: {Subnets: []}}
    fails: You must specify either subnets or subnet mappings
    mended:
      It: {Properties: {Subnets: [!Ref A, !Ref B]}}

  - rule: elbv2-two-subnets
    uses: [Vpc, A, B]
    write:
      It: {Like: Balancer, Properties: {Subnets: [!Ref A]}}
    fails: At least two subnets in two different Availability Zones
    mended:
      It: {Properties: {Type: network}}

  - rule: elbv2-one-subnet-per-zone
    uses: [Vpc, A]
    given:
      B: {Like: B, Properties: {AvailabilityZone: us-east-1a}}
    write:
      It: {Like: Balancer}
    fails: multiple subnets in the same Availability Zone
    mended_given:
      B: {Properties: {AvailabilityZone: us-east-1c}}

  - rule: elbv2-one-vpc
    uses: [Vpc, A, B, Far, FarGroup, Group]
    write:
      It: {Like: Balancer, Properties: {SecurityGroups: [!Ref FarGroup]}}
    fails: One or more security groups are invalid
    mended:
      It: {Properties: {SecurityGroups: [!Ref Group]}}

  - rule: elbv2-vpc-without-internet
    uses: [Vpc, A, B, Gateway]
    write:
      It: {Like: Balancer, Properties: {Scheme: null}}
    fails: has no internet gateway
    mended_given:
      Attachment: {Type: AWS::EC2::VPCGatewayAttachment, Properties: {VpcId: !Ref Vpc, InternetGatewayId: !Ref Gateway}}

  - rule: elbv2-dualstack-subnets
    uses: [Vpc, A, B]
    write:
      It: {Like: Balancer, Properties: {IpAddressType: dualstack}}
    fails: subnets with an associated IPv6 CIDR block
    mended_given:
      A: {Properties: {Ipv6CidrBlock: "2600:1f18::/64"}}
      B: {Properties: {Ipv6CidrBlock: "2600:1f18:0:1::/64"}}

  - rule: elbv2-settings-of-other-type
    uses: [Vpc, A, B]
    write:
      It: {Like: Balancer, Properties: {Type: gateway}}
    fails: Scheme is not supported for Gateway Load Balancers
    mended:
      It: {Properties: {Scheme: null}}

  - rule: elbv2-first-group-added-later
    uses: [Vpc, A, B, Group]
    given:
      It: {Like: Balancer, Properties: {Type: network}}
    write:
      It: {Properties: {SecurityGroups: [!Ref Group]}}
    fails: created without any security groups
    mended_given:
      It: {Properties: {SecurityGroups: [!GetAtt Vpc.DefaultSecurityGroup]}}

  - rule: elbv2-attribute-key
    uses: [Vpc, A, B]
    write:
      It:
        Like: Balancer
        Properties:
          Type: network
          LoadBalancerAttributes: [{Key: idle_timeout.timeout_seconds, Value: 60}]
    fails: "'idle_timeout.timeout_seconds' is not recognized"
    mended:
      It: {Properties: {Type: application}}

  - rule: elbv2-attribute-value
    uses: [Vpc]
    write:
      It: {Like: Targets, Properties: {TargetGroupAttributes: [{Key: slow_start.duration_seconds, Value: 10}]}}
    fails: must be between '30-900' inclusive
    mended:
      It: {Properties: {TargetGroupAttributes: [{Key: slow_start.duration_seconds, Value: 0}]}}

  - rule: elbv2-stickiness
    uses: [Vpc]
    write:
      It:
        Like: Targets
        Properties:
          Protocol: TCP
          TargetGroupAttributes: [{Key: stickiness.type, Value: lb_cookie}]
    fails: is not supported for target groups with the TCP protocol
    mended:
      It: {Properties: {Protocol: HTTP}}

  - rule: elbv2-log-bucket
    uses: [Vpc, A, B]
    given:
      Logs: {Type: AWS::S3::Bucket}
    write:
      It:
        Like: Balancer
        Properties:
          LoadBalancerAttributes: [{Key: access_logs.s3.enabled, Value: true}, {Key: access_logs.s3.bucket, Value: !Ref Logs}]
    fails: Access Denied for bucket
    mended:
      Policy:
        Type: AWS::S3::BucketPolicy
        Properties:
          Bucket: !Ref Logs
          PolicyDocument: {Statement: [{Effect: Allow, Principal: {Service: logdelivery.elasticloadbalancing.amazonaws.com}, Action: "s3:PutObject", Resource: !Sub "${Logs.Arn}/*"}]}

  - rule: elbv2-log-bucket
    uses: [Vpc, A, B, Balancer]
    given:
      Logs: {Type: AWS::S3::Bucket}
      Policy:
        Type: AWS::S3::BucketPolicy
        Properties:
          Bucket: !Ref Logs
          PolicyDocument: {Statement: [{Effect: Allow, Principal: {Service: logdelivery.elasticloadbalancing.amazonaws.com}, Action: "s3:PutObject", Resource: !Sub "${Logs.Arn}/web/AWSLogs/*"}]}
    write:
      Balancer:
        Properties:
          LoadBalancerAttributes: [{Key: access_logs.s3.enabled, Value: true}, {Key: access_logs.s3.bucket, Value: !Ref Logs}]
    fails: Access Denied for bucket
    mended:
      Balancer:
        Properties:
          LoadBalancerAttributes: [{Key: access_logs.s3.enabled, Value: true}, {Key: access_logs.s3.bucket, Value: !Ref Logs}, {Key: access_logs.s3.prefix, Value: web}]

  - rule: elbv2-deletion-protection
    uses: [Vpc, A, B]
    given:
      It: {Like: Balancer, Properties: {LoadBalancerAttributes: [{Key: deletion_protection.enabled, Value: true}]}}
    write:
      It: null
    fails: because deletion protection is enabled
    mended_given:
      It: {Properties: {LoadBalancerAttributes: []}}

  - rule: elbv2-target-type-settings
    uses: [Vpc]
    write:
      It: {Like: Targets, Properties: {VpcId: null}}
    fails: A VPC ID must be specified
    mended:
      It: {Properties: {TargetType: lambda, Protocol: null, Port: null}}

  - rule: elbv2-health-check-timing
    uses: [Vpc]
    write:
      It: {Like: Targets, Properties: {HealthCheckIntervalSeconds: 10, HealthCheckTimeoutSeconds: 10}}
    fails: Health check interval must be greater than the timeout
    mended:
      It: {Properties: {Protocol: TCP}}

  - rule: elbv2-health-check-protocol
    uses: [Vpc]
    write:
      It: {Like: Targets, Properties: {Protocol: TCP, HealthCheckPath: /up}}
    fails: Health check paths are not supported for TCP health checks
    mended:
      It: {Properties: {HealthCheckProtocol: HTTP}}

  - rule: elbv2-health-check-path
    uses: [Vpc]
    write:
      It: {Like: Targets, Properties: {HealthCheckPath: up}}
    fails: must begin with a '/' character
    mended:
      It: {Properties: {HealthCheckPath: /up}}

  - rule: elbv2-health-check-disabled
    uses: [Vpc]
    write:
      It: {Like: Targets, Properties: {HealthCheckEnabled: false}}
    fails: Health check enabled must be true
    mended:
      It: {Properties: {HealthCheckEnabled: true}}

  - rule: elbv2-success-codes
    uses: [Vpc]
    write:
      It: {Like: Targets, Properties: {Matcher: {HttpCode: 200-599}}}
    fails: must be within '200-499' inclusive
    mended:
      It: {Properties: {Matcher: {HttpCode: "200,404"}}}

  - rule: elbv2-target-form
    uses: [Vpc]
    write:
      It: {Like: Targets, Properties: {Targets: [{Id: i-0123456789abcdef0}]}}
    fails: is not a valid IPv4 address
    mended:
      It: {Properties: {TargetType: instance}}

  - rule: elbv2-function-without-permission
    uses: [Role, Function]
    given:
      Grant:
        Type: AWS::Lambda::ResourcePolicy
        Properties:
          ResourceArn: !GetAtt Function.Arn
          PolicyDocument:
            Statement: [{Effect: Allow, Action: "lambda:InvokeFunction", Resource: !GetAtt Function.Arn, Principal: {Service: elasticloadbalancing.amazonaws.com}}]
    write:
      It: {Type: AWS::ElasticLoadBalancingV2::TargetGroup, Properties: {TargetType: lambda, Targets: [{Id: !GetAtt Function.Arn}]}}

  - rule: elbv2-function-without-permission
    uses: [Role, Function]
    write:
      It:
        Type: AWS::ElasticLoadBalancingV2::TargetGroup
        Properties:
          TargetType: lambda
          Targets: [{Id: !GetAtt Function.Arn}]
    fails: does not have permission to invoke
    mended_given:
      Permission:
        Type: AWS::Lambda::Permission
        Properties:
          FunctionName: !Ref Function
          Action: "lambda:InvokeFunction"
          Principal: elasticloadbalancing.amazonaws.com

  - rule: elbv2-listener-protocol
    uses: [Vpc, A, B, Balancer, Targets]
    write:
      It: {Like: Listener, Properties: {Protocol: TCP}}
    fails: Listener protocol 'TCP' must be one of 'HTTP, HTTPS'
    mended:
      It: {Properties: {Protocol: HTTP}}

  - rule: elbv2-listener-port-taken
    uses: [Vpc, A, B, Balancer, Targets, Listener]
    write:
      Listener: null
      It: {Like: Listener}
    fails: A listener already exists on this port
    mended:
      It: {Properties: {Port: 8080}}

  - rule: elbv2-listener-certificate
    uses: [Vpc, A, B, Balancer, Targets]
    write:
      It: {Like: Listener, Properties: {Protocol: HTTPS}}
    fails: A certificate must be specified for HTTPS listeners
    mended:
      It:
        Properties:
          Certificates: [{CertificateArn: "arn:aws:acm:us-east-1:111122223333:certificate/1234abcd-12ab-44cd-96ef-1234567890ab"}]

  - rule: elbv2-certificate-arn
    uses: [Vpc, A, B, Balancer, Targets]
    write:
      It:
        Like: Listener
        Properties:
          Protocol: HTTPS
          Certificates: [{CertificateArn: "arn:aws:acm:eu-west-1:111122223333:certificate/1234abcd-12ab-44cd-96ef-1234567890ab"}]
    fails: is not valid
    mended:
      It:
        Properties:
          Certificates: [{CertificateArn: "arn:aws:acm:us-east-1:111122223333:certificate/1234abcd-12ab-44cd-96ef-1234567890ab"}]

  - rule: elbv2-ssl-policy
    uses: [Vpc, A, B, Balancer, Targets]
    write:
      It:
        Like: Listener
        Properties:
          Protocol: HTTPS
          SslPolicy: TLSv1.2_2021
          Certificates: [{CertificateArn: "arn:aws:acm:us-east-1:111122223333:certificate/1234abcd-12ab-44cd-96ef-1234567890ab"}]
    fails: SSL policy 'TLSv1.2_2021' not found
    mended:
      It: {Properties: {SslPolicy: ELBSecurityPolicy-2016-08}}

  - rule: elbv2-priority-taken
    uses: [Vpc, A, B, Balancer, Targets, Listener, Rule]
    write:
      It: {Like: Rule}
    fails: Priority '10' is currently in use
    mended:
      It: {Properties: {Priority: 20}}

  - rule: elbv2-condition-fields
    uses: [Vpc, A, B, Balancer, Targets, Listener]
    write:
      It:
        Like: Rule
        Properties:
          Conditions: [{Field: path-pattern, Values: [/a]}, {Field: path-pattern, Values: [/b]}]
    fails: A rule can only have one 'path-pattern' condition
    mended:
      It: {Properties: {Conditions: [{Field: path-pattern, Values: [/a, /b]}]}}

  - rule: elbv2-five-condition-values
    uses: [Vpc, A, B, Balancer, Targets, Listener]
    write:
      It:
        Like: Rule
        Properties:
          Conditions: [{Field: path-pattern, PathPatternConfig: {Values: [/a, /b, /c, /d, /e, /f]}}]
    fails: A rule can only have '5' condition values
    mended:
      It: {Properties: {Conditions: [{Field: path-pattern, PathPatternConfig: {Values: [/a, /b, /c, /d, /e]}}]}}

  - rule: elbv2-condition-value
    uses: [Vpc, A, B, Balancer, Targets, Listener]
    write:
      It: {Like: Rule, Properties: {Conditions: [{Field: host-header, Values: ["https://example.com"]}]}}
    fails: contains a character that is not valid
    mended:
      It: {Properties: {Conditions: [{Field: host-header, Values: ["*.example.com"]}]}}

  - rule: elbv2-action-configuration
    uses: [Vpc, A, B, Balancer, Targets]
    write:
      It: {Like: Listener, Properties: {DefaultActions: [{Type: forward}]}}
    fails: A target group ARN must be specified
    mended:
      It:
        Properties:
          DefaultActions: [{Type: forward, ForwardConfig: {TargetGroups: [{TargetGroupArn: !Ref Targets}]}}]

  - rule: elbv2-one-routing-action
    uses: [Vpc, A, B, Balancer, Targets]
    write:
      It:
        Like: Listener
        Properties:
          DefaultActions: [{Type: forward, TargetGroupArn: !Ref Targets}, {Type: fixed-response, FixedResponseConfig: {StatusCode: "404"}}]
    fails: Exactly one action
    mended:
      It: {Properties: {DefaultActions: [{Type: forward, TargetGroupArn: !Ref Targets}]}}

  - rule: elbv2-action-fits-listener
    uses: [Vpc, A, B]
    given:
      Balancer: {Like: Balancer, Properties: {Type: network}}
    write:
      It:
        Like: Listener
        Properties:
          Protocol: TCP
          DefaultActions: [{Type: fixed-response, FixedResponseConfig: {StatusCode: "404"}}]
    fails: is not valid with network load balancer
    mended:
      It: {Properties: {Protocol: HTTP}}
    mended_given:
      Balancer: {Properties: {Type: application}}

  - rule: elbv2-redirect
    uses: [Vpc, A, B, Balancer, Targets]
    write:
      It:
        Like: Listener
        Properties:
          DefaultActions: [{Type: redirect, RedirectConfig: {StatusCode: HTTP_301, Host: "#{host}"}}]
    fails: because it creates a loop
    mended:
      It: {Properties: {DefaultActions: [{Type: redirect, RedirectConfig: {StatusCode: HTTP_301, Protocol: HTTPS}}]}}

  - rule: elbv2-fixed-response
    uses: [Vpc, A, B, Balancer, Targets]
    write:
      It:
        Like: Listener
        Properties:
          DefaultActions: [{Type: fixed-response, FixedResponseConfig: {StatusCode: "200", ContentType: text/xml}}]
    fails: The ContentType must be one of
    mended:
      It:
        Properties:
          DefaultActions: [{Type: fixed-response, FixedResponseConfig: {StatusCode: "200", ContentType: text/html}}]

  - rule: elbv2-arn-form
    uses: [Vpc, A, B, Balancer, Targets, Listener]
    write:
      It: {Like: Rule, Properties: {ListenerArn: !Ref Balancer}}
    fails: is not a valid listener ARN
    mended:
      It: {Properties: {ListenerArn: !Ref Listener}}

  - rule: elbv2-incompatible-protocols
    uses: [Vpc, A, B, Balancer]
    given:
      Targets: {Like: Targets, Properties: {Protocol: TCP}}
    write:
      It: {Like: Listener}
    fails: have incompatible protocols
    mended_given:
      Targets: {Properties: {Protocol: HTTPS}}

  - rule: elbv2-target-group-of-other-vpc
    uses: [Vpc, A, B, Far, Balancer]
    given:
      Targets: {Like: Targets, Properties: {VpcId: !Ref Far}}
    write:
      It: {Like: Listener}
    fails: are in a different VPC than load balancer
    mended_given:
      Targets: {Properties: {VpcId: !Ref Vpc}}

  - rule: elbv2-one-balancer-per-target-group
    uses: [Vpc, A, B, Balancer, Targets, Listener]
    write:
      Balancer: {Properties: {Name: renamed}}
    fails: cannot be associated with more than one load balancer
    mended:
      Targets: {Properties: {Name: renamed}}

  - rule: elbv2-target-group-in-use
    uses: [Vpc, A, B, Balancer, Targets]
    elsewhere:
      It:
        Like: Listener
        Properties:
          LoadBalancerArn: "@{Balancer}"
          DefaultActions: [{Type: forward, TargetGroupArn: "@{Targets}"}]
    write:
      Targets: null
    fails: is currently in use by a listener or a rule
    mended_elsewhere:
      It: null

  - rule: elbv2-attributes
    uses: [Vpc, A, B, Balancer, Targets, Listener]
    write:
      Spare: {Like: Targets}
      Listener: {Properties: {DefaultActions: [{Type: forward, TargetGroupArn: !Ref Spare}]}}
    equal:
    - [!Join [",", !GetAtt Spare.LoadBalancerArns], !Ref Balancer]
    - [!Join ["", [none, !Join [",", !GetAtt Targets.LoadBalancerArns]]], none]

  - rule: elbv2-one-vpc
    uses: [Vpc, A, B]
    write: {It: {Like: Balancer, Properties: {Subnets: [!Sub "${A},${B}", !Ref B]}}}
    fails: is not valid
    mended: {It: {Properties: {Subnets: [!Ref A, !Ref B]}}}

  - rule: elbv2-vpc-id
    uses: [Vpc, A]
    write: {It: {Like: Targets, Properties: {VpcId: !Ref A}}}
    fails: The VPC ID 'subnet-
    mended: {It: {Properties: {VpcId: !Ref Vpc}}}

  - rule: elbv2-mapped-addresses
    write:
      It:
        Like: Balancer
        Properties: {Type: network, Subnets: null, SubnetMappings: [{SubnetId: subnet-0123abcd, AllocationId: eipalloc-0123abcd}]}
    fails: with scheme 'internal'
    mended: {It: {Properties: {Scheme: internet-facing}}}

  - rule: elbv2-mapped-addresses
    write:
      It:
        Like: Balancer
        Properties: {Type: network, Scheme: null, Subnets: null, SubnetMappings: [{SubnetId: subnet-0123abcd, AllocationId: 192.0.2.1}]}
    fails: The allocation ID '192.0.2.1' is not valid
    mended: {It: {Properties: {SubnetMappings: [{SubnetId: subnet-0123abcd}]}}}

  - rule: elbv2-attribute-key
    uses: [Vpc]
    write:
      It:
        Like: Targets
        Properties: {TargetGroupAttributes: [{Key: deregistration_delay.connection_termination.enabled, Value: "true"}]}
    fails: is not recognized
    mended: {It: {Properties: {Protocol: TCP}}}

  - rule: elbv2-balancer-attribute-choice
    uses: [Vpc, A, B]
    write: {It: {Like: Balancer, Properties: {LoadBalancerAttributes: [{Key: routing.http2.enabled, Value: enabled}]}}}
    fails: must be one of 'true, false'
    mended: {It: {Properties: {LoadBalancerAttributes: [{Key: routing.http2.enabled, Value: true}]}}}

  - rule: elbv2-balancer-attribute-choice
    uses: [Vpc, A, B]
    write:
      It:
        Like: Balancer
        Properties: {LoadBalancerAttributes: [{Key: load_balancing.cross_zone.enabled, Value: false}]}
    fails: cannot be turned off
    mended: {It: {Properties: {Type: network}}}

  - rule: elbv2-log-prefix
    uses: [Vpc, A, B, Balancer]
    write: {Balancer: {Properties: {LoadBalancerAttributes: [{Key: access_logs.s3.prefix, Value: web/}]}}}
    fails: cannot start or end with '/'
    mended: {Balancer: {Properties: {LoadBalancerAttributes: [{Key: access_logs.s3.prefix, Value: web}]}}}

  - rule: elbv2-slow-start-algorithm
    uses: [Vpc]
    write:
      It:
        Like: Targets
        Properties: {TargetGroupAttributes: [{Key: slow_start.duration_seconds, Value: 60}, {Key: load_balancing.algorithm.type, Value: least_outstanding_requests}]}
    fails: You cannot enable both slow start mode and least outstanding requests
    mended: {It: {Properties: {TargetGroupAttributes: [{Key: slow_start.duration_seconds, Value: 60}]}}}

  - rule: elbv2-attribute-of-other-target
    write:
      It:
        Type: AWS::ElasticLoadBalancingV2::TargetGroup
        Properties: {TargetType: lambda, TargetGroupAttributes: [{Key: stickiness.enabled, Value: false}]}
    fails: The provided target group attribute is not supported
    mended: {It: {Properties: {TargetGroupAttributes: [{Key: lambda.multi_value_headers.enabled, Value: true}]}}}

  - rule: elbv2-cookie-name
    uses: [Vpc]
    write:
      It:
        Like: Targets
        Properties: {TargetGroupAttributes: [{Key: stickiness.app_cookie.cookie_name, Value: AWSALB}]}
    fails: is reserved
    mended: {It: {Properties: {TargetGroupAttributes: [{Key: stickiness.app_cookie.cookie_name, Value: session}]}}}

  - rule: elbv2-protocol-version-needs-https
    uses: [Vpc, A, B, Balancer]
    given: {Targets: {Like: Targets, Properties: {ProtocolVersion: HTTP2}}}
    write: {It: {Like: Listener}}
    fails: with the protocol-version 'HTTP2'
    mended_given: {Targets: {Properties: {ProtocolVersion: HTTP1}}}

  - rule: elbv2-target-type-fits-listener
    uses: [Vpc, A, B]
    given:
      Balancer: {Like: Balancer, Properties: {Type: network}}
      Targets: {Type: AWS::ElasticLoadBalancingV2::TargetGroup, Properties: {TargetType: lambda}}
    write: {It: {Like: Listener, Properties: {Protocol: TCP}}}
    fails: with target type 'lambda'
    mended: {It: {Properties: {Protocol: HTTP}}}
    mended_given: {Balancer: {Properties: {Type: application}}}

  - rule: elbv2-ipv6-group-needs-dualstack
    uses: [Vpc, A, B, Balancer]
    given: {Targets: {Like: Targets, Properties: {IpAddressType: ipv6}}}
    write: {It: {Like: Listener}}
    fails: can only be associated with a dualstack
    mended_given: {Targets: {Properties: {IpAddressType: ipv4}}}

  - rule: elbv2-forward-named-twice
    uses: [Vpc, A, B, Balancer, Targets]
    given: {Other: {Like: Targets}}
    write:
      It:
        Like: Listener
        Properties: {DefaultActions: [{Type: forward, TargetGroupArn: !Ref Targets, ForwardConfig: {TargetGroups: [{TargetGroupArn: !Ref Other}]}}]}
    fails: You cannot specify both a target group ARN
    mended: {It: {Properties: {DefaultActions: [{Type: forward, TargetGroupArn: !Ref Other}]}}}

  - rule: elbv2-rule-on-network-listener
    uses: [Vpc, A, B]
    given:
      Balancer: {Like: Balancer, Properties: {Type: network}}
      Targets: {Like: Targets, Properties: {Protocol: TCP}}
      Listener: {Like: Listener, Properties: {Protocol: TCP}}
    write: {It: {Like: Rule}}
    fails: unsupported for Network Load Balancer listeners
    mended_given:
      Balancer: {Properties: {Type: application}}
      Targets: {Properties: {Protocol: HTTP}}
      Listener: {Properties: {Protocol: HTTP}}

  - rule: elbv2-cognito-client
    given:
      Pool: {Type: AWS::Cognito::UserPool}
      Client:
        Type: AWS::Cognito::UserPoolClient
        Properties: {UserPoolId: !Ref Pool, AllowedOAuthFlowsUserPoolClient: true, AllowedOAuthFlows: [code], AllowedOAuthScopes: [openid], CallbackURLs: ["https://example.com/"]}
    write:
      It:
        Type: AWS::ElasticLoadBalancingV2::ListenerRule
        Properties: {ListenerArn: "arn:aws:elasticloadbalancing:us-east-1:000000000000:listener/app/web/01/02", Priority: 1, Conditions: [{Field: path-pattern, Values: [/]}], Actions: [{Type: authenticate-cognito, Order: 1, AuthenticateCognitoConfig: {UserPoolArn: !GetAtt Pool.Arn, UserPoolClientId: !Ref Client, UserPoolDomain: login}}, {Type: fixed-response, Order: 2, FixedResponseConfig: {StatusCode: 200}}]}
    fails: The user pool client must have a client secret
    mended_given: {Client: {Properties: {GenerateSecret: true}}}

  - rule: elbv2-protocol-version
    uses: [Vpc]
    write: {It: {Like: Targets, Properties: {ProtocolVersion: HTTP/2}}}
    fails: must be one of 'HTTP1, HTTP2, GRPC'
    mended: {It: {Properties: {ProtocolVersion: HTTP2}}}

  - rule: elbv2-protocol-version
    uses: [Vpc]
    write: {It: {Like: Targets, Properties: {Protocol: TCP, ProtocolVersion: HTTP1}}}
    fails: Protocol version cannot be specified
    mended: {It: {Properties: {ProtocolVersion: null}}}

  - rule: elbv2-geneve-port
    uses: [Vpc]
    write: {It: {Like: Targets, Properties: {Protocol: GENEVE}}}
    fails: The port must be 6081
    mended: {It: {Properties: {Port: 6081}}}

  - rule: elbv2-target-outside-vpc
    uses: [Vpc]
    write: {It: {Like: Targets, Properties: {Targets: [{Id: 10.9.0.5}]}}}
    fails: The Availability Zone is required for IP address '10.9.0.5'
    mended: {It: {Properties: {Targets: [{Id: 10.9.0.5, AvailabilityZone: all}, {Id: 10.0.0.5}]}}}

  - rule: elbv2-target-outside-vpc
    uses: [Vpc]
    write: {It: {Like: Targets, Properties: {Targets: [{Id: 192.0.2.1, AvailabilityZone: all}]}}}
    fails: is not in the VPC or in a private range
    mended: {It: {Properties: {Targets: null}}}

  - rule: elbv2-balancer-target-without-listener
    uses: [Vpc, A, B, Balancer, Targets, Listener]
    write:
      It:
        Like: Targets
        DependsOn: Listener
        Properties: {TargetType: alb, Protocol: TCP, Port: 443, Targets: [{Id: !Ref Balancer}]}
    fails: the target must have at least one listener
    mended: {It: {Properties: {Port: 80}}}

  - rule: elbv2-certificate-listener
    uses: [Vpc, A, B, Balancer, Targets, Listener]
    write:
      It:
        Type: AWS::ElasticLoadBalancingV2::ListenerCertificate
        Properties: {ListenerArn: !Ref Listener, Certificates: [{CertificateArn: "arn:aws:iam::000000000000:server-certificate/b"}]}
    fails: A certificate cannot be specified for HTTP listeners
    mended_given:
      Listener:
        Properties: {Protocol: HTTPS, Certificates: [{CertificateArn: "arn:aws:iam::000000000000:server-certificate/a"}]}

  - rule: elbv2-setting-of-other-protocol
    uses: [Vpc, A, B]
    given:
      Balancer: {Like: Balancer, Properties: {Type: network}}
      Targets: {Like: Targets, Properties: {Protocol: TCP}}
    write: {It: {Like: Listener, Properties: {Protocol: TCP, AlpnPolicy: [HTTP2Only]}}}
    fails: An ALPN policy cannot be specified
    mended: {It: {Properties: {AlpnPolicy: null}}}

  - rule: elbv2-condition-value
    uses: [Vpc, A, B, Balancer, Targets, Listener]
    write: {It: {Like: Rule, Properties: {Conditions: [{Field: path-pattern, Values: ["/a, /b"]}]}}}
    fails: contains a character that is not valid
    mended: {It: {Properties: {Conditions: [{Field: path-pattern, Values: [/a, /b]}]}}}

  - rule: elbv2-condition-without-values
    uses: [Vpc, A, B, Balancer, Targets, Listener]
    write: {It: {Like: Rule, Properties: {Conditions: [{Field: host-header, HostHeaderConfig: {Values: []}}]}}}
    fails: A condition value must be specified
    mended: {It: {Properties: {Conditions: [{Field: host-header, HostHeaderConfig: {Values: [a.example.com]}}]}}}
