//! What is attached to roles, users and groups, and how much of it they can bear.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    ACCESS_KEY, GROUP, GROUP_ADDITION, GROUP_POLICY, INSTANCE_PROFILE, MANAGED_POLICY, POLICY, QUOTAS, ROLE,
    ROLE_POLICY, USER, USER_POLICY, managed_policies, over_quota,
};
use crate::events::HandlerError;
use crate::services::policy::{self, listed};
use crate::services::{Failure, Held, Node, Reference, Rule, When, Write};

const MOST_ACCESS_KEYS: usize = 2;

/// A kind of identity. Its quotas are the most to which an account can have them raised.
struct Identity {
    type_name: &'static str,
    word: &'static str,
    /// The type that puts one inline policy on one such identity.
    policy_type: &'static str,
    /// Where a policy names several, and where it names one.
    paths: [&'static str; 2],
    inline_characters: usize,
    managed_policies: usize,
}

const IDENTITIES: [Identity; 3] = [
    Identity {
        type_name: ROLE,
        word: "Role",
        policy_type: ROLE_POLICY,
        paths: ["Roles/*", "RoleName"],
        inline_characters: 10_240,
        managed_policies: 25,
    },
    Identity {
        type_name: USER,
        word: "User",
        policy_type: USER_POLICY,
        paths: ["Users/*", "UserName"],
        inline_characters: 2048,
        managed_policies: 20,
    },
    Identity {
        type_name: GROUP,
        word: "Group",
        policy_type: GROUP_POLICY,
        paths: ["Groups/*", "GroupName"],
        inline_characters: 5120,
        managed_policies: 10,
    },
];

pub const RULES: &[Rule] = &[
    Rule {
        id: "iam-policy-needs-holder",
        types: &[POLICY],
        when: When::Write,
        says: "An inline policy is put on at least one role, user or group.",
        source: "https://github.com/guardian/elk-stack/issues/38",
        check: |write| {
            let is_empty = ["Roles", "Users", "Groups"].iter().all(|key| listed(write.get(key)).next().is_none());
            is_empty.then(|| {
                write.get("Roles").fail("At least one of [Groups,Roles,Users] must be non-empty.").by_handler()
            })
        },
    },
    Rule {
        id: "iam-inline-policies-size",
        types: &[ROLE, USER, GROUP, POLICY, ROLE_POLICY, USER_POLICY, GROUP_POLICY],
        when: When::Write,
        says: "All inline policies of a role total at most 10,240 characters, those of a group 5,120, and those of a user 2,048.",
        source: QUOTAS,
        check: |write| IDENTITIES.iter().find_map(|kind| inline_size(write, kind)),
    },
    Rule {
        id: "iam-managed-policy-count",
        types: &[ROLE, USER, GROUP, MANAGED_POLICY],
        when: When::Write,
        says: "However far quotas were raised, a role has at most 25 managed policies, a user 20, and a group 10.",
        source: QUOTAS,
        check: |write| IDENTITIES.iter().find_map(|kind| managed_count(write, kind)),
    },
    Rule {
        id: "iam-one-role-per-profile",
        types: &[INSTANCE_PROFILE],
        when: When::Write,
        says: "An instance profile has one role.",
        source: "https://docs.aws.amazon.com/AWSCloudFormation/latest/TemplateReference/aws-resource-iam-instanceprofile.html",
        check: |write| {
            let second = write.get("Roles").items().nth(1)?;
            Some(over_quota(second, "Cannot exceed quota for InstanceSessionsPerInstanceProfile: 1"))
        },
    },
    Rule {
        id: "iam-access-key-count",
        types: &[ACCESS_KEY],
        when: When::Create,
        says: "A user has at most two access keys, counting one that is about to be replaced.",
        source: QUOTAS,
        check: |write| {
            let user = write.get("UserName");
            (write.account.referrers_by_id(USER, user.text()?, ACCESS_KEY).len() >= MOST_ACCESS_KEYS)
                .then(|| over_quota(user, format!("Cannot exceed quota for AccessKeysPerUser: {MOST_ACCESS_KEYS}")))
        },
    },
];

pub const REFERENCES: &[Reference] = &[
    role(POLICY, "Roles/*"),
    role(MANAGED_POLICY, "Roles/*"),
    role(ROLE_POLICY, "RoleName"),
    role(INSTANCE_PROFILE, "Roles/*").awaited(),
    user(POLICY, "Users/*"),
    user(MANAGED_POLICY, "Users/*"),
    user(USER_POLICY, "UserName"),
    user(GROUP_ADDITION, "Users/*"),
    user(ACCESS_KEY, "UserName"),
    group(POLICY, "Groups/*"),
    group(MANAGED_POLICY, "Groups/*"),
    group(GROUP_POLICY, "GroupName"),
    group(GROUP_ADDITION, "GroupName"),
    group(USER, "Groups/*"),
    managed_policy(ROLE, "ManagedPolicyArns/*"),
    managed_policy(USER, "ManagedPolicyArns/*"),
    managed_policy(GROUP, "ManagedPolicyArns/*"),
    managed_policy(ROLE, "PermissionsBoundary"),
    managed_policy(USER, "PermissionsBoundary"),
];

const fn role(from: &'static str, path: &'static str) -> Reference {
    Reference::new(from, path, &[ROLE]).missing(|name| not_found("role", name))
}

const fn user(from: &'static str, path: &'static str) -> Reference {
    Reference::new(from, path, &[USER]).missing(|name| not_found("user", name))
}

const fn group(from: &'static str, path: &'static str) -> Reference {
    Reference::new(from, path, &[GROUP]).missing(|name| not_found("group", name))
}

const fn managed_policy(from: &'static str, path: &'static str) -> Reference {
    Reference::new(from, path, &[MANAGED_POLICY])
        .by(|arn| managed_policies::of_aws(arn).is_none().then_some(arn))
        .missing(managed_policies::does_not_exist)
}

fn not_found(kind: &str, name: &str) -> Failure {
    let failure = Failure::new(format!("The {kind} with name {name} cannot be found."));
    failure.status(404).api_code("NoSuchEntity").code(HandlerError::NotFound)
}

impl Identity {
    /// The names of the identities of this kind that a write bears on, each with the identity if the server has it.
    fn touched_by<'a>(&self, write: &Write<'a>) -> Vec<(&'a str, Option<Held>)> {
        if IDENTITIES.iter().any(|kind| write.is_type(kind.type_name)) {
            let own = (&*write.resource.physical_id, Some(write.resource.clone()));
            return Vec::from_iter(write.is_type(self.type_name).then_some(own));
        }
        let names = self.paths.iter().flat_map(|path| write.each(path)).filter_map(Node::text);
        names.map(|name| (name, write.account.find(self.type_name, name))).collect()
    }
}

