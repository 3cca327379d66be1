//! Names, paths and tags, and the things of which an account has only one.

use std::collections::BTreeSet;

use super::{
    ACCESS_KEY, GROUP, GROUP_ADDITION, GROUP_POLICY, INSTANCE_PROFILE, LINKED_ROLE, MANAGED_POLICY, OIDC_PROVIDER,
    POLICY, QUOTAS, ROLE, ROLE_POLICY, USER, USER_POLICY,
};
use crate::events::HandlerError;
use crate::services::policy::principals;
use crate::services::{Failure, Held, Node, Rule, When, Write, constraint_message, is_alphanumeric_or};

const CREATE_ROLE: &str = "https://docs.aws.amazon.com/IAM/latest/APIReference/API_CreateRole.html";
const CREATE_PROVIDER: &str =
    "https://docs.aws.amazon.com/IAM/latest/APIReference/API_CreateOpenIDConnectProvider.html";
/// Where names stand, what IAM's API calls them, and how long they may be.
const NAMES: [(&str, &str, usize); 10] = [
    ("RoleName", "roleName", 64),
    ("Roles/*", "roleName", 64),
    ("UserName", "userName", 64),
    ("Users/*", "userName", 64),
    ("GroupName", "groupName", 128),
    ("Groups/*", "groupName", 128),
    ("PolicyName", "policyName", 128),
    ("Policies/*/PolicyName", "policyName", 128),
    ("ManagedPolicyName", "policyName", 128),
    ("InstanceProfileName", "instanceProfileName", 128),
];
/// The types whose names must differ in more than case, each with its property and IAM's word for it.
const CASELESS: [(&str, &str, &str); 3] =
    [(ROLE, "RoleName", "Role"), (USER, "UserName", "User"), (GROUP, "GroupName", "Group")];
const WITHOUT_SUFFIX: [&str; 6] = ["ecs", "elasticloadbalancing", "es", "opensearchservice", "rds", "spot"];

