//! What makes a rule fire: its pattern or its schedule.

use super::RULE;
use super::expression::{Dialect, is_schedule};
use super::pattern::mistake_in;
use crate::services::{Rule, When};

const PATTERNS: &str = "https://docs.aws.amazon.com/eventbridge/latest/userguide/eb-event-patterns.html";
const SCHEDULES: &str = "https://docs.aws.amazon.com/eventbridge/latest/userguide/eb-create-rule-schedule.html";
const LONGEST_PATTERN: usize = 4096;

pub const RULES: &[Rule] = &[
    Rule {
        id: "events-pattern-or-schedule",
        types: &[RULE],
        when: When::Write,
        says: "A rule has a ScheduleExpression, or an EventPattern that is not empty.",
        source: "https://github.com/awsdocs/aws-cloudformation-user-guide/pull/456",
        check: |write| {
            let pattern = write.get("EventPattern");
            let is_empty = pattern.is_absent() || pattern.value()?.as_object()?.is_empty();
            (is_empty && write.get("ScheduleExpression").text_or("")?.is_empty())
                .then(|| pattern.fail("Parameter(s) EventPattern or ScheduleExpression must be specified."))
        },
    },
    Rule {
        id: "events-pattern",
        types: &[RULE, "AWS::Events::Archive"],
        when: When::Write,
        says: "In an event pattern each field holds an object, or a list of values and known matchers, and none is empty.",
        source: PATTERNS,
        check: |write| {
            let node = Some(write.get("EventPattern")).filter(|node| !node.is(""))?;
            let reason = match node.document()? {
                Ok(pattern) if pattern.as_object().is_some_and(|fields| fields.is_empty()) => return None,
                Ok(pattern) => mistake_in(&pattern)?,
                Err(error) => error.to_string(),
            };
            Some(
                node.fail(format!("Event pattern is not valid. Reason: {reason}"))
                    .api_code("InvalidEventPatternException"),
            )
        },
    },
    Rule {
        id: "events-pattern-length",
        types: &[RULE],
        when: When::Write,
        says: "An event pattern has at most 4,096 characters as JSON.",
        source: "https://docs.aws.amazon.com/eventbridge/latest/APIReference/API_PutRule.html",
        check: |write| {
            let node = write.get("EventPattern");
            (node.document()?.ok()?.to_string().chars().count() > LONGEST_PATTERN).then(|| {
                node.fail(format!(
                    "1 validation error detected: Value at 'eventPattern' failed to satisfy constraint: Member must have \
                     length less than or equal to {LONGEST_PATTERN}"
                ))
            })
        },
    },
    Rule {
        id: "events-schedule-expression",
        types: &[RULE],
        when: When::Write,
        says: "A rate's unit agrees with its number, and a cron() has six fields with ? in exactly one of its two day fields.",
        source: SCHEDULES,
        check: |write| {
            let node = write.get("ScheduleExpression");
            let expression = node.filled_text()?;
            (!is_schedule(expression, Dialect::Rule)).then(|| node.fail("Parameter ScheduleExpression is not valid."))
        },
    },
    Rule {
        id: "events-schedule-on-default-bus",
        types: &[RULE],
        when: When::Write,
        says: "Only a rule on the default bus can have a schedule.",
        source: SCHEDULES,
        check: |write| {
            let node = write.get("ScheduleExpression");
            let bus = write.get("EventBusName").text()?.rsplit(":event-bus/").next()?;
            (!node.text()?.is_empty() && bus != "default")
                .then(|| node.fail("ScheduleExpression is supported only on the default event bus."))
        },
    },
];
