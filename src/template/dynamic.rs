//! Dynamic references: `{{resolve:service:key}}`.

use super::{Result, TemplateError};

pub const OPENING: &str = "{{resolve:";

#[derive(Debug, PartialEq)]
pub enum Reference<'a> {
    /// The name may end in `:version`.
    Ssm(&'a str),
    SsmSecure(&'a str),
    Secret {
        id: &'a str,
        json_key: Option<&'a str>,
        stage: Option<&'a str>,
        version: Option<&'a str>,
    },
}

/// Whether the text has an [`OPENING`].
pub fn may_hold_reference(text: &str) -> bool {
    has_brace(text) && text.contains(OPENING)
}

/// Most values are a few words with no brace, which is told sooner than a search for several bytes is set up.
pub(super) fn has_brace(text: &str) -> bool {
    memchr::memchr(b'{', text.as_bytes()).is_some()
}

/// Replaces each reference for which `resolve` gives a value. The result is `None` if there was no such reference.
pub fn replace(
    text: &str,
    mut resolve: impl FnMut(&str, Reference) -> Result<Option<String>>,
) -> Result<Option<String>> {
    if !may_hold_reference(text) {
        return Ok(None);
    }
    let (mut out, mut copied, mut searched) = (None::<String>, 0, 0);
    while let Some(start) = text[searched..].find(OPENING).map(|offset| searched + offset) {
        let Some((body, _)) = text[start + OPENING.len()..].split_once("}}") else { break };
        searched = start + OPENING.len() + body.len() + 2;
        if let Some(value) = resolve(body, parse(body)?)? {
            out.get_or_insert_default().extend([&text[copied..start], &value]);
            copied = searched;
        }
    }
    Ok(out.map(|out| out + &text[copied..]))
}

/// Whether the text could name a parameter, or a version of one.
pub fn is_parameter_name(text: &str) -> bool {
    let is_version = |version: &str| version.bytes().all(|byte| byte.is_ascii_digit());
    let name = text.rsplit_once(':').filter(|(_, version)| is_version(version)).map_or(text, |(name, _)| name);
    name.starts_with("arn:") || name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-/".contains(c))
}

fn parse(body: &str) -> Result<Reference<'_>> {
    let reference = match body.split_once(':') {
        Some((_, "")) | None => None,
        Some(("ssm", name)) => Some(Reference::Ssm(name)),
        Some(("ssm-secure", name)) => Some(Reference::SsmSecure(name)),
        Some(("secretsmanager", rest)) => parse_secret(rest),
        _ => None,
    };
    reference.ok_or_else(|| {
        TemplateError::new(format!(
            "Incorrect format is used in the following dynamic reference: [{OPENING}{body}}}}}]"
        ))
    })
}

fn parse_secret(text: &str) -> Option<Reference<'_>> {
    let colons_in_id = if text.starts_with("arn:") { 6 } else { 0 };
    let end = text.match_indices(':').nth(colons_in_id).map_or(text.len(), |(offset, _)| offset);
    let mut fields = text[end..].split(':').skip(1).map(|field| Some(field).filter(|field| !field.is_empty()));
    let [kind, json_key, stage, version] = std::array::from_fn(|_| fields.next().flatten());
    let is_sound =
        matches!(kind, None | Some("SecretString")) && fields.next().is_none() && stage.and(version).is_none();
    is_sound.then_some(Reference::Secret { id: &text[..end], json_key, stage, version })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::{prop_assert_eq, proptest};

    use super::*;

    #[test]
    fn a_secret_may_be_named_by_its_arn() {
        let id = "arn:aws:secretsmanager:us-east-1:000000000000:secret:db-AbCdEf";
        let expected = Reference::Secret { id, json_key: Some("password"), stage: None, version: None };
        assert_eq!(parse(&format!("secretsmanager:{id}:SecretString:password::")), Ok(expected));
        assert!(parse("secretsmanager:db:SecretBinary").is_err());
        assert!(parse("vault:db").is_err());
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn text_around_references_is_kept(parts in proptest::collection::vec("[aé:{ ]{0,6}", 2..5)) {
            let replaced = replace(&parts.join("{{resolve:ssm:/a/b:1}}"), |_, _| Ok(Some("value".to_owned())));
            prop_assert_eq!(replaced, Ok(Some(parts.join("value"))));
        }
    }
}