pub const RULES: &[Rule] = &[
    Rule {
        id: "iam-name",
        types: &[
            ROLE,
            USER,
            GROUP,
            POLICY,
            MANAGED_POLICY,
            ROLE_POLICY,
            USER_POLICY,
            GROUP_POLICY,
            INSTANCE_PROFILE,
            GROUP_ADDITION,
            ACCESS_KEY,
        ],
        when: When::Write,
        says: "A name, which an ARN cannot stand in for, has letters, digits and +=,.@_- only: 64 for a role or user, and otherwise 128.",
        source: QUOTAS,
        check: name_fault,
    },
    Rule {
        id: "iam-path",
        types: &[ROLE, USER, GROUP, MANAGED_POLICY, INSTANCE_PROFILE],
        when: When::Create,
        says: "A path begins and ends with a slash, and a role's is not under /aws-service-role/.",
        source: CREATE_ROLE,
        check: |write| {
            let (node, path) = (write.get("Path"), write.get("Path").filled_text()?);
            if write.is_type(ROLE) && path.starts_with("/aws-service-role/") {
                return Some(
                    node.fail("Paths beginning with '/aws-service-role' are reserved for AWS Service Linked Roles"),
                );
            }
            let message = "The specified value for path is invalid. It must begin and end with / and contain only \
                           alphanumeric characters and/or / characters.";
            (!path.starts_with('/') || !path.ends_with('/') || path.contains(' ')).then(|| node.fail(message))
        },
    },
    Rule {
        id: "iam-tag-keys-ignore-case",
        types: &[ROLE, USER],
        when: When::Create,
        says: "The tag keys of a role or user must differ in more than case.",
        source: "https://github.com/aws/aws-cdk/issues/26253",
        check: |write| {
            let mut seen = BTreeSet::new();
            let again =
                write.each("Tags/*/Key").find(|key| key.text().is_some_and(|key| !seen.insert(key.to_lowercase())))?;
            Some(again.fail("Duplicate tag keys found. Please note that Tag keys are case insensitive."))
        },
    },
    Rule {
        id: "iam-oidc-url",
        types: &[OIDC_PROVIDER],
        when: When::Create,
        says: "An OpenID Connect provider's Url begins with https://.",
        source: CREATE_PROVIDER,
        check: |write| {
            let url = write.get("Url");
            (!url.text()?.starts_with("https://")).then(|| url.fail("The provider's URL must begin with https://."))
        },
    },
    Rule {
        id: "iam-oidc-one-provider-per-url",
        types: &[OIDC_PROVIDER],
        when: When::Create,
        says: "An account has one OpenID Connect provider for a URL.",
        source: CREATE_PROVIDER,
        check: |write| {
            let url = write.get("Url");
            write.account.follow(OIDC_PROVIDER, url)?;
            let failure = url.fail(format!("Provider with url {} already exists.", url.text()?));
            Some(failure.status(409).code(HandlerError::AlreadyExists))
        },
    },
    Rule {
        id: "iam-linked-role-service",
        types: &[LINKED_ROLE],
        when: When::Create,
        says: "A service-linked role names its service by its principal.",
        source: "https://docs.aws.amazon.com/IAM/latest/APIReference/API_CreateServiceLinkedRole.html",
        check: |write| {
            let (node, name) = (write.get("AWSServiceName"), write.get("AWSServiceName").text()?);
            (!principals::is_service(name))
                .then(|| node.fail(format!("{name} is not a valid AWS service name (Service Principal)")))
        },
    },
    Rule {
        id: "iam-one-linked-role-per-service",
        types: &[LINKED_ROLE],
        when: When::Create,
        says: "An account has one service-linked role for each service and CustomSuffix.",
        source: "https://github.com/Rayraegah/terraform-aws-hasura/issues/17",
        check: |write| {
            let name = &write.account.find(LINKED_ROLE, &service_and_suffix(write.resource)?)?.physical_id;
            let message =
                format!("Service role name {name} has been taken in this account, please try a different suffix.");
            Some(write.get("AWSServiceName").fail(message).code(HandlerError::AlreadyExists))
        },
    },
    Rule {
        id: "iam-names-ignore-case",
        types: &[ROLE, USER, GROUP],
        when: When::Create,
        says: "The names of two roles, users or groups differ in more than case.",
        source: CREATE_ROLE,
        check: |write| {
            let (node, word, folded) = folded_name(write.resource)?;
            write.other(&write.resource.type_name, &folded)?;
            let failure = node.fail(format!("{word} with name {} already exists.", node.text()?));
            Some(failure.status(409).code(HandlerError::AlreadyExists))
        },
    },
    Rule {
        id: "iam-linked-role-suffix",
        types: &[LINKED_ROLE],
        when: When::Create,
        says: "The service-linked roles of ECS, load balancing, OpenSearch, RDS and Spot take no CustomSuffix.",
        source: "https://docs.aws.amazon.com/IAM/latest/APIReference/API_CreateServiceLinkedRole.html",
        check: |write| {
            let (suffix, name) = (write.get("CustomSuffix"), write.get("AWSServiceName").text()?);
            (suffix.is_filled() && WITHOUT_SUFFIX.contains(&name.strip_suffix(".amazonaws.com")?))
                .then(|| suffix.fail(format!("Custom suffix is not allowed for {name}")))
        },
    },
];

/// What must be unique in a resource, beyond its exact name, is indexed as one more name for it.
pub(super) fn aliases(resource: &Held) -> Vec<String> {
    Vec::from_iter(match &*resource.type_name {
        OIDC_PROVIDER => resource.get("Url").text().map(str::to_owned),
        LINKED_ROLE => service_and_suffix(resource),
        _ => folded_name(resource).map(|(_, _, folded)| folded),
    })
}

fn service_and_suffix(role: &Held) -> Option<String> {
    Some(format!("{} {}", role.get("AWSServiceName").text()?, role.get("CustomSuffix").text_or("")?))
}

fn name_fault(write: &Write) -> Option<Failure> {
    NAMES.iter().find_map(|&(path, member, longest)| {
        write.each(path).find_map(|node| {
            let name = node.text()?;
            // The handlers make up a name in place of an empty one, but not within a list.
            if (name.is_empty() && path.contains('*')) || !is_alphanumeric_or(name, "+=,.@_-") {
                return Some(node.fail(format!(
                    "The specified value for {member} is invalid. It must contain only alphanumeric characters and/or \
                     the following: +=,.@_-"
                )));
            }
            (name.len() > longest).then(|| {
                node.fail(constraint_message(name, member, &format!("have length less than or equal to {longest}")))
            })
        })
    })
}

/// A custom name, the word for its kind, and its alias. That has a space, so that no reference can be taken for it.
fn folded_name(resource: &Held) -> Option<(Node<'_>, &'static str, String)> {
    let &(_, property, word) = CASELESS.iter().find(|(type_name, ..)| resource.is_type(type_name))?;
    let node = resource.get(property);
    Some((node, word, format!("{word} {}", node.filled_text()?.to_ascii_lowercase())))
}
