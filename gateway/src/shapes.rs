//! The JSON answers that are not messages of the gRPC contract.

use proto::{
    disbursement::{Disbursement, StatementLine},
    payment::Transaction,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Why a request was refused (RFC 9457).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = Problem)]
pub struct ProblemDocument {
    /// Always `about:blank`: `code` tells problems apart.
    pub r#type: String,
    /// The name of the HTTP status.
    #[schema(example = "Bad Request")]
    pub title: String,
    #[schema(example = 400)]
    pub status: u16,
    /// Stable, for programs to act on.
    #[schema(example = "invalid_amount")]
    pub code: String,
    /// The cause, for people.
    #[schema(example = "amount must be above zero, and is 0.00")]
    pub detail: String,
    /// Finds the request in the logs of every service.
    pub trace_id: String,
    /// For a file that was stored and then failed: its import.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub import_id: Option<String>,
}

/// Who a key or token belongs to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Me {
    pub key_id: String,
    pub role: String,
    pub subject: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Health {
    #[schema(example = "ok")]
    pub status: String,
}

/// Why a disbursement is the amount that it is. All its lines add up to `amount`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Statement {
    #[serde(flatten)]
    pub disbursement: Disbursement,
    pub lines: Vec<StatementLine>,
    /// Null unless `limit` cut the lines short.
    pub next_cursor: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct BatchResults {
    /// One for each transfer, in order.
    pub results: Vec<BatchResult>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(untagged)]
#[expect(clippy::large_enum_variant, reason = "the large one is the usual one")]
pub enum BatchResult {
    Booked(BookedTransfer),
    Refused(RefusedTransfer),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct BookedTransfer {
    /// The HTTP status that the transfer would have had on its own.
    #[schema(example = 201)]
    pub status: u16,
    /// The request id was known, and this is its first answer again.
    pub replayed: bool,
    #[serde(flatten)]
    pub transaction: Transaction,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RefusedTransfer {
    /// The HTTP status that the transfer would have had on its own.
    #[schema(example = 422)]
    pub status: u16,
    /// The request id was refused for good before, and this is that answer again.
    pub replayed: bool,
    #[schema(example = "insufficient_funds")]
    pub code: String,
    pub detail: String,
}
