//! Event source mappings, through which Lambda polls queues and streams.

use super::{MAPPING, QUEUE, function_of, lacking_right, qualifier_of};
use crate::events::{Arn, HandlerError};
use crate::services::eventbridge::pattern::mistake_in;
use crate::services::{Failure, Held, Node, Reference, Rule, When, Write};

const REFERENCE: &str = "https://docs.aws.amazon.com/AWSCloudFormation/latest/TemplateReference/aws-resource-lambda-eventsourcemapping.html";
pub(super) const CREATE: &str = "https://docs.aws.amazon.com/lambda/latest/api/API_CreateEventSourceMapping.html";
const STREAM_SETTINGS: &[&str] = &[
    "BisectBatchOnFunctionError",
    "DestinationConfig",
    "MaximumRecordAgeInSeconds",
    "MaximumRetryAttempts",
    "ParallelizationFactor",
    "Topics",
    "TumblingWindowInSeconds",
];

pub const REFERENCES: &[Reference] = &[
    Reference::new(MAPPING, "EventSourceArn", &[QUEUE]).by(|arn| Arn::of("sqs", arn).map(|_| arn)).missing(|_| {
        Failure::new(
            "Error occurred while ReceiveMessage. SQS Error Code: AWS.SimpleQueueService.NonExistentQueue. SQS Error \
             Message: The specified queue does not exist.",
        )
    }),
    Reference::new(MAPPING, "EventSourceArn", &["AWS::Kinesis::Stream"])
        .by(|arn| Arn::of("kinesis", arn).and(arn.split("/consumer/").next()))
        .missing(|arn| Failure::new(format!("Stream not found: {arn}"))),
];

