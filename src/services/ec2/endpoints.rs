//! What EC2 refuses of VPC endpoints.

use std::collections::BTreeSet;

use super::network::{foreign_group, foreign_subnet, second_in_zone};
use super::{ENDPOINT, TRANSIT_ATTACHMENT, TRANSIT_VPC_ATTACHMENT, VPC};
use crate::services::policy::principals::is_region;
use crate::services::{Failure, Held, Node, Rule, When, Write};

const ENDPOINTS: &str =
    "https://docs.aws.amazon.com/AWSCloudFormation/latest/TemplateReference/aws-resource-ec2-vpcendpoint.html";
const CREATE_ENDPOINT: &str = "https://docs.aws.amazon.com/AWSEC2/latest/APIReference/API_CreateVpcEndpoint.html";

pub const RULES: &[Rule] = &[
    Rule {
        id: "ec2-endpoint-service",
        types: &[ENDPOINT],
        when: When::Create,
        says: "An endpoint's service is named in full, and is in the endpoint's region unless ServiceRegion says \
               otherwise.",
        source: "https://docs.aws.amazon.com/vpc/latest/privatelink/privatelink-access-aws-services.html",
        check: |write| {
            let given = write.get("ServiceName");
            let name = given.filled_text().filter(|_| write.get("ServiceRegion").is_blank())?;
            let region = name
                .strip_prefix("com.amazonaws.")
                .and_then(|rest| rest.split('.').next())
                .filter(|part| is_region(part));
            // The global services, such as IAM, have their endpoints under names with no region.
            (!name.contains('.') || region.is_some_and(|region| region != write.account.scope.region.as_str()))
                .then(|| given.fail(format!("The Vpc Endpoint Service '{name}' does not exist")))
        },
    },
    Rule {
        id: "ec2-endpoint-gateway-service",
        types: &[ENDPOINT],
        when: When::Create,
        says: "Only S3 and DynamoDB have gateway endpoints, and Gateway is the default VpcEndpointType.",
        source: "https://docs.aws.amazon.com/vpc/latest/privatelink/gateway-endpoints.html",
        check: |write| {
            let service = write.get("ServiceName").filled_text()?.rsplit('.').next()?;
            let message = "Endpoint type (Gateway) does not match available service types ([Interface]).";
            (kind(write.resource)? == "Gateway" && !["s3", "s3express", "dynamodb"].contains(&service))
                .then(|| write.get("VpcEndpointType").fail(message))
        },
    },
    Rule {
        id: "ec2-endpoint-type-settings",
        types: &[ENDPOINT],
        when: When::Write,
        says: "A gateway endpoint takes route tables, and an interface endpoint takes subnets and security groups.",
        source: ENDPOINTS,
        check: type_settings,
    },
    Rule {
        id: "ec2-one-subnet-per-zone",
        types: &[ENDPOINT, TRANSIT_ATTACHMENT, TRANSIT_VPC_ATTACHMENT],
        when: When::Write,
        says: "An endpoint or a transit gateway's attachment takes one subnet in each zone.",
        source: ENDPOINTS,
        check: |write| {
            let subnet = second_in_zone(write.account, write.each("SubnetIds/*"))?;
            let id = subnet.text()?;
            Some(subnet.fail(if write.is_type(ENDPOINT) {
                format!(
                    "Found another VPC endpoint subnet in the availability zone of {id}. VPC endpoint subnets should \
                     be in different availability zones supported by the VPC endpoint service."
                )
            } else {
                format!("Duplicate Subnets for same AZ: {id}")
            }))
        },
    },
    Rule {
        id: "ec2-endpoint-in-other-vpc",
        types: &[ENDPOINT],
        when: When::Write,
        says: "An endpoint's subnets and security groups must be in its VPC.",
        source: CREATE_ENDPOINT,
        check: |write| {
            let vpc = write.get("VpcId").text()?;
            let foreign = foreign_subnet(write.account, vpc, write.each("SubnetIds/*"))
                .or_else(|| foreign_group(write.account, vpc, write.each("SecurityGroupIds/*")))?;
            Some(foreign.fail(format!("{} and {vpc} belong to different networks.", foreign.text()?)))
        },
    },
    Rule {
        id: "ec2-endpoint-needs-vpc-dns",
        types: &[ENDPOINT],
        when: When::Write,
        says: "An endpoint's private DNS needs EnableDnsSupport and EnableDnsHostnames on the VPC.",
        source: CREATE_ENDPOINT,
        check: |write| {
            let vpc = write.account.follow(VPC, write.get("VpcId")).filter(|_| has_private_dns(write.resource))?;
            let message = format!(
                "Enabling private DNS requires both enableDnsSupport and enableDnsHostnames VPC attributes set to true \
                 for {}",
                vpc.physical_id
            );
            (!vpc.get("EnableDnsSupport").flag_or(true)? || !vpc.get("EnableDnsHostnames").flag_or(false)?)
                .then(|| write.get("PrivateDnsEnabled").fail(message))
        },
    },
    Rule {
        id: "ec2-endpoint-dns-taken",
        types: &[ENDPOINT],
        when: When::Write,
        says: "Only one of a VPC's endpoints for a service can have private DNS.",
        source: "https://github.com/hashicorp/terraform-provider-aws/issues/17535",
        check: |write| {
            let name = write.get("ServiceName").text().filter(|_| has_private_dns(write.resource))?;
            let domain = name.rsplit('.').collect::<Vec<_>>().join(".");
            let message = format!(
                "private-dns-enabled cannot be set because there is already a conflicting DNS domain for {domain} in \
                 the VPC {}",
                write.get("VpcId").text()?
            );
            same_service(write)?.iter().any(has_private_dns).then(|| write.get("PrivateDnsEnabled").fail(message))
        },
    },
    Rule {
        id: "ec2-endpoint-route-taken",
        types: &[ENDPOINT],
        when: When::Write,
        says: "A route table can have only one gateway endpoint for a service.",
        source: "https://github.com/eksctl-io/eksctl/issues/2510",
        check: |write| {
            write.get("RouteTableIds").is_filled().then_some(())?;
            let others = same_service(write)?;
            let taken: BTreeSet<_> =
                others.iter().flat_map(|it| it.each("RouteTableIds/*")).filter_map(Node::text).collect();
            let table =
                write.each("RouteTableIds/*").find(|table| table.text().is_some_and(|id| taken.contains(id)))?;
            let (id, service) = (table.text()?, write.get("ServiceName").text()?);
            Some(
                table
                    .fail(format!("route table {id} already has a route with destination-prefix-list-id of {service}")),
            )
        },
    },
];