/// A policy takes the place of an earlier one with its name.
fn inline_size(write: &Write, kind: &Identity) -> Option<Failure> {
    let measure =
        |policy: Node| Some((policy.get("PolicyName").text()?.to_owned(), policy::size(policy.get("PolicyDocument"))));
    let (node, written) = match write.is_type(kind.type_name) {
        true => (write.get("Policies"), None),
        false => (write.get("PolicyDocument"), Some(write.resource.root())),
    };
    kind.touched_by(write).into_iter().filter(|_| node.is_present()).find_map(|(name, identity)| {
        let attached = [POLICY, kind.policy_type].map(|it| write.account.referrers_by_id(kind.type_name, name, it));
        // No policy is longer than the properties that hold it, and most are far from the limit.
        let holders = attached.iter().flatten().chain(&identity).chain([write.resource]);
        if holders.map(|holder| holder.properties.text().len()).sum::<usize>() <= kind.inline_characters {
            return None;
        }
        let mut sizes = BTreeMap::from_iter(attached.iter().flatten().filter_map(|policy| measure(policy.root())));
        sizes.extend(identity.iter().flat_map(|identity| identity.each("Policies/*")).filter_map(measure));
        sizes.extend(written.and_then(measure));
        // An update may be shrinking another of these policies at the same time.
        let is_settled = || write.before.is_none() || sizes.len() == 1 || !write.account.is_racing(&[POLICY]);
        let (most, word) = (kind.inline_characters, kind.word.to_lowercase());
        (sizes.values().sum::<usize>() > most && is_settled())
            .then(|| over_quota(node, format!("Maximum policy size of {most} bytes exceeded for {word} {name}")))
    })
}

fn managed_count(write: &Write, kind: &Identity) -> Option<Failure> {
    let is_policy = write.is_type(MANAGED_POLICY);
    kind.touched_by(write).into_iter().find_map(|(name, identity)| {
        let attached = write.account.referrers_by_id(kind.type_name, name, MANAGED_POLICY);
        let own = identity.iter().flat_map(|identity| identity.each("ManagedPolicyArns/*")).filter_map(Node::text);
        let policies = attached.iter().chain(is_policy.then_some(write.resource)).map(|policy| &*policy.physical_id);
        let (count, most) = (own.chain(policies).collect::<BTreeSet<_>>().len(), kind.managed_policies);
        let node = write.get(if is_policy { kind.paths[0].trim_end_matches("/*") } else { "ManagedPolicyArns" });
        (count > most).then(|| over_quota(node, format!("Cannot exceed quota for PoliciesPer{}: {most}", kind.word)))
    })
}
