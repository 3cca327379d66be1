//! What Elastic Load Balancing refuses of a target group, its health check and its targets.

use std::net::IpAddr;

use super::{BALANCER, LISTENER, TARGET_GROUP};
use crate::services::ec2::network::{ipv4_blocks, vpc_of};
use crate::services::ec2::{INSTANCE, VPC};
use crate::services::lambda::{FUNCTION, grants_to};
use crate::services::{Failure, Held, Rule, When, Write};

const CREATE_GROUP: &str =
    "https://docs.aws.amazon.com/elasticloadbalancing/latest/APIReference/API_CreateTargetGroup.html";

pub const RULES: &[Rule] = &[
    Rule {
        id: "elbv2-target-type-settings",
        types: &[TARGET_GROUP],
        when: When::Create,
        says: "A target group needs a protocol, a port and a VPC, unless it is for Lambda, which takes none of them.",
        source: CREATE_GROUP,
        check: target_type_settings,
    },
    Rule {
        id: "elbv2-health-check-timing",
        types: &[TARGET_GROUP],
        when: When::Write,
        says: "The health check of an HTTP or Lambda target group must time out before the next one starts.",
        source: "https://github.com/aws/aws-cdk/issues/22155",
        check: timing,
    },
    Rule {
        id: "elbv2-health-check-protocol",
        types: &[TARGET_GROUP],
        when: When::Write,
        says: "A health check uses HTTP or HTTPS, or for a group that does not speak HTTP also TCP, which has no path.",
        source: CREATE_GROUP,
        check: health_check_protocol,
    },
    Rule {
        id: "elbv2-health-check-path",
        types: &[TARGET_GROUP],
        when: When::Write,
        says: "A health check's path begins with a slash and has no spaces.",
        source: CREATE_GROUP,
        check: |write| {
            let given = write.get("HealthCheckPath");
            let path = given.filled_text().filter(|path| !path.starts_with('/') || path.contains(' '))?;
            Some(given.fail(format!(
                "Health check path '{path}' must begin with a '/' character and can only contain printable ASCII \
                 characters, without spaces"
            )))
        },
    },
    Rule {
        id: "elbv2-health-check-disabled",
        types: &[TARGET_GROUP],
        when: When::Write,
        says: "Only a target group for Lambda can go without health checks.",
        source: CREATE_GROUP,
        check: |write| {
            let (enabled, kind) = (write.get("HealthCheckEnabled"), target_type(write.resource)?);
            (kind != "lambda" && !enabled.flag()?).then(|| {
                enabled.fail(format!("Health check enabled must be true for target groups with target type '{kind}'"))
            })
        },
    },
    Rule {
        id: "elbv2-success-codes",
        types: &[TARGET_GROUP],
        when: When::Write,
        says: "The success codes of an HTTP target group lie between 200 and 499.",
        source: CREATE_GROUP,
        check: |write| {
            let given = write.get("Matcher/HttpCode");
            let mut codes = given.text().filter(|_| speaks_http(write.resource))?.split([',', '-']);
            let code = codes.find(|code| code.trim().parse::<u32>().is_ok_and(|code| !(200..=499).contains(&code)))?;
            Some(given.fail(format!("Health check matcher HTTP code '{code}' must be within '200-499' inclusive")))
        },
    },
    Rule {
        id: "elbv2-target-form",
        types: &[TARGET_GROUP],
        when: When::Write,
        says: "A target is what TargetType says: an instance's id, an IP address, or the ARN of one function.",
        source: CREATE_GROUP,
        check: target_form,
    },
    Rule {
        id: "elbv2-function-without-permission",
        types: &[TARGET_GROUP],
        when: When::Write,
        says: "A function must let Elastic Load Balancing invoke it before it becomes a target, as by DependsOn.",
        source: "https://github.com/aws/aws-cdk/issues/4663",
        check: function_without_permission,
    },
    Rule {
        id: "elbv2-protocol-version",
        types: &[TARGET_GROUP],
        when: When::Create,
        says: "Only an HTTP or HTTPS target group has a ProtocolVersion, which is HTTP1, HTTP2 or GRPC. Only GRPC has \
               gRPC codes.",
        source: CREATE_GROUP,
        check: |write| {
            let (given, codes) = (write.get("ProtocolVersion"), write.get("Matcher/GrpcCode"));
            let version = given.text_or("")?.to_ascii_uppercase();
            if codes.is_filled() && version != "GRPC" {
                return Some(
                    codes.fail("Health check matcher gRPC codes are only supported with the protocol version 'GRPC'"),
                );
            }
            if !["", "HTTP1", "HTTP2", "GRPC"].contains(&version.as_str()) {
                return Some(
                    given.fail(format!("Protocol version '{}' must be one of 'HTTP1, HTTP2, GRPC'", given.text()?)),
                );
            }
            let protocol =
                write.get("Protocol").filled_text().filter(|_| !version.is_empty() && !speaks_http(write.resource))?;
            Some(
                given
                    .fail(format!("Protocol version cannot be specified for target groups with protocol '{protocol}'")),
            )
        },
    },
    Rule {
        id: "elbv2-geneve-port",
        types: &[TARGET_GROUP],
        when: When::Create,
        says: "A GENEVE target group has the port 6081.",
        source: CREATE_GROUP,
        check: |write| {
            let port = write.get("Port");
            port.fail_if(
                write.get("Protocol").is("GENEVE") && port.number()? != 6081.0,
                "The port must be 6081 for target groups with the GENEVE protocol",
            )
        },
    },
    Rule {
        id: "elbv2-target-outside-vpc",
        types: &[TARGET_GROUP],
        when: When::Write,
        says: "A target is in the target group's VPC, or is a private address whose AvailabilityZone is all.",
        source: "https://docs.aws.amazon.com/elasticloadbalancing/latest/APIReference/API_TargetDescription.html",
        check: target_outside_vpc,
    },
    Rule {
        id: "elbv2-balancer-target-without-listener",
        types: &[TARGET_GROUP],
        when: When::Write,
        says: "An application load balancer becomes a target only once it has a listener on the target's port.",
        source: "https://docs.aws.amazon.com/elasticloadbalancing/latest/network/application-load-balancer-target.html",
        check: |write| {
            let target = write.get("Targets/0");
            let balancer =
                write.account.follow(BALANCER, target.get("Id")).filter(|_| write.get("TargetType").is("alb"))?;
            let port = target.get("Port").number_or(write.get("Port").number()?)?;
            let is_served = write
                .account
                .referrers(&balancer, LISTENER)
                .iter()
                .any(|it| it.get("Port").number().is_none_or(|own| own == port));
            target.fail_if(
                !is_served && !write.account.is_racing(&[LISTENER]),
                "If the target type is ALB, the target must have at least one listener that matches the target group \
                 port or any specified port overrides",
            )
        },
    },
];

