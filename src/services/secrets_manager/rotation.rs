//! What Secrets Manager refuses of a rotation schedule.

use super::{ROTATION_SCHEDULE, SECRET};
use crate::events::Arn;
use crate::services::lambda::{GRANTING, grants_to};
use crate::services::{Failure, Node, Rule, When, Write};

const SCHEDULE_TYPE: &str =
    "https://docs.aws.amazon.com/AWSCloudFormation/latest/UserGuide/aws-resource-secretsmanager-rotationschedule.html";

pub const RULES: &[Rule] = &[
    Rule {
        id: "secretsmanager-rotation-rules",
        types: &[ROTATION_SCHEDULE],
        when: When::Write,
        says: "A secret rotates after 1 to 1,000 days, or else by a schedule that fires on the hour and at most every 4 hours.",
        source: "https://docs.aws.amazon.com/secretsmanager/latest/userguide/rotate-secrets_schedule.html",
        check: |write| rules_fault(write.get("RotationRules")),
    },
    Rule {
        id: "secretsmanager-rotation-function",
        types: &[ROTATION_SCHEDULE],
        when: When::Write,
        says: "A rotation function is named by its ARN, and is in the secret's region.",
        source: SCHEDULE_TYPE,
        check: |write| {
            let (node, region) = (write.get("RotationLambdaARN"), write.account.scope.region.as_str());
            Arn::of("lambda", node.text()?).is_none_or(|arn| arn.region != region).then(|| {
                node.fail(format!(
                    "Invalid rotation Lambda ARN. Ensure the ARN matches format \
                     arn:aws:lambda:{region}:<account>:function:<functionName>."
                ))
            })
        },
    },
    Rule {
        id: "secretsmanager-one-rotation-function",
        types: &[ROTATION_SCHEDULE],
        when: When::Write,
        says: "A rotation schedule has RotationLambdaARN or HostedRotationLambda, not both.",
        source: "https://github.com/cloudtools/troposphere/pull/1783",
        check: |write| {
            let own = write.get("RotationLambdaARN");
            (own.is_present() && write.get("HostedRotationLambda").is_present())
                .then(|| own.fail("Can only specify either HostedRotationLambda or RotationLambdaARN").by_handler())
        },
    },
    Rule {
        id: "secretsmanager-rotation-permission",
        types: &[ROTATION_SCHEDULE],
        when: When::Write,
        says: "A rotation function must already let secretsmanager.amazonaws.com invoke it.",
        source: "https://github.com/aws/aws-cdk/pull/26512",
        check: no_permission,
    },
    Rule {
        id: "secretsmanager-rotation-window",
        types: &[ROTATION_SCHEDULE],
        when: When::Write,
        says: "A rotation's Duration is 1h to 24h.",
        source: "https://docs.aws.amazon.com/secretsmanager/latest/apireference/API_RotationRulesType.html",
        check: |write| {
            let node = write.get("RotationRules/Duration");
            let hours = node.filled_text()?.strip_suffix('h').and_then(|hours| hours.parse::<u32>().ok());
            node.fail_if(
                !hours.is_some_and(|hours| (1..=24).contains(&hours)),
                "The Duration must be a number of hours from 1h to 24h.",
            )
        },
    },
    Rule {
        id: "secretsmanager-rotation-needs-function",
        types: &[ROTATION_SCHEDULE],
        when: When::Create,
        says: "A secret that no other service manages is rotated by RotationLambdaARN or HostedRotationLambda.",
        source: SCHEDULE_TYPE,
        check: |write| {
            let node = write.get("RotationLambdaARN");
            let is_missing = [node, write.get("HostedRotationLambda"), write.get("ExternalSecretRotationRoleArn")]
                .iter()
                .all(|it| it.is_absent());
            let secret = write.account.follow(SECRET, write.get("SecretId")).filter(|_| is_missing)?;
            let is_own = secret.origin.is_some() && !secret.physical_id.contains('!') && secret.get("Type").is_absent();
            node.fail_if(is_own, "No Lambda rotation function ARN is associated with this secret.")
        },
    },
    Rule {
        id: "secretsmanager-hosted-rotation",
        types: &[ROTATION_SCHEDULE],
        when: When::Write,
        says: "A hosted rotation's type is an engine and SingleUser or MultiUser, and the latter has a superuser's secret.",
        source: "https://docs.aws.amazon.com/AWSCloudFormation/latest/TemplateReference/aws-properties-secretsmanager-rotationschedule-hostedrotationlambda.html",
        check: |write| {
            let hosted = write.get("HostedRotationLambda");
            let (node, kind) = (hosted.get("RotationType"), hosted.get("RotationType").text()?);
            if !kind.ends_with("User") {
                return Some(node.fail(format!("{kind} is not a supported rotation engine type.")).by_handler());
            }
            let has_superuser =
                !hosted.get("MasterSecretArn").is_absent() || !hosted.get("SuperuserSecretArn").is_absent();
            (kind.ends_with("MultiUser") && !has_superuser)
                .then(|| hosted.fail(format!("{kind} needs SuperuserSecretArn or MasterSecretArn.")).by_handler())
        },
    },
];

fn rules_fault(rules: Node) -> Option<Failure> {
    let (days, schedule) = (rules.get("AutomaticallyAfterDays"), rules.get("ScheduleExpression"));
    if days.is_present() && schedule.is_present() {
        return Some(days.fail("You cannot specify both rotation frequency and schedule expression together."));
    }
    if days.number().is_some_and(|days| !(1.0..=1000.0).contains(&days)) {
        return Some(days.fail("AutomaticallyAfterDays must be from 1 to 1000."));
    }
    let (kind, inside) = schedule.text()?.trim().trim_end_matches(')').split_once('(').unwrap_or_default();
    let words: Vec<_> = inside.split_whitespace().take(7).collect();
    let problem = match (kind, &words[..]) {
        ("rate", [count, "hour" | "hours"]) => {
            (count.parse::<u32>().ok()? < 4).then_some("Rate in hour should be least 4 and less than 24.")?
        }
        ("rate", [count, "day" | "days"]) => (!(1..=1000).contains(&count.parse::<u32>().ok()?))
            .then_some("Rate in day should be greater than 0 and less than 1000.")?,
        ("cron", ["0" | "00", _, day, _, weekday, "*"]) if (*day == "?") != (*weekday == "?") => return None,
        _ => "Invalid schedule expression.",
    };
    Some(schedule.fail(problem))
}

fn no_permission(write: &Write) -> Option<Failure> {
    let node = write.get("RotationLambdaARN");
    let function = write.account.follow("AWS::Lambda::Function", node)?;
    let is_granted = grants_to(write.account, &function, "secretsmanager").next().is_some();
    (!is_granted && !write.account.is_racing(&GRANTING)).then(|| {
        node.fail(
            "Secrets Manager cannot invoke the specified Lambda function. Ensure that the function policy grants access \
             to the principal secretsmanager.amazonaws.com.",
        )
    })
}
