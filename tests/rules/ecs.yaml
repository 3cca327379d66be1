# The Elastic Container Service.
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
  FarGroup:
    Type: AWS::EC2::SecurityGroup
    Properties: {GroupDescription: app, VpcId: !Ref Far}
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
  Template:
    Type: AWS::EC2::LaunchTemplate
    Properties: {LaunchTemplateData: {ImageId: ami-0123456789abcdef0, InstanceType: t3.micro}}
  Fleet:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      MinSize: 0
      MaxSize: 2
      VPCZoneIdentifier: [!Ref A]
      LaunchTemplate: {LaunchTemplateId: !Ref Template, Version: !GetAtt Template.LatestVersionNumber}
  Cluster:
    Type: AWS::ECS::Cluster
  Task:
    Type: AWS::ECS::TaskDefinition
    Properties:
      RequiresCompatibilities: [FARGATE]
      NetworkMode: awsvpc
      Cpu: 256
      Memory: 512
      ContainerDefinitions: [{Name: web, Image: nginx, PortMappings: [{Name: http, ContainerPort: 80}]}]
  Bridged:
    Type: AWS::ECS::TaskDefinition
    Properties: {Memory: 512, ContainerDefinitions: [{Name: web, Image: nginx}]}
  Service:
    Type: AWS::ECS::Service
    Properties:
      Cluster: !Ref Cluster
      TaskDefinition: !Ref Task
      LaunchType: FARGATE
      NetworkConfiguration: {AwsvpcConfiguration: {Subnets: [!Ref A]}}
  OnEc2:
    Type: AWS::ECS::Service
    Properties: {Cluster: !Ref Cluster, TaskDefinition: !Ref Bridged, LaunchType: EC2}
  Provider:
    Type: AWS::ECS::CapacityProvider
    Properties: {AutoScalingGroupProvider: {AutoScalingGroupArn: fleet}}
  Names:
    Type: AWS::ServiceDiscovery::Service
    Properties: {Name: web, NamespaceId: ns-0123456789abcdef, DnsConfig: {DnsRecords: [{Type: A, TTL: 60}]}}

