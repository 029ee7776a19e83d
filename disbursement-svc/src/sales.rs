//! What merchants are paid for: orders, the corrections to them, and taking both in from files.

pub(crate) mod adjustments;
pub mod authored;
mod cancellations;
mod checks;
mod discretion;
mod filter;
pub mod grpc;
pub mod intake;
pub mod lots;
mod named_orders;
pub(crate) mod orders;
mod payout_limit;
pub(crate) mod plan_changes;
mod refunds;
pub(crate) mod reversals;

pub(crate) use adjustments::Origin;

/// What became of a record that was not refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Accepted,
    /// The same record was stored before.
    Duplicate,
}
