//! The attributes that a type has and some of its resources lack, so that `Fn::GetAtt` fails.

use std::sync::Arc;

use crate::events::{Resource, split_at_byte};
use crate::services::ec2::{INSTANCE, instances};
use crate::services::{Account, Circumstances, Held};
use crate::state::State;

const CACHE_CLUSTER: &str = "AWS::ElastiCache::CacheCluster";
const REPLICATION_GROUP: &str = "AWS::ElastiCache::ReplicationGroup";

pub struct Absence {
    types: &'static [&'static str],
    /// An attribute, or the first part of the names of several.
    attribute: &'static str,
    /// It holds only where the properties leave no doubt.
    is_absent: fn(&Held) -> bool,
}

const ABSENCES: &[Absence] = &[
    Absence {
        types: &["AWS::DynamoDB::Table", "AWS::DynamoDB::GlobalTable"],
        attribute: "StreamArn",
        is_absent: |table| table.get("StreamSpecification").is_absent(),
    },
    Absence {
        types: &["AWS::Route53::HostedZone"],
        attribute: "NameServers",
        is_absent: |zone| zone.get("VPCs").is_filled(),
    },
    Absence {
        types: &["AWS::ElasticLoadBalancing::LoadBalancer"],
        attribute: "CanonicalHostedZoneName",
        is_absent: |balancer| balancer.get("Scheme").is("internal"),
    },
    Absence {
        types: &["AWS::RDS::DBInstance", "AWS::RDS::DBCluster"],
        attribute: "MasterUserSecret",
        is_absent: |it| it.get("MasterUserPassword").is_filled() && it.get("ManageMasterUserPassword").is_off(),
    },
    Absence {
        types: &[CACHE_CLUSTER],
        attribute: "ConfigurationEndpoint",
        is_absent: |cluster| cluster.get("Engine").is("redis"),
    },
    Absence {
        types: &[CACHE_CLUSTER],
        attribute: "RedisEndpoint",
        is_absent: |cluster| cluster.get("Engine").is("memcached"),
    },
    Absence { types: &[REPLICATION_GROUP], attribute: "ConfigurationEndPoint", is_absent: has_no_cluster_mode },
    Absence {
        types: &[REPLICATION_GROUP],
        attribute: "PrimaryEndPoint",
        is_absent: |group| group.get("NumNodeGroups").number().is_some_and(|shards| shards > 1.0),
    },
];

/// Shards, a parameter group or a global datastore can turn the mode on too.
fn has_no_cluster_mode(group: &Held) -> bool {
    let causes = [
        "ClusterMode",
        "NumNodeGroups",
        "NodeGroupConfiguration",
        "CacheParameterGroupName",
        "GlobalReplicationGroupId",
    ];
    group.get("ClusterMode").is("disabled") || causes.iter().all(|name| group.get(name).is_absent())
}

pub fn find(type_name: &str, attribute: &str) -> Option<&'static Absence> {
    let first_part = split_at_byte(attribute, b'.').map_or(attribute, |(first, _)| first);
    ABSENCES.iter().find(|absence| absence.attribute == first_part && absence.types.contains(&type_name))
}

/// Why an attribute cannot be read once its stack has made everything. Until then an Elastic IP may be on its way.
pub fn in_the_end(state: &State, resource: &Arc<Resource>, attribute: &str) -> Option<String> {
    let is_private = || {
        let account = Account::new(state, &resource.scope, Circumstances::default());
        instances::is_private(&account, &Held::new(resource.clone()))
    };
    // Only a pulled instance has marks here, and on AWS it may have been given an address by hand.
    let is_judged =
        attribute == "PublicIp" && *resource.type_name == *INSTANCE && resource.attributes.marks().is_empty();
    (is_judged && is_private())
        .then(|| format!("Attribute: PublicIp was not found for resource: {}", resource.physical_id))
}

impl Absence {
    /// Why the attribute cannot be read from this resource, if it cannot.
    pub fn reason(&self, resource: &Held, attribute: &str) -> Option<String> {
        (self.is_absent)(resource).then(|| format!("Attribute '{attribute}' does not exist"))
    }
}
