//! AWS's own managed policies, and the ARNs by which any managed policy is attached.

use std::sync::LazyLock;

use super::{GROUP, MANAGED_POLICY, ROLE, USER};
use crate::events::{Arn, HandlerError};
use crate::services::policy::is_slip_of;
use crate::services::{Failure, Node, Rule, When, Write};

/// `tools/iam_tables.py` writes it, in the order of the lower-case names.
static TABLE: LazyLock<Vec<&str>> = LazyLock::new(|| include_str!("managed_policies.tsv").lines().collect());
/// Those that can no longer be attached, and whose names differ from their successors' by more than punctuation.
const WITHDRAWN: [&str; 4] = [
    "AmazonEC2ContainerServiceFullAccess",
    "AmazonEC2SpotFleetRole",
    "AWSElasticBeanstalkFullAccess",
    "AWSElasticBeanstalkReadOnlyAccess",
];

pub const RULES: &[Rule] = &[
    Rule {
        id: "iam-policy-arn",
        types: &[ROLE, USER, GROUP],
        when: When::Write,
        says: "A managed policy or a permissions boundary is named by a policy's ARN in the stack's partition.",
        source: "https://docs.aws.amazon.com/IAM/latest/UserGuide/reference_identifiers.html",
        check: |write| {
            attached(write).find_map(|(node, text)| match Arn::of("iam", text) {
                Some(arn) if arn.partition != write.account.scope.region.partition() => {
                    Some(node.fail("Invalid ARN partition"))
                }
                Some(arn) if arn.resource.starts_with("policy/") && !arn.account.is_empty() => None,
                _ => Some(node.fail(format!("ARN {text} is not valid."))),
            })
        },
    },
    Rule {
        id: "iam-aws-managed-policy",
        types: &[ROLE, USER, GROUP],
        when: When::Write,
        says: "One of AWS's managed policies is named exactly, with its path, and has not been withdrawn.",
        source: "https://github.com/awslabs/aws-bootstrap-kit/pull/128",
        check: not_attachable,
    },
    Rule {
        id: "iam-service-linked-policy",
        types: &[ROLE, USER, GROUP],
        when: When::Write,
        says: "A policy under /aws-service-role/ can be attached only to a service-linked role.",
        source: "https://docs.aws.amazon.com/IAM/latest/APIReference/API_AttachRolePolicy.html",
        check: |write| {
            let is_linked =
                |node: &Node| node.text().and_then(of_aws).is_some_and(|(path, _)| path == "/aws-service-role/");
            let node = write.each("ManagedPolicyArns/*").find(is_linked)?;
            Some(node.fail("Cannot attach a Service Role Policy to a Customer Role."))
        },
    },
];

/// One of AWS's policies.
pub(super) struct Known {
    name: &'static str,
    path: &'static str,
    /// The prefixes of the actions that it allows, or `*` if they are many.
    services: &'static str,
}

impl Known {
    fn read(line: &'static str) -> Known {
        let mut fields = line.split('\t');
        let [name, path, services] = std::array::from_fn(|_| fields.next().unwrap_or_default());
        Known { name, path, services }
    }

    fn named(name: &str) -> Option<Known> {
        fn lower(line: &str) -> impl Iterator<Item = u8> {
            line.bytes().map(|byte| byte.to_ascii_lowercase())
        }
        let at = TABLE.binary_search_by(|line| lower(line).take_while(|byte| *byte != b'\t').cmp(lower(name))).ok()?;
        Some(Known::read(TABLE[at]))
    }

    pub fn at(arn: &str) -> Option<Known> {
        Known::named(of_aws(arn)?.1)
    }

    /// Whether it allows nothing in the action's service.
    pub fn is_silent_on(&self, action: &str) -> bool {
        let wanted = action.split(':').next().unwrap_or_default();
        self.services.split(' ').all(|service| service != "*" && !service.eq_ignore_ascii_case(wanted))
    }
}

pub(super) fn does_not_exist(arn: &str) -> Failure {
    let failure = Failure::new(format!("Policy {arn} does not exist or is not attachable."));
    failure.status(404).api_code("NoSuchEntity").code(HandlerError::NotFound)
}

/// The path and the name in the ARN of one of AWS's policies.
pub(super) fn of_aws(arn: &str) -> Option<(&str, &str)> {
    let whole =
        Arn::of("iam", arn).filter(|arn| arn.account.eq_ignore_ascii_case("aws"))?.resource.strip_prefix("policy")?;
    Some(whole.split_at(whole.rfind('/')? + 1))
}

fn attached<'a>(write: &Write<'a>) -> impl Iterator<Item = (Node<'a>, &'a str)> + use<'a> {
    let boundary = write.each("PermissionsBoundary").filter(|boundary| !boundary.is(""));
    write.each("ManagedPolicyArns/*").chain(boundary).filter_map(|node| Some((node, node.text()?)))
}

/// AWS adds policies every week, so a name that is like none in the table is taken to be a new one.
fn not_attachable(write: &Write) -> Option<Failure> {
    let is_wrong = |(path, name): (&str, &str)| match Known::named(name) {
        Some(known) => known.path != path,
        None => {
            write.account.spend(TABLE.len());
            let essence = essence_of(name);
            let is_meant = |known: &str| is_slip_of(name, known) || essence_of(known) == essence;
            let is_customers = !name.starts_with(|c: char| c.is_ascii_uppercase())
                || name.starts_with("My")
                || write.account.find(MANAGED_POLICY, name).is_some();
            is_customers || WITHDRAWN.contains(&name) || TABLE.iter().any(|line| is_meant(Known::read(line).name))
        }
    };
    // More than any quota allows are refused by another rule.
    let (node, arn) = attached(write).take(30).find(|(_, arn)| of_aws(arn).is_some_and(is_wrong))?;
    Some(does_not_exist(arn).at(node))
}

/// A name without what people most often get wrong: its punctuation, `AWS` or `Amazon` before it, and its last word.
fn essence_of(name: &str) -> String {
    let bare = name.trim_start_matches("AWS").trim_start_matches("Amazon");
    let bare = bare.trim_end_matches("Policy").trim_end_matches("Role").trim_end_matches("Access");
    bare.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_policy_in_the_table_is_found_and_none_is_withdrawn() {
        assert!(TABLE.iter().all(|line| Known::named(Known::read(line).name).is_some()));
        assert!(WITHDRAWN.iter().all(|name| Known::named(name).is_none()));
    }

    #[test]
    fn only_a_known_policy_is_silent() {
        let is_silent = |name: &str, action| {
            Known::at(&format!("arn:aws:iam::aws:policy/{name}")).is_some_and(|known| known.is_silent_on(action))
        };
        assert!(is_silent("service-role/AWSLambdaBasicExecutionRole", "ec2:CreateNetworkInterface"));
        assert!(!is_silent("service-role/AWSLambdaBasicExecutionRole", "logs:PutLogEvents"));
        assert!(!is_silent("AdministratorAccess", "ec2:CreateNetworkInterface"));
        assert!(!is_silent("SomethingNew", "ec2:CreateNetworkInterface"));
    }
}
