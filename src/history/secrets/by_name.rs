//! A secret that is written straight into a template has no mark, and is known by what it is called.

use serde_json::Value;

use crate::events::MASK;
use crate::template::UNKNOWN;
use crate::template::dynamic::OPENING;

/// How the name of a secret ends, with case and punctuation aside.
const ENDINGS: [&str; 14] = [
    "apikey",
    "apikeyvalue",
    "passphrase",
    "password",
    "passwords",
    "presharedkey",
    "privatekey",
    "secret",
    "secretaccesskey",
    "secretkey",
    "secretstring",
    "secretvalue",
    "securestring",
    "token",
];

/// The members that say what a `Value` beside them is, as in `{Name: DB_PASSWORD, Value: …}`.
const LABELS: [&str; 3] = ["Key", "Name", "Type"];

pub fn masked(mut value: Value) -> Value {
    visit(&mut value, &mut |secret| *secret = MASK.into());
    value
}

/// Calls `found` with each scalar that is named as a secret.
pub fn visit(value: &mut Value, found: &mut impl FnMut(&mut Value)) {
    descend(value, false, found);
}

fn descend(value: &mut Value, is_named: bool, found: &mut impl FnMut(&mut Value)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| descend(item, is_named, found)),
        Value::Object(members) => {
            let is_labelled = LABELS.iter().filter_map(|label| members.get(*label)?.as_str()).any(names_secret);
            for (key, member) in members {
                let is_named = match key.as_str() {
                    "Value" => is_labelled,
                    "Fn::Sub" | "Fn::Base64" => is_named,
                    key => names_secret(key),
                };
                descend(member, is_named, found);
            }
        }
        Value::String(text) if is_named && could_be_secret(text) => found(value),
        Value::Number(_) if is_named => found(value),
        _ => {}
    }
}

fn names_secret(name: &str) -> bool {
    ENDINGS.iter().any(|ending| {
        let mut letters = name.bytes().rev().filter(u8::is_ascii_alphabetic).map(|letter| letter.to_ascii_lowercase());
        ending.bytes().rev().all(|letter| letters.next() == Some(letter))
    })
}

/// Such names also go to switches, and to what only says where a secret is kept.
fn could_be_secret(text: &str) -> bool {
    let is_switch = ["", "true", "false"].iter().any(|switch| text.eq_ignore_ascii_case(switch));
    let is_reference = text.starts_with(OPENING) && text.ends_with("}}");
    !(is_switch || is_reference || text.starts_with("arn:") || text == UNKNOWN)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_is_secret_by_its_key_or_its_label() {
        let written = |secret: Value| {
            json!({
                "SecretString": {"Fn::Sub": secret},
                "Environment": {"DB_PASSWORD_2": secret, "github-token": secret},
                "Passwords": [secret],
                "Variables": [{"Name": "API_KEY", "Value": secret}, {"Type": "SecureString", "Value": secret}],
            })
        };
        for secret in [json!("hunter2"), json!(1234)] {
            assert_eq!(masked(written(secret)), written(MASK.into()));
        }
    }

    #[test]
    fn what_only_concerns_a_secret_is_shown() {
        let harmless = json!({
            "GenerateSecretString": {"PasswordLength": "32", "GenerateStringKey": "password"},
            "ManageMasterUserPassword": "true",
            "ServiceToken": "arn:aws:lambda:us-east-1:000000000000:function:handler",
            "MasterUserPassword": "{{resolve:secretsmanager:db}}",
            "Password": {"Ref": "Password"},
            "Tags": [{"Key": "team", "Value": "secret"}],
        });
        assert_eq!(masked(harmless.clone()), harmless);
    }
}
