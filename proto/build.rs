//! Compiles the .proto files with protox, so that no protoc is needed.

use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;

const FILES: [&str; 10] = [
    "remit/auth/v1/auth.proto",
    "remit/common/v1/common.proto",
    "remit/disbursement/v1/bank.proto",
    "remit/disbursement/v1/books.proto",
    "remit/disbursement/v1/intake.proto",
    "remit/disbursement/v1/merchants.proto",
    "remit/disbursement/v1/orders.proto",
    "remit/disbursement/v1/payouts.proto",
    "remit/imports/v1/imports.proto",
    "remit/payment/v1/payment.proto",
];

/// Messages that never become JSON, beside those of intake.proto.
const PRIVATE: [&str; 14] = [
    "Chunk",
    "Credential",
    "Identity",
    "LedgerChecks",
    "Leg",
    "ListAuditEntriesRequest",
    "PostResponse",
    "Posting",
    "PostingKeys",
    "PostingList",
    "RefusedPosting",
    "RelayedTransfer",
    "RelayedTransfers",
    "UploadRequest",
];

const JSON: &str = "#[derive(serde::Serialize, serde::Deserialize, utoipa::ToSchema)]";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=remit");
    let descriptors = protox::compile(FILES, ["."])?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("descriptors.bin"), descriptors.encode_to_vec())?;

    let mut builder =
        tonic_prost_build::configure().build_transport(false).bytes(".").btree_map(".");
    for file in descriptors.file.iter().filter(|file| !file.name().ends_with("intake.proto")) {
        for message in file.message_type.iter().filter(|m| !PRIVATE.contains(&m.name())) {
            let path = format!(".{}.{}", file.package(), message.name());
            builder = builder.message_attribute(path, JSON);
        }
    }
    Ok(builder.compile_fds(descriptors)?)
}
