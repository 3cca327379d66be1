"""The reads that the CDK's context lookups make: EC2, load balancers, hosted zones and key aliases."""

import pytest
from conftest import refused
from stacks import outputs_of, ref, resource


def where(**filters):
    return {"Filters": [{"Name": name.replace("_", "-"), "Values": [value]} for name, value in filters.items()]}


def tagged(key, *values):
    return {"Filters": [{"Name": f"tag:{key}", "Values": list(values)}]}


def subnet(place, **more):
    zone = {"Fn::Select": [place, {"Fn::GetAZs": ""}]}
    return resource("EC2::Subnet", VpcId=ref("Vpc"), CidrBlock=f"10.0.{place}.0/24", AvailabilityZone=zone, **more)


NETWORK = {
    "Vpc": resource("EC2::VPC", CidrBlock="10.0.0.0/16", Tags=[{"Key": "Name", "Value": "<shop> & co"}]),
    "Public": subnet(0, MapPublicIpOnLaunch=True),
    "Private": subnet(1),
    "Gateway": resource("EC2::InternetGateway"),
    "Attached": resource("EC2::VPCGatewayAttachment", VpcId=ref("Vpc"), InternetGatewayId=ref("Gateway")),
}


@pytest.fixture
def ids(deploy):
    """Deploys the resources, and gives their physical ids."""

    def ids(resources):
        stack = deploy(resources, Outputs={name: {"Value": ref(name)} for name in resources})
        assert stack["StackStatus"] in ("CREATE_COMPLETE", "UPDATE_COMPLETE")
        return outputs_of(stack)

    return ids


@pytest.mark.parametrize("region", ["us-east-1", "us-west-1", "ap-southeast-2", "us-gov-west-1"])
def test_the_zones_are_those_of_templates_and_subnets(aws, region):
    template = """
Resources:
  Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16}}
  Subnet:
    Type: AWS::EC2::Subnet
    Properties: {VpcId: !Ref Vpc, CidrBlock: 10.0.0.0/24, AvailabilityZone: !Select [1, !GetAZs ""]}
Outputs:
  Zones: {Value: !Join [",", !GetAZs ""]}
  Second: {Value: !GetAtt Subnet.AvailabilityZoneId}
"""
    cloudformation, ec2 = aws("cloudformation", region=region), aws("ec2", region=region)
    cloudformation.create_stack(StackName="app", TemplateBody=template)
    outputs = outputs_of(cloudformation.describe_stacks()["Stacks"][0])
    zones = ec2.describe_availability_zones(**where(state="available"))["AvailabilityZones"]
    assert [zone["ZoneName"] for zone in zones] == outputs["Zones"].split(",")
    assert ec2.describe_availability_zones(ZoneIds=[outputs["Second"]])["AvailabilityZones"] == [zones[1]]
    (service,) = ec2.describe_vpc_endpoint_services(ServiceNames=[f"com.amazonaws.{region}.ssm"])["ServiceDetails"]
    assert service["AvailabilityZones"] == outputs["Zones"].split(",")


