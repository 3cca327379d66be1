//! The registry's packages. One that is accepted is registered and used, since that reads it again.

use std::io::{Cursor, Write};

use serde_json::json;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::documents::{DEPLOYED, deploy, fuzz_deployments};
use super::{Fuzzer, JSON_TOKENS};
use crate::engine::Behaviour;
use crate::engine::registry::{package, versions};
use crate::events::{Execution, ExtensionKind, Scope, TypeKey};
use crate::template::Budget;
use crate::testing::simulation::world::World;

const SCHEMA: &str = r##"{"typeName": "Acme::Shop::Widget", "description": "A widget", "additionalProperties": false,
    "definitions": {"Part": {"type": "object", "additionalProperties": false, "properties": {
        "Count": {"type": "integer", "minimum": 1}, "Inner": {"$ref": "#/definitions/Part"}}}},
    "properties": {
        "Name": {"type": "string", "pattern": "^[a-z]+$", "maxLength": 9},
        "Size": {"type": "string", "enum": ["S", "L"]},
        "Parts": {"type": "array", "uniqueItems": true, "items": {"$ref": "#/definitions/Part"}},
        "Arn": {"type": "string"},
        "Endpoint": {"type": "object", "properties": {"port": {"type": "integer"}}}},
    "required": ["Size"],
    "primaryIdentifier": ["/properties/Name"],
    "createOnlyProperties": ["/properties/Name"],
    "readOnlyProperties": ["/properties/Arn", "/properties/Endpoint"],
    "handlers": {"create": {"permissions": []}, "read": {"permissions": []}, "delete": {"permissions": []}}}"##;
const FRAGMENT: &str = include_str!("../../../tests/clients/module_fragment.yaml");

fn pack(path: &str, text: &str) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    writer.start_file(path, SimpleFileOptions::default()).unwrap();
    writer.write_all(text.as_bytes()).unwrap();
    writer.finish().unwrap().into_inner()
}

fn register_and_use(kind: ExtensionKind, zip: &[u8]) -> String {
    let (name, properties, attribute) = match kind {
        ExtensionKind::Module => ("Acme::Shop::Queues::MODULE", json!({"Name": "jobs"}), "It.Main.Arn"),
        _ => ("Acme::Shop::Widget", json!({"Size": "S", "Parts": [{"Inner": {"Count": 2}}]}), "It.Endpoint.port"),
    };
    let key = TypeKey { scope: Scope::default(), kind, name: name.into() };
    let budget = Budget::default();
    let package = match package::unpack(zip, &budget).and_then(|files| package::read(&key, &files, &budget)) {
        Ok(package) => package,
        Err(problem) => return problem,
    };
    let mut world = World::new(0, Behaviour::default());
    world.decide(|tx, _| Ok(versions::register(tx, &key, Some(package.clone()), Execution::default()))).unwrap();
    let (resource, output) = (json!({"Type": name, "Properties": properties}), json!({"Fn::GetAtt": attribute}));
    deploy(&mut world, &json!({"Resources": {"It": resource}, "Outputs": {"Out": {"Value": output}}}))
}

#[test]
fn package_schemas() {
    let tokens =
        format!("{JSON_TOKENS} # / ~1 ( (?= oneOf allOf patternProperties writeOnlyProperties boolean tagging");
    fuzz_deployments(&[SCHEMA], &tokens, |text| register_and_use(ExtensionKind::Resource, &pack("schema.json", text)));
}

#[test]
fn package_fragments() {
    let tokens = "[ ] { } [] {} '' ${ . DependsOn Export Metadata Transform Acme::Shop::Queues::MODULE";
    fuzz_deployments(&[FRAGMENT], tokens, |text| {
        register_and_use(ExtensionKind::Module, &pack("fragments/queues.yaml", text))
    });
}

#[test]
fn package_archives() {
    let seed = pack("schema.json", SCHEMA);
    assert_eq!(register_and_use(ExtensionKind::Resource, &seed), DEPLOYED);
    Fuzzer {
        seeds: vec![seed],
        dictionary: "PK\x01\x02 PK\x03\x04 PK\x05\x06 PK\x06\x06 PK\x06\x07 ../",
        quick_cases: 300,
    }
    .run(|input| register_and_use(ExtensionKind::Resource, input));
}
