#![allow(clippy::unwrap_used)]

mod corrections;
mod invoices;
mod matching;
mod minimum_fee;
mod payments;
mod payouts;
mod pricing;
mod schedule;
mod shop;
