//! The documents of inline and managed policies.

use std::collections::BTreeSet;
use std::net::IpAddr;

use ipnet::IpNet;

use super::resource_arns::UNPARSED;
use super::{
    GROUP, GROUP_POLICY, MANAGED_POLICY, POLICY, QUOTAS, ROLE, ROLE_POLICY, USER, USER_POLICY, malformed, over_quota,
    resource_arns,
};
use crate::events::split_at_byte;
use crate::services::policy::{self, Element, actions, conditions, has_wildcard, resources, statements, texts};
use crate::services::{Failure, Node, Rule, When, Write};

const TYPES: &[&str] = &[ROLE, USER, GROUP, POLICY, MANAGED_POLICY, ROLE_POLICY, USER_POLICY, GROUP_POLICY];
const GRAMMAR: &str = "https://docs.aws.amazon.com/IAM/latest/UserGuide/reference_policies_grammar.html";
const LARGEST_MANAGED_POLICY: usize = 6144;

pub const RULES: &[Rule] = &[
    Rule {
        id: "iam-policy-syntax",
        types: TYPES,
        when: When::Write,
        says: "A policy is JSON with a known Version, and statements that have an Effect and only the language's elements and operators.",
        source: GRAMMAR,
        check: |write| documents(write).chain(write.each("AssumeRolePolicyDocument")).find_map(syntax),
    },
    Rule {
        id: "iam-policy-principal",
        types: TYPES,
        when: When::Write,
        says: "An inline or managed policy names no principal.",
        source: GRAMMAR,
        check: |write| {
            check_each(write, |document| {
                Some(malformed(
                    Element::Principal.found_in(document)?,
                    "Policy document should not specify a principal.",
                ))
            })
        },
    },
    Rule {
        id: "iam-policy-sid",
        types: TYPES,
        when: When::Write,
        says: "A statement's Sid has only letters and digits, and stands once in its policy.",
        source: "https://docs.aws.amazon.com/IAM/latest/UserGuide/reference_policies_elements_sid.html",
        check: |write| check_each(write, sids),
    },
    Rule {
        id: "iam-policy-action",
        types: TYPES,
        when: When::Write,
        says: "Every statement has actions, each of them * or a service's exact prefix, one colon and a name.",
        source: "https://docs.aws.amazon.com/IAM/latest/UserGuide/reference_policies_elements_action.html",
        check: |write| check_each(write, action_fault),
    },
    Rule {
        id: "iam-policy-needs-resource",
        types: TYPES,
        when: When::Write,
        says: "Every statement of an inline or managed policy has at least one resource.",
        source: GRAMMAR,
        check: |write| {
            check_each(write, |document| {
                Some(malformed(Element::Resource.missing_in(document)?, "Policy statement must contain resources."))
            })
        },
    },
    Rule {
        id: "iam-policy-resource-arn",
        types: TYPES,
        when: When::Write,
        says: "A statement's resource is * or an ARN of the stack's partition, with the fields that its service uses.",
        source: "https://docs.aws.amazon.com/IAM/latest/UserGuide/reference_policies_elements_resource.html",
        check: |write| {
            let partition = write.account.scope.region.partition();
            check_each(write, |document| {
                let mut all = statements(document).flat_map(resources);
                all.find_map(|(node, text)| Some(malformed(node, resource_arns::problem(text, partition)?)))
            })
        },
    },
    Rule {
        id: "iam-policy-condition",
        types: TYPES,
        when: When::Write,
        says: "A condition's key has a prefix, and its values are the ARNs, addresses, dates or numbers that its operator compares.",
        source: "https://docs.aws.amazon.com/IAM/latest/UserGuide/reference_policies_elements_condition_operators.html",
        check: |write| {
            check_each(write, |document| statements(document).flat_map(conditions).find_map(condition_fault))
        },
    },
    Rule {
        id: "iam-managed-policy-version",
        types: &[MANAGED_POLICY],
        when: When::Write,
        says: "A managed policy has the Version 2012-10-17.",
        source: "https://github.com/Bayer-Group/cloudformation-template-generator/pull/90",
        check: |write| {
            check_each(write, |document| {
                let version = document.get("Version");
                (version.text_or("")? != "2012-10-17")
                    .then(|| malformed(version, "Policy document must be version 2012-10-17 or greater."))
            })
        },
    },
    Rule {
        id: "iam-managed-policy-size",
        types: &[MANAGED_POLICY],
        when: When::Write,
        says: "A managed policy has at most 6,144 characters, not counting white space.",
        source: QUOTAS,
        check: |write| {
            let document = write.get("PolicyDocument");
            (policy::size(document) > LARGEST_MANAGED_POLICY)
                .then(|| over_quota(document, format!("Cannot exceed quota for PolicySize: {LARGEST_MANAGED_POLICY}")))
        },
    },
];

