//! What SNS refuses of a topic, and of the ARNs that name one.

use super::{INLINE_POLICY, SUBSCRIPTION, TOPIC, TOPIC_POLICY, invalid, invalid_attribute, no_such_topic};
use crate::services::{Failure, Reference, Rule, When, Write, is_alphanumeric_or, repeated};

const CREATE_TOPIC: &str = "https://docs.aws.amazon.com/sns/latest/api/API_CreateTopic.html";

pub const RULES: &[Rule] = &[
    Rule {
        id: "sns-topic-name",
        types: &[TOPIC],
        when: When::Create,
        says: "A topic's name is letters, digits, hyphens and underscores, and ends in .fifo if and only if the topic is FIFO.",
        source: CREATE_TOPIC,
        check: |write| {
            let (node, name) = (write.get("TopicName"), write.get("TopicName").filled_text()?);
            let stem = if write.get("FifoTopic").flag_or(false)? { name.strip_suffix(".fifo") } else { Some(name) };
            let is_plain = |stem: &str| is_alphanumeric_or(stem, "-_");
            (!stem.is_some_and(is_plain)).then(|| invalid(node, "Topic Name"))
        },
    },
    Rule {
        id: "sns-fifo-settings",
        types: &[TOPIC],
        when: When::Write,
        says: "Only a FIFO topic takes ContentBasedDeduplication, FifoThroughputScope and an ArchivePolicy.",
        source: CREATE_TOPIC,
        check: |write| {
            let is_set = |key: &&str| {
                let node = write.get(key);
                node.flag().unwrap_or_else(|| {
                    node.text().is_some_and(|text| !text.is_empty()) || node.entries().next().is_some()
                })
            };
            let key = ["ContentBasedDeduplication", "FifoThroughputScope", "ArchivePolicy"].into_iter().find(is_set)?;
            (!write.get("FifoTopic").flag_or(false)?)
                .then(|| invalid_attribute(write.get(key), format!("Unknown attribute {key}")))
        },
    },
    Rule {
        id: "sns-topic-settings",
        types: &[TOPIC],
        when: When::Write,
        says: "A DisplayName has at most 100 characters, SignatureVersion is 1 or 2, TracingConfig is PassThrough or Active, and an archive lasts 1 to 365 days.",
        source: "https://docs.aws.amazon.com/AWSCloudFormation/latest/TemplateReference/aws-resource-sns-topic.html",
        check: setting_fault,
    },
    Rule {
        id: "sns-topic-arn",
        types: &[SUBSCRIPTION, TOPIC_POLICY, INLINE_POLICY],
        when: When::Write,
        says: "A topic is named by its ARN, and is in the stack's region unless a subscription gives its Region.",
        source: "https://docs.aws.amazon.com/AWSCloudFormation/latest/TemplateReference/aws-resource-sns-subscription.html",
        check: |write| {
            let region = write.get("Region").text_or(write.account.scope.region.as_str())?;
            write.each("TopicArn").chain(write.each("Topics/*")).find_map(|node| {
                let fields = node.text()?.split(':').count();
                if fields < 6 {
                    return Some(invalid(
                        node,
                        format!("TopicArn Reason: An ARN must have at least 6 elements, not {fields}"),
                    ));
                }
                let is_right =
                    node.arn().is_some_and(|arn| arn.service == "sns" && (arn.region == region || region.is_empty()));
                (!is_right).then(|| invalid(node, "TopicArn"))
            })
        },
    },
    Rule {
        id: "sns-status-logging",
        types: &[TOPIC],
        when: When::Write,
        says: "Delivery status logging has one entry for a protocol, the ARNs of roles, and a rate from 0 to 100.",
        source: "https://docs.aws.amazon.com/sns/latest/dg/sns-topic-attributes.html",
        check: status_logging,
    },
];

pub const REFERENCES: &[Reference] = &[
    Reference::new(SUBSCRIPTION, "TopicArn", &[TOPIC]).missing(no_such_topic),
    Reference::new(TOPIC_POLICY, "Topics/*", &[TOPIC]).missing(no_such_topic),
    Reference::new(INLINE_POLICY, "TopicArn", &[TOPIC]).missing(no_such_topic),
];

fn status_logging(write: &Write) -> Option<Failure> {
    if let Some(at) = repeated(write.each("DeliveryStatusLogging/*/Protocol")) {
        return Some(at.invalid_request("Duplicate protocols in DeliveryStatusLogging"));
    }
    write.each("DeliveryStatusLogging/*").flat_map(|entry| entry.entries()).find_map(|(name, at)| {
        let is_wrong = if name.ends_with("RoleArn") {
            at.filled_text().is_some() && at.arn().is_none()
        } else {
            at.is_outside(0..=100)
        };
        is_wrong.then(|| invalid_attribute(at, format!("{name} is not valid")))
    })
}

fn setting_fault(write: &Write) -> Option<Failure> {
    let fault = |key: &'static str, is_wrong: fn(&str) -> bool, reason: &str| {
        let node = write.get(key);
        node.text().filter(|text| !text.is_empty() && is_wrong(text)).map(|_| invalid_attribute(node, reason))
    };
    fault("DisplayName", |name| name.chars().count() > 100, "DisplayName")
        .or_else(|| {
            fault("SignatureVersion", |it| !matches!(it, "1" | "2"), "SignatureVersion: Invalid value. Must be 1 or 2.")
        })
        .or_else(|| {
            fault("TracingConfig", |it| !matches!(it, "PassThrough" | "Active"), "Invalid tracing config value")
        })
        .or_else(|| {
            write.get("ArchivePolicy").check_inside(|policy| {
                let days = policy.get("MessageRetentionPeriod");
                (!(1.0..=365.0).contains(&days.number()?))
                    .then(|| invalid_attribute(days, "ArchivePolicy: MessageRetentionPeriod value is invalid"))
            })
        })
}
