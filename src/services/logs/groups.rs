//! Log groups, and the policies of Logs.

use serde_json::Value;

use super::{FUNCTION, GROUP, METRIC_FILTER, STREAM, SUBSCRIPTION, no_group};
use crate::events::{HandlerError, StackStatus, one_or_many};
use crate::services::iam::tags;
use crate::services::{Failure, Node, Rule, When, Write, constraint_message, is_alphanumeric_or};

const GROUP_PAGE: &str =
    "https://docs.aws.amazon.com/AWSCloudFormation/latest/TemplateReference/aws-resource-logs-loggroup.html";
const POLICY_PAGE: &str =
    "https://docs.aws.amazon.com/AWSCloudFormation/latest/TemplateReference/aws-resource-logs-resourcepolicy.html";

pub const RULES: &[Rule] = &[
    Rule {
        id: "logs-group-name",
        types: &[GROUP, STREAM, METRIC_FILTER, SUBSCRIPTION],
        when: When::Create,
        says: "A log group is named with letters, digits and ._-/#, not by its ARN, and not with aws/ at the start.",
        source: GROUP_PAGE,
        check: |write| {
            let at = write.get("LogGroupName");
            let name = at.filled_text()?;
            if !is_alphanumeric_or(name, "._-/#") {
                let must = r"satisfy regular expression pattern: [\.\-_/#A-Za-z0-9]+";
                return Some(at.fail(constraint_message(name, "logGroupName", must)));
            }
            at.fail_if(
                write.is_type(GROUP) && name.starts_with("aws/"),
                "Log groups starting with AWS/ are reserved for AWS.",
            )
        },
    },
    Rule {
        id: "logs-key-policy",
        types: &[GROUP],
        when: When::Write,
        says: "A log group's KMS key is in its region, and has a policy that lets the Logs service use it.",
        source: "https://github.com/aws/aws-cdk/issues/28304",
        check: key_policy,
    },
    Rule {
        id: "logs-group-of-new-function",
        types: &[STREAM, METRIC_FILTER, SUBSCRIPTION],
        when: When::Create,
        says: "Lambda makes a function's log group when the function first runs, so a stack that needs it sooner \
               declares it.",
        source: "https://github.com/gilt/s3-sftp-bridge/issues/2",
        check: group_of_new_function,
    },
    Rule {
        id: "logs-standard-class",
        types: &[METRIC_FILTER, SUBSCRIPTION],
        when: When::Create,
        says: "A log group of the INFREQUENT_ACCESS class takes no filters.",
        source: GROUP_PAGE,
        check: |write| {
            let at = write.get("LogGroupName");
            let is_broken = write.account.follow(GROUP, at)?.get("LogGroupClass").is("INFREQUENT_ACCESS");
            at.fail_if(is_broken, "This operation is only supported on the Standard log class.")
        },
    },
    Rule {
        id: "logs-policy-document",
        types: &["AWS::Logs::ResourcePolicy", "AWS::Logs::Destination"],
        when: When::Write,
        says: "The policy of Logs or of a destination is a JSON document with a Statement.",
        source: POLICY_PAGE,
        check: |write| {
            let at = write.each("PolicyDocument").chain(write.each("DestinationPolicy")).find(|it| it.is_filled())?;
            let message = "Error occurred while parsing accessPolicy. Please check if the accessPolicy has been \
                           constructed correctly using IAM grammar.";
            at.fail_if(!at.document()?.is_ok_and(|policy| policy.get("Statement").is_some()), message)
        },
    },
    Rule {
        id: "logs-tags",
        types: &[GROUP],
        when: When::Write,
        says: "A log group's tags have no symbols but + - = . _ : / and @, and no key that begins with aws:.",
        source: "https://docs.aws.amazon.com/AmazonCloudWatchLogs/latest/APIReference/API_CreateLogGroup.html",
        check: |write| {
            let at = tags::fault(write)?;
            let must = format!("satisfy regular expression pattern: {}, and no key may begin with aws:", tags::PATTERN);
            Some(at.fail(constraint_message(at.text()?, "tags", &must)))
        },
    },
    Rule {
        id: "logs-class-is-fixed",
        types: &[GROUP],
        when: When::Update,
        says: "A log group's class cannot change, and AWS does not replace the group either.",
        source: GROUP_PAGE,
        check: |write| {
            let at = write.get("LogGroupClass");
            let is_changed = at.text()? != write.updated_from()?.get("LogGroupClass").text_or("STANDARD")?;
            is_changed.then(|| {
                at.fail("The LogGroupClass of a log group cannot be changed after it is created.").by_handler()
            })
        },
    },
];

fn key_policy(write: &Write) -> Option<Failure> {
    let at = write.get("KmsKeyId");
    let is_elsewhere = at.arn()?.region != write.account.scope.region.as_str();
    // The policy of a key that AWS manages cannot be changed.
    let is_closed = is_elsewhere || at.text()?.contains(":alias/aws/");
    let key = if is_closed { None } else { Some(write.account.follow("AWS::KMS::Key", at)?) };
    if let Some(key) = key.filter(|key| !key.get("KeyPolicy").is_absent()) {
        let policy = key.get("KeyPolicy").document()?.ok()?;
        let statements = Node::root(policy.as_object()?).get("Statement").value()?;
        let statements = one_or_many(statements);
        if statements.iter().any(|statement| statement.get("Principal").is_none_or(may_be_logs)) {
            return None;
        }
    }
    let arn = write.account.scope.arn("logs", format_args!("log-group:{}", write.resource.physical_id));
    let message = format!("The specified KMS key does not exist or is not allowed to be used with Arn '{arn}'");
    Some(at.fail(message).code(HandlerError::GeneralServiceException))
}

fn may_be_logs(principal: &Value) -> bool {
    match principal {
        Value::String(name) => name == "*" || name.starts_with("logs."),
        Value::Array(names) => names.iter().any(may_be_logs),
        Value::Object(kinds) => kinds.values().any(may_be_logs),
        _ => true,
    }
}

/// The group cannot exist if the function has a name that is new, and nothing in its stack can have called it.
fn group_of_new_function(write: &Write) -> Option<Failure> {
    let at = write.get("LogGroupName");
    let name = at.text().filter(|name| write.account.find(GROUP, name).is_none())?;
    let function = write.account.find(FUNCTION, name.strip_prefix("/aws/lambda/")?)?;
    let stack = write.account.state.stacks.get(function.origin.as_ref()?.stack)?;
    let is_new = stack.status == StackStatus::CreateInProgress
        || stack.before.as_ref().is_some_and(|before| {
            function.origin.as_ref().is_some_and(|origin| !before.resources.contains_key(&origin.logical_id))
        });
    let may_call = |type_name: &str| type_name.starts_with("Custom::") || type_name.ends_with("::CustomResource");
    let may_have_run = || stack.resources.values().any(|slot| may_call(&slot.current.definition.type_name));
    (is_new && function.get("FunctionName").is_absent() && !may_have_run()).then(|| no_group(name).at(at))
}