fn documents<'a>(write: &Write<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    write.each("Policies/*/PolicyDocument").chain(write.each("PolicyDocument"))
}

fn check_each(write: &Write, check: impl Fn(Node) -> Option<Failure>) -> Option<Failure> {
    documents(write).find_map(|property| property.check_inside(&check))
}

fn syntax(property: Node) -> Option<Failure> {
    if !property.document()?.is_ok_and(|document| document.is_object()) {
        return Some(malformed(property, "This policy contains invalid Json"));
    }
    property.check_inside(|document| {
        let fault = policy::syntax_fault(document)?;
        let is_miscased_effect = fault.text().is_some_and(|text| ["allow", "deny"].contains(&&*text.to_lowercase()));
        Some(malformed(fault, if is_miscased_effect { UNPARSED } else { "Syntax errors in policy." }))
    })
}

pub(super) fn sids(document: Node) -> Option<Failure> {
    let mut seen = BTreeSet::new();
    statements(document).flat_map(|statement| texts(statement.get("Sid"))).find_map(|(node, sid)| {
        if !sid.chars().all(|c| c.is_ascii_alphanumeric()) {
            let message = "Statement IDs (SID) must be alpha-numeric. Check that your input satisfies the regular \
                           expression [0-9A-Za-z]*";
            return Some(malformed(node, message));
        }
        (!sid.is_empty() && !seen.insert(sid))
            .then(|| malformed(node, "Statement IDs (SID) in a single policy must be unique."))
    })
}

fn action_fault(document: Node) -> Option<Failure> {
    if let Some(statement) = Element::Action.missing_in(document) {
        return Some(malformed(statement, "Policy statement must contain actions."));
    }
    statements(document).flat_map(actions).find_map(|(node, action)| {
        let problem = match split_at_byte(action, b':') {
            None if action == "*" => return None,
            None => "Actions/Conditions must be prefaced by a vendor, e.g., iam, sdb, ec2, etc.",
            Some((_, name)) if name.contains(':') => "Actions/Condition can contain only one colon.",
            Some((service, _)) if has_wildcard(service) => {
                "Action vendors (e.g., aws, ec2, etc.) must not contain wildcards."
            }
            Some((service, _)) if service.contains(char::is_whitespace) => {
                return Some(malformed(node, format!("Vendor {service} is not valid")));
            }
            Some(_) => return None,
        };
        Some(malformed(node, problem))
    })
}

fn condition_fault((operator, key, values): (&str, &str, Node)) -> Option<Failure> {
    if !key.contains(':') {
        return Some(malformed(values, "Conditions must be prefaced by a vendor."));
    }
    let fits = |value: &str| {
        if operator.contains("Arn") {
            value.starts_with("arn:") || value.starts_with('*')
        } else if operator.contains("IpAddress") {
            value.parse::<IpNet>().is_ok() || value.parse::<IpAddr>().is_ok()
        } else if operator.contains("Date") {
            value.starts_with(|c: char| c.is_ascii_digit() || c == '-') && !value.contains(['/', ' '])
        } else {
            !operator.contains("Numeric") || value.parse::<f64>().is_ok()
        }
    };
    let (node, _) = texts(values).find(|(_, value)| !value.contains("${") && !fits(value))?;
    Some(malformed(node, UNPARSED))
}
