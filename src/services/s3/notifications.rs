//! What S3 refuses of a bucket's notifications. It tries each destination when they are configured.

use super::BUCKET;
use crate::events::Arn;
use crate::services::lambda::GRANTING;
use crate::services::policy::glob::Name;
use crate::services::policy::{Request, Verdict, allows_service};
use crate::services::{Account, Failure, Held, Node, Reference, Rule, When, Write, kms, sns, sqs};

const FILTERING: &str = "https://docs.aws.amazon.com/AmazonS3/latest/userguide/notification-how-to-filtering.html";
const PUT: &str = "https://docs.aws.amazon.com/AmazonS3/latest/API/API_PutBucketNotificationConfiguration.html";
const FUNCTION: &str = "AWS::Lambda::Function";
const PRINCIPAL: &str = "s3.amazonaws.com";
/// S3 takes no more, and comparing each with each is bounded by it.
const MOST: usize = 100;
/// The families of events, each with its members. Every family also has `*`.
const EVENTS: [(&str, &str); 4] = [
    ("ObjectCreated", "Put Post Copy CompleteMultipartUpload"),
    ("ObjectRemoved", "Delete DeleteMarkerCreated"),
    ("ObjectRestore", "Post Completed Delete"),
    ("ObjectTagging", "Put Delete"),
];
/// Where each kind of destination stands, and the service of its ARN.
const KINDS: [(&str, &str, &str); 3] = [
    ("NotificationConfiguration/LambdaConfigurations/*", "Function", "lambda"),
    ("NotificationConfiguration/QueueConfigurations/*", "Queue", "sqs"),
    ("NotificationConfiguration/TopicConfigurations/*", "Topic", "sns"),
];

pub const RULES: &[Rule] = &[
    Rule {
        id: "s3-notification-event",
        types: &[BUCKET],
        when: When::Write,
        says: "A notification's Event is one of S3's event types, such as s3:ObjectCreated:*.",
        source: "https://docs.aws.amazon.com/AmazonS3/latest/userguide/notification-how-to-event-types-and-destinations.html",
        check: |write| {
            let mut events = notifications(write).map(|it| it.entry.get("Event"));
            Some(
                events
                    .find(|event| event.text().is_some_and(|it| !is_event(it)))?
                    .fail("The event is not supported for notifications"),
            )
        },
    },
    Rule {
        id: "s3-notification-destination",
        types: &[BUCKET],
        when: When::Write,
        says: "A notification goes to the ARN of a function, a standard queue or a standard topic in the bucket's region.",
        source: PUT,
        check: |write| {
            notifications(write).find_map(|Notification { destination, service, .. }| {
                Some(destination.fail(match Arn::of(service, destination.text()?) {
                    None => "The ARN could not be parsed".to_owned(),
                    Some(arn) if arn.region != write.account.scope.region.as_str() => {
                        "The notification destination service region is not valid for the bucket location constraint".to_owned()
                    }
                    Some(arn) if !arn.resource.ends_with(".fifo") => return None,
                    Some(_) => format!("FIFO {} are not supported.", if service == "sqs" { "SQS queues" } else { "SNS topics" }),
                }))
            })
        },
    },
    Rule {
        id: "s3-notification-filter",
        types: &[BUCKET],
        when: When::Write,
        says: "A notification's filter has at most one prefix, at most one suffix, and nothing else.",
        source: FILTERING,
        check: |write| {
            notifications(write).find_map(|it| {
                let mut seen = Vec::new();
                it.entry.each("Filter/S3Key/Rules/*/Name").find_map(|node| match node.text()?.to_ascii_lowercase() {
                    name if name != "prefix" && name != "suffix" => {
                        Some(node.fail("filter rule name must be either prefix or suffix"))
                    }
                    name if seen.contains(&name) => {
                        Some(node.fail(format!("Cannot specify more than one {name} rule in a filter.")))
                    }
                    name => {
                        seen.push(name);
                        None
                    }
                })
            })
        },
    },
    Rule {
        id: "s3-notification-overlap",
        types: &[BUCKET],
        when: When::Write,
        says: "No event on any key may match two of a bucket's notifications.",
        source: FILTERING,
        check: |write| {
            let all: Vec<_> = notifications(write).filter_map(|it| Some((it.entry, Reach::of(it.entry)?))).collect();
            let overlaps = |at: usize| all[..at].iter().any(|(_, earlier)| earlier.overlaps(&all[at].1));
            Some(all[(0..all.len()).find(|at| overlaps(*at))?].0.fail(
                "Configuration is ambiguously defined. Cannot have overlapping suffixes in two rules if the prefixes \
                 are overlapping for the same event type.",
            ))
        },
    },
    Rule {
        id: "s3-notification-permission",
        types: &[BUCKET],
        when: When::Write,
        says: "A destination must already let S3 send to it and use its key, so its permission or policy cannot wait for the bucket.",
        source: "https://www.repost.aws/knowledge-center/unable-validate-circular-dependency-cloudformation",
        check: |write| {
            let closed = notifications(write).find(|it| is_open(write, it) == Some(false))?;
            Some(unable_to_validate("").at(closed.destination))
        },
    },
];