pub fn target_type(group: &Held) -> Option<&str> {
    group.get("TargetType").text_or("instance")
}

fn speaks_http(group: &Held) -> bool {
    matches!(group.get("Protocol").text(), Some("HTTP" | "HTTPS"))
}

fn target_type_settings(write: &Write) -> Option<Failure> {
    let is_lambda = target_type(write.resource)? == "lambda";
    [("Protocol", "Protocol", "protocol"), ("Port", "Port", "port"), ("VpcId", "VPC ID", "VPC ID")]
        .into_iter()
        .find_map(|(name, subject, object)| match write.get(name) {
            given if is_lambda && given.is_filled() => {
                Some(given.fail(format!("{subject} cannot be specified for target groups with target type 'lambda'")))
            }
            given => (!is_lambda && given.is_blank()).then(|| given.fail(format!("A {object} must be specified"))),
        })
}

fn timing(write: &Write) -> Option<Failure> {
    let (interval, timeout) = (write.get("HealthCheckIntervalSeconds"), write.get("HealthCheckTimeoutSeconds"));
    // Deployed templates show that a network load balancer's group may have the two equal.
    let (usual_interval, usual_timeout) = match target_type(write.resource)? {
        "lambda" => (35.0, 30.0),
        _ => speaks_http(write.resource).then_some((30.0, 5.0))?,
    };
    let (every, within) = (interval.number_or(usual_interval)?, timeout.number_or(usual_timeout)?);
    (within >= every).then(|| {
        (if timeout.is_absent() { interval } else { timeout }).fail(format!(
            "Health check interval must be greater than the timeout. Health check timeout '{within}' must be smaller \
             than the interval '{every}'"
        ))
    })
}