fn kind(endpoint: &Held) -> Option<&str> {
    endpoint.get("VpcEndpointType").text_or("Gateway")
}

fn has_private_dns(endpoint: &Held) -> bool {
    kind(endpoint) == Some("Interface") && endpoint.get("PrivateDnsEnabled").is_on()
}

/// The VPC's other endpoints for the same service.
fn same_service(write: &Write) -> Option<Vec<Held>> {
    let service = write.get("ServiceName").text()?;
    let mut others = write.account.referrers_by_id(VPC, write.get("VpcId").text()?, ENDPOINT);
    others.retain(|other| other.get("ServiceName").is(service));
    Some(others)
}

fn type_settings(write: &Write) -> Option<Failure> {
    let is_filled = |name| write.get(name).is_filled();
    let (name, message) = match kind(write.resource)? {
        "Gateway" if is_filled("SubnetIds") => {
            ("SubnetIds", "Subnet IDs are only supported for Interface and GatewayLoadBalancer type VPC Endpoints.")
        }
        "Gateway" if is_filled("SecurityGroupIds") => {
            ("SecurityGroupIds", "Security Group IDs are only supported for Interface type VPC Endpoints.")
        }
        "Interface" if is_filled("RouteTableIds") => {
            ("RouteTableIds", "Route table IDs are only supported for Gateway type VPC Endpoint.")
        }
        _ => return None,
    };
    Some(write.get(name).fail(message))
}
