//! gRPC reflection, which lists only what this program serves.

use prost::Message;
use prost_types::FileDescriptorSet;
use tonic::service::Routes;
use tonic_reflection::server::Builder;

use crate::identity::{AUTH_SVC, DISBURSEMENT_SVC, IMPORT_SVC, PAYMENT_SVC};

const PACKAGES: [(&str, &str); 4] = [
    (AUTH_SVC, "remit.auth.v1"),
    (PAYMENT_SVC, "remit.payment.v1"),
    (DISBURSEMENT_SVC, "remit.disbursement.v1"),
    (IMPORT_SVC, "remit.imports.v1"),
];
/// Every program serves this package's services too.
const COMMON: &str = "remit.common.v1";
const HEALTH: &str = "grpc.health.v1.Health";

pub(super) fn add_to(routes: Routes, program: &str) -> anyhow::Result<Routes> {
    let names = served_by(program)?;
    let builder = || {
        let described = Builder::configure()
            .register_encoded_file_descriptor_set(proto::DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET);
        names.iter().fold(described, |builder, name| builder.with_service_name(name))
    };
    Ok(routes.add_service(builder().build_v1()?).add_service(builder().build_v1alpha()?))
}

fn served_by(program: &str) -> anyhow::Result<Vec<String>> {
    let mut names = vec![HEALTH.to_owned()];
    for file in FileDescriptorSet::decode(proto::DESCRIPTORS)?.file {
        let package = file.package();
        if package == COMMON || PACKAGES.contains(&(program, package)) {
            names.extend(file.service.iter().map(|own| format!("{package}.{}", own.name())));
        }
    }
    Ok(names)
}
