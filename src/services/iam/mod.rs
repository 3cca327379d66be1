//! IAM: roles, users and groups, their policies, and what a role may do.

mod attachments;
mod credentials;
mod deletes;
mod identity_policies;
mod managed_policies;
mod names;
mod resource_arns;
mod rights;
pub mod tags;
mod trust_policies;
mod usage;

pub use rights::{allows, first_lacking, trusts};

use super::{Failure, Node, Service};

pub const ROLE: &str = "AWS::IAM::Role";
pub const USER: &str = "AWS::IAM::User";
pub const GROUP: &str = "AWS::IAM::Group";
pub const INSTANCE_PROFILE: &str = "AWS::IAM::InstanceProfile";
const POLICY: &str = "AWS::IAM::Policy";
const MANAGED_POLICY: &str = "AWS::IAM::ManagedPolicy";
const ROLE_POLICY: &str = "AWS::IAM::RolePolicy";
const USER_POLICY: &str = "AWS::IAM::UserPolicy";
const GROUP_POLICY: &str = "AWS::IAM::GroupPolicy";
const GROUP_ADDITION: &str = "AWS::IAM::UserToGroupAddition";
const ACCESS_KEY: &str = "AWS::IAM::AccessKey";
const OIDC_PROVIDER: &str = "AWS::IAM::OIDCProvider";
const LINKED_ROLE: &str = "AWS::IAM::ServiceLinkedRole";

const QUOTAS: &str = "https://docs.aws.amazon.com/IAM/latest/UserGuide/reference_iam-quotas.html";

pub static SERVICE: Service = Service {
    namespaces: &["IAM"],
    name: "Iam",
    legacy_name: "AmazonIdentityManagement",
    rules: &[
        names::RULES,
        trust_policies::RULES,
        identity_policies::RULES,
        managed_policies::RULES,
        attachments::RULES,
        credentials::RULES,
        tags::RULES,
        deletes::RULES,
    ],
    references: &[attachments::REFERENCES],
    aliases: names::aliases,
    attributes: usage::attributes,
    effects: usage::effects,
    ..Service::NOTHING
};

fn malformed(node: Node, message: impl Into<String>) -> Failure {
    node.fail(message).api_code("MalformedPolicyDocument")
}

fn over_quota(node: Node, message: impl Into<String>) -> Failure {
    node.fail(message).status(409).api_code("LimitExceeded")
}
