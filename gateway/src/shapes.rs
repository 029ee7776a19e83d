//! The JSON answers that are not messages of the gRPC contract. api/openapi/shapes.json
//! describes them.

use proto::{disbursement::OpenItem, payment::Transaction};
use serde::Serialize;

/// Why a request was refused (RFC 9457).
#[derive(Serialize)]
pub struct ProblemDocument {
    pub r#type: String,
    pub title: String,
    pub status: u16,
    pub code: String,
    pub detail: String,
    pub trace_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub import_id: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub open: Vec<OpenItem>,
}

#[derive(Serialize)]
pub struct BatchResults {
    pub results: Vec<BatchResult>,
}

#[derive(Serialize)]
#[serde(untagged)]
#[expect(clippy::large_enum_variant, reason = "the large one is the usual one")]
pub enum BatchResult {
    Booked(BookedTransfer),
    Refused(RefusedTransfer),
}

#[derive(Serialize)]
pub struct BookedTransfer {
    pub status: u16,
    pub replayed: bool,
    #[serde(flatten)]
    pub transaction: Transaction,
}

#[derive(Serialize)]
pub struct RefusedTransfer {
    pub status: u16,
    pub replayed: bool,
    pub code: String,
    pub detail: String,
}
