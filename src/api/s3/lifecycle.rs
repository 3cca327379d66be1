//! A bucket's lifecycle rules. They are shown, and never applied.

use serde::{Deserialize, Serialize};

use super::Reply;
use super::call::Call;
use crate::api::tags::Tag;
use crate::engine::Refusal;
use crate::protocol::s3::document;

#[derive(Deserialize, Serialize)]
struct Lifecycle {
    #[serde(rename(deserialize = "Rules", serialize = "Rule"))]
    rules: Vec<Rule>,
}

/// As CloudFormation has it, with two spellings of most actions.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct RuleProperty {
    id: Option<String>,
    status: String,
    prefix: Option<String>,
    tag_filters: Vec<Tag>,
    object_size_greater_than: Option<String>,
    object_size_less_than: Option<String>,
    expiration_date: Option<String>,
    expiration_in_days: Option<String>,
    expired_object_delete_marker: Option<String>,
    transition: Option<Transition>,
    transitions: Vec<Transition>,
    noncurrent_version_expiration: Option<Noncurrent>,
    noncurrent_version_expiration_in_days: Option<String>,
    noncurrent_version_transition: Option<Noncurrent>,
    noncurrent_version_transitions: Vec<Noncurrent>,
    abort_incomplete_multipart_upload: Option<Abort>,
}

#[derive(Deserialize, Serialize)]
#[serde(from = "RuleProperty", rename_all = "PascalCase")]
struct Rule {
    #[serde(rename = "ID")]
    id: Option<String>,
    filter: Filter,
    status: String,
    expiration: Option<Expiration>,
    transition: Vec<Transition>,
    noncurrent_version_expiration: Option<Noncurrent>,
    noncurrent_version_transition: Vec<Noncurrent>,
    abort_incomplete_multipart_upload: Option<Abort>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "PascalCase")]
struct Filter {
    prefix: Option<String>,
    tag: Vec<Tag>,
    object_size_greater_than: Option<String>,
    object_size_less_than: Option<String>,
    and: Option<Box<Filter>>,
}

#[derive(Default, PartialEq, Serialize)]
#[serde(rename_all = "PascalCase")]
struct Expiration {
    date: Option<String>,
    days: Option<String>,
    expired_object_delete_marker: Option<String>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "PascalCase")]
struct Transition {
    #[serde(rename(deserialize = "TransitionDate"))]
    date: Option<String>,
    #[serde(rename(deserialize = "TransitionInDays"))]
    days: Option<String>,
    storage_class: String,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(rename_all = "PascalCase")]
struct Noncurrent {
    #[serde(alias = "TransitionInDays")]
    noncurrent_days: Option<String>,
    newer_noncurrent_versions: Option<String>,
    storage_class: Option<String>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "PascalCase")]
struct Abort {
    days_after_initiation: String,
}

impl From<RuleProperty> for Rule {
    fn from(rule: RuleProperty) -> Rule {
        let single = [&rule.prefix, &rule.object_size_greater_than, &rule.object_size_less_than];
        let condition_count = single.into_iter().flatten().count() + rule.tag_filters.len();
        let conditions = Filter {
            prefix: rule.prefix,
            tag: rule.tag_filters,
            object_size_greater_than: rule.object_size_greater_than,
            object_size_less_than: rule.object_size_less_than,
            and: None,
        };
        let expiration = Expiration {
            date: rule.expiration_date,
            days: rule.expiration_in_days,
            expired_object_delete_marker: rule.expired_object_delete_marker,
        };
        let after_days = |days| Noncurrent { noncurrent_days: Some(days), ..Noncurrent::default() };
        Rule {
            id: rule.id,
            filter: match condition_count {
                0 => Filter { prefix: Some(String::new()), ..conditions },
                1 => conditions,
                _ => Filter { and: Some(conditions.into()), ..Filter::default() },
            },
            status: rule.status,
            expiration: Some(expiration).filter(|expiration| *expiration != Expiration::default()),
            transition: rule.transition.into_iter().chain(rule.transitions).collect(),
            noncurrent_version_expiration: (rule.noncurrent_version_expiration)
                .or(rule.noncurrent_version_expiration_in_days.map(after_days)),
            noncurrent_version_transition: (rule.noncurrent_version_transition.into_iter())
                .chain(rule.noncurrent_version_transitions)
                .collect(),
            abort_incomplete_multipart_upload: rule.abort_incomplete_multipart_upload,
        }
    }
}

pub async fn get(call: &Call<'_>) -> Reply {
    let absent = || Refusal::new("NoSuchLifecycleConfiguration", "The lifecycle configuration does not exist");
    Ok(document("LifecycleConfiguration", &call.setting::<Lifecycle>("LifecycleConfiguration")?.ok_or_else(absent)?))
}
