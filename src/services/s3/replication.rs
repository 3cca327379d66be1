//! What S3 refuses of a bucket's replication.

use super::settings::is_versioned;
use super::{BUCKET, MALFORMED};
use crate::events::Arn;
use crate::services::{Failure, Node, Rule, When, Write, repeated};

const REQUIREMENTS: &str = "https://docs.aws.amazon.com/AmazonS3/latest/userguide/replication-requirements.html";
const RULE_TYPE: &str = "https://docs.aws.amazon.com/AWSCloudFormation/latest/TemplateReference/aws-properties-s3-bucket-replicationrule.html";
const SEE_GUIDE: &str = "Please refer to S3 Developer Guide for more information.";

pub const RULES: &[Rule] = &[
    Rule {
        id: "s3-replication-needs-versioning",
        types: &[BUCKET],
        when: When::Write,
        says: "A bucket that replicates has versioning enabled.",
        source: REQUIREMENTS,
        check: |write| {
            (write.get("ReplicationConfiguration").is_present() && !is_versioned(write.resource)?).then(|| {
                let status = write.get("VersioningConfiguration/Status");
                status.fail("Versioning must be 'Enabled' on the bucket to apply a replication configuration")
            })
        },
    },
    Rule {
        id: "s3-replication-destination",
        types: &[BUCKET],
        when: When::Write,
        says: "A replica's bucket is named by its ARN, exists by then, and has versioning enabled.",
        source: REQUIREMENTS,
        check: |write| rules(write).find_map(|rule| destination_fault(write, rule.get("Destination/Bucket"))),
    },
    Rule {
        id: "s3-replication-filter",
        types: &[BUCKET],
        when: When::Write,
        says: "A replication rule with a Filter has a Priority and a DeleteMarkerReplication, which is disabled if it filters by tag.",
        source: RULE_TYPE,
        check: |write| rules(write).filter(|rule| rule.get("Filter").is_present()).find_map(filter_fault),
    },
    Rule {
        id: "s3-replication-priority",
        types: &[BUCKET],
        when: When::Write,
        says: "No two replication rules have the same Priority.",
        source: RULE_TYPE,
        check: |write| {
            let again = repeated(rules(write).map(|rule| rule.get("Priority")))?;
            Some(again.fail(format!("Found duplicate priority {}.", again.text()?)))
        },
    },
    Rule {
        id: "s3-replication-companions",
        types: &[BUCKET],
        when: When::Write,
        says: "Replicating objects that KMS encrypts needs a ReplicaKmsKeyID, and ReplicationTime needs Metrics.",
        source: "https://docs.aws.amazon.com/AmazonS3/latest/API/API_PutBucketReplication.html",
        check: |write| {
            let needs = [
                (
                    "SourceSelectionCriteria/SseKmsEncryptedObjects/Status",
                    "Destination/EncryptionConfiguration",
                    "ReplicaKmsKeyID must be specified if SseKmsEncryptedObjects tag is present.",
                ),
                (
                    "Destination/ReplicationTime/Status",
                    "Destination/Metrics",
                    "Replication destination must contain both ReplicationTime and Metrics or neither.",
                ),
            ];
            rules(write).find_map(|rule| {
                let (_, needed, message) = needs
                    .into_iter()
                    .find(|(switch, needed, _)| rule.get(switch).is("Enabled") && rule.get(needed).is_absent())?;
                Some(rule.get(needed).fail(message))
            })
        },
    },
    Rule {
        id: "s3-replication-without-filter",
        types: &[BUCKET],
        when: When::Write,
        says: "Replication rules with no Filter have no Priority, DeleteMarkerReplication or ReplicationTime, and share one destination.",
        source: "https://github.com/aws-cloudformation/cloudformation-coverage-roadmap/issues/730",
        check: first_schema_fault,
    },
    Rule {
        id: "s3-replication-filter-parts",
        types: &[BUCKET],
        when: When::Write,
        says: "A replication rule's Filter has one of Prefix, TagFilter and And.",
        source: "https://docs.aws.amazon.com/AmazonS3/latest/API/API_ReplicationRuleFilter.html",
        check: |write| {
            let mut filters = rules(write).map(|rule| rule.get("Filter"));
            Some(
                filters
                    .find(|filter| filter.entries().filter(|(_, part)| part.is_filled()).count() > 1)?
                    .fail(MALFORMED),
            )
        },
    },
    Rule {
        id: "s3-replication-id",
        types: &[BUCKET],
        when: When::Write,
        says: "No two replication rules have the same Id.",
        source: RULE_TYPE,
        check: |write| {
            Some(
                repeated(rules(write).map(|rule| rule.get("Id")).filter(|id| id.is_filled()))?
                    .fail("Rule Id must be unique"),
            )
        },
    },
    Rule {
        id: "s3-replication-role",
        types: &[BUCKET],
        when: When::Write,
        says: "The role that replicates is named by its ARN, not by the name that Ref gives.",
        source: "https://docs.aws.amazon.com/AmazonS3/latest/API/API_ReplicationConfiguration.html",
        check: |write| {
            let role = write.get("ReplicationConfiguration/Role");
            role.fail_if(Arn::of("iam", role.text()?).is_none(), "Invalid ARN")
        },
    },
    Rule {
        id: "s3-replica-key",
        types: &[BUCKET],
        when: When::Write,
        says: "A ReplicaKmsKeyID is an ARN, and goes with SseKmsEncryptedObjects.",
        source: "https://github.com/crossplane-contrib/provider-upjet-aws/issues/1478",
        check: |write| {
            rules(write).find_map(|rule| {
                let key = rule.get("Destination/EncryptionConfiguration/ReplicaKmsKeyID");
                if Arn::of("kms", key.text()?).is_none() {
                    return Some(key.fail("Invalid ReplicaKmsKeyID ARN."));
                }
                let selection = rule.get("SourceSelectionCriteria/SseKmsEncryptedObjects");
                selection.fail_if(
                    selection.is_absent(),
                    "SseKmsEncryptedObjects must be specified if EncryptionConfiguration is present.",
                )
            })
        },
    },
];

