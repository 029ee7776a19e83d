//! Runs, the disbursements that they make, and what a merchant is told of them.

pub(crate) mod balance;
pub mod disbursements;
pub(crate) mod grpc;
pub(crate) mod merchant_changes;
mod monthly_fees;
mod paid_orders;
mod positions;
pub mod runs;
pub mod schedule;
pub mod statement;