fn health_check_protocol(write: &Write) -> Option<Failure> {
    let (given, path) = (write.get("HealthCheckProtocol"), write.get("HealthCheckPath"));
    write.get("Protocol").filled_text()?;
    let allowed: &[&str] = if speaks_http(write.resource) { &["HTTP", "HTTPS"] } else { &["HTTP", "HTTPS", "TCP"] };
    let is_tcp_by_default = !speaks_http(write.resource) && target_type(write.resource)? != "alb";
    let protocol = given.text_or(if is_tcp_by_default { "TCP" } else { "HTTP" }).filter(|it| !it.is_empty())?;
    if !allowed.contains(&protocol) {
        return Some(given.fail(format!("Health check protocol '{protocol}' must be one of '{}'", allowed.join(", "))));
    }
    (protocol == "TCP" && path.is_filled())
        .then(|| path.fail("Health check paths are not supported for TCP health checks"))
}

fn target_form(write: &Write) -> Option<Failure> {
    let (kind, count) = (target_type(write.resource)?, write.each("Targets/*").len());
    if kind == "lambda" && count > 1 {
        let message = format!("Up to '1' Lambda function target(s) can be registered, but '{count}' were specified");
        return Some(write.get("Targets").fail(message));
    }
    write.each("Targets/*/Id").find_map(|target| {
        let id = target.filled_text()?;
        Some(target.fail(match kind {
            "instance" if !id.starts_with("i-") => format!("Instance ID '{id}' is not valid"),
            "ip" if id.parse::<IpAddr>().is_err() => format!("The IP address '{id}' is not a valid IPv4 address"),
            "lambda" if target.arn().is_none() => format!("Lambda function ARN '{id}' is not valid"),
            _ => return None,
        }))
    })
}

fn function_without_permission(write: &Write) -> Option<Failure> {
    let target = write.get("Targets/0/Id");
    let function = write.account.follow(FUNCTION, target).filter(|_| target.arn().is_some())?;
    let is_admitted = grants_to(write.account, &function, "elasticloadbalancing").next().is_some();
    let message = format!(
        "elasticloadbalancing principal does not have permission to invoke {} from target group {}",
        target.text()?,
        write.resource.physical_id
    );
    (!is_admitted).then(|| target.fail(message).status(403))
}

fn target_outside_vpc(write: &Write) -> Option<Failure> {
    write.get("Targets").is_filled().then_some(())?;
    let vpc = write.account.follow(VPC, write.get("VpcId"))?;
    let blocks = ipv4_blocks(write.account, &vpc);
    write.each("Targets/*").find_map(|target| {
        let given = target.get("Id");
        let id = given.text()?;
        let Ok(IpAddr::V4(address)) = id.parse() else {
            let own = vpc_of(write.account, &write.account.find(INSTANCE, id)?)?;
            return (*own != *vpc.physical_id).then(|| {
                given.fail(format!(
                    "The following targets are not in the target group VPC '{}': '{id}'",
                    vpc.physical_id
                ))
            });
        };
        if blocks.as_ref()?.iter().any(|block| block.contains(&IpAddr::V4(address))) {
            None
        } else if !address.is_private() && !matches!(address.octets(), [100, 64..=127, ..]) {
            Some(
                given.fail(format!(
                    "The IP address '{id}' is not in the VPC or in a private range of RFC 1918 or RFC 6598"
                )),
            )
        } else {
            target.get("AvailabilityZone").is_blank().then(|| {
                given.fail(format!(
                    "The Availability Zone is required for IP address '{id}' because it is not in the VPC"
                ))
            })
        }
    })
}
