//! Custom domain names, and the mappings of their paths to stages.

use super::stages::lacks_stage;
use super::{BASE_PATH_MAPPING, DEPLOYMENT, REST_API, STAGE, not_found, v2_types};
use crate::services::{Failure, Held, Node, Reference, Rule, When, Write, acm};

pub const DOMAIN: &str = "AWS::ApiGateway::DomainName";
const DOMAINS: &str =
    "https://docs.aws.amazon.com/AWSCloudFormation/latest/TemplateReference/aws-resource-apigateway-domainname.html";

pub const REFERENCES: &[Reference] = &[
    to_domain(BASE_PATH_MAPPING),
    Reference::new(BASE_PATH_MAPPING, "RestApiId", &[REST_API, v2_types::API]),
    Reference::new(DOMAIN, "CertificateArn", &[acm::CERTIFICATE]),
    Reference::new(DOMAIN, "RegionalCertificateArn", &[acm::CERTIFICATE]),
];

/// Both versions share their domain names.
pub const fn to_domain(from: &'static str) -> Reference {
    Reference::new(from, "DomainName", &[DOMAIN, v2_types::DOMAIN])
        .missing(|_| not_found("Invalid domain name identifier specified"))
}

pub const RULES: &[Rule] = &[
    Rule {
        id: "apigateway-domain-certificate",
        types: &[DOMAIN],
        when: When::Write,
        says: "An edge domain has a CertificateArn in us-east-1, and a regional one a RegionalCertificateArn in its own region.",
        source: DOMAINS,
        check: certificate,
    },
    Rule {
        id: "apigateway-mutual-tls-policy",
        types: &[DOMAIN],
        when: When::Write,
        says: "Mutual TLS does not go with the security policy TLS_1_0.",
        source: DOMAINS,
        check: |write| {
            let policy = write.get("SecurityPolicy");
            (policy.is("TLS_1_0") && write.get("MutualTlsAuthentication/TruststoreUri").is_present())
                .then(|| policy.fail("Mutual TLS authentication is only supported with TLS 1.2."))
        },
    },
    Rule {
        id: "apigateway-mapped-stage",
        types: &[BASE_PATH_MAPPING],
        when: When::Write,
        says: "A mapping's stage exists by then, so name it with Ref or wait for it with DependsOn.",
        source: "https://github.com/aws/serverless-application-model/issues/192",
        check: |write| missing_stage(write, write.get("RestApiId")),
    },
    Rule {
        id: "apigateway-mapped-api-in-use",
        types: &[REST_API],
        when: When::Delete,
        says: "An API cannot be deleted while a domain name of another stack maps a path to it.",
        source: "https://github.com/amplify-education/serverless-domain-manager/issues/406",
        check: |write| {
            let is_mapping = |user: &Held| user.is_type(BASE_PATH_MAPPING) || user.is_type(v2_types::API_MAPPING);
            write.account.users(write.resource).iter().any(is_mapping).then(|| {
                Failure::new(format!(
                    "Deleting RestApi {} failed. Please remove all base path mappings related to the RestApi in your \
                     domains.",
                    write.resource.physical_id
                ))
            })
        },
    },
    Rule {
        id: "apigateway-domain-name",
        types: &[DOMAIN],
        when: When::Write,
        says: "A domain name is a host that its certificate covers, and is made once, by either version.",
        source: DOMAINS,
        check: |write| name_fault(write, write.each("CertificateArn").chain(write.each("RegionalCertificateArn"))),
    },
    Rule {
        id: "apigateway-mutual-tls-endpoint",
        types: &[DOMAIN],
        when: When::Write,
        says: "Mutual TLS is for regional domain names.",
        source: "https://docs.aws.amazon.com/apigateway/latest/developerguide/rest-api-mutual-tls.html",
        check: |write| {
            let at = write.get("MutualTlsAuthentication/TruststoreUri");
            let is_broken = at.is_filled() && write.get("EndpointConfiguration/Types/0").is("EDGE");
            at.fail_if(is_broken, "Mutual TLS authentication is only supported for REGIONAL domain names.")
        },
    },
];

pub fn missing_stage(write: &Write, api: Node) -> Option<Failure> {
    let (stage, name) = (write.get("Stage"), write.get("DomainName"));
    let stack_of = |resource: &Held| resource.origin.as_ref().map(|origin| origin.stack);
    let domain = write.account.follow(DOMAIN, name).or_else(|| write.account.follow(v2_types::DOMAIN, name));
    // A domain name takes AWS minutes, so a mapping that waits for one comes after a stage that it races with.
    if domain.is_some_and(|it| stack_of(&it) == stack_of(write.resource))
        && write.account.is_racing(&[STAGE, DEPLOYMENT, v2_types::STAGE])
    {
        return None;
    }
    lacks_stage(write.account, api.text()?, stage.filled_text()?)
        .then(|| stage.fail("Invalid stage identifier specified"))
}

pub fn name_fault<'a>(write: &Write, mut certificates: impl Iterator<Item = Node<'a>>) -> Option<Failure> {
    let (at, name) = (write.get("DomainName"), write.get("DomainName").filled_text()?);
    let other_version = if write.is_type(DOMAIN) { v2_types::DOMAIN } else { DOMAIN };
    let covers = |arn: Node| acm::covers(&write.account.follow(acm::CERTIFICATE, arn)?, name);
    Some(at.fail(if name.contains([':', '/', ' ']) {
        "The domain name is not valid."
    } else if write.before.is_none() && write.account.find(other_version, name).is_some() {
        "The domain name you provided already exists."
    } else if certificates.any(|arn| covers(arn) == Some(false)) {
        "The domain name to be created is not covered by the provided certificate."
    } else {
        return None;
    }))
}

pub fn certificate_outside(region: &str, certificate: Node) -> Option<Failure> {
    let arn = certificate.arn().filter(|arn| arn.service == "acm" && arn.partition == "aws")?;
    let message = format!("Invalid certificate ARN: {}. Certificate must be in '{region}'.", certificate.text()?);
    (arn.region != region).then(|| certificate.fail(message))
}

fn certificate(write: &Write) -> Option<Failure> {
    let (edge, regional) = (write.get("CertificateArn"), write.get("RegionalCertificateArn"));
    let types = Some(write.get("EndpointConfiguration/Types")).filter(|types| types.items().len() < 2)?;
    match types.get("0").text_or("EDGE")? {
        "EDGE" if regional.is_present() && edge.is_absent() => {
            Some(regional.fail("Cannot import certificates for REGIONAL while EDGE is active."))
        }
        "REGIONAL" if edge.is_present() && regional.is_absent() => {
            Some(edge.fail("Cannot import certificates for EDGE while REGIONAL is active."))
        }
        kind @ ("EDGE" | "REGIONAL") if edge.is_blank() && regional.is_blank() => {
            Some(edge.fail(format!("A certificate was not provided for the endpoint type {kind}.")))
        }
        "EDGE" => certificate_outside("us-east-1", edge),
        "REGIONAL" => certificate_outside(write.account.scope.region.as_str(), regional),
        _ => None,
    }
}
