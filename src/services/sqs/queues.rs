//! What SQS refuses of a queue by itself.

use super::{CREATE_QUEUE, QUEUE};
use crate::services::{Failure, Rule, When, Write, is_alphanumeric_or};

const LONGEST_NAME: usize = 80;
/// What only a FIFO queue takes, with the values that each allows.
const FIFO_SETTINGS: [(&str, &[&str]); 3] = [
    ("ContentBasedDeduplication", &["true", "false"]),
    ("DeduplicationScope", &["messageGroup", "queue"]),
    ("FifoThroughputLimit", &["perQueue", "perMessageGroupId"]),
];

pub const RULES: &[Rule] = &[
    Rule {
        id: "sqs-queue-name",
        types: &[QUEUE],
        when: When::Create,
        says: "A queue's name is up to 80 letters, digits, hyphens and underscores, and ends in .fifo if and only if the queue is FIFO.",
        source: CREATE_QUEUE,
        check: name_fault,
    },
    Rule {
        id: "sqs-fifo-false",
        types: &[QUEUE],
        when: When::Create,
        says: "A standard queue leaves FifoQueue out, since SQS does not take it as false.",
        source: "https://github.com/aws/aws-cdk/pull/31922",
        check: |write| {
            let fifo = write.get("FifoQueue");
            (!fifo.flag()?).then(|| fifo.fail("Unknown Attribute FifoQueue."))
        },
    },
    Rule {
        id: "sqs-fifo-settings",
        types: &[QUEUE],
        when: When::Write,
        says: "Only a FIFO queue takes ContentBasedDeduplication, DeduplicationScope and FifoThroughputLimit, each with a value that SQS knows.",
        source: CREATE_QUEUE,
        check: |write| {
            let is_fifo = write.get("FifoQueue").flag_or(false)?;
            FIFO_SETTINGS.into_iter().find_map(|(key, values)| {
                let node = write.get(key);
                if node.is_present() && !is_fifo {
                    return Some(node.fail(format!("Unknown Attribute {key}.")));
                }
                let value = node.text()?;
                (!values.iter().any(|known| known.eq_ignore_ascii_case(value))).then(|| {
                    node.fail(format!("Invalid value for the parameter {key}. Reason: not a supported value."))
                })
            })
        },
    },
    Rule {
        id: "sqs-high-throughput",
        types: &[QUEUE],
        when: When::Write,
        says: "A FifoThroughputLimit of perMessageGroupId needs the DeduplicationScope messageGroup.",
        source: "https://docs.aws.amazon.com/AWSSimpleQueueService/latest/SQSDeveloperGuide/high-throughput-fifo.html",
        check: |write| {
            let limit = write.get("FifoThroughputLimit");
            (limit.is("perMessageGroupId") && write.get("DeduplicationScope").text_or("queue")? == "queue").then(|| {
                limit.fail(
                    "Invalid value for the parameter FifoThroughputLimit. Reason: To set FifoThroughputLimit to \
                     perMessageGroupId, the DeduplicationScope must be messageGroup.",
                )
            })
        },
    },
    Rule {
        id: "sqs-one-encryption",
        types: &[QUEUE],
        when: When::Write,
        says: "A queue is encrypted by SQS or with a KMS key, not both.",
        source: CREATE_QUEUE,
        check: |write| {
            let managed = write.get("SqsManagedSseEnabled");
            (managed.flag()? && !write.get("KmsMasterKeyId").text()?.is_empty()).then(|| {
                managed.fail(
                    "You can use one type of server-side encryption (SSE) at one time. You can either enable KMS SSE \
                     or SQS SSE.",
                )
            })
        },
    },
];

fn name_fault(write: &Write) -> Option<Failure> {
    let (node, name) = (write.get("QueueName"), write.get("QueueName").filled_text()?);
    let is_plain = |stem: &str| name.len() <= LONGEST_NAME && is_alphanumeric_or(stem, "-_");
    if write.get("FifoQueue").flag_or(false)? {
        let message = "The name of a FIFO queue can only include alphanumeric characters, hyphens, or underscores, must \
                       end with .fifo suffix and be 1 to 80 in length.";
        return (!name.strip_suffix(".fifo").is_some_and(is_plain)).then(|| node.fail(message));
    }
    (!is_plain(name))
        .then(|| node.fail("Can only include alphanumeric characters, hyphens, or underscores. 1 to 80 in length"))
}
