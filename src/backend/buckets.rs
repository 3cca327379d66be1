//! What CloudFormation and Lambda do with buckets, and ministack does not.

use anyhow::{Result, ensure};
use percent_encoding::{AsciiSet, utf8_percent_encode};
use quick_xml::escape::escape;

use super::client::{Client, IN_SEGMENT, elements, text_in};
use super::template::{Template, known};
use crate::events::{BackendOutcome, Resource, Scope};

const IN_PATH: &AsciiSet = &IN_SEGMENT.remove(b'/');
/// The types that take their code from a bucket, each with the property that names it.
const WITH_CODE: [(&str, &str); 2] = [("AWS::Lambda::Function", "Code"), ("AWS::Lambda::LayerVersion", "Content")];

pub(super) fn path(bucket: &str, key: &str, version: Option<&str>) -> String {
    let [bucket, key] = [bucket, key].map(|text| utf8_percent_encode(text, IN_PATH));
    let version = version.map(|version| format!("?versionId={}", utf8_percent_encode(version, IN_PATH)));
    format!("/{bucket}/{key}{}", version.unwrap_or_default())
}

/// Some of the objects and delete markers, each with its version. A bucket that is not there has none.
fn some_versions(client: &Client, scope: &Scope, bucket: &str) -> Result<Vec<(String, String)>> {
    let reply = client.s3(scope, "GET", &format!("{}?versions", path(bucket, "", None)), "")?;
    let body = if reply.status == 404 { String::new() } else { reply.succeeded()?.body };
    let entries = [elements(&body, "Version"), elements(&body, "DeleteMarker")].concat();
    Ok(entries.iter().filter_map(|entry| text_in(entry, "Key").zip(text_in(entry, "VersionId"))).collect())
}

/// ministack would delete the bucket with all that it holds.
pub(super) fn objection_to_delete(client: &Client, scope: &Scope, bucket: &str) -> Result<Option<BackendOutcome>> {
    let versions = some_versions(client, scope, bucket)?;
    let has_versions = versions.iter().any(|(_, version)| version != "null");
    Ok((!versions.is_empty()).then_some(BackendOutcome::BucketNotEmpty { has_versions }))
}

pub(super) fn empty(client: &Client, scope: &Scope, bucket: &str) -> Result<()> {
    let mut earlier = Vec::new();
    loop {
        let versions = some_versions(client, scope, bucket)?;
        if versions.is_empty() {
            return Ok(());
        }
        ensure!(versions != earlier, "the bucket's objects stay although they are deleted");
        for (key, version) in &versions {
            client.s3(scope, "DELETE", &path(bucket, key, Some(version)), "")?.succeeded()?;
        }
        earlier = versions;
    }
}

/// ministack drops the tags of a bucket in a template.
pub(super) fn put_tags(client: &Client, template: &Template) -> Result<()> {
    let (bucket, known) = (template.resource, known(template.resource));
    let tags = known.tags_in(&known.with_tags(&bucket.properties.object(), &template.stack_tags()));
    let tag = |(key, value): &(String, String)| {
        format!("<Tag><Key>{}</Key><Value>{}</Value></Tag>", escape(key), escape(value))
    };
    let body = format!("<Tagging><TagSet>{}</TagSet></Tagging>", String::from_iter(tags.iter().map(tag)));
    let method = if tags.is_empty() { "DELETE" } else { "PUT" };
    let path = format!("{}?tagging", path(&bucket.physical_id, "", None));
    client.s3(&bucket.scope, method, &path, &body)?.succeeded().map(drop)
}

/// ministack would make a function whose code is missing. Code that an update leaves alone need not be there any more.
pub(super) fn objection_to_code(
    client: &Client,
    resource: &Resource,
    before: Option<&Resource>,
) -> Result<Option<BackendOutcome>> {
    let Some((_, property)) = WITH_CODE.iter().find(|(name, _)| **name == *resource.type_name) else { return Ok(None) };
    let code = resource.properties.member(property);
    let code = code
        .filter(|code| before.is_none_or(|it| it.properties.member(property).as_ref() != Some(code)))
        .unwrap_or_default();
    let Some((bucket, key)) = code["S3Bucket"].as_str().zip(code["S3Key"].as_str()) else { return Ok(None) };
    let is_missing = |path: String| client.s3(&resource.scope, "HEAD", &path, "").map(|reply| reply.status == 404);
    Ok(match is_missing(path(bucket, key, code["S3ObjectVersion"].as_str()))? {
        false => None,
        true if is_missing(path(bucket, "", None))? => Some(BackendOutcome::NoCodeBucket),
        true => Some(BackendOutcome::NoCodeObject),
    })
}
