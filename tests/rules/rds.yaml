shared:
  Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16}}
  A: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref Vpc, CidrBlock: 10.0.0.0/24, AvailabilityZone: us-east-1a}}
  B: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref Vpc, CidrBlock: 10.0.1.0/24, AvailabilityZone: us-east-1b}}
  Firewall: {Type: AWS::EC2::SecurityGroup, Properties: {VpcId: !Ref Vpc, GroupDescription: data}}
  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
  Subnets: {Type: AWS::RDS::DBSubnetGroup, Properties: {DBSubnetGroupDescription: data, SubnetIds: [!Ref A, !Ref B]}}
  Db:
    Type: AWS::RDS::DBInstance
    DeletionPolicy: Delete
    Properties: {Engine: postgres, DBInstanceClass: db.t3.micro, AllocatedStorage: "20", MasterUsername: keeper, MasterUserPassword: long-enough}
  Cluster:
    Type: AWS::RDS::DBCluster
    DeletionPolicy: Delete
    Properties: {Engine: aurora-postgresql, EngineVersion: "16.8", MasterUsername: keeper, ManageMasterUserPassword: true}
  Member:
    Type: AWS::RDS::DBInstance
    Properties: {Engine: aurora-postgresql, DBInstanceClass: db.t3.medium, DBClusterIdentifier: !Ref Cluster}
  Replica: {Type: AWS::RDS::DBInstance, Properties: {DBInstanceClass: db.t3.micro, SourceDBInstanceIdentifier: !Ref Db}}
  Settings: {Type: AWS::RDS::DBParameterGroup, Properties: {Description: data, Family: postgres16}}
  Options: {Type: AWS::RDS::OptionGroup, Properties: {EngineName: mysql, MajorEngineVersion: "8.4", OptionGroupDescription: data}}
  Proxy:
    Type: AWS::RDS::DBProxy
    Properties: {DBProxyName: data, EngineFamily: MYSQL, RoleArn: "arn:aws:iam::000000000000:role/proxy", VpcSubnetIds: [subnet-0123abcd, subnet-4567abcd]}
  Events: {Type: AWS::RDS::EventSubscription, Properties: {SnsTopicArn: "arn:aws:sns:us-east-1:000000000000:events"}}