pub const RULES: &[Rule] = &[
    Rule {
        id: "lambda-event-source-kind",
        types: &[MAPPING],
        when: When::Create,
        says: "An event source is a queue, a stream, a broker or a cluster, and not a topic, a bucket or a table.",
        source: CREATE,
        check: |write| {
            let (node, arn) = (write.get("EventSourceArn"), source(write)?);
            let is_table = arn.service == "dynamodb" && !arn.resource.contains("/stream/");
            let message = format!("Unrecognized event source. Unsupported source arn : {}", node.text()?);
            (is_table || matches!(arn.service, "s3" | "sns" | "events" | "firehose" | "logs" | "lambda"))
                .then(|| node.fail(message))
        },
    },
    Rule {
        id: "lambda-event-source-region",
        types: &[MAPPING],
        when: When::Create,
        says: "An event source is in the function's region.",
        source: "https://docs.aws.amazon.com/lambda/latest/dg/services-sqs-configure.html",
        check: |write| {
            let message = || format!("Event source region must match Lambda region {}", write.account.scope.region);
            write.is_in_other_region(source(write)?).then(|| write.get("EventSourceArn").fail(message()))
        },
    },
    Rule {
        id: "lambda-starting-position",
        types: &[MAPPING],
        when: When::Create,
        says: "A stream needs a StartingPosition, a queue or a broker takes none, and DynamoDB cannot start at a timestamp.",
        source: CREATE,
        check: |write| {
            let position = write.get("StartingPosition");
            Some(position.fail(match source(write)?.service {
                "sqs" if position.is_present() => "StartingPosition is not valid for SQS event sources.",
                "mq" if position.is_present() => "StartingPosition is not valid for Amazon MQ event sources.",
                "kinesis" | "dynamodb" if position.is_absent() => {
                    "1 validation error detected: Value null at 'startingPosition' failed to satisfy constraint: Member must \
                     not be null."
                }
                "dynamodb" if position.is("AT_TIMESTAMP") => {
                    "Unsupported starting position for DynamoDB streams: AT_TIMESTAMP"
                }
                _ => return None,
            }))
        },
    },
    Rule {
        id: "lambda-setting-of-other-source",
        types: &[MAPPING],
        when: When::Write,
        says: "Retries, bisecting, windows and destinations are for streams, ScalingConfig is for queues, and Topics for Kafka.",
        source: REFERENCE,
        check: |write| {
            let foreign = match source(write)?.service {
                "sqs" => STREAM_SETTINGS,
                "kinesis" | "dynamodb" => &["ScalingConfig", "Topics", "Queues"],
                "kafka" => &["ScalingConfig", "ParallelizationFactor", "TumblingWindowInSeconds", "Queues"],
                "mq" => &["ScalingConfig", "ParallelizationFactor", "FunctionResponseTypes", "Topics"],
                _ => return None,
            };
            let is_set =
                |node: Node| node.text().is_some() || node.items().len() > 0 || node.entries().next().is_some();
            let name = foreign.iter().find(|name| is_set(write.get(name)))?;
            Some(write.get(name).fail(format!("Unsupported {name} parameter for given event source mapping type.")))
        },
    },
    Rule {
        id: "lambda-queue-batching",
        types: &[MAPPING],
        when: When::Write,
        says: "A batch of more than ten messages needs a batching window, which a FIFO queue cannot have.",
        source: "https://github.com/serverless/serverless/issues/8989",
        check: queue_batching,
    },
    Rule {
        id: "lambda-event-filter",
        types: &[MAPPING],
        when: When::Write,
        says: "A filter's Pattern is an event pattern in JSON.",
        source: "https://docs.aws.amazon.com/lambda/latest/dg/invocation-eventfiltering.html",
        check: |write| {
            let is_invalid = |pattern: &Node| match pattern.document() {
                Some(Ok(document)) => mistake_in(&document).is_some(),
                unreadable => unreadable.is_some() && !pattern.is(""),
            };
            Some(
                write
                    .each("FilterCriteria/Filters/*/Pattern")
                    .find(is_invalid)?
                    .fail("Invalid filter pattern definition."),
            )
        },
    },
    Rule {
        id: "lambda-queue-visibility-timeout",
        types: &[MAPPING],
        when: When::Write,
        says: "A queue hides a message for at least as long as the function that it triggers may run.",
        source: "https://github.com/mongodb/docs-worker-pool/pull/878",
        check: |write| {
            let node = write.get("EventSourceArn");
            let hidden = write.account.follow(QUEUE, node)?.get("VisibilityTimeout").number_or(30.0)?;
            let timeout = function_of(write)?.get("Timeout").number_or(3.0)?;
            (hidden < timeout).then(|| {
                node.fail(format!(
                    "Queue visibility timeout: {hidden} seconds is less than Function timeout: {timeout} seconds"
                ))
            })
        },
    },
    Rule {
        id: "lambda-mapping-concurrency",
        types: &[MAPPING],
        when: When::Write,
        says: "MaximumConcurrency is no more than the function's reserved concurrency.",
        source: "https://docs.aws.amazon.com/lambda/latest/dg/services-sqs-scaling.html",
        check: |write| {
            let node = write.get("ScalingConfig/MaximumConcurrency");
            let (most, reserved) = (node.number()?, function_of(write)?.get("ReservedConcurrentExecutions").number()?);
            (reserved > 0.0 && most > reserved).then(|| {
                node.fail(format!(
                    "MaximumConcurrency: {most} is greater than Function Reserved Concurrency: {reserved}"
                ))
            })
        },
    },
    Rule {
        id: "lambda-event-source-rights",
        types: &[MAPPING],
        when: When::Write,
        says: "The function's role may read the queue or the stream.",
        source: "https://github.com/awsdocs/aws-lambda-developer-guide/issues/237",
        check: source_rights,
    },
    Rule {
        id: "lambda-one-mapping-per-source",
        types: &[MAPPING],
        when: When::Create,
        says: "A function has one mapping for a queue or a stream, so a replacement collides with what it replaces.",
        source: "https://github.com/aws/serverless-application-model/issues/1320",
        check: second_mapping,
    },
];

