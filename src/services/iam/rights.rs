//! Who may assume a role, and what the role may do. None means that the server cannot tell.

use super::managed_policies::Known;
use super::{MANAGED_POLICY, POLICY, ROLE_POLICY};
use crate::services::policy::{Request, Verdict, allows_service, listed};
use crate::services::{Account, Held, Node};

const ATTACHED: [&str; 3] = [POLICY, MANAGED_POLICY, ROLE_POLICY];

/// Whether the role's trust policy lets a principal such as `lambda.amazonaws.com` assume it.
pub fn trusts(role: &Held, service_principal: &str) -> Option<bool> {
    allows_service(role.get("AssumeRolePolicyDocument"), service_principal, "sts:AssumeRole")
}

/// Whether the role's own and attached policies allow an action on a resource, or with no resource on anything.
///
/// The resource's own policy is not read. Services try again while IAM catches up, so the answer is never no while the
/// operation may still write a policy beside the resource that asks.
pub fn allows(account: &Account, role: &Held, action: &str, resource: Option<&str>) -> Option<bool> {
    Rights::of(account, role).allow(action, resource)
}

/// The first of the actions that the role is known to lack. See [`allows`].
pub fn first_lacking<'a>(
    account: &Account,
    role: &Held,
    actions: &[&'a str],
    resource: Option<&str>,
) -> Option<&'a str> {
    let rights = Rights::of(account, role);
    actions.iter().copied().find(|action| rights.allow(action, resource) == Some(false))
}

/// A role with its policies, which are looked up once for any number of questions.
struct Rights<'a> {
    account: &'a Account<'a>,
    role: &'a Held,
    /// The policies that name the role.
    attached: Vec<Held>,
    /// Each managed policy that the role names, and what is known of it if it is one of AWS's.
    managed: Vec<(Node<'a>, Option<Known>)>,
}

impl<'a> Rights<'a> {
    fn of(account: &'a Account<'a>, role: &'a Held) -> Rights<'a> {
        let attached = ATTACHED.iter().flat_map(|type_name| account.referrers(role, type_name)).collect();
        let managed = listed(role.get("ManagedPolicyArns")).map(|arn| (arn, arn.text().and_then(Known::at))).collect();
        Rights { account, role, attached, managed }
    }

    fn allow(&self, action: &str, resource: Option<&str>) -> Option<bool> {
        let (Rights { account, role, attached, managed }, request) =
            (self, Request { service: None, action, resource });
        let of = |policy: Node| Verdict::of(policy.get("PolicyDocument"), &request);
        let of_managed = |(arn, known): &(Node, Option<Known>)| match known {
            Some(known) if known.is_silent_on(action) => Verdict::SILENT,
            _ => account.follow(MANAGED_POLICY, *arn).map_or(Verdict::UNKNOWN, |policy| of(policy.root())),
        };
        let verdict = (listed(role.get("Policies")).map(of))
            .chain(managed.iter().map(of_managed))
            .chain(attached.iter().map(|policy| of(policy.root())))
            .fold(Verdict::SILENT, Verdict::and);
        match verdict.is_allowed()? {
            true => role.get("PermissionsBoundary").is_absent().then_some(true),
            false => (!account.is_racing(&ATTACHED)).then_some(false),
        }
    }
}
