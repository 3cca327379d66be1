//! Policies, origin access controls and functions.

use super::settings::UNLISTED_HEADERS;
use super::{
    ACCESS_CONTROL, CACHE_POLICY, DISTRIBUTION, FUNCTION, HEADERS_POLICY, IDENTITY, KEY_GROUP, PUBLIC_KEY,
    REQUEST_POLICY, refused, refused_if,
};
use crate::events::HandlerError;
use crate::services::{Failure, Held, Node, Rule, When, Write, is_alphanumeric_or, repeated};

const NAMED: &[&str] = &[CACHE_POLICY, REQUEST_POLICY, HEADERS_POLICY, ACCESS_CONTROL, KEY_GROUP, PUBLIC_KEY];
const CACHE_KEY: &str = "CachePolicyConfig/ParametersInCacheKeyAndForwardedToOrigin";
const CREATE_CACHE_POLICY: &str =
    "https://docs.aws.amazon.com/cloudfront/latest/APIReference/API_CreateCachePolicy.html";
/// Each part of a request, with the properties that say how it is treated and which of it is meant.
const PARTS: [(&str, &str, &str); 3] = [
    ("HeadersConfig", "HeaderBehavior", "Headers"),
    ("CookiesConfig", "CookieBehavior", "Cookies"),
    ("QueryStringsConfig", "QueryStringBehavior", "QueryStrings"),
];
const SECURITY_HEADERS: [&str; 6] = [
    "content-security-policy",
    "referrer-policy",
    "strict-transport-security",
    "x-content-type-options",
    "x-frame-options",
    "x-xss-protection",
];

/// The name of a policy or the like, which is no part of its id.
pub fn name_in_config(resource: &Held) -> Option<String> {
    let at = resource.each("*/Name").next().filter(|_| NAMED.iter().any(|named| resource.is_type(named)))?;
    at.text().map(str::to_owned)
}

