//! The gRPC contract. Public messages also have a JSON form under the same field names, which the
//! gateway serves and the `remit` command reads.

pub mod events;
pub mod rpc;
pub mod schema;

mod import_options;

pub use remit::{
    auth::v1 as auth, common::v1 as common, disbursement::v1 as disbursement,
    gateway::v1 as gateway, imports::v1 as imports, payment::v1 as payment,
};

/// The encoded `FileDescriptorSet`, for gRPC reflection.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

macro_rules! packages {
    ($($name:ident = $package:literal),*) => {
        $(pub mod $name {
            pub mod v1 {
                tonic::include_proto!($package);
            }
        })*
    };
}

#[allow(clippy::large_enum_variant)]
mod remit {
    packages!(
        auth = "remit.auth.v1",
        common = "remit.common.v1",
        disbursement = "remit.disbursement.v1",
        gateway = "remit.gateway.v1",
        imports = "remit.imports.v1",
        payment = "remit.payment.v1"
    );
}
