//! Subnet groups, and the VPC that a database is in.

use std::collections::BTreeSet;

use super::{CLUSTER, CREATE_INSTANCE, DATABASES, INSTANCE, SUBNET_GROUP, is_from_scratch};
use crate::services::ec2::network::{lacks_internet_gateway, vpc_of_subnet};
use crate::services::ec2::{SECURITY_GROUP, SUBNET, VPC};
use crate::services::{Account, Failure, Held, Node, Rule, When, Write, is_alphanumeric_or};

const CREATE_SUBNET_GROUP: &str =
    "https://docs.aws.amazon.com/AmazonRDS/latest/APIReference/API_CreateDBSubnetGroup.html";

pub const RULES: &[Rule] = &[
    Rule {
        id: "rds-subnet-group-name",
        types: &[SUBNET_GROUP],
        when: When::Create,
        says: "A subnet group's name has only letters, digits, spaces and ._-, and is not default.",
        source: CREATE_SUBNET_GROUP,
        check: |write| {
            let at = write.get("DBSubnetGroupName");
            let name = at.filled_text()?;
            if name.eq_ignore_ascii_case("default") {
                return Some(at.fail("Subnet group name default is reserved. Please specify another name."));
            }
            at.fail_if(!is_alphanumeric_or(name, " ._-"), "Invalid subnet group name")
        },
    },
    Rule {
        id: "rds-subnets-of-one-vpc",
        types: &[SUBNET_GROUP],
        when: When::Write,
        says: "A subnet group lists the ids of subnets in one VPC, and cannot move to another.",
        source: CREATE_SUBNET_GROUP,
        check: subnets_of_one_vpc,
    },
    Rule {
        id: "rds-subnets-in-two-zones",
        types: &[SUBNET_GROUP],
        when: When::Write,
        says: "A subnet group spans at least two Availability Zones.",
        source: "https://github.com/aws/aws-cdk/issues/8279",
        check: |write| {
            let at = write.get("SubnetIds");
            let is_single = BTreeSet::from_iter(at.all_texts()?).len() == 1;
            let zones =
                zones(write.account, at).or_else(|| is_single.then(|| BTreeSet::from(["one zone".to_owned()])))?;
            let zone = zones.first().filter(|_| zones.len() == 1)?;
            Some(at.fail(format!(
                "The DB subnet group doesn't meet Availability Zone (AZ) coverage requirement. Current AZ coverage: \
                 {zone}. Add subnets to cover at least 2 AZs."
            )))
        },
    },
    Rule {
        id: "rds-zone-of-subnet-group",
        types: &[INSTANCE],
        when: When::Create,
        says: "An instance's AvailabilityZone is one that its subnet group has a subnet in.",
        source: CREATE_INSTANCE,
        check: |write| {
            let at = write.get("AvailabilityZone");
            let (zone, group) =
                (at.filled_text()?, write.account.follow(SUBNET_GROUP, write.get("DBSubnetGroupName"))?);
            (!zones(write.account, group.get("SubnetIds"))?.contains(zone)).then(|| {
                at.fail(format!("No subnet of the DB subnet group is in the requested availability zone {zone}."))
            })
        },
    },
    Rule {
        id: "rds-security-group-of-other-vpc",
        types: DATABASES,
        when: When::Write,
        says: "A database's security groups are in the VPC of its subnet group, or without one in the default VPC.",
        source: "https://github.com/aws-quickstart/quickstart-atlassian-bitbucket/issues/15",
        check: |write| {
            let groups = write.get(if write.is_type(CLUSTER) { "VpcSecurityGroupIds" } else { "VPCSecurityGroups" });
            let subnets =
                Some(write.get("DBSubnetGroupName")).filter(|it| it.is_filled() || is_from_scratch(write.resource))?;
            let (at, own, theirs) = group_of_other_vpc(write.account, groups, SUBNET_GROUP, subnets)?;
            Some(at.fail(format!(
                "The DB instance and EC2 security group are in different VPCs. The DB instance is in {own} and the \
                 EC2 security group is in {theirs}"
            )))
        },
    },
    Rule {
        id: "rds-classic-security-groups",
        types: &[INSTANCE],
        when: When::Create,
        says: "The ids of EC2 security groups go in VPCSecurityGroups, not in DBSecurityGroups.",
        source: CREATE_INSTANCE,
        check: |write| {
            let at = write.each("DBSecurityGroups/*").find(|it| it.text().is_some_and(|id| id.starts_with("sg-")))?;
            Some(at.fail(format!("DBSecurityGroup not found: {}", at.text()?)))
        },
    },
    Rule {
        id: "rds-public-access",
        types: &[INSTANCE],
        when: When::Create,
        says: "A publicly accessible instance needs a VPC with DNS host names and an internet gateway.",
        source: "https://github.com/hackoregon/civic-devops/issues/281",
        check: public_access,
    },
];