pub const RULES: &[Rule] = &[
    Rule {
        id: "cloudfront-comment",
        types: &[DISTRIBUTION, FUNCTION, CACHE_POLICY, REQUEST_POLICY, HEADERS_POLICY, IDENTITY],
        when: When::Write,
        says: "A comment is at most 128 characters.",
        source: "https://github.com/aws/aws-cdk/issues/10211",
        check: |write| {
            let at = write.each("*/Comment").next()?;
            refused_if(write, at, at.text()?.chars().count() > 128, "The parameter Comment is too big.")
        },
    },
    Rule {
        id: "cloudfront-name",
        types: &[CACHE_POLICY, REQUEST_POLICY, HEADERS_POLICY, ACCESS_CONTROL, FUNCTION],
        when: When::Write,
        says: "A policy's name is up to 128 letters, digits, hyphens and underscores, a function's 64, and an access \
               control's any 64 characters.",
        source: "https://github.com/aws-solutions/workload-discovery-on-aws/issues/462",
        check: |write| {
            let at = write.each("Name").chain(write.each("*/Name")).next()?;
            let (name, longest) =
                (at.text()?, if write.is_type(ACCESS_CONTROL) || write.is_type(FUNCTION) { 64 } else { 128 });
            let is_plain = write.is_type(ACCESS_CONTROL) || is_alphanumeric_or(name, "-_");
            refused_if(write, at, name.chars().count() > longest, "The parameter Name is too big.").or_else(|| {
                refused_if(
                    write,
                    at,
                    !is_plain,
                    "The parameter Name contains characters other than alphanumerics, dashes and underscores.",
                )
            })
        },
    },
    Rule {
        id: "cloudfront-name-taken",
        types: NAMED,
        when: When::Write,
        says: "A policy, an access control, a key or a key group has a name of its own in the account, across regions.",
        source: "https://github.com/serverless/serverless/issues/8818",
        check: |write| {
            let (at, type_name) = (write.each("*/Name").next()?, &write.resource.type_name);
            let name = at.text().filter(|name| write.other(type_name, name).is_some())?;
            let message = format!("Resource of type '{type_name}' with identifier '{name}' already exists.");
            Some(at.fail(message).code(HandlerError::AlreadyExists).by_handler())
        },
    },
    Rule {
        id: "cloudfront-policy-lists",
        types: &[CACHE_POLICY, REQUEST_POLICY],
        when: When::Write,
        says: "A policy lists headers, cookies or query strings if its behavior for them is whitelist or allExcept, \
               and not if it is none or all.",
        source: CREATE_CACHE_POLICY,
        check: |write| {
            let settings = write.each(CACHE_KEY).chain(write.each("OriginRequestPolicyConfig")).next()?;
            PARTS.into_iter().find_map(|(part, behavior, list)| {
                let (how, at) = (settings.get(part).get(behavior).text()?, settings.get(part).get(list));
                let is_broken = match how {
                    "whitelist" | "allExcept" => at.is_blank(),
                    "none" | "all" | "allViewer" => at.is_filled(),
                    _ => false,
                };
                is_broken
                    .then(|| refused(write, at, &format!("The parameter {list} does not fit the {behavior} {how}.")))
            })
        },
    },
    Rule {
        id: "cloudfront-caching-disabled",
        types: &[CACHE_POLICY],
        when: When::Write,
        says: "A cache policy whose TTLs are all 0 has nothing in its cache key, and no compression.",
        source: "https://github.com/aws/aws-cdk/issues/13441",
        check: |write| {
            let key =
                Some(write.get(CACHE_KEY)).filter(|_| write.get("CachePolicyConfig/MaxTTL").number() == Some(0.0))?;
            let parts = PARTS.into_iter().map(|(part, behavior, _)| (behavior, key.get(part).get(behavior)));
            let compressions =
                ["EnableAcceptEncodingGzip", "EnableAcceptEncodingBrotli"].map(|name| (name, key.get(name)));
            let (name, at) = (parts.filter(|(_, at)| at.text().is_some_and(|how| how != "none")))
                .chain(compressions.into_iter().filter(|(_, at)| at.is_on()))
                .next()?;
            Some(refused(write, at, &format!("The parameter {name} is invalid for policy with caching disabled.")))
        },
    },
    Rule {
        id: "cloudfront-policy-header",
        types: &[CACHE_POLICY, REQUEST_POLICY],
        when: When::Write,
        says: "An origin request policy cannot list Authorization or Accept-Encoding, nor a cache policy with \
               compression the latter.",
        source: "https://github.com/aws/aws-cdk/issues/13408",
        check: |write| {
            let key = write.get(CACHE_KEY);
            let compresses =
                key.get("EnableAcceptEncodingGzip").is_on() || key.get("EnableAcceptEncodingBrotli").is_on();
            let (headers, refused_ones): (_, &[&str]) = match write.is_type(CACHE_POLICY) {
                true => (Some(key.get("HeadersConfig")).filter(|_| compresses)?, &["accept-encoding"]),
                false => (write.get("OriginRequestPolicyConfig/HeadersConfig"), &["accept-encoding", "authorization"]),
            };
            let listed = headers.each("Headers/*").filter(|_| !headers.get("HeaderBehavior").is("allExcept"));
            let (at, name) = header_among(listed, refused_ones)?;
            Some(refused(write, at, &format!("The parameter Headers contains {name} that is not allowed.")))
        },
    },
    Rule {
        id: "cloudfront-response-headers",
        types: &[HEADERS_POLICY],
        when: When::Write,
        says: "Security headers are not custom headers, credentials exclude * among allowed headers, and ModeBlock \
               excludes ReportUri.",
        source: "https://github.com/aws/aws-cdk/pull/35308",
        check: response_headers,
    },
    Rule {
        id: "cloudfront-function-code",
        types: &[FUNCTION],
        when: When::Write,
        says: "A function has at most 10 KB of code, and a key value store needs the runtime cloudfront-js-2.0.",
        source: "https://docs.aws.amazon.com/AmazonCloudFront/latest/DeveloperGuide/cloudfront-limits.html",
        check: |write| {
            let (code, runtime) = (write.get("FunctionCode"), write.get("FunctionConfig/Runtime"));
            let needs_newer =
                runtime.is("cloudfront-js-1.0") && write.get("FunctionConfig/KeyValueStoreAssociations").is_filled();
            refused_if(write, runtime, needs_newer, "A key value store needs the runtime cloudfront-js-2.0.")
                .or_else(|| refused_if(write, code, code.text()?.len() > 10 * 1024, "The function is too large."))
        },
    },
    Rule {
        id: "cloudfront-in-use",
        types: &[CACHE_POLICY, REQUEST_POLICY, HEADERS_POLICY, ACCESS_CONTROL, IDENTITY, FUNCTION, KEY_GROUP],
        when: When::Delete,
        says: "A policy, an access control, an identity, a function or a key group cannot be deleted while a distribution uses it.",
        source: CREATE_CACHE_POLICY,
        check: |write| {
            let message = "It cannot be deleted because it is associated with one or more distributions.";
            let is_used = !write.account.users(write.resource).is_empty();
            Some(refused_if(write, write.resource.root(), is_used, message)?.status(409))
        },
    },
    Rule {
        id: "cloudfront-unlisted-header",
        types: &[CACHE_POLICY, REQUEST_POLICY],
        when: When::Write,
        says: "A policy does not list Cookie, Connection or Upgrade, and beside all of the viewer's headers only CloudFront's own.",
        source: "https://docs.aws.amazon.com/cloudfront/latest/APIReference/API_OriginRequestPolicyHeadersConfig.html",
        check: |write| {
            let settings = write.each(CACHE_KEY).chain(write.each("OriginRequestPolicyConfig")).next()?;
            let mut listed = settings.each("HeadersConfig/Headers/*");
            let at = match settings.get("HeadersConfig/HeaderBehavior").text()? {
                "whitelist" => header_among(listed, &UNLISTED_HEADERS)?.0,
                "allViewerAndWhitelistCloudFront" => listed
                    .find(|at| at.text().is_some_and(|name| !name.to_ascii_lowercase().starts_with("cloudfront-")))?,
                _ => return None,
            };
            Some(refused(write, at, &format!("The parameter Headers contains {} that is not allowed.", at.text()?)))
        },
    },
    Rule {
        id: "cloudfront-changed-headers",
        types: &[HEADERS_POLICY],
        when: When::Write,
        says: "A custom header is set once and is not for CORS, CloudFront's own headers are not removed, and server timing has a SamplingRate.",
        source: "https://docs.aws.amazon.com/AmazonCloudFront/latest/DeveloperGuide/understanding-response-headers-policies.html",
        check: changed_headers,
    },
];

