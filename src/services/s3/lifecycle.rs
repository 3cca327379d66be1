//! What S3 refuses of a bucket's lifecycle rules.

use super::{BUCKET, MALFORMED};
use crate::services::{Failure, Node, Rule, When, Write, repeated};

pub(super) const ELEMENTS: &str = "https://docs.aws.amazon.com/AmazonS3/latest/userguide/intro-lifecycle-rules.html";
const TRANSITIONS: &str =
    "https://docs.aws.amazon.com/AmazonS3/latest/userguide/lifecycle-transition-general-considerations.html";
const RULE_TYPE: &str =
    "https://docs.aws.amazon.com/AWSCloudFormation/latest/TemplateReference/aws-properties-s3-bucket-rule.html";
const ACTIONS: [&str; 10] = [
    "ExpirationDate",
    "ExpirationInDays",
    "AbortIncompleteMultipartUpload",
    "Transition",
    "Transitions",
    "NoncurrentVersionExpirationInDays",
    "NoncurrentVersionTransition",
    "NoncurrentVersionTransitions",
    "NoncurrentVersionExpiration",
    "ExpiredObjectDeleteMarker",
];
/// In the order in which objects can move, each with the days that they must stay.
pub(super) const STORAGE_CLASSES: [(&str, f64); 6] = [
    ("STANDARD_IA", 30.0),
    ("INTELLIGENT_TIERING", 0.0),
    ("ONEZONE_IA", 30.0),
    ("GLACIER_IR", 90.0),
    ("GLACIER", 0.0),
    ("DEEP_ARCHIVE", 0.0),
];
/// Where a rule gives the days until something expires, and what S3 calls them.
const PERIODS: [(&str, &str); 4] = [
    ("ExpirationInDays", "'Days' for Expiration"),
    ("NoncurrentVersionExpirationInDays", "'NoncurrentDays' for NoncurrentVersionExpiration"),
    ("NoncurrentVersionExpiration/NoncurrentDays", "'NoncurrentDays' for NoncurrentVersionExpiration"),
    ("AbortIncompleteMultipartUpload/DaysAfterInitiation", "'DaysAfterInitiation' for AbortIncompleteMultipartUpload"),
];

pub const RULES: &[Rule] = &[
    Rule {
        id: "s3-lifecycle-needs-action",
        types: &[BUCKET],
        when: When::Write,
        says: "A lifecycle rule has at least one action.",
        source: RULE_TYPE,
        check: |write| {
            let idle = rules(write).find(|rule| ACTIONS.iter().all(|action| rule.get(action).is_absent()))?;
            Some(idle.invalid_request(&format!("At least one of [{}] needs to be specified", ACTIONS.join(","))))
        },
    },
    Rule {
        id: "s3-lifecycle-id",
        types: &[BUCKET],
        when: When::Write,
        says: "No two lifecycle rules have the same Id.",
        source: RULE_TYPE,
        check: |write| {
            let again = repeated(rules(write).map(|rule| rule.get("Id")))?;
            Some(again.fail("Rule ID must be unique. Found same ID for more than one rule"))
        },
    },
    Rule {
        id: "s3-lifecycle-positive-days",
        types: &[BUCKET],
        when: When::Write,
        says: "Objects, their older versions and unfinished uploads expire after at least one day.",
        source: RULE_TYPE,
        check: |write| {
            rules(write).find_map(|rule| {
                let (path, member) = PERIODS.iter().find(|(path, _)| rule.get(path).is_outside(1..=u32::MAX))?;
                Some(rule.get(path).fail(format!("{member} action must be a positive integer")))
            })
        },
    },
    Rule {
        id: "s3-transition-time",
        types: &[BUCKET],
        when: When::Write,
        says: "A transition has TransitionDate or TransitionInDays, not both.",
        source: "https://github.com/aws/aws-cdk/issues/22103",
        check: |write| {
            let wrong = rules(write).flat_map(transitions).find(|it| {
                let (date, days) = (it.get("TransitionDate"), it.get("TransitionInDays"));
                (date.is_absent() && days.is_absent()) || (date.is_present() && days.is_present())
            })?;
            Some(wrong.fail("Exactly one of TransitionDate and TransitionInDays must be specified").by_handler())
        },
    },
    Rule {
        id: "s3-lifecycle-exclusive",
        types: &[BUCKET],
        when: When::Write,
        says: "A lifecycle rule does not mix dates with days, delete markers with an expiry or tags, or aborted uploads with tags.",
        source: ELEMENTS,
        check: |write| rules(write).find_map(mixture),
    },
    Rule {
        id: "s3-lifecycle-order",
        types: &[BUCKET],
        when: When::Write,
        says: "Objects move only to colder classes, stay in each for its least time, and expire after their last move.",
        source: TRANSITIONS,
        check: |write| rules(write).find_map(|rule| transition_order(rule).or_else(|| early_expiry(rule))),
    },
    Rule {
        id: "s3-lifecycle-filter",
        types: &[BUCKET],
        when: When::Write,
        says: "A lifecycle rule filters by each tag key once, and by a least size that is below its greatest.",
        source: ELEMENTS,
        check: |write| {
            rules(write).find_map(|rule| {
                if let Some(key) = repeated(rule.each("TagFilters/*/Key")) {
                    return Some(key.fail("Duplicate Tag Keys are not allowed."));
                }
                let most = rule.get("ObjectSizeLessThan");
                most.fail_if(
                    most.number()? <= rule.get("ObjectSizeGreaterThan").number()?,
                    "'ObjectSizeLessThan' has to be a value greater than 'ObjectSizeGreaterThan'.",
                )
            })
        },
    },
];