rows:
  - rule: rds-engine
    write: {It: {Like: Db, Properties: {Engine: postgresql}}}
    fails: Invalid DB engine
    mended: {It: {Properties: {Engine: Postgres}}}

  - rule: rds-retired-version
    write: {It: {Like: Db, Properties: {EngineVersion: "14.5"}}}
    fails: Cannot find version 14.5 for postgres
    mended: {It: {Properties: {EngineVersion: "14"}}}

  - rule: rds-retired-version
    write: {It: {Like: Cluster, Properties: {Engine: aurora-mysql, EngineVersion: 8.0.mysql_aurora.3.02.0}}}
    fails: Cannot find version
    mended: {It: {Properties: {EngineVersion: 8.0.mysql_aurora.3.10.0}}}

  - rule: rds-instance-class
    write: {It: {Like: Db, Properties: {DBInstanceClass: db.t2.micro}}}
    fails: RDS does not support creating a DB instance with the following combination
    mended: {It: {Properties: {DBInstanceClass: db.t4g.micro}}}

  - rule: rds-instance-class
    uses: [Cluster]
    write: {It: {Like: Member, Properties: {DBInstanceClass: db.t3.small}}}
    fails: DBInstanceClass=db.t3.small, Engine=aurora-postgresql
    mended: {It: {Properties: {DBInstanceClass: db.r6g.large}}}

  - rule: rds-downgrade
    given: {It: {Like: Db, Properties: {EngineVersion: "16.10"}}}
    write: {It: {Properties: {EngineVersion: "16.9"}}}
    fails: Cannot upgrade postgres from 16.10 to 16.9
    mended: {It: {Properties: {EngineVersion: "16"}}}

  - rule: rds-major-upgrade
    given: {It: {Like: Db, Properties: {EngineVersion: "16"}}}
    write: {It: {Properties: {EngineVersion: "17.4"}}}
    fails: AllowMajorVersionUpgrade flag must be present
    mended: {It: {Properties: {AllowMajorVersionUpgrade: true}}}

  - rule: rds-database-name
    write: {It: {Like: Db, Properties: {DBName: my-db}}}
    fails: DBName must begin with a letter and contain only alphanumeric characters
    mended: {It: {Properties: {DBName: my_db}}}

  - rule: rds-master-user-required
    write: {It: {Like: Db, Properties: {MasterUserPassword: null}}}
    fails: MasterUserPassword must be provided
    mended: {It: {Properties: {DBSnapshotIdentifier: earlier}}}

  - rule: rds-master-username
    write: {It: {Like: Db, Properties: {Engine: mysql, MasterUsername: "@{33*a}"}}}
    fails: Invalid master user name
    mended: {It: {Properties: {MasterUsername: db_user}}}

  - rule: rds-reserved-username
    write: {It: {Like: Db, Properties: {MasterUsername: admin}}}
    fails: is a reserved word used by the engine
    mended: {It: {Properties: {Engine: mysql}}}

  - rule: rds-password
    write: {It: {Like: Db, Properties: {MasterUserPassword: long@enough}}}
    fails: Only printable ASCII characters besides
    mended: {It: {Properties: {MasterUserPassword: long!enough}}}

  - rule: rds-password-beside-managed
    write: {It: {Like: Db, Properties: {ManageMasterUserPassword: true}}}
    fails: are mutually exclusive
    mended: {It: {Properties: {MasterUserPassword: null}}}

  - rule: rds-aurora-instance-needs-cluster
    uses: [Cluster]
    write:
      It:
        Like: Member
        Properties: {DBClusterIdentifier: null, MasterUsername: keeper, ManageMasterUserPassword: true}
    fails: must be created in a DB cluster
    mended:
      It: {Properties: {DBClusterIdentifier: !Ref Cluster, MasterUsername: null, ManageMasterUserPassword: null}}

  - rule: rds-setting-of-cluster
    uses: [Cluster]
    write: {It: {Like: Member, Properties: {BackupRetentionPeriod: 7}}}
    fails: Set backup retention period for the DB Cluster
    mended: {It: {Properties: {BackupRetentionPeriod: null}}}

  - rule: rds-instance-matches-cluster
    uses: [Cluster]
    write: {It: {Like: Member, Properties: {EngineVersion: "16.9"}}}
    fails: does not match the engine version of your DB cluster
    mended: {It: {Properties: {EngineVersion: "16"}}}

  - rule: rds-serverless-instance-needs-capacity
    uses: [Cluster]
    write: {It: {Like: Member, Properties: {DBInstanceClass: db.serverless}}}
    fails: Set the Serverless v2 scaling configuration
    mended_given: {Cluster: {Properties: {ServerlessV2ScalingConfiguration: {MinCapacity: 0, MaxCapacity: 2}}}}

  - rule: rds-serverless-capacity
    write: {It: {Like: Cluster, Properties: {ServerlessV2ScalingConfiguration: {MinCapacity: 4, MaxCapacity: 2}}}}
    fails: minimum capacity must be less than
    mended: {It: {Properties: {ServerlessV2ScalingConfiguration: {MinCapacity: 0.5}}}}

  - rule: rds-serverless-v1-scaling
    write: {It: {Like: Cluster, Properties: {ScalingConfiguration: {MinCapacity: 2}}}}
    fails: only specify scaling configuration
    mended: {It: {Properties: {ScalingConfiguration: null}}}

  - rule: rds-aurora-cluster-settings
    write: {It: {Like: Cluster, Properties: {StorageType: gp3}}}
    fails: You can't use the gp3 storage type
    mended: {It: {Properties: {StorageType: aurora-iopt1}}}

  - rule: rds-multi-az-cluster-settings
    write: {It: {Like: Cluster, Properties: {Engine: postgres}}}
    fails: DBClusterInstanceClass is required
    mended:
      It: {Properties: {DBClusterInstanceClass: db.m6gd.large, AllocatedStorage: 100, StorageType: io1, Iops: 3000}}

  - rule: rds-backtrack
    write: {It: {Like: Cluster, Properties: {BacktrackWindow: 60}}}
    fails: Backtrack is not enabled
    mended: {It: {Properties: {BacktrackWindow: 0}}}

  - rule: rds-replica-needs-backups
    given: {Db: {Like: Db, Properties: {BackupRetentionPeriod: 0}}}
    write: {It: {Like: Replica}}
    fails: Automated backups are not enabled
    mended_given: {Db: {Properties: {BackupRetentionPeriod: 1}}}

  - rule: rds-storage-size
    write: {It: {Like: Db, Properties: {StorageType: gp3, AllocatedStorage: "10"}}}
    fails: "storage type gp3: 10"
    mended: {It: {Properties: {StorageType: gp2}}}

  - rule: rds-storage-cannot-shrink
    given: {It: {Like: Db, Properties: {AllocatedStorage: "50"}}}
    write: {It: {Properties: {AllocatedStorage: "30"}}}
    fails: Invalid storage size for engine name postgres
    mended: {It: {Properties: {AllocatedStorage: "60"}}}

  - rule: rds-storage-maximum
    write: {It: {Like: Db, Properties: {MaxAllocatedStorage: 20}}}
    fails: Max storage size must be greater
    mended: {It: {Properties: {MaxAllocatedStorage: 100}}}

  - rule: rds-iops
    write: {It: {Like: Db, Properties: {StorageType: io1, AllocatedStorage: "100"}}}
    fails: requires iops to be specified
    mended: {It: {Properties: {Iops: 1000}}}

  - rule: rds-gp3-performance
    write: {It: {Like: Db, Properties: {StorageType: gp3, Iops: 12000}}}
    fails: a storage size less than 400
    mended: {It: {Properties: {AllocatedStorage: "400"}}}

  - rule: rds-magnetic-storage
    write: {It: {Like: Db, Properties: {StorageType: standard}}}
    fails: magnetic storage is deprecated
    mended: {It: {Properties: {StorageType: gp3}}}

  - rule: rds-key-needs-encryption
    write: {It: {Like: Db, Properties: {KmsKeyId: alias/mine}}}
    fails: storage encryption is not enabled
    mended: {It: {Properties: {StorageEncrypted: true}}}

  - rule: rds-windows
    write:
      It:
        Like: Db
        Properties: {PreferredBackupWindow: "03:00-04:00", PreferredMaintenanceWindow: "Sun:03:30-Sun:04:30"}
    fails: must not overlap
    mended: {It: {Properties: {PreferredBackupWindow: "23:30-03:30"}}}

  - rule: rds-windows
    write: {It: {Like: Db, Properties: {PreferredMaintenanceWindow: "03:00-04:00"}}}
    fails: Invalid maintenance window format
    mended: {It: {Properties: {PreferredMaintenanceWindow: "sun:23:45-mon:00:15"}}}

  - rule: rds-backup-retention
    write: {It: {Like: Db, Properties: {BackupRetentionPeriod: 90}}}
    fails: must be between 0 and 35
    mended: {It: {Properties: {BackupRetentionPeriod: 35}}}

  - rule: rds-port
    write: {It: {Like: Db, Properties: {Port: "80"}}}
    fails: Invalid endpoint port 80
    mended: {It: {Properties: {Port: "5432"}}}

  - rule: rds-zone-of-multi-az
    write: {It: {Like: Db, Properties: {MultiAZ: true, AvailabilityZone: us-east-1a}}}
    fails: not valid for Multi-AZ instances
    mended: {It: {Properties: {MultiAZ: false}}}

  - rule: rds-monitoring
    write: {It: {Like: Db, Properties: {MonitoringInterval: 60}}}
    fails: A MonitoringRoleARN value is required
    mended: {It: {Properties: {MonitoringInterval: 0}}}

  - rule: rds-monitoring-role
    uses: [Role]
    write: {It: {Like: Db, Properties: {MonitoringInterval: 60, MonitoringRoleArn: !GetAtt Role.Arn}}}
    fails: ENHANCED_MONITORING
    mended_given: {Role: {Properties: {AssumeRolePolicyDocument: {Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: monitoring.rds.amazonaws.com}}]}}}}

  - rule: rds-performance-insights
    write: {It: {Like: Db, Properties: {EnablePerformanceInsights: true, PerformanceInsightsRetentionPeriod: 30}}}
    fails: Invalid Performance Insights retention period
    mended: {It: {Properties: {PerformanceInsightsRetentionPeriod: 31}}}

  - rule: rds-log-exports
    write: {It: {Like: Db, Properties: {EnableCloudwatchLogsExports: [error]}}}
    fails: You cannot use the log types 'error'
    mended: {It: {Properties: {Engine: mysql}}}

  - rule: rds-license-model
    write: {It: {Like: Db, Properties: {LicenseModel: general-public-license}}}
    fails: Invalid license model
    mended: {It: {Properties: {Engine: mariadb}}}

  - rule: rds-setting-of-other-engine
    write: {It: {Like: Db, Properties: {Timezone: UTC}}}
    fails: You can't specify a time zone
    mended: {It: {Properties: {Engine: sqlserver-ex}}}

  - rule: rds-deletion-protection
    given: {It: {Like: Db, Properties: {DeletionProtection: true}}}
    write: {It: null}
    fails: Cannot delete protected DB Instance
    mended_given: {It: {Properties: {DeletionProtection: false}}}

  - rule: rds-parameter-group-family
    write: {It: {Like: Settings, Properties: {Family: postgres16.4}}}
    fails: is not a valid parameter group family
    mended: {It: {Properties: {Family: aurora-mysql8.0}}}

  - rule: rds-parameter-group-matches-engine
    uses: [Settings]
    write: {It: {Like: Db, Properties: {EngineVersion: "17.4", DBParameterGroupName: !Ref Settings}}}
    fails: Please use a Parameter Group with DBParameterGroupFamily postgres17
    mended: {It: {Properties: {DBParameterGroupName: default.postgres17}}}

  - rule: rds-option-group-matches-engine
    uses: [Options]
    write: {It: {Like: Db, Properties: {Engine: mysql, EngineVersion: 8.0.42, OptionGroupName: !Ref Options}}}
    fails: and your DB instance is mysql 8.0
    mended: {It: {Properties: {EngineVersion: 8.4.5}}}

  - rule: rds-group-description
    write: {It: {Like: Settings, Properties: {Description: data – new}}}
    fails: non-printable control characters
    mended: {It: {Properties: {Description: data - new}}}

  - rule: rds-group-in-use
    elsewhere: {Db: {Like: Db, Properties: {DBParameterGroupName: "@{It}"}}}
    given: {It: {Like: Settings}}
    write: {It: null}
    fails: is still using it
    mended_elsewhere: {Db: {Properties: {DBParameterGroupName: null}}}

  - rule: rds-subnet-group-name
    uses: [Vpc, A, B]
    write: {It: {Like: Subnets, Properties: {DBSubnetGroupName: default}}}
    fails: default is reserved
    mended: {It: {Properties: {DBSubnetGroupName: mine}}}

  - rule: rds-subnets-of-one-vpc
    uses: [Vpc, A, B]
    write: {It: {Like: Subnets, Properties: {SubnetIds: ["subnet-0123abcd,subnet-4567abcd"]}}}
    fails: Some input subnets
    mended: {It: {Properties: {SubnetIds: [subnet-0123abcd, subnet-4567abcd]}}}

  - rule: rds-subnets-in-two-zones
    uses: [Vpc, A]
    given: {B: {Like: B, Properties: {AvailabilityZone: us-east-1a}}}
    write: {It: {Like: Subnets}}
    fails: to cover at least 2 AZs
    mended_given: {B: {Properties: {AvailabilityZone: us-east-1b}}}

  - rule: rds-zone-of-subnet-group
    uses: [Vpc, A, B, Subnets]
    write: {It: {Like: Db, Properties: {DBSubnetGroupName: !Ref Subnets, AvailabilityZone: us-east-1c}}}
    fails: requested availability zone us-east-1c
    mended: {It: {Properties: {AvailabilityZone: us-east-1b}}}

  - rule: rds-security-group-of-other-vpc
    uses: [Vpc, A, B, Subnets, Firewall]
    write: {It: {Like: Db, Properties: {VPCSecurityGroups: [!Ref Firewall]}}}
    fails: are in different VPCs
    mended: {It: {Properties: {DBSubnetGroupName: !Ref Subnets}}}

  - rule: rds-classic-security-groups
    write: {It: {Like: Db, Properties: {DBSecurityGroups: [sg-0123abcd]}}}
    fails: DBSecurityGroup not found
    mended: {It: {Properties: {DBSecurityGroups: null, VPCSecurityGroups: [sg-0123abcd]}}}

  - rule: rds-public-access
    uses: [Vpc, A, B, Subnets]
    write: {It: {Like: Db, Properties: {DBSubnetGroupName: !Ref Subnets, PubliclyAccessible: true}}}
    fails: has no internet gateway attached
    mended_given: {Vpc: {Properties: {EnableDnsHostnames: true}}, Gateway: {Type: AWS::EC2::InternetGateway}, Attachment: {Type: AWS::EC2::VPCGatewayAttachment, Properties: {VpcId: !Ref Vpc, InternetGatewayId: !Ref Gateway}}}

  # An attachment that is made beside the instance may come first.
  - rule: rds-public-access
    uses: [Vpc, A, B, Subnets]
    given: {Vpc: {Properties: {EnableDnsHostnames: true}}}
    write: {It: {Like: Db, Properties: {DBSubnetGroupName: !Ref Subnets, PubliclyAccessible: true}}}
    fails: has no internet gateway attached
    mended: {Gateway: {Type: AWS::EC2::InternetGateway}, Attachment: {Type: AWS::EC2::VPCGatewayAttachment, Properties: {VpcId: !Ref Vpc, InternetGatewayId: !Ref Gateway}}}

  - rule: rds-proxy-iam-needs-tls
    write: {It: {Like: Proxy, Properties: {Auth: [{IAMAuth: REQUIRED}]}}}
    fails: Must enable TLS
    mended: {It: {Properties: {RequireTLS: true}}}

  - rule: rds-proxy-idle-timeout
    write: {It: {Like: Proxy, Properties: {IdleClientTimeout: 86400}}}
    fails: Invalid IdleClientTimeout
    mended: {It: {Properties: {IdleClientTimeout: 1800}}}

  - rule: rds-event-sources-need-type
    write: {It: {Like: Events, Properties: {SourceIds: [data]}}}
    fails: SourceId must also be null
    mended: {It: {Properties: {SourceType: db-instance}}}

  - rule: rds-parameter-of-other-engine
    write: {It: {Like: Settings, Properties: {Parameters: {character_set_server: utf8}}}}
    fails: Unsupported DB Parameter
    mended: {It: {Properties: {Family: mysql8.0}}}

  - rule: rds-group-of-other-kind
    given: {Settings: {Like: Settings, Properties: {Family: aurora-postgresql16}}}
    write: {It: {Like: Cluster, Properties: {DBClusterParameterGroupName: !Ref Settings}}}
    fails: not found
    mended: {It: {Properties: {DBClusterParameterGroupName: null}}}

  - rule: rds-group-of-other-kind
    uses: [Vpc, A, B, Subnets]
    write: {It: {Like: Db, Properties: {DBSubnetGroupName: !Ref A}}}
    fails: DBSubnetGroup subnet-
    mended: {It: {Properties: {DBSubnetGroupName: !Ref Subnets}}}

  - rule: rds-security-group-ids
    given: {Plain: {Type: AWS::EC2::SecurityGroup, Properties: {GroupDescription: data}}}
    write: {It: {Like: Db, Properties: {VPCSecurityGroups: [!Ref Plain]}}}
    fails: Invalid security group , groupId=
    mended: {It: {Properties: {VPCSecurityGroups: [!GetAtt Plain.GroupId]}}}

  - rule: rds-zones
    write: {It: {Like: Db, Properties: {AvailabilityZone: eu-west-1a}}}
    fails: eu-west-1a is not a valid availability zone.
    mended: {It: {Properties: {AvailabilityZone: us-east-1a}}}

  - rule: rds-zones
    write: {It: {Like: Cluster, Properties: {AvailabilityZones: !GetAZs ""}}}
    fails: more than 3 availability zones
    mended: {It: {Properties: {AvailabilityZones: [us-east-1a, us-east-1b]}}}

  - rule: rds-dual-stack-subnets
    uses: [Vpc, A, B, Subnets]
    write: {It: {Like: Db, Properties: {DBSubnetGroupName: !Ref Subnets, NetworkType: DUAL}}}
    fails: doesn't support the network type DUAL
    mended: {It: {Properties: {NetworkType: IPV4}}}

  - rule: rds-associated-roles
    write: {It: {Like: Cluster, Properties: {AssociatedRoles: [{RoleArn: "arn:aws:iam::000000000000:role/import"}]}}}
    fails: The feature-name parameter must be provided
    mended:
      It: {Properties: {AssociatedRoles: [{RoleArn: "arn:aws:iam::000000000000:role/import", FeatureName: s3Import}]}}

  - rule: rds-associated-roles
    uses: [Role]
    write: {It: {Like: Db, Properties: {AssociatedRoles: [{RoleArn: !GetAtt Role.Arn, FeatureName: s3Import}]}}}
    fails: does not include the required permissions
    mended: {It: {Properties: {AssociatedRoles: null}}}

  - rule: rds-class-required
    write: {It: {Like: Db, Properties: {DBInstanceClass: null}}}
    fails: The parameter DBInstanceClass must be provided
    mended: {It: {Properties: {DBInstanceClass: db.t4g.micro}}}

  - rule: rds-aurora-instance-settings
    uses: [Cluster]
    write: {It: {Like: Member, Properties: {StorageType: gp2}}}
    fails: "Invalid storage type: gp2"
    mended: {It: {Properties: {StorageType: aurora}}}

  - rule: rds-aurora-instance-settings
    uses: [Cluster]
    write: {It: {Like: Member, Properties: {MultiAZ: true}}}
    fails: VPC Multi-AZ DB Instances are not available
    mended: {It: {Properties: {MultiAZ: false}}}

  - rule: rds-switch-of-cluster
    uses: [Cluster]
    write: {It: {Like: Member, Properties: {StorageEncrypted: true}}}
    fails: Set storage encryption for the DB Cluster.
    mended_given: {Cluster: {Properties: {StorageEncrypted: true}}}

  - rule: rds-member-version
    uses: [Cluster, Member]
    write: {Member: {Properties: {EngineVersion: "16.9"}}}
    fails: Modify the DB engine version for the DB Cluster
    mended: {Cluster: {Properties: {EngineVersion: "16.9"}}}

  - rule: rds-upgrade-needs-instance-group
    uses: [Cluster]
    given: {Member: {Like: Member, Properties: {DBParameterGroupName: tuned}}}
    write: {Cluster: {Properties: {EngineVersion: "17.5"}}}
    fails: You must explicitly specify a new DB instance parameter group
    mended: {Cluster: {Properties: {DBInstanceParameterGroupName: default.aurora-postgresql17}}}

  - rule: rds-cluster-has-instances
    uses: [Cluster]
    elsewhere: {It: {Like: Member, Properties: {DBClusterIdentifier: "@{Cluster}"}}}
    write: {Cluster: null}
    fails: it still contains DB instances
    mended_elsewhere: {It: null}

  - rule: rds-replica-of-managed-password
    given: {Db: {Like: Db, Properties: {MasterUserPassword: null, ManageMasterUserPassword: true}}}
    write: {It: {Like: Replica}}
    fails: where ManageMasterUserPassword is enabled is not supported
    mended_given: {Db: {Properties: {MasterUserPassword: long-enough, ManageMasterUserPassword: null}}}

  - rule: rds-replica-subnet-group
    uses: [Vpc, A, B, Subnets, Db]
    write: {It: {Like: Replica, Properties: {DBSubnetGroupName: !Ref Subnets}}}
    fails: DbSubnetGroupName should not be specified
    mended: {It: {Properties: {DBSubnetGroupName: null}}}

  - rule: rds-restored-database-name
    write:
      It:
        Like: Db
        Properties: {DBSnapshotIdentifier: nightly, DBName: shop, MasterUsername: null, MasterUserPassword: null}
    fails: DBName must be null when Restoring
    mended: {It: {Properties: {DBName: null}}}

  - rule: rds-monitoring-role-without-interval
    write: {It: {Like: Db, Properties: {MonitoringRoleArn: "arn:aws:iam::000000000000:role/watch"}}}
    fails: You must specify a MonitoringInterval value other than 0
    mended: {It: {Properties: {MonitoringInterval: 60}}}

  - rule: rds-insights-class
    write: {It: {Like: Db, Properties: {Engine: mysql, EnablePerformanceInsights: true}}}
    fails: Performance Insights not supported for this configuration
    mended: {It: {Properties: {DBInstanceClass: db.t4g.medium}}}

  - rule: rds-advanced-insights
    write: {It: {Like: Cluster, Properties: {DatabaseInsightsMode: advanced}}}
    fails: advanced mode of Database Insights
    mended: {It: {Properties: {PerformanceInsightsEnabled: true, PerformanceInsightsRetentionPeriod: 465}}}

  - rule: rds-secret-key-needs-managed-password
    write: {It: {Like: Db, Properties: {MasterUserSecret: {KmsKeyId: alias/secrets}}}}
    fails: A ManageMasterUserPassword value is required
    mended: {It: {Properties: {MasterUserPassword: null, ManageMasterUserPassword: true}}}

  - rule: rds-sql-server
    write: {It: {Like: Db, Properties: {Engine: sqlserver-ex, MultiAZ: true}}}
    fails: "not available for engine: sqlserver-ex"
    mended: {It: {Properties: {MultiAZ: false}}}

  - rule: rds-sql-server
    write:
      It:
        Like: Db
        Properties: {Engine: sqlserver-se, DBInstanceClass: db.m5.large, MultiAZ: true, BackupRetentionPeriod: 0}
    fails: Mirroring cannot be applied
    mended: {It: {Properties: {BackupRetentionPeriod: 1}}}

  - rule: rds-commercial-license
    write:
      It: {Like: Db, Properties: {Engine: oracle-ee, DBInstanceClass: db.m5.large, LicenseModel: license-included}}
    fails: Invalid license model 'license-included'
    mended: {It: {Properties: {Engine: oracle-se2}}}

  - rule: rds-backtrack-added-later
    given: {It: {Like: Cluster, Properties: {Engine: aurora-mysql, EngineVersion: null}}}
    write: {It: {Properties: {BacktrackWindow: 3600}}}
    fails: Backtrack is not enabled for the DB cluster.
    mended_given: {It: {Properties: {BacktrackWindow: 60}}}

  - rule: rds-cluster-ranges
    write: {It: {Like: Cluster, Properties: {ServerlessV2ScalingConfiguration: {MinCapacity: 0.5, MaxCapacity: 0.5}}}}
    fails: Invalid value for MaxCapacity
    mended: {It: {Properties: {ServerlessV2ScalingConfiguration: {MaxCapacity: 1}}}}

  - rule: rds-retired-version
    write: {It: {Like: Cluster, Properties: {Engine: aurora-mysql, EngineVersion: 3.10.0}}}
    fails: Cannot find version 3.10.0 for aurora-mysql
    mended: {It: {Properties: {EngineVersion: 8.0.mysql_aurora.3.10.0}}}

  - rule: rds-retired-version
    write: {It: {Like: Db, Properties: {EngineVersion: "17.0"}}}
    fails: Cannot find version 17.0 for postgres
    mended: {It: {Properties: {EngineVersion: "17.6"}}}

  - rule: rds-instance-class
    write: {It: {Like: Db, Properties: {DBInstanceClass: db.m5.medium}}}
    fails: "Invalid DB Instance class: db.m5.medium"
    mended: {It: {Properties: {DBInstanceClass: db.m5.large}}}

  - rule: rds-instance-class
    write: {It: {Like: Db, Properties: {Engine: sqlserver-ex, DBInstanceClass: db.t2.small}}}
    fails: DBInstanceClass=db.t2.small, Engine=sqlserver-ex
    mended: {It: {Properties: {DBInstanceClass: db.t3.small}}}

  - rule: rds-database-name
    write: {It: {Like: Db, Properties: {DBName: order}}}
    fails: It is a reserved word for this engine.
    mended: {It: {Properties: {DBName: orders}}}

  - rule: rds-reserved-username
    write: {It: {Like: Db, Properties: {Engine: sqlserver-ex, MasterUsername: sa}}}
    fails: MasterUsername sa cannot be used
    mended: {It: {Properties: {MasterUsername: admin}}}

  - rule: rds-storage-type
    write: {It: {Like: Db, Properties: {StorageType: ssd}}}
    fails: "Invalid storage type: ssd"
    mended: {It: {Properties: {StorageType: gp3}}}

  - rule: rds-least-iops
    write: {It: {Like: Db, Properties: {StorageType: gp3, AllocatedStorage: "500", Iops: 3000}}}
    fails: Invalid iops value for engine name postgres
    mended: {It: {Properties: {Iops: 12000}}}

  - rule: rds-storage-maximum
    given: {It: {Like: Db, Properties: {MaxAllocatedStorage: 100}}}
    write: {It: {Properties: {AllocatedStorage: "200"}}}
    fails: Max storage size must be greater
    mended: {It: {Properties: {MaxAllocatedStorage: 200}}}

  - rule: rds-parameter-of-other-family
    write: {It: {Like: Settings, Properties: {Family: mysql8.0, Parameters: {query_cache_type: "1"}}}}
    fails: "Unsupported DB Parameter: query_cache_type"
    mended: {It: {Properties: {Family: mysql5.7}}}

  - rule: rds-parameter-of-other-family
    write: {It: {Like: Settings, Properties: {Family: aurora-postgresql16, Parameters: {rds.force_ssl: "1"}}}}
    fails: "Unsupported DB Parameter: rds.force_ssl"
    mended: {It: {Properties: {Family: postgres16}}}

  - rule: rds-option-group-version
    write: {It: {Like: Options, Properties: {MajorEngineVersion: 8.4.5}}}
    fails: Cannot find major version 8.4.5 for mysql
    mended: {It: {Properties: {MajorEngineVersion: "8.4"}}}

  - rule: rds-subnets-of-one-vpc
    uses: [Vpc, A, B]
    write: {It: {Like: Subnets, Properties: {SubnetIds: []}}}
    fails: SubnetIds must be provided
    mended: {It: {Properties: {SubnetIds: [!Ref A, !Ref B]}}}

  - rule: rds-proxy-name
    write: {It: {Like: Proxy, Properties: {DBProxyName: shop_data}}}
    fails: DBProxyName is not a valid identifier
    mended: {It: {Properties: {DBProxyName: shop-data}}}

  - rule: rds-proxy-ids
    write: {It: {Like: Proxy, Properties: {Auth: [{SecretArn: shop/production/database}]}}}
    fails: Invalid secret ARN
    mended:
      It: {Properties: {Auth: [{SecretArn: "arn:aws:secretsmanager:us-east-1:000000000000:secret:shop-AbCdEf"}]}}

  - rule: rds-proxy-target
    uses: [Proxy, Db]
    write:
      It:
        Type: AWS::RDS::DBProxyTargetGroup
        Properties: {DBProxyName: !Ref Proxy, TargetGroupName: default, DBInstanceIdentifiers: [!Ref Db]}
    fails: is not compatible with the engine family MYSQL
    mended_given: {Proxy: {Properties: {EngineFamily: POSTGRESQL}}}

  - rule: rds-proxy-pool
    uses: [Proxy]
    write:
      It:
        Type: AWS::RDS::DBProxyTargetGroup
        Properties: {DBProxyName: !Ref Proxy, TargetGroupName: default, ConnectionPoolConfigurationInfo: {MaxConnectionsPercent: 20, MaxIdleConnectionsPercent: 50}}
    fails: MaxIdleConnectionsPercent must be less
    mended: {It: {Properties: {ConnectionPoolConfigurationInfo: {MaxConnectionsPercent: 50}}}}

  - rule: rds-event-source-type
    write: {It: {Like: Events, Properties: {SourceType: instance}}}
    fails: Invalid event source type
    mended: {It: {Properties: {SourceType: db-instance}}}
