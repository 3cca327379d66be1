//! Metric filters and subscription filters.

use super::pattern::{self, Kind};
use super::{DESTINATION, FUNCTION, GROUP, METRIC_FILTER, SUBSCRIPTION};
use crate::services::lambda::{GRANTING, grants_to};
use crate::services::policy::glob::Name;
use crate::services::{Failure, Held, Node, Rule, When, Write, iam};

const PUT_METRIC_FILTER: &str =
    "https://docs.aws.amazon.com/AmazonCloudWatch/latest/APIReference/API_PutMetricFilter.html";
const SUBSCRIPTIONS: &str = "https://docs.aws.amazon.com/AmazonCloudWatch/latest/logs/SubscriptionFilters.html";

pub const RULES: &[Rule] = &[
    Rule {
        id: "logs-filter-pattern",
        types: &[METRIC_FILTER, SUBSCRIPTION],
        when: When::Write,
        says: "A filter pattern is terms, fields in brackets, or comparisons of $ selectors in braces.",
        source: "https://docs.aws.amazon.com/AmazonCloudWatch/latest/logs/FilterAndPatternSyntax.html",
        check: |write| {
            let (at, filter) =
                (write.get("FilterPattern"), if write.is_type(METRIC_FILTER) { "metric" } else { "subscription" });
            Some(at.fail(format!("Invalid {filter} filter pattern: {}", pattern::parse(at.text()?).err()?)))
        },
    },
    Rule {
        id: "logs-dimensions",
        types: &[METRIC_FILTER],
        when: When::Write,
        says: "Dimensions need a JSON or space-delimited pattern, take their values from $ selectors, and exclude \
               DefaultValue.",
        source: "https://github.com/aws-cloudformation/cloudformation-coverage-roadmap/issues/1839",
        check: |write| {
            let metric = write.each("MetricTransformations/*").find(|metric| metric.get("Dimensions").is_filled())?;
            let at = metric.get("Dimensions");
            let message = if metric.get("DefaultValue").is_present() {
                "Invalid metric transformation: dimensions and default value are mutually exclusive properties"
            } else if pattern::parse(write.get("FilterPattern").text()?) == Ok(Kind::Terms) {
                "The specified filter pattern does not support dimensions"
            } else if at.each("*/Value").filter_map(|value| value.text()).any(|value| !value.starts_with('$')) {
                "Invalid metric transformation: dimension value must be valid selector"
            } else {
                return None;
            };
            Some(at.fail(message))
        },
    },
    Rule {
        id: "logs-reserved-namespace",
        types: &[METRIC_FILTER],
        when: When::Write,
        says: "A metric filter cannot publish to a namespace that begins with AWS/.",
        source: PUT_METRIC_FILTER,
        check: |write| {
            let at = write.get("MetricTransformations/0/MetricNamespace");
            at.fail_if(at.text()?.starts_with("AWS/"), "Metric namespaces starting with AWS/ are reserved for AWS.")
        },
    },
    Rule {
        id: "logs-subscription-destination",
        types: &[SUBSCRIPTION],
        when: When::Write,
        says: "A subscription goes to the ARN of Kinesis or Firehose with a RoleArn, of Lambda without one, or of a \
               Logs destination.",
        source: SUBSCRIPTIONS,
        check: |write| {
            let (at, role) = (write.get("DestinationArn"), write.get("RoleArn"));
            let text = at.filled_text()?;
            let message = match at.arn().map(|arn| arn.service) {
                None => format!("The destinationArn {text} is not a valid ARN"),
                Some(vendor @ ("kinesis" | "firehose")) if role.is_blank() => {
                    format!("destinationArn for vendor {vendor} cannot be used without roleArn")
                }
                Some("lambda") if role.is_filled() => {
                    "destinationArn for vendor lambda cannot be used with roleArn".to_owned()
                }
                Some("kinesis" | "firehose" | "lambda" | "logs") => return None,
                Some(vendor) => {
                    format!("PutSubscriptionFilter operation cannot work with destinationArn for vendor {vendor}")
                }
            };
            Some(at.fail(message))
        },
    },
    Rule {
        id: "logs-subscription-permission",
        types: &[SUBSCRIPTION],
        when: When::Write,
        says: "The function that a subscription names lets Logs invoke it.",
        source: "https://github.com/newrelic/aws-log-ingestion/pull/1",
        check: |write| {
            let at = write.get("DestinationArn");
            let function = write.account.follow(FUNCTION, at)?;
            let covers = |grant: Held| grant.get("SourceArn").text().is_none_or(|it| may_cover_group(write, it));
            // The handler tries again for a while, so a permission that is made beside the filter comes in time.
            let is_allowed =
                grants_to(write.account, &function, "logs").any(covers) || write.account.is_racing(&GRANTING);
            let message = "Could not execute the lambda function. Make sure you have given CloudWatch Logs permission \
                           to execute your function.";
            at.fail_if(!is_allowed, message)
        },
    },
    Rule {
        id: "logs-subscription-role",
        types: &[SUBSCRIPTION, DESTINATION],
        when: When::Write,
        says: "A subscription's or a destination's role trusts Logs and may put records to the stream, since Logs sends a test message.",
        source: SUBSCRIPTIONS,
        check: subscription_role,
    },
    Rule {
        id: "logs-subscription-count",
        types: &[SUBSCRIPTION],
        when: When::Create,
        says: "A log group has at most five subscription filters.",
        source: "https://github.com/serverless/serverless/issues/7316",
        check: |write| {
            let at = write.get("LogGroupName");
            at.fail_if(
                write.account.referrers_by_id(GROUP, at.text()?, SUBSCRIPTION).len() >= 5,
                "Resource limit exceeded.",
            )
        },
    },
    Rule {
        id: "logs-delivery-arns",
        types: &[SUBSCRIPTION, DESTINATION],
        when: When::Write,
        says: "A subscription or a destination names its role and its target by their ARNs, and a stream or function is in its region.",
        source: SUBSCRIPTIONS,
        check: |write| {
            let (role, at) = (write.get("RoleArn"), target(write));
            if let Some(wrong) =
                [role, write.get("TargetArn")].into_iter().find(|it| it.filled_text().is_some() && it.arn().is_none())
            {
                return Some(wrong.fail(format!("{} is not a valid ARN", wrong.text()?)));
            }
            let arn = at.arn().filter(|arn| {
                write.is_type(SUBSCRIPTION) && matches!(arn.service, "lambda" | "kinesis" | "firehose")
            })?;
            at.fail_if(arn.region != write.account.scope.region.as_str(), "Cross-region destination is not allowed.")
        },
    },
    Rule {
        id: "logs-metric-value",
        types: &[METRIC_FILTER],
        when: When::Write,
        says: "A MetricValue that is a $ selector needs a JSON or space-delimited pattern.",
        source: PUT_METRIC_FILTER,
        check: |write| {
            let at = write.get("MetricTransformations/0/MetricValue");
            let value = at.text().filter(|value| value.starts_with('$'))?;
            (pattern::parse(write.get("FilterPattern").filled_text()?) == Ok(Kind::Terms))
                .then(|| at.fail(format!("Invalid metric transformation: metric value {value} must be a valid number")))
        },
    },
];

