//! Finding a bucket, and the rules on making and deleting one.

use std::sync::Arc;

use super::{BUCKET, BUCKET_POLICY};
use crate::events::{HandlerError, Resource, Scope};
use crate::services::{Change, Effect, Failure, Rule, When, Write, properties};
use crate::state::State;

pub const RULES: &[Rule] = &[
    Rule {
        id: "s3-bucket-name",
        types: &[BUCKET],
        when: When::Create,
        says: "A bucket's name is 3 to 63 lower-case letters, digits, hyphens and single dots, with a letter or digit at each end.",
        source: "https://docs.aws.amazon.com/AmazonS3/latest/userguide/bucketnamingrules.html",
        check: |write| {
            let name = write.get("BucketName");
            let problem = name_problem(name.filled_text()?)?;
            Some(name.fail(format!("Bucket name {problem}")).by_handler())
        },
    },
    Rule {
        id: "s3-bucket-not-empty",
        types: &[BUCKET],
        when: When::Delete,
        says: "A bucket can be deleted only when it holds no object, version or delete marker.",
        source: "https://docs.aws.amazon.com/AmazonS3/latest/API/API_DeleteBucket.html",
        check: not_empty,
    },
];

#[derive(Clone, Copy, PartialEq)]
pub enum Versioning {
    NeverEnabled,
    Enabled,
    Suspended,
}

/// Where a caller looks for a bucket. One that has no account of its own goes on to look in the others.
#[derive(Clone, Copy, PartialEq)]
pub enum Search {
    OwnAccount,
    AnyAccount,
}

pub fn find<'a>(state: &'a State, scope: &Scope, name: &str, search: Search) -> Option<&'a Arc<Resource>> {
    let elsewhere = || state.inventory.named_in_any_account(BUCKET, name).filter(|_| search == Search::AnyAccount);
    state.inventory.named(scope, BUCKET, name).or_else(elsewhere)
}

pub fn versioning(bucket: &Resource) -> Versioning {
    let properties = bucket.properties.object();
    match properties.get("VersioningConfiguration").and_then(|versioning| versioning["Status"].as_str()) {
        Some("Enabled") => Versioning::Enabled,
        Some(_) => Versioning::Suspended,
        None if properties::flag(&properties, "ObjectLockEnabled") == Some(true) => Versioning::Enabled,
        None => Versioning::NeverEnabled,
    }
}

/// A bucket takes its policy with it.
pub(super) fn effects(write: &Write) -> Vec<Effect> {
    if write.change != Change::Delete || !write.is_type(BUCKET) {
        return Vec::new();
    }
    write.account.referrers(write.resource, BUCKET_POLICY).iter().map(|policy| Effect::Delete(policy.key)).collect()
}

pub fn name_problem(name: &str) -> Option<String> {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    if name.contains(|c: char| c.is_ascii_uppercase()) {
        Some("should not contain uppercase characters".to_owned())
    } else if let Some(other) = name.chars().find(|c| !is_plain(*c) && !matches!(c, '.' | '-')) {
        Some(format!("should not contain '{other}'"))
    } else if !(3..=63).contains(&name.len()) {
        Some("should be between 3 and 63 characters long".to_owned())
    } else if !name.starts_with(is_plain) || !name.ends_with(is_plain) {
        Some("should not begin or end with '-' or '.'".to_owned())
    } else {
        name.contains("..").then(|| "should not contain two adjacent periods".to_owned())
    }
}

fn not_empty(write: &Write) -> Option<Failure> {
    let is_empty = write.account.state.contents.bucket(write.resource.key).objects.is_empty();
    (!is_empty).then(|| holds_objects(!matches!(versioning(write.resource), Versioning::NeverEnabled)))
}

pub fn holds_objects(has_versions: bool) -> Failure {
    let advice = if has_versions { ". You must delete all versions in the bucket." } else { "" };
    let failure = Failure::new(format!("The bucket you tried to delete is not empty{advice}"));
    failure.status(409).api_code("BucketNotEmpty").code(HandlerError::GeneralServiceException)
}