def test_a_vpc_is_found_with_its_subnets_routes_and_gateway(aws, ids):
    route = resource(
        "EC2::Route", RouteTableId=ref("Table"), DestinationCidrBlock="0.0.0.0/0", GatewayId=ref("Gateway")
    )
    more = {
        "Table": resource("EC2::RouteTable", VpcId=ref("Vpc")),
        "Route": route | {"DependsOn": "Attached"},
        "Association": resource("EC2::SubnetRouteTableAssociation", RouteTableId=ref("Table"), SubnetId=ref("Public")),
        "Vpn": resource("EC2::VPNGateway", Type="ipsec.1"),
        "Spare": resource("EC2::VPNGateway", Type="ipsec.1"),
        "VpnAttached": resource("EC2::VPCGatewayAttachment", VpcId=ref("Vpc"), VpnGatewayId=ref("Vpn")),
    }
    made, ec2 = ids(NETWORK | more), aws("ec2")
    for search in (tagged("Name", "other", "<shop>*"), tagged("aws:cloudformation:stack-name", "app")):
        (vpc,) = ec2.describe_vpcs(**search)["Vpcs"]
        assert (vpc["VpcId"], vpc["CidrBlock"], vpc["IsDefault"]) == (made["Vpc"], "10.0.0.0/16", False)
    assert {"Key": "Name", "Value": "<shop> & co"} in vpc["Tags"]
    assert ec2.describe_vpcs(**tagged("Name", "shop"))["Vpcs"] == []
    assert aws("ec2", region="eu-west-1").describe_vpcs(**where(vpc_id=made["Vpc"]))["Vpcs"] == []

    subnets = ec2.describe_subnets(**where(vpc_id=made["Vpc"]))["Subnets"]
    assert {it["SubnetId"]: (it["AvailabilityZone"], it["MapPublicIpOnLaunch"]) for it in subnets} == {
        made["Public"]: ("us-east-1a", True),
        made["Private"]: ("us-east-1b", False),
    }
    assert subnets[0]["AvailableIpAddressCount"] == 251
    tables = ec2.describe_route_tables(**where(vpc_id=made["Vpc"]))["RouteTables"]
    served = {it["Associations"][0].get("SubnetId", "main"): [to["GatewayId"] for to in it["Routes"]] for it in tables}
    assert served == {"main": ["local"], made["Public"]: ["local", made["Gateway"]]}
    (gateway,) = ec2.describe_vpn_gateways(**where(**{"attachment.vpc_id": made["Vpc"]}))["VpnGateways"]
    assert gateway["VpnGatewayId"] == made["Vpn"]


def test_the_default_vpc_is_the_one_that_templates_get(aws, ids):
    ec2 = aws("ec2")
    (vpc,) = ec2.describe_vpcs(**where(isDefault="true"))["Vpcs"]
    inside = where(vpc_id=vpc["VpcId"])
    subnets = ec2.describe_subnets(**inside)["Subnets"]
    assert sorted(it["AvailabilityZone"][-1] for it in subnets if it["MapPublicIpOnLaunch"]) == list("abcdef")
    (table,) = ec2.describe_route_tables(**inside)["RouteTables"]
    assert table["Routes"][1]["GatewayId"].startswith("igw-")
    ids(
        {
            "Group": resource("EC2::SecurityGroup", GroupName="web", GroupDescription="web"),
            "Balancer": resource("ElasticLoadBalancingV2::LoadBalancer", Subnets=[it["SubnetId"] for it in subnets]),
        }
    )
    assert {it["GroupName"] for it in ec2.describe_security_groups(**inside)["SecurityGroups"]} == {"default", "web"}
    assert aws("elbv2").describe_load_balancers()["LoadBalancers"][0]["VpcId"] == vpc["VpcId"]


def test_a_group_has_its_own_rules_only(aws, ids):
    https = {"IpProtocol": "6", "FromPort": 443, "ToPort": 443}
    group = {"GroupDescription": "it", "VpcId": ref("Vpc")}
    inline = {"SecurityGroupIngress": [https | {"CidrIp": "10.0.0.0/8"}]}
    groups = {
        "Web": resource("EC2::SecurityGroup", GroupName="web", **group, **inline),
        "Client": resource("EC2::SecurityGroup", **group),
        "In": resource("EC2::SecurityGroupIngress", GroupId=ref("Web"), SourceSecurityGroupId=ref("Client"), **https),
        "Out": resource("EC2::SecurityGroupEgress", GroupId=ref("Client"), CidrIp="10.0.0.0/16", **https),
    }
    made, ec2 = ids(NETWORK | groups), aws("ec2")
    (web,) = ec2.describe_security_groups(**where(group_name="web", vpc_id=made["Vpc"]))["SecurityGroups"]
    (rule,) = web["IpPermissions"]
    assert (rule["IpProtocol"], rule["FromPort"], rule["IpRanges"]) == ("tcp", 443, [{"CidrIp": "10.0.0.0/8"}])
    assert rule["UserIdGroupPairs"] == [{"GroupId": made["Client"]}]
    assert [it["IpProtocol"] for it in web["IpPermissionsEgress"]] == ["-1"]
    (client,) = ec2.describe_security_groups(GroupIds=[made["Client"]])["SecurityGroups"]
    assert (client["IpPermissions"], [it["ToPort"] for it in client["IpPermissionsEgress"]]) == ([], [443])
    with refused("InvalidGroup.NotFound"):
        ec2.describe_security_groups(GroupNames=["web"])