fn subscription_role(write: &Write) -> Option<Failure> {
    let (at, destination) = (write.get("RoleArn"), target(write));
    let role = write.account.follow(iam::ROLE, at)?;
    let (action, stream) = match destination.arn()?.service {
        "kinesis" => ("kinesis:PutRecord", "Kinesis stream. Check if the given kinesis stream"),
        "firehose" => ("firehose:PutRecord", "Firehose stream. Check if the given Firehose stream"),
        _ => return None,
    };
    let regional = format!("logs.{}.amazonaws.com", write.account.scope.region);
    let is_trusted = iam::trusts(&role, "logs.amazonaws.com")? || iam::trusts(&role, &regional)?;
    (!is_trusted || !iam::allows(write.account, &role, action, Some(destination.text()?))?)
        .then(|| at.fail(format!("Could not deliver test message to specified {stream} is in ACTIVE state.")))
}

fn target<'a>(write: &Write<'a>) -> Node<'a> {
    write.get(if write.is_type(DESTINATION) { "TargetArn" } else { "DestinationArn" })
}

/// Only the group's name is compared, since templates often spell out an account that is not the server's.
fn may_cover_group(write: &Write, pattern: &str) -> bool {
    let (Some(group), Some((_, names))) = (write.get("LogGroupName").text(), pattern.split_once(":log-group:")) else {
        return true;
    };
    Name::new(group).matches(names.split(':').next().unwrap_or_default())
}
