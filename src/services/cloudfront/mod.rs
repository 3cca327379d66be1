//! CloudFront.

mod behaviors;
mod distributions;
mod edge_functions;
mod links;
mod origins;
mod policies;
mod settings;

pub use policies::name_in_config;

use super::{Failure, Held, Node, Reference, Service, Write, acm};

const DISTRIBUTION: &str = "AWS::CloudFront::Distribution";
const FUNCTION: &str = "AWS::CloudFront::Function";
const CACHE_POLICY: &str = "AWS::CloudFront::CachePolicy";
const REQUEST_POLICY: &str = "AWS::CloudFront::OriginRequestPolicy";
const HEADERS_POLICY: &str = "AWS::CloudFront::ResponseHeadersPolicy";
const ACCESS_CONTROL: &str = "AWS::CloudFront::OriginAccessControl";
const IDENTITY: &str = "AWS::CloudFront::CloudFrontOriginAccessIdentity";
const KEY_GROUP: &str = "AWS::CloudFront::KeyGroup";
const PUBLIC_KEY: &str = "AWS::CloudFront::PublicKey";

const CONFIG_PAGE: &str = "https://docs.aws.amazon.com/AWSCloudFormation/latest/UserGuide/aws-properties-cloudfront-distribution-distributionconfig.html";

pub static SERVICE: Service = Service {
    namespaces: &["CloudFront"],
    name: "CloudFront",
    prefixed_types: &[DISTRIBUTION, FUNCTION, CACHE_POLICY, REQUEST_POLICY, HEADERS_POLICY, ACCESS_CONTROL],
    rules: &[
        distributions::RULES,
        origins::RULES,
        behaviors::RULES,
        edge_functions::RULES,
        settings::RULES,
        links::RULES,
        policies::RULES,
    ],
    references: &[REFERENCES, links::REFERENCES],
    aliases,
    ..Service::NOTHING
};

const REFERENCES: &[Reference] = &[
    Reference::new(DISTRIBUTION, "DistributionConfig/ViewerCertificate/AcmCertificateArn", &[acm::CERTIFICATE]),
    Reference::new(DISTRIBUTION, "DistributionConfig/Origins/*/OriginAccessControlId", &[ACCESS_CONTROL]),
    Reference::new(DISTRIBUTION, "DistributionConfig/DefaultCacheBehavior/CachePolicyId", &[CACHE_POLICY]),
    Reference::new(DISTRIBUTION, "DistributionConfig/CacheBehaviors/*/CachePolicyId", &[CACHE_POLICY]),
    Reference::new(DISTRIBUTION, "DistributionConfig/DefaultCacheBehavior/OriginRequestPolicyId", &[REQUEST_POLICY]),
    Reference::new(DISTRIBUTION, "DistributionConfig/CacheBehaviors/*/OriginRequestPolicyId", &[REQUEST_POLICY]),
    Reference::new(DISTRIBUTION, "DistributionConfig/DefaultCacheBehavior/ResponseHeadersPolicyId", &[HEADERS_POLICY]),
    Reference::new(DISTRIBUTION, "DistributionConfig/CacheBehaviors/*/ResponseHeadersPolicyId", &[HEADERS_POLICY]),
];

/// What no two resources of a type may share: a distribution's alternate domain names, and a policy's name.
fn aliases(resource: &Held) -> Vec<String> {
    let hosts = resource.each("DistributionConfig/Aliases/*").filter_map(Node::text).map(str::to_ascii_lowercase);
    hosts.chain(resource.each("*/Name").filter_map(Node::text).map(str::to_owned)).collect()
}

/// The handlers put the type's name before what CloudFront said.
fn refused(write: &Write, at: Node, message: &str) -> Failure {
    at.fail(format!("{}: {message}", write.resource.type_name))
}

fn refused_if(write: &Write, at: Node, is_broken: bool, message: &str) -> Option<Failure> {
    is_broken.then(|| refused(write, at, message))
}

fn behaviors<'a>(write: &Write<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    write.each("DistributionConfig/DefaultCacheBehavior").chain(write.each("DistributionConfig/CacheBehaviors/*"))
}

/// The bucket of a host such as `logs.s3.eu-west-1.amazonaws.com`. A website's host is not a bucket's.
fn bucket_of(host: &str) -> Option<&str> {
    let (bucket, endpoint) = host.rsplit_once(".s3")?;
    (endpoint.contains(".amazonaws.") && !endpoint.starts_with("-website")).then_some(bucket)
}