rows:
  - rule: ecs-name
    write:
      It: {Like: Task, Properties: {Family: my.app}}
    fails: Family contains invalid characters
    mended:
      It: {Properties: {Family: my_app}}

  - rule: ecs-capacity-provider-name
    uses: [Vpc, A, Template, Fleet]
    write:
      It:
        Type: AWS::ECS::CapacityProvider
        Properties:
          Name: ecs-fleet
          AutoScalingGroupProvider: {AutoScalingGroupArn: !Ref Fleet}
    fails: The name cannot be prefixed with
    mended:
      It: {Properties: {Name: fleet}}

  - rule: ecs-termination-protection-needs-group
    uses: [Vpc, A, Template, Fleet]
    write:
      It:
        Type: AWS::ECS::CapacityProvider
        Properties:
          AutoScalingGroupProvider: {AutoScalingGroupArn: !Ref Fleet, ManagedTerminationProtection: ENABLED}
    fails: must have instance protection from scale in enabled
    mended_given:
      Fleet: {Properties: {NewInstancesProtectedFromScaleIn: true}}

  - rule: ecs-strategy-one-base
    write:
      It:
        Like: Cluster
        Properties:
          CapacityProviders: [FARGATE, FARGATE_SPOT]
          DefaultCapacityProviderStrategy: [{CapacityProvider: FARGATE, Base: 1}, {CapacityProvider: FARGATE_SPOT, Base: 1}]
    fails: multiple capacity providers with a base value
    mended:
      It:
        Properties:
          DefaultCapacityProviderStrategy: [{CapacityProvider: FARGATE, Base: 1}, {CapacityProvider: FARGATE_SPOT, Base: 0}]

  - rule: ecs-provider-not-in-cluster
    uses: [Cluster, Bridged]
    write:
      It:
        Like: OnEc2
        Properties:
          LaunchType: null
          CapacityProviderStrategy: [{CapacityProvider: fleet, Weight: 1}]
    fails: not associated with the cluster
    mended_given:
      Cluster: {Properties: {CapacityProviders: [fleet]}}

  - rule: ecs-exec-logging
    write:
      It: {Like: Cluster, Properties: {Configuration: {ExecuteCommandConfiguration: {Logging: OVERRIDE}}}}
    fails: when overriding the default log configuration
    mended:
      It: {Properties: {Configuration: {ExecuteCommandConfiguration: {Logging: DEFAULT}}}}

  - rule: ecs-cluster-in-use
    uses: [Cluster, Bridged]
    elsewhere:
      It: {Type: AWS::ECS::Service, Properties: {Cluster: "@{Cluster}", TaskDefinition: "@{Bridged}"}}
    write:
      Cluster: null
    fails: cannot be deleted while Services are active
    mended_elsewhere:
      It: null

  - rule: ecs-essential-container
    write:
      It: {Like: Task, Properties: {ContainerDefinitions: [{Name: web, Image: nginx, Essential: false}]}}
    fails: doesn't have any essential container
    mended:
      It:
        Properties:
          ContainerDefinitions: [{Name: web, Image: nginx, Essential: false}, {Name: side, Image: nginx}]

  - rule: ecs-container-name
    write:
      It:
        Like: Task
        Properties:
          ContainerDefinitions: [{Name: web, Image: nginx}, {Name: web, Image: nginx, Essential: false}]
    fails: Container names must be unique
    mended:
      It: {Properties: {ContainerDefinitions: [{Name: web, Image: nginx}, {Name: side, Image: nginx}]}}

  - rule: ecs-container-image
    write:
      It: {Like: Task, Properties: {ContainerDefinitions: [{Name: web, Image: "nginx:${TAG}"}]}}
    fails: Container.image contains invalid characters
    mended:
      It: {Properties: {ContainerDefinitions: [{Name: web, Image: "nginx:1.27"}]}}

  - rule: ecs-container-image
    write:
      It: {Like: Task, Properties: {ContainerDefinitions: [{Name: web, Image: ":latest"}]}}
    fails: repository should not be null or empty
    mended:
      It: {Properties: {ContainerDefinitions: [{Name: web, Image: "nginx:latest"}]}}

  - rule: ecs-container-health-check
    write:
      It:
        Like: Task
        Properties:
          ContainerDefinitions: [{Name: web, Image: nginx, HealthCheck: {Command: [CMD, "true"], StartPeriod: 600}}]
    fails: the maximum allowed value 300
    mended:
      It:
        Properties:
          ContainerDefinitions: [{Name: web, Image: nginx, HealthCheck: {Command: [CMD, "true"], StartPeriod: 300}}]

  - rule: ecs-awslogs-options
    write:
      It:
        Like: Bridged
        Properties:
          ContainerDefinitions: [{Name: web, Image: nginx, LogConfiguration: {LogDriver: awslogs}}]
    fails: "requires options: awslogs-region, awslogs-group"
    mended:
      It:
        Properties:
          ContainerDefinitions: [{Name: web, Image: nginx, LogConfiguration: {LogDriver: awslogs, Options: {awslogs-group: web, awslogs-region: us-east-1}}}]

  - rule: ecs-secrets-need-execution-role
    write:
      It:
        Like: Task
        Properties:
          ContainerDefinitions: [{Name: web, Image: nginx, Secrets: [{Name: KEY, ValueFrom: /app/key}]}]
    fails: also specify a value for 'executionRoleArn'
    mended:
      It: {Properties: {ExecutionRoleArn: "arn:aws:iam::111122223333:role/run"}}

  - rule: ecs-secret-name-taken
    write:
      It:
        Like: Task
        Properties:
          ExecutionRoleArn: "arn:aws:iam::111122223333:role/run"
          ContainerDefinitions: [{Name: web, Image: nginx, Secrets: [{Name: KEY, ValueFrom: key}], Environment: [{Name: KEY, Value: x}]}]
    fails: The secret name must be unique
    mended:
      It: {Properties: {ContainerDefinitions: [{Name: web, Image: nginx, Secrets: [{Name: KEY, ValueFrom: key}]}]}}

  - rule: ecs-secret-source
    write:
      It:
        Like: Task
        Properties:
          ExecutionRoleArn: "arn:aws:iam::111122223333:role/run"
          ContainerDefinitions: [{Name: web, Image: nginx, Secrets: [{Name: KEY, ValueFrom: "p@ss word"}]}]
    fails: specified for secret KEY is invalid
    mended:
      It: {Properties: {ContainerDefinitions: [{Name: web, Image: nginx, Secrets: [{Name: KEY, ValueFrom: /app/key}]}]}}

  - rule: ecs-ulimit-order
    write:
      It:
        Like: Task
        Properties:
          ContainerDefinitions: [{Name: web, Image: nginx, Ulimits: [{Name: nofile, SoftLimit: 9, HardLimit: 8}]}]
    fails: Soft limit exceeds hard limit
    mended:
      It:
        Properties:
          ContainerDefinitions: [{Name: web, Image: nginx, Ulimits: [{Name: nofile, SoftLimit: 8, HardLimit: 8}]}]

  - rule: ecs-container-memory
    write:
      It: {Like: Bridged, Properties: {Memory: null}}
    fails: At least one of 'memory' or 'memoryReservation'
    mended:
      It: {Properties: {ContainerDefinitions: [{Name: web, Image: nginx, MemoryReservation: 128}]}}

  - rule: ecs-container-memory
    write:
      It: {Like: Task, Properties: {ContainerDefinitions: [{Name: web, Image: nginx, Memory: 1024}]}}
    fails: is greater than for the task
    mended:
      It: {Properties: {Memory: 1 GB}}

  - rule: ecs-container-cpu
    write:
      It:
        Like: Task
        Properties:
          ContainerDefinitions: [{Name: web, Image: nginx, Cpu: 256}, {Name: side, Image: nginx, Cpu: 128}]
    fails: The sum of all container 'cpu' values
    mended:
      It: {Properties: {Cpu: 0.5 vCPU, Memory: 1024}}

  - rule: ecs-port-mapping
    write:
      It:
        Like: Task
        Properties:
          ContainerDefinitions: [{Name: web, Image: nginx, PortMappings: [{ContainerPort: 3000, HostPort: 80}]}]
    fails: host ports and container ports in port mappings must match
    mended:
      It: {Properties: {NetworkMode: bridge, RequiresCompatibilities: null}}

  - rule: ecs-host-port-taken
    write:
      It:
        Like: Task
        Properties:
          ContainerDefinitions: [{Name: web, Image: nginx, PortMappings: [{ContainerPort: 80}]}, {Name: side, Image: nginx, PortMappings: [{ContainerPort: 80}]}]
    fails: TCP host port '80' is mapped multiple times
    mended:
      It: {Properties: {NetworkMode: bridge, RequiresCompatibilities: null}}

  - rule: ecs-awsvpc-settings
    write:
      It:
        Like: Task
        Properties:
          ContainerDefinitions: [{Name: web, Image: nginx, Links: [side]}, {Name: side, Image: nginx}]
    fails: Links are not supported when networkMode=awsvpc
    mended:
      It: {Properties: {ContainerDefinitions: [{Name: web, Image: nginx, Links: []}, {Name: side, Image: nginx}]}}

  - rule: ecs-task-role
    write:
      It: {Like: Task, Properties: {TaskRoleArn: "arn:aws:iam::111122223333:policy/run"}}
    fails: Role is not valid
    mended:
      It: {Properties: {TaskRoleArn: "arn:aws:iam::111122223333:role/run"}}

  - rule: ecs-efs-volume
    write:
      It:
        Like: Task
        Properties:
          Volumes: [{Name: data, EFSVolumeConfiguration: {FilesystemId: fs-0123abcd, AuthorizationConfig: {IAM: ENABLED}}}]
    fails: requires TransitEncryption to be enabled
    mended:
      It:
        Properties:
          Volumes: [{Name: data, EFSVolumeConfiguration: {FilesystemId: fs-0123abcd, TransitEncryption: ENABLED, AuthorizationConfig: {IAM: ENABLED}}}]

  - rule: ecs-ephemeral-storage
    write:
      It: {Like: Task, Properties: {EphemeralStorage: {SizeInGiB: 20}}}
    fails: size should be at least 21
    mended:
      It: {Properties: {EphemeralStorage: {SizeInGiB: 21}}}

  - rule: ecs-fargate-network-mode
    write:
      It: {Like: Task, Properties: {NetworkMode: null}}
    fails: Fargate only supports network mode 'awsvpc'
    mended:
      It: {Properties: {NetworkMode: awsvpc}}

  - rule: ecs-fargate-size
    write:
      It: {Like: Task, Properties: {Cpu: 1024, Memory: 1024}}
    fails: No Fargate configuration exists for given values
    mended:
      It: {Properties: {Memory: 3072}}

  - rule: ecs-fargate-logging
    write:
      It:
        Like: Task
        Properties:
          ContainerDefinitions: [{Name: web, Image: nginx, LogConfiguration: {LogDriver: awslogs, Options: {awslogs-group: web, awslogs-region: us-east-1, awslogs-stream-prefix: web}}}]
    fails: execution role ARN to support log driver awslogs
    mended:
      It: {Properties: {ExecutionRoleArn: "arn:aws:iam::111122223333:role/run"}}

  - rule: ecs-fargate-image-needs-role
    write:
      It:
        Like: Task
        Properties:
          ContainerDefinitions: [{Name: web, Image: 111122223333.dkr.ecr.us-east-1.amazonaws.com/web}]
    fails: execution role ARN to support ECR images
    mended:
      It: {Properties: {ExecutionRoleArn: "arn:aws:iam::111122223333:role/run"}}

  - rule: ecs-fargate-unsupported
    write:
      It: {Like: Task, Properties: {Volumes: [{Name: data, Host: {SourcePath: /data}}]}}
    fails: do not support sourcePath
    mended:
      It: {Properties: {Volumes: [{Name: data, Host: {}}]}}

  - rule: ecs-unknown-volume
    write:
      It:
        Like: Task
        Properties:
          ContainerDefinitions: [{Name: web, Image: nginx, MountPoints: [{SourceVolume: data, ContainerPath: /data}]}]
    fails: Unknown volume 'data'
    mended:
      It: {Properties: {Volumes: [{Name: data}]}}

  - rule: ecs-unknown-container
    write:
      It:
        Like: Task
        Properties:
          ContainerDefinitions: [{Name: web, Image: nginx, DependsOn: [{ContainerName: side, Condition: START}]}]
    fails: because it does not exist
    mended:
      It:
        Properties:
          ContainerDefinitions: [{Name: web, Image: nginx, DependsOn: [{ContainerName: side, Condition: START}]}, {Name: side, Image: nginx}]

  - rule: ecs-dependency-condition
    write:
      It:
        Like: Task
        Properties:
          ContainerDefinitions: [{Name: web, Image: nginx, DependsOn: [{ContainerName: side, Condition: SUCCESS}]}, {Name: side, Image: nginx}]
    fails: cannot be an essential container
    mended:
      It:
        Properties:
          ContainerDefinitions: [{Name: web, Image: nginx, DependsOn: [{ContainerName: side, Condition: SUCCESS}]}, {Name: side, Image: nginx, Essential: false}]

  - rule: ecs-firelens-router
    write:
      It:
        Like: Task
        Properties:
          ContainerDefinitions: [{Name: web, Image: nginx, LogConfiguration: {LogDriver: awsfirelens}}]
    fails: a firelens configuration object must be configured
    mended:
      It:
        Properties:
          ContainerDefinitions: [{Name: web, Image: nginx, LogConfiguration: {LogDriver: awsfirelens}}, {Name: side, Image: nginx, FirelensConfiguration: {Type: fluentbit}}]

  - rule: ecs-task-not-for-fargate
    uses: [Cluster, Bridged]
    write:
      It: {Like: OnEc2, Properties: {LaunchType: FARGATE}}
    fails: does not support launch_type FARGATE
    mended:
      It: {Properties: {LaunchType: EC2}}

  - rule: ecs-network-configuration
    uses: [Vpc, A, Cluster, Task, Bridged]
    write:
      It: {Like: Service, Properties: {NetworkConfiguration: null}}
    fails: must be provided when networkMode 'awsvpc' is specified
    mended:
      It: {Properties: {TaskDefinition: !Ref Bridged, LaunchType: EC2}}

  - rule: ecs-subnets-and-groups
    uses: [Vpc, A, Cluster, Task, Far, FarGroup]
    write:
      It: {Like: Service, Properties: {NetworkConfiguration: {AwsvpcConfiguration: {SecurityGroups: [!Ref FarGroup]}}}}
    fails: must all belong to the same VPC
    mended:
      It: {Properties: {NetworkConfiguration: {AwsvpcConfiguration: {SecurityGroups: null}}}}

  - rule: ecs-public-address-on-ec2
    uses: [Vpc, A, Cluster, Task]
    write:
      It:
        Like: Service
        Properties:
          LaunchType: EC2
          NetworkConfiguration: {AwsvpcConfiguration: {AssignPublicIp: ENABLED}}
    fails: Assign public IP is not supported
    mended:
      It: {Properties: {LaunchType: FARGATE}}

  - rule: ecs-balanced-container
    uses: [Vpc, A, Cluster, Task, B, Balancer, Targets, Listener]
    write:
      It:
        Like: Service
        Properties:
          LoadBalancers: [{ContainerName: web, ContainerPort: 8080, TargetGroupArn: !Ref Targets}]
    fails: did not have a container port 8080 defined
    mended:
      It: {Properties: {LoadBalancers: [{ContainerName: web, ContainerPort: 80, TargetGroupArn: !Ref Targets}]}}

  - rule: ecs-target-type
    uses: [Vpc, A, Cluster, Task, B, Balancer, Listener]
    given:
      Targets: {Like: Targets, Properties: {TargetType: null}}
    write:
      It:
        Like: Service
        Properties:
          LoadBalancers: [{ContainerName: web, ContainerPort: 80, TargetGroupArn: !Ref Targets}]
    fails: incompatible with the awsvpc network mode
    mended_given:
      Targets: {Properties: {TargetType: ip}}

  - rule: ecs-target-group-without-balancer
    uses: [Vpc, A, Cluster, Task, B, Balancer, Targets]
    write:
      It:
        Like: Service
        Properties:
          LoadBalancers: [{ContainerName: web, ContainerPort: 80, TargetGroupArn: !Ref Targets}]
    fails: does not have an associated load balancer
    mended_given:
      Listener:
        Type: AWS::ElasticLoadBalancingV2::Listener
        Properties:
          LoadBalancerArn: !Ref Balancer
          Protocol: HTTP
          Port: 80
          DefaultActions: [{Type: forward, TargetGroupArn: !Ref Targets}]

  - rule: ecs-service-role
    uses: [Cluster, Bridged]
    given:
      Role:
        Type: AWS::IAM::Role
        Properties:
          AssumeRolePolicyDocument: {Statement: [{Effect: Allow, Principal: {Service: ecs-tasks.amazonaws.com}, Action: "sts:AssumeRole"}]}
    write:
      It:
        Like: OnEc2
        Properties:
          Role: !Ref Role
          TaskDefinition: web
          LoadBalancers: [{LoadBalancerName: web, ContainerName: web, ContainerPort: 80}]
    fails: Unable to assume role
    mended_given:
      Role:
        Properties:
          AssumeRolePolicyDocument: {Statement: [{Effect: Allow, Principal: {Service: ecs.amazonaws.com}, Action: "sts:AssumeRole"}]}

  - rule: ecs-service-role
    uses: [Vpc, A, Cluster, Task, B, Balancer, Targets, Listener]
    write:
      It:
        Like: Service
        Properties:
          Role: "arn:aws:iam::111122223333:role/run"
          LoadBalancers: [{ContainerName: web, ContainerPort: 80, TargetGroupArn: !Ref Targets}]
    fails: that require a service linked role
    mended:
      It: {Properties: {Role: null}}

  - rule: ecs-service-role
    uses: [Cluster]
    write:
      It:
        Like: OnEc2
        Properties:
          Role: "arn:aws:iam::111122223333:role/run"
          TaskDefinition: web
          LoadBalancers:
            - {ContainerName: web, ContainerPort: 80, TargetGroupArn: "arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/a/0123456789abcdef"}
            - {ContainerName: web, ContainerPort: 80, TargetGroupArn: "arn:aws:elasticloadbalancing:us-east-1:111122223333:targetgroup/b/0123456789abcdef"}
    fails: that require a service linked role
    mended:
      It: {Properties: {Role: null}}

  - rule: ecs-service-registry
    uses: [Cluster, Bridged]
    write:
      It:
        Like: OnEc2
        Properties:
          ServiceRegistries: [{RegistryArn: "arn:aws:servicediscovery:us-east-1:111122223333:service/srv-0123"}]
    fails: When specifying 'host' or 'bridge' for networkMode
    mended:
      It:
        Properties:
          ServiceRegistries: [{RegistryArn: "arn:aws:servicediscovery:us-east-1:111122223333:service/srv-0123", ContainerName: web, ContainerPort: 80}]

  - rule: ecs-service-connect-port
    uses: [Vpc, A, Cluster, Task]
    write:
      It:
        Like: Service
        Properties:
          ServiceConnectConfiguration: {Enabled: true, Namespace: app, Services: [{PortName: api}]}
    fails: does not refer to any named PortMapping
    mended:
      It: {Properties: {ServiceConnectConfiguration: {Enabled: true, Namespace: app, Services: [{PortName: http}]}}}

  - rule: ecs-service-connect-namespace
    uses: [Vpc, A, Cluster, Task]
    write:
      It: {Like: Service, Properties: {ServiceConnectConfiguration: {Enabled: true}}}
    fails: Namespace is missing
    mended_given:
      Cluster: {Properties: {ServiceConnectDefaults: {Namespace: app}}}

  - rule: ecs-circuit-breaker-controller
    uses: [Vpc, A, Cluster, Task, B, Balancer, Targets, Listener]
    write:
      It:
        Like: Service
        Properties:
          DeploymentController: {Type: CODE_DEPLOY}
          DeploymentConfiguration: {DeploymentCircuitBreaker: {Enable: true, Rollback: true}}
          LoadBalancers: [{ContainerName: web, ContainerPort: 80, TargetGroupArn: !Ref Targets}]
    fails: only supported with ECS deployment controller
    mended:
      It: {Properties: {DeploymentController: null}}

  - rule: ecs-exec-needs-task-role
    uses: [Vpc, A, Cluster, Task]
    write:
      It: {Like: Service, Properties: {EnableExecuteCommand: true}}
    fails: a valid taskRoleArn is not being used
    mended_given:
      Task: {Properties: {TaskRoleArn: "arn:aws:iam::111122223333:role/run"}}

  - rule: ecs-launch-type-or-strategy
    uses: [Vpc, A, Cluster, Task]
    write:
      It: {Like: Service, Properties: {CapacityProviderStrategy: [{CapacityProvider: FARGATE, Weight: 1}]}}
    fails: Specifying both a launch type and capacity provider strategy
    mended:
      It: {Properties: {LaunchType: null}}

  - rule: ecs-strategy-weight
    uses: [Vpc, A, Cluster, Task]
    write:
      It:
        Like: Service
        Properties:
          LaunchType: null
          CapacityProviderStrategy: [{CapacityProvider: FARGATE, Weight: 0}]
    fails: with a weight value greater than zero
    mended:
      It: {Properties: {CapacityProviderStrategy: [{CapacityProvider: FARGATE, Weight: 1}]}}

  - rule: ecs-launch-type-settings
    uses: [Vpc, A, Cluster, Task]
    write:
      It: {Like: Service, Properties: {PlacementStrategies: [{Type: random}]}}
    fails: Placement strategies are not supported with FARGATE
    mended:
      It: {Properties: {LaunchType: EC2}}

  - rule: ecs-daemon
    uses: [Cluster, Bridged]
    write:
      It: {Like: OnEc2, Properties: {SchedulingStrategy: DAEMON, DesiredCount: 1}}
    fails: does not support a desired count
    mended:
      It: {Properties: {DesiredCount: null}}

  - rule: ecs-deployment-percentages
    uses: [Vpc, A, Cluster, Task]
    write:
      It: {Like: Service, Properties: {DeploymentConfiguration: {MinimumHealthyPercent: 100, MaximumPercent: 100}}}
    fails: as this will block deployments
    mended:
      It: {Properties: {DeploymentConfiguration: {MinimumHealthyPercent: 0}}}

  - rule: ecs-task-definition-required
    uses: [Cluster]
    write:
      It: {Type: AWS::ECS::Service, Properties: {Cluster: !Ref Cluster}}
    fails: TaskDefinition can not be blank
    mended:
      It: {Properties: {DeploymentController: {Type: EXTERNAL}}}

  - rule: ecs-code-deploy-needs-balancer
    uses: [Vpc, A, Cluster, Task, B, Balancer, Targets, Listener]
    write:
      It: {Like: Service, Properties: {DeploymentController: {Type: CODE_DEPLOY}}}
    fails: requires an Application Load Balancer
    mended:
      It: {Properties: {LoadBalancers: [{ContainerName: web, ContainerPort: 80, TargetGroupArn: !Ref Targets}]}}

  - rule: ecs-code-deploy-update
    uses: [Vpc, A, B, Cluster, Task, Balancer, Targets, Listener]
    given:
      It:
        Like: Service
        DependsOn: Listener
        Properties:
          DeploymentController: {Type: CODE_DEPLOY}
          LoadBalancers: [{ContainerName: web, ContainerPort: 80, TargetGroupArn: !Ref Targets}]
    write:
      Task: {Properties: {Memory: 1024}}
    fails: Unable to update task definition on services with a CODE_DEPLOY deployment controller
    mended_given:
      It: {Properties: {DeploymentController: {Type: ECS}}}

  - rule: ecs-empty-text
    write: {It: {Like: Bridged, Properties: {ContainerDefinitions: [{Name: web, Image: nginx, WorkingDirectory: ""}]}}}
    fails: workingDirectory should be at least 1 characters long.
    mended: {It: {Properties: {ContainerDefinitions: [{Name: web, Image: nginx, WorkingDirectory: /app}]}}}

  - rule: ecs-variable-name
    write:
      It: {Like: Bridged, Properties: {ContainerDefinitions: [{Name: web, Image: nginx, Environment: [{Value: a}]}]}}
    fails: Environment variable name cannot be null or blank.
    mended: {It: {Properties: {ContainerDefinitions: [{Name: web, Image: nginx, Environment: [{Name: A, Value: ""}]}]}}}

  - rule: ecs-environment-files
    write:
      It:
        Like: Bridged
        Properties: {ContainerDefinitions: [{Name: web, Image: nginx, EnvironmentFiles: [{Type: s3, Value: "s3://config/a.env"}]}]}
    fails: Invalid arn syntax
    mended:
      It:
        Properties: {ContainerDefinitions: [{Name: web, Image: nginx, EnvironmentFiles: [{Type: s3, Value: "arn:aws:s3:::config/a.env"}]}]}

  - rule: ecs-secret-service
    write:
      It:
        Like: Bridged
        Properties: {ExecutionRoleArn: run, ContainerDefinitions: [{Name: web, Image: nginx, Secrets: [{Name: A, ValueFrom: "arn:aws:s3:::config/a"}]}]}
    fails: The ARN of a secret must be
    mended:
      It: {Properties: {ContainerDefinitions: [{Name: web, Image: nginx, Secrets: [{Name: A, ValueFrom: /config/a}]}]}}

  - rule: ecs-credentials-need-execution-role
    write:
      It:
        Like: Bridged
        Properties: {ContainerDefinitions: [{Name: web, Image: nginx, RepositoryCredentials: {CredentialsParameter: hub}}]}
    fails: specifying repository credentials
    mended: {It: {Properties: {ExecutionRoleArn: run}}}

  - rule: ecs-health-check-command
    write:
      It: {Like: Bridged, Properties: {ContainerDefinitions: [{Name: web, Image: nginx, HealthCheck: {Interval: 30}}]}}
    fails: You must specify a health check command
    mended:
      It: {Properties: {ContainerDefinitions: [{Name: web, Image: nginx, HealthCheck: {Command: [CMD, "true"]}}]}}

  - rule: ecs-log-options
    write:
      It:
        Like: Bridged
        Properties: {ContainerDefinitions: [{Name: web, Image: nginx, LogConfiguration: {LogDriver: awslogs, Options: {awslogs-group: web, awslogs-region: us-east-1, awslogs-create-group: false}}}]}
    fails: should only be set to 'true', else omit option.
    mended:
      It:
        Properties: {ContainerDefinitions: [{Name: web, Image: nginx, LogConfiguration: {LogDriver: awslogs, Options: {awslogs-group: web, awslogs-region: us-east-1, mode: non-blocking}}}]}

  - rule: ecs-log-options
    write:
      It:
        Like: Bridged
        Properties: {ContainerDefinitions: [{Name: web, Image: nginx, LogConfiguration: {LogDriver: awslogs, Options: {awslogs-group: "arn:aws:logs:us-east-1:000000000000:log-group:web:*", awslogs-region: us-east-1}}}]}
    fails: "'awslogs-group' contains invalid characters."
    mended: {It: {Properties: {ContainerDefinitions: [{Name: web, Image: nginx}]}}}

  - rule: ecs-log-options
    write:
      It:
        Like: Bridged
        Properties: {ContainerDefinitions: [{Name: web, Image: nginx, LogConfiguration: {LogDriver: cloudwatch}}]}
    fails: cloudwatch is not a valid log driver
    mended:
      It: {Properties: {ContainerDefinitions: [{Name: web, Image: nginx, LogConfiguration: {LogDriver: json-file}}]}}

  - rule: ecs-port-name
    write:
      It:
        Like: Bridged
        Properties: {ContainerDefinitions: [{Name: web, Image: nginx, PortMappings: [{Name: web, ContainerPort: 80}, {Name: web, ContainerPort: 81}]}]}
    fails: is used more than once
    mended: {It: {Properties: {ContainerDefinitions: [{Name: web, Image: nginx}]}}}

  - rule: ecs-container-numbers
    write: {It: {Like: Bridged, Properties: {ContainerDefinitions: [{Name: web, Image: nginx, Memory: 2}]}}}
    fails: Invalid 'memory' setting for container 'web'.
    mended: {It: {Properties: {ContainerDefinitions: [{Name: web, Image: nginx, Memory: 128}]}}}

  - rule: ecs-unknown-link
    write: {It: {Like: Bridged, Properties: {ContainerDefinitions: [{Name: web, Image: nginx, Links: ["db:db"]}]}}}
    fails: Linked container 'db' doesn't exist.
    mended:
      It: {Properties: {ContainerDefinitions: [{Name: web, Image: nginx, Links: ["db:db"]}, {Name: db, Image: redis}]}}

  - rule: ecs-dependency-cycle
    write:
      It:
        Like: Bridged
        Properties: {ContainerDefinitions: [{Name: web, Image: nginx, Links: [db]}, {Name: db, Image: redis, Links: [web]}]}
    fails: Container links should not have a cycle
    mended:
      It: {Properties: {ContainerDefinitions: [{Name: web, Image: nginx, Links: [db]}, {Name: db, Image: redis}]}}

  - rule: ecs-volume-name
    write: {It: {Like: Bridged, Properties: {Volumes: [{Name: docker.sock}]}}}
    fails: Volume.name contains invalid characters.
    mended: {It: {Properties: {Volumes: [{Name: docker-sock}]}}}

  - rule: ecs-firelens-settings
    write:
      It:
        Like: Bridged
        Properties: {ContainerDefinitions: [{Name: logs, Image: bit, FirelensConfiguration: {Type: fluentbit}}]}
    fails: at least one container has to be configured with the awsfirelens
    mended:
      It:
        Properties: {ContainerDefinitions: [{Name: logs, Image: bit, FirelensConfiguration: {Type: fluentbit}}, {Name: web, Image: nginx, LogConfiguration: {LogDriver: awsfirelens}}]}

  - rule: ecs-proxy-configuration
    write: {It: {Like: Task, Properties: {ProxyConfiguration: {Type: APPMESH, ContainerName: envoy}}}}
    fails: The proxy container 'envoy' does not exist
    mended: {It: {Properties: {ProxyConfiguration: null}}}

  - rule: ecs-awsvpc-settings
    write:
      It: {Like: Task, Properties: {ContainerDefinitions: [{Name: web, Image: nginx, DnsSearchDomains: [local]}]}}
    fails: DNS search domains are not supported
    mended: {It: {Properties: {ContainerDefinitions: [{Name: web, Image: nginx}]}}}

  - rule: ecs-task-size
    write: {It: {Like: Bridged, Properties: {Memory: 512MB}}}
    fails: Invalid 'memory' setting for task.
    mended: {It: {Properties: {Memory: 0.5 GB}}}

  - rule: ecs-task-size
    write: {It: {Like: Bridged, Properties: {Cpu: 2}}}
    fails: Invalid 'cpu' setting for task.
    mended: {It: {Properties: {Cpu: 2 vCPU}}}

  - rule: ecs-efs-ids
    write:
      It: {Like: Bridged, Properties: {Volumes: [{Name: data, EFSVolumeConfiguration: {FilesystemId: fsap-0123abcd}}]}}
    fails: Invalid EFS file system id
    mended: {It: {Properties: {Volumes: [{Name: data, EFSVolumeConfiguration: {FilesystemId: fs-0123abcd}}]}}}

  - rule: ecs-fargate-limits
    write: {It: {Like: Task, Properties: {ContainerDefinitions: [{Name: web, Image: nginx, StopTimeout: 300}]}}}
    fails: must have a container stop timeout of less than 120 seconds
    mended: {It: {Properties: {ContainerDefinitions: [{Name: web, Image: nginx, StopTimeout: 120}]}}}

  - rule: ecs-fargate-limits
    write: {It: {Like: Task, Properties: {PidMode: host}}}
    fails: do not support pidMode
    mended: {It: {Properties: {PidMode: task}}}

  - rule: ecs-fargate-limits
    write: {It: {Like: Task, Properties: {RuntimePlatform: {OperatingSystemFamily: WINDOWS_SERVER_2022_CORE}}}}
    fails: No Fargate configuration exists
    mended: {It: {Properties: {Cpu: 1024, Memory: 2048}}}

  - rule: ecs-storage-needs-fargate
    write: {It: {Like: Bridged, Properties: {RequiresCompatibilities: [EC2], EphemeralStorage: {SizeInGiB: 30}}}}
    fails: do not support ephemeralStorage
    mended: {It: {Properties: {EphemeralStorage: null}}}

  - rule: ecs-task-not-for-fargate
    uses: [Cluster, Bridged]
    write:
      It:
        Like: OnEc2
        Properties: {LaunchType: null, CapacityProviderStrategy: [{CapacityProvider: FARGATE_SPOT, Weight: 1}]}
    fails: does not support launch_type FARGATE
    mended: {It: {Properties: {CapacityProviderStrategy: null}}}

  - rule: ecs-task-definition-arn
    uses: [Cluster, Bridged]
    write: {It: {Like: OnEc2, Properties: {TaskDefinition: "arn:aws:ecs:us-east-1:000000000000:task/web/0123"}}}
    fails: TaskDefinition not found.
    mended: {It: {Properties: {TaskDefinition: web}}}

  - rule: ecs-balancer-entry
    uses: [Cluster, Bridged]
    write:
      It:
        Like: OnEc2
        Properties: {TaskDefinition: web, LoadBalancers: [{ContainerName: web, ContainerPort: 80, LoadBalancerName: web, TargetGroupArn: "arn:aws:elasticloadbalancing:us-east-1:000000000000:targetgroup/web/01"}]}
    fails: loadBalancerName and targetGroupArn cannot both be specified
    mended: {It: {Properties: {LoadBalancers: [{ContainerName: web, ContainerPort: 80, LoadBalancerName: web}]}}}

  - rule: ecs-balancer-entry
    uses: [Vpc, A, B, Balancer, Cluster]
    write:
      It:
        Like: OnEc2
        Properties: {TaskDefinition: web, LoadBalancers: [{ContainerName: web, ContainerPort: 80, TargetGroupArn: !Ref Balancer}]}
    fails: Unable to assume role and validate the specified targetGroupArn
    mended: {It: {Properties: {LoadBalancers: null}}}

  - rule: ecs-shifting-needs-alternate
    uses: [Vpc, A, B, Balancer, Targets, Listener, Cluster, Task]
    write:
      It:
        Like: Service
        Properties: {DeploymentConfiguration: {Strategy: BLUE_GREEN}, LoadBalancers: [{ContainerName: web, ContainerPort: 80, TargetGroupArn: !Ref Targets}]}
    fails: advancedConfiguration field is required
    mended: {It: {Properties: {DeploymentConfiguration: {Strategy: ROLLING}}}}

  - rule: ecs-placement
    uses: [Cluster, Bridged]
    write: {It: {Like: OnEc2, Properties: {PlacementStrategies: [{Type: binpack, Field: instanceId}]}}}
    fails: binpack
    mended: {It: {Properties: {PlacementStrategies: [{Type: binpack, Field: MEMORY}]}}}

  - rule: ecs-placement
    uses: [Cluster, Bridged]
    write: {It: {Like: OnEc2, Properties: {PlacementConstraints: [{Type: memberOf}]}}}
    fails: requires an expression
    mended: {It: {Properties: {PlacementConstraints: [{Type: distinctInstance}]}}}

  - rule: ecs-strategy-mixes-providers
    uses: [Vpc, A, Task, Provider]
    write:
      It:
        Like: Service
        Properties: {Cluster: main, LaunchType: null, CapacityProviderStrategy: [{CapacityProvider: FARGATE, Weight: 1}, {CapacityProvider: !Ref Provider}]}
    fails: cannot contain a mix of capacity providers
    mended: {It: {Properties: {CapacityProviderStrategy: [{CapacityProvider: FARGATE, Weight: 1}]}}}

  - rule: ecs-external-controller
    uses: [Cluster, Bridged]
    write: {It: {Like: OnEc2, Properties: {LaunchType: null, DeploymentController: {Type: EXTERNAL}}}}
    fails: TaskDefinition must be blank
    mended: {It: {Properties: {TaskDefinition: null}}}

  - rule: ecs-volume-configuration
    uses: [Cluster, Bridged]
    write:
      It:
        Like: OnEc2
        Properties: {VolumeConfigurations: [{Name: data, ManagedEBSVolume: {RoleArn: "arn:aws:iam::000000000000:role/disks", SizeInGiB: 8}}]}
    fails: no matching configuredAtLaunch volume
    mended_given: {Bridged: {Properties: {Volumes: [{Name: data, ConfiguredAtLaunch: true}]}}}

  - rule: ecs-registry-arn
    uses: [Vpc, A, Cluster, Task, Names]
    write: {It: {Like: Service, Properties: {ServiceRegistries: [{RegistryArn: !Ref Names}]}}}
    fails: Invalid service registry ARN
    mended: {It: {Properties: {ServiceRegistries: [{RegistryArn: !GetAtt Names.Arn}]}}}

  - rule: ecs-registry-records
    uses: [Vpc, A, Cluster, Task, Names]
    write:
      It:
        Like: Service
        Properties: {ServiceRegistries: [{RegistryArn: !GetAtt Names.Arn, ContainerName: web, ContainerPort: 80}]}
    fails: do not require a value for 'containerPort'
    mended_given: {Names: {Properties: {DnsConfig: {DnsRecords: [{Type: SRV, TTL: 60}]}}}}

  - rule: ecs-registry-records
    uses: [Vpc, A, Cluster, Task]
    given: {Names: {Like: Names, Properties: {DnsConfig: {DnsRecords: [{Type: SRV, TTL: 60}]}}}}
    write: {It: {Like: Service, Properties: {ServiceRegistries: [{RegistryArn: !GetAtt Names.Arn}]}}}
    fails: Specify a value for either 'port' or
    mended: {It: {Properties: {ServiceRegistries: [{RegistryArn: !GetAtt Names.Arn, Port: 80}]}}}

  - rule: ecs-registry-container
    uses: [Vpc, A, Cluster, Task]
    write:
      It:
        Like: Service
        Properties: {ServiceRegistries: [{RegistryArn: "arn:aws:servicediscovery:us-east-1:000000000000:service/srv-01", ContainerName: app}]}
    fails: The container app does not exist
    mended: {It: {Properties: {ServiceRegistries: null}}}

  - rule: ecs-service-connect-entries
    uses: [Vpc, A, Cluster, Task]
    write:
      It:
        Like: Service
        Properties: {ServiceConnectConfiguration: {Enabled: true, Namespace: local, Services: [{PortName: http, ClientAliases: [{Port: 80}, {Port: 81}]}]}}
    fails: clientAliases can have at most 1 items.
    mended: {It: {Properties: {ServiceConnectConfiguration: {Services: [{PortName: http}]}}}}

  - rule: ecs-group-has-provider
    uses: [Vpc, A, Template, Fleet]
    given: {First: {Like: Provider, Properties: {AutoScalingGroupProvider: {AutoScalingGroupArn: !Ref Fleet}}}}
    write: {It: {Like: Provider, Properties: {AutoScalingGroupProvider: {AutoScalingGroupArn: !Ref Fleet}}}}
    fails: is already being used by another capacity provider
    mended: {It: {Properties: {AutoScalingGroupProvider: {AutoScalingGroupArn: other}}}}

  - rule: ecs-managed-scaling
    write:
      It:
        Like: Provider
        Properties: {AutoScalingGroupProvider: {ManagedScaling: {MinimumScalingStepSize: 5, MaximumScalingStepSize: 2}}}
    fails: minimum scaling step size
    mended: {It: {Properties: {AutoScalingGroupProvider: {ManagedScaling: {MaximumScalingStepSize: 5}}}}}
