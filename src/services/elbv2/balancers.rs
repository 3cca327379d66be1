//! What Elastic Load Balancing refuses of a load balancer's name and of where it is put.

use super::{BALANCER, TARGET_GROUP};
use crate::services::ec2::network::{
    first_non_id, foreign_group, foreign_subnet, is_id, lacks_internet_gateway, lacks_ipv6, second_in_zone,
    vpc_of_subnet, zone_of_subnet,
};
use crate::services::ec2::{GROUP_TYPES, SUBNET, VPC};
use crate::services::{Account, Failure, Held, Node, Reference, Rule, When, Write, is_alphanumeric_or};

const CREATE_BALANCER: &str =
    "https://docs.aws.amazon.com/elasticloadbalancing/latest/APIReference/API_CreateLoadBalancer.html";

pub const REFERENCES: &[Reference] = &[
    Reference::new(TARGET_GROUP, "VpcId", &[VPC]).missing(no_vpc),
    Reference::new(BALANCER, "Subnets/*", &[SUBNET]).missing(no_subnet),
    Reference::new(BALANCER, "SubnetMappings/*/SubnetId", &[SUBNET]).missing(no_subnet),
    Reference::new(BALANCER, "SecurityGroups/*", GROUP_TYPES)
        .missing(|_| Failure::new("One or more security groups are invalid")),
];

pub const RULES: &[Rule] = &[
    Rule {
        id: "elbv2-name",
        types: &[BALANCER, TARGET_GROUP],
        when: When::Create,
        says: "A name has up to 32 letters, digits and inner hyphens, and a load balancer's does not begin with \
               internal-.",
        source: CREATE_BALANCER,
        check: name,
    },
    Rule {
        id: "elbv2-subnets-or-mappings",
        types: &[BALANCER],
        when: When::Write,
        says: "A load balancer has either Subnets or SubnetMappings.",
        source: CREATE_BALANCER,
        check: |write| {
            let (subnets, mappings) = (write.get("Subnets"), write.get("SubnetMappings"));
            if subnets.is_blank() && mappings.is_blank() {
                return Some(subnets.fail("You must specify either subnets or subnet mappings."));
            }
            (subnets.is_filled() && mappings.is_filled())
                .then(|| mappings.fail("You can specify either subnets or subnet mappings, not both"))
        },
    },
    Rule {
        id: "elbv2-two-subnets",
        types: &[BALANCER],
        when: When::Write,
        says: "An application load balancer needs subnets in two zones, unless it is on an Outpost or in a Local Zone.",
        source: CREATE_BALANCER,
        check: two_subnets,
    },
    Rule {
        id: "elbv2-one-subnet-per-zone",
        types: &[BALANCER],
        when: When::Write,
        says: "A load balancer takes one subnet in each zone.",
        source: CREATE_BALANCER,
        check: |write| {
            let subnet = second_in_zone(write.account, subnets(write.resource))?;
            Some(subnet.fail("A load balancer cannot be attached to multiple subnets in the same Availability Zone"))
        },
    },
    Rule {
        id: "elbv2-one-vpc",
        types: &[BALANCER],
        when: When::Write,
        says: "A load balancer's subnets and security groups are named by their ids, and are all in one VPC.",
        source: CREATE_BALANCER,
        check: one_vpc,
    },
    Rule {
        id: "elbv2-vpc-without-internet",
        types: &[BALANCER],
        when: When::Create,
        says: "An internet-facing load balancer, which is the default, needs an internet gateway on its VPC by then.",
        source: "https://github.com/aws-cloudformation/aws-cloudformation-templates/issues/75",
        check: |write| {
            let scheme = write.get("Scheme");
            let is_public =
                scheme.text_or("internet-facing")? == "internet-facing" && kind(write.resource)? != "gateway";
            let vpc = vpc_of(write.account, write.resource).filter(|_| is_public)?;
            lacks_internet_gateway(write.account, &vpc)
                .then(|| scheme.fail(format!("VPC {vpc} has no internet gateway")))
        },
    },
    Rule {
        id: "elbv2-dualstack-subnets",
        types: &[BALANCER],
        when: When::Write,
        says: "A dual-stack load balancer needs subnets with IPv6 blocks.",
        source: "https://github.com/kubernetes-sigs/aws-load-balancer-controller/issues/4852",
        check: |write| {
            write.get("IpAddressType").text().filter(|kind| kind.starts_with("dualstack"))?;
            let is_ipv4_only =
                |id: &Node| write.account.follow(SUBNET, *id).is_some_and(|subnet| lacks_ipv6(write.account, &subnet));
            let subnet = subnets(write.resource).find(is_ipv4_only)?;
            (!write.account.is_racing(&["AWS::EC2::SubnetCidrBlock"]))
                .then(|| subnet.fail("You must specify subnets with an associated IPv6 CIDR block."))
        },
    },
    Rule {
        id: "elbv2-settings-of-other-type",
        types: &[BALANCER],
        when: When::Write,
        says: "Only a network load balancer takes Elastic IPs, and a gateway one takes no scheme or security groups.",
        source: CREATE_BALANCER,
        check: settings_of_other_type,
    },
    Rule {
        id: "elbv2-first-group-added-later",
        types: &[BALANCER],
        when: When::Update,
        says: "A network load balancer that was made without security groups cannot be given any.",
        source: "https://docs.aws.amazon.com/elasticloadbalancing/latest/APIReference/API_SetSecurityGroups.html",
        check: |write| {
            let groups = write.get("SecurityGroups");
            let is_first = groups.is_filled() && write.updated_from()?.get("SecurityGroups").is_blank();
            let message = "You cannot set security groups on a Network Load Balancer which was created without any \
                           security groups.";
            (is_first && kind(write.resource)? == "network").then(|| groups.fail(message))
        },
    },
    Rule {
        id: "elbv2-vpc-id",
        types: &[TARGET_GROUP],
        when: When::Create,
        says: "A target group names its VPC by id.",
        source: "https://docs.aws.amazon.com/elasticloadbalancing/latest/APIReference/API_CreateTargetGroup.html",
        check: |write| {
            let (given, id) = first_non_id(write.each("VpcId"), "vpc-")?;
            Some(no_vpc(id).at(given))
        },
    },
    Rule {
        id: "elbv2-mapped-addresses",
        types: &[BALANCER],
        when: When::Write,
        says: "An internet-facing load balancer takes Elastic IPs, by their AllocationId, and an internal one private \
               addresses.",
        source: CREATE_BALANCER,
        check: |write| {
            let filled = |path| write.each(path).find(|it| it.is_filled());
            if write.get("Scheme").text_or("internet-facing")? == "internal" {
                return Some(
                    filled("SubnetMappings/*/AllocationId")?
                        .fail("Elastic IPs are not supported for load balancers with scheme 'internal'"),
                );
            }
            if let Some((given, id)) = first_non_id(write.each("SubnetMappings/*/AllocationId"), "eipalloc-") {
                return Some(given.fail(format!("The allocation ID '{id}' is not valid")));
            }
            let given =
                filled("SubnetMappings/*/PrivateIPv4Address").filter(|_| kind(write.resource) == Some("network"))?;
            Some(given.fail("You can only specify private IPv4 addresses for load balancers with scheme 'internal'"))
        },
    },
];

