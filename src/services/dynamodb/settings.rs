//! A table's names, capacity and other settings.

use std::iter::once;

use super::{CREATE_TABLE, TABLE, TABLE_PAGE, TABLES, indexes, invalid};
use crate::events::Arn;
use crate::services::iam::tags::has_foreign_symbol;
use crate::services::{Failure, Node, Rule, When, Write, constraint_message, first_repeat, is_alphanumeric_or};

const CAPACITY_MODES: &str =
    "https://docs.aws.amazon.com/amazondynamodb/latest/developerguide/HowItWorks.ReadWriteCapacityMode.html";

pub const RULES: &[Rule] = &[
    Rule {
        id: "dynamodb-name",
        types: TABLES,
        when: When::Write,
        says: "The name of a table or an index is 3 to 255 letters, digits, underscores, dots and hyphens.",
        source: CREATE_TABLE,
        check: |write| {
            let mut indexes = indexes(write.resource.root());
            bad_name(write.get("TableName"), "tableName")
                .or_else(|| indexes.find_map(|index| bad_name(index.get("IndexName"), "indexName")))
        },
    },
    Rule {
        id: "dynamodb-throughput-required",
        types: &[TABLE],
        when: When::Write,
        says: "Unless BillingMode is PAY_PER_REQUEST, a table and each of its global indexes need \
               ProvisionedThroughput.",
        source: "https://github.com/aws-cloudformation/cfn-lint/issues/4651",
        check: |write| {
            let at = billed(write, "PROVISIONED", "ProvisionedThroughput").find(|throughput| throughput.is_absent())?;
            Some(at.fail("Property ProvisionedThroughput cannot be empty").by_handler())
        },
    },
    Rule {
        id: "dynamodb-zero-capacity",
        types: &[TABLE],
        when: When::Write,
        says: "Provisioned capacity is at least one unit.",
        source: CREATE_TABLE,
        check: |write| {
            let mut units = billed(write, "PROVISIONED", "ProvisionedThroughput").flat_map(|it| it.each("*"));
            let at = units.find(|units| units.number().is_some_and(|units| units < 1.0))?;
            let must = "have value greater than or equal to 1";
            Some(at.fail(constraint_message(&at.number()?.to_string(), "provisionedThroughput", must)))
        },
    },
    Rule {
        id: "dynamodb-throughput-on-demand",
        types: &[TABLE],
        when: When::Write,
        says: "With PAY_PER_REQUEST, neither a table nor its indexes have provisioned capacity.",
        source: CAPACITY_MODES,
        check: |write| {
            let has_units = |throughput: &Node| throughput.each("*").any(|units| units.number() > Some(0.0));
            let at = billed(write, "PAY_PER_REQUEST", "ProvisionedThroughput").find(has_units)?;
            Some(at.fail("Property ProvisionedThroughput can't be used with PAY_PER_REQUEST BillingMode").by_handler())
        },
    },
    Rule {
        id: "dynamodb-request-limit-provisioned",
        types: &[TABLE],
        when: When::Write,
        says: "OnDemandThroughput is only for PAY_PER_REQUEST.",
        source: CAPACITY_MODES,
        check: |write| {
            let mut limits = billed(write, "PROVISIONED", "OnDemandThroughput").flat_map(Node::entries);
            let (name, at) = limits.find(|(_, limit)| limit.number() > Some(0.0))?;
            let message = format!("Property {name} for OnDemandThroughput can't be used with PROVISIONED BillingMode");
            Some(at.fail(message).by_handler())
        },
    },
    Rule {
        id: "dynamodb-ttl-attribute",
        types: TABLES,
        when: When::Write,
        says: "Time to live needs an AttributeName to be turned on or off.",
        source: "https://github.com/aws/aws-cdk/issues/25655",
        check: |write| {
            let (enabled, name) =
                (write.get("TimeToLiveSpecification/Enabled"), write.get("TimeToLiveSpecification/AttributeName"));
            let was_on = write.before.is_some_and(|before| before.get("TimeToLiveSpecification/Enabled").is_on());
            let message = "Invalid request provided: AttributeName property of TimeToLiveSpecification is required \
                           when TTL status is enabled or while enabling/disabling TTL.";
            name.fail_if(name.is_blank() && (enabled.flag()? || was_on), message).map(Failure::by_handler)
        },
    },
    Rule {
        id: "dynamodb-recovery-period",
        types: &[TABLE],
        when: When::Write,
        says: "RecoveryPeriodInDays needs point-in-time recovery to be on.",
        source: TABLE_PAGE,
        check: |write| {
            let recovery = write.get("PointInTimeRecoverySpecification");
            let days = recovery.get("RecoveryPeriodInDays");
            let is_broken = days.is_present() && !recovery.get("PointInTimeRecoveryEnabled").flag()?;
            days.fail_if(is_broken, "Cannot specify RecoveryPeriodInDays when disabling point-in-time recovery")
        },
    },
    Rule {
        id: "dynamodb-encryption-type",
        types: &[TABLE],
        when: When::Write,
        says: "SSEType is KMS, needs SSEEnabled, and must be given beside KMSMasterKeyId.",
        source: TABLE_PAGE,
        check: |write| {
            let encryption = write.get("SSESpecification");
            let kind = encryption.get("SSEType");
            let problem = match (encryption.get("SSEEnabled").flag()?, kind.text_or("")?) {
                (false, "KMS") => "SSEType can not be specified if Enabled is false",
                (true, "AES256") => "SSEType AES256 is not supported",
                (true, "") if encryption.get("KMSMasterKeyId").is_filled() => {
                    "SSEType KMS is required if KMSMasterKeyId is specified"
                }
                _ => return None,
            };
            Some(invalid(kind, problem))
        },
    },
    Rule {
        id: "dynamodb-kinesis-stream",
        types: &[TABLE],
        when: When::Write,
        says: "A table streams to the ARN of a Kinesis stream in its own region.",
        source: "https://docs.aws.amazon.com/amazondynamodb/latest/developerguide/kds.html",
        check: |write| {
            let at = write.get("KinesisStreamSpecification/StreamArn");
            let is_right =
                Arn::of("kinesis", at.text()?).is_some_and(|arn| arn.region == write.account.scope.region.as_str());
            (!is_right).then(|| invalid(at, "StreamArn must be the ARN of a Kinesis stream in the region of the table"))
        },
    },
    Rule {
        id: "dynamodb-tags",
        types: TABLES,
        when: When::Write,
        says: "A table has each tag once, and a tag's value has only letters, digits, spaces and +-=._:/@.",
        source: "https://docs.aws.amazon.com/amazondynamodb/latest/developerguide/Tagging.html",
        check: |write| {
            write.each("Tags").chain(write.each("Replicas/*/Tags")).find_map(|tags| {
                if let Some((at, key)) = first_repeat(tags.each("*/Key")) {
                    return Some(invalid(
                        at,
                        &format!("Duplicate Tag Keys provided as input: Duplicate Tag Key found {key}"),
                    ));
                }
                let at = tags.each("*/Value").find(|at| at.text().is_some_and(has_foreign_symbol))?;
                Some(at.fail(format!("The Tag Value provided is invalid, Value: {}", at.text()?)))
            })
        },
    },
    Rule {
        id: "dynamodb-warm-throughput",
        types: TABLES,
        when: When::Write,
        says: "An on-demand table is warm for at least 12,000 reads and 4,000 writes a second.",
        source: "https://docs.aws.amazon.com/amazondynamodb/latest/developerguide/warm-throughput.html",
        check: |write| {
            billed(write, "PAY_PER_REQUEST", "WarmThroughput").find_map(|warm| {
                let least = [("ReadUnitsPerSecond", 12_000.0), ("WriteUnitsPerSecond", 4000.0)];
                let (name, _) =
                    least.into_iter().find(|(name, least)| warm.get(name).number().is_some_and(|it| it < *least))?;
                Some(invalid(
                    warm.get(name),
                    &format!("Requested {name} for WarmThroughput is lower than initial throughput for OnDemand"),
                ))
            })
        },
    },
    Rule {
        id: "dynamodb-import",
        types: &[TABLE],
        when: When::Create,
        says: "An imported table has no local index, and only CSV has InputFormatOptions.",
        source: "https://docs.aws.amazon.com/amazondynamodb/latest/APIReference/API_ImportTable.html",
        check: |write| {
            let (import, local) = (write.get("ImportSourceSpecification"), write.get("LocalSecondaryIndexes"));
            let (format, options) = (import.get("InputFormat").text()?, import.get("InputFormatOptions/Csv"));
            if local.is_filled() {
                return Some(invalid(local, "Local secondary indexes are not supported when importing a table"));
            }
            (format != "CSV" && options.is_present()).then(|| {
                invalid(options, &format!("Unsupported InputFormatOptions for the given input format: {format}"))
            })
        },
    },
];

/// A property of the table and of each global index, if the table is billed in this mode.
fn billed<'a>(write: &Write<'a>, mode: &str, property: &'a str) -> impl Iterator<Item = Node<'a>> + use<'a> {
    let is_billed_so = write.get("BillingMode").text_or("PROVISIONED") == Some(mode);
    let holders = once(write.resource.root()).chain(write.each("GlobalSecondaryIndexes/*"));
    holders.filter(move |_| is_billed_so).map(move |holder| holder.get(property))
}

fn bad_name(at: Node, member: &str) -> Option<Failure> {
    let name = at.filled_text()?;
    let must = match name.len() {
        ..3 => "have length greater than or equal to 3",
        256.. => "have length less than or equal to 255",
        _ if is_alphanumeric_or(name, "_.-") => return None,
        _ => "satisfy regular expression pattern: [a-zA-Z0-9_.-]+",
    };
    Some(at.fail(constraint_message(name, member, must)))
}