fn header_among<'a>(mut headers: impl Iterator<Item = Node<'a>>, names: &[&str]) -> Option<(Node<'a>, &'a str)> {
    headers.find_map(|at| {
        Some((at, at.text().filter(|header| names.iter().any(|name| name.eq_ignore_ascii_case(header)))?))
    })
}

fn changed_headers(write: &Write) -> Option<Failure> {
    let config = write.get("ResponseHeadersPolicyConfig");
    let (custom, timing) = (config.each("CustomHeadersConfig/Items/*/Header"), config.get("ServerTimingHeadersConfig"));
    let kept = ["connection", "content-encoding", "content-length", "host", "transfer-encoding", "via", "x-amz-cf-id"];
    let (at, problem) = if let Some((at, name)) = header_among(custom.clone(), &["access-control-allow-origin"]) {
        (at, format!("CustomHeaders contains {name} that is a CORS header and cannot be set as custom header"))
    } else if let Some(at) = repeated(custom) {
        (at, "CustomHeaders contains duplicates".to_owned())
    } else if let Some((at, name)) = header_among(config.each("RemoveHeadersConfig/Items/*/Header"), &kept) {
        (at, format!("RemoveHeaders contains {name} that is not allowed"))
    } else if timing.get("Enabled").is_on() && timing.get("SamplingRate").is_absent() {
        (timing, "SamplingRate is required when server timing is enabled".to_owned())
    } else {
        return None;
    };
    Some(refused(write, at, &format!("The parameter {problem}.")))
}

fn response_headers(write: &Write) -> Option<Failure> {
    let config = write.get("ResponseHeadersPolicyConfig");
    let custom = || config.each("CustomHeadersConfig/Items/*/Header");
    if let Some((at, name)) = header_among(custom(), &SECURITY_HEADERS) {
        let message = format!(
            "The parameter CustomHeaders contains {name} that is a security header and cannot be set as custom header."
        );
        return Some(refused(write, at, &message));
    }
    if let Some((at, name)) = header_among(custom(), &["transfer-encoding", "connection", "content-length"]) {
        return Some(refused(write, at, &format!("The parameter CustomHeaders contains {name} that is not allowed.")));
    }
    let (allowed, xss) =
        (config.get("CorsConfig/AccessControlAllowHeaders/Items"), config.get("SecurityHeadersConfig/XSSProtection"));
    let is_too_open = allowed.has("*") && config.get("CorsConfig/AccessControlAllowCredentials").is_on();
    let blocks_and_reports = xss.get("ModeBlock").is_on() && xss.get("ReportUri").is_filled();
    refused_if(
        write,
        allowed,
        is_too_open,
        "The parameter Access-Control-Allow-Headers cannot contain * when allowCredentials is true.",
    )
    .or_else(|| {
        refused_if(write, xss, blocks_and_reports, "The parameter ReportUri cannot be set when ModeBlock is true.")
    })
}