/// `application`, `network` or `gateway`.
pub fn kind(balancer: &Held) -> Option<&str> {
    balancer.get("Type").text_or("application")
}

pub fn vpc_of(account: &Account, balancer: &Held) -> Option<String> {
    subnets(balancer).find_map(|subnet| vpc_of_subnet(account, subnet))
}

fn subnets(balancer: &Held) -> impl Iterator<Item = Node<'_>> {
    balancer.each("Subnets/*").chain(balancer.each("SubnetMappings/*/SubnetId"))
}

fn no_subnet(id: &str) -> Failure {
    Failure::new(format!("The subnet ID '{id}' is not valid"))
}

fn name(write: &Write) -> Option<Failure> {
    let given = write.get("Name");
    let name = given.filled_text()?;
    let problem = if name.chars().count() > 32 {
        "cannot be longer than '32' characters"
    } else if !is_alphanumeric_or(name, "-") {
        "can only contain characters that are alphanumeric characters and hyphens(-)"
    } else if name.starts_with('-') {
        "cannot begin with a hyphen(-)"
    } else if name.ends_with('-') {
        "cannot end with a hyphen(-)"
    } else if name.starts_with("internal-") && write.is_type(BALANCER) {
        "cannot begin with 'internal-'"
    } else {
        return None;
    };
    let subject = if write.is_type(BALANCER) { "The load balancer" } else { "Target group" };
    Some(given.fail(format!("{subject} name '{name}' {problem}")))
}

fn two_subnets(write: &Write) -> Option<Failure> {
    let mut subnets = subnets(write.resource);
    let only = subnets.next().filter(|_| kind(write.resource) == Some("application"))?;
    let id = only.text().filter(|id| subnets.all(|other| other.is(id)))?;
    let is_on_outpost = write.account.find(SUBNET, id).is_some_and(|subnet| !subnet.get("OutpostArn").is_blank());
    let is_local = zone_of_subnet(write.account, only)
        .is_some_and(|zone| zone.len() > write.account.scope.region.as_str().len() + 1);
    (!is_on_outpost && !is_local)
        .then(|| only.fail("At least two subnets in two different Availability Zones must be specified"))
}

fn one_vpc(write: &Write) -> Option<Failure> {
    let lacks = |prefix: &'static str| move |node: &Node| node.filled_text().is_some_and(|id| !is_id(id, prefix));
    if let Some(subnet) = subnets(write.resource).find(lacks("subnet-")) {
        return Some(subnet.fail(no_subnet(subnet.text()?).message));
    }
    if let Some(group) = write.each("SecurityGroups/*").find(lacks("sg-")) {
        return Some(group.fail(format!("Security group '{}' is not valid", group.text()?)));
    }
    let vpc = vpc_of(write.account, write.resource)?;
    if let Some(subnet) = foreign_subnet(write.account, &vpc, subnets(write.resource)) {
        return Some(subnet.fail("The subnets must all belong to the same VPC"));
    }
    Some(
        foreign_group(write.account, &vpc, write.each("SecurityGroups/*"))?
            .fail("One or more security groups are invalid"),
    )
}

fn settings_of_other_type(write: &Write) -> Option<Failure> {
    let filled = |path| write.each(path).find(|node| node.is_filled());
    match kind(write.resource)? {
        "application" => Some(
            filled("SubnetMappings/*/AllocationId")?
                .fail("Elastic IPs are not supported for load balancers with type 'application'"),
        ),
        "gateway" => (filled("Scheme").map(|it| it.fail("Scheme is not supported for Gateway Load Balancers.")))
            .or_else(|| {
                Some(filled("SecurityGroups")?.fail("Security Groups are not supported for Gateway Load Balancers."))
            }),
        _ => None,
    }
}

fn no_vpc(id: &str) -> Failure {
    Failure::new(format!("The VPC ID '{id}' is not found"))
}
