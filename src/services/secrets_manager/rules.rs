//! What Secrets Manager refuses of a secret.

use super::{SECRET, secrets};
use crate::events::Properties;
use crate::services::iam::tags;
use crate::services::passwords::Generator;
use crate::services::{Rule, When, is_alphanumeric_or, kms};

const SECRET_TYPE: &str =
    "https://docs.aws.amazon.com/AWSCloudFormation/latest/TemplateReference/aws-resource-secretsmanager-secret.html";
const LONGEST_NAME: usize = 512;

pub const RULES: &[Rule] = &[
    Rule {
        id: "secretsmanager-name",
        types: &[SECRET],
        when: When::Create,
        says: "A secret's name is up to 512 letters, digits and the symbols -/_+=.@!.",
        source: "https://docs.aws.amazon.com/secretsmanager/latest/apireference/API_CreateSecret.html",
        check: |write| {
            let name = write.get("Name");
            name_problem(name.filled_text()?).map(|problem| name.fail(problem))
        },
    },
    Rule {
        id: "secretsmanager-one-source",
        types: &[SECRET],
        when: When::Write,
        says: "A secret has SecretString or GenerateSecretString, not both.",
        source: SECRET_TYPE,
        check: |write| {
            let given = write.get("SecretString");
            (given.is_present() && write.get("GenerateSecretString").is_present())
                .then(|| given.fail("Can only specify either SecretString or GenerateSecretString.").by_handler())
        },
    },
    Rule {
        id: "secretsmanager-generator",
        types: &[SECRET],
        when: When::Write,
        says: "GenerateSecretString must allow some password, and has a JSON template and a key together or neither.",
        source: "https://docs.aws.amazon.com/secretsmanager/latest/apireference/API_GetRandomPassword.html",
        check: |write| {
            let node = write.get("GenerateSecretString");
            let is_known = |settings: &&Properties| !settings.values().any(|setting| setting.is_null());
            Generator::read(node.value()?.as_object().filter(is_known)?).err().map(|failure| node.fail(failure.message))
        },
    },
    Rule {
        id: "secretsmanager-replica-region",
        types: &[SECRET],
        when: When::Write,
        says: "A secret's replicas are in other regions than its own.",
        source: "https://docs.aws.amazon.com/secretsmanager/latest/apireference/API_CreateSecret.html",
        check: |write| {
            let own = write.each("ReplicaRegions/*/Region").find(|it| it.is(write.account.scope.region.as_str()))?;
            Some(own.fail("Invalid replica region."))
        },
    },
    Rule {
        id: "secretsmanager-scheduled-for-deletion",
        types: &[SECRET],
        when: When::Update,
        says: "A secret that is scheduled for deletion cannot be updated until it is restored.",
        source: "https://docs.aws.amazon.com/secretsmanager/latest/apireference/API_UpdateSecret.html",
        check: |write| secrets::check_usable(write.account.state, write.resource).err(),
    },
    Rule {
        id: "secretsmanager-key",
        types: &[SECRET],
        when: When::Write,
        says: "A secret's KMS key is in its region, and is not one that AWS manages for another service.",
        source: SECRET_TYPE,
        check: |write| {
            let (node, key) = (write.get("KmsKeyId"), write.get("KmsKeyId").filled_text()?);
            let is_foreign = key.split_once("alias/aws/").is_some_and(|(_, service)| service != "secretsmanager");
            let is_valid = !is_foreign && (key == "aws/secretsmanager" || kms::may_name_key(write, key));
            // The key is first used when there is a value to encrypt.
            let has_value = write.get("SecretString").is_present() || write.get("GenerateSecretString").is_present();
            node.fail_if(
                !is_valid && has_value,
                "The operation failed because of an invalid KMS key: Access to KMS is not allowed",
            )
        },
    },
    Rule {
        id: "secretsmanager-tags",
        types: &[SECRET],
        when: When::Write,
        says: "A secret's tags have no symbols but + - = . _ : / and @.",
        source: "https://docs.aws.amazon.com/secretsmanager/latest/userguide/managing-secrets_tagging.html",
        check: |write| {
            let node = write.each("Tags/*/*").find(|it| it.text().is_some_and(tags::has_foreign_symbol))?;
            Some(node.fail(
                "Request rejected by the downstream tagging service. Please check that you're only using allowed \
                 characters.",
            ))
        },
    },
];

pub fn name_problem(name: &str) -> Option<&'static str> {
    (!(1..=LONGEST_NAME).contains(&name.len()) || !is_alphanumeric_or(name, "-/_+=.@!")).then_some(
        "Invalid name. Must be a valid name containing alphanumeric characters, or any of the following: -/_+=.@!",
    )
}