def test_an_image_fits_any_filter_and_stays_the_same(aws, start):
    search = {"Owners": ["099720109477"]} | where(name="ubuntu/*-arm64-*", architecture="arm64", ena_support="true")
    (image,) = aws("ec2").describe_images(**search)["Images"]
    assert (image["Architecture"], image["OwnerId"], image["Name"][:7]) == ("arm64", "099720109477", "ubuntu/")
    search["Filters"].reverse()
    assert start().client("ec2").describe_images(**search)["Images"] == [image]
    assert aws("ec2").describe_images(**where(name="other"))["Images"][0]["ImageId"] != image["ImageId"]
    assert aws("ec2").describe_images(ImageIds=["ami-12345678"])["Images"][0]["ImageId"] == "ami-12345678"


def test_ec2_pages(aws):
    pages = list(aws("ec2").get_paginator("describe_subnets").paginate(PaginationConfig={"PageSize": 5}))
    assert [len(page["Subnets"]) for page in pages] == [5, 1]
    assert pages[0]["Subnets"] + pages[1]["Subnets"] == aws("ec2").describe_subnets()["Subnets"]


@pytest.mark.parametrize(
    ("operation", "members", "code", "says"),
    [
        ("describe_vpcs", where(dhcp_options_id="x"), "InvalidParameterValue", "'dhcp-options-id'"),
        ("describe_vpcs", {"VpcIds": ["vpc-1"]}, "InvalidVpcID.NotFound", "'vpc-1'"),
        ("describe_vpcs", {"DryRun": True}, "DryRunOperation", "DryRun"),
        ("describe_vpcs", tagged("a", *map(str, range(201))), "FilterLimitExceeded", "200"),
        ("describe_vpcs", tagged("a", "*" * 256), "InvalidParameterValue", "255"),
        ("describe_vpcs", {"NextToken": "?"}, "InvalidPaginationToken", "NextToken"),
        ("describe_subnets", {"SubnetIds": ["subnet-1"]}, "InvalidSubnetID.NotFound", "'subnet-1'"),
        ("describe_availability_zones", {"ZoneNames": ["eu-west-1a"]}, "InvalidParameterValue", "eu-west-1a"),
        ("describe_images", {"ImageIds": ["ubuntu"]}, "InvalidAMIID.Malformed", "ubuntu"),
        ("describe_vpc_endpoint_services", {"ServiceRegions": ["x"]}, "UnknownParameter", "ServiceRegion"),
    ],
)
def test_ec2_names_what_it_refuses(aws, operation, members, code, says):
    with refused(code) as caught:
        getattr(aws("ec2"), operation)(**members)
    assert says in caught.value.response["Error"]["Message"]