/// For a subnet group of RDS or ElastiCache.
pub fn subnets_of_one_vpc(write: &Write) -> Option<Failure> {
    let at = write.get("SubnetIds");
    if at.is_blank() {
        return Some(at.fail("The parameter SubnetIds must be provided and must not be empty."));
    }
    let is_id = |id: &str| id.starts_with("subnet-") && !id.contains(',');
    if let Some(id) = at.items().filter_map(Node::text).find(|id| !is_id(id)) {
        return Some(at.fail(format!("Some input subnets in :[{id}] are invalid.")));
    }
    let vpcs: BTreeSet<_> = vpcs_of(write.account, write.resource).collect();
    let earlier = write.before.and_then(|before| vpcs_of(write.account, before).next());
    let has_moved = earlier.is_some_and(|earlier| !vpcs.is_empty() && !vpcs.contains(&earlier));
    at.fail_if(vpcs.len() > 1, "The subnets of a subnet group must all be in the same VPC.")
        .or_else(|| at.fail_if(has_moved, "The new Subnets are not in the same Vpc as the existing subnet group"))
}

/// A security group that is not in the VPC of the subnet group, then the subnets' VPC, then the group's own.
pub fn group_of_other_vpc<'a>(
    account: &Account,
    security_groups: Node<'a>,
    subnet_group_type: &str,
    subnet_group: Node,
) -> Option<(Node<'a>, String, String)> {
    let own = match subnet_group.is_blank() {
        true => None,
        false => Some(vpcs_of(account, &account.follow(subnet_group_type, subnet_group)?).next()?),
    };
    security_groups.items().find_map(|at| {
        let theirs = account.follow(SECURITY_GROUP, at)?.get("VpcId").filled_text()?.to_owned();
        // A VPC that was made here is not the default one.
        let is_other = own.as_ref().map_or_else(|| account.find(VPC, &theirs).is_some(), |own| *own != theirs);
        is_other.then(|| (at, own.clone().unwrap_or_else(|| "the default VPC".to_owned()), theirs))
    })
}

fn vpcs_of(account: &Account, subnet_group: &Held) -> impl Iterator<Item = String> {
    subnet_group.each("SubnetIds/*").filter_map(|id| vpc_of_subnet(account, id))
}

/// None unless every subnet is known and names its zone, since AWS picks one for a subnet that does not.
fn zones(account: &Account, subnets: Node) -> Option<BTreeSet<String>> {
    let zone = |id| Some(account.follow(SUBNET, id)?.get("AvailabilityZone").filled_text()?.to_owned());
    subnets.items().map(zone).collect::<Option<BTreeSet<_>>>().filter(|zones| !zones.is_empty())
}

fn public_access(write: &Write) -> Option<Failure> {
    let at = Some(write.get("PubliclyAccessible")).filter(|at| at.is_on())?;
    let subnets = write.account.follow(SUBNET_GROUP, write.get("DBSubnetGroupName"))?;
    let vpc = write.account.find(VPC, &vpcs_of(write.account, &subnets).next()?)?;
    let problem = if lacks_internet_gateway(write.account, &vpc.physical_id) {
        "has no internet gateway attached"
    } else if vpc.get("EnableDnsHostnames").is_off() || vpc.get("EnableDnsSupport").flag() == Some(false) {
        "does not support DNS resolution, DNS hostnames, or both"
    } else {
        return None;
    };
    let message = format!(
        "Cannot create a publicly accessible DBInstance. The specified VPC {problem}. Update the VPC and then try \
         again"
    );
    Some(at.fail(message))
}