pub const REFERENCES: &[Reference] = &[
    Reference::new(BUCKET, "NotificationConfiguration/LambdaConfigurations/*/Function", &[FUNCTION])
        .by(without_qualifier)
        .missing(unable_to_validate),
    Reference::new(BUCKET, "NotificationConfiguration/QueueConfigurations/*/Queue", &[sqs::QUEUE])
        .missing(unable_to_validate),
    Reference::new(BUCKET, "NotificationConfiguration/TopicConfigurations/*/Topic", &[sns::TOPIC])
        .missing(unable_to_validate),
];

struct Notification<'a> {
    entry: Node<'a>,
    destination: Node<'a>,
    service: &'static str,
}

fn notifications<'a>(write: &Write<'a>) -> impl Iterator<Item = Notification<'a>> + use<'a> {
    let bucket = write.resource;
    let of_kind = move |(path, key, service)| {
        bucket.each(path).map(move |entry| Notification { entry, destination: entry.get(key), service })
    };
    KINDS.into_iter().flat_map(of_kind).take(MOST)
}

/// A function's ARN has seven fields, and that of its alias or version one more.
fn without_qualifier(arn: &str) -> Option<&str> {
    Some(arn.match_indices(':').nth(6).map_or(arn, |(at, _)| &arn[..at]))
}

fn unable_to_validate(_: &str) -> Failure {
    Failure::new("Unable to validate the following destination configurations").api_code("InvalidArgument")
}

/// S3 adds families from time to time, so only the members of the common ones are known.
fn is_event(event: &str) -> bool {
    let Some(name) = event.strip_prefix("s3:").filter(|name| name.starts_with(|c: char| c.is_ascii_uppercase())) else {
        return false;
    };
    let (family, member) = name.split_once(':').unwrap_or((name, ""));
    let known = EVENTS.iter().find(|(known, _)| family.starts_with(known));
    known
        .is_none_or(|(known, members)| family == *known && (member == "*" || members.split(' ').any(|it| it == member)))
}

/// The events and keys that a notification is for.
struct Reach<'a> {
    event: &'a str,
    prefix: &'a str,
    suffix: &'a str,
}

impl<'a> Reach<'a> {
    fn of(entry: Node<'a>) -> Option<Reach<'a>> {
        let mut reach = Reach { event: entry.get("Event").text()?, prefix: "", suffix: "" };
        for rule in entry.each("Filter/S3Key/Rules/*") {
            let is_prefix = rule.get("Name").text()?.eq_ignore_ascii_case("prefix");
            *(if is_prefix { &mut reach.prefix } else { &mut reach.suffix }) = rule.get("Value").text()?;
        }
        Some(reach)
    }

    fn overlaps(&self, other: &Reach) -> bool {
        let includes = |wide: &str, narrow: &str| {
            wide == narrow || wide.strip_suffix('*').is_some_and(|it| narrow.starts_with(it))
        };
        (includes(self.event, other.event) || includes(other.event, self.event))
            && (self.prefix.starts_with(other.prefix) || other.prefix.starts_with(self.prefix))
            && (self.suffix.ends_with(other.suffix) || other.suffix.ends_with(self.suffix))
    }
}

/// S3 takes a while to make a bucket, so a permission that is written beside it comes in time.
fn is_open(write: &Write, notification: &Notification) -> Option<bool> {
    let account = write.account;
    let (type_name, granting, action) = match notification.service {
        "lambda" => (FUNCTION, GRANTING, ""),
        "sqs" => (sqs::QUEUE, [sqs::QUEUE_POLICY, sqs::INLINE_POLICY], "sqs:SendMessage"),
        _ => (sns::TOPIC, [sns::TOPIC_POLICY, sns::INLINE_POLICY], "sns:Publish"),
    };
    let destination = account.follow(type_name, notification.destination)?;
    let grants: Vec<_> = granting.iter().flat_map(|type_name| account.referrers(&destination, type_name)).collect();
    let is_granted = if type_name == FUNCTION {
        grants.iter().any(|grant| may_admit(account, grant, write.resource))
    } else {
        let request = Request { service: Some(PRINCIPAL), action, resource: notification.destination.text() };
        may_encrypt(account, destination.get("KmsMasterKeyId"))
            && grants.iter().any(|grant| Verdict::of(grant.get("PolicyDocument"), &request).is_allowed() != Some(false))
    };
    (is_granted || !account.is_racing(&granting)).then_some(is_granted)
}

/// The policy of a key that AWS manages lets no service use it.
fn may_encrypt(account: &Account, key: Node) -> bool {
    let is_closed = |key: Held| allows_service(key.get("KeyPolicy"), PRINCIPAL, "kms:GenerateDataKey") == Some(false);
    !key.text().is_some_and(|id| id.contains("alias/aws/")) && !account.follow(kms::KEY, key).is_some_and(is_closed)
}

fn may_admit(account: &Account, permission: &Held, bucket: &Held) -> bool {
    let arn = format!("arn:{}:s3:::{}", account.scope.region.partition(), bucket.physical_id);
    permission.get("Principal").text().is_none_or(|principal| principal == "*" || principal.starts_with("s3."))
        && permission
            .get("Action")
            .text()
            .is_none_or(|it| it.ends_with('*') || it.eq_ignore_ascii_case("lambda:InvokeFunction"))
        && permission.get("SourceArn").text().is_none_or(|pattern| Name::new(&arn).matches(pattern))
}