pub(super) fn rules<'a>(write: &Write<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    write.each("LifecycleConfiguration/Rules/*")
}

fn transitions(rule: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    rule.each("Transition").chain(rule.each("Transitions/*"))
}

/// A rule's filter, as S3's messages show it.
pub(super) fn filter(rule: Node) -> String {
    format!("'(prefix={})'", rule.get("Prefix").text().unwrap_or_default())
}

fn mixture(rule: Node) -> Option<Failure> {
    let has = |key| rule.get(key).is_present();
    let (has_tags, marker) = (rule.get("TagFilters").items().len() > 0, rule.get("ExpiredObjectDeleteMarker"));
    let uses = |expiry, transition| has(expiry) || transitions(rule).any(|it| it.get(transition).is_present());
    if has_tags && has("AbortIncompleteMultipartUpload") {
        Some(rule.get("TagFilters").fail("AbortIncompleteMultipartUpload cannot be specified with Tags."))
    } else if marker.is_on() && (has_tags || has("ExpirationInDays") || has("ExpirationDate")) {
        Some(marker.fail(MALFORMED))
    } else {
        (uses("ExpirationDate", "TransitionDate") && uses("ExpirationInDays", "TransitionInDays")).then(|| {
            let filter = filter(rule);
            rule.fail(format!("Found mixed 'Date' and 'Days' based Expiration and Transition actions in lifecycle rule for filter {filter}"))
        })
    }
}

fn transition_order(rule: Node) -> Option<Failure> {
    let rank_of = |it: Node| STORAGE_CLASSES.iter().position(|(class, _)| it.get("StorageClass").is(class));
    let mut moves: Vec<_> =
        transitions(rule).filter_map(|it| Some((rank_of(it)?, it.get("TransitionInDays")))).collect();
    moves.sort_by_key(|(rank, _)| *rank);
    moves.iter().zip(moves.iter().skip(1)).find_map(|(&(from, earlier), &(to, later))| {
        let ((warmer, stay), (colder, _), filter) = (STORAGE_CLASSES[from], STORAGE_CLASSES[to], filter(rule));
        if from == to {
            return Some(later.fail(format!(
                "'StorageClass' must be different for 'Transition' actions in same 'Rule' with filter {filter}"
            )));
        }
        let bound = match later.number()? - earlier.number()? {
            gap if gap <= 0.0 => "greater than 'Days' in".to_owned(),
            gap if gap < stay => format!("{stay} days more than"),
            _ => return None,
        };
        Some(later.fail(format!(
            "'Days' in the 'Transition' action for StorageClass '{colder}' for filter {filter} must be {bound} the \
             'Transition' action for StorageClass '{warmer}'"
        )))
    })
}

fn early_expiry(rule: Node) -> Option<Failure> {
    let (node, days) = (rule.get("ExpirationInDays"), rule.get("ExpirationInDays").number()?);
    transitions(rule).filter_map(|it| it.get("TransitionInDays").number()).any(|moved| moved >= days).then(|| {
        let filter = filter(rule);
        node.fail(format!(
            "'Days' in the Expiration action for filter {filter} must be greater than 'Days' in the Transition action"
        ))
    })
}
