//! Runs, the disbursements that they make, and what a merchant is told of them.

mod balance;
pub mod disbursements;
pub(crate) mod grpc;
mod merchant_changes;
mod monthly_fees;
mod paid_orders;
mod positions;
pub mod runs;
pub mod schedule;
mod statement;
