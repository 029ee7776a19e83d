//! The release's gRPC methods and messages.

use std::collections::BTreeSet;

use prost::Message;
use prost_types::{DescriptorProto, FileDescriptorSet};

use super::{assert_no_differences, recorded};

/// One line for each thing that a client relies on.
fn promises(descriptors: &[u8]) -> BTreeSet<String> {
    let mut promises = BTreeSet::new();
    for file in FileDescriptorSet::decode(descriptors).unwrap().file {
        let package = file.package();
        for service in &file.service {
            for method in &service.method {
                let stream = |streams| if streams { "stream " } else { "" };
                promises.insert(format!(
                    "rpc {package}.{}/{}({}{}) returns ({}{})",
                    service.name(),
                    method.name(),
                    stream(method.client_streaming()),
                    method.input_type(),
                    stream(method.server_streaming()),
                    method.output_type(),
                ));
            }
        }
        for message in &file.message_type {
            add_fields(package, message, &mut promises);
        }
        for enumeration in &file.enum_type {
            for value in &enumeration.value {
                let (name, number) = (value.name(), value.number());
                promises.insert(format!("{package}.{}.{name} = {number}", enumeration.name()));
            }
        }
    }
    promises
}

fn add_fields(scope: &str, message: &DescriptorProto, promises: &mut BTreeSet<String>) {
    let scope = format!("{scope}.{}", message.name());
    for field in &message.field {
        promises.insert(format!(
            "{:?} {:?}{} {scope}.{} = {}",
            field.label(),
            field.r#type(),
            field.type_name(),
            field.name(),
            field.number(),
        ));
    }
    for nested in &message.nested_type {
        add_fields(&scope, nested, promises);
    }
}

#[test]
fn every_method_and_field_is_still_offered() {
    let then = promises(&std::fs::read(recorded("descriptors.bin")).unwrap());
    assert!(then.iter().any(|promise| promise.contains("Ledger/Transfer(")));
    let now = promises(proto::DESCRIPTORS);
    let gone: Vec<_> = then.difference(&now).map(|promise| format!("{promise} is gone")).collect();
    assert_no_differences(&gone);
}