def test_a_load_balancer_is_found_with_its_tags_and_listeners(aws, ids):
    kind, subnets = "ElasticLoadBalancingV2::", [ref("Public"), ref("Private")]
    action = {"Type": "fixed-response", "FixedResponseConfig": {"StatusCode": "200"}}
    tags = [{"Key": "team", "Value": "shop"}]
    balancers = {
        "Web": resource(kind + "LoadBalancer", Name="web", Scheme="internal", Subnets=subnets, Tags=tags),
        "Net": resource(kind + "LoadBalancer", Type="network", Scheme="internal", Subnets=subnets),
        "Http": resource(
            kind + "Listener", LoadBalancerArn=ref("Web"), Port=80, Protocol="HTTP", DefaultActions=[action]
        ),
    }
    made, elb = ids(NETWORK | balancers), aws("elbv2")
    pages = elb.get_paginator("describe_load_balancers").paginate(PaginationConfig={"PageSize": 1})
    assert [[it["Type"] for it in page["LoadBalancers"]] for page in pages] == [["application"], ["network"]]
    (web,) = elb.describe_load_balancers(Names=["web"])["LoadBalancers"]
    assert (web["LoadBalancerArn"], web["VpcId"], web["DNSName"][:13]) == (made["Web"], made["Vpc"], "internal-web-")
    assert tags[0] in elb.describe_tags(ResourceArns=[made["Web"]])["TagDescriptions"][0]["Tags"]
    (listener,) = elb.describe_listeners(LoadBalancerArn=made["Web"])["Listeners"]
    assert (listener["Port"], listener["Protocol"]) == (80, "HTTP")
    assert elb.describe_listeners(ListenerArns=[made["Http"]])["Listeners"] == [listener]
    assert elb.describe_listeners(LoadBalancerArn=made["Net"])["Listeners"] == []
    with refused("LoadBalancerNotFound"):
        aws("elbv2", region="eu-west-1").describe_load_balancers(LoadBalancerArns=[made["Web"]])
    with refused("ListenerNotFound"):
        elb.describe_listeners(ListenerArns=[made["Http"] + "0"])
    with refused("ValidationError"):
        elb.describe_listeners(ListenerArns=[made["Web"]])


def test_hosted_zones_are_listed_from_a_name_on(aws, ids):
    vpcs = [{"VPCId": "vpc-1", "VPCRegion": "us-east-1"}]
    record = {"HostedZoneId": ref("Shop"), "Type": "A", "TTL": 1, "ResourceRecords": ["192.0.2.1"]}
    made = ids(
        {
            "Shop": resource("Route53::HostedZone", Name="Shop.example"),
            "Inner": resource("Route53::HostedZone", Name="a.shop.example.", VPCs=vpcs),
            "Before": resource("Route53::HostedZone", Name="z.com"),
            "Record": resource("Route53::RecordSet", Name="www.shop.example", **record),
        }
    )
    route53 = aws("route53")
    first = route53.list_hosted_zones_by_name(DNSName="shop.example", MaxItems="1")
    (shop,) = first["HostedZones"]
    assert (shop["Id"], shop["Name"]) == (f"/hostedzone/{made['Shop']}", "shop.example.")
    assert shop["ResourceRecordSetCount"] == 3
    rest = route53.list_hosted_zones_by_name(DNSName=first["NextDNSName"], HostedZoneId=first["NextHostedZoneId"])
    assert ([it["Config"]["PrivateZone"] for it in rest["HostedZones"]], rest["IsTruncated"]) == ([True], False)
    pages = route53.get_paginator("list_hosted_zones").paginate(PaginationConfig={"PageSize": 2})
    assert [len(page["HostedZones"]) for page in pages] == [2, 1]
    assert route53.get_hosted_zone(Id=made["Inner"])["VPCs"] == vpcs
    assert len(route53.get_hosted_zone(Id=shop["Id"])["DelegationSet"]["NameServers"]) == 4
    with refused("NoSuchHostedZone", 404):
        route53.get_hosted_zone(Id="Z1")


def test_aliases_lead_to_their_keys(aws, ids):
    alias = resource("KMS::Alias", AliasName="alias/shop", TargetKeyId={"Fn::GetAtt": "Key.Arn"})
    made, kms = ids({"Key": resource("KMS::Key"), "Alias": alias}), aws("kms")
    pages = kms.get_paginator("list_aliases").paginate(PaginationConfig={"PageSize": 7})
    targets = {it["AliasName"]: it["TargetKeyId"] for page in pages for it in page["Aliases"]}
    assert targets["alias/shop"] == made["Key"]
    assert [it["AliasName"] for it in kms.list_aliases(KeyId=targets["alias/aws/s3"])["Aliases"]] == ["alias/aws/s3"]
    with refused("NotFoundException"):
        kms.list_aliases(KeyId="absent")