fn rules<'a>(write: &Write<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    write.each("ReplicationConfiguration/Rules/*")
}

fn destination_fault(write: &Write, node: Node) -> Option<Failure> {
    let Some(arn) = Arn::of("s3", node.text()?) else { return Some(node.fail("Invalid bucket ARN")) };
    let message = match write.account.find(BUCKET, arn.resource) {
        _ if arn.resource == &*write.resource.physical_id => {
            return Some(node.fail("Destination bucket cannot be the same as the source bucket."));
        }
        Some(bucket) if !is_versioned(&bucket)? => "Destination bucket must have versioning enabled.",
        None if write.account.is_missing(&[BUCKET], arn.resource) => "Destination bucket must exist.",
        _ => return None,
    };
    (!write.account.is_racing(&[BUCKET])).then(|| node.fail(message))
}

fn filter_fault(rule: Node) -> Option<Failure> {
    if let Some(key) = ["Priority", "DeleteMarkerReplication"].into_iter().find(|key| rule.get(key).is_absent()) {
        let message = format!(
            "{key} must be specified for this version of Cross Region Replication configuration schema. {SEE_GUIDE}"
        );
        return Some(rule.get(key).fail(message));
    }
    let markers = rule.get("DeleteMarkerReplication/Status");
    (markers.is("Enabled")
        && (rule.get("Filter/TagFilter").is_present() || rule.get("Filter/And/TagFilters/0").is_present()))
    .then(|| {
        markers.fail(format!("Delete marker replication is not supported if any Tag filter is specified. {SEE_GUIDE}"))
    })
}

/// S3 reads a rule with no `Filter` by the first version of its schema.
fn first_schema_fault(write: &Write) -> Option<Failure> {
    let plain = || rules(write).filter(|rule| rule.get("Filter").is_absent());
    let newer = ["DeleteMarkerReplication", "Priority", "Destination/ReplicationTime"];
    if let Some((node, path)) =
        plain().flat_map(|rule| newer.map(|path| (rule.get(path), path))).find(|(it, _)| it.is_present())
    {
        let name = path.trim_start_matches("Destination/");
        return Some(node.fail(format!(
            "{name} cannot be used for this version of Cross Region Replication configuration schema. {SEE_GUIDE}"
        )));
    }
    let mut buckets = plain().map(|rule| rule.get("Destination/Bucket"));
    let first = buckets.next()?;
    Some(buckets.find(|it| it.differs_from(first))?.fail("Number of distinct destination bucket ARNs cannot exceed 1"))
}