pub(super) fn source<'a>(write: &Write<'a>) -> Option<Arn<'a>> {
    write.get("EventSourceArn").arn()
}

/// Provisioned pollers have limits of their own.
fn queue_batching(write: &Write) -> Option<Failure> {
    let queue = source(write).filter(|arn| arn.service == "sqs" && write.get("ProvisionedPollerConfig").is_absent())?;
    let (size, window) = (write.get("BatchSize"), write.get("MaximumBatchingWindowInSeconds"));
    if queue.resource.ends_with(".fifo") && size.is_outside(1..=10) {
        return Some(size.fail("Batch size for FIFO queues cannot be greater than 10"));
    }
    if window.number_or(0.0)? > 0.0 {
        return queue
            .resource
            .ends_with(".fifo")
            .then(|| window.fail("Batching window is not supported for FIFO queues"));
    }
    (size.number()? > 10.0).then(|| {
        size.fail("Maximum batch window in seconds must be greater than 0 if maximum batch size is greater than 10")
    })
}

fn source_rights(write: &Write) -> Option<Failure> {
    let (node, arn, function) = (write.get("EventSourceArn"), source(write)?, function_of(write)?);
    let text = node.text()?;
    let lacking = |actions| lacking_right(write.account, &function, actions, Some(text));
    match arn.service {
        "sqs" => {
            let action = lacking(&["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"])?;
            let action = action.trim_start_matches("sqs:");
            return (!may_be_shared(write, node)).then(|| {
                node.fail(format!("The function execution role does not have permissions to call {action} on SQS"))
            });
        }
        "dynamodb" => lacking(&["dynamodb:GetRecords", "dynamodb:GetShardIterator", "dynamodb:DescribeStream"])?,
        "kinesis" if !arn.resource.contains("/consumer/") => {
            lacking(&["kinesis:GetRecords", "kinesis:GetShardIterator"])?
        }
        _ => return None,
    };
    Some(node.fail(format!(
        "Cannot access stream {text}. Please ensure the role can perform the GetRecords, GetShardIterator, DescribeStream, \
         and ListStreams Actions on your stream in IAM."
    )))
}

/// Whether the queue's own policy may give a role what the role's policies do not.
fn may_be_shared(write: &Write, queue: Node) -> bool {
    let Some(queue) = write.account.follow(QUEUE, queue) else { return true };
    let names_roles = |policy: &Held| {
        let mut statements = policy.each("PolicyDocument/Statement/*");
        statements.len() == 0
            || statements.any(|it| !it.get("Effect").is("Deny") && it.get("Principal/Service").is_absent())
    };
    let policy_types = ["AWS::SQS::QueuePolicy", "AWS::SQS::QueueInlinePolicy"];
    policy_types.iter().any(|type_name| write.account.referrers(&queue, type_name).iter().any(names_roles))
}

fn second_mapping(write: &Write) -> Option<Failure> {
    let (node, service, function) = (write.get("EventSourceArn"), source(write)?.service, function_of(write)?);
    let (arn, name) = (node.text()?, write.get("FunctionName").text()?);
    let is_same = |it: &&Held| it.get("EventSourceArn").is(arn) && qualifier_of(it) == qualifier_of(write.resource);
    let others = write.account.referrers(&function, MAPPING);
    let id = &others.iter().find(is_same)?.physical_id;
    let opening = match service {
        "sqs" => format!("An event source mapping with SQS arn (\" {arn} \") and function (\" {name} \")"),
        "dynamodb" | "kinesis" => {
            format!("The event source arn (\" {arn} \") and function (\" {name} \") provided mapping")
        }
        _ => return None,
    };
    let message = format!("{opening} already exists. Please update or delete the existing mapping with UUID {id}");
    Some(node.fail(message).status(409).code(HandlerError::AlreadyExists))
}
