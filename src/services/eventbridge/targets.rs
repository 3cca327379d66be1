//! A rule's targets.

use super::RULE;
use crate::events::Arn;
use crate::services::{Failure, Node, Rule, When, Write, repeated};

pub const TARGET: &str =
    "https://docs.aws.amazon.com/AWSCloudFormation/latest/UserGuide/aws-properties-events-rule-target.html";
pub const PUT_TARGETS: &str = "https://docs.aws.amazon.com/eventbridge/latest/APIReference/API_PutTargets.html";
const CALLED_WITH_ROLE: &str = "batch codebuild codepipeline ecs events firehose glue inspector kinesis redshift sagemaker ssm ssm-incidents states";
const NO_TARGETS: &str = "dynamodb iam rds s3 secretsmanager ses";

/// The blocks of parameters that belong to one service.
const PARAMETERS: &[(&str, &str)] = &[
    ("BatchParameters", "batch"),
    ("EcsParameters", "ecs"),
    ("KinesisParameters", "kinesis"),
    ("SqsParameters", "sqs"),
];

pub const RULES: &[Rule] = &[
    Rule {
        id: "events-target-ids",
        types: &[RULE],
        when: When::Write,
        says: "Each of a rule's targets has an Id of its own.",
        source: PUT_TARGETS,
        check: |write| {
            let id = repeated(write.each("Targets/*/Id"))?;
            Some(id.fail(format!("More than one target with Id '{}' is provided.", id.text()?)))
        },
    },
    Rule {
        id: "events-target-arn",
        types: &[RULE],
        when: When::Write,
        says: "A target, its role and its dead-letter queue are named by ARNs, which Ref seldom gives.",
        source: TARGET,
        check: |write| {
            let paths = ["Targets/*/Arn", "Targets/*/RoleArn", "Targets/*/DeadLetterConfig/Arn", "RoleArn"];
            let mut nodes = paths.into_iter().flat_map(|path| write.each(path));
            let node =
                nodes.find(|node| node.text().is_some_and(|text| !text.is_empty() && !text.starts_with("arn:")))?;
            Some(node.fail(format!(
                "Parameter {} is not valid. Reason: Provided Arn is not in correct format.",
                node.text()?
            )))
        },
    },
    Rule {
        id: "events-target-service",
        types: &[RULE],
        when: When::Write,
        says: "A bucket, a table, a database or the like cannot be a target.",
        source: PUT_TARGETS,
        check: |write| {
            find_in_targets(write, |target, arn, _| {
                (NO_TARGETS.split(' ').any(|service| service == arn.service)).then(|| {
                    target.get("Arn").fail(format!("{} is not a supported service for a target.", arn.service))
                })
            })
        },
    },
    Rule {
        id: "events-target-role",
        types: &[RULE],
        when: When::Write,
        says: "A target that has no resource policy, such as a state machine or a stream, has a RoleArn.",
        source: "https://github.com/aws-cloudformation/cloudformation-coverage-roadmap/issues/1110",
        check: |write| find_in_targets(write, |target, arn, _| missing_role(write, target, arn)),
    },
    Rule {
        id: "events-target-parameters",
        types: &[RULE],
        when: When::Write,
        says: "ECS, Batch and FIFO queue targets have their block of parameters, and no target has another service's.",
        source: TARGET,
        check: |write| find_in_targets(write, parameters),
    },
    Rule {
        id: "events-target-ecs-network",
        types: &[RULE],
        when: When::Write,
        says: "A Fargate task has a NetworkConfiguration, and an EC2 task has no PlatformVersion.",
        source: "https://docs.aws.amazon.com/AWSCloudFormation/latest/UserGuide/aws-properties-events-rule-ecsparameters.html",
        check: |write| {
            find_in_targets(write, |target, _, id| {
                let task = target.get("EcsParameters");
                Some(task.fail(match task.get("LaunchType").text()? {
                    "FARGATE" if task.get("NetworkConfiguration").is_absent() => {
                        format!("Parameter NetworkConfiguration must be specified for target {id} when launch type is FARGATE.")
                    }
                    "EC2" if task.get("PlatformVersion").is_present() => {
                        format!("Parameter PlatformVersion for target {id} is not supported when launch type is EC2.")
                    }
                    _ => return None,
                }))
            })
        },
    },
    Rule {
        id: "events-dead-letter-queue",
        types: &[RULE],
        when: When::Write,
        says: "A target's dead letters go to a standard queue in the rule's region.",
        source: "https://docs.aws.amazon.com/eventbridge/latest/userguide/eb-rule-dlq.html",
        check: |write| {
            write.each("Targets/*/DeadLetterConfig/Arn").find_map(|node| {
                Some(node.fail(match node.arn()? {
                    Arn { service, .. } if service != "sqs" => {
                        format!("{service} is not supported as a dead letter resource.")
                    }
                    arn if arn.resource.ends_with(".fifo") => "SQS FIFO is not supported by Dead Letter Queues.".into(),
                    arn if write.is_in_other_region(arn) => {
                        "A dead letter queue must be in the region of its rule.".into()
                    }
                    _ => return None,
                }))
            })
        },
    },
];

/// Looks at each target with its ARN and its id.
pub fn find_in_targets(write: &Write, check: impl Fn(Node, Arn, &str) -> Option<Failure>) -> Option<Failure> {
    write.each("Targets/*").find_map(|target| check(target, target.get("Arn").arn()?, target.get("Id").text()?))
}

/// The rule's own `RoleArn` is no substitute. A bus of another account may admit the events by its own policy.
fn missing_role(write: &Write, target: Node, arn: Arn) -> Option<Failure> {
    let (role, text) = (target.get("RoleArn"), target.get("Arn").text()?);
    let is_foreign_bus =
        arn.resource.starts_with("event-bus/") && arn.account.parse() != Ok(write.account.scope.account);
    if !role.is_absent() || is_foreign_bus || !CALLED_WITH_ROLE.split(' ').any(|service| service == arn.service) {
        return None;
    }
    if arn.service != "kinesis" {
        return Some(role.fail(format!("RoleArn is required for target {text}.")));
    }
    let name = &write.resource.physical_id;
    (write.get("RoleArn").is_absent())
        .then(|| role.fail(format!("Rule {name} does not have RoleArn assigned to invoke target {text}.")))
}

fn parameters(target: Node, arn: Arn, id: &str) -> Option<Failure> {
    PARAMETERS.iter().find_map(|&(name, service)| {
        let is_needed = matches!(service, "batch" | "ecs") || (service == "sqs" && arn.resource.ends_with(".fifo"));
        let block = target.get(name);
        if service == arn.service {
            (is_needed && block.is_absent())
                .then(|| block.fail(format!("Parameter(s) {name} must be specified for target: {id}.")))
        } else {
            // A FIFO topic takes its message group in the same way as a queue.
            (block.is_present() && arn.service != "sns")
                .then(|| block.fail(format!("Parameter(s) {name} not supported for target: {id}.")))
        }
    })
}
