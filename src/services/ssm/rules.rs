//! What Parameter Store refuses.

use super::PARAMETER;
use super::parameters::{self, LONGEST_STANDARD_VALUE};
use crate::events::{HandlerError, Text};
use crate::services::iam::tags;
use crate::services::{Failure, Rule, When, Write, constraint_message, is_alphanumeric_or};
use crate::template::pattern::{Patterns, Steps};

const PUT_PARAMETER: &str = "https://docs.aws.amazon.com/systems-manager/latest/APIReference/API_PutParameter.html";
const LONGEST_NAME: usize = 1011;
const MOST_LEVELS: usize = 15;
const LONGEST_ADVANCED_VALUE: usize = 8192;

pub const RULES: &[Rule] = &[
    Rule {
        id: "ssm-parameter-name",
        types: &[PARAMETER],
        when: When::Create,
        says: "A parameter's name has only letters, digits and .-_/, and begins with a slash if it holds one.",
        source: PUT_PARAMETER,
        check: |write| {
            let name = write.get("Name");
            name_problem(name.filled_text()?).map(|problem| name.fail(problem))
        },
    },
    Rule {
        id: "ssm-reserved-name",
        types: &[PARAMETER],
        when: When::Create,
        says: "A parameter's name may not begin with aws or ssm, in any case.",
        source: PUT_PARAMETER,
        check: reserved_name,
    },
    Rule {
        id: "ssm-name-levels",
        types: &[PARAMETER],
        when: When::Create,
        says: "A parameter's name has at most 15 levels, none of them empty.",
        source: PUT_PARAMETER,
        check: name_levels,
    },
    Rule {
        id: "ssm-name-with-and-without-slash",
        types: &[PARAMETER],
        when: When::Create,
        says: "A name with no hierarchy is the same parameter with and without a leading slash.",
        source: "https://docs.aws.amazon.com/systems-manager/latest/userguide/sysman-paramstore-su-create.html",
        check: taken_in_other_spelling,
    },
    Rule {
        id: "ssm-empty-value",
        types: &[PARAMETER],
        when: When::Write,
        says: "A parameter's value may not be empty.",
        source: PUT_PARAMETER,
        check: |write| {
            let value = write.get("Value");
            value.is("").then(|| {
                value.fail(
                    "1 validation error detected: Value '' at 'value' failed to satisfy constraint: Member must have \
                     length greater than or equal to 1.",
                )
            })
        },
    },
    Rule {
        id: "ssm-nested-parameter",
        types: &[PARAMETER],
        when: When::Write,
        says: "A parameter's value holds nothing between double braces.",
        source: PUT_PARAMETER,
        check: |write| {
            let value = write.get("Value");
            (value.text()?.split_once("{{")?.1.contains("}}"))
                .then(|| value.fail("Parameter value can't nest another parameter. Do not use \"{{}}\" in the value."))
        },
    },
    Rule {
        id: "ssm-policies-need-advanced-tier",
        types: &[PARAMETER],
        when: When::Write,
        says: "A parameter in the standard tier has no Policies.",
        source: PUT_PARAMETER,
        check: |write| {
            let policies = write.get("Policies");
            (policies.text()?.contains("Type") && write.get("Tier").text_or("Standard")? == "Standard")
                .then(|| policies.fail("You can't assign parameter policies to a standard-parameter tier."))
        },
    },
    Rule {
        id: "ssm-tier-cannot-fall",
        types: &[PARAMETER],
        when: When::Update,
        says: "An advanced parameter cannot become a standard one.",
        source: PUT_PARAMETER,
        check: |write| {
            let tier = write.get("Tier");
            (write.before?.get("Tier").is("Advanced") && tier.is("Standard")).then(|| {
                tier.fail(
                    "You can't downgrade a parameter from the advanced-parameter tier to the standard-parameter tier.",
                )
            })
        },
    },
    Rule {
        id: "ssm-value-length",
        types: &[PARAMETER],
        when: When::Write,
        says: "A value has at most 4,096 characters in the standard tier, and 8,192 in the advanced one.",
        source: PUT_PARAMETER,
        check: value_length,
    },
    Rule {
        id: "ssm-allowed-pattern",
        types: &[PARAMETER],
        when: When::Write,
        says: "A value must match the parameter's AllowedPattern.",
        source: PUT_PARAMETER,
        check: allowed_pattern,
    },
    Rule {
        id: "ssm-image-value",
        types: &[PARAMETER],
        when: When::Write,
        says: "A parameter of the DataType aws:ec2:image holds an image's id.",
        source: "https://docs.aws.amazon.com/systems-manager/latest/userguide/parameter-store-ec2-aliases.html",
        check: |write| {
            let value = write.get("Value");
            let is_image = |id: &str| id.strip_prefix("ami-").is_some_and(|digits| [8, 17].contains(&digits.len()));
            let is_broken = write.get("DataType").is("aws:ec2:image") && !is_image(value.text()?);
            value.fail_if(
                is_broken,
                "The value of a parameter with the data type aws:ec2:image must be the ID of an AMI.",
            )
        },
    },
    Rule {
        id: "ssm-policies-form",
        types: &[PARAMETER],
        when: When::Write,
        says: "A parameter's Policies are a JSON list.",
        source: PUT_PARAMETER,
        check: |write| {
            let policies = Some(write.get("Policies")).filter(|it| it.is_filled())?;
            policies.fail_if(
                !policies.document()?.is_ok_and(|it| it.is_array()),
                "Invalid policies input: the policies must be a JSON array.",
            )
        },
    },
    Rule {
        id: "ssm-tag-values",
        types: &[PARAMETER],
        when: When::Write,
        says: "A parameter's tags have no symbols but + - = . _ : / and @.",
        source: "https://docs.aws.amazon.com/systems-manager/latest/APIReference/API_Tag.html",
        check: |write| {
            let node = write.each("Tags/*").find(|it| it.text().is_some_and(tags::has_foreign_symbol))?;
            let must = format!("satisfy regular expression pattern: {}", tags::PATTERN);
            Some(node.fail(constraint_message(node.text()?, "tags.member.value", &must)))
        },
    },
];

pub fn name_problem(name: &str) -> Option<String> {
    if !(1..=LONGEST_NAME).contains(&name.len()) || !is_alphanumeric_or(name, "_.-/") {
        Some(format!("Parameter name: it must be 1 to {LONGEST_NAME} letters, numbers and the symbols .-_/"))
    } else {
        (name.contains('/') && !name.starts_with('/')).then(|| "Parameter name must be a fully qualified name.".into())
    }
}

fn name_levels(write: &Write) -> Option<Failure> {
    let (node, name) = (write.get("Name"), write.get("Name").text()?);
    if name.matches('/').count() > MOST_LEVELS {
        let message = format!("A parameter name can have a maximum of {MOST_LEVELS} levels.");
        Some(node.fail(message).api_code("HierarchyLevelLimitExceededException"))
    } else if name.ends_with('/') {
        Some(node.fail("Parameter name must not end with slash."))
    } else {
        name.contains("//").then(|| node.fail("Parameter name: none of its levels may be empty."))
    }
}

fn reserved_name(write: &Write) -> Option<Failure> {
    let (node, name) = (write.get("Name"), write.get("Name").text()?);
    let opening = name.trim_start_matches('/').get(..3)?;
    ["aws", "ssm"].iter().any(|reserved| opening.eq_ignore_ascii_case(reserved)).then(|| {
        (node.fail(format!("No access to reserved parameter name: {name}.")).api_code("AccessDeniedException"))
            .in_stacks("Error occurred during operation 'PutParameter'.")
            .code(HandlerError::GeneralServiceException)
    })
}

/// The inventory itself refuses a name that is taken in the same spelling.
fn taken_in_other_spelling(write: &Write) -> Option<Failure> {
    let (node, name) = (write.get("Name"), write.get("Name").text()?);
    let holder = parameters::find(write.account.state, write.account.scope, name).ok()?;
    (*holder.physical_id != *name).then(|| {
        let message = format!("Resource of type '{PARAMETER}' with identifier '{name}' already exists.");
        node.fail(message).by_handler().code(HandlerError::AlreadyExists)
    })
}

fn value_length(write: &Write) -> Option<Failure> {
    let (tier, longest) = match write.get("Tier").text_or("Standard")? {
        "Standard" => ("Standard", LONGEST_STANDARD_VALUE),
        _ => ("Advanced", LONGEST_ADVANCED_VALUE),
    };
    let value = write.get("Value");
    (value.text()?.chars().count() > longest).then(|| {
        value.fail(format!("{tier} tier parameters support a maximum parameter value of {longest} characters."))
    })
}

/// A pattern that cumulog cannot run refuses nothing.
fn allowed_pattern(write: &Write) -> Option<Failure> {
    let pattern = Text::from(write.get("AllowedPattern").filled_text()?);
    let (value, text) = (write.get("Value"), write.get("Value").text()?);
    let (mut patterns, mut steps) = (Patterns::default(), Steps::default());
    let matches = patterns.compile(&pattern).and_then(|compiled| compiled.matches_counting(text, &mut steps));
    write.account.spend(patterns.bytes() + steps.work());
    (!matches.ok()?).then(|| {
        let message = format!("Parameter value, cannot be validated against allowedPattern: {pattern}");
        value.fail(message).api_code("ParameterPatternMismatchException")
    })
}
